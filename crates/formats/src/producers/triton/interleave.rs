//! Puts the passes of an MLIR log between the stages of the kernel that they made.

use tilescope_model::{Build, Compilation, Document, Finding, Language, Stage, Status, Texts, locations};

use crate::Source;
use crate::producer::BuildFiles;
use crate::producers::pass_log;

/// A log has no hashes. A kernel is the same if each of its MLIR stages is the input of some pass, positions aside.
pub(in crate::producers) fn add_passes(
    build: &mut Build,
    files: &BuildFiles,
    is_own_log: impl Fn(&Source) -> bool,
    findings: &mut Vec<Finding>,
) {
    let mut left_over = Vec::new();
    for source in &files.companions {
        // Any log but a capture's own is also open as a build, and its faults are reported there.
        let is_own = is_own_log(source);
        let mut faults = Vec::new();
        match pass_log::read_into(source, &mut build.texts, &mut faults) {
            Ok(mut log) => {
                interleave_log(build, &log.compilations);
                log.compilations.retain(|logged| is_own && !is_shown_whole(logged, build));
                left_over.append(&mut log.compilations);
            }
            Err(error) => faults.push(error.to_finding()),
        }
        if is_own {
            findings.append(&mut faults);
        }
    }
    // These hold the passes of a compilation that failed, or that the process did not survive.
    build.compilations.append(&mut left_over);
}

fn interleave_log(build: &mut Build, log: &[Compilation]) {
    for kernel in &mut build.compilations {
        if kernel.stages.iter().any(|stage| stage.depth > 0) {
            continue;
        }
        let mut namesakes = log.iter().filter(|logged| logged.name == kernel.name);
        if let Some(stages) = namesakes.find_map(|logged| interleaved(kernel, logged, &build.texts)) {
            kernel.stages = stages;
        }
    }
}

fn is_shown_whole(logged: &Compilation, build: &Build) -> bool {
    let finished = build.compilations.iter().filter(|kernel| kernel.status == Status::Succeeded);
    let mut namesakes = finished.filter(|kernel| kernel.name == logged.name);
    namesakes.any(|kernel| interleaved(kernel, logged, &build.texts).is_some())
}

fn interleaved(kernel: &Compilation, logged: &Compilation, texts: &Texts) -> Option<Vec<Stage>> {
    let bare = |text: Document| {
        let lines = texts.lines(text).into_iter().filter(|line| !line.is_empty());
        Vec::from_iter(lines.filter_map(|line| locations::stripped(line, Language::Mlir)))
    };
    let (mut stages, mut rest, mut has_match) = (Vec::new(), &logged.stages[..], false);
    for stage in kernel.stages.iter().filter(|stage| stage.depth == 0) {
        let count = match stage.output {
            _ if stage.name == "source" => 0,
            Some(output) if output.language == Language::Mlir => {
                let own = bare(output);
                has_match = true;
                // The passes that end a stage may change nothing.
                rest.iter().rposition(|pass| pass.depth == 0 && pass.input.is_some_and(|input| bare(input) == own))?
            }
            _ => rest.len(),
        };
        let passes;
        (passes, rest) = rest.split_at(count);
        stages.push(stage.clone());
        stages.extend(passes.iter().map(|pass| Stage { depth: pass.depth + 1, ..pass.clone() }));
    }
    has_match.then_some(stages)
}
