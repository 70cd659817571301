//! Which bytes of its tensors a replayed task writes, and with which statements.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::data::{Array, Dense, Fill, Pages, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{Diagnostic, Function, Place};

use super::arguments::Argument;
use super::noise::{Noise, Noises};
use crate::interpreter::{Site, Watcher};

/// Each byte of a tensor has a mark: one of these two, or the number of the statement that wrote it.
const UNKNOWN: u8 = 0;
const GIVEN: u8 = u8::MAX;

fn is_written(mark: u8) -> bool {
    mark != UNKNOWN && mark != GIVEN
}

#[derive(Default)]
pub(super) struct Writes<'p> {
    /// For each argument, whether the dump has its bytes from before the task.
    is_given: Vec<bool>,
    /// By storage.
    marks: FxHashMap<usize, Pages>,
    partly_unknown: FxHashSet<usize>,
    added_to: FxHashSet<usize>,
    /// From number 1 on. The last number also stands for all later statements.
    statements: Vec<Site<'p>>,
    unknown_read: Option<String>,
    hazard: Option<Diagnostic>,
    noises: Noises,
}

/// The marks of one argument, row by row.
pub(super) struct Written<'a, 'p> {
    marks: Vec<u8>,
    bits: usize,
    statements: &'a [Site<'p>],
}

impl Written<'_, '_> {
    pub fn has_any(&self) -> bool {
        self.marks.iter().any(|mark| is_written(*mark))
    }

    pub fn copy_unwritten(&self, from: &[u8], to: &mut [u8]) {
        for ((mark, from), to) in self.marks.iter().zip(from).zip(to) {
            if !is_written(*mark) {
                *to = *from;
            }
        }
    }

    /// The elements that are written, or the others.
    pub fn positions(&self, wants_written: bool) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut start = 0;
        for run in self.marks.chunk_by(|a, b| is_written(*a) == is_written(*b)) {
            if is_written(run[0]) == wants_written {
                ranges.push(start * 8 / self.bits..(start + run.len()) * 8 / self.bits);
            }
            start += run.len();
        }
        ranges
    }

    pub fn statement_at(&self, index: &[usize], extents: &[usize]) -> Option<Place> {
        let position = shape::position_of(index.iter().copied(), extents);
        let mark = *self.marks.get(position * self.bits / 8).filter(|mark| is_written(**mark) && **mark < GIVEN - 1)?;
        Some(self.statements[usize::from(mark) - 1].place())
    }
}

impl<'p> Writes<'p> {
    pub fn new(arguments: &[Argument]) -> Writes<'p> {
        let is_given = arguments.iter().map(|argument| argument.before.is_some() || argument.is_scratch());
        Writes { is_given: is_given.collect(), ..Writes::default() }
    }

    fn marks_of(&self, array: &Array) -> Vec<u8> {
        let mut marks = Vec::new();
        for run in array.region().runs() {
            let start = marks.len();
            marks.resize(start + run.len(), GIVEN);
            if let Some(pages) = self.marks.get(&array.storage.id) {
                pages.read(run.start, &mut marks[start..]);
            }
        }
        marks
    }

    fn mark(&mut self, array: &Array, mark: u8) {
        let Some(pages) = self.marks.get_mut(&array.storage.id) else { return };
        let mut bytes = Vec::new();
        for run in array.region().runs() {
            bytes.resize(run.len(), mark);
            pages.write(run.start, &bytes);
        }
    }

    fn require_known(&mut self, array: &Array) {
        if self.partly_unknown.contains(&array.storage.id) && self.marks_of(array).contains(&UNKNOWN) {
            self.unknown_read.get_or_insert_with(|| array.storage.name.clone());
        }
    }

    pub fn of(&self, array: &Array) -> Written<'_, 'p> {
        Written { marks: self.marks_of(array), bits: array.data_type.bits() as usize, statements: &self.statements }
    }

    pub fn adds_to(&self, array: &Array) -> bool {
        self.added_to.contains(&array.storage.id)
    }

    pub fn noise_of(&self, array: &Array) -> Noise {
        self.noises.of(array)
    }

    /// The name of a tensor that was read where nothing says what it held.
    pub fn unknown_read(&self) -> Option<&str> {
        self.unknown_read.as_deref()
    }

    pub fn hazard(&self) -> Option<&Diagnostic> {
        self.hazard.as_ref()
    }
}

impl<'p> Watcher<'p> for Writes<'p> {
    fn wants_values(&self) -> bool {
        false
    }

    /// The first call is the task's own, with its arguments in the dump's order.
    fn call(&mut self, _: &'p Function, arguments: &[Value], _: i64, _: bool) {
        let is_given = std::mem::take(&mut self.is_given);
        let tensors = || arguments.iter().zip(&is_given).filter_map(|(value, given)| Some((value.as_array()?, *given)));
        self.partly_unknown.extend(tensors().filter(|(_, is_given)| !is_given).map(|(array, _)| array.storage.id));
        for (array, is_given) in tensors() {
            let is_partly_unknown = self.partly_unknown.contains(&array.storage.id);
            let usual = if is_partly_unknown { UNKNOWN } else { GIVEN };
            self.marks.entry(array.storage.id).or_insert_with(|| Pages::new(Fill::of_bytes(vec![usual; 256].into())));
            if is_given && is_partly_unknown {
                self.mark(array, GIVEN);
            }
        }
    }

    fn read(&mut self, _: Site<'p>, array: &Array, _: &Dense) {
        self.noises.read(array);
        self.require_known(array);
    }

    fn write(&mut self, site: Site<'p>, array: &Array, values: &Dense, is_atomic: bool) {
        self.noises.write(site.op(), array, values.data_type, is_atomic);
        if !array.storage.is_global {
            return;
        }
        if is_atomic {
            self.require_known(array);
            self.added_to.insert(array.storage.id);
        }
        let is_same = |known: &Site| known.line() == site.line() && std::ptr::eq(known.function, site.function);
        let position = self.statements.iter().position(is_same).unwrap_or_else(|| {
            self.statements.push(site);
            self.statements.len() - 1
        });
        self.mark(array, (position + 1).min(usize::from(GIVEN - 1)) as u8);
    }

    fn end_operation(&mut self) {
        self.noises.end_operation();
    }

    fn warn(&mut self, _: Site<'p>, hazard: Diagnostic) {
        self.hazard.get_or_insert(hazard);
    }
}
