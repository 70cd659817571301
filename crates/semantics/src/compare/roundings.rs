//! Follows a run, to learn the least precise type that each value was computed in.

use rustc_hash::FxHashMap;
use tilescope_ir::data::{Array, Dense};
use tilescope_ir::ops::Value;
use tilescope_ir::{DataType, Function, Instruction, Type, ValueId};

use super::defaults::{precision, rounds};
use crate::interpreter::{Site, Watcher};

/// Each figure is a [`precision`]. What was computed in FP32 or better has none.
#[derive(Default)]
pub(crate) struct Roundings {
    by_storage: FxHashMap<usize, f64>,
    /// Only floats are followed. An integer is mostly an index, which no tolerance covers.
    by_scalar: FxHashMap<(*const Function, ValueId), f64>,
    /// Of what the instruction at hand has read, and of the scalars that it takes.
    of_operands: f64,
}

impl Roundings {
    pub fn of(&self, array: &Array) -> f64 {
        self.by_storage.get(&array.storage.id).copied().unwrap_or(0.0)
    }

    fn of_scalar(&self, function: &Function, value: ValueId) -> f64 {
        self.by_scalar.get(&(function as *const _, value)).copied().unwrap_or(0.0)
    }

    fn mark_scalar(&mut self, function: &Function, value: ValueId, coarsest: f64) {
        if !matches!(function.ty(value), Type::Scalar(data_type) if data_type.is_float()) {
            return;
        }
        if coarsest > 0.0 {
            self.by_scalar.insert((function, value), coarsest);
        } else {
            self.by_scalar.remove(&(function as *const _, value));
        }
    }

    /// With those that its blocks take, which the results of a loop or a branch may come from.
    fn of_scalars_in(&self, function: &Function, instruction: &Instruction) -> f64 {
        let mut coarsest: f64 = 0.0;
        if !self.by_scalar.is_empty() {
            let mut take = |value| coarsest = coarsest.max(self.of_scalar(function, value));
            instruction.for_each_use(&mut take);
            instruction.blocks().iter().for_each(|block| block.for_each_use(&mut take));
        }
        coarsest
    }
}

impl<'p> Watcher<'p> for Roundings {
    fn wants_values(&self) -> bool {
        false
    }

    fn instruction(&mut self, site: Site<'p>) {
        self.of_operands = site.instruction.map_or(0.0, |instruction| self.of_scalars_in(site.function, instruction));
    }

    fn read(&mut self, _: Site<'p>, array: &Array, _: &Dense) {
        self.of_operands = self.of_operands.max(self.of(array));
    }

    fn write(&mut self, site: Site<'p>, array: &Array, _: &Dense, _: bool) {
        let own = if site.op().is_some_and(rounds) { precision(array.data_type) } else { 0.0 };
        let coarsest = self.of_operands.max(own).max(self.of(array));
        if coarsest > precision(DataType::Fp32) {
            self.by_storage.insert(array.storage.id, coarsest);
        }
    }

    fn bind(&mut self, site: Site<'p>, _: &str, value: &Value) {
        let Some(instruction) = site.instruction.filter(|_| !matches!(value, Value::Array(_))) else { return };
        let coarsest = match instruction.op() {
            Some(_) => self.of_operands,
            None => self.of_scalars_in(site.function, instruction),
        };
        for &result in &instruction.results {
            self.mark_scalar(site.function, result, coarsest);
        }
    }

    fn call(&mut self, function: &'p Function, _: &[Value], _: i64, _: bool) {
        for parameter in &function.parameters {
            self.mark_scalar(function, parameter.value, self.of_operands);
        }
    }
}
