//! Puts the passes of an MLIR log between the stages of the kernel that they made.

use tilescope_model::{Build, Compilation, Document, Language, Stage, Texts, locations};

use crate::Source;
use crate::builds::pass_log;

/// A log has no hashes. A kernel is the same if each of its MLIR stages is the input of some pass, positions aside.
pub(in crate::builds) fn add_passes(build: &mut Build, logs: &[Source]) {
    // Each log is also open on its own, and its faults are reported there.
    for source in logs {
        let Ok(log) = pass_log::read_into(source, &mut build.texts, &mut Vec::new()) else { continue };
        for kernel in build.compilations.iter_mut().filter(|kernel| kernel.stages.iter().all(|stage| stage.depth == 0))
        {
            let mut namesakes = log.compilations.iter().filter(|logged| logged.name == kernel.name);
            if let Some(stages) = namesakes.find_map(|logged| interleaved(kernel, logged, &build.texts)) {
                kernel.stages = stages;
            }
        }
    }
}

fn interleaved(kernel: &Compilation, logged: &Compilation, texts: &Texts) -> Option<Vec<Stage>> {
    let bare = |text: Document| {
        let lines = texts.lines(text).into_iter().filter(|line| !line.is_empty());
        Vec::from_iter(lines.filter_map(|line| locations::stripped(line, Language::Mlir)))
    };
    let (mut stages, mut rest, mut has_match) = (Vec::new(), &logged.stages[..], false);
    for stage in &kernel.stages {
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
