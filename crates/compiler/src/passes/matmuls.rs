//! Cuts a product into pieces that fit Left, Right and Acc. Pieces of the inner axis are summed in place. Pieces of the
//! rows and columns are stored one by one if the product goes straight to a tensor, and else gathered in a larger tile.
//! A batch whose sums do not fit together is taken one matrix at a time, and its factors are loaded in pieces too.

use super::builder::narrow;
use super::builder::start_of_part;
use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::data::shape;
use tilescope_ir::ops::{Assemble, Atomic, Cast, Create, Dim, Extract, Load, Matmul, Op, Reshape, Slice, Store};
use tilescope_ir::{
    ArrayType, Axis, Block, Expr, Function, Instruction, Kind, Level, Loop, LoopKind, Range, RangeStyle, Type, ValueId,
};
use tilescope_model::{Platform, Space};

use super::builder::{IrBuilder, Rewrite, origin};
use super::dead_code;
use crate::refusal::Result;

/// The cube works on blocks of this many rows and columns.
const BLOCK: u64 = 16;
const MAX_ROWS: u64 = 128;
const SUM_BYTES: u64 = 4;

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let uses = function.body.count_uses();
    let mut passed_on = ValueSet::default();
    for pair in function.body.all_blocks().flat_map(|block: &Block| block.instructions.windows(2)) {
        let taken = match pair[1].op() {
            Some(Op::Cast(cast)) if pair[1].valid_limit.is_none() => Some(cast.input),
            Some(Op::Store(store)) if store.offset.len() > 1 && store.shape.is_none() && pair[1].results.is_empty() => {
                Some(store.source)
            }
            _ => None,
        };
        passed_on.extend(taken.filter(|taken| pair[0].result() == Some(*taken) && uses[taken] == 1));
    }
    let is_placed = |instruction: &&Instruction| {
        matches!(instruction.op().and_then(Op::stated_space), Some(Space::Left | Space::Right))
    };
    let aliases = Aliases::of(function);
    let batches = loaded_batches(function, &aliases.may_be_mutated());
    let placed = aliases.derived(function.body.walk().filter(is_placed).filter_map(Instruction::result));
    let has_batches = !batches.is_empty();
    Cutter { builder: IrBuilder::new(function, platform), passed_on, placed, batches, waiting: None }.rewrite_body()?;
    if has_batches {
        dead_code::remove(function);
    }
    Ok(())
}

/// For each tile of several matrices that holds what a tensor still holds, a load that gives it.
fn loaded_batches(function: &Function, may_be_mutated: &ValueSet) -> FxHashMap<ValueId, Load> {
    let mut loads = FxHashMap::<ValueId, Load>::default();
    for instruction in function.body.walk().filter(|instruction| instruction.valid_limit.is_none()) {
        let Some(result) = instruction.result().filter(|result| !may_be_mutated.contains(result)) else { continue };
        let is_batch = function.tile(result).is_some_and(|tile| tile.with_rank(2).rank() > 2);
        let load = match instruction.op().filter(|_| is_batch) {
            Some(Op::Load(load)) if !may_be_mutated.contains(&load.input) => load.clone(),
            Some(Op::TransposeView(view)) if let Some(load) = loads.get(&view.input) => {
                Load { transpose: !load.transpose, ..load.clone() }
            }
            _ => continue,
        };
        // An annotation may have padded it.
        let mut shape = function.tile(result).map_or(Vec::new(), ArrayType::shape);
        swap_last_if(load.transpose, &mut shape);
        loads.extend((shape == load.shape).then_some((result, load)));
    }
    loads
}

fn swap_last_if(is_transposed: bool, extents: &mut [Expr]) {
    if let (true, [.., rows, columns]) = (is_transposed, extents) {
        std::mem::swap(rows, columns);
    }
}

/// Loads only a window of what `whole` loads.
fn load_of_window(whole: &Load, Slice { mut offset, mut shape, .. }: Slice) -> Load {
    swap_last_if(whole.transpose, &mut offset);
    swap_last_if(whole.transpose, &mut shape);
    let mut part = whole.clone();
    for (axis, (within, length)) in offset.into_iter().zip(shape).enumerate() {
        narrow(&mut part, axis, within, length);
    }
    part
}

#[derive(Clone)]
struct Product {
    matmul: Matmul,
    instruction: Instruction,
    /// The extents before the rows.
    batch: Vec<u64>,
    /// How many matrices the left and the right factor have.
    matrices: [u64; 2],
    rows: u64,
    inner: u64,
    columns: u64,
    /// Of a factor's element.
    element_bytes: u64,
}

/// A part of one axis.
#[derive(Clone)]
struct Piece {
    start: Expr,
    length: u64,
}

impl Piece {
    fn first(length: u64) -> Piece {
        Piece { start: Expr::ZERO, length }
    }
}

/// A part of a product's sums.
struct Part<'a> {
    /// The index of one matrix in the batch. `None` for all of them.
    matrix: Option<&'a [Expr]>,
    rows: Piece,
    columns: Piece,
}

/// What to do with a piece of a product, which has this offset.
type Take<'a> = &'a mut dyn FnMut(&mut IrBuilder, ValueId, Vec<Expr>) -> Result<()>;

struct Cutter<'f> {
    builder: IrBuilder<'f>,
    /// The products that only the next instruction reads, to store or to cast them.
    passed_on: ValueSet,
    /// The factors that the author has put in Left or Right.
    placed: ValueSet,
    batches: FxHashMap<ValueId, Load>,
    waiting: Option<Product>,
}

impl Cutter<'_> {
    /// `None` if it is not one that can be cut.
    fn product(&self, instruction: &Instruction) -> Option<Product> {
        let Op::Matmul(matmul) = instruction.op()? else { return None };
        let function = &*self.builder.function;
        let factor = |value: ValueId| function.tile(value).filter(|_| !self.placed.contains(&value));
        let (left, right) = (factor(matmul.lhs)?, factor(matmul.rhs)?);
        let (left_shape, right_shape) = (left.known_shape()?, right.known_shape()?);
        let (left_batch, &[rows, inner]) = left_shape.split_last_chunk()?;
        let (right_batch, &[_, columns]) = right_shape.split_last_chunk()?;
        let batch = shape::broadcast(left_batch, right_batch)?;
        let sums = function.tile(instruction.result().or(matmul.acc)?)?;
        let is_empty = left_shape.contains(&0) || right_shape.contains(&0);
        let is_plain = matmul.lhs_scale.is_none() && !matmul.a_trans && !matmul.b_trans && !is_empty;
        (is_plain && sums.data_type == left.data_type.accumulator()).then(|| Product {
            matmul: matmul.clone(),
            instruction: instruction.clone(),
            batch: batch.into_iter().map(|extent| extent as u64).collect(),
            matrices: [left_batch, right_batch].map(|batch| shape::count(batch) as u64),
            rows: rows as u64,
            inner: inner as u64,
            columns: columns as u64,
            element_bytes: left.data_type.bytes() as u64,
        })
    }

    fn room(&self, space: Space) -> u64 {
        self.builder.platform.capacity(space).unwrap_or(0)
    }

    /// The longest piece of the inner axis that fits.
    fn depth(&self, product: &Product, part: &Part) -> u64 {
        let [left, right] = if part.matrix.is_some() { [1, 1] } else { product.matrices };
        let in_left = self.room(Space::Left) / left / part.rows.length;
        let in_right = self.room(Space::Right) / right / part.columns.length;
        match in_left.min(in_right) / product.element_bytes {
            most if most >= product.inner => product.inner,
            // A batch that adds to an accumulator has no other axis to cut.
            most if most < BLOCK && left * right > 1 => most,
            most => most / BLOCK * BLOCK,
        }
    }

    /// A loop over the whole pieces of an axis, and then what is left.
    fn for_each_piece(
        &mut self,
        counter: &str,
        axis: std::ops::Range<u64>,
        length: u64,
        each: &mut dyn FnMut(&mut Self, Piece) -> Result<()>,
    ) -> Result<()> {
        let rest = axis.start + (axis.end - axis.start) / length * length;
        let [start, stop, step] = [axis.start, rest, length].map(|bound| Expr::Integer(bound as i64));
        if rest == axis.start + length {
            each(self, Piece { start, length })?;
        } else if rest > axis.start {
            let counter = self.builder.function.add_value(format!("{counter}__idx"), Type::INDEX);
            let outer = self.builder.enter();
            each(self, Piece { start: counter.into(), length })?;
            let body = self.builder.leave(outer, Vec::new());
            let kind =
                LoopKind::Counted(Range { counter, start, stop: stop.clone(), step, style: RangeStyle::Sequential });
            self.builder.add(Kind::Loop(Loop { kind, carries: Vec::new(), initial: Vec::new(), body }), Vec::new());
        }
        if rest < axis.end {
            each(self, Piece { start: stop, length: axis.end - rest })?;
        }
        Ok(())
    }

    /// Calls `each` within a loop for each axis of the batch, with the index of a matrix.
    fn for_each_matrix(
        &mut self,
        batch: &[u64],
        outer: &[Expr],
        each: &mut dyn FnMut(&mut Self, &[Expr]) -> Result<()>,
    ) -> Result<()> {
        let Some(extent) = batch.get(outer.len()) else { return each(self, outer) };
        self.for_each_piece("batch", 0..*extent, 1, &mut |cutter, piece| {
            cutter.for_each_matrix(batch, &[outer, &[piece.start]].concat(), each)
        })
    }

    /// A copy in `space` of a window of one matrix, or with no index of each.
    fn extract(
        &mut self,
        whole: ValueId,
        matrix: Option<&[Expr]>,
        [rows, columns]: [&Piece; 2],
        space: Space,
    ) -> Result<ValueId> {
        let (name, ty) = (self.builder.name_after(whole, &space.as_str().to_lowercase()), self.builder.array(whole)?);
        let shape = vec![(rows.length as i64).into(), (columns.length as i64).into()];
        if ty.with_rank(2).rank() > 2 {
            let mut extents = ty.shape()[..ty.rank() - 2].to_vec();
            let mut offset = origin(extents.len());
            // An axis of one is broadcast.
            for (axis, index) in (0..extents.len()).rev().zip(matrix.unwrap_or_default().iter().rev()) {
                if !extents[axis].is(1) {
                    (extents[axis], offset[axis]) = (Expr::ONE, index.clone());
                }
            }
            offset.extend([rows.start.clone(), columns.start.clone()]);
            let window = Slice::new(whole, [extents, shape].concat(), offset);
            let window: Op = match self.batches.get(&whole) {
                Some(load) => load_of_window(load, window).into(),
                None => window.into(),
            };
            let window = self.builder.define(self.builder.name_after(whole, "window"), window)?;
            return self.builder.moved(window, space, &space.as_str().to_lowercase());
        }
        // `extract` takes only a matrix, so a factor drops its leading axes of one meanwhile.
        let mut input = whole;
        if ty.rank() > 2 {
            let matrix = Reshape { input, shape: ty.with_rank(2).shape() };
            input = self.builder.define(self.builder.name_after(whole, "matrix"), matrix)?;
        }
        let (index_row, index_col) = (rows.start.clone(), columns.start.clone());
        let extract = Extract { input, index_row, index_col, shape: shape.clone(), target_memory: Some(space) };
        let piece = self.builder.define(name.clone(), extract)?;
        if ty.rank() <= 2 {
            return Ok(piece);
        }
        self.builder.define(name, Reshape { input: piece, shape: [vec![Expr::ONE; ty.rank() - 2], shape].concat() })
    }

    /// The first piece is the product as it was written, and each further one is added to its result in place.
    fn sum(&mut self, product: &Product, part: &Part) -> Result<ValueId> {
        let Matmul { lhs, rhs, bias, acc, .. } = product.matmul;
        let (Part { matrix, rows, columns }, depth) = (part, self.depth(product, part));
        let mut first = product.matmul.clone();
        first.lhs = self.extract(lhs, *matrix, [rows, &Piece::first(depth)], Space::Left)?;
        first.rhs = self.extract(rhs, *matrix, [&Piece::first(depth), columns], Space::Right)?;
        if let Some(bias) = bias.filter(|_| columns.length < product.columns || matrix.is_some()) {
            first.bias = Some(self.extract(bias, *matrix, [&Piece::first(1), columns], Space::Bias)?);
        }
        let whole = product.instruction.result().or(acc).unwrap_or(lhs);
        let sums = if matrix.is_none() {
            self.builder.push(Instruction { kind: Kind::Op(first.into()), ..product.instruction.clone() });
            whole
        } else {
            self.builder.define(self.builder.name_after(whole, "piece"), first)?
        };
        self.for_each_piece("k", depth..product.inner, depth, &mut |cutter, inner| {
            let left = cutter.extract(lhs, *matrix, [rows, &inner], Space::Left)?;
            let right = cutter.extract(rhs, *matrix, [&inner, columns], Space::Right)?;
            cutter.builder.perform(Matmul { acc: Some(sums), ..Matmul::plain(left, right) });
            Ok(())
        })?;
        Ok(sums)
    }

    fn in_pieces(&mut self, product: &Product, take: Take) -> Result<()> {
        let height = product.rows.min(MAX_ROWS);
        let mut width =
            (self.room(Space::Acc) / SUM_BYTES / height).min(self.room(Space::Right) / BLOCK / product.element_bytes);
        if product.matmul.bias.is_some() {
            width = width.min(self.room(Space::Bias) / SUM_BYTES);
        }
        self.for_each_matrix(&product.batch, &[], &mut |cutter, matrix| {
            cutter.for_each_piece("m", 0..product.rows, height, &mut |cutter, rows| {
                cutter.for_each_piece("n", 0..product.columns, width / BLOCK * BLOCK, &mut |cutter, columns| {
                    let offset = [matrix, &[rows.start.clone(), columns.start.clone()]].concat();
                    let piece = cutter.sum(product, &Part { matrix: Some(matrix), rows: rows.clone(), columns })?;
                    take(&mut cutter.builder, piece, offset)
                })
            })
        })
    }

    /// An annotation may have flattened or padded the result, and then the pieces have no place in it.
    fn can_gather(&self, product: &Product, whole: ValueId) -> bool {
        let shape = self.builder.function.tile(whole).and_then(ArrayType::known_shape);
        shape.is_some_and(|shape| shape.len() == product.batch.len() + 2)
    }

    fn gather(&mut self, product: &Product, whole: ValueId, cast: Option<&Cast>) -> Result<()> {
        let ty = self.builder.array(whole)?;
        let blank = Create::like(Level::Tile, ty.data_type, ty.shape());
        let target = self.builder.define(self.builder.name_after(whole, "gathered"), blank)?;
        self.in_pieces(product, &mut |builder, mut source, offset| {
            if let Some(cast) = cast {
                source = builder.define(builder.name_after(whole, "piece"), Cast { input: source, ..cast.clone() })?;
            }
            builder.perform(Assemble { target, source, offset, atomic: Atomic(false) });
            Ok(())
        })?;
        if !ty.has_partial_valid_shape() {
            self.builder.replace(&[whole], [target.into()]);
            return Ok(());
        }
        let valid_shape = Some(self.valid_shape(product, &ty)?);
        let valid_part = Slice { valid_shape, ..Slice::new(target, ty.shape(), origin(ty.rank())) };
        self.builder.add(Kind::Op(valid_part.into()), vec![whole]);
        Ok(())
    }

    /// What the type of the sums leaves open follows from the factors.
    fn valid_shape(&mut self, product: &Product, sums: &ArrayType) -> Result<Vec<Expr>> {
        let mut valid = sums.valid_shape();
        let mut of_factors = sums.shape();
        for (factor, inner) in [(product.matmul.lhs, Axis::Columns), (product.matmul.rhs, Axis::Rows)] {
            let ty = self.builder.array(factor)?;
            let added_axes = sums.rank() - ty.rank();
            for (axis, dimension) in ty.dimensions.iter().enumerate() {
                let own = axis + added_axes;
                if valid[own] == Expr::Unknown && !dimension.is_whole() && inner.position(ty.rank()) != Some(axis) {
                    let asked = Dim { input: factor, axis: axis as i64, valid: true };
                    let extent = Expr::from(self.builder.define(self.builder.name_after(factor, "dim"), asked)?);
                    // A broadcast axis is valid throughout, or not at all.
                    let extent =
                        if dimension.extent.is(1) { extent * sums.dimensions[own].extent.clone() } else { extent };
                    of_factors[own] = of_factors[own].clone().min(extent);
                }
            }
        }
        for (valid, of_factors) in valid.iter_mut().zip(of_factors).filter(|(valid, _)| **valid == Expr::Unknown) {
            *valid = of_factors;
        }
        Ok(valid)
    }

    fn store(&mut self, product: &Product, store: &Store) -> Result<()> {
        self.in_pieces(product, &mut |builder, source, within| {
            let mut store = Store { source, ..store.clone() };
            for (offset, within) in store.offset.iter_mut().rev().zip(within.into_iter().rev()) {
                *offset = start_of_part(offset, within);
            }
            builder.perform(store);
            Ok(())
        })
    }
}

impl<'f> Rewrite<'f> for Cutter<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        if let Some(product) = self.waiting.take() {
            match (instruction.op(), instruction.result()) {
                (Some(Op::Store(store)), _) => return self.store(&product, store),
                (Some(Op::Cast(cast)), Some(whole)) if self.can_gather(&product, whole) => {
                    return self.gather(&product, whole, Some(cast));
                }
                _ => self.builder.push(product.instruction),
            }
        }
        let Some(product) = self.product(&instruction) else { return self.keep(instruction) };
        let all = Part { matrix: None, rows: Piece::first(product.rows), columns: Piece::first(product.columns) };
        let depth = self.depth(&product, &all);
        let sums = product.batch.iter().product::<u64>() * product.rows * product.columns;
        let is_too_large = depth == 0 || sums * SUM_BYTES > self.room(Space::Acc);
        let is_new = product.matmul.acc.is_none() && instruction.valid_limit.is_none();
        if let Some(result) = instruction.result().filter(|_| is_too_large && is_new) {
            if self.passed_on.contains(&result) {
                self.waiting = Some(product);
                return Ok(());
            }
            if self.can_gather(&product, result) {
                return self.gather(&product, result, None);
            }
        }
        // What cannot be made to fit is left for the memory plan to explain.
        if depth == product.inner || depth == 0 {
            return self.keep(instruction);
        }
        self.sum(&product, &all).map(drop)
    }
}
