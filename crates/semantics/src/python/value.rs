//! Python's values, as far as constants need them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tilescope_ir::lower::DefinitionId;
use tilescope_syntax::Expression;
use tilescope_syntax::script::{Def, ModulePath, Script};

/// Of the items in a container, and the bytes in a text. A list that holds another twice, and so on, would fill the
/// memory.
pub(super) const MAX_SIZE: usize = 1 << 16;
/// Of containers within each other.
pub(super) const MAX_NESTING: usize = 16;

pub(crate) struct File {
    pub path: Arc<str>,
    pub text: String,
    pub script: Script,
}

impl File {
    /// Whether this function of the file builds kernels.
    pub(super) fn has_factory(&self, def: &Def) -> bool {
        self.script.factories.iter().any(|factory| factory.name == def.name)
    }
}

/// What a container holds.
pub(super) struct Contents<T> {
    /// `None` once something unknown may have changed it.
    pub known: RefCell<Option<Vec<T>>>,
    /// From then on, the containers, objects and functions that it may still hold.
    pub possible: RefCell<Vec<Value>>,
}

#[derive(Clone)]
pub(super) enum Value {
    /// A number, a text, `None`, or something of the language such as a type.
    Literal(Expression),
    /// A `pl.dynamic`.
    Dynamic(String),
    List(Rc<Contents<Value>>, Sequence),
    Dictionary(Rc<Contents<(Value, Value)>>),
    /// With the names around it, and the defaults that were computed when it was defined.
    Function(Arc<Def>, Rc<Namespace>, Rc<[(String, Value)]>),
    /// A method, and what it is called on.
    Method(Rc<[Value; 2]>),
    Class(Rc<Class>),
    Instance(Rc<Class>, Rc<Namespace>),
    Module(Rc<Namespace>, ModulePath),
    /// What `globals()` or `vars()` gives for a module or an instance. The order of its names is not known.
    Names(Rc<Value>),
    Kernel(DefinitionId),
    /// One of Python's own functions or modules, by its dotted name.
    Builtin(Rc<str>),
    /// What `zip` or `keys` gives, for example.
    Lazy(Rc<Lazy>),
    Unknown(Unknown),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sequence {
    /// Also a range.
    List,
    /// Nothing can change it.
    Tuple,
    /// The order of its items is not known.
    Set,
    /// It stands for objects that unknown code has made, which may hold its items at any depth.
    Opaque,
}

pub(super) struct Class {
    pub members: Rc<Namespace>,
    pub base: Option<Rc<Class>>,
    /// Each with the default that it had when the class was made. `None` unless it is a dataclass.
    pub fields: Option<Vec<(String, Option<Value>)>>,
    /// A library is taken not to set the attributes of its instances.
    pub is_frozen: bool,
}

/// Python calls these by itself, as for `+=` or a loop.
const HOOKS: [&str; 9] = [
    "__delitem__",
    "__getattr__",
    "__getitem__",
    "__iadd__",
    "__imul__",
    "__ior__",
    "__isub__",
    "__iter__",
    "__setattr__",
];

impl Class {
    pub fn has_hooks(&self) -> bool {
        HOOKS.iter().any(|hook| self.member(hook).is_some())
    }

    /// It, and its bases.
    pub fn lineage(&self) -> impl Iterator<Item = &Class> {
        std::iter::successors(Some(self), |class| class.base.as_deref())
    }

    pub fn member(&self, name: &str) -> Option<Value> {
        self.lineage().find_map(|class| class.members.own(name))
    }
}

/// Its items come from containers that may have changed since it was made.
#[derive(Clone)]
pub(super) struct Lazy {
    pub walk: Walk,
    /// Of lazy values within each other.
    pub depth: usize,
    pub is_used: Cell<bool>,
    /// It has a second user, who takes items away from the first. The copies of an iterator share this.
    pub is_contested: Rc<Cell<bool>>,
}

#[derive(Clone)]
pub(super) enum Walk {
    Keys(Value),
    Values(Value),
    Items(Value),
    Forward(Value),
    /// With the length that the container had at the start.
    Reversed(Value, usize),
    /// With the first number.
    Enumerate(Value, i64),
    Zip(Vec<Value>),
}

/// The little that is known of an unknown value.
#[derive(Clone)]
pub(super) struct Unknown {
    /// The first name that held it, of those that `--constant` can give.
    pub cause: Option<Rc<str>>,
    pub manner: Manner,
    /// The file's own code that a call of it may run, such as the function below a decorator.
    pub functions: Option<Rc<[Value]>>,
    /// The containers and objects that it may be. A change to it is a change to each of them.
    pub aliases: Option<Rc<[Value]>>,
}

/// What a call does to its arguments, if its result is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Manner {
    Reads,
    /// It reads them, and its result may hold their items, as that of `sorted` does.
    Shares,
    /// It shares them, and its result is a function that calls the one among them, as that of `partial` does.
    Wraps,
    MayChange,
}

/// The names of a module, a class, an instance or one call.
pub(super) struct Namespace {
    /// Where the names are set that it declares `global` or `nonlocal`.
    pub owners: RefCell<FxHashMap<String, Rc<Namespace>>>,
    pub names: RefCell<FxHashMap<String, Value>>,
    /// A module has none.
    pub outer: Option<Rc<Namespace>>,
    /// A function that is defined in a class's body does not see its names.
    pub is_class_body: Cell<bool>,
    /// It is a call of a function that builds kernels.
    pub is_factory: Cell<bool>,
    pub file: Arc<File>,
}

impl Namespace {
    /// It, and those around it. The module comes last.
    pub fn outwards(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Namespace>> {
        std::iter::successors(Some(self), |inner| inner.outer.as_ref())
    }

    /// Its names, as the attributes of a module.
    pub fn as_module(self: &Rc<Self>) -> Value {
        Value::Module(self.clone(), ModulePath { level: 0, dotted: String::new() })
    }

    pub fn module(self: &Rc<Self>) -> Value {
        self.outwards().last().unwrap_or(self).as_module()
    }

    pub fn leave_to(&self, name: &str, owner: Option<&Rc<Namespace>>) {
        self.owners.borrow_mut().extend(owner.map(|owner| (name.to_owned(), owner.clone())));
    }

    pub fn own(&self, name: &str) -> Option<Value> {
        self.names.borrow().get(name).cloned()
    }

    pub fn set(&self, name: &str, value: Value) {
        self.names.borrow_mut().insert(name.into(), value);
    }
}

impl Value {
    pub const UNKNOWN: Value = Value::Unknown(Unknown::WHOLLY);
    pub const NONE: Value = Value::Literal(Expression::None);

    pub fn integer(value: i64) -> Value {
        Value::Literal(Expression::Integer(value.into()))
    }

    pub fn truth(holds: bool) -> Value {
        Value::Literal(Expression::Boolean(holds))
    }

    pub fn text(text: impl Into<String>) -> Value {
        Some(text.into())
            .filter(|text| text.len() <= MAX_SIZE)
            .map_or(Value::UNKNOWN, |text| Value::Literal(Expression::Text(text)))
    }

    /// What a part of it is, or a longer one.
    pub fn kind_of_parts(&self) -> Sequence {
        if let Value::List(_, kind) = self { *kind } else { Sequence::List }
    }

    pub fn sequence(items: Vec<Value>, kind: Sequence) -> Value {
        Value::List(Contents::new((items.len() <= MAX_SIZE).then_some(items)), kind)
    }

    pub fn list(items: Vec<Value>) -> Value {
        Value::sequence(items, Sequence::List)
    }

    pub fn tuple(items: Vec<Value>) -> Value {
        Value::sequence(items, Sequence::Tuple)
    }

    pub fn dictionary(pairs: Vec<(Value, Value)>) -> Value {
        Value::Dictionary(Contents::new(Some(pairs)))
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        if let Value::Unknown(unknown) = self { Some(unknown) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Expression> {
        if let Value::Literal(literal) = self { Some(literal) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        self.as_literal()?.constant()
    }

    pub fn as_number(&self) -> Option<f64> {
        self.as_literal()?.as_number()
    }

    pub fn as_text(&self) -> Option<&str> {
        self.as_literal()?.as_text()
    }

    /// What a loop over it gives.
    pub fn items(&self) -> Option<Vec<Value>> {
        self.members().filter(|members| self.kind_of_parts() != Sequence::Set || members.len() <= 1)
    }

    /// Its items, for a use to which their order means nothing.
    pub fn members(&self) -> Option<Vec<Value>> {
        match self {
            Value::List(items, _) => items.borrow().clone(),
            Value::Dictionary(pairs) => Some(pairs.borrow().as_ref()?.iter().map(|(key, _)| key.clone()).collect()),
            Value::Lazy(lazy) => lazy.items(),
            _ => Some(self.as_text()?.chars().map(Value::text).collect()),
        }
    }

    pub fn pairs(&self) -> Option<Vec<(Value, Value)>> {
        if let Value::Dictionary(pairs) = self { pairs.borrow().clone() } else { None }
    }

    pub fn is_true(&self) -> Option<bool> {
        match self {
            Value::Literal(Expression::None) => Some(false),
            Value::Literal(Expression::Text(text)) => Some(!text.is_empty()),
            Value::Literal(literal) => Some(literal.as_number() != Some(0.0)),
            Value::List(items, _) => Some(!items.borrow().as_ref()?.is_empty()),
            Value::Dictionary(pairs) => Some(!pairs.borrow().as_ref()?.is_empty()),
            Value::Lazy(lazy) => lazy.is_true(),
            Value::Instance(class, _) if class.member("__bool__").or_else(|| class.member("__len__")).is_some() => None,
            Value::Unknown(_) | Value::Builtin(_) | Value::Names(_) => None,
            _ => Some(true),
        }
    }

    /// As `str` gives it.
    pub fn to_text(&self) -> Option<String> {
        Some(match self.as_literal()? {
            Expression::Text(text) => text.clone(),
            literal @ (Expression::Integer(_) | Expression::Boolean(_) | Expression::None) => literal.to_string(),
            _ => return None,
        })
    }

    /// As a kernel sees it. A `pl.dynamic` is a name.
    pub fn to_expression(&self) -> Option<Expression> {
        self.to_expression_within(MAX_NESTING, &mut 4096)
    }

    fn to_expression_within(&self, nesting: usize, room: &mut usize) -> Option<Expression> {
        *room = room.checked_sub(1)?;
        let mut part = |part: &Value| part.to_expression_within(nesting.checked_sub(1)?, room);
        match self {
            Value::Literal(literal) => Some(literal.clone()),
            Value::Dynamic(name) => Some(Expression::Name(name.clone())),
            Value::List(items, _) => {
                items.borrow().as_ref()?.iter().map(part).collect::<Option<_>>().map(Expression::List)
            }
            Value::Dictionary(pairs) => {
                let pairs = pairs.borrow();
                let pairs = pairs.as_ref()?.iter().map(|(key, value)| Some((part(key)?, part(value)?)));
                pairs.collect::<Option<_>>().map(Expression::Dictionary)
            }
            _ => None,
        }
    }
}
