//! Joins what a build's tasks touch with the order that its run gave them, and with their times.

use std::collections::BTreeMap;

use serde::Serialize;
use tilescope_analysis::graph::{Reach, TaskName};
use tilescope_analysis::passes::Kernel;
use tilescope_model::wording::{counted, grouped, listed};
use tilescope_model::{BuildPlace, Code, Evidence, Finding};
use tilescope_semantics::races::{self, Access, Record};
use ts_rs::TS;

use super::joins::is_part;
use super::verifying::{Verified, VerifyQuery, snapshots_of};
use crate::entry::Entry;
use crate::{InputQuery, QueryError, Workspace};

/// Of the pairs of tasks that a race lists.
const MOST_PAIRS: usize = 100;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Races {
    pub name: String,
    pub build: String,
    pub tasks: usize,
    pub races: Vec<Race>,
    pub traffic: Vec<Traffic>,
    /// The integer inputs that were generated, on which addresses and counts may depend.
    pub generated: Vec<String>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Race {
    pub tensor: String,
    /// Each of these has the one that was submitted first, and the other.
    pub functions: [String; 2],
    pub accesses: [&'static str; 2],
    /// In the last snapshot.
    pub lines: [u32; 2],
    pub count: usize,
    pub pairs: Vec<[TaskName; 2]>,
    pub bytes: u64,
}

/// Between a function's tasks and global memory.
#[derive(Clone, Debug, Default, Serialize, TS)]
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

fn plain_name(function: &str) -> &str {
    function.strip_suffix("_spmd").unwrap_or(function)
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
        record.tasks.iter().zip(&reach.tasks).find(|&(own, listed)| match listed.name.starts_with("function ") {
            true => *known.entry(&listed.name).or_insert(plain_name(&own.function)) != plain_name(&own.function),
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
        functions: race.sides.each_ref().map(|it| plain_name(&it.function).to_owned()),
        accesses: race.sides.each_ref().map(|it| verb(it.access)),
        lines: race.sides.each_ref().map(|it| it.place.line),
        count: race.pairs.len(),
        pairs: race.pairs.iter().take(MOST_PAIRS).map(|pair| pair.map(|it| reach.tasks[it].clone())).collect(),
        bytes: race.bytes,
    }
}

fn finding(race: &Race, kernel: Kernel, stage: usize) -> Finding {
    let (Race { functions: [first, second], accesses: [a, b], tensor, .. }, [earlier, later]) = (race, &race.pairs[0]);
    let pairs = format!(
        "{}{} and {}",
        if race.count > 1 { format!("{}, such as ", counted(race.count, "pair")) } else { String::new() },
        earlier.label,
        later.label
    );
    let message = format!(
        "`{first}` {a} {} bytes of `{tensor}` that `{second}` {b}, and nothing orders their tasks: {pairs}.",
        grouped(race.bytes)
    );
    let evidence = Evidence { tasks: race.pairs.iter().flatten().map(|it| it.id).collect(), ..Evidence::default() };
    let finding = Finding::new(Code::Race, message)
        .counting(race.count)
        .evidence(evidence)
        .remedy(format!("Add the task of `{first}` to the `deps` of `{second}`."));
    kernel.locate(finding, BuildPlace { lines: race.lines.into(), ..kernel.place(Some(stage)) })
}

impl Workspace {
    fn traffic(&self, entry: &Entry, record: &Record) -> Vec<Traffic> {
        let mut by_function = BTreeMap::<_, Traffic>::new();
        for task in &record.tasks {
            let own = by_function.entry(plain_name(&task.function)).or_default();
            (own.tasks, own.read_bytes, own.written_bytes) =
                (own.tasks + 1, own.read_bytes + task.read_bytes, own.written_bytes + task.written_bytes);
        }
        let mut rows = Vec::from_iter(by_function.into_iter().map(|(function, own)| {
            let timed = || {
                entry
                    .function_table(self.palette())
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

    pub(crate) fn races_of(&self, entry: &Entry, inputs: &InputQuery) -> Result<Races, QueryError> {
        let no_build = || {
            QueryError::Unavailable(
                "this needs the run's build, compiled with `dump_passes=True`; name both folders".into(),
            )
        };
        let open = self.build(entry.build.as_deref().ok_or_else(no_build)?)?.1;
        let (reach, supplied) = (
            entry.graph()?.reach().map_err(QueryError::Unavailable)?,
            inputs.supplied(&self.options).map_err(|it| QueryError::Invalid(it.to_string()))?,
        );
        let of_kernel = |kernel: Kernel| {
            let (stage, document) = snapshots_of(kernel)?.pop().ok_or_else(no_build)?;
            let program = open.program(document).unwrap_or_default();
            let record = Record::of(&program, &supplied, inputs.limits)
                .map_err(|it| QueryError::Unavailable(format!("the last snapshot cannot be run: {it}")))?;
            let advice =
                if record.generated.is_empty() { "" } else { ", or give that run's integer inputs with --inputs" };
            require_same_tasks(&record, &reach)
                .map_err(|it| QueryError::Unavailable(format!("{it}. Name a run of this very build{advice}")))?;
            let races =
                Vec::from_iter(record.races(|a, b| reach.is_ordered(a, b)).into_iter().map(|it| described(it, &reach)));
            let mut findings = Vec::from_iter(races.iter().map(|it| finding(it, kernel, stage).in_run(&entry.name)));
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
            let (name, build, traffic) = (entry.name.clone(), open.name.clone(), self.traffic(entry, &record));
            Ok(Races { name, build, tasks: record.tasks.len(), races, traffic, generated: record.generated, findings })
        };
        open.kernels().map(of_kernel).reduce(Result::or).unwrap_or_else(|| Err(no_build()))
    }

    pub fn races(&self, run: Option<&str>, query: &VerifyQuery) -> Result<Verified, QueryError> {
        let reason = "races need a run's `deps.json` beside the build; record with `enable_dep_gen=True`";
        let entries = Vec::from_iter(
            self.select(run)
                .or_else(|it| if run.is_some() { Err(it) } else { Ok(Vec::new()) })?
                .into_iter()
                .filter(|it| it.info().has_graph),
        );
        let runs: Vec<Races> =
            entries.into_iter().map(|it| self.races_of(it, &query.inputs)).collect::<Result<_, _>>()?;
        let findings = crate::studies::ranked(runs.iter().flat_map(|it| it.findings.clone()).collect());
        if runs.is_empty() {
            Err(QueryError::Unavailable(reason.into()))
        } else {
            Ok(Verified { runs, findings, ..Verified::default() })
        }
    }
}
