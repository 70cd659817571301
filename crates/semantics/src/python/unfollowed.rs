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
        self.pass_over_each(&given, &Arguments { unplaced: vec![item.clone()], ..Arguments::default() });
        Unknown { manner: Manner::Shares, ..Unknown::made_of([&item]) }
    }

    fn pass_over_library(&self, library: &Unknown, arguments: &Arguments) -> Unknown {
        if library.manner == Manner::Looks {
            return Unknown { manner: Manner::Shares, ..library.clone() };
        }
        self.spoil_aliases(library);
        if library.manner == Manner::MayChange {
            arguments.all().for_each(|argument| self.forget_within(argument));
        }
        self.pass_over_each(library, arguments);
        // It may call a function that it is given at once, or later, as `functools.partial` does.
        let given = Unknown::made_of(arguments.all());
        self.pass_over_each(
            &given,
            &Arguments { unplaced: arguments.all().cloned().collect(), ..Arguments::default() },
        );

        let mut kept = library.functions().to_vec();
        if !given.functions().is_empty() {
            kept.push(Value::Unknown(given));
        } else if library.manner == Manner::Shares {
            kept.push(Unknown::part_of(arguments.all()));
        }
        Unknown { manner: library.manner, ..Unknown::made_of(&kept) }
    }

    fn pass_over_each(&self, unknown: &Unknown, arguments: &Arguments) {
        for function in unknown.functions() {
            self.pass_over_own(function, arguments);
        }
    }

    /// Follows the file's own code with unknown arguments, as code that may or may not run.
    fn pass_over_own(&self, called: &Value, arguments: &Arguments) -> Unknown {
        let mut sources = Vec::from_iter(arguments.all().cloned());
        match called {
            Value::Function(def, closure, defaults) => self.pass_over_body(def, closure, defaults, arguments),
            Value::Method(parts) => match &**parts {
                [Value::Builtin(name), container] => {
                    sources.extend(container.parts());
                    if !READING_METHODS.contains(&&**name) {
                        container.spoil();
                    }
                }
                [function, owner] => return self.pass_over_own(function, &arguments.after(owner)),
            },
            Value::Class(class) => {
                if let Some(Value::Function(def, closure, defaults)) = class.member("__init__") {
                    self.pass_over_body(&def, &closure, &defaults, &arguments.after(&Value::UNKNOWN));
                }
            }
            Value::Instance(..) => {
                self.nested(|| self.pass_over(&self.attribute(called, "__call__"), arguments));
            }
            _ => {}
        }
        Unknown::made_of(&sources)
    }

    fn pass_over_body(&self, def: &Def, closure: &Rc<Namespace>, defaults: &[(String, Value)], arguments: &Arguments) {
        let call = OpenCall::PassedOver(def);
        // The kernels of a factory would be taken for ones that it has made.
        let is_factory = closure.file.has_factory(def);
        if is_factory {
            self.passed_over_factories.borrow_mut().insert(def);
        }
        let code = if is_factory || self.is_open(call) || !self.spend(10) { None } else { def.code() };
        let Some(code) = code else {
            return arguments.all().for_each(|argument| self.spoil_within(argument));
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
        self.within(call, || self.follow_uncertain(&locals, &[&code.body]));
    }

    /// Forgets a container, and the containers within it.
    pub(super) fn spoil_within(&self, value: &Value) {
        match value {
            Value::Unknown(unknown) => self.spoil_aliases(unknown),
            Value::Instance(..) | Value::Module(..) | Value::Names(_) => {}
            _ => {
                let parts = value.parts();
                value.spoil();
                for part in parts.iter().take_while(|_| self.spend(1)) {
                    self.nested(|| self.spoil_within(part));
                }
            }
        }
    }

    /// As `spoil_within`, and it also forgets the attributes of instances that are not frozen.
    pub(super) fn forget_within(&self, value: &Value) {
        let parts = if let Value::Module(..) = value { Vec::new() } else { value.parts() };
        match value {
            Value::Names(owner) => self.forget_attributes(owner),
            Value::Unknown(unknown) => self.spoil_aliases(unknown),
            Value::Instance(class, _) if !class.is_frozen => self.forget_attributes(value),
            _ => value.spoil(),
        }
        for part in parts.iter().take_while(|_| self.spend(1)) {
            self.nested(|| self.forget_within(part));
        }
    }

    /// Something may have changed the unknown value, and so whatever it stands for.
    pub(super) fn spoil_aliases(&self, unknown: &Unknown) {
        if let Some(aliases) = &unknown.aliases {
            self.forget_within(aliases);
        }
    }

    /// Its methods stay as they are.
    pub(super) fn forget_attributes(&self, owner: &Value) {
        let (own, class) = match owner {
            Value::Instance(class, own) => (own, Some(class)),
            Value::Class(class) => (&class.members, Some(class)),
            Value::Module(own, _) => (own, None),
            Value::Unknown(unknown) => return self.spoil_aliases(unknown),
            _ => return,
        };
        let classes = std::iter::successors(class, |class| class.base.as_ref());
        for namespace in classes.map(|class| &class.members).chain([own]) {
            self.forget_names(namespace, own);
        }
    }

    /// Makes each name that `listed` has unknown in `owner`.
    fn forget_names(&self, listed: &Namespace, owner: &Namespace) {
        let mut known = Vec::new();
        for (name, value) in listed.names.borrow().iter() {
            if !matches!(value, Value::Function(..) | Value::Kernel(_) | Value::Module(..) | Value::Unknown(_)) {
                known.push(name.clone());
            }
        }
        self.spend(listed.names.borrow().len());
        for name in known {
            self.bind(owner, &name, Value::UNKNOWN);
        }
    }
}
