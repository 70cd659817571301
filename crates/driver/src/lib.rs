//! Checks, compiles and runs kernel files, and instruments C. Nothing is searched for or joined, as in a workspace.

mod build_folder;
mod cache;
mod checking;
mod compiling;
mod executing;
mod instrumenting;
mod kernel_files;
mod process;
mod running;
mod serving;
mod toolchain;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tilescope_model::paths;

use anyhow::{Error, Result, anyhow};
use tilescope_ir::{Cause, Fault};
use tilescope_model::{Code, Finding, Platform, Severity};
use tilescope_semantics::source::{self, DryRun, Entry, Reading, SourceFile};
use tilescope_semantics::{Settings, Supplied};
use tilescope_syntax::script::ModulePath;
use tilescope_workspace::{ChipProgram, InputQuery, OpenOptions};

pub use checking::{Checked, check};
pub use compiling::{Built, BuiltFunction, compile};
pub use instrumenting::{InstrumentQuery, Instrumented, instrument};
pub use running::{Engine, Ran, RunQuery, Values, run};
pub use serving::{ServeQuery, serve_kernel};

/// A kernel file is small. A larger one is something else, and would take long to parse.
const LARGEST_SOURCE: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct SourceQuery {
    pub entry: Option<String>,
    pub constants: Vec<(String, String)>,
    pub platform: Option<Platform>,
    pub inputs: InputQuery,
    /// A JSON file with a path and a text for each module. It stands in for the kernel's file and for its imports.
    pub modules: Option<PathBuf>,
}

fn read_source(path: &Path, options: &OpenOptions) -> tilescope_formats::Result<SourceFile> {
    checked_source(path, options.source(path)?.python_text()?)
}

/// Takes a file's text, and whether its compressed data is cut off.
fn checked_source(path: &Path, read: (String, bool)) -> tilescope_formats::Result<SourceFile> {
    let refuse = |cause| Err(tilescope_formats::Error::new(path, cause));
    match read {
        (_, true) => refuse("its compressed data is cut off"),
        (text, _) if text.len() as u64 > LARGEST_SOURCE => refuse("it is larger than 16 MiB, which no kernel file is"),
        (text, _) if text.contains('\0') => refuse("it holds NUL bytes; if it is text, save it as UTF-8"),
        (text, _) => Ok(source_file(path, &text)),
    }
}

/// Python reads each kind of line ending as `\n`.
fn source_file(path: &Path, text: &str) -> SourceFile {
    let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
    SourceFile { path: path.display().to_string(), text }
}

/// Python looks beside the script. A package's root lies above it, and the working folder serves `python -m`.
fn find_import(from: &Path, module: &ModulePath, roots: &[PathBuf]) -> Option<PathBuf> {
    // A file must be spelt as the user would name it, or its findings would come twice.
    let above = |levels| {
        let folder = paths::above(paths::folder_of(from), levels);
        folder.strip_prefix(".").ok().filter(|_| !from.starts_with(".")).unwrap_or(&folder).to_owned()
    };
    let folders = match module.level as usize {
        0 => (0..4).map(above).chain([PathBuf::new()]).chain(roots.iter().cloned()).collect(),
        level => vec![above(level - 1)],
    };
    let places = folders
        .into_iter()
        .map(|folder| module.dotted.split('.').filter(|it| !it.is_empty()).fold(folder, |path, part| path.join(part)));
    places
        .flat_map(|it| [(!module.dotted.is_empty()).then(|| it.with_extension("py")), Some(it.join("__init__.py"))])
        .flatten()
        .find(|it| it.is_file())
}

impl SourceQuery {
    fn settings(&self) -> Settings<'static> {
        Settings { limits: self.inputs.limits, platform: self.platform.unwrap_or(Platform::A2a3), job: None }
    }

    fn given_modules(&self, options: &OpenOptions) -> Result<BTreeMap<String, (String, String)>> {
        let Some(path) = &self.modules else { return Ok(BTreeMap::new()) };
        Ok(serde_json::from_str(&read_source(path, options)?.text)
            .map_err(|it| tilescope_formats::Error::new(path, it))?)
    }

    fn read(
        &self,
        path: &Path,
        text: Option<String>,
        supplied: &Supplied,
        dry_run: DryRun,
        options: &OpenOptions,
    ) -> Result<Reading> {
        let modules = self.given_modules(options)?;
        let given = |(path, text): &(String, String)| SourceFile { path: path.clone(), text: text.clone() };
        let own = text.map(|text| SourceFile { path: path.display().to_string(), text });
        let own = own.or(modules.values().find(|it| Path::new(&it.0) == path).map(given));
        let file = own.map_or_else(|| read_source(path, options), Ok)?;
        let unreadable = RefCell::new(Vec::new());
        let importer = |from: &str, module: &ModulePath| {
            if self.modules.is_some() {
                return modules.get(&module.dotted).map(given);
            }
            let path = find_import(Path::new(from), module, &options.source_roots)?;
            read_source(&path, options).map_err(|error| unreadable.borrow_mut().push(error)).ok()
        };
        let (platform, entry, path) = (self.settings().platform, self.entry.as_deref(), file.path.clone());
        let reading = source::read(
            file,
            &source::Options { importer: &importer, constants: &self.constants, supplied, platform, entry, dry_run },
        );
        // Its names would count as not known, which raises only a note.
        if let Some(error) = unreadable.into_inner().pop() {
            return Err(error.into());
        }
        match entry.filter(|_| reading.entries.is_empty() && !reading.has_errors()) {
            Some(name) => Err(anyhow!("{path}: it has no kernel `{name}` at its top level")),
            None => Ok(reading),
        }
    }
}

/// A kernel file, as the program that a device's records are held to.
pub fn read_program(path: &Path, query: &SourceQuery, options: &OpenOptions) -> Result<ChipProgram<'static>> {
    let kernel = Kernel::read(path, query, DryRun::No, options)?;
    let entry = kernel.entry()?.ok_or_else(|| kernel.invalid("it has errors, which `tilescope check` shows".into()))?;
    let (program, name) = (entry.program.clone(), entry.function().name.clone());
    Ok(ChipProgram::of_file(path.display().to_string(), program, name, query.settings().platform, kernel.supplied))
}

/// A file that is read in order to be compiled or run.
struct Kernel<'a> {
    path: &'a Path,
    query: &'a SourceQuery,
    supplied: Supplied,
    reading: Reading,
}

impl<'a> Kernel<'a> {
    fn read(path: &'a Path, query: &'a SourceQuery, dry_run: DryRun, options: &OpenOptions) -> Result<Kernel<'a>> {
        let supplied = query.inputs.supplied(options)?;
        Ok(Kernel { path, query, reading: query.read(path, None, &supplied, dry_run, options)?, supplied })
    }

    fn invalid(&self, reason: String) -> Error {
        anyhow!("{}: {reason}", self.path.display())
    }

    /// `None` if the kernel has errors. A tile that is too large for the chip is none, since it still has a value.
    fn entry(&self) -> Result<Option<&Entry>> {
        if self.findings_beside_a_plan().iter().any(|it| it.severity == Severity::Error) {
            return Ok(None);
        }
        match self.reading.unused_constants.first() {
            Some(name) => Err(self.invalid(format!("no module has a constant `{name}`"))),
            None => self.reading.only_entry().map(Some).map_err(|it| self.invalid(it)),
        }
    }

    /// A memory plan knows better what fits.
    fn findings_beside_a_plan(&self) -> Vec<Finding> {
        self.reading
            .findings()
            .into_iter()
            .filter(|it| !matches!(it.code, Code::MemoryOverflow | Code::FactoryProgram))
            .collect()
    }

    fn fault(&self, fault: &Fault) -> Error {
        let cause =
            self.reading.findings().into_iter().find(|it| it.code == Code::NotChecked && fault.cause == Cause::Unknown);
        let cause = cause.map_or(String::new(), |it| format!(". {} {}", it.message, it.remedy.unwrap_or_default()));
        match fault.place.as_ref().is_some_and(|it| it.source.is_some()) {
            true => anyhow!("{fault}{cause}"),
            false => self.invalid(fault.to_string()),
        }
    }
}
