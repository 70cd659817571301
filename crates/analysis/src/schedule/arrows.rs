//! Which slices to join on the timeline. An edge is one arrow, however many blocks its tasks have: from the slice
//! that ended last to the one that started first.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_model::{TaskId, TaskKind};

use super::dependencies::dummies_in_order;
use super::{PathKind, Schedule, TOLERANCE, Wait};

const MAX_ARROWS: usize = 1000;
/// A dummy that waits for more than this is drawn, so that arrows stay in proportion to edges.
const MAX_LOOKED_THROUGH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ArrowEnd {
    Slice(u32),
    /// An index into [`AllArrows::barriers`].
    Barrier(usize),
}

/// A dummy task that arrows meet in.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    pub task: TaskId,
    /// Of all the slices that it waits for, the one that ended last.
    pub last_before: u32,
    /// Of the slices that wait for it directly, the one that started first.
    pub first_after: Option<u32>,
}

#[derive(Debug, Default)]
pub struct AllArrows {
    pub barriers: Vec<Barrier>,
    pub arrows: Vec<[ArrowEnd; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlicePair {
    pub from: u32,
    pub to: u32,
    pub is_against_time: bool,
}

impl Schedule {
    /// The edges within `depth` steps before and after a task. A dummy has no slice, so it is looked through.
    pub fn arrows_around(&self, task: TaskId, depth: u32) -> Vec<SlicePair> {
        let Some(focus) = self.graph.data.node(task) else { return Vec::new() };
        let mut pairs = Vec::new();
        if self.times[focus as usize].is_none() {
            let after = self.timed_neighbours(focus, true);
            let through = self
                .timed_neighbours(focus, false)
                .into_iter()
                .flat_map(|pred| after.iter().map(move |&succ| (pred, succ)));
            pairs.extend(through.take(if depth > 0 { MAX_ARROWS } else { 0 }));
        }
        for is_forward in [false, true] {
            let (mut frontier, mut seen, most) = (vec![focus], FxHashSet::default(), pairs.len() + MAX_ARROWS / 2);
            for _ in 0..depth {
                if frontier.is_empty() {
                    break;
                }
                for node in std::mem::take(&mut frontier) {
                    for other in self.timed_neighbours(node, is_forward).into_iter().take(most - pairs.len()) {
                        pairs.push(if is_forward { (node, other) } else { (other, node) });
                        frontier.extend(seen.insert(other).then_some(other));
                    }
                }
            }
        }
        pairs.into_iter().filter_map(|(pred, succ)| self.pair(pred, succ)).collect()
    }

    /// Every edge between tasks that ran. A dummy is looked through, unless it waits for many tasks.
    pub fn all_arrows(&self) -> AllArrows {
        let slices = &self.run.slices;
        let last_slices = Vec::from_iter(self.graph.nodes().map(|node| self.last_slice(node)));
        let tails_into = |node: u32, of_dummies: &FxHashMap<u32, Vec<ArrowEnd>>| {
            let mut tails = Vec::new();
            for pred in self.graph.predecessors(node) {
                tails.extend(last_slices[pred as usize].map(ArrowEnd::Slice));
                tails.extend(of_dummies.get(&pred).into_iter().flatten());
            }
            tails.sort_unstable();
            tails.dedup();
            tails
        };
        let mut all = AllArrows::default();
        // For each dummy, where the arrows that leave it start.
        let mut of_dummies = FxHashMap::default();
        let (ordered, in_cycles) = dummies_in_order(&self.graph, &self.times);
        for dummy in ordered.into_iter().chain(in_cycles) {
            let mut tails = tails_into(dummy, &of_dummies);
            let slices_before = tails.iter().map(|tail| match *tail {
                ArrowEnd::Slice(slice) => slice,
                ArrowEnd::Barrier(index) => all.barriers[index].last_before,
            });
            if tails.len() > MAX_LOOKED_THROUGH
                && let Some(last_before) = slices_before.max_by_key(|&slice| slices.end[slice as usize])
            {
                let slices_after = self.graph.successors(dummy).filter_map(|succ| self.slices[succ].first().copied());
                let first_after = slices_after.min_by_key(|&slice| slices.start[slice as usize]);
                let barrier = ArrowEnd::Barrier(all.barriers.len());
                all.barriers.push(Barrier { task: self.id(dummy), last_before, first_after });
                all.arrows.extend(tails.drain(..).map(|tail| [tail, barrier]));
                tails.push(barrier);
            }
            of_dummies.insert(dummy, tails);
        }
        for node in self.graph.nodes() {
            if let Some(&first) = self.slices[node].first() {
                all.arrows.extend(tails_into(node, &of_dummies).into_iter().map(|tail| [tail, ArrowEnd::Slice(first)]));
            }
        }
        all
    }

    pub fn path_tasks(&self, kind: PathKind) -> Vec<TaskId> {
        match kind {
            PathKind::Static => self.paths.longest.iter().map(|&node| self.id(node)).collect(),
            PathKind::Observed => self.paths.observed.iter().map(|step| self.id(step.node)).collect(),
        }
    }

    /// None for a path so long that its arrows would hide it.
    pub fn path_arrows(&self, kind: PathKind) -> Vec<SlicePair> {
        let pairs: Vec<_> = match kind {
            PathKind::Static => self.paths.longest.windows(2).filter_map(|it| self.pair(it[0], it[1])).collect(),
            PathKind::Observed => (self.paths.observed.windows(2))
                .filter_map(|it| match (self.pair(it[0].node, it[1].node)?, it[1].wait) {
                    (pair, Some(Wait::Core { slice })) => {
                        Some(SlicePair { from: slice, is_against_time: false, ..pair })
                    }
                    (pair, _) => Some(pair),
                })
                .collect(),
        };
        if pairs.len() > MAX_ARROWS { Vec::new() } else { pairs }
    }

    /// The edges that the timing contradicts.
    pub fn arrows_against_time(&self) -> Vec<SlicePair> {
        let edges = self.dependencies.against_time.iter().take(MAX_ARROWS);
        edges.filter_map(|&(pred, succ, _)| self.pair(pred, succ)).collect()
    }

    fn timed_neighbours(&self, node: u32, is_forward: bool) -> Vec<u32> {
        let (mut found, mut waiting, mut seen) = (Vec::new(), vec![node], FxHashSet::default());
        while let Some(node) = waiting.pop() {
            let edges = if is_forward { &self.graph.outgoing[node] } else { &self.graph.incoming[node] };
            let others = edges
                .iter()
                .map(|&edge| self.graph.edges[edge as usize])
                .map(|it| if is_forward { it.1 } else { it.0 });
            for other in others.filter(|&other| seen.insert(other)) {
                match self.times[other as usize] {
                    Some(_) => found.push(other),
                    None => waiting.extend((self.graph.data.kind(other) == TaskKind::Dummy).then_some(other)),
                }
            }
        }
        found
    }

    fn last_slice(&self, node: u32) -> Option<u32> {
        self.slices[node].iter().copied().max_by_key(|&slice| self.run.slices.end[slice as usize])
    }

    fn pair(&self, pred: u32, succ: u32) -> Option<SlicePair> {
        let slices = &self.run.slices;
        let from = self.last_slice(pred)?;
        let to = *self.slices[succ].first()?;
        Some(SlicePair { from, to, is_against_time: slices.end[from as usize] > slices.start[to as usize] + TOLERANCE })
    }
}
