//! A task runs once, however many snapshots have it.
//!
//! A task is its code, its arguments and the bytes of the tensors behind them. If an earlier run had the same task,
//! its pages and results are taken over. That gives every bit that running it would, so no verdict depends on this.
//! The code that submits tasks always runs, and a task whose input has changed is another task.

use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use tilescope_ir::data::{Array, Content, PAGE, Page, Pages, Storage};
use tilescope_ir::ops::Value;
use tilescope_ir::{DataType, Number};

use super::scheduling::Running;
use super::state::Interpreter;
use crate::Result;

/// A value without the bytes behind it, so that it means the same in another run.
#[derive(Hash)]
enum Portable {
    Integer(i64),
    Float(u64),
    View(Box<View>),
    List(Vec<Portable>),
    Unknown,
    Unset,
}

#[derive(Hash)]
struct View {
    /// Its position among the task's tensors.
    tensor: usize,
    data_type: DataType,
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
    valid: Vec<usize>,
    backed: Vec<usize>,
    overrun: Option<String>,
}

/// Those that a task can reach.
#[derive(Default)]
struct Tensors(Vec<Rc<Storage>>);

impl Tensors {
    fn add(&mut self, value: &Value) {
        match value {
            Value::Array(array) if self.position(array).is_none() => self.0.push(array.storage.clone()),
            Value::List(items) => items.iter().for_each(|item| self.add(item)),
            _ => {}
        }
    }

    fn position(&self, array: &Array) -> Option<usize> {
        self.0.iter().position(|storage| storage.id == array.storage.id)
    }

    /// `None` if one of them is on a core.
    fn each<T>(&self, mut ask: impl FnMut(usize, &mut Pages) -> T) -> Option<Vec<T>> {
        let of_tensor = |(position, storage): (usize, &Rc<Storage>)| {
            storage
                .change(|content| if let Content::Pages(pages) = content { Some(ask(position, pages)) } else { None })
        };
        self.0.iter().enumerate().map(of_tensor).collect()
    }

    /// `None` if one lies in other bytes than these, or is a core's slice, which keeps the content that it had.
    fn detach(&self, values: &[Value]) -> Option<Vec<Portable>> {
        let detached = |value: &Value| {
            Some(match value {
                Value::Number(Number::Integer(number)) => Portable::Integer(*number),
                Value::Number(Number::Float(number)) => Portable::Float(number.to_bits()),
                Value::Array(array) if array.is_tile || !array.slices.is_empty() => return None,
                Value::Array(array) => {
                    let Array { data_type, offset, shape, strides, valid, backed, overrun, .. } = (**array).clone();
                    let (tensor, overrun) = (self.position(array)?, overrun.map(|text| text.to_string()));
                    Portable::View(View { tensor, data_type, offset, shape, strides, valid, backed, overrun }.into())
                }
                Value::List(items) => Portable::List(self.detach(items)?),
                Value::Unknown => Portable::Unknown,
                Value::Unset => Portable::Unset,
            })
        };
        values.iter().map(detached).collect()
    }

    fn attach(&self, values: &[Portable]) -> Vec<Value> {
        let attached = |value: &Portable| match value {
            Portable::Integer(number) => Value::from(*number),
            Portable::Float(bits) => Value::Number(Number::Float(f64::from_bits(*bits))),
            Portable::View(view) => Value::from(Array {
                offset: view.offset,
                strides: view.strides.clone(),
                valid: view.valid.clone(),
                backed: view.backed.clone(),
                overrun: view.overrun.as_deref().map(Rc::from),
                ..Array::new(self.0[view.tensor].clone(), view.data_type, &view.shape, false)
            }),
            Portable::List(items) => Value::List(self.attach(items).into()),
            Portable::Unknown => Value::Unknown,
            Portable::Unset => Value::Unset,
        };
        values.iter().map(attached).collect()
    }
}

/// Keeps what is hashed, for a digest of 128 bits.
#[derive(Default)]
struct Hashed(Vec<u8>);

impl Hasher for Hashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        tilescope_simd::digest(&self.0, 0) as u64
    }
}

/// What a task did.
struct Record {
    /// For each of its tensors, the pages that it wrote.
    pages: Vec<Vec<(usize, Page)>>,
    results: Vec<Portable>,
    steps: u64,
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
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many tasks were met, and how many of those differ.
    pub fn counts(&self) -> (usize, usize) {
        let shelf = self.shelf();
        (shelf.asked, shelf.records.len())
    }

    fn find(&self, key: u128) -> Option<Arc<Record>> {
        let mut shelf = self.shelf();
        shelf.asked += 1;
        shelf.records.entry(key).or_default().clone()
    }

    fn keep(&self, key: u128, mut record: Record) {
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

impl Interpreter<'_, '_> {
    /// Runs a task, unless an earlier run has. `code` is its fingerprint, and `inputs` are all that it is given.
    pub(super) async fn once(
        &self,
        code: u128,
        blocks: Option<i64>,
        inputs: &[Value],
        task: Running<'_, Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let Some(Reuse { records, takes_over }) = self.reuse else { return task.await };
        let mut tensors = Tensors::default();
        inputs.iter().for_each(|input| tensors.add(input));
        let Some(given) = tensors.detach(inputs).zip(tensors.each(|_, pages| pages.digest())) else {
            return task.await;
        };
        let mut hashed = Hashed::default();
        (code, blocks, given).hash(&mut hashed);
        let key = tilescope_simd::digest(&hashed.0, 0);

        if let Some(record) = records.find(key).filter(|_| takes_over) {
            tensors.each(|position, pages| {
                record.pages[position].iter().for_each(|(number, page)| pages.replace(*number, page.clone()));
            });
            return self.spend(record.steps, 0).map(|()| tensors.attach(&record.results));
        }
        // It waits for no other task. So no other rank gets a turn before it ends, and all new pages are its own.
        let steps_before = self.steps();
        let results = self.scheduler.run(task)?;
        if let Some((pages, kept)) = tensors.each(|_, pages| pages.settle()).zip(tensors.detach(&results)) {
            records.keep(key, Record { pages, results: kept, steps: self.steps() - steps_before });
        }
        Ok(results)
    }
}
