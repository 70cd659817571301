//! Makes unknown the containers and objects that a change may have reached.

use super::modules::Modules;
use super::value::{Namespace, Unknown, Value};

impl Modules<'_> {
    /// Forgets each container that the value may be, but not what lies within those.
    pub(super) fn change(&self, container: &Value, added: &[Value]) {
        let added_count = added.iter().flat_map(Value::leads).count();
        for candidate in container.candidates() {
            let added = if self.spend(added_count) { added } else { &[] };
            if self.is_handed_over(candidate) {
                added.iter().for_each(|value| self.hand_over(value));
            }
            match candidate {
                Value::Names(owner) => self.forget_attributes(owner),
                _ => candidate.spoil(added),
            }
        }
    }

    /// Forgets a container, and the containers within it. Of an unknown value, it forgets all.
    pub(super) fn spoil_within(&self, value: &Value) {
        for reached in
            self.reach(value, |whole| matches!(whole, Value::List(..) | Value::Dictionary(_) | Value::Lazy(_)))
        {
            match reached {
                Value::Unknown(_) => self.forget_within(&reached),
                _ => reached.spoil(&[]),
            }
        }
    }

    /// As `spoil_within`, and it also forgets the attributes of instances that are not frozen.
    pub(super) fn forget_within(&self, value: &Value) {
        self.reach(value, |_| true).iter().for_each(|reached| self.forget(reached));
    }

    /// As `forget_within`, for a value that unknown code keeps. Whatever is stored in it later is unknown too.
    pub(super) fn hand_over(&self, value: &Value) {
        for reached in self.reach(value, |_| true) {
            self.forget(&reached);
            self.handed_over.borrow_mut().extend(reached.address().map(|address| (address, reached)));
        }
    }

    pub(super) fn is_handed_over(&self, value: &Value) -> bool {
        value.address().is_some_and(|address| self.handed_over.borrow().contains_key(&address))
    }

    fn forget(&self, value: &Value) {
        match value {
            Value::Names(owner) => self.forget_attributes(owner),
            Value::Instance(class, _) if !class.is_frozen => self.forget_attributes(value),
            _ => value.spoil(&[]),
        }
    }

    /// Past the limit of steps, it looks into nothing.
    fn reach(&self, start: &Value, enters: impl Fn(&Value) -> bool) -> Vec<Value> {
        start.reachable(|whole| enters(whole) && self.spend(1 + whole.weight()))
    }

    /// The hooks of an instance, such as `__iadd__`, are not followed, and may change all that it holds.
    pub(super) fn forget_hooked(&self, owner: &Value) {
        for candidate in owner.candidates().iter().filter(|candidate| candidate.has_hooks()) {
            self.forget_within(candidate);
        }
    }

    /// Its methods stay as they are.
    pub(super) fn forget_attributes(&self, owner: &Value) {
        let (own, class) = match owner {
            Value::Instance(class, own) => (own, Some(class)),
            Value::Class(class) => (&class.members, Some(class)),
            Value::Module(own, _) => (own, None),
            Value::Unknown(_) => return owner.candidates().iter().for_each(|alias| self.forget_attributes(alias)),
            _ => return,
        };
        let classes = class.into_iter().flat_map(|class| class.lineage());
        for namespace in classes.map(|class| &class.members).chain([own]) {
            self.forget_names(namespace, own);
        }
    }

    /// Makes each name that `listed` has unknown in `owner`.
    fn forget_names(&self, listed: &Namespace, owner: &Namespace) {
        let mut known = Vec::new();
        for (name, value) in listed.names.borrow().iter() {
            if !matches!(value, Value::Function(..) | Value::Kernel(_) | Value::Module(..) | Value::Unknown(_)) {
                known.push((name.clone(), value.clone()));
            }
        }
        self.spend(listed.names.borrow().len());
        for (name, value) in known {
            self.bind(owner, &name, Unknown::one_of([&value]));
        }
    }
}
