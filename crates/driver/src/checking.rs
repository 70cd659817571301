use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_formats::Error;
use tilescope_model::{Code, Finding, Job, Severity};
use tilescope_semantics::source::{DryRun, SourceFile};
use walkdir::WalkDir;

use super::{ProgramError, SourceQuery, read_source, source_file};
use tilescope_discovery::{too_many_files, walk_error};
use tilescope_workspace::{OpenError, OpenOptions};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Checked {
    pub files: Vec<CheckedFile>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CheckedFile {
    pub path: String,
    pub entries: Vec<String>,
    /// With those that it imports and calls.
    pub functions: usize,
}

/// Hidden folders, environments and the compiler's own output are not the user's kernels.
fn is_users_own(entry: &walkdir::DirEntry) -> bool {
    entry.depth() == 0 || !is_passed_over(entry.path())
}

fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.')
        || name.starts_with("passes_dump")
        || matches!(&*name, "site-packages" | "node_modules" | "build_output")
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

/// The files that may hold kernels, and the errors of the files and folders that cannot be read.
fn kernel_files(folder: &Path, options: &OpenOptions) -> Result<(Vec<SourceFile>, Vec<Error>), OpenError> {
    let mut files = Vec::new();
    let mut errors = Vec::new();
    // Links may lead to one file twice.
    let mut seen = BTreeSet::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_users_own);
    for (count, entry) in walk.enumerate() {
        if count > options.max_files {
            return Err(too_many_files(folder, options.max_files).into());
        }
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() && is_python(entry.path()) => entry.into_path(),
            Ok(_) => continue,
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                let may_hold_kernels = is_python(path) || path.is_dir() || path.extension().is_none();
                if may_hold_kernels && (error.depth() == 0 || !is_passed_over(path)) {
                    errors.extend(walk_error(&error, folder));
                }
                continue;
            }
        };
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            continue;
        }
        match read_source(&path, options) {
            Ok(file) if ["pypto", "tilescope", "@pl."].iter().any(|word| file.text.contains(word)) => files.push(file),
            Ok(_) => {}
            Err(error) => errors.push(error),
        }
    }
    match (files.is_empty(), errors.is_empty()) {
        (true, true) => Err(Error::new(folder, "no Python file here imports `pypto`").into()),
        (true, false) => Err(OpenError::Unreadable(errors)),
        (false, _) => Ok((files, errors)),
    }
}

/// A path in which nothing was checked does not pass. A kernel that a factory builds has its own finding.
fn no_kernel(path: &Path, results: &[(CheckedFile, Vec<Finding>)]) -> Option<Finding> {
    let explains = |finding: &Finding| finding.severity == Severity::Error || finding.code == Code::FactoryProgram;
    if results.iter().any(|(file, findings)| file.functions > 0 || findings.iter().any(explains)) {
        return None;
    }
    let message = "There is no `@pl.jit` function or `@pl.program` here, so nothing is checked.";
    Some(Finding::new(Code::NoKernel, message).in_file(path))
}

/// `unsaved` stands in for the text of the first path.
pub fn check(
    paths: &[PathBuf],
    mut unsaved: Option<String>,
    query: &SourceQuery,
    options: &OpenOptions,
    job: &Job,
) -> Result<Checked, ProgramError> {
    let is_for_editor = unsaved.is_some();
    let mut checked = Checked::default();
    let mut files = Vec::new();
    // Each folder, with the positions of its files.
    let mut folders = Vec::new();
    for path in paths {
        match unsaved.take() {
            Some(text) => files.push(source_file(path, &text)),
            None if path.is_dir() => {
                let (found, errors) = kernel_files(path, options)?;
                folders.push((path, files.len()..files.len() + found.len()));
                files.extend(found);
                checked.findings.extend(errors.iter().map(Error::to_finding));
            }
            None => files.push(read_source(path, options)?),
        }
    }
    let supplied = query.inputs.supplied(options)?;
    job.begin("Checking files", files.len() as u64);
    let check = |file: SourceFile| {
        job.check().map_err(OpenError::from)?;
        let path = file.path.clone();
        let reading = query.read(path.as_ref(), Some(file.text), &supplied, DryRun::Yes, options)?;
        job.advance(1);
        let entries = reading.entries.iter().map(|entry| entry.name.clone()).collect();
        let result = (CheckedFile { path, entries, functions: reading.functions }, reading.findings());
        // Freeing a model takes a tenth as long as checking it, and the reply need not wait for that.
        rayon::spawn(move || drop(reading));
        Ok(result)
    };
    let results = files.into_par_iter().map(check).collect::<Result<Vec<_>, ProgramError>>()?;
    // A list of files, such as the changed ones, may hold some without kernels. An editor sends any file.
    if folders.is_empty() && !is_for_editor {
        folders.extend(paths.first().map(|path| (path, 0..results.len())));
    }
    checked.findings.extend(folders.into_iter().filter_map(|(path, own)| no_kernel(path, &results[own])));
    for (file, findings) in results {
        // A file that is imported may be checked on its own too.
        let fresh = Vec::from_iter(findings.into_iter().filter(|finding| !checked.findings.contains(finding)));
        checked.findings.extend(fresh);
        checked.files.push(file);
    }
    Ok(checked)
}
