//! Generated code, as the last stages. A `.pto` also says which source line each operation comes from.

use std::path::Path;

use tilescope_model::{Build, Compilation, Finding, Language, Origin, OriginRole, Platform, SourcePlace};
use tilescope_model::{Stage, StageKind};

use crate::Source;
use crate::dumps::{location, read_dump};
use crate::file_names::plain_name;

pub(super) fn language_of(path: &Path) -> Option<Language> {
    match plain_name(path).rsplit('.').next()? {
        "pto" => Some(Language::Mlir),
        "c" | "cc" | "cpp" => Some(Language::Cpp),
        _ => None,
    }
}

pub(super) fn read(files: &[Source], compilation: &mut Compilation, build: &mut Build, findings: &mut Vec<Finding>) {
    let mut files: Vec<_> = files.iter().filter_map(|source| Some((source, language_of(source.path())?))).collect();
    let is_orchestration = |source: &Source| source.path().parent().is_some_and(|it| it.ends_with("orchestration"));
    files.sort_by_key(|&(source, language)| (is_orchestration(source), language == Language::Cpp));
    for (source, language) in files {
        let Some(output) = read_dump(source, language, &mut build.texts, findings) else { continue };
        let lines = build.texts.lines(output);
        if language == Language::Mlir {
            for function in language.functions(&lines) {
                let origins = lines[function.lines].iter().filter_map(|line| origin_of(line));
                compilation.origins.insert(function.name.to_owned(), origins.collect());
            }
            let target = lines.iter().find_map(|line| line.split_once("pto.target_arch = \"")?.1.split('"').next());
            let platform = target.and_then(Platform::named).map(|platform| (platform, source.path().to_owned()));
            compilation.platform = compilation.platform.take().or(platform);
        }
        let name = plain_name(source.path());
        compilation.stages.push(Stage {
            unit: name.rsplit_once('.').map(|(stem, _)| stem.to_owned()),
            name,
            kind: StageKind::Codegen,
            output: Some(output),
            location: location(source, None),
            ..Stage::default()
        });
    }
}

/// From `… loc("kernel.py":11:9)`.
fn place_of(line: &str) -> Option<SourcePlace> {
    SourcePlace::parse(&format!("\"{}", line.trim_end().strip_suffix(')')?.rsplit_once("loc(\"")?.1))
}

fn origin_of(line: &str) -> Option<Origin> {
    let role = match line.trim_start().split_once(" = pto.") {
        Some((result, rest))
            if ["alloc_tile", "tpop_", "subview", "treshape"].iter().any(|it| rest.starts_with(it)) =>
        {
            match result.strip_prefix('%')? {
                number if number.starts_with(|it: char| it.is_ascii_digit()) => OriginRole::DefinesUnnamed,
                name => OriginRole::Defines(name.to_owned()),
            }
        }
        _ => line.trim_start().starts_with("pto.tstore").then_some(OriginRole::Stores)?,
    };
    Some(Origin { role, place: place_of(line)? })
}
