//! Follows a run, to learn the least precise type that each value was computed in.

use rustc_hash::FxHashMap;
use tilescope_ir::data::{Array, Dense};
use tilescope_ir::ops::{Op, Value};
use tilescope_ir::{DataType, Function, FunctionKind, Instruction, Type, ValueId};

use super::defaults::{precision, rounds};
use crate::interpreter::{Site, Watcher};

/// Each figure is a [`precision`]. What was computed in FP32 or better has none.
#[derive(Default)]
pub(crate) struct Roundings {
    by_storage: FxHashMap<usize, f64>,
    /// Only floats are followed. An integer is mostly an index, which no tolerance covers.
    by_scalar: FxHashMap<(*const Function, ValueId), f64>,
    /// It stands in for a scalar whose way is not followed: through a call, a loop, a branch or a list.
    of_any_scalar: f64,
    /// Of what the operation at hand has read.
    of_reads: f64,
    of_last_operation: f64,
}

fn is_float_scalar(function: &Function, value: ValueId) -> bool {
    matches!(function.ty(value), Type::Scalar(data_type) if data_type.is_float())
}

impl Roundings {
    pub fn of(&self, array: &Array) -> f64 {
        self.by_storage.get(&array.storage.id).copied().unwrap_or(0.0)
    }

    fn of_scalar(&self, function: &Function, value: ValueId) -> f64 {
        let is_from_the_user =
            function.kind == FunctionKind::Orchestration && function.parameter_position(value).is_some();
        if is_from_the_user || !is_float_scalar(function, value) {
            return 0.0;
        }
        self.by_scalar.get(&(function as *const _, value)).copied().unwrap_or(self.of_any_scalar)
    }

    fn of_scalar_operands(&self, site: Site) -> f64 {
        let mut coarsest: f64 = 0.0;
        if let Some(instruction) = site.instruction.filter(|_| self.of_any_scalar > 0.0) {
            instruction.for_each_use(&mut |value| coarsest = coarsest.max(self.of_scalar(site.function, value)));
        }
        coarsest
    }
}

impl<'p> Watcher<'p> for Roundings {
    fn wants_values(&self) -> bool {
        false
    }

    fn read(&mut self, _: Site<'p>, array: &Array, _: &Dense) {
        self.of_reads = self.of_reads.max(self.of(array));
    }

    fn write(&mut self, site: Site<'p>, array: &Array, _: &Dense, _: bool) {
        let own = if site.op().is_some_and(rounds) { precision(array.data_type) } else { 0.0 };
        let coarsest = self.of_reads.max(self.of_scalar_operands(site)).max(own).max(self.of(array));
        if coarsest > precision(DataType::Fp32) {
            self.by_storage.insert(array.storage.id, coarsest);
        }
    }

    fn end_operation(&mut self) {
        self.of_last_operation = std::mem::take(&mut self.of_reads);
    }

    fn bind(&mut self, site: Site<'p>, _: &str, _: &Value) {
        let is_followed = site.op().is_some_and(|op| !matches!(op, Op::ListGet(_)));
        let result = site.instruction.and_then(Instruction::result);
        if let Some(result) = result.filter(|&result| is_followed && is_float_scalar(site.function, result)) {
            // Another name for a scalar is given without running an operation.
            let of_reads = if matches!(site.op(), Some(Op::Alias(_))) { 0.0 } else { self.of_last_operation };
            let coarsest = of_reads.max(self.of_scalar_operands(site));
            self.by_scalar.insert((site.function, result), coarsest);
            self.of_any_scalar = self.of_any_scalar.max(coarsest);
        }
    }
}
