//! On a core, what is computed becomes a tile. A tensor is loaded where it is first needed, a slice where it is taken,
//! and writing a window becomes a store. Loads that nothing reads go at the end.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{
    Binary, BinaryFunction, BinaryKind, Compare, Create, Effects, Full, Load, Op, Reshape, Select, Slice, Store,
    TransposeView,
};
use tilescope_ir::{ArrayType, Axis, Block, Expr, Function, Instruction, Kind, Level, TensorLayout, ValueId};
use tilescope_model::Platform;
use tilescope_syntax::names::in_source;

use super::builder::{IrBuilder, Rewrite, origin};
use super::{dead_code, mirroring, outlining, shadows};
use crate::refusal::{Result, refuse};

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    if function.lanes() == 1 {
        outlining::fix_lane(&mut function.body);
    }
    mirroring::run(function, platform, &local_values(function))?;
    shadows::run(function, platform, &local_values(function))?;

    let (local, aliases) = (local_values(function), Aliases::of(function));
    let (written, may_be_mutated) = (aliases.written(), aliases.may_be_mutated());
    let builder = IrBuilder::new(function, platform);
    Converter { builder, local, written, may_be_mutated, loaded: FxHashMap::default() }.rewrite_body()?;
    dead_code::remove(function);
    Ok(())
}

/// The values that become tiles: those that the task computes, and those that may lie in their bytes.
fn local_values(function: &Function) -> ValueSet {
    let computes = |instruction: &&Instruction| {
        function.effects(instruction).is_some_and(|effects| effects.result.shared().is_none())
    };
    let computed = function.body.walk().filter(computes).flat_map(|instruction| instruction.results.iter().copied());
    Aliases::of(function).derived(computed.filter(|value| function.array(*value).is_some()))
}

struct Converter<'f> {
    builder: IrBuilder<'f>,
    /// The values that become tiles.
    local: ValueSet,
    /// Those that are written through.
    written: ValueSet,
    may_be_mutated: ValueSet,
    /// The tile that holds a tensor.
    loaded: FxHashMap<ValueId, ValueId>,
}

fn blank_like(array: &ArrayType) -> Create {
    Create::like(Level::Tile, array.data_type, array.shape())
}

impl Converter<'_> {
    fn is_global(&self, value: ValueId) -> bool {
        self.builder.function.array(value).is_some_and(|array| !array.is_tile()) && !self.local.contains(&value)
    }

    fn require_constant_shape(&self, value: ValueId) -> Result<Vec<Expr>> {
        let array = self.builder.array(value)?;
        if array.bytes().is_none() {
            let name = in_source(self.builder.function.name_of(value));
            let remedy = "take a slice of a constant shape, with a `valid_shape`";
            return refuse(format!("the shape of `{name}` must be known when it compiles; {remedy}"));
        }
        Ok(array.shape())
    }

    fn make_tile(&mut self, value: ValueId) -> Result<()> {
        if self.local.contains(&value) && self.builder.function.array(value).is_some() {
            self.require_constant_shape(value)?;
            if let Some(array) = self.builder.array_mut(value) {
                (array.level, array.layout, array.is_distributed) = (Level::Tile, TensorLayout::Nd, false);
            }
        }
        Ok(())
    }

    /// A tensor becomes a tile, and anything else stays as it is.
    fn load(&mut self, value: ValueId) -> Result<ValueId> {
        if !self.is_global(value) {
            return Ok(value);
        }
        if let Some(tile) = self.loaded.get(&value) {
            return Ok(*tile);
        }
        let shape = self.require_constant_shape(value)?;
        let tile = self
            .builder
            .define(self.builder.name_after(value, "tile"), Load::new(value, origin(shape.len()), shape))?;
        if !self.may_be_mutated.contains(&value) {
            self.loaded.insert(value, tile);
        }
        Ok(tile)
    }

    fn load_of(&mut self, name: &str, slice: &Slice, shape: Vec<Expr>) -> Result<Op> {
        let load = Load {
            valid_shape: slice.valid_shape.clone(),
            clamp: slice.clamp,
            ..Load::new(slice.input, slice.offset.clone(), slice.shape.clone())
        };
        if shape.len() == slice.shape.len() {
            return Ok(load.into());
        }
        Ok(Reshape { input: self.builder.define(name, load)?, shape }.into())
    }

    /// Beside a view of a tensor, the tile that stands for it wherever its content is read.
    fn add_twin(&mut self, view: &Instruction, input: ValueId) -> Result<()> {
        let Some((op, result)) = view.op().zip(view.result()) else { return Ok(()) };
        let Some(ty) = self.builder.function.array(result).filter(|ty| ty.bytes().is_some()).cloned() else {
            return Ok(());
        };
        if self.written.contains(&result) {
            return Ok(());
        }
        let name = self.builder.name_after(result, "tile");
        let twin = match (op, self.loaded.get(&input).copied()) {
            // The tensor may have changed since a slice of it was loaded.
            (Op::Slice(slice), tile) if tile.is_none() || !self.may_be_mutated.contains(&result) => {
                self.load_of(&name, slice, ty.shape())?
            }
            (Op::View(_), _) | (_, None) => return Ok(()),
            (_, Some(tile)) => {
                let mut twin = op.clone();
                twin.substitute(&|value| (value == input).then_some(tile.into()));
                twin
            }
        };
        let tile =
            self.builder.function.add_value(name, ArrayType::new(Level::Tile, ty.data_type, ty.dimensions).into());
        self.builder.function.values[tile.index()].is_annotated = true;
        self.builder.push(Instruction { kind: Kind::Op(twin), results: vec![tile], ..view.clone() });
        self.loaded.insert(result, tile);
        Ok(())
    }

    fn load_operands(&mut self, op: &mut Op, effects: &Effects) -> Result<()> {
        let mut tiles = FxHashMap::default();
        for operand in op.definition().arrays(self.builder.function) {
            let mut accesses = effects.accesses.iter().filter(|access| access.value == operand);
            if !self.is_global(operand) || accesses.clone().any(|access| access.is_global) {
                continue;
            }
            if accesses.any(|access| access.changes()) {
                return refuse(format!(
                    "`{}` changes its operand in place, so that must be a value of this task",
                    op.name()
                ));
            }
            tiles.insert(operand, self.load(operand)?);
        }
        op.substitute(&|value| tiles.get(&value).map(|tile| (*tile).into()));
        Ok(())
    }

    /// Tiles are compared into a mask of bits, where tensors give 0 or 1.
    fn selection_for(&mut self, compare: &Compare, result: ValueId) -> Result<Op> {
        let (like, first) = (self.builder.array(result)?, self.builder.array(compare.lhs)?);
        let mask = self.builder.define(self.builder.name_after(result, "mask"), compare.clone())?;
        // Unlike `full`, this keeps the operand's valid part.
        let ones: Op = if (first.shape(), first.data_type) == (like.shape(), like.data_type) {
            Binary { kind: BinaryKind::plain(BinaryFunction::Second), lhs: compare.lhs, rhs: Expr::ONE, tmp: None }
                .into()
        } else {
            Full { shape: like.shape(), dtype: like.data_type, value: Expr::ONE, level: Level::Tile }.into()
        };
        let lhs = self.builder.define(self.builder.name_after(result, "ones"), ones)?;
        let tmp = self.builder.define("tmp__tile", blank_like(&like))?;
        Ok(Select { mask, lhs: lhs.into(), rhs: Expr::ZERO, tmp: Some(tmp) }.into())
    }

    /// Gives an operation on tensors the form that it has on tiles. Its operands are tiles already.
    fn as_on_tiles(&mut self, op: &mut Op, result: Option<ValueId>) -> Result<()> {
        match op {
            Op::Create(create) => match create.init_value.take() {
                Some(value) => {
                    *op = Full { shape: create.shape.clone(), dtype: create.dtype, value, level: Level::Tile }.into()
                }
                None => create.level = Level::Tile,
            },
            Op::Full(full) => full.level = Level::Tile,
            Op::Arange(sequence) => sequence.level = Level::Tile,
            Op::Random(random) => random.level = Level::Tile,
            Op::PagedGather(gather) => gather.level = Level::Tile,
            Op::Compare(compare) if let Some(result) = result => *op = self.selection_for(compare, result)?,
            Op::Reduce(reduce) if reduce.kind.axis == Axis::Columns && reduce.tmp.is_none() => {
                reduce.tmp = Some(self.builder.define("tmp__tile", blank_like(&self.builder.array(reduce.input)?))?);
            }
            // The cube takes no flags.
            Op::Matmul(product) => {
                product.out_dtype = None;
                for (factor, is_transposed) in
                    [(&mut product.lhs, &mut product.a_trans), (&mut product.rhs, &mut product.b_trans)]
                {
                    if std::mem::take(is_transposed) {
                        *factor = self
                            .builder
                            .define(self.builder.name_after(*factor, "turned"), TransposeView { input: *factor })?;
                    }
                }
            }
            // On a tile, only the form with no result changes its target. The other gives the new valid part.
            Op::Assemble(assemble) if result.is_some() && !assemble.atomic.0 => self.builder.perform(assemble.clone()),
            _ => {}
        }
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Converter<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn inner_block(&mut self, block: &mut Block, targets: &[ValueId]) -> Result<()> {
        let before = self.loaded.clone();
        self.block(block, targets)?;
        self.loaded = before;
        Ok(())
    }

    fn hand_on(&mut self, targets: &[ValueId], values: &mut [Expr], _: bool) -> Result<()> {
        for (target, value) in targets.iter().zip(values) {
            if let Some(given) = value.as_value().filter(|_| self.local.contains(target)) {
                self.make_tile(*target)?;
                *value = self.load(given)?.into();
            }
        }
        Ok(())
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        let Some(effects) = self.builder.function.effects(&instruction) else { return self.keep(instruction) };
        if let Some(input) = effects.result.viewed().filter(|input| self.is_global(*input)) {
            self.builder.push(instruction.clone());
            return self.add_twin(&instruction, input);
        }
        let result = instruction.result();
        let was_on_tensors =
            result.is_some_and(|result| self.builder.function.ty(result).level() == Some(Level::Tensor));
        let Kind::Op(op) = &mut instruction.kind else { return Ok(()) };
        match op {
            Op::Dim(_) | Op::RankQuery(_) | Op::Read(_) | Op::Write(_) => {}
            Op::Assemble(assemble) if self.is_global(assemble.target) => {
                let (target, source) = (assemble.target, self.load(assemble.source)?);
                self.builder.perform(Store {
                    source,
                    offset: assemble.offset.clone(),
                    target,
                    shape: None,
                    atomic: assemble.atomic,
                });
                self.builder.replace(&instruction.results, [target.into()]);
                return Ok(());
            }
            _ => {
                self.load_operands(op, &effects)?;
                if was_on_tensors || result.is_none() {
                    self.as_on_tiles(op, result)?;
                }
            }
        }
        instruction.results.iter().try_for_each(|result| self.make_tile(*result))?;
        self.builder.push(instruction);
        Ok(())
    }
}
