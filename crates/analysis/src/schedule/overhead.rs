//! Time in which work was ready and a core was free.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Engine, Ticks};
use ts_rs::TS;

use super::Schedule;
use crate::intervals::{Interval, sweep};
use crate::statistics::{Mean, fraction};

/// The runtime's own measure, as shares of the makespan.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Overhead {
    /// An engine is in overhead while one of its tasks waits for dispatch and one of its cores is idle.
    pub engines: Vec<EngineOverhead>,
    /// Every engine is.
    pub all_overhead: f64,
    /// Every engine with waiting work is.
    pub has_overhead: f64,
    pub switches: Vec<CoreSwitches>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EngineOverhead {
    pub engine: Engine,
    pub share: f64,
    pub time_us: f64,
}

/// From one slice's end to the start of the next, where that was already dispatched to the core.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CoreSwitches {
    pub core: u16,
    pub label: String,
    pub count: usize,
    pub mean_us: f64,
    pub total_us: f64,
}

/// What the waiting cost. The runtime's measure counts a moment in full if one core of 24 is idle; this weighs each
/// moment by the share of the possible work that was not being done.
#[derive(Debug)]
pub(crate) struct Waiting {
    /// Stretches in order of time, each with the loss up to its end.
    losses: Vec<(Interval, f64)>,
}

impl Waiting {
    pub(super) fn new(schedule: &Schedule) -> Waiting {
        let submissions = schedule.submissions();
        let cores = schedule.core_counts();
        let items = schedule.run.slices.iter().zip(&schedule.node_of_slice).flat_map(|(slice, &node)| {
            let received = slice.start - Ticks::from(slice.setup.unwrap_or(0));
            let ready = schedule.dependencies.last_end[node as usize].max(submissions[node as usize]);
            let ready = ready.unwrap_or(received).max(schedule.first_start);
            let engine = schedule.engine_of(&slice);
            [(engine, (received, slice.end)), (2 + engine, (ready, received))]
        });
        let (mut losses, mut total) = (Vec::new(), 0.0);
        sweep(items, |(start, end), tallies: [usize; 4]| {
            let could_run: usize = (0..2).map(|it| cores[it].saturating_sub(tallies[it]).min(tallies[2 + it])).sum();
            if could_run > 0 {
                total += (end - start) as f64 * could_run as f64 / (could_run + tallies[0] + tallies[1]) as f64;
                losses.push(((start, end), total));
            }
        });
        Waiting { losses }
    }

    /// In order of time, with those that touch joined.
    pub fn stretches(&self) -> Vec<Interval> {
        crate::intervals::union(self.losses.iter().map(|(interval, _)| *interval).collect())
    }

    /// Ticks lost between two times, both of which are a slice's start or end.
    pub fn lost(&self, (start, end): Interval) -> f64 {
        let until =
            |time: Ticks| self.losses[..self.losses.partition_point(|it| it.0.1 <= time)].last().map_or(0.0, |it| it.1);
        until(end) - until(start)
    }
}

impl Schedule {
    /// `None` without dispatch times.
    pub(super) fn overhead(&self) -> Option<Overhead> {
        self.run.slices.handoff.iter().flatten().next()?;
        let mut cores = [0; 2];
        for slices in (0..self.run.cores.len() as u32).map(|core| &self.by_core[core]).filter(|it| !it.is_empty()) {
            cores[self.engine_of(&self.run.slices.get(slices[0] as usize))] += 1;
        }
        let running = self.run.slices.iter().map(|slice| (self.engine_of(&slice), (slice.start, slice.end)));
        let waiting = self.timed().filter(|(node, _)| self.graph.nodes().contains(node)).flat_map(|(node, times)| {
            let ready = self
                .graph
                .predecessors(node)
                .filter(|&it| it != node)
                .filter_map(|it| Some(self.times[it as usize]?.end))
                .max();
            let uses = move |engine: &usize| self.slices_of(node).any(|slice| self.engine_of(&slice) == *engine);
            (0..2).filter(uses).filter_map(move |engine| Some((2 + engine, ready.zip(times.dispatch)?)))
        });
        let (mut by_engine, mut all, mut has) = ([0; 2], 0, 0);
        sweep(running.chain(waiting), |(start, end), tallies: [usize; 4]| {
            let present = || (0..2).filter(|&engine| cores[engine] > 0);
            let has_work = |engine: &usize| tallies[2 + engine] > 0;
            let is_in_overhead = |engine: usize| has_work(&engine) && tallies[engine] < cores[engine];
            present().filter(|&engine| is_in_overhead(engine)).for_each(|engine| by_engine[engine] += end - start);
            all += (end - start) * Ticks::from(present().all(is_in_overhead));
            has += (end - start)
                * Ticks::from(present().any(is_in_overhead) && present().filter(has_work).all(is_in_overhead));
        });
        let share = |ticks: Ticks| fraction(ticks as f64, self.makespan as f64);
        let engines = (0..2).filter(|&it| cores[it] > 0).map(|it| EngineOverhead {
            engine: self.engine_at(it),
            share: share(by_engine[it]),
            time_us: self.micros(by_engine[it]),
        });
        Some(Overhead {
            engines: engines.collect(),
            all_overhead: share(all),
            has_overhead: share(has),
            switches: self.switches(),
        })
    }

    fn switches(&self) -> Vec<CoreSwitches> {
        let of_core = |core: u16| {
            let mut gaps = Mean::default();
            for pair in self.by_core[core.into()].windows(2) {
                let [before, next] = [pair[0], pair[1]].map(|slice| self.run.slices.get(slice as usize));
                gaps.add(next.handoff.filter(|it| it.dispatch < before.end).map(|_| (next.start - before.end).max(0)));
            }
            let (label, total_us) = (self.run.core_label(core), self.run.clock.micros(gaps.sum));
            Some(CoreSwitches { core, label, count: gaps.count, mean_us: gaps.micros(self.run.clock)?, total_us })
        };
        (0..=u16::MAX).take(self.run.cores.len()).filter_map(of_core).collect()
    }
}
