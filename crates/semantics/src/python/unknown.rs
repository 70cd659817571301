//! How unknown values are made, so that each says what else may change if it is called or changed.

use tilescope_syntax::script::ModulePath;

use super::builtins::READING_METHODS;
use super::value::{Manner, Sequence, Unknown, Value};

/// A loop that wraps a value twice in each trip would fill the memory.
const MAX_FUNCTIONS: usize = 64;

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
const SHARING_BUILTINS: [&str; 19] = [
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

/// A value that has one of these is taken for a text, which holds nothing that can change.
const TEXT_METHODS: [&str; 7] = ["endswith", "islower", "isupper", "lower", "startswith", "strip", "upper"];
/// A container keeps what these are given, whichever library made it.
const STORING_METHODS: [&str; 6] = ["append", "appendleft", "extend", "insert", "setdefault", "update"];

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
            | ("collections", "ChainMap")
            | ("random", "shuffle") => Manner::MayChange,
            _ if READING_LIBRARIES.contains(&package) => Manner::Reads,
            _ if SHARING_LIBRARIES.contains(&package) => Manner::Shares,
            _ => Manner::MayChange,
        };
        Value::Unknown(Unknown { manner, ..Unknown::WHOLLY })
    }

    /// It may be any of these, or something made of them.
    pub fn made_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Unknown {
        let (mut functions, mut aliases) = (Vec::<Value>::new(), Vec::new());
        let mut manner = None;
        for value in values {
            let unknown = value.as_unknown();
            for function in unknown.map_or(std::slice::from_ref(value), Unknown::functions) {
                let is_code = matches!(function, Value::Function(..) | Value::Method(_) | Value::Class(_));
                if is_code && functions.len() < MAX_FUNCTIONS && !functions.iter().any(|it| it.is_same_as(function)) {
                    functions.push(function.clone());
                }
            }
            match unknown {
                Some(unknown) => aliases.extend(unknown.aliases.as_deref().cloned()),
                None if may_change(value) => aliases.push(value.clone()),
                None => {}
            }
            manner = manner.max(Some(unknown.map_or(Manner::MayChange, |unknown| unknown.manner)));
        }
        Unknown {
            cause: None,
            manner: manner.unwrap_or(Manner::MayChange),
            functions: (!functions.is_empty()).then(|| functions.into()),
            aliases: (!aliases.is_empty()).then(|| Value::tuple(aliases).into()),
        }
    }

    pub fn one_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
        Value::Unknown(Unknown::made_of(values))
    }

    /// What an operation gives that cannot be followed. It may hold the `items`, and it takes its cause from the first
    /// operand that is unknown.
    pub fn result_of<'a>(operands: impl IntoIterator<Item = &'a Value>, items: &[Value]) -> Value {
        let first = operands.into_iter().find_map(Value::as_unknown).unwrap_or(&Unknown::WHOLLY).clone();
        let made = Unknown::made_of(items.iter().chain([&Value::Unknown(first.clone())]));
        Value::Unknown(Unknown { functions: made.functions, aliases: made.aliases, ..first })
    }

    /// It may be any item of these.
    pub fn part_of<'a>(containers: impl IntoIterator<Item = &'a Value>) -> Value {
        let mut parts = Vec::new();
        for container in containers {
            parts.extend(if container.as_unknown().is_some() { vec![container.clone()] } else { container.parts() });
        }
        Unknown::one_of(&parts)
    }

    /// An item of an unknown value keeps that one's cause.
    pub fn item_of(container: &Value) -> Value {
        if container.as_unknown().is_some() { container.clone() } else { Unknown::part_of([container]) }
    }

    pub fn attribute(&self, name: &str) -> Value {
        if TEXT_METHODS.contains(&name) {
            return Value::Unknown(Unknown { manner: Manner::Reads, aliases: None, ..self.clone() });
        }
        let manner = match name {
            // `numpy.random.shuffle` changes its argument, although NumPy otherwise only reads.
            "shuffle" => Manner::MayChange,
            _ if STORING_METHODS.contains(&name) => Manner::MayChange,
            _ if READING_METHODS.contains(&name) && self.aliases.is_some() => Manner::Looks,
            _ => self.manner,
        };
        Value::Unknown(Unknown { manner, ..self.clone() })
    }

    pub fn functions(&self) -> &[Value] {
        self.functions.as_deref().unwrap_or_default()
    }
}

/// Whether it can change, or may hold something that can.
fn may_change(value: &Value) -> bool {
    match value {
        Value::List(items, Sequence::Tuple) => items.borrow().iter().flatten().any(|item| item.as_literal().is_none()),
        Value::List(..) | Value::Dictionary(_) | Value::Instance(..) | Value::Lazy(_) | Value::Names(_) => true,
        _ => false,
    }
}
