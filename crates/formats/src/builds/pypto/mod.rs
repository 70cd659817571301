//! A PyPTO build folder: snapshots, and the code and reports beside them.

mod generated;
mod leftovers;
mod manifest;
mod reports;
mod snapshots;

use std::path::{Path, PathBuf};

use tilescope_model::{Build, Compilation, Failure, Finding, Stage, Status};

use super::{BuildFiles, conclude, plain_name};
use crate::{ReadOptions, Result, Source};

pub const OUTPUT_FOLDERS: [&str; 5] = ["kernels", "ptoas", "orchestration", "report", "next_levels"];
/// `next_levels/<function>/kernels/aiv/<file>`.
const DEEPEST_OUTPUT: usize = 5;

/// The files that complete the snapshots in `dump`, and the folders that were searched for them.
pub fn find_companions(dump: &Path, build: Option<&Path>, options: &ReadOptions) -> (Vec<Source>, Vec<PathBuf>) {
    let entries = |folder: &Path| {
        let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        paths.sort();
        paths
    };
    let mut paths: Vec<_> = entries(dump).into_iter().filter(|path| plain_name(path).ends_with(".log")).collect();
    for name in ["compiled_meta.json", "distributed_meta.json"] {
        paths.extend(build.map(|build| build.join(name)));
    }
    let mut folders: Vec<_> = build.into_iter().flat_map(|build| OUTPUT_FOLDERS.map(|name| build.join(name))).collect();
    let mut searched = Vec::from_iter(build.map(Path::to_owned));
    for _ in 1..DEEPEST_OUTPUT {
        folders.retain(|folder| folder.is_dir());
        searched.extend(folders.iter().cloned());
        let (below, files) = folders.iter().flat_map(|folder| entries(folder)).partition(|path| path.is_dir());
        folders = below;
        paths.extend::<Vec<_>>(files);
    }
    paths.retain(|path| generated::language_of(path).is_some() || reports::is_report(path));
    let sources = paths.iter().filter_map(|path| Source::new(path.strip_prefix(".").unwrap_or(path), options).ok());
    (sources.collect(), searched)
}

pub(super) fn read(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let mut build = Build::default();
    let (snapshots, companions) = leftovers::of_latest_compile(files, findings);
    let mut compilation = snapshots::read(&snapshots, &files.path, &mut build.texts, findings)?;
    generated::read(&companions, &mut compilation, &mut build, findings);
    reports::read(&companions, &mut compilation, &mut build, findings);
    if let Some(last) = last_before_stop(&compilation) {
        let text = last.output.map(|output| build.texts.lines(output)).unwrap_or_default();
        build.error = Some(stopped_after(&last.name, &text));
        compilation.status = Status::Failed;
    }
    build.compilations.push(compilation);
    conclude(&mut build);
    Ok(build)
}

/// PyPTO leaves no mark of a failure. Every pipeline has ended with addresses, and newer ones with runtime scopes.
fn last_before_stop(compilation: &Compilation) -> Option<&Stage> {
    let has = |name: &str| compilation.stages.iter().any(|stage| stage.name == name);
    let has_ended =
        has("MaterializeRuntimeScopes") || (has("AllocateMemoryAddr") && !has("MaterializeSemanticAliases"));
    let has_output = compilation.platform.is_some() || compilation.stages.iter().any(|stage| stage.unit.is_some());
    let is_series = compilation.stages.len() > 1 && compilation.stages[0].index == Some(0);
    compilation.stages.last().filter(|_| is_series && !has_ended && !has_output)
}

fn stopped_after(pass: &str, lines: &[&str]) -> Failure {
    let mut words = lines.iter().flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let message = match words.find_map(|word| word.strip_suffix("__FREE_VAR")) {
        Some(name) => format!("The dump ends after `{pass}`, where `{name}` is read but not always set."),
        None => format!("The dump ends after `{pass}`, and PyPTO does not save the reason."),
    };
    Failure { phase: pass.to_owned(), message, traceback: None }
}
