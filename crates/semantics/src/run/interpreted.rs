//! A run by the interpreter, and what any run gives.

use crate::observer::{Observer, Printed};
use std::collections::BTreeMap;

use tilescope_ir::data::{Dense, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{Diagnostic, Function, Place, Program};

use super::origins::{Birth, Origins};
use crate::Result;
use crate::compare::{Compared, Tolerance, compare};
use crate::inputs::{Supplied, is_output, parameter_keys};
use crate::interpreter::{Input, Interpreter, Mode, Settings};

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
    let mut observer = Observer::printing(&options.prints);
    let arrays = Interpreter::new(program, Mode::Value, options.settings, &mut observer).run(entry, &inputs, 0)?;

    let mut unwatched = ();
    let reader = Interpreter::new(program, Mode::Value, options.settings, &mut unwatched);
    let mut outcome = Outcome::new(entry);
    for (name, array) in arrays
        .iter()
        .filter(|(name, array)| is_output(entry, &inputs, name, observer.written.contains(&array.storage.id)))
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
