//! The bytes behind tensors and tiles.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::pages::{PAGE, Pages, UNDEFINED};
use crate::diagnostic::Fault;

/// Counts the bytes that one run holds.
pub struct Heap {
    limit: usize,
    used: Cell<usize>,
    made: Cell<usize>,
}

impl Heap {
    pub fn new(limit: usize) -> Rc<Heap> {
        Rc::new(Heap { limit, used: Cell::new(0), made: Cell::new(0) })
    }

    pub fn require_room(&self, bytes: usize) -> Result<(), Fault> {
        if self.used.get().saturating_add(bytes) > self.limit {
            return Err(Fault::out_of_memory(self.limit));
        }
        Ok(())
    }
}

pub enum Content {
    /// It grows as it is written, and is undefined past its end.
    Bytes(Vec<u8>),
    Pages(Pages),
    /// A dry run does not know it.
    Unknown,
}

impl Content {
    pub fn append_to(&self, into: &mut Vec<u8>, start: usize, length: usize) {
        let first = into.len();
        let unbroken = match self {
            Content::Bytes(bytes) => bytes.get(start..).map(|held| &held[..length.min(held.len())]),
            Content::Pages(pages) => pages.unwritten(start, length),
            Content::Unknown => None,
        };
        into.extend_from_slice(unbroken.unwrap_or_default());
        if into.len() < first + length {
            into.resize(first + length, UNDEFINED);
            if let Content::Pages(pages) = self {
                pages.read(start, &mut into[first..]);
            }
        }
    }

    pub fn write(&mut self, start: usize, new: &[u8]) {
        match self {
            Content::Bytes(bytes) if start == bytes.len() => bytes.extend_from_slice(new),
            Content::Bytes(bytes) => {
                bytes.resize(bytes.len().max(start + new.len()), UNDEFINED);
                bytes[start..start + new.len()].copy_from_slice(new);
            }
            Content::Pages(pages) => pages.write(start, new),
            Content::Unknown => {}
        }
    }

    fn size(&self) -> usize {
        match self {
            Content::Bytes(bytes) => bytes.len(),
            Content::Pages(pages) => pages.written().len() * PAGE,
            Content::Unknown => 0,
        }
    }
}

pub struct Storage {
    /// Its turn among those of the run.
    pub id: usize,
    pub name: String,
    /// Whether it is off the core, where other tasks see it.
    pub is_global: bool,
    /// Whether it held nothing of meaning at first.
    pub starts_undefined: Cell<bool>,
    /// Whether a core has taken a slice of it.
    pub is_sliced: Cell<bool>,
    /// Whether it is a copy of a slice, made before a write to the slice's tensor.
    pub is_old_slice: Cell<bool>,
    /// The window buffer that it is one rank's copy of.
    pub window: Cell<Option<usize>>,
    pub content: RefCell<Content>,
    heap: Rc<Heap>,
}

impl Storage {
    pub fn new(heap: &Rc<Heap>, name: &str, is_global: bool, content: Content) -> Rc<Storage> {
        let (id, starts_undefined) = (heap.made.replace(heap.made.get() + 1), Cell::new(false));
        Rc::new(Storage {
            id,
            name: name.into(),
            is_global,
            starts_undefined,
            is_sliced: Cell::new(false),
            is_old_slice: Cell::new(false),
            window: Cell::new(None),
            content: content.into(),
            heap: heap.clone(),
        })
    }

    pub fn is_unknown(&self) -> bool {
        matches!(*self.content.borrow(), Content::Unknown)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Content) -> T) -> T {
        let mut content = self.content.borrow_mut();
        let (others, result) = (self.heap.used.get() - content.size(), change(&mut content));
        self.heap.used.set(others + content.size());
        result
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.change(|content| *content = Content::Unknown);
    }
}
