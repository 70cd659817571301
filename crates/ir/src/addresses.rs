//! Where a function's buffers and the rings of its queues lie in a core's memory.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tilescope_model::{Space, TILE_ALIGNMENT};

use crate::ops::Op;
use crate::{Function, FunctionKind};

/// Far above any chip's memory. It keeps sums of a damaged file's numbers from overflowing.
pub const MAX_ADDRESS: u64 = 1 << 40;

/// The lowest offset in each base. It is `None` if an offset is not a constant.
pub fn lowest_offsets(function: &Function) -> FxHashMap<&str, Option<u64>> {
    let mut lowest = FxHashMap::<&str, Option<u64>>::default();
    for array in function.values.iter().filter_map(|value| value.ty.as_array()) {
        let Some(memref) = array.space.and(array.memref.as_deref()) else { continue };
        let offset = memref.offset.count().map(|offset| offset as u64);
        lowest.entry(&memref.base).and_modify(|lowest| *lowest = offset.min(*lowest)).or_insert(offset);
    }
    lowest
}

/// Until the addresses are chosen, each base starts at 0.
pub fn has_addresses(function: &Function) -> bool {
    // A buffer of Buffer IR has a MemRef only if it has an address.
    lowest_offsets(function).values().any(|&offset| offset > Some(0) || function.attributes.has_buffer_ir)
}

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
