//! New values that come from no other, and the filling of padding.

use tilescope_model::Space;
use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::{AccessMode, Aliasing, Effects};
use super::evaluation::{Evaluated, Evaluation, Value};
use super::fields::{Argument, CallSite, Field, Mismatch, member_argument, member_of};
use super::signature::*;
use super::typing::*;
use crate::data::numbers::bounds;
use crate::data::{Elements, Fill, Rounding, shape};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, Number, ValueId};
use crate::types::{ArrayType, Level, Pad, format_shape};

fn made(typing: &Typing, level: Level, data_type: DataType, shape: &[Expr], valid: Option<&Vec<Expr>>) -> ArrayType {
    let mut array = ArrayType::whole(level, data_type, typing.extents(shape));
    for (dimension, limit) in array.dimensions.iter_mut().rev().zip(valid.into_iter().flatten().rev()) {
        *dimension = dimension.limited(typing.scalar(limit));
    }
    array
}

operation! {
    pub struct Create(level: Level) {
        shape: Vec<Expr>,
        dtype: DataType,
        target_memory: Option<Space>,
        init_value: Option<Expr>,
    }
    signatures [
        variant(
            IN_TENSOR,
            "create(shape, dtype, layout=, manual_dep=, init_value=)",
            Level::Tensor,
            "Undefined content, or init_value",
        ),
        variant(
            ON_TENSORS,
            "create_tensor(shape, dtype, layout=, manual_dep=, init_value=)",
            Level::Tensor,
            "The same",
        ),
        variant(
            ON_TENSORS,
            "create_l1(shape, dtype, transpose=)",
            Level::Tensor,
            "Undefined content, for gather_row to fill",
        ),
        variant(
            IN_TILE,
            "create(shape, dtype, target_memory=, transpose=, flat_layout=)",
            Level::Tile,
            "A tile with undefined content",
        ),
        variant(
            ON_TILES,
            "create_tile(shape, dtype, target_memory=, transpose=, flat_layout=)",
            Level::Tile,
            "The same",
        ),
    ]
}

impl Create {
    pub fn like(level: Level, data_type: DataType, shape: Vec<Expr>) -> Create {
        Create { level, shape, dtype: data_type, target_memory: None, init_value: None }
    }
}

impl Operation for Create {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(ArrayType { space: self.target_memory, ..made(typing, self.level, self.dtype, &self.shape, None) })
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().giving(if self.init_value.is_some() { Aliasing::Own } else { Aliasing::Uninitialised })
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let initial = self.init_value.as_ref().map(|value| run.read_operand(value, self.dtype)).transpose()?;
        if self.level == Level::Tensor && !run.machine.is_on_core() {
            // Two elements make a whole byte of any type.
            let fill =
                initial.map_or(Fill::Undefined, |value| Fill::of(&value.broadcast_to(&[2]).elements, self.dtype));
            let shape = run.result_shapes()?.0;
            return run.machine.create_tensor(self.dtype, &shape, fill).map(Value::from);
        }
        if let Some(value) = initial {
            return run.produce(|shape| Ok(value.broadcast_to(shape).elements));
        }
        let room = run.room(0)?;
        room.storage.starts_undefined.set(true);
        Ok(room.into())
    }
}

operation! {
    pub struct Full { shape: Vec<Expr>, dtype: DataType, value: Expr, level: Level }
    signatures [signature(ANYWHERE, "full(shape, dtype, value)", "One value everywhere")]
}

impl Operation for Full {
    fn infer(&self, typing: &Typing) -> Inferred {
        if typing.array_operand(&self.value).is_some() {
            return Err(wrong_type("The value to fill with must be a scalar."));
        }
        one(made(typing, self.level, self.dtype, &self.shape, None))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let value = run.read_operand(&self.value, self.dtype)?;
        run.produce(|shape| Ok(value.broadcast_to(shape).elements))
    }
}

/// That of `arange` and `tri`, unless the call states one.
const COUNTED_TYPE: DataType = DataType::Int32;

operation! {
    pub struct Arange { start: Expr, shape: Vec<Expr>, dtype: Option<DataType>, descending: bool, level: Level }
    signatures [
        signature(IN_BOTH, "ci(start, shape, dtype=, descending=)", "start, start ± 1, and so on"),
        signature(ANYWHERE, "arange(start, shape, dtype=, descending=)", "The same"),
    ]
}

impl Operation for Arange {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(made(typing, self.level, self.dtype.unwrap_or(COUNTED_TYPE), &self.shape, None))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let start = run.read_operand(&self.start, DataType::Int64)?;
        let step = if self.descending { -1 } else { 1 };
        run.produce(|shape| {
            let Elements::Integers(start) = start.elements else { return Ok(Elements::Unknown) };
            let values = (0..shape::count(shape) as i64).map(|position| start[0].wrapping_add(position * step));
            Ok(Elements::Integers(values.collect()).cast(self.dtype.unwrap_or(COUNTED_TYPE), Rounding::Even))
        })
    }
}

operation! {
    pub struct Triangle {
        diagonal: Expr,
        shape: Vec<Expr>,
        valid_shape: Option<Vec<Expr>>,
        dtype: Option<DataType>,
        upper: bool,
    }
    signatures [
        signature(ON_TILES, "tri(diagonal, shape, valid_shape=, dtype=, upper=)", "1 in a triangle, and 0 elsewhere"),
    ]
}

impl Operation for Triangle {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(made(typing, Level::Tile, self.dtype.unwrap_or(COUNTED_TYPE), &self.shape, self.valid_shape.as_ref()))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let diagonal = run.integer(&self.diagonal)?;
        run.produce(|shape| {
            let columns = shape.last().map_or(1, |columns| *columns as i64);
            let is_inside = |position: i64| {
                let distance = position % columns - position / columns;
                if self.upper { distance >= diagonal } else { distance <= diagonal }
            };
            let values = (0..shape::count(shape) as i64).map(|position| i64::from(is_inside(position)));
            Ok(Elements::Integers(values.collect()).cast(self.dtype.unwrap_or(COUNTED_TYPE), Rounding::Even))
        })
    }
}

operation! {
    pub struct Random {
        key0: Expr,
        key1: Expr,
        counter0: Expr,
        counter1: Expr,
        counter2: Expr,
        counter3: Expr,
        shape: Vec<Expr>,
        valid_shape: Option<Vec<Expr>>,
        dtype: Option<DataType>,
        rounds: Option<i64>,
        level: Level,
    }
    signatures [
        signature(
            ON_TENSORS,
            "random(key0, key1, counter0, counter1, counter2, counter3, shape, dtype=, rounds=)",
            "The bits of Philox4x32",
        ),
        signature(
            IN_TILE,
            "random(key0, key1, counter0, counter1, counter2, counter3, shape, valid_shape=, dtype=, rounds=)",
            "The same",
        ),
    ]
}

fn philox(mut key: [u32; 2], counter: u128, rounds: i64) -> [u32; 4] {
    let mut words = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
    for _ in 0..rounds {
        let (first, second) = (u64::from(words[0]) * 0xD251_1F53, u64::from(words[2]) * 0xCD9E_8D57);
        let (high_first, high_second) = ((first >> 32) as u32, (second >> 32) as u32);
        words = [high_second ^ words[1] ^ key[0], second as u32, high_first ^ words[3] ^ key[1], first as u32];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    words
}

impl Random {
    pub fn seeds(&self) -> [&Expr; 6] {
        [&self.key0, &self.key1, &self.counter0, &self.counter1, &self.counter2, &self.counter3]
    }

    pub fn round_count(&self) -> i64 {
        self.rounds.unwrap_or(10)
    }

    /// How far the device moves the counter from one row to the next.
    pub fn row_step(valid_columns: Expr) -> Expr {
        (valid_columns.clone().div_ceil(256) - 1) * 64 + (valid_columns - 1).remainder(64) + 1
    }
}

impl Operation for Random {
    fn infer(&self, typing: &Typing) -> Inferred {
        let result =
            made(typing, self.level, self.dtype.unwrap_or(DataType::Uint32), &self.shape, self.valid_shape.as_ref());
        if result.rank() != 2 || result.data_type.is_float() || !matches!(self.round_count(), 7 | 10) {
            return Err(wrong_shape("Random bits come as integers with two axes, after 7 or 10 rounds."));
        }
        one(result)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let mut seeds = [0_u32; 6];
        for (seed, operand) in seeds.iter_mut().zip(self.seeds()) {
            *seed = run.integer(operand)? as u32;
        }
        let first = seeds[2..].iter().rev().fold(0_u128, |counter, word| counter << 32 | u128::from(*word));
        let row_step = Random::row_step(Expr::of_count(run.result_shapes()?.1[1])).count().unwrap_or(0);
        run.produce(|shape| {
            let values = (0..shape::count(shape)).map(|position| {
                let (row, column) = (position / shape[1], position % shape[1]);
                let counter = first.wrapping_add((row * row_step + column / 4) as u128);
                i64::from(philox([seeds[0], seeds[1]], counter, self.round_count())[column % 4])
            });
            Ok(Elements::Integers(values.collect()))
        })
    }
}

/// A call may also give 0 or an infinity.
impl Field for Pad {
    fn from_argument(argument: &Argument, site: &CallSite) -> Result<Pad, Mismatch> {
        match argument.to_expr().and_then(|value| value.number()).map(Number::as_f64) {
            Some(0.0) => Ok(Pad::Zero),
            Some(f64::NEG_INFINITY) => Ok(Pad::Min),
            Some(f64::INFINITY) => Ok(Pad::Max),
            Some(_) => Err(Mismatch::expected("0, an infinity or a `pl.PadValue`", argument, site)),
            None => member_of(&Pad::NAMES, 0, argument, site),
        }
    }

    fn absent(_: &CallSite) -> Option<Pad> {
        Some(Pad::Zero)
    }

    fn to_argument(&self) -> Option<Argument> {
        member_argument(&Pad::NAMES, "PadValue.", self)
    }
}

impl Pad {
    pub fn value(self, data_type: DataType) -> Number {
        match (self, data_type.is_float()) {
            (Pad::Zero, _) => Number::Integer(0),
            (Pad::Min, true) => Number::Float(f64::NEG_INFINITY),
            (Pad::Max, true) => Number::Float(f64::INFINITY),
            (Pad::Min, false) => Number::Integer(bounds(data_type).0),
            (Pad::Max, false) => Number::Integer(bounds(data_type).1),
        }
    }
}

operation! {
    pub struct FillPad(is_in_place: bool) { input: ValueId, shape: Option<Vec<Expr>>, pad_value: Pad }
    signatures [
        variant(
            ANYWHERE,
            "fillpad(input, pad_value=)",
            false,
            "Zero, the least or the greatest value outside the valid part",
        ),
        variant(ANYWHERE, "fillpad_expand(input, shape, pad_value=)", false, "fillpad into a larger shape"),
        variant(IN_TILE, "fillpad_inplace(input, pad_value=)", true, "fillpad, in place"),
    ]
}

impl Operation for FillPad {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let shape = self.shape.as_ref().map_or(input.shape(), |shape| typing.extents(shape));
        if shape.len() != input.rank() || input.shape().iter().zip(&shape).any(|(own, new)| own.exceeds(new)) {
            let (from, to) = (format_shape(&input.shape()), format_shape(&shape));
            return Err(wrong_shape(format!("{from} cannot be padded to {to}.")));
        }
        let space = input.space.filter(|_| self.is_in_place);
        one(ArrayType { space, ..ArrayType::whole(input.level, input.data_type, shape) })
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        let effects = Effects::reading([self.input]);
        if !self.is_in_place {
            return effects;
        }
        effects.and(AccessMode::Write, self.input, None).giving(Aliasing::InPlace(self.input))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.read(self.input)?;
        let data_type = input.data_type;
        let padded = |shape: &[usize]| -> Result<Elements, Fault> {
            let filling = Value::Number(self.pad_value.value(data_type)).to_dense(data_type);
            let positions = shape::within(shape, &input.valid, &input.shape);
            let positions = positions.into_iter().map(|inside| inside.or(Some(input.elements.len())));
            Ok(input.elements.followed_by(&filling.elements).picked(positions))
        };
        if !self.is_in_place {
            return run.produce(padded);
        }
        let whole = (*run.array(self.input)?).clone().with_valid(&input.shape);
        let values = run.compute(data_type, &input.shape, padded)?;
        run.machine.write(&whole, values, false)?;
        run.give(whole)
    }

    /// Code is generated from the result's type, where that says.
    fn canonicalize(&mut self, site: &CallSite) -> Option<Diagnostic> {
        self.pad_value = site.stated?.pad?;
        None
    }
}
