//! What PyPTO refuses in an operation that has a type and a meaning. The rules are those of its commit e2d0f78.

use tilescope_ir::ops::{BinaryFunction, Matmul, Op, Reduce, UnaryFunction};
use tilescope_ir::{ArrayType, Axis, DataType, Diagnostic, Expr, Placement, Type, ValueId, format_shape};
use tilescope_model::{Code, Platform, Space};

use super::provenance::Application;

type Verdict = Result<(), Diagnostic>;

fn refuse(code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Verdict {
    Err(Diagnostic::new(code, message).remedy(remedy))
}

/// The rules of PyPTO's parser, which hold even in code that never runs.
pub(super) fn when_parsed(application: &Application) -> Verdict {
    let function = application.function;
    element_types(application)?;
    match application.op {
        Op::Cast(cast) if application.data_type(cast.input) == Some(cast.target_type) => {
            let message = format!(
                "This is {} already, and PyPTO refuses a cast that changes nothing.",
                cast.target_type.as_str()
            );
            refuse(Code::TypeMismatch, message, "Leave the cast out.")
        }
        Op::Binary(binary) => {
            scalar_operand(application, &binary.rhs)?;
            let tiles = function.tile(binary.lhs).zip(binary.rhs.as_value().and_then(|rhs| function.tile(rhs)));
            let needs_equal_shapes = matches!(binary.kind.function, BinaryFunction::Subtract | BinaryFunction::Divide);
            match tiles.filter(|(left, right)| {
                needs_equal_shapes && binary.kind.expand.is_none() && left.has_other_shape(right)
            }) {
                Some((left, right)) => {
                    let message = format!(
                        "The tiles are {} and {}, and are not broadcast.",
                        format_shape(&left.shape()),
                        format_shape(&right.shape())
                    );
                    refuse(Code::ShapeMismatch, message, "Use a `pl.row_expand_…` or `pl.col_expand_…` operation.")
                }
                None => Ok(()),
            }
        }
        Op::Compare(compare) => scalar_operand(application, &compare.rhs),
        Op::Reduce(reduce) => reduction(application, reduce),
        Op::Matmul(product) => matmul(application, product),
        Op::Slice(slice) => window(
            function.array(slice.input),
            &slice.offset,
            (&slice.shape, slice.valid_shape.as_deref()),
            slice.clamp,
        ),
        Op::Load(load) if load.target_memory.is_some_and(|space| !matches!(space, Space::Vec | Space::Mat)) => {
            refuse(Code::BadArguments, "A load goes to Vec or to Mat.", "Load to Mat, and then use `pl.move`.")
        }
        Op::Load(load) => {
            window(function.array(load.input), &load.offset, (&load.shape, load.valid_shape.as_deref()), load.clamp)
        }
        Op::Store(store) => written_window(application, store.source, store.target, &store.offset),
        Op::Assemble(store) => written_window(application, store.source, store.target, &store.offset),
        Op::SetValidShape(narrowing) => {
            let extents = function.array(narrowing.input).map_or(Vec::new(), ArrayType::shape);
            let mut pairs = extents.iter().rev().zip([&narrowing.valid_cols, &narrowing.valid_rows]);
            match pairs.find(|(extent, valid)| valid.exceeds(extent) || Expr::ZERO.exceeds(valid)) {
                Some(_) => refuse(
                    Code::ShapeMismatch,
                    format!("This valid part does not lie within {}.", format_shape(&extents)),
                    "Make it smaller.",
                ),
                None => Ok(()),
            }
        }
        Op::Concat(concat) => one_type(application, [concat.lhs, concat.rhs], "Both halves need"),
        Op::Write(write) => match (application.data_type(write.input), function.expr_type(&write.value)) {
            (Some(wanted), Type::Scalar(found)) if wanted != found && write.value.number().is_none() => {
                let message = format!("A scalar of {} is written to elements of {}.", found.as_str(), wanted.as_str());
                refuse(Code::TypeMismatch, message, format!("Write `pl.cast(…, pl.{})` first.", wanted.as_str()))
            }
            _ => Ok(()),
        },
        Op::Create(create) => positive_shape(&create.shape),
        Op::Full(full) => positive_shape(&full.shape),
        _ => Ok(()),
    }
}

/// The rules of its passes and of code generation, which hold only for code that can run.
pub(super) fn in_later_passes(application: &Application) -> Verdict {
    if application.placement == Placement::Control {
        return off_the_cores(application);
    }
    let provenance = application.provenance;
    match application.op {
        Op::SetValidShape(narrowing)
            if provenance(narrowing.input).slice_of.is_some()
                && provenance(narrowing.input).space != Some(Space::Acc) =>
        {
            let (offset, shape) = provenance(narrowing.input).slice_of.unwrap_or_default();
            let bytes = application.function.array(narrowing.input).map_or(1, |slice| slice.data_type.bytes() as i64);
            let start =
                offset.into_iter().zip(shape).fold(Expr::ZERO, |outer, (index, extent)| outer * extent + index) * bytes;
            // PyPTO copies a slice that does not start at a multiple of 32 bytes, and the copy can be narrowed.
            if !start.remainder(32).is(0) {
                return Ok(());
            }
            refuse(
                Code::BadArguments,
                "The valid part of a tile's slice cannot be set.",
                "Give the slice a `valid_shape` as you take it.",
            )
        }
        Op::Matmul(Matmul { acc: Some(accumulator), .. }) => accumulator_window(application, *accumulator),
        Op::Assemble(store)
            if store.atomic.0 && application.placement == Placement::Core && provenance(store.target).is_computed =>
        {
            refuse(
                Code::MisplacedOperation,
                "Only a tensor in global memory can be added to atomically.",
                "Use `pl.add`.",
            )
        }
        Op::Assemble(store) => stored_product(application, store.source, store.target),
        Op::Store(store) => stored_product(application, store.source, store.target),
        Op::Cast(cast) => {
            let types = application.data_type(cast.input).into_iter().chain([cast.target_type]);
            let is_missing = |of: &DataType| match of {
                DataType::Uint16
                | DataType::Uint32
                | DataType::Fp8E4m3
                | DataType::Fp8E5m2
                | DataType::Hf8
                | DataType::Fp4 => application.platform == Platform::A2a3,
                other => matches!(other, DataType::Fp8E8m0 | DataType::Hf4 | DataType::Uint4 | DataType::Uint64),
            };
            match types.into_iter().find(is_missing) {
                Some(of) => {
                    let message = format!("{} has no cast from or to {}.", application.platform.as_str(), of.as_str());
                    refuse(Code::TypeMismatch, message, "If the kernel is for another chip, give --platform.")
                }
                None => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

fn off_the_cores(application: &Application) -> Verdict {
    let inside = "Put it under `with pl.at(level=pl.Level.CORE_GROUP):`, or in a `@pl.jit.incore` function.";
    let on_tiles =
        application.op.level(application.result.map(|result| application.function.ty(result)), application.function)
            == Some(tilescope_ir::Level::Tile);
    let is_allowed = match application.op {
        Op::Assemble(store) if store.atomic.0 => {
            return refuse(Code::MisplacedOperation, "Only a core can add atomically.", inside);
        }
        Op::Create(_)
        | Op::Read(_)
        | Op::Write(_)
        | Op::Slice(_)
        | Op::Reshape(_)
        | Op::Transpose(_)
        | Op::View(_)
        | Op::Assemble(_) => !on_tiles,
        Op::Alias(_) | Op::Let(_) | Op::Dim(_) | Op::Query(_) | Op::ListCreate(_) | Op::ListGet(_) | Op::ListSet(_) => {
            true
        }
        Op::RankQuery(_) | Op::Allocate(_) | Op::ReserveBuffer(_) | Op::Hint(_) | Op::Opaque(_) => true,
        _ => false,
    };
    if is_allowed {
        return Ok(());
    }
    refuse(
        Code::MisplacedOperation,
        format!("`{}` needs a core, and this code only submits tasks.", application.spelling()),
        inside,
    )
}

fn element_types(application: &Application) -> Verdict {
    use DataType::*;
    let (operand, allowed): (ValueId, &[DataType]) = match application.op {
        Op::Unary(unary) => match unary.function {
            UnaryFunction::Sin | UnaryFunction::Cos => (unary.input, &[Fp32]),
            UnaryFunction::Log => (unary.input, &[Fp16, Fp32]),
            UnaryFunction::Not => (unary.input, &[Int16, Uint16]),
            _ => return Ok(()),
        },
        Op::Binary(binary) => {
            match (binary.kind.function, binary.kind.expand, application.function.expr_type(&binary.rhs)) {
                (BinaryFunction::Divide, None, Type::Array(_)) => (binary.lhs, &[Int16, Int32, Fp16, Fp32]),
                (BinaryFunction::Add, Some(Axis::Rows), _) => (binary.lhs, &[Int8, Int16, Int32, Fp16, Fp32]),
                _ => return Ok(()),
            }
        }
        Op::GatherAlong(gather) => (gather.input, &[Int16, Int32, Fp16, Fp32]),
        Op::GatherFlat(gather) => (gather.input, &[Int16, Int32, Fp16, Fp32]),
        Op::Assemble(store) if store.atomic.0 => (store.target, &[Int8, Int16, Int32, Fp16, Bf16, Fp32]),
        _ => return Ok(()),
    };
    let Some(found) = application.data_type(operand).filter(|found| !allowed.contains(found)) else { return Ok(()) };
    let names = Vec::from_iter(allowed.iter().map(|of| of.as_str())).join(", ");
    refuse(
        Code::TypeMismatch,
        format!("`{}` takes {names}, and this is {}.", application.spelling(), found.as_str()),
        "Use `pl.cast` first.",
    )
}

fn scalar_operand(application: &Application, operand: &Expr) -> Verdict {
    if operand.number().is_some() || application.function.expr_type(operand) != Type::INDEX {
        return Ok(());
    }
    let text = tilescope_ir::print::expression_text(application.function, operand);
    let message = format!("`{text}` is an index, which `{}` does not take.", application.spelling());
    refuse(Code::TypeMismatch, message, format!("Write `pl.cast({text}, pl.INT32)`."))
}

fn one_type(application: &Application, operands: [ValueId; 2], subject: &str) -> Verdict {
    match operands.map(|operand| application.data_type(operand)) {
        [Some(left), Some(right)] if left != right => {
            let message = format!("{subject} one type, and these are {} and {}.", left.as_str(), right.as_str());
            refuse(Code::TypeMismatch, message, "Cast one with `pl.cast`.")
        }
        _ => Ok(()),
    }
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
    let Some(accumulator) = product.acc.and_then(|accumulator| function.array(accumulator)) else { return Ok(()) };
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

fn positive_shape(shape: &[Expr]) -> Verdict {
    if shape.iter().any(|extent| Expr::ONE.exceeds(extent)) {
        return Err(Diagnostic::new(
            Code::ShapeMismatch,
            format!("The shape {} has no elements.", format_shape(shape)),
        ));
    }
    Ok(())
}

fn window(
    source: Option<&ArrayType>,
    offset: &[Expr],
    (shape, valid): (&[Expr], Option<&[Expr]>),
    clamp: bool,
) -> Verdict {
    positive_shape(shape)?;
    if let Some(valid) = valid.filter(|valid| valid.iter().zip(shape).any(|(valid, extent)| valid.exceeds(extent))) {
        let message =
            format!("The valid part, {}, is larger than the window, {}.", format_shape(valid), format_shape(shape));
        return Err(Diagnostic::new(Code::ShapeMismatch, message));
    }
    let extents = source.map_or(Vec::new(), ArrayType::shape);
    for (axis, (start, reach)) in offset.iter().zip(valid.unwrap_or(shape)).enumerate() {
        let Some(start) = start.known() else { continue };
        if start < 0 {
            let remedy = "Count from the start: a negative index does not count from the end.";
            return refuse(Code::WindowPastEnd, format!("The window starts at {start} on axis {axis}."), remedy);
        }
        if let Some((reach, extent)) = reach.known().zip(extents.get(axis).and_then(Expr::known))
            && start.saturating_add(reach) > extent
            && !clamp
        {
            let message =
                format!("The window ends at {} on axis {axis}, which has {extent}.", start.saturating_add(reach));
            return refuse(
                Code::WindowPastEnd,
                message,
                "Make it smaller, or give the part that exists as `valid_shape`.",
            );
        }
    }
    Ok(())
}

fn written_window(application: &Application, source: ValueId, target: ValueId, offset: &[Expr]) -> Verdict {
    let [Some(source), Some(target)] = [source, target].map(|value| application.function.array(value)) else {
        return Ok(());
    };
    if source.rank() != target.rank() {
        return Ok(());
    }
    for (axis, ((start, written), extent)) in offset.iter().zip(source.valid_shape()).zip(target.shape()).enumerate() {
        let end = start.known().zip(written.known()).map(|(start, written)| start.saturating_add(written));
        if let Some((end, extent)) = end.zip(extent.known()).filter(|(end, extent)| end > extent) {
            let message = format!("The {} ends at {end} on axis {axis}, which has {extent}.", source.level.as_str());
            return refuse(Code::WindowPastEnd, message, "Store it further in, or narrow it with `pl.set_validshape`.");
        }
    }
    Ok(())
}

/// PyPTO accepts these, and adds no cast.
pub(super) fn mixed_types(application: &Application) -> Option<Diagnostic> {
    let (function, spelling) = (application.function, application.spelling());
    let (left, right) = match application.op {
        Op::Binary(binary)
            if matches!(
                binary.kind.function,
                BinaryFunction::Second | BinaryFunction::ShiftLeft | BinaryFunction::ShiftRight
            ) =>
        {
            return None;
        }
        Op::Binary(binary) => (binary.lhs, &binary.rhs),
        Op::Compare(compare) => (compare.lhs, &compare.rhs),
        Op::Assemble(store) => return mixed_store(application, store.source, store.target),
        Op::Store(store) => return mixed_store(application, store.source, store.target),
        _ => return None,
    };
    let own = application.data_type(left)?;
    if let Expr::Float(value) = right {
        let message = format!("`{spelling}` works in integers here, which cannot hold {value}.");
        return (value.fract() != 0.0 && !own.is_float())
            .then(|| Diagnostic::new(Code::MixedTypes, message).remedy("Cast to `pl.FP32` first."));
    }
    let other = application.data_type(right.as_value()?).filter(|other| *other != own)?;
    let wider = own.promoted(other);
    let narrower =
        Some(function.name_of(if wider == own { right.as_value()? } else { left })).filter(|name| !name.is_empty());
    let message =
        format!("`{spelling}` has operands of {} and {}, and PyPTO adds no cast.", own.as_str(), other.as_str());
    Some(Diagnostic::new(Code::MixedTypes, message).remedy(format!(
        "Write `pl.cast({}, pl.{})`.",
        narrower.unwrap_or("…"),
        wider.as_str()
    )))
}

fn mixed_store(application: &Application, source: ValueId, target: ValueId) -> Option<Diagnostic> {
    let (from, to) = (application.data_type(source)?, application.data_type(target)?);
    // The cube converts as it stores.
    if from == to || (application.provenance)(source).space.is_none_or(|space| space == Space::Acc) {
        return None;
    }
    let level = application.function.ty(target).level()?.as_str();
    let message =
        format!("A value of {} is written to a {level} of {}, and PyPTO adds no cast.", from.as_str(), to.as_str());
    let diagnostic = Diagnostic::new(Code::MixedTypes, message).about(application.function.name_of(target));
    Some(diagnostic.remedy(format!("Write `pl.cast(…, pl.{})` first.", to.as_str())))
}
