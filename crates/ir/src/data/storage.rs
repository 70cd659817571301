//! The bytes behind tensors and tiles. A tensor keeps only the pages that were written, so a large one costs little.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tilescope_syntax::DataType;

use super::numbers::Elements;
use crate::diagnostic::{Cause, Fault};

pub const PAGE: usize = 4096;
/// As a float of any width this is a NaN.
pub const UNDEFINED: u8 = 0xFF;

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
            let message = format!("it needs more than {} bytes of memory (--max-memory)", self.limit);
            return Err(Fault::new(Cause::Limit, message));
        }
        Ok(())
    }
}

/// What a tensor holds until it is written.
#[derive(Clone, Debug)]
pub enum Fill {
    Undefined,
    /// A dry run does without it.
    Unknown,
    Repeated(Arc<[u8]>),
}

impl Fill {
    pub fn of(elements: &Elements, data_type: DataType) -> Fill {
        match elements {
            Elements::Unknown => Fill::Unknown,
            _ if elements.is_empty() => Fill::Undefined,
            _ => Fill::Repeated(elements.encode(data_type).into()),
        }
    }

    pub fn zeros() -> Fill {
        Fill::Repeated([0; 256].into())
    }

    pub fn read(&self, start: usize, mut into: &mut [u8]) {
        let Fill::Repeated(bytes) = self else { return into.fill(UNDEFINED) };
        let mut from = &bytes[start % bytes.len()..];
        while !into.is_empty() {
            let (part, rest) = into.split_at_mut(from.len().min(into.len()));
            part.copy_from_slice(&from[..part.len()]);
            (into, from) = (rest, bytes);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pages {
    pub fill: Fill,
    pub written: BTreeMap<usize, Box<[u8]>>,
}

impl Pages {
    pub fn read(&self, start: usize, into: &mut [u8]) {
        let mut done = 0;
        while done < into.len() {
            let (page, within) = ((start + done) / PAGE, (start + done) % PAGE);
            let length = (PAGE - within).min(into.len() - done);
            match self.written.get(&page) {
                Some(bytes) => into[done..done + length].copy_from_slice(&bytes[within..within + length]),
                None => self.fill.read(start + done, &mut into[done..done + length]),
            }
            done += length;
        }
    }

    pub fn write(&mut self, mut start: usize, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (page, within) = (start / PAGE, start % PAGE);
            let (part, rest) = bytes.split_at((PAGE - within).min(bytes.len()));
            let fresh = || {
                let mut bytes = vec![0; PAGE].into_boxed_slice();
                self.fill.read(page * PAGE, &mut bytes);
                bytes
            };
            self.written.entry(page).or_insert_with(fresh)[within..within + part.len()].copy_from_slice(part);
            (start, bytes) = (start + part.len(), rest);
        }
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
    pub fn read(&self, start: usize, into: &mut [u8]) {
        match self {
            Content::Bytes(bytes) => {
                let held = bytes.get(start..).unwrap_or_default();
                let (known, rest) = into.split_at_mut(held.len().min(into.len()));
                known.copy_from_slice(&held[..known.len()]);
                rest.fill(UNDEFINED);
            }
            Content::Pages(pages) => pages.read(start, into),
            Content::Unknown => {}
        }
    }

    pub fn write(&mut self, start: usize, new: &[u8]) {
        match self {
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
            Content::Pages(pages) => pages.written.len() * PAGE,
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
