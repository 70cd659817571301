//! Writes into the bytes of a tile that is still live.

use std::collections::{BTreeMap, BTreeSet};

use tilescope_ir::flow::{Flow, Liveness, Point, Step, StepId, TileId};
use tilescope_ir::ops::Op;
use tilescope_model::Space;

use crate::memory::region::Region;

/// A sound plan has a handful. A plan that puts every tile at one address has a suspect for each pair of them.
const MAX_SUSPECTS: usize = 2_000;

#[derive(Clone, Copy)]
pub(super) struct Suspect {
    pub step: StepId,
    pub written: TileId,
    pub victim: TileId,
}

/// The suspects in the order of their steps, and whether there are more than these.
pub(super) fn find(flow: &Flow, liveness: &Liveness, regions: &[Option<Region>]) -> (Vec<Suspect>, bool) {
    // Tensors are references, and are meant to be written through.
    let on_chip = |tile: TileId| regions[tile].filter(|region| region.space != Space::Ddr);
    let mut suspects = Vec::new();
    let mut live = LiveTiles::default();
    let mut sweep = liveness.sweep();
    for (id, step) in flow.steps.iter().enumerate() {
        for change in sweep.advance_to(Point::after(id)) {
            if let Some(region) = on_chip(change.tile) {
                live.set(change.tile, region, change.is_live);
            }
        }
        for &written in &step.writes {
            let Some(region) = on_chip(written) else { continue };
            if !liveness.is_reached[id] || is_idle(flow, step, written, regions) {
                continue;
            }
            for victim in live.near(region) {
                let is_updated = step.updates.iter().any(|&updated| flow.root(updated) == flow.root(victim));
                let overlaps = regions[victim].is_some_and(|other| region.start < other.end());
                if !overlaps || is_updated || step.binds(victim) {
                    continue;
                }
                if suspects.len() == MAX_SUSPECTS {
                    return (suspects, true);
                }
                suspects.push(Suspect { step: id, written, victim });
            }
        }
    }
    (suspects, false)
}

/// Whether writing this tile leaves every byte as it was.
fn is_idle(flow: &Flow, step: &Step, written: TileId, regions: &[Option<Region>]) -> bool {
    let is_move = matches!(step.instruction.and_then(|instruction| instruction.op()), Some(Op::Move(_)));
    let is_onto_itself = is_move && step.reads.first().is_some_and(|&source| regions[source] == regions[written]);
    is_onto_itself || flow.tiles[written].ty.dimensions.iter().any(|dimension| dimension.valid().is(0))
}

/// Tiles by their space and their size, rounded up to a power of two; and then by their address.
#[derive(Default)]
struct LiveTiles(BTreeMap<(Space, u64), BTreeSet<(u64, TileId)>>);

impl LiveTiles {
    fn set(&mut self, tile: TileId, region: Region, is_live: bool) {
        let size_class = (region.end() - region.start).next_power_of_two();
        let tiles = self.0.entry((region.space, size_class)).or_default();
        if is_live {
            tiles.insert((region.start, tile));
        } else {
            tiles.remove(&(region.start, tile));
        }
    }

    /// Those that start before the region ends, and near enough that they may reach it.
    fn near(&self, region: Region) -> impl Iterator<Item = TileId> {
        let classes = self.0.range((region.space, 0)..=(region.space, u64::MAX));
        classes.flat_map(move |(&(_, size_class), tiles)| {
            tiles.range((region.start.saturating_sub(size_class), 0)..(region.end(), 0)).map(|&(_, tile)| tile)
        })
    }
}
