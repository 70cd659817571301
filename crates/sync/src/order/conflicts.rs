//! Which pairs of accesses need an order.

use rustc_hash::FxHashMap;

use super::observers::{Observers, pipe_bit};
use crate::graph::{Access, AccessId, Pipe};
use crate::region::Memory;
use tilescope_model::Platform;

/// The vector pipe may read a result of at least 16 repeats of 256 bytes with no barrier, as ptoas lets it.
const MAX_BYTES_THAT_NEED_A_BARRIER: i64 = 15 * 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    /// Only what is known to be a fault.
    Faults(Platform),
    /// Also whatever may need an order: any two instructions of one pipe, and windows that may be the same.
    Cautious,
}

impl Rules {
    pub fn conflict(self, earlier: &Access, later: &Access) -> bool {
        if !earlier.writes && !later.writes {
            return false;
        }
        if let (Rules::Cautious, Memory::Global { base: first, .. }, Memory::Global { base: second, .. }) =
            (self, &earlier.memory, &later.memory)
            && first != second
        {
            return first.iter().any(|term| second.contains(term));
        }
        if earlier.memory != later.memory || !self.can_overlap(earlier.pipe, later.pipe) {
            return false;
        }
        if self != Rules::Cautious && earlier.pipe == later.pipe && is_long_chain(earlier, later) {
            return false;
        }
        earlier.region.overlaps(later.region)
            || self == Rules::Cautious && matches!(earlier.memory, Memory::Global { .. })
    }

    fn can_overlap(self, earlier: Pipe, later: Pipe) -> bool {
        match self {
            _ if earlier != later => true,
            Rules::Faults(platform) => earlier == Pipe::V && platform == Platform::A2a3,
            Rules::Cautious => earlier != Pipe::S,
        }
    }

    /// For each access, the pipes that write its memory or, if it writes, touch it. No other pipe needs an order.
    pub fn rivals(self, accesses: &[Access]) -> Vec<Observers> {
        let mut users: FxHashMap<Option<&Memory>, [Observers; 2]> = FxHashMap::default();
        for access in accesses {
            users.entry(self.group(access)).or_default()[usize::from(access.writes)] |= pipe_bit(access.pipe);
        }
        let mut rivals = Vec::new();
        for access in accesses {
            let [readers, writers] = users[&self.group(access)];
            let mut pipes = if access.writes { readers | writers } else { writers };
            if !self.can_overlap(access.pipe, access.pipe) {
                pipes &= !pipe_bit(access.pipe);
            }
            rivals.push(pipes);
        }
        rivals
    }

    fn group(self, access: &Access) -> Option<&Memory> {
        Some(&access.memory).filter(|memory| self != Rules::Cautious || matches!(memory, Memory::Local(_)))
    }

    /// The access that stands for each. Cautious rules do not tell apart the windows of one line and base.
    pub fn representatives(self, accesses: &[Access]) -> Vec<AccessId> {
        let mut first = FxHashMap::default();
        let mut chosen = Vec::new();
        for (id, access) in accesses.iter().enumerate() {
            chosen.push(match self.group(access) {
                Some(_) => id,
                None => *first.entry((access.line, access.pipe, access.writes, &access.memory)).or_insert(id),
            });
        }
        chosen
    }
}

/// Whether the later instruction reads exactly what the earlier one wrote, and that is long enough.
fn is_long_chain(earlier: &Access, later: &Access) -> bool {
    let is_long = earlier.region.contiguous_bytes().is_some_and(|bytes| bytes > MAX_BYTES_THAT_NEED_A_BARRIER);
    earlier.writes && later.reads && earlier.region == later.region && is_long
}
