//! Says what private data an export holds, and what it left out.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use super::builds::private_data_in;
use tilescope_workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PrivateData {
    Arguments,
    Output,
    Tracebacks,
    EnvironmentValues,
    Folders,
    UserAndHostNames,
}

impl PrivateData {
    /// Any export may hold these, in a path or a name.
    pub const IN_PATHS: [PrivateData; 2] = [PrivateData::Folders, PrivateData::UserAndHostNames];

    fn as_str(self) -> &'static str {
        match self {
            PrivateData::Arguments => "the script's arguments",
            PrivateData::Output => "the script's output",
            PrivateData::Tracebacks => "tracebacks",
            PrivateData::EnvironmentValues => "the values of environment variables",
            PrivateData::Folders => "the folders in paths",
            PrivateData::UserAndHostNames => "user and host names",
        }
    }
}

/// Which kinds of private data an export holds, and which it was cleared of.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct PrivacyReport {
    pub included: Vec<&'static str>,
    pub left_out: Vec<&'static str>,
}

impl PrivacyReport {
    pub fn new(
        included: impl IntoIterator<Item = PrivateData>,
        left_out: impl IntoIterator<Item = PrivateData>,
    ) -> PrivacyReport {
        PrivacyReport {
            included: included.into_iter().map(PrivateData::as_str).collect(),
            left_out: left_out.into_iter().map(PrivateData::as_str).collect(),
        }
    }
}

/// What an export of this build, or of all, holds if it is not redacted.
pub fn private_data(workspace: &Workspace, build: Option<&str>) -> BTreeSet<PrivateData> {
    let entries = workspace.select_builds(build).unwrap_or_default();
    let builds = entries.into_iter().filter_map(|entry| entry.open().ok());
    builds.flat_map(|open| private_data_in(&open.build)).chain(PrivateData::IN_PATHS).collect()
}

/// The path of the script whose text a record of this build holds.
pub fn recorded_script(workspace: &Workspace, build: Option<&str>) -> Option<String> {
    let open = workspace.select_builds(build).ok()?.first()?.open().ok()?;
    let script = open.build.script.as_ref().filter(|script| !open.lines(script.source).is_empty())?;
    Some(script.path.clone())
}
