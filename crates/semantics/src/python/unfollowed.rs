//! Calls that cannot be followed. All that such a call may change is unknown from then on.

use std::rc::Rc;

use tilescope_syntax::keyword;
use tilescope_syntax::script::Def;

use super::arguments::Arguments;
use super::builtins::READING_METHODS;
use super::modules::{Modules, OpenCall};
use super::value::{Manner, Namespace, Unknown, Value};

impl Modules<'_> {
    /// Forgets all that the call may change, and gives its result.
    pub(super) fn pass_over(&self, called: &Value, arguments: &Arguments) -> Value {
        let of_arguments = || arguments.all().find_map(|argument| argument.as_unknown()?.cause.clone());
        let (result, cause) = match called {
            Value::Unknown(library) => (self.pass_over_library(library, arguments), library.cause.clone()),
            Value::Builtin(name) => (self.pass_over_builtin(name, arguments), of_arguments()),
            Value::Method(parts) if matches!(parts[0], Value::Builtin(_)) => {
                (self.pass_over_own(called, arguments), None)
            }
            Value::Function(..) | Value::Method(_) | Value::Class(_) | Value::Instance(..) => {
                arguments.all().for_each(|argument| self.spoil_within(argument));
                (self.pass_over_own(called, arguments), None)
            }
            _ => (Unknown::WHOLLY, None),
        };
        Value::Unknown(Unknown { cause, ..result })
    }

    fn pass_over_builtin(&self, name: &str, arguments: &Arguments) -> Unknown {
        match Manner::of_builtin(name) {
            Manner::Looks | Manner::Reads => return Unknown { manner: Manner::Reads, ..Unknown::WHOLLY },
            Manner::Shares => {}
            Manner::MayChange => arguments.all().for_each(|argument| self.spoil_within(argument)),
        }
        // A function that it is given, as `map` is, gets the items.
        let item = Unknown::part_of(arguments.all());
        let given = Unknown::made_of(arguments.all());
        let mut kept = self.pass_over_each(&given, &Arguments { unplaced: vec![item.clone()], ..Arguments::default() });
        kept.push(item);
        // The result may also be a whole argument, such as a default, or may hold one.
        let source_count = match (name, arguments.positional.len()) {
            ("filter" | "map" | "zip", _) => usize::MAX,
            ("max" | "min", 2..) | (_, 0) => 0,
            _ => 1,
        };
        kept.extend(arguments.all().skip(source_count).cloned());
        Unknown { manner: Manner::Shares, ..Unknown::made_of(&kept) }
    }

    fn pass_over_library(&self, library: &Unknown, arguments: &Arguments) -> Unknown {
        if library.manner == Manner::Looks {
            return Unknown { manner: Manner::Shares, ..library.clone() };
        }
        self.spoil_aliases(library);
        if library.manner == Manner::MayChange {
            arguments.all().for_each(|argument| self.hand_over(argument));
        }
        let mut kept = self.pass_over_each(library, arguments);
        // It may call a function that it is given at once, or later, as `functools.partial` does.
        let given = Unknown::made_of(arguments.all());
        let passed_on = Arguments { unplaced: arguments.all().cloned().collect(), ..Arguments::default() };
        kept.extend(self.pass_over_each(&given, &passed_on));

        kept.extend(library.functions().iter().cloned());
        if !given.functions().is_empty() {
            kept.push(Value::Unknown(given));
        } else if library.manner == Manner::Shares {
            kept.push(Unknown::part_of(arguments.all()));
        }
        Unknown { manner: library.manner, ..Unknown::made_of(&kept) }
    }

    /// Gives their results.
    fn pass_over_each(&self, unknown: &Unknown, arguments: &Arguments) -> Vec<Value> {
        unknown.functions().iter().map(|function| Value::Unknown(self.pass_over_own(function, arguments))).collect()
    }

    /// Follows the file's own code with unknown arguments, as code that may or may not run.
    fn pass_over_own(&self, called: &Value, arguments: &Arguments) -> Unknown {
        let mut sources = Vec::from_iter(arguments.all().cloned());
        match called {
            Value::Function(def, closure, defaults) => {
                sources.extend(self.pass_over_body(def, closure, defaults, arguments));
            }
            Value::Method(parts) => match &**parts {
                [Value::Builtin(name), container] => {
                    if !READING_METHODS.contains(&&**name) {
                        container.spoil(&sources);
                    }
                    sources.extend(container.parts());
                }
                [function, owner] => return self.pass_over_own(function, &arguments.after(owner)),
            },
            Value::Class(class) => {
                if let Some(Value::Function(def, closure, defaults)) = class.member("__init__") {
                    self.pass_over_body(&def, &closure, &defaults, &arguments.after(&Value::UNKNOWN));
                }
            }
            Value::Instance(..) => {
                sources.extend(self.nested(|| self.pass_over(&self.attribute(called, "__call__"), arguments)));
            }
            _ => {}
        }
        Unknown::made_of(&sources)
    }

    /// Gives what it may return.
    fn pass_over_body(
        &self,
        def: &Def,
        closure: &Rc<Namespace>,
        defaults: &[(String, Value)],
        arguments: &Arguments,
    ) -> Option<Value> {
        let call = OpenCall::PassedOver(def);
        // The kernels of a factory would be taken for ones that it has made.
        let is_factory = closure.file.has_factory(def);
        if is_factory {
            self.passed_over_factories.borrow_mut().insert(def);
        }
        let code = if is_factory || self.is_open(call) || !self.spend(10) { None } else { def.code() };
        let Some(code) = code else {
            arguments.all().for_each(|argument| self.spoil_within(argument));
            return None;
        };
        if code.names_super {
            // The method of the base class is not found.
            arguments.all().for_each(|argument| self.forget_within(argument));
        }
        let locals = self.namespace(Some(closure), &closure.file);
        for (position, (name, _)) in code.parameters.iter().enumerate() {
            let value = match arguments.given(code, position) {
                Some(instance @ Value::Instance(..)) => instance.clone(),
                Some(given) => Unknown::one_of([given]),
                None => Unknown::one_of(arguments.unplaced.iter().chain(keyword(defaults, name))),
            };
            locals.set(name, value);
        }
        for name in code.other_positional.iter().chain(&code.other_keywords) {
            locals.set(name, Unknown::one_of(arguments.all()));
        }
        self.within(call, || self.follow_uncertain(&locals, &[&code.body]))?.returned().cloned()
    }
}
