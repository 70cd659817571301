//! A list of instructions, and how it ends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Instruction, Kind, Scope, ScopeKind, Span};
use crate::ops::Op;
use crate::scalar::{Expr, ValueId};

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    /// What the exit hands on.
    pub values: Vec<Expr>,
    pub exit_span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// Gives a branch its results, or a loop's carries their next values.
    #[default]
    Yield,
    /// Gives the carries of the innermost loop their next values, and ends the trip.
    Continue,
    /// Gives the innermost loop its results.
    Break,
    Return,
}

impl Block {
    pub fn new(instructions: Vec<Instruction>, exit: Exit, values: Vec<Expr>, exit_span: Span) -> Block {
        Block { instructions, exit, values, exit_span }
    }

    /// Every instruction in it, however deep, in the order of the text.
    pub fn walk(&self) -> impl Iterator<Item = &Instruction> {
        let mut waiting: Vec<&Instruction> = self.instructions.iter().rev().collect();
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(next.blocks().iter().flat_map(|block| &block.instructions).rev());
            Some(next)
        })
    }

    /// Calls `change` on every instruction in it, each before those inside it.
    pub fn walk_mut(&mut self, change: &mut impl FnMut(&mut Instruction)) {
        for instruction in &mut self.instructions {
            change(instruction);
            instruction.blocks_mut().iter_mut().for_each(|block| block.walk_mut(change));
        }
    }

    /// It, and every block in it.
    pub fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        std::iter::once(self).chain(self.walk().flat_map(Instruction::blocks))
    }

    pub fn count_uses(&self) -> FxHashMap<ValueId, usize> {
        let mut uses = FxHashMap::default();
        self.for_each_use(&mut |value| *uses.entry(value).or_default() += 1);
        uses
    }

    /// The values that it uses and does not define, in the order of their first use.
    pub fn free_values(&self) -> Vec<ValueId> {
        let mut seen = FxHashSet::from_iter(self.walk().flat_map(Instruction::definitions));
        let mut free = Vec::new();
        self.for_each_use(&mut |value| free.extend(seen.insert(value).then_some(value)));
        free
    }

    /// The values of the `return` that has the most.
    pub fn longest_return(&self) -> &[Expr] {
        let returns = self.all_blocks().filter(|block| block.exit == Exit::Return);
        returns.map(|block| &block.values[..]).max_by_key(|values| values.len()).unwrap_or_default()
    }

    /// Whether it has a `pl.split_aiv`.
    pub fn has_lane_region(&self) -> bool {
        self.walk().any(|instruction| matches!(instruction.kind, Kind::Scope(Scope { kind: ScopeKind::Lanes(_), .. })))
    }

    /// Whether it says itself which half of a tile each lane takes.
    pub fn has_shards(&self) -> bool {
        self.ops().any(|op| matches!(op, Op::Shard(_) | Op::JoinShards(_)))
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.walk().filter_map(Instruction::op)
    }

    /// Every use of a value in it, however deep.
    pub fn for_each_use(&self, visit: &mut dyn FnMut(ValueId)) {
        self.walk().for_each(|instruction| instruction.for_each_use(visit));
        for block in self.all_blocks() {
            block.values.iter().for_each(|value| value.for_each_value(visit));
        }
    }

    /// Replaces uses, however deep.
    pub fn substitute(&mut self, replacement: &dyn Fn(ValueId) -> Option<Expr>) {
        for instruction in &mut self.instructions {
            instruction.substitute(replacement);
            instruction.blocks_mut().iter_mut().for_each(|block| block.substitute(replacement));
        }
        self.values.iter_mut().for_each(|value| *value = value.substituted(replacement));
    }

    /// The blocks that end a trip of the loop whose body this is, or that leave that loop.
    pub fn loop_exits(&self) -> Vec<&Block> {
        let mut exits = Vec::from_iter((self.exit != Exit::Return).then_some(self));
        let mut waiting = Vec::from_iter(&self.instructions);
        while let Some(instruction) = waiting.pop() {
            if matches!(instruction.kind, Kind::Loop(_)) {
                continue;
            }
            for block in instruction.blocks() {
                exits.extend(matches!(block.exit, Exit::Break | Exit::Continue).then_some(block));
                waiting.extend(&block.instructions);
            }
        }
        exits
    }

    /// Calls `change` on each of its [`Block::loop_exits`].
    pub fn for_each_loop_exit(&mut self, change: &mut impl FnMut(&mut Block)) {
        fn within(block: &mut Block, change: &mut impl FnMut(&mut Block)) {
            for instruction in block.instructions.iter_mut().filter(|own| !matches!(own.kind, Kind::Loop(_))) {
                for inner in instruction.blocks_mut() {
                    within(inner, change);
                    if matches!(inner.exit, Exit::Break | Exit::Continue) {
                        change(inner);
                    }
                }
            }
        }
        within(self, change);
        if self.exit != Exit::Return {
            change(self);
        }
    }
}
