//! The pipes and flags at one point of a run.
//!
//! An access stays pending while some *observer* does not know that it has ended. An observer is a pipe, or a flag that
//! is set and not yet waited for. A set copies what its pipe knows into the flag, and a wait adds that to its own pipe.

use super::facts::Facts;
use super::observers::{Observers, PIPES, Token, held_by, pipe_bit};
use super::starved::Starved;
use super::witness::Witness;
use crate::graph::{AccessId, Flag, Pipe};
use crate::syntax::Line;

/// What pipes can be unaware of: an access, or that a wait has taken its flag.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    Access(AccessId),
    Wait(Flag),
}

#[derive(Clone, Copy)]
pub struct Pending {
    pub event: Event,
    pub pipe: Pipe,
    /// The pipes that may need it to have ended.
    pub rivals: Observers,
    pub unaware: Observers,
    /// The decisions since the event.
    pub witness: Witness,
}

#[derive(Clone, Default)]
pub struct State {
    pub facts: Facts,
    /// In the order of their flags, and the oldest first for one flag.
    pub tokens: Vec<Token>,
    pub pending: Vec<Pending>,
    /// The flags whose sets were too many to count.
    pub uncounted: Vec<Flag>,
    pub starved: Option<Starved>,
    /// The decisions since the start.
    pub witness: Witness,
}

impl State {
    pub fn count(&self, flag: Flag) -> usize {
        self.tokens.iter().filter(|token| token.flag == flag).count()
    }

    pub fn set(&mut self, flag: Flag, line: Line) {
        let position = self.tokens.partition_point(|token| token.flag <= flag);
        self.tokens.insert(position, Token { flag, line, witness: Witness::default() });
        let bit: Observers = 1 << (PIPES + position);
        for pending in &mut self.pending {
            // A set fires once the earlier work of its own pipe has ended.
            let is_unaware = pending.pipe != flag.source && pending.unaware & pipe_bit(flag.source) != 0;
            let (below, above) = (pending.unaware & (bit - 1), pending.unaware & !(bit - 1));
            pending.unaware = below | above << 1 | if is_unaware { bit } else { 0 };
        }
    }

    /// None if the flag is not set.
    pub fn wait(&mut self, flag: Flag) -> Option<Token> {
        let position = self.tokens.iter().position(|token| token.flag == flag)?;
        let bit: Observers = 1 << (PIPES + position);
        self.pending.retain_mut(|pending| {
            if pending.unaware & bit == 0 {
                pending.unaware &= !held_by(flag);
            }
            pending.unaware = pending.unaware & (bit - 1) | pending.unaware >> 1 & !(bit - 1);
            pending.unaware & pending.rivals != 0
        });
        Some(self.tokens.remove(position))
    }

    pub fn barrier(&mut self, pipe: Pipe) {
        self.pending.retain_mut(|pending| {
            if pending.pipe == pipe {
                pending.unaware &= !pipe_bit(pipe);
            }
            pending.unaware & pending.rivals != 0
        });
    }

    pub fn start(&mut self, event: Event, pipe: Pipe, rivals: Observers) {
        if rivals != 0 {
            // Whatever is ordered after this run of the instruction is also ordered after an earlier run.
            self.pending.retain(|pending| pending.event != event);
            let unaware = (1 << (PIPES + self.tokens.len())) - 1;
            self.pending.push(Pending { event, pipe, rivals, unaware, witness: Witness::default() });
        }
    }

    /// Whether the rest of the kernel does the same to both, so that their pending events can share one list.
    pub fn is_like(&self, other: &State) -> bool {
        let has_same_flags = self.tokens.iter().map(|token| token.flag).eq(other.tokens.iter().map(|token| token.flag));
        has_same_flags
            && self.facts == other.facts
            && self.starved == other.starved
            && self.uncounted == other.uncounted
    }

    /// Drops each pending event that another entry covers.
    pub fn compact(&mut self) {
        self.pending.sort_by_key(|pending| (pending.event, pending.unaware.count_zeros()));
        let mut kept: Vec<Pending> = Vec::with_capacity(self.pending.len());
        for pending in &self.pending {
            let mut same_event = kept.iter().rev().take_while(|other| other.event == pending.event);
            if !same_event.any(|other| pending.unaware & !other.unaware == 0) {
                kept.push(*pending);
            }
        }
        self.pending = kept;
    }
}
