//! Calls that cannot be followed. All that such a call may change is unknown from then on.

use std::rc::Rc;

use tilescope_syntax::keyword;
use tilescope_syntax::script::Def;

use super::arguments::Arguments;
use super::builtins::{ITEM_METHODS, READING_METHODS};
use super::modules::{Modules, OpenCall};
use super::value::{Manner, Namespace, Unknown, Value};

fn is_builtin_method(function: &Value) -> bool {
    matches!(function, Value::Method(parts) if matches!(parts[0], Value::Builtin(_)))
}

/// The method that `def` overrides, for each instance or class that the owner may be.
fn overridden_method(owner: &Value, def: &Def) -> Value {
    let is_def = |member: &Value| matches!(member, Value::Function(own, ..) if std::ptr::eq(&**own, def));
    let mut methods = Vec::new();
    for candidate in owner.candidates() {
        let (Value::Instance(class, _) | Value::Class(class)) = candidate else { continue };
        let members = Vec::from_iter(class.lineage().filter_map(|class| class.members.own(&def.name)));
        // A decorator can hide `def`, and then it may be any of them.
        let overridden = match members.iter().position(|member| member.leads().any(is_def)) {
            Some(position) => members.get(position + 1..=position + 1).unwrap_or_default(),
            None => &members,
        };
        for function in overridden.iter().flat_map(Value::leads) {
            methods.push(Value::Method(Rc::new([function.clone(), candidate.clone()])));
        }
    }
    Unknown::one_of(&methods)
}

/// What a call such as `dict` may take from its arguments: their items, what lies in those, and each keyword's value.
fn contents_of(arguments: &Arguments) -> Vec<Value> {
    let item = Unknown::part_of(arguments.all());
    let mut contents = vec![Unknown::item_of(&item), item];
    contents.extend(arguments.all().skip(arguments.positional.len()).cloned());
    contents
}

impl Modules<'_> {
    /// Forgets all that the call may change, and gives its result.
    pub(super) fn pass_over(&self, called: &Value, arguments: &Arguments) -> Value {
        let result = match called {
            Value::Unknown(library) => {
                // What it stands for may be called too, or may be what a wrapper calls with.
                self.forget_within(called);
                self.pass_over_library(library, arguments)
            }
            Value::Builtin(name) => self.pass_over_builtin(name, arguments),
            _ if is_builtin_method(called) => self.pass_over_own(called, arguments),
            Value::Function(..) | Value::Method(_) | Value::Class(_) | Value::Instance(..) => {
                arguments.all().for_each(|argument| self.spoil_within(argument));
                self.pass_over_own(called, arguments)
            }
            _ => Value::UNKNOWN,
        };
        let (cause, manner) = match called {
            Value::Unknown(library) => (library.cause.clone(), library.manner),
            Value::Builtin(name) => {
                let cause = arguments.all().find_map(|argument| argument.as_unknown()?.cause.clone());
                (cause, Manner::of_builtin(name).min(Manner::Shares))
            }
            _ => (None, Manner::MayChange),
        };
        Value::Unknown(Unknown { cause, manner, ..Unknown::made_of([&result]) })
    }

    fn pass_over_builtin(&self, name: &str, arguments: &Arguments) -> Value {
        match Manner::of_builtin(name) {
            Manner::Reads => return Value::UNKNOWN,
            Manner::Shares | Manner::Wraps => {}
            Manner::MayChange => arguments.all().for_each(|argument| self.hand_over(argument)),
        }
        // A function that it is given, as `map` is, gets the items.
        let item = Unknown::one_of(&Vec::from_iter(arguments.all().map(Unknown::element_of)));
        let items_passed_on = Arguments { unplaced: vec![item.clone()], ..Arguments::default() };
        let mapped = self.pass_over_each(&Unknown::made_of(arguments.all()), &items_passed_on);
        // After the first comes a default, a start or a value to store.
        let later = Unknown::one_of(arguments.all().skip(arguments.positional.len().min(1)));
        match name {
            "dataclasses.field" => Unknown::one_of(&mapped),
            "map" => Unknown::sharing(mapped.iter().chain([&item])),
            "enumerate" | "zip" => Unknown::holding([&Unknown::holding([&item])]),
            "max" | "min" if arguments.positional.len() > 1 => Unknown::one_of(arguments.all()),
            "dataclasses.replace" | "getattr" => Unknown::sharing(arguments.all().chain([&item])),
            "max" | "min" | "next" => Unknown::one_of([&item, &later]),
            "dict.fromkeys" => Unknown::holding([&item, &later]),
            "dict" | "sum" => Unknown::holding(&contents_of(arguments)),
            _ => Unknown::holding([&item]),
        }
    }

    fn pass_over_library(&self, library: &Unknown, arguments: &Arguments) -> Value {
        if library.manner == Manner::MayChange {
            arguments.all().for_each(|argument| self.hand_over(argument));
        }
        let mut results = self.pass_over_each(library, arguments);
        // A decorator's result may run the same code again.
        results.extend(library.functions().iter().filter(|function| !is_builtin_method(function)).cloned());

        let given = Unknown::made_of(arguments.all());
        if !given.functions().is_empty() {
            // It may call a function that it is given at once, or later, as `functools.partial` does.
            let passed_on = Arguments { unplaced: arguments.all().cloned().collect(), ..Arguments::default() };
            let returned = self.pass_over_each(&given, &passed_on);
            if library.manner != Manner::Wraps {
                results.push(Unknown::sharing(&returned));
            }
            results.push(Value::Unknown(given));
        }
        if matches!(library.manner, Manner::Shares | Manner::Wraps) {
            results.push(Unknown::sharing(&contents_of(arguments)));
        }
        Unknown::one_of(&results)
    }

    /// Gives their results.
    fn pass_over_each(&self, unknown: &Unknown, arguments: &Arguments) -> Vec<Value> {
        unknown.functions().iter().map(|function| self.pass_over_own(function, arguments)).collect()
    }

    /// Follows the file's own code with unknown arguments, as code that may or may not run.
    fn pass_over_own(&self, called: &Value, arguments: &Arguments) -> Value {
        let result = match called {
            Value::Function(def, closure, defaults) => self.pass_over_body(def, closure, defaults, arguments),
            Value::Method(parts) => Some(match &**parts {
                [Value::Builtin(name), container] => self.pass_over_method(container, name, arguments),
                [function, owner] => self.pass_over_own(function, &arguments.after(owner)),
            }),
            Value::Class(class) => {
                if let Some(Value::Function(def, closure, defaults)) = class.member("__init__") {
                    self.pass_over_body(&def, &closure, &defaults, &arguments.after(&Value::UNKNOWN));
                }
                Some(Unknown::sharing(arguments.all()))
            }
            Value::Instance(..) => {
                let method = Unknown::made_of([&self.attribute(called, "__call__")]);
                // An instance among these could lead back to this one.
                let code = method.functions().iter().filter(|function| !matches!(function, Value::Instance(..)));
                Some(Unknown::one_of(&Vec::from_iter(code.map(|function| self.pass_over_own(function, arguments)))))
            }
            _ => None,
        };
        result.unwrap_or_else(|| Unknown::sharing(arguments.all()))
    }

    /// A method of a list, a dictionary or a set.
    fn pass_over_method(&self, container: &Value, name: &str, arguments: &Arguments) -> Value {
        if matches!(name, "extend" | "update" | "__iadd__" | "__ior__") {
            self.change(container, &contents_of(arguments));
        } else if !READING_METHODS.contains(&name) {
            self.change(container, &Vec::from_iter(arguments.all().cloned()));
        }
        let item = Unknown::item_of(container);
        match name {
            _ if ITEM_METHODS.contains(&name) => Unknown::one_of(arguments.all().chain([&item])),
            "items" => Unknown::holding([&Unknown::holding([&item])]),
            _ => Unknown::holding([&item]),
        }
    }

    /// Gives what it may return, or `None` if its body cannot be followed.
    fn pass_over_body(
        &self,
        def: &Def,
        closure: &Rc<Namespace>,
        defaults: &[(String, Value)],
        arguments: &Arguments,
    ) -> Option<Value> {
        let call = OpenCall::PassedOver((def, Rc::as_ptr(closure)));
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
        let locals = self.namespace(Some(closure), &closure.file);
        if code.names_super {
            // It is taken to call the method that it overrides. Any other may change the arguments.
            arguments.all().for_each(|argument| self.forget_within(argument));
            locals.set(
                "super",
                arguments.positional.first().map_or(Value::UNKNOWN, |owner| overridden_method(owner, def)),
            );
        }
        for (position, (name, _)) in code.parameters.iter().enumerate() {
            let value = match arguments.given(code, position) {
                Some(instance @ Value::Instance(..)) => instance.clone(),
                Some(given) => Unknown::one_of([given]),
                None => Unknown::one_of(arguments.unplaced.iter().chain(keyword(defaults, name))),
            };
            locals.set(name, value);
        }
        for name in code.other_positional.iter().chain(&code.other_keywords) {
            locals.set(name, Unknown::holding(arguments.all()));
        }
        let flow = self.within(call, || self.follow_uncertain(&locals, &[&code.body]))?;
        Some(flow.returned().cloned().unwrap_or(Value::NONE))
    }
}
