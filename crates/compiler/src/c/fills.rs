//! New values that come from no other, and the filling of padding.

use tilescope_ir::ops::{Arange, FillPad, Random, Triangle};
use tilescope_ir::{DataType, Expr, ScalarOp};

use super::elements::Element;
use super::emitter::Emitter;
use super::results::Outcome;
use super::scalars::{Variables, is_within};
use super::values::View;
use crate::refusal::Result;

impl Emitter<'_> {
    /// `element_at` gets an index, and the shape that it lies in.
    fn generate(
        &mut self,
        outcome: &Outcome,
        element_at: impl FnOnce(&Variables, &[Expr], &[Expr]) -> Element,
    ) -> Result<View> {
        let room = self.room(outcome, 0)?;
        let shape = &room.view.shape;
        self.each(shape, |variables, index| {
            Ok(room.view.write(variables, index, &element_at(variables, index, shape)))
        })?;
        Ok(room.result)
    }

    /// With no value, its content is undefined.
    pub(super) fn fill(&mut self, value: Option<&Expr>, outcome: &Outcome) -> Result<View> {
        let Some(value) = value else { return Ok(self.room(outcome, 0)?.result) };
        let element = self.element(value, outcome.array(0)?.data_type)?;
        self.generate(outcome, |_, _, _| element)
    }

    pub(super) fn sequence(&mut self, sequence: &Arange, outcome: &Outcome) -> Result<View> {
        let start = self.term(&sequence.start)?.cast(DataType::Int64);
        let operator = if sequence.descending { ScalarOp::Subtract } else { ScalarOp::Add };
        self.generate(outcome, |variables, index, shape| {
            Element::new(
                variables.code(&Expr::binary(operator, start, Expr::position_in(shape, index))),
                DataType::Int64,
            )
        })
    }

    pub(super) fn triangle(&mut self, triangle: &Triangle, outcome: &Outcome) -> Result<View> {
        let diagonal = self.integer("diagonal", &triangle.diagonal)?;
        let operator = if triangle.upper { ScalarOp::GreaterOrEqual } else { ScalarOp::LessOrEqual };
        self.generate(outcome, |variables, index, shape| {
            let last = shape.len().saturating_sub(1);
            let distance =
                index.last().cloned().unwrap_or(Expr::ZERO) - Expr::position_in(&shape[..last], &index[..last]);
            Element::new(variables.code(&Expr::binary(operator, distance, diagonal)), DataType::Int64)
        })
    }

    pub(super) fn random(&mut self, random: &Random, outcome: &Outcome) -> Result<View> {
        let seeds = self.integers("seed", &random.seeds().map(Expr::clone))?;
        let row_step = self.named("step", Random::row_step(outcome.array(0)?.valid_shape()[1].clone()));
        self.generate(outcome, |variables, index, _| {
            let (row, column) = (index[0].clone(), index[1].clone());
            let place = [row * row_step + column.clone().quotient(4), column.remainder(4), random.round_count().into()];
            Element::new(
                format!("ts_philox(AXES({}), {})", variables.listed(&seeds), variables.listed(&place)),
                DataType::Int64,
            )
        })
    }

    pub(super) fn fill_padding(&mut self, fill: &FillPad, outcome: &Outcome) -> Result<View> {
        let input = self.view(fill.input)?;
        let filling = self.element(&fill.pad_value.value(input.data_type).into(), input.data_type)?;
        let filled = input.filled();
        let padded = |variables: &Variables, index: &[Expr], _: &[Expr]| {
            let own = input.read(variables, index);
            Element::new(
                format!("{} ? {} : {}", variables.operand(&is_within(index, &filled)), own.code, filling.operand()),
                own.data_type,
            )
        };
        if !fill.is_in_place {
            return self.generate(outcome, padded);
        }
        self.each(&input.backed, |variables, index| Ok(input.write(variables, index, &padded(variables, index, &[]))))?;
        Ok(View { valid: input.shape.clone(), ..input })
    }
}
