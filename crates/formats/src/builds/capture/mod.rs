//! Our own captures: a file of events for each process, and one for the runner. `docs/capture.md` defines them.

mod events;
mod interpreted;
mod kernels;
mod process;
mod run_log;
mod texts;
mod version_1;

use tilescope_model::{Build, Cache, Code, Finding, Producer, Status};

use super::triton::{Interner, Joining, add_passes, restore_warp_options};
use super::{BuildFiles, conclude};
use crate::Result;
pub use events::ScriptRecord;
use process::Process;
pub use run_log::RunLog;

pub const EXTENSION: &str = "tscap";
const VERSION: u64 = 2;

/// What the files add up to. Each compilation has the time at which it began, and its compiler.
#[derive(Default)]
struct Whole {
    build: Build,
    beginnings: Vec<(f64, Producer)>,
    interner: Interner,
    joining: Joining,
    has_runner: bool,
    has_version_1: bool,
    /// How each file says that it ended, and whether it is the runner's.
    endings: Vec<(bool, Status)>,
    started: Option<f64>,
}

pub(super) fn read(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let (mut whole, mut errors) = (Whole::default(), Vec::new());
    for source in &files.stages {
        errors.extend(Process::read(source, &mut whole, findings).err());
    }
    if errors.len() == files.stages.len() {
        return Err(errors.swap_remove(0));
    }
    findings.extend(errors.iter().map(crate::Error::to_finding));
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
    (build.producer, build.is_capture) = (producer.unwrap_or(Producer::Python), true);
    add_passes(&mut build, files, findings);
    conclude(&mut build);
    Ok(build)
}

fn timestamp(seconds: f64) -> String {
    jiff::Timestamp::from_millisecond((seconds * 1e3).round() as i64).map(|it| format!("{it:.3}")).unwrap_or_default()
}
