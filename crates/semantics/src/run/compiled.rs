//! A run by compiled code gets the same arguments as the interpreter would, and its outputs are judged the same way.

use std::collections::BTreeMap;

use tilescope_ir::data::{Dense, Elements, numbers, shape};
use tilescope_ir::{Cause, DataType, Fault, Function, Program};

use super::interpreted::{Options, Outcome, Output, entry_inputs, explain};
use crate::Result;
use crate::compare::{Roundings, compare};
use crate::inputs::{Draw, Supplied, forget_narrow_elements, parameter_keys};
use crate::interpreter::{Input, Interpreter, Limits, Mode, Settings};

pub struct Argument {
    pub name: String,
    pub data_type: DataType,
    pub shape: Vec<usize>,
    input: Input,
}

impl Argument {
    fn size(&self) -> usize {
        numbers::byte_count(shape::count(&self.shape), self.data_type)
    }

    /// Row by row.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size()];
        self.input.fill.read(0, &mut bytes);
        bytes
    }

    pub fn holding(&self, bytes: &[u8]) -> Dense {
        Dense::new(self.data_type, &self.shape, Elements::decode(bytes, self.data_type))
    }
}

pub struct Arguments<'p> {
    program: &'p Program,
    entry: &'p Function,
    /// One for each parameter.
    pub all: Vec<Argument>,
}

impl<'p> Arguments<'p> {
    pub fn of(
        program: &'p Program,
        entry: &'p Function,
        supplied: &Supplied,
        settings: Settings,
    ) -> Result<Arguments<'p>> {
        Ok(Arguments::holding(program, entry, entry_inputs(program, entry, supplied, settings)?))
    }

    /// Only the shapes matter, so no dry run looks for indices that stay in range.
    pub fn for_compiling(
        program: &'p Program,
        entry: &'p Function,
        supplied: &Supplied,
        settings: Settings,
    ) -> Result<Arguments<'p>> {
        let mut parameters = parameter_keys(entry).into_iter().zip(&entry.parameters);
        if parameters.any(|(key, parameter)| supplied.extents(entry, &key, parameter).contains(&None)) {
            return Arguments::of(program, entry, supplied, settings);
        }
        supplied.require_known_names(entry)?;
        Ok(Arguments::holding(program, entry, supplied.inputs(entry, Draw::FIRST, true)?))
    }

    /// The position and the value of each.
    pub fn integer_scalars(&self, with_generated: bool) -> Vec<(usize, i64)> {
        let mut scalars = Vec::new();
        for (position, argument) in self.all.iter().enumerate() {
            if argument.input.is_scalar
                && (with_generated || !argument.input.is_generated)
                && let Elements::Integers(values) = Elements::decode(&argument.bytes(), argument.data_type)
            {
                scalars.push((position, values[0]));
            }
        }
        scalars
    }

    fn holding(program: &'p Program, entry: &'p Function, inputs: Vec<Input>) -> Arguments<'p> {
        let argument = |input: Input| Argument {
            name: input.name.clone(),
            data_type: input.data_type,
            shape: input.shape.clone(),
            input,
        };
        Arguments { program, entry, all: inputs.into_iter().map(argument).collect() }
    }

    pub fn require_room(&self, limits: Limits) -> Result<()> {
        match self.all.iter().fold(0_usize, |all, it| all.saturating_add(it.size())) > limits.memory {
            true => Err(Fault::out_of_memory(limits.memory)),
            false => Ok(()),
        }
    }

    /// By output, the precision of the coarsest type that it is computed in. Nothing watches compiled code, so the
    /// interpreter follows the same run.
    fn precisions(&self, settings: Settings) -> Result<BTreeMap<String, f64>> {
        let follow = |mode: Mode| -> Result<BTreeMap<String, f64>> {
            let mut inputs = Vec::from_iter(self.all.iter().map(|argument| argument.input.clone()));
            if mode == Mode::DryRun {
                inputs.iter_mut().for_each(forget_narrow_elements);
            }
            let mut roundings = Roundings::default();
            let arrays = Interpreter::new(self.program, mode, settings, &mut roundings).run(self.entry, &inputs, 0)?;
            Ok(arrays.into_iter().map(|(name, array)| (name, roundings.of(&array))).collect())
        };
        match follow(Mode::DryRun) {
            // An index that is computed from data takes a real run.
            Err(fault) if fault.cause == Cause::Unknown => follow(Mode::Value),
            precisions => precisions,
        }
    }

    pub fn outcome(&self, outputs: Vec<(String, Dense)>, supplied: &Supplied, options: &Options) -> Result<Outcome> {
        let mut outcome = Outcome::new(self.entry);
        let mut precisions = None;
        for (name, values) in outputs {
            let mut compared = None;
            if let Some(expected) = supplied.expected.get(&name) {
                // What agrees within its own type's tolerance agrees within any coarser one.
                let mut found = compare(&name, &values, expected, &options.tolerance, 0.0)?;
                if found.difference.is_some() && values.data_type.is_float() && options.tolerance.goes_by_types(&name) {
                    if precisions.is_none() {
                        precisions = Some(self.precisions(options.settings).map_err(|mut fault| {
                            fault.message += &format!(", so the tolerance of `{name}` is not known; give --rtol");
                            fault
                        })?);
                    }
                    let coarsest = precisions.as_ref().and_then(|all| all.get(&name).copied()).unwrap_or(0.0);
                    found = compare(&name, &values, expected, &options.tolerance, coarsest)?;
                }
                compared = Some(found);
            }
            outcome.outputs.push(Output { name, values, compared, not_finite: None });
        }
        let generated = self.all.iter().filter(|it| it.input.is_generated);
        outcome.generated =
            generated.map(|it| (it.name.clone(), options.keeps_inputs.then(|| it.holding(&it.bytes())))).collect();
        if outcome.outputs.iter().any(|it| !it.values.elements.iter().all(f64::is_finite)) {
            // A run that is too long for the interpreter goes unexplained.
            let inputs = Vec::from_iter(self.all.iter().map(|it| it.input.clone()));
            explain(self.program, self.entry, &inputs, options.settings, &mut outcome.outputs).ok();
        }
        Ok(outcome)
    }
}
