//! Matrix products. The runtime multiplies the usual floats into FP32, and INT8 into INT32; anything else is three loops.

use tilescope_ir::data::Rounding;
use tilescope_ir::ops::{BinaryFunction, MX_GROUP, Matmul};
use tilescope_ir::{DataType, Expr};

use super::elements::{Element, computed};
use super::elementwise::common_reach;
use super::emitter::Emitter;
use super::results::Outcome;
use super::scalars::{Variables, lesser};
use super::values::View;
use crate::refusal::{Result, refuse};

struct Product {
    left: View,
    right: View,
    /// Those of an MX product.
    scales: Option<[View; 2]>,
    sums: View,
    /// Of the batch, the rows and the columns.
    extents: Vec<Expr>,
    depth: Expr,
    /// Whether the sums start from what they hold.
    keeps: Expr,
}

fn in_batch(batch: &[Expr], row: &Expr, column: &Expr) -> Vec<Expr> {
    [batch, &[row.clone(), column.clone()]].concat()
}

impl Product {
    fn suits_the_runtime(&self) -> bool {
        let factors = [self.left.data_type, self.right.data_type];
        let has_usual_types = match self.sums.data_type {
            DataType::Fp32 => {
                factors.iter().all(|factor| matches!(factor, DataType::Fp16 | DataType::Bf16 | DataType::Fp32))
            }
            DataType::Int32 => factors == [DataType::Int8; 2],
            _ => false,
        };
        has_usual_types && self.scales.is_none() && self.sums.strides.last().is_some_and(|stride| stride.is(1))
    }

    fn call(&self, variables: &Variables, batch: &[Expr]) -> String {
        let [sums, left, right] = [&self.sums, &self.left, &self.right].map(|matrix| {
            let (first, strides) = (
                matrix.at(variables, &in_batch(batch, &Expr::ZERO, &Expr::ZERO)),
                &matrix.strides[matrix.rank() - 2..],
            );
            format!("MATRIX(&{first}, TS_{}, {})", matrix.data_type.as_str(), variables.listed(strides))
        });
        let (rows, columns) = (&self.extents[batch.len()], &self.extents[batch.len() + 1]);
        let sizes = variables.listed(&[rows, &self.depth, columns, &self.keeps].map(Expr::clone));
        format!("ts_product({sums}, {left}, {right}, {sizes});")
    }

    fn one_sum(&self, variables: &Variables, index: &[Expr], inner: &Expr) -> Result<String> {
        let (batch, [row, column]) = index.split_last_chunk().unwrap_or((&[], &[Expr::ZERO, Expr::ZERO]));
        let summed = self.left.data_type.promoted(self.right.data_type).accumulator();
        let widened = |view: &View, index: &[Expr]| Element { data_type: summed, ..view.read(variables, index) };
        let mut left = widened(&self.left, &in_batch(batch, row, inner));
        let mut right = widened(&self.right, &in_batch(batch, inner, column));
        if let Some([of_left, of_right]) = &self.scales {
            let group = inner.clone().quotient(MX_GROUP as i64);
            left = left.zip(BinaryFunction::Multiply, widened(of_left, &[row.clone(), group.clone()]))?;
            right = right.zip(BinaryFunction::Multiply, widened(of_right, &[group, column.clone()]))?;
        }
        let (term, start) = (
            left.zip(BinaryFunction::Multiply, right)?.code,
            self.sums.read(variables, index).cast(summed, Rounding::Even).code,
        );
        let (keeps, depth) = (variables.operand(&self.keeps), variables.code(&self.depth));
        let end = self.sums.write(variables, index, &Element::new("all", summed));
        Ok(format!("{{ {} all = {keeps} ? {start} : 0; EACH(at, {depth}) all += {term}; {end} }}", computed(summed)))
    }
}

impl Emitter<'_> {
    pub(super) fn product(&mut self, matmul: &Matmul, outcome: &Outcome) -> Result<View> {
        let left = self.view(matmul.lhs)?.transposed_if(matmul.a_trans);
        let right = self.view(matmul.rhs)?.transposed_if(matmul.b_trans);
        let (result, sums) = match (matmul.acc.map(|acc| self.view(acc)).transpose()?, outcome.instruction.result()) {
            (Some(old), None) => (old.clone(), old),
            (Some(old), Some(_)) => self.taken_over(&old, outcome).map(|new| (new.clone(), new))?,
            (None, _) => self.room(outcome, 0).map(|room| (room.result, room.view))?,
        };
        let sums = sums.with_rank(left.rank().max(right.rank()));
        let batch = sums.rank().saturating_sub(2);
        if sums.rank() != left.rank().max(right.rank()) {
            return refuse("the accumulator has other axes than the product");
        }

        let [left_batch, right_batch] =
            [&left, &right].map(|factor| factor.with_axes(&Vec::from_iter(0..factor.rank() - 2)));
        let (of_left, of_right) = (&left.backed[left.rank() - 2..], &right.backed[right.rank() - 2..]);
        let extents =
            in_batch(&common_reach(&sums.shape[..batch], &[&left_batch, &right_batch]), &of_left[0], &of_right[1]);
        let extents = lesser(&extents, &sums.backed);
        let depth = left.filled()[left.rank() - 1].clone().min(of_right[0].clone());
        let mut keeps = match &matmul.init_cond {
            Some(is_first) if matmul.acc.is_some() => Expr::unary(tilescope_ir::ScalarUnary::Not, self.term(is_first)?),
            _ => Expr::Bool(matmul.acc.is_some()),
        };
        if let Some(bias) = matmul.bias {
            let bias = self.view(bias)?;
            self.each(&common_reach(&extents, &[&bias]), |variables, index| {
                Ok(sums.take(variables, index, &bias, index))
            })?;
            keeps = Expr::Bool(true);
        }
        let scales = match matmul.lhs_scale.zip(matmul.rhs_scale) {
            Some((of_left, of_right)) => Some([self.view(of_left)?, self.view(of_right)?]),
            None => None,
        };
        if scales.iter().flatten().any(|scales| scales.backed != scales.shape) {
            return refuse("the scales of an MX product must be whole tiles");
        }

        let product = Product { left, right, scales, sums, extents, depth, keeps };
        if product.suits_the_runtime() {
            self.each(&product.extents[..batch], |variables, index| Ok(product.call(variables, index)))?;
        } else {
            let inner = self.variables.add("at", false);
            self.each(&product.extents, |variables, index| product.one_sum(variables, index, &inner))?;
        }
        Ok(result)
    }
}
