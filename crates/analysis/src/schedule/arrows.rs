//! Which slices to join on the timeline. An edge is one arrow, however many blocks its tasks have: from the slice
//! that ended last to the one that started first.

use rustc_hash::FxHashSet;
use tilescope_model::{TaskId, TaskKind};

use super::{PathKind, Schedule, TOLERANCE, Wait};

const MOST_ARROWS: usize = 1000;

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
            pairs.extend(through.take(if depth > 0 { MOST_ARROWS } else { 0 }));
        }
        for is_forward in [false, true] {
            let (mut frontier, mut seen, most) = (vec![focus], FxHashSet::default(), pairs.len() + MOST_ARROWS / 2);
            for _ in 0..depth.min(64) {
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

    /// Every edge between tasks that ran, looking through dummies.
    pub fn all_arrows(&self) -> impl Iterator<Item = SlicePair> {
        let timed = self.graph.nodes().filter(|&node| self.times[node as usize].is_some());
        timed.flat_map(move |pred| {
            self.timed_neighbours(pred, true).into_iter().filter_map(move |succ| self.pair(pred, succ))
        })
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
        if pairs.len() > MOST_ARROWS { Vec::new() } else { pairs }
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

    fn pair(&self, pred: u32, succ: u32) -> Option<SlicePair> {
        let slices = &self.run.slices;
        let from = *self.slices[pred].iter().max_by_key(|&&slice| slices.end[slice as usize])?;
        let to = *self.slices[succ].first()?;
        Some(SlicePair { from, to, is_against_time: slices.end[from as usize] > slices.start[to as usize] + TOLERANCE })
    }
}
