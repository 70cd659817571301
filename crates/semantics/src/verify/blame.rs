//! Finds the statement at fault, by running a wrong snapshot beside a right run and comparing what each value hashes to.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::data::{Array, Dense, Region, Rounding};
use tilescope_ir::{Function, Place, Program};

use super::cases::Case;
use super::results::Results;
use crate::compare::Difference;
use crate::interpreter::{Interpreter, Mode, Settings, Site, Watcher};

#[derive(Clone, Debug)]
pub enum Blame {
    /// The first statement on the way to the wrong element whose value the snapshot before never had.
    Value(Place),
    /// A statement reads other bytes than it would by value.
    Overwritten { reader: Place, operand: Option<String>, writer: Option<Place> },
    /// A statement reads bytes that its operand never reached, since that lies elsewhere.
    Unmoved { reader: Place, operand: Option<String>, producer: Place },
    /// Nothing writes the wrong element.
    Unwritten,
}

#[derive(Clone, Copy)]
pub(super) struct Trial<'p> {
    pub program: &'p Program,
    pub function: &'p Function,
    pub case: &'p Case,
    pub settings: Settings<'p>,
}

impl<'p> Trial<'p> {
    fn watched<W: Watcher<'p>>(self, mode: Mode, mut watcher: W) -> Option<W> {
        let inputs = self.case.inputs_for(self.function).ok()?;
        Interpreter::new(self.program, mode, self.settings, &mut watcher)
            .run(self.function, &inputs, self.case.blocks)
            .ok()?;
        Some(watcher)
    }
}

/// Of the valid part, whatever its shape. `None` if that holds a NaN, which may stand for any bytes.
fn fingerprint(dense: &Dense) -> Option<u64> {
    let mut bytes = Vec::new();
    for value in dense.clone().valid_part().elements.iter() {
        if value.is_nan() {
            return None;
        }
        bytes.extend(value.to_le_bytes());
    }
    Some(tilescope_simd::digest(&bytes, 0) as u64)
}

/// What a statement reads in a run by value.
struct Read<'p> {
    fingerprint: u64,
    /// In memory two operands may have one address, and by value none have.
    operand: Option<&'p str>,
    producer: Option<Write<'p>>,
}

#[derive(Clone)]
struct Write<'p> {
    /// How many writes the run had made by then.
    turn: usize,
    site: Site<'p>,
    region: Region,
}

#[derive(Default)]
struct Seen<'p> {
    /// One that may stand for any bytes is `None`.
    reads: Vec<Option<Read<'p>>>,
    /// By storage, its last write.
    producers: FxHashMap<usize, Write<'p>>,
    turn: usize,
    operands: FxHashMap<(usize, usize), &'p str>,
    values: FxHashSet<u64>,
}

impl<'p> Watcher<'p> for Seen<'p> {
    fn operand(&mut self, name: &'p str, array: &Array) {
        self.operands.insert((array.storage.id, array.offset), name);
    }

    fn read(&mut self, _: Site<'p>, array: &Array, dense: &Dense) {
        let print = fingerprint(dense);
        let is_defined = array.data_type.is_float() || !array.storage.starts_undefined.get();
        let operand = self.operands.get(&(array.storage.id, array.offset)).copied();
        let producer = self.producers.get(&array.storage.id).filter(|write| write.region.overlaps(&array.region()));
        let read = print.map(|fingerprint| Read { fingerprint, operand, producer: producer.cloned() });
        self.reads.push(read.filter(|_| is_defined));
        self.values.extend(print);
    }

    fn write(&mut self, site: Site<'p>, array: &Array, dense: &Dense, _: bool) {
        self.turn += 1;
        self.producers.insert(array.storage.id, Write { turn: self.turn, site, region: array.region() });
        self.values.extend(fingerprint(&as_stored(array, dense)));
        self.operands.clear();
    }
}

fn as_stored(array: &Array, dense: &Dense) -> Dense {
    dense.holding(dense.elements.cast(array.data_type, Rounding::Even))
}

struct Overwrites<'p> {
    by_value: std::vec::IntoIter<Option<Read<'p>>>,
    /// The last write of each statement to each place.
    writes: FxHashMap<(usize, usize, u32), Write<'p>>,
    turn: usize,
    found: Option<Blame>,
}

impl<'p> Watcher<'p> for Overwrites<'p> {
    fn read(&mut self, site: Site<'p>, array: &Array, dense: &Dense) {
        let Some(wanted) = self.by_value.next().flatten().filter(|_| self.found.is_none()) else { return };
        if fingerprint(dense) == Some(wanted.fingerprint) {
            return;
        }
        let region = array.region();
        let writes_here = || self.writes.values().filter(|write| write.region.overlaps(&region));
        let has_arrived = |producer: &Write| {
            writes_here().any(|write| write.site.line() == producer.site.line() && write.turn >= producer.turn)
        };
        let (reader, operand) = (site.place(), wanted.operand.map(str::to_owned));
        self.found = Some(match wanted.producer {
            Some(producer) if !has_arrived(&producer) => {
                Blame::Unmoved { reader, operand, producer: producer.site.place() }
            }
            _ => {
                let writer = writes_here().max_by_key(|write| write.turn);
                Blame::Overwritten { reader, operand, writer: writer.map(|write| write.site.place()) }
            }
        });
    }

    fn write(&mut self, site: Site<'p>, array: &Array, _: &Dense, _: bool) {
        self.turn += 1;
        self.spoil(site, array);
    }

    fn spoil(&mut self, site: Site<'p>, array: &Array) {
        if self.found.is_none() {
            let write = Write { turn: self.turn, site, region: array.region() };
            self.writes.insert((array.storage.id, array.offset, site.line()), write);
        }
    }
}

/// A value that the right run never had is suspect, and so is all that follows from it until a known one comes out.
/// That clears the partial sums of a product that a pass has cut into steps.
struct Novelties<'p> {
    known: FxHashSet<u64>,
    suspects: FxHashMap<usize, (usize, Site<'p>)>,
    pending: Option<(usize, Site<'p>)>,
    turn: usize,
    /// The storage and address of the wrong element.
    wrong: (usize, usize),
    found: Option<(usize, Site<'p>)>,
}

impl<'p> Watcher<'p> for Novelties<'p> {
    fn read(&mut self, _: Site<'p>, array: &Array, dense: &Dense) {
        let suspect = self
            .suspects
            .get(&array.storage.id)
            .filter(|_| !fingerprint(dense).is_some_and(|it| self.known.contains(&it)));
        self.pending = self.pending.into_iter().chain(suspect.copied()).min_by_key(|it| it.0);
    }

    fn write(&mut self, site: Site<'p>, array: &Array, dense: &Dense, _: bool) {
        self.turn += 1;
        let is_known = fingerprint(&as_stored(array, dense)).is_some_and(|it| self.known.contains(&it));
        let suspect = self.pending.take().filter(|_| !is_known).unwrap_or((self.turn, site));
        if !is_known {
            self.suspects.entry(array.storage.id).or_insert(suspect);
        }
        if array.storage.id == self.wrong.0 && array.region().runs().any(|it| it.contains(&self.wrong.1)) {
            self.found = Some(suspect);
        }
    }

    fn end_operation(&mut self) {
        self.pending = None;
    }
}

pub(super) fn in_memory(wrong: Trial, mode: Mode) -> Option<Blame> {
    let by_value = wrong.watched(Mode::Value, Seen::default())?.reads.into_iter();
    wrong.watched(mode, Overwrites { by_value, writes: Default::default(), turn: 0, found: None })?.found
}

pub(super) fn by_value<'p>(right: Trial<'p>, wrong: Trial<'p>, difference: &Difference) -> Option<Blame> {
    // A run that takes tasks over numbers its storages differently.
    let element = Results::of(wrong.program, wrong.function, wrong.case, Mode::Value, wrong.settings, None)
        .ok()?
        .address_of(difference);
    let known = right.watched(Mode::Value, Seen::default())?.values;
    let watcher =
        Novelties { known, suspects: Default::default(), pending: None, turn: 0, wrong: element, found: None };
    Some(wrong.watched(Mode::Value, watcher)?.found.map_or(Blame::Unwritten, |it| Blame::Value(it.1.place())))
}
