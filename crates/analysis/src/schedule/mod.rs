//! A run's timing joined to its task graph: what each task waited for, and what follows from that.
//!
//! Times in answers are µs from the run's first slice.

mod arrows;
mod critical_path;
mod dependencies;
mod limits;
mod overhead;
mod paths;
mod phases;
mod replay;
mod reports;
mod what_if;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tilescope_model::{Engine, FunctionId, GroupRole, Run, Slice, TaskId, Ticks};

use crate::SliceRef;
use crate::graph::{Family, Graph, TaskName, TaskTiming};
use crate::grouping::Lists;
use crate::statistics::fraction;
pub use arrows::{AllArrows, ArrowEnd, Barrier, SlicePair};
pub use critical_path::{Blocker, CriticalPath, PathOptions, Step, TimeOnPath};
use dependencies::Dependencies;
pub use limits::{Limit, Limits};
pub use overhead::Overhead;
pub(crate) use overhead::Waiting;
pub use paths::PathKind;
pub(crate) use paths::{Paths, Wait};
pub use phases::Phase;
pub use reports::{Chain, EarlyDispatch, Ranked, Reports, Setup, reports};
pub use what_if::{Scale, WhatIf};

/// The clocks of two cores may disagree by this much.
const TOLERANCE: Ticks = 2;

/// Its nodes are the graph's, followed by any tasks that ran without being in it, and by the dependencies' joins.
#[derive(Debug)]
pub struct Schedule {
    pub(crate) run: Arc<Run>,
    pub(crate) graph: Arc<Graph>,
    strangers: Vec<TaskId>,
    pub(crate) node_of_slice: Vec<u32>,
    /// Each node's slices, by start.
    slices: Lists,
    /// Each core's slices, by start, end and task.
    pub(crate) by_core: Lists,
    /// `None` for a task without slices.
    pub(crate) times: Vec<Option<Times>>,
    pub(crate) families: Vec<Family>,
    pub(crate) family_of: Vec<u32>,
    pub(crate) dependencies: Dependencies,
    pub(crate) paths: Paths,
    pub(crate) first_start: Ticks,
    pub(crate) makespan: Ticks,
    waiting: OnceLock<Waiting>,
    limits: OnceLock<Limits>,
}

/// Over all of a task's slices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Times {
    pub start: Ticks,
    pub end: Ticks,
    pub dispatch: Option<Ticks>,
    pub finish: Option<Ticks>,
}

impl Schedule {
    /// `None` for a run without slices.
    pub fn new(run: Arc<Run>, graph: Arc<Graph>) -> Option<Schedule> {
        let (first_start, last_end) = run.slices.extent()?;
        let (mut strangers, mut stranger_nodes) = (Vec::new(), FxHashMap::default());
        let node_of = |&task: &TaskId| {
            graph.data.node(task).unwrap_or_else(|| {
                *stranger_nodes.entry(task).or_insert_with(|| {
                    strangers.push(task);
                    (graph.nodes().len() + strangers.len() - 1) as u32
                })
            })
        };
        let node_of_slice: Vec<u32> = run.slices.task.iter().map(node_of).collect();
        let count = graph.nodes().len() + strangers.len();
        let mut slices = Lists::group(count, node_of_slice.iter().copied().zip(0..));
        slices.sort_each_by_key(|slice| run.slices.start[slice as usize]);
        let mut by_core = Lists::group(run.cores.len(), run.slices.core.iter().map(|&core| core.into()).zip(0..));
        by_core.sort_each_by_key(|slice| {
            let (columns, at) = (&run.slices, slice as usize);
            (columns.start[at], columns.end[at], columns.task[at])
        });
        let mut times: Vec<_> = (0..count as u32).map(|node| Times::of(&run, &slices[node])).collect();
        let dependencies = Dependencies::new(&graph, &times);
        let count = dependencies.node_count();
        times.resize(count, None);
        slices.pad_to(count);
        let (families, family_of) = families(&run, &slices, count);
        let mut schedule = Schedule {
            dependencies,
            paths: Paths::default(),
            run,
            graph,
            strangers,
            node_of_slice,
            slices,
            by_core,
            times,
            families,
            family_of,
            first_start,
            makespan: last_end - first_start,
            waiting: OnceLock::new(),
            limits: OnceLock::new(),
        };
        schedule.paths = Paths::new(&schedule);
        Some(schedule)
    }

    pub fn has_whole_graph(&self) -> bool {
        !self.graph.data.incomplete
    }

    pub fn task_timing(&self, id: TaskId) -> Option<TaskTiming> {
        let node = self.node(id)?;
        let times = self.times[node as usize]?;
        Some(TaskTiming {
            first_slice: self.slice_ref(self.slices[node][0]),
            slices: self.slices[node].len(),
            start_us: self.since_start(times.start),
            span_us: self.micros(times.end - times.start),
            slack_us: self.micros(self.paths.slack[node as usize]),
            is_on_static_path: self.paths.is_on_static[node as usize],
            is_on_observed_path: self.paths.is_on_observed[node as usize],
        })
    }

    fn node(&self, id: TaskId) -> Option<u32> {
        let stranger =
            || Some((self.graph.nodes().len() + self.strangers.iter().position(|&other| other == id)?) as u32);
        self.graph.data.node(id).or_else(stranger)
    }

    pub(crate) fn id(&self, node: u32) -> TaskId {
        let stranger = (node as usize).checked_sub(self.graph.nodes().len());
        stranger.map_or_else(|| self.graph.data.id(node), |at| self.strangers[at])
    }

    pub(crate) fn timed(&self) -> impl Iterator<Item = (u32, Times)> + Clone {
        (0..).zip(&self.times).filter_map(|(node, times)| Some((node, (*times)?)))
    }

    pub(crate) fn slices_of(&self, node: u32) -> impl ExactSizeIterator<Item = Slice> + Clone {
        self.slices[node].iter().map(|&slice| self.run.slices.get(slice as usize))
    }

    pub(crate) fn family(&self, node: u32) -> &Family {
        &self.families[self.family_of[node as usize] as usize]
    }

    pub(crate) fn task_name(&self, node: u32) -> TaskName {
        if self.times[node as usize].is_none() {
            return self.graph.task_name(node);
        }
        let id = self.id(node);
        TaskName { id, label: self.run.id_layout.label(id), name: self.family(node).name.clone() }
    }

    fn slice_ref(&self, index: u32) -> SliceRef {
        SliceRef { run: self.run.name.clone(), track: SliceRef::WORKER_VIEW, index }
    }

    pub(crate) fn micros(&self, ticks: Ticks) -> f64 {
        self.run.clock.micros(ticks)
    }

    pub(crate) fn since_start(&self, time: Ticks) -> f64 {
        self.micros(time - self.first_start)
    }

    /// A slice's engine, as an index. A core that the file does not describe counts as a vector core.
    pub(crate) fn engine_of(&self, slice: &Slice) -> usize {
        usize::from(self.run.core(slice.core).engine != Some(Engine::Aic))
    }

    /// The engine with that index. A CPU's threads stand in the place of the vector cores.
    pub(crate) fn engine_at(&self, index: usize) -> Engine {
        let is_cpu = index == 1 && self.run.cores.first().is_some_and(|it| it.engine == Some(Engine::Cpu));
        if is_cpu { Engine::Cpu } else { Engine::ALL[index] }
    }

    /// The chip's cube and vector cores.
    pub(crate) fn core_counts(&self) -> [usize; 2] {
        let mut counts = [0; 2];
        for (id, core) in (0..).zip(&self.run.cores) {
            counts[usize::from(core.engine != Some(Engine::Aic))] +=
                usize::from(core.engine.is_some() || !self.by_core[id].is_empty());
        }
        counts
    }

    /// The busy time of one engine's cores, or of all cores, in a stretch of time.
    pub(crate) fn busy_in(&self, engine: Option<usize>, (start, end): (Ticks, Ticks)) -> f64 {
        let slices = &self.run.slices;
        let on_core = |own: &[u32]| {
            let first = own.partition_point(|&slice| slices.start[slice as usize] <= start).saturating_sub(1);
            let near =
                own[first..].iter().map(|&slice| slices.get(slice as usize)).take_while(|slice| slice.start < end);
            let near = near.filter(|slice| engine.is_none_or(|engine| self.engine_of(slice) == engine));
            near.map(|slice| (slice.end.min(end) - slice.start.max(start)).max(0) as f64).sum::<f64>()
        };
        (0..self.run.cores.len() as u32).map(|core| on_core(&self.by_core[core])).sum()
    }

    pub(crate) fn engine_use(&self, engine: usize, window: (Ticks, Ticks)) -> f64 {
        fraction(self.busy_in(Some(engine), window), (window.1 - window.0) as f64 * self.core_counts()[engine] as f64)
    }

    /// When the orchestrator had submitted each node, where that is known on the chip's clock.
    pub(crate) fn submissions(&self) -> Vec<Option<Ticks>> {
        let mut times = vec![None; self.times.len()];
        let groups = self.run.tracks.groups.iter().filter(|it| it.role == GroupRole::Orchestrator && !it.on_host_clock);
        for span in groups.flat_map(|group| &group.tracks).flat_map(|track| track.spans.iter()) {
            if let Some(node) = span.task.and_then(|task| self.graph.data.node(task)) {
                times[node as usize] = times[node as usize].max(Some(span.end));
            }
        }
        times
    }

    pub(crate) fn waiting(&self) -> &Waiting {
        self.waiting.get_or_init(|| Waiting::new(self))
    }
}

impl Times {
    fn of(run: &Run, slices: &[u32]) -> Option<Times> {
        let slices = || slices.iter().map(|&slice| run.slices.get(slice as usize));
        let handoffs = || slices().filter_map(|slice| slice.handoff);
        Some(Times {
            start: slices().next()?.start,
            end: slices().map(|slice| slice.end).max()?,
            dispatch: handoffs().map(|handoff| handoff.dispatch).min(),
            finish: handoffs().map(|handoff| handoff.finish).max(),
        })
    }
}

/// Groups nodes by the functions of their slices, which are known even where the graph has none.
fn families(run: &Run, slices: &Lists, count: usize) -> (Vec<Family>, Vec<u32>) {
    let (mut families, mut numbers) = (Vec::new(), FxHashMap::<Vec<Option<FunctionId>>, u32>::default());
    // The graph lists a task's functions by slot: the cube's, and then each vector half's.
    let slot_and_function = |&slice: &u32| {
        let core = run.core(run.slices.core[slice as usize]);
        (core.engine != Some(Engine::Aic), core.vector_half, run.slices.function[slice as usize])
    };
    let (mut slots, mut functions) = (Vec::new(), Vec::new());
    let family_of = (0..count as u32).map(|node| {
        slots.clear();
        slots.extend(slices[node].iter().map(slot_and_function));
        slots.sort_unstable();
        functions.clear();
        for &(_, _, function) in &slots {
            if !functions.contains(&function) {
                functions.push(function);
            }
        }
        numbers.get(&functions).copied().unwrap_or_else(|| {
            families
                .push(Family::of(functions.iter().map(|&id| run.function_label(id).into_owned()).collect(), "task"));
            *numbers.entry(functions.clone()).or_insert(families.len() as u32 - 1)
        })
    });
    let family_of = family_of.collect();
    (families, family_of)
}
