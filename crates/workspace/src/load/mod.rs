//! Reads a capture's files, and joins them into runs.

mod companions;
mod functions;
mod name_maps;
mod pmu;

use std::path::PathBuf;
use std::sync::Arc;

use tilescope_analysis::Subject;
use tilescope_formats::pypto::{self, Timed};
use tilescope_formats::{Error, FileKind};
use tilescope_model::{Code, Finding, Run, TaskTable};

use crate::find::{Capture, File};
use companions::Companions;

/// A `deps.json`, read as far as its tasks.
#[derive(Debug)]
pub(crate) struct GraphFile {
    pub file: File,
    pub tasks: TaskTable,
}

#[derive(Debug, Default)]
pub(crate) struct Loaded {
    pub subjects: Vec<Subject>,
    pub graph: Option<Arc<GraphFile>>,
    /// What the dispatches of one group of ranks share.
    pub group: Option<(i64, i64)>,
    pub used: Vec<PathBuf>,
    pub findings: Vec<Finding>,
    pub errors: Vec<Error>,
}

pub(crate) fn load(capture: &Capture) -> Loaded {
    let read_timed = || {
        let mut findings = Vec::new();
        let read = capture.timed.as_ref().map(|file| match file.kind {
            FileKind::SwimlaneRecords => pypto::read_records(&file.source, &mut findings)
                .map(|runs| runs.into_iter().map(Box::new).map(Timed::Run).collect()),
            _ => pypto::read_trace(&file.source, &mut findings).map(|timed| vec![timed]),
        });
        (read.unwrap_or(Ok(Vec::new())), findings)
    };
    let ((timed, mut findings), (companions, mut loaded)) = rayon::join(read_timed, || Companions::read(capture));
    let timed = match timed {
        Ok(timed) => timed,
        Err(error) => return Loaded { errors: vec![error], ..Loaded::default() },
    };
    findings.append(&mut loaded.findings);
    loaded.used.extend(capture.timed.iter().map(|file| file.source.path().to_owned()));
    let mut runs = Vec::new();
    for timed in timed {
        match timed {
            Timed::Run(run) => runs.push(*run),
            Timed::Trace(mut trace) => {
                trace.name.clone_from(&capture.name);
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
        findings = findings.into_iter().map(|finding| finding.in_run(&capture.name)).collect();
    }
    findings.extend(companions.complete(&mut runs, &mut loaded.used));
    findings.extend(runs.iter().filter(|run| run.slices.is_empty()).map(no_slices));
    loaded.subjects.extend(runs.into_iter().map(|run| Subject::Run(Arc::new(run))));
    Loaded { findings, ..loaded }
}

fn no_slices(run: &Run) -> Finding {
    Finding::new(Code::NoSlices, "No kernel ran on any core.").in_file(&run.file).in_run(&run.name)
}
