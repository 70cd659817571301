//! Runs a task graph on a model of the chip: first come, first served, through three serial scheduler threads.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fastrand::Rng;

use crate::RunSpec;
use crate::program::{FUNCTIONS, Task};

pub const TICKS_PER_MICROSECOND: f64 = 50.0;
pub const CLUSTERS: usize = 24;
pub const CORES: usize = 3 * CLUSTERS;
const THREADS: usize = 3;
const UPTIME: u64 = 7_200_000_000_000;
/// The second vector core's share of the first one's work, in a MIX task.
const LIGHTER_HALF: f64 = 0.45;

#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub task: usize,
    pub dispatch: u64,
    pub setup: u64,
    pub start: u64,
    pub end: u64,
    pub finish: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Phase {
    pub kind: &'static str,
    pub start: u64,
    pub end: u64,
    pub items: usize,
    /// Ready AIC, AIV and MIX tasks.
    pub queued: [usize; 3],
}

#[derive(Debug, Default)]
pub struct Schedule {
    pub cores: Vec<Vec<Slice>>,
    pub threads: [Vec<Phase>; THREADS],
    /// When each task was submitted.
    pub submissions: Vec<(u64, u64)>,
}

pub fn thread_of(core: usize) -> usize {
    core.checked_sub(CLUSTERS).map_or(core, |vector| vector / 2) % THREADS
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Ended { core: usize },
    Ready { task: usize },
}

#[derive(Clone, Default)]
struct Progress {
    successors: Vec<usize>,
    waiting_for: usize,
    ready: u64,
    blocks_sent: usize,
    slices_seen: usize,
    last_finish: u64,
}

struct Chip<'a> {
    tasks: &'a [Task],
    spec: &'a RunSpec,
    delays: Rng,
    progress: Vec<Progress>,
    events: BinaryHeap<Reverse<(u64, Event)>>,
    queues: [VecDeque<usize>; 3],
    is_busy: [bool; CORES],
    schedule: Schedule,
}

pub fn simulate(tasks: &[Task], spec: &RunSpec) -> Schedule {
    let mut chip = Chip {
        tasks,
        spec,
        delays: Rng::with_seed(spec.seed),
        progress: vec![Progress::default(); tasks.len()],
        events: BinaryHeap::new(),
        queues: Default::default(),
        is_busy: [false; CORES],
        schedule: Schedule { cores: vec![Vec::new(); CORES], ..Schedule::default() },
    };
    chip.submit_all();
    while let Some(Reverse((now, event))) = chip.events.pop() {
        match event {
            Event::Ended { core } => chip.complete(core, now),
            Event::Ready { task } => chip.enqueue(task, now),
        }
        chip.dispatch(now);
    }
    chip.schedule
}

impl Chip<'_> {
    fn submit_all(&mut self) {
        let mut now = UPTIME;
        for (index, task) in self.tasks.iter().enumerate() {
            let start = now + self.delays.u64(1..4);
            now = start + self.delays.u64(6..16);
            self.schedule.submissions.push((start, now));
            task.inputs.iter().chain(&task.after).for_each(|&before| self.progress[before].successors.push(index));
            self.progress[index].ready = now;
            self.progress[index].waiting_for = task.inputs.len() + task.after.len();
            if task.blocks > 0 && self.progress[index].waiting_for == 0 {
                self.events.push(Reverse((now, Event::Ready { task: index })));
            }
        }
    }

    /// Spends a little of a thread's time, and returns when that ends. Like work in a row is one phase.
    fn work(&mut self, thread: usize, kind: &'static str, earliest: u64) -> u64 {
        let phases = &mut self.schedule.threads[thread];
        let start = earliest.max(phases.last().map_or(0, |phase| phase.end));
        let (end, queued) = (start + self.delays.u64(6..18), self.queues.each_ref().map(VecDeque::len));
        match phases.last_mut().filter(|phase| phase.kind == kind && phase.end == start) {
            Some(phase) => *phase = Phase { end, items: phase.items + 1, queued, ..*phase },
            None => phases.push(Phase { kind, start, end, items: 1, queued }),
        }
        end
    }

    fn enqueue(&mut self, task: usize, now: u64) {
        match self.tasks[task].kernels {
            [None, None, None] => {
                let done = self.work(task % THREADS, "dummy", now);
                self.release(task, done);
            }
            [Some(_), None, None] => self.queues[0].push_back(task),
            [None, ..] => self.queues[1].push_back(task),
            _ => self.queues[2].push_back(task),
        }
    }

    fn release(&mut self, task: usize, time: u64) {
        for next in std::mem::take(&mut self.progress[task].successors) {
            let progress = &mut self.progress[next];
            (progress.ready, progress.waiting_for) = (progress.ready.max(time), progress.waiting_for - 1);
            if progress.waiting_for == 0 {
                self.events.push(Reverse((progress.ready, Event::Ready { task: next })));
            }
        }
    }

    fn complete(&mut self, core: usize, now: u64) {
        let noticed = now + self.delays.u64(10..40);
        let finish = self.work(thread_of(core), "complete", noticed);
        let Some(slice) = self.schedule.cores[core].last_mut() else { return };
        slice.finish = finish;
        self.is_busy[core] = false;
        let (task, progress) = (slice.task, &mut self.progress[slice.task]);
        (progress.slices_seen, progress.last_finish) = (progress.slices_seen + 1, progress.last_finish.max(finish));
        if progress.slices_seen == self.tasks[task].blocks * self.tasks[task].width() {
            let time = progress.last_finish;
            self.release(task, time);
        }
    }

    fn free_cores(&self, queue: usize) -> Option<Vec<usize>> {
        let is_free = |core: &usize| !self.is_busy[*core];
        let idle_since = |core: &usize| self.schedule.cores[*core].last().map(|slice| slice.end);
        match queue {
            0 => Some(vec![(0..CLUSTERS).filter(is_free).min_by_key(idle_since)?]),
            1 => Some(vec![(CLUSTERS..CORES).filter(is_free).min_by_key(idle_since)?]),
            _ => (0..CLUSTERS)
                .map(|it| vec![it, CLUSTERS + 2 * it, CLUSTERS + 2 * it + 1])
                .find(|it| it.iter().all(is_free)),
        }
    }

    fn dispatch(&mut self, now: u64) {
        for queue in [2, 0, 1] {
            while let Some(&task) = self.queues[queue].front()
                && let Some(cores) = self.free_cores(queue)
            {
                self.progress[task].blocks_sent += 1;
                if self.progress[task].blocks_sent == self.tasks[task].blocks {
                    self.queues[queue].pop_front();
                }
                let dispatch = self.work(thread_of(cores[0]), "dispatch", now);
                let functions = self.tasks[task].kernels.into_iter().flatten();
                for (slot, (core, function)) in cores.into_iter().zip(functions).enumerate() {
                    let setup = self.delays.u64(10..45);
                    let start = dispatch + self.delays.u64(8..20) + setup;
                    let end = start + self.duration(task, function, slot);
                    self.schedule.cores[core].push(Slice { task, dispatch, setup, start, end, finish: end });
                    self.is_busy[core] = true;
                    self.events.push(Reverse((end, Event::Ended { core })));
                }
            }
        }
    }

    /// Independent of the schedule, so that a run with one function changed differs in nothing else.
    fn duration(&self, task: usize, function: usize, slot: usize) -> u64 {
        let identity = (task * 64 + self.progress[task].blocks_sent) * 3 + slot;
        let noise = 0.92 + 0.16 * Rng::with_seed(self.spec.seed << 40 ^ identity as u64).f64();
        let (name, micros) = FUNCTIONS[function];
        let scale = self.spec.scales.iter().find(|(scaled, _)| scaled == name).map_or(1.0, |scale| scale.1);
        let half = if slot == 2 { LIGHTER_HALF } else { 1.0 };
        (micros * noise * scale * half * TICKS_PER_MICROSECOND).round() as u64
    }
}
