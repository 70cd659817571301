//! Where a function's buffers and the rings of its queues lie in a core's memory.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tilescope_model::{Space, TILE_ALIGNMENT};

use crate::ops::Op;
use crate::{Function, FunctionKind, MemRef};

/// Far above any chip's memory. It keeps sums of a damaged file's numbers from overflowing.
pub const MAX_ADDRESS: u64 = 1 << 40;

fn memrefs(function: &Function) -> impl Iterator<Item = &MemRef> {
    let arrays = function.values.iter().filter_map(|value| value.ty.as_array());
    arrays.filter_map(|array| array.space.and(array.memref.as_deref()))
}

/// The lowest constant offset in each base.
pub fn lowest_offsets(function: &Function) -> FxHashMap<&str, u64> {
    let mut lowest = FxHashMap::<&str, u64>::default();
    for memref in memrefs(function) {
        let Some(offset) = memref.offset.count().map(|offset| offset as u64) else { continue };
        lowest.entry(&memref.base).and_modify(|lowest| *lowest = offset.min(*lowest)).or_insert(offset);
    }
    lowest
}

/// Until the addresses are chosen, each base starts at 0.
pub fn has_addresses(function: &Function) -> bool {
    // A buffer of Buffer IR has a MemRef only if it has an address.
    if function.attributes.has_buffer_ir {
        return memrefs(function).next().is_some();
    }
    let mut lowest = lowest_offsets(function);
    // An offset that varies may be 0.
    for memref in memrefs(function).filter(|memref| memref.offset.count().is_none()) {
        lowest.remove(&memref.base[..]);
    }
    lowest.values().any(|&offset| offset > 0)
}

pub struct Ring<'f> {
    pub name: Option<&'f str>,
    pub bytes: Range<u64>,
    pub line: u32,
}

pub struct Rings<'f> {
    pub space: Space,
    pub all: Vec<Ring<'f>>,
    /// The first address after them all.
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
            let start = ring.base.and_then(bytes).unwrap_or(rings.first_free());
            rings.end = rings.end.max(start + size);
            rings.all.push(Ring {
                name: ring.name.as_deref(),
                bytes: start..start + size,
                line: instruction.span.lines.first,
            });
        }
        rings
    }

    /// Where the next ring or the first tile can lie.
    pub fn first_free(&self) -> u64 {
        self.end.next_multiple_of(TILE_ALIGNMENT)
    }
}
