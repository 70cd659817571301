//! Which bytes each of a function's tiles lies in.

use rustc_hash::FxHashMap;
use tilescope_ir::addresses::{MAX_ADDRESS, Ring, Rings};
use tilescope_ir::flow::{Flow, Storage, TileId};
use tilescope_ir::ops::{Allocate, Op};
use tilescope_ir::{ArrayType, Expr, Function, MemRef, ScalarOp};
use tilescope_model::{Space, TILE_ALIGNMENT};

use super::region::Region;
use super::scalars::Scalars;
use crate::space_map::Reserved;

pub(super) struct Layout<'a> {
    pub ring_space: Space,
    pub reserved: Vec<Reserved>,
    /// What to add to an offset to get an address, and the base's size.
    bases: FxHashMap<&'a str, (u64, u64)>,
}

fn buffers<'a>(flow: &Flow<'a>) -> impl Iterator<Item = (Space, &'a MemRef)> {
    flow.definitions.iter().filter_map(|definition| Some((definition.ty.space?, definition.ty.memref.as_deref()?)))
}

/// `None` unless it is a constant that is not negative.
fn byte_count(expression: &Expr) -> Option<u64> {
    expression.count().map(|count| (count as u64).min(MAX_ADDRESS))
}

/// A base that the function's body allocates.
struct Declaration {
    position: usize,
    size: u64,
}

fn declarations(function: &Function) -> FxHashMap<&str, Declaration> {
    let mut declared = FxHashMap::default();
    for instruction in function.body.walk() {
        if let Some(Op::Allocate(Allocate { size: Some(size), .. })) = instruction.op()
            && let Some(base) = instruction.result()
        {
            let declaration = Declaration { position: declared.len(), size: byte_count(size).unwrap_or(0) };
            declared.insert(function.name_of(base), declaration);
        }
    }
    declared
}

impl<'a> Layout<'a> {
    pub fn new(flow: &Flow<'a>, has_addresses: bool) -> Layout<'a> {
        let rings = Rings::of(flow.function);
        let (ring_space, ring_end) = (rings.space, rings.first_free());
        let reserved = Vec::from_iter(rings.all.into_iter().map(|Ring { name, bytes, line }| Reserved {
            name: name.unwrap_or("reserved").into(),
            offset: bytes.start,
            size: bytes.end - bytes.start,
            line,
        }));
        let declared = declarations(flow.function);
        let mut found: Vec<_> = buffers(flow).collect();
        let mut sizes = FxHashMap::<&str, u64>::default();
        for (_, memref) in &found {
            let start = if has_addresses { 0 } else { byte_count(&memref.offset).unwrap_or(0) };
            let declared_size = declared.get(&memref.base[..]).map_or(0, |base| base.size);
            let size = sizes.entry(&memref.base).or_insert(declared_size);
            *size = (*size).max(start.saturating_add(memref.size)).min(MAX_ADDRESS);
        }
        found.sort_by_key(|(_, memref)| declared.get(&memref.base[..]).map_or(usize::MAX, |base| base.position));
        let mut bases = FxHashMap::default();
        let mut ends = FxHashMap::from_iter([(ring_space, ring_end)]);
        for (space, memref) in found {
            bases.entry(&memref.base[..]).or_insert_with(|| {
                let (end, size) = (ends.entry(space).or_insert(0), sizes[&memref.base[..]]);
                let start = std::mem::replace(end, (*end + size).next_multiple_of(TILE_ALIGNMENT));
                (if has_addresses && space != Space::Ddr { 0 } else { start }, size)
            });
        }
        Layout { ring_space, reserved, bases }
    }

    /// A MemRef's address and size. One in a slot that is chosen as the kernel runs stands for its whole base.
    pub fn extent(&self, memref: &MemRef) -> (u64, u64) {
        let (shift, base_size) = self.bases.get(&memref.base[..]).copied().unwrap_or_default();
        let (offset, size) = match (&memref.offset, byte_count(&memref.offset)) {
            (_, Some(offset)) => (offset, memref.size),
            (Expr::Binary(ScalarOp::Add, sides), _) => (byte_count(&sides[0]).unwrap_or(0), base_size),
            _ => (0, base_size),
        };
        (shift + offset, size.min(MAX_ADDRESS))
    }

    /// The bytes of a tile's own elements. Old compilers gave some MemRefs the size 0.
    pub fn used_bytes(tile: &ArrayType) -> u64 {
        let size = tile.memref.as_ref().map(|memref| memref.size).filter(|&size| size > 0);
        tile.bytes().into_iter().chain(size).min().unwrap_or(0).min(MAX_ADDRESS)
    }

    /// For each tile, whatever the loop counters are; `None` where that is not known.
    pub fn regions(&self, flow: &Flow) -> Vec<Option<Region>> {
        let no_scalars = Scalars::default();
        let mut regions = Vec::new();
        for tile in 0..flow.tiles.len() {
            regions.push(self.region(flow, tile, &regions, &no_scalars));
        }
        regions
    }

    /// Where a tile lies, given where the `older` ones do.
    pub fn region(&self, flow: &Flow, id: TileId, older: &[Option<Region>], scalars: &Scalars) -> Option<Region> {
        let tile = &flow.tiles[id];
        match tile.storage {
            Storage::Own => {
                let memref = tile.ty.memref.as_ref()?;
                if memref.offset.count().is_none() || memref.size == 0 {
                    return None;
                }
                Some(Region::contiguous(tile.ty.space?, self.extent(memref).0, Layout::used_bytes(tile.ty)))
            }
            Storage::Ring => None,
            Storage::SameAs(same) => older[same],
            Storage::Within(whole) => {
                let slice = flow.steps[flow.definitions[tile.definition].step].instruction?;
                let window = flow.function.effects(slice)?.window?;
                Some(older[whole]?.window(flow.tiles[whole].ty, &window, scalars))
            }
        }
    }
}
