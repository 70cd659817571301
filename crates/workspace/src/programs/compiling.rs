//! Compiles a kernel into a build folder.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tilescope_compiler::{Compiled, File, MANIFEST, Target};
use tilescope_model::wording::sentence;
use tilescope_model::{Code, Finding, Location, Platform};
use tilescope_semantics::run::Arguments;
use tilescope_semantics::source::Entry;

use super::{Kernel, ProgramError, SourceQuery};
use crate::{MemoryQuery, OpenOptions, Workspace};

/// All that a build or a run puts in its folder, but for the arrays.
const PARTS: [&str; 8] =
    ["passes_dump", "kernels", "orchestration", "runtime", "report", "debug", "compiled_meta.json", "dfx_outputs"];
const HARNESS: &str = include_str!("../../../../python/run_build.py");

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

pub(super) fn unwritable(path: &Path, error: &std::io::Error) -> ProgramError {
    ProgramError::Invalid(format!("cannot write {}: {}", path.display(), error.kind()))
}

/// A folder is written to only if what would be replaced is an earlier build of ours.
pub(super) fn require_replaceable(out: &Path, kernel: &Path) -> Result<(), ProgramError> {
    let holds_kernel = |part: &PathBuf| {
        part.canonicalize().is_ok_and(|part| kernel.canonicalize().is_ok_and(|it| it.starts_with(part)))
    };
    let is_foreign = |part: &PathBuf| part.symlink_metadata().is_ok() && !out.join(MANIFEST).is_file();
    match PARTS.map(|it| out.join(it)).into_iter().find(|it| holds_kernel(it) || is_foreign(it)) {
        Some(part) if holds_kernel(&part) => Err(ProgramError::Invalid(format!(
            "{} is read, and so is not replaced; choose another --out",
            part.display()
        ))),
        Some(part) => Err(ProgramError::Invalid(format!(
            "{} is not from `tilescope compile`, and so is not replaced; choose another --out",
            part.display()
        ))),
        None => Ok(()),
    }
}

/// The files are written aside, and then take the place of all of an earlier build.
pub(super) fn write_build(out: &Path, files: Vec<File>) -> Result<(), ProgramError> {
    let write = || {
        fs::create_dir_all(out)?;
        let aside = tempfile::Builder::new().prefix(".partial-").tempdir_in(out)?;
        for file in files.into_iter().chain([File { path: "debug/run.py".into(), text: HARNESS.into() }]) {
            let path = aside.path().join(file.path);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, file.text)?;
        }
        for part in PARTS {
            for (from, to) in
                [(out.join(part), aside.path().join(format!("old-{part}"))), (aside.path().join(part), out.join(part))]
            {
                from.symlink_metadata().map_or(Ok(()), |_| fs::rename(from, to))?;
            }
        }
        Ok(())
    };
    write().map_err(|error: std::io::Error| unwritable(out, &error))
}

impl Kernel<'_> {
    pub(super) fn compile<'e>(&self, entry: &'e Entry) -> Result<(Arguments<'e>, Compiled), ProgramError> {
        let arguments = Arguments::of(&entry.program, &entry.function, &self.supplied, self.query.inputs.limits)
            .map_err(|it| self.fault(&it))?;
        let (path, platform) = (&self.path.display().to_string(), self.query.platform.unwrap_or(Platform::A2a3));
        let compiled = tilescope_compiler::compile(
            &entry.program,
            &Target { entry: &entry.function, path, arguments: &arguments.all, platform },
        );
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

/// PyPTO's own choice.
fn default_folder(program: &str) -> PathBuf {
    let parent = PathBuf::from(
        std::env::var_os("PYPTO_PROG_BUILD_DIR").filter(|it| !it.is_empty()).unwrap_or("build_output".into()),
    );
    let name = format!("{program}_{}", jiff::Zoned::now().strftime("%Y%m%d_%H%M%S"));
    let mut numbered =
        (1..).map(|count| parent.join(if count == 1 { name.clone() } else { format!("{name}_{count}") }));
    // Making it is what keeps two compiles apart.
    let is_claimed =
        |it: &PathBuf| fs::create_dir(it).err().is_none_or(|it| it.kind() != std::io::ErrorKind::AlreadyExists);
    fs::create_dir_all(&parent).ok();
    numbered.find(is_claimed).unwrap_or_default()
}

pub fn compile(
    path: &Path,
    query: &SourceQuery,
    out: Option<&Path>,
    options: &OpenOptions,
) -> Result<Built, ProgramError> {
    out.iter().try_for_each(|out| require_replaceable(out, path))?;
    let mut kernel = Kernel::read(path, query, options)?;
    kernel.reading.rehearse(&path.display().to_string(), &kernel.supplied);
    let Some(entry) = kernel.entry()? else {
        return Ok(Built { findings: kernel.reading.findings(), ..Built::default() });
    };
    let (_, compiled) = kernel.compile(entry)?;
    let (out, files) = (out.map_or_else(|| default_folder(&compiled.program.name), Path::to_owned), compiled.files());
    let snapshots = files.iter().filter_map(|it| it.path.strip_prefix("passes_dump/")).map(String::from).collect();
    write_build(&out, files)?;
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
