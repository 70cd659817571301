//! Gives a copy to each slice that must be a view and keep its content too. Reads take the copy, and a write through
//! the slice goes to both:
//!
//! ```text
//! top = y[0:8, :]; shadow = copy(top)
//! shadow[0:1, :] = row; top[0:1, :] = row
//! y[:] = pl.neg(x)
//! z[0:8, :] = shadow
//! ```

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{Assemble, Atomic, Create, Effects, Op, Slice};
use tilescope_ir::{Expr, Function, Instruction, Level, ValueId};
use tilescope_model::Platform;
use tilescope_syntax::names::in_source;

use super::builder::{IrBuilder, Rewrite, origin};
use super::slices::{REMEDY, find_stale};
use crate::refusal::{Result, refuse};

/// `local` are the values that become tiles.
pub(super) fn run(function: &mut Function, platform: Platform, local: &ValueSet) -> Result<()> {
    let stale = find_stale(function, local)?;
    if stale.is_empty() {
        return Ok(());
    }
    let written = Aliases::of(function).written();
    let builder = IrBuilder::new(function, platform);
    Shadower { builder, local, stale, written, shadows: FxHashMap::default() }.rewrite_body()
}

struct Shadower<'f> {
    builder: IrBuilder<'f>,
    local: &'f ValueSet,
    stale: ValueSet,
    written: ValueSet,
    /// For a view of a tensor: its own copy, and then its place in the copy of each slice that it is a part of.
    shadows: FxHashMap<ValueId, Vec<ValueId>>,
}

fn with_operand(instruction: &Instruction, old: ValueId, new: ValueId, results: Vec<ValueId>) -> Instruction {
    let mut changed = Instruction { results, ..instruction.clone() };
    changed.substitute(&|value| (value == old).then_some(new.into()));
    changed
}

impl Shadower<'_> {
    fn cannot<T>(&self, slice: ValueId, what: &str) -> Result<T> {
        let name = in_source(self.builder.function.name_of(slice));
        refuse(format!("the slice `{name}` is read after a write by another name, and so cannot {what}; {REMEDY}"))
    }

    fn copy(&mut self, source: ValueId) -> Result<ValueId> {
        let (name, ty) = (self.builder.name_after(source, "shadow"), self.builder.array(source)?);
        let target = self.builder.define(&name, Create::like(Level::Tensor, ty.data_type, ty.shape()))?;
        let offset = origin(ty.rank());
        self.builder.perform(Assemble { target, source, offset: offset.clone(), atomic: Atomic(false) });
        if !ty.has_partial_valid_shape() {
            return Ok(target);
        }
        let valid_shape = Some(self.builder.ask_extents(source, true)?);
        self.builder.define(name, Slice { valid_shape, ..Slice::new(target, ty.shape(), offset) })
    }

    /// Takes the same view of each shadow of `input`.
    fn view(&mut self, instruction: Instruction, input: ValueId, result: ValueId) -> Result<()> {
        let is_slice = matches!(instruction.op(), Some(Op::Slice(_)));
        let mut shadows = self.shadows.get(&input).cloned().unwrap_or_default();
        // It may be a copy where the slice's rows lie apart, and is a view of the shadow.
        let may_copy = matches!(instruction.op(), Some(Op::Reshape(_) | Op::View(_) | Op::Reinterpret(_)));
        if may_copy && !shadows.is_empty() && self.written.contains(&input) {
            return self.cannot(input, "be both written through and reshaped");
        }
        for shadow in &mut shadows {
            let view = self.builder.copy_value(None, result);
            self.builder.push(with_operand(&instruction, input, *shadow, vec![view]));
            *shadow = view;
        }
        self.builder.push(instruction);
        if is_slice && (self.stale.contains(&result) || !shadows.is_empty()) {
            shadows.insert(0, self.copy(shadows.first().copied().unwrap_or(result))?);
        }
        self.shadows.extend((!shadows.is_empty()).then_some((result, shadows)));
        Ok(())
    }

    fn access(&mut self, mut instruction: Instruction, effects: &Effects) -> Result<()> {
        let is_plain = matches!(instruction.op(), Some(Op::Assemble(_) | Op::Read(_) | Op::Write(_) | Op::Load(_)));
        let mut accesses = effects.accesses.iter().filter(|access| self.shadows.contains_key(&access.value));
        if let Some(access) = accesses.find(|access| !is_plain && (access.changes() || access.is_global)) {
            return self.cannot(access.value, "be used as a tensor here");
        }
        let target = effects.written().find(|value| self.shadows.contains_key(value));
        instruction.substitute(&|value| Some(self.shadows.get(&value).filter(|_| Some(value) != target)?[0].into()));
        if let Some(target) = target {
            let shadows = self.shadows[&target].clone();
            // The tensor comes last, since the source may be a view of it.
            shadows
                .iter()
                .for_each(|shadow| self.builder.push(with_operand(&instruction, target, *shadow, Vec::new())));
            self.shadows.extend(instruction.result().map(|result| (result, shadows)));
        }
        self.builder.push(instruction);
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Shadower<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn hand_on(&mut self, targets: &[ValueId], values: &mut [Expr], _: bool) -> Result<()> {
        for (target, value) in targets.iter().zip(values) {
            let Some((slice, shadows)) = value.as_value().and_then(|slice| self.shadows.get_key_value(&slice)) else {
                continue;
            };
            if !self.local.contains(target) {
                return self.cannot(*slice, "be handed on by a loop or a branch");
            }
            *value = shadows[0].into();
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        let Some(effects) = self.builder.function.effects(&instruction) else { return self.keep(instruction) };
        match effects.result.viewed().zip(instruction.result()) {
            Some((input, result)) => self.view(instruction, input, result),
            None => self.access(instruction, &effects),
        }
    }
}
