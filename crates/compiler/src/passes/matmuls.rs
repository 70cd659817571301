//! Cuts a product into pieces that fit Left, Right and Acc. Pieces of the inner axis are summed in place. Pieces of the
//! rows and columns are stored one by one if the product goes straight to a tensor, and else gathered in a larger tile.

use rustc_hash::FxHashMap;
use tilescope_ir::operations::Meaning;
use tilescope_ir::{BinaryOperator, Call, Expression, Function, Loop, Statement, StatementKind, Target, Type};
use tilescope_model::{Platform, Space};

use super::simplifying::fold;
use crate::links::NameSet;
use crate::refusal::Result;
use crate::types::wide;
use crate::writing::{Rewrite, Writer, binary, builtin, data_type, integer, memory, name, target};

/// The cube works on blocks of this many rows and columns.
const BLOCK: u64 = 16;
const MOST_ROWS: u64 = 128;

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let mut reads = FxHashMap::<_, usize>::default();
    function.statements().flat_map(Statement::names_read).for_each(|it| *reads.entry(it).or_default() += 1);
    let blocks = function.statements().flat_map(Statement::blocks).chain([&function.body]);
    let is_passed_on = |pair: &&[Statement]| {
        let ([own], Some(next)) = (&pair[0].names_bound()[..], pair[1].call()) else { return false };
        let has_two_axes =
            next.operand("offset").is_some_and(|it| it.parts().len() > 1) && next.operand("shape").is_none();
        let takes_pieces =
            next.meaning() == Some(Meaning::Cast) || next.meaning() == Some(Meaning::Store) && has_two_axes;
        takes_pieces && reads.get(own) == Some(&1) && next.arguments.first() == Some(&name(own))
    };
    let passed_on =
        blocks.flat_map(|it| it.windows(2)).filter(is_passed_on).map(|it| it[0].targets()[0].name.clone()).collect();
    let narrows = |it: &Statement| {
        let is_stated = it
            .targets()
            .iter()
            .any(|it| it.annotation.as_ref().and_then(Type::as_shaped).is_some_and(|it| it.view.is_some()));
        is_stated
            || it
                .call()
                .is_some_and(|call| ["valid_shape", "valid_rows", "clamp"].iter().any(|it| call.operand(it).is_some()))
    };
    let can_gather = !function.statements().any(narrows);
    let is_placed = |it: &&Statement| {
        matches!(it.call().and_then(|it| it.operand("target_memory")?.as_member()), Some("Left" | "Right"))
    };
    let placed = function.statements().filter(is_placed).flat_map(Statement::names_bound);
    let placed = crate::links::aliases(function, placed);
    Cutter { writer: Writer::new(function), platform, passed_on, can_gather, placed, waiting: None }
        .block(&mut function.body)
}

#[derive(Clone)]
struct Product {
    result: Target,
    call: Call,
    /// Rows, inner extent and columns.
    extents: [u64; 3],
    /// Of an operand's element.
    bytes: u64,
}

/// What to do with a piece of a product, and its offset.
type Take<'a> = &'a mut dyn FnMut(&mut Writer, Expression, [Expression; 2]) -> Result<()>;

/// An offset and an extent.
type Piece = (Expression, u64);

struct Cutter {
    writer: Writer,
    platform: Platform,
    /// The products that only the next statement reads, to store or to cast them.
    passed_on: NameSet,
    /// A tile of gathered pieces is valid throughout.
    can_gather: bool,
    /// The operands that the author has put in Left or Right.
    placed: NameSet,
    waiting: Option<Product>,
}

impl Cutter {
    fn product(&self, own: &Statement) -> Option<Product> {
        let (call, result) = (own.call().filter(|it| it.meaning() == Some(Meaning::Product))?, own.targets().first());
        let operand =
            |it| self.writer.types.tile(call.operand(it).filter(|it| !self.placed.contains(&it.to_string()))?);
        let (left, right) = (operand("lhs")?, operand("rhs")?);
        let (&[rows, inner], &[_, columns]) = (&left.extents()?[..], &right.extents()?[..]) else { return None };
        let sums = result.map_or_else(|| operand("acc"), |it| it.annotation.as_ref()?.as_tile())?;
        let is_plain = call.keywords.iter().all(|it| it.0 == "init_cond") && call.arguments.len() <= 3;
        (is_plain && sums.data_type == left.data_type.accumulator()).then(|| Product {
            result: result.cloned().unwrap_or(target("")),
            call: call.clone(),
            extents: [rows, inner, columns],
            bytes: left.data_type.bytes() as u64,
        })
    }

    fn room(&self, space: Space) -> u64 {
        self.platform.capacity(space).unwrap_or(0)
    }

    /// The longest piece of the inner axis that fits.
    fn depth(&self, product: &Product, rows: u64, columns: u64) -> u64 {
        let most = (self.room(Space::Left) / rows.max(1)).min(self.room(Space::Right) / columns.max(1)) / product.bytes;
        if most >= product.extents[1] { product.extents[1] } else { most / BLOCK * BLOCK }
    }

    /// A loop over the whole pieces from `start` on, and then what is left.
    fn pieces(
        &mut self,
        counter: &str,
        start: u64,
        end: u64,
        size: u64,
        each: &mut dyn FnMut(&mut Self, Piece) -> Result<()>,
    ) -> Result<()> {
        let rest = start + (end - start) / size * size;
        if rest == start + size {
            each(self, (integer(start), size))?;
        } else if rest > start {
            let (counter, outer) = (self.writer.names.version(counter, "idx"), self.writer.enter());
            self.writer.types.set(&counter, wide(false));
            each(self, (name(&counter), size))?;
            let (range, body) = (builtin("range", [start, rest, size].map(integer), []), self.writer.leave(outer));
            self.writer
                .push(StatementKind::For(Loop { counter: Some(counter), carries: Vec::new(), range, body }.into()));
        }
        if rest < end { each(self, (integer(rest), end - rest)) } else { Ok(()) }
    }

    fn extract(&mut self, of: &Expression, rows: &Piece, columns: &Piece, space: Space) -> Result<Expression> {
        let arguments = [
            of.clone(),
            rows.0.clone(),
            columns.0.clone(),
            Expression::List(vec![integer(rows.1), integer(columns.1)]),
        ];
        let call = builtin("tile.extract", arguments, [("target_memory", memory(space))]);
        self.writer.define(&of.to_string(), &space.as_str().to_lowercase(), call)
    }

    /// The first piece is the product as it was written, and each further one is added to its result in place.
    fn sum(&mut self, product: &Product, result: Target, rows: &Piece, columns: &Piece) -> Result<Expression> {
        let (depth, mut first) = (self.depth(product, rows.1, columns.1), product.call.clone());
        for (parameter, operand) in first.operands_mut() {
            *operand = match parameter {
                "lhs" => self.extract(operand, rows, &(integer(0), depth), Space::Left)?,
                "rhs" => self.extract(operand, &(integer(0), depth), columns, Space::Right)?,
                "bias" if columns.1 < product.extents[2] => {
                    self.extract(operand, &(integer(0), 1), columns, Space::Bias)?
                }
                _ => continue,
            };
        }
        let sums = match first.operand("acc").cloned().filter(|_| result.name.is_empty()) {
            Some(accumulator) => {
                self.writer.perform(first);
                accumulator
            }
            None => self.writer.bind(result, first, None)?,
        };
        let [left, right] = ["lhs", "rhs"].map(|it| product.call.operand(it).cloned().unwrap_or(Expression::None));
        self.pieces("k", depth, product.extents[1], depth, &mut |cutter, inner| {
            let pair = (
                cutter.extract(&left, rows, &inner, Space::Left)?,
                cutter.extract(&right, &inner, columns, Space::Right)?,
            );
            cutter.writer.perform(builtin("tile.matmul_acc", [sums.clone(), pair.0, pair.1], []));
            Ok(())
        })?;
        Ok(sums)
    }

    fn gather(&mut self, product: &Product, whole: &Target, cast: Option<&Call>) -> Result<()> {
        let Some(stated) = whole.annotation.as_ref().and_then(Type::as_shaped) else { return Ok(()) };
        let blank =
            builtin("tile.create", [Expression::List(stated.shape.clone())], [("dtype", data_type(stated.data_type))]);
        let gathered = self.writer.bind(whole.clone(), blank, None)?;
        self.in_pieces(product, &mut |writer, mut piece, offset| {
            if let Some(mut cast) = cast.cloned() {
                cast.arguments[0] = piece;
                piece = writer.define(&whole.name, "piece", cast)?;
            }
            writer.perform(builtin("tile.assemble", [gathered.clone(), piece, Expression::List(offset.into())], []));
            Ok(())
        })
    }

    fn store(&mut self, product: &Product, store: &Call) -> Result<()> {
        self.in_pieces(product, &mut |writer, piece, within| {
            let mut store = store.clone();
            store.arguments[0] = piece;
            for (offset, within) in store.arguments[1].parts_mut().into_iter().rev().zip(within.into_iter().rev()) {
                *offset = binary(BinaryOperator::Add, offset.clone(), within);
                fold(offset);
            }
            writer.perform(store);
            Ok(())
        })
    }

    fn in_pieces(&mut self, product: &Product, take: Take) -> Result<()> {
        let [all_rows, _, all_columns] = product.extents;
        let height = all_rows.min(MOST_ROWS);
        let mut width = (self.room(Space::Acc) / 4 / height).min(self.room(Space::Right) / BLOCK / product.bytes);
        width = if product.call.operand("bias").is_some() { width.min(self.room(Space::Bias) / 4) } else { width };
        self.pieces("m", 0, all_rows, height, &mut |cutter, rows| {
            cutter.pieces("n", 0, all_columns, width / BLOCK * BLOCK, &mut |cutter, columns| {
                let piece = target(&cutter.writer.names.fresh(&product.result.name, "piece"));
                let piece = cutter.sum(product, piece, &rows, &columns)?;
                take(&mut cutter.writer, piece, [rows.0.clone(), columns.0])
            })
        })
    }
}

impl Rewrite for Cutter {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, own: Statement) -> Result<()> {
        if let Some((product, next)) = self.waiting.take().zip(own.call()) {
            return match own.targets() {
                [] => self.store(&product, next),
                [cast, ..] if self.can_gather => self.gather(&product, cast, Some(next)),
                _ => self.writer.bind(product.result, product.call, None).and_then(|_| self.keep(own)),
            };
        }
        let Some(product) = self.product(&own) else { return self.keep(own) };
        let [rows, inner, columns] = product.extents;
        let (depth, is_too_large) = (self.depth(&product, rows, columns), rows * columns * 4 > self.room(Space::Acc));
        let is_narrowed = product.result.annotation.as_ref().and_then(|it| it.as_shaped()?.view.as_ref()).is_some();
        if (is_too_large || depth == 0) && !is_narrowed && product.call.operand("acc").is_none() {
            if self.passed_on.contains(&product.result.name) {
                self.waiting = Some(product);
                return Ok(());
            }
            if self.can_gather {
                return self.gather(&product, &product.result, None);
            }
        }
        // What cannot be made to fit is left for the memory plan to explain.
        if depth == inner || depth == 0 {
            return self.keep(own);
        }
        self.sum(&product, product.result.clone(), &(integer(0), rows), &(integer(0), columns)).map(drop)
    }
}
