//! Cuts a run into phases, each with one limit.
//!
//! A phase grows from a stretch in which an engine is nearly full. A short dip does not end it unless other functions
//! take over afterwards. It then takes in its own functions' ramps at both ends. What lies between such phases is a
//! phase too, limited by dependencies or by the scheduler.
//!
//! ```text
//! cores busy   ▁▁▇██▇██▃▁▂▁▁▇███████▇▃
//!              └┘└──────┘└─┘└─────────┘
//! ```

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::Ticks;
use ts_rs::TS;

use super::{Limit, Schedule};
use crate::intervals::{self, Interval, sweep};
use crate::statistics::fraction;

const NEARLY_FULL: f64 = 0.75;
/// With its ramps, a phase that an engine limits still uses this much of it.
const LIMITING: f64 = 0.6;
/// A function belongs to a phase if it does this share of the work.
const CHIEF: f64 = 0.1;
/// A stretch between phases joins the one before, unless it is this long beside it.
const OWN_PHASE: f64 = 0.1;
const MAX_PHASES: usize = 100;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Phase {
    pub limit: Limit,
    /// Its chief tasks, by time, and their functions.
    pub names: Vec<String>,
    pub functions: Vec<String>,
    /// How often it occurs, and for how long in all.
    pub count: usize,
    pub total_us: f64,
    pub share: f64,
    /// Its first occurrence.
    pub window_us: [f64; 2],
    pub cube_use: f64,
    pub vector_use: f64,
}

/// Of like phases: the first, their number, their length in all, and what ran in them.
type Occurrences = (Interval, usize, Ticks, Load);

/// What ran in some stretch of time.
#[derive(Clone, Default)]
struct Load {
    by_engine: [f64; 2],
    /// Busy time over the engine's cores, so that cube and vector work weigh alike.
    by_family: Vec<(u32, f64)>,
    slices: usize,
    slice_ticks: f64,
}

impl Load {
    fn add(&mut self, family: u32, weight: f64) {
        match self.by_family.iter_mut().find(|entry| entry.0 == family) {
            Some(entry) => entry.1 += weight,
            None => self.by_family.push((family, weight)),
        }
    }

    /// Greatest first.
    fn chief(&self) -> Vec<u32> {
        let mut families = self.by_family.clone();
        families.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = CHIEF * families.iter().map(|entry| entry.1).sum::<f64>();
        families
            .iter()
            .enumerate()
            .filter(|(at, entry)| *at == 0 || entry.1 >= least)
            .map(|(_, entry)| entry.0)
            .collect()
    }

    fn typical_slice(&self) -> f64 {
        self.slice_ticks / self.slices.max(1) as f64
    }
}

impl Schedule {
    pub(super) fn phases(&self) -> Vec<Phase> {
        let windows = self.with_stretches_between(self.with_ramps(self.full_stretches()));
        let stalls = self.stalls();
        let stalled = |(start, end): Interval| {
            let near = stalls[stalls.partition_point(|stall| stall.1 <= start)..].iter().take_while(|it| it.0 < end);
            near.map(|stall| stall.1.min(end) - stall.0.max(start)).sum::<Ticks>() as f64
        };
        let mut kinds: BTreeMap<(Limit, Vec<u32>), Occurrences> = BTreeMap::new();
        for (&window, load) in windows.iter().zip(self.loads(&windows)) {
            let length = (window.1 - window.0) as f64;
            let busier = usize::from(load.by_engine[1] > load.by_engine[0]);
            let limit = match () {
                () if load.by_engine[busier] >= LIMITING * length => Limit::of(self.engine_at(busier)),
                () if self.waiting().lost(window).max(stalled(window)) >= length / 2.0 => Limit::Scheduling,
                () => Limit::Dependencies,
            };
            let mut families = load.chief();
            families.sort_unstable();
            let (_, count, total, sum) = kinds.entry((limit, families)).or_insert((window, 0, 0, Load::default()));
            (*count, *total) = (*count + 1, *total + window.1 - window.0);
            (0..2).for_each(|engine| sum.by_engine[engine] += load.by_engine[engine]);
            load.by_family.iter().for_each(|&(family, weight)| sum.add(family, weight));
        }
        let mut kinds: Vec<_> = kinds.into_iter().collect();
        kinds.sort_by_key(|(_, kind)| -kind.2);
        kinds.truncate(MAX_PHASES);
        kinds.sort_by_key(|(_, kind)| kind.0);
        let phases = kinds.into_iter().map(|((limit, _), (window, count, total, load))| {
            let families = || load.chief().into_iter().map(|family| &self.families[family as usize]);
            Phase {
                limit,
                names: families().map(|family| family.name.clone()).collect(),
                functions: families().flat_map(|family| family.functions.clone()).collect(),
                count,
                total_us: self.micros(total),
                share: fraction(total as f64, self.makespan as f64),
                window_us: [self.since_start(window.0), self.since_start(window.1)],
                cube_use: fraction(load.by_engine[0], total as f64),
                vector_use: fraction(load.by_engine[1], total as f64),
            }
        });
        phases.collect()
    }

    fn full_stretches(&self) -> Vec<Interval> {
        let cores = self.core_counts();
        let mut full: Vec<Interval> = Vec::new();
        let running = self.run.slices.iter().map(|slice| (self.engine_of(&slice), (slice.start, slice.end)));
        sweep(running, |stretch, busy: [usize; 2]| {
            if (0..2).any(|engine| busy[engine] > 0 && busy[engine] as f64 >= NEARLY_FULL * cores[engine] as f64) {
                full.push(stretch);
            }
        });
        let full = intervals::union(full);
        let loads = self.loads(&full);
        let mut joined = full.clone();
        for (pair, loads) in full.windows(2).zip(loads.windows(2)) {
            let (dip, after) = ((pair[0].1, pair[1].0), loads[1].chief());
            let goes_on = loads[0].chief().iter().any(|family| after.contains(family));
            joined.extend((goes_on && (dip.1 - dip.0) as f64 <= loads[0].typical_slice()).then_some(dip));
        }
        intervals::union(joined)
    }

    /// Where two phases would overlap, the later one's ramp wins.
    fn with_ramps(&self, full: Vec<Interval>) -> Vec<Interval> {
        let chief: Vec<Vec<u32>> = self.loads(&full).iter().map(Load::chief).collect();
        let mut grown = full.clone();
        self.for_each_overlap(&full, |at, slice, family| {
            if chief[at].contains(&family) {
                grown[at] = (grown[at].0.min(slice.start), grown[at].1.max(slice.end));
            }
        });
        for at in 1..full.len() {
            grown[at].0 = grown[at].0.max(full[at - 1].1);
            grown[at - 1].1 = grown[at - 1].1.min(grown[at].0);
        }
        grown
    }

    fn with_stretches_between(&self, phases: Vec<Interval>) -> Vec<Interval> {
        let (mut all, mut reached): (Vec<Interval>, _) = (Vec::new(), self.first_start);
        let end = self.first_start + self.makespan;
        for phase in phases.into_iter().chain([(end, end)]) {
            match all.last_mut() {
                Some(last) if ((phase.0 - reached) as f64) < OWN_PHASE * (last.1 - last.0) as f64 && phase.0 < end => {
                    last.1 = phase.0
                }
                _ => all.push((reached, phase.0)),
            }
            all.push(phase);
            reached = phase.1;
        }
        all.retain(|(start, end)| start < end);
        all
    }

    /// `windows` are in order, and apart.
    fn loads(&self, windows: &[Interval]) -> Vec<Load> {
        let cores = self.core_counts();
        let mut loads = vec![Load::default(); windows.len()];
        self.for_each_overlap(windows, |at, slice, family| {
            let (load, engine) = (&mut loads[at], self.engine_of(slice));
            let weight = (slice.end.min(windows[at].1) - slice.start.max(windows[at].0)) as f64 / cores[engine] as f64;
            load.by_engine[engine] += weight;
            load.add(family, weight);
            (load.slices, load.slice_ticks) = (load.slices + 1, load.slice_ticks + slice.duration() as f64);
        });
        loads
    }

    fn for_each_overlap(&self, windows: &[Interval], mut visit: impl FnMut(usize, &tilescope_model::Slice, u32)) {
        let mut first = 0;
        for (slice, &node) in self.run.slices.iter().zip(&self.node_of_slice) {
            first = partition_point_near(windows, first, |window| window.1 <= slice.start);
            let overlapping = (first..windows.len()).take_while(|&at| windows[at].0 < slice.end);
            overlapping.for_each(|at| visit(at, &slice, self.family_of[node as usize]));
        }
    }
}

/// Slices come in about the order of time, so a search of all windows for each would grow faster than the run.
fn partition_point_near(windows: &[Interval], guess: usize, is_before: impl Fn(&Interval) -> bool) -> usize {
    let (mut low, mut high, mut step) = (guess, guess, 1);
    while low > 0 && !is_before(&windows[low - 1]) {
        (low, step) = (low.saturating_sub(step), step * 2);
    }
    while windows.get(high).is_some_and(&is_before) {
        (high, step) = (windows.len().min(high + step), step * 2);
    }
    low + windows[low..high].partition_point(is_before)
}
