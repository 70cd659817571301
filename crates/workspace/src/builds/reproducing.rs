//! `reproduce`: chooses a launch, and writes its script with the tensors that were saved for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tilescope_analysis::kernels::Jitted;
use tilescope_formats::builds::{ReproducerOptions, write_reproducer};
use tilescope_formats::{ReadOptions, Source};
use tilescope_model::wording::{counted, listed};
use tilescope_model::{Code, Finding, Launch};
use ts_rs::TS;

use super::{KernelRef, Selection};
use crate::find::folder_of;
use crate::output::OutputFolder;
use crate::{QueryError, Workspace};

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

#[derive(Debug, Serialize)]
pub struct Reproduced {
    pub kernel: String,
    pub repro_script: PathBuf,
    pub repro_context: Option<PathBuf>,
    pub tensors: Vec<PathBuf>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ReproducerScript {
    pub name: String,
    pub text: String,
    /// What keeps it from being the same launch.
    pub warnings: Vec<String>,
}

/// A name from a trace must not lead out of the folder.
fn file_name_for(kernel: &Jitted) -> String {
    let name: String =
        kernel.kernel.name.chars().take(100).map(|it| if it.is_alphanumeric() { it } else { '_' }).collect();
    if name.is_empty() { "kernel".into() } else { name }
}

/// Where the launch's tensors should be, below the trace's folder.
fn saved_tensors(kernel: &Jitted, launch: &Launch) -> Vec<PathBuf> {
    let values = &kernel.kernel.open.build.values;
    let leaves = values.get(launch.fields, "extracted_args").map(|it| values.leaves(it)).unwrap_or_default();
    let saved = leaves.into_iter().filter_map(|(path, value)| {
        let name = values.shown(value).rsplit(['/', '\\']).next()?.to_owned();
        match path.rsplit_once('.')?.1 {
            "contents" => Some(Path::new("tensors").join(name)),
            "blob_path" => Some(Path::new("saved_tensors").join(name.get(..2)?).join(&name)),
            _ => None,
        }
    });
    Vec::from_iter(BTreeSet::from_iter(saved))
}

impl Workspace {
    fn script(
        &self,
        kernel: &Jitted,
        launch: &Launch,
        options: ReproducerOptions,
    ) -> Result<(String, Vec<Finding>), QueryError> {
        let (entry, open) = self.build(&kernel.kernel.open.name)?;
        let find = |recorded: &str, parts: usize| {
            let path = self.find_source(entry, recorded).filter(|_| recorded.ends_with(".py"))?;
            let is_alike = path
                .iter()
                .rev()
                .zip(recorded.rsplit(['/', '\\']).filter(|it| !it.is_empty()))
                .take(parts)
                .all(|(a, b)| a == b);
            let source =
                Source::new(&path, &ReadOptions { limits: self.options.limits, ..ReadOptions::default() }).ok()?;
            Some(source.python_text().ok().filter(|_| is_alike)?.0)
        };
        let written =
            write_reproducer(&open.build, kernel.jit, launch, &find, options).map_err(QueryError::Unavailable)?;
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

    /// For the window, which can hand over one file.
    pub(crate) fn reproducer(&self, kernel: &KernelRef, position: usize) -> Result<ReproducerScript, QueryError> {
        let kernel = self.jitted(kernel)?;
        let launch =
            kernel.jit.launches.get(position).ok_or(QueryError::Invalid("that launch is not in this trace".into()))?;
        let (text, findings) = self.script(&kernel, launch, ReproducerOptions::default())?;
        let mut warnings = Vec::from_iter(findings.into_iter().map(|it| it.message));
        warnings.extend((!saved_tensors(&kernel, launch).is_empty()).then(|| {
            format!(
                "To get its saved tensors too, use `tilescope reproduce` with `--kernel {} --launch-id {position}`.",
                kernel.kernel.position + 1
            )
        }));
        Ok(ReproducerScript { name: format!("repro_{}_{position}.py", file_name_for(&kernel)), text, warnings })
    }

    fn chosen_launch(&self, query: &ReproduceQuery) -> Result<(Jitted<'_>, &Launch), QueryError> {
        let kernels = self.select_jitted(&query.selection)?;
        let mut launches = Vec::from_iter(
            kernels.into_iter().flat_map(|kernel| kernel.jit.launches.iter().map(move |it| (kernel, it))),
        );
        let (count, first) = (launches.len(), launches.iter().map(|it| it.1.line - 1).min());
        launches.retain(|it| query.line.is_none_or(|line| line == it.1.line - 1));
        launches.get(query.launch_id).copied().filter(|_| query.line.is_none() || launches.len() == 1).ok_or_else(
            || {
                QueryError::Invalid(match (first, query.line) {
                    (None, _) => "no launch was recorded".into(),
                    (Some(first), Some(line)) if launches.is_empty() => {
                        format!("line {line} is not a launch; the first is on line {first}, counting from 0")
                    }
                    (_, Some(line)) => format!("several files have a launch on line {line}; name one of them"),
                    _ => format!(
                        "there is no launch {} among {}, counting from 0",
                        query.launch_id,
                        counted(count, "launch")
                    ),
                })
            },
        )
    }

    pub fn reproduce(&self, query: &ReproduceQuery) -> Result<Reproduced, QueryError> {
        let (kernel, launch) = self.chosen_launch(query)?;
        let (entry, open) = self.build(&kernel.kernel.open.name)?;
        let (folder, time) =
            (query.out.join(file_name_for(&kernel)), jiff::Zoned::now().strftime("%Y%m%d%H%M%S").to_string());
        let name = |part: &str, ending: &str| format!("repro_line{}{part}_{time}.{ending}", launch.line - 1);
        let ir = kernel
            .stages()
            .find(|stage| stage.name == "ttir")
            .and_then(|stage| stage.output)
            .filter(|_| query.overrides_ir);
        if query.overrides_ir && ir.is_none() {
            return Err(QueryError::Unavailable("the trace has no TTIR of this kernel".into()));
        }
        let (context_file, ir_file) = (&name("_context", "json"), name("", "ttir"));
        let options =
            ReproducerOptions { template: query.template.as_deref(), context_file, ir_file: ir.map(|_| &ir_file[..]) };
        let (script, mut findings) = self.script(&kernel, launch, options)?;

        let root = if entry.path().is_dir() { entry.path() } else { folder_of(entry.path()) }
            .canonicalize()
            .unwrap_or_default();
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
        let output = OutputFolder::new(&folder, self.sources.iter().map(|source| source.path()));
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
}
