//! Calls that cannot be followed. All that such a call may change is unknown from then on.

use std::rc::Rc;

use tilescope_syntax::script::{Def, ModulePath};

use super::calls::Keywords;
use super::modules::Modules;
use super::value::{Namespace, Unknown, Value};

/// A loop that wraps a value twice in each trip would fill the memory.
const MAX_REACHED: usize = 64;

/// Their functions either give a result or change an argument, as `numpy.random.shuffle` does, but not both.
const READING_LIBRARIES: [&str; 20] = [
    "argparse",
    "collections",
    "copy",
    "enum",
    "functools",
    "itertools",
    "json",
    "logging",
    "ml_dtypes",
    "numpy",
    "pathlib",
    "pypto",
    "pytest",
    "random",
    "re",
    "statistics",
    "struct",
    "tilescope",
    "torch",
    "torch_npu",
];

pub(super) fn member_of_library(library: &ModulePath) -> Value {
    let package = library.dotted.split('.').next().unwrap_or_default();
    let only_reads = library.level == 0 && READING_LIBRARIES.contains(&package);
    Value::Unknown(Unknown { only_reads, ..Unknown::WHOLLY })
}

fn is_own_code(value: &Value) -> bool {
    matches!(value, Value::Function(..) | Value::Method(_) | Value::Class(_))
}

/// An unknown value that stands for one of these, or for something made of them.
pub(super) fn wrapper_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
    let values = Vec::from_iter(values);
    let reads = |value: &&Value| value.as_unknown().is_some_and(|unknown| unknown.only_reads);
    let only_reads = !values.is_empty() && values.iter().all(reads);
    Value::Unknown(Unknown { only_reads, reaches: reached_through(values), ..Unknown::WHOLLY })
}

fn reached_through<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Rc<[Value]>> {
    let mut reached: Vec<Value> = Vec::new();
    for value in values {
        let candidates = value.as_unknown().map_or(std::slice::from_ref(value), Unknown::reached);
        for function in candidates.iter().filter(|candidate| is_own_code(candidate)) {
            if reached.len() < MAX_REACHED && !reached.iter().any(|known| known.is_same_as(function)) {
                reached.push(function.clone());
            }
        }
    }
    (!reached.is_empty()).then(|| reached.into())
}

fn arguments<'a>(positional: &'a [Value], keywords: &'a Keywords) -> impl Iterator<Item = &'a Value> {
    positional.iter().chain(keywords.iter().map(|(_, value)| value))
}

impl Modules<'_> {
    /// Forgets all that the call may change, and gives its result.
    pub(super) fn pass_over(&self, called: &Value, positional: &[Value], keywords: &Keywords) -> Value {
        match called {
            Value::Unknown(library) => return self.pass_over_library(library, positional, keywords),
            Value::Builtin(name) => {
                // As in `list.append(sizes, 64)`.
                let is_method = ["list.", "dict.", "set."].iter().any(|class| name.starts_with(class));
                let cause = positional.iter().find_map(|given| given.as_unknown()?.cause.clone());
                let library = Unknown { cause, only_reads: !is_method, ..Unknown::WHOLLY };
                return self.pass_over_library(&library, positional, keywords);
            }
            _ => self.spoil_arguments(positional, keywords),
        }
        self.pass_over_own(called, positional, keywords);
        wrapper_of(arguments(positional, keywords))
    }

    fn pass_over_library(&self, library: &Unknown, positional: &[Value], keywords: &Keywords) -> Value {
        if !library.only_reads {
            self.spoil_arguments(positional, keywords);
            let instances = arguments(positional, keywords).filter(|given| matches!(given, Value::Instance(..)));
            instances.for_each(|instance| self.forget_attributes(instance));
        }
        for function in library.reached() {
            self.pass_over_own(function, positional, keywords);
        }
        // It may call a function that it is given at once, as `map` does, or later, as `functools.partial` does.
        let callbacks = reached_through(arguments(positional, keywords));
        for callback in callbacks.as_deref().unwrap_or_default() {
            self.pass_over_own(callback, &[], &Vec::new());
        }
        let reaches = reached_through(library.reached().iter().chain(arguments(positional, keywords)));
        let only_reads = library.only_reads && reaches.is_none();
        Value::Unknown(Unknown { cause: library.cause.clone(), only_reads, reaches, names_of: None })
    }

    /// Follows the file's own code with unknown arguments, as code that may or may not run.
    fn pass_over_own(&self, called: &Value, positional: &[Value], keywords: &Keywords) {
        match called {
            Value::Function(def, closure, _) => self.pass_over_body(def, closure, positional, keywords),
            Value::Method(parts) => match &**parts {
                [Value::Builtin(name), container] if !["get", "index", "count"].contains(&&**name) => container.spoil(),
                [function, owner] => {
                    self.pass_over_own(function, &[std::slice::from_ref(owner), positional].concat(), keywords);
                }
            },
            Value::Class(class) => {
                if let Some(Value::Function(def, closure, _)) = class.member("__init__") {
                    self.pass_over_body(&def, &closure, &[&[Value::UNKNOWN], positional].concat(), keywords);
                }
            }
            _ => {}
        }
    }

    fn pass_over_body(&self, def: &Def, closure: &Rc<Namespace>, positional: &[Value], keywords: &Keywords) {
        // The kernels of a factory would be taken for ones that it has made.
        if closure.file.script.factories.iter().any(|factory| factory.name == def.name) || !self.spend(10) {
            return;
        }
        let Some(code) = def.code() else { return };
        let locals = self.namespace(Some(closure), &closure.file);
        code.variadics.iter().for_each(|name| locals.set(name, Value::UNKNOWN));
        for (position, (name, _)) in code.parameters.iter().enumerate() {
            let by_keyword = keywords.iter().find(|(key, _)| key == name).map(|(_, value)| value);
            let value = match by_keyword.or(positional.get(position)) {
                Some(instance @ Value::Instance(..)) => instance.clone(),
                given => wrapper_of(given),
            };
            locals.set(name, value);
        }
        if let Some(instance) = positional.first().filter(|_| code.names_super) {
            self.forget_attributes(instance);
        }
        self.nested(|| self.follow_uncertain(&locals, &[&code.body]));
    }

    pub(super) fn spoil_arguments(&self, positional: &[Value], keywords: &Keywords) {
        arguments(positional, keywords).for_each(|argument| self.spoil_within(argument));
    }

    /// A tuple cannot change, but a list in it can.
    pub(super) fn spoil_within(&self, value: &Value) {
        let items = match value {
            Value::List(..) | Value::Lazy(_) => value.members(),
            Value::Dictionary(pairs) => {
                pairs.borrow().clone().map(|pairs| pairs.into_iter().map(|(_, value)| value).collect())
            }
            _ => None,
        };
        value.spoil();
        for item in items.iter().flatten().take_while(|_| self.spend(1)) {
            self.nested(|| self.spoil_within(item));
        }
    }

    /// Its methods stay as they are.
    pub(super) fn forget_attributes(&self, owner: &Value) {
        let (own, class) = match owner {
            Value::Instance(class, own) => (own, Some(class)),
            Value::Class(class) => (&class.members, Some(class)),
            Value::Module(own, _) => (own, None),
            _ => return,
        };
        let classes = std::iter::successors(class, |class| class.base.as_ref());
        for namespace in classes.map(|class| &class.members).chain([own]) {
            self.forget_names(namespace, own);
        }
    }

    /// Makes each name that `listed` has unknown in `owner`.
    pub(super) fn forget_names(&self, listed: &Namespace, owner: &Namespace) {
        let names = listed.names.borrow().clone();
        for (name, value) in names {
            if !matches!(value, Value::Function(..) | Value::Kernel(_) | Value::Module(..)) {
                self.bind(owner, &name, Value::UNKNOWN);
            }
        }
    }
}
