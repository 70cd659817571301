//! Says which runs and builds came from which opened path, so that the first path is compared with the second.

use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use tilescope_formats::canonical;

use crate::requests::compare::RunSet;
use crate::{BuildEntry, Workspace};

#[derive(Clone, Debug, Serialize, TS)]
pub struct OpenedSides {
    /// The run set that stands for each opened path with runs, in the order in which the paths were given.
    pub run_sets: Vec<String>,
    /// A build from each of the first two paths that have one.
    pub builds: Option<[String; 2]>,
}

pub(super) fn opened_sides(workspace: &Workspace, run_sets: &[RunSet]) -> OpenedSides {
    let roots: Vec<PathBuf> = workspace.inputs.paths.iter().map(|path| canonical(path)).collect();
    let mut runs_by_root = vec![Vec::new(); roots.len()];
    for entry in &workspace.runs {
        if let Some(file) = entry.file() {
            runs_by_root[nearest_root(&roots, file)].push(&entry.name);
        }
    }
    let mut builds_by_root = vec![Vec::new(); roots.len()];
    for build in &workspace.builds {
        builds_by_root[nearest_root(&roots, build.path())].push(build);
    }

    let mut sides = OpenedSides { run_sets: Vec::new(), builds: None };
    for runs in runs_by_root {
        let set = run_sets.iter().find(|set| set.runs.iter().all(|run| runs.contains(&run)));
        sides.run_sets.extend(set.map(|set| set.id.clone()));
    }
    builds_by_root.retain(|builds| !builds.is_empty());
    if let [before, after, ..] = &builds_by_root[..] {
        sides.builds = Some(counterparts(before, after).map(|build| build.files.name.clone()));
    }
    sides
}

/// A file need not lie under the path that brought it: opening `dfx_outputs` also opens the `passes_dump` beside it.
fn nearest_root(roots: &[PathBuf], file: &Path) -> usize {
    let file = canonical(file);
    let nearness = |index: &usize| {
        let root = &roots[*index];
        let shared_parts = root.iter().zip(&file).take_while(|(left, right)| left == right).count();
        (shared_parts, file.starts_with(root))
    };
    // Of equally near roots, this takes the first.
    (0..roots.len()).rev().max_by_key(nearness).unwrap_or(0)
}

/// The first two builds whose names end alike, such as `old/mlp` and `new/mlp`; or else each side's first.
fn counterparts<'a>(before: &[&'a BuildEntry], after: &[&'a BuildEntry]) -> [&'a BuildEntry; 2] {
    let last_part = |build: &'a BuildEntry| build.files.name.rsplit('/').next();
    for &old in before {
        if let Some(&new) = after.iter().find(|new| last_part(new) == last_part(old)) {
            return [old, new];
        }
    }
    [before[0], after[0]]
}
