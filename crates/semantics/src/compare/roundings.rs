//! Follows a run, to learn the least precise type that each value was computed in.

use rustc_hash::FxHashMap;
use tilescope_ir::data::{Array, Dense};
use tilescope_ir::ops::{Op, Value};
use tilescope_ir::{DataType, Exit, Expr, Function, Kind, Type, ValueId};

use super::defaults::{precision, rounds};
use crate::interpreter::{Site, Watcher};

type Scalar = (*const Function, ValueId);

/// Each figure is a [`precision`]. What was computed in FP32 or better has none.
#[derive(Default)]
pub(crate) struct Roundings {
    by_storage: FxHashMap<usize, f64>,
    /// Only floats are followed. An integer is mostly an index, which no tolerance covers.
    by_scalar: FxHashMap<Scalar, f64>,
    /// Until a scalar has a figure, the instructions need no look.
    has_rounded_scalar: bool,
    /// For each function that has been called, the scalars that each of its results is computed from.
    returned: FxHashMap<String, Vec<Vec<Scalar>>>,
    /// Of the call that is about to start.
    of_arguments: Vec<f64>,
    /// Of what the operation at hand has read.
    of_reads: f64,
    of_last_operation: f64,
}

fn is_float_scalar(function: &Function, value: ValueId) -> bool {
    matches!(function.ty(value), Type::Scalar(data_type) if data_type.is_float())
}

fn returned_scalars(function: &Function) -> Vec<Vec<Scalar>> {
    let mut returned = vec![Vec::new(); function.body.longest_return().len()];
    for block in function.body.all_blocks().filter(|block| block.exit == Exit::Return) {
        for (sources, result) in returned.iter_mut().zip(&block.values) {
            result.for_each_value(&mut |value| sources.push((function as *const _, value)));
        }
    }
    returned
}

impl Roundings {
    pub fn of(&self, array: &Array) -> f64 {
        self.by_storage.get(&array.storage.id).copied().unwrap_or(0.0)
    }

    fn of_scalar(&self, function: &Function, value: ValueId) -> f64 {
        self.by_scalar.get(&(function as *const _, value)).copied().unwrap_or(0.0)
    }

    fn of_expression(&self, function: &Function, expression: &Expr) -> f64 {
        expression.values().into_iter().map(|value| self.of_scalar(function, value)).fold(0.0, f64::max)
    }

    fn of_returned(&self, callee: &str, position: usize) -> f64 {
        let sources = self.returned.get(callee).and_then(|results| results.get(position));
        sources.into_iter().flatten().filter_map(|scalar| self.by_scalar.get(scalar)).copied().fold(0.0, f64::max)
    }

    /// With those that its blocks take, which the results of a loop or a branch come from.
    fn of_scalar_operands(&self, site: Site) -> f64 {
        let mut coarsest: f64 = 0.0;
        if let Some(instruction) = site.instruction.filter(|_| self.has_rounded_scalar) {
            let mut take = |value| coarsest = coarsest.max(self.of_scalar(site.function, value));
            instruction.for_each_use(&mut take);
            instruction.blocks().iter().for_each(|block| block.for_each_use(&mut take));
        }
        coarsest
    }

    fn mark_scalar(&mut self, function: &Function, value: ValueId, coarsest: f64) {
        if is_float_scalar(function, value) {
            self.by_scalar.insert((function, value), coarsest);
            self.has_rounded_scalar |= coarsest > 0.0;
        }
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

    fn instruction(&mut self, site: Site<'p>) {
        let Some(instruction) = site.instruction.filter(|_| self.has_rounded_scalar) else { return };
        match &instruction.kind {
            Kind::Call(call) => {
                self.of_arguments =
                    call.arguments.iter().map(|given| self.of_expression(site.function, given)).collect();
            }
            Kind::Loop(looped) => {
                for (&carry, initial) in looped.carries.iter().zip(&looped.initial) {
                    self.mark_scalar(site.function, carry, self.of_expression(site.function, initial));
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, function: &'p Function, _: &[Value], _: i64, _: bool) {
        if !self.returned.contains_key(&*function.name) {
            self.returned.insert(function.name.to_string(), returned_scalars(function));
        }
        for (parameter, coarsest) in function.parameters.iter().zip(std::mem::take(&mut self.of_arguments)) {
            self.mark_scalar(function, parameter.value, coarsest);
        }
    }

    fn bind(&mut self, site: Site<'p>, _: &str, value: &Value) {
        let Some(instruction) = site.instruction.filter(|_| value.as_array().is_none()) else { return };
        for (position, &result) in instruction.results.iter().enumerate() {
            if !is_float_scalar(site.function, result) {
                continue;
            }
            let coarsest = match &instruction.kind {
                Kind::Call(call) => self.of_returned(&call.callee, position),
                // Another name for a scalar is given without running an operation.
                Kind::Op(op) if !matches!(op, Op::Alias(_)) => {
                    self.of_last_operation.max(self.of_scalar_operands(site))
                }
                _ => self.of_scalar_operands(site),
            };
            self.mark_scalar(site.function, result, coarsest);
        }
    }
}
