//! Groups compilers' files into builds, and names them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tilescope_formats::builds::{BuildFiles, TraceName, find_companions, is_numbered};
use tilescope_formats::{FileKind, ReadOptions};
use tilescope_model::Producer;

use super::listing::{File, FolderStamp, above, folder_of};

const DUMP: &str = "passes_dump";

#[derive(Clone, Debug)]
pub(crate) struct FoundBuild {
    pub name: String,
    pub files: BuildFiles,
    /// The PyPTO build folder that holds its dump, and perhaps its runs.
    pub folder: Option<PathBuf>,
    /// The one of its files that the user named.
    pub named: Option<PathBuf>,
}

/// The folder's own name, even if it was spelt `.`.
pub(super) fn name_of(path: &Path) -> String {
    let own = path.file_name().map(Path::new).map(Path::to_owned).or_else(|| path.canonicalize().ok());
    own.unwrap_or_default().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn is_dump(folder: &Path) -> bool {
    name_of(folder).starts_with(DUMP)
}

pub(super) fn dumps_in(build: &Path) -> Vec<PathBuf> {
    let entries = build.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut dumps: Vec<_> = entries.filter(|path| is_dump(path) && path.is_dir()).collect();
    dumps.sort();
    dumps
}

/// Triton names a kernel's folder by a digest in base 32, 64 or 16.
fn is_digest(name: &str) -> bool {
    matches!(name.len(), 32 | 43 | 52 | 64)
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-' || it == '_')
}

/// The file or folder that stands for the whole build that this file is part of.
pub(super) fn path_of_build(file: &File) -> PathBuf {
    let (path, folder) = (file.source.path(), folder_of(file.source.path()));
    match file.kind {
        FileKind::Snapshot | FileKind::TirDump if is_numbered(path) => folder.to_owned(),
        // `<script>/.run_records/<run>/<phase>/<file>`.
        FileKind::LowerTraceDump if name_of(&above(folder, 2)) == ".run_records" => above(folder, 3),
        FileKind::LowerTraceDump if name_of(&above(folder, 1)).starts_with("run_") => above(folder, 1),
        FileKind::LowerTraceDump => folder.to_owned(),
        FileKind::Capture if !file.is_named || path.file_stem().is_some_and(|it| it == "run") => folder.to_owned(),
        FileKind::TritonTrace | FileKind::TritonStage if file.is_named => path.to_owned(),
        FileKind::TritonTrace if TraceName::of(path) != TraceName::Chosen => {
            above(folder, usize::from(TraceName::of(path) == TraceName::Parsed && name_of(folder).starts_with("rank_")))
        }
        FileKind::TritonStage => above(folder, usize::from(is_digest(&name_of(folder)))),
        _ => path.to_owned(),
    }
}

pub(super) fn group(files: Vec<File>, options: &ReadOptions, stamps: &mut Vec<FolderStamp>) -> Vec<FoundBuild> {
    let canonical = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut builds: BTreeMap<(PathBuf, FileKind), FoundBuild> = BTreeMap::new();
    let mut seen = std::collections::BTreeSet::new();
    for file in files {
        let path = path_of_build(&file);
        let path =
            path.strip_prefix(".").ok().filter(|it| !it.as_os_str().is_empty()).map_or(path.clone(), Path::to_owned);
        let key = (canonical(&path), file.kind);
        let is_new = seen.insert((canonical(folder_of(file.source.path())), file.name()));
        let build = builds.entry(key).or_insert_with(|| {
            let files = BuildFiles {
                kind: file.kind,
                path,
                stages: Vec::new(),
                companions: Vec::new(),
                joins_early_files: true,
            };
            FoundBuild { name: String::new(), files, folder: None, named: None }
        });
        build.named = build.named.take().or(file.is_named.then(|| file.source.path().to_owned()));
        build.files.stages.extend(is_new.then_some(file.source));
    }
    for build in builds.values_mut().filter(|it| it.files.kind == FileKind::Snapshot && it.files.path.is_dir()) {
        let (dump, folder) = (&build.files.path, above(&build.files.path, 1));
        // The code beside several dumps is that of the one that was not renamed.
        let is_current = name_of(dump) == DUMP || (is_dump(dump) && dumps_in(&folder).len() == 1);
        build.folder = is_current.then_some(folder);
        let searched;
        (build.files.companions, searched) = find_companions(dump, build.folder.as_deref(), options);
        stamps.extend(searched.iter().map(|folder| FolderStamp::of(folder)));
    }
    add_pass_logs(&mut builds);
    for build in builds.values_mut().filter(|build| may_have_triton(build)) {
        // Parsed files beside raw ones hold the same events again.
        let stages = &mut build.files.stages;
        let has_raw = stages.iter().any(|source| TraceName::of(source.path()) == TraceName::Raw);
        stages.retain(|source| !has_raw || TraceName::of(source.path()) == TraceName::Raw);
    }
    name(builds.into_iter().map(|((path, _), build)| (path, build)).collect())
}

fn may_have_triton(build: &FoundBuild) -> bool {
    matches!(build.files.producer(), Producer::Triton | Producer::Python)
}

/// A capture's own log is a part of it. Any other log is a build, and may also belong to any of Triton's kernels.
fn add_pass_logs(builds: &mut BTreeMap<(PathBuf, FileKind), FoundBuild>) {
    let log_keys = Vec::from_iter(builds.keys().filter(|(_, kind)| *kind == FileKind::MlirLog).cloned());
    for key in log_keys {
        let log = builds[&key].clone();
        if let Some(capture) = builds.values_mut().find(|build| build.files.owns_log(&log.files.path)) {
            capture.files.companions.extend(log.files.stages);
            if log.named.is_none() {
                builds.remove(&key);
            }
            continue;
        }
        for build in builds.values_mut().filter(|build| may_have_triton(build)) {
            build.files.companions.extend_from_slice(&log.files.stages);
        }
    }
}

/// Each gets the fewest last parts of its path that tell it from the others.
fn name(builds: Vec<(PathBuf, FoundBuild)>) -> Vec<FoundBuild> {
    let parts = |(path, _): &(PathBuf, FoundBuild)| {
        let parts = path.iter().rev().map(|part| part.to_string_lossy().into_owned());
        parts.filter(|part| part != DUMP && part != "/").collect::<Vec<_>>()
    };
    let all: Vec<Vec<String>> = builds.iter().map(parts).collect();
    let mut sorted = Vec::from_iter(&all);
    sorted.sort();
    let named = builds.into_iter().enumerate().map(|(at, (path, build))| {
        let shared = |other: &Vec<String>| other.iter().zip(&all[at]).take_while(|(a, b)| a == b).count();
        // None shares more with it than its neighbours in that order.
        let place = sorted.partition_point(|other| **other < all[at]);
        let others = sorted[..place].last().into_iter().chain(sorted.get(place + 1)).map(|other| shared(other));
        let length = (others.max().unwrap_or(0) + 1).max(1 + usize::from(is_dump(&path) && name_of(&path) != DUMP));
        let mut name = all[at].iter().take(length).rev().cloned().collect::<Vec<_>>().join("/");
        if length > all[at].len() {
            name += &format!(" ({})", at + 1);
        }
        FoundBuild { name, ..build }
    });
    named.collect()
}
