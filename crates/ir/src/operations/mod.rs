//! The one table of operations. Each is a row in a family: what follows bytes goes by its family, and what types or
//! computes it goes by its meaning.

mod meaning;
mod table;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Call;
pub use meaning::{Binary, Each, Meaning, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Elementwise,
    /// Combines a tile with a row or a column.
    Broadcast,
    Reduction,
    Matmul,
    /// Adds a product to its first operand.
    Accumulate,
    /// The same bytes as its first operand, seen in another way.
    View,
    /// Some of the bytes of its first operand.
    Window,
    /// Changes some of its first operand, in place.
    Update,
    Move,
    /// Copies elements into another order.
    Rearrange,
    Fill,
    /// Gives bytes with undefined content.
    Create,
    Load,
    Store,
    Push,
    /// Its result lies in the queue's ring.
    Pop,
    Scalar,
    /// Declares buffers, sets up or releases queues, and orders work.
    Bookkeeping,
}

#[derive(Debug)]
pub struct Operation {
    pub name: &'static str,
    pub family: Family,
    pub meaning: Meaning,
    /// Those of `pl`, `pl.tensor`, `pl.tile` and `pl.system` that have it, as `""`, `"tensor"` and so on.
    pub namespaces: Vec<&'static str>,
    /// Each with whether it is needed.
    pub parameters: Vec<(&'static str, bool)>,
    /// The position of an operand that is only room to work in: it is overwritten, and its content does not matter.
    pub scratch: Option<usize>,
    pub summary: &'static str,
    takes_anything: bool,
}

static ALL: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let operation = |family, &(name, meaning, reach, signature, summary): &table::Entry| {
        let words = signature.split_whitespace().filter(|it| *it != "*");
        let parameters = Vec::from_iter(words.map(|it| (it.trim_start_matches('?'), !it.starts_with('?'))));
        let namespaces = [('p', ""), ('n', "tensor"), ('t', "tile"), ('s', "system")].into_iter();
        Operation {
            name,
            family,
            meaning,
            namespaces: namespaces.filter(|it| reach.contains(it.0)).map(|it| it.1).collect(),
            scratch: parameters.iter().position(|it| it.0 == "tmp"),
            parameters,
            summary,
            takes_anything: signature.contains('*'),
        }
    };
    table::TABLE.iter().flat_map(|&(family, rows)| rows.iter().map(move |row| operation(family, row))).collect()
});

static BY_NAME: LazyLock<FxHashMap<&str, &Operation>> = LazyLock::new(|| ALL.iter().map(|it| (it.name, it)).collect());

/// A call's arguments, by the parameter that each is for.
pub struct Bound<T> {
    pub operation: &'static Operation,
    slots: Vec<Option<T>>,
}

impl<T> Bound<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.slots[self.operation.parameters.iter().position(|it| it.0 == name)?].as_ref()
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (&'static str, T)> {
        self.operation.parameters.iter().zip(self.slots).filter_map(|(parameter, slot)| Some((parameter.0, slot?)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &T)> {
        self.operation
            .parameters
            .iter()
            .zip(&self.slots)
            .filter_map(|(parameter, slot)| Some((parameter.0, slot.as_ref()?)))
    }
}

impl Operation {
    pub fn all() -> &'static [Operation] {
        &ALL
    }

    pub fn named(name: &str) -> Option<&'static Operation> {
        BY_NAME.get(name).copied()
    }

    /// `add(lhs, rhs)`.
    pub fn signature(&self) -> String {
        let spelt = |&(name, is_needed): &(&str, bool)| if is_needed { name.to_owned() } else { format!("{name}=") };
        let rest = self.takes_anything.then(|| "…".to_owned());
        format!("{}({})", self.name, Vec::from_iter(self.parameters.iter().map(spelt).chain(rest)).join(", "))
    }

    /// As Python would. The error says what is wrong with the call.
    pub fn bind<'k, T>(
        &'static self,
        positional: impl IntoIterator<Item = T>,
        keywords: impl IntoIterator<Item = (&'k str, T)>,
    ) -> Result<Bound<T>, String> {
        let mut slots = Vec::from_iter(positional.into_iter().map(Some));
        if slots.len() > self.parameters.len() && !self.takes_anything {
            return Err(format!(
                "`{}` takes at most {}, not {}",
                self.name,
                arguments(self.parameters.len()),
                slots.len()
            ));
        }
        slots.resize_with(self.parameters.len(), || None);
        let position = |name: &str| self.parameters.iter().position(|it| it.0 == name);
        for (key, value) in keywords.into_iter().filter(|it| it.0 != "attrs") {
            let mut synonyms = table::SYNONYMS.iter().filter(|it| it.1.split(' ').any(|it| it == key));
            match position(key).or_else(|| synonyms.find_map(|it| position(it.0))) {
                Some(at) if slots[at].is_none() => slots[at] = Some(value),
                _ if self.takes_anything => {}
                Some(_) => return Err(format!("`{}` is given `{key}` twice", self.name)),
                None => return Err(format!("`{}` has no parameter `{key}`", self.name)),
            }
        }
        match self.parameters.iter().zip(&slots).find(|(parameter, slot)| parameter.1 && slot.is_none()) {
            Some((parameter, _)) if !self.takes_anything => Err(format!("`{}` needs `{}`", self.name, parameter.0)),
            _ => Ok(Bound { operation: self, slots }),
        }
    }
}

fn arguments(count: usize) -> String {
    tilescope_model::wording::counted(count, "argument")
}

impl Call {
    /// The `add` of `pl.tile.add` or `pl.tensor.add`, which mean the same.
    pub fn operation_name(&self) -> Option<&str> {
        let path = self.builtin()?;
        match path.split_once('.')? {
            ("tile" | "tensor" | "system" | "comm", name) => Some(name),
            ("array", _) => Some(path),
            _ => None,
        }
    }

    pub fn operation(&self) -> Option<&'static Operation> {
        Operation::named(self.operation_name()?)
    }

    pub fn family(&self) -> Option<Family> {
        Some(self.operation()?.family)
    }
}
