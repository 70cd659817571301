//! Finds the arguments that a capture saved with a build.

use std::path::PathBuf;

use tilescope_analysis::passes::Kernel;
use tilescope_ir::Program;
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding};
use tilescope_semantics::{SavedArguments, Supplied};

use crate::{BuildEntry, InputQuery, RequestError, Workspace};

/// A path in a capture is only data, so it counts only if the capture also has a link to it.
fn folder_of(entry: &BuildEntry, kernel: Kernel) -> Option<PathBuf> {
    let Some(stated) = &kernel.folder else { return entry.files.folder.clone() };
    let stated = stated.canonicalize().ok()?;
    let mut links = entry.path().join("builds").read_dir().ok()?.flatten().map(|link| link.path());
    links.find(|link| link.canonicalize().is_ok_and(|target| target == stated))
}

pub(super) fn note_about(arguments: &SavedArguments) -> Finding {
    let mut message = "The inputs are those of the build's first call, which its capture saved.".to_owned();
    if !arguments.missing.is_empty() {
        let names = Vec::from_iter(arguments.missing.iter().map(|name| format!("`{name}`")));
        message += &format!(" It has no values that fit {}, so those are synthetic.", listed(&names, 6));
    }
    Finding::new(Code::SavedArguments, message).remedy("For others, give --inputs or --synthetic.")
}

/// Adds them to `supplied`, for the entry of `program`, and says which it took.
pub(super) fn add_saved_call(
    workspace: &Workspace,
    (entry, kernel): (&BuildEntry, Kernel),
    program: &Program,
    inputs: &InputQuery,
    supplied: &mut Supplied,
) -> Result<Option<SavedArguments>, RequestError> {
    let Some(folder) = folder_of(entry, kernel) else { return Ok(None) };
    let call = inputs.saved_call(&folder, &workspace.options);
    let call = call.map_err(|error| RequestError::Invalid(format!("{error}. With --synthetic it is not read")))?;
    Ok(call.and_then(|call| supplied.take_saved_call(call, program)))
}
