//! Which tiles must share a buffer, and which buffers must not share bytes.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::flow::{Flow, Point, Step, Storage, ValueId};
use tilescope_ir::operations::{Family, Meaning, Unary};
use tilescope_ir::{Call, Function, Statement};
use tilescope_model::Space;

use crate::links::{NameSet, reversed, spread, views};

pub(super) const ALIGNMENT: u64 = 32;

/// The operand whose buffer the result takes over.
pub(super) fn tied_operand(call: &Call) -> Option<&str> {
    call.operand_name(if call.family()? == Family::Accumulate { "acc" } else { "target" })
}

/// The views that are not all of their buffer, row by row.
pub(super) fn scattered(function: &Function) -> NameSet {
    let scatters = |it: &&Statement| {
        matches!(it.call().and_then(Call::meaning), Some(Meaning::Slice | Meaning::View | Meaning::TransposeView))
    };
    spread(function.statements().filter(scatters).flat_map(Statement::names_bound), views(function).map(reversed))
}

#[derive(Default)]
pub(super) struct Buffer {
    /// `None` for what is no buffer: one that has been merged, or a tile in a ring.
    pub space: Option<Space>,
    pub bytes: u64,
    pub conflicts: FxHashSet<usize>,
    /// An operation reads one of these and writes this, or the reverse. They may start at one address, or lie apart.
    pub neighbours: FxHashSet<usize>,
}

pub(super) struct Buffers {
    pub all: Vec<Buffer>,
    merged_into: Vec<usize>,
    values: FxHashMap<String, ValueId>,
}

/// Whether the device lets the step's result overwrite this operand.
fn works_in_place(flow: &Flow, step: &Step, operand: ValueId, scattered: &NameSet) -> bool {
    let (Some(call), &[result]) = (step.statement.and_then(Statement::call), &step.defines[..]) else { return false };
    let (from, to) = (&flow.values[operand], flow.values[result].tile);
    let is_allowed = match call.meaning() {
        Some(Meaning::Map(function)) => !matches!(function, Unary::Reciprocal | Unary::Rsqrt),
        Some(Meaning::Expand(..)) => call.operand_name("rhs") != Some(from.name),
        Some(Meaning::Move) => call.operand("transpose").is_none(),
        other => matches!(other, Some(Meaning::Zip(_) | Meaning::Chain(_) | Meaning::Cast | Meaning::FillPad)),
    };
    is_allowed
        && !scattered.contains(from.name)
        && from.tile.shape == to.shape
        && from.tile.data_type.bits() >= to.data_type.bits()
}

impl Buffers {
    pub fn of(function: &Function) -> Buffers {
        let (flow, scattered) = (Flow::of(function), scattered(function));
        let own = |it: &tilescope_ir::flow::Value| Buffer {
            space: it.tile.space.filter(|_| it.storage == Storage::Own),
            bytes: it.tile.bytes().unwrap_or(u64::MAX >> 16).next_multiple_of(ALIGNMENT),
            ..Buffer::default()
        };
        let mut buffers = Buffers {
            all: flow.values.iter().map(own).collect(),
            merged_into: (0..flow.values.len()).map(|it| flow.root(it)).collect(),
            values: flow.values.iter().enumerate().map(|(at, it)| (it.name.to_owned(), at)).collect(),
        };
        for step in &flow.steps {
            let tied = step
                .statement
                .and_then(Statement::call)
                .and_then(tied_operand)
                .and_then(|it| buffers.values.get(it).copied());
            for (new, old) in step.passes_on.iter().copied().chain(step.defines.first().copied().zip(tied)) {
                buffers.merge(buffers.find(old), buffers.find(new));
            }
        }
        let liveness = flow.liveness();
        let mut sweep = liveness.sweep();
        let mut live = BTreeSet::new();
        for (id, step) in flow.steps.iter().enumerate() {
            for change in sweep.advance_to(Point::after(id)) {
                if change.is_live {
                    live.insert(change.value);
                } else {
                    live.remove(&change.value);
                }
            }
            // A tile that is only made holds nothing until something is written to it.
            for &changed in step.writes.iter().chain(step.defines.iter().filter(|it| live.contains(it))) {
                live.iter().chain(&step.writes).for_each(|&other| buffers.relate(changed, other, false));
                for &operand in &step.reads {
                    buffers.relate(
                        changed,
                        operand,
                        step.defines.contains(&changed) && works_in_place(&flow, step, operand, &scattered),
                    );
                }
            }
        }
        buffers
    }

    fn relate(&mut self, a: ValueId, b: ValueId, may_coincide: bool) {
        let (a, b) = (self.find(a), self.find(b));
        for (own, other) in [(a, b), (b, a)].into_iter().filter(|_| a != b) {
            let buffer = &mut self.all[own];
            (if may_coincide { &mut buffer.neighbours } else { &mut buffer.conflicts }).insert(other);
        }
    }

    fn find(&self, mut value: ValueId) -> usize {
        while self.merged_into[value] != value {
            value = self.merged_into[value];
        }
        value
    }

    /// The buffer that a tile lies in.
    pub fn holding(&self, name: &str) -> Option<usize> {
        Some(self.find(*self.values.get(name)?)).filter(|it| self.all[*it].space.is_some())
    }

    pub fn merge(&mut self, a: usize, b: usize) {
        if a != b {
            let (kept, gone) = (a.min(b), std::mem::take(&mut self.all[a.max(b)]));
            self.merged_into[a.max(b)] = kept;
            self.all[kept].bytes = self.all[kept].bytes.max(gone.bytes);
            gone.conflicts.into_iter().for_each(|it| self.relate(kept, it, false));
            gone.neighbours.into_iter().for_each(|it| self.relate(kept, it, true));
        }
    }
}
