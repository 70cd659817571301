//! Joins the events of a folder's traces into kernels: one for each rank and hash.

use crate::dumps::report_or_fail;
use rustc_hash::FxHashMap;
use tilescope_model::{
    Build, Cache, Code, Compilation, Finding, JitKernel, Launch, LaunchRole, Provenance, SourceText, StackFrame,
    Tuning, Value, Values,
};

use tilescope_model::wording::counted;

use super::events::{self, Content, Event};
use super::{interleave, ranks, stages, warps};
use crate::Result;
use crate::dumps::location;
use crate::producer::BuildFiles;

/// `@triton.heuristics` shares its file and its method's name with the autotuner. Only this line tells them apart.
const CALL_IN_HEURISTICS: &str = "return self.fn.run(*args, **kwargs)";

/// A rank, and a hash or else a name.
type Identity = (Option<u32>, Option<Value>, Option<Value>);

#[derive(Default)]
pub(in crate::producers) struct Joining {
    positions: FxHashMap<Identity, usize>,
    /// By stack.
    roles: FxHashMap<Value, LaunchRole>,
    events_before: u64,
}

pub(in crate::producers) fn read_traces(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let (mut build, mut values, mut joining, mut errors) =
        (Build::default(), Values::default(), Joining::default(), Vec::new());
    for (source, rank) in ranks::ranked(&files.stages, files.joins_early_files) {
        let read = events::read(source, &mut build.texts, &mut values, findings);
        let Ok(events) = read.map_err(|error| errors.push(error)) else { continue };
        let has_tunings = events.iter().any(|event| matches!(event.content, Content::Autotune));
        for event in events {
            let line = event.line;
            if let Some(at) = joining.add(event, rank, has_tunings, &values, &mut build) {
                build.compilations[at]
                    .stages
                    .iter_mut()
                    .for_each(|stage| stage.location = location(source, Some(line)));
            }
        }
    }
    build.values = values;
    report_or_fail(errors, files.stages.len(), findings)?;
    if build.compilations.is_empty() {
        return Err(files.stages[0].error("it has no whole compilation or launch; it may be cut off"));
    }
    let mut metadata = build.compilations.iter().filter_map(|kernel| kernel.jit.as_ref()?.metadata);
    if metadata.any(|it| build.values.parsed(it, "synthetic") == Some(true)) {
        build.provenance = Provenance::Synthetic;
    }
    let lacking = build
        .compilations
        .iter()
        .flat_map(|it| it.stages.iter().map(move |stage| (it, stage)))
        .filter(|it| it.1.output.is_none());
    if let lacking @ [(kernel, stage), ..] = &Vec::from_iter(lacking)[..] {
        let message = format!(
            "The tracer left out the text of {}, such as `{}` of `{}`. It does so past 10 MiB, or if it cannot disassemble.",
            counted(lacking.len(), "stage"),
            stage.name,
            kernel.name
        );
        findings.push(Finding {
            location: stage.location.clone(),
            ..Finding::new(Code::NotRecorded, message).counting(lacking.len())
        });
    }
    warps::restore_warp_options(&mut build);
    interleave::add_passes(&mut build, files, |_| false, findings);
    Ok(build)
}

impl Joining {
    /// Returns the kernel that got its stages from this event.
    pub fn add(
        &mut self,
        Event { line, fields, content, .. }: Event,
        rank: Option<u32>,
        has_tunings: bool,
        values: &Values,
        build: &mut Build,
    ) -> Option<usize> {
        let Build { compilations, texts, tunings, .. } = build;
        let order = self.events_before;
        self.events_before += 1;
        let known = |value: Option<Value>| {
            value.filter(|&it| !matches!(it, Value::Leaf(text) if matches!(&values.texts[text], "null" | "\"\"")))
        };
        let mut kernel = |metadata: Option<Value>| {
            let (hash, name) = (
                known(metadata.and_then(|it| values.get(it, "hash"))),
                known(metadata.and_then(|it| values.get(it, "name"))),
            );
            let name = name.or(known(values.get(fields, "name")));
            *self.positions.entry((rank, hash, name.filter(|_| hash.is_none()))).or_insert_with(|| {
                let jit = JitKernel { hash: hash.map(|it| values.shown(it)), rank, metadata, ..JitKernel::default() };
                let name = name.map_or("unknown".into(), |it| values.shown(it));
                compilations.push(Compilation { name, jit: Some(jit.into()), ..Compilation::default() });
                compilations.len() - 1
            })
        };
        match content {
            Content::Launch => {
                let at = kernel(known(values.get(fields, "compilation_metadata")));
                let role = values
                    .get(fields, "stack")
                    .map(|stack| *self.roles.entry(stack).or_insert_with(|| role(values, fields)));
                let launch =
                    Launch { fields, order, line: line as u32, role: role.unwrap_or_default(), arguments_after: None };
                compilations[at].jit.as_mut()?.launches.push(launch);
            }
            Content::Compilation { files, code } => {
                let metadata = values.get(fields, "payload.metadata");
                let at = kernel(metadata);
                let mut jit = *compilations[at].jit.take()?;
                let cache = stages::cache_of(metadata, values);
                let earlier = jit.event.map(|_| compilations[at].cache);
                // A process that only launches a kernel records it too, which is no request of its own.
                let is_counted =
                    if cache == Cache::Unknown { earlier.is_none() } else { earlier != Some(Cache::Unknown) };
                jit.requests += u32::from(is_counted);
                jit.cache_hits += u32::from(cache == Cache::Hit);
                jit.torch_frame = jit.torch_frame.or_else(|| torch_frame(values, fields));
                if earlier.is_some_and(|earlier| completeness(earlier) >= completeness(cache)) {
                    compilations[at].jit = Some(jit.into());
                    return None;
                }
                (jit.metadata, jit.event, jit.stack) = (metadata, Some((fields, order)), values.get(fields, "stack"));
                jit.source = code.and_then(|text| {
                    let number = |key: &str| values.parsed::<u32>(fields, &format!("payload.python_source.{key}"));
                    let first_line = number("start_line").unwrap_or(1);
                    let last = number("function_end_line")
                        .unwrap_or(first_line.saturating_add(texts.line_ids(text).len().saturating_sub(1) as u32));
                    let function = number("function_start_line").unwrap_or(first_line)..last.saturating_add(1);
                    Some(SourceText {
                        path: values.parsed(fields, "payload.python_source.file_path")?,
                        first_line,
                        text,
                        function,
                    })
                });
                compilations[at] =
                    stages::compilation(std::mem::take(&mut compilations[at].name), files, jit, values, texts);
                return Some(at);
            }
            Content::Autotune => tunings.extend(tuning(values, fields, fields, rank, order)),
            Content::AutotuneAnalysis if has_tunings => {}
            Content::AutotuneAnalysis => {
                tunings.extend(tuning(values, fields, values.get(fields, "autotune_result")?, rank, order))
            }
            Content::IrAnalysis => {
                let at = *self.positions.get(&(rank, values.get(fields, "hash"), None))?;
                compilations[at].jit.as_mut()?.procedure_checks = values.get(fields, "ir_analysis.procedure_checks");
            }
        }
        None
    }

    /// Among the build's compilations.
    pub fn position_of(&self, rank: Option<u32>, hash: Value) -> Option<usize> {
        self.positions.get(&(rank, Some(hash), None)).copied()
    }
}

/// Files are read in any order, and of a kernel's records the one that tells most is kept. Only the process that
/// compiled it knows how long that took, and one that was handed it may not even have its functions.
fn completeness(cache: Cache) -> u8 {
    match cache {
        Cache::Miss => 2,
        Cache::Hit => 1,
        _ => 0,
    }
}

fn role(values: &Values, launch: Value) -> LaunchRole {
    let stack: Vec<StackFrame> = values.parsed(launch, "stack").unwrap_or_default();
    let mut role = LaunchRole::Plain;
    for frame in &stack {
        if !frame.filename.replace('\\', "/").ends_with("runtime/autotuner.py") {
            continue;
        }
        if frame.name == "_bench" {
            return LaunchRole::Benchmark;
        }
        if frame.loc.as_ref().map(|line| line.trim()) != Some(CALL_IN_HEURISTICS) {
            role = LaunchRole::Winner;
        }
    }
    role
}

fn torch_frame(values: &Values, event: Value) -> Option<(u64, u64, u64, Option<u64>)> {
    let number = |key: &str| values.parsed(event, &format!("payload.pt_info.{key}"));
    Some((
        number("frame_id")?,
        number("frame_compile_id")?,
        number("attempt").unwrap_or(0),
        number("compiled_autograd_id"),
    ))
}

fn tuning(values: &Values, event: Value, result: Value, rank: Option<u32>, order: u64) -> Option<Tuning> {
    let timings: serde_json::Map<_, _> = values.parsed(result, "configs_timings").unwrap_or_default();
    // The first quantile is the median. A configuration that could not run has `inf`.
    let median = |times: &serde_json::Value| times.get(0).unwrap_or(times).as_f64();
    Some(Tuning {
        name: values.parsed(event, "kernel_name").or_else(|| values.parsed(event, "name"))?,
        rank,
        key: values.get(result, "autotune_key").map(|key| values.shown(key)),
        best: values.parsed(result, "best_config")?,
        timings: timings.iter().map(|(config, times)| (config.clone(), median(times))).collect(),
        seconds: values.parsed(result, "duration").or_else(|| values.parsed(result, "benchmark_duration")),
        is_cached: values.parsed(result, "cache_hit") == Some(true),
        event: (event, order),
    })
}
