//! Makes unknown the containers and objects that a change may have reached.

use rustc_hash::FxHashSet;

use super::modules::Modules;
use super::value::{Namespace, Unknown, Value};

/// An unknown value leads to all that it may stand for.
fn parts_or_aliases(whole: &Value) -> Vec<Value> {
    match whole {
        Value::Unknown(unknown) => Vec::from_iter(unknown.aliases.as_deref().cloned()),
        _ => whole.parts(),
    }
}

impl Modules<'_> {
    /// Forgets a container, and the containers within it.
    pub(super) fn spoil_within(&self, value: &Value) {
        let parts_of = |whole: &Value| match whole {
            Value::Instance(..) | Value::Names(_) => Vec::new(),
            _ => whole.parts(),
        };
        for reached in self.reach(value, parts_of) {
            match &reached {
                Value::Unknown(unknown) => self.spoil_aliases(unknown),
                _ => reached.spoil(&[]),
            }
        }
    }

    /// As `spoil_within`, and it also forgets the attributes of instances that are not frozen.
    pub(super) fn forget_within(&self, value: &Value) {
        self.reach(value, parts_or_aliases).iter().for_each(|reached| self.forget(reached));
    }

    /// As `forget_within`, for a value that unknown code keeps. An attribute that is set later is unknown too.
    pub(super) fn hand_over(&self, value: &Value) {
        for reached in self.reach(value, parts_or_aliases) {
            self.forget(&reached);
            if let Value::Instance(class, names) = &reached {
                names.is_handed_over.set(!class.is_frozen);
            }
        }
    }

    fn forget(&self, value: &Value) {
        match value {
            Value::Names(owner) => self.forget_attributes(owner),
            Value::Instance(class, _) if !class.is_frozen => self.forget_attributes(value),
            _ => value.spoil(&[]),
        }
    }

    /// The containers and objects that are `start` or lie within it. Each comes once, though they may hold each other.
    fn reach(&self, start: &Value, parts_of: impl Fn(&Value) -> Vec<Value>) -> Vec<Value> {
        let (mut reached, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), vec![start.clone()]);
        while let Some(value) = waiting.pop() {
            if !value.address().is_some_and(|address| seen.insert(address)) {
                continue;
            }
            if self.spend(0) {
                let parts = parts_of(&value);
                self.spend(parts.len());
                waiting.extend(parts);
            }
            reached.push(value);
        }
        reached
    }

    /// Something may have changed the unknown value, and so whatever it stands for.
    pub(super) fn spoil_aliases(&self, unknown: &Unknown) {
        if let Some(aliases) = &unknown.aliases {
            self.forget_within(aliases);
        }
    }

    /// Nothing records where the value is from then on.
    pub(super) fn store_in_unknown(&self, owner: &Unknown, value: &Value) {
        self.spoil_aliases(owner);
        self.hand_over(value);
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
                known.push((name.clone(), value.clone()));
            }
        }
        self.spend(listed.names.borrow().len());
        for (name, value) in known {
            self.bind(owner, &name, Unknown::one_of([&value]));
        }
    }
}
