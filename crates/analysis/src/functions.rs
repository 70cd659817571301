//! Time by function.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Clock, FunctionId, NameId, Provenance, Run, Shape, Ticks, Trace, Track};
use ts_rs::TS;

use crate::statistics::{Distribution, Mean, Samples, Statistics, fraction};
use crate::{Hue, Palette, SliceRef, Subject, SubjectKind};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FunctionTable {
    pub name: String,
    pub kind: SubjectKind,
    pub provenance: Provenance,
    pub slices: usize,
    /// Cores that ran a slice; in a trace, threads.
    pub cores: usize,
    /// From the first start to the last end, without setup.
    pub makespan_us: Option<f64>,
    /// By total time, greatest first.
    pub functions: Vec<FunctionRow>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FunctionRow {
    pub name: Option<String>,
    pub id: Option<FunctionId>,
    /// In a trace, its events' `cat`.
    pub category: Option<String>,
    /// The name, or a stand-in for it. If two functions of a trace share a name, it starts with the category.
    pub label: String,
    #[schemars(skip)]
    pub hue: Hue,
    #[serde(flatten)]
    pub durations: Distribution,
    /// Of all the functions' time; in a trace, of self time.
    pub share: f64,
    /// In a trace, the total less the time in nested slices.
    pub self_us: Option<f64>,
    pub total_with_setup_us: Option<f64>,
    pub mean_setup_us: Option<f64>,
    /// From dispatch to start.
    pub mean_head_us: Option<f64>,
    /// From end to finish.
    pub mean_tail_us: Option<f64>,
    /// From dispatch to finish.
    pub mean_latency_us: Option<f64>,
    pub by_core_kind: Vec<CoreKindRow>,
    pub pmu: Option<PmuMeans>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CoreKindRow {
    pub kind: String,
    #[serde(flatten)]
    pub statistics: Statistics,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct PmuMeans {
    /// The slices that have counters.
    pub slices: usize,
    pub counters: Vec<CounterMean>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CounterMean {
    pub name: String,
    pub mean: f64,
}

pub fn function_table(subject: &Subject, palette: &Palette) -> FunctionTable {
    let (mut functions, cores, makespan) = match subject {
        Subject::Run(run) => (run_functions(run, palette), cores_used(run), run.makespan()),
        Subject::Trace(trace) => trace_functions(subject, trace, palette),
    };
    let own_time = |row: &FunctionRow| row.self_us.unwrap_or(row.durations.statistics.total_us);
    let whole = functions.iter().map(own_time).sum();
    functions.iter_mut().for_each(|row| row.share = fraction(own_time(row), whole));
    let total = |row: &FunctionRow| row.durations.statistics.total_us;
    functions.sort_by(|a, b| total(b).total_cmp(&total(a)).then_with(|| (&a.label, a.id).cmp(&(&b.label, b.id))));
    FunctionTable {
        name: subject.name().to_owned(),
        kind: subject.kind(),
        provenance: subject.provenance(),
        slices: functions.iter().map(|row| row.durations.statistics.count).sum(),
        cores,
        makespan_us: makespan.map(|ticks| subject.clock().micros(ticks)),
        functions,
    }
}

impl FunctionRow {
    fn new(label: String, hue: Hue, durations: Distribution) -> FunctionRow {
        FunctionRow {
            name: None,
            id: None,
            category: None,
            label,
            hue,
            durations,
            share: 0.0,
            self_us: None,
            total_with_setup_us: None,
            mean_setup_us: None,
            mean_head_us: None,
            mean_tail_us: None,
            mean_latency_us: None,
            by_core_kind: Vec::new(),
            pmu: None,
        }
    }
}

fn cores_used(run: &Run) -> usize {
    let mut is_used = vec![false; run.cores.len()];
    run.slices.core.iter().for_each(|&core| is_used[usize::from(core)] = true);
    is_used.into_iter().filter(|&is_used| is_used).count()
}

pub(crate) fn function_hue(run: &Run, function: Option<FunctionId>, palette: &Palette) -> Hue {
    function.map_or(Hue::NEUTRAL, |_| palette.hue(&run.function_label(function)))
}

fn run_functions(run: &Run, palette: &Palette) -> Vec<FunctionRow> {
    let mut members: FxHashMap<Option<FunctionId>, Vec<usize>> = FxHashMap::default();
    run.slices.function.iter().enumerate().for_each(|(index, &id)| members.entry(id).or_default().push(index));
    members.into_par_iter().map(|(id, indexes)| run_function(run, id, &indexes, palette)).collect()
}

fn run_function(run: &Run, id: Option<FunctionId>, indexes: &[usize], palette: &Palette) -> FunctionRow {
    let clock = run.clock;
    let mut samples = Samples::default();
    let mut by_kind: BTreeMap<&str, Vec<Ticks>> = BTreeMap::new();
    let [mut duration, mut setup, mut head, mut tail, mut latency] = [Mean::default(); 5];
    for &index in indexes {
        let slice = run.slices.get(index);
        samples.add(slice.duration(), SliceRef::WORKER_VIEW, index);
        by_kind.entry(run.core(slice.core).kind()).or_default().push(slice.duration());
        duration.add(Some(slice.duration()));
        setup.add(slice.setup.map(Ticks::from));
        head.add(slice.handoff.map(|handoff| slice.start - handoff.dispatch));
        tail.add(slice.handoff.map(|handoff| handoff.finish - slice.end));
        latency.add(slice.handoff.map(|handoff| handoff.finish - handoff.dispatch));
    }
    let kind_row = |(kind, mut durations): (&str, Vec<Ticks>)| CoreKindRow {
        kind: kind.to_owned(),
        statistics: Statistics::of(&mut durations, clock),
    };
    let label = run.function_label(id).into_owned();
    FunctionRow {
        name: run.function_name(id).map(str::to_owned),
        id,
        total_with_setup_us: (setup.count == indexes.len()).then(|| clock.micros(duration.sum + setup.sum)),
        mean_setup_us: setup.micros(clock),
        mean_head_us: head.micros(clock),
        mean_tail_us: tail.micros(clock),
        mean_latency_us: latency.micros(clock),
        by_core_kind: by_kind.into_iter().map(kind_row).collect(),
        pmu: pmu_means(run, indexes),
        ..FunctionRow::new(label, function_hue(run, id, palette), samples.distribution(&run.name, clock))
    }
}

fn pmu_means(run: &Run, indexes: &[usize]) -> Option<PmuMeans> {
    let pmu = run.pmu.as_ref()?;
    let rows: Vec<_> = indexes.iter().filter_map(|&index| pmu.values.get(&(index as u32))).collect();
    let mean = |at: usize| fraction(rows.iter().map(|row| row[at] as f64).sum(), rows.len() as f64);
    let counters = pmu.names.iter().enumerate().map(|(at, name)| CounterMean { name: name.clone(), mean: mean(at) });
    (!rows.is_empty()).then(|| PmuMeans { slices: rows.len(), counters: counters.collect() })
}

/// Also returns the number of threads with a slice, and the makespan.
fn trace_functions(subject: &Subject, trace: &Trace, palette: &Palette) -> (Vec<FunctionRow>, usize, Option<Ticks>) {
    let names: Vec<&str> = subject.tracks().names.iter().collect();
    let mut by_name = vec![(Samples::default(), 0i128); names.len()];
    let (mut threads, mut first, mut last) = (0, Ticks::MAX, Ticks::MIN);
    for (number, _, track) in subject.numbered_tracks() {
        let own_times = self_times(track);
        threads += usize::from(track.spans.shape.contains(&Shape::Interval));
        for (index, span) in track.spans.iter().enumerate().filter(|(_, span)| span.shape == Shape::Interval) {
            let (samples, own_time) = &mut by_name[span.name.0 as usize];
            samples.add(span.end - span.start, number, index);
            *own_time += i128::from(own_times[index]);
            (first, last) = (first.min(span.start), last.max(span.end));
        }
    }
    let clock = Clock::NANOSECONDS;
    let rows = names.into_par_iter().zip(by_name).enumerate().filter(|(_, (_, (samples, _)))| !samples.is_empty());
    let rows = rows.map(|(id, (label, (samples, own_time)))| {
        let (name, category) = trace.function(NameId(id as u32));
        FunctionRow {
            name: Some(name.to_owned()),
            category: category.map(str::to_owned),
            self_us: Some(clock.micros(own_time)),
            ..FunctionRow::new(label.to_owned(), palette.hue(label), samples.distribution(subject.name(), clock))
        }
    });
    (rows.collect(), threads, (threads > 0).then(|| last - first))
}

/// Each span's duration, less the time that its direct children cover.
fn self_times(track: &Track) -> Vec<Ticks> {
    let (start, end) = (&track.spans.start, &track.spans.end);
    let mut own: Vec<Ticks> = start.iter().zip(end).map(|(start, end)| end - start).collect();
    // The open spans, each with the time up to which its children have covered it.
    let mut open: Vec<(usize, Ticks)> = Vec::new();
    for index in (0..own.len()).filter(|_| track.nests) {
        while open.pop_if(|(parent, _)| end[*parent] < end[index]).is_some() {}
        if let Some((parent, covered_to)) = open.last_mut() {
            own[*parent] -= (end[index] - start[index].max(*covered_to)).max(0);
            *covered_to = end[index].max(*covered_to);
        }
        open.push((index, start[index]));
    }
    own
}
