//! The operations that only look at data in another way, or carry it elsewhere.

use tilescope_ir::operations::{Binary, Meaning};
use tilescope_ir::{Expression, FunctionKind};

use super::Array;
use super::expressions::data_type;
use super::operations::Step;
use crate::compute::{self, Dense};
use crate::fault::{Result, invalid, unsupported};
use crate::inputs::Fill;
use crate::numbers::Rounding;
use crate::shape;

impl Step<'_, '_, '_> {
    pub(super) fn move_data(&mut self) -> Result<Array> {
        let meaning = self.arguments.operation.meaning;
        match meaning {
            Meaning::Create => return self.create(),
            Meaning::Assemble | Meaning::Store => return self.assemble(),
            _ => {}
        }
        let input = self.array("input")?;
        let view = match meaning {
            Meaning::Write => {
                let element = self.element()?;
                self.before_write(&element)?;
                let value = self.value("value")?.dense(input.data_type)?.reshaped(&element.shape);
                return self.write(&element, value, false).map(|()| (*input).clone());
            }
            Meaning::Reshape => self.reshape(&input, self.extents("shape")?)?,
            Meaning::View => self.view(&input)?,
            Meaning::Reinterpret => self.reinterpret(&input)?,
            Meaning::TransposeView => input.transposed(-2, -1)?,
            Meaning::Transpose => input.transposed(self.value("axis1")?.integer()?, self.value("axis2")?.integer()?)?,
            Meaning::SetValid => {
                let last = [self.extents("valid_rows")?, self.extents("valid_cols")?].concat();
                let valid = [&input.valid[..input.valid.len().saturating_sub(2)], &last].concat();
                (*input).clone().with_valid(&valid)
            }
            Meaning::Slice | Meaning::Load => self.window(&input, self.integers("offset")?, self.flag("clamp")?)?,
            Meaning::Extract => {
                self.window(&input, [self.integers("index_row")?, self.integers("index_col")?].concat(), true)?
            }
            _ => (*input).clone(),
        };
        let view = if self.flag("transpose")? { view.transposed(-2, -1)? } else { view };
        if matches!(meaning, Meaning::Load | Meaning::Extract | Meaning::Move)
            || meaning == Meaning::Transpose && self.is_tile
        {
            let dense = self.machine.read(self.frame.site, &view)?;
            self.spoil_scratch()?;
            return self.produce(dense);
        }
        Ok(self.adopt(view))
    }

    pub(super) fn element(&self) -> Result<Array> {
        let (input, offset) = (self.array("input")?, self.integers("offset")?);
        let one = vec![1; input.shape.len()];
        input.window(&offset, &one, &one, false)
    }

    fn create(&mut self) -> Result<Array> {
        let (shape, data_type) = (self.extents("shape")?, data_type(self.expression("dtype"))?);
        if !self.is_tile && !self.frame.seat.is_on_core {
            let initial = self.optional("init_value").map(|it| it.dense(data_type)).transpose()?;
            if self.machine.mode != super::Mode::Rehearsal && initial.as_ref().is_some_and(Dense::is_absent) {
                return crate::fault::unknown();
            }
            let fill = initial.map_or(Fill::Undefined, |it| Fill::of(&it.elements, data_type));
            return self.machine.tensor(self.name(), data_type, &shape, fill);
        }
        self.machine.afford(&shape, self.machine.mode == super::Mode::Rehearsal)?;
        let array = self.allocate(data_type, &shape)?;
        array.storage.starts_undefined.set(true);
        Ok(self.adopt(array))
    }

    fn window(&self, input: &Array, offset: Vec<i64>, clamps: bool) -> Result<Array> {
        let shape = self.extents("shape")?;
        // The runtime cuts a task's window to its tensor, and the task is then held to what is left.
        let clamps = clamps
            || !self.frame.seat.is_on_core
                && offset.iter().zip(&input.shape).all(|(at, extent)| (*at as usize) < *extent);
        let window = input.window(&offset, &shape, &self.valid_or(&shape)?, clamps)?;
        let dropped = self.optional("drop_dims").map_or(Ok(Vec::new()), |_| self.extents("drop_dims"))?;
        let kept = Vec::from_iter((0..shape.len()).filter(|axis| !dropped.contains(axis) || shape[*axis] != 1));
        let window = self.numbered(window.with_axes(&kept));
        Ok(if window.is_tile && kept.len() < 2 {
            window.reshaped(&shape::with_rank(&window.shape, 2)).unwrap_or(window)
        } else {
            window
        })
    }

    fn reshape(&mut self, input: &Array, shape: Vec<usize>) -> Result<Array> {
        if shape::count(&shape) != shape::count(&input.shape) {
            return invalid(format!("{:?} cannot be reshaped to {shape:?}", input.shape));
        }
        match input.reshaped(&shape) {
            Some(view) => Ok(view),
            None => self.machine.read(self.frame.site, input).and_then(|dense| self.copy(dense.reshaped(&shape))),
        }
    }

    fn view(&mut self, input: &Array) -> Result<Array> {
        let layout = self.expression("layout").and_then(Expression::as_member);
        if self.optional("shape").is_none() {
            let is_flipped = input.strides.last().is_some_and(|it| *it != 1);
            return if (layout == Some("DN")) == is_flipped { Ok(input.clone()) } else { input.transposed(-2, -1) };
        }
        if layout.is_some_and(|it| it != "ND") {
            return unsupported("a view with both a shape and a layout");
        }
        let shape = self.extents("shape")?;
        let third = self.valid_or(&shape)?;
        // Old compilers gave an offset where there now is a valid shape.
        if shape::count(&shape) != shape::count(&input.shape) || third.iter().all(|it| *it == 0) {
            return input.window(&self.integers("valid_shape")?, &shape, &shape, false);
        }
        let view = self.reshape(input, shape)?;
        let valid = shape::lesser(&shape::with_rank(&third, view.shape.len()), &view.valid);
        Ok(view.with_valid(&valid))
    }

    fn reinterpret(&mut self, input: &Array) -> Result<Array> {
        let (to, bytes) = (data_type(self.expression("dtype"))?, shape::count(&input.shape) * input.data_type.bytes());
        let mut shape = input.shape.clone();
        // A column's elements follow each other down its rows.
        let axis = shape.iter().rposition(|it| *it != 1).or(shape.len().checked_sub(1));
        axis.into_iter().for_each(|axis| shape[axis] = shape[axis] * input.data_type.bytes() / to.bytes());
        let shape = self.optional("shape").map_or(Ok(shape), |_| self.extents("shape"))?;
        if shape::count(&shape).saturating_mul(to.bytes()) != bytes
            || input.backed != input.shape
            || input.region().runs().count() > 1
        {
            return unsupported("seeing anything but all of one unbroken range of bytes as another type");
        }
        let valid = if shape == input.shape { &input.valid } else { &shape };
        Ok(Array { offset: input.offset, ..Array::new(input.storage.clone(), to, &shape, input.is_tile) }
            .with_valid(valid))
    }

    fn assemble(&mut self) -> Result<Array> {
        let (mut target, source) = ((*self.array("target")?).clone(), self.array("source")?);
        let is_atomic =
            self.expression("atomic").is_some_and(|it| it.as_member() == Some("Add") || it.constant() == Some(1));
        if self.is_cube_work_again() {
            return Ok(target);
        }
        // A tile is a value, so its result starts as a copy. In memory that copy is usually onto itself.
        if target.is_tile && !self.is_bare() {
            target = self.read("target").and_then(|whole| self.produce(whole))?;
        }
        let part = self.machine.read(self.frame.site, &source)?.valid_part();
        let shape = match self.optional("shape") {
            Some(_) if shape::count(&self.extents("shape")?) == shape::count(&part.shape) => self.extents("shape")?,
            _ => shape::with_rank(&part.shape, target.shape.len()),
        };
        let whole = Array { valid: target.backed.clone(), ..target.clone() };
        let window = whole.window(&self.integers("offset")?, &shape, &shape, false)?;
        let mut part = part.reshaped(&shape);
        if is_atomic {
            let before = Dense { valid: shape, ..window.read() };
            part = compute::zip(Binary::Add, before, part.cast(target.data_type, Rounding::Even))?;
        }
        self.before_write(&window)?;
        self.write(&window, part, is_atomic)?;
        let ends = self.extents("offset")?.into_iter().zip(&window.shape).map(|(at, extent)| at + extent);
        let valid = Vec::from_iter(ends.zip(&target.valid).map(|(end, valid)| end.max(*valid)));
        Ok(if target.storage.is_global { target } else { target.with_valid(&valid) })
    }

    /// Until a function is cut in two, both of its lanes do the cube's work, and one store of it is enough.
    fn is_cube_work_again(&self) -> bool {
        let (function, source) = (self.frame.site.function, self.expression("source").and_then(Expression::as_name));
        let defined = || function.statements().flat_map(|it| it.targets()).find(|it| Some(&it.name[..]) == source);
        let is_on_cube =
            || defined().and_then(|it| it.annotation.as_ref()?.as_tile()?.space) == Some(tilescope_model::Space::Acc);
        self.frame.seat.lane == 1
            && function.kind == FunctionKind::InCore
            && self.arguments.operation.meaning == Meaning::Store
            && is_on_cube()
    }
}
