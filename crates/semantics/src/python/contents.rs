//! What a container holds, or may hold once it has changed in a way that is not followed.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::value::{Contents, Sequence, Unknown, Value};

impl<T> Contents<T> {
    pub fn new(known: Option<Vec<T>>) -> Rc<Self> {
        Rc::new(Contents { known: known.into(), possible: RefCell::default() })
    }

    fn give_up(&self, value_of: fn(T) -> Value, added: &[Value]) {
        let mut possible = self.possible.borrow_mut();
        for value in self.known.take().into_iter().flatten().map(value_of).chain(added.iter().cloned()) {
            possible.extend(value.leads().cloned());
        }
    }

    /// Of what it holds, or may hold.
    pub fn count(&self) -> usize {
        self.known.borrow().as_ref().map_or_else(|| self.possible.borrow().len(), Vec::len)
    }
}

impl<T> Deref for Contents<T> {
    type Target = RefCell<Option<Vec<T>>>;

    fn deref(&self) -> &Self::Target {
        &self.known
    }
}

impl<T> Drop for Contents<T> {
    fn drop(&mut self) {
        // A loop can nest containers more deeply than the stack has room to free them.
        stacker::maybe_grow(64 << 10, 1 << 20, || drop((self.known.take(), self.possible.take())));
    }
}

/// A key counts only if it is an object.
fn part_of_entry((key, value): (Value, Value)) -> Value {
    if key.leads().next().is_some() { Unknown::one_of([&key, &value]) } else { value }
}

impl Value {
    /// The values that lie directly in it, or that may.
    pub fn parts(&self) -> Vec<Value> {
        match self {
            Value::List(items, Sequence::Opaque) => [&items.possible.borrow()[..], std::slice::from_ref(self)].concat(),
            Value::List(items, _) => self.members().unwrap_or_else(|| items.possible.borrow().clone()),
            Value::Dictionary(pairs) => match self.pairs() {
                Some(pairs) => pairs.into_iter().map(part_of_entry).collect(),
                None => pairs.possible.borrow().clone(),
            },
            Value::Lazy(lazy) => lazy.items().unwrap_or_else(|| {
                let item = Unknown::part_of(lazy.walk.sources());
                vec![Unknown::holding([&item]), item]
            }),
            Value::Instance(class, own) => {
                let mut parts = Vec::from_iter(own.names.borrow().values().cloned());
                for class in class.lineage() {
                    let members = class.members.names.borrow();
                    parts.extend(
                        members
                            .values()
                            .filter(|member| matches!(member, Value::List(..) | Value::Dictionary(_)))
                            .cloned(),
                    );
                }
                parts
            }
            Value::Module(own, _) => own.names.borrow().values().cloned().collect(),
            Value::Names(owner) => owner.parts(),
            _ => Vec::new(),
        }
    }

    /// The containers, objects and functions that it is or that lie within it. Each comes once, though they may hold
    /// each other.
    pub fn reachable(&self, enters: impl Fn(&Value) -> bool) -> Vec<Value> {
        let (mut reached, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), vec![self.clone()]);
        while let Some(value) = waiting.pop() {
            if !value.address().is_some_and(|address| seen.insert(address)) {
                continue;
            }
            if enters(&value) {
                waiting.extend(if let Value::Unknown(_) = value {
                    value.leads().cloned().collect()
                } else {
                    value.parts()
                });
            }
            reached.push(value);
        }
        reached
    }

    /// Something that is not followed may have changed it, and may have put the `added` values into it.
    pub fn spoil(&self, added: &[Value]) {
        match self {
            Value::List(items, Sequence::List | Sequence::Set | Sequence::Opaque) => items.give_up(|item| item, added),
            Value::Dictionary(pairs) => pairs.give_up(part_of_entry, added),
            _ => {}
        }
    }

    /// Tells one container, object or function from another. `None` if the value leads to none of those.
    pub fn address(&self) -> Option<*const ()> {
        Some(match self {
            Value::List(items, _) => Rc::as_ptr(items).cast(),
            Value::Dictionary(pairs) => Rc::as_ptr(pairs).cast(),
            Value::Instance(_, own) => Rc::as_ptr(own).cast(),
            Value::Names(owner) => Rc::as_ptr(owner).cast(),
            Value::Lazy(lazy) => Rc::as_ptr(lazy).cast(),
            Value::Class(class) => Rc::as_ptr(class).cast(),
            Value::Function(_, _, defaults) => Rc::as_ptr(defaults).cast(),
            Value::Method(parts) => Rc::as_ptr(parts).cast(),
            Value::Unknown(unknown) => Rc::as_ptr(unknown.aliases.as_ref().or(unknown.functions.as_ref())?).cast(),
            _ => return None,
        })
    }
}
