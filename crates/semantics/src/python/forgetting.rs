//! Makes unknown the containers and objects that a change may have reached.

use rustc_hash::FxHashSet;

use super::modules::Modules;
use super::value::{Namespace, Unknown, Value};

impl Modules<'_> {
    /// Forgets each container that the value may be, but not what lies within those.
    pub(super) fn change(&self, container: &Value, added: &[Value]) {
        for candidate in container.candidates() {
            if self.is_handed_over(candidate) {
                added.iter().for_each(|value| self.hand_over(value));
            }
            match candidate {
                Value::Names(owner) => self.forget_attributes(owner),
                _ => candidate.spoil(added),
            }
        }
    }

    /// Forgets a container, and the containers within it.
    pub(super) fn spoil_within(&self, value: &Value) {
        let is_container = |whole: &Value| !matches!(whole, Value::Instance(..) | Value::Names(_));
        self.reach(value, is_container).iter().for_each(|reached| reached.spoil(&[]));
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

    /// The containers and objects that are `start` or lie within it. Each comes once, though they may hold each other.
    fn reach(&self, start: &Value, enters: impl Fn(&Value) -> bool) -> Vec<Value> {
        let (mut reached, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), vec![start.clone()]);
        while let Some(value) = waiting.pop() {
            if !value.address().is_some_and(|address| seen.insert(address)) {
                continue;
            }
            if enters(&value) && self.spend(0) {
                let parts = if let Value::Unknown(_) = value { value.candidates().to_vec() } else { value.parts() };
                self.spend(parts.len());
                waiting.extend(parts);
            }
            reached.push(value);
        }
        reached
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
                known.push((name.clone(), value.clone()));
            }
        }
        self.spend(listed.names.borrow().len());
        for (name, value) in known {
            self.bind(owner, &name, Unknown::one_of([&value]));
        }
    }
}
