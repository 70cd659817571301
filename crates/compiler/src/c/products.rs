//! Matrix products. The runtime multiplies floats into FP32; anything else is three loops.

use tilescope_ir::operations::Binary;
use tilescope_ir::{Call, DataType, Target};
use tilescope_semantics::Rounding;

use super::Emitter;
use super::elementwise::common_extents;
use super::numbers::{Number, computed};
use super::term::{Term, listed};
use super::values::View;
use crate::refusal::{Refusal, Result, refuse};
use crate::types::is_set;

/// Its last two axes, and those before them.
fn parted(view: &View) -> (View, View) {
    let (last, before) = (view.rank() - 1, Vec::from_iter(0..view.rank() - 2));
    (view.with_axes(&[last - 1, last]), view.with_axes(&before))
}

impl Emitter<'_> {
    /// With at least two axes. One alone is a row on the left, and a column on the right.
    fn factor(&self, call: &Call, parameter: &str, flag: &str) -> Result<View> {
        let own = self.view(call, parameter)?;
        let (view, is_column) = (own.with_rank(own.rank().max(2)), own.rank() == 1 && parameter == "rhs");
        Ok(if is_column || is_set(call, flag) { view.swapped([view.rank() - 2, view.rank() - 1]) } else { view })
    }

    pub(super) fn product(&mut self, target: Option<&Target>, call: &Call) -> Result<View> {
        let (a, b) = (self.factor(call, "lhs", "a_trans")?, self.factor(call, "rhs", "b_trans")?);
        let ((left, left_batch), (right, right_batch)) = (parted(&a), parted(&b));
        if left.shape[1] != right.shape[0] {
            return refuse(format!("[{}] cannot be multiplied by [{}]", listed(&a.shape), listed(&b.shape)));
        }
        let (batch, batch_reach) = common_extents(&[&left_batch, &right_batch])?;
        let with_batch =
            |batch: &[Term], of: fn(&View) -> &[Term]| [batch, &[of(&left)[0].clone(), of(&right)[1].clone()]].concat();
        let (shape, mut reach, valid) = (
            with_batch(&batch, |it| &it.shape),
            with_batch(&batch_reach, View::reach),
            with_batch(&batch, |it| &it.valid),
        );
        let accumulator = call.operand("acc").map(|_| self.view(call, "acc")).transpose()?;
        let whole = match accumulator {
            Some(old) => self.taken_over(target, old)?,
            None => self.room(target.ok_or_else(|| Refusal::new("nothing takes the product"))?, &shape)?,
        };
        // A product of one row has an accumulator of 16.
        let sums = whole.with_rank(shape.len());
        if sums.rank() != shape.len() || sums.shape.iter().zip(&shape).any(|(room, own)| room.known() < own.known()) {
            return refuse(format!(
                "the accumulator is [{}], and the product is [{}]",
                listed(&whole.shape),
                listed(&shape)
            ));
        }
        reach.iter_mut().zip(sums.reach()).for_each(|(own, room)| *own = own.least(room));
        let mut keeps = match (call.operand("acc"), call.operand("init_cond")) {
            (Some(_), Some(is_first)) => format!("!{}", self.scalar(is_first)?.0.operand()),
            (acc, _) => u8::from(acc.is_some()).to_string(),
        };
        if call.operand("bias").is_some() {
            let bias = self.view(call, "bias")?;
            let (_, known) = common_extents(&[&View { shape: shape.clone(), ..sums.clone() }, &bias])?;
            self.each(&known, |at| Ok(sums.take(at, &bias, at)))?;
            keeps = "1".into();
        }
        self.multiply([&a, &b, &sums], &reach, &left.valid[1].least(&right.valid[0]), &keeps)?;
        match target {
            Some(target) if whole.rank() == valid.len() => self.settled(target, whole, valid),
            Some(target) => self.adopted(target, whole),
            None => Ok(whole),
        }
    }

    fn multiply(&mut self, [a, b, sums]: [&View; 3], extents: &[Term], depth: &Term, keeps: &str) -> Result<()> {
        let (batch, summed) = (extents.len() - 2, a.data_type.promoted(b.data_type).accumulator());
        let at = |batch: &[Term], row: &Term, column: &Term| [batch, &[row.clone(), column.clone()]].concat();
        if a.data_type.is_float()
            && b.data_type.is_float()
            && sums.data_type == DataType::Fp32
            && sums.strides[batch + 1].is(1)
        {
            let matrix = |view: &View, index: &[Term]| {
                format!(
                    "MATRIX(&{}, TS_{}, {})",
                    view.at(&at(index, &0.into(), &0.into())),
                    view.data_type.as_str(),
                    listed(&view.strides[view.rank() - 2..])
                )
            };
            let sizes = listed([&extents[batch], depth, &extents[batch + 1]]);
            return self.each(&extents[..batch], |index| {
                Ok(format!(
                    "ts_product({}, {}, {}, {sizes}, {keeps});",
                    matrix(sums, index),
                    matrix(a, index),
                    matrix(b, index)
                ))
            });
        }
        self.each(extents, |index| {
            let (outer, inner, wide) =
                (&index[..batch], Term("at".into()), |it: Number| it.cast(summed, Rounding::Even));
            let term = wide(a.read(&at(outer, &index[batch], &inner)))
                .zip(Binary::Multiply, wide(b.read(&at(outer, &inner, &index[batch + 1]))))?;
            let (start, end) = (wide(sums.read(index)).code, sums.write(index, &Number::new("all", summed)));
            Ok(format!(
                "{{ {} all = {keeps} ? {start} : 0; EACH(at, {depth}) all += {}; {end} }}",
                computed(summed),
                term.code
            ))
        })
    }
}
