//! The operations that carry elements elsewhere.

use super::views::transposed_if;
use tilescope_model::Space;

use super::definition::Operation;
use super::effects::{AccessMode, Aliasing, Effects, Window};
use super::elementwise::{BinaryFunction, broadcast};
use super::evaluation::{Evaluated, Evaluation, Value};
use super::fields::{Atomic, OnCore};
use super::signature::*;
use super::typing::*;
use super::views::{swapped, window_dimensions};
use crate::data::shape::Extents;
use crate::data::{Array, Dense, Rounding, shape};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Dimension, Level, TensorLayout, Type, format_shape};

fn produce_copy(run: &mut Evaluation, from: &Array, is_transposed: bool) -> Evaluated {
    let last = from.shape.len().saturating_sub(1);
    if is_transposed { run.produce_copy(&from.transposed(last - 1, last)) } else { run.produce_copy(from) }
}

/// Where the host packs the scale at `[row, column]` of a tensor with an MX layout, counted in elements.
pub fn packed_scale_position(layout: TensorLayout, shape: &[Expr], [row, column]: [Expr; 2]) -> Option<Expr> {
    let (line, group, groups) = match (layout, shape) {
        (TensorLayout::MxLeft, [_, groups]) => (row, column, groups),
        (TensorLayout::MxRight, [groups, _]) => (column, row, groups),
        _ => return None,
    };
    let block = line.clone().quotient(16) * groups.clone().quotient(2) + group.clone().quotient(2);
    Some(block * 32 + line.remainder(16) * 2 + group.remainder(2))
}

operation! {
    pub struct Load {
        input: ValueId,
        offset: Vec<Expr>,
        shape: Vec<Expr>,
        valid_shape: Option<Vec<Expr>>,
        target_memory: Option<Space>,
        clamp: bool,
        transpose: bool,
    }
    signatures [
        signature(
            ON_TILES,
            "load(input, offset, shape, valid_shape=, target_memory=, clamp=, transpose=, cache=)",
            "The valid part of a tensor's window, as a tile",
        ),
    ]
}

impl Load {
    pub fn new(input: ValueId, offset: Vec<Expr>, shape: Vec<Expr>) -> Load {
        Load { input, offset, shape, valid_shape: None, target_memory: None, clamp: false, transpose: false }
    }

    fn unpack_scales(&self, run: &mut Evaluation, of: &ArrayType, offset: &[i64]) -> Evaluated {
        let packed = run.read(self.input)?;
        let tensor_shape = Vec::from_iter(packed.shape.iter().map(|extent| Expr::of_count(*extent)));
        run.produce(|shape| {
            let positions = (0..shape::count(shape)).map(|position| {
                let index = [offset[0] + (position / shape[1]) as i64, offset[1] + (position % shape[1]) as i64];
                let at = packed_scale_position(of.layout, &tensor_shape, index.map(Expr::Integer))?.count();
                at.filter(|at| *at < packed.elements.len())
            });
            Ok(packed.elements.picked(positions))
        })
    }
}

impl Operation for Load {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let window =
            window_dimensions(typing, &input, (&self.offset, &self.shape), self.valid_shape.as_ref(), self.clamp)?;
        let mut tile = transposed_if(self.transpose, ArrayType::new(Level::Tile, input.data_type, window))?;
        tile.space = self.target_memory;
        one(tile)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        let window = Window { offset: self.offset.clone(), shape: self.shape.clone() };
        Effects::default().and_global(AccessMode::Read, self.input, Some(window))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        let offset = run.offset_into(&input, &self.offset)?;
        let is_packed =
            |of: &&ArrayType| matches!(of.layout, TensorLayout::MxLeft | TensorLayout::MxRight) && of.rank() == 2;
        if let Some(of) = run.operand_type(self.input).filter(is_packed) {
            return self.unpack_scales(run, of, &offset);
        }
        let (mut shape, mut valid) = run.result_shapes()?;
        if self.transpose {
            let last = shape.len() - 1;
            shape.swap(last - 1, last);
            valid.swap(last - 1, last);
        }
        produce_copy(run, &input.window(&offset, &shape, &valid)?, self.transpose)
    }
}

/// The part of a target that the valid part of `source` goes to.
fn written_window(types: &dyn TypeTable, source: ValueId, offset: &[Expr]) -> Option<Window> {
    let source = types.type_of(source).as_array()?.with_rank(offset.len());
    (source.rank() == offset.len()).then(|| Window { offset: offset.to_vec(), shape: source.valid_shape() })
}

pub(super) fn write_mode(atomic: Atomic) -> AccessMode {
    if atomic.0 { AccessMode::Add } else { AccessMode::Write }
}

/// Writes or adds `part`, which has the rank of `target`.
pub(super) fn write_window(
    run: &mut Evaluation,
    target: &Array,
    offset: &[Expr],
    mut part: Dense,
    atomic: Atomic,
) -> Result<(), Fault> {
    let offset = run.offset_into(target, offset)?;
    let window = Array { overrun: None, ..target.clone() }.window(&offset, &part.shape, &part.shape)?;
    window.require_inside()?;
    if atomic.0 {
        let added = part.cast(target.data_type, Rounding::Even);
        part = BinaryFunction::Add.apply(window.read(), added, &window.shape)?;
    }
    run.machine.write(&window, part, atomic.0)
}

/// The valid part of a source, with as many axes as its target.
pub(super) fn read_part(run: &mut Evaluation, source: ValueId, rank: usize) -> Result<Dense, Fault> {
    let array = run.array(source)?;
    let part = run.read_array(&(*array).clone().with_valid(&array.valid))?.valid_part();
    let is_empty = part.shape.contains(&0);
    let shape = if is_empty { Extents::from_elem(0, rank) } else { shape::with_rank(&part.shape, rank) };
    Ok(part.reshaped(&shape))
}

operation! {
    pub struct Store {
        source: ValueId,
        offset: Vec<Expr>,
        target: ValueId,
        /// The window's shape, where the tile was flattened from more axes.
        shape: Option<Vec<Expr>>,
        atomic: Atomic,
    }
    signatures [
        signature(
            ON_TILES,
            "store(source, offset, target, shape=, atomic=, st_phase=)",
            "target, with the tile's valid part written or added at offset",
        ),
    ]
}

impl Operation for Store {
    fn infer(&self, typing: &Typing) -> Inferred {
        let target = typing.array(self.target)?;
        typing.array(self.source)?;
        require_rank("offset", &self.offset, &target)?;
        one(target.view())
    }

    fn effects(&self, types: &dyn TypeTable) -> Effects {
        let stated = self.shape.as_ref().filter(|shape| shape.len() == self.offset.len());
        let window = match stated {
            Some(shape) => Some(Window { offset: self.offset.clone(), shape: shape.clone() }),
            None => written_window(types, self.source, &self.offset),
        };
        let valid = types.type_of(self.source).as_array().map(ArrayType::valid_shape);
        let read = valid.map(|shape| Window { offset: vec![Expr::ZERO; shape.len()], shape });
        let effects = Effects::default().and(AccessMode::Read, self.source, read);
        effects.and_global(write_mode(self.atomic), self.target, window).giving(Aliasing::InPlace(self.target))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let target = run.array(self.target)?;
        let mut part = read_part(run, self.source, target.shape.len())?;
        if let Some(shape) = self.shape.as_ref().map(|shape| run.extents(shape)).transpose()?
            && shape::count(&shape) == shape::count(&part.shape)
            && shape.len() == target.shape.len()
        {
            part = part.reshaped(&shape);
        }
        // PyPTO flattens a gather's result to two axes, and stores all its rows as those of the first matrix. On the
        // device they run on into the next matrices, and so fill the tensor.
        let fills_target = part.columns() == target.shape.last().copied().unwrap_or(1)
            && shape::count(&part.shape) == shape::count(&target.shape);
        if fills_target && target.is_packed() {
            part = part.reshaped(&target.shape);
        }
        write_window(run, &target, &self.offset, part, self.atomic)?;
        Ok(Value::Array(target))
    }
}

operation! {
    /// A tensor is a reference, and is changed. A tile is a value, so the result is a changed copy.
    pub struct Assemble { target: ValueId, source: ValueId, offset: Vec<Expr>, atomic: Atomic }
    signatures [
        signature(
            ANYWHERE,
            "assemble(target, source, offset, atomic=)",
            "target, with the valid part of source written or added at offset",
        ),
    ]
}

impl Operation for Assemble {
    fn infer(&self, typing: &Typing) -> Inferred {
        let target = typing.array(self.target)?;
        let source = typing.array(self.source)?.with_rank(target.rank());
        require_rank("offset", &self.offset, &target)?;
        let mut result = target.view();
        for ((own, written), start) in result.dimensions.iter_mut().zip(&source.dimensions).zip(&self.offset) {
            if !own.is_whole() {
                let end = typing.scalar(start).max(0) + written.valid().clone();
                *own = Dimension::whole(own.extent.clone()).limited(end.max(own.valid().clone()));
            }
        }
        one(result)
    }

    fn effects(&self, types: &dyn TypeTable) -> Effects {
        let window = written_window(types, self.source, &self.offset);
        if types.type_of(self.target).level() == Some(Level::Tile) && !self.atomic.0 {
            return Effects {
                window,
                ..Effects::reading([self.target, self.source]).giving(Aliasing::Tied(self.target))
            };
        }
        let effects = Effects::reading([self.source]).and(write_mode(self.atomic), self.target, window);
        effects.giving(Aliasing::InPlace(self.target))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let mut target = (*run.array(self.target)?).clone();
        let part = read_part(run, self.source, target.shape.len())?;
        // In planned memory this copy is usually onto itself.
        if target.is_tile && run.has_result() && !self.atomic.0 {
            let whole = run.read_array(&target)?;
            target = run.produce_at(0, |_| Ok(whole.elements))?;
        } else if !target.storage.is_global {
            target.valid = run.result_shapes()?.1;
        }
        write_window(run, &target, &self.offset, part, self.atomic)?;
        run.give(target)
    }
}

operation! {
    pub struct Extract {
        input: ValueId,
        index_row: Expr,
        index_col: Expr,
        shape: Vec<Expr>,
        target_memory: Option<Space>,
    }
    signatures [signature(IN_TILE, "extract(input, index_row, index_col, shape, target_memory=)", "A copy of a window")]
}

impl Extract {
    pub fn offset(&self) -> Vec<Expr> {
        vec![self.index_row.clone(), self.index_col.clone()]
    }
}

impl Operation for Extract {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let mut tile =
            input.with_dimensions(window_dimensions(typing, &input, (&self.offset(), &self.shape), None, false)?);
        tile.space = self.target_memory;
        one(tile)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        let window = Window { offset: self.offset(), shape: self.shape.clone() };
        Effects::default().and(AccessMode::Read, self.input, Some(window))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (shape, valid) = run.result_shapes()?;
        let window = run.array(self.input)?.window(&run.integers(&self.offset())?, &shape, &valid)?;
        // The compiler pads the last piece of a product to a whole block, past the end of its operand.
        produce_copy(run, &Array { overrun: None, ..window }, false)
    }
}

operation! {
    pub struct Move { input: ValueId, target_memory: Space, transpose: bool }
    signatures [
        signature(ON_TILES, "move(input, target_memory, blayout=, slayout=, transpose=)", "A copy in another space"),
    ]
}

impl Operation for Move {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let mut tile = transposed_if(self.transpose, ArrayType::new(Level::Tile, input.data_type, input.dimensions))?;
        tile.space = Some(self.target_memory);
        one(tile)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        produce_copy(run, &*run.array(self.input)?, self.transpose)
    }
}

operation! {
    /// A core makes a copy, all of which PyPTO takes for valid. Elsewhere it is a view.
    pub struct Transpose { input: ValueId, axis1: i64, axis2: i64, tmp: Option<ValueId>, on_core: OnCore }
    signatures [signature(ANYWHERE, "transpose(input, axis1, axis2, tmp=)", "input, with two axes swapped")]
}

impl Transpose {
    pub fn axes(&self, rank: usize) -> Result<[usize; 2], Diagnostic> {
        let axis = |number| {
            shape::axis(number, rank)
                .ok_or_else(|| wrong_shape(format!("It has {rank} axes, and so no axis {number}.")))
        };
        Ok([axis(self.axis1)?, axis(self.axis2)?])
    }
}

impl Operation for Transpose {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let view = swapped(&input, self.axes(input.rank())?);
        if self.on_core.0 { one(ArrayType::whole(input.level, input.data_type, view.shape())) } else { one(view) }
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        if !self.on_core.0 {
            return Effects::default().giving(Aliasing::View(self.input));
        }
        Effects::reading([self.input]).and_scratch(self.tmp)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        let [first, second] = self.axes(input.shape.len())?;
        let view = input.transposed(first, second);
        if self.on_core.0 { produce_copy(run, &view, false) } else { run.give(view) }
    }
}

operation! {
    /// The device puts the second right after the valid columns of the first, and PyPTO takes all of it for valid.
    pub struct Concat { lhs: ValueId, rhs: ValueId }
    signatures [signature(ANYWHERE, "concat(lhs, rhs)", "The valid columns of lhs, and then those of rhs")]
}

impl Operation for Concat {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (left, right) = (typing.matrix(self.lhs)?, typing.matrix(self.rhs)?);
        let (rows, left_columns, right_columns) = (&left.dimensions[0], &left.dimensions[1], &right.dimensions[1]);
        if rows.extent.differs(&right.dimensions[0].extent) {
            let [left, right] = [&left, &right].map(|side| format_shape(&side.shape()));
            return Err(wrong_shape(format!("{left} and {right} have different numbers of rows.")));
        }
        let columns = left_columns.extent.clone() + right_columns.extent.clone();
        one(ArrayType::whole(left.level, left.data_type, [rows.extent.clone(), columns]))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (left, right) = (run.read(self.lhs)?, run.read(self.rhs)?);
        run.produce(|shape| {
            let (start, first_of_right) = (left.valid_columns(), left.elements.len());
            let positions = (0..shape::count(shape)).map(|position| match (position / shape[1], position % shape[1]) {
                (row, column) if column < start => Some(row * left.columns() + column),
                (row, column) => {
                    (column - start < right.columns()).then(|| first_of_right + row * right.columns() + column - start)
                }
            });
            Ok(left.elements.followed_by(&right.elements.cast(left.data_type, Rounding::Even)).picked(positions))
        })
    }
}

operation! {
    pub struct ExpandClone { input: ValueId, target: ValueId }
    signatures [
        signature(ON_TENSORS, "expand_clone(input, target)", "target, with input repeated along its axes of one"),
    ]
}

impl Operation for ExpandClone {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (input, target) = (typing.array(self.input)?, typing.array(self.target)?);
        let both = broadcast(&target.dimensions, &input.dimensions).map(|both| target.with_dimensions(both));
        if both.is_none_or(|both| both.has_other_shape(&target)) {
            let [input, target] = [input, target].map(|side| format_shape(&side.shape()));
            return Err(wrong_shape(format!("{input} cannot be expanded to {target}.")));
        }
        one(target.view())
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.input])
            .and_global(AccessMode::Write, self.target, None)
            .giving(Aliasing::InPlace(self.target))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (input, target) = (run.read(self.input)?, run.array(self.target)?);
        let values = run.compute(input.data_type, &target.shape, |shape| Ok(input.broadcast_to(shape).elements))?;
        run.machine.write(&target, values, false)?;
        Ok(Value::Array(target))
    }
}

/// One index, or a list of them.
#[derive(Clone, Debug)]
pub struct Index(pub Vec<Expr>);

impl super::fields::Field for Index {
    fn from_argument(argument: &super::Argument, site: &super::CallSite) -> Result<Index, super::Mismatch> {
        match argument.to_expr() {
            Some(only) if only != Expr::Unknown => Ok(Index(vec![only])),
            _ => Vec::from_argument(argument, site).map(Index),
        }
    }

    fn to_argument(&self) -> Option<super::Argument> {
        self.0.to_argument()
    }

    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr)) {
        self.0.for_each_operand(visit);
    }

    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        self.0.rewrite_operands(change);
    }
}

impl Index {
    pub(super) fn window(&self) -> Option<Window> {
        Some(Window { offset: self.0.clone(), shape: vec![Expr::ONE; self.0.len()] })
    }

    pub(super) fn element(&self, run: &Evaluation, of: &Array) -> Result<Array, Fault> {
        let ones = vec![1; of.shape.len()];
        of.window(&run.integers(&self.0)?, &ones, &ones)
    }
}

operation! {
    pub struct Read { input: ValueId, offset: Index }
    signatures [signature(ANYWHERE, "read(input, offset)", "One element")]
}

impl Operation for Read {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        require_rank("index", &self.offset.0, &input)?;
        one(Type::Scalar(input.data_type))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().and(AccessMode::Read, self.input, self.offset.window())
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let element = self.offset.element(run, &*run.array(self.input)?)?;
        let value = Value::first_of(&run.read_array(&element)?.elements);
        let is_guess = element.overrun.is_some() && run.machine.skips(tilescope_syntax::DataType::Fp32);
        Ok(if is_guess { Value::Unknown } else { value })
    }
}

operation! {
    pub struct Write { input: ValueId, offset: Index, value: Expr }
    signatures [signature(ANYWHERE, "write(input, offset, value)", "Sets one element")]
}

impl Operation for Write {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        require_rank("index", &self.offset.0, &input)?;
        if typing.array_operand(&self.value).is_some() {
            return Err(wrong_type("One element takes a scalar.").remedy("Write a window to set many."));
        }
        one(input.view())
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default()
            .and(AccessMode::Write, self.input, self.offset.window())
            .giving(Aliasing::InPlace(self.input))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        let element = self.offset.element(run, &input)?;
        element.require_inside()?;
        let value = run.read_operand(&self.value, input.data_type)?.reshaped(&element.shape);
        run.machine.write(&element, value, false)?;
        Ok(Value::Array(input))
    }
}
