//! Finds the edges that a longer path implies, exactly and in memory linear in the graph.
//!
//! ```text
//! a ──► b ──► c      a → c is implied by a → b → c
//! └───────────▲
//! ```
//!
//! A set of descendants for each node would be quadratic. Instead, each edge is settled by the first of three tests
//! that can:
//!
//! 1. *Depth.* If the longest paths from the start to its two ends differ by one edge, there is no room for a detour.
//! 2. *Spines.* A few long paths are chosen. If the predecessor leads onto one before the successor leaves it, the
//!    edge is implied. This settles the edges that reach across the whole program, which are the costly ones.
//! 3. *Sweeps.* 64 predecessors at a time are followed forward as the bits of a word, as far as their open edges go.
//!
//! The worst case is nodes × edges / 64 steps. On the graphs of programs it is close to linear.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Graph;

const MAX_SPINES: usize = 16;
/// An edge that passes over fewer nodes than this is cheap to sweep.
const SHORT: u32 = 2048;

pub(super) fn implied_edges(graph: &Graph, order: &[u32]) -> Vec<bool> {
    let mut position = vec![0; order.len()];
    (0..).zip(order).for_each(|(at, &node)| position[node as usize] = at);
    let depths = longest_paths(graph, order, |_| 1);
    let has_room = |&edge: &u32| {
        let (pred, succ) = graph.edges[edge as usize];
        depths[succ as usize] > depths[pred as usize] + 1 && graph.outgoing[pred].len() > 1
    };
    let mut open: Vec<u32> = order.iter().flat_map(|&node| &graph.outgoing[node]).copied().filter(has_room).collect();
    let mut implied = vec![false; graph.edges.len()];

    let mut is_on_spine = vec![false; order.len()];
    let is_long = |&edge: &u32| {
        let (pred, succ) = graph.edges[edge as usize];
        position[succ as usize] - position[pred as usize] > SHORT
    };
    for round in 0..MAX_SPINES {
        // The first spine is cheap beside the sweeps that it saves. Later ones are only for long edges.
        if open.is_empty() || (round > 0 && !open.iter().any(is_long)) {
            break;
        }
        let spine = next_spine(graph, order, &mut is_on_spine);
        settle_by_spine(graph, order, &spine, &open, &mut implied);
        open.retain(|&edge| !implied[edge as usize]);
    }
    settle_by_sweeps(graph, order, &position, &open, &mut implied);
    implied
}

/// For each node, the greatest total weight of a path that ends there.
fn longest_paths(graph: &Graph, order: &[u32], weight: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut lengths = vec![0; order.len()];
    for &node in order {
        let before = graph.predecessors(node).map(|pred| lengths[pred as usize]).max();
        lengths[node as usize] = before.unwrap_or(0) + weight(node);
    }
    lengths
}

/// The path with the most nodes that are on no spine yet.
fn next_spine(graph: &Graph, order: &[u32], is_on_spine: &mut [bool]) -> Vec<u32> {
    let lengths = longest_paths(graph, order, |node| u32::from(!is_on_spine[node as usize]));
    let length = |node: &u32| lengths[*node as usize];
    let last = graph.nodes().max_by_key(length);
    let mut spine: Vec<u32> =
        std::iter::successors(last, |&node| graph.predecessors(node).max_by_key(length)).collect();
    spine.iter().for_each(|&node| is_on_spine[node as usize] = true);
    spine.reverse();
    spine
}

fn settle_by_spine(graph: &Graph, order: &[u32], spine: &[u32], open: &[u32], implied: &mut [bool]) {
    // Places on the spine count from 1, so that 0 is none.
    let mut place = vec![0; order.len()];
    (1..).zip(spine).for_each(|(at, &node)| place[node as usize] = at);
    // The last place that leads to each node, and the first that it leads to, over at least one edge.
    let (mut leaves, mut joins) = (vec![0; order.len()], vec![u32::MAX; order.len()]);
    for &node in order {
        let through = |pred: u32| leaves[pred as usize].max(place[pred as usize]);
        leaves[node as usize] = graph.predecessors(node).map(through).max().unwrap_or(0);
    }
    for &node in order.iter().rev() {
        let through = |succ: u32| Some(place[succ as usize]).filter(|&at| at > 0).unwrap_or(joins[succ as usize]);
        joins[node as usize] = graph.successors(node).map(through).min().unwrap_or(u32::MAX);
    }
    for &edge in open {
        let (pred, succ) = graph.edges[edge as usize];
        implied[edge as usize] = joins[pred as usize] <= leaves[succ as usize];
    }
}

#[derive(Clone, Copy, Default)]
struct Reach {
    /// The bit of this node itself, if it is one of the 64.
    own: u64,
    /// Those that reach it, and those that do so over two or more edges.
    at_all: u64,
    by_detour: u64,
}

/// `open` is in the order of the edges' predecessors.
fn settle_by_sweeps(graph: &Graph, order: &[u32], position: &[u32], open: &[u32], implied: &mut [bool]) {
    let ends = |edge: u32| graph.edges[edge as usize];
    let by_predecessor: Vec<&[u32]> = open.chunk_by(|&a, &b| ends(a).0 == ends(b).0).collect();
    let mut reach = vec![Reach::default(); order.len()];
    let (mut waiting, mut touched) = (BinaryHeap::new(), Vec::new());
    for batch in by_predecessor.chunks(64) {
        let edges = || batch.iter().copied().flatten().copied();
        let horizon = edges().map(|edge| position[ends(edge).1 as usize]).max().unwrap_or(0);
        for (bit, own) in batch.iter().enumerate() {
            let pred = ends(own[0]).0 as usize;
            reach[pred].own = 1 << bit;
            waiting.push(Reverse(position[pred]));
        }
        while let Some(Reverse(at)) = waiting.pop() {
            let node = order[at as usize];
            let here = reach[node as usize];
            touched.push(node);
            for succ in graph.successors(node).filter(|&succ| position[succ as usize] <= horizon) {
                let there = &mut reach[succ as usize];
                if there.own | there.at_all == 0 {
                    waiting.push(Reverse(position[succ as usize]));
                }
                there.at_all |= here.at_all | here.own;
                there.by_detour |= here.at_all;
            }
        }
        for edge in edges() {
            implied[edge as usize] = reach[ends(edge).1 as usize].by_detour & reach[ends(edge).0 as usize].own != 0;
        }
        touched.drain(..).for_each(|node| reach[node as usize] = Reach::default());
    }
}
