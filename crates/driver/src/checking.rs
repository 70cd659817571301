use std::path::{Path, PathBuf};
use tilescope_formats::Error;

use anyhow::Result;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Code, Finding, Job, Severity};
use tilescope_semantics::source::{DryRun, SourceFile};

use super::SourceQuery;
use super::kernel_files::{KernelFile, kernel_files};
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

/// A path in which nothing was checked does not pass. A kernel that a factory builds has its own finding.
fn no_kernel(path: &Path, results: &[(CheckedFile, Vec<Finding>)]) -> Option<Finding> {
    let explains = |finding: &Finding| finding.severity == Severity::Error || finding.code == Code::FactoryProgram;
    if results.iter().any(|(file, findings)| file.functions > 0 || findings.iter().any(explains)) {
        return None;
    }
    let message = "There is no `@pl.jit` function, `@pl.program` or C++ kernel here, so nothing is checked.";
    Some(Finding::new(Code::NoKernel, message).in_file(path))
}

/// `unsaved` stands in for the text of the first path.
pub fn check(
    paths: &[PathBuf],
    mut unsaved: Option<String>,
    query: &SourceQuery,
    options: &OpenOptions,
    job: &Job,
) -> Result<Checked> {
    let is_for_editor = unsaved.is_some();
    let mut checked = Checked::default();
    let mut files = Vec::new();
    // Each folder, with the positions of its files.
    let mut folders = Vec::new();
    for path in paths {
        match unsaved.take() {
            Some(text) => files.push(KernelFile::unsaved(path, &text)),
            None if path.is_dir() => {
                let (found, errors) = kernel_files(path, options)?;
                folders.push((path, files.len()..files.len() + found.len()));
                files.extend(found);
                checked.findings.extend(errors.iter().map(Error::to_finding));
            }
            None => files.push(KernelFile::read(path, options)?),
        }
    }
    let supplied = query.inputs.supplied(options)?;
    job.begin("Checking files", files.len() as u64);
    let check = |file: KernelFile| {
        job.check().map_err(OpenError::from)?;
        let file = match file {
            KernelFile::Python(file) => file,
            KernelFile::Cpp(SourceFile { path, text }) => {
                let report = tilescope_sync::check(&path, &text, query.platform);
                job.advance(1);
                return Ok((CheckedFile { path, entries: Vec::new(), functions: report.functions }, report.findings));
            }
        };
        let path = file.path.clone();
        let reading = query.read(path.as_ref(), Some(file.text), &supplied, DryRun::Yes, options)?;
        job.advance(1);
        let entries = reading.entries.iter().map(|entry| entry.name.clone()).collect();
        let result = (CheckedFile { path, entries, functions: reading.functions }, reading.findings());
        // Freeing a model takes a tenth as long as checking it, and the reply need not wait for that.
        rayon::spawn(move || drop(reading));
        Ok(result)
    };
    let results = files.into_par_iter().map(check).collect::<Result<Vec<_>>>()?;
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
