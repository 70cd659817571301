//! Which bytes each of a function's tiles lies in.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tilescope_ir::flow::{Flow, Storage, ValueId};
use tilescope_ir::{BinaryOperator, Expression, Function, FunctionKind, MemRef, Shaped, Statement, keyword};
use tilescope_model::Space;
use ts_rs::TS;

use super::region::Region;
use super::scalars::Scalars;

const ALIGNMENT: u64 = 32;
/// Far above any chip's memory. It keeps sums of a damaged file's numbers from overflowing.
const LARGEST: u64 = 1 << 40;

/// A queue's ring.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Reserved {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    pub line: u32,
}

pub(super) struct Layout<'a> {
    pub ring_space: Space,
    pub reserved: Vec<Reserved>,
    /// What to add to an offset to get an address, and the base's size.
    bases: FxHashMap<&'a str, (u64, u64)>,
}

fn buffers<'a>(flow: &Flow<'a>) -> impl Iterator<Item = (Space, &'a MemRef)> {
    flow.definitions.iter().filter_map(|it| Some((it.tile.space?, it.tile.memref.as_ref()?)))
}

pub(super) fn has_addresses(function: &Function) -> bool {
    let mut lowest = FxHashMap::default();
    for (_, memref) in buffers(&Flow::of(function)) {
        let offset = memref.offset.count().unwrap_or(0);
        lowest.entry(&memref.base).and_modify(|it: &mut u64| *it = offset.min(*it)).or_insert(offset);
    }
    lowest.values().any(|&offset| offset > 0)
}

impl<'a> Layout<'a> {
    pub fn new(function: &'a Function, flow: &Flow<'a>, has_addresses: bool) -> Layout<'a> {
        let ring_space = if function.kind == FunctionKind::Aic { Space::Mat } else { Space::Vec };
        let (mut reserved, mut ring_end, mut declared) = (Vec::new(), 0, FxHashMap::default());
        for (statement, call) in function.statements().filter_map(|it| Some((it, it.call()?))) {
            let number = |name| keyword(&call.keywords, name).and_then(Expression::count).map(|it| it.min(LARGEST));
            match (call.operation_name(), statement.targets().first(), number("size")) {
                (Some("reserve_buffer"), _, Some(size)) => {
                    let name =
                        keyword(&call.keywords, "name").and_then(Expression::as_text).unwrap_or("reserved").into();
                    let offset = number("base").unwrap_or(ring_end);
                    ring_end = ring_end.max((offset + size).next_multiple_of(ALIGNMENT));
                    reserved.push(Reserved { name, offset, size, line: statement.lines.first });
                }
                (Some("alloc"), Some(base), _) if call.arguments.len() == 2 => {
                    declared.insert(&base.name[..], (declared.len(), call.arguments[1].count().unwrap_or(0)));
                }
                _ => {}
            }
        }
        let mut found: Vec<_> = buffers(flow).collect();
        let mut sizes = FxHashMap::<&str, u64>::default();
        for (_, memref) in &found {
            let start = if has_addresses { 0 } else { memref.offset.count().unwrap_or(0) };
            let size = sizes.entry(&memref.base).or_insert(declared.get(&memref.base[..]).map_or(0, |it| it.1));
            *size = (*size).max(start.saturating_add(memref.size)).min(LARGEST);
        }
        found.sort_by_key(|(_, memref)| declared.get(&memref.base[..]).map_or(usize::MAX, |it| it.0));
        let (mut bases, mut ends) = (FxHashMap::default(), FxHashMap::from_iter([(ring_space, ring_end)]));
        for (space, memref) in found {
            bases.entry(&memref.base[..]).or_insert_with(|| {
                let (end, size) = (ends.entry(space).or_insert(0), sizes[&memref.base[..]]);
                let start = std::mem::replace(end, (*end + size).next_multiple_of(ALIGNMENT));
                (if has_addresses && space != Space::Ddr { 0 } else { start }, size)
            });
        }
        Layout { ring_space, reserved, bases }
    }

    /// A MemRef's address and size. One in a slot that is chosen as the kernel runs stands for its whole base.
    pub fn extent(&self, memref: &MemRef) -> (u64, u64) {
        let (shift, base_size) = self.bases.get(&memref.base[..]).copied().unwrap_or_default();
        let (offset, size) = match (&memref.offset, memref.offset.count()) {
            (_, Some(offset)) => (offset, memref.size),
            (Expression::Binary(BinaryOperator::Add, sides), _) => (sides[0].count().unwrap_or(0), base_size),
            _ => (0, base_size),
        };
        (shift + offset.min(LARGEST), size.min(LARGEST))
    }

    /// The bytes of a tile's own elements. Old compilers gave some MemRefs the size 0.
    pub fn used_bytes(tile: &Shaped) -> u64 {
        let size = tile.memref.as_ref().map(|memref| memref.size).filter(|&size| size > 0);
        tile.bytes().into_iter().chain(size).min().unwrap_or(0).min(LARGEST)
    }

    /// For each value, whatever the loop counters are; `None` where that is not known.
    pub fn regions(&self, flow: &Flow) -> Vec<Option<Region>> {
        let no_scalars = Scalars::default();
        let mut regions = Vec::new();
        for value in 0..flow.values.len() {
            regions.push(self.region(flow, value, &regions, &no_scalars));
        }
        regions
    }

    /// Where a value lies, given where the `older` ones do.
    pub fn region(&self, flow: &Flow, id: ValueId, older: &[Option<Region>], scalars: &Scalars) -> Option<Region> {
        let value = &flow.values[id];
        match value.storage {
            Storage::Own => {
                let memref = value.tile.memref.as_ref()?;
                if memref.offset.count().is_none() || memref.size == 0 {
                    return None;
                }
                Some(Region::contiguous(value.tile.space?, self.extent(memref).0, Layout::used_bytes(value.tile)))
            }
            Storage::Ring => None,
            Storage::SameAs(same) => older[same],
            Storage::Within(whole) => {
                let slice = flow.steps[flow.definitions[value.definition].step].statement.and_then(Statement::call);
                let offsets = slice.and_then(|call| scalars.offsets(call.arguments.get(2)?.as_items()?));
                Some(older[whole]?.window(flow.values[whole].tile, offsets.as_deref(), value.tile.extents().as_deref()))
            }
        }
    }
}
