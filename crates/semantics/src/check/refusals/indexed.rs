//! The indices and axes that gathers and scatters take.

use tilescope_ir::ValueId;
use tilescope_ir::ops::Op;
use tilescope_model::Code;

use super::{Application, Verdict, refuse};

pub(super) fn when_parsed(application: &Application) -> Verdict {
    match application.op {
        Op::GatherAlong(gather) => gather_index(application, gather.input, gather.index),
        Op::GatherFlat(gather) => gather_index(application, gather.input, gather.index),
        Op::ScatterAlong(scatter) if !matches!(scatter.dim, -1 | 1) => along_the_last_axis(application),
        Op::ScatterAlong(scatter) => scatter_index(application, scatter.input, scatter.index),
        Op::ScatterFlat(scatter) => scatter_index(application, scatter.target, scatter.index),
        _ => Ok(()),
    }
}

pub(super) fn in_later_passes(application: &Application) -> Verdict {
    let Op::GatherAlong(gather) = application.op else { return Ok(()) };
    match application.function.array(gather.input).map(|input| input.rank()) {
        Some(2) if !matches!(gather.dim, -1 | 1) => along_the_last_axis(application),
        Some(4..) => refuse(Code::ShapeMismatch, "`pl.gather` takes two or three axes.", "Reshape it first."),
        _ => Ok(()),
    }
}

fn along_the_last_axis(application: &Application) -> Verdict {
    let message = format!("In a matrix, `{}` works only along the last axis.", application.spelling());
    refuse(Code::BadArguments, message, "Transpose it first.")
}

/// The bytes of an element, and of an index.
fn widths(application: &Application, elements: ValueId, index: ValueId) -> Option<(usize, usize)> {
    Some((application.data_type(elements)?.bytes(), application.data_type(index)?.bytes()))
}

fn gather_index(application: &Application, elements: ValueId, index: ValueId) -> Verdict {
    match widths(application, elements, index) {
        Some((_, 4) | (2, 2)) | None => Ok(()),
        Some(_) => refuse(
            Code::TypeMismatch,
            "The indices of a gather must be INT32, or INT16 for elements of 16 bits.",
            "Cast them to `pl.INT32`.",
        ),
    }
}

fn scatter_index(application: &Application, elements: ValueId, index: ValueId) -> Verdict {
    let Some((element, index)) = widths(application, elements, index) else { return Ok(()) };
    let wanted = element.max(2);
    if index == wanted {
        return Ok(());
    }
    let message = format!("A scatter of elements of {} bits needs indices of {} bits.", element * 8, wanted * 8);
    refuse(Code::TypeMismatch, message, format!("Cast them to `pl.INT{}`.", wanted * 8))
}
