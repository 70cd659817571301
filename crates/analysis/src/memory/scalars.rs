//! The integers that are known at one moment of a kernel: constants, loop counters, and what is computed from them.

use rustc_hash::FxHashMap;
use tilescope_ir::ops::Op;
use tilescope_ir::{Expr, Instruction, Number, Range, ValueId};

#[derive(Default)]
pub(super) struct Scalars(FxHashMap<ValueId, i64>);

/// What is known of a loop's range.
#[derive(Clone, Copy, Default)]
pub(super) struct KnownRange {
    pub start_and_step: Option<(i64, i64)>,
    pub trips: Option<u64>,
}

impl Scalars {
    pub fn set(&mut self, scalar: ValueId, value: Option<i64>) {
        match value {
            Some(value) => self.0.insert(scalar, value),
            None => self.0.remove(&scalar),
        };
    }

    pub fn assign(&mut self, instruction: &Instruction) {
        if let (Some(Op::Let(named)), Some(result)) = (instruction.op(), instruction.result()) {
            self.set(result, self.evaluate(&named.value));
        }
    }

    pub fn evaluate(&self, expression: &Expr) -> Option<i64> {
        match expression.evaluate(&|scalar| self.0.get(&scalar).copied().map(Number::Integer))? {
            Number::Integer(value) => Some(value),
            Number::Float(_) => None,
        }
    }

    /// `None` if any of them is negative, or is not known.
    pub fn counts(&self, expressions: &[Expr]) -> Option<Vec<u64>> {
        expressions.iter().map(|expression| self.evaluate(expression)?.try_into().ok()).collect()
    }

    pub fn range_of(&self, range: &Range) -> KnownRange {
        let start_and_step = self.evaluate(&range.start).zip(self.evaluate(&range.step));
        let bounds = start_and_step.zip(self.evaluate(&range.stop));
        let trips = bounds.and_then(|((start, step), stop)| Range::count_trips(start, stop, step));
        KnownRange { start_and_step, trips }
    }
}
