//! Which tiles must share a buffer, and which buffers must not share bytes.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::alias::{Graph, ValueSet, reversed, views};
use tilescope_ir::flow::{Flow, Point, Step, Storage, Tile, TileId};
use tilescope_ir::ops::{Aliasing, Op, UnaryFunction};
use tilescope_ir::{Function, Instruction, ValueId};
use tilescope_model::{Space, TILE_ALIGNMENT};

/// The views that are not all of their buffer, row by row.
pub(super) fn strided_views(function: &Function) -> ValueSet {
    let makes_strides = |instruction: &&Instruction| {
        matches!(instruction.op(), Some(Op::Slice(_) | Op::View(_) | Op::TransposeView(_)))
    };
    let further_views: Graph = views(function).into_iter().map(reversed).collect();
    further_views.reachable(function.body.walk().filter(makes_strides).filter_map(Instruction::result))
}

/// A position among [`Buffers::all`].
pub(super) type BufferId = usize;

#[derive(Default)]
pub(super) struct Buffer {
    /// `None` for what is no buffer: one that has been merged, or a tile in a ring.
    pub space: Option<Space>,
    pub bytes: u64,
    pub conflicts: FxHashSet<BufferId>,
    /// An operation reads one of these and writes this, or the reverse. They may start at one address, or lie apart.
    pub neighbours: FxHashSet<BufferId>,
}

pub(super) struct Buffers {
    /// At first there is one for each tile.
    pub all: Vec<Buffer>,
    merged_into: Vec<BufferId>,
    tiles: FxHashMap<ValueId, TileId>,
}

/// Whether the device lets the step's result overwrite this operand.
fn works_in_place(flow: &Flow, step: &Step, operand: TileId, strided: &ValueSet) -> bool {
    let (Some(op), &[result]) = (step.instruction.and_then(Instruction::op), &step.defines[..]) else { return false };
    let (from, to) = (&flow.tiles[operand], flow.tiles[result].ty);
    let is_allowed = match op {
        Op::Unary(unary) => !matches!(unary.function, UnaryFunction::Reciprocal | UnaryFunction::Rsqrt),
        Op::Binary(binary) => binary.kind.expand.is_none() || binary.rhs != from.value.into(),
        Op::Move(moved) => !moved.transpose,
        _ => matches!(op, Op::Ternary(_) | Op::Cast(_) | Op::FillPad(_)),
    };
    is_allowed
        && !strided.contains(&from.value)
        && from.ty.shape() == to.shape()
        && from.ty.data_type.bits() >= to.data_type.bits()
}

impl Buffers {
    pub fn of(function: &Function) -> Buffers {
        let flow = Flow::of(function);
        let own_buffer = |tile: &Tile| Buffer {
            space: tile.ty.space.filter(|_| tile.storage == Storage::Own),
            bytes: tile.ty.bytes().unwrap_or(u64::MAX).min(u64::MAX >> 16).next_multiple_of(TILE_ALIGNMENT),
            ..Buffer::default()
        };
        let mut buffers = Buffers {
            all: flow.tiles.iter().map(own_buffer).collect(),
            merged_into: (0..flow.tiles.len()).map(|tile| flow.root(tile)).collect(),
            tiles: flow.tiles.iter().enumerate().map(|(id, tile)| (tile.value, id)).collect(),
        };
        for step in &flow.steps {
            let tied = match step
                .instruction
                .and_then(|instruction| function.effects(instruction))
                .map(|effects| effects.result)
            {
                Some(Aliasing::Tied(operand)) => flow.tile_of(operand),
                _ => None,
            };
            for (new, old) in step.passes_on.iter().copied().chain(step.defines.first().copied().zip(tied)) {
                buffers.merge(buffers.find(old), buffers.find(new));
            }
        }
        buffers.add_conflicts(&flow);
        buffers
    }

    fn add_conflicts(&mut self, flow: &Flow) {
        let strided = strided_views(flow.function);
        let mut sweep = flow.liveness().sweep();
        let mut live = BTreeSet::new();
        for (id, step) in flow.steps.iter().enumerate() {
            for change in sweep.advance_to(Point::after(id)) {
                if change.is_live {
                    live.insert(change.tile);
                } else {
                    live.remove(&change.tile);
                }
            }
            // A tile that is only made holds nothing until something is written to it.
            for &changed in step.writes.iter().chain(step.defines.iter().filter(|tile| live.contains(tile))) {
                for &other in live.iter().chain(&step.writes) {
                    self.relate(changed, other, false);
                }
                for &operand in &step.reads {
                    let may_coincide = step.defines.contains(&changed) && works_in_place(flow, step, operand, &strided);
                    self.relate(changed, operand, may_coincide);
                }
            }
        }
    }

    fn relate(&mut self, first: BufferId, second: BufferId, may_coincide: bool) {
        let (first, second) = (self.find(first), self.find(second));
        if first == second {
            return;
        }
        for (own, other) in [(first, second), (second, first)] {
            let buffer = &mut self.all[own];
            (if may_coincide { &mut buffer.neighbours } else { &mut buffer.conflicts }).insert(other);
        }
    }

    fn find(&self, mut buffer: BufferId) -> BufferId {
        while self.merged_into[buffer] != buffer {
            buffer = self.merged_into[buffer];
        }
        buffer
    }

    /// The buffer that a tile lies in.
    pub fn holding(&self, tile: ValueId) -> Option<BufferId> {
        Some(self.find(*self.tiles.get(&tile)?)).filter(|buffer| self.all[*buffer].space.is_some())
    }

    pub fn merge(&mut self, first: BufferId, second: BufferId) {
        if first == second {
            return;
        }
        let (kept, merged) = (first.min(second), first.max(second));
        let gone = std::mem::take(&mut self.all[merged]);
        self.merged_into[merged] = kept;
        self.all[kept].bytes = self.all[kept].bytes.max(gone.bytes);
        gone.conflicts.into_iter().for_each(|other| self.relate(kept, other, false));
        gone.neighbours.into_iter().for_each(|other| self.relate(kept, other, true));
    }
}
