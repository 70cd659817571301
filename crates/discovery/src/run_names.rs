//! Names runs after their folders.

use std::collections::{BTreeMap, BTreeSet};

use tilescope_formats::producer::RunFiles;

/// Orders the runs, and gives each the shortest name that tells it from the others.
pub(super) fn name_runs(runs: &mut [RunFiles]) {
    let is_trace = |run: &RunFiles| run.timed.as_ref().is_some_and(|file| file.kind.stands_alone());
    let file_name = |run: &RunFiles| run.timed.as_ref().map(|file| file.name()).unwrap_or_default();
    runs.sort_by_cached_key(|run| {
        let parts = run.place.parts.iter().cloned().chain([file_name(run)]);
        (is_trace(run), parts.map(|part| natural_key(&part)).collect::<Vec<_>>())
    });
    let mut runs_in: BTreeMap<Vec<String>, usize> = BTreeMap::new();
    for run in runs.iter().filter(|run| !is_trace(run)) {
        *runs_in.entry(run.place.parts.clone()).or_default() += 1;
    }
    let name = |run: &RunFiles, extra: usize| match (is_trace(run), run.place.shortest() + extra) {
        (true, _) if extra == 0 => file_name(run),
        (true, _) => format!("{}/{}", run.place.last(extra), file_name(run)),
        (false, count) if runs_in[&run.place.parts] > 1 => {
            format!("{}/{}", run.place.last(count), file_name(run))
        }
        (false, count) => run.place.last(count),
    };
    let mut extras = vec![0; runs.len()];
    for _ in 0..=runs.iter().map(|run| run.place.parts.len()).max().unwrap_or(0) {
        runs.iter_mut().zip(&extras).for_each(|(run, &extra)| run.name = name(run, extra));
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        runs.iter().for_each(|run| *uses.entry(&run.name).or_default() += 1);
        // The runs of one build grow their names together.
        let family = |run: &RunFiles| (run.place.build().to_vec(), is_trace(run));
        let clashing: BTreeSet<_> = runs.iter().filter(|run| uses[&*run.name] > 1).map(family).collect();
        if clashing.is_empty() {
            break;
        }
        runs.iter().zip(&mut extras).for_each(|(it, extra)| *extra += usize::from(clashing.contains(&family(it))));
    }
}

/// Puts `rank2` before `rank10`.
fn natural_key(text: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}
