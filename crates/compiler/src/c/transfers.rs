//! The operations that carry elements elsewhere.

use tilescope_ir::data::Rounding;
use tilescope_ir::ops::{
    Assemble, Atomic, BinaryFunction, Concat, ExpandClone, Extract, GatherRow, Index, Load, Read, Store, Transpose,
    Write, packed_scale_position,
};
use tilescope_ir::{Expr, Level, TensorLayout};

use super::elementwise::common_reach;
use super::emitter::{Emitter, Role};
use super::results::Outcome;
use super::scalars::{all, any, less, lesser};
use super::values::{Value, View};
use super::windows::Overrun;
use crate::refusal::{Result, refuse};

impl Emitter<'_> {
    /// The runtime copies the last two long axes, unless the elements change their type.
    pub(super) fn copy_elements(&mut self, to: &View, from: &View, extents: &[Expr]) -> Result<()> {
        let long_axes = Vec::from_iter((0..extents.len()).filter(|axis| !extents[*axis].is(1)));
        let are_alike = (to.data_type, to.rank()) == (from.data_type, from.rank()) && to.data_type.bits() >= 8;
        if !are_alike || long_axes.is_empty() || extents.len() != to.rank() {
            return self.each(extents, |variables, index| Ok(to.take(variables, index, from, index)));
        }
        let plane = &long_axes[long_axes.len().saturating_sub(2)..];
        let of_plane = |terms: &[Expr]| {
            let rows = if plane.len() == 2 { terms[plane[0]].clone() } else { Expr::ONE };
            [rows, terms[plane[plane.len() - 1]].clone()]
        };
        let mut outer = extents.to_vec();
        for axis in plane {
            outer[*axis] = Expr::ONE;
        }
        self.each(&outer, |variables, index| {
            let [to_plane, from_plane] = [to, from]
                .map(|side| format!("&{}, {}", side.at(variables, index), variables.listed(&of_plane(&side.strides))));
            let (width, sizes) = (to.data_type.bytes(), variables.listed(&of_plane(extents)));
            Ok(format!("ts_copy_plane({width}, {to_plane}, {from_plane}, {sizes});"))
        })
    }

    /// What is undefined has all its bits set, which shows as a NaN.
    pub(super) fn spoil(&mut self, room: &View, condition: &Expr) {
        let bytes = (Expr::product(&room.shape) * room.data_type.bits() as i64).div_ceil(8);
        self.guarded(condition, &format!("memset({}, 0xFF, {});", self.code(&room.data), self.code(&bytes)));
    }

    pub(super) fn copy(&mut self, from: &View, outcome: &Outcome) -> Result<View> {
        let room = self.room(outcome, 0)?;
        if from.is_global() {
            self.spoil(
                &room.result,
                &any(from.backed.iter().zip(&from.shape).map(|(backed, extent)| less(backed, extent))),
            );
        }
        self.copy_elements(&room.view, from, &from.backed)?;
        Ok(room.result)
    }

    pub(super) fn load(&mut self, load: &Load, outcome: &Outcome) -> Result<View> {
        let input = self.view(load.input)?;
        let offset = self.offset_into(&input, &load.offset)?;
        let layout = self.function.array(load.input).map_or(TensorLayout::Nd, |stated| stated.layout);
        if matches!(layout, TensorLayout::MxLeft | TensorLayout::MxRight) && input.rank() == 2 {
            return self.unpack_scales(&input, layout, &offset, outcome);
        }
        let wanted = View::packed("", outcome.array(0)?, Expr::ZERO)
            .with_valid(outcome.array(0)?.valid_shape())
            .transposed_if(load.transpose);
        let window = self.window(&input, &offset, (&wanted.shape, &wanted.valid), Overrun::Warns)?;
        self.copy(&window.transposed_if(load.transpose), outcome)
    }

    fn unpack_scales(
        &mut self,
        packed: &View,
        layout: TensorLayout,
        offset: &[Expr],
        outcome: &Outcome,
    ) -> Result<View> {
        let room = self.room(outcome, 0)?;
        self.spoil(&room.result, &Expr::Bool(true));
        self.each(&room.view.shape, |variables, index| {
            let place = [0, 1].map(|axis| offset[axis].clone() + index[axis].clone());
            let (from, is_inside) =
                packed.unflattened(&packed_scale_position(layout, &packed.shape, place).unwrap_or(Expr::ZERO));
            Ok(format!("if ({}) {}", variables.code(&is_inside), room.view.take(variables, index, packed, &from)))
        })?;
        Ok(room.result)
    }

    pub(super) fn extract(&mut self, extract: &Extract, outcome: &Outcome) -> Result<View> {
        let (input, wanted) = (self.view(extract.input)?, outcome.array(0)?);
        let offset = self.integers("offset", &extract.offset())?;
        let window = self.window(&input, &offset, (&wanted.shape(), &wanted.valid_shape()), Overrun::IsMeant)?;
        self.copy(&window, outcome)
    }

    pub(super) fn transpose(&mut self, transpose: &Transpose, outcome: &Outcome) -> Result<View> {
        let input = self.view(transpose.input)?;
        let view = input.swapped(transpose.axes(input.rank())?);
        if transpose.on_core.0 { self.copy(&view, outcome) } else { Ok(view) }
    }

    /// The result of an operation that changes `old`. It has its own address, which should be that of `old`.
    pub(super) fn taken_over(&mut self, old: &View, outcome: &Outcome) -> Result<View> {
        let room = self.room(outcome, 0)?;
        self.text.open(format!("if ((void *){} != {})", self.code(&room.view.data), self.code(&old.data)));
        self.copy_elements(&room.view, old, &lesser(&old.backed, &room.view.shape))?;
        self.text.close();
        Ok(room.result)
    }

    /// Writes or adds the valid part of `source`.
    pub(super) fn write_window(&mut self, target: &View, offset: &[Expr], source: &View, atomic: Atomic) -> Result<()> {
        let mut source = source.with_rank(target.rank());
        if source.buffer == target.buffer && self.role == Role::Entry {
            source = self.copied(source)?;
        }
        let offset = self.offset_into(target, offset)?;
        let window = self.window(target, &offset, (&source.shape, &source.valid), Overrun::Fails)?;
        let extents = lesser(&window.filled(), &source.backed);
        if !atomic.0 {
            return self.copy_elements(&window, &source, &extents);
        }
        self.text.line("ts_begin_atomic();");
        self.each(&extents, |variables, index| {
            let added = source.read(variables, index).cast(window.data_type, Rounding::Even);
            Ok(window.write(variables, index, &window.read(variables, index).zip(BinaryFunction::Add, added)?))
        })?;
        self.text.line("ts_end_atomic();");
        Ok(())
    }

    pub(super) fn store(&mut self, store: &Store) -> Result<View> {
        let (mut source, target) = (self.view(store.source)?, self.view(store.target)?);
        // PyPTO flattens a tile of more axes, and may then give the window's shape.
        let is_flattened = source.rank() != target.rank() && source.shape.last() == target.shape.last();
        let shape = match &store.shape {
            Some(shape) => Some(self.extents(shape)?),
            None => (is_flattened && source.rank() < target.rank()).then(|| target.shape.clone()),
        };
        if let Some(shape) = shape.filter(|shape| shape.len() == target.rank() && *shape != source.shape) {
            if Expr::product(&shape) == Expr::product(&source.valid) {
                source.shape = source.valid.clone();
                source.backed = source.filled();
            }
            if Expr::product(&shape) == Expr::product(&source.shape) {
                let wanted = source.ty().reshaped(&shape);
                source = self.reshaped(source, &wanted)?;
            }
        }
        self.write_window(&target, &store.offset, &source, store.atomic)?;
        Ok(target)
    }

    pub(super) fn assemble(&mut self, assemble: &Assemble, outcome: &Outcome) -> Result<View> {
        let (mut target, source) = (self.view(assemble.target)?, self.view(assemble.source)?);
        if target.level == Level::Tile && outcome.instruction.result().is_some() && !assemble.atomic.0 {
            target = self.taken_over(&target, outcome)?;
        } else if !target.is_global() {
            target.valid = outcome.array(0)?.valid_shape();
        }
        self.write_window(&target, &assemble.offset, &source, assemble.atomic)?;
        Ok(target)
    }

    pub(super) fn gather_row(&mut self, gather: &GatherRow) -> Result<View> {
        let (target, source) = (self.view(gather.target)?, self.view(gather.source)?);
        let copied = lesser(&self.extents(gather.copied())?, &self.extents(&gather.shape)?);
        let offset = self.offset_into(&source, &gather.src_offset)?;
        let part = self.window(&source, &offset, (&copied, &copied), Overrun::Warns)?.transposed_if(gather.transpose);
        self.write_window(&target, &gather.dst_offset, &part, Atomic(false))?;
        Ok(target)
    }

    pub(super) fn element_of(&mut self, array: &View, index: &Index, overrun: Overrun) -> Result<(View, Expr)> {
        let (offset, one) = (self.integers("index", &index.0)?, vec![Expr::ONE; array.rank()]);
        let element = self.window(array, &offset, (&one, &one), overrun)?;
        let is_backed = all(element.backed.iter().map(|backed| less(&Expr::ZERO, backed)));
        Ok((element, is_backed))
    }

    pub(super) fn read_element(&mut self, read: &Read) -> Result<Value> {
        let (element, is_backed) = self.element_of(&self.view(read.input)?, &read.offset, Overrun::Warns)?;
        let (c_type, undefined) = if element.data_type.is_float() { ("double ", "NAN") } else { ("int64_t ", "-1") };
        let mut code = element.read(&self.variables, &[]).code;
        if !is_backed.is(1) {
            code = format!("{} ? {code} : {undefined}", self.code(&is_backed));
        }
        let term = self.declare(c_type, "element", &code);
        Ok(self.scalar(term))
    }

    pub(super) fn write_element(&mut self, write: &Write) -> Result<View> {
        let input = self.view(write.input)?;
        let (element, is_backed) = self.element_of(&input, &write.offset, Overrun::Fails)?;
        let value = self.element(&write.value, input.data_type)?;
        self.guarded(&is_backed, &element.write(&self.variables, &[], &value));
        Ok(input)
    }

    pub(super) fn expand(&mut self, expand: &ExpandClone) -> Result<View> {
        let (input, target) = (self.view(expand.input)?, self.view(expand.target)?);
        if input.rank() > target.rank() {
            return refuse("it has more axes than its target");
        }
        let reach = common_reach(&target.shape, &[&target, &input]);
        self.each(&reach, |variables, index| Ok(target.take(variables, index, &input, index)))?;
        Ok(target)
    }

    pub(super) fn concatenate(&mut self, concat: &Concat, outcome: &Outcome) -> Result<View> {
        let (left, right, room) = (self.view(concat.lhs)?, self.view(concat.rhs)?, self.room(outcome, 0)?);
        let start = left.valid[1].clone();
        self.spoil(&room.result, &less(&start, &left.shape[1]));
        self.copy_elements(&room.view, &left, &[left.backed[0].clone(), left.filled()[1].clone()])?;
        self.each(&right.backed, |variables, index| {
            Ok(room.view.take(variables, &[index[0].clone(), start + index[1].clone()], &right, index))
        })?;
        Ok(room.result)
    }
}
