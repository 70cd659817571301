//! Reads the files of one run, and makes of them what can be shown.

use std::sync::Arc;
use tilescope_discovery::{FileStamp, stamps_of};
use tilescope_model::counts_nanoseconds;

use tilescope_analysis::{Subject, cycles};
use tilescope_formats::Error;
use tilescope_formats::producer::{RunContent, RunFiles, Timed};
use tilescope_model::device::DeviceRecords;
use tilescope_model::{Code, CycleProfile, Finding, Trace};

use crate::RunEntry;

/// Of one log of cycles, in the window. The table and `compare` have all.
const MAX_TIMELINES: usize = 32;

/// A run's name, and the path, size and time of each of its files. While it stays the same, so does the run.
pub(crate) type RunStamp = (String, Vec<FileStamp>);

pub(crate) fn stamp_of(files: &RunFiles) -> RunStamp {
    let sources = files.timed.iter().chain(&files.fallback).chain(&files.companions).map(|file| &file.source);
    (files.name.clone(), sources.flat_map(stamps_of).collect())
}

pub(crate) struct LoadedRun {
    pub subjects: Vec<Subject>,
    pub device: Arc<DeviceRecords>,
    /// The rest of what its files hold.
    pub content: RunContent,
}

impl LoadedRun {
    pub fn read(files: &RunFiles, clock_hz: Option<f64>) -> LoadedRun {
        let mut content = files.read();
        let mut subjects = Vec::new();
        for timed in std::mem::take(&mut content.timed) {
            match timed {
                Timed::Run(run) => subjects.push(Subject::Run(run.into())),
                Timed::Trace(trace) => {
                    subjects.push(Subject::Trace(Arc::new(Trace { name: files.name.clone(), ..*trace })))
                }
                Timed::Cycles(profile) => match traces_of(profile, &files.name, clock_hz, &mut content.findings) {
                    Ok(traces) => subjects.extend(traces.into_iter().map(|trace| Subject::Trace(trace.into()))),
                    Err(error) => content = RunContent { errors: vec![error], ..RunContent::default() },
                },
            }
        }
        if let Some(Subject::Trace(first)) = subjects.first() {
            content.findings = content.findings.into_iter().map(|finding| finding.in_run(&first.name)).collect();
        }
        LoadedRun { subjects, device: Arc::new(std::mem::take(&mut content.device)), content }
    }

    pub fn entries(&self, files: &RunFiles) -> Vec<RunEntry> {
        let entry = |name: &str, subject: Option<&Subject>| RunEntry {
            name: name.into(),
            subject: subject.cloned(),
            dispatch: files.place.dispatch(),
            rank: files.place.rank(),
            graph_file: self.content.graph.clone(),
            has_foreign_graph: self.content.with_foreign_graph.iter().any(|run| run == name),
            function_names: self.content.function_names.clone(),
            device: self.device.clone(),
            ..RunEntry::default()
        };
        if self.subjects.is_empty() && (self.content.graph.is_some() || self.device.file().is_some()) {
            return vec![entry(&files.name, None)];
        }
        let mut entries = Vec::from_iter(self.subjects.iter().map(|subject| entry(subject.name(), Some(subject))));
        // The epochs of a run share its other files, which must be counted only once.
        for later in entries.iter_mut().skip(1) {
            later.device = Arc::default();
        }
        entries
    }
}

/// The rate of the counter, where the counter tells.
pub(crate) fn clock_of(profile: &CycleProfile, stated: Option<f64>) -> Option<f64> {
    stated.or(counts_nanoseconds(profile.counter.as_deref()).then_some(1e9))
}

/// One for each run that has a sample.
fn traces_of(
    profile: CycleProfile,
    name: &str,
    stated_clock_hz: Option<f64>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Trace>, Error> {
    let profile = Arc::new(profile);
    let count = sampled_runs(&profile).count();
    if count == 0 {
        return Err(Error::new(&profile.file, "it has no count for any block; `tilescope cycles` shows what it has"));
    }

    findings.extend(cycles::findings(&profile));
    if clock_of(&profile, stated_clock_hz).is_none() {
        let message = "The log does not give its clock's rate, so times are at 1 GHz: 1 µs is 1,000 cycles.";
        findings.push(Finding::new(Code::AssumedClock, message).remedy("Give --clock-hz.").in_file(&profile.file));
    }
    if count > MAX_TIMELINES {
        let message = format!(
            "Only the first {MAX_TIMELINES} of {count} runs have a timeline. `cycles` and `compare` count all."
        );
        findings.push(Finding::new(Code::NotAnalysed, message).in_file(&profile.file));
    }

    Ok(traces_from(0, &profile, name, stated_clock_hz).take(MAX_TIMELINES).collect())
}

fn sampled_runs(profile: &CycleProfile) -> impl Iterator<Item = usize> {
    (0..profile.runs.len()).filter(|&run| !profile.runs[run].samples.is_empty())
}

/// Those of the runs in a log of cycles, from the run `first` on.
pub(crate) fn traces_from(
    first: usize,
    profile: &Arc<CycleProfile>,
    log: &str,
    stated_clock_hz: Option<f64>,
) -> impl Iterator<Item = Trace> {
    let has_several = sampled_runs(profile).count() > 1;
    sampled_runs(profile).filter(move |&run| run >= first).map(move |run| {
        let name = if has_several { format!("{log}/run{}", run + 1) } else { log.to_owned() };
        Trace { name, ..cycles::trace_of(profile, run, clock_of(profile, stated_clock_hz)) }
    })
}
