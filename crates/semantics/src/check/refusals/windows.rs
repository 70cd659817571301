//! Windows, offsets and valid shapes.

use tilescope_ir::ops::{Assemble, Op, Reshape, SetValidShape};
use tilescope_ir::{ArrayType, DataType, Diagnostic, Expr, Placement, Type, ValueId, format_shape};
use tilescope_model::{Code, Space};

use super::{Application, Verdict, refuse};

pub(super) fn when_parsed(application: &Application) -> Verdict {
    let function = application.function;
    integer_offsets(application)?;
    if application.result.is_some_and(|result| function.tile(result).is_some()) {
        tile_shape(application)?;
    }
    match application.op {
        Op::Slice(slice) if slice.clamp && function.tile(slice.input).is_some() => {
            refuse(Code::BadArguments, "A slice of a tile cannot `clamp`.", "Clamp the load that gives the tile.")
        }
        Op::Slice(slice) => {
            let source = function.array(slice.input);
            window(source, &slice.offset, (&slice.shape, slice.valid_shape.as_deref()), slice.clamp)
        }
        Op::Load(load) if load.target_memory.is_some_and(|space| !matches!(space, Space::Vec | Space::Mat)) => {
            refuse(Code::BadArguments, "A load goes to Vec or to Mat.", "Load to Mat, and then use `pl.move`.")
        }
        Op::Load(load) => {
            window(function.array(load.input), &load.offset, (&load.shape, load.valid_shape.as_deref()), load.clamp)
        }
        Op::Extract(extract) => window(function.array(extract.input), &extract.offset(), (&extract.shape, None), false),
        Op::Store(store) => written_window(application, store.source, store.target, &store.offset),
        Op::Assemble(store) => {
            written_window(application, store.source, store.target, &store.offset)?;
            grown_valid_shape(application, store)
        }
        Op::SetValidShape(narrowing) => valid_extents(application, narrowing),
        Op::Reshape(reshape) => reshaped_valid_shape(application, reshape),
        Op::Transpose(swap) if swap.axis1 == swap.axis2 => {
            refuse(Code::BadArguments, "`pl.transpose` needs two different axes.", "Name the other axis.")
        }
        Op::ListCreate(list) if Expr::ONE.exceeds(&list.extent) || application.varies(&list.extent) => {
            Err(Diagnostic::new(Code::BadArguments, "The length of an array must be a constant of 1 or more."))
        }
        _ => Ok(()),
    }
}

pub(super) fn in_later_passes(application: &Application) -> Verdict {
    // On a core, a tensor that is made or sliced becomes a tile.
    if application.placement == Placement::Core {
        tile_shape(application)?;
    }
    match application.op {
        Op::SetValidShape(narrowing) => narrowed_slice(application, narrowing.input),
        _ => Ok(()),
    }
}

fn integer_offsets(application: &Application) -> Verdict {
    let offset = match application.op {
        Op::Slice(slice) => &slice.offset,
        Op::Assemble(store) => &store.offset,
        Op::Read(read) => &read.offset.0,
        Op::Write(write) => &write.offset.0,
        _ => return Ok(()),
    };
    let is_float = |index: &Expr| matches!(application.function.expr_type(index), Type::Scalar(of) if of.is_float());
    if offset.iter().any(is_float) {
        return refuse(Code::TypeMismatch, "An index must be an integer, and this is a float.", "Divide with `//`.");
    }
    Ok(())
}

/// A tile's room is set aside as the kernel compiles.
fn tile_shape(application: &Application) -> Verdict {
    let shape = match application.op {
        Op::Slice(slice) => &slice.shape,
        Op::Load(load) => &load.shape,
        Op::Create(create) => &create.shape,
        Op::Full(full) => &full.shape,
        _ => return Ok(()),
    };
    if shape.iter().any(|extent| Expr::ONE.exceeds(extent)) {
        let message = format!("The shape {} has no elements.", format_shape(shape));
        return Err(Diagnostic::new(Code::ShapeMismatch, message));
    }
    if shape.iter().any(|extent| application.follows_data(extent)) {
        let message = "This shape is known only when the kernel runs, and a core needs it as the kernel compiles.";
        return refuse(Code::ShapeMismatch, message, "Use the largest shape, and give the real one as `valid_shape`.");
    }
    Ok(())
}

fn valid_extents(application: &Application, narrowing: &SetValidShape) -> Verdict {
    let extents = application.function.array(narrowing.input).map_or(Vec::new(), ArrayType::shape);
    if extents.len() > 2 {
        let message = format!("`pl.set_validshape` needs two axes, and this is {}.", format_shape(&extents));
        return refuse(Code::ShapeMismatch, message, "Reshape it first.");
    }
    for (extent, valid) in extents.iter().rev().zip([&narrowing.valid_cols, &narrowing.valid_rows]) {
        if valid.exceeds(extent) || Expr::ZERO.exceeds(valid) {
            let message = format!("This valid part does not lie within {}.", format_shape(&extents));
            return refuse(Code::ShapeMismatch, message, "Make it smaller.");
        }
        if let Type::Scalar(found) = application.function.expr_type(valid)
            && !matches!(found, DataType::Index | DataType::Int64 | DataType::Uint64)
            && application.varies(valid)
        {
            let message = format!("A valid extent must be an index, and this is {}.", found.as_str());
            return refuse(Code::TypeMismatch, message, "Write `pl.cast(…, pl.INDEX)`.");
        }
    }
    Ok(())
}

fn narrowed_slice(application: &Application, slice: ValueId) -> Verdict {
    let own = (application.provenance)(slice);
    let Some((offset, shape)) = own.slice_of.filter(|_| own.space != Some(Space::Acc)) else { return Ok(()) };
    let bytes = application.function.array(slice).map_or(1, |slice| slice.data_type.bytes() as i64);
    let start = Expr::position_in(&shape, &offset) * bytes;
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

/// Unless only axes of one come or go, the valid elements must be the first ones in memory.
fn reshaped_valid_shape(application: &Application, reshape: &Reshape) -> Verdict {
    let Some(input) = application.function.array(reshape.input) else { return Ok(()) };
    let Some((shape, valid)) = input.known_shape().zip(input.known_valid_shape()) else { return Ok(()) };
    let Some(wanted) = reshape.shape.iter().map(Expr::count).collect::<Option<Vec<_>>>() else { return Ok(()) };
    let is_long = |extent: &&usize| **extent != 1;
    if valid.contains(&0) || shape.iter().filter(is_long).eq(wanted.iter().filter(is_long)) {
        return Ok(());
    }
    let first_long = valid.iter().position(|extent| *extent > 1).unwrap_or(valid.len());
    if valid.iter().zip(&shape).skip(first_long + 1).all(|(valid, extent)| valid == extent) {
        return Ok(());
    }
    let (valid, shape) = (format_shape(&input.valid_shape()), format_shape(&reshape.shape));
    let message = format!("Only {valid} of it is valid, and no part of {shape} holds just those elements.");
    refuse(Code::ShapeMismatch, message, "Fill the rest with `pl.fillpad` first.")
}

/// A valid shape is a box from the origin, so a write may extend it but must leave no gap.
fn grown_valid_shape(application: &Application, store: &Assemble) -> Verdict {
    let [Some(source), Some(target)] = [store.source, store.target].map(|value| application.function.array(value))
    else {
        return Ok(());
    };
    if source.rank() != target.rank() || source.known_valid_shape().is_none_or(|valid| valid.contains(&0)) {
        return Ok(());
    }
    for (axis, (start, valid)) in store.offset.iter().zip(target.valid_shape()).enumerate() {
        if let Some((start, valid)) = start.known().zip(valid.known()).filter(|(start, valid)| start > valid) {
            let message =
                format!("The write starts at {start} on axis {axis}, where only {valid} are valid, and leaves a gap.");
            return refuse(Code::ShapeMismatch, message, "Write the parts in order, or use `pl.fillpad` first.");
        }
    }
    Ok(())
}

fn window(
    source: Option<&ArrayType>,
    offset: &[Expr],
    (shape, valid): (&[Expr], Option<&[Expr]>),
    clamp: bool,
) -> Verdict {
    if let Some(valid) = valid.filter(|valid| valid.iter().zip(shape).any(|(valid, extent)| valid.exceeds(extent))) {
        let message =
            format!("The valid part, {}, is larger than the window, {}.", format_shape(valid), format_shape(shape));
        return Err(Diagnostic::new(Code::ShapeMismatch, message));
    }
    let extents = source.map_or(Vec::new(), ArrayType::shape);
    for (axis, (start, reach)) in offset.iter().zip(valid.unwrap_or(shape)).enumerate() {
        let Some(start) = start.known() else { continue };
        starts_inside(start, axis)?;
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

fn starts_inside(start: i64, axis: usize) -> Verdict {
    if start < 0 {
        let remedy = "Count from the start: a negative index does not count from the end.";
        return refuse(Code::WindowPastEnd, format!("The window starts at {start} on axis {axis}."), remedy);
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
        starts_inside(start.known().unwrap_or(0), axis)?;
        let end = start.known().zip(written.known()).map(|(start, written)| start.saturating_add(written));
        if let Some((end, extent)) = end.zip(extent.known()).filter(|(end, extent)| end > extent) {
            let message = format!("The {} ends at {end} on axis {axis}, which has {extent}.", source.level.as_str());
            return refuse(Code::WindowPastEnd, message, "Store it further in, or narrow it with `pl.set_validshape`.");
        }
    }
    Ok(())
}
