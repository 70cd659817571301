//! Joins what a build's tasks touch with the order that its run gave them, and with their times.

use std::collections::BTreeMap;
use tilescope_ir::Program;
use tilescope_model::FunctionId;
use tilescope_model::kernel_names::without_spmd;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::graph::{Reach, TaskName};
use tilescope_analysis::passes::Kernel;
use tilescope_ir::Attributes;
use tilescope_model::kernel_names::is_part;
use tilescope_model::wording::{counted, grouped, listed};
use tilescope_model::{BuildPlace, Code, Evidence, Finding, Job, Provenance};
use tilescope_semantics::races::{self, Access, DeviceOrder, Record};
use ts_rs::TS;

use super::saved_calls::{add_saved_call, note_about};
use super::snapshots::{no_snapshots, settings_of};
use crate::{InputQuery, Reply, RequestError, RunEntry, Workspace};

/// Of the pairs of tasks that a race lists.
const MAX_PAIRS: usize = 100;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Races {
    pub name: String,
    pub build: String,
    pub tasks: usize,
    pub races: Vec<Race>,
    /// Why there may be more races than these.
    pub unchecked: Option<String>,
    pub traffic: Vec<Traffic>,
    /// The integer inputs that were generated, on which addresses and counts may depend.
    pub generated: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Race {
    pub tensor: String,
    /// Each of these has the one that was submitted first, and the other.
    pub functions: [String; 2],
    pub accesses: [&'static str; 2],
    /// In the last snapshot.
    pub lines: [u32; 2],
    pub count: usize,
    pub pairs: Vec<[TaskName; 2]>,
    /// If the blocks of one task race, two of those blocks. Each pair then has one task twice.
    pub blocks: Option<[usize; 2]>,
    pub bytes: u64,
}

/// Between a function's tasks and global memory.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Traffic {
    pub function: String,
    /// Its rows in the table of functions.
    pub rows: Vec<String>,
    pub tasks: usize,
    pub read_bytes: u64,
    pub written_bytes: u64,
    /// Over the total time of its slices, so for one core.
    pub gb_per_s: Option<f64>,
}

/// Tasks are listed as they were submitted, which is how the program runs here.
fn require_same_tasks(record: &Record, reach: &Reach) -> Result<(), String> {
    if record.tasks.len() != reach.tasks.len() {
        return Err(format!(
            "the build submits {}, and the graph has {}",
            counted(record.tasks.len(), "task"),
            grouped(reach.tasks.len() as u64)
        ));
    }
    // A graph with no name map has numbers, each of which must stand for one function.
    let mut known = BTreeMap::new();
    let found =
        record.tasks.iter().zip(&reach.tasks).find(|&(own, listed)| match FunctionId::is_stand_in(&listed.name) {
            true => *known.entry(&listed.name).or_insert(without_spmd(&own.function)) != without_spmd(&own.function),
            false => !is_part(&listed.name, &own.function),
        });
    found.map_or(Ok(()), |(own, listed)| {
        Err(format!(
            "the graph's task {} is `{}`, where the build submits `{}`",
            listed.label, listed.name, own.function
        ))
    })
}

fn described(race: races::Race, reach: &Reach) -> Race {
    let verb = |access| match access {
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Add => "adds to",
    };
    Race {
        tensor: race.tensor,
        functions: race.sides.each_ref().map(|it| without_spmd(&it.function).to_owned()),
        accesses: race.sides.each_ref().map(|it| verb(it.access)),
        lines: race.sides.each_ref().map(|it| it.place.line),
        count: race.pairs.len(),
        pairs: race.pairs.iter().take(MAX_PAIRS).map(|pair| pair.map(|it| reach.tasks[it].clone())).collect(),
        blocks: race.blocks.map(|blocks| blocks.map(|block| block as usize)),
        bytes: race.bytes,
    }
}

/// A run on this CPU orders every two tasks that share bytes, whatever the program says, so its graph proves nothing.
/// Gives the races that the device would have, or why that cannot be told. `source` is the first snapshot.
fn races_on_device(record: &Record, reach: &Reach, source: &Program) -> Result<Vec<races::Race>, String> {
    let words = || source.functions.iter().filter_map(|function| function.attributes.ordered_by_hand);
    let dropping = words().find(|word| Attributes::DROPS_ORDER.contains(word));
    let by_hand = dropping.or_else(|| words().next());
    let inferred = DeviceOrder::of(record);
    let races = record.races(|a, b| dropping.is_none() && inferred.is_ordered(a, b) && reach.is_ordered(a, b));
    let (Some(word), Some(race)) = (by_hand, races.first()) else { return Ok(races) };
    let [first, second] = race.sides.each_ref().map(|side| without_spmd(&side.function));
    Err(format!(
        "`{first}` and `{second}` share bytes of `{}`, and the program orders its tasks by hand, with `{word}`. A run \
         on this CPU ignores that, so it cannot show that they are ordered.",
        race.tensor
    ))
}

fn finding(race: &Race, kernel: Kernel, stage: usize, is_cpu_run: bool) -> Finding {
    let Race { functions: [first, second], accesses: [a, b], tensor, .. } = race;
    let [earlier, later] = &race.pairs[0];
    let bytes = grouped(race.bytes);
    let several =
        |noun| if race.count > 1 { format!("{}, such as ", counted(race.count, noun)) } else { String::new() };
    let finding = if let Some([one, other]) = race.blocks {
        let message = format!(
            "The blocks of `{first}` run at the same time, and share {bytes} bytes of `{tensor}` in {}{}: block {one} \
             {a} bytes that block {other} {b}.",
            several("task"),
            earlier.label
        );
        let remedy = "Give each block its own part, add atomically, or move one of the two steps to a later task.";
        Finding::new(Code::Race, message).remedy(remedy)
    } else {
        let message = format!(
            "`{first}` {a} {bytes} bytes of `{tensor}` that `{second}` {b}, and nothing orders their tasks{}: {}{} and {}.",
            if is_cpu_run { " on the device" } else { "" },
            several("pair"),
            earlier.label,
            later.label
        );
        Finding::new(Code::Race, message).remedy(format!("Add the task of `{first}` to the `deps` of `{second}`."))
    };
    let mut tasks = Vec::from_iter(race.pairs.iter().flatten().map(|task| task.id));
    tasks.dedup();
    let finding = finding.counting(race.count).evidence(Evidence { tasks, ..Evidence::default() });
    kernel.locate(finding, BuildPlace { lines: race.lines.into(), ..kernel.place(Some(stage)) })
}

fn traffic(workspace: &Workspace, entry: &RunEntry, record: &Record) -> Vec<Traffic> {
    let mut by_function = BTreeMap::<_, Traffic>::new();
    for task in &record.tasks {
        let own = by_function.entry(without_spmd(&task.function)).or_default();
        (own.tasks, own.read_bytes, own.written_bytes) =
            (own.tasks + 1, own.read_bytes + task.read_bytes, own.written_bytes + task.written_bytes);
    }
    let mut rows = Vec::from_iter(by_function.into_iter().map(|(function, own)| {
        let timed = || {
            entry
                .function_table(workspace.palette())
                .into_iter()
                .flat_map(|it| &it.functions)
                .filter(|it| is_part(&it.label, function))
        };
        let total_us = Some(timed().map(|it| it.durations.statistics.total_us).sum::<f64>()).filter(|it| *it > 0.0);
        let gb_per_s = total_us.map(|it| (own.read_bytes + own.written_bytes) as f64 / it / 1e3);
        Traffic { function: function.into(), rows: timed().map(|it| it.label.clone()).collect(), gb_per_s, ..own }
    }));
    rows.sort_by_key(|it| std::cmp::Reverse(it.read_bytes + it.written_bytes));
    rows
}

pub(super) fn races_of(
    workspace: &Workspace,
    entry: &RunEntry,
    inputs: &InputQuery,
    job: &Job,
) -> Result<Reply<Races>, RequestError> {
    let no_build = || {
        RequestError::Unavailable(
            "this needs the run's build, compiled with `dump_passes=True`; name both folders".into(),
        )
    };
    let (build_entry, open) = workspace.build(entry.build.as_deref().ok_or_else(no_build)?)?;
    let (reach, supplied) =
        (entry.graph()?.reach().map_err(RequestError::Unavailable)?, inputs.supplied(&workspace.options)?);
    let of_kernel = |kernel: Kernel| {
        let (stage, document) = kernel.snapshots().next_back().ok_or_else(|| no_snapshots(Some(kernel)))?;
        let program = open.lowered(document);
        let mut supplied = supplied.clone();
        let saved = add_saved_call(workspace, (build_entry, kernel), &program, inputs, &mut supplied)?;
        let record = Record::of(&program, &supplied, settings_of(kernel, inputs, job))
            .map_err(|it| RequestError::Unavailable(format!("the last snapshot cannot be run: {it}")))?;
        let advice = if record.generated.is_empty() { "" } else { ", or give that run's integer inputs with --inputs" };
        require_same_tasks(&record, &reach)
            .map_err(|it| RequestError::Unavailable(format!("{it}. Name a run of this very build{advice}")))?;
        let is_cpu_run = entry.provenance() == Provenance::Cpu;
        let between_tasks = match kernel.snapshots().next() {
            Some((_, source)) if is_cpu_run => races_on_device(&record, &reach, &open.lowered(source)),
            _ => Ok(record.races(|a, b| reach.is_ordered(a, b))),
        };
        let unchecked = between_tasks.as_ref().err().cloned();
        let all = between_tasks.into_iter().flatten().chain(record.races_between_blocks());
        let races = Vec::from_iter(all.map(|race| described(race, &reach)));
        let mut findings =
            Vec::from_iter(races.iter().map(|race| finding(race, kernel, stage, is_cpu_run).in_run(&entry.name)));
        if let Some(reason) = &unchecked {
            let remedy = "Name a run from the device or its simulator, recorded with `enable_dep_gen=True`.";
            findings.push(Finding::new(Code::UncheckedOrder, reason).remedy(remedy).in_run(&entry.name));
        }
        findings.extend(saved.iter().map(|it| note_about(it).in_run(&entry.name)));
        if !record.generated.is_empty() {
            let names = listed(&Vec::from_iter(record.generated.iter().map(|it| format!("`{it}`"))), 6);
            let note = Finding::new(
                Code::GeneratedInputs,
                format!(
                    "Addresses and counts that depend on {names} come from synthetic values, and not from this run's."
                ),
            );
            findings.push(note.remedy("Give the run's own with --inputs.").in_run(&entry.name));
        }
        let (name, build, traffic) = (entry.name.clone(), open.name.clone(), traffic(workspace, entry, &record));
        let tasks = record.tasks.len();
        Ok(Reply {
            answer: Races { name, build, tasks, races, unchecked, traffic, generated: record.generated },
            findings,
        })
    };
    open.kernels().map(of_kernel).reduce(Result::or).unwrap_or_else(|| Err(no_build()))
}
