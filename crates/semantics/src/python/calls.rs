//! Calls, and those of a file's own functions in particular.

use std::rc::Rc;
use std::sync::Arc;

use tilescope_syntax::script::Def;
use tilescope_syntax::{Call, Callee, DataType, Expression, keyword};

use super::arguments::{Arguments, Keywords};
use super::comprehensions::{Until, as_generator, feeds_on_its_own_items};
use super::modules::{Modules, OpenCall};
use super::statements::{CACHE_DECORATORS, Flow};
use super::value::{Namespace, Unknown, Value};
use super::{builtins, containers};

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

fn as_keywords(dictionary: &Value) -> Option<Keywords> {
    dictionary.pairs()?.into_iter().map(|(key, value)| Some((key.as_text()?.to_owned(), value))).collect()
}

impl Modules<'_> {
    pub(super) fn call(&self, scope: &Rc<Namespace>, call: &Call) -> Option<Value> {
        let (called, arguments) = (self.callee(scope, call), self.arguments(scope, call));
        Some(self.call_in(scope, &called?, call, arguments))
    }

    /// A call that is a statement of its own, such as `random.shuffle(sizes)`, is there to change something.
    pub(super) fn perform(&self, scope: &Rc<Namespace>, call: &Call) {
        let (Some(called), arguments) = (self.callee(scope, call), self.arguments(scope, call)) else { return };
        if called.as_unknown().is_some() {
            arguments.all().for_each(|argument| self.spoil_within(argument));
        }
        self.call_in(scope, &called, call, arguments);
    }

    fn callee(&self, scope: &Rc<Namespace>, call: &Call) -> Option<Value> {
        Some(match &call.callee {
            Callee::Builtin(path) => Value::Literal(Expression::Symbol(path.clone())),
            Callee::Method(owner, name) => self.attribute(&self.evaluate(scope, owner), name),
            Callee::Function(_) | Callee::Other(_) => {
                let path = call.callee.to_string();
                let mut parts = path.split('.');
                let first = self.find(scope, parts.next()?)?;
                parts.fold(first, |owner, name| self.attribute(&owner, name))
            }
        })
    }

    fn arguments(&self, scope: &Rc<Namespace>, call: &Call) -> Arguments {
        let mut arguments = Arguments::default();
        for argument in &call.arguments {
            let Expression::Starred(starred) = argument else {
                let value = match as_generator(argument) {
                    Some(generator) => self.comprehension(scope, generator, Until::of(call)),
                    None => self.evaluate(scope, argument),
                };
                if arguments.unplaced.is_empty() { &mut arguments.positional } else { &mut arguments.unplaced }
                    .push(value);
                continue;
            };
            if let Expression::Starred(dictionary) = &**starred {
                let dictionary = self.evaluate(scope, dictionary);
                match as_keywords(&dictionary) {
                    Some(keywords) => arguments.keywords.extend(keywords),
                    None => arguments.unplaced.push(Unknown::item_of(&dictionary)),
                }
            } else {
                let items = self.evaluate(scope, starred);
                let has_room = |items: &Vec<Value>| self.spend(items.iter().map(Value::weight).sum::<usize>() / 4);
                match items.unpacked().filter(|items| arguments.unplaced.is_empty() && has_room(items)) {
                    Some(items) => arguments.positional.extend(items),
                    None => arguments.unplaced.push(Unknown::item_of(&items)),
                }
            }
        }
        // These were written before any `**`, and `**kwargs` keeps that order.
        let named = Vec::from_iter(call.keywords.iter().map(|(key, value)| (key.clone(), self.evaluate(scope, value))));
        arguments.keywords.splice(..0, named);
        arguments
    }

    /// A few of Python's own functions reach the names of their caller.
    fn call_in(&self, scope: &Rc<Namespace>, called: &Value, call: &Call, arguments: Arguments) -> Value {
        let builtin = if let Value::Builtin(name) = called { name } else { "" };
        match (builtin, &arguments.positional[..]) {
            ("globals", []) => Value::Names(scope.module().into()),
            ("locals" | "vars", []) => Value::Names(scope.as_module().into()),
            ("vars", [owner]) => self.attribute(owner, "__dict__"),
            ("exec", _) => {
                self.forget_attributes(&scope.module());
                Value::NONE
            }
            _ if feeds_on_its_own_items(call) => self.pass_over(called, &arguments),
            _ => self.apply(called, arguments),
        }
    }

    pub(super) fn apply(&self, called: &Value, arguments: Arguments) -> Value {
        let result = if arguments.unplaced.is_empty() { self.follow_call(called, &arguments) } else { None };
        result.unwrap_or_else(|| self.pass_over(called, &arguments))
    }

    /// `None` if the call cannot be followed.
    fn follow_call(&self, called: &Value, arguments: &Arguments) -> Option<Value> {
        let Arguments { positional, keywords, .. } = arguments;
        match called {
            Value::Literal(Expression::Symbol(path)) => {
                Some(language_call(path, positional, keywords).unwrap_or(Value::UNKNOWN))
            }
            Value::Function(def, closure, defaults) => {
                self.through_cache(def, closure, arguments, || self.run(def, closure, defaults, arguments))
            }
            Value::Class(class) => {
                Some(self.nested(|| self.construct(class, arguments)).flatten().unwrap_or(Value::UNKNOWN))
            }
            Value::Instance(..) => self.nested(|| self.apply(&self.attribute(called, "__call__"), arguments.clone())),
            Value::Method(parts) => match &**parts {
                [Value::Builtin(_), _] if !keywords.is_empty() => None,
                [Value::Builtin(name), owner] => builtins::method(owner, name, positional, self.is_uncertain.get()),
                [function, owner] => Some(self.apply(function, arguments.after(owner))),
            },
            Value::Builtin(name) if self.spend(0) => match (&**name, &positional[..]) {
                ("type", [Value::Instance(class, _)]) => Some(Value::Class(class.clone())),
                ("dataclasses.replace", [original]) => self.replace(original, keywords),
                ("os.getenv", _) if keywords.is_empty() => {
                    builtins::method(&self.environ, "get", positional, self.is_uncertain.get())
                }
                ("getattr", [owner, name]) => Some(self.attribute(owner, name.as_text()?)),
                ("setattr" | "object.__setattr__", [owner, name, value]) => {
                    self.set_attribute_named(owner, name, value.clone());
                    Some(Value::NONE)
                }
                _ => builtins::function(name, positional, keywords),
            },
            _ => None,
        }
    }

    /// Python computes a default where the function is defined, and not where it is called.
    pub(super) fn function(&self, scope: &Rc<Namespace>, def: &Arc<Def>) -> Value {
        let code = if def.may_compute_defaults() { def.code() } else { None };
        let mut defaults = Vec::new();
        for (name, default) in code.iter().flat_map(|code| &code.parameters) {
            defaults.extend(default.as_ref().map(|default| (name.clone(), self.evaluate(scope, default))));
        }
        let closure = scope.outwards().find(|around| !around.is_class_body.get()).unwrap_or(scope);
        Value::Function(def.clone(), closure.clone(), defaults.into())
    }

    /// A function under `functools.cache` runs only once for the same arguments.
    fn through_cache(
        &self,
        def: &Def,
        closure: &Rc<Namespace>,
        arguments: &Arguments,
        run: impl FnOnce() -> Option<Value>,
    ) -> Option<Value> {
        if !def.decorators.iter().any(|decorator| CACHE_DECORATORS.contains(&&decorator.name[..])) {
            return run();
        }
        let new_cache = || Value::dictionary(Vec::new());
        let cache = self.caches.borrow_mut().entry((def, Rc::as_ptr(closure))).or_insert_with(new_cache).clone();
        let named = arguments.keywords.iter().flat_map(|(key, value)| [Value::text(key), value.clone()]);
        let key = Value::tuple(arguments.positional.iter().cloned().chain(named).collect());
        self.spend(cache.weight());
        if let Some(Some(known)) = containers::get_item(&cache, &key) {
            return Some(known);
        }
        let result = run()?;
        let is_unsure = cache.pairs().is_none() || arguments.all().any(|argument| argument.as_unknown().is_some());
        if is_unsure && result.reachable(|_| true).iter().any(Value::is_mutable) {
            // An earlier call may have given the same object, or a later one may.
            let is_first = cache.weight() == 0;
            cache.spoil(std::slice::from_ref(&result));
            return Some(if is_first { result } else { Unknown::item_of(&cache) });
        }
        if !self.is_uncertain.get() {
            containers::set_item(&cache, key, result.clone());
        }
        Some(result)
    }

    fn run(
        &self,
        def: &Def,
        closure: &Rc<Namespace>,
        defaults: &[(String, Value)],
        arguments: &Arguments,
    ) -> Option<Value> {
        let code = def.code()?;
        let call = OpenCall::Followed((def, Rc::as_ptr(closure)));
        // Under an unknown condition, a recursion would have no end.
        let is_endless = self.is_uncertain.get() && self.is_open(call);
        let is_factory = closure.file.has_factory(def);
        // Code that is passed over may never run, so it must not make kernels.
        let makes_guessed_kernels =
            is_factory && self.open_calls.borrow().iter().any(|call| matches!(call, OpenCall::PassedOver(_)));
        if code.is_generator || code.names_super || makes_guessed_kernels || is_endless || !self.spend(10) {
            return None;
        }
        let locals = self.namespace(Some(closure), &closure.file);
        locals.is_factory.set(is_factory);
        for (position, (name, default)) in code.parameters.iter().enumerate() {
            let given = arguments.given(code, position).or_else(|| keyword(defaults, name)).cloned();
            let value = given.or_else(|| Some(self.evaluate(closure, default.as_ref()?)))?;
            self.set_or_override(&locals, name, value);
        }
        match (&code.other_positional, arguments.other_positional(code)) {
            (Some(name), others) => locals.set(name, Value::tuple(others.to_vec())),
            (None, []) => {}
            (None, _) => return None,
        }
        if let Some(name) = &code.other_keywords {
            locals.set(name, Value::dictionary(arguments.other_keywords(code)));
        }
        let flow = self.within(call, || self.follow(&locals, &code.body))?;
        Some(flow.returned().cloned().unwrap_or(Value::NONE))
    }

    pub(super) fn is_open(&self, call: OpenCall) -> bool {
        self.open_calls.borrow().contains(&call)
    }

    /// `None` if that would nest too deeply.
    pub(super) fn within(&self, call: OpenCall, follow: impl FnOnce() -> Flow) -> Option<Flow> {
        self.open_calls.borrow_mut().push(call);
        let flow = self.nested(follow);
        self.open_calls.borrow_mut().pop();
        flow
    }
}
