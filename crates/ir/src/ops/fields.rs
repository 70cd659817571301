//! The types that an operation's fields have, and how each is read from an argument and printed as one.

use tilescope_model::Space;
use tilescope_syntax::{DataType, Expression};

use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Axis, Level, TensorLayout, Type};

/// What an expression in the text stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Operand(Expr),
    /// What Python itself holds: a number, a text, `None`, or a name of the language such as `pl.FP32`.
    Literal(Expression),
    List(Vec<Argument>),
}

impl Argument {
    pub const UNKNOWN: Argument = Argument::Operand(Expr::Unknown);

    pub fn symbol(path: impl Into<String>) -> Argument {
        Argument::Literal(Expression::Symbol(path.into()))
    }

    pub fn is_none(&self) -> bool {
        *self == Argument::Literal(Expression::None)
    }

    pub fn to_expr(&self) -> Option<Expr> {
        Some(match self {
            Argument::Operand(operand) => operand.clone(),
            // An unsigned constant of 64 bits keeps its bits.
            Argument::Literal(Expression::Integer(value)) => Expr::Integer(*value as i64),
            Argument::Literal(Expression::Float(value)) => Expr::Float(*value),
            Argument::Literal(Expression::Boolean(truth)) => Expr::Bool(*truth),
            _ => return None,
        })
    }

    pub fn as_member(&self) -> Option<&str> {
        if let Argument::Literal(literal) = self { literal.as_member() } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Argument::Literal(literal) = self { literal.as_text() } else { None }
    }

    /// Every value that it names.
    pub fn values(&self) -> Vec<ValueId> {
        match self {
            Argument::Operand(operand) => operand.values(),
            Argument::Literal(_) => Vec::new(),
            Argument::List(items) => items.iter().flat_map(Argument::values).collect(),
        }
    }
}

/// What surrounds a call.
pub struct CallSite<'a> {
    pub type_of: &'a dyn Fn(ValueId) -> &'a Type,
    /// Whether it works on tensors or on tiles.
    pub level: Level,
    pub is_on_core: bool,
    /// That of the `pl.split_aiv` around it.
    pub split: Option<Axis>,
    /// The type that an annotation gives its result.
    pub stated: Option<&'a ArrayType>,
}

/// Why a call is not one of this signature.
#[derive(Debug)]
pub enum Mismatch {
    /// The arguments do not fit the parameters.
    Call(String),
    /// An argument is not what its parameter takes.
    Argument { parameter: &'static str, wanted: String, found: Argument },
    /// An argument is not known.
    Unknown,
}

impl Mismatch {
    pub(super) fn expected(wanted: impl Into<String>, found: &Argument, site: &CallSite) -> Mismatch {
        match found {
            Argument::Operand(Expr::Unknown | Expr::Unset) => Mismatch::Unknown,
            Argument::Operand(Expr::Value(value)) if *(site.type_of)(*value) == Type::Unknown => Mismatch::Unknown,
            _ => Mismatch::Argument { parameter: "", wanted: wanted.into(), found: found.clone() },
        }
    }

    pub(super) fn of_parameter(mut self, name: &'static str) -> Mismatch {
        if let Mismatch::Argument { parameter, .. } = &mut self {
            *parameter = name;
        }
        self
    }
}

#[allow(unused_variables)]
pub(super) trait Field: Sized {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Self, Mismatch>;

    /// Its value where the call leaves it out.
    fn absent(site: &CallSite) -> Option<Self> {
        None
    }

    /// `None` if it is left out.
    fn to_argument(&self) -> Option<Argument>;

    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr)) {}

    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {}

    fn collect_arrays<'a>(&self, type_of: &dyn Fn(ValueId) -> &'a Type, arrays: &mut Vec<ValueId>) {}
}

/// A tensor, a tile or a `pl.Array`.
impl Field for ValueId {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<ValueId, Mismatch> {
        match argument {
            Argument::Operand(Expr::Value(value)) if !matches!((site.type_of)(*value), Type::Scalar(_)) => Ok(*value),
            _ => Err(Mismatch::expected("a tensor or a tile", argument, site)),
        }
    }

    fn to_argument(&self) -> Option<Argument> {
        Some(Argument::Operand(Expr::Value(*self)))
    }

    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr)) {
        visit(&Expr::Value(*self));
    }

    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        let mut operand = Expr::Value(*self);
        change(&mut operand);
        *self = operand.as_value().unwrap_or(*self);
    }

    fn collect_arrays<'a>(&self, _: &dyn Fn(ValueId) -> &'a Type, arrays: &mut Vec<ValueId>) {
        arrays.push(*self);
    }
}

/// A scalar. Where an operation also takes a tensor or a tile in its place, it asks for the type.
impl Field for Expr {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Expr, Mismatch> {
        argument.to_expr().ok_or_else(|| Mismatch::expected("a number", argument, site))
    }

    fn to_argument(&self) -> Option<Argument> {
        Some(Argument::Operand(self.clone()))
    }

    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr)) {
        visit(self);
    }

    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        change(self);
    }

    fn collect_arrays<'a>(&self, type_of: &dyn Fn(ValueId) -> &'a Type, arrays: &mut Vec<ValueId>) {
        arrays.extend(self.as_value().filter(|value| !matches!(type_of(*value), Type::Scalar(_))));
    }
}

impl<Item: Field> Field for Vec<Item> {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Vec<Item>, Mismatch> {
        match argument {
            Argument::List(items) => items.iter().map(|item| Item::from_argument(item, site)).collect(),
            _ => Err(Mismatch::expected("a list", argument, site)),
        }
    }

    fn to_argument(&self) -> Option<Argument> {
        Some(Argument::List(self.iter().filter_map(Field::to_argument).collect()))
    }

    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr)) {
        self.iter().for_each(|item| item.for_each_operand(visit));
    }

    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        self.iter_mut().for_each(|item| item.rewrite_operands(change));
    }

    fn collect_arrays<'a>(&self, type_of: &dyn Fn(ValueId) -> &'a Type, arrays: &mut Vec<ValueId>) {
        let mut found = Vec::new();
        self.iter().for_each(|item| item.collect_arrays(type_of, &mut found));
        // An extent of which nothing is known is still an extent.
        arrays.extend(found.into_iter().filter(|value| *type_of(*value) != Type::Unknown));
    }
}

impl<Inner: Field> Field for Option<Inner> {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Option<Inner>, Mismatch> {
        match argument {
            // The compiler prints an empty list for one that is not given.
            Argument::List(items) if items.is_empty() => Ok(None),
            _ => Inner::from_argument(argument, site).map(Some),
        }
    }

    fn absent(_: &CallSite) -> Option<Option<Inner>> {
        Some(None)
    }

    fn to_argument(&self) -> Option<Argument> {
        self.as_ref()?.to_argument()
    }

    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr)) {
        self.iter().for_each(|inner| inner.for_each_operand(visit));
    }

    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        self.iter_mut().for_each(|inner| inner.rewrite_operands(change));
    }

    fn collect_arrays<'a>(&self, type_of: &dyn Fn(ValueId) -> &'a Type, arrays: &mut Vec<ValueId>) {
        self.iter().for_each(|inner| inner.collect_arrays(type_of, arrays));
    }
}

impl Field for i64 {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<i64, Mismatch> {
        let constant = argument.to_expr().and_then(|operand| operand.known());
        constant.ok_or_else(|| Mismatch::expected("a constant integer", argument, site))
    }

    fn to_argument(&self) -> Option<Argument> {
        Some(Argument::Literal(Expression::Integer((*self).into())))
    }
}

impl Field for bool {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<bool, Mismatch> {
        let constant = argument.to_expr().and_then(|operand| operand.known());
        constant.map(|value| value != 0).ok_or_else(|| Mismatch::expected("`True` or `False`", argument, site))
    }

    fn absent(_: &CallSite) -> Option<bool> {
        Some(false)
    }

    fn to_argument(&self) -> Option<Argument> {
        self.then_some(Argument::Literal(Expression::Boolean(true)))
    }
}

impl Field for String {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<String, Mismatch> {
        argument.as_text().map(str::to_owned).ok_or_else(|| Mismatch::expected("a text", argument, site))
    }

    fn to_argument(&self) -> Option<Argument> {
        Some(Argument::Literal(Expression::Text(self.clone())))
    }
}

impl Field for DataType {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<DataType, Mismatch> {
        let named = argument.as_member().and_then(DataType::named);
        named.ok_or_else(|| Mismatch::expected("a type such as `pl.FP32`", argument, site))
    }

    fn to_argument(&self) -> Option<Argument> {
        Some(Argument::symbol(self.as_str()))
    }
}

impl Field for Space {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Space, Mismatch> {
        let named = argument.as_member().and_then(Space::named);
        named.ok_or_else(|| Mismatch::expected("a space such as `pl.Mem.Vec`", argument, site))
    }

    fn to_argument(&self) -> Option<Argument> {
        Some(Argument::symbol(format!("Mem.{}", self.as_str())))
    }
}

/// Makes a field of an enumeration. A call gives a member by its name, as a text or a symbol, or by its number, which
/// is its position in the list plus `first`. It is printed as a symbol after `prefix`, or with no prefix as a text.
macro_rules! enumeration {
    ($name:ty, prefix $prefix:literal, first $first:literal, absent $absent:expr, $members:expr) => {
        impl $crate::ops::fields::Field for $name {
            fn from_argument(
                argument: &$crate::ops::fields::Argument,
                site: &$crate::ops::fields::CallSite,
            ) -> Result<$name, $crate::ops::fields::Mismatch> {
                $crate::ops::fields::member_of(&$members, $first, argument, site)
            }

            fn absent(_: &$crate::ops::fields::CallSite) -> Option<$name> {
                $absent
            }

            fn to_argument(&self) -> Option<$crate::ops::fields::Argument> {
                $crate::ops::fields::member_argument(&$members, $prefix, self)
            }
        }
    };
}
pub(super) use enumeration;

pub(super) fn member_of<Member: Copy>(
    members: &[(&str, Member)],
    first: i64,
    argument: &Argument,
    site: &CallSite,
) -> Result<Member, Mismatch> {
    let found = match argument.as_member().or(argument.as_text()) {
        Some(given) => members.iter().find(|(name, _)| *name == given),
        None => argument.to_expr().and_then(|number| members.get((number - first).count()?)),
    };
    found.map(|(_, member)| *member).ok_or_else(|| {
        let names = Vec::from_iter(members.iter().map(|(name, _)| *name));
        Mismatch::expected(format!("one of {}", names.join(", ")), argument, site)
    })
}

pub(super) fn member_argument<Member: PartialEq>(
    members: &[(&str, Member)],
    prefix: &str,
    member: &Member,
) -> Option<Argument> {
    let (name, _) = members.iter().find(|(_, known)| known == member)?;
    Some(match prefix {
        "" => Argument::Literal(Expression::Text((*name).into())),
        _ => Argument::symbol(format!("{prefix}{name}")),
    })
}

enumeration!(TensorLayout, prefix "TensorLayout.", first 0, absent None, TensorLayout::NAMES);

/// Whether a write adds to what is there, in one step that no other core can split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Atomic(pub bool);

impl Field for Atomic {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Atomic, Mismatch> {
        member_of(&[("None_", Atomic(false)), ("Add", Atomic(true))], 0, argument, site)
    }

    fn absent(_: &CallSite) -> Option<Atomic> {
        Some(Atomic(false))
    }

    fn to_argument(&self) -> Option<Argument> {
        self.0.then(|| Argument::symbol("AtomicType.Add"))
    }
}

/// The axis along which two vector lanes each take half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Split(pub Option<Axis>);

impl Split {
    /// The compiler has two more for an odd extent.
    pub const NAMES: [(&str, Split); 5] = [
        ("NONE", Split(None)),
        ("UP_DOWN", Split(Some(Axis::Rows))),
        ("LEFT_RIGHT", Split(Some(Axis::Columns))),
        ("UP_DOWN_ODD", Split(Some(Axis::Rows))),
        ("LEFT_RIGHT_ODD", Split(Some(Axis::Columns))),
    ];

    pub fn number(self) -> usize {
        Split::NAMES.iter().position(|(_, known)| *known == self).unwrap_or(0)
    }
}

impl Field for Split {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Split, Mismatch> {
        member_of(&Split::NAMES, 0, argument, site)
    }

    fn absent(site: &CallSite) -> Option<Split> {
        Some(Split(site.split))
    }

    fn to_argument(&self) -> Option<Argument> {
        (self.number() as i64).to_argument()
    }
}

/// No call gives this. It is whether the call stands on a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnCore(pub bool);

impl Field for OnCore {
    fn from_argument(_: &Argument, site: &CallSite) -> Result<OnCore, Mismatch> {
        Ok(OnCore(site.is_on_core))
    }

    fn absent(site: &CallSite) -> Option<OnCore> {
        Some(OnCore(site.is_on_core))
    }

    fn to_argument(&self) -> Option<Argument> {
        None
    }
}

/// No call gives this either. It is the namespace of the call.
impl Field for Level {
    fn from_argument(_: &Argument, site: &CallSite) -> Result<Level, Mismatch> {
        Ok(site.level)
    }

    fn absent(site: &CallSite) -> Option<Level> {
        Some(site.level)
    }

    fn to_argument(&self) -> Option<Argument> {
        None
    }
}
