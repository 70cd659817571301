//! What is open, without any analysis.

mod opened_sides;

use std::path::Path;
use tilescope_model::paths::lies_in;

use serde::{Deserialize, Serialize};
use tilescope_model::Job;
use ts_rs::TS;

use super::compare::{RunSet, run_sets};
use crate::build_entry::BuildInfo;
use crate::run_entry::EntryInfo;
use crate::timeline_group::BoardInfo;
use crate::{Artifact, BuildEntry, InPage, Request, RequestError, RunEntry, TimelineGroup, Workspace};
use opened_sides::{OpenedSides, opened_sides};

#[derive(Clone, Debug, Serialize, TS)]
pub struct Catalog {
    pub artifacts: Vec<Artifact>,
    pub entries: Vec<EntryInfo>,
    /// Those of several ranks come first.
    pub boards: Vec<BoardInfo>,
    pub run_sets: Vec<RunSet>,
    pub builds: Vec<BuildInfo>,
    pub opened_sides: OpenedSides,
    pub attachments: Vec<Attachment>,
    pub added: Vec<AddedFolder>,
    /// The outputs that differ from `run --expect`.
    pub mismatches: Vec<String>,
}

/// Files that were opened together from the window.
#[derive(Clone, Debug, Serialize, TS)]
pub struct AddedFolder {
    /// What a request to close or to rename it gives.
    pub id: String,
    pub name: String,
}

/// A folder of files, such as a name map, that the user added to a run which was already open.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Attachment {
    /// What a request to close it gives.
    pub id: String,
    /// The records that it completes.
    pub run_file: String,
    pub files: Vec<Artifact>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CatalogRequest {}

impl Request for CatalogRequest {
    type Answer = Catalog;
    const IN_PAGE: InPage<Self> = InPage::Listed { what: "lists of files", list: |_| vec![Self {}] };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let run_sets = run_sets(workspace);
        Ok(Catalog {
            artifacts: workspace.artifacts.clone(),
            entries: workspace.runs.iter().map(RunEntry::info).collect(),
            boards: workspace.timelines.iter().map(TimelineGroup::info).collect(),
            opened_sides: opened_sides(workspace, &run_sets),
            attachments: attachments(workspace),
            added: workspace
                .inputs
                .added
                .iter()
                .map(|folder| AddedFolder { id: folder_id(folder), name: name_of(folder) })
                .collect(),
            mismatches: workspace.options.mismatches.iter().map(|output| output.name.clone()).collect(),
            run_sets,
            builds: workspace.builds.iter().map(BuildEntry::info).collect(),
        })
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Each folder from the window lies alone in a numbered one, so it keeps its id when it gets another name.
pub fn folder_id(folder: &Path) -> String {
    name_of(folder.parent().unwrap_or(folder))
}

/// Leaves out those whose files were all replaced by a later one.
fn attachments(workspace: &Workspace) -> Vec<Attachment> {
    let mut attachments = Vec::new();
    for (run_file, folder) in &workspace.inputs.attached {
        let files: Vec<Artifact> = artifacts_in(workspace, folder).cloned().collect();
        if !files.is_empty() {
            attachments.push(Attachment { id: folder_id(folder), run_file: run_file.display().to_string(), files });
        }
    }
    attachments
}

pub fn artifacts_in<'a>(workspace: &'a Workspace, folder: &Path) -> impl Iterator<Item = &'a Artifact> {
    workspace.artifacts.iter().filter(move |artifact| lies_in(&artifact.path, folder))
}
