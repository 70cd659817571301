//! Reads a capture's files, and joins them into runs.

mod companions;
mod functions;
mod name_maps;
mod pmu;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tilescope_analysis::Subject;
use tilescope_formats::pypto::{self, Timed};
use tilescope_formats::{Error, FileKind};
use tilescope_model::{Code, Finding, FunctionId, Run};

use crate::entry::GraphFile;
use crate::find::{Capture, File};
use companions::Companions;

#[derive(Debug, Default)]
pub(crate) struct Loaded {
    pub subjects: Vec<Subject>,
    pub graph: Option<Arc<GraphFile>>,
    /// The runs that it does not fit.
    pub with_foreign_graph: Vec<String>,
    /// The names for a graph without a run.
    pub graph_names: BTreeMap<FunctionId, String>,
    /// What the dispatches of one group of ranks share.
    pub group: Option<(i64, i64)>,
    pub used: Vec<PathBuf>,
    pub findings: Vec<Finding>,
    pub errors: Vec<Error>,
}

/// A file's runs or trace, with its findings.
fn read_timed(file: &File, clock_hz: Option<f64>) -> Result<(Vec<Timed>, Vec<Finding>), Error> {
    let mut findings = Vec::new();
    let timed = match file.kind {
        FileKind::SwimlaneRecords => {
            pypto::read_records(&file.source, &mut findings)?.into_iter().map(|run| Timed::Run(run.into())).collect()
        }
        FileKind::CycleLog => crate::cycles::traces(&file.source, clock_hz, &mut findings)?
            .into_iter()
            .map(|it| Timed::Trace(Box::new(it)))
            .collect(),
        _ => vec![pypto::read_trace(&file.source, &mut findings)?],
    };
    Ok((timed, findings))
}

pub(crate) fn load(capture: &Capture, clock_hz: Option<f64>) -> Loaded {
    let read_first_readable = || {
        let mut errors = Vec::new();
        let mut files = capture.timed.iter().chain(&capture.fallback);
        let read =
            files.find_map(|file| Some((file, read_timed(file, clock_hz).map_err(|error| errors.push(error)).ok()?)));
        (read, errors)
    };
    let ((read, errors), (companions, mut loaded)) = rayon::join(read_first_readable, || Companions::read(capture));
    if read.is_none() && !errors.is_empty() {
        return Loaded { errors, ..Loaded::default() };
    }
    loaded.errors.extend(errors);
    loaded.used.extend(read.as_ref().map(|(file, _)| file.source.path().to_owned()));
    let (timed, mut findings) = read.map(|(_, content)| content).unwrap_or_default();
    findings.append(&mut loaded.findings);
    let files = capture.timed.iter().chain(&capture.fallback).chain(&capture.companions);
    // The host's log is shared with runs that come later.
    let used =
        files.filter(|it| it.kind != FileKind::HostLog && loaded.used.iter().any(|path| path == it.source.path()));
    findings.extend(used.filter_map(|file| file.source.change_finding()));
    let (mut runs, has_repeats) = (Vec::new(), timed.len() > 1);
    for timed in timed {
        match timed {
            Timed::Run(run) => runs.push(*run),
            Timed::Trace(mut trace) => {
                trace.name = trace
                    .cycles
                    .as_ref()
                    .filter(|_| has_repeats)
                    .map_or(capture.name.clone(), |it| format!("{}/run{}", capture.name, it.1 + 1));
                loaded.subjects.push(Subject::Trace(trace.into()));
            }
        }
    }
    let has_epochs = runs.len() > 1;
    for run in &mut runs {
        run.name = match run.epoch.filter(|_| has_epochs) {
            Some(epoch) => format!("{}/epoch{epoch}", capture.name),
            None => capture.name.clone(),
        };
    }
    if !has_epochs {
        let name = loaded.subjects.first().map_or(&capture.name[..], Subject::name);
        findings = findings.into_iter().map(|finding| finding.in_run(name)).collect();
    }
    findings.extend(companions.complete(&mut runs, &mut loaded));
    findings.extend(runs.iter().filter(|run| run.slices.is_empty()).map(no_slices));
    loaded.subjects.extend(runs.into_iter().map(|run| Subject::Run(Arc::new(run))));
    Loaded { findings, ..loaded }
}

fn no_slices(run: &Run) -> Finding {
    Finding::new(Code::NoSlices, "No kernel ran on any core.").in_file(&run.file).in_run(&run.name)
}
