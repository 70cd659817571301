//! Our own captures: a file of events for each process, and one for the runner. `docs/reference/stored-formats.md` defines them.

mod events;
mod interpreted;
mod kernels;
mod process;
mod run_log;
mod texts;
mod version_1;

use crate::dumps::report_or_fail;
use std::path::{Path, PathBuf};

use tilescope_model::paths::folder_of;
use tilescope_model::{Build, Cache, Code, Compiler, Finding, Status};

use super::pass_log::MLIR_LOG;
use super::triton::{Interner, Joining, add_passes, restore_warp_options};
use crate::Result;
use crate::dumps::conclude;
use crate::file_names::plain_name;
use crate::producer::{BuildFiles, BuildFormat, Content, File, FileKind, Producer, Role, Search};
pub use events::ScriptRecord;
use process::Process;
pub use run_log::{ENDED_BY_SIGNAL, EXITED_WITH, RunLog};

const EXTENSION: &str = "tscap";
const VERSION: u32 = 2;

pub struct Capture;

/// One process's part of a capture.
static CAPTURE: FileKind = FileKind {
    id: "capture",
    noun: "capture",
    content: Content::Json(|outline, _| outline.has_all(&["event", "version", "pid", "time"])),
    has_usual_name: |_, name| name.rsplit('.').next() == Some(EXTENSION),
    reads_past_damage: false,
    role: Role::Build(&BuildFormat {
        compiler: None,
        path_of_build,
        usual_folder: None,
        grows: true,
        has_triton_events: true,
        read,
    }),
};

/// The runner's file stands for the whole capture.
fn path_of_build(file: &File) -> PathBuf {
    let is_whole = !file.is_named || Path::new(&plain_name(file.path())).file_stem().is_some_and(|stem| stem == "run");
    if is_whole { folder_of(file.path()) } else { file.path() }.to_owned()
}

fn is_own_log(log: &Path, capture: &Path) -> bool {
    let name = plain_name(log);
    let is_inside =
        || folder_of(log).canonicalize().is_ok_and(|folder| capture.canonicalize().is_ok_and(|own| own == folder));
    name.starts_with("triton-passes-") && name.ends_with(".log") && is_inside()
}

impl Producer for Capture {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 1] = [&CAPTURE];
        &KINDS
    }

    /// The logs that `capture --passes` wrote are a part of their capture, and no builds of their own.
    fn complete_builds(&self, builds: &mut Vec<BuildFiles>, search: &mut Search) -> Result<()> {
        let mut taken = Vec::new();
        for capture in builds.iter_mut().filter(|build| build.kind == &CAPTURE && build.path.is_dir()) {
            for file in search.folders.files_in(&capture.path)? {
                if file.kind == &MLIR_LOG && is_own_log(file.path(), &capture.path) {
                    taken.push(file.path().to_owned());
                    capture.companions.push(file.source);
                }
            }
        }
        builds.retain(|build| build.named.is_some() || !taken.contains(&build.path));
        Ok(())
    }
}

/// What the files add up to. Each compilation has the time at which it began, and its compiler.
#[derive(Default)]
struct Whole {
    build: Build,
    beginnings: Vec<(f64, Compiler)>,
    interner: Interner,
    joining: Joining,
    has_runner: bool,
    has_version_1: bool,
    /// How each file says that it ended, and whether it is the runner's.
    endings: Vec<(bool, Status)>,
    started: Option<f64>,
}

fn read(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let (mut whole, mut errors) = (Whole::default(), Vec::new());
    for source in &files.stages {
        errors.extend(Process::read(source, &mut whole, findings).err());
    }
    report_or_fail(errors, files.stages.len(), findings)?;
    // Each process says these for itself.
    let mut said = std::collections::BTreeSet::new();
    let may_repeat = [Code::UnknownVersion, Code::NotRecorded, Code::MissingLaunches];
    findings.retain(|finding| !may_repeat.contains(&finding.code) || said.insert(finding.message.clone()));

    let Whole { mut build, beginnings, interner, has_runner, has_version_1, endings, .. } = whole;
    build.values = interner.values;
    if has_version_1 {
        version_1::mend(&mut build);
    }
    restore_warp_options(&mut build);
    let is_open = has_runner || build.compilations.iter().any(|it| it.status == Status::Running);
    let ending =
        endings.iter().filter(|it| it.0 == has_runner).map(|it| it.1).max_by_key(|&it| it != Status::Succeeded);
    build.status = ending.unwrap_or(if is_open { Status::Running } else { Status::Succeeded });
    let unfinished =
        if matches!(build.status, Status::Running | Status::Cancelled) { build.status } else { Status::Interrupted };
    for compilation in build.compilations.iter_mut().filter(|it| it.status == Status::Running) {
        let stages = compilation.stages.iter_mut().map(|stage| &mut stage.status).filter(|it| **it == Status::Running);
        stages.for_each(|status| *status = unfinished);
        (compilation.status, compilation.cache) = (unfinished, Cache::Unknown);
    }
    // In this order, a compilation keeps its number while the capture grows.
    let mut timed = Vec::from_iter(beginnings.iter().zip(build.compilations.drain(..)));
    timed.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    build.compilations = timed.into_iter().map(|it| it.1).collect();
    let producer = beginnings.first().map(|it| it.1).filter(|&first| beginnings.iter().all(|it| it.1 == first));
    (build.producer, build.is_capture) = (producer.unwrap_or(Compiler::Python), true);
    add_passes(&mut build, files, |log| is_own_log(log.path(), &files.path), findings);
    conclude(&mut build);
    Ok(build)
}

fn timestamp(seconds: f64) -> String {
    jiff::Timestamp::from_millisecond((seconds * 1e3).round() as i64).map(|it| format!("{it:.3}")).unwrap_or_default()
}
