//! A run by compiled code gets the same arguments as the interpreter would, and its outputs are judged the same way.

use tilescope_ir::{DataType, Function, Program, Statement};

use super::{Options, Outcome, Output, compared, entry_and_inputs, explain};
use crate::compare::precision;
use crate::compute::Dense;
use crate::fault::{Cause, Result};
use crate::inputs::{Input, Supplied};
use crate::machine::Limits;
use crate::numbers::Elements;
use crate::shape;

pub struct Argument {
    pub name: String,
    pub data_type: DataType,
    pub shape: Vec<usize>,
    input: Input,
}

impl Argument {
    fn size(&self) -> usize {
        shape::count(&self.shape).saturating_mul(self.data_type.bytes())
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
    pub fn of(program: &'p Program, entry: &str, supplied: &Supplied, limits: Limits) -> Result<Arguments<'p>> {
        let (entry, inputs) = entry_and_inputs(program, Some(entry), supplied, limits)?;
        let argument = |input: Input| Argument {
            name: input.name.clone(),
            data_type: input.data_type,
            shape: input.shape.clone(),
            input,
        };
        Ok(Arguments { program, entry, all: inputs.into_iter().map(argument).collect() })
    }

    pub fn require_room(&self, limits: Limits) -> Result<()> {
        match self.all.iter().fold(0_usize, |all, it| all.saturating_add(it.size())) > limits.memory {
            true => {
                Err(Cause::Limit
                    .because(format!("it needs more than {} bytes of memory (--max-memory)", limits.memory)))
            }
            false => Ok(()),
        }
    }

    /// Nothing has watched the run, so the tolerance is that of the coarsest type that `compiled` computes in.
    pub fn outcome(
        &self,
        compiled: &Program,
        outputs: Vec<(String, Dense)>,
        supplied: &Supplied,
        options: &Options,
    ) -> Result<Outcome> {
        let computes = |it: &&Statement| it.call().and_then(|it| it.meaning()).is_some_and(|it| !it.only_moves());
        let computed =
            compiled.functions.iter().flat_map(Function::statements).filter(computes).flat_map(Statement::targets);
        let coarsest = computed
            .filter_map(|it| Some(precision(it.annotation.as_ref()?.as_shaped()?.data_type)))
            .fold(0.0, f64::max);
        let mut outcome = Outcome { entry: self.entry.name.clone(), ..Outcome::default() };
        for (name, values) in outputs {
            let difference = supplied
                .expected
                .get(&name)
                .map(|it| compared(&name, &values, it, options.tolerance, coarsest))
                .transpose()?;
            outcome.outputs.push(Output { name, values, difference, not_finite: None });
        }
        let generated = self.all.iter().filter(|it| it.input.is_generated);
        outcome.generated =
            generated.map(|it| (it.name.clone(), options.keeps_inputs.then(|| it.holding(&it.bytes())))).collect();
        if outcome.outputs.iter().any(|it| !it.values.elements.iter().all(f64::is_finite)) {
            // A run that is too long for the interpreter goes unexplained.
            let inputs = Vec::from_iter(self.all.iter().map(|it| it.input.clone()));
            explain(self.program, self.entry, &inputs, options.limits, &mut outcome.outputs).ok();
        }
        Ok(outcome)
    }
}
