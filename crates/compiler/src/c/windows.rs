//! Other views of the same bytes. Every window is checked here, and nowhere else.

use tilescope_ir::ops::{self, Reinterpret, SetValidShape, Slice};
use tilescope_ir::{ArrayType, Expr, ScalarOp};
use tilescope_probes::c_string;

use super::elements::stored;
use super::emitter::{Emitter, Role};
use super::results::Outcome;
use super::scalars::{all, any, less, packed_strides, scaled};
use super::values::{MAX_AXES, View};
use crate::refusal::{Result, refuse};

/// What happens where the valid part of a window leaves its array. Nothing outside is ever backed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overrun {
    /// A write outside would change another tensor on the device.
    Fails,
    /// What is read there is undefined.
    Warns,
    /// The runtime cuts a task's window to its tensor, and the window must start inside.
    IsCut,
    IsMeant,
}

fn equal(first: &Expr, second: &Expr) -> Expr {
    if first == second { Expr::Bool(true) } else { Expr::binary(ScalarOp::Equal, first.clone(), second.clone()) }
}

impl Emitter<'_> {
    /// PyPTO raises a core's negative offset into global memory to 0, so the window moves and keeps its size.
    pub(super) fn offset_into(&mut self, array: &View, offset: &[Expr]) -> Result<Vec<Expr>> {
        let mut offset = self.integers("offset", offset)?;
        if !array.is_global() || self.role == Role::Entry {
            return Ok(offset);
        }
        for (axis, start) in offset.iter_mut().enumerate() {
            if self.role == Role::Kernel {
                let warning =
                    format!("WARN(ts_warn_of_start(HERE, {}, {axis}, {}));", c_string(&array.name), self.code(start));
                self.guarded(&less(start, &Expr::ZERO), &warning);
            }
            *start = self.named("offset", start.clone().max(0));
        }
        Ok(offset)
    }

    /// The part of `shape` at `offset`, of which `valid` is wanted.
    pub(super) fn window(
        &mut self,
        of: &View,
        offset: &[Expr],
        (shape, valid): (&[Expr], &[Expr]),
        overrun: Overrun,
    ) -> Result<View> {
        if [offset.len(), shape.len(), valid.len()] != [of.rank(); 3] {
            return refuse(format!(
                "a window of {} axes does not fit `{}`, which has {}",
                shape.len(),
                of.name,
                of.rank()
            ));
        }
        let has_elements = all(valid.iter().map(|extent| less(&Expr::ZERO, extent)));
        let mut window = View { shape: shape.into(), ..of.clone() };
        let mut skipped = Expr::ZERO;
        for (axis, (start, extent)) in offset.iter().zip(&of.shape).enumerate() {
            let needed = if overrun == Overrun::IsCut { &Expr::ONE } else { &valid[axis] };
            let is_outside = any([less(start, &Expr::ZERO), less(&(extent.clone() - start.clone()), needed)]);
            let details = format!(
                "HERE, {}, {axis}, {}",
                c_string(&of.name),
                self.variables.listed(&[start.clone(), valid[axis].clone(), extent.clone()])
            );
            let reaction = match overrun {
                Overrun::Fails | Overrun::IsCut => Some(format!("ts_fail_outside({details});")),
                Overrun::Warns => Some(format!("WARN(ts_warn_of_overrun({details}));")),
                Overrun::IsMeant => None,
            };
            if let Some(reaction) = reaction.filter(|_| self.role != Role::Footprint) {
                self.guarded(&all([has_elements.clone(), is_outside]), &reaction);
            }
            window.backed[axis] = match start.count() {
                Some(0) => shape[axis].clone().min(of.backed[axis].clone()),
                Some(_) => shape[axis].clone().min((of.backed[axis].clone() - start.clone()).max(0)),
                None => {
                    let terms = self.variables.listed(&[start.clone(), shape[axis].clone(), of.backed[axis].clone()]);
                    self.declare("int64_t ", "backed", &format!("ts_backed({terms})"))
                }
            };
            skipped = skipped + scaled(start, &of.strides[axis]);
        }
        if of.data_type.bits() < 8 {
            self.require(
                &equal(&skipped.clone().remainder(2), &Expr::ZERO),
                "a window of 4-bit elements must start at a whole byte",
            )?;
            skipped = skipped.quotient(2);
        }
        if !skipped.is(0) {
            let pointer = format!("{} + {}", self.code(&of.data), self.variables.operand(&skipped));
            window.data = self.declare(&format!("{} *", stored(of.data_type)), &of.name, &pointer);
        }
        let mut window = window.with_valid(valid.into());
        if overrun == Overrun::IsCut {
            window.valid = window.backed.clone();
        }
        Ok(self.with_names(window))
    }

    pub(super) fn slice(&mut self, slice: &Slice) -> Result<View> {
        let input = self.view(slice.input)?;
        let wanted = input.ty().with_dimensions(self.with_typing(|typing| slice.window(typing))?);
        let offset = self.offset_into(&input, &slice.offset)?;
        // Only a read of the part outside is a mistake, and a slice may never be read.
        let overrun = if self.role == Role::Entry { Overrun::IsCut } else { Overrun::IsMeant };
        let kept = self
            .window(&input, &offset, (&wanted.shape(), &wanted.valid_shape()), overrun)?
            .with_axes(&slice.kept_axes());
        Ok(if input.ty().is_tile() && kept.rank() < input.rank() { kept.with_rank(kept.rank().max(2)) } else { kept })
    }

    /// Whether its rows follow each other with no gap.
    fn is_packed(view: &View) -> Expr {
        let axes = view.shape.iter().zip(&view.strides).zip(packed_strides(&view.shape));
        all(axes.map(|((extent, stride), packed)| any([equal(extent, &Expr::ONE), equal(stride, &packed)])))
    }

    /// In a new tensor, which only the entry can make.
    pub(super) fn copied(&mut self, view: View) -> Result<View> {
        let copy = self.new_tensor(&view.name, &view.ty())?;
        self.copy_elements(&copy, &view, &view.backed)?;
        Ok(View { valid: view.valid, ..copy })
    }

    /// The entry copies a window whose rows lie apart. A core cannot.
    fn packed(&mut self, view: View) -> Result<View> {
        let is_packed = Emitter::is_packed(&view);
        if is_packed.is(0) && self.role == Role::Entry {
            self.wait_for(&view, false);
            return self.copied(view);
        }
        self.require(
            &is_packed,
            &format!(
                "this window of `{}` cannot take another shape, since its rows do not follow each other",
                view.name
            ),
        )?;
        Ok(view)
    }

    pub(super) fn reshaped(&mut self, mut view: View, wanted: &ArrayType) -> Result<View> {
        let shape = wanted.shape();
        if shape.len() > MAX_AXES {
            return refuse(format!("a value can have up to {MAX_AXES} axes"));
        }
        self.require(
            &equal(&Expr::product(&view.shape), &wanted.count()),
            "a reshape cannot change the number of elements",
        )?;
        let long_axes = Vec::from_iter((0..view.rank()).filter(|axis| !view.shape[*axis].is(1)));
        let strides = if long_axes.iter().map(|axis| &view.shape[*axis]).eq(shape.iter().filter(|extent| !extent.is(1)))
        {
            let mut own = long_axes.iter().map(|axis| view.strides[*axis].clone());
            shape.iter().map(|extent| if extent.is(1) { None } else { own.next() }.unwrap_or(Expr::ONE)).collect()
        } else {
            view = self.packed(view)?;
            packed_strides(&shape)
        };
        let backed = view.backed_type().reshaped(&shape).valid_shape();
        if view.backed != view.shape {
            let keeps_bytes = equal(&Expr::product(&view.backed), &Expr::product(&backed));
            self.require(&keeps_bytes, "the valid part of this window does not fit its new shape")?;
        }
        Ok(View { shape, strides, backed, ..view }.with_valid(wanted.valid_shape()))
    }

    pub(super) fn seen_anew(&mut self, view: &ops::View, outcome: &Outcome) -> Result<View> {
        let (input, wanted) = (self.view(view.input)?, outcome.array(0)?);
        if self.function.array(view.input).is_some_and(|stated| view.transposes(stated)) {
            return Ok(input.transposed_if(true).with_valid(wanted.valid_shape()));
        }
        self.reshaped(input, wanted)
    }

    pub(super) fn with_set_valid(&mut self, narrowing: &SetValidShape, outcome: &Outcome) -> Result<View> {
        let (input, valid) = (self.view(narrowing.input)?, outcome.array(0)?.valid_shape());
        // On a core, a later call can make more of it valid again.
        Ok(if self.role == Role::Entry { input.with_valid(valid) } else { View { valid, ..input } })
    }

    pub(super) fn reinterpreted(&mut self, view: &Reinterpret, outcome: &Outcome) -> Result<View> {
        let (input, wanted) = (self.view(view.input)?, outcome.array(0)?);
        let data = self.variables.add(format!("(({} *){})", stored(view.dtype), self.code(&input.data)), false);
        let mut seen = View { buffer: input.buffer.clone(), ..View::packed(&input.name, wanted, data) };
        let scale = |count: &Expr| (count.clone() * input.data_type.bits() as i64).quotient(view.dtype.bits() as i64);
        let last = input.rank().saturating_sub(1);
        let keeps_rows = input.rank() == seen.rank()
            && input.shape[..last] == seen.shape[..last]
            && input.strides.last().is_some_and(|stride| stride.is(1));
        if keeps_rows {
            // The rows of a window may lie apart, and each is seen as the other type where it lies.
            for axis in (0..last).filter(|axis| !input.shape[*axis].is(1)) {
                seen.strides[axis] = scale(&input.strides[axis]);
                let is_whole = equal(
                    &(seen.strides[axis].clone() * view.dtype.bits() as i64),
                    &(input.strides[axis].clone() * input.data_type.bits() as i64),
                );
                self.require(&is_whole, "the rows of this window do not start at whole elements of the other type")?;
            }
            seen.backed = [&input.backed[..last], &[scale(&input.backed[last])]].concat();
        } else {
            let is_backed = all(input.backed.iter().zip(&input.shape).map(|(backed, extent)| equal(backed, extent)));
            self.require(
                &all([Emitter::is_packed(&input), is_backed]),
                "only all of one unbroken range of bytes can be seen as another type and shape",
            )?;
        }
        Ok(seen.with_valid(wanted.valid_shape()))
    }
}
