//! Compares two argument dumps of one program, and names the first tensor that differs.

use std::ops::Range;
use tilescope_model::FunctionId;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_ir::data::PagedTensor;
use tilescope_model::Job;
use tilescope_model::device::{ArgumentRecord, ArgumentRole, DumpStage, Payload};
use tilescope_semantics::{Difference, exact_difference};
use ts_rs::TS;

use super::changes::{mark_changes, ranges_of};
use crate::requests::dump::{DumpedRun, read_tensor, unnamed};
use crate::{RequestError, RunEntry, Workspace};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct DumpComparison {
    pub before: String,
    pub after: String,
    /// Whether "first" goes by the order of submission. Without a task graph, it goes by id.
    pub is_in_order: bool,
    /// These count records. One is not compared if a side lacks it or its bytes.
    pub compared: usize,
    pub differing: usize,
    pub not_compared: usize,
    pub first_different: Option<DifferentRecord>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct DifferentRecord {
    pub label: String,
    pub function: String,
    pub argument: u16,
    pub stage: DumpStage,
    pub message: String,
    /// The side before stands for the expected values. `None` if the two differ in shape, or are scalars.
    pub difference: Option<Difference>,
}

type Side<'a> = (&'a DumpedRun<'a>, &'a ArgumentRecord);

/// An `inout` may start as left-over memory, so only what the task changed on either side is compared.
fn changed_positions(sides: [Side; 2], tensors: &[PagedTensor; 2]) -> Option<Vec<Range<usize>>> {
    let count = tensors[0].count();
    let mut is_changed = vec![sides.iter().any(|(_, record)| record.role != ArgumentRole::Inout); count];
    for ((run, record), after) in sides.into_iter().zip(tensors).filter(|_| sides[0].1.role == ArgumentRole::Inout) {
        let is_earlier = |it: &&ArgumentRecord| it.is_before() && it.index == record.index && it.shape == record.shape;
        let earlier = run.dump.records_of(record.task).iter().find(is_earlier)?;
        mark_changes(&read_tensor(run.dump, earlier).ok()?, after, &mut is_changed);
    }
    Some(ranges_of(&is_changed))
}

/// `None` if they cannot be compared, and an empty message if they agree.
fn compare_records(sides: [Side; 2]) -> Option<(String, Option<Difference>)> {
    let [(_, before), (_, after)] = sides;
    let name = unnamed(before.index);
    let in_words = |record: &ArgumentRecord| match record.payload {
        Payload::Integer(value) => value.to_string(),
        Payload::Float(value) => value.to_string(),
        Payload::Bytes { .. } | Payload::Missing(_) => format!("{:?} of {}", record.shape, record.data_type),
    };
    if in_words(before) != in_words(after) {
        return Some((format!("`{name}` is {}, and was {}.", in_words(after), in_words(before)), None));
    }
    if before.is_scalar() {
        return Some(Default::default());
    }
    let [earlier, later] = sides.map(|(run, record)| read_tensor(run.dump, record).ok());
    let tensors = [earlier?, later?];
    let difference = exact_difference(&name, tensors.each_ref(), &changed_positions(sides, &tensors)?);
    Some((difference.as_ref().map(Difference::in_full).unwrap_or_default(), difference))
}

fn compare_pair(runs: [&DumpedRun; 2], job: &Job) -> Result<DumpComparison, RequestError> {
    let mut comparison = DumpComparison {
        before: runs[0].entry.name.clone(),
        after: runs[1].entry.name.clone(),
        is_in_order: runs.iter().any(|run| run.is_in_order),
        compared: 0,
        differing: 0,
        not_compared: 0,
        first_different: None,
    };
    let counts = |record: &&ArgumentRecord| !(record.is_before() && record.role == ArgumentRole::Inout);
    let leader = usize::from(!runs[0].is_in_order);
    let others = FxHashMap::from_iter(runs[1 - leader].tasks.iter().map(|task| (task.id, task)));
    job.begin("Comparing dumps", runs[leader].tasks.len() as u64);
    for task in &runs[leader].tasks {
        job.check()?;
        let other = others.get(&task.id);
        let is_named = |function: &str| !FunctionId::is_stand_in(function);
        if let Some(other) =
            other.filter(|it| it.function != task.function && is_named(&it.function) == is_named(&task.function))
        {
            let reason =
                format!("task {} runs `{}` in one and `{}` in the other", task.label, task.function, other.function);
            return Err(RequestError::Invalid(format!("the dumps are of different programs: {reason}")));
        }
        let mut records = Vec::from_iter(task.records.iter().filter(counts));
        records.sort_by_key(|record| record.stage);
        for record in records {
            let twin =
                other.and_then(|it| it.records.iter().find(|it| (it.index, it.stage) == (record.index, record.stage)));
            let Some(twin) = twin else { continue };
            let mut sides = [(runs[leader], record), (runs[1 - leader], twin)];
            sides.rotate_left(leader);
            let Some((message, difference)) = compare_records(sides) else { continue };
            comparison.compared += 1;
            if !message.is_empty() {
                comparison.differing += 1;
                let (label, function, argument) = (task.label.clone(), task.function.clone(), record.index);
                let different = DifferentRecord { label, function, argument, stage: record.stage, message, difference };
                comparison.first_different.get_or_insert(different);
            }
        }
        job.advance(1);
    }
    let most_records = runs.iter().map(|run| run.dump.records.iter().filter(counts).count()).max().unwrap_or(0);
    comparison.not_compared = most_records.saturating_sub(comparison.compared);
    Ok(comparison)
}

/// For the only dump of each side, or else for each rank and dispatch that has one on both.
pub(super) fn compare_dumps(sides: [&Workspace; 2], job: &Job) -> Result<Vec<DumpComparison>, RequestError> {
    let [before, after] =
        sides.map(|side| Vec::from_iter(side.runs.iter().filter(|entry| entry.device.dump.is_some())));
    let is_alone =
        |entry: &RunEntry, side: &[&RunEntry]| side.iter().filter(|it| it.dispatch == entry.dispatch).count() == 1;
    let mut comparisons = Vec::new();
    for old in before.iter().filter(|entry| is_alone(entry, &before)) {
        let is_pair = |new: &&&RunEntry| {
            before.len() * after.len() == 1 || (new.dispatch == old.dispatch && is_alone(new, &after))
        };
        let Some(new) = after.iter().find(is_pair) else { continue };
        let [old, new] = [old, new].map(|entry| Some(DumpedRun::new(entry, entry.device.dump.as_ref()?, Vec::new)));
        if let Some((old, new)) = old.zip(new) {
            comparisons.push(compare_pair([&old, &new], job)?);
        }
    }
    Ok(comparisons)
}
