//! Compiles a kernel into a build folder.

use std::path::Path;

use serde::Serialize;
use tilescope_compiler::{Compiled, Target};
use tilescope_model::wording::sentence;
use tilescope_model::{Code, Finding, Location, Platform};
use tilescope_semantics::run::Arguments;
use tilescope_semantics::source::Entry;

use super::build_folder::{self, BuildFolder};
use super::{Kernel, ProgramError, SourceQuery};
use crate::{MemoryQuery, OpenOptions, Workspace};

#[derive(Debug, Default, Serialize)]
pub struct Built {
    /// `None` if the kernel has errors, and nothing was written.
    pub entry: Option<String>,
    pub out: Option<String>,
    pub platform: Option<Platform>,
    /// The files of `passes_dump`, in order.
    pub snapshots: Vec<String>,
    pub functions: Vec<BuiltFunction>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct BuiltFunction {
    pub name: String,
    pub kind: &'static str,
    /// By space.
    pub peak_bytes: std::collections::BTreeMap<tilescope_model::Space, u64>,
}

impl Kernel<'_> {
    pub(super) fn compile<'e>(&self, entry: &'e Entry) -> Result<(Arguments<'e>, Compiled), ProgramError> {
        let settings = self.query.settings();
        let arguments = Arguments::of(&entry.program, entry.function(), &self.supplied, settings)
            .map_err(|fault| self.fault(&fault))?;
        let target = Target {
            entry: &entry.function().name,
            path: &self.path.display().to_string(),
            shapes: &Vec::from_iter(arguments.all.iter().map(|argument| argument.shape.clone())),
            platform: settings.platform,
        };
        let compiled = tilescope_compiler::compile(&entry.program, &target);
        Ok((arguments, compiled))
    }

    /// What does not fit is explained from the snapshots in `out`, as it would be for PyPTO's.
    pub(super) fn failure_of(&self, compiled: &Compiled, out: &Path) -> Vec<Finding> {
        let Some((pass, refusal)) = &compiled.failure else { return Vec::new() };
        let location =
            refusal.source.as_ref().map(|it| Location { file: it.file.to_string(), line: Some(it.line.into()) });
        let workspace = Workspace::open(&[out.into()], OpenOptions::default(), |_| {}).ok();
        let mut findings =
            workspace.and_then(|it| it.memory(&MemoryQuery::default()).ok()).map_or(Vec::new(), |it| it.findings);
        findings.retain(|it| it.code == Code::MemoryOverflow);
        if findings.is_empty() {
            findings.push(
                Finding::new(Code::CompileFailed, format!("`{pass}` failed. {}", sentence(&refusal.message)))
                    .in_file(self.path),
            );
        }
        findings.into_iter().map(|it| Finding { location: location.clone().or(it.location), ..it }).collect()
    }
}

pub fn compile(
    path: &Path,
    query: &SourceQuery,
    out: Option<&Path>,
    options: &OpenOptions,
) -> Result<Built, ProgramError> {
    let mut kernel = Kernel::read(path, query, options)?;
    kernel.reading.dry_run(&kernel.supplied);
    let Some(entry) = kernel.entry()? else {
        return Ok(Built { findings: kernel.reading.findings(), ..Built::default() });
    };
    let (_, compiled) = kernel.compile(entry)?;
    let files = compiled.files();
    let snapshots = files.iter().filter_map(|it| it.path.strip_prefix("passes_dump/")).map(String::from).collect();
    let out = match out {
        Some(out) => out.to_owned(),
        None => build_folder::create_default(&compiled.program.name)?,
    };
    let folder = BuildFolder::new(&out, path, query);
    folder.start_build()?;
    folder.add_build(&files)?;
    folder.commit()?;
    let function = |it: &tilescope_ir::Function| BuiltFunction {
        name: it.name.clone(),
        kind: it.kind.as_str(),
        peak_bytes: tilescope_compiler::peak_bytes(it),
    };
    Ok(Built {
        entry: Some(entry.name.clone()),
        out: Some(out.display().to_string()),
        platform: Some(compiled.platform),
        snapshots,
        functions: compiled.program.functions.iter().filter(|_| compiled.failure.is_none()).map(function).collect(),
        findings: [kernel.findings_beside_a_plan(), kernel.failure_of(&compiled, &out)].concat(),
    })
}
