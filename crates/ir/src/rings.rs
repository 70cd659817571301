//! Where the rings of a function's queues lie in a core's memory.

use std::ops::Range;

use tilescope_model::{Space, TILE_ALIGNMENT};

use crate::ops::Op;
use crate::{Function, FunctionKind};

/// Far above any chip's memory. It keeps sums of a damaged file's numbers from overflowing.
pub const MAX_ADDRESS: u64 = 1 << 40;

pub struct Ring<'f> {
    pub name: Option<&'f str>,
    pub bytes: Range<u64>,
    pub line: u32,
}

pub struct Rings<'f> {
    pub space: Space,
    pub all: Vec<Ring<'f>>,
    /// The first address that is free for tiles.
    pub end: u64,
}

impl<'f> Rings<'f> {
    /// A ring with no address lies after those before it.
    pub fn of(function: &'f Function) -> Rings<'f> {
        let space = if function.kind == FunctionKind::Aic { Space::Mat } else { Space::Vec };
        let mut rings = Rings { space, all: Vec::new(), end: 0 };
        let bytes = |count: i64| u64::try_from(count).ok().map(|count| count.min(MAX_ADDRESS));
        for instruction in function.body.walk() {
            let Some(Op::ReserveBuffer(ring)) = instruction.op() else { continue };
            let Some(size) = bytes(ring.size) else { continue };
            let start = ring.base.and_then(bytes).unwrap_or(rings.end);
            rings.end = rings.end.max((start + size).next_multiple_of(TILE_ALIGNMENT));
            rings.all.push(Ring {
                name: ring.name.as_deref(),
                bytes: start..start + size,
                line: instruction.span.lines.first,
            });
        }
        rings
    }
}
