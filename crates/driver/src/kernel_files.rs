//! Finds the files that `check` reads: kernels in Python, and kernels in C++.

use std::collections::BTreeSet;
use std::path::Path;

use tilescope_discovery::{is_hidden, too_many_files, walk_error};
use tilescope_formats::{Error, canonical};
use tilescope_semantics::source::SourceFile;
use tilescope_sync::is_kernel_source;
use tilescope_workspace::{OpenError, OpenOptions};
use walkdir::WalkDir;

use super::{checked_source, source_file};

pub(super) enum KernelFile {
    Python(SourceFile),
    Cpp(SourceFile),
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

fn is_cpp(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["cpp", "cc", "cxx", "cce"].iter().any(|known| extension == *known))
}

impl KernelFile {
    pub fn unsaved(path: &Path, text: &str) -> KernelFile {
        let file = source_file(path, text);
        if is_cpp(path) { KernelFile::Cpp(file) } else { KernelFile::Python(file) }
    }

    /// A file whose name does not say what it is goes by its content.
    pub fn read(path: &Path, options: &OpenOptions) -> tilescope_formats::Result<KernelFile> {
        let source = options.source(path)?;
        if !is_python(path) {
            let read = source.text()?;
            if is_cpp(path) || is_kernel_source(&read.0) {
                return Ok(KernelFile::Cpp(checked_source(path, read)?));
            }
        }
        Ok(KernelFile::Python(checked_source(path, source.python_text()?)?))
    }

    fn may_hold_kernels(&self) -> bool {
        match self {
            KernelFile::Python(file) => ["pypto", "tilescope", "@pl."].iter().any(|word| file.text.contains(word)),
            KernelFile::Cpp(file) => is_kernel_source(&file.text),
        }
    }
}

/// The compiler's own output is not the user's kernels.
fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_hidden(&name) || name.starts_with("passes_dump") || name == "build_output"
}

/// The files that may hold kernels, and the errors of the files and folders that cannot be read.
pub(super) fn kernel_files(folder: &Path, options: &OpenOptions) -> Result<(Vec<KernelFile>, Vec<Error>), OpenError> {
    let is_source = |path: &Path| is_python(path) || is_cpp(path);
    let mut files = Vec::new();
    let mut errors = Vec::new();
    // Links may lead to one file twice.
    let mut seen = BTreeSet::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for (count, entry) in walk.filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry.path())).enumerate() {
        if count > options.max_files {
            return Err(too_many_files(folder, options.max_files).into());
        }
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() && is_source(entry.path()) => entry.into_path(),
            Ok(_) => continue,
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                let may_hold_kernels = is_source(path) || path.is_dir() || path.extension().is_none();
                if may_hold_kernels && (error.depth() == 0 || !is_passed_over(path)) {
                    errors.extend(walk_error(&error, folder));
                }
                continue;
            }
        };
        if !seen.insert(canonical(&path)) {
            continue;
        }
        match KernelFile::read(&path, options) {
            Ok(file) if file.may_hold_kernels() => files.push(file),
            Ok(_) => {}
            Err(error) => errors.push(error),
        }
    }
    match (files.is_empty(), errors.is_empty()) {
        (true, true) => {
            Err(Error::new(folder, "no Python file here imports `pypto`, and no C++ file has a kernel").into())
        }
        (true, false) => Err(OpenError::Unreadable(errors)),
        (false, _) => Ok((files, errors)),
    }
}
