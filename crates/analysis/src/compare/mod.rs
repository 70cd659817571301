//! What changed between two sets of runs. Functions go by name, as ids and file generations may differ.

pub mod builds;
mod change;
mod gate;
mod gpu;
pub mod rounds;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Provenance, TraceFunction};
use ts_rs::TS;

use crate::functions::FunctionTable;
use crate::gpu::GpuTime;
use crate::graph::Graph;
use crate::schedule::{CriticalPath, Limit, PathOptions, Schedule, TimeOnPath};
use crate::{Hue, Palette};
pub use change::{Change, Spread, Verdict};
pub use gate::{Outcome, judge};
pub use gpu::GpuChange;

/// One run, as far as its files go.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub table: &'a FunctionTable,
    pub graph: Option<&'a Graph>,
    pub schedule: Option<&'a Schedule>,
    pub gpu: Option<&'a GpuTime>,
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Comparison {
    pub before: Side,
    pub after: Side,
    pub makespan_us: Change,
    pub slices: Change,
    /// Only logs have these, and they have none of the others. Teams quote the effective time.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub effective_us: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub device_us: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub host_us: Option<Change>,
    /// By the size of the change in total time.
    pub functions: Vec<FunctionChange>,
    /// Null unless every run has a task graph.
    pub critical_path: Option<PathChange>,
    pub graph: Option<GraphChange>,
    /// Only if every run is a trace with GPU events.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub gpu: Option<GpuChange>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Side {
    pub runs: Vec<String>,
    pub provenance: Provenance,
    /// Whether a run is cut off or lacks records, so that its times may be too low.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FunctionChange {
    /// Null for all the slices that have no name: their ids cannot be matched.
    pub name: Option<String>,
    /// The name or a stand-in for it, after the category if two functions of a trace share the name.
    pub label: String,
    /// Of a kernel or an operator: what the timelines call it.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub timeline_labels: Option<BTreeSet<String>>,
    #[schemars(skip)]
    pub hue: Hue,
    pub count: Change,
    pub total_us: Change,
    pub mean_us: Change,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct PathChange {
    pub static_us: Change,
    pub observed_compute_us: Change,
    pub observed_stall_us: Change,
    /// Of each side's first run.
    pub binding: [Limit; 2],
    /// Compute and stall on the observed path, by the size of the change.
    pub functions: Vec<PathFunctionChange>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct PathFunctionChange {
    pub name: String,
    /// What its tasks run: a mixed kernel has two functions.
    pub functions: Vec<String>,
    #[schemars(skip)]
    pub hue: Hue,
    pub time_us: Change,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GraphChange {
    pub tasks: Change,
    pub edges: Change,
    pub redundant_edges: Option<Change>,
    /// Pairs of functions with an edge between them on one side only.
    pub new_dependencies: Vec<(String, String)>,
    pub vanished_dependencies: Vec<(String, String)>,
}

fn values<T>(sides: &[Vec<T>; 2], value: impl Fn(&T) -> Option<f64>) -> [Vec<f64>; 2] {
    sides.each_ref().map(|side| side.iter().filter_map(&value).collect())
}

fn measured<T>(sides: &[Vec<T>; 2], value: impl Fn(&T) -> Option<f64>) -> Change {
    let [before, after] = values(sides, value);
    Change::measured(&before, &after)
}

fn counted<T>(sides: &[Vec<T>; 2], value: impl Fn(&T) -> Option<usize>) -> Change {
    let [before, after] = values(sides, |it| value(it).map(|count| count as f64));
    Change::counted(&before, &after)
}

/// `part` of every sample, if every one has it.
fn of_all<'a, T>(sides: &[Vec<Sample<'a>>; 2], part: impl Fn(&Sample<'a>) -> Option<T>) -> Option<[Vec<T>; 2]> {
    let [before, after] = sides.each_ref().map(|side| side.iter().map(&part).collect::<Option<Vec<T>>>());
    Some([before?, after?])
}

/// Each side is repeated runs of one program, and is not empty.
pub fn compare(before: Vec<Sample>, after: Vec<Sample>, palette: &Palette) -> Comparison {
    let sides = [before, after];
    let [before, after] = sides.each_ref().map(|side| Side {
        runs: side.iter().map(|sample| sample.table.name.clone()).collect(),
        provenance: side
            .iter()
            .map(|it| it.table.provenance)
            .find(|&it| it != Provenance::Recorded)
            .unwrap_or_default(),
        is_incomplete: side.iter().any(|sample| sample.is_incomplete),
    });
    Comparison {
        before,
        after,
        makespan_us: measured(&sides, |sample| sample.table.makespan_us),
        slices: counted(&sides, |sample| Some(sample.table.slices)),
        effective_us: None,
        device_us: None,
        host_us: None,
        functions: function_changes(&sides, palette),
        critical_path: of_all(&sides, |sample| sample.schedule).map(|schedules| path_change(&schedules, palette)),
        graph: of_all(&sides, |sample| sample.graph).map(|graphs| graph_change(&graphs)),
        gpu: of_all(&sides, |sample| sample.gpu).map(|times| gpu::gpu_change(&times, palette)),
    }
}

/// A function's name, and its category where the name is not enough.
type FunctionKey<'a> = (Option<&'a str>, Option<&'a str>);

fn function_changes<'a>(sides: &[Vec<Sample<'a>>; 2], palette: &Palette) -> Vec<FunctionChange> {
    // Profilers rename their categories between versions, so a category counts only where a run needs it.
    let all_rows = sides.iter().flatten().flat_map(|sample| &sample.table.functions);
    let shared_names: BTreeSet<&str> =
        all_rows.filter_map(|row| row.name.as_deref().filter(|&name| name != row.label)).collect();
    let by_function = |sample: &Sample<'a>| {
        let mut sums: BTreeMap<FunctionKey<'a>, (usize, f64)> = BTreeMap::new();
        for row in &sample.table.functions {
            let name = row.name.as_deref();
            let is_shared = name.is_some_and(|name| shared_names.contains(name));
            let category = is_shared.then(|| row.category.as_deref().unwrap_or_default());
            let (count, total_us) = sums.entry((name, category)).or_default();
            *count += row.durations.statistics.count;
            *total_us += row.durations.statistics.total_us;
        }
        sums
    };
    let sums = sides.each_ref().map(|side| side.iter().map(by_function).collect::<Vec<_>>());
    changes_of(&sums, |key| {
        let label = match *key {
            (Some(name), Some(category)) => TraceFunction::qualified(name, category),
            (Some(name), None) => name.to_owned(),
            (None, _) => "(unnamed)".to_owned(),
        };
        let hue = key.0.map_or(Hue::NEUTRAL, |_| palette.hue(&label));
        (key.0.map(str::to_owned), label, hue)
    })
}

/// `sums` has each run's count and total time by key. `describe` gives a key's name, label and hue.
fn changes_of<Key: Ord>(
    sums: &[Vec<BTreeMap<Key, (usize, f64)>>; 2],
    describe: impl Fn(&Key) -> (Option<String>, String, Hue),
) -> Vec<FunctionChange> {
    let keys: BTreeSet<&Key> = sums.iter().flatten().flat_map(BTreeMap::keys).collect();
    let mut changes = Vec::new();
    for key in keys {
        let (name, label, hue) = describe(key);
        changes.push(FunctionChange {
            name,
            label,
            timeline_labels: None,
            hue,
            count: counted(sums, |run| Some(run.get(key)?.0)),
            total_us: measured(sums, |run| Some(run.get(key)?.1)),
            mean_us: measured(sums, |run| run.get(key).map(|(count, total)| total / *count as f64)),
        });
    }
    changes.sort_by(|a, b| b.total_us.difference.abs().total_cmp(&a.total_us.difference.abs()));
    changes
}

fn path_change(schedules: &[Vec<&Schedule>; 2], palette: &Palette) -> PathChange {
    let options = PathOptions { gap_threshold_us: f64::INFINITY, max_steps: 0, lists_slack: false };
    let paths =
        schedules.each_ref().map(|side| side.iter().map(|it| it.critical_path(options, palette)).collect::<Vec<_>>());
    let rows: BTreeMap<_, _> =
        paths.iter().flatten().flat_map(|path| &path.functions).map(|row| (&row.name, row)).collect();
    let by_name = |path: &CriticalPath| {
        let mut sums = BTreeMap::<String, f64>::new();
        for row in &path.functions {
            let sum = sums.entry(row.name.clone()).or_default();
            *sum = *sum + row.observed_compute_us + row.observed_stall_us;
        }
        sums
    };
    let times = paths.each_ref().map(|side| Vec::from_iter(side.iter().map(by_name)));
    // A function that is off a run's path has no time on it, which is a measurement too.
    let change = |row: &TimeOnPath| PathFunctionChange {
        name: row.name.clone(),
        functions: row.functions.clone(),
        hue: row.hue,
        time_us: measured(&times, |run| Some(run.get(&row.name).copied().unwrap_or(0.0))),
    };
    let mut functions: Vec<_> = rows.into_values().map(change).collect();
    functions.retain(|it| [it.time_us.before, it.time_us.after].iter().flatten().any(|side| side.max > 0.0));
    functions.sort_by(|a, b| b.time_us.difference.abs().total_cmp(&a.time_us.difference.abs()));
    PathChange {
        static_us: measured(&paths, |path| Some(path.static_us)),
        observed_compute_us: measured(&paths, |path| Some(path.observed_compute_us)),
        observed_stall_us: measured(&paths, |path| Some(path.observed_stall_us)),
        binding: schedules.each_ref().map(|side| side[0].limits().binding),
        functions,
    }
}

fn graph_change(graphs: &[Vec<&Graph>; 2]) -> GraphChange {
    let summaries = graphs.each_ref().map(|side| side.iter().map(|graph| graph.summary()).collect::<Vec<_>>());
    let [before, after] =
        graphs.each_ref().map(|side| side.iter().flat_map(|it| it.function_edges()).collect::<BTreeSet<_>>());
    let has_no_cycle = summaries.iter().flatten().all(|summary| summary.cycle.is_none());
    GraphChange {
        tasks: counted(&summaries, |summary| Some(summary.tasks)),
        edges: counted(&summaries, |summary| Some(summary.edges)),
        redundant_edges: has_no_cycle.then(|| counted(&summaries, |summary| summary.redundant_edges)),
        new_dependencies: after.difference(&before).cloned().collect(),
        vanished_dependencies: before.difference(&after).cloned().collect(),
    }
}
