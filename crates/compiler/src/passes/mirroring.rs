//! Keeps tiles alike that stand for one value on some ways through a kernel. Each value gets a number, which loops and
//! branches hand on beside it. After a write, the names that have the same number get the new content:
//!
//! ```text
//! either, number = (first, 1) if flag else (other, 2)
//! either[0:1, :] = row
//! if number == 1:
//!     first[:] = either
//! ```

use rustc_hash::FxHashMap;
use tilescope_ir::alias::ValueSet;
use tilescope_ir::ops::{Assemble, Atomic, Let};
use tilescope_ir::{Block, Expr, Function, If, Instruction, Kind, ScalarOp, Type, ValueId};
use tilescope_model::Platform;

use super::builder::{IrBuilder, Rewrite, origin};
use super::sharing::{self, Namesakes};
use crate::refusal::Result;

/// `local` are the values that become tiles.
pub(super) fn run(function: &mut Function, platform: Platform, local: &ValueSet) -> Result<()> {
    for names in sharing::find(function, local)? {
        let parameters = function.parameters.iter().map(|parameter| parameter.value);
        let at_hand = parameters.filter(|value| names.contains_key(value)).zip((1..).map(Expr::Integer)).collect();
        let builder = IrBuilder::new(function, platform);
        Mirror { builder, local, names, at_hand, numbered: FxHashMap::default(), carries: Vec::new() }
            .rewrite_body()?;
    }
    Ok(())
}

struct Mirror<'f> {
    builder: IrBuilder<'f>,
    local: &'f ValueSet,
    names: Namesakes,
    /// The names that can be used here, each with its number.
    at_hand: Vec<(ValueId, Expr)>,
    /// For each new carry and result, the name whose number it is.
    numbered: FxHashMap<ValueId, ValueId>,
    /// Those of the loop whose body comes next, each with its number.
    carries: Vec<(ValueId, Expr)>,
}

impl Mirror<'_> {
    /// Adds a target for the number of each of the tiles among `targets`. Gives those names with their numbers.
    fn add_numbers(&mut self, targets: &mut Vec<ValueId>) -> Vec<(ValueId, Expr)> {
        let mut added = Vec::new();
        for name in Vec::from_iter(
            targets.iter().copied().filter(|target| self.names.contains_key(target) && self.local.contains(target)),
        ) {
            let number = self.builder.function.add_value(self.builder.name_after(name, "number"), Type::INDEX);
            self.numbered.insert(number, name);
            targets.push(number);
            added.push((name, number.into()));
        }
        added
    }

    /// The numbers' own values come from [`Rewrite::hand_on`].
    fn hand_numbers_on(&mut self, mut instruction: Instruction) -> Result<()> {
        let (outside, definitions) = (self.at_hand.len(), instruction.definitions());
        // One that is a tensor on every way through is no copy, so it counts as a value of its own.
        let (own_results, own_carries): (Vec<_>, Vec<_>) = definitions
            .into_iter()
            .filter(|value| !self.local.contains(value))
            .partition(|value| instruction.results.contains(value));
        self.give_numbers(own_carries)?;

        let results = self.add_numbers(&mut instruction.results);
        let count = instruction.results.len();
        if let Kind::Loop(looped) = &mut instruction.kind {
            self.carries = self.add_numbers(&mut looped.carries);
            looped.initial.resize(count, Expr::ZERO);
        }
        instruction.blocks_mut().iter_mut().for_each(|block| block.values.resize(count, Expr::ZERO));
        self.keep(instruction)?;
        self.at_hand.truncate(outside);
        self.at_hand.extend(results);
        self.give_numbers(own_results)
    }

    fn give_numbers(&mut self, values: Vec<ValueId>) -> Result<()> {
        for name in values {
            if self.names.contains_key(&name) {
                let number = self.new_number(name)?;
                self.at_hand.push((name, number));
            }
        }
        Ok(())
    }

    /// A number that no name at hand has. A constant would not do, since a carry may hold the last trip's value.
    fn new_number(&mut self, name: ValueId) -> Result<Expr> {
        let value = self.at_hand.iter().fold(Expr::ZERO, |most, (_, number)| most.max(number.clone())) + 1;
        if value.number().is_some() {
            return Ok(value);
        }
        Ok(self.builder.define(self.builder.name_after(name, "number"), Let { value })?.into())
    }

    /// Copies `source` to each other name that has its number.
    fn spread(&mut self, (source, own): &(ValueId, Expr)) -> Result<()> {
        let offset = origin(self.builder.array(*source)?.rank());
        for (target, number) in self.at_hand.clone() {
            // Only a carry or a result can stand for another name's value.
            if target == *source || !self.numbered.values().any(|name| [target, *source].contains(name)) {
                continue;
            }
            let condition = Expr::binary(ScalarOp::Equal, number, own.clone());
            let outer = self.builder.enter();
            self.builder.perform(Assemble { target, source: *source, offset: offset.clone(), atomic: Atomic(false) });
            let arms = [self.builder.leave(outer, Vec::new()), Block::default()];
            self.builder.add(Kind::If(If { condition, arms }), Vec::new());
        }
        Ok(())
    }

    fn changed_by(&self, written: &[ValueId]) -> Vec<(ValueId, Expr)> {
        let is_changed = |name: &ValueId| written.iter().any(|value| self.names[name].contains(value));
        self.at_hand.iter().filter(|(name, _)| is_changed(name)).cloned().collect()
    }

    fn mirror(&mut self, written: &[ValueId]) -> Result<()> {
        let changed = self.changed_by(written);
        changed.iter().try_for_each(|name| self.spread(name))?;
        if !changed.iter().any(|(name, _)| self.local.contains(name)) {
            return Ok(());
        }
        // That may have written a tensor, which may share bytes with another.
        for (tensor, _) in self.at_hand.clone().into_iter().filter(|(name, _)| !self.local.contains(name)) {
            self.changed_by(&[tensor])
                .iter()
                .filter(|(name, _)| *name != tensor)
                .try_for_each(|name| self.spread(name))?;
        }
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Mirror<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn inner_block(&mut self, block: &mut Block, targets: &[ValueId]) -> Result<()> {
        let outside = self.at_hand.len();
        self.at_hand.append(&mut self.carries);
        self.block(block, targets)?;
        self.at_hand.truncate(outside);
        Ok(())
    }

    fn hand_on(&mut self, targets: &[ValueId], values: &mut [Expr], _: bool) -> Result<()> {
        for (position, target) in targets.iter().enumerate() {
            let name = self.numbered.get(target).and_then(|name| targets.iter().position(|other| other == name));
            let given = name.and_then(|name| values[name].as_value());
            if let Some((_, number)) = self.at_hand.iter().find(|(name, _)| Some(*name) == given) {
                values[position] = number.clone();
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        let Some(effects) = self.builder.function.effects(&instruction) else {
            return self.hand_numbers_on(instruction);
        };
        let results = instruction.results.clone();
        self.builder.push(instruction);
        self.mirror(&Vec::from_iter(effects.written()))?;
        self.give_numbers(results)
    }
}
