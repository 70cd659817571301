//! Quantization to MXFP8, in which each 32 elements share a power of two. PyPTO has it from October 2026.

use super::MX_GROUP;
use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::Effects;
use super::evaluation::{Evaluated, Evaluation, Value};
use super::fields::enumeration;
use super::signature::*;
use super::typing::*;
use crate::data::numbers::FloatFormat;
use crate::data::shape::Extents;
use crate::data::{Elements, Rounding, shape};
use crate::diagnostic::Fault;
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Dimension, Level, format_shape};

/// The rows of the exponents are padded to this many bytes.
const ROW_ALIGNMENT: i64 = 32;

/// How a group's exponent follows from its greatest size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaleRule {
    /// The Open Compute Project's: that size comes to lie from 256 up to 512, and is cut off at 448.
    Ocp,
    /// NVIDIA's: the least exponent with which that size is at most 448.
    Nvidia,
}

const SCALE_RULES: [(&str, ScaleRule); 2] = [("ocp", ScaleRule::Ocp), ("nv", ScaleRule::Nvidia)];

enumeration!(ScaleRule, prefix "", first 0, absent Some(ScaleRule::Ocp), SCALE_RULES);

impl ScaleRule {
    /// With a bias of 127, as FP8E8M0 holds it.
    fn exponent(self, greatest: f32) -> i32 {
        let biased = |size: f32| (size.to_bits() >> 23) as i32;
        match self {
            ScaleRule::Ocp => (biased(greatest) - 8).max(0),
            ScaleRule::Nvidia => {
                let least_scale = f64::from(greatest * (1.0 / 448.0));
                (0..254).find(|exponent| 2f64.powi(exponent - 127) >= least_scale).unwrap_or(254)
            }
        }
    }
}

operation! {
    pub struct Quantize {
        input: ValueId,
        max_workspace: ValueId,
        scaling_workspace: ValueId,
        dtype: Option<DataType>,
        group_axis: Option<i64>,
        quant_scale_alg: ScaleRule,
        /// Whether the exponents of two groups of a column lie side by side.
        interleave: bool,
        /// Whether the exponents of each row have a row of their own.
        canonical_axis1: bool,
    }
    signatures [
        signature(
            IN_TILE,
            "quant_mx_raw(input, max_workspace, scaling_workspace, dtype=, group_axis=, quant_scale_alg=, \
             interleave=, canonical_axis1=)",
            "The bits of input in FP8E4M3FN, scaled by a power of two for each 32 along an axis, and those exponents",
        ),
        signature(
            IN_TILE,
            "tquant_mx_raw(input, max_workspace, scaling_workspace, dtype=, group_axis=, quant_scale_alg=, \
             interleave=, canonical_axis1=)",
            "The same, as the compiler prints it",
        ),
    ]
}

impl Quantize {
    /// How many elements share an exponent.
    pub const GROUP: i64 = MX_GROUP as i64;

    fn axis(&self) -> usize {
        usize::from(self.group_axis != Some(0))
    }

    /// The groups of a matrix with these extents form a matrix themselves.
    pub fn grid(&self, extents: &[Expr]) -> Vec<Expr> {
        let mut grid = extents.to_vec();
        grid[self.axis()] = grid[self.axis()].clone().quotient(Quantize::GROUP);
        grid
    }

    /// Where a member of a group lies in the input.
    pub fn member_index(&self, group: &[Expr], member: Expr) -> Vec<Expr> {
        let mut index = group.to_vec();
        index[self.axis()] = index[self.axis()].clone() * Quantize::GROUP + member;
        index
    }

    /// Where the exponent of a group lies in the second result.
    pub fn exponent_index(&self, grid: &[Expr], group: &[Expr]) -> Vec<Expr> {
        let (row, column) = (group[0].clone(), group[1].clone());
        match self.axis() {
            0 if self.interleave => vec![row.clone().quotient(2), column * 2 + row.remainder(2)],
            1 if !self.canonical_axis1 => vec![Expr::ZERO, row * grid[1].clone() + column],
            _ => vec![row, column],
        }
    }

    fn exponents_type(&self, input: &ArrayType) -> ArrayType {
        let (whole, valid) = (self.grid(&input.shape()), self.grid(&input.valid_shape()));
        let padded = |bytes: Expr| bytes.div_ceil(ROW_ALIGNMENT) * ROW_ALIGNMENT;
        let (rows, columns) = (valid[0].clone(), valid[1].clone());
        let dimensions = match self.axis() {
            0 if self.interleave => {
                [(whole[0].clone().quotient(2), rows.quotient(2)), (padded(whole[1].clone() * 2), columns * 2)]
            }
            0 => [(rows.clone(), rows), (whole[1].clone(), columns)],
            _ if self.canonical_axis1 => [(whole[0].clone(), rows), (padded(columns.clone()), columns)],
            _ => [(Expr::ONE, Expr::ONE), (padded(rows.clone() * columns.clone()), rows * columns)],
        };
        ArrayType::new(Level::Tile, DataType::Uint8, dimensions.map(|(all, valid)| Dimension::new(all, valid)).into())
    }
}

/// Of a constant index.
fn position_of(index: &[Expr], extents: &[usize]) -> usize {
    shape::position_of(index.iter().map(|along| along.count().unwrap_or(0)), extents)
}

impl Operation for Quantize {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.matrix(self.input)?;
        if !matches!(input.data_type, DataType::Fp32 | DataType::Fp16 | DataType::Bf16) {
            return Err(wrong_type(format!("This needs FP32, FP16 or BF16, and not {}.", input.data_type.as_str())));
        }
        if let Some(other) = self.dtype.filter(|dtype| *dtype != DataType::Fp8E4m3) {
            return Err(wrong_type(format!("This gives FP8E4M3FN, and not {}.", other.as_str())));
        }
        if let Some(other) = self.group_axis.filter(|axis| !matches!(axis, 0 | 1)) {
            return Err(wrong_shape(format!("`group_axis` is 0 or 1, and not {other}.")));
        }
        let unit = Quantize::GROUP * if self.interleave { 2 } else { 1 };
        if input.dimensions[self.axis()].valid().known().is_some_and(|extent| extent % unit != 0) {
            let shape = format_shape(&input.valid_shape());
            return Err(wrong_shape(format!("Axis {} of {shape} is no multiple of {unit}.", self.axis())));
        }
        Ok(vec![input.with_data_type(DataType::Int8).into(), self.exponents_type(&input).into()])
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.input]).and_scratch(Some(self.max_workspace)).and_scratch(Some(self.scaling_workspace))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.read(self.input)?;
        let exponents_shape = run.inferred(1).as_array().and_then(ArrayType::known_shape).ok_or_else(Fault::unknown)?;
        let grid = self.grid(&Vec::from_iter(input.valid.iter().map(|extent| Expr::of_count(*extent))));
        let grid_shape = if input.is_unknown() { Extents::from_elem(0, 2) } else { run.extents(&grid)? };

        let limit = FloatFormat::of(DataType::Fp8E4m3).greatest as f32;
        let mut scaled = vec![f32::NAN; shape::count(&input.shape)];
        let mut exponents = vec![i64::from(u8::MAX); shape::count(&exponents_shape)];
        for number in 0..shape::count(&grid_shape) {
            let group = Vec::from_iter(shape::index_of(number, &grid_shape).into_iter().map(Expr::of_count));
            let position = |member: i64| position_of(&self.member_index(&group, member.into()), &input.shape);
            let members = Vec::from_iter((0..Quantize::GROUP).map(position));
            let greatest = members.iter().map(|at| input.elements.get(*at).abs() as f32).fold(0.0, f32::max);
            let exponent = self.quant_scale_alg.exponent(greatest);
            exponents[position_of(&self.exponent_index(&grid, &group), &exponents_shape)] = exponent.into();
            for at in members {
                scaled[at] = ((input.elements.get(at) * 2f64.powi(127 - exponent)) as f32).clamp(-limit, limit);
            }
        }
        let bits = Elements::Floats(scaled).cast(DataType::Fp8E4m3, Rounding::Even).encode(DataType::Fp8E4m3);
        let values = run.produce_at(0, |_| Ok(Elements::decode(&bits, DataType::Int8)))?;
        let exponents = run.produce_at(1, |_| Ok(Elements::Integers(exponents)))?;
        Ok(Value::List(vec![values.into(), exponents.into()].into()))
    }

    fn result_count(&self) -> usize {
        2
    }
}
