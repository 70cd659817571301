//! `deps.json`: the tasks that a program submitted.

use serde::Deserialize;
use tilescope_model::{Code, Direction, Finding, FunctionId, Kernels, Task, TaskTable};

use crate::json::{self, Ending, Id, Int, Ints, Raw, Record, Stop, split_each, split_fields};
use crate::tally::{Fault, Tally};
use crate::{Result, Source};

const REPEATED: Fault =
    Fault { code: Code::DuplicateRecords, noun: "task", fate: "left out for having the id of an earlier one" };

/// Only tensors are listed, so their indexes may skip. One that skips more has no known direction, and proves nothing.
const MAX_SCALARS: usize = 255;

#[derive(Deserialize)]
#[serde(expecting = "a task")]
struct RawTask<'a> {
    task_id: Id,
    scope: Option<&'a str>,
    kernel_ids: Option<Ints<3>>,
    block_num: Option<Int>,
    early_dispatch: Option<bool>,
    #[serde(borrow)]
    args: Option<Vec<RawArgument<'a>>>,
}

impl<'a> RawTask<'a> {
    fn split(record: Record<'a>) -> Option<RawTask<'a>> {
        let mut id = None;
        let (mut scope, mut kernel_ids, mut block_num, mut early_dispatch, mut args) = Default::default();
        split_fields(record.text(), |key, value| {
            match key {
                "task_id" => id = Some(Int::plain(value?)?.into()),
                "scope" => scope = Some(string(value?)?),
                "kernel_ids" => kernel_ids = Some(Ints::plain(value?)?),
                "block_num" => block_num = Some(Int::plain(value?)?),
                "early_dispatch" => early_dispatch = Some(value?.0.parse().ok()?),
                "args" => args = Some(RawArgument::split(value?)?),
                _ => {}
            }
            Some(())
        })?;
        Some(RawTask { task_id: id?, scope, kernel_ids, block_num, early_dispatch, args })
    }
}

fn string(value: Raw<'_>) -> Option<&str> {
    value.0.strip_prefix('"')?.strip_suffix('"')
}

#[derive(Default, Deserialize)]
struct RawArgument<'a> {
    idx: Option<Int>,
    #[serde(rename = "type")]
    direction: Option<&'a str>,
}

impl<'a> RawArgument<'a> {
    fn split(list: Raw<'a>) -> Option<Vec<RawArgument<'a>>> {
        let mut arguments: Vec<RawArgument> = Vec::new();
        split_each(list, |position, key, value| {
            arguments.resize_with(position + 1, RawArgument::default);
            match key {
                "idx" => arguments[position].idx = Some(Int::plain(value?)?),
                "type" => arguments[position].direction = Some(string(value?)?),
                _ => {}
            }
            Some(())
        })?;
        Some(arguments)
    }
}

fn directions(arguments: &[RawArgument]) -> Vec<Direction> {
    let mut directions = Vec::with_capacity(arguments.len());
    for (position, argument) in arguments.iter().enumerate() {
        let index = argument.idx.and_then(Int::to::<u16>).map_or(position, usize::from);
        if index > position + MAX_SCALARS {
            continue;
        }
        directions.resize(directions.len().max(index + 1), Direction::Other);
        directions[index] = match argument.direction {
            Some("INOUT") => Direction::InOut,
            Some("OUTPUT_EXISTING") => Direction::OutputExisting,
            _ => Direction::Other,
        };
    }
    directions
}

/// Reads as far as the end of the task list, which is all that naming slices takes.
pub fn read_tasks(source: &Source, findings: &mut Vec<Finding>) -> Result<TaskTable> {
    let mut table = TaskTable::default();
    let mut tally = Tally::default();
    let mut is_graph = false;
    // Only a file that ends as a whole one does is spared a look at the rest.
    let seems_whole = source.plain_tail().is_some_and(|tail| tail.ends_with(b"}]}") || tail.ends_with(b"[]}"));
    let mut has_all_tasks = false;
    let parse = |record: Record| {
        let raw = RawTask::split(record).map_or_else(|| record.parse(), Ok)?;
        let task = Task {
            id: raw.task_id.0,
            kernels: raw.kernel_ids.map(|ids| Kernels(ids.values.map(|id| id?.to().map(FunctionId)))),
            blocks: raw.block_num.and_then(Int::to),
            early_dispatch: raw.early_dispatch,
            manual_scope: raw.scope == Some("manual"),
            record: record.handle(),
        };
        Ok((task, directions(&raw.args.unwrap_or_default())))
    };
    let ending = json::read_document(source, findings, |stream| {
        stream.object(|stream, key| {
            is_graph |= matches!(key, "tasks" | "edges");
            match key {
                "runtime" => {
                    stream.value::<Option<String>>().map(|it| table.id_layout = it.as_deref().map(super::id_layout))
                }
                "tasks" => {
                    stream.rows(parse, |(task, directions)| {
                        tally.add_many(REPEATED, usize::from(!table.insert(task, &directions)), task.record)
                    })?;
                    has_all_tasks = true;
                    if seems_whole { Err(Stop::Enough) } else { Ok(()) }
                }
                _ => stream.skip(),
            }
        })
    })?;
    if !is_graph {
        return Err(source.error(ending.explain("it has neither `tasks` nor `edges`")));
    }
    tally.report(source, findings);
    table.incomplete = ending == Ending::CutOff && !has_all_tasks;
    Ok(table)
}
