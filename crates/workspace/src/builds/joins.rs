//! Between a run and its build: a function's IR, memory, hints, source and times, all from its name.

use std::path::Path;

use serde::Serialize;
use tilescope_analysis::SliceRef;
use tilescope_analysis::memory::MemoryOptions;
use tilescope_analysis::passes::{FunctionSource, Kernel};
use tilescope_model::{Diagnostic, Producer, Provenance, Space};
use ts_rs::TS;

use super::BuildEntry;
use crate::entry::Entry;
use crate::{QueryError, Workspace};

#[derive(Clone, Debug, Serialize, TS)]
pub struct CompiledFunction {
    pub build: String,
    pub name: String,
    /// The position of the last stage that has its IR.
    pub last_stage: Option<usize>,
    pub memory: Vec<SpaceUse>,
    pub source: Option<FunctionSource>,
    /// `None` if the build has hints, and nothing to say which function each is about.
    pub hints: Option<Vec<Diagnostic>>,
    pub timings: Vec<FunctionTiming>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SpaceUse {
    pub function: String,
    pub space: Space,
    pub peak_bytes: u64,
    pub limit_bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct FunctionTiming {
    pub run: String,
    pub provenance: Provenance,
    pub function: String,
    pub count: usize,
    pub total_us: f64,
    pub mean_us: f64,
    pub max_us: f64,
    pub share: f64,
    pub longest: SliceRef,
}

/// Whether `name` is that function, or its cube or vector half.
pub(super) fn is_part(name: &str, function: &str) -> bool {
    let whole = function.strip_suffix("_spmd").unwrap_or(function);
    name == function || name.strip_prefix(whole).is_some_and(|rest| matches!(rest, "" | "_aic" | "_aiv"))
}

/// For each entry, the build whose folder holds it. If none does for any, and one PyPTO build is open, that one.
pub(crate) fn build_of(entries: &[Entry], builds: &[BuildEntry]) -> Vec<Option<String>> {
    let canonical = |path: &Path| path.canonicalize().ok();
    let folders: Vec<_> =
        builds.iter().filter_map(|it| Some((canonical(it.found.folder.as_ref()?)?, &it.found.name))).collect();
    let holder = |entry: &Entry| {
        let folder = canonical(crate::find::folder_of(entry.file().filter(|_| !entry.is_trace())?))?;
        folder.ancestors().find_map(|above| folders.iter().find(|it| it.0 == above)).map(|it| it.1.clone())
    };
    let holders: Vec<_> = entries.iter().map(holder).collect();
    let mut candidates = Vec::from_iter(builds.iter().filter(|it| it.found.files.producer() == Producer::Pypto));
    if candidates.is_empty() && !entries.is_empty() {
        candidates.extend(builds.iter().filter(|it| it.producer() == Producer::Pypto));
    }
    match &candidates[..] {
        [only] if holders.iter().all(Option::is_none) => {
            entries.iter().map(|entry| (!entry.is_trace()).then(|| only.found.name.clone())).collect()
        }
        _ => holders,
    }
}

impl Workspace {
    pub(crate) fn compiled_function(&self, kernel: Kernel, name: &str) -> Result<CompiledFunction, QueryError> {
        let build = &kernel.open.name;
        let has_it = |at: &usize| {
            let stage = &kernel.stages[*at];
            let output = stage.output.filter(|_| stage.kind != tilescope_model::StageKind::Codegen);
            output.is_some_and(|it| {
                kernel.open.lines(it).iter().any(|line| it.language.function_name(line) == Some(name))
            })
        };
        let last_stage = (0..kernel.stages.len()).rfind(has_it);
        if last_stage.is_none() {
            return Err(QueryError::Unavailable(format!("the build `{build}` has no function `{name}`")));
        }
        let maps = kernel.memory(MemoryOptions::default()).map(|plan| plan.memory).unwrap_or_default();
        let memory = maps.into_iter().filter(|map| is_part(&map.function, name)).map(|map| SpaceUse {
            function: map.function,
            space: map.space,
            peak_bytes: map.peak_bytes,
            limit_bytes: map.limit_bytes,
        });
        let runs = self.entries.iter().filter(|entry| entry.build.as_ref() == Some(build));
        let timings = runs.filter_map(|entry| entry.function_table(self.palette())).flat_map(|table| {
            table.functions.iter().filter(|row| is_part(&row.label, name)).map(|row| FunctionTiming {
                run: table.name.clone(),
                provenance: table.provenance,
                function: row.label.clone(),
                count: row.durations.statistics.count,
                total_us: row.durations.statistics.total_us,
                mean_us: row.durations.statistics.mean_us,
                max_us: row.durations.statistics.max_us,
                share: row.share,
                longest: row.durations.longest.clone(),
            })
        });
        Ok(CompiledFunction {
            build: build.clone(),
            name: name.into(),
            last_stage,
            memory: memory.collect(),
            source: kernel.function_source(name),
            hints: kernel.hints_of(name),
            timings: timings.collect(),
        })
    }
}
