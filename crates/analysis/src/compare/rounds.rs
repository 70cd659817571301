//! Compares the rounds that one process timed with those of another.
//!
//! Among a hundred rounds a few are always slow, so only the mean is held to a gate, as it is in pypto-lib's CI.

use crate::statistics::{fraction, rounded};
use tilescope_model::device::{Benchmark, Invocation};

use super::change::{Change, Spread};
use super::gate::{Outcome, judge, margin, rises_past};
use super::{Comparison, Side};

/// The headline has one decimal, and so has each sample.
const PRINTED_ERROR_US: f64 = 0.11;

/// The times of one program in one log.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// One for each round. If the log has only its headline, this is that mean alone.
    pub effective_us: Vec<f64>,
    pub headline: Option<Spread>,
    pub device_us: Vec<f64>,
    pub host_us: Vec<f64>,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// A rank's round is the sum of its dispatches, and the slowest rank sets the round's time.
fn slowest_rank(samples: &[Vec<f64>], rounds: usize) -> Option<Vec<f64>> {
    if samples.is_empty() || samples.iter().any(|of_rank| of_rank.len() < rounds || of_rank.len() % rounds != 0) {
        return None;
    }
    let mut slowest = vec![0.0_f64; rounds];
    for of_rank in samples {
        for (round, dispatches) in slowest.iter_mut().zip(of_rank.chunks(of_rank.len() / rounds)) {
            *round = round.max(dispatches.iter().sum());
        }
    }
    // The harness prints 0 for a round that it could not time, and leaves that out of its headline.
    slowest.retain(|round| *round > 0.0);
    Some(slowest)
}

/// Each process is a rank, and the slowest sets each round's time.
fn slowest_process(calls: &[&Invocation], time: fn(&Invocation) -> Option<f64>) -> Vec<f64> {
    let mut slowest: Vec<f64> = Vec::new();
    for of_process in calls.chunk_by(|a, b| a.pid == b.pid) {
        for (round, own) in of_process.iter().filter_map(|call| time(call)).enumerate() {
            match slowest.get_mut(round) {
                Some(known) => *known = known.max(own),
                None => slowest.push(own),
            }
        }
    }
    slowest
}

impl Timing {
    /// `None` if the harness measured nothing.
    pub fn of_benchmark(benchmark: &Benchmark) -> Option<Timing> {
        let stated = benchmark.effective_us?;
        let dispatches = benchmark.samples.iter().map(|of_rank| of_rank.len() / stated.rounds).max().unwrap_or(1);
        // Samples that do not give the headline are not all there, or are not by round.
        let agrees = |rounds: &Vec<f64>| (mean(rounds) - stated.mean).abs() <= PRINTED_ERROR_US * dispatches as f64;
        let untimed = benchmark.samples.iter().map(|of_rank| of_rank.iter().filter(|time| **time == 0.0).count()).min();
        let counts = [stated.rounds, stated.rounds.saturating_add(untimed.unwrap_or(0))];
        let rounds = counts.into_iter().find_map(|count| slowest_rank(&benchmark.samples, count).filter(agrees));
        Some(Timing {
            effective_us: rounds.unwrap_or(vec![stated.mean]),
            headline: Some(Spread { mean: stated.mean, min: stated.min, max: stated.max, runs: stated.rounds }),
            ..Timing::default()
        })
    }

    /// The calls are sorted by process. `None` if no call has an effective time.
    pub fn of_calls(calls: &[&Invocation]) -> Option<Timing> {
        // A process's first call sets the device up, and takes the host a thousand times as long.
        let warm = Vec::from_iter(
            calls.iter().copied().filter(|call| call.number > 1 || calls.iter().all(|it| it.number <= 1)),
        );
        let timing = Timing {
            effective_us: slowest_process(calls, |call| call.effective_us),
            headline: None,
            device_us: slowest_process(calls, |call| call.device_us),
            host_us: slowest_process(&warm, |call| call.host_us),
        };
        (!timing.effective_us.is_empty()).then_some(timing)
    }
}

/// With several logs a side, each counts as one run. Its rounds share a process, and so vary less than runs do.
fn values(sides: &[Vec<Timing>; 2], of: fn(&Timing) -> &Vec<f64>) -> [Vec<f64>; 2] {
    let has_rounds = sides.iter().all(|side| side.len() == 1 && of(&side[0]).len() > 1);
    sides.each_ref().map(|side| match has_rounds {
        true => of(&side[0]).clone(),
        false => side.iter().map(of).filter(|values| !values.is_empty()).map(|values| mean(values)).collect(),
    })
}

pub fn compare_timings([before, after]: [Side; 2], timings: &[Vec<Timing>; 2]) -> Comparison {
    let change = |of| {
        let [earlier, later] = values(timings, of);
        (!earlier.is_empty() && !later.is_empty()).then(|| Change::measured(&earlier, &later))
    };
    let mut effective_us = change(|timing| &timing.effective_us);
    if let (Some(change), [[earlier], [later]]) = (&mut effective_us, [&timings[0][..], &timings[1][..]]) {
        change.before = earlier.headline.or(change.before);
        change.after = later.headline.or(change.after);
        // The samples are rounded, so their means differ a little from the headlines that are shown.
        if let (Some(before), Some(after)) = (change.before, change.after) {
            change.difference = rounded(after.mean - before.mean);
            change.relative = change.relative.map(|_| fraction(change.difference, before.mean));
        }
    }
    let nothing = Change::measured(&[], &[]);
    Comparison {
        before,
        after,
        makespan_us: nothing,
        slices: nothing,
        effective_us,
        device_us: change(|timing| &timing.device_us),
        host_us: change(|timing| &timing.host_us),
        functions: Vec::new(),
        critical_path: None,
        graph: None,
        gpu: None,
    }
}

pub fn judge_timings(timings: &[Vec<Timing>; 2], limit: f64) -> Option<Outcome> {
    let [before, after] = values(timings, |timing| &timing.effective_us);
    if timings.iter().any(|side| side.len() > 1) || before.len() == 1 {
        return judge(&before, &after, limit);
    }
    Some(if rises_past(limit, mean(&before), mean(&after)) {
        Outcome::MeanRose
    } else if rises_past(limit, mean(&before), mean(&after) + margin(&before, &after)) {
        Outcome::TooNoisy
    } else {
        Outcome::Passed
    })
}
