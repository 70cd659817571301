//! A run at a glance: how long it took, and how busy it kept the chip.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::wording::counted;
use tilescope_model::{Engine, GroupRole, Provenance, Run};
use ts_rs::TS;

use crate::functions::FunctionTable;
use crate::gpu::GpuTime;
use crate::intervals::{self, Interval};
use crate::statistics::fraction;
use crate::{Hue, Subject, SubjectKind};

const TOP_FUNCTIONS: usize = 8;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Overview {
    pub name: String,
    pub kind: SubjectKind,
    pub provenance: Provenance,
    pub format: String,
    pub level: Option<u8>,
    pub program: Option<String>,
    pub epoch: Option<String>,
    pub clock_hz: Option<f64>,
    pub slices: usize,
    pub cores: usize,
    pub makespan_us: Option<f64>,
    pub core_use: Vec<EngineUse>,
    pub schedulers: Vec<SchedulerLoad>,
    pub function_count: usize,
    pub top_functions: Vec<TopFunction>,
    /// Of a trace with GPU events, with the first rows of each list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub gpu: Option<GpuTime>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EngineUse {
    pub engine: Engine,
    /// On the chip, where the file says; else those that ran a slice.
    pub cores: usize,
    pub are_all_cores: bool,
    pub cores_used: usize,
    pub busy_us: f64,
    /// Busy time over `cores` times the makespan.
    pub busy: f64,
}

impl EngineUse {
    pub fn cores_in_words(&self) -> String {
        counted(self.cores, if self.are_all_cores { "core" } else { "used core" })
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct SchedulerLoad {
    pub id: u32,
    pub records: usize,
    /// Slices on the cores that it feeds, where the file says which those are.
    pub slices: Option<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TopFunction {
    pub name: Option<String>,
    pub label: String,
    pub hue: Hue,
    pub count: usize,
    pub total_us: f64,
    pub self_us: Option<f64>,
    pub mean_us: f64,
    pub share: f64,
}

pub fn overview(subject: &Subject, table: &FunctionTable, gpu: Option<&GpuTime>) -> Overview {
    let run = subject.run();
    let mut by_share: Vec<_> = table.functions.iter().collect();
    by_share.sort_by(|a, b| b.share.total_cmp(&a.share));
    let top = by_share.into_iter().take(TOP_FUNCTIONS).map(|row| TopFunction {
        name: row.name.clone(),
        label: row.label.clone(),
        hue: row.hue,
        count: row.durations.statistics.count,
        total_us: row.durations.statistics.total_us,
        self_us: row.self_us,
        mean_us: row.durations.statistics.mean_us,
        share: row.share,
    });
    Overview {
        name: table.name.clone(),
        kind: table.kind,
        provenance: table.provenance,
        format: match table.kind {
            SubjectKind::Cycles => "log of cycles",
            SubjectKind::Log => "runtime log",
            SubjectKind::Pipes => "in-core trace",
            SubjectKind::Run | SubjectKind::Trace | SubjectKind::Serving => {
                run.map_or("Chrome trace", |run| run.format)
            }
        }
        .to_owned(),
        level: run.and_then(|run| run.level),
        program: run.and_then(|run| run.program.clone()),
        epoch: run.and_then(|run| run.epoch).map(|epoch| epoch.to_string()),
        clock_hz: run.map(|run| run.clock.hz() as f64),
        slices: table.slices,
        cores: table.cores,
        makespan_us: table.makespan_us,
        core_use: run.map(|run| core_use(run)).unwrap_or_default(),
        schedulers: run.map(|run| scheduler_loads(run)).unwrap_or_default(),
        function_count: table.functions.len(),
        top_functions: top.collect(),
        gpu: gpu.map(|time| time.top(TOP_FUNCTIONS)),
    }
}

/// Each core's slices, indexed by core id.
pub(crate) fn intervals_by_core(run: &Run) -> Vec<Vec<Interval>> {
    let mut by_core = vec![Vec::new(); run.cores.len()];
    run.slices.iter().for_each(|slice| by_core[usize::from(slice.core)].push((slice.start, slice.end)));
    by_core
}

pub(crate) fn core_use(run: &Run) -> Vec<EngineUse> {
    let by_core = intervals_by_core(run).into_iter().map(|slices| (!slices.is_empty(), intervals::covered(slices)));
    let by_core: Vec<_> = run.cores.iter().zip(by_core).collect();
    let makespan = run.makespan().unwrap_or(0) as f64;
    let uses = Engine::ALL.into_iter().map(|engine| {
        let cores = || by_core.iter().filter(move |(core, _)| core.engine == Some(engine)).map(|(_, load)| *load);
        let busy: i128 = cores().map(|(_, busy)| i128::from(busy)).sum();
        EngineUse {
            engine,
            cores: cores().count(),
            are_all_cores: run.knows_all_cores,
            cores_used: cores().filter(|(is_used, _)| *is_used).count(),
            busy_us: run.clock.micros(busy),
            busy: fraction(busy as f64, cores().count() as f64 * makespan),
        }
    });
    uses.filter(|engine| engine.cores > 0).collect()
}

fn scheduler_loads(run: &Run) -> Vec<SchedulerLoad> {
    let mut records: BTreeMap<u32, usize> = BTreeMap::new();
    for track in run.tracks.groups.iter().filter(|it| it.role == GroupRole::Scheduler).flat_map(|it| &it.tracks) {
        if let Some(id) = track.id {
            *records.entry(id).or_default() += track.spans.len();
        }
    }
    let knows_feeders = run.cores.iter().any(|core| core.scheduler.is_some());
    let slices = |id| run.slices.core.iter().filter(|&&core| run.core(core).scheduler == Some(id)).count();
    let load = |(id, records)| SchedulerLoad { id, records, slices: knows_feeders.then(|| slices(id)) };
    records.into_iter().map(load).collect()
}
