//! Cuts a product into pieces that fit Left, Right and Acc. Pieces of the inner axis are summed in place. Pieces of the
//! rows and columns are stored one by one if the product goes straight to a tensor, and else gathered in a larger tile.

use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{Assemble, Atomic, Cast, Create, Extract, Matmul, Op, Reshape, Store};
use tilescope_ir::{Block, Expr, Function, Instruction, Kind, Level, Loop, LoopKind, Range, RangeStyle, Type, ValueId};
use tilescope_model::{Platform, Space};

use super::builder::{IrBuilder, Rewrite};
use super::outlining::count_uses;
use super::spaces::stated_space;
use crate::refusal::Result;

/// The cube works on blocks of this many rows and columns.
const BLOCK: u64 = 16;
const MAX_ROWS: u64 = 128;
const SUM_BYTES: u64 = 4;

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let uses = count_uses(&function.body);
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
        matches!(instruction.op().and_then(stated_space), Some(Space::Left | Space::Right))
    };
    let placed = Aliases::of(function).derived(function.body.walk().filter(is_placed).filter_map(Instruction::result));
    Cutter { builder: IrBuilder::new(function, platform), passed_on, placed, waiting: None }.rewrite_body()
}

#[derive(Clone)]
struct Product {
    matmul: Matmul,
    instruction: Instruction,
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

/// What to do with a piece of a product, which has this offset.
type Take<'a> = &'a mut dyn FnMut(&mut IrBuilder, ValueId, [Expr; 2]) -> Result<()>;

struct Cutter<'f> {
    builder: IrBuilder<'f>,
    /// The products that only the next instruction reads, to store or to cast them.
    passed_on: ValueSet,
    /// The factors that the author has put in Left or Right.
    placed: ValueSet,
    waiting: Option<Product>,
}

impl Cutter<'_> {
    /// `None` if it is not one that can be cut.
    fn product(&self, instruction: &Instruction) -> Option<Product> {
        let Op::Matmul(matmul) = instruction.op()? else { return None };
        let function = &*self.builder.function;
        let factor = |value: ValueId| function.tile(value).filter(|_| !self.placed.contains(&value));
        let (left, right) = (factor(matmul.lhs)?, factor(matmul.rhs)?);
        let (&[rows, inner], &[_, columns]) =
            (&left.with_rank(2).known_shape()?[..], &right.with_rank(2).known_shape()?[..])
        else {
            return None;
        };
        let sums = function.tile(instruction.result().or(matmul.acc)?)?;
        let is_plain = matmul.lhs_scale.is_none() && !matmul.a_trans && !matmul.b_trans && rows * inner * columns > 0;
        (is_plain && sums.data_type == left.data_type.accumulator()).then(|| Product {
            matmul: matmul.clone(),
            instruction: instruction.clone(),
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
    fn depth(&self, product: &Product, rows: u64, columns: u64) -> u64 {
        let most = (self.room(Space::Left) / rows).min(self.room(Space::Right) / columns) / product.element_bytes;
        if most >= product.inner { product.inner } else { most / BLOCK * BLOCK }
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

    /// Only a matrix can be cut, so a factor drops its leading axes of one meanwhile.
    fn extract(&mut self, whole: ValueId, rows: &Piece, columns: &Piece, space: Space) -> Result<ValueId> {
        let (name, ty) = (self.builder.name_after(whole, &space.as_str().to_lowercase()), self.builder.array(whole)?);
        let shape = vec![(rows.length as i64).into(), (columns.length as i64).into()];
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
    fn sum(&mut self, product: &Product, rows: &Piece, columns: &Piece) -> Result<ValueId> {
        let Matmul { lhs, rhs, bias, acc, .. } = product.matmul;
        let depth = self.depth(product, rows.length, columns.length);
        let mut first = product.matmul.clone();
        first.lhs = self.extract(lhs, rows, &Piece::first(depth), Space::Left)?;
        first.rhs = self.extract(rhs, &Piece::first(depth), columns, Space::Right)?;
        if let Some(bias) = bias.filter(|_| columns.length < product.columns) {
            first.bias = Some(self.extract(bias, &Piece::first(1), columns, Space::Bias)?);
        }
        let whole = product.instruction.result().or(acc).unwrap_or(lhs);
        let sums = if (rows.length, columns.length) == (product.rows, product.columns) {
            self.builder.push(Instruction { kind: Kind::Op(first.into()), ..product.instruction.clone() });
            whole
        } else {
            self.builder.define(self.builder.name_after(whole, "piece"), first)?
        };
        self.for_each_piece("k", depth..product.inner, depth, &mut |cutter, inner| {
            let left = cutter.extract(lhs, rows, &inner, Space::Left)?;
            let right = cutter.extract(rhs, &inner, columns, Space::Right)?;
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
        self.for_each_piece("m", 0..product.rows, height, &mut |cutter, rows| {
            cutter.for_each_piece("n", 0..product.columns, width / BLOCK * BLOCK, &mut |cutter, columns| {
                let piece = cutter.sum(product, &rows, &columns)?;
                take(&mut cutter.builder, piece, [rows.start.clone(), columns.start])
            })
        })
    }

    /// A tile of gathered pieces is valid throughout.
    fn can_gather(&self, whole: ValueId) -> bool {
        self.builder.function.tile(whole).is_some_and(|tile| tile.rank() == 2 && !tile.has_partial_valid_shape())
    }

    fn gather(&mut self, product: &Product, whole: ValueId, cast: Option<&Cast>) -> Result<()> {
        let ty = self.builder.array(whole)?;
        self.builder.add(Kind::Op(Create::like(Level::Tile, ty.data_type, ty.shape()).into()), vec![whole]);
        self.in_pieces(product, &mut |builder, mut source, offset| {
            if let Some(cast) = cast {
                source = builder.define(builder.name_after(whole, "piece"), Cast { input: source, ..cast.clone() })?;
            }
            builder.perform(Assemble { target: whole, source, offset: offset.into(), atomic: Atomic(false) });
            Ok(())
        })
    }

    fn store(&mut self, product: &Product, store: &Store) -> Result<()> {
        self.in_pieces(product, &mut |builder, source, within| {
            let mut store = Store { source, ..store.clone() };
            for (offset, within) in store.offset.iter_mut().rev().zip(within.into_iter().rev()) {
                *offset = offset.clone() + within;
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
                (Some(Op::Cast(cast)), Some(whole)) if self.can_gather(whole) => {
                    return self.gather(&product, whole, Some(cast));
                }
                _ => self.builder.push(product.instruction),
            }
        }
        let Some(product) = self.product(&instruction) else { return self.keep(instruction) };
        let depth = self.depth(&product, product.rows, product.columns);
        let is_too_large = depth == 0 || product.rows * product.columns * SUM_BYTES > self.room(Space::Acc);
        let is_new = product.matmul.acc.is_none() && instruction.valid_limit.is_none();
        if let Some(result) = instruction.result().filter(|_| is_too_large && is_new) {
            if self.passed_on.contains(&result) {
                self.waiting = Some(product);
                return Ok(());
            }
            if self.can_gather(result) {
                return self.gather(&product, result, None);
            }
        }
        // What cannot be made to fit is left for the memory plan to explain.
        if depth == product.inner || depth == 0 {
            return self.keep(instruction);
        }
        self.sum(&product, &Piece::first(product.rows), &Piece::first(product.columns)).map(drop)
    }
}
