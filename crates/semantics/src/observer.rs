//! Watches a run for what it takes to judge and explain its results.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tilescope_ir::data::{Array, Dense, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{DataType, Diagnostic, Function, Number, Place};
use tilescope_syntax::names;

use crate::compare::Roundings;
use crate::interpreter::{Site, Watcher};

/// A loop may bind a name millions of times.
const MAX_PRINTS: usize = 16;

#[derive(Debug)]
pub struct Printed {
    pub name: String,
    pub place: Place,
    /// Its valid part.
    pub values: Dense,
}

#[derive(Default)]
pub(crate) struct Observer<'a> {
    wanted: &'a [String],
    pub printed: Vec<Printed>,
    /// How often each wanted name was given a value.
    pub bindings: BTreeMap<String, usize>,
    /// The first of each kind on each line.
    pub hazards: Vec<(Place, Diagnostic)>,
    pub roundings: Roundings,
    /// The ids of the tensors' storages.
    pub written: FxHashSet<usize>,
    /// The lines of the statements that ran.
    pub reached: FxHashSet<u32>,
}

impl<'a> Observer<'a> {
    /// It also keeps the values that these names are given.
    pub fn printing(wanted: &'a [String]) -> Observer<'a> {
        Observer { wanted, ..Observer::default() }
    }
}

impl<'p> Watcher<'p> for Observer<'_> {
    fn wants_values(&self) -> bool {
        false
    }

    fn read(&mut self, site: Site<'p>, array: &Array, dense: &Dense) {
        self.roundings.read(site, array, dense);
    }

    fn end_operation(&mut self) {
        self.roundings.end_operation();
    }

    fn call(&mut self, function: &'p Function, arguments: &[Value], blocks: i64, is_in_task: bool) {
        self.roundings.call(function, arguments, blocks, is_in_task);
    }

    fn instruction(&mut self, site: Site<'p>) {
        self.reached.insert(site.line());
        self.roundings.instruction(site);
    }

    fn write(&mut self, site: Site<'p>, array: &Array, dense: &Dense, is_atomic: bool) {
        self.roundings.write(site, array, dense, is_atomic);
        self.written.extend(array.storage.is_global.then_some(array.storage.id));
    }

    fn warn(&mut self, site: Site<'p>, hazard: Diagnostic) {
        let is_known = |(place, known): &(Place, Diagnostic)| {
            (place.line, known.code) == (site.line(), hazard.code) && place.function == site.function.name
        };
        if !self.hazards.iter().any(is_known) {
            self.hazards.push((site.place(), hazard));
        }
    }

    fn bind(&mut self, site: Site<'p>, name: &str, value: &Value) {
        self.roundings.bind(site, name, value);
        let Some(wanted) = self.wanted.iter().find(|it| *it == name || *it == names::in_source(name)) else { return };
        let count = self.bindings.entry(wanted.clone()).or_default();
        *count += 1;
        let values = match value {
            _ if *count > MAX_PRINTS => None,
            Value::Array(array) => (shape::count(&array.shape) >> 24 == 0).then(|| array.read().valid_part()),
            Value::Number(Number::Float(_)) => Some(value.to_dense(DataType::Fp32)),
            Value::Number(Number::Integer(_)) => Some(value.to_dense(DataType::Int64)),
            _ => None,
        };
        self.printed.extend(values.map(|values| Printed { name: name.into(), place: site.place(), values }));
    }
}
