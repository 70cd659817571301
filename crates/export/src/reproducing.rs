//! `reproduce`: chooses a launch, and writes its script with the tensors that were saved for it.

use std::path::PathBuf;
use tilescope_model::paths::nearest_folder;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::kernels::Jitted;
use tilescope_formats::exports::ReproducerOptions;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, Job, Launch};
use tilescope_output::OutputFolder;
use tilescope_workspace::requests::reproducer::{file_name_for, saved_tensors, script};
use tilescope_workspace::{RequestError, Selection, Workspace};

#[derive(Clone, Debug, Default)]
pub struct ReproduceQuery {
    pub selection: Selection,
    /// Both from 0. The id counts the launches of the selection.
    pub line: Option<u32>,
    pub launch_id: usize,
    pub out: PathBuf,
    pub template: Option<String>,
    pub overrides_ir: bool,
    pub writes_context: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reproduced {
    pub kernel: String,
    pub repro_script: PathBuf,
    pub repro_context: Option<PathBuf>,
    pub tensors: Vec<PathBuf>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

fn chosen_launch<'a>(
    workspace: &'a Workspace,
    query: &ReproduceQuery,
    job: &Job,
) -> Result<(Jitted<'a>, &'a Launch), RequestError> {
    let kernels = workspace.select_triton_kernels(&query.selection, job)?;
    let mut launches =
        Vec::from_iter(kernels.into_iter().flat_map(|kernel| kernel.jit.launches.iter().map(move |it| (kernel, it))));
    let (count, first) = (launches.len(), launches.iter().map(|it| it.1.line - 1).min());
    launches.retain(|it| query.line.is_none_or(|line| line == it.1.line - 1));
    launches.get(query.launch_id).copied().filter(|_| query.line.is_none() || launches.len() == 1).ok_or_else(|| {
        RequestError::Invalid(match (first, query.line) {
            (None, _) => "no launch was recorded".into(),
            (Some(first), Some(line)) if launches.is_empty() => {
                format!("line {line} is not a launch; the first is on line {first}, counting from 0")
            }
            (_, Some(line)) => format!("several files have a launch on line {line}; name one of them"),
            _ => format!("there is no launch {} among {}, counting from 0", query.launch_id, counted(count, "launch")),
        })
    })
}

pub fn reproduce(workspace: &Workspace, query: &ReproduceQuery, job: &Job) -> Result<Reproduced> {
    let (kernel, launch) = chosen_launch(workspace, query, job)?;
    let (entry, open) = workspace.build(&kernel.kernel.open.name)?;
    let (folder, time) =
        (query.out.join(file_name_for(&kernel)), jiff::Zoned::now().strftime("%Y%m%d%H%M%S").to_string());
    let name = |part: &str, ending: &str| format!("repro_line{}{part}_{time}.{ending}", launch.line - 1);
    let ir = kernel
        .stages()
        .find(|stage| stage.name == "ttir")
        .and_then(|stage| stage.output)
        .filter(|_| query.overrides_ir);
    if query.overrides_ir && ir.is_none() {
        return Err(RequestError::Unavailable("the trace has no TTIR of this kernel".into()).into());
    }
    let (context_file, ir_file) = (&name("_context", "json"), name("", "ttir"));
    let options =
        ReproducerOptions { template: query.template.as_deref(), context_file, ir_file: ir.map(|_| &ir_file[..]) };
    let (script, mut findings) = script(workspace, &kernel, launch, options)?;

    let root = nearest_folder(entry.path()).canonicalize().unwrap_or_default();
    let wanted = saved_tensors(&kernel, launch);
    let found = wanted.iter().filter_map(|path| Some((path.file_name()?, root.join(path).canonicalize().ok()?)));
    let found = Vec::from_iter(found.filter(|(_, path)| path.starts_with(&root) && path.is_file()));
    findings.extend((found.len() < wanted.len()).then(|| {
        let message = format!(
            "The trace's folder lacks {}, so random values stand in.",
            counted(wanted.len() - found.len(), "saved tensor")
        );
        Finding::new(Code::IncompleteReproducer, message)
    }));
    let output = OutputFolder::new(&folder, workspace.input_files());
    let write = |name: &str, text: &str| output.write_text("reproducers", name, text);
    let mut tensors = Vec::new();
    for (name, path) in &found {
        tensors.push(output.copy("reproducers", &format!("tensors/{}", name.display()), path)?);
    }
    ir.map(|text| write(&ir_file, &open.build.texts.string(text))).transpose()?;
    let context = query.writes_context.then(|| write(context_file, &open.build.values.json(launch.fields)));
    let repro_context = context.transpose()?;
    let repro_script = write(&name("", "py"), &script)?;
    output.commit()?;
    Ok(Reproduced { kernel: kernel.kernel.name.clone(), repro_script, repro_context, tensors, findings })
}
