//! Tells which runs are not all there. Such a run looks faster than it was.

use std::collections::BTreeMap;

use tilescope_model::{Code, Finding, Run, TaskTable};

use crate::RunEntry;

/// What reading the files showed.
pub(super) struct Faults<'a> {
    by_file: BTreeMap<&'a str, &'static str>,
    runs_unlike_their_graphs: Vec<&'a str>,
}

impl<'a> Faults<'a> {
    pub fn new(findings: impl IntoIterator<Item = &'a Finding>) -> Faults<'a> {
        let mut faults = Faults { by_file: BTreeMap::new(), runs_unlike_their_graphs: Vec::new() };
        for finding in findings {
            if let (Some(reason), Some(location)) = (reason_for(finding.code), &finding.location) {
                faults.by_file.entry(&location.file).or_insert(reason);
            }
            if finding.code == Code::DepsMismatch {
                faults.runs_unlike_their_graphs.extend(finding.run.as_deref());
            }
        }
        faults
    }

    /// Why the run is incomplete, if it is.
    pub fn of(&self, entry: &RunEntry) -> Option<&'static str> {
        if let Some(reason) = self.by_file.get(entry.file()?.display().to_string().as_str()) {
            return Some(reason);
        }
        let (run, graph) = entry.run().zip(entry.graph_file.as_ref())?;
        let stopped_early = self.runs_unlike_their_graphs.contains(&entry.name.as_str())
            && run.slices.len() < expected_slices(run, &graph.tasks);
        stopped_early.then_some("it has fewer slices than its task graph calls for")
    }
}

/// Why not all of a file was read, whatever kind of file it is.
pub(super) fn damage_of(code: Code) -> Option<&'static str> {
    match code {
        Code::CutOff => Some("its file is cut off"),
        Code::ChangedWhileRead => Some("its file changed while it was read"),
        Code::InvalidRecords => Some("some of its records could not be used"),
        _ => None,
    }
}

fn reason_for(code: Code) -> Option<&'static str> {
    match code {
        Code::DroppedRecords | Code::ProbesOverflowed => Some("records were dropped"),
        Code::UnfinishedSlices => Some("some of its slices never ended"),
        Code::NoSlices => Some("it has no slices"),
        other => damage_of(other),
    }
}

fn expected_slices(run: &Run, tasks: &TaskTable) -> usize {
    let skipped = rustc_hash::FxHashSet::from_iter(&run.skipped_tasks);
    let submitted = tasks.tasks().iter().filter(|task| !skipped.contains(&task.id));
    submitted.filter_map(|task| Some(task.blocks.unwrap_or(1) as usize * task.kernels?.width())).sum()
}
