//! What a loop takes from a container. Python reads each item only when the loop reaches it.

use std::cell::Cell;
use std::rc::Rc;

use super::value::{Lazy, MAX_NESTING, Sequence, Unknown, Value, Walk};

impl Walk {
    /// A dictionary's views can be read again. All else is an iterator, which is used up.
    fn is_view(&self) -> bool {
        matches!(self, Walk::Keys(_) | Walk::Values(_) | Walk::Items(_))
    }

    pub fn sources(&self) -> &[Value] {
        match self {
            Walk::Zip(sources) => sources,
            Walk::Keys(source)
            | Walk::Values(source)
            | Walk::Items(source)
            | Walk::Forward(source)
            | Walk::Reversed(source, _)
            | Walk::Enumerate(source, _) => std::slice::from_ref(source),
        }
    }
}

impl Lazy {
    pub fn items(&self) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        while let Some(item) = self.item_at(items.len())? {
            items.push(item);
        }
        Some(items)
    }

    /// An iterator is true even if it is empty.
    pub fn is_true(&self) -> Option<bool> {
        Some(!self.walk.is_view() || self.item_at(0)?.is_some())
    }

    fn item_at(&self, index: usize) -> Option<Option<Value>> {
        if self.is_used.get() || self.is_contested.get() {
            return None;
        }
        let pair = |(first, second)| Value::tuple(vec![first, second]);
        Some(match &self.walk {
            Walk::Keys(dictionary) => dictionary.entry_at(index)?.map(|(key, _)| key),
            Walk::Values(dictionary) => dictionary.entry_at(index)?.map(|(_, value)| value),
            Walk::Items(dictionary) => dictionary.entry_at(index)?.map(pair),
            Walk::Forward(source) => source.item_at(index)?,
            Walk::Reversed(source, length) if index < *length => Some(source.item_at(length - 1 - index)??),
            Walk::Reversed(..) => None,
            Walk::Enumerate(source, first) => {
                let number = Value::integer(first.checked_add(index as i64)?);
                source.item_at(index)?.map(|item| pair((number, item)))
            }
            Walk::Zip(sources) => {
                let items: Vec<_> = sources.iter().map(|source| source.item_at(index)).collect::<Option<_>>()?;
                items.into_iter().collect::<Option<_>>().map(Value::tuple)
            }
        })
    }
}

impl Value {
    pub fn lazy(walk: Walk) -> Value {
        let depth_of = |source: &Value| if let Value::Lazy(lazy) = source { lazy.depth } else { 0 };
        let depth = 1 + walk.sources().iter().map(depth_of).max().unwrap_or(0);
        if depth > MAX_NESTING {
            return Value::UNKNOWN;
        }
        Value::Lazy(Rc::new(Lazy { walk, depth, is_used: Cell::new(false), is_contested: Rc::default() }))
    }

    /// Gives an iterator to its first user. Nothing tracks how much of it that one takes, so it is unknown to the next.
    pub fn claimed(self) -> Value {
        match &self {
            Value::Lazy(lazy) if lazy.walk.is_view() => self,
            Value::Lazy(lazy) if lazy.is_used.get() => {
                lazy.is_contested.set(true);
                Unknown::one_of([&self])
            }
            Value::Lazy(lazy) => {
                let copy = Lazy::clone(lazy);
                lazy.is_used.set(true);
                Value::Lazy(copy.into())
            }
            _ => self,
        }
    }

    /// Its items, each for a user of its own, as `a, b = items` or `*items` gives them.
    pub fn unpacked(&self) -> Option<Vec<Value>> {
        Some(self.items()?.into_iter().map(Value::claimed).collect())
    }

    /// How much a use of it may have to go through, in items.
    pub fn weight(&self) -> usize {
        match self {
            Value::List(items, _) => items.count(),
            Value::Dictionary(pairs) => pairs.count(),
            Value::Lazy(lazy) => lazy.walk.sources().iter().map(Value::weight).sum(),
            Value::Unknown(unknown) => {
                let of_aliases: usize = self.candidates().iter().map(|alias| 4 + alias.weight()).sum();
                of_aliases + 4 * unknown.functions().len()
            }
            other => other.as_text().map_or(0, str::len) / 4,
        }
    }

    /// The same items, in a form that [`Value::item_at`] reads quickly.
    pub fn walkable(&self) -> Option<Value> {
        match self {
            Value::List(_, Sequence::List | Sequence::Tuple) | Value::Dictionary(_) | Value::Lazy(_) => {
                Some(self.clone())
            }
            _ => self.items().map(Value::tuple),
        }
    }

    /// What a trip of a loop takes. The outer `None` says that it cannot be told, and the inner that the loop ends.
    pub fn item_at(&self, index: usize) -> Option<Option<Value>> {
        match self {
            Value::List(items, _) => Some(items.borrow().as_ref()?.get(index).cloned()),
            Value::Lazy(lazy) => lazy.item_at(index),
            _ => Some(self.entry_at(index)?.map(|(key, _)| key)),
        }
    }

    fn entry_at(&self, index: usize) -> Option<Option<(Value, Value)>> {
        let Value::Dictionary(pairs) = self else { return None };
        Some(pairs.borrow().as_ref()?.get(index).cloned())
    }
}
