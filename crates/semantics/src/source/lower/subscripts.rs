//! `x[a:b, i]` and `x[a:b, i] = y`, as the slices, reads and assembles that they stand for.

use tilescope_ir::{BinaryOperator, Expression};
use tilescope_model::Code;

use super::expressions::{binary, builtin, extents_of};
use super::{Body, Outcome};
use crate::source::constants;
use crate::source::report::Mistake;
use crate::source::sort::{Grid, Sort, Typed, differ, spelt};

fn distance(start: &Typed, stop: Typed) -> Outcome<Typed> {
    match tilescope_ir::constant_distance(&start.expression, &stop.expression) {
        Some(distance) => Ok(Typed::integer(distance)),
        None => binary(BinaryOperator::Subtract, stop, start.clone()),
    }
}

#[derive(Default)]
struct Window {
    offsets: Vec<Typed>,
    extents: Vec<Typed>,
    /// The axes that an index, and not a slice, selects from.
    dropped: Vec<usize>,
}

impl Body<'_, '_> {
    /// `None` if the rank is not known.
    fn window(&mut self, of: &Typed, index: &Expression) -> Outcome<Option<Window>> {
        let indices = if let Expression::Tuple(items) = index { &items[..] } else { std::slice::from_ref(index) };
        let (shape, mut window) = (extents_of(of), Window::default());
        if let Some(shape) = shape.as_ref().filter(|it| it.len() < indices.len()) {
            return Err(Mistake::new(
                Code::ShapeMismatch,
                format!("There are {} indices, and this is {}, with {} axes.", indices.len(), of.sort, shape.len()),
            ));
        }
        for axis in 0..shape.as_ref().map_or(indices.len(), Vec::len) {
            let whole = shape.as_ref().map_or(Typed::UNKNOWN, |it| it[axis].clone());
            let (offset, extent) = match indices.get(axis) {
                None => (Typed::integer(0), whole),
                Some(Expression::Slice(bounds)) if bounds[2].is_some() => {
                    return Err(Mistake::new(Code::UnsupportedSyntax, "A slice cannot have a step.")
                        .fix("Take a whole window, and reshape it."));
                }
                Some(Expression::Slice(bounds)) => {
                    let [start, stop, _] = bounds.each_ref().map(|it| it.as_ref().map(|it| self.expression(it)));
                    let start = start.unwrap_or(Typed::integer(0));
                    distance(&start, stop.unwrap_or(whole)).map(|it| (start, it))?
                }
                Some(index) => {
                    window.dropped.push(axis);
                    (self.expression(index), Typed::integer(1))
                }
            };
            window.offsets.push(offset);
            window.extents.push(extent);
        }
        Ok(shape.map(|_| window))
    }

    pub(super) fn subscript(&mut self, source: &Expression, index: &Expression) -> Outcome<Typed> {
        let of = self.expression(source);
        let Sort::Grid(grid) = &of.sort else {
            let index = self.expression(index);
            let item = |items: &[Sort]| index.expression.count().and_then(|at| items.get(at as usize).cloned());
            return Ok(match &of.sort {
                Sort::Array => Typed {
                    expression: builtin("array.get_element", vec![of.expression, index.expression]),
                    sort: Sort::Scalar(None),
                },
                Sort::Items(items) => Typed {
                    sort: item(items).unwrap_or(Sort::Unknown),
                    expression: constants::item(&of.expression, &index.expression)
                        .unwrap_or_else(|| Expression::Index([of.expression, index.expression.clone()].into())),
                },
                _ => Typed::UNKNOWN,
            });
        };
        let level = grid.level();
        let lowered = match self.window(&of, index).map_err(|it| it.about(source))? {
            None if matches!(index, Expression::Slice(_))
                || index.parts().iter().any(|it| matches!(it, Expression::Slice(_))) =>
            {
                let buffer = if grid.is_computed { grid.buffer } else { self.new_buffer() };
                Ok(Typed { expression: Expression::Ellipsis, sort: Sort::Grid(Grid { buffer, ..grid.clone() }) })
            }
            None => Ok(Typed::UNKNOWN),
            Some(Window { offsets, dropped, .. }) if dropped.len() == offsets.len() => {
                self.operation(&format!("{level}.read"), vec![of, Typed::list(offsets)], Vec::new())
            }
            Some(Window { offsets, extents, dropped }) => {
                let dropped = (!dropped.is_empty()).then(|| {
                    ("drop_dims".into(), Typed::list(dropped.into_iter().map(|it| Typed::integer(it as i64)).collect()))
                });
                self.operation(
                    &format!("{level}.slice"),
                    vec![of, Typed::list(extents), Typed::list(offsets)],
                    dropped.into_iter().collect(),
                )
            }
        };
        lowered.map_err(|it| it.about(source))
    }

    pub(super) fn subscript_write(
        &mut self,
        target: &Expression,
        index: &Expression,
        source: &Expression,
    ) -> Outcome<Typed> {
        let (of, mut source) = (self.expression(target), self.expression(source));
        let Sort::Grid(grid) = &of.sort else {
            let update = builtin(
                "array.update_element",
                vec![of.expression, self.expression(index).expression, source.expression],
            );
            return Ok(if of.sort == Sort::Array {
                Typed { expression: update, sort: Sort::Array }
            } else {
                Typed::UNKNOWN
            });
        };
        let level = grid.level();
        if let Sort::Scalar(_) = source.sort {
            let mistake = Mistake::new(
                Code::TypeMismatch,
                format!("A window of a {level} takes a {level}, and this is a scalar."),
            );
            return Err(mistake.fix("Use `pl.write(x, [i, j], value)` for one element, and `pl.full` for many."));
        }
        let Some(Window { offsets, extents, dropped }) = self.window(&of, index)? else {
            return self.operation(&format!("{level}.assemble"), vec![of, source, Typed::UNKNOWN], Vec::new());
        };
        let kept = Vec::from_iter(
            (0..extents.len()).filter(|it| !dropped.contains(it)).map(|it| extents[it].expression.constant()),
        );
        if let Some((shape, own)) = source.sort.grid().and_then(|it| Some((it.shape.as_ref()?, it))) {
            let wanted =
                [vec![Some(1); if own.is_tile { 2_usize.saturating_sub(kept.len()) } else { 0 }], kept].concat();
            if shape.len() != wanted.len() || !own.is_narrowed && shape.iter().zip(&wanted).any(|(a, b)| differ(*a, *b))
            {
                return Err(Mistake::new(
                    Code::ShapeMismatch,
                    format!("The window is {}, and the value is {}.", spelt(&wanted), spelt(shape)),
                ));
            }
            if shape.len() != extents.len() {
                let mut own = extents_of(&source)
                    .unwrap_or_default()
                    .into_iter()
                    .skip(shape.len() + dropped.len() - extents.len());
                let lifted = (0..extents.len())
                    .filter_map(|axis| if dropped.contains(&axis) { Some(Typed::integer(1)) } else { own.next() });
                let lifted = Typed::list(lifted.collect());
                source = self.operation(&format!("{level}.reshape"), vec![source, lifted], Vec::new())?;
            }
        }
        self.operation(&format!("{level}.assemble"), vec![of, source, Typed::list(offsets)], Vec::new())
    }
}
