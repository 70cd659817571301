//! Follows a run after a wait that found its flag not set.
//!
//! That is not yet a deadlock, since a later set on a pipe that still runs can release the wait.

use std::collections::BTreeMap;

use super::observers::{ALL_PIPES, Observers, Token, held_by, pipe_bit};
use crate::graph::{Flag, Step};
use crate::syntax::Line;

#[derive(Clone, PartialEq)]
pub struct Starved {
    pub flag: Flag,
    pub line: Line,
    /// The pipes that stand still, and none once the wait is released.
    held: Observers,
    /// For each flag, the sets that have fired less the waits.
    balances: BTreeMap<Flag, i64>,
    /// The flags whose next set stands in a held pipe.
    held_sets: Vec<Flag>,
}

impl Starved {
    pub fn new(flag: Flag, line: Line, tokens: &[Token]) -> Starved {
        let mut balances = BTreeMap::from([(flag, -1)]);
        for token in tokens {
            *balances.entry(token.flag).or_default() += 1;
        }
        Starved { flag, line, held: held_by(flag), balances, held_sets: Vec::new() }
    }

    /// True once the run is sure to hang.
    pub fn follow(&mut self, step: &Step) -> bool {
        match *step {
            Step::Set(flag) if self.held & pipe_bit(flag.source) != 0 => {
                self.held_sets.push(flag);
                return flag == self.flag;
            }
            Step::Set(flag) => {
                *self.balances.entry(flag).or_default() += 1;
                if flag == self.flag {
                    self.held = 0;
                    for flag in self.held_sets.drain(..) {
                        *self.balances.entry(flag).or_default() += 1;
                    }
                }
            }
            Step::Wait(flag) => {
                let balance = self.balances.entry(flag).or_default();
                *balance -= 1;
                if *balance < 0 && self.held_sets.contains(&flag) {
                    self.held |= held_by(flag);
                }
            }
            Step::BarrierAll => return self.held != 0,
            Step::End => return self.held != 0 || self.balances.values().any(|balance| *balance < 0),
            _ => {}
        }
        self.balances.retain(|_, balance| *balance != 0);
        self.held == ALL_PIPES
    }
}
