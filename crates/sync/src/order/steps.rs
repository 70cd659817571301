//! What each step of the graph does to a state, and which faults it reveals.

use super::observers::{MAX_TOKENS, pipe_bit};
use super::starved::Starved;
use super::state::{Event, State};
use super::{Decisions, Hazard, Rules, Search, Unpaired};
use crate::graph::{AccessId, Decision, Flag, Node, NodeId, Step};
use crate::limits::Unchecked;
use crate::syntax::Line;

/// More sets of one flag than this, with no wait between them, are reported and not counted.
const MAX_SETS_OF_A_FLAG: usize = 8;

/// Keeps the first fault of each flag.
fn note(list: &mut Vec<Unpaired>, flag: Flag, line: Line, decisions: impl FnOnce() -> Decisions) {
    if list.iter().all(|known| known.flag != flag) {
        list.push(Unpaired { flag, line, decisions: decisions() });
    }
}

impl Search<'_> {
    /// False if the path ends here.
    pub(super) fn follow(&mut self, state: &mut State, node: &Node, id: NodeId) -> bool {
        self.outcome.work += 1 + state.pending.len();
        match node.step {
            Step::Assume(assumption) => {
                self.outcome.work += state.facts.size();
                return state.facts.assume(assumption);
            }
            Step::Decide(decision) => self.decide(state, node.line, decision),
            Step::Cut => _ = self.loops.entry(node.line).or_insert(false),
            _ if state.starved.is_some() => return self.follow_starved(state, &node.step),
            Step::Join => {}
            Step::Unplaced(instruction) => {
                let reason = format!("the address of an operand of `{instruction}` is not known");
                self.outcome.unchecked.get_or_insert(Unchecked::new(node.line, reason));
            }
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
                } else if self.reported.insert((other.line, access.line, other.is_empty || access.is_empty)) {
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
