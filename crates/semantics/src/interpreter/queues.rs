//! The rings between a cube and its vector lanes, as pto-isa's `TPipe` has them.
//!
//! The receiver does not report each free slot. It reports once for each batch of tiles, which is half the ring, or all
//! of a ring of one or two slots. Once the sender has filled the ring, it waits for a report before each batch.

use std::collections::{BTreeMap, VecDeque};

use tilescope_ir::data::{Array, numbers, shape};
use tilescope_ir::ops::Ring;
use tilescope_ir::{Cause, Fault};
use tilescope_model::wording::counted;

use crate::Result;

/// A lane is named by its number, and the cube by `None`.
pub(super) type Part = Option<usize>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Route {
    pub sender: Part,
    pub receiver: Part,
    pub pipe: i64,
}

#[derive(Default)]
struct Queue {
    tiles: VecDeque<Array>,
    pushed: usize,
    popped: usize,
    /// The reports that the sender has not waited for yet.
    reports: usize,
}

#[derive(Default)]
pub(super) struct Queues {
    /// By pipe. One that nothing has set up has no limit.
    rings: BTreeMap<i64, Ring>,
    queues: BTreeMap<Route, Queue>,
    /// By receiver, the pipes of the tiles that it has popped and not freed, the oldest first.
    pub held: BTreeMap<Part, Vec<i64>>,
}

fn batch(ring: Ring) -> usize {
    if ring.slots <= 2 { ring.slots } else { ring.slots / 2 }
}

impl Queues {
    pub fn set_up(&mut self, pipe: i64, ring: Ring) {
        self.rings.insert(pipe, ring);
    }

    fn needs_report(&self, route: Route) -> bool {
        let pushed = self.queues.get(&route).map_or(0, |queue| queue.pushed);
        self.rings.get(&route.pipe).is_some_and(|ring| pushed >= ring.slots && pushed.is_multiple_of(batch(*ring)))
    }

    pub fn require_slot(&self, route: Route, tile: &Array) -> Result<()> {
        let Some(ring) = self.rings.get(&route.pipe) else { return Ok(()) };
        let size = numbers::byte_count(shape::count(&tile.shape), tile.data_type);
        if let Some(room) = ring.slot_bytes.filter(|room| size > *room) {
            return Err(Fault::invalid(format!("it pushes a tile of {size} bytes into a slot of {room}")));
        }
        if self.needs_report(route) && self.queues[&route].reports == 0 {
            let name = if route.receiver.is_none() { "tpush_to_aic" } else { "tpush_to_aiv" };
            let message =
                format!("deadlock: `pl.tile.{name}` waits for room in a ring of {}", counted(ring.slots, "slot"));
            return Err(Fault::new(Cause::Deadlock, message));
        }
        Ok(())
    }

    /// After [`Queues::require_slot`].
    pub fn push(&mut self, route: Route, tile: Array) {
        let used_reports = usize::from(self.needs_report(route));
        let queue = self.queues.entry(route).or_default();
        queue.reports -= used_reports;
        queue.pushed += 1;
        queue.tiles.push_back(tile);
    }

    pub fn has_tile(&self, route: Route) -> bool {
        self.queues.get(&route).is_some_and(|queue| !queue.tiles.is_empty())
    }

    pub fn pop(&mut self, route: Route) -> Option<Array> {
        let queue = self.queues.get_mut(&route)?;
        queue.popped += 1;
        queue.tiles.pop_front()
    }

    /// It reports if the last pop ended a batch, whichever tile is freed.
    pub fn free(&mut self, route: Route) {
        if let Some((queue, ring)) = self.queues.get_mut(&route).zip(self.rings.get(&route.pipe)) {
            queue.reports += usize::from(queue.popped.is_multiple_of(batch(*ring)));
        }
    }
}
