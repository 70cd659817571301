//! For the requests that give an answer for each run.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_model::{Code, Finding, Job, Provenance, ranked};
use ts_rs::TS;

use crate::{Reply, RequestError, RunEntry, Workspace};

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct Rows {
    /// Only this run, or those below it (`rank0` for `rank0/d1`)
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// The most rows in each list [default: 10; with --json, all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
}

impl Rows {
    /// As the window asks about each run.
    pub(super) fn of_each_run(workspace: &Workspace, top: Option<usize>) -> impl Iterator<Item = Rows> {
        workspace.runs.iter().map(move |run| Rows { run: Some(run.name.clone()), top })
    }

    pub fn limit(&self) -> usize {
        self.top.unwrap_or(usize::MAX)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct PerRun<T> {
    pub runs: Vec<OfRun<T>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct OfRun<T> {
    pub name: String,
    pub provenance: Provenance,
    #[serde(flatten)]
    pub answer: T,
}

/// It fails only if no run can answer. A run that cannot, beside others that can, gets a note.
pub(super) fn answer_each<T>(
    workspace: &Workspace,
    rows: &Rows,
    job: &Job,
    answer: impl Fn(&RunEntry, &mut Vec<Finding>) -> Result<T, RequestError>,
) -> Result<Reply<PerRun<T>>, RequestError> {
    // It must not first be made within a thread pool's task.
    workspace.palette();
    let entries = workspace.select_runs(rows.run.as_deref())?;
    let mut runs = Vec::new();
    let mut findings = workspace.input_findings.clone();
    let mut first_failure = None;
    job.begin("Analysing runs", entries.len() as u64);
    for entry in entries {
        job.check()?;
        match answer(entry, &mut findings) {
            Ok(answer) => runs.push(OfRun { name: entry.name.clone(), provenance: entry.provenance(), answer }),
            Err(reason) => {
                if !entry.is_trace() {
                    let message = format!("{} is left out: {reason}.", entry.name);
                    findings.push(Finding::new(Code::NotAnalysed, message).in_run(&entry.name));
                }
                first_failure.get_or_insert(reason);
            }
        }
        findings.extend(entry.graph_findings());
        job.advance(1);
    }
    match first_failure {
        Some(reason) if runs.is_empty() => Err(reason),
        _ => Ok(Reply { answer: PerRun { runs }, findings: ranked(findings) }),
    }
}

pub(super) fn needs_level_two(entry: &RunEntry, what: &str) -> Option<Finding> {
    let run = entry.run().filter(|run| run.slices.handoff.iter().all(Option::is_none))?;
    let finding = Finding::new(
        Code::LevelTooLow,
        format!("{what} needs dispatch and finish times, which collection level 2 adds."),
    );
    Some(finding.in_run(&run.name).in_file(&run.file).remedy("Record with `enable_chip_swimlane=2` or higher."))
}
