//! The script that replays one of Triton's launches.

use crate::sources::{ends_alike, read_source};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tilescope_formats::arrays::CapturedTensor;
use tilescope_model::paths::file_name_in;

use serde::{Deserialize, Serialize};
use tilescope_analysis::kernels::Jitted;
use tilescope_formats::exports::{ReproducerOptions, write_reproducer};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, Job, Launch};
use ts_rs::TS;

use crate::sources::find_source;
use crate::{InPage, KernelRef, Request, RequestError, Workspace};

#[derive(Clone, Debug, Serialize, TS)]
pub struct ReproducerScript {
    pub name: String,
    pub text: String,
    /// What keeps it from being the same launch.
    pub warnings: Vec<String>,
}

/// For the window, which can hand over one file.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ReproducerRequest {
    pub kernel: KernelRef,
    pub position: usize,
}

impl Request for ReproducerRequest {
    type Answer = ReproducerScript;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Writing a reproducer");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let position = self.position;
        let kernel = workspace.triton_kernel(&self.kernel)?;
        let launch = kernel
            .jit
            .launches
            .get(position)
            .ok_or(RequestError::Invalid("that launch is not in this trace".into()))?;
        let (text, findings) = script(workspace, &kernel, launch, ReproducerOptions::default())?;
        let mut warnings = Vec::from_iter(findings.into_iter().map(|it| it.message));
        warnings.extend((!saved_tensors(&kernel, launch).is_empty()).then(|| {
            format!(
                "To get its saved tensors too, use `tilescope reproduce` with `--kernel {} --launch-id {position}`.",
                kernel.kernel.position + 1
            )
        }));
        Ok(ReproducerScript { name: format!("repro_{}_{position}.py", file_name_for(&kernel)), text, warnings })
    }
}

/// A name from a trace must not lead out of the folder.
pub fn file_name_for(kernel: &Jitted) -> String {
    let name: String =
        kernel.kernel.name.chars().take(100).map(|it| if it.is_alphanumeric() { it } else { '_' }).collect();
    if name.is_empty() { "kernel".into() } else { name }
}

/// Where the launch's tensors should be, below the trace's folder.
pub fn saved_tensors(kernel: &Jitted, launch: &Launch) -> Vec<PathBuf> {
    let values = &kernel.kernel.open.build.values;
    let leaves = launch.arguments(values).map(|it| values.leaves(it)).unwrap_or_default();
    let saved = leaves.into_iter().filter_map(|(path, value)| {
        let name = file_name_in(&values.shown(value)).to_owned();
        match path.rsplit_once('.')?.1 {
            "contents" => Some(Path::new(CapturedTensor::FOLDER).join(name)),
            "blob_path" => Some(Path::new("saved_tensors").join(name.get(..2)?).join(&name)),
            _ => None,
        }
    });
    Vec::from_iter(BTreeSet::from_iter(saved))
}

/// With a finding for all that it lacks.
pub fn script(
    workspace: &Workspace,
    kernel: &Jitted,
    launch: &Launch,
    options: ReproducerOptions,
) -> Result<(String, Vec<Finding>), RequestError> {
    let (entry, open) = workspace.build(&kernel.kernel.open.name)?;
    let find = |recorded: &str, parts: usize| {
        let path = find_source(workspace, entry, recorded).filter(|_| recorded.ends_with(".py"))?;
        let (_, text) = read_source(&workspace.options, &path).ok()?;
        ends_alike(&path, recorded, parts).then_some(text)
    };
    let written =
        write_reproducer(&open.build, kernel.jit, launch, &find, options).map_err(RequestError::Unavailable)?;
    let mut findings = Vec::new();
    let lacks = [
        (written.unresolved, "a definition of", "Name the folder of the kernel's source with `--source-root`"),
        (written.unknown_arguments, "the value of", "Fill it in under `ARGUMENTS`"),
    ];
    for (names, what, remedy) in lacks.into_iter().filter(|(names, ..)| !names.is_empty()) {
        let names = Vec::from_iter(BTreeSet::from_iter(names.iter().map(|name| format!("`{name}`"))));
        let message = format!("The script lacks {what} {}.", listed(&names, 8));
        let remedy = match open.build.is_capture {
            true => "Fill it in by hand.".into(),
            false => format!("{remedy}, or record with `tilescope capture`."),
        };
        findings.push(Finding::new(Code::IncompleteReproducer, message).remedy(remedy));
    }
    if kernel.makes_pointers_from_integers() {
        let message = "The kernel turns integers into pointers. Addresses from the recorded run are not valid in a \
                           replay, so the script may crash.";
        let remedy = "Before the launch, put the addresses of real tensors into those arguments.";
        findings.push(Finding::new(Code::IncompleteReproducer, message).remedy(remedy));
    }
    Ok((written.script, findings))
}
