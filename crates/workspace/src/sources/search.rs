//! Finds the source file that a build names. The name is data, often from another machine, so it is only ever matched
//! against files under the folders that the user gave.
//!
//! A file's name alone is no match: every project has a `kernel.py`. For the recorded `/home/ada/mlp/kernel.py`,
//!
//! | this file | matches because |
//! |---|---|
//! | `copies/mlp/kernel.py` | a folder has the same name too |
//! | `build/kernel.py` | it lies in the build's own folder |
//! | `other/kernel.py` | only if it has the text that the build recorded of it, or lies beside a file that has |

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tilescope_model::Document;
use tilescope_model::paths::nearest_folder;

use tilescope_analysis::passes::OpenBuild;
use tilescope_discovery::walk_visible;
use tilescope_formats::{Error, Source};
use tilescope_model::paths::folder_of;

use crate::{BuildEntry, OpenOptions, Workspace};

/// Under one folder. The working folder may be a whole home.
const MAX_SEARCHED: usize = 50_000;
/// A trace may state any line number, and the gaps before it take memory.
const MAX_LINE: usize = 1_000_000;

/// The text of a file, if the build holds all of it.
pub(super) fn whole_source(open: &OpenBuild, file: &str) -> Option<Document> {
    let script = open.build.script.as_ref().filter(|script| script.path == file);
    open.build.sources.get(file).copied().or(script.map(|script| script.source))
}

/// The lines of a source file that a build holds: all of them, those of its kernels, or none.
pub(crate) struct RecordedText<'a> {
    /// By their position in the file, from 0.
    lines: BTreeMap<usize, &'a str>,
    /// Each kernel's own lines.
    kernels: BTreeSet<Vec<&'a str>>,
}

impl<'a> RecordedText<'a> {
    pub fn of(open: &'a OpenBuild, file: &str) -> RecordedText<'a> {
        let build = &open.build;
        let mut recorded = RecordedText { lines: BTreeMap::new(), kernels: BTreeSet::new() };
        if let Some(whole) = whole_source(open, file) {
            recorded.lines.extend(open.lines(whole).into_iter().enumerate());
            return recorded;
        }
        let sources = build.compilations.iter().filter_map(|compilation| compilation.jit.as_ref()?.source.as_ref());
        for source in sources.filter(|source| source.path == file) {
            let lines = open.lines(source.text);
            let first = (source.first_line as usize).saturating_sub(1);
            recorded.lines.extend((first..MAX_LINE).zip(lines.iter().copied()));
            recorded.kernels.insert(source.own_lines(&build.texts).into_iter().map(str::trim).collect());
        }
        recorded
    }

    pub fn is_empty(&self) -> bool {
        self.lines.values().all(|line| line.trim().is_empty())
    }

    pub fn lines_with_gaps(&self) -> Vec<Option<String>> {
        let count = self.lines.last_key_value().map_or(0, |(position, _)| position + 1);
        (0..count).map(|position| self.lines.get(&position).map(|line| line.to_string())).collect()
    }

    /// Whether `text` has each recorded line where it was.
    pub fn is_in_place(&self, text: &str) -> bool {
        has_in_place(&Vec::from_iter(text.lines()), self.lines.iter().map(|(&position, &line)| (position, line)))
    }

    /// Whether `text` is this file, or still has one of its kernels.
    fn identifies(&self, text: &str) -> bool {
        let lines = Vec::from_iter(text.lines().map(str::trim));
        let has_kernel = |kernel: &Vec<&str>| kernel.len() > 1 && lines.windows(kernel.len()).any(|own| own == kernel);
        !self.is_empty() && (self.is_in_place(text) || self.kernels.iter().any(has_kernel))
    }
}

/// Whether each recorded line is still at its position, from 0.
pub(super) fn has_in_place<'a>(lines: &[&str], mut recorded: impl Iterator<Item = (usize, &'a str)>) -> bool {
    recorded.all(|(position, line)| lines.get(position).is_some_and(|own| own.trim() == line.trim()))
}

fn parts_of(path: &str) -> Vec<&str> {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | "..")).collect()
}

/// How many of its last parts are those of the recorded path.
fn shared_ending(path: &Path, recorded: &[&str]) -> usize {
    path.iter().rev().zip(recorded.iter().rev()).take_while(|(own, part)| own == *part).count()
}

/// Whether so many of its last parts are those of the recorded path, as far as that has them.
pub(crate) fn ends_alike(path: &Path, recorded: &str, parts: usize) -> bool {
    let recorded = parts_of(recorded);
    shared_ending(path, &recorded) >= parts.min(recorded.len())
}

/// The files of the recorded name under a folder, each with its [`shared_ending`].
fn namesakes(root: &Path, recorded: &[&str]) -> Vec<(PathBuf, usize)> {
    let Some(&name) = recorded.last() else { return Vec::new() };
    let joined = (0..recorded.len()).map(|start| root.join(PathBuf::from_iter(&recorded[start..])));
    let walked = walk_visible(root, false).take(MAX_SEARCHED).flatten().filter(|entry| entry.file_name() == name);
    let mut found = Vec::new();
    for path in joined.chain(walked.map(|entry| entry.into_path())) {
        let Ok(real) = path.canonicalize() else { continue };
        // A link may lead out of the folder, or to a file of another kind.
        if real.starts_with(root) && real.ends_with(name) && real.is_file() {
            let shared = shared_ending(&path, recorded).max(shared_ending(&real, recorded));
            found.push((real, shared));
        }
    }
    found
}

/// A build that is one file, such as a log, has no folder of its own. What lies beside it counts only if the build
/// names it without any folder.
fn own_folder(entry: &BuildEntry, recorded: &[&str]) -> Option<PathBuf> {
    let folder = match &entry.files.folder {
        Some(folder) => folder,
        None if entry.path().is_dir() => entry.path(),
        None if recorded.len() == 1 => folder_of(entry.path()),
        None => return None,
    };
    folder.canonicalize().ok()
}

/// Of the files that match, the one whose path ends most like the recorded one; of those, the nearest to the build.
pub(crate) fn find_source(workspace: &Workspace, entry: &BuildEntry, recorded: &str) -> Option<PathBuf> {
    let parts = parts_of(recorded);
    let canonical = |path: &Path| path.canonicalize().ok();
    let given_roots = Vec::from_iter(workspace.options.source_roots.iter().filter_map(|root| canonical(root)));
    let opened = workspace.inputs.paths.iter().map(|path| nearest_folder(path));
    let other_roots = entry.files.folder.as_deref().into_iter().chain(opened).chain([Path::new(".")]);
    let roots = BTreeSet::from_iter(other_roots.filter_map(canonical).chain(given_roots.clone()));
    let mut candidates = Vec::from_iter(roots.iter().flat_map(|root| namesakes(root, &parts)));

    let build = canonical(entry.path()).unwrap_or_default();
    candidates.sort_by_cached_key(|(path, shared_parts)| {
        let is_given = given_roots.iter().any(|root| path.starts_with(root));
        let nearness = path.iter().zip(&build).take_while(|(own, other)| own == other).count();
        (Reverse((*shared_parts, is_given, nearness)), path.iter().count())
    });
    candidates.dedup();

    let own_folder = own_folder(entry, &parts);
    // The recorded path may lead through a link to a folder of another name.
    let same_file = Some(Path::new(recorded)).filter(|path| path.is_absolute()).and_then(canonical);
    let is_match = |(path, shared_parts): &(PathBuf, usize)| {
        *shared_parts > 1
            || path.parent() == own_folder.as_deref()
            || Some(path) == same_file.as_ref()
            || entry.open().is_ok_and(|open| is_proved_by_text(workspace, open, &parts, path))
    };
    candidates.into_iter().find(is_match).map(|(path, _)| path)
}

/// Whether the candidate's folder has the recorded text of a file from the recorded folder.
fn is_proved_by_text(workspace: &Workspace, open: &OpenBuild, recorded: &[&str], candidate: &Path) -> bool {
    let build = &open.build;
    let sources = build.compilations.iter().filter_map(|compilation| compilation.jit.as_ref()?.source.as_ref());
    let script = build.script.as_ref().map(|script| &script.path);
    let files = BTreeSet::from_iter(sources.map(|source| &source.path).chain(build.sources.keys()).chain(script));
    let recorded_folder = recorded.split_last().map(|(_, folder)| folder);
    files.into_iter().any(|file| {
        let parts = parts_of(file);
        let Some((name, folder)) = parts.split_last() else { return false };
        let neighbour = candidate.with_file_name(name);
        Some(folder) == recorded_folder
            && neighbour.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && read_source(&workspace.options, &neighbour)
                .is_ok_and(|(_, text)| RecordedText::of(open, file).identifies(&text))
    })
}

pub(crate) fn read_source(options: &OpenOptions, path: &Path) -> Result<(Source, String), Error> {
    let source = options.source(path)?;
    let is_python = path.extension().is_some_and(|extension| extension == "py");
    let (text, _) = if is_python { source.python_text()? } else { source.text()? };
    Ok((source, text))
}
