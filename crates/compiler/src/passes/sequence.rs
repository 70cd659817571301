//! A function's instructions in the order of the text, for asking what may run after what.

use std::ops::Range;

use tilescope_ir::alias::ValueSet;
use tilescope_ir::ops::Effects;
use tilescope_ir::{Expr, Function, Instruction, Kind, ValueId};

pub(super) struct Sequence<'f> {
    pub instructions: Vec<&'f Instruction>,
    /// A loop or a branch has none of its own.
    pub effects: Vec<Effects>,
}

impl<'f> Sequence<'f> {
    pub fn of(function: &'f Function) -> Sequence<'f> {
        let instructions = Vec::from_iter(function.body.walk());
        let effects = instructions.iter().map(|own| function.effects(own).unwrap_or_default()).collect();
        Sequence { instructions, effects }
    }

    pub fn positions(&self) -> Range<usize> {
        0..self.instructions.len()
    }

    /// The positions of an instruction and of those within it.
    pub fn extent(&self, position: usize) -> Range<usize> {
        position..position + self.instructions[position].walk().count()
    }

    pub fn is_loop(&self, position: usize) -> bool {
        matches!(self.instructions[position].kind, Kind::Loop(_))
    }

    /// `None` for a parameter.
    pub fn definition(&self, value: ValueId) -> Option<usize> {
        self.instructions.iter().position(|instruction| instruction.definitions().contains(&value))
    }

    /// What may run after `earlier`, before the instruction at `start` runs again. In a loop, the next trip does.
    pub fn after(&self, earlier: usize, start: usize) -> Range<usize> {
        let repeats = |position: &usize| self.is_loop(*position) && self.extent(*position).contains(&earlier);
        (start..earlier).find(repeats).unwrap_or(earlier + 1)..self.instructions.len()
    }

    pub fn writes(&self, position: usize, values: &ValueSet) -> bool {
        self.effects[position].written().any(|value| values.contains(&value))
    }

    /// Whether it names one of the values, or a block of it hands one on.
    pub fn uses(&self, position: usize, values: &ValueSet) -> bool {
        let instruction = self.instructions[position];
        let handed_on = instruction.blocks().iter().flat_map(|block| &block.values).filter_map(Expr::as_value);
        instruction.uses().into_iter().chain(handed_on).any(|value| values.contains(&value))
    }
}
