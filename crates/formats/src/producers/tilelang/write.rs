//! Writes compilations as `.tltrace.json`, within the DevKit's schema and its rules for import.

use std::collections::HashSet;
use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};
use tilescope_model::{Build, Compilation, Document, Failure, Language, LogEntry, Provenance, Stage};

use super::schema::{EntryRecord, ErrorRecord, StageRecord, VERSION};

/// The lines that a stage added and removed.
type Counter<'a> = &'a dyn Fn(&Stage) -> Option<(u32, u32)>;

/// Serialises items as they are made, so that only one stage's texts are spelt out at a time.
struct Lazily<Make>(Make);

impl<Items: IntoIterator<Item: Serialize>, Make: Fn() -> Items> Serialize for Lazily<Make> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Small fields, and then one large one.
struct Object<Last>(Value, &'static str, Last);

impl<Last: Serialize> Serialize for Object<Last> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.0.as_object().into_iter().flatten().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.serialize_entry(self.1, &self.2)?;
        map.end()
    }
}

/// Sets the keys that have a value. The schema allows these to be absent, but not null.
fn with(mut object: Value, optional: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    optional.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| object[key] = value);
    object
}

fn error_record(failure: &Failure, stage_id: Option<String>) -> ErrorRecord {
    let Failure { phase, message, traceback } = failure.clone();
    ErrorRecord { phase, message, traceback, stage_id }
}

fn duration(milliseconds: Option<f64>) -> Option<f64> {
    milliseconds.filter(|&it| it >= 0.0)
}

pub fn write_record(build: &Build, name: &str, count: Counter, out: impl Write) -> io::Result<()> {
    let sequences = &sequences(build);
    let stages = || build.compilations.iter().flat_map(|kernel| &kernel.stages).zip(sequences.iter().flatten());
    let failed = stages().find(|(stage, _)| stage.error.is_some());
    let error = build.error.as_ref().or(failed.and_then(|(stage, _)| stage.error.as_ref()));
    let error = error.map(|error| error_record(error, failed.map(|(_, sequence)| format!("stage-{sequence}"))));
    let stream = |entry: &LogEntry| Some(entry.stream.clone()).filter(|it| it == "stdout" || it == "stderr");
    let logs = build.logs.iter().map(|it| LogEntry { stream: stream(it).unwrap_or("system".into()), ..it.clone() });
    let head = json!({
        "schemaVersion": VERSION,
        "id": build.id.as_deref().filter(|id| !id.is_empty()).unwrap_or(name),
        "provenance": if build.provenance == Provenance::Synthetic { "mock" } else { "real" },
        "createdAt": build.created_at.as_deref().unwrap_or_default(),
        "status": build.status,
        "durationMs": duration(build.duration_ms),
        "entry": entry(build),
        "environment": environment(build),
        "logs": logs.collect::<Vec<_>>(),
    });
    let kernels = Lazily(|| {
        build.compilations.iter().zip(sequences).enumerate().map(|(at, (kernel, sequences))| {
            Object(kernel_head(at, kernel), "stages", Lazily(move || stage_records(build, kernel, sequences, count)))
        })
    });
    let head = with(head, [("endedAt", json!(build.ended_at)), ("error", json!(error))]);
    Ok(serde_json::to_writer(out, &Object(head, "kernels", kernels))?)
}

/// The recorded ones if each stage has one of its own, and otherwise new ones.
fn sequences(build: &Build) -> Vec<Vec<u64>> {
    let (mut seen, mut fresh) = (HashSet::new(), 0..);
    let stages = build.compilations.iter().flat_map(|kernel| &kernel.stages);
    let are_sound = stages.into_iter().all(|stage| stage.sequence.is_some_and(|sequence| seen.insert(sequence)));
    let mut sequence = |stage: &Stage| stage.sequence.filter(|_| are_sound).or(fresh.next()).unwrap_or_default();
    build.compilations.iter().map(|kernel| kernel.stages.iter().map(&mut sequence).collect()).collect()
}

fn entry(build: &Build) -> EntryRecord {
    build.script.as_ref().map_or_else(EntryRecord::default, |script| EntryRecord {
        path: script.path.clone(),
        function: script.function.clone(),
        kwargs: serde_json::from_str(&script.keywords).unwrap_or_default(),
        source: build.texts.string(script.source),
        mode: script.args.is_some().then(|| "script".into()),
        args: script.args.clone(),
        cwd: script.cwd.clone(),
    })
}

fn environment(build: &Build) -> Value {
    let value = |key: &str| build.environment.iter().find(|it| it.0.eq_ignore_ascii_case(key)).map(|it| it.1.as_str());
    let text = |key| value(key).unwrap_or_default();
    let platform = build.compilations.iter().find_map(|kernel| Some(kernel.platform.as_ref()?.0.as_str()));
    let target = json!({ "kind": value("target.kind").or(platform).unwrap_or_default() });
    let required = json!({
        "python": text("python"),
        "tilelangVersion": text("tilelangVersion"),
        "tilelangPath": text("tilelangPath"),
        "target": with(target, [("arch", json!(value("target.arch")))]),
    });
    let mode = value("compilationMode").filter(|mode| matches!(*mode, "jit" | "source"));
    let optional = ["gitRevision", "executionBackend"].map(|key| (key, json!(value(key))));
    with(required, optional.into_iter().chain([("compilationMode", json!(mode))]))
}

fn kernel_head(at: usize, kernel: &Compilation) -> Value {
    let head = json!({
        "id": format!("kernel-{at}"),
        "name": kernel.name,
        "symbol": kernel.symbol.as_ref().unwrap_or(&kernel.name),
        "status": kernel.status,
        "cache": kernel.cache,
    });
    let is_known = |layer: &&str| matches!(*layer, "memory" | "disk" | "decorator" | "disabled" | "unknown");
    with(head, [("cacheSource", json!(kernel.cache_source.as_deref().filter(is_known)))])
}

fn stage_records<'a>(
    build: &'a Build,
    kernel: &'a Compilation,
    sequences: &'a [u64],
    count: Counter<'a>,
) -> impl Iterator<Item = StageRecord> {
    let mut enclosing: Vec<(u32, String)> = Vec::new();
    kernel.stages.iter().zip(sequences).map(move |(stage, &sequence)| {
        let id = format!("stage-{sequence}");
        enclosing.retain(|&(depth, _)| depth < stage.depth);
        let parent_id = enclosing.last().map(|(_, id)| id.clone());
        enclosing.push((stage.depth, id.clone()));
        let language = |side: Option<Document>| match side.or(stage.shown()).map(|it| it.language) {
            Some(Language::Python | Language::Pypto) => "python".to_owned(),
            Some(Language::Cpp) => "cpp".to_owned(),
            _ => "text".to_owned(),
        };
        let (added, deleted) = stage.input.and(stage.output).and_then(|_| count(stage)).unzip();
        StageRecord {
            sequence: Some(sequence),
            kind: stage.kind,
            name: stage.name.clone(),
            // The format has no place of its own for a unit.
            phase: stage.phase.clone().or(stage.unit.clone()),
            parent_id,
            depth: stage.depth,
            status: stage.status,
            before_text: stage.input.map(|input| build.texts.string(input)),
            after_text: stage.output.map(|output| build.texts.string(output)),
            before_language: language(stage.input),
            after_language: language(stage.output),
            duration_ms: duration(stage.duration_ms),
            changed: stage.input.zip(stage.output).map(|(input, output)| input.text != output.text),
            added,
            deleted,
            error: stage.error.as_ref().map(|error| error_record(error, Some(id.clone()))),
            id,
        }
    })
}
