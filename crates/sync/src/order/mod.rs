//! Follows every path of a [`Graph`] at once, and finds what the flags and barriers leave unordered.

mod conflicts;
mod facts;
mod observers;
mod starved;
mod state;
mod steps;
mod witness;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

pub use conflicts::Rules;
pub use witness::Decisions;

use crate::graph::{AccessId, Flag, Graph, NodeId, Step};
use crate::limits::{MAX_PATHS, Unchecked};
use crate::syntax::Line;
use observers::Observers;
use state::{Event, State};
use witness::Witnesses;

/// With more states than this at one node, facts are forgotten until enough states are alike.
const MAX_STATES_WITH_FACTS: usize = 64;

pub struct Hazard {
    pub earlier: AccessId,
    pub later: AccessId,
    pub decisions: Decisions,
}

/// A wait or a set that has no partner.
pub struct Unpaired {
    pub flag: Flag,
    pub line: Line,
    pub decisions: Decisions,
}

#[derive(Default)]
pub struct Outcome {
    /// One for each pair of lines, in the order in which they run.
    pub hazards: Vec<Hazard>,
    /// Each pending event that met a later step which needs an order.
    pub unordered: FxHashSet<(Event, NodeId)>,
    pub deadlocks: Vec<Unpaired>,
    pub left_set: Vec<Unpaired>,
    /// Lines of sets and waits that belong together.
    pub partners: BTreeSet<(Line, Line)>,
    /// Why some paths were not followed to their end.
    pub unchecked: Option<Unchecked>,
    pub work: usize,
}

impl Outcome {
    pub fn is_balanced(&self) -> bool {
        self.deadlocks.is_empty() && self.left_set.is_empty() && self.unchecked.is_none()
    }
}

struct Search<'a> {
    graph: &'a Graph,
    rules: Rules,
    rivals: Vec<Observers>,
    representatives: Vec<AccessId>,
    /// The last node that tests each quantity.
    last_tests: FxHashMap<usize, NodeId>,
    witnesses: Witnesses,
    reported: FxHashSet<(Line, Line, bool)>,
    /// For each loop that was cut or left after a trip, whether any path left it so.
    loops: BTreeMap<Line, bool>,
    outcome: Outcome,
}

/// The flags and barriers on the `deleted` lines are left out.
pub fn search(graph: &Graph, rules: Rules, deleted: &BTreeSet<Line>, budget: usize) -> Outcome {
    let mut search = Search {
        graph,
        rules,
        rivals: rules.rivals(&graph.accesses),
        representatives: rules.representatives(&graph.accesses),
        last_tests: FxHashMap::default(),
        witnesses: Witnesses::default(),
        reported: FxHashSet::default(),
        loops: BTreeMap::new(),
        outcome: Outcome::default(),
    };
    let mut last_readers = vec![0; graph.nodes.len()];
    for (id, node) in graph.nodes.iter().enumerate() {
        for &earlier in &node.after {
            last_readers[earlier] = id;
        }
        if let Step::Assume(assumption) = node.step {
            search.last_tests.insert(assumption.quantity, id);
        }
    }

    let mut states_after: Vec<Vec<State>> = Vec::with_capacity(graph.nodes.len());
    for (id, node) in graph.nodes.iter().enumerate() {
        let mut states = if id == 0 { vec![State::default()] } else { Vec::new() };
        for &earlier in &node.after {
            if last_readers[earlier] != id {
                states.extend_from_slice(&states_after[earlier]);
            } else if states.is_empty() {
                states = std::mem::take(&mut states_after[earlier]);
            } else {
                states.extend(std::mem::take(&mut states_after[earlier]));
            }
        }
        if node.after.len() > 1 {
            states = search.join(states, id);
        }
        if !(deleted.contains(&node.line) && matches!(node.step, Step::Set(_) | Step::Wait(_) | Step::Barrier(_))) {
            states.retain_mut(|state| search.follow(state, node, id));
        }
        search.outcome.work += 1;
        if search.outcome.work > budget || states.len() > MAX_PATHS {
            search.outcome.unchecked = Some(Unchecked::over_budget(node.line));
            return search.outcome;
        }
        states_after.push(if last_readers[id] > id { states } else { Vec::new() });
    }
    if let Some((line, _)) = search.loops.iter().find(|(_, was_left)| !**was_left) {
        search.outcome.unchecked.get_or_insert(Unchecked::new(*line, "this loop makes more trips than are followed"));
    }
    // An empty tile has no bytes to get wrong. If a wait is missing anyway, its hazards still show where.
    if search.outcome.left_set.is_empty() {
        let is_empty = |access: AccessId| graph.accesses[access].is_empty;
        search.outcome.hazards.retain(|hazard| !is_empty(hazard.earlier) && !is_empty(hazard.later));
    }
    search.outcome
}

impl Search<'_> {
    fn join(&mut self, mut states: Vec<State>, id: NodeId) -> Vec<State> {
        for state in &mut states {
            state.facts.retain(|quantity| self.last_tests[&quantity] > id);
        }
        loop {
            let mut joined: Vec<State> = Vec::new();
            for state in states {
                self.outcome.work += joined.len() + 4 * state.pending.len();
                let Some(like) = joined.iter_mut().find(|other| other.is_like(&state)) else {
                    joined.push(state);
                    continue;
                };
                for (ours, theirs) in like.tokens.iter().zip(&state.tokens) {
                    self.outcome.partners.insert((ours.line, theirs.line));
                }
                like.pending.extend(state.pending);
                like.compact();
            }
            let newest = joined.iter().filter_map(|state| state.facts.newest()).max();
            if joined.len() <= MAX_STATES_WITH_FACTS || newest.is_none() {
                return joined;
            }
            states = joined;
            for state in &mut states {
                state.facts.retain(|quantity| Some(quantity) != newest);
            }
        }
    }
}
