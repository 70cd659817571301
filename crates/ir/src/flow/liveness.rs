//! Where each tile is live: some way on from there reads it, under this name or another.
//!
//! A lifetime is a few ranges of points, found by walking back from each read. The walk jumps along a *chain*, a row
//! of sibling statements, straight to the tile's definition. So a thousand tiles that live across a thousand
//! statements cost a thousand jumps, and not a million steps.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::graph::{Flow, Node, StepId, TileId};

/// The moment before or after a step, in the order of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(usize);

impl Point {
    pub fn before(step: StepId) -> Point {
        Point(2 * step)
    }

    pub fn after(step: StepId) -> Point {
        Point(2 * step + 1)
    }

    pub fn step(self) -> StepId {
        self.0 / 2
    }
}

#[derive(Debug)]
pub struct Liveness {
    /// For each tile, in order and disjoint. They may span steps that are never reached.
    ranges: Vec<Vec<RangeInclusive<Point>>>,
    pub is_reached: Vec<bool>,
}

/// A tile starts or stops being live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    at: Point,
    pub tile: TileId,
    pub is_live: bool,
}

/// Follows the live tiles through a function, from its start.
pub struct Sweep {
    changes: Vec<Change>,
    passed: usize,
}

impl Sweep {
    /// What has changed since the last call.
    pub fn advance_to(&mut self, point: Point) -> &[Change] {
        let start = self.passed;
        self.passed += self.changes[start..].partition_point(|change| change.at <= point);
        &self.changes[start..self.passed]
    }
}

impl Liveness {
    pub fn is_live(&self, tile: TileId, point: Point) -> bool {
        let ranges = &self.ranges[tile];
        let next = ranges.partition_point(|range| *range.end() < point);
        ranges.get(next).is_some_and(|range| range.contains(&point))
    }

    pub fn last_step(&self, tile: TileId) -> Option<StepId> {
        self.ranges[tile].last().map(|range| range.end().step())
    }

    pub fn sweep(&self) -> Sweep {
        let mut changes = Vec::new();
        for (tile, ranges) in self.ranges.iter().enumerate() {
            for range in ranges {
                changes.push(Change { at: *range.start(), tile, is_live: true });
                changes.push(Change { at: Point(range.end().0 + 1), tile, is_live: false });
            }
        }
        changes.sort_unstable();
        Sweep { changes, passed: 0 }
    }
}

impl Flow<'_> {
    pub fn liveness(&self) -> Liveness {
        let (predecessors, is_reached) = self.predecessors();
        let chains = Chains::of(self);
        let bindings = self.bindings();
        let mut ranges = vec![Vec::new(); self.tiles.len()];

        // Each entry says that a tile is live before a step.
        let mut waiting = Vec::new();
        for (id, step) in self.steps.iter().enumerate() {
            if is_reached[id] {
                waiting.extend(step.reads.iter().map(|&tile| (id, tile)));
            }
        }
        let mut seen_before = FxHashSet::default();
        while let Some((id, tile)) = waiting.pop() {
            if !seen_before.insert((id, tile)) {
                continue;
            }
            let earlier_bindings = &bindings[tile][..bindings[tile].partition_point(|binding| binding.step < id)];
            let landing = chains.earliest_member(id, earlier_bindings.last().map_or(0, |binding| binding.step));
            let earlier_steps = if landing < id {
                ranges[tile].push(Point::after(landing)..=Point::before(id));
                std::slice::from_ref(&landing)
            } else {
                ranges[tile].push(Point::before(id)..=Point::before(id));
                &predecessors[id]
            };
            for &earlier in earlier_steps {
                ranges[tile].push(Point::after(earlier)..=Point::after(earlier));
                match bindings[tile].binary_search_by_key(&earlier, |binding| binding.step) {
                    Ok(position) => waiting.extend(bindings[tile][position].source.map(|source| (earlier, source))),
                    Err(_) => waiting.push((earlier, tile)),
                }
            }
        }
        Liveness { ranges: ranges.into_iter().map(merged).collect(), is_reached }
    }

    /// For each step, the reached steps that lead to it; and whether it is reached itself.
    fn predecessors(&self) -> (Vec<Vec<StepId>>, Vec<bool>) {
        let mut predecessors = vec![Vec::new(); self.steps.len()];
        let mut is_reached = vec![false; self.steps.len()];
        is_reached[0] = true;
        for (id, step) in self.steps.iter().enumerate() {
            if !is_reached[id] {
                continue;
            }
            for &next in &step.next {
                predecessors[next].push(id);
                is_reached[next] = true;
            }
        }
        (predecessors, is_reached)
    }

    /// For each tile, in the order of the steps.
    fn bindings(&self) -> Vec<Vec<Binding>> {
        let mut bindings = vec![Vec::new(); self.tiles.len()];
        for (id, step) in self.steps.iter().enumerate() {
            for &(new, old) in &step.passes_on {
                bindings[new].push(Binding { step: id, source: Some(old) });
            }
            for &new in &step.defines {
                bindings[new].push(Binding { step: id, source: None });
            }
        }
        bindings
    }
}

/// A step that gives a tile its content.
#[derive(Clone, Copy)]
struct Binding {
    step: StepId,
    /// The tile that it stands for from there on.
    source: Option<TileId>,
}

/// Rows of steps in which every way from one member leads to the next, and no other way does.
struct Chains {
    members: Vec<Vec<StepId>>,
    chain_of: Vec<Option<usize>>,
}

impl Chains {
    fn of(flow: &Flow) -> Chains {
        let mut chains = Chains { members: Vec::new(), chain_of: vec![None; flow.steps.len()] };
        chains.add_block(&flow.body);
        chains
    }

    /// Returns whether the block holds a `return`, `break` or `continue`.
    fn add_block(&mut self, block: &[Node]) -> bool {
        let mut chain = None;
        let mut has_jump = false;
        for node in block {
            let jumps = match node {
                Node::Step(id) | Node::Return(id) => {
                    self.join(&mut chain, *id);
                    matches!(node, Node::Return(_))
                }
                Node::If { test, arms: [then, otherwise], .. } => {
                    self.join(&mut chain, *test);
                    self.add_block(then) | self.add_block(otherwise)
                }
                Node::Loop { entry, body, .. } => {
                    self.join(&mut chain, *entry);
                    self.add_block(body)
                }
                Node::Break | Node::Continue => true,
            };
            if jumps {
                chain = None;
                has_jump = true;
            }
            if let Node::Loop { exit, .. } = node {
                self.join(&mut chain, *exit);
            }
        }
        has_jump
    }

    fn join(&mut self, chain: &mut Option<usize>, step: StepId) {
        let chain = *chain.get_or_insert_with(|| {
            self.members.push(Vec::new());
            self.members.len() - 1
        });
        self.members[chain].push(step);
        self.chain_of[step] = Some(chain);
    }

    /// The first member of this step's chain that does not lie before `bound`.
    fn earliest_member(&self, step: StepId, bound: StepId) -> StepId {
        let Some(chain) = self.chain_of[step] else { return step };
        let members = &self.members[chain];
        members[members.partition_point(|&member| member < bound)]
    }
}

fn merged(mut ranges: Vec<RangeInclusive<Point>>) -> Vec<RangeInclusive<Point>> {
    ranges.sort_unstable_by_key(|range| *range.start());
    let mut merged: Vec<RangeInclusive<Point>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start().0 <= last.end().0 + 1 => *last = *last.start()..=*last.end().max(range.end()),
            _ => merged.push(range),
        }
    }
    merged
}
