//! In memory a yield moves nothing, so all that a carry stands for must lie in one buffer. Copies make that safe,
//! whatever the loop does; those that turn out needless go in the next pass.
//!
//! ```text
//! older, newer = yield(newer, sum)   →   a = move(newer); b = move(sum)     all are read,
//!                                        c = move(a); d = move(b)           before any is overwritten
//!                                        older, newer = yield(c, d)
//! ```
//!
//! An operand that is overwritten by its result, and a tile that must leave a queue's ring, are copied too.

use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{Aliasing, Move, Op};
use tilescope_ir::{Expr, Function, Instruction, Kind, ValueId};
use tilescope_model::Platform;

use super::builder::{IrBuilder, Rewrite};
use super::interference::strided_views;
use crate::refusal::Result;

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let original = function.clone();
    let (strided, stay_in_ring) = (strided_views(function), short_lived_pops(function));
    Copier { builder: IrBuilder::new(function, platform), aliases: Aliases::of(&original), strided, stay_in_ring }
        .rewrite_body()
}

fn is_pop(instruction: &Instruction) -> bool {
    matches!(instruction.op(), Some(Op::Pop(_)))
}

/// The popped tiles that are only read, and only before the next pop.
fn short_lived_pops(function: &Function) -> ValueSet {
    let uses = function.body.count_uses();
    let mut short_lived = ValueSet::default();
    for block in function.body.all_blocks() {
        for (position, pop) in block.instructions.iter().enumerate().filter(|(_, instruction)| is_pop(instruction)) {
            let Some(tile) = pop.result() else { continue };
            let mut reads = 0;
            for later in block.instructions[position + 1..].iter().take_while(|later| !is_pop(later)) {
                let Some(effects) = function.effects(later) else { break };
                if effects.result.shared() != Some(tile) && effects.result != Aliasing::Tied(tile) {
                    reads += later.uses().iter().filter(|used| **used == tile).count();
                }
            }
            short_lived.extend((reads == uses.get(&tile).copied().unwrap_or(0)).then_some(tile));
        }
    }
    short_lived
}

struct Copier<'f> {
    builder: IrBuilder<'f>,
    aliases: Aliases<'f>,
    strided: ValueSet,
    stay_in_ring: ValueSet,
}

impl Copier<'_> {
    fn copy(&mut self, value: ValueId) -> Result<ValueId> {
        self.builder.space(value).map_or(Ok(value), |space| self.builder.moved(value, space, "copy"))
    }

    fn leave_ring(&mut self, mut pop: Instruction, tile: ValueId) {
        let Some(target_memory) = self.builder.space(tile) else { return self.builder.push(pop) };
        let input = self.builder.copy_value(None, tile);
        self.builder.function.values[input.index()].name = self.builder.name_after(tile, "ring");
        pop.results = vec![input];
        self.builder.push(pop);
        self.builder.add(Kind::Op(Move { input, target_memory, transpose: false }.into()), vec![tile]);
    }

    /// The operand that cannot be used where it lies.
    fn in_the_way<'o>(&self, op: &'o mut Op, result: Option<ValueId>) -> Option<&'o mut ValueId> {
        let long_axes = |value: ValueId| {
            let array = self.builder.function.array(value)?;
            Some(Vec::from_iter(array.shape().into_iter().filter(|extent| !extent.is(1))))
        };
        let needs_packed_rows =
            |input: ValueId| self.strided.contains(&input) && result.and_then(long_axes) != long_axes(input);
        match op {
            Op::Assemble(assemble) => {
                if result.is_some() && !assemble.atomic.0 {
                    return Some(&mut assemble.target);
                }
                let is_apart =
                    self.aliases.origins([assemble.source]).is_disjoint(&self.aliases.origins([assemble.target]));
                (!is_apart).then_some(&mut assemble.source)
            }
            Op::Matmul(product) if result.is_some() => product.acc.as_mut(),
            Op::Reshape(reshape) if needs_packed_rows(reshape.input) => Some(&mut reshape.input),
            Op::View(view) if view.shape.is_some() && needs_packed_rows(view.input) => Some(&mut view.input),
            Op::Reinterpret(view) if self.strided.contains(&view.input) && view.shape.is_some() => {
                Some(&mut view.input)
            }
            _ => None,
        }
    }
}

impl<'f> Rewrite<'f> for Copier<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn hand_on(&mut self, targets: &[ValueId], values: &mut [Expr], is_initial: bool) -> Result<()> {
        for _ in 0..if is_initial { 1 } else { 2 } {
            for value in values.iter_mut().take(targets.len()) {
                if let Some(tile) = value.as_value() {
                    *value = self.copy(tile)?.into();
                }
            }
        }
        Ok(())
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        let result = instruction.result();
        if let Some(tile) = result.filter(|tile| is_pop(&instruction) && !self.stay_in_ring.contains(tile)) {
            self.leave_ring(instruction, tile);
            return Ok(());
        }
        if let Kind::Op(op) = &mut instruction.kind
            && let Some(operand) = self.in_the_way(op, result)
        {
            *operand = self.copy(*operand)?;
        }
        self.keep(instruction)
    }
}
