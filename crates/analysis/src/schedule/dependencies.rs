//! The dependencies that the timing bears out.
//!
//! A task's predecessors are the timed ones, looking through dummies. `p → s` is kept only if `p` started before `s`
//! and had ended by then. A barrier between a thousand tasks and a thousand more would make a million pairs, so pairs
//! are never listed. A dummy stays in as a node of no length wherever all that it waits for passes the test together.
//!
//! Where some of its predecessors are late, each successor keeps those that had ended by its own start. A chain of
//! extra nodes of no length, called *joins*, says so with one edge for each task:
//!
//! ```text
//! a (ends at 10) ──► join ──► x (starts at 15)
//!                     ▼
//! b (ends at 20) ──► join ──► y (starts at 25)
//! ```

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_model::{TaskKind, Ticks};

use super::{TOLERANCE, Times};
use crate::graph::Graph;
use crate::grouping::Lists;
use crate::statistics::percentile;

/// Beyond this many edges against the timing, only each successor's worst is listed.
const MAX_FULLY_LISTED: usize = 1000;
/// A dummy copies this many late tasks from the dummy before it, which saves walking back along a chain of dummies.
const MAX_INHERITED: usize = 8;

/// Its nodes are the schedule's, followed by the joins.
#[derive(Debug)]
pub(crate) struct Dependencies {
    pub before: Lists,
    pub after: Lists,
    /// All nodes, predecessors first.
    pub order: Vec<u32>,
    /// For each node, the greatest end and finish among its kept, timed predecessors.
    pub last_end: Vec<Option<Ticks>>,
    pub last_finish: Vec<Option<Ticks>>,
    /// Edges whose successor started while the predecessor ran: both, and by how much. The worst is always listed.
    pub against_time: Vec<(u32, u32, Ticks)>,
    /// How many such edges there are, listed or not.
    pub against_time_count: usize,
    pub dropped: usize,
}

impl Dependencies {
    pub(super) fn new(graph: &Graph, times: &[Option<Times>]) -> Dependencies {
        let mut builder = Builder::new(graph, times);
        builder.add_dummies();
        builder.add_tasks();
        let Builder { edges, node_count, against_time, against_time_count, dropped, .. } = builder;
        let (before, after, order) = topological(node_count, &edges);
        let greatest = |own: fn(Times) -> Option<Ticks>| {
            let mut values = vec![None; node_count];
            for &node in &order {
                let through =
                    |&pred: &u32| times.get(pred as usize).copied().flatten().map_or(values[pred as usize], own);
                values[node as usize] = before[node].iter().filter_map(through).max();
            }
            values
        };
        let last_end = greatest(|times| Some(times.end));
        let last_finish = greatest(|times| times.finish);
        Dependencies { before, after, order, last_end, last_finish, against_time, against_time_count, dropped }
    }

    pub(super) fn node_count(&self) -> usize {
        self.last_end.len()
    }
}

#[derive(Clone, Copy)]
struct TimedTask {
    node: u32,
    start: Ticks,
    end: Ticks,
}

impl TimedTask {
    /// The earliest start of a successor that keeps its edge from this task.
    fn release(self) -> Ticks {
        (self.start + 1).max(self.end - TOLERANCE)
    }
}

struct Builder<'a> {
    graph: &'a Graph,
    times: &'a [Option<Times>],
    /// The release of a task, or the latest among those that a dummy stands for.
    releases: Vec<Option<Ticks>>,
    /// The predecessors that a dummy does not stand for, as they are too late for most of its successors.
    left_out: FxHashMap<u32, Vec<u32>>,
    edges: Vec<(u32, u32)>,
    node_count: usize,
    against_time: Vec<(u32, u32, Ticks)>,
    against_time_count: usize,
    dropped: usize,
}

impl<'a> Builder<'a> {
    fn new(graph: &'a Graph, times: &'a [Option<Times>]) -> Builder<'a> {
        let mut builder = Builder {
            graph,
            times,
            releases: Vec::new(),
            left_out: FxHashMap::default(),
            edges: Vec::new(),
            node_count: times.len(),
            against_time: Vec::new(),
            against_time_count: 0,
            dropped: 0,
        };
        builder.releases = (0..times.len() as u32).map(|node| builder.timed(node).map(TimedTask::release)).collect();
        builder
    }

    fn timed(&self, node: u32) -> Option<TimedTask> {
        self.times[node as usize].map(|times| TimedTask { node, start: times.start, end: times.end })
    }

    fn is_dummy(&self, node: u32) -> bool {
        is_dummy(self.graph, self.times, node)
    }

    fn add_dummies(&mut self) {
        let graph = self.graph;
        let (ordered, in_cycles) = dummies_in_order(graph, self.times);
        for dummy in in_cycles {
            self.left_out.insert(dummy, graph.predecessors(dummy).collect());
        }
        for dummy in ordered {
            let mut starts = Vec::from_iter(graph.successors(dummy).filter_map(|succ| Some(self.timed(succ)?.start)));
            let usual_start = if starts.is_empty() { Ticks::MAX } else { percentile(&mut starts, 50) };
            let mut late = Vec::new();
            for pred in graph.predecessors(dummy) {
                let release = self.releases[pred as usize];
                let is_late = release.is_some_and(|release| release > usual_start);
                if release.is_some() && !is_late {
                    self.edges.push((pred, dummy));
                    self.releases[dummy as usize] = self.releases[dummy as usize].max(release);
                }
                match self.left_out.get(&pred) {
                    _ if is_late => late.push(pred),
                    Some(inherited) if inherited.len() <= MAX_INHERITED => late.extend(inherited),
                    Some(_) => late.push(pred),
                    None => {}
                }
            }
            late.sort_unstable();
            late.dedup();
            if !late.is_empty() {
                self.left_out.insert(dummy, late);
            }
        }
    }

    fn add_tasks(&mut self) {
        let graph = self.graph;
        // Tasks that wait for the same dummies with late predecessors are handled together.
        let mut groups: BTreeMap<Vec<u32>, Vec<TimedTask>> = BTreeMap::new();
        let mut direct_late = Vec::new();
        for node in graph.nodes() {
            let Some(succ) = self.timed(node) else { continue };
            let mut late_dummies = Vec::new();
            direct_late.clear();
            for pred in graph.predecessors(node) {
                let release = self.releases[pred as usize];
                let is_late = release.is_some_and(|release| release > succ.start);
                if !is_late && !self.left_out.contains_key(&pred) {
                    self.edges.extend(release.map(|_| (pred, node)));
                } else if let Some(task) = self.timed(pred) {
                    direct_late.push(task);
                } else {
                    late_dummies.push(pred);
                }
            }
            if late_dummies.is_empty() {
                direct_late.iter().for_each(|&pred| self.drop_edge(pred, succ));
            } else {
                late_dummies.sort_unstable();
                groups.entry(late_dummies).or_default().push(succ);
            }
        }
        for (dummies, successors) in groups {
            self.add_group(dummies, successors);
        }
    }

    fn drop_edge(&mut self, pred: TimedTask, succ: TimedTask) {
        if pred.node == succ.node {
            return;
        }
        self.dropped += 1;
        if pred.end > succ.start + TOLERANCE {
            self.against_time_count += 1;
            self.against_time.push((pred.node, succ.node, pred.end - succ.start));
        }
    }

    /// Looks through dummies. Returns the nodes that are released by `start`, and the tasks that are not.
    fn split_at(&self, mut waiting: Vec<u32>, start: Ticks) -> (Vec<u32>, Vec<TimedTask>) {
        let mut released = Vec::new();
        let mut late = Vec::new();
        let mut seen = FxHashSet::default();
        while let Some(node) = waiting.pop() {
            if !seen.insert(node) {
                continue;
            }
            let release = self.releases[node as usize];
            if release.is_none_or(|release| release <= start) {
                released.extend(release.map(|_| node));
                waiting.extend(self.left_out.get(&node).into_iter().flatten());
            } else if self.is_dummy(node) {
                waiting.extend(self.graph.predecessors(node).rev());
            } else {
                late.extend(self.timed(node));
            }
        }
        (released, late)
    }

    fn add_group(&mut self, dummies: Vec<u32>, mut successors: Vec<TimedTask>) {
        successors.sort_by_key(|succ| succ.start);
        let (mut released, mut late) = self.split_at(dummies, successors[0].start);
        let late_nodes = FxHashSet::from_iter(late.iter().map(|task| task.node));
        let mut by_end = late.clone();
        by_end.sort_by_key(|task| Reverse(task.end));
        late.sort_by_key(|task| Reverse(task.release()));
        let mut join = None;
        for succ in successors {
            while let Some(task) = late.pop_if(|task| task.release() <= succ.start) {
                released.push(task.node);
            }
            if !released.is_empty() {
                let next = self.node_count as u32;
                self.node_count += 1;
                self.edges.extend(released.drain(..).chain(join).map(|pred| (pred, next)));
                join = Some(next);
            }
            self.edges.extend(join.map(|join| (join, succ.node)));

            // In a graph with a cycle, a task can be among its own predecessors.
            let is_own_predecessor = late_nodes.contains(&succ.node);
            self.dropped += late.len() - usize::from(is_own_predecessor);
            let running = &by_end[..by_end.partition_point(|task| task.end > succ.start + TOLERANCE)];
            self.against_time_count +=
                running.len() - usize::from(is_own_predecessor && succ.end > succ.start + TOLERANCE);
            let room = MAX_FULLY_LISTED.saturating_sub(self.against_time.len()).max(1);
            for pred in running.iter().filter(|pred| pred.node != succ.node).take(room) {
                self.against_time.push((pred.node, succ.node, pred.end - succ.start));
            }
            let graph = self.graph;
            for node in graph.predecessors(succ.node).filter(|node| !late_nodes.contains(node)) {
                if let Some(pred) = self.timed(node).filter(|pred| pred.release() > succ.start) {
                    self.drop_edge(pred, succ);
                }
            }
        }
    }
}

pub(super) fn is_dummy(graph: &Graph, times: &[Option<Times>], node: u32) -> bool {
    times[node as usize].is_none() && graph.data.kind(node) == TaskKind::Dummy
}

/// The dummies, each after those that it waits for directly; and apart from them, those that a cycle leads to.
pub(super) fn dummies_in_order(graph: &Graph, times: &[Option<Times>]) -> (Vec<u32>, Vec<u32>) {
    let is_dummy = |node: u32| is_dummy(graph, times, node);
    let edges = Vec::from_iter(graph.edges.iter().copied().filter(|&(pred, succ)| is_dummy(pred) && is_dummy(succ)));
    let (_, _, mut order) = topological(graph.nodes().len(), &edges);
    let mut is_ordered = vec![false; graph.nodes().len()];
    order.iter().for_each(|&node| is_ordered[node as usize] = true);
    order.retain(|&node| is_dummy(node));
    (order, graph.nodes().filter(|&node| !is_ordered[node as usize]).collect())
}

/// Each node's predecessors and successors, and the nodes that no cycle leads to, predecessors first.
fn topological(count: usize, edges: &[(u32, u32)]) -> (Lists, Lists, Vec<u32>) {
    let before = Lists::group(count, edges.iter().map(|&(pred, succ)| (succ, pred)));
    let after = Lists::group(count, edges.iter().copied());
    let mut lacking: Vec<usize> = (0..count as u32).map(|node| before[node].len()).collect();
    let mut ready: VecDeque<u32> = (0..count as u32).filter(|&node| before[node].is_empty()).collect();
    let mut order = Vec::with_capacity(count);
    while let Some(node) = ready.pop_front() {
        order.push(node);
        for &succ in &after[node] {
            lacking[succ as usize] -= 1;
            ready.extend((lacking[succ as usize] == 0).then_some(succ));
        }
    }
    (before, after, order)
}
