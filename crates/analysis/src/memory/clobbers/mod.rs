//! Statements that overwrite bytes which a later one still reads as the old value.
//!
//! Liveness knows only whole tiles, so it can name *suspects*: writes into the bytes of a live tile. This one is harmless:
//!
//! ```text
//! for i in pl.range(8):
//!     row = slice(pool, [1, 512], [i, 0])
//!     scaled = muls(row, 2.0)              # It lies in row 0 of `pool`, which no later trip reads.
//! ```
//!
//! So each suspect's bytes are then followed forward, trip by trip, to see whether they are really read again.

mod accesses;
mod suspects;
mod tracing;

use tilescope_ir::flow::{Flow, Liveness};

use super::layout::Layout;
use super::region::Region;
use crate::space_map::Clobber;

#[derive(Default)]
pub(super) struct Clobbers {
    pub certain: Vec<Clobber>,
    /// Whether these do harm depends on an offset that is known only when the kernel runs.
    pub possible: Vec<Clobber>,
    /// Whether the search ran out of its budget, so that there may be more.
    pub is_incomplete: bool,
}

pub(super) fn find(flow: &Flow, liveness: &Liveness, layout: &Layout, regions: &[Option<Region>]) -> Clobbers {
    let (suspects, has_more) = suspects::find(flow, liveness, regions);
    if suspects.is_empty() {
        return Clobbers { is_incomplete: has_more, ..Clobbers::default() };
    }
    let trace = |unrolls| tracing::trace(flow, liveness, layout, regions, &suspects, unrolls);
    let mut clobbers = trace(true);
    if clobbers.is_incomplete {
        clobbers = trace(false);
    }
    clobbers.is_incomplete |= has_more;
    clobbers
}
