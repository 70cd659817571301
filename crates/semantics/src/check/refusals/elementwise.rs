//! The shapes that elementwise operations, reductions and new values take.

use tilescope_ir::ops::{Binary, BinaryFunction, Op, Reduce, UnaryFunction};
use tilescope_ir::{ArrayType, Axis, Expr, ValueId, format_shape};
use tilescope_model::Code;

use super::elements::one_type;
use super::{Application, Verdict, refuse};

pub(super) fn when_parsed(application: &Application) -> Verdict {
    match application.op {
        Op::Binary(binary) => operand_shapes(application, binary),
        Op::Unary(unary) if unary.function == UnaryFunction::Rsqrt => scratch(application, unary.input, unary.tmp),
        Op::Reduce(reduce) => reduction(application, reduce),
        Op::Arange(range)
            if range.shape.iter().rev().skip(1).any(|extent| extent.known().is_some_and(|rows| rows != 1)) =>
        {
            let message = format!("`pl.arange` fills one row, and this is {}.", format_shape(&range.shape));
            refuse(Code::ShapeMismatch, message, "Make one row, and spread it with `pl.col_expand`.")
        }
        Op::Full(full) if application.varies(&full.value) => refuse(
            Code::BadArguments,
            "The value of `pl.full` must be a constant.",
            "Fill with 0, and add the scalar with `pl.add`.",
        ),
        _ => Ok(()),
    }
}

/// PyPTO lays a column out as a row before an elementwise instruction, and that no longer fits a matrix.
pub(super) fn in_later_passes(application: &Application) -> Verdict {
    let Op::Binary(binary) = application.op else { return Ok(()) };
    let Some((left, right)) = arrays(application, binary) else { return Ok(()) };
    if binary.kind.expand.is_some() {
        return Ok(());
    }
    if !left.is_tile() && binary.kind.function == BinaryFunction::Divide && is_column_of(left, right) {
        return refuse(
            Code::ShapeMismatch,
            "A column cannot be divided by a matrix.",
            "Multiply by `pl.recip` of the matrix.",
        );
    }
    let clashes = |column, matrix: &ArrayType| {
        is_column_of(column, matrix)
            && matrix.dimension(Axis::Rows).extent.differs(&matrix.dimension(Axis::Columns).extent)
    };
    if left.is_tile() && (clashes(left, right) || clashes(right, left)) {
        return not_broadcast(left, right);
    }
    Ok(())
}

fn is_column_of(column: &ArrayType, matrix: &ArrayType) -> bool {
    let [rows, columns] = [Axis::Rows, Axis::Columns].map(|axis| &matrix.dimension(axis).extent);
    let is_column = column.dimension(Axis::Columns).extent.is(1) && column.dimension(Axis::Rows).extent.is_same(rows);
    is_column && rows.differs(&Expr::ONE) && columns.differs(&Expr::ONE)
}

fn arrays<'a>(application: &Application<'a>, binary: &Binary) -> Option<(&'a ArrayType, &'a ArrayType)> {
    application.function.array(binary.lhs).zip(application.function.array(binary.rhs.as_value()?))
}

fn not_broadcast(left: &ArrayType, right: &ArrayType) -> Verdict {
    let (level, left, right) = (left.level.as_str(), format_shape(&left.shape()), format_shape(&right.shape()));
    let message = format!("The {level}s are {left} and {right}, and are not broadcast.");
    refuse(Code::ShapeMismatch, message, "Use a `pl.row_expand_…` or `pl.col_expand_…` operation.")
}

fn operand_shapes(application: &Application, binary: &Binary) -> Verdict {
    let Some((left, right)) = arrays(application, binary) else { return Ok(()) };
    let divides_tiles = left.is_tile() && binary.kind.function == BinaryFunction::Divide;
    let needs_one_shape = divides_tiles || (!left.is_tile() && binary.kind.function.is_bitwise());
    match binary.kind.expand {
        None if needs_one_shape && left.has_other_shape(right) => not_broadcast(left, right),
        None if divides_tiles && left.valid_shape().iter().zip(right.valid_shape()).any(|(a, b)| a.differs(&b)) => {
            let (left, right) = (format_shape(&left.valid_shape()), format_shape(&right.valid_shape()));
            let message = format!("`pl.div` needs one valid shape, and these are {left} and {right}.");
            refuse(Code::ShapeMismatch, message, "Narrow the larger with `pl.set_validshape`.")
        }
        Some(Axis::Rows)
            if binary.kind.function != BinaryFunction::Add
                && right.dimension(Axis::Columns).extent.differs(&Expr::ONE) =>
        {
            let message =
                format!("`{}` needs one column, and this is {}.", application.spelling(), format_shape(&right.shape()));
            refuse(Code::ShapeMismatch, message, "Take one column of it.")
        }
        Some(Axis::Columns) if !left.is_tile() && right.dimension(Axis::Rows).extent.differs(&Expr::ONE) => {
            let message =
                format!("`{}` needs one row, and this is {}.", application.spelling(), format_shape(&right.shape()));
            refuse(Code::ShapeMismatch, message, "Take one row of it.")
        }
        _ => Ok(()),
    }
}

/// A tile to work in must be of its operand's type, and no smaller.
fn scratch(application: &Application, input: ValueId, scratch: Option<ValueId>) -> Verdict {
    let Some(scratch) = scratch else { return Ok(()) };
    let [Some(operand), Some(room)] = [input, scratch].map(|value| application.function.tile(value)) else {
        return Ok(());
    };
    one_type(application, [input, scratch], "A tile and the one to work in need")?;
    if operand.rank() != room.rank() || operand.shape().iter().zip(room.shape()).any(|(own, room)| own.exceeds(&room)) {
        let (operand, room) = (format_shape(&operand.shape()), format_shape(&room.shape()));
        let message = format!("The tile is {operand}, and the one to work in is only {room}.");
        return refuse(Code::ShapeMismatch, message, "Give both one shape.");
    }
    Ok(())
}

fn reduction(application: &Application, reduce: &Reduce) -> Verdict {
    let Some(input) = application.function.array(reduce.input) else { return Ok(()) };
    let spelling = application.spelling();
    match (input.is_tile(), reduce.tmp) {
        (true, None) if reduce.kind.axis == Axis::Columns => {
            let message = format!("On a tile, `{spelling}` needs a second tile to work in.");
            refuse(Code::BadArguments, message, "Pass `pl.create_tile(…)` of the same shape and type.")
        }
        (false, Some(_)) => {
            refuse(Code::BadArguments, format!("On a tensor, `{spelling}` takes one operand."), "Leave the second out.")
        }
        _ if input.valid_shape().iter().any(|valid| valid.is(0)) => refuse(
            Code::ShapeMismatch,
            "Nothing of its operand is valid, so there is nothing to reduce.",
            "Guard it with an `if`.",
        ),
        _ if reduce.kind.axis == Axis::Columns => scratch(application, reduce.input, reduce.tmp),
        _ => Ok(()),
    }
}
