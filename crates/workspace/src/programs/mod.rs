//! Kernel files, which are checked and run. They stand apart from the workspace: nothing is searched for or joined.

mod arrays;
mod checking;
mod running;

use std::path::{Path, PathBuf};

use tilescope_formats::{ReadOptions, Source};
use tilescope_ir::ModulePath;
use tilescope_model::Platform;
use tilescope_semantics::Supplied;
use tilescope_semantics::source::{self, Reading, SourceFile};

use crate::{OpenError, OpenOptions};
pub use arrays::InputQuery;
pub use checking::{Checked, check};
pub use running::{Ran, RunQuery, Values, run};

/// A kernel file is small. A larger one is something else, and would take long to parse.
const LARGEST_SOURCE: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct SourceQuery {
    pub entry: Option<String>,
    pub constants: Vec<(String, String)>,
    pub platform: Option<Platform>,
    pub inputs: InputQuery,
}

#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("{0}")]
    Invalid(String),
}

impl From<tilescope_formats::Error> for ProgramError {
    fn from(error: tilescope_formats::Error) -> ProgramError {
        OpenError::from(error).into()
    }
}

fn source_of(path: &Path, options: &OpenOptions) -> tilescope_formats::Result<Source> {
    Source::new(path, &ReadOptions { limits: options.limits, ..ReadOptions::default() })
}

fn read_source(path: &Path, options: &OpenOptions) -> tilescope_formats::Result<SourceFile> {
    let refuse = |cause| Err(tilescope_formats::Error::new(path, cause));
    match source_of(path, options)?.text()? {
        (_, true) => refuse("its compressed data is cut off"),
        (text, _) if text.len() as u64 > LARGEST_SOURCE => refuse("it is larger than 16 MiB, which no kernel file is"),
        (text, _) if text.contains('\0') => refuse("it is not text"),
        (text, _) => {
            Ok(SourceFile { path: path.display().to_string(), text: text.replace("\r\n", "\n").replace('\r', "\n") })
        }
    }
}

/// Python looks beside the script. A package's root lies above it, and the working folder serves `python -m`.
fn find_import(from: &Path, module: &ModulePath, roots: &[PathBuf]) -> Option<PathBuf> {
    let above = |level: usize| {
        (0..level).fold(from.parent().unwrap_or(from).to_owned(), |folder, _| match folder.file_name() {
            Some(_) => folder.parent().unwrap_or(&folder).to_owned(),
            None => folder.join(".."),
        })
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
    fn read(&self, file: SourceFile, supplied: &Supplied, options: &OpenOptions) -> Result<Reading, ProgramError> {
        let importer = |from: &str, module: &ModulePath| {
            read_source(&find_import(Path::new(from), module, &options.source_roots)?, options).ok()
        };
        let (platform, entry, path) =
            (self.platform.unwrap_or(Platform::A2a3), self.entry.as_deref(), file.path.clone());
        let reading = source::read(
            file,
            &source::Options { importer: &importer, constants: &self.constants, supplied, platform, entry },
        );
        match entry.filter(|_| reading.entries.is_empty() && !reading.has_errors()) {
            Some(name) => Err(ProgramError::Invalid(format!("{path}: it has no kernel `{name}` at its top level"))),
            None => Ok(reading),
        }
    }
}
