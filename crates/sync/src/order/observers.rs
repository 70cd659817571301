//! Those who can know that an access has ended: the pipes, and the flags that are set.

use super::witness::Witness;
use crate::graph::{Flag, Pipe};
use crate::syntax::Line;

/// A bit for each pipe, and then one for each of the state's tokens.
pub type Observers = u128;

pub const PIPES: usize = Pipe::ALL.len();
pub const ALL_PIPES: Observers = (1 << PIPES) - 1;
pub const MAX_TOKENS: usize = Observers::BITS as usize - PIPES - 1;

pub fn pipe_bit(pipe: Pipe) -> Observers {
    1 << pipe as usize
}

/// The pipes that a wait holds up. The scalar pipe issues the others' instructions, so its wait holds up all.
pub fn held_by(flag: Flag) -> Observers {
    if flag.waiter == Pipe::S { ALL_PIPES } else { pipe_bit(flag.waiter) }
}

/// A set that no wait has taken yet.
#[derive(Clone, Copy)]
pub struct Token {
    pub flag: Flag,
    pub line: Line,
    /// The decisions since the set.
    pub witness: Witness,
}
