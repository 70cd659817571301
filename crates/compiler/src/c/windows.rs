//! Other views of the same bytes. Every window is checked here, and nowhere else.

use tilescope_ir::operations::Meaning;
use tilescope_ir::{Call, Expression, Target};

use super::numbers::stored;
use super::results::{constant_shape, stated};
use super::term::{Term, listed, packed_strides, product};
use super::text::string;
use super::values::{MOST_AXES, View};
use super::{Emitter, Role};
use crate::refusal::{Result, refuse};
use crate::types::{is_on_tiles, is_set, kept_axes, named_type, swapped_axes};

/// What must hold of a window that is not empty.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    Inside,
    /// It starts inside, and is cut to fit.
    Start,
    /// It is cut to fit, even to nothing.
    Clamped,
}

impl Emitter<'_> {
    /// `wanted` is the part of `shape` that is asked for.
    pub(super) fn window(
        &mut self,
        of: &View,
        offset: &[Term],
        shape: &[Term],
        wanted: &[Term],
        fit: Fit,
    ) -> Result<View> {
        if [offset.len(), shape.len(), wanted.len()] != [of.rank(); 3] {
            return refuse(format!(
                "a window of [{}] at [{}] does not have the {} axes of `{}`",
                listed(shape),
                listed(offset),
                of.rank(),
                of.name
            ));
        }
        let unsure = Vec::from_iter(
            wanted.iter().filter(|it| it.known().is_none_or(|it| it == 0)).map(|it| format!("{} > 0", it.operand())),
        );
        let guard = if unsure.is_empty() { String::new() } else { format!("if ({}) ", unsure.join(" && ")) };
        let mut window = View { shape: shape.into(), ..of.clone() };
        let mut skipped = Term::from(0);
        for (axis, (start, extent)) in offset.iter().zip(&of.shape).enumerate() {
            let inside = |length: &Term| {
                start.known().zip(length.known()).is_some_and(|(at, length)| {
                    at >= 0 && extent.known().is_some_and(|it| at.saturating_add(length) <= it)
                }) || start.is(0) && length == extent
            };
            let check = match fit {
                _ if inside(&wanted[axis]) => None,
                Fit::Inside => Some(format!("{}, {extent}", wanted[axis])),
                Fit::Start => Some(format!("1, {extent}")),
                Fit::Clamped => Some("0, INT64_MAX".into()),
            };
            check.iter().for_each(|it| {
                self.text.work(format!("{guard}ts_require_inside(HERE, {}, {axis}, {start}, {it});", string(&of.name)))
            });
            let is_proved = check.is_none() || fit == Fit::Inside && unsure.is_empty();
            let start =
                if is_proved { start.clone() } else { self.named("start", start.greatest(&0.into()).least(extent)) };
            let asked = wanted[axis].least(&shape[axis]);
            let valid = if is_proved && of.valid[axis] == *extent {
                asked
            } else {
                asked.least(&of.valid[axis].minus(&start).greatest(&0.into()))
            };
            window.valid[axis] = self.named("valid", valid);
            window.is_partial |= !(inside(&shape[axis]) || (is_proved && wanted[axis] == shape[axis]));
            skipped = skipped.plus(&start.times(&of.strides[axis]));
        }
        if !skipped.is(0) {
            window.data = Term(self.text.name(&of.name));
            self.text.line(format!(
                "{} *const {} = {} + {};",
                stored(of.data_type),
                window.data,
                of.data,
                skipped.operand()
            ));
        }
        Ok(window)
    }

    pub(super) fn element(&mut self, call: &Call) -> Result<View> {
        let (input, offset) = (self.view(call, "input")?, self.integers(call, "offset")?);
        let one = vec![Term::from(1); input.rank()];
        self.window(&View { shape: input.reach().into(), ..input.clone() }, &offset, &one, &one, Fit::Inside)
    }

    fn stated_window(&mut self, call: &Call, input: &View, offset: &[Term], fit: Fit) -> Result<View> {
        let shape = self.extents(call, "shape")?;
        let wanted = call.operand("valid_shape").map(|_| self.extents(call, "valid_shape")).transpose()?;
        let window =
            self.window(input, offset, &shape, wanted.as_ref().filter(|it| !it.is_empty()).unwrap_or(&shape), fit)?;
        let axes = kept_axes(call)?;
        let mut kept = window.with_axes(&axes);
        let dropped =
            Vec::from_iter((0..window.rank()).filter(|it| !axes.contains(it)).map(|it| window.valid[it].clone()));
        kept.valid.iter_mut().take(1).for_each(|it| *it = it.times(&product(&dropped)));
        Ok(if kept.is_tile() && kept.rank() < 2 { kept.with_rank(2) } else { kept })
    }

    /// Its rows must follow each other, which is checked when it runs if it has to be.
    fn packed(&mut self, view: View) -> Result<View> {
        let axes = view.shape.iter().zip(&view.strides).zip(packed_strides(&view.shape));
        let unsure = Vec::from_iter(axes.filter(|((extent, stride), packed)| !extent.is(1) && *stride != packed));
        let is_scattered = unsure.iter().any(|((_, stride), packed)| stride.known().and(packed.known()).is_some());
        if is_scattered && self.role == Role::Entry {
            let copy = self.new_tensor(&view.name, view.data_type, view.shape.clone())?;
            self.wait_for(&view, false);
            self.each(view.reach(), |at| Ok(copy.take(at, &view, at)))?;
            return Ok(View { valid: view.valid, ..copy });
        }
        if is_scattered {
            return refuse(format!(
                "this window of `{}` cannot take another shape, since its rows do not follow each other",
                view.name
            ));
        }
        for ((extent, stride), packed) in unsure {
            self.text.work(format!("ts_require(HERE, {extent} == 1 || {stride} == {packed}, \"a window whose rows do not follow each other cannot take another shape\");"));
        }
        Ok(view)
    }

    pub(super) fn reshaped(&mut self, view: View, shape: Vec<Term>) -> Result<View> {
        let (count, wanted) = (product(&view.shape), product(&shape));
        if count != wanted && count.known().and(wanted.known()).is_some() || shape.len() > MOST_AXES {
            return refuse(format!("[{}] cannot be reshaped to [{}]", listed(&view.shape), listed(&shape)));
        }
        let long = Vec::from_iter((0..view.rank()).filter(|axis| !view.shape[*axis].is(1)));
        let (view, strides) = if long.iter().map(|axis| &view.shape[*axis]).eq(shape.iter().filter(|it| !it.is(1))) {
            let mut own = long.iter().map(|axis| view.strides[*axis].clone());
            let strides = shape.iter().map(|it| if it.is(1) { None } else { own.next() }.unwrap_or(1.into())).collect();
            (view, strides)
        } else {
            (self.packed(view)?, packed_strides(&shape))
        };
        let mut result = View { strides, valid: shape.clone(), shape, ..view.clone() };
        if view.valid != view.shape || count != wanted {
            let name = self.text.name("reshaped");
            self.text.work(format!(
                "const ts_value {name} = ts_reshape(HERE, &{}, &{}, {});",
                view.described(),
                result.described(),
                u8::from(view.is_partial)
            ));
            result.valid = (0..result.rank()).map(|axis| Term(format!("{name}.valid[{axis}]"))).collect();
        }
        Ok(result)
    }

    fn seen_anew(&mut self, call: &Call, input: View) -> Result<View> {
        let layout = call.operand("layout").and_then(Expression::as_member);
        if call.operand("shape").is_none() {
            let is_flipped = input.strides.last().is_some_and(|it| !it.is(1));
            return match (layout == Some("DN"), is_flipped) {
                (true, false) => Ok(input.swapped(swapped_axes(call, input.rank())?)),
                (false, false) => Ok(input),
                _ => refuse("a view with a layout needs a tensor whose rows are unbroken"),
            };
        }
        if layout.is_some_and(|it| it != "ND") {
            return refuse("a view with both a shape and a layout is not supported");
        }
        let shape = self.extents(call, "shape")?;
        let mut view = self.reshaped(input, shape)?;
        let narrower = call.operand("valid_shape").map_or(Ok(Vec::new()), |_| self.extents(call, "valid_shape"))?;
        view.valid.iter_mut().rev().zip(narrower.iter().rev()).for_each(|(valid, it)| *valid = valid.least(it));
        Ok(view)
    }

    fn reinterpreted(&mut self, target: &Target, call: &Call, input: View) -> Result<View> {
        let (to, shape) = (named_type(call.operand("dtype"))?, constant_shape(stated(target)?));
        let bytes = |shape: &[Term], of: tilescope_ir::DataType| product(shape).times(&(of.bytes() as i64).into());
        let Some(shape) =
            shape.filter(|it| bytes(it, to) == bytes(&input.shape, input.data_type) && input.reach() == input.shape)
        else {
            return refuse("only all of one unbroken range of bytes can be seen as another type");
        };
        let input = self.packed(input)?;
        let view = View::packed(&input.name, to, Term(format!("(({} *){})", stored(to), input.data)), shape);
        let valid = if view.shape == input.shape { input.valid } else { view.shape.clone() };
        Ok(View { valid, buffer: input.buffer, is_partial: input.is_partial, ..view })
    }

    /// The operations that look at their input in another way, and those that then copy it.
    pub(super) fn look_or_copy(&mut self, target: &Target, call: &Call) -> Result<View> {
        let (meaning, mut input) = (call.meaning().unwrap_or(Meaning::Same), self.view(call, "input")?);
        let view = match meaning {
            Meaning::Reshape => self.extents(call, "shape").and_then(|it| self.reshaped(input, it))?,
            Meaning::View => self.seen_anew(call, input)?,
            Meaning::Reinterpret => self.reinterpreted(target, call, input)?,
            Meaning::Transpose | Meaning::TransposeView => input.swapped(swapped_axes(call, input.rank())?),
            Meaning::SetValid => {
                let (reach, given) = (
                    input.reach().to_vec(),
                    [self.extents(call, "valid_rows")?, self.extents(call, "valid_cols")?].concat(),
                );
                input
                    .valid
                    .iter_mut()
                    .zip(&reach)
                    .rev()
                    .zip(given.iter().rev())
                    .for_each(|((valid, reach), it)| *valid = it.least(reach));
                input
            }
            Meaning::Slice | Meaning::Load => {
                let fit = if is_set(call, "clamp") {
                    Fit::Clamped
                } else if self.role == Role::Entry {
                    Fit::Start
                } else {
                    Fit::Inside
                };
                self.integers(call, "offset").and_then(|it| self.stated_window(call, &input, &it, fit))?
            }
            Meaning::Extract => {
                let offset = [self.integers(call, "index_row")?, self.integers(call, "index_col")?].concat();
                self.stated_window(call, &input, &offset, Fit::Clamped)?
            }
            _ => input,
        };
        let view = if is_set(call, "transpose") { view.swapped(swapped_axes(call, view.rank())?) } else { view };
        match matches!(meaning, Meaning::Load | Meaning::Extract | Meaning::Move)
            || meaning == Meaning::Transpose && is_on_tiles(call)
        {
            true => self.copy(target, &view),
            false => self.adopted(target, view),
        }
    }
}
