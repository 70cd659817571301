//! Warnings, hints, timings, errors, and what names the platform.

use std::path::Path;

use serde::Deserialize;
use tilescope_model::{Build, Code, Compilation, Diagnostic, Failure, Finding, Platform, SourcePlace};
use tilescope_model::{Stage, StageKind, Status};

use crate::dumps::location;
use crate::file_names::{numbered, plain_name};
use crate::{Result, Source, json};

#[derive(Clone, Copy)]
enum Report {
    Manifest,
    Meta,
    Profile,
    Hints,
    Errors,
    Memory,
    Warnings,
}

fn kind_of(path: &Path) -> Option<Report> {
    Some(match &plain_name(path)[..] {
        super::manifest::NAME => Report::Manifest,
        "compiled_meta.json" | "distributed_meta.json" => Report::Meta,
        "pipeline_profile.json" => Report::Profile,
        "perf_hints.log" => Report::Hints,
        "codegen_errors.txt" => Report::Errors,
        name if name.starts_with("memory_after_") => Report::Memory,
        name if name.ends_with(".log") && numbered(path).0.is_some() => Report::Warnings,
        _ => return None,
    })
}

pub(super) fn is_report(path: &Path) -> bool {
    kind_of(path).is_some()
}

pub(super) fn read(files: &[Source], compilation: &mut Compilation, build: &mut Build, findings: &mut Vec<Finding>) {
    for (source, kind) in files.iter().filter_map(|source| Some((source, kind_of(source.path())?))) {
        let outcome = match kind {
            Report::Manifest => super::manifest::read(source, compilation, build, findings),
            Report::Meta => read_meta(source, compilation, build, findings),
            Report::Profile => read_profile(source, compilation, build, findings),
            Report::Hints => source.text().map(|(text, _)| compilation.hints.extend(text.lines().filter_map(hint))),
            Report::Errors => source.text().map(|(text, _)| add_failure(source, &text, compilation)),
            Report::Memory => source.text().map(|(text, _)| {
                let platform = text.lines().find_map(|line| Platform::named(line.strip_prefix("Backend:")?));
                compilation.platform = compilation.platform.take().or(platform.map(|it| (it, source.path().into())));
            }),
            Report::Warnings => source.text().map(|(text, _)| {
                let (index, name) = numbered(source.path());
                let is_own = |stage: &&mut Stage| stage.index == index && name.ends_with(&stage.name);
                compilation
                    .stages
                    .iter_mut()
                    .filter(is_own)
                    .for_each(|it| it.warnings.extend(text.lines().filter_map(warning)));
            }),
        };
        findings.extend(outcome.err().map(|error| error.to_finding()));
    }
}

#[derive(Deserialize)]
struct DistributedConfig {
    #[serde(default)]
    device_ids: Vec<i64>,
}

fn read_meta(
    source: &Source,
    compilation: &mut Compilation,
    build: &mut Build,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    json::read_document(source, findings, |stream| {
        stream.object(|stream, key| match key {
            "platform" | "backend_type" => {
                let name: Option<String> = stream.value()?;
                let platform = name.as_deref().and_then(Platform::named);
                compilation.platform =
                    platform.map(|it| (it, source.path().to_owned())).or(compilation.platform.take());
                build.environment.extend(name.map(|name| (key.to_owned(), name)));
                Ok(())
            }
            "distributed_config" => {
                let config: Option<DistributedConfig> = stream.value()?;
                compilation.world_size = config.map(|config| config.device_ids.len() as u32).filter(|&chips| chips > 0);
                Ok(())
            }
            _ => stream.skip(),
        })
    })?;
    Ok(())
}

#[derive(Deserialize)]
struct Timing {
    name: String,
    seconds: f64,
    #[serde(default)]
    children: Vec<Timing>,
}

fn read_profile(
    source: &Source,
    compilation: &mut Compilation,
    build: &mut Build,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let mut waiting: Vec<Timing> = Vec::new();
    json::read_document(source, findings, |stream| {
        stream.object(|stream, key| match key {
            "stages" => stream.array(|stream| stream.value().map(|timing| waiting.push(timing))),
            "total_seconds" => stream.value().map(|seconds: f64| build.duration_ms = Some(seconds * 1e3)),
            _ => stream.skip(),
        })
    })?;
    let mut passes = Vec::new();
    while let Some(timing) = waiting.pop() {
        (if timing.name == "passes" { &mut passes } else { &mut waiting }).extend(timing.children);
    }
    let mut mismatches = 0;
    for stage in compilation.stages.iter_mut().filter(|stage| stage.kind == StageKind::Pass) {
        let timing = stage.index.and_then(|index| passes.get((index as usize).checked_sub(1)?));
        stage.duration_ms = timing.filter(|it| it.name == stage.name).map(|it| it.seconds * 1e3);
        mismatches += usize::from(timing.is_some_and(|it| it.name != stage.name));
    }
    if mismatches > 0 {
        let message = "Some timings are of other passes than the snapshots, and were left out.";
        findings.push(Finding::new(Code::InvalidRecords, message).in_file(source.path()).counting(mismatches));
    }
    Ok(())
}

/// `[perf_hint PH001] Rule: text at file:line:column`.
fn hint(line: &str) -> Option<Diagnostic> {
    let (code, rest) = line.split_once("[perf_hint")?.1.split_once("] ")?;
    let placed = rest.rsplit_once(" at ").and_then(|(text, place)| Some((text, Some(SourcePlace::parse(place)?))));
    let (text, source) = placed.unwrap_or((rest, None));
    let (rule, message) = text.split_once(": ").unwrap_or(("", text));
    let rule = Some(format!("{code} {rule}").trim().to_owned());
    Some(Diagnostic { rule, message: message.trim().to_owned(), line: None, source })
}

/// `file[:line:column]: warning: text [Rule]`. The place is in the snapshot.
fn warning(line: &str) -> Option<Diagnostic> {
    let (place, text) = line.split_once(": warning: ").filter(|_| !line.starts_with(' '))?;
    let ruled = text.trim_end().strip_suffix(']').and_then(|text| text.rsplit_once(" ["));
    let (message, rule) = ruled.map_or((text, None), |(message, rule)| (message, Some(rule.to_owned())));
    Some(Diagnostic {
        rule,
        message: message.to_owned(),
        line: SourcePlace::parse(place).map(|it| it.line),
        source: None,
    })
}

/// The report is a table that wraps each error to 60 columns, and then each error in full under `[function]`.
fn add_failure(source: &Source, report: &str, compilation: &mut Compilation) {
    let report = report.replace('\r', "");
    let lines = || report.lines().map(str::trim).filter(|line| !line.is_empty());
    let function = |line: &str| Some(line.strip_prefix('[')?.strip_suffix(']')?.to_owned());
    let mut in_full = lines().skip_while(|line| function(line).is_none());
    let unit = in_full.next().and_then(function);
    let reason = in_full.clone().find_map(|line| line.strip_prefix("Message: ")).or(in_full.next()).or(lines().next());
    let error = Failure {
        phase: "codegen".into(),
        message: reason.unwrap_or_default().into(),
        traceback: Some(tilescope_model::Quoted(report.clone())),
    };
    let input =
        compilation.stages.iter().rfind(|stage| stage.kind != StageKind::Codegen).and_then(|stage| stage.output);
    compilation.stages.push(Stage {
        name: "codegen".into(),
        kind: StageKind::Codegen,
        unit: unit.or(Some(compilation.name.clone())),
        status: Status::Failed,
        input,
        error: Some(error),
        location: location(source, None),
        ..Stage::default()
    });
}
