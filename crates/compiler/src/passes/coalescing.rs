//! Drops each copy within one space whose two sides can share a buffer.

use tilescope_ir::ops::Op;
use tilescope_ir::{Function, Instruction};
use tilescope_model::Platform;

use super::builder::{IrBuilder, Rewrite};
use super::interference::{Buffers, strided_views};
use crate::refusal::Result;

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let (buffers, strided) = (Buffers::of(function), strided_views(function));
    Coalescer { builder: IrBuilder::new(function, platform), buffers, strided }.rewrite_body()
}

struct Coalescer<'f> {
    builder: IrBuilder<'f>,
    buffers: Buffers,
    strided: tilescope_ir::alias::ValueSet,
}

impl<'f> Rewrite<'f> for Coalescer<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        let (Some(Op::Move(moved)), Some(copy)) = (instruction.op(), instruction.result()) else {
            return self.keep(instruction);
        };
        let [old, new] = [moved.input, copy]
            .map(|tile| self.builder.function.tile(tile).map(|tile| (tile.space, tile.data_type, tile.shape())));
        let is_plain =
            old == new && !moved.transpose && instruction.valid_limit.is_none() && !self.strided.contains(&moved.input);
        match self.buffers.holding(moved.input).zip(self.buffers.holding(copy)) {
            Some((from, to)) if is_plain && !self.buffers.all[to].conflicts.contains(&from) => {
                self.buffers.merge(from, to);
                self.builder.replace(&[copy], [moved.input.into()]);
                Ok(())
            }
            _ => self.keep(instruction),
        }
    }
}
