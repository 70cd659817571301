//! A file's own classes, and their instances.

use std::rc::Rc;

use tilescope_syntax::{Expression, keyword, script};

use super::arguments::{Arguments, Keywords};
use super::modules::Modules;
use super::value::{Class, Namespace, Unknown, Value};

fn says_frozen(decorator: &script::Decorator) -> bool {
    let options = decorator.expression.as_call().map_or(&[][..], |call| &call.keywords);
    keyword(options, "frozen") == Some(&Expression::Boolean(true))
}

impl Modules<'_> {
    pub(super) fn class(&self, scope: &Rc<Namespace>, class: &script::Class) -> Value {
        let (base, is_named_tuple) = match &Vec::from_iter(class.bases.iter().map(|base| self.evaluate(scope, base)))[..]
        {
            [] => (None, false),
            [Value::Builtin(name)] if &**name == "object" => (None, false),
            [Value::Class(base)] => (Some(base.clone()), false),
            [Value::Builtin(name)] if &**name == "typing.NamedTuple" => (None, true),
            _ => return Value::UNKNOWN,
        };
        let members = self.namespace(Some(scope), &scope.file);
        members.is_class_body.set(true);
        self.follow(&members, &class.body);

        let dataclass = class.decorators.iter().find(|decorator| decorator.name == "dataclass");
        let mut fields = base.as_ref().and_then(|base| base.fields.clone());
        if dataclass.is_some() || is_named_tuple {
            let fields = fields.get_or_insert_default();
            for name in &class.fields {
                let default = members.own(name).or_else(|| base.as_ref()?.member(name));
                match fields.iter_mut().find(|(inherited, _)| inherited == name) {
                    Some(inherited) => inherited.1 = default,
                    None => fields.push((name.clone(), default)),
                }
            }
        }
        let is_frozen = is_named_tuple || dataclass.is_some_and(says_frozen);
        Value::Class(Rc::new(Class { members, base, fields, is_frozen }))
    }

    pub(super) fn construct(&self, class: &Rc<Class>, arguments: &Arguments) -> Option<Value> {
        let names = self.namespace(Some(&class.members), &class.members.file);
        let instance = Value::Instance(class.clone(), names.clone());
        if let Some(initialiser) = class.member("__init__") {
            return Some(self.initialised(instance, &initialiser, arguments));
        }
        for (position, (field, default)) in class.fields.iter().flatten().enumerate() {
            let given = arguments.positional.get(position).or_else(|| keyword(&arguments.keywords, field));
            names.set(field, given.or(default.as_ref())?.clone());
        }
        Some(match class.member("__post_init__") {
            Some(finisher) => self.initialised(instance, &finisher, &Arguments::default()),
            None => instance,
        })
    }

    /// The instance is unknown if the method could not be followed to its end.
    fn initialised(&self, instance: Value, method: &Value, arguments: &Arguments) -> Value {
        let has_ended = self.apply(method, arguments.after(&instance)).equals(&Value::NONE) == Some(true);
        if has_ended { instance } else { Unknown::one_of([&instance]) }
    }

    /// As `dataclasses.replace` does.
    pub(super) fn replace(&self, original: &Value, changes: &Keywords) -> Option<Value> {
        let Value::Instance(class, names) = original else { return None };
        let mut keywords = changes.clone();
        for (field, _) in class.fields.as_ref()? {
            keywords.extend(names.own(field).map(|value| (field.clone(), value)));
        }
        self.construct(class, &Arguments { keywords, ..Arguments::default() })
    }

    /// What a class gives to itself or to an instance, which is the `owner`.
    pub(super) fn class_member(&self, class: &Rc<Class>, owner: &Value, name: &str) -> Value {
        let member = class.member(name).unwrap_or(Value::UNKNOWN);
        let is_instance = matches!(owner, Value::Instance(..));
        let method = |function: &Value, owner: &Value| Value::Method(Rc::new([function.clone(), owner.clone()]));
        match &member {
            Value::Function(def, ..) => match def.decorators.first().map(|decorator| decorator.name.as_str()) {
                Some(kind @ ("property" | "cached_property")) if is_instance => {
                    let value = self.apply(&member, Arguments::of(vec![owner.clone()]));
                    if kind == "cached_property" && !self.is_uncertain.get() {
                        self.set_attribute(owner, name, value.clone());
                    }
                    value
                }
                Some("classmethod") => method(&member, &Value::Class(class.clone())),
                Some("staticmethod") => member,
                _ if is_instance => method(&member, owner),
                _ => member,
            },
            Value::Unknown(decorated) if is_instance && !decorated.functions().is_empty() => {
                let bound = |function: &Value| match function {
                    Value::Function(..) => method(function, owner),
                    _ => function.clone(),
                };
                let functions = Some(decorated.functions().iter().map(bound).collect());
                Value::Unknown(Unknown { functions, ..decorated.clone() })
            }
            _ => member,
        }
    }
}
