//! Reads any number of runs in the memory that a few of them take.

use std::sync::Arc;

use rayon::prelude::*;
use tilescope_analysis::Subject;
use tilescope_discovery::Inputs;
use tilescope_formats::producer::RunFiles;
use tilescope_model::{Counter, Job, Tracks};

use crate::loading::LoadedRun;
use crate::opening::open_with;
use crate::{OpenError, OpenOptions, RunEntry, Workspace};

/// Each is read by all cores anyway.
const MAX_AT_ONCE: usize = 4;

/// Shows `visit` each run, and returns what it made of them, in order.
///
/// The workspace has its builds, timelines, artifacts and input findings, but its runs and traces are emptied.
pub fn open_streaming<T: Send>(
    inputs: &Inputs,
    options: OpenOptions,
    job: &Job,
    visit: impl Fn(&RunFiles, &RunEntry) -> T + Sync,
) -> Result<(Workspace, Vec<T>), OpenError> {
    let clock_hz = options.clock_hz;
    let read_and_visit = |files: &RunFiles| {
        let loaded = LoadedRun::read(files, clock_hz);
        let results = Vec::from_iter(loaded.entries(files).iter().map(|entry| visit(files, entry)));
        (emptied(loaded), results)
    };
    let mut all_results = Vec::new();
    let mut workspace = open_with(inputs, options, job, |runs| {
        let mut all_loaded = Vec::new();
        for batch in runs.chunks(rayon::current_num_threads().min(MAX_AT_ONCE)) {
            for (loaded, results) in batch.par_iter().map(read_and_visit).collect::<Vec<_>>() {
                all_loaded.push(loaded.into());
                all_results.extend(results);
            }
        }
        all_loaded
    })?;
    // These runs have lost their slices, so they must not be used again.
    workspace.loaded.clear();
    Ok((workspace, all_results))
}

/// What stays is what relates clocks: that there was a slice, and each group's extent.
fn emptied(mut loaded: LoadedRun) -> LoadedRun {
    for subject in &mut loaded.subjects {
        match subject {
            Subject::Run(run) => {
                let run = Arc::make_mut(run);
                run.slices = run.slices.iter().take(1).collect();
                (run.skipped_tasks, run.stated_edges, run.pmu, run.function_names) = Default::default();
                keep_extents(&mut run.tracks);
            }
            Subject::Trace(trace) => {
                let trace = Arc::make_mut(trace);
                trace.flows = Vec::new();
                trace.functions = Vec::new();
                trace.gpu = None;
                keep_extents(&mut trace.tracks);
            }
        }
    }
    if let Some(device) = Arc::get_mut(&mut loaded.device) {
        device.dump.iter_mut().for_each(|dump| dump.records = Vec::new());
        device.scopes.iter_mut().for_each(|scopes| scopes.records = Vec::new());
        device.pipes.iter_mut().for_each(|pipes| pipes.cores = Vec::new());
    }
    loaded.content.graph = loaded.content.graph.map(|graph| Arc::new(graph.emptied()));
    loaded
}

fn keep_extents(tracks: &mut Tracks) {
    tracks.names = Default::default();
    for group in &mut tracks.groups {
        let ends =
            group.extent().map(|(start, end)| Counter::from_samples(String::new(), vec![(start, 0.0), (end, 0.0)]));
        (group.tracks, group.counters) = (Vec::new(), Vec::from_iter(ends));
    }
}
