//! A run by the interpreter, and what any run gives.

use std::collections::BTreeMap;

use tilescope_ir::data::{Array, Dense, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{DataType, Diagnostic, Direction, Function, Number, Place, Program};
use tilescope_syntax::names;

use super::origins::{Birth, Origins};
use crate::Result;
use crate::compare::{Compared, Roundings, Tolerance, compare};
use crate::inputs::{Supplied, parameter_keys};
use crate::interpreter::{Input, Interpreter, Mode, Settings, Site, Watcher};

/// A loop may bind a name millions of times.
const MAX_PRINTS: usize = 16;

#[derive(Clone, Debug)]
pub struct Options {
    /// The names whose values to keep.
    pub prints: Vec<String>,
    pub tolerance: Tolerance,
    pub settings: Settings<'static>,
    /// Whether to return the inputs that were generated.
    pub keeps_inputs: bool,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// The names of the entry's parameters.
    pub parameters: Vec<String>,
    pub outputs: Vec<Output>,
    /// The inputs that nobody gave, each with its values if they were asked for.
    pub generated: Vec<(String, Option<Dense>)>,
    /// The first few values of each name.
    pub printed: Vec<Printed>,
    /// How many each had.
    pub bindings: BTreeMap<String, usize>,
    /// Where the device's result is undefined, or is not what the text suggests.
    pub hazards: Vec<(Place, Diagnostic)>,
}

impl Outcome {
    pub(super) fn new(entry: &Function) -> Outcome {
        Outcome { parameters: parameter_keys(entry), ..Outcome::default() }
    }
}

#[derive(Debug)]
pub struct Output {
    pub name: String,
    pub values: Dense,
    /// `None` if nothing was expected of it.
    pub compared: Option<Compared>,
    pub not_finite: Option<NotFinite>,
}

#[derive(Debug)]
pub struct NotFinite {
    pub count: usize,
    /// The first NaN, or else the first infinity.
    pub at: Vec<usize>,
    pub value: f64,
    /// `None` if no statement wrote it.
    pub origin: Option<(Place, Birth)>,
}

#[derive(Debug)]
pub struct Printed {
    pub name: String,
    pub place: Place,
    /// Its valid part.
    pub values: Dense,
}

#[derive(Default)]
struct Observer<'a> {
    wanted: &'a [String],
    printed: Vec<Printed>,
    bindings: BTreeMap<String, usize>,
    hazards: Vec<(Place, Diagnostic)>,
    roundings: Roundings,
    written: rustc_hash::FxHashSet<usize>,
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

/// It takes a second run, which is slower.
pub(super) fn explain(
    program: &Program,
    entry: &Function,
    inputs: &[Input],
    settings: Settings,
    outputs: &mut [Output],
) -> Result<()> {
    let mut origins = Origins::default();
    let arrays = Interpreter::new(program, Mode::Value, settings, &mut origins).run(entry, inputs, 0)?;
    for Output { name, values, not_finite, .. } in outputs {
        let count = values.elements.iter().filter(|it| !it.is_finite()).count();
        let first = values.elements.iter().position(f64::is_nan).or(values.elements.iter().position(f64::is_infinite));
        *not_finite = first.map(|position| {
            let origin = arrays.iter().find(|it| it.0 == *name).and_then(|it| origins.of(&it.1, position));
            let origin = origin.map(|(site, birth)| (site.place(), birth.clone()));
            NotFinite {
                count,
                at: shape::index_of(position, &values.shape),
                value: values.elements.get(position),
                origin,
            }
        });
    }
    Ok(())
}

pub(super) fn entry_inputs(
    program: &Program,
    entry: &Function,
    supplied: &Supplied,
    settings: Settings,
) -> Result<Vec<Input>> {
    supplied.require_known_names(entry)?;
    supplied.inputs(entry, supplied.draw_in_range(program, entry, settings), true)
}

pub fn run(program: &Program, entry: &Function, supplied: &Supplied, options: &Options) -> Result<Outcome> {
    let inputs = entry_inputs(program, entry, supplied, options.settings)?;
    let mut observer = Observer { wanted: &options.prints, ..Observer::default() };
    let arrays = Interpreter::new(program, Mode::Value, options.settings, &mut observer).run(entry, &inputs, 0)?;

    let mut unwatched = ();
    let reader = Interpreter::new(program, Mode::Value, options.settings, &mut unwatched);
    let is_input = |name: &str| {
        inputs.iter().zip(&entry.parameters).any(|(input, it)| input.name == name && it.direction == Direction::In)
    };
    let mut outcome = Outcome::new(entry);
    for (name, array) in
        arrays.iter().filter(|(name, array)| !is_input(name) || observer.written.contains(&array.storage.id))
    {
        let values = reader.read_whole(array)?;
        let compared = supplied
            .expected
            .get(name)
            .map(|it| compare(name, &values, it, &options.tolerance, observer.roundings.of(array)))
            .transpose()?;
        outcome.outputs.push(Output { name: name.clone(), values, compared, not_finite: None });
    }
    for input in inputs.iter().filter(|it| it.is_generated) {
        let values = || match reader.argument(input)? {
            Value::Array(array) => reader.read_whole(&array),
            scalar => Ok(scalar.to_dense(input.data_type)),
        };
        outcome.generated.push((input.name.clone(), options.keeps_inputs.then(values).transpose()?));
    }
    if outcome.outputs.iter().any(|it| !it.values.elements.iter().all(f64::is_finite)) {
        explain(program, entry, &inputs, options.settings, &mut outcome.outputs)?;
    }
    Ok(Outcome { printed: observer.printed, bindings: observer.bindings, hazards: observer.hazards, ..outcome })
}
