//! The cores' rows, the scheduler's rows, and the join between them.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Deserialize;
use tilescope_model::{Code, Engine, FunctionId, Handoff, RecordRef, Run, Slice, Slices, TaskId, Ticks};

use super::Epoch;
use crate::json::{Ending, Id, Int, Ints, Micros, Raw, Record, RecordError, Stop, Stream};
use crate::tally::{Fault, Tally};

const UNTIMED: Fault = Fault::invalid("slice", "left out for want of a start or an end");
const BACKWARDS: Fault = Fault::invalid("slice", "left out for ending before the start");
const NO_CORE: Fault = Fault::invalid("slice", "left out for a core id that no chip has");
const UNLISTED_CORE: Fault = Fault::invalid("slice", "on a core that `metadata.core_types` does not describe");
const BAD_HANDOFF: Fault = Fault::invalid("scheduler row", "left out for want of a dispatch before its finish");
const STRAY_HANDOFF: Fault = Fault::invalid("scheduler row", "left out for lying wholly before or after the slice");
const BAD_SETUP: Fault =
    Fault::invalid("setup time", "left out for being negative, or beginning long before the dispatch");
const EXTRA_COLUMNS: Fault = Fault { code: Code::UnknownRecords, noun: "row", fate: "with extra columns, not read" };
const REPEATED: Fault = Fault { code: Code::DuplicateRecords, noun: "slice", fate: "listed twice, and counted once" };
const NO_HANDOFF: Fault = Fault {
    code: Code::NoSchedulerRow,
    noun: "slice",
    fate: "with no scheduler row: counted in the statistics, but without dispatch and finish times",
};
const NO_SLICE: Fault = Fault {
    code: Code::DroppedRecords,
    noun: "slice",
    fate: "dispatched by the scheduler but missing from the cores' records, so counts and totals are too low",
};

/// Never the task id: one task can visit a core twice.
type JoinKey = (Epoch, u16, u64);

struct SliceRow {
    key: JoinKey,
    task: TaskId,
    start: Ticks,
    end: Ticks,
    setup: Option<u32>,
    function: Option<FunctionId>,
    handoff: Option<Handoff>,
    record: Option<RecordRef>,
}

#[derive(Deserialize)]
struct JoinedTask {
    task_id: Id,
    func_id: Option<Int>,
    core_id: Int,
    core_type: Option<String>,
    start_time_us: Micros,
    end_time_us: Micros,
    dispatch_time_us: Option<Micros>,
    finish_time_us: Option<Micros>,
    fanout: Option<Vec<Id>>,
}

#[derive(Default)]
pub(super) struct SliceRows {
    slices: Vec<SliceRow>,
    handoffs: Vec<(JoinKey, Handoff)>,
    /// The joined shape describes a core only on its slices.
    engines: BTreeMap<u16, Engine>,
    edges: Option<Vec<(TaskId, TaskId)>>,
    pub columns: usize,
    tally: Tally,
}

fn columns<const N: usize>(record: Record, layout: &str, least: usize) -> Result<Ints<N>, RecordError> {
    let row: Ints<N> = Ints::plain(Raw(record.text())).map_or_else(|| record.parse(), Ok)?;
    // The last two are times, which may be null.
    if row.length < least || row.values[..least - 2].contains(&None) {
        return Err(RecordError::new(format!("expected a row of {layout}, found {:.80}", record.text())));
    }
    Ok(row)
}

fn checked(row: SliceRow) -> Result<SliceRow, Fault> {
    if row.end < row.start { Err(BACKWARDS) } else { Ok(row) }
}

impl SliceRows {
    pub fn read_slices(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        let parse = |record: Record| {
            let row = columns::<7>(record, "core, task, register id, start and end", 5)?;
            let [core, task, register, start, end, setup, epoch] = row.values;
            let [core, task, register, start, end] = [core, task, register, start, end].map(Option::unwrap_or_default);
            let slice = || {
                checked(SliceRow {
                    key: (epoch.and_then(Int::to), core.to().ok_or(NO_CORE)?, register.0 as u64),
                    task: Id::from(task).0,
                    start: start.to_time().ok_or(UNTIMED)?,
                    end: end.to_time().ok_or(UNTIMED)?,
                    setup: setup.and_then(Int::to),
                    function: None,
                    handoff: None,
                    record: record.handle(),
                })
            };
            Ok((slice(), row.length, setup.is_some_and(|it| it.to::<u32>().is_none()), record.handle()))
        };
        stream.rows(parse, |(row, length, has_bad_setup, record)| {
            self.tally.add_many(BAD_SETUP, has_bad_setup.into(), record);
            self.columns = self.columns.max(length);
            self.tally.add_many(EXTRA_COLUMNS, usize::from(length > 7), record);
            self.add(row, record);
        })
    }

    pub fn read_handoffs(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        let parse = |record: Record| {
            let row = columns::<5>(record, "core, register id, dispatch and finish", 4)?;
            let [core, register, dispatch, finish, epoch] = row.values;
            let handoff = || {
                let handoff = Handoff { dispatch: dispatch?.to_time()?, finish: finish?.to_time()? };
                let key = (epoch.and_then(Int::to), core?.to()?, register?.0 as u64);
                (handoff.dispatch <= handoff.finish).then_some((key, handoff))
            };
            Ok(handoff().ok_or(record.handle()))
        };
        stream.rows(parse, |row| match row {
            Ok(row) => self.handoffs.push(row),
            Err(record) => self.tally.add(BAD_HANDOFF, record),
        })
    }

    pub fn read_joined(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        let parse = |record: Record| Ok((record.parse::<JoinedTask>()?, record.handle()));
        stream.rows(parse, |(task, record)| {
            if let Some(fanout) = &task.fanout {
                self.edges.get_or_insert_default().extend(fanout.iter().map(|next| (task.task_id.0, next.0)));
            }
            let handoff = task.dispatch_time_us.zip(task.finish_time_us);
            let handoff = handoff.map(|(dispatch, finish)| Handoff { dispatch: dispatch.0, finish: finish.0 });
            let row = task.core_id.to().ok_or(NO_CORE).and_then(|core| {
                self.engines.extend(task.core_type.as_deref().and_then(super::metadata::engine).map(|it| (core, it)));
                checked(SliceRow {
                    key: (None, core, task.task_id.0.0),
                    task: task.task_id.0,
                    start: task.start_time_us.0,
                    end: task.end_time_us.0,
                    setup: None,
                    function: task.func_id.and_then(Int::to).map(FunctionId),
                    // At level 1 both are written as 0.
                    handoff: handoff.filter(|it| it.finish > 0 && it.dispatch <= it.finish),
                    record,
                })
            });
            self.add(row, record);
        })
    }

    fn add(&mut self, row: Result<SliceRow, Fault>, record: Option<RecordRef>) {
        match row {
            Ok(row) => self.slices.push(row),
            Err(fault) => self.tally.add(fault, record),
        }
    }

    pub fn has_handoffs(&self) -> bool {
        !self.handoffs.is_empty()
    }

    /// Gives each slice its scheduler row, and the run a core for each slice.
    pub fn join(&mut self, expects_handoffs: bool, ending: Ending, run: &mut Run, tally: &mut Tally) {
        let has_left_out_rows = self.tally.has(Code::InvalidRecords);
        tally.absorb(std::mem::take(&mut self.tally));
        self.engines.iter().for_each(|(&core, &engine)| run.core_mut(core).engine = Some(engine));
        run.stated_edges = self.edges.take();
        let unclaimed = self.match_rows(tally);
        if ending == Ending::Complete && !has_left_out_rows {
            tally.add_many(NO_SLICE, unclaimed, None);
        }
        // The scheduler stamps a dispatch after making it, so a core can seem to receive a task a little before.
        let leeway = run.clock.ticks_from_micros(10_000.0);
        for row in &mut self.slices {
            tally.add_many(NO_HANDOFF, usize::from(expects_handoffs && row.handoff.is_none()), row.record);
            let stray = row.handoff.take_if(|it| it.dispatch - row.end > leeway || it.finish < row.start);
            tally.add_many(STRAY_HANDOFF, stray.is_some().into(), row.record);
            let early = row.setup.take_if(|&mut setup| {
                row.handoff.is_some_and(|it| it.dispatch - row.start + Ticks::from(setup) > leeway)
            });
            tally.add_many(BAD_SETUP, early.is_some().into(), row.record);
            tally.add_many(UNLISTED_CORE, usize::from(run.core_mut(row.key.1).engine.is_none()), row.record);
        }
    }

    /// Merges both lists in order of key and time. Returns how many scheduler rows found no slice.
    fn match_rows(&mut self, tally: &mut Tally) -> usize {
        let mut handoffs = std::mem::take(&mut self.handoffs);
        handoffs.par_sort_by_key(|(key, handoff)| (*key, handoff.dispatch));
        handoffs.dedup();
        let identity = |row: &SliceRow| (row.key, row.start, row.end, row.task);
        let mut order: Vec<usize> = (0..self.slices.len()).collect();
        order.par_sort_by_key(|&index| identity(&self.slices[index]));
        let (mut next, mut claimed, mut previous) = (0, 0, None);
        let mut is_repeat = vec![false; order.len()];
        for index in order {
            let row = &mut self.slices[index];
            if previous.replace(identity(row)) == Some(identity(row)) {
                is_repeat[index] = true;
                tally.add(REPEATED, row.record);
                continue;
            }
            // A register id comes round again in a long run; the slice's row is the last one dispatched before it.
            let is_due = |at: usize| handoffs.get(at).is_some_and(|it| (it.0, it.1.dispatch) <= (row.key, row.start));
            while handoffs.get(next).is_some_and(|it| it.0 < row.key) || is_due(next + 1) {
                next += 1;
            }
            if let Some(&(_, handoff)) = handoffs.get(next).filter(|it| it.0 == row.key) {
                row.handoff = Some(handoff);
                (next, claimed) = (next + 1, claimed + 1);
            }
        }
        let mut is_repeat = is_repeat.into_iter();
        self.slices.retain(|_| is_repeat.next() == Some(false));
        handoffs.len() - claimed
    }

    pub fn epochs(&self) -> impl Iterator<Item = Epoch> + '_ {
        self.slices.chunk_by(|a, b| a.key.0 == b.key.0).map(|rows| rows[0].key.0)
    }

    pub fn by_epoch(self) -> BTreeMap<Epoch, Slices> {
        let mut epochs: BTreeMap<Epoch, Slices> = BTreeMap::new();
        for SliceRow { key: (epoch, core, _), task, start, end, setup, function, handoff, .. } in self.slices {
            epochs.entry(epoch).or_default().push(Slice { core, task, function, start, end, setup, handoff });
        }
        epochs
    }
}
