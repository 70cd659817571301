//! Calls of a file's own functions and classes.

use std::rc::Rc;
use std::sync::Arc;

use tilescope_syntax::script::Def;
use tilescope_syntax::{Call, Callee, DataType, Expression};

use super::builtins;
use super::modules::Modules;
use super::statements::Flow;
use super::value::{Class, Namespace, Unknown, Value};

pub(super) type Keywords = Vec<(String, Value)>;

/// What a call is made for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Result,
    /// It is a statement of its own, such as `random.shuffle(sizes)`.
    Effect,
}

/// A call of something in `pl`.
fn language_call(path: &str, positional: &[Value], keywords: &Keywords) -> Option<Value> {
    let data_type = path.split_once('.').and_then(|(owner, method)| Some((DataType::named(owner)?, method)));
    Some(match (path, data_type, positional) {
        ("dynamic", _, [name]) => Value::Dynamic(name.as_text()?.into()),
        (_, Some((data_type, "get_byte")), []) => Value::integer(data_type.bytes() as i64),
        (_, Some((data_type, "get_bit")), []) => Value::integer(data_type.bits() as i64),
        // Such as `pl.split(…)`, which says how to compile.
        _ => {
            let arguments = positional.iter().map(Value::to_expression).collect::<Option<_>>()?;
            let keywords = keywords
                .iter()
                .map(|(key, value)| Some((key.clone(), value.to_expression()?)))
                .collect::<Option<_>>()?;
            Value::Literal(Expression::Call(Call { keywords, ..Call::of_language(path, arguments) }.into()))
        }
    })
}

impl Modules<'_> {
    pub(super) fn call(&self, scope: &Rc<Namespace>, call: &Call) -> Option<Value> {
        self.call_for(scope, call, Purpose::Result)
    }

    pub(super) fn perform(&self, scope: &Rc<Namespace>, call: &Call) {
        self.call_for(scope, call, Purpose::Effect);
    }

    fn call_for(&self, scope: &Rc<Namespace>, call: &Call, purpose: Purpose) -> Option<Value> {
        let called = match &call.callee {
            Callee::Builtin(path) => Value::Literal(Expression::Symbol(path.clone())),
            Callee::Method(owner, name) => self.attribute(&self.evaluate(scope, owner), name),
            Callee::Function(_) | Callee::Other(_) => {
                let path = call.callee.to_string();
                let mut parts = path.split('.');
                let first = self.find(scope, parts.next()?)?;
                parts.fold(first, |owner, name| self.attribute(&owner, name))
            }
        };
        let positional = self.evaluate_all(scope, &call.arguments);
        let keywords = call.keywords.iter().map(|(key, value)| (key.clone(), self.evaluate(scope, value))).collect();
        let Some(positional) = positional else {
            let named = call
                .arguments
                .iter()
                .map(|argument| argument.as_name().and_then(|name| self.find(scope, name)).unwrap_or(Value::UNKNOWN));
            let named = Vec::from_iter(named);
            // After a star, it is not known which parameter an argument is for.
            let star = call.arguments.iter().position(|argument| matches!(argument, Expression::Starred(_)));
            named[star.unwrap_or(0)..].iter().for_each(|argument| self.forget_attributes(argument));
            return Some(self.pass_over(&called, &named, &keywords));
        };
        match &called {
            Value::Unknown(unknown) if purpose == Purpose::Effect => {
                self.spoil_arguments(&positional, &keywords);
                unknown.names_of.iter().for_each(|module| self.forget_names(module, module));
            }
            Value::Builtin(name) if &**name == "exec" => self.forget_names(scope.module(), scope.module()),
            Value::Builtin(name) if &**name == "globals" => {
                let names_of = Some(scope.module().clone());
                return Some(Value::Unknown(Unknown { names_of, only_reads: true, ..Unknown::WHOLLY }));
            }
            _ => {}
        }
        Some(self.apply(&called, positional, keywords))
    }

    pub(super) fn apply(&self, called: &Value, mut positional: Vec<Value>, keywords: Keywords) -> Value {
        let result = match called {
            Value::Literal(Expression::Symbol(path)) => language_call(path, &positional, &keywords),
            Value::Function(def, closure, defaults) => {
                let result = self.run(def, closure, &positional, &[&keywords[..], defaults].concat());
                result.or_else(|| Some(self.pass_over(called, &positional, &keywords)))
            }
            Value::Class(class) => self.construct(class, positional, keywords),
            Value::Method(parts) => match &**parts {
                [Value::Builtin(name), owner] => builtins::method(owner, name, &positional, self.is_uncertain.get()),
                [function, owner] => {
                    positional.insert(0, owner.clone());
                    Some(self.apply(function, positional, keywords))
                }
            },
            Value::Builtin(name) if &**name == "dataclasses.replace" => self.replace(positional.first(), keywords),
            Value::Builtin(name) if &**name == "os.getenv" && keywords.is_empty() => {
                builtins::method(&self.environ, "get", &positional, self.is_uncertain.get())
            }
            Value::Builtin(name) if &**name == "getattr" => match &positional[..] {
                [owner, name] => name.as_text().map(|name| self.attribute(owner, name)),
                _ => None,
            },
            Value::Builtin(name) if matches!(&**name, "setattr" | "object.__setattr__") => match &positional[..] {
                [owner, name, value] => {
                    match name.as_text() {
                        Some(name) => self.set_attribute(owner, name, value.clone()),
                        None => self.forget_attributes(owner),
                    }
                    Some(Value::NONE)
                }
                _ => None,
            },
            Value::Builtin(name) => builtins::function(name, &positional, &keywords)
                .or_else(|| Some(self.pass_over(called, &positional, &keywords))),
            Value::Instance(..) => {
                self.nested(|| self.apply(&self.attribute(called, "__call__"), positional, keywords))
            }
            Value::Unknown(_) => Some(self.pass_over(called, &positional, &keywords)),
            _ => None,
        };
        result.unwrap_or(Value::UNKNOWN)
    }

    /// Python computes a default where the function is defined, and not where it is called.
    pub(super) fn function(&self, scope: &Rc<Namespace>, def: &Arc<Def>) -> Value {
        let code = if def.may_compute_defaults() { def.code() } else { None };
        let mut defaults = Vec::new();
        for (name, default) in code.iter().flat_map(|code| &code.parameters) {
            defaults.extend(default.as_ref().map(|default| (name.clone(), self.evaluate(scope, default))));
        }
        Value::Function(def.clone(), scope.clone(), defaults.into())
    }

    fn run(
        &self,
        def: &Def,
        closure: &Rc<Namespace>,
        positional: &[Value],
        keywords: &[(String, Value)],
    ) -> Option<Value> {
        let code = def.code()?;
        if code.is_generator
            || code.names_super
            || !code.variadics.is_empty()
            || positional.len() > code.parameters.len()
            || !self.spend(10)
        {
            return None;
        }
        let locals = self.namespace(Some(closure), &closure.file);
        let mut positional = positional.iter().cloned();
        for (name, default) in &code.parameters {
            let given = positional.next().or_else(|| Some(keywords.iter().find(|(key, _)| key == name)?.1.clone()));
            locals.set(name, given.or_else(|| Some(self.evaluate(closure, default.as_ref()?)))?);
        }
        match self.nested(|| self.follow(&locals, &code.body))? {
            Flow::Return(value) => Some(value),
            _ => Some(Value::NONE),
        }
    }

    fn construct(&self, class: &Rc<Class>, mut positional: Vec<Value>, keywords: Keywords) -> Option<Value> {
        let names = self.namespace(Some(&class.members), &class.members.file);
        let instance = Value::Instance(class.clone(), names.clone());
        if let Some(initialiser) = class.member("__init__") {
            positional.insert(0, instance.clone());
            let has_ended = self.apply(&initialiser, positional, keywords).equals(&Value::NONE)?;
            return has_ended.then_some(instance);
        }
        let mut positional = positional.into_iter();
        for field in class.fields.iter().flatten() {
            let given = positional.next().or_else(|| Some(keywords.iter().find(|(key, _)| key == field)?.1.clone()));
            names.set(field, given.or_else(|| class.member(field))?);
        }
        if let Some(finisher) = class.member("__post_init__") {
            self.apply(&finisher, vec![instance.clone()], Vec::new()).equals(&Value::NONE)?;
        }
        Some(instance)
    }

    fn replace(&self, original: Option<&Value>, mut changes: Keywords) -> Option<Value> {
        let Value::Instance(class, names) = original? else { return None };
        changes.extend(class.fields.as_ref()?.iter().filter_map(|field| Some((field.clone(), names.own(field)?))));
        self.construct(class, Vec::new(), changes)
    }
}
