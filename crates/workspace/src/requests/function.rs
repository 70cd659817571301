//! Between a run and its build: a function's IR, memory, hints, source and times, all from its name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::SliceRef;
use tilescope_analysis::memory::MemoryOptions;
use tilescope_analysis::passes::{FunctionSource, Kernel};
use tilescope_model::kernel_names::is_part;
use tilescope_model::{Diagnostic, Job, Provenance, Space};
use ts_rs::TS;

use crate::{InPage, KernelRef, Request, RequestError, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct FunctionRequest {
    pub kernel: KernelRef,
    pub name: String,
}

impl Request for FunctionRequest {
    type Answer = CompiledFunction;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        compiled_function(workspace, workspace.kernel(&self.kernel)?, &self.name)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CompiledFunction {
    pub build: String,
    pub name: String,
    /// The position of the last stage that has its IR.
    pub last_stage: usize,
    pub memory: Vec<SpaceUse>,
    pub source: Option<FunctionSource>,
    /// `None` if the build has hints, and nothing to say which function each is about.
    pub hints: Option<Vec<Diagnostic>>,
    pub timings: Vec<FunctionTiming>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct SpaceUse {
    pub function: String,
    pub space: Space,
    pub peak_bytes: u64,
    pub limit_bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FunctionTiming {
    pub run: String,
    pub provenance: Provenance,
    pub function: String,
    pub count: usize,
    pub total_us: f64,
    pub mean_us: f64,
    pub max_us: f64,
    pub share: f64,
    #[schemars(skip)]
    pub longest: SliceRef,
}

pub fn compiled_function(workspace: &Workspace, kernel: Kernel, name: &str) -> Result<CompiledFunction, RequestError> {
    let build = &kernel.open.name;
    let has_it = |at: &usize| {
        let stage = &kernel.stages[*at];
        let output = stage.output.filter(|_| stage.kind != tilescope_model::StageKind::Codegen);
        output.is_some_and(|it| kernel.open.lines(it).iter().any(|line| it.language.function_name(line) == Some(name)))
    };
    let Some(last_stage) = (0..kernel.stages.len()).rfind(has_it) else {
        return Err(RequestError::Unavailable(format!("the build `{build}` has no function `{name}`")));
    };
    let maps = kernel.memory(MemoryOptions::default()).map(|plan| plan.memory).unwrap_or_default();
    let memory = maps.into_iter().filter(|map| is_part(&map.function, name)).map(|map| SpaceUse {
        function: map.function,
        space: map.space,
        peak_bytes: map.peak_bytes,
        limit_bytes: map.limit_bytes,
    });
    let runs = workspace.runs.iter().filter(|entry| entry.build.as_ref() == Some(build));
    let timings = runs.filter_map(|entry| entry.function_table(workspace.palette())).flat_map(|table| {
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
