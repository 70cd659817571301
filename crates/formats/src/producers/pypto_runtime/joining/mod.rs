//! Reads the files of one run, and joins them.

mod companions;
mod functions;
mod name_maps;
mod pmu;

use tilescope_model::{Code, Finding, Run};

use super::kinds::{HOST_LOG, RECORDS};
use super::records::read_records;
use super::trace::read_trace;
use crate::Result;
use crate::producer::{File, RunContent, RunFiles, Timed};
use companions::Companions;

/// A file's runs or trace, with its findings.
fn read_timed(file: &File) -> Result<(Vec<Timed>, Vec<Finding>)> {
    let mut findings = Vec::new();
    let timed = if file.kind == &RECORDS {
        read_records(&file.source, &mut findings)?.into_iter().map(|run| Timed::Run(run.into())).collect()
    } else {
        vec![read_trace(&file.source, &mut findings)?]
    };
    Ok((timed, findings))
}

fn read_first_readable(files: &RunFiles) -> RunContent {
    let mut content = RunContent::default();
    for file in files.timed.iter().chain(&files.fallback) {
        match read_timed(file) {
            Ok((timed, findings)) => return RunContent { timed, findings, used: vec![file.path().into()], ..content },
            Err(error) => content.errors.push(error),
        }
    }
    content
}

pub fn read_run(files: &RunFiles) -> RunContent {
    let (main, (companions, mut content)) = rayon::join(|| read_first_readable(files), || Companions::read(files));
    if main.used.is_empty() && !main.errors.is_empty() {
        return main;
    }
    content.errors.extend(main.errors);
    content.used.extend(main.used);
    let mut findings = main.findings;
    findings.append(&mut content.findings);
    for file in files.timed.iter().chain(&files.fallback).chain(&files.companions) {
        // The host's log is shared with runs that come later.
        if file.kind != &HOST_LOG && content.used.iter().any(|path| path == file.path()) {
            findings.extend(file.source.change_finding());
        }
    }

    let mut runs = Vec::new();
    for timed in main.timed {
        match timed {
            Timed::Run(run) => runs.push(*run),
            other => content.timed.push(other),
        }
    }
    let has_epochs = runs.len() > 1;
    for run in &mut runs {
        run.name = match run.epoch.filter(|_| has_epochs) {
            Some(epoch) => format!("{}/epoch{epoch}", files.name),
            None => files.name.clone(),
        };
    }
    if !has_epochs {
        findings = findings.into_iter().map(|finding| finding.in_run(&files.name)).collect();
    }
    findings.extend(companions.complete(&mut runs, &mut content));
    findings.extend(runs.iter().filter(|run| run.slices.is_empty()).map(no_slices));
    content.timed.extend(runs.into_iter().map(|run| Timed::Run(run.into())));
    RunContent { findings, ..content }
}

fn no_slices(run: &Run) -> Finding {
    Finding::new(Code::NoSlices, "No kernel ran on any core.").in_file(&run.file).in_run(&run.name)
}
