use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use tilescope_formats::Error;
use tilescope_model::Finding;
use tilescope_semantics::source::SourceFile;
use walkdir::WalkDir;

use super::{ProgramError, SourceQuery, read_source, source_file};
use crate::{OpenError, OpenOptions};

#[derive(Debug, Default, Serialize)]
pub struct Checked {
    pub files: Vec<CheckedFile>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct CheckedFile {
    pub path: String,
    pub entries: Vec<String>,
    /// With those that it imports and calls.
    pub functions: usize,
}

/// Without hidden folders, environments and the compiler's own output.
fn kernel_files(folder: &Path, options: &OpenOptions) -> Result<Vec<SourceFile>, OpenError> {
    let is_own = |it: &walkdir::DirEntry| {
        let name = it.file_name().to_string_lossy();
        it.depth() == 0
            || !(name.starts_with('.')
                || name.starts_with("passes_dump")
                || matches!(&*name, "site-packages" | "node_modules" | "build_output"))
    };
    let paths = Vec::from_iter(
        WalkDir::new(folder)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_own)
            .flatten()
            .take(options.most_files + 1),
    );
    if paths.len() > options.most_files {
        return Err(OpenError::TooManyFiles { folder: folder.into(), limit: options.most_files });
    }
    let scripts =
        paths.iter().filter(|it| it.file_type().is_file() && it.path().extension().is_some_and(|it| it == "py"));
    let files: Vec<_> = scripts
        .map(|it| read_source(it.path(), options))
        .filter(|it| it.as_ref().map_or(true, |it| it.text.contains("pypto") || it.text.contains("tilescope")))
        .collect::<Result<_, _>>()?;
    if files.is_empty() { Err(Error::new(folder, "no Python file here imports `pypto`").into()) } else { Ok(files) }
}

/// `unsaved` stands in for the text of the first path.
pub fn check(
    paths: &[PathBuf],
    mut unsaved: Option<String>,
    query: &SourceQuery,
    options: &OpenOptions,
) -> Result<Checked, ProgramError> {
    let mut files = Vec::new();
    for path in paths {
        match unsaved.take() {
            Some(text) => files.push(source_file(path, &text)),
            None if path.is_dir() => files.extend(kernel_files(path, options)?),
            None => files.push(read_source(path, options)?),
        }
    }
    let supplied = query.inputs.supplied(options)?;
    let check = |file: SourceFile| {
        let (path, mut reading) =
            (file.path.clone(), query.read(file.path.as_ref(), Some(file.text), &supplied, options)?);
        reading.rehearse(&path, &supplied);
        Ok((
            CheckedFile {
                path,
                entries: reading.entries.iter().map(|it| it.name.clone()).collect(),
                functions: reading.functions,
            },
            reading.findings(),
        ))
    };
    let mut checked = Checked::default();
    for (file, findings) in files.into_par_iter().map(check).collect::<Result<Vec<_>, ProgramError>>()? {
        // A file that is imported may be checked on its own too.
        let fresh = Vec::from_iter(findings.into_iter().filter(|it| !checked.findings.contains(it)));
        checked.findings.extend(fresh);
        checked.files.push(file);
    }
    Ok(checked)
}
