//! What the cube can multiply, add to and store.

use tilescope_ir::ops::{Matmul, Op};
use tilescope_ir::{Axis, DataType, Expr, Type, ValueId, format_shape};
use tilescope_model::{Code, Space};

use super::elements::one_type;
use super::{Application, Verdict, refuse};

pub(super) fn when_parsed(application: &Application) -> Verdict {
    match application.op {
        Op::Matmul(product) => matmul(application, product),
        _ => Ok(()),
    }
}

pub(super) fn in_later_passes(application: &Application) -> Verdict {
    match application.op {
        Op::Matmul(product) => {
            valid_terms(application, product)?;
            product.acc.map_or(Ok(()), |accumulator| accumulator_window(application, accumulator))
        }
        Op::Assemble(store) => stored_product(application, store.source, store.target),
        Op::Store(store) => stored_product(application, store.source, store.target),
        _ => Ok(()),
    }
}

fn matmul(application: &Application, product: &Matmul) -> Verdict {
    let function = application.function;
    one_type(application, [product.lhs, product.rhs], "A product needs")?;
    let Some((left, right)) = function.array(product.lhs).zip(function.array(product.rhs)) else { return Ok(()) };
    if left.is_tile() && (product.a_trans || product.b_trans) {
        return refuse(
            Code::BadArguments,
            "A product of tiles takes no `a_trans` or `b_trans`.",
            "Pass `pl.tile.transpose_view(b)`.",
        );
    }
    let own = left.data_type.accumulator();
    if left.is_tile() && product.out_dtype.is_some_and(|wanted| wanted != own) {
        let message = format!("A product of these tiles is {}, whatever `out_dtype` says.", own.as_str());
        return refuse(Code::BadArguments, message, "Leave it out, and use `pl.cast`.");
    }
    if left.is_tile() {
        valid_terms(application, product)?;
    }
    if let Some(Type::Scalar(found)) = product.init_cond.as_ref().map(|condition| function.expr_type(condition))
        && found != DataType::Bool
    {
        let message = format!("`init_cond` must be true or false, and this is a scalar of {}.", found.as_str());
        return refuse(Code::TypeMismatch, message, "Write a comparison, such as `k == 0`.");
    }
    let Some(accumulator) = product.acc.and_then(|accumulator| function.array(accumulator)) else { return Ok(()) };
    let declared = product.acc.and_then(|accumulator| (application.provenance)(accumulator).declared_type);
    if let Some(declared) = declared.filter(|declared| *declared != own) {
        let message = format!("The accumulator is {}, and the cube sums these in {}.", declared.as_str(), own.as_str());
        return refuse(Code::TypeMismatch, message, format!("Give the first product `out_dtype=pl.{}`.", own.as_str()));
    }
    let rows = &left.dimension(if product.a_trans { Axis::Columns } else { Axis::Rows }).extent;
    let columns = &right.dimension(if product.b_trans { Axis::Rows } else { Axis::Columns }).extent;
    let is_other = |axis: Axis, extent: &Expr| accumulator.dimension(axis).extent.differs(extent);
    let is_exact = !rows.is(1) && ![left, right, accumulator].iter().any(|array| array.has_partial_valid_shape());
    if is_exact && (is_other(Axis::Rows, rows) || is_other(Axis::Columns, columns)) {
        let (own, wanted) = (format_shape(&accumulator.shape()), format_shape(&[rows.clone(), columns.clone()]));
        return refuse(
            Code::ShapeMismatch,
            format!("The accumulator is {own}, and the product is {wanted}."),
            "Give both one shape.",
        );
    }
    Ok(())
}

/// The left operand says how many terms each sum has.
fn valid_terms(application: &Application, product: &Matmul) -> Verdict {
    let [Some(left), Some(right)] = [product.lhs, product.rhs].map(|value| application.function.array(value)) else {
        return Ok(());
    };
    let terms = left.dimension(if product.a_trans { Axis::Rows } else { Axis::Columns }).valid().known();
    let given = right.dimension(if product.b_trans { Axis::Columns } else { Axis::Rows }).valid().known();
    match terms.zip(given) {
        Some((terms, given)) if given < terms && right.rank() == 2 => refuse(
            Code::ShapeMismatch,
            format!("Each sum has {terms} terms, and the right operand is valid for only {given}."),
            "Narrow the left operand too, or zero the rest with `pl.fillpad`.",
        ),
        _ => Ok(()),
    }
}

/// The cube keeps its sums in strips of 16 columns, and adds only to a part whose bytes follow each other.
fn accumulator_window(application: &Application, accumulator: ValueId) -> Verdict {
    let own = (application.provenance)(accumulator);
    let (Some((offset, whole)), Some(window)) =
        (own.slice_of.filter(|_| own.space == Some(Space::Acc)), application.function.array(accumulator))
    else {
        return Ok(());
    };
    let ([_, first_column], [all_rows, _], [rows, columns]) = (&offset[..], &whole[..], &window.shape()[..]) else {
        return Ok(());
    };
    let end_in_strip = first_column.clone().remainder(16) + columns.clone();
    if !rows.differs(all_rows) || end_in_strip.known().is_some_and(|end| end <= 16) {
        return Ok(());
    }
    let message = format!(
        "The cube cannot add to a window of {} in an accumulator of {}.",
        format_shape(&window.shape()),
        format_shape(&whole)
    );
    refuse(
        Code::ShapeMismatch,
        message,
        "Take a window of all the rows, or give each band of rows an accumulator of its own.",
    )
}

fn stored_product(application: &Application, source: ValueId, target: ValueId) -> Verdict {
    let is_stored =
        (application.provenance)(source).space == Some(Space::Acc) && (application.provenance)(target).tensor.is_some();
    let allowed = [DataType::Int32, DataType::Fp32, DataType::Fp16, DataType::Bf16];
    match application.data_type(target).filter(|to| is_stored && !allowed.contains(to)) {
        Some(to) => refuse(
            Code::TypeMismatch,
            format!("The cube cannot store a product as {}.", to.as_str()),
            "Use `pl.cast` first.",
        ),
        None => Ok(()),
    }
}
