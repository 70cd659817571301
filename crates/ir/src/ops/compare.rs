//! Comparisons and selections. Tensors are compared into 0 or 1, and tiles into a mask with a bit for each element.

use tilescope_model::Platform;
use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::Effects;
use super::elementwise::{aligned, combined};
use super::evaluation::{Evaluated, Evaluation};
use super::fields::enumeration;
use super::signature::*;
use super::typing::*;
use crate::data::{Elements, Rounding, shape};
use crate::diagnostic::Fault;
use crate::scalar::{Expr, ValueId};
use crate::types::{Axis, Dimension, format_shape};

/// A mask's rows are padded to this many bytes.
const MASK_ALIGNMENT: i64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

const COMPARISONS: [(&str, Comparison); 6] = [
    ("eq", Comparison::Equal),
    ("ne", Comparison::NotEqual),
    ("lt", Comparison::Less),
    ("le", Comparison::LessOrEqual),
    ("gt", Comparison::Greater),
    ("ge", Comparison::GreaterOrEqual),
];

enumeration!(Comparison, prefix "", first 0, absent Some(Comparison::Equal), COMPARISONS);

impl Comparison {
    pub(super) fn holds(self, left: f64, right: f64) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterOrEqual => left >= right,
        }
    }

    /// What the device tests. a2a3 has no instruction that orders INT32, and pto-isa tests for equality instead.
    pub fn on_device(self, data_type: DataType, platform: Platform) -> Comparison {
        let is_replaced = self != Comparison::NotEqual && data_type == DataType::Int32 && platform == Platform::A2a3;
        if is_replaced { Comparison::Equal } else { self }
    }
}

operation! {
    pub struct Compare { lhs: ValueId, rhs: Expr, cmp_type: Comparison }
    signatures [
        signature(
            ANYWHERE,
            "cmp(lhs, rhs, cmp_type=)",
            "=, ≠, <, ≤, >, ≥ for 0 to 5: 0 or 1 for tensors, a bit each for tiles",
        ),
        signature(ON_TILES, "cmps(lhs, rhs, cmp_type=)", "cmp with a scalar"),
    ]
}

impl Operation for Compare {
    fn infer(&self, typing: &Typing) -> Inferred {
        let mut result = combined(typing, &typing.array(self.lhs)?, &self.rhs, |_| false)?;
        if self.cmp_type.on_device(result.data_type, typing.platform) != self.cmp_type {
            let message = "On a2a3 the device compares INT32 for equality, whatever `cmp_type` says.";
            typing.hazard(message.into(), "Cast both operands to `pl.FP32` first.");
        }
        if result.is_tile() {
            result.data_type = DataType::Uint8;
            if let Some(columns) = result.dimensions.last_mut() {
                let width = columns.extent.clone().div_ceil(8 * MASK_ALIGNMENT) * MASK_ALIGNMENT;
                *columns = Dimension::new(width, columns.valid().clone().div_ceil(8));
            }
        }
        one(result)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let is_mask = run.array(self.lhs)?.is_tile;
        let left = run.read(self.lhs)?;
        let right = run.read_operand(&self.rhs, left.data_type)?;
        let data_type = left.data_type.promoted(right.data_type);
        let comparison = self.cmp_type.on_device(data_type, run.machine.platform());
        run.produce(|result_shape| {
            let shape = shape::broadcast(&left.shape, &right.shape).unwrap_or_default();
            let [left, right] = aligned(left, right, &shape);
            let truths =
                left.elements.iter().zip(right.elements.iter()).map(|(a, b)| i64::from(comparison.holds(a, b)));
            if !is_mask {
                return Ok(Elements::Integers(truths.collect()).cast(data_type, Rounding::Even));
            }
            let (columns, width) = (left.columns(), result_shape.last().copied().unwrap_or(1));
            let mut mask = vec![0; shape::count(result_shape)];
            for (position, bit) in truths.enumerate() {
                let (row, column) = (position / columns, position % columns);
                mask[row * width + column / 8] |= bit << (column % 8);
            }
            Ok(Elements::Integers(mask))
        })
    }
}

operation! {
    pub struct Select { mask: ValueId, lhs: Expr, rhs: Expr, tmp: Option<ValueId> }
    signatures [
        signature(ON_TILES, "sel(mask, lhs, rhs, tmp)", "lhs where the mask's bit is set, else rhs"),
        signature(ON_TILES, "sels(mask, lhs, tmp, rhs)", "sel with a scalar rhs"),
        signature(IN_TILE, "select(mask, lhs, rhs)", "sel, in which either lhs or rhs may be a constant"),
    ]
}

impl Operation for Select {
    fn infer(&self, typing: &Typing) -> Inferred {
        let mask = typing.array(self.mask)?;
        let result = match (typing.array_operand(&self.lhs), typing.array_operand(&self.rhs)) {
            (Some(left), _) => combined(typing, &left, &self.rhs, |_| false)?,
            (None, Some(right)) if self.tmp.is_none() => combined(typing, &right, &self.lhs, |_| false)?,
            _ => return Err(wrong_type(format!("A tile is needed, and this is {}.", typing.scalar_type(&self.lhs)))),
        };
        let (columns, width) = (&result.dimension(Axis::Columns).extent, &mask.dimension(Axis::Columns).extent);
        let rows = |count: Expr, columns: &Expr| count.quotient(columns.clone().max(1));
        let is_too_narrow = columns.exceeds(&(width.clone() * mask.data_type.bits() as i64));
        if is_too_narrow || rows(result.count(), columns).exceeds(&rows(mask.count(), width)) {
            let [mask, result] = [mask, result].map(|array| format_shape(&array.shape()));
            return Err(wrong_shape(format!("A mask of {mask} is too small for {result}.")));
        }
        one(result)
    }

    fn effects(&self, types: &dyn TypeTable) -> Effects {
        let choices = [&self.lhs, &self.rhs].into_iter().filter_map(Expr::as_value);
        let tiles = choices.filter(|choice| types.type_of(*choice).level().is_some());
        Effects::reading([self.mask].into_iter().chain(tiles)).and_scratch(self.tmp)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let data_type = run.inferred(0).as_array().ok_or_else(Fault::unknown)?.data_type;
        let mask = run.read(self.mask)?;
        let (left, right) = (run.read_operand(&self.lhs, data_type)?, run.read_operand(&self.rhs, data_type)?);
        run.produce(|shape| {
            let [left, right] = aligned(left, right, shape);
            let (count, columns) = (shape::count(shape), left.columns());
            let (bytes, width) = (mask.bytes(), mask.columns() * mask.data_type.bytes());
            let is_set = |row: usize, column: usize| bytes[row * width + column / 8] >> (column % 8) & 1 == 1;
            let positions = (0..count).map(|at| Some(if is_set(at / columns, at % columns) { at } else { count + at }));
            Ok(left.elements.followed_by(&right.elements).picked(positions))
        })
    }
}
