//! The type rules of the operations that compute, by their meaning.

use tilescope_ir::operations::{Binary, Each, Meaning, Unary};
use tilescope_ir::{DataType, Expression};
use tilescope_model::{Code, Space};

use super::operations::Application;
use super::{Body, Outcome};
use crate::numbers::Rounding;
use crate::source::report::Mistake;
use crate::source::sort::{Extents, Grid, Sort, Typed, differ, spelt};

fn broadcast(a: &[Option<i64>], b: &[Option<i64>]) -> Option<Extents> {
    let rank = a.len().max(b.len());
    let at =
        |shape: &[Option<i64>], axis: usize| (axis + shape.len()).checked_sub(rank).map_or(Some(1), |it| shape[it]);
    let extent = |axis| match (at(a, axis), at(b, axis)) {
        (Some(1), other) | (other, Some(1)) => Some(other),
        (a, b) => (!differ(a, b)).then_some(a.or(b)),
    };
    (0..rank).map(extent).collect()
}

pub(super) fn wrong_shape<T>(message: String) -> Outcome<T> {
    Err(Mistake::new(Code::ShapeMismatch, message))
}

fn wrong_type(message: String) -> Mistake {
    Mistake::new(Code::TypeMismatch, message)
}

impl Application<'_> {
    fn require_integers(&self, grid: &Grid) -> Outcome<()> {
        let float = grid.data_type.filter(|it| it.is_float());
        float.map_or(Ok(()), |it| {
            Err(wrong_type(format!("`{}` needs integers, and this is {}.", self.spelling, it.as_str())))
        })
    }

    /// A tile's reduction needs room to work in, and a tensor's gets it from the compiler.
    fn reduced(&self, each: Each) -> Outcome<Grid> {
        let mut grid = self.grid("input")?;
        let is_known = self.get("input").is_some_and(|it| it.sort.grid().is_some());
        match (self.is_tile, self.get("tmp")) {
            (true, None) if each == Each::Row && is_known => {
                let mistake = Mistake::new(
                    Code::BadArguments,
                    format!("On a tile, `{}` needs a second tile to work in.", self.spelling),
                );
                return Err(mistake.fix("Pass `pl.create_tile(…)` of the same shape and type."));
            }
            (false, Some(_)) if is_known => {
                return Err(Mistake::new(
                    Code::BadArguments,
                    format!("On a tensor, `{}` takes one operand.", self.spelling),
                ));
            }
            _ => {}
        }
        if let Some((shape, axis)) = grid.shape.as_mut().and_then(|it| each.axis(it.len()).map(|axis| (it, axis))) {
            shape[axis] = Some(1);
        }
        Ok(grid)
    }

    fn cast(&self) -> Outcome<Grid> {
        let (input, to) = (self.grid("input")?, self.get("target_type").and_then(Typed::data_type));
        if let Some(mode) =
            self.get("mode").filter(|it| it.sort != Sort::Unknown && Rounding::of(&it.expression).is_none())
        {
            return Err(Mistake::new(Code::BadArguments, format!("There is no rounding mode {}.", mode.expression))
                .fix(format!("Use one of {}.", Rounding::NAMES.join(", "))));
        }
        match to.filter(|it| input.data_type == Some(*it)) {
            Some(same) => Err(wrong_type(format!(
                "This is {} already, and PyPTO refuses a cast that changes nothing.",
                same.as_str()
            ))
            .fix("Leave the cast out.")),
            None => Ok(Grid { data_type: to, ..input }),
        }
    }

    fn product(&self) -> Outcome<Grid> {
        let (a, b) = (self.grid("lhs")?, self.grid("rhs")?);
        let flags = ["a_trans", "b_trans"].map(|it| self.is_set(it));
        if self.is_tile && flags[1] {
            return Err(Mistake::new(Code::BadArguments, "A product of tiles takes no `b_trans`.")
                .fix("Pass `pl.tile.transpose_view(b)`."));
        }
        if let Some((a, b)) = a.data_type.zip(b.data_type).filter(|it| it.0 != it.1) {
            return Err(wrong_type(format!(
                "A product needs one type, and these are {} and {}.",
                a.as_str(),
                b.as_str()
            ))
            .fix("Cast one with `pl.cast`."));
        }
        let oriented = |grid: &Grid, is_swapped: bool| {
            let (batch, &[rows, columns]) = grid.shape.as_ref()?.split_last_chunk()?;
            Some((batch.to_vec(), if is_swapped && !self.is_tile { [columns, rows] } else { [rows, columns] }))
        };
        let shape = match oriented(&a, flags[0]).zip(oriented(&b, flags[1])) {
            Some(((_, left), (_, right))) if differ(left[1], right[0]) => {
                let mistake = Mistake::new(
                    Code::ShapeMismatch,
                    format!("{} cannot be multiplied by {}: the inner extents differ.", spelt(&left), spelt(&right)),
                );
                return Err(if left[1] == right[1] && !self.is_tile {
                    mistake.fix(if flags[1] { "Leave out `b_trans`." } else { "Add `b_trans=True`." })
                } else {
                    mistake
                });
            }
            Some(((first, left), (second, right))) => {
                broadcast(&first, &second).map(|batch| [batch, vec![left[0], right[1]]].concat())
            }
            None => None,
        };
        let own = a.data_type.map(|it| if self.is_tile || !it.is_float() { it.accumulator() } else { it });
        let data_type = self.get("out_dtype").map_or(own, Typed::data_type);
        let is_vector = self.arguments.operation.name.starts_with("gemv");
        let result = Grid {
            shape: shape.filter(|_| !is_vector),
            data_type,
            space: Some(Space::Acc),
            is_narrowed: a.is_narrowed || b.is_narrowed,
            ..a
        };
        if self.get("acc").is_none() {
            return Ok(result);
        }
        let accumulator = self.grid("acc")?;
        match accumulator.shape.as_ref().zip(result.shape.as_ref()) {
            Some((own, wanted))
                if own.len() == wanted.len()
                    && accumulator.has_other_shape(&result)
                    && !result.is_narrowed
                    && !accumulator.is_narrowed =>
            {
                wrong_shape(format!("The accumulator is {}, and the product is {}.", spelt(own), spelt(wanted)))
            }
            _ => Ok(Grid { space: Some(Space::Acc), ..accumulator }),
        }
    }
}

impl Body<'_, '_> {
    fn note_mixed(&mut self, application: &Application, a: &Grid, b: &Grid) {
        if let Some((a, b)) = a.data_type.zip(b.data_type).filter(|it| it.0 != it.1) {
            let message = format!(
                "`{}` has operands of {} and {}, and PyPTO adds no cast.",
                application.spelling,
                a.as_str(),
                b.as_str()
            );
            let narrower = if a.promoted(b) == a { "rhs" } else { "lhs" };
            let name = application.get(narrower).and_then(|it| it.expression.as_name()).unwrap_or("…");
            self.report(
                Mistake::new(Code::MixedTypes, message)
                    .about(&application.spelling)
                    .fix(format!("Write `pl.cast({name}, pl.{})`.", a.promoted(b).as_str())),
            );
        }
    }

    /// `each` says that the second is a row or a column.
    fn paired(&mut self, application: &Application, function: Option<Binary>, each: Option<Each>) -> Outcome<Grid> {
        let a = application.grid("lhs")?;
        function.filter(|it| it.is_bitwise()).map_or(Ok(()), |_| application.require_integers(&a))?;
        match application.get("rhs") {
            Some(Typed { sort: Sort::Scalar(Some(DataType::Index)), expression })
                if expression.constant().is_none() && each.is_none() =>
            {
                let mistake =
                    wrong_type(format!("`{expression}` is an index, which `{}` does not take.", application.spelling));
                return Err(mistake.fix(format!("Write `pl.cast({expression}, pl.INT32)`.")));
            }
            Some(Typed { expression: Expression::Float(value), .. })
                if value.fract() != 0.0 && a.data_type.is_some_and(|it| !it.is_float()) =>
            {
                let mistake = Mistake::new(
                    Code::MixedTypes,
                    format!("`{}` works in integers here, which cannot hold {value}.", application.spelling),
                );
                self.report(mistake.about(&application.spelling).fix("Cast to `pl.FP32` first."));
                return Ok(Grid { data_type: None, ..a });
            }
            // PyPTO types this as the wider of the two, and then lowers it to an operation in the tensor's own type.
            Some(Typed { sort: Sort::Scalar(scalar), expression })
                if each.is_none() && !a.is_tile && expression.constant().is_none() =>
            {
                return Ok(Grid {
                    data_type: a
                        .data_type
                        .filter(|own| scalar.map_or(*own == DataType::Fp32, |it| own.promoted(it) == *own)),
                    ..a
                });
            }
            Some(Typed { sort: Sort::Scalar(_), .. }) if each.is_none() => return Ok(a),
            _ => {}
        }
        let b = application.grid("rhs")?;
        if !matches!(function, Some(Binary::Second | Binary::ShiftLeft | Binary::ShiftRight)) {
            self.note_mixed(application, &a, &b);
        }
        let data_type = a.data_type.zip(b.data_type).map(|(a, b)| a.promoted(b));
        let (Some(first), Some(second)) = (&a.shape, &b.shape) else {
            return Ok(Grid { shape: a.shape.filter(|_| each.is_some()), data_type, ..a });
        };
        let is_packed = matches!((each, &first[..], &second[..]), (Some(Each::Row), [rows, _], [own, width]) if rows == own && Grid { shape: Some(vec![*width]), ..b.clone() }.bytes() == Some(32));
        match (each, broadcast(first, second)) {
            _ if is_packed => Ok(Grid { data_type, ..a }),
            (Some(Each::Row), _) if second.last().is_some_and(|it| differ(*it, Some(1))) => wrong_shape(format!(
                "`{}` needs a column, and its second operand is {}.",
                application.spelling,
                spelt(second)
            )),
            (Some(Each::Column), None)
                if !differ(first.last().copied().flatten(), second.last().copied().flatten()) =>
            {
                Ok(Grid { data_type, ..a })
            }
            (_, None) => wrong_shape(format!(
                "The operands of `{}` are {} and {}, which do not match.",
                application.spelling,
                spelt(first),
                spelt(second)
            )),
            (_, shape) => Ok(Grid { shape, data_type, is_narrowed: a.is_narrowed || b.is_narrowed, ..a }),
        }
    }

    pub(super) fn result_of(&mut self, application: &Application) -> Outcome<Sort> {
        let grid = match application.arguments.operation.meaning {
            Meaning::Map(Unary::Not) => {
                application.grid("input").and_then(|it| application.require_integers(&it).map(|()| it))?
            }
            Meaning::Map(Unary::Negate | Unary::Absolute | Unary::Relu) => application.grid("input")?,
            Meaning::Map(_) => {
                application.grid("input").map(|it| Grid { data_type: it.data_type.filter(|it| it.is_float()), ..it })?
            }
            Meaning::Zip(function) | Meaning::Chain(function) | Meaning::Partial(function) => {
                self.paired(application, Some(function), None)?
            }
            Meaning::Expand(each, function) => self.paired(application, Some(function), Some(each))?,
            Meaning::Compare if application.is_tile => {
                Grid { shape: None, data_type: Some(DataType::Uint8), ..self.paired(application, None, None)? }
            }
            Meaning::Compare | Meaning::Select => self.paired(application, None, None)?,
            Meaning::Fold(each, _) => application.reduced(each)?,
            Meaning::Locate(each, _) => Grid { data_type: Some(DataType::Int32), ..application.reduced(each)? },
            Meaning::Cast => application.cast()?,
            Meaning::Product => application.product()?,
            _ => return self.result_of_moving(application),
        };
        let space =
            Some(if application.arguments.operation.meaning == Meaning::Product { Space::Acc } else { Space::Vec });
        Ok(Sort::Grid(Grid { space, parameter: None, buffer: self.new_buffer(), is_computed: true, ..grid }))
    }
}

pub(super) fn space_of(argument: Option<&Typed>) -> Option<Space> {
    argument.map(|it| &it.expression).and_then(Expression::as_member).and_then(Space::named)
}
