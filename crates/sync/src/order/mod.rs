//! Follows every path of a [`Graph`] at once, and finds what the flags and barriers leave unordered.

mod conflicts;
mod facts;
mod starved;
mod state;
mod witness;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

pub use conflicts::Rules;
pub use witness::Decisions;

use crate::graph::{AccessId, Decision, Flag, Graph, Node, NodeId, Step};
use crate::limits::{MAX_PATHS, Unchecked};
use crate::syntax::Line;
use starved::Starved;
use state::{Event, MAX_TOKENS, Observers, State, pipe_bit};
use witness::Witnesses;

/// More sets of one flag than this, with no wait between them, are reported and not counted.
const MAX_SETS_OF_A_FLAG: usize = 8;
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
    reported: FxHashSet<(Line, Line)>,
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
    search.outcome
}

fn note(list: &mut Vec<Unpaired>, flag: Flag, line: Line, decisions: impl FnOnce() -> Decisions) {
    if list.iter().all(|known| known.flag != flag) {
        list.push(Unpaired { flag, line, decisions: decisions() });
    }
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

    /// False if the path ends here.
    fn follow(&mut self, state: &mut State, node: &Node, id: NodeId) -> bool {
        self.outcome.work += 1 + state.pending.len();
        match node.step {
            Step::Assume(assumption) => {
                self.outcome.work += state.facts.len();
                return state.facts.assume(assumption);
            }
            Step::Decide(decision) => self.decide(state, node.line, decision),
            Step::Cut => _ = self.loops.entry(node.line).or_insert(false),
            _ if state.starved.is_some() => return self.follow_starved(state, &node.step),
            Step::Join => {}
            Step::Instruction(ref accesses) => self.issue(state, accesses, id),
            Step::Set(flag) => self.set(state, flag, node.line, id),
            Step::Wait(flag) => return self.wait(state, flag, node.line),
            Step::Barrier(pipe) => state.barrier(pipe),
            Step::BarrierAll => state.pending.clear(),
            Step::End => {
                for token in state.tokens.iter().rev() {
                    note(&mut self.outcome.left_set, token.flag, token.line, || {
                        self.witnesses.decisions(token.witness)
                    });
                }
            }
        }
        true
    }

    fn decide(&mut self, state: &mut State, line: Line, decision: Decision) {
        if matches!(decision, Decision::Trips(1..)) {
            self.loops.insert(line, true);
        }
        // No message is made from a cautious search.
        if self.rules == Rules::Cautious || state.starved.is_some() {
            return;
        }
        let of_tokens = state.tokens.iter_mut().map(|token| &mut token.witness);
        let of_pending = state.pending.iter_mut().map(|pending| &mut pending.witness);
        for witness in of_tokens.chain(of_pending).chain([&mut state.witness]) {
            *witness = self.witnesses.extend(*witness, line, decision);
            self.outcome.work += 4;
        }
    }

    fn issue(&mut self, state: &mut State, accesses: &[AccessId], id: NodeId) {
        for &later in accesses {
            let access = &self.graph.accesses[later];
            for pending in state.pending.iter().rev() {
                let Event::Access(earlier) = pending.event else { continue };
                let other = &self.graph.accesses[earlier];
                if pending.unaware & pipe_bit(access.pipe) == 0 || !self.rules.conflict(other, access) {
                    continue;
                }
                if self.rules == Rules::Cautious {
                    self.outcome.work += 4;
                    self.outcome.unordered.insert((pending.event, id));
                } else if self.reported.insert((other.line, access.line)) {
                    self.outcome.work += 100;
                    self.outcome.hazards.push(Hazard {
                        earlier,
                        later,
                        decisions: self.witnesses.decisions(pending.witness),
                    });
                }
            }
        }
        for &access in accesses {
            state.start(
                Event::Access(self.representatives[access]),
                self.graph.accesses[access].pipe,
                self.rivals[access],
            );
        }
    }

    fn set(&mut self, state: &mut State, flag: Flag, line: Line, id: NodeId) {
        let event = Event::Wait(flag);
        if state.pending.iter().any(|pending| pending.event == event && pending.unaware & pipe_bit(flag.source) != 0) {
            self.outcome.unordered.insert((event, id));
        }
        if state.count(flag) < MAX_SETS_OF_A_FLAG && state.tokens.len() < MAX_TOKENS {
            state.set(flag, line);
        } else if !state.uncounted.contains(&flag) {
            state.uncounted.push(flag);
            note(&mut self.outcome.left_set, flag, line, Decisions::new);
        }
    }

    fn wait(&mut self, state: &mut State, flag: Flag, line: Line) -> bool {
        if let Some(token) = state.wait(flag) {
            self.outcome.partners.insert((token.line, line));
            // A chip may lose a set that fires before the last one was taken, so a deletion must not allow that.
            if self.rules == Rules::Cautious {
                state.start(Event::Wait(flag), flag.waiter, pipe_bit(flag.source));
            }
            return true;
        }
        if state.uncounted.contains(&flag) {
            self.outcome.unchecked.get_or_insert(Unchecked::new(line, "this flag is set too often to be counted"));
            return false;
        }
        state.starved = Some(Starved::new(flag, line, &state.tokens));
        state.tokens.clear();
        state.pending.clear();
        self.follow_starved(state, &Step::Join)
    }

    fn follow_starved(&mut self, state: &mut State, step: &Step) -> bool {
        let Some(starved) = &mut state.starved else { return true };
        if starved.follow(step) {
            note(&mut self.outcome.deadlocks, starved.flag, starved.line, || self.witnesses.decisions(state.witness));
            return false;
        }
        if matches!(step, Step::End) {
            self.outcome.unchecked.get_or_insert(Unchecked::new(starved.line, "this wait comes before its `set_flag`"));
        }
        true
    }
}
