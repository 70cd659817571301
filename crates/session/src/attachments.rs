//! Checks the files that a user adds to what is open. An *attachment* is a folder that completes an open run.

use std::ffi::OsString;
use std::path::Path;
use tilescope_model::paths::lies_in;

use tilescope_formats::Error;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Run};
use tilescope_workspace::requests::catalog::artifacts_in;
use tilescope_workspace::{BuildEntry, OpenError, RunEntry, Workspace};

pub(super) fn has_changed_on_disk(workspace: &Workspace, file: &Path) -> bool {
    workspace.sources.iter().any(|source| source.path() == file && source.has_changed())
}

/// Fails unless the files in `folder` can be read and fit the run, which was `before` without them.
pub(super) fn check_attachment(workspace: &Workspace, folder: &Path, before: &Run) -> Result<(), OpenError> {
    let errors: Vec<Error> = workspace.errors.iter().filter(|error| lies_in(&error.file, folder)).cloned().collect();
    if !errors.is_empty() {
        return Err(OpenError::Unreadable(errors));
    }
    let Some(reason) = misfit(workspace, folder, before) else { return Ok(()) };
    let first_file = artifacts_in(workspace, folder).next().map_or(folder, |artifact| Path::new(&artifact.path));
    Err(Error::new(first_file, format!("it was not added to `{}`. {reason}", before.name)).into())
}

fn misfit(workspace: &Workspace, folder: &Path, before: &Run) -> Option<String> {
    let entry = workspace.runs.iter().find(|entry| entry.name == before.name)?;
    let is_used = artifacts_in(workspace, folder).any(|artifact| artifact.used);
    if !is_used || has_foreign_graph_in(entry, folder) {
        let mismatch = workspace.input_findings.iter().find(|finding| {
            let is_of_folder = finding.location.as_ref().is_some_and(|at| lies_in(&at.file, folder));
            is_of_folder && matches!(finding.code, Code::NameMapMismatch | Code::DepsMismatch)
        });
        return Some(mismatch.map_or("The run has no use for it.".into(), |finding| finding.message.clone()));
    }
    let lost_names = named_slices(before).saturating_sub(named_slices(entry.run()?));
    if lost_names > 0 {
        return Some(format!("It may be another program's: {} would have no name.", counted(lost_names, "slice")));
    }
    None
}

fn has_foreign_graph_in(entry: &RunEntry, folder: &Path) -> bool {
    let is_in_folder = entry.graph_file.as_ref().is_some_and(|graph| lies_in(graph.source.path(), folder));
    is_in_folder && entry.has_foreign_graph
}

fn named_slices(run: &Run) -> usize {
    run.slices.function.iter().filter(|&&function| run.function_name(function).is_some()).count()
}

pub(super) fn expect_something_under(workspace: &Workspace, path: &Path) -> Result<(), OpenError> {
    let builds = || workspace.builds.iter().filter(|build| lies_in(build.path(), path)).map(BuildEntry::open);
    let has_run = workspace.runs.iter().filter_map(RunEntry::file).any(|file| lies_in(file, path));
    if has_run || builds().any(|build| build.is_ok()) {
        return Ok(());
    }
    let errors = workspace.errors.iter().chain(builds().filter_map(Result::err));
    let errors = Vec::from_iter(errors.filter(|error| lies_in(&error.file, path) && error.file != path).cloned());
    Err(if errors.is_empty() { OpenError::NothingFound(path.into()) } else { OpenError::Unreadable(errors) })
}

/// Whether it can name one folder, which a search does not pass over as hidden.
pub fn is_plain_name(name: &str) -> bool {
    !name.trim().is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':', '\0'])
}

/// Its name, if the folder holds one file and nothing else.
pub(super) fn only_file_in(folder: &Path) -> Option<OsString> {
    match &Vec::from_iter(folder.read_dir().ok()?.flatten())[..] {
        [only] if only.path().is_file() => Some(only.file_name()),
        _ => None,
    }
}
