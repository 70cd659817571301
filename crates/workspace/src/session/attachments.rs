//! An *attachment* is a folder of files, such as a name map, that the user added to a run which was already open.

use std::path::Path;

use serde::Serialize;
use tilescope_formats::Error;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Run};
use ts_rs::TS;

use crate::entry::Entry;
use crate::{Artifact, OpenError, Workspace};

#[derive(Clone, Debug, Serialize, TS)]
pub struct Attachment {
    /// What a request to detach it gives.
    pub id: String,
    /// The records that it completes.
    pub run_file: String,
    pub files: Vec<Artifact>,
}

pub(super) fn attachment_id(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Workspace {
    /// Leaves out those whose files were all replaced by a later one.
    pub(crate) fn attachments(&self) -> Vec<Attachment> {
        let mut attachments = Vec::new();
        for (run_file, folder) in &self.attached {
            let files: Vec<Artifact> = self.artifacts_in(folder).cloned().collect();
            if !files.is_empty() {
                let run_file = run_file.display().to_string();
                attachments.push(Attachment { id: attachment_id(folder), run_file, files });
            }
        }
        attachments
    }

    fn artifacts_in(&self, folder: &Path) -> impl Iterator<Item = &Artifact> {
        self.artifacts.iter().filter(move |artifact| Path::new(&artifact.path).starts_with(folder))
    }

    pub(super) fn has_changed_on_disk(&self, file: &Path) -> bool {
        self.sources.iter().any(|source| source.path() == file && source.has_changed())
    }

    /// Fails unless the files in `folder` can be read and fit the run, which was `before` without them.
    pub(super) fn check_attachment(&self, folder: &Path, before: &Run) -> Result<(), OpenError> {
        let errors: Vec<Error> = self.errors.iter().filter(|error| error.file.starts_with(folder)).cloned().collect();
        if !errors.is_empty() {
            return Err(OpenError::Unreadable(errors));
        }
        let Some(reason) = self.misfit(folder, before) else { return Ok(()) };
        let first_file = self.artifacts_in(folder).next().map_or(folder, |artifact| Path::new(&artifact.path));
        Err(Error::new(first_file, format!("it was not added to `{}`. {reason}", before.name)).into())
    }

    fn misfit(&self, folder: &Path, before: &Run) -> Option<String> {
        let entry = self.entries.iter().find(|entry| entry.name == before.name)?;
        let is_used = self.artifacts_in(folder).any(|artifact| artifact.used);
        if !is_used || has_foreign_graph_in(entry, folder) {
            let mismatch = self.input_findings().iter().find(|finding| {
                let is_of_folder = finding.location.as_ref().is_some_and(|at| Path::new(&at.file).starts_with(folder));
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
}

fn has_foreign_graph_in(entry: &Entry, folder: &Path) -> bool {
    let is_in_folder = entry.graph_file.as_ref().is_some_and(|graph| graph.file.source.path().starts_with(folder));
    is_in_folder && entry.has_foreign_graph
}

fn named_slices(run: &Run) -> usize {
    run.slices.function.iter().filter(|&&function| run.function_name(function).is_some()).count()
}
