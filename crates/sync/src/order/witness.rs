//! The decisions that lead to a fault, kept as lists that share their beginnings.

use crate::graph::Decision;
use crate::syntax::Line;

/// One more than the position of the last decision, and zero for none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Witness(u32);

pub type Decisions = Vec<(Line, Decision)>;

#[derive(Default)]
pub struct Witnesses(Vec<(Witness, Line, Decision)>);

/// A message has no room for more.
const MAX_DECISIONS: usize = 64;

impl Witnesses {
    pub fn extend(&mut self, witness: Witness, line: Line, decision: Decision) -> Witness {
        self.0.push((witness, line, decision));
        Witness(self.0.len() as u32)
    }

    /// The last decision at each line, in the order in which they were made.
    pub fn decisions(&self, mut witness: Witness) -> Decisions {
        let mut decisions = Decisions::new();
        for _ in 0..MAX_DECISIONS {
            let Some(position) = witness.0.checked_sub(1) else { break };
            let (earlier, line, decision) = self.0[position as usize];
            if decisions.iter().all(|(known, _)| *known != line) {
                decisions.insert(0, (line, decision));
            }
            witness = earlier;
        }
        decisions
    }
}
