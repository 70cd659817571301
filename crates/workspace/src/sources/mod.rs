//! The text of a source file that a build names: as the build recorded it, or as it is on this machine.

mod overflow;
mod search;

use std::time::SystemTime;
use tilescope_model::paths::file_name_in;

use serde::Serialize;
use tilescope_analysis::diff::{Excerpt, TextDiff};
use tilescope_analysis::kernels::{Jitted, KernelDetails};
use tilescope_analysis::passes::OpenBuild;
use tilescope_formats::Source;
use tilescope_model::{Language, Quoted};
use ts_rs::TS;

use crate::{BuildEntry, KernelRef, RequestError, Workspace};
pub use overflow::overflow_in_source;
pub(crate) use overflow::placed_in_source;
pub(crate) use search::{RecordedText, ends_alike, find_source, read_source};

#[derive(Clone, Debug, Serialize, TS)]
pub struct SourceFile {
    /// Where it was found; `None` if the build holds its text.
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub path: Option<String>,
    pub text: TextDiff,
}

pub(crate) fn language_of(name: &str) -> Option<Language> {
    match name.rsplit_once('.')?.1 {
        "py" | "pyi" => Some(Language::Python),
        "c" | "cc" | "cpp" | "cu" | "cuh" | "h" | "hpp" | "hip" => Some(Language::Cpp),
        _ => None,
    }
}

fn is_named_by(open: &OpenBuild, file: &str) -> bool {
    let mut hints = open.build.compilations.iter().flat_map(|it| &it.hints).filter_map(|hint| hint.source.as_ref());
    let name = file_name_in(file);
    hints.any(|place| *place.file == *file) || open.build.texts.distinct_lines().any(|line| line.contains(name))
}

fn numbered_text(label: &str, language: Language, first: u32, lines: Vec<&str>) -> TextDiff {
    let numbers = (0..lines.len() as u32).map(|at| first.saturating_add(at)).collect();
    TextDiff::of_one(Excerpt { label: label.into(), language, numbers, lines })
}

/// When the last of its files was written.
pub(crate) fn built_at(entry: &BuildEntry) -> Option<SystemTime> {
    entry.files.stages.iter().filter_map(Source::modified).max()
}

pub(crate) fn is_newer_than_build(source: &Source, entry: &BuildEntry) -> bool {
    let Some((edited, built)) = source.modified().zip(built_at(entry)) else { return false };
    // Copying a build and its source gives them times that are close together, in any order.
    edited.duration_since(built).is_ok_and(|age| age.as_secs() > 5)
}

pub(crate) fn source_file(workspace: &Workspace, kernel: &KernelRef, file: &str) -> Result<SourceFile, RequestError> {
    let (entry, open) = workspace.build(&kernel.build)?;
    let recorded =
        |first, text| SourceFile { path: None, text: numbered_text(file, Language::Python, first, open.lines(text)) };
    if let Some(text) = search::whole_source(open, file) {
        return Ok(recorded(1, text));
    }
    let found = source_on_disk(workspace, entry, open, file);
    let jit = open.build.compilations.get(kernel.compilation).and_then(|it| it.jit.as_ref());
    let Some(own) = jit.and_then(|jit| jit.source.as_ref()).filter(|own| own.path == file) else { return found };
    // A trace holds only the kernel. The file has its helpers too, but may have been edited since.
    let is_unchanged = |found: &SourceFile| {
        let lines = Vec::from_iter(found.text.rows.iter().map(|row| &row.text[..]));
        search::has_in_place(&lines, (own.first_line.saturating_sub(1) as usize..).zip(open.lines(own.text)))
    };
    Ok(found.ok().filter(is_unchanged).map_or_else(
        || recorded(own.first_line, own.text),
        |it| SourceFile { text: TextDiff { note: None, ..it.text }, ..it },
    ))
}

/// A cache holds no source, so its report quotes the files on this machine, unless they may have been edited.
pub(crate) fn kernel_details(workspace: &Workspace, kernel: &Jitted) -> KernelDetails {
    let mut details = kernel.details();
    for rows in details.report.lines.chunk_by_mut(|a, b| a.place.file == b.place.file) {
        if rows.iter().any(|row| row.text.is_some()) {
            continue;
        }
        let source = source_file(workspace, &kernel.kernel.into(), &rows[0].place.file);
        let Some(source) = source.ok().filter(|source| source.text.note.is_none()) else { continue };
        for row in rows {
            let line = source.text.rows.iter().find(|line| line.after == Some(row.place.line));
            row.text = line.map(|line| Quoted(line.text.trim().to_owned()));
        }
    }
    details
}

fn source_on_disk(
    workspace: &Workspace,
    entry: &BuildEntry,
    open: &OpenBuild,
    file: &str,
) -> Result<SourceFile, RequestError> {
    let has_overflow = |kernel| overflow_in_source(entry, kernel, &workspace.options).is_some_and(|at| at.file == file);
    let language = language_of(file).filter(|_| is_named_by(open, file) || open.kernels().any(has_overflow));
    let language =
        language.ok_or_else(|| RequestError::Invalid(format!("`{file}` is not a source file of this build")))?;
    let path = find_source(workspace, entry, file).ok_or_else(|| {
        RequestError::Unavailable(format!(
            "`{file}` is not under the open folders. Name the folder above your copy with `--source-root`; a \
             file of that name counts only if its folder has the same name too"
        ))
    })?;
    let (source, text) =
        read_source(&workspace.options, &path).map_err(|error| RequestError::Invalid(error.to_string()))?;
    let note = is_newer_than_build(&source, entry)
        .then(|| "This file is newer than the build, so its lines may have moved.".into());
    let text = TextDiff { note, ..numbered_text(file, language, 1, text.lines().collect()) };
    Ok(SourceFile { path: Some(path.display().to_string()), text })
}
