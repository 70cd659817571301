//! Reads any number of runs in the memory that a few of them take.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use tilescope_analysis::Subject;
use tilescope_model::{Counter, TaskTable, Tracks};

use crate::entry::{Entry, GraphFile};
use crate::find::{Capture, Inputs};
use crate::load::{Loaded, load};
use crate::workspace::entries_of;
use crate::{OpenError, OpenOptions, Progress, Workspace};

/// Each is read by all cores anyway.
const MOST_AT_ONCE: usize = 4;

/// Shows `visit` each entry, and returns what it made of them, in order.
///
/// The workspace has its builds, boards, artifacts and input findings, but its runs and traces are emptied.
pub(crate) fn open_in_turns<T: Send>(
    paths: &[PathBuf],
    options: OpenOptions,
    progress: impl Fn(Progress) + Send,
    visit: impl Fn(&Capture, &Entry) -> T + Sync,
) -> Result<(Workspace, Vec<T>), OpenError> {
    let (inputs, clock_hz) = (Inputs { paths: paths.to_vec(), ..Inputs::default() }, options.clock_hz);
    let mut results = Vec::new();
    let take = |capture: &Capture| {
        let loaded = load(capture, clock_hz);
        let own = Vec::from_iter(entries_of(capture, &loaded).iter().map(|entry| visit(capture, entry)));
        (emptied(loaded), own)
    };
    let workspace = Workspace::open_with(&inputs, options, progress, |captures| {
        let turns = captures.chunks(rayon::current_num_threads().min(MOST_AT_ONCE));
        let (loaded, own): (_, Vec<_>) = turns.flat_map(|turn| turn.par_iter().map(take).collect::<Vec<_>>()).unzip();
        results.extend(own.into_iter().flatten());
        loaded
    })?;
    Ok((workspace, results))
}

/// What stays is what relates clocks: that there was a slice, and each group's extent.
fn emptied(mut loaded: Loaded) -> Loaded {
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
                keep_extents(&mut trace.tracks);
            }
        }
    }
    let graph = loaded.graph.map(|graph| Arc::new(GraphFile::new(graph.file.clone(), TaskTable::default())));
    Loaded { graph, ..loaded }
}

fn keep_extents(tracks: &mut Tracks) {
    tracks.names = Default::default();
    for group in &mut tracks.groups {
        let ends =
            group.extent().map(|(start, end)| Counter::from_samples(String::new(), vec![(start, 0.0), (end, 0.0)]));
        (group.tracks, group.counters) = (Vec::new(), Vec::from_iter(ends));
    }
}
