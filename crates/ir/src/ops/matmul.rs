//! Matrix products. The cube sums in FP32 or INT32, and PyPTO gives that sum whatever `out_dtype` says: a result is
//! rounded only where it is stored or cast.

use tilescope_simd::{Sizes, add_product, add_product_of_bytes, convert};
use tilescope_syntax::DataType;

use super::definition::{Fields, Operation};
use super::effects::{Aliasing, Effects};
use super::elementwise::broadcast;
use super::evaluation::{Evaluated, Evaluation};
use super::signature::*;
use super::typing::*;
use crate::data::{Dense, Elements, Rounding, shape};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Axis, format_shape};

/// So many elements along the inner axis share one scale of an MX product.
pub const MX_GROUP: usize = 32;
const MULTIPLICATIONS_IN_A_STEP: usize = 1024;

operation! {
    pub struct Matmul {
        acc: Option<ValueId>,
        lhs: ValueId,
        lhs_scale: Option<ValueId>,
        rhs: ValueId,
        rhs_scale: Option<ValueId>,
        bias: Option<ValueId>,
        /// The type that PyPTO's front end takes the result to have.
        out_dtype: Option<DataType>,
        a_trans: bool,
        b_trans: bool,
        /// Where it holds, `acc` counts as zero.
        init_cond: Option<Expr>,
    }
    signatures [
        signature(
            ANYWHERE,
            "matmul(lhs, rhs, out_dtype=, a_trans=, b_trans=, c_matrix_nz=)",
            "lhs @ rhs, summed in FP32 or INT32",
        ),
        signature(
            ON_TENSORS,
            "matmul_acc(acc, lhs, rhs, a_trans=, b_trans=, init_cond=)",
            "acc + lhs @ rhs; without acc if init_cond holds",
        ),
        signature(IN_TILE, "matmul_acc(acc, lhs, rhs, init_cond=)", "The same"),
        signature(ON_TILES, "matmul_bias(lhs, rhs, bias)", "lhs @ rhs + bias"),
        signature(ON_TILES, "batch_matmul(lhs, rhs)", "matmul for each of the leading indices"),
        signature(IN_TILE, "batch_matmul_acc(acc, lhs, rhs)", "matmul_acc for each of the leading indices"),
        signature(ON_TILES, "gemv(lhs, rhs, acc_phase=)", "matmul of one row"),
        signature(ON_TILES, "gemv_acc(acc, lhs, rhs, acc_phase=)", "matmul_acc of one row"),
        signature(ON_TILES, "gemv_bias(lhs, rhs, bias, acc_phase=)", "matmul_bias of one row"),
        signature(
            ON_TILES,
            "matmul_mx(lhs, lhs_scale, rhs, rhs_scale)",
            "matmul, with a scale for each 32 of the inner axis",
        ),
        signature(ON_TILES, "matmul_mx_acc(acc, lhs, lhs_scale, rhs, rhs_scale)", "acc + matmul_mx"),
        signature(ON_TILES, "matmul_mx_bias(lhs, lhs_scale, rhs, rhs_scale, bias)", "matmul_mx + bias"),
    ]
}

/// For the integers of more than 8 bits, which no cube takes.
fn add_product_of_integers(sums: &mut [i64], left: &[i64], right: &[i64], sizes: Sizes) {
    for (sums, left_row) in sums.chunks_exact_mut(sizes.columns).zip(left.chunks_exact(sizes.inner)) {
        for (&factor, right_row) in left_row[..sizes.summed].iter().zip(right.chunks_exact(sizes.columns)) {
            for (sum, &other) in sums.iter_mut().zip(right_row) {
                *sum = sum.wrapping_add(factor.wrapping_mul(other));
            }
        }
    }
}

/// Multiplies each element by the scale of its group along `axis`.
fn scaled(values: Dense, scales: &Dense, axis: Axis) -> Dense {
    let (columns, scale_columns) = (values.columns(), scales.columns());
    let scale_of = |position: usize| match (axis, position / columns, position % columns) {
        (Axis::Columns, row, column) => scales.elements.get(row * scale_columns + column / MX_GROUP),
        (Axis::Rows, row, column) => scales.elements.get(row / MX_GROUP * scale_columns + column),
    };
    let products = values.elements.iter().enumerate().map(|(position, value)| (value * scale_of(position)) as f32);
    Dense { data_type: DataType::Fp32, ..values.holding(Elements::Floats(products.collect())) }
}

impl Matmul {
    pub fn plain(lhs: ValueId, rhs: ValueId) -> Matmul {
        Matmul {
            acc: None,
            lhs,
            lhs_scale: None,
            rhs,
            rhs_scale: None,
            bias: None,
            out_dtype: None,
            a_trans: false,
            b_trans: false,
            init_cond: None,
        }
    }

    fn factor(typing: &Typing, value: ValueId, is_transposed: bool) -> Result<ArrayType, Diagnostic> {
        let mut factor = typing.array(value)?;
        let Some(rows) = Axis::Rows.position(factor.rank()) else {
            return Err(wrong_shape(format!(
                "A product needs two axes, and this is {}.",
                format_shape(&factor.shape())
            )));
        };
        if is_transposed {
            factor.dimensions.swap(rows, rows + 1);
        }
        Ok(factor)
    }

    fn require_scales(typing: &Typing, scale: ValueId, factor: &ArrayType, inner: Axis) -> Result<(), Diagnostic> {
        let scales = typing.matrix(scale)?;
        let mut needed = factor.shape();
        let position = inner.position(needed.len()).unwrap_or(0);
        needed[position] = needed[position].clone().div_ceil(MX_GROUP as i64);
        if needed.len() != 2 || needed.iter().zip(scales.shape()).any(|(needed, given)| needed.exceeds(&given)) {
            let (needed, given) = (format_shape(&needed), format_shape(&scales.shape()));
            return Err(wrong_shape(format!("The scales must be {needed}, and they are {given}.")));
        }
        Ok(())
    }

    fn mismatch(&self, left: &ArrayType, right: &ArrayType) -> Diagnostic {
        let [left_shape, right_shape] = [left, right].map(|factor| format_shape(&factor.shape()));
        let mismatch =
            wrong_shape(format!("{left_shape} cannot be multiplied by {right_shape}: the inner extents differ."));
        let would_fit = left.dimension(Axis::Columns).extent.is_same(&right.dimension(Axis::Columns).extent);
        match (would_fit && !left.is_tile(), self.b_trans) {
            (true, true) => mismatch.remedy("Leave out `b_trans`."),
            (true, false) => mismatch.remedy("Add `b_trans=True`."),
            (false, _) => mismatch,
        }
    }

    fn read_factor(&self, run: &mut Evaluation, value: ValueId, is_transposed: bool) -> Result<Dense, Fault> {
        let array = run.array(value)?;
        let last = array.shape.len() - 1;
        let array = if is_transposed { array.transposed(last - 1, last).into() } else { array };
        if !matches!(array.data_type, DataType::Int8 | DataType::Uint8) || !run.machine.carries_bytes(&array) {
            return run.read_array(&array);
        }
        // Bytes are multiplied as floats, so they need not become 64-bit integers first.
        let floats = convert::bytes_as_floats(&run.machine.read_bytes(&array)?, array.data_type.is_unsigned());
        Ok(Dense { valid: array.valid.clone(), ..Dense::new(array.data_type, &array.shape, Elements::Floats(floats)) })
    }

    /// `start + left @ right` in `shape`, which may be larger than the product.
    fn multiply(left: Dense, right: Dense, start: Option<Dense>, shape: &[usize]) -> Elements {
        let data_type = left.data_type.promoted(right.data_type).accumulator();
        let (left_batch, right_batch) = (left.shape.len() - 2, right.shape.len() - 2);
        let batch = shape::broadcast(&left.shape[..left_batch], &right.shape[..right_batch]).unwrap_or_default();
        let rows = left.shape[left_batch];
        let sizes = Sizes { inner: left.columns(), summed: left.valid_columns(), columns: right.columns() };
        let batched = |rows, columns| [&batch[..], &[rows, columns]].concat();
        let product_shape = batched(rows, sizes.columns);

        let zero = Dense::new(data_type, &[], Elements::Integers(vec![0]).cast(data_type, Rounding::Even));
        let start = start.map_or(zero, |start| {
            let own = shape::with_rank(&start.shape, product_shape.len());
            let part =
                Vec::from_iter(own.iter().zip(&product_shape).map(|(own, all)| if *own == 1 { 1 } else { *all }));
            start.reshaped(&own).resized(&part).cast(data_type, Rounding::Even)
        });
        let mut sums = start.broadcast_to(&product_shape);
        let are_bytes = left.data_type.bits() <= 8 && right.data_type.bits() <= 8;
        let factor_type = if are_bytes { DataType::Fp32 } else { data_type };
        let left = left.cast(factor_type, Rounding::Even).broadcast_to(&batched(rows, sizes.inner));
        let right = right.cast(factor_type, Rounding::Even).broadcast_to(&batched(sizes.inner, sizes.columns));

        let is_empty = rows * sizes.inner * sizes.columns == 0;
        for index in 0..if is_empty { 0 } else { shape::count(&batch) } {
            let part = |size: usize| index * size..(index + 1) * size;
            let (own, of_left, of_right) =
                (part(rows * sizes.columns), part(rows * sizes.inner), part(sizes.inner * sizes.columns));
            match (&mut sums.elements, &left.elements, &right.elements) {
                (Elements::Floats(sums), Elements::Floats(left), Elements::Floats(right)) => {
                    add_product(&mut sums[own], &left[of_left], &right[of_right], sizes);
                }
                (Elements::Integers(sums), Elements::Floats(left), Elements::Floats(right)) => {
                    add_product_of_bytes(&mut sums[own], &left[of_left], &right[of_right], sizes);
                }
                (Elements::Integers(sums), Elements::Integers(left), Elements::Integers(right)) => {
                    add_product_of_integers(&mut sums[own], &left[of_left], &right[of_right], sizes);
                }
                _ => break,
            }
        }
        sums.reshaped(&shape::with_rank(&product_shape, shape.len())).resized(shape).elements
    }
}

impl Operation for Matmul {
    fn infer(&self, typing: &Typing) -> Inferred {
        let left = Matmul::factor(typing, self.lhs, self.a_trans)?;
        let right = Matmul::factor(typing, self.rhs, self.b_trans)?;
        let (left_inner, right_inner) = (left.dimension(Axis::Columns), right.dimension(Axis::Rows));
        let batch = broadcast(&left.dimensions[..left.rank() - 2], &right.dimensions[..right.rank() - 2]);
        let Some(mut dimensions) = batch.filter(|_| !left_inner.extent.differs(&right_inner.extent)) else {
            return Err(self.mismatch(&left, &right));
        };
        dimensions.extend([left.dimension(Axis::Rows).clone(), right.dimension(Axis::Columns).clone()]);
        let product = ArrayType::new(left.level, left.data_type.promoted(right.data_type).accumulator(), dimensions);

        if left_inner.valid().exceeds(right_inner.valid()) {
            let [summed, valid] = [left_inner, right_inner].map(|inner| inner.valid().known().unwrap_or(0));
            let message =
                format!("The device sums {summed} terms, but only {valid} rows of the right operand are valid.");
            typing.hazard(message, "Give the left operand as many valid columns, or zero the rest with `pl.fillpad`.");
        }
        for (scale, factor, inner) in [(self.lhs_scale, &left, Axis::Columns), (self.rhs_scale, &right, Axis::Rows)] {
            scale.map_or(Ok(()), |scale| Matmul::require_scales(typing, scale, factor, inner))?;
        }

        let Some(added) = self.acc.or(self.bias) else { return one(product) };
        let added = typing.array(added)?;
        let aligned = added.with_rank(product.rank());
        let is_too_small = |(own, needed): (&crate::Dimension, &crate::Dimension)| {
            needed.valid().exceeds(&own.extent) && (self.acc.is_some() || !own.extent.is(1))
        };
        if aligned.rank() != product.rank() || aligned.dimensions.iter().zip(&product.dimensions).any(is_too_small) {
            let what = if self.acc.is_some() { "accumulator" } else { "bias" };
            let [added, product] = [added, product].map(|array| format_shape(&array.shape()));
            return Err(wrong_shape(format!("The {what} is {added}, and the product is {product}.")));
        }
        if self.acc.is_none() {
            return one(product);
        }
        // An accumulator that was only made takes the product's valid part with its first sum.
        let mut sum = added.with_data_type(added.data_type);
        for (own, of_product) in sum.dimensions.iter_mut().rev().zip(product.dimensions.iter().rev()) {
            *own = own.limited(of_product.valid().clone());
        }
        one(sum)
    }

    fn effects(&self, types: &dyn TypeTable) -> Effects {
        Effects::reading(self.arrays(types)).giving(self.acc.map_or(Aliasing::Own, Aliasing::Tied))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let left = self.read_factor(run, self.lhs, self.a_trans)?;
        let right = self.read_factor(run, self.rhs, self.b_trans)?;
        let scales = match self.lhs_scale.zip(self.rhs_scale) {
            Some((of_left, of_right)) => Some((run.read(of_left)?, run.read(of_right)?)),
            None => None,
        };
        let is_first = self.init_cond.as_ref().map_or(Ok(0), |condition| run.integer(condition))? != 0;
        let start = self.acc.or(self.bias).filter(|_| !is_first).map(|added| run.read(added)).transpose()?;
        run.machine
            .spend((left.elements.len().saturating_mul(right.columns()) / MULTIPLICATIONS_IN_A_STEP) as u64, 0)?;

        let product = |shape: &[usize]| {
            Ok(match scales {
                Some((of_left, of_right)) => {
                    let (left, right) = (scaled(left, &of_left, Axis::Columns), scaled(right, &of_right, Axis::Rows));
                    Matmul::multiply(left, right, start, shape)
                }
                None => Matmul::multiply(left, right, start, shape),
            })
        };
        let Some(accumulator) = self.acc.filter(|_| !run.has_result()) else { return run.produce(product) };
        let accumulator = run.array(accumulator)?;
        let sums = run.compute(accumulator.data_type, &accumulator.shape, product)?;
        run.machine.write(&accumulator, sums, false)?;
        run.give((*accumulator).clone())
    }
}
