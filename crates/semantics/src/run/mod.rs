//! Runs one program by value, and explains its outputs.

mod elsewhere;
mod origins;

use std::collections::BTreeMap;

use tilescope_ir::operations::Meaning;
use tilescope_ir::{DataType, Direction, Function, Program, names};

use crate::compare::{Comparison, Difference, ExpectedNan, Roundings, Tolerance, expected_values, mean_size};
use crate::compute::Dense;
use crate::fault::{Place, Result, Site, invalid};
use crate::inputs::{Input, Supplied, entry_of, parameter_keys};
use crate::machine::{Array, Limits, Machine, Mode, Value, Watcher};
use crate::shape;
pub use elsewhere::{Argument, Arguments};
pub use origins::Birth;

/// A loop may bind a name millions of times.
const MOST_PRINTS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names whose values to keep.
    pub prints: Vec<String>,
    pub tolerance: Tolerance,
    pub limits: Limits,
    /// Whether to return the inputs that were generated.
    pub keeps_inputs: bool,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub entry: String,
    /// The names of the entry's parameters.
    pub parameters: Vec<String>,
    pub outputs: Vec<Output>,
    /// The inputs that nobody gave, each with its values if they were asked for.
    pub generated: Vec<(String, Option<Dense>)>,
    /// The first few values of each name.
    pub printed: Vec<Printed>,
    /// How many each had.
    pub bindings: BTreeMap<String, usize>,
}

impl Outcome {
    fn new(entry: &Function) -> Outcome {
        Outcome { entry: entry.name.clone(), parameters: parameter_keys(entry), ..Outcome::default() }
    }
}

#[derive(Debug)]
pub struct Output {
    pub name: String,
    pub values: Dense,
    /// `None` if nothing was expected of it.
    pub difference: Option<Option<Difference>>,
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
    roundings: Roundings,
    written: rustc_hash::FxHashSet<usize>,
}

impl<'p> Watcher<'p> for Observer<'_> {
    fn read(&mut self, site: Site<'p>, array: &Array, dense: &Dense) {
        self.roundings.read(site, array, dense);
    }

    fn write(&mut self, site: Site<'p>, meaning: Meaning, array: &Array, dense: &Dense, is_atomic: bool) {
        self.roundings.write(site, meaning, array, dense, is_atomic);
        self.written.extend(array.storage.is_global.then_some(array.storage.id));
    }

    fn bind(&mut self, site: Site<'p>, name: &str, value: &Value) {
        let Some(wanted) = self.wanted.iter().find(|it| *it == name || *it == names::in_source(name)) else { return };
        let count = self.bindings.entry(wanted.clone()).or_default();
        *count += 1;
        let values = match value {
            _ if *count > MOST_PRINTS => None,
            Value::Array(array) => (shape::count(&array.shape) >> 24 == 0).then(|| array.read().valid_part()),
            Value::Float(_) => value.dense(DataType::Fp32).ok(),
            _ => value.dense(DataType::Int64).ok(),
        };
        self.printed.extend(values.map(|values| Printed { name: name.into(), place: site.place(), values }));
    }
}

fn compared(
    name: &str,
    values: &Dense,
    expected: &Dense,
    tolerance: Tolerance,
    coarsest: f64,
) -> Result<Option<Difference>> {
    let expected = expected_values(name, expected, values.data_type, &values.shape)?;
    let mut comparison = Comparison::new(tolerance, values.data_type, coarsest, mean_size(expected.iter()));
    comparison.add(0, &expected, &values.elements, ExpectedNan::Literal);
    Ok(comparison.finish(name, &values.shape))
}

/// It takes a second run, which is slower.
fn explain(
    program: &Program,
    entry: &Function,
    inputs: &[Input],
    limits: Limits,
    outputs: &mut [Output],
) -> Result<()> {
    let mut origins = origins::Origins::default();
    let arrays = Machine::new(program, Mode::Value, limits, &mut origins).call_with(entry, inputs, 0)?;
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

/// Without an `entry`, the function that nothing calls.
fn entry_and_inputs<'p>(
    program: &'p Program,
    entry: Option<&str>,
    supplied: &Supplied,
    limits: Limits,
) -> Result<(&'p Function, Vec<Input>)> {
    let entry = entry.map_or_else(
        || entry_of(program),
        |name| program.function(name).map_or_else(|| invalid(format!("there is no function `{name}`")), Ok),
    )?;
    supplied.require_known_names(entry)?;
    Ok((entry, supplied.inputs(entry, supplied.draw_in_range(program, entry, limits), true)?))
}

pub fn run(program: &Program, entry: Option<&str>, supplied: &Supplied, options: &Options) -> Result<Outcome> {
    let (entry, inputs) = entry_and_inputs(program, entry, supplied, options.limits)?;
    let mut observer = Observer { wanted: &options.prints, ..Observer::default() };
    let arrays = Machine::new(program, Mode::Value, options.limits, &mut observer).call_with(entry, &inputs, 0)?;

    let mut unwatched = ();
    let reader = Machine::new(program, Mode::Value, options.limits, &mut unwatched);
    let is_input = |name: &str| {
        inputs.iter().zip(&entry.parameters).any(|(input, it)| input.name == name && it.direction == Direction::In)
    };
    let mut outcome = Outcome::new(entry);
    for (name, array) in
        arrays.iter().filter(|(name, array)| !is_input(name) || observer.written.contains(&array.storage.id))
    {
        let values = reader.read_whole(array)?;
        let difference = supplied
            .expected
            .get(name)
            .map(|it| compared(name, &values, it, options.tolerance, observer.roundings.of(array)))
            .transpose()?;
        outcome.outputs.push(Output { name: name.clone(), values, difference, not_finite: None });
    }
    for input in inputs.iter().filter(|it| it.is_generated) {
        let values = || match reader.argument(input)? {
            Value::Array(array) => reader.read_whole(&array),
            scalar => scalar.dense(input.data_type),
        };
        outcome.generated.push((input.name.clone(), options.keeps_inputs.then(values).transpose()?));
    }
    if outcome.outputs.iter().any(|it| !it.values.elements.iter().all(f64::is_finite)) {
        explain(program, entry, &inputs, options.limits, &mut outcome.outputs)?;
    }
    Ok(Outcome { printed: observer.printed, bindings: observer.bindings, ..outcome })
}
