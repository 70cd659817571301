//! What `owner.name` gives.

use std::rc::Rc;
use std::sync::Arc;

use tilescope_syntax::Expression;

use super::builtins::{self, ITEM_METHODS, READING_METHODS};
use super::modules::Modules;
use super::value::{Manner, Sequence, Unknown, Value};

/// A value that has one of these is taken for a text or a number, which holds nothing that can change.
const LITERAL_METHODS: [&str; 12] = [
    "bit_length",
    "endswith",
    "format",
    "islower",
    "isupper",
    "join",
    "lower",
    "replace",
    "split",
    "startswith",
    "strip",
    "upper",
];
/// A container keeps what these are given, whichever library made it.
const STORING_METHODS: [&str; 6] = ["append", "appendleft", "extend", "insert", "setdefault", "update"];
/// The other methods that change a list, a dictionary or a set.
const CHANGING_METHODS: [&str; 11] = [
    "add",
    "clear",
    "difference_update",
    "discard",
    "intersection_update",
    "pop",
    "popitem",
    "remove",
    "reverse",
    "sort",
    "symmetric_difference_update",
];

fn builtin_method(owner: &Value, name: &str) -> Value {
    Value::Method(Rc::new([Value::Builtin(name.into()), owner.clone()]))
}

impl Modules<'_> {
    pub(super) fn attribute(&self, owner: &Value, name: &str) -> Value {
        match owner {
            Value::Instance(..) | Value::Module(..) if name == "__dict__" => Value::Names(owner.clone().into()),
            Value::Instance(class, names) => names.own(name).unwrap_or_else(|| self.class_member(class, owner, name)),
            _ if name == "__call__" => owner.clone(),
            Value::Class(class) => self.class_member(class, owner, name),
            Value::Module(module, path) => self.member_of_module(module, path, name),
            Value::Builtin(module) if &**module == "os" && name == "environ" => self.environ.clone(),
            Value::Builtin(module) => builtins::member(module, name),
            Value::Literal(Expression::Symbol(path)) => Value::Literal(Expression::Symbol(format!("{path}.{name}"))),
            Value::Literal(_) | Value::List(_, _) | Value::Dictionary(_) => builtin_method(owner, name),
            Value::Function(def, closure, _) if name == "cache_clear" => {
                self.caches.borrow_mut().remove(&(Arc::as_ptr(def), Rc::as_ptr(closure)));
                Value::UNKNOWN
            }
            Value::Names(_) | Value::Unknown(_) => self.unknown_attribute(owner, name),
            _ => Value::UNKNOWN,
        }
    }

    /// It may be the attribute of anything that the owner may be.
    fn unknown_attribute(&self, owner: &Value, name: &str) -> Value {
        let is_of_container = [&READING_METHODS[..], &STORING_METHODS, &CHANGING_METHODS].concat().contains(&name);
        let only_reads =
            LITERAL_METHODS.contains(&name) || (READING_METHODS.contains(&name) && !owner.candidates().is_empty());
        let attribute = Unknown::taken_from(owner, |candidate| match candidate {
            // A call of such a method forgets its owner.
            _ if name.starts_with("__") && name != "__dict__" => vec![candidate.clone()],
            Value::Instance(..) | Value::Class(_) => {
                vec![self.with_uncertainty(true, || self.attribute(candidate, name))]
            }
            Value::List(_, Sequence::Opaque) if !only_reads => candidate.parts(),
            _ if is_of_container => vec![builtin_method(candidate, name)],
            _ => Vec::new(),
        });
        // Whatever the owner is, such a method may give the default that it is given.
        let of_any_container = ITEM_METHODS.contains(&name).then(|| builtin_method(&Value::UNKNOWN, name));
        let unknown = owner.as_unknown().unwrap_or(&Unknown::WHOLLY);
        // `numpy.random.shuffle` changes its argument, although NumPy otherwise only reads.
        let manner = if name == "shuffle" || STORING_METHODS.contains(&name) {
            Manner::MayChange
        } else if only_reads {
            Manner::Reads
        } else {
            unknown.manner
        };
        Value::Unknown(Unknown {
            cause: unknown.cause.clone(),
            manner,
            ..Unknown::made_of(of_any_container.iter().chain([&attribute]))
        })
    }
}
