//! What TileLang dumps by itself: `TL_LOWER_TRACE` and `tl.enable_dump_ir`. Neither has nesting, times or errors.

use std::collections::BTreeMap;
use std::path::Path;

use tilescope_model::{Build, Compilation, Failure, Finding, InputBasis, Language, Stage, StageKind, Status};

use crate::dumps::{check_numbers, conclude, location, one_of_each_number, read_dump, without_text};
use crate::file_names::{numbered, plain_name};
use crate::producer::BuildFiles;
use crate::{Result, Source};

/// TileLang's own tracer has the first. That of the tilelang-devkit package tells the device's code from the host's.
pub(super) const CODEGENS: [&str; 3] = ["codegen", "codegen_device", "codegen_host"];

/// `<run>/<phase>/<NN>_<Pass>_before.tir` and `_after.tir`, with a run folder for each compilation.
pub(in crate::producers) fn read_lower_trace(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let mut build = Build::default();
    let mut runs: BTreeMap<&Path, BTreeMap<(Option<u32>, String), Stage>> = BTreeMap::new();
    for source in &files.stages {
        let (index, stem) = numbered(source.path());
        let Some((name, side)) = stem.rsplit_once('_') else { continue };
        let phase = source.path().parent().unwrap_or(Path::new(""));
        let stages = runs.entry(phase.parent().unwrap_or(phase)).or_default();
        let stage = stages.entry((index, name.to_owned())).or_insert_with(|| Stage {
            name: name.to_owned(),
            kind: if CODEGENS.contains(&name) { StageKind::Codegen } else { StageKind::Pass },
            index,
            phase: Some(plain_name(phase)),
            status: Status::Interrupted,
            ..Stage::default()
        });
        let language = if plain_name(source.path()).ends_with(".tir") { Language::Python } else { Language::Cpp };
        let text = read_dump(source, language, &mut build.texts, findings);
        if side == "before" {
            stage.input = text;
            stage.location = stage.location.take().or(location(source, None));
        } else {
            (stage.output, stage.location) = (text, location(source, None));
            stage.status = if text.is_some() { Status::Succeeded } else { Status::Interrupted };
            if source.size() == 0 {
                let message = "The pass failed. TileLang does not save the message in this folder.".into();
                (stage.status, stage.error) =
                    (Status::Failed, Some(Failure { phase: name.into(), message, traceback: None }));
            }
        }
    }
    for (folder, stages) in runs {
        check_numbers(&stages.keys().filter_map(|key| key.0).collect::<Vec<_>>(), folder, findings);
        add_kernel(&mut build, stages.into_values().collect(), files)?;
    }
    Ok(build)
}

/// `<NNN>_<Pass>.py`: outputs only, in the order in which the passes ended.
pub(in crate::producers) fn read_dump_folder(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let mut build = Build::default();
    let (sources, mut previous) = (one_of_each_number(&files.stages, findings), None);
    let read = |source: &Source| {
        let (index, name) = numbered(source.path());
        let output = read_dump(source, Language::Python, &mut build.texts, findings);
        let input = previous;
        previous = output.or(previous);
        let status = if output.is_some() { Status::Succeeded } else { Status::Interrupted };
        let (input_basis, location) = (InputBasis::Previous, location(source, None));
        Stage { name, index, status, input, input_basis, output, location, ..Stage::default() }
    };
    let stages: Vec<Stage> = sources.into_iter().map(read).collect();
    check_numbers(&stages.iter().filter_map(|stage| stage.index).collect::<Vec<_>>(), &files.path, findings);
    add_kernel(&mut build, stages, files)?;
    Ok(build)
}

fn add_kernel(build: &mut Build, stages: Vec<Stage>, files: &BuildFiles) -> Result<()> {
    let first = stages.iter().find_map(Stage::shown).ok_or_else(|| without_text(&files.stages, &files.path))?;
    let name = build.texts.lines(first).into_iter().find_map(|line| first.language.function_name(line));
    build.compilations.push(Compilation {
        name: name.unwrap_or("kernel").to_owned(),
        stages,
        ..Compilation::default()
    });
    conclude(build);
    Ok(())
}
