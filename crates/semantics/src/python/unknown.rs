//! How unknown values are made, so that each says what else may change if it is called or changed.

use rustc_hash::FxHashSet;
use tilescope_syntax::script::ModulePath;

use super::containers::get_item;
use super::value::{MAX_SIZE, Manner, Sequence, Unknown, Value};

const READING_LIBRARIES: [&str; 16] = [
    "bisect",
    "enum",
    "json",
    "logging",
    "ml_dtypes",
    "numpy",
    "pathlib",
    "pprint",
    "pypto",
    "pytest",
    "re",
    "statistics",
    "struct",
    "tilescope",
    "torch",
    "torch_npu",
];
const SHARING_LIBRARIES: [&str; 5] = ["collections", "copy", "functools", "itertools", "random"];
const SHARING_BUILTINS: [&str; 20] = [
    "dataclasses.field",
    "dataclasses.replace",
    "dict",
    "dict.fromkeys",
    "enumerate",
    "filter",
    "frozenset",
    "getattr",
    "iter",
    "list",
    "map",
    "max",
    "min",
    "next",
    "reversed",
    "set",
    "sorted",
    "sum",
    "tuple",
    "zip",
];

impl Manner {
    pub fn of_builtin(name: &str) -> Manner {
        if SHARING_BUILTINS.contains(&name) {
            Manner::Shares
        } else if ["list.", "dict.", "set."].iter().any(|class| name.starts_with(class)) {
            // As in `list.append(sizes, 64)`.
            Manner::MayChange
        } else {
            Manner::Reads
        }
    }
}

impl Unknown {
    pub const WHOLLY: Unknown = Unknown { cause: None, manner: Manner::MayChange, functions: None, aliases: None };

    pub fn member_of_library(library: &ModulePath, name: &str) -> Value {
        let package = library.dotted.split('.').next().filter(|_| library.level == 0).unwrap_or_default();
        let manner = match (package, name) {
            ("copy", "deepcopy") => Manner::Reads,
            ("bisect", "insort" | "insort_left" | "insort_right")
            | ("collections", "ChainMap" | "namedtuple")
            | ("itertools", "repeat")
            | ("random", "shuffle") => Manner::MayChange,
            ("functools", _) if name != "reduce" => Manner::Wraps,
            _ if READING_LIBRARIES.contains(&package) => Manner::Reads,
            _ if SHARING_LIBRARIES.contains(&package) => Manner::Shares,
            _ => Manner::MayChange,
        };
        Value::Unknown(Unknown { manner, ..Unknown::WHOLLY })
    }

    /// It may be any of these.
    pub fn made_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Unknown {
        let (mut functions, mut aliases) = (Vec::new(), Vec::new());
        let mut seen = FxHashSet::default();
        let mut manner = None;
        for value in values {
            let unknown = value.as_unknown();
            for candidate in value.leads() {
                // A loop that wraps a value twice in each trip would fill the memory.
                if seen.len() >= MAX_SIZE || !candidate.address().is_some_and(|address| seen.insert(address)) {
                    continue;
                }
                if is_callable(candidate) {
                    functions.push(candidate.clone());
                }
                if may_change(candidate) {
                    aliases.push(candidate.clone());
                }
            }
            manner = manner.max(Some(unknown.map_or(Manner::MayChange, |unknown| unknown.manner)));
        }
        Unknown {
            cause: None,
            manner: manner.unwrap_or(Manner::MayChange),
            functions: (!functions.is_empty()).then(|| functions.into()),
            aliases: (!aliases.is_empty()).then(|| aliases.into()),
        }
    }

    pub fn one_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
        Value::Unknown(Unknown::made_of(values))
    }

    /// A new container that may hold these. A change to it leaves them as they are.
    pub fn holding<'a>(items: impl IntoIterator<Item = &'a Value>) -> Value {
        Unknown::result_of([], items)
    }

    /// As `holding`, for the result of an operation. It is like the first operand that is unknown, and has its cause.
    pub fn result_of<'a>(
        operands: impl IntoIterator<Item = &'a Value>,
        items: impl IntoIterator<Item = &'a Value>,
    ) -> Value {
        let first = operands.into_iter().find_map(Value::as_unknown).unwrap_or(&Unknown::WHOLLY);
        let container = Value::list(Vec::new());
        container.spoil(&[Unknown::one_of(items)]);
        let aliases = (container.weight() > 0).then(|| [container].into());
        Value::Unknown(Unknown { aliases, ..first.clone() })
    }

    /// What unknown code may make of these: anything within them, or something that holds that at any depth.
    pub fn sharing<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
        let mut shared = Unknown::one_of(values).reachable(|_| true);
        // The new one stands for the earlier ones too.
        shared.retain(|value| !matches!(value, Value::Unknown(_) | Value::List(_, Sequence::Opaque)));
        if !shared.is_empty() {
            let opaque = Value::sequence(Vec::new(), Sequence::Opaque);
            opaque.spoil(&[Unknown::one_of(&shared)]);
            shared.push(opaque);
        }
        Unknown::one_of(&shared)
    }

    /// It may be any item of these.
    pub fn part_of<'a>(containers: impl IntoIterator<Item = &'a Value>) -> Value {
        Unknown::one_of(&Vec::from_iter(containers.into_iter().map(Unknown::item_of)))
    }

    pub fn item_of(container: &Value) -> Value {
        Unknown::taken_from(container, Value::parts)
    }

    /// As a loop over it gives it. That is a key of a dictionary, and a list or a dictionary is never a key.
    pub fn element_of(container: &Value) -> Value {
        Unknown::taken_from(container, |candidate| {
            let mut parts = candidate.parts();
            if let Value::Dictionary(_) = candidate {
                parts.retain(|part| !matches!(part, Value::List(_, Sequence::List) | Value::Dictionary(_)));
            }
            parts
        })
    }

    /// As `container[key]` gives it.
    pub fn item_under(container: &Value, key: &Value) -> Value {
        Unknown::taken_from(container, |candidate| match get_item(candidate, key) {
            Some(found) => Vec::from_iter(found),
            None => candidate.parts(),
        })
    }

    /// It may be whatever `take` gives for a value that the `whole` may be. It keeps the cause of the whole.
    pub fn taken_from(whole: &Value, take: impl FnMut(&Value) -> Vec<Value>) -> Value {
        let mut parts = Vec::from_iter(whole.candidates().iter().flat_map(take));
        if whole.candidates().iter().any(Value::has_hooks) {
            parts.push(Unknown::sharing([whole]));
        }
        let Value::Unknown(unknown) = whole else { return Unknown::one_of(&parts) };
        parts.push(Value::Unknown(Unknown { aliases: None, ..unknown.clone() }));
        Value::Unknown(Unknown { cause: unknown.cause.clone(), ..Unknown::made_of(&parts) })
    }

    pub fn functions(&self) -> &[Value] {
        self.functions.as_deref().unwrap_or_default()
    }
}

impl Value {
    /// The known values that it may be.
    pub fn candidates(&self) -> &[Value] {
        match self {
            Value::Unknown(unknown) => unknown.aliases.as_deref().unwrap_or_default(),
            known => std::slice::from_ref(known),
        }
    }

    /// The containers and objects that it may be, and the functions that a call of it may run.
    pub fn leads(&self) -> impl Iterator<Item = &Value> {
        let functions = self.as_unknown().map_or(&[][..], Unknown::functions);
        self.candidates().iter().chain(functions).filter(|lead| lead.address().is_some())
    }

    pub fn is_mutable(&self) -> bool {
        match self {
            Value::List(_, kind) => *kind != Sequence::Tuple,
            Value::Instance(class, _) => !class.is_frozen,
            _ => matches!(self, Value::Dictionary(_)),
        }
    }

    pub fn has_hooks(&self) -> bool {
        matches!(self, Value::Instance(class, _) if class.has_hooks())
    }
}

fn is_callable(value: &Value) -> bool {
    match value {
        Value::Instance(class, _) => class.member("__call__").is_some(),
        _ => matches!(value, Value::Function(..) | Value::Method(_) | Value::Class(_)),
    }
}

/// Whether it can change, or may hold something that can.
fn may_change(value: &Value) -> bool {
    match value {
        Value::List(items, Sequence::Tuple) => items.borrow().iter().flatten().any(|item| item.address().is_some()),
        Value::Function(..) | Value::Method(_) => false,
        _ => true,
    }
}
