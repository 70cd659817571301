//! Rank against function, from a few numbers for each rank, so that no rank's slices need be kept.

use crate::statistics::{median, median_without, rounded};
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::Run;
use ts_rs::TS;

use crate::intervals::{self, Interval};

/// The time during which a function ran on any core of a rank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Presence {
    pub micros: f64,
    /// Its mean position, in µs from the rank's first slice.
    pub centre: f64,
}

#[derive(Clone, Debug)]
pub struct RankProfile {
    pub name: String,
    pub(crate) makespan_us: Option<f64>,
    presences: BTreeMap<String, Presence>,
}

/// A function on one rank, beside the same on the others.
pub(crate) struct Excess<'a> {
    pub rank: usize,
    pub function: &'a str,
    pub own: Presence,
    /// The median over the other ranks.
    pub usual_us: f64,
}

/// One dispatch on all its ranks. A function's time is that during which it ran on any core.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct RankTable {
    pub name: String,
    /// Those that differ most between ranks come first.
    pub functions: Vec<RankedFunction>,
    /// The straggler, and then by excess.
    pub ranks: Vec<RankRow>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct RankedFunction {
    pub name: String,
    pub median_us: f64,
    pub min_us: f64,
    pub max_us: f64,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct RankRow {
    pub name: String,
    pub is_straggler: bool,
    pub makespan_us: Option<f64>,
    /// The most that a function which is not a wait takes over its median on the other ranks; and that function.
    pub excess_us: Option<f64>,
    pub excess_function: Option<String>,
    /// In the order of `functions`.
    pub function_us: Vec<Option<f64>>,
}

impl RankProfile {
    pub fn of(run: &Run) -> RankProfile {
        let first = run.slices.extent().map_or(0, |extent| extent.0);
        let mut by_name: BTreeMap<_, Vec<Interval>> = BTreeMap::new();
        for slice in run.slices.iter().filter(|slice| slice.function.is_some()) {
            let interval = (slice.start - first, slice.end - first);
            by_name.entry(run.function_label(slice.function)).or_default().push(interval);
        }
        let presence = |slices: Vec<Interval>| {
            let centre = slices.iter().map(|slice| slice.0 as f64).sum::<f64>() / slices.len() as f64;
            Presence {
                micros: run.clock.micros(intervals::covered(slices)),
                centre: run.clock.fractional_micros(centre),
            }
        };
        RankProfile {
            name: run.name.clone(),
            makespan_us: run.makespan().map(|ticks| run.clock.micros(ticks)),
            presences: by_name.into_iter().map(|(name, slices)| (name.into_owned(), presence(slices))).collect(),
        }
    }
}

impl Excess<'_> {
    pub fn micros(&self) -> f64 {
        rounded(self.own.micros - self.usual_us)
    }
}

/// By function, ascending.
fn sorted_times<'a>(ranks: &[&'a RankProfile]) -> BTreeMap<&'a str, Vec<f64>> {
    let mut times: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for (function, presence) in ranks.iter().flat_map(|rank| &rank.presences) {
        times.entry(function).or_default().push(presence.micros);
    }
    times.values_mut().for_each(|times| times.sort_by(f64::total_cmp));
    times
}

/// Of each function of each rank that another rank has too.
pub(crate) fn excesses<'a>(ranks: &[&'a RankProfile]) -> Vec<Excess<'a>> {
    let times = sorted_times(ranks);
    let all = ranks.iter().enumerate().flat_map(|(rank, it)| it.presences.iter().map(move |it| (rank, it.0, *it.1)));
    let excess = |(rank, function, own): (usize, &'a String, Presence)| {
        let times = &times[function.as_str()];
        let own_place = times.partition_point(|&time| time < own.micros);
        let usual_us = median_without(times, own_place)?;
        Some(Excess { rank, function, own, usual_us })
    };
    all.filter_map(excess).collect()
}

pub fn rank_table(name: &str, ranks: &[&RankProfile], straggler: Option<&str>) -> RankTable {
    let function = |(name, times): (&str, Vec<f64>)| {
        let median_us = rounded(median(&times)?);
        Some(RankedFunction { name: name.into(), median_us, min_us: *times.first()?, max_us: *times.last()? })
    };
    let mut functions = Vec::from_iter(sorted_times(ranks).into_iter().filter_map(function));
    functions.sort_by(|a, b| (b.max_us - b.min_us).total_cmp(&(a.max_us - a.min_us)));
    let mut rows = Vec::from_iter(ranks.iter().map(|rank| RankRow {
        name: rank.name.clone(),
        is_straggler: straggler == Some(&rank.name),
        makespan_us: rank.makespan_us,
        excess_us: None,
        excess_function: None,
        function_us: functions.iter().map(|it| Some(rank.presences.get(&it.name)?.micros)).collect(),
    }));
    for excess in excesses(ranks).iter().filter(|it| !is_waiting(it.function)) {
        let row = &mut rows[excess.rank];
        if row.excess_us.is_none_or(|most| excess.micros() > most) {
            (row.excess_us, row.excess_function) =
                (Some(excess.micros()), (excess.micros() > 0.0).then(|| excess.function.into()));
        }
    }
    let excess = |row: &RankRow| row.excess_us.unwrap_or(f64::NEG_INFINITY);
    rows.sort_by(|a, b| b.is_straggler.cmp(&a.is_straggler).then(excess(b).total_cmp(&excess(a))));
    RankTable { name: name.into(), functions, ranks: rows }
}

/// A rank that was launched early waits before anyone computes, so order alone would blame it.
const WAITING_WORDS: [&str; 9] =
    ["wait", "barrier", "sync", "recv", "allreduce", "allgather", "alltoall", "reducescatter", "a2a"];

/// A word may run over an underscore only from the start of a part: `all_reduce` waits, and `llama2_attn` does not.
pub(crate) fn is_waiting(function: &str) -> bool {
    let name = function.to_lowercase().replace("async", "");
    let parts = Vec::from_iter(name.split('_'));
    (0..parts.len()).any(|first| {
        let rest = parts[first..].concat();
        WAITING_WORDS.iter().any(|word| parts[first].contains(word) || rest.starts_with(word))
    })
}
