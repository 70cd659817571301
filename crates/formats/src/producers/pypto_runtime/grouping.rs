//! Says which of the runtime's files make one run.

use std::collections::BTreeSet;
use std::path::Path;

use tilescope_model::paths::{above, folder_of};

use super::kinds::{self, DEPS, HOST_LOG, MERGED_TRACE, RECORDS, RUNTIME_LOG};
use crate::file_names::folder_name;
use crate::producer::{File, FileKind, Place, Producer, Search, is_epoch_folder};
use crate::{Error, Result};

/// The runtime writes some of a run's files into these, below the others.
const SUBFOLDERS: [&str; 2] = ["args_dump", "scope_stats"];

pub struct PyptoRuntime;

fn is_timed(file: &File) -> bool {
    file.kind == &RECORDS || file.kind == &MERGED_TRACE
}

fn is_companion(file: &File) -> bool {
    kinds::ALL.contains(&file.kind) && !is_timed(file) && file.kind != &RUNTIME_LOG
}

/// Such a trace shows only the critical path.
fn is_path_trace(file: &File) -> bool {
    file.name().starts_with("CPM_")
}

impl Producer for PyptoRuntime {
    fn kinds(&self) -> &'static [&'static FileKind] {
        &kinds::ALL
    }

    fn add_named(&self, file: File, search: &mut Search) -> Result<()> {
        let folder = folder_of(file.path()).to_owned();
        if file.kind == &RUNTIME_LOG {
            search.add(file, &folder);
            return Ok(());
        }
        if is_timed(&file) {
            return add_run(Some(file), &folder, &folder, search);
        }
        // Beside a named timed file, it only completes that one. Alone, it stands for its folder.
        if search.named.iter().any(is_timed) {
            return Ok(());
        }
        let runs_before = search.runs.len();
        self.add_folder(search.folders.files_in(&folder)?, &folder, &folder, search)?;
        if search.runs.len() == runs_before && !search.folders.has_errors() {
            let cause = "it only completes a run, and no swimlane records or `deps.json` are beside it";
            return Err(Error::new(file.path(), cause));
        }
        Ok(())
    }

    fn add_folder(&self, files: Vec<File>, folder: &Path, root: &Path, search: &mut Search) -> Result<()> {
        if SUBFOLDERS.contains(&folder_name(folder).as_str()) && files.iter().any(|file| file.kind.is_untimed()) {
            let parent = above(folder, 1);
            let root = if folder == root { &parent } else { root };
            return self.add_folder(search.folders.files_in(&parent)?, &parent, root, search);
        }
        let logs = Vec::from_iter(files.iter().filter(|file| file.kind == &RUNTIME_LOG).cloned());
        search.add_all(&logs, root);

        let has_records_below = search.folders.has_below(folder, &RECORDS);
        let has_records = files.iter().any(|file| file.kind == &RECORDS);
        let merged = || files.iter().filter(|file| file.kind == &MERGED_TRACE);
        let best_merged = merged().find(|file| !is_path_trace(file)).or(merged().next());

        let mut has_run = has_records_below;
        for file in files.iter().filter(|file| is_timed(file)) {
            let repeats_records = has_records || (has_records_below && file.name().starts_with("l3_"));
            let repeats_a_trace = is_path_trace(file) && best_merged.is_some_and(|best| best.path() != file.path());
            if (file.kind == &MERGED_TRACE && (repeats_records || repeats_a_trace)) || file.is_copy_among(&files) {
                search.passed_over.push(file.clone());
                continue;
            }
            has_run = true;
            add_run(Some(file.clone()), folder, root, search)?;
            if let Some(run) = search.runs.last_mut().filter(|_| file.kind == &RECORDS) {
                run.fallback = best_merged.cloned();
            }
        }

        let named_here = search.named.iter().filter(|file| folder_of(file.path()) == folder);
        let has_graph = files.iter().chain(named_here).any(|file| file.kind == &DEPS);
        let has_untimed = files_of_run(folder, search)?.iter().any(|file| file.kind.is_untimed());
        if (has_graph && !has_run) || (has_untimed && !files.iter().any(is_timed) && !has_epochs_below(folder)) {
            add_run(None, folder, root, search)?;
        }
        Ok(())
    }
}

/// The records of each epoch lie one folder below the rest of their run.
fn has_epochs_below(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| is_epoch_folder(&entry.file_name().to_string_lossy()))
}

fn files_of_run(folder: &Path, search: &mut Search) -> Result<Vec<File>> {
    let mut files = search.folders.files_in(folder)?;
    for subfolder in SUBFOLDERS.map(|name| folder.join(name)).iter().filter(|subfolder| subfolder.is_dir()) {
        files.extend(search.folders.files_in(subfolder)?.into_iter().filter(|file| file.kind.is_untimed()));
    }
    Ok(files)
}

fn add_run(timed: Option<File>, folder: &Path, root: &Path, search: &mut Search) -> Result<()> {
    let place = Place::new(folder, root);
    let mut candidates = named_companions(timed.as_ref(), folder, &search.named);
    candidates.extend(files_of_run(folder, search)?);
    for levels in 1..=place.levels_to_build() {
        let files = files_of_run(&above(folder, levels), search)?;
        candidates
            .extend(files.into_iter().filter(|file| file.kind == &HOST_LOG || levels <= place.levels_to_dispatch()));
    }

    let mut seen = BTreeSet::new();
    let mut companions = Vec::new();
    for file in candidates.iter().filter(|file| is_companion(file)) {
        if (file.is_named || !file.is_copy_among(&candidates)) && seen.insert(file.path().canonicalize().ok()) {
            companions.push(file.clone());
        }
    }
    search.add_run(timed, place, companions);
    Ok(())
}

/// A named companion goes with its own folder, or with the named records if none are named there.
fn named_companions(timed: Option<&File>, folder: &Path, named: &[File]) -> Vec<File> {
    let has_named_run = |folder: &Path| named.iter().any(|file| is_timed(file) && folder_of(file.path()) == folder);
    let goes_here = |file: &&File| {
        let own_folder = folder_of(file.path());
        own_folder == folder || (timed.is_some_and(|timed| timed.is_named) && !has_named_run(own_folder))
    };
    named.iter().filter(goes_here).cloned().collect()
}
