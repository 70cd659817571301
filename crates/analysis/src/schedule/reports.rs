//! Four reports on scheduling: chains that could be merged, early dispatch, setup, and overhead.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Run, Slice, TaskKind, Ticks};
use ts_rs::TS;

use super::overhead::Overhead;
use super::{Schedule, TOLERANCE};
use crate::SliceRef;
use crate::graph::{Graph, TaskName};
use crate::statistics::fraction;

const LONGEST_LISTED_CHAIN: usize = 200;

/// A report that the files cannot give is null.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Reports {
    pub chains: Option<Ranked<Chain>>,
    pub early_dispatch: Option<Ranked<EarlyDispatch>>,
    pub longest_setups: Option<Ranked<Setup>>,
    pub largest_setup_shares: Option<Ranked<Setup>>,
    pub overhead: Option<Overhead>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Ranked<Row> {
    pub total: usize,
    pub rows: Vec<Row>,
}

impl<Row> Ranked<Row> {
    /// The `most` items with the greatest keys.
    fn top<Item, Key: PartialOrd>(
        mut items: Vec<Item>,
        most: usize,
        key: impl Fn(&Item) -> Key,
        row: impl Fn(Item) -> Row,
    ) -> Self {
        items.sort_by(|a, b| key(b).partial_cmp(&key(a)).unwrap_or(std::cmp::Ordering::Equal));
        Ranked { total: items.len(), rows: items.into_iter().take(most).map(row).collect() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Chain {
    pub length: usize,
    pub tasks: Vec<TaskName>,
    /// Its first start and last end.
    pub window_us: Option<[f64; 2]>,
    /// The time between its tasks, which merging them would save.
    pub gaps_us: Option<f64>,
}

/// A task whose predecessors all allow it to be dispatched before they finish.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EarlyDispatch {
    #[serde(flatten)]
    pub task: TaskName,
    pub slices: usize,
    /// Null if a predecessor has no timing.
    pub early_slices: Option<usize>,
    /// From its first dispatch to its predecessors' last finish, if it was early.
    pub lead_us: Option<f64>,
    pub window_us: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Setup {
    #[serde(flatten)]
    pub task: TaskName,
    #[schemars(skip)]
    pub slice: SliceRef,
    pub core: String,
    pub setup_us: f64,
    pub duration_us: f64,
    /// Of setup and duration together.
    pub share: f64,
}

/// Each list is cut to `most` rows.
pub fn reports(run: Option<&Run>, graph: Option<&Graph>, schedule: Option<&Schedule>, most: usize) -> Reports {
    let overhead = schedule.and_then(Schedule::overhead);
    let setups = |key: fn(&Slice) -> f64| run.and_then(|run| setups(run, most, key));
    Reports {
        chains: graph.map(|graph| chains(graph, schedule, most)),
        early_dispatch: schedule.filter(|_| overhead.is_some()).and_then(|schedule| early_dispatch(schedule, most)),
        longest_setups: setups(|slice| slice.setup.unwrap_or(0).into()),
        largest_setup_shares: setups(setup_share),
        overhead,
    }
}

fn chains(graph: &Graph, schedule: Option<&Schedule>, most: usize) -> Ranked<Chain> {
    let timing = |nodes: &[u32]| {
        let times: Vec<_> = nodes.iter().filter_map(|&node| schedule?.times[node as usize]).collect();
        let gaps: Ticks = times.windows(2).map(|pair| (pair[1].start - pair[0].end).max(0)).sum();
        Some((gaps, [times.first()?.start, times.last()?.end]))
    };
    let chains = graph.chains().into_iter().map(|nodes| (timing(&nodes), nodes)).collect();
    let key = |(timing, nodes): &(Option<(Ticks, _)>, Vec<u32>)| (timing.map(|it| it.0), nodes.len());
    Ranked::top(chains, most, key, |(timing, nodes)| Chain {
        length: nodes.len(),
        tasks: nodes.iter().take(LONGEST_LISTED_CHAIN).map(|&node| graph.task_name(node)).collect(),
        window_us: schedule.zip(timing).map(|(schedule, (_, window))| window.map(|time| schedule.since_start(time))),
        gaps_us: schedule.zip(timing).map(|(schedule, (gaps, _))| schedule.micros(gaps)),
    })
}

/// `None` for a graph from before tasks were marked.
fn early_dispatch(schedule: &Schedule, most: usize) -> Option<Ranked<EarlyDispatch>> {
    let graph = &schedule.graph;
    graph.data.listed.tasks().iter().find_map(|task| task.early_dispatch)?;
    let eligible = schedule
        .timed()
        .filter(|(node, _)| graph.nodes().contains(node) && graph.is_eligible_for_early_dispatch(*node));
    let with_finish = eligible.map(|(node, times)| {
        let mut producers = graph.predecessors(node).filter(|&pred| graph.data.kind(pred) != TaskKind::Allocation);
        let finish =
            producers.try_fold(Ticks::MIN, |last, pred| Some(last.max(schedule.times[pred as usize]?.finish?)));
        (node, times.dispatch.zip(finish))
    });
    let key = |(_, window): &(u32, Option<(Ticks, Ticks)>)| window.map(|(dispatch, finish)| finish - dispatch);
    Some(Ranked::top(with_finish.collect(), most, key, |(node, window)| {
        let is_early = |slice: &Slice, finish| slice.handoff.is_some_and(|it| it.dispatch + TOLERANCE < finish);
        let lead = window.filter(|(dispatch, finish)| dispatch + TOLERANCE < *finish);
        EarlyDispatch {
            task: schedule.task_name(node),
            slices: schedule.slices_of(node).len(),
            early_slices: window
                .map(|(_, finish)| schedule.slices_of(node).filter(|slice| is_early(slice, finish)).count()),
            lead_us: lead.map(|(dispatch, finish)| schedule.micros(finish - dispatch)),
            window_us: lead.map(|window| <[Ticks; 2]>::from(window).map(|time| schedule.since_start(time))),
        }
    }))
}

fn setup_share(slice: &Slice) -> f64 {
    let setup = f64::from(slice.setup.unwrap_or(0));
    fraction(setup, setup + slice.duration() as f64)
}

fn setups(run: &Run, most: usize, key: fn(&Slice) -> f64) -> Option<Ranked<Setup>> {
    let known = (0..).zip(run.slices.iter()).filter(|(_, slice)| slice.setup.is_some());
    let keyed: Vec<(f64, u32)> = known.map(|(index, slice)| (key(&slice), index)).collect();
    let ranked = Ranked::top(
        keyed,
        most,
        |item| item.0,
        |(_, index)| {
            let slice = run.slices.get(index as usize);
            let name = run.function_label(slice.function).into_owned();
            Setup {
                task: TaskName { id: slice.task, label: run.id_layout.label(slice.task), name },
                slice: SliceRef { run: run.name.clone(), track: SliceRef::WORKER_VIEW, index },
                core: run.core_label(slice.core),
                setup_us: run.clock.micros(slice.setup.unwrap_or(0)),
                duration_us: run.clock.micros(slice.duration()),
                share: setup_share(&slice),
            }
        },
    );
    (ranked.total > 0).then_some(ranked)
}
