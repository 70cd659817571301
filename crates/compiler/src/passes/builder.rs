//! Makes new IR. Each new instruction keeps the place of the one that it comes from.

use rustc_hash::FxHashMap;
use tilescope_ir::infer::result_types;
use tilescope_ir::ops::Load;
use tilescope_ir::ops::{Dim, Move, Op};
use tilescope_ir::{ArrayType, Block, Exit, Expr, Function, Instruction, Kind, Span, Type, ValueId, ValueInfo};
use tilescope_model::{Platform, Space};
use tilescope_syntax::names::in_source;

use crate::refusal::{Refusal, Result, refuse};

/// Inlining, unrolling and early exits copy code, and each could do so without end.
const MAX_COPIED_INSTRUCTIONS: usize = 100_000;

/// From the values of some code to those of its copy.
pub(super) type ValueMap = FxHashMap<ValueId, Expr>;

pub(super) fn mapped(map: &ValueMap, expression: &Expr) -> Expr {
    expression.substituted(&|value| map.get(&value).cloned())
}

pub(super) fn origin(rank: usize) -> Vec<Expr> {
    vec![Expr::ZERO; rank]
}

pub(super) struct IrBuilder<'f> {
    /// Its body is taken out while a pass rewrites that.
    pub function: &'f mut Function,
    pub platform: Platform,
    /// That of the instruction that is being replaced.
    pub span: Span,
    /// What later instructions use in place of a value that is no longer defined.
    pub replacements: ValueMap,
    instructions: Vec<Instruction>,
    copied: usize,
}

/// The block around the one at hand.
pub(super) struct OuterBlock(Vec<Instruction>, Span);

impl<'f> IrBuilder<'f> {
    pub fn new(function: &'f mut Function, platform: Platform) -> IrBuilder<'f> {
        let span = function.span.clone();
        IrBuilder { function, platform, span, replacements: ValueMap::default(), instructions: Vec::new(), copied: 0 }
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
    }

    pub fn add(&mut self, kind: Kind, results: Vec<ValueId>) {
        self.push(Instruction::new(kind, results, self.span.clone()));
    }

    /// An operation whose result nothing takes.
    pub fn perform(&mut self, op: impl Into<Op>) {
        self.add(Kind::Op(op.into()), Vec::new());
    }

    /// A name that recalls another value, such as `acc__tile`.
    pub fn name_after(&self, value: ValueId, role: &str) -> String {
        let stem = in_source(self.function.name_of(value));
        format!("{}__{role}", if stem.is_empty() { "t" } else { stem })
    }

    /// An operation with a new result.
    pub fn define(&mut self, name: impl Into<String>, op: impl Into<Op>) -> Result<ValueId> {
        let op = op.into();
        let ty = result_types(&op, self.function, self.platform)?.results.swap_remove(0);
        let result = self.function.add_value(name, ty);
        self.add(Kind::Op(op), vec![result]);
        Ok(result)
    }

    pub fn moved(&mut self, tile: ValueId, space: Space, role: &str) -> Result<ValueId> {
        self.define(self.name_after(tile, role), Move { input: tile, target_memory: space, transpose: false })
    }

    pub fn replace(&mut self, values: &[ValueId], with: impl IntoIterator<Item = Expr>) {
        self.replacements.extend(values.iter().copied().zip(with));
    }

    pub fn array(&self, value: ValueId) -> Result<ArrayType> {
        let name = in_source(self.function.name_of(value));
        self.function.array(value).cloned().ok_or_else(|| Refusal::new(format!("the shape of `{name}` is not known")))
    }

    pub fn space(&self, value: ValueId) -> Option<Space> {
        self.function.tile(value)?.space
    }

    pub fn array_mut(&mut self, value: ValueId) -> Option<&mut ArrayType> {
        if let Type::Array(array) = &mut self.function.values[value.index()].ty { Some(array) } else { None }
    }

    /// Its extents, or how much of each is valid, as the code will find them when it runs.
    pub fn ask_extents(&mut self, input: ValueId, valid: bool) -> Result<Vec<Expr>> {
        let axes = 0..self.array(input)?.rank() as i64;
        axes.map(|axis| Ok(self.define(self.name_after(input, "dim"), Dim { input, axis, valid })?.into())).collect()
    }

    pub fn enter(&mut self) -> OuterBlock {
        OuterBlock(std::mem::take(&mut self.instructions), self.span.clone())
    }

    /// Gives what was added since [`IrBuilder::enter`], as a block that yields `values`.
    pub fn leave(&mut self, outer: OuterBlock, values: Vec<Expr>) -> Block {
        self.span = outer.1;
        Block::new(std::mem::replace(&mut self.instructions, outer.0), Exit::Yield, values, self.span.clone())
    }

    /// A new value like one of `table`, or with no table like one of this function.
    pub fn copy_value(&mut self, table: Option<&[ValueInfo]>, value: ValueId) -> ValueId {
        let info = table.unwrap_or(&self.function.values)[value.index()].clone();
        self.function.values.push(info);
        ValueId(self.function.values.len() as u32 - 1)
    }

    /// A copy that defines new values, which are added to `map`. `table` is that of the block's function, if that is
    /// another one.
    pub fn copy(&mut self, table: Option<&[ValueInfo]>, block: &Block, map: &mut ValueMap) -> Result<Block> {
        self.copied += 1 + block.walk().count();
        if self.copied > MAX_COPIED_INSTRUCTIONS {
            return refuse(
                "it grows past 100,000 statements; use `pl.range` in place of `pl.unroll`, or fewer inline calls",
            );
        }
        let mut copy = block.clone();
        copy.walk_mut(&mut |instruction| {
            for defined in instruction.definitions_mut() {
                let new = self.copy_value(table, *defined);
                map.insert(std::mem::replace(defined, new), new.into());
            }
        });
        copy.substitute(&|value| map.get(&value).cloned());
        Ok(copy)
    }
}

/// A pass that replaces each instruction with any number of others. Loops and branches must end by yielding.
pub(super) trait Rewrite<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f>;

    /// Its operands have their replacements already.
    fn instruction(&mut self, instruction: Instruction) -> Result<()>;

    /// Sees the values that go to a loop's carries or a branch's results, and may add instructions before they do.
    fn hand_on(&mut self, _targets: &[ValueId], _values: &mut [Expr], _is_initial: bool) -> Result<()> {
        Ok(())
    }

    /// Rewrites a block into the one at hand, and gives what its exit hands on.
    fn splice(&mut self, block: Block) -> Result<Vec<Expr>> {
        let outer_span = self.builder().span.clone();
        for mut instruction in block.instructions {
            let span = instruction.span.clone();
            let builder = self.builder();
            builder.span = span.clone();
            // A block may be rewritten more than once.
            instruction.definitions().iter().for_each(|value| _ = builder.replacements.remove(value));
            instruction.substitute(&|value| builder.replacements.get(&value).cloned());
            self.instruction(instruction).map_err(|refusal| refusal.at(&span))?;
        }
        let builder = self.builder();
        builder.span = outer_span;
        Ok(block.values.iter().map(|value| mapped(&builder.replacements, value)).collect())
    }

    /// `targets` take what it yields.
    fn block(&mut self, block: &mut Block, targets: &[ValueId]) -> Result<()> {
        let (exit, exit_span) = (block.exit, block.exit_span.clone());
        let outer = self.builder().enter();
        let mut values = self.splice(std::mem::take(block))?;
        self.hand_on(targets, &mut values, false)?;
        *block = Block { exit, exit_span, ..self.builder().leave(outer, values) };
        Ok(())
    }

    /// A block of an instruction that is kept.
    fn inner_block(&mut self, block: &mut Block, targets: &[ValueId]) -> Result<()> {
        self.block(block, targets)
    }

    /// Keeps the instruction, and rewrites what is inside it.
    fn keep(&mut self, mut instruction: Instruction) -> Result<()> {
        let mut targets = instruction.results.clone();
        if let Kind::Loop(looped) = &mut instruction.kind {
            targets = looped.carries.clone();
            self.hand_on(&targets, &mut looped.initial, true)?;
        }
        for block in instruction.blocks_mut() {
            self.inner_block(block, &targets)?;
        }
        // A loop's results are its carries, however those were typed.
        if matches!(instruction.kind, Kind::Loop(_)) {
            let values = &mut self.builder().function.values;
            for (result, carry) in instruction.results.iter().zip(&targets) {
                if let (Type::Array(carried), Type::Array(own)) =
                    (values[carry.index()].ty.clone(), &mut values[result.index()].ty)
                {
                    (own.level, own.space) = (carried.level, carried.space);
                }
            }
        }
        self.builder().push(instruction);
        Ok(())
    }

    fn rewrite_body(&mut self) -> Result<()> {
        let mut body = std::mem::take(&mut self.builder().function.body);
        self.block(&mut body, &[])?;
        self.builder().function.body = body;
        Ok(())
    }
}

/// Where a part of a window starts. The device raises a negative offset to 0, and so moves the whole window. The first
/// part keeps the negative offset, so that a run still warns of it.
pub(super) fn start_of_part(offset: &Expr, within: Expr) -> Expr {
    if offset.count().is_some() || within.is(0) {
        return offset.clone() + within;
    }
    offset.clone() + within.clone() - offset.clone().min(0) * within.min(1)
}

/// Makes it load only a part of one axis.
pub(super) fn narrow(load: &mut Load, axis: usize, within: Expr, length: Expr) {
    load.offset[axis] = start_of_part(&load.offset[axis], within.clone());
    if let Some(valid) = &mut load.valid_shape {
        valid[axis] = (valid[axis].clone() - within).max(0).min(length.clone());
    }
    load.shape[axis] = length;
}
