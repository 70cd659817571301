//! Two ways to run the same tasks again with other durations. Each returns the makespan.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tilescope_model::Ticks;

use super::Schedule;
use crate::statistics::percentile;

/// Passes each task's end on to its successors, through dummies.
struct Readiness<'a> {
    schedule: &'a Schedule,
    lacking: Vec<usize>,
    /// The greatest end among the predecessors that are done.
    ready: Vec<Option<Ticks>>,
}

impl<'a> Readiness<'a> {
    fn new(schedule: &'a Schedule) -> Readiness<'a> {
        let lacking: Vec<usize> =
            (0..schedule.times.len() as u32).map(|node| schedule.dependencies.before[node].len()).collect();
        Readiness { schedule, ready: vec![None; lacking.len()], lacking }
    }

    /// Calls `release` with each timed task that lacks nothing more, and its ready time.
    fn complete(&mut self, node: u32, end: Ticks, mut release: impl FnMut(u32, Ticks)) {
        let (mut next, mut dummies) = (Some((node, end)), Vec::new());
        while let Some((node, end)) = next.take().or_else(|| dummies.pop()) {
            for &succ in &self.schedule.dependencies.after[node] {
                let at = succ as usize;
                let ready = self.ready[at].map_or(end, |ready| ready.max(end));
                self.ready[at] = Some(ready);
                self.lacking[at] -= 1;
                match (self.lacking[at], self.schedule.times[at]) {
                    (0, Some(_)) => release(succ, ready),
                    (0, None) => dummies.push((succ, ready)),
                    _ => {}
                }
            }
        }
    }
}

/// Every slice keeps its core, its place in that core's order, and its delay after whatever it last waited for.
/// With the recorded durations this gives the recorded run.
pub(super) fn as_recorded(schedule: &Schedule, durations: &[Ticks]) -> Ticks {
    let slices = &schedule.run.slices;
    let mut order: Vec<u32> = (0..slices.len() as u32).collect();
    order.sort_by_key(|&slice| (slices.start[slice as usize], slices.end[slice as usize]));
    let (mut recorded, mut replayed) = (Readiness::new(schedule), Readiness::new(schedule));
    // Each core's last end, as recorded and as replayed.
    let mut free: Vec<Option<(Ticks, Ticks)>> = vec![None; schedule.run.cores.len()];
    let mut progress: Vec<(usize, Ticks)> = vec![(0, Ticks::MIN); schedule.times.len()];
    let (mut first, mut last) = (Ticks::MAX, Ticks::MIN);
    for index in order.into_iter().map(|index| index as usize) {
        let (slice, node) = (slices.get(index), schedule.node_of_slice[index]);
        let core = &mut free[usize::from(slice.core)];
        let could_have_started = recorded.ready[node as usize].max(core.map(|ends| ends.0));
        let can_start = replayed.ready[node as usize].max(core.map(|ends| ends.1));
        let start =
            could_have_started.zip(can_start).map_or(slice.start, |(then, now)| now.saturating_add(slice.start - then));
        let end = start.saturating_add(durations[index]);
        *core = Some((slice.end, end));
        (first, last) = (first.min(start), last.max(end));
        let (done, task_end) = &mut progress[node as usize];
        (*done, *task_end) = (*done + 1, end.max(*task_end));
        if let Some(times) = schedule.times[node as usize].filter(|_| *done == schedule.slices[node].len()) {
            recorded.complete(node, times.end, |_, _| {});
            replayed.complete(node, *task_end, |_, _| {});
        }
    }
    last.saturating_sub(first)
}

/// The run's median delays before a slice starts.
#[derive(Clone, Copy)]
pub(super) struct Delays {
    /// After its last predecessor ended, when the core was free by then.
    after_data: Ticks,
    /// After its core came free, when the data was there by then.
    after_core: Ticks,
}

impl Delays {
    pub fn of(schedule: &Schedule) -> Delays {
        let (mut after_data, mut after_core) = (Vec::new(), Vec::new());
        for core in 0..schedule.run.cores.len() as u32 {
            let mut free = None;
            for &index in &schedule.by_core[core] {
                let slice = schedule.run.slices.get(index as usize);
                let ready = schedule.dependencies.last_end[schedule.node_of_slice[index as usize] as usize];
                let delays = if ready >= free { &mut after_data } else { &mut after_core };
                delays.extend(ready.max(free).map(|since| (slice.start - since).max(0)));
                free = Some(slice.end);
            }
        }
        let median = |mut delays: Vec<Ticks>| (!delays.is_empty()).then(|| percentile(&mut delays, 50));
        let (after_data, after_core) = (median(after_data), median(after_core));
        Delays {
            after_data: after_data.or(after_core).unwrap_or(0),
            after_core: after_core.or(after_data).unwrap_or(0),
        }
    }
}

/// Tasks take the first free cores of their engine, in the order in which they become ready. The slices of a MIX
/// block start together. A task without predecessors is ready when it was.
pub(super) fn rescheduled(schedule: &Schedule, durations: &[Ticks], delays: Delays) -> Ticks {
    let mut cores = schedule.core_counts().map(|count| BinaryHeap::from(vec![Reverse(Ticks::MIN); count]));
    let mut readiness = Readiness::new(schedule);
    let recorded_start = |node: u32| schedule.times[node as usize].map_or(0, |times| times.start);
    let roots = schedule.timed().filter(|(node, _)| schedule.dependencies.before[*node].is_empty());
    let mut ready: BinaryHeap<_> =
        roots.map(|(node, times)| Reverse((root_release(schedule, node, times.start), times.start, node))).collect();
    let mut last = schedule.first_start;
    let mut by_engine: [Vec<Ticks>; 2] = Default::default();
    while let Some(Reverse((earliest, _, node))) = ready.pop() {
        by_engine.iter_mut().for_each(Vec::clear);
        for (&index, slice) in schedule.slices[node].iter().zip(schedule.slices_of(node)) {
            by_engine[schedule.engine_of(&slice)].push(durations[index as usize]);
        }
        let blocks = by_engine.iter().map(Vec::len).filter(|&count| count > 0).min().unwrap_or(0);
        let mut end = earliest;
        for block in 0..blocks {
            let parts =
                by_engine.each_ref().map(|own| &own[block * own.len() / blocks..(block + 1) * own.len() / blocks]);
            let taken: [Vec<Ticks>; 2] =
                [0, 1].map(|it| parts[it].iter().filter_map(|_| Some(cores[it].pop()?.0)).collect());
            let start =
                taken.iter().flatten().fold(earliest, |start, free| start.max(free.saturating_add(delays.after_core)));
            for engine in 0..2 {
                let ends = parts[engine].iter().map(|&duration| start.saturating_add(duration));
                end = ends.clone().fold(end, Ticks::max);
                cores[engine].extend(ends.take(taken[engine].len()).map(Reverse));
            }
        }
        last = last.max(end);
        readiness.complete(node, end, |succ, time| {
            ready.push(Reverse((time.saturating_add(delays.after_data), recorded_start(succ), succ)))
        });
    }
    last - schedule.first_start
}

/// A root that only waited for a core was ready before; one that found its core long free had just been submitted.
fn root_release(schedule: &Schedule, node: u32, start: Ticks) -> Ticks {
    let first = schedule.slices[node][0];
    let on_core = &schedule.by_core[schedule.run.slices.core[first as usize].into()];
    let position = on_core.partition_point(|&slice| schedule.run.slices.start[slice as usize] < start);
    let before = position.checked_sub(1).map(|at| schedule.run.slices.get(on_core[at] as usize));
    let was_queued = before.is_some_and(|before| start - before.end <= before.duration() / 4);
    if was_queued { schedule.first_start } else { start }
}
