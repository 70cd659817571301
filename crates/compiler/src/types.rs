//! The type of each name in a function that is in SSA form. An extent that only the run will tell is `...`.

use rustc_hash::FxHashMap;
use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{
    BinaryOperator, Call, DataType, Expression, Function, Shaped, StatementKind, Target, Type, UnaryOperator,
};
use tilescope_model::Space;

use crate::refusal::{Refusal, Result, refuse};
use crate::writing::integer;

#[derive(Clone, Default)]
pub(crate) struct Types(FxHashMap<String, Type>);

pub(crate) fn shaped(is_tile: bool, shape: Vec<Expression>, data_type: DataType) -> Type {
    let shaped = Shaped { shape, data_type, memref: None, space: None, view: None, others: Vec::new() }.into();
    if is_tile { Type::Tile(shaped) } else { Type::Tensor(shaped) }
}

/// With nothing but its shape, its elements' type and its space.
pub(crate) fn plain(of: &Type) -> Type {
    let mut plain = of.clone();
    if let Type::Tensor(shaped) | Type::Tile(shaped) = &mut plain {
        (shaped.memref, shaped.view) = (None, None);
    }
    plain
}

/// The type of a value that may be either.
pub(crate) fn either(a: &Type, b: &Type) -> Result<Type> {
    match (a, b, a.as_shaped().zip(b.as_shaped())) {
        (Type::Scalar(a), Type::Scalar(b), _) if a != b => Ok(wide(a.is_float() || b.is_float())),
        (.., Some((own, other))) if own.data_type == other.data_type && own.shape.len() == other.shape.len() => {
            let extents = own.shape.iter().zip(&other.shape);
            let shape = extents.map(|(a, b)| if a == b { a.clone() } else { Expression::Ellipsis }).collect();
            Ok(shaped(a.as_tile().is_some() || b.as_tile().is_some(), shape, own.data_type))
        }
        _ if a == b => Ok(a.clone()),
        _ => refuse(format!("one name holds both {} and {}", plain(a), plain(b))),
    }
}

/// Arithmetic on scalars does not keep their widths.
pub(crate) fn wide(is_float: bool) -> Type {
    Type::Scalar(if is_float { DataType::Fp32 } else { DataType::Index })
}

pub(crate) fn named_type(expression: Option<&Expression>) -> Result<DataType> {
    let found = expression.and_then(Expression::as_member).and_then(DataType::named);
    Ok(tilescope_semantics::require_supported(
        found.ok_or_else(|| Refusal::new("a type such as `pl.FP32` is needed"))?,
    )?)
}

pub(crate) fn is_on_tiles(call: &Call) -> bool {
    !call.builtin().is_some_and(|it| it.starts_with("tensor."))
}

pub(crate) fn is_set(call: &Call, flag: &str) -> bool {
    call.operand(flag).is_some_and(|it| it.constant() != Some(0))
}

pub(crate) fn items<'a>(call: &'a Call, parameter: &str) -> Result<&'a [Expression]> {
    let given =
        call.operand(parameter).ok_or_else(|| Refusal::new(format!("`{}` needs `{parameter}`", call.callee)))?;
    Ok(given.as_items().unwrap_or(std::slice::from_ref(given)))
}

fn extents(call: &Call, parameter: &str) -> Result<Vec<Expression>> {
    Ok(items(call, parameter)?.iter().map(|it| it.count().map_or(Expression::Ellipsis, integer)).collect())
}

/// The two axes that a transposition swaps.
pub(crate) fn swapped_axes(call: &Call, rank: usize) -> Result<[usize; 2]> {
    let axis = |parameter, default| match call.operand(parameter).map_or(Some(default), Expression::constant) {
        Some(axis) if (-(rank as i64)..rank as i64).contains(&axis) => Ok(axis.rem_euclid(rank as i64) as usize),
        _ => refuse(format!("`{}` needs two constant axes of the {rank} that there are", call.callee)),
    };
    Ok([axis("axis1", -2)?, axis("axis2", -1)?])
}

/// The axes of a window that `drop_dims` leaves.
pub(crate) fn kept_axes(call: &Call) -> Result<Vec<usize>> {
    let (shape, dropped) = (items(call, "shape")?, items(call, "drop_dims").unwrap_or_default());
    let is_dropped =
        |axis: usize| shape[axis].count() == Some(1) && dropped.iter().any(|it| it.count() == Some(axis as u64));
    Ok((0..shape.len()).filter(|axis| !is_dropped(*axis)).collect())
}

impl Types {
    pub fn of(function: &Function) -> Types {
        let mut types = Types::default();
        for parameter in &function.parameters {
            parameter.annotation.iter().for_each(|it| types.set(&parameter.name, it.clone()));
        }
        function.symbols().into_iter().for_each(|it| types.set(it, wide(false)));
        for statement in function.statements() {
            statement
                .targets()
                .iter()
                .for_each(|it| it.annotation.iter().for_each(|own| types.set(&it.name, own.clone())));
            if let StatementKind::For(looped) = &statement.kind {
                looped.counter.iter().for_each(|it| types.set(it, wide(false)));
                for (carry, (result, _)) in looped.carries.iter().zip(crate::writing::results(&looped.body)) {
                    result.annotation.iter().for_each(|it| types.set(&carry.name, it.clone()));
                }
            }
        }
        types
    }

    pub fn set(&mut self, name: &str, to: Type) {
        self.0.insert(name.into(), to);
    }

    pub fn get(&self, name: &str) -> Option<&Type> {
        self.0.get(name)
    }

    pub fn shaped(&self, expression: &Expression) -> Option<&Shaped> {
        self.get(expression.as_name()?)?.as_shaped()
    }

    pub fn tile(&self, expression: &Expression) -> Option<&Shaped> {
        self.get(expression.as_name()?)?.as_tile()
    }

    pub fn space(&self, expression: &Expression) -> Option<Space> {
        self.tile(expression)?.space
    }

    /// Of a carry that starts with this value.
    pub fn carried(&self, initial: &Expression) -> Result<Type> {
        Ok(match self.of_value(initial)? {
            Type::Scalar(own) => wide(own.is_float()),
            other => other,
        })
    }

    fn is_float(&self, expression: &Expression) -> Result<bool> {
        match self.of_value(expression)? {
            Type::Scalar(own) => Ok(own.is_float()),
            _ => refuse(format!("a scalar is needed, and `{expression}` is none")),
        }
    }

    /// Of anything but an operation or a call of a function.
    pub fn of_value(&self, expression: &Expression) -> Result<Type> {
        use BinaryOperator::{And, Divide, Or};
        const TRUTH: Type = Type::Scalar(DataType::Bool);
        Ok(match expression {
            Expression::Name(name) => {
                plain(self.get(name).ok_or_else(|| Refusal::new(format!("`{name}` has no value here")))?)
            }
            Expression::Integer(_) | Expression::None => wide(false),
            Expression::Float(_) => wide(true),
            Expression::Boolean(_) | Expression::Unary(UnaryOperator::Not, _) => TRUTH,
            Expression::Unary(_, operand) => wide(self.is_float(operand)?),
            Expression::Binary(And | Or, sides) => either(&self.of_value(&sides[0])?, &self.of_value(&sides[1])?)?,
            Expression::Binary(operator, _) if operator.gives_truth() => TRUTH,
            Expression::Binary(operator, sides) => {
                wide(self.is_float(&sides[0])? | self.is_float(&sides[1])? | (*operator == Divide))
            }
            Expression::Call(call) => match (call.callee.to_string().rsplit('.').next(), &call.arguments[..]) {
                (Some("const" | "cast"), [_, rest @ ..]) => {
                    Type::Scalar(named_type(rest.first().or(tilescope_ir::keyword(&call.keywords, "target_type")))?)
                }
                (Some("min" | "max"), [a, b]) => wide(self.is_float(a)? | self.is_float(b)?),
                (Some("abs"), [only]) => wide(self.is_float(only)?),
                (Some("float"), [Expression::Text(_)]) => wide(true),
                _ => return refuse(format!("`{}` is not supported", call.callee)),
            },
            Expression::Ellipsis => return refuse("it depends on a value that is not known without running the file"),
            other => return refuse(format!("`{other}` is not supported here")),
        })
    }

    /// Of what is assigned to `target`, whose annotation may narrow or pad it.
    pub fn infer(&self, value: &Expression, target: &Target) -> Result<Type> {
        let Some((call, operation)) = value.as_call().and_then(|it| Some((it, it.operation()?))) else {
            return self.of_value(value);
        };
        let stated = target.annotation.as_ref().and_then(Type::as_shaped);
        let mut found = match operation.meaning {
            Meaning::Unsupported => return refuse(format!("the operation `{}` is not supported", call.callee)),
            _ if operation.family == Family::Bookkeeping => wide(false),
            _ if operation.family == Family::Scalar => self.of_scalar_operation(call)?,
            Meaning::Pop => match stated {
                Some(stated) => shaped(true, stated.shape.clone(), stated.data_type),
                None => shaped(true, extents(call, "shape")?, named_type(call.operand("dtype"))?),
            },
            _ => self.of_window(call, stated)?.map_or_else(|| self.rehearsed(call, target), Ok)?,
        };
        if let Type::Tensor(own) | Type::Tile(own) = &mut found {
            own.view = stated.and_then(|it| it.view.clone());
            own.space = stated.and_then(|it| it.space);
        }
        match found.as_tile().filter(|it| it.bytes().is_none()) {
            Some(_) => {
                refuse("a tile's shape must be known when it compiles; take a constant shape, with a `valid_shape`")
            }
            None => Ok(found),
        }
    }

    fn operand(&self, call: &Call, parameter: &str) -> Result<&Shaped> {
        let found = call.operand(parameter).and_then(|it| self.shaped(it));
        found.ok_or_else(|| Refusal::new(format!("`{}` needs a tensor or a tile as `{parameter}`", call.callee)))
    }

    fn of_scalar_operation(&self, call: &Call) -> Result<Type> {
        Ok(match (call.meaning(), call.operand("array").map(|it| self.of_value(it)).transpose()?) {
            (Some(Meaning::Read), _) => Type::Scalar(self.operand(call, "input")?.data_type),
            (Some(Meaning::NewList), _) => {
                Type::Array(extents(call, "extent")?.remove(0).into(), named_type(call.operand("dtype"))?)
            }
            (Some(Meaning::ListUpdate), Some(list)) => list,
            (Some(Meaning::ListItem), Some(Type::Array(_, element))) => wide(element.is_float()),
            _ => wide(false),
        })
    }

    /// Of the operations whose extents and offsets may be known only when they run.
    fn of_window(&self, call: &Call, stated: Option<&Shaped>) -> Result<Option<Type>> {
        use Meaning::*;
        let Some(
            meaning @ (Create | Slice | Load | Extract | Reshape | View | Transpose | TransposeView | SetValid | Same
            | Move | Assemble),
        ) = call.meaning()
        else {
            return Ok(None);
        };
        if meaning == Create {
            return Ok(Some(shaped(is_on_tiles(call), extents(call, "shape")?, named_type(call.operand("dtype"))?)));
        }
        let first = if meaning == Assemble { "target" } else { "input" };
        let input = self.operand(call, first)?;
        let is_tile =
            matches!(meaning, Load | Extract | Move) || call.operand(first).and_then(|it| self.tile(it)).is_some();
        let mut shape = call.operand("shape").map_or(Ok(input.shape.clone()), |_| extents(call, "shape"))?;
        if call.operand("drop_dims").is_some() {
            shape = kept_axes(call)?.into_iter().map(|axis| shape[axis].clone()).collect();
            shape.splice(0..0, vec![integer(1); if is_tile { 2_usize.saturating_sub(shape.len()) } else { 0 }]);
        }
        let is_flipped = meaning == View && call.operand("layout").and_then(Expression::as_member) == Some("DN");
        if matches!(meaning, Transpose | TransposeView) || is_flipped || is_set(call, "transpose") {
            let [first, second] = swapped_axes(call, shape.len())?;
            shape.swap(first, second);
        }
        let found = shaped(is_tile, shape, input.data_type);
        // An annotation may give the same elements another number of axes.
        let is_reshaped = |stated: &&Shaped, own: &Shaped| {
            stated.shape.len() != own.shape.len() && stated.bytes().is_some() && stated.bytes() == own.bytes()
        };
        let stated = stated.filter(|stated| found.as_shaped().is_some_and(|own| is_reshaped(stated, own)));
        Ok(Some(stated.map_or(found, |it| shaped(is_tile, it.shape.clone(), it.data_type))))
    }

    fn rehearsed(&self, call: &Call, target: &Target) -> Result<Type> {
        let mut sample = call.clone();
        for (parameter, operand) in sample.operands_mut() {
            match self.shaped(operand) {
                Some(own) if own.extents().is_none() => {
                    let remedy = "take a slice of a constant shape, with a `valid_shape`";
                    let of = format!("the shape of `{parameter}` in `{}`", call.operation_name().unwrap_or_default());
                    return refuse(format!("{of} must be known when it compiles; {remedy}"));
                }
                Some(_) => {}
                None if operand.names().is_empty() => {}
                None if parameter == "shape" => return refuse("this shape must be known when it compiles"),
                // No scalar changes a type.
                None => operand.rewrite(&mut |it| *it = if it.as_items().is_some() { it.clone() } else { integer(0) }),
            }
        }
        let sample = crate::writing::value(sample);
        let operands = Vec::from_iter(sample.names().into_iter().filter_map(|it| Some((it, self.get(it)?))));
        let (data_type, shape) = tilescope_semantics::result_of(&sample, target, &operands)?;
        Ok(shaped(is_on_tiles(call), shape.into_iter().map(|it| integer(it as u64)).collect(), data_type))
    }
}
