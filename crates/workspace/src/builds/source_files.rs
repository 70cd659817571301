//! Finds the source file that a build names. The name is data, often from another machine, so it is only ever matched
//! against source files under the folders that the user gave.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tilescope_analysis::diff::{Excerpt, TextDiff};
use tilescope_analysis::passes::OpenBuild;
use tilescope_formats::{ReadOptions, Source};
use tilescope_model::Language;
use ts_rs::TS;

use super::{BuildEntry, KernelRef};
use crate::find::{folder_of, walk_visible};
use crate::{QueryError, Workspace};

/// Under one folder. The working folder may be a whole home.
const MOST_SEARCHED: usize = 50_000;

#[derive(Clone, Debug, Serialize, TS)]
pub struct SourceFile {
    /// Where it was found; `None` if the build holds its text.
    pub path: Option<String>,
    pub text: TextDiff,
}

pub(super) fn language_of(name: &str) -> Option<Language> {
    match name.rsplit_once('.')?.1 {
        "py" | "pyi" => Some(Language::Python),
        "c" | "cc" | "cpp" | "cu" | "cuh" | "h" | "hpp" | "hip" => Some(Language::Cpp),
        _ => None,
    }
}

fn is_named_by(open: &OpenBuild, file: &str) -> bool {
    let mut hints = open.build.compilations.iter().flat_map(|it| &it.hints).filter_map(|hint| hint.source.as_ref());
    let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    hints.any(|place| *place.file == *file) || open.build.texts.distinct_lines().any(|line| line.contains(name))
}

fn numbered_text(label: &str, language: Language, first: u32, lines: Vec<&str>) -> TextDiff {
    let numbers = (0..lines.len() as u32).map(|at| first.saturating_add(at)).collect();
    TextDiff::of_one(Excerpt { label: label.into(), language, numbers, lines })
}

impl Workspace {
    pub(crate) fn source_file(&self, kernel: &KernelRef, file: &str) -> Result<SourceFile, QueryError> {
        let (entry, open) = self.build(&kernel.build)?;
        let recorded = |first, text| SourceFile {
            path: None,
            text: numbered_text(file, Language::Python, first, open.lines(text)),
        };
        let script = open.build.script.as_ref().filter(|script| script.path == file).map(|script| script.source);
        if let Some(text) = open.build.sources.get(file).copied().or(script) {
            return Ok(recorded(1, text));
        }
        let found = self.source_on_disk(entry, open, file);
        let jit = open.build.compilations.get(kernel.compilation).and_then(|it| it.jit.as_ref());
        let Some(own) = jit.and_then(|jit| jit.source.as_ref()).filter(|own| own.path == file) else { return found };
        // A trace holds only the kernel. The file has its helpers too, but may have been edited since.
        let own = recorded(own.first_line, own.text);
        let is_unchanged = |found: &SourceFile| {
            let there = |line: u32| found.text.rows.get((line as usize).checked_sub(1)?);
            own.text
                .rows
                .iter()
                .all(|row| row.after.and_then(there).is_some_and(|it| it.text.trim() == row.text.trim()))
        };
        Ok(found
            .ok()
            .filter(is_unchanged)
            .map_or(own.clone(), |it| SourceFile { text: TextDiff { note: None, ..it.text }, ..it }))
    }

    fn source_on_disk(&self, entry: &BuildEntry, open: &OpenBuild, file: &str) -> Result<SourceFile, QueryError> {
        let language = language_of(file).filter(|_| is_named_by(open, file));
        let language =
            language.ok_or_else(|| QueryError::Invalid(format!("`{file}` is not a source file of this build")))?;
        let path = self.find_source(entry, file).ok_or_else(|| {
            QueryError::Unavailable(format!(
                "`{file}` is not under the open folders; name the folder that has it with `--source-root`"
            ))
        })?;
        let source = Source::new(&path, &ReadOptions { limits: self.options.limits, ..Default::default() });
        let (source, (text, _)) =
            source.and_then(|it| Ok((it.clone(), it.text()?))).map_err(|it| QueryError::Invalid(it.to_string()))?;
        // Copying a build and its source gives them times that are close together, in any order.
        let built = entry.found.files.stages.iter().filter_map(Source::modified).max();
        let age = source.modified().zip(built).and_then(|(edited, built)| edited.duration_since(built).ok());
        let note = age
            .filter(|age| age.as_secs() > 5)
            .map(|_| "This file is newer than the build, so its lines may have moved.".into());
        let text = TextDiff { note, ..numbered_text(file, language, 1, text.lines().collect()) };
        Ok(SourceFile { path: Some(path.display().to_string()), text })
    }

    /// The file whose path ends most like the recorded one; of those, the one nearest to the build.
    pub(super) fn find_source(&self, entry: &BuildEntry, recorded: &str) -> Option<PathBuf> {
        let parts: Vec<&str> = recorded.split(['/', '\\']).filter(|it| !matches!(*it, "" | "." | "..")).collect();
        let opened = self.paths.iter().map(|path| if path.is_dir() { path } else { folder_of(path) });
        let roots =
            self.options.source_roots.iter().map(PathBuf::as_path).chain(entry.found.folder.as_deref()).chain(opened);
        let roots: Vec<PathBuf> = roots.chain([Path::new(".")]).filter_map(|root| root.canonicalize().ok()).collect();
        let build = entry.path().canonicalize().unwrap_or_default();
        let name = *parts.last()?;
        let candidates = roots.iter().flat_map(|root| {
            let joined = (0..parts.len()).map(|start| root.join(PathBuf::from_iter(&parts[start..])));
            let walked = walk_visible(root, false).take(MOST_SEARCHED).flatten().filter(|it| it.file_name() == name);
            // A link may lead out of the folder, or to a file of another kind.
            let found =
                joined.chain(walked.map(walkdir::DirEntry::into_path)).filter_map(|path| path.canonicalize().ok());
            found.filter(move |path| path.starts_with(root) && path.ends_with(name) && path.is_file())
        });
        candidates.min_by_key(|path| {
            let alike = path.iter().rev().zip(parts.iter().rev()).take_while(|(own, part)| own == *part).count();
            let shared = path.iter().zip(&build).take_while(|(a, b)| a == b).count();
            let is_given =
                self.options.source_roots.iter().any(|root| root.canonicalize().is_ok_and(|it| path.starts_with(it)));
            (Reverse((alike, is_given, shared)), path.iter().count())
        })
    }
}
