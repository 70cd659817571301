//! The two critical paths, over whole tasks.
//!
//! The *static* path is the chain of dependencies with the greatest sum of spans.
//! The *observed* path goes back from the last task through whatever each task waited for last, data or a core.

use crate::intervals::Interval;
use serde::{Deserialize, Serialize};
use tilescope_model::Ticks;
use ts_rs::TS;

use super::{Schedule, TOLERANCE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, clap::ValueEnum, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum PathKind {
    Static,
    Observed,
}

/// What a task on the observed path waited for last. At equal times the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wait {
    /// For the core that this slice held.
    Core {
        slice: u32,
    },
    Data,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ObservedStep {
    pub node: u32,
    /// For the task of the step before. `None` on the first.
    pub wait: Option<Wait>,
    pub stall: Ticks,
    /// The part of its span that no earlier step covers.
    pub compute: Ticks,
}

#[derive(Debug, Default)]
pub(crate) struct Paths {
    pub longest: Vec<u32>,
    pub static_length: Ticks,
    pub slack: Vec<Ticks>,
    pub observed: Vec<ObservedStep>,
    /// Both are indexed by node.
    pub is_on_static: Vec<bool>,
    pub is_on_observed: Vec<bool>,
}

impl Paths {
    pub(super) fn new(schedule: &Schedule) -> Paths {
        let dependencies = &schedule.dependencies;
        let span = |node: u32| schedule.times[node as usize].map_or(0, |times| times.end - times.start);
        // The longest paths that end with each node, and that follow it.
        let (through, mut beyond) = (schedule.longest_through(span), vec![0; schedule.times.len()]);
        for &node in dependencies.order.iter().rev() {
            let after = dependencies.after[node].iter().map(|&succ| beyond[succ as usize] + span(succ)).max();
            beyond[node as usize] = after.unwrap_or(0);
        }
        let is_timed = |node: &u32| schedule.times[*node as usize].is_some();
        let shortfall = |node: &u32| -through[*node as usize];
        let last = dependencies.order.iter().copied().filter(is_timed).min_by_key(shortfall);
        let back = std::iter::successors(last, |&node| dependencies.before[node].iter().copied().min_by_key(shortfall));
        let mut longest: Vec<u32> = back.filter(is_timed).collect();
        longest.reverse();
        let static_length = last.map_or(0, |node| through[node as usize]);
        let slack = through.iter().zip(&beyond).map(|(through, beyond)| static_length - through - beyond).collect();
        let observed = observed(schedule);
        let mut is_on_static = vec![false; schedule.times.len()];
        longest.iter().for_each(|&node| is_on_static[node as usize] = true);
        let mut is_on_observed = vec![false; schedule.times.len()];
        observed.iter().for_each(|step| is_on_observed[step.node as usize] = true);
        Paths { longest, static_length, slack, observed, is_on_static, is_on_observed }
    }
}

fn observed(schedule: &Schedule) -> Vec<ObservedStep> {
    let holders = core_holders(schedule);
    let last_end = schedule.first_start + schedule.makespan;
    let ends_last = |&&node: &&u32| schedule.times[node as usize].is_some_and(|times| times.end == last_end);
    let mut next = schedule.node_of_slice.iter().find(ends_last).copied();
    let mut steps = Vec::new();
    while let Some(node) = next {
        let start = |node: u32| schedule.times[node as usize].map(|times| times.start);
        let holder = holders[node as usize].map(|slice| {
            (schedule.run.slices.end[slice as usize], schedule.node_of_slice[slice as usize], Wait::Core { slice })
        });
        let holder = holder.filter(|&(_, holder, _)| start(holder) < start(node));
        // Behind a barrier, looking for producers at every step would be quadratic.
        let waited_for_core = holder.map(|(end, ..)| end) > schedule.dependencies.last_end[node as usize];
        let producers = if waited_for_core { Vec::new() } else { last_producers(schedule, node) };
        let producers = producers.into_iter().map(|(end, pred)| (end, pred, Wait::Data));
        // Ties go by id as a decimal string, as in the runtime's own tool.
        let blocker =
            producers.chain(holder).max_by_key(|&(end, other, wait)| (end, schedule.id(other).0.to_string(), wait));
        steps.push(ObservedStep { node, wait: blocker.map(|it| it.2), stall: 0, compute: 0 });
        next = blocker.map(|it| it.1);
    }
    steps.reverse();
    let mut frontier = schedule.first_start;
    for (step, times) in
        steps.iter_mut().filter_map(|step| schedule.times[step.node as usize].map(|times| (step, times)))
    {
        step.stall = (times.start - frontier).max(0);
        step.compute = (times.end - times.start.max(frontier)).max(0);
        frontier = frontier.max(times.end);
    }
    steps
}

/// The kept predecessors that ended last, with that end.
fn last_producers(schedule: &Schedule, node: u32) -> Vec<(Ticks, u32)> {
    let dependencies = &schedule.dependencies;
    let Some(end) = dependencies.last_end[node as usize] else { return Vec::new() };
    let (mut found, mut waiting, mut seen) = (Vec::new(), vec![node], rustc_hash::FxHashSet::default());
    while let Some(node) = waiting.pop() {
        for &pred in &dependencies.before[node] {
            match schedule.times[pred as usize] {
                Some(times) => found.extend((times.end == end).then_some((end, pred))),
                None => waiting
                    .extend((dependencies.last_end[pred as usize] == Some(end) && seen.insert(pred)).then_some(pred)),
            }
        }
    }
    found
}

/// For each task, the slice of another that last held a core on which it began.
fn core_holders(schedule: &Schedule) -> Vec<Option<u32>> {
    let slices = &schedule.run.slices;
    let end = |slice: u32| slices.end[slice as usize];
    let mut holders: Vec<Option<u32>> = vec![None; schedule.times.len()];
    // On ties the first core in the file wins.
    let mut is_done = vec![false; schedule.run.cores.len()];
    for &core in slices.core.iter().filter(|&&core| !std::mem::replace(&mut is_done[usize::from(core)], true)) {
        let mut latest: Option<u32> = None;
        for &slice in &schedule.by_core[core.into()] {
            let (node, start) = (schedule.node_of_slice[slice as usize], slices.start[slice as usize]);
            let begins_task = schedule.times[node as usize].is_some_and(|times| times.start == start);
            let holder = latest.filter(|&it| {
                begins_task && schedule.node_of_slice[it as usize] != node && end(it) <= start + TOLERANCE
            });
            if holder.map(end) > holders[node as usize].map(end) {
                holders[node as usize] = holder;
            }
            if Some(end(slice)) > latest.map(end) {
                latest = Some(slice);
            }
        }
    }
    holders
}

impl Schedule {
    /// When the observed path was stalled before this step, if it was.
    pub(crate) fn stall_before(&self, step: &ObservedStep) -> Option<Interval> {
        let start = self.times[step.node as usize]?.start;
        (step.stall > 0).then_some((start - step.stall, start))
    }

    /// In order of time.
    pub(crate) fn stalls(&self) -> Vec<Interval> {
        self.paths.observed.iter().filter_map(|step| self.stall_before(step)).collect()
    }

    /// The longest path that ends with each node, if a node takes this long.
    pub(super) fn longest_through(&self, duration: impl Fn(u32) -> Ticks) -> Vec<Ticks> {
        let mut through = vec![0; self.times.len()];
        for &node in &self.dependencies.order {
            let before = self.dependencies.before[node].iter().map(|&pred| through[pred as usize]).max();
            through[node as usize] = before.unwrap_or(0) + duration(node);
        }
        through
    }
}
