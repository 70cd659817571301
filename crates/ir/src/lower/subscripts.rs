//! `x[a:b, i]` and `x[a:b, i] = y`, as the slices, reads and assembles that they stand for.

use tilescope_model::Code;
use tilescope_syntax::Expression;

use super::context::{Body, Outcome, Symbol};
use crate::diagnostic::Diagnostic;
use crate::ops::{Argument, Assemble, Atomic, Index, ListGet, ListSet, Read, Reshape, Slice};
use crate::scalar::{Expr, ValueId};
use crate::types::{Type, format_shape};

#[derive(Default)]
struct Subscript {
    offset: Vec<Expr>,
    shape: Vec<Expr>,
    /// The axes that an index, and not a slice, selects from.
    dropped: Vec<i64>,
}

impl Body<'_, '_> {
    fn subscript_window(&mut self, array: ValueId, index: &Expression) -> Outcome<Subscript> {
        let indices = if let Expression::Tuple(items) = index { &items[..] } else { std::slice::from_ref(index) };
        let known_rank = self.function.array(array).map(|of| of.rank());
        if let Some(rank) = known_rank.filter(|rank| *rank < indices.len()) {
            let message = format!(
                "There are {} indices, and this is {}, with {rank} axes.",
                indices.len(),
                self.function.ty(array)
            );
            return Err(Diagnostic::new(Code::ShapeMismatch, message));
        }
        let mut subscript = Subscript::default();
        for axis in 0..known_rank.unwrap_or(indices.len()) {
            let (start, stop) = match indices.get(axis) {
                None => (None, None),
                Some(Expression::Slice(bounds)) if bounds[2].is_some() => {
                    let diagnostic = Diagnostic::new(Code::UnsupportedSyntax, "A slice cannot have a step.");
                    return Err(diagnostic.remedy("Take a whole window, and reshape it."));
                }
                Some(Expression::Slice(bounds)) => (bounds[0].as_ref(), bounds[1].as_ref()),
                Some(index) => {
                    subscript.dropped.push(axis as i64);
                    subscript.offset.push(self.scalar(index));
                    subscript.shape.push(Expr::ONE);
                    continue;
                }
            };
            let start = start.map_or(Expr::ZERO, |start| self.scalar(start));
            let stop = match stop {
                Some(stop) => self.scalar(stop),
                None => self.extent_of(Symbol { array, axis, is_valid_extent: false }),
            };
            subscript.shape.push(self.difference(stop, start.clone()));
            subscript.offset.push(start);
        }
        Ok(subscript)
    }

    /// A tile's slice ends with the tile, as in Python. Where its end is known only as the kernel runs, it has the
    /// rest of the axis, and is valid up to that end.
    fn slice_of_tile(&self, tile: ValueId, subscript: &Subscript) -> Slice {
        let mut slice = Slice::new(tile, subscript.shape.clone(), subscript.offset.clone());
        let extents = self.function.tile(tile).map_or(Vec::new(), |of| of.shape());
        let mut valid = subscript.shape.clone();
        for (axis, extent) in extents.into_iter().enumerate() {
            let rest = extent - subscript.offset[axis].clone();
            if rest.count().is_none_or(|rest| rest == 0) {
                continue;
            }
            valid[axis] = valid[axis].clone().min(rest.clone());
            slice.shape[axis] = if valid[axis].known().is_some() { valid[axis].clone() } else { rest };
        }
        slice.valid_shape = (valid != slice.shape).then_some(valid);
        slice
    }

    pub(super) fn subscript(&mut self, source: &Expression, index: &Expression) -> Outcome<Argument> {
        let whole = Expression::Index([source.clone(), index.clone()].into());
        if self.is_source() && !self.has_locals(&whole) && self.definition.decorator != "jit" {
            let global = self.all.environment.lookup(self.id, &whole);
            return self.global(global, source);
        }
        let of = self.expression(source);
        let array = match (&of, self.type_of(&of)) {
            (Argument::List(items), _) => {
                let position = self.scalar(index).known().and_then(|at| crate::data::shape::axis(at, items.len()));
                return Ok(position.map_or(Argument::UNKNOWN, |at| items[at].clone()));
            }
            (Argument::Operand(Expr::Value(array)), Type::List(..)) => {
                let get = ListGet { array: *array, index: self.scalar(index) };
                return self.emit(get.into(), None);
            }
            (Argument::Operand(Expr::Value(array)), Type::Array(_)) => *array,
            // It may be a window, through which its source is then written.
            (_, Type::Unknown | Type::Unranked(_)) => {
                let mut operands = of.values();
                for part in whole.parts().into_iter().skip(1).flat_map(Expression::names) {
                    operands.extend(self.expression(&Expression::Name(part.into())).values());
                }
                let opaque = self.push_opaque("", None, operands);
                let is_window = matches!(index, Expression::Slice(_))
                    || index.parts().iter().any(|part| matches!(part, Expression::Slice(_)));
                if let (Some(level), true, [value]) = (self.type_of(&of).level(), is_window, &opaque.values()[..]) {
                    self.function.values[value.index()].ty = Type::Unranked(level);
                }
                return Ok(opaque);
            }
            _ => {
                return Err(Diagnostic::new(
                    Code::TypeMismatch,
                    format!("This is {}, which has no items.", self.describe(&of)),
                ));
            }
        };

        let subscript = self.subscript_window(array, index)?;
        if subscript.dropped.len() == subscript.offset.len() {
            return self.emit(Read { input: array, offset: Index(subscript.offset) }.into(), None);
        }
        let drop_dims = (!subscript.dropped.is_empty()).then(|| subscript.dropped.clone());
        self.emit(Slice { drop_dims, ..self.slice_of_tile(array, &subscript) }.into(), None)
    }

    pub(super) fn subscript_write(
        &mut self,
        target: &Expression,
        index: &Expression,
        source: &Expression,
    ) -> Outcome<Argument> {
        let (of, given) = (self.expression(target), self.expression(source));
        let (target, level) = match (of.to_expr().and_then(|of| of.as_value()), self.type_of(&of)) {
            (Some(array), Type::List(..)) => {
                let (index, value) = (self.scalar(index), given.to_expr().unwrap_or(Expr::ZERO));
                return self.emit(ListSet { array, index, value }.into(), None);
            }
            (Some(array), Type::Array(of)) => (array, of.level),
            (Some(array), Type::Unranked(level)) => (array, level),
            _ => return Ok(self.push_opaque("", None, [of.values(), given.values()].concat())),
        };
        let mut source = match (given.to_expr().and_then(|given| given.as_value()), self.type_of(&given)) {
            (Some(source), Type::Array(_) | Type::Unranked(_) | Type::Unknown) => source,
            (None, Type::Unknown) if given == Argument::UNKNOWN => return Ok(self.push_opaque("", None, vec![target])),
            _ => {
                let level = level.as_str();
                let message = format!("A window of a {level} takes a {level}, and this is {}.", self.describe(&given));
                let remedy = "Use `pl.write(x, [i, j], value)` for one element, and `pl.full` for many.";
                return Err(Diagnostic::new(Code::TypeMismatch, message).remedy(remedy));
            }
        };

        let subscript = self.subscript_window(target, index)?;
        let is_kept = |axis: &usize| !subscript.dropped.contains(&(*axis as i64));
        if let Some(own) = self.function.array(source).filter(|_| self.function.array(target).is_some()).cloned() {
            let kept =
                Vec::from_iter((0..subscript.shape.len()).filter(is_kept).map(|axis| subscript.shape[axis].clone()));
            let padding = if own.is_tile() { 2_usize.saturating_sub(kept.len()) } else { 0 };
            let window = [vec![Expr::ONE; padding], kept].concat();
            let is_unlike =
                |(own, wanted): (&crate::Dimension, &Expr)| own.extent.differs(wanted) && own.valid().differs(wanted);
            if own.rank() != window.len() || own.dimensions.iter().zip(&window).any(is_unlike) {
                let message = format!(
                    "The window is {}, and the value is {}.",
                    format_shape(&window),
                    format_shape(&own.shape())
                );
                return Err(Diagnostic::new(Code::ShapeMismatch, message));
            }
            if own.rank() != subscript.shape.len() {
                let mut extents = self.shape_of(source).unwrap_or_default().into_iter().skip(padding);
                let lifted = (0..subscript.shape.len())
                    .filter_map(|axis| if is_kept(&axis) { extents.next() } else { Some(Expr::ONE) });
                let reshaped = self.emit(Reshape { input: source, shape: lifted.collect() }.into(), None)?;
                source = reshaped.values().pop().unwrap_or(source);
            }
        }
        let assemble = Assemble { target, source, offset: subscript.offset, atomic: Atomic(false) }.into();
        self.require_level(&assemble, level, "Writing a window")?;
        self.emit(assemble, None)
    }
}
