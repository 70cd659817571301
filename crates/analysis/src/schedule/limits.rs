//! Two lower bounds on the makespan: no schedule beats the dependency path, or an engine's work over its cores.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Engine, Ticks};
use ts_rs::TS;

use super::{Phase, Schedule};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    CubeCores,
    VectorCores,
    /// Those of a run on a CPU.
    Threads,
    Dependencies,
    /// Cores were free, and work was ready or on its way to them.
    Scheduling,
}

impl Limit {
    pub(super) fn of(engine: Engine) -> Limit {
        match engine {
            Engine::Aic => Limit::CubeCores,
            Engine::Aiv => Limit::VectorCores,
            Engine::Cpu => Limit::Threads,
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Limit::CubeCores => "cube capacity",
            Limit::VectorCores => "vector capacity",
            Limit::Threads => "CPU threads",
            Limit::Dependencies => "dependencies",
            Limit::Scheduling => "scheduling",
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Limits {
    pub dependency_bound_us: f64,
    /// The longest path if each task took only as long as its longest slice, with no wave waiting for cores.
    pub unqueued_path_us: f64,
    /// Whether the static path outlasts each engine's work only because its blocks wait for cores. The unqueued path
    /// is then the bound that the dependencies set.
    pub is_path_queued: bool,
    pub engine_bounds: Vec<EngineBound>,
    /// What explains most of the makespan, and how much of it.
    pub binding: Limit,
    pub bound_us: f64,
    /// In order of time. Like phases of a program that repeats itself are one entry.
    pub phases: Vec<Phase>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EngineBound {
    pub engine: Engine,
    pub limit: Limit,
    pub cores: usize,
    pub work_us: f64,
    pub bound_us: f64,
}

impl Schedule {
    pub fn limits(&self) -> &Limits {
        self.limits.get_or_init(|| {
            let (cores, clock) = (self.core_counts(), self.run.clock);
            let mut work = [0i128; 2];
            self.run.slices.iter().for_each(|slice| work[self.engine_of(&slice)] += i128::from(slice.duration()));
            let engines = (0..2).filter(|&engine| cores[engine] > 0);
            let bound = |engine: usize| clock.fractional_micros(work[engine] as f64 / cores[engine] as f64);
            let dependency_bound_us = self.micros(self.paths.static_length);
            let unqueued_path_us = self.micros(self.unqueued_path());
            // A task whose waves fill the chip has a long span, but is not a dependency problem.
            let is_queueing = engines.clone().any(|it| bound(it) >= unqueued_path_us.max(dependency_bound_us / 2.0));
            let is_path_queued = is_queueing && engines.clone().all(|engine| bound(engine) < dependency_bound_us);
            let stall_us = self.micros(self.paths.observed.iter().map(|step| step.stall).sum());
            let path = (!is_queueing).then_some((Limit::Dependencies, dependency_bound_us));
            let bounds = [(Limit::Scheduling, stall_us)].into_iter().chain(path);
            let bounds = bounds.chain(engines.clone().map(|engine| (Limit::of(self.engine_at(engine)), bound(engine))));
            let (binding, bound_us) = bounds.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((Limit::Dependencies, 0.0));
            let engine_bound = |it: usize| EngineBound {
                engine: self.engine_at(it),
                limit: Limit::of(self.engine_at(it)),
                cores: cores[it],
                work_us: clock.micros(work[it]),
                bound_us: bound(it),
            };
            Limits {
                dependency_bound_us,
                unqueued_path_us,
                is_path_queued,
                engine_bounds: engines.map(engine_bound).collect(),
                binding,
                bound_us,
                phases: self.phases(),
            }
        })
    }

    fn unqueued_path(&self) -> Ticks {
        let longest_slice = |node| self.slices_of(node).map(|slice| slice.duration()).max().unwrap_or(0);
        self.longest_through(longest_slice).into_iter().max().unwrap_or(0)
    }
}
