//! What is remembered of tasks, so that each runs once: the digests of their code, and what they did.

use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use tilescope_ir::data::shape::Extents;
use tilescope_ir::data::{PAGE, Page};
use tilescope_ir::{Block, DataType, Function, ValueId};
use tilescope_model::lock;

/// The code of a task that is still a scope of the function that submits it.
pub(super) struct ScopeCode {
    pub digest: u128,
    /// The function's values that it uses, and its own that the function uses afterwards.
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
}

/// How often each value is used.
pub(super) type Uses = FxHashMap<ValueId, usize>;

/// By the address of a function or of a scope's body. `None` for code that works with other ranks.
#[derive(Default)]
pub(super) struct Fingerprints {
    pub functions: FxHashMap<*const Function, Option<u128>>,
    pub scopes: FxHashMap<*const Block, Option<Rc<ScopeCode>>>,
    pub uses: FxHashMap<*const Function, Rc<Uses>>,
}

/// A value without the bytes behind it, so that it means the same in another run.
#[derive(Hash)]
pub(super) enum Portable {
    Integer(i64),
    Float(u64),
    View(Box<View>),
    List(Vec<Portable>),
    Unknown,
    Unset,
}

#[derive(Hash)]
pub(super) struct View {
    /// Its position among the task's tensors.
    pub tensor: usize,
    pub data_type: DataType,
    pub offset: usize,
    pub shape: Extents,
    pub strides: Extents,
    pub valid: Extents,
    pub backed: Extents,
    pub overrun: Option<String>,
}

/// What a task did.
pub(super) struct Record {
    /// For each of its tensors, the pages that it wrote.
    pub pages: Vec<Vec<(usize, Page)>>,
    pub results: Vec<Portable>,
    pub steps: u64,
}

#[derive(Default)]
struct Shelf {
    /// `None` for a task that could not be kept.
    records: FxHashMap<u128, Option<Arc<Record>>>,
    /// By digest. Most passes change no bit, so their tasks share these.
    pages: FxHashMap<Option<u128>, Page>,
    bytes: usize,
    /// How many tasks were asked about.
    asked: usize,
}

/// What all the runs of one build share.
pub(crate) struct TaskRecords {
    most_bytes: usize,
    shelf: Mutex<Shelf>,
}

impl TaskRecords {
    /// Past `most_bytes`, new tasks are not kept.
    pub fn new(most_bytes: usize) -> TaskRecords {
        TaskRecords { most_bytes, shelf: Mutex::default() }
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        lock(&self.shelf)
    }

    /// How many tasks were met, and how many of those differ.
    pub fn counts(&self) -> (usize, usize) {
        let shelf = self.shelf();
        (shelf.asked, shelf.records.len())
    }

    pub(super) fn find(&self, key: u128) -> Option<Arc<Record>> {
        let mut shelf = self.shelf();
        shelf.asked += 1;
        shelf.records.entry(key).or_default().clone()
    }

    pub(super) fn keep(&self, key: u128, mut record: Record) {
        let shelf = &mut *self.shelf();
        let pages = || record.pages.iter().flatten();
        let new_pages = pages().filter(|(_, page)| !shelf.pages.contains_key(&page.digest())).count();
        let bytes = shelf.bytes + new_pages * PAGE + pages().count() * size_of::<(usize, Page)>();
        if bytes > self.most_bytes {
            return;
        }
        for (_, page) in record.pages.iter_mut().flatten() {
            *page = shelf.pages.entry(page.digest()).or_insert_with(|| page.clone()).clone();
        }
        shelf.bytes = bytes;
        shelf.records.insert(key, Some(record.into()));
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reuse<'w> {
    pub records: &'w TaskRecords,
    /// A watcher sees nothing of a task that is taken over. So a run that is watched only keeps its tasks.
    pub takes_over: bool,
}
