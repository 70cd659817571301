//! Compiles a kernel into a build folder.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_compiler::{Compiled, Target};
use tilescope_model::wording::sentence;
use tilescope_model::{Code, Finding, Job, Location, Platform};
use tilescope_semantics::run::Arguments;
use tilescope_semantics::source::{DryRun, Entry};

use super::build_folder::{self, BuildFolder};
use super::{Kernel, SourceQuery};
use tilescope_discovery::Inputs;
use tilescope_workspace::requests::memory::MemoryRequest;
use tilescope_workspace::{OpenOptions, Request};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Built {
    /// `None` if the kernel has errors, and nothing was written.
    pub entry: Option<String>,
    pub out: Option<String>,
    pub platform: Option<Platform>,
    /// The files of `passes_dump`, in order.
    pub snapshots: Vec<String>,
    pub functions: Vec<BuiltFunction>,
    /// The scalar parameters that had to become constants. The build is right only for these values.
    pub fixed_scalars: BTreeMap<String, i64>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BuiltFunction {
    pub name: String,
    pub kind: &'static str,
    /// By space.
    pub peak_bytes: BTreeMap<tilescope_model::Space, u64>,
}

pub(super) enum Destination<'a> {
    Folder(&'a Path),
    NewFolder,
    Nowhere,
}

impl Kernel<'_> {
    /// If it compiles only with `scalars` as constants, as where a shape depends on one, those are given back too.
    pub(super) fn compile(
        &self,
        entry: &Entry,
        arguments: &Arguments,
        scalars: Vec<(usize, i64)>,
    ) -> (Compiled, Vec<(usize, i64)>) {
        let target = Target {
            entry: &entry.function().name,
            path: &self.path.display().to_string(),
            shapes: &Vec::from_iter(arguments.all.iter().map(|argument| argument.shape.clone())),
            fixed_scalars: &[],
            platform: self.query.settings().platform,
        };
        let general = tilescope_compiler::compile(&entry.program, &target);
        if general.failure.is_none() || scalars.is_empty() {
            return (general, Vec::new());
        }
        // A constant may settle a shape, or drop the arm that fails, so only trying shows if a scalar is the cause.
        let fixed = tilescope_compiler::compile(&entry.program, &Target { fixed_scalars: &scalars, ..target });
        if fixed.failure == general.failure { (general, Vec::new()) } else { (fixed, scalars) }
    }

    /// Compiles it for the shapes that are given or declared. There is no code after an error.
    pub(super) fn build(&self, destination: Destination) -> Result<(Built, Option<Compiled>)> {
        let Some(entry) = self.entry()? else {
            return Ok((Built { findings: self.reading.findings(), ..Built::default() }, None));
        };
        let arguments =
            Arguments::for_compiling(&entry.program, entry.function(), &self.supplied, self.query.settings());
        let arguments = arguments.map_err(|fault| self.fault(&fault))?;
        let (compiled, fixed_scalars) = self.compile(entry, &arguments, arguments.integer_scalars(false));

        let mut built = Built {
            entry: Some(entry.name.clone()),
            platform: Some(compiled.platform),
            fixed_scalars: fixed_scalars
                .iter()
                .map(|(position, value)| (arguments.all[*position].name.clone(), *value))
                .collect(),
            findings: self.findings_beside_a_plan(),
            ..Built::default()
        };
        let out = match destination {
            Destination::Folder(out) => Some(out.to_owned()),
            Destination::NewFolder => Some(build_folder::create_default(&compiled.program.name)?),
            Destination::Nowhere => None,
        };
        if let Some(out) = out {
            let (folder, files) = (BuildFolder::new(&out, self.path, self.query), compiled.files());
            folder.start_build()?;
            folder.add_build(&files)?;
            folder.commit()?;
            built.snapshots =
                files.iter().filter_map(|file| file.path.strip_prefix("passes_dump/")).map(String::from).collect();
            built.findings.extend(self.failure_of(&compiled, &out));
            built.out = Some(out.display().to_string());
        } else if compiled.failure.is_some() {
            built.findings.extend(self.write_failed_build(&compiled, None)?);
        }
        if compiled.failure.is_some() {
            return Ok((built, None));
        }
        for function in &compiled.program.functions {
            let peak_bytes = tilescope_compiler::peak_bytes(function);
            built.functions.push(BuiltFunction {
                name: function.name.clone(),
                kind: function.kind.as_str(),
                peak_bytes,
            });
        }
        Ok((built, Some(compiled)))
    }

    /// What does not fit is explained from the snapshots in `out`, as it would be for PyPTO's.
    pub(super) fn failure_of(&self, compiled: &Compiled, out: &Path) -> Vec<Finding> {
        let Some((pass, refusal)) = &compiled.failure else { return Vec::new() };
        let location = refusal.source.as_ref().map(Location::from);
        let job = Job::default();
        let workspace = tilescope_workspace::open(&Inputs::new(&[out.into()]), OpenOptions::default(), &job).ok();
        let memory = workspace.and_then(|workspace| MemoryRequest::default().answer(&workspace, &job).ok());
        let mut findings = memory.map_or(Vec::new(), |reply| reply.findings);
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

pub fn compile(path: &Path, query: &SourceQuery, out: Option<&Path>, options: &OpenOptions) -> Result<Built> {
    let destination = out.map_or(Destination::NewFolder, Destination::Folder);
    Ok(Kernel::read(path, query, DryRun::Yes, options)?.build(destination)?.0)
}
