//! Other views of the same bytes.

use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::{Aliasing, Effects, Window};
use super::evaluation::{Evaluated, Evaluation, reshaped_view};
use super::signature::*;
use super::typing::*;
use crate::data::numbers::byte_count;
use crate::data::{Array, Dense, shape};
use crate::diagnostic::{Cause, Diagnostic, Fault};
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Axis, Dimension, Level, TensorLayout, empty_with, format_shape};

fn view_of(input: ValueId) -> Effects {
    Effects::default().giving(Aliasing::View(input))
}

operation! {
    /// Another name for a value, as in `x = y`.
    pub struct Alias { input: ValueId }
    signatures [
        signature(ON_TENSORS, "no_dep(input)", "input"),
        signature(IN_TILE, "tget_scale_addr(input, ...)", "input, which holds the scales of an MX product"),
        signature(&["pld", "pld.system"], "get_comm_ctx(input)", "The communicator of a window"),
    ]
}

impl Operation for Alias {
    fn infer(&self, typing: &Typing) -> Inferred {
        match typing.array(self.input) {
            Ok(input) => one(input.view()),
            Err(_) => one(typing.table.type_of(self.input).clone()),
        }
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        view_of(self.input)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        // The interpreter hands on any other value without running the operation.
        run.give((*run.array(self.input)?).clone())
    }
}

/// The axes of a window that is read.
///
/// Where all of the source is valid, so is all that the window asks for, even past the source's end: the device reads
/// on into whatever lies there. With `clamp`, the valid part ends with the source.
pub(super) fn window_dimensions(
    typing: &Typing,
    source: &ArrayType,
    window: (&[Expr], &[Expr]),
    valid_shape: Option<&Vec<Expr>>,
    clamp: bool,
) -> Result<Vec<Dimension>, Diagnostic> {
    let (offset, shape) = (typing.scalars(window.0), typing.extents(window.1));
    require_rank("window", &shape, source)?;
    require_rank("offset", &offset, source)?;
    let wanted = valid_shape.map(|valid| typing.extents(valid));
    wanted.as_ref().map_or(Ok(()), |wanted| require_rank("valid shape", wanted, source))?;

    let mut dimensions = Vec::new();
    for (axis, (own, extent)) in source.dimensions.iter().zip(shape).enumerate() {
        let mut dimension = Dimension::whole(extent);
        // An extent that is not known is still the same in a window and in its valid shape.
        if let Some(wanted) = wanted.as_ref().filter(|_| valid_shape.is_some_and(|valid| valid[axis] != window.1[axis]))
        {
            dimension = dimension.limited(wanted[axis].clone());
        }
        if clamp || !own.is_whole() {
            dimension = dimension.limited(own.valid().clone() - offset[axis].clone().max(0));
        }
        dimensions.push(dimension);
    }
    Ok(dimensions)
}

operation! {
    pub struct Slice {
        input: ValueId,
        shape: Vec<Expr>,
        offset: Vec<Expr>,
        valid_shape: Option<Vec<Expr>>,
        /// Axes of one that the result does not have.
        drop_dims: Option<Vec<i64>>,
        clamp: bool,
    }
    signatures [
        signature(
            ANYWHERE,
            "slice(input, shape, offset, valid_shape=, drop_dims=, pad_value=, clamp=)",
            "A window of input",
        ),
    ]
}

impl Slice {
    pub fn new(input: ValueId, shape: Vec<Expr>, offset: Vec<Expr>) -> Slice {
        Slice { input, shape, offset, valid_shape: None, drop_dims: None, clamp: false }
    }

    pub fn kept_axes(&self) -> Vec<usize> {
        let is_dropped =
            |axis: usize| self.shape[axis].is(1) && self.drop_dims.iter().flatten().any(|at| *at == axis as i64);
        (0..self.shape.len()).filter(|axis| !is_dropped(*axis)).collect()
    }

    /// Its axes before any is dropped.
    pub fn window(&self, typing: &Typing) -> Result<Vec<Dimension>, Diagnostic> {
        let input = typing.array(self.input)?;
        window_dimensions(typing, &input, (&self.offset, &self.shape), self.valid_shape.as_ref(), self.clamp)
    }
}

impl Operation for Slice {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (input, window, kept_axes) = (typing.array(self.input)?, self.window(typing)?, self.kept_axes());
        if kept_axes.len() == window.len() {
            return one(input.viewed_as(window));
        }
        let mut kept = Vec::from_iter(kept_axes.iter().map(|axis| window[*axis].clone()));
        let dropped = window.iter().enumerate().filter(|(axis, _)| !kept_axes.contains(axis));
        empty_with(&mut kept, &Vec::from_iter(dropped.map(|(_, dimension)| dimension.clone())));
        let slice = input.viewed_as(kept);
        // A tile has at least two axes.
        one(if slice.is_tile() { slice.with_rank(slice.rank().max(2)) } else { slice })
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        let window = Some(Window { offset: self.offset.clone(), shape: self.shape.clone() });
        Effects { window, ..Effects::default().giving(Aliasing::Window(self.input)) }
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        let (offset, shape) = (run.offset_into(&input, &self.offset)?, run.extents(&self.shape)?);
        let (result_shape, result_valid) = run.result_shapes()?;
        let kept_axes = self.kept_axes();
        let mut valid = shape.clone();
        for (axis, extent) in kept_axes.iter().rev().zip(result_valid.iter().rev()) {
            valid[*axis] = if result_valid.contains(&0) { 0 } else { *extent };
        }

        let mut window = input.window(&offset, &shape, &valid)?;
        // The runtime cuts a task's window to its tensor, and the task is then held to what is left.
        if let Some(overrun) = window.overrun.clone().filter(|_| !run.machine.is_on_core()) {
            if window.backed.contains(&0) {
                return Err(Fault::new(Cause::OutOfBounds, &*overrun));
            }
            (window.valid, window.overrun) = (window.backed.clone(), None);
        }
        let mut slice = window.with_axes(&kept_axes);
        if slice.shape != result_shape {
            slice = reshaped_view(&slice, &result_shape).unwrap_or(slice);
        }
        let slice = run.machine.take_slice(slice);
        run.give(slice)
    }
}

fn reshaped(input: &ArrayType, shape: &[Expr]) -> Result<ArrayType, Diagnostic> {
    if input.count().differs(&Expr::product(shape)) {
        let (from, to) = (format_shape(&input.shape()), format_shape(shape));
        return Err(wrong_shape(format!("{from} cannot be reshaped to {to}: the numbers of elements differ.")));
    }
    Ok(input.reshaped(shape))
}

/// A view if the rows follow each other, and else a copy.
fn reshape(run: &mut Evaluation, input: &Array) -> Result<Array, Fault> {
    let (shape, valid) = run.result_shapes()?;
    if let Some(view) = reshaped_view(input, &shape) {
        let valid = shape::lesser(&valid, &view.valid);
        return Ok(view.with_valid(&valid));
    }
    let values = run.read_array(input)?.reshaped(&shape);
    run.copy(Dense { valid, ..values }, if input.is_tile { Level::Tile } else { Level::Tensor })
}

operation! {
    pub struct Reshape { input: ValueId, shape: Vec<Expr> }
    signatures [signature(ANYWHERE, "reshape(input, shape)", "The same elements in another shape")]
}

impl Operation for Reshape {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(reshaped(&typing.array(self.input)?, &typing.extents(&self.shape))?)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        view_of(self.input)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let reshaped = reshape(run, &*run.array(self.input)?)?;
        run.give(reshaped)
    }
}

operation! {
    /// One that has both a shape and the layout DN is lowered to several, each of which changes only one of the two.
    pub struct View {
        input: ValueId,
        shape: Option<Vec<Expr>>,
        valid_shape: Option<Vec<Expr>>,
        layout: Option<TensorLayout>,
    }
    signatures [
        signature(IN_TENSOR, "view(input, shape=, valid_shape=, layout=)", "The same bytes in another shape or layout"),
    ]
}

impl View {
    /// Whether it only swaps the last two axes, as a change between ND and DN does.
    pub fn transposes(&self, input: &ArrayType) -> bool {
        let is_dn = |layout: TensorLayout| layout == TensorLayout::Dn;
        self.shape.is_none()
            && input.rank() >= 2
            && self.layout.is_some_and(|layout| is_dn(layout) != is_dn(input.layout))
    }
}

impl Operation for View {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let layout = self.layout.unwrap_or(input.layout);
        let mut view = match &self.shape {
            Some(_) if layout != TensorLayout::Nd || input.layout != TensorLayout::Nd => {
                return Err(wrong_type("A view cannot give a new shape to a tensor that lies in blocks."));
            }
            Some(shape) => reshaped(&input, &typing.extents(shape))?,
            None if self.transposes(&input) => swapped(&input, [input.rank() - 2, input.rank() - 1]),
            None => input.view(),
        };
        let limits = self.valid_shape.iter().flat_map(|valid| typing.extents(valid));
        for (dimension, limit) in view.dimensions.iter_mut().rev().zip(limits.rev()) {
            *dimension = dimension.limited(limit);
        }
        view.layout = layout;
        one(view)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        view_of(self.input)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        let view = match run.operand_type(self.input) {
            Some(own) if self.transposes(own) => input.transposed(input.shape.len() - 2, input.shape.len() - 1),
            _ => reshape(run, &input)?,
        };
        run.give(view)
    }
}

pub(super) fn swapped(input: &ArrayType, [first, second]: [usize; 2]) -> ArrayType {
    let mut view = input.view();
    view.dimensions.swap(first, second);
    if !input.is_tile() && first.min(second) + 2 == input.rank() && first != second {
        view.layout = if input.layout == TensorLayout::Dn { TensorLayout::Nd } else { TensorLayout::Dn };
    }
    view
}

pub(super) fn transposed_if(is_transposed: bool, array: ArrayType) -> Result<ArrayType, Diagnostic> {
    if !is_transposed {
        return Ok(array);
    }
    let rows = Axis::Rows.position(array.rank()).ok_or_else(|| wrong_shape("It has no two axes to swap."))?;
    Ok(swapped(&array, [rows, rows + 1]))
}

operation! {
    pub struct TransposeView { input: ValueId }
    signatures [signature(IN_TILE, "transpose_view(input)", "The same bytes, with the last two axes swapped")]
}

impl Operation for TransposeView {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(transposed_if(true, typing.array(self.input)?)?)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        view_of(self.input)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        run.give(input.transposed(input.shape.len() - 2, input.shape.len() - 1))
    }
}

operation! {
    pub struct Reinterpret { input: ValueId, dtype: DataType, shape: Option<Vec<Expr>> }
    signatures [signature(ANYWHERE, "reinterpret_view(input, dtype, shape=)", "The same bytes as another type")]
}

impl Operation for Reinterpret {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let mut view = input.view();
        view.data_type = self.dtype;
        // A column's elements follow each other down its rows.
        let last_long = view.dimensions.iter().rposition(|dimension| !dimension.extent.is(1));
        if let Some(axis) = last_long.or(input.rank().checked_sub(1)) {
            let scale =
                |count: &Expr| (count.clone() * input.data_type.bits() as i64).quotient(self.dtype.bits() as i64);
            let own = &input.dimensions[axis];
            let whole = Dimension::whole(scale(&own.extent));
            view.dimensions[axis] = if own.is_whole() { whole } else { whole.limited(scale(own.valid())) };
        }
        let bits = |array: &ArrayType| array.count() * array.data_type.bits() as i64;
        if bits(&view).differs(&bits(&input)) {
            let (shape, to) = (format_shape(&input.shape()), self.dtype.as_str());
            return Err(wrong_shape(format!("The rows of {shape} do not hold a whole number of {to}.")));
        }
        match &self.shape {
            Some(shape) => one(reshaped(&view, &typing.extents(shape))?),
            None => one(view),
        }
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        view_of(self.input)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        let (shape, valid) = run.result_shapes()?;
        let mut view = Array::new(input.storage.clone(), self.dtype, &shape, input.is_tile);
        (view.offset, view.slices) = (input.offset, input.slices.clone());
        if input.is_packed() && input.overrun.is_none() {
            return run.give(view.with_valid(&valid));
        }
        // The rows of a window lie apart, and each is seen as the other type where it lies.
        let (row_bytes, last) =
            (|array: &Array| byte_count(array.shape[array.shape.len() - 1], array.data_type), shape.len() - 1);
        let keeps_rows =
            shape.len() == input.shape.len() && row_bytes(&view) == row_bytes(&input) && input.strides[last] == 1;
        let pitches = input.strides[..last].iter().map(|stride| byte_count(*stride, input.data_type));
        if !keeps_rows || input.overrun.is_some() || pitches.clone().any(|pitch| pitch % self.dtype.bytes() != 0) {
            return Err(Fault::unsupported("seeing a window as another type and shape"));
        }
        view.strides.iter_mut().zip(pitches).for_each(|(stride, pitch)| *stride = pitch / self.dtype.bytes());
        run.give(view.with_valid(&valid))
    }
}

operation! {
    pub struct SetValidShape { input: ValueId, valid_rows: Expr, valid_cols: Expr }
    signatures [
        signature(ANYWHERE, "set_validshape(input, valid_rows, valid_cols)", "The same bytes, with another valid part"),
    ]
}

impl Operation for SetValidShape {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let mut view = input.view();
        for (dimension, valid) in view.dimensions.iter_mut().rev().zip([&self.valid_cols, &self.valid_rows]) {
            *dimension = Dimension::whole(dimension.extent.clone()).limited(typing.scalar(valid));
        }
        one(view)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        view_of(self.input)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let mut view = (*run.array(self.input)?).clone();
        view.valid = run.result_shapes()?.1;
        // A tensor's slice stands for a tile that holds all of it, so a later call can make more of it valid again.
        if !run.machine.is_on_core() {
            view = view.clone().with_valid(&view.valid);
        }
        if view.valid.iter().zip(&view.backed).all(|(valid, backed)| valid <= backed) {
            view.overrun = None;
        }
        run.give(view)
    }
}
