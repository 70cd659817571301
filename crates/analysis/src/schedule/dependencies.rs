//! The dependencies that the timing bears out.
//!
//! A task's predecessors are the timed ones, looking through dummies. `p → s` is kept only if `p` started before `s`
//! and had ended by then. A barrier between a thousand tasks and a thousand more would make a million pairs, so a
//! dummy stays in as a node of no length wherever all that it waits for passes the test together. Predecessors that
//! are too late for most of its successors are left out of it, and tested one by one.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_model::{TaskKind, Ticks};

use super::{TOLERANCE, Times};
use crate::graph::Graph;
use crate::grouping::Lists;
use crate::statistics::percentile;

#[derive(Debug)]
pub(crate) struct Dependencies {
    pub before: Lists,
    pub after: Lists,
    /// All nodes, predecessors first.
    pub order: Vec<u32>,
    /// For each node, the greatest end and finish among its kept, timed predecessors.
    pub last_end: Vec<Option<Ticks>>,
    pub last_finish: Vec<Option<Ticks>>,
    /// Dropped because the successor started while the predecessor ran: both, and by how much.
    pub against_time: Vec<(u32, u32, Ticks)>,
    pub dropped: usize,
}

/// The greatest start and end of a task, or of all that a dummy waits for.
type Latest = (Ticks, Ticks);

fn precedes((last_start, last_end): Latest, start: Ticks) -> bool {
    last_start < start && last_end <= start + TOLERANCE
}

impl Dependencies {
    pub(super) fn new(graph: &Graph, times: &[Option<Times>]) -> Dependencies {
        let is_dummy = |node: u32| times[node as usize].is_none() && graph.data.kind(node) == TaskKind::Dummy;
        let mut latest: Vec<Option<Latest>> = times.iter().map(|it| it.map(|times| (times.start, times.end))).collect();
        let mut edges = Vec::new();
        let mut left_out: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        // Dummies in a cycle are not in this order, get no summary, and are looked through one by one.
        let among_dummies = graph.edges.iter().copied().filter(|&(pred, succ)| is_dummy(pred) && is_dummy(succ));
        for dummy in topological(times.len(), &among_dummies.collect::<Vec<_>>()).2 {
            if (dummy as usize) < graph.nodes().len() && is_dummy(dummy) {
                let mut starts: Vec<Ticks> =
                    graph.successors(dummy).filter_map(|succ| Some(times[succ as usize]?.start)).collect();
                let usual_start = (!starts.is_empty()).then(|| percentile(&mut starts, 50));
                let (mut joint, mut late) = (None::<Latest>, Vec::new());
                for pred in graph.predecessors(dummy) {
                    match latest[pred as usize] {
                        Some(own) if usual_start.is_none_or(|start| precedes(own, start)) => {
                            edges.push((pred, dummy));
                            joint = Some(joint.map_or(own, |all| (all.0.max(own.0), all.1.max(own.1))));
                            late.extend(left_out.get(&pred).into_iter().flatten());
                        }
                        Some(_) => late.push(pred),
                        None => late.extend(left_out.contains_key(&pred).then_some(pred)),
                    }
                }
                late.sort_unstable();
                late.dedup();
                left_out.extend((!late.is_empty()).then_some((dummy, late)));
                latest[dummy as usize] = joint;
            }
        }

        let (mut against_time, mut dropped) = (Vec::new(), 0);
        let (mut waiting, mut seen) = (Vec::new(), FxHashSet::default());
        for (succ, start) in graph.nodes().filter_map(|node| Some((node, times[node as usize]?.start))) {
            waiting.extend(graph.predecessors(succ).rev());
            seen.clear();
            while let Some(pred) = waiting.pop() {
                match latest[pred as usize] {
                    Some(own) if precedes(own, start) => {
                        edges.push((pred, succ));
                        waiting.extend(left_out.get(&pred).filter(|_| seen.insert(pred)).into_iter().flatten());
                    }
                    _ if pred == succ || !seen.insert(pred) => {}
                    _ if is_dummy(pred) => waiting.extend(graph.predecessors(pred).rev()),
                    Some((_, end)) => {
                        dropped += 1;
                        against_time.extend((end > start + TOLERANCE).then_some((pred, succ, end - start)));
                    }
                    None => {}
                }
            }
        }

        let (before, after, order) = topological(times.len(), &edges);
        let greatest = |own: fn(Times) -> Option<Ticks>| {
            let mut values = vec![None; times.len()];
            for &node in &order {
                let through = |&pred: &u32| times[pred as usize].map_or(values[pred as usize], own);
                values[node as usize] = before[node].iter().filter_map(through).max();
            }
            values
        };
        let (last_end, last_finish) = (greatest(|times| Some(times.end)), greatest(|times| times.finish));
        Dependencies { before, after, order, last_end, last_finish, against_time, dropped }
    }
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
