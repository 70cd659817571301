//! Lays each space's bases end to end, above the ring, and checks that they fit.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use tilescope_ir::addresses::{MAX_ADDRESS, Rings, lowest_offsets};

use rustc_hash::FxHashMap;
use tilescope_ir::ops::{Allocate, Op};
use tilescope_ir::{Function, Instruction, Type};
use tilescope_model::wording::grouped;
use tilescope_model::{Platform, Space, TILE_ALIGNMENT};

use crate::refusal::{Refusal, Result};

/// The bytes in which what is popped lies.
pub(crate) fn ring_of(function: &Function) -> (Space, Range<u64>) {
    let rings = Rings::of(function);
    let largest = rings.all.into_iter().map(|ring| ring.bytes).min_by_key(|bytes| Reverse(bytes.end - bytes.start));
    (rings.space, largest.unwrap_or_default())
}

/// The address of each base, and the bytes that each space needs. A base that is not `placed` follows those before it.
fn laid_out(function: &Function, placed: &FxHashMap<&str, u64>) -> (FxHashMap<String, u64>, BTreeMap<Space, u64>) {
    let rings = Rings::of(function);
    let (mut starts, mut ends) = (FxHashMap::default(), BTreeMap::from([(rings.space, rings.end)]));
    for instruction in &function.body.instructions {
        if let (Some(Op::Allocate(Allocate { memory_space: Some(space), size: Some(size) })), Some(base)) =
            (instruction.op(), instruction.result())
        {
            let (name, end) = (function.name_of(base), ends.entry(*space).or_default());
            let start = placed.get(name).copied().unwrap_or(end.next_multiple_of(TILE_ALIGNMENT));
            starts.insert(name.to_owned(), start);
            *end = start.saturating_add(size.count().unwrap_or(0) as u64).max(*end).min(MAX_ADDRESS);
        }
    }
    ends.retain(|_, bytes| *bytes > 0);
    (starts, ends)
}

/// What a function of the last snapshot needs of each space. The plan may be PyPTO's.
pub fn peak_bytes(function: &Function) -> BTreeMap<Space, u64> {
    laid_out(function, &lowest_offsets(function)).1
}

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let (starts, ends) = laid_out(function, &FxHashMap::default());
    for value in Vec::from_iter(function.body.walk().flat_map(Instruction::definitions)) {
        if let Type::Array(tile) = &mut function.values[value.index()].ty
            && let Some(memref) = &mut tile.memref
        {
            memref.offset = memref.offset.clone() + starts.get(&memref.base).map_or(0, |start| *start as i64);
        }
    }
    for (space, needed) in ends {
        let room = platform.capacity(space).unwrap_or(0);
        if needed <= room {
            continue;
        }
        let (name, platform) = (&function.name, platform.as_str());
        let refusal = Refusal::new(format!(
            "`{name}` needs {} bytes of {}, and {platform} has {}",
            grouped(needed),
            space.as_str(),
            grouped(room)
        ));
        // The place is that of the first tile that does not fit.
        let end_of = |instruction: &Instruction| {
            let memref =
                function.tile(instruction.result()?).filter(|tile| tile.space == Some(space))?.memref.as_ref()?;
            Some(memref.offset.count()? as u64 + memref.size)
        };
        let first = function.body.walk().find(|instruction| end_of(instruction) > Some(room));
        return Err(refusal.at(first.map_or(&function.span, |instruction| &instruction.span)));
    }
    Ok(())
}
