//! Runs one task again on the inputs that the device dumped for it, and holds the dumped outputs to the result.
//!
//! No reference is needed, and no task inherits the error of an earlier one.

mod arguments;
mod noise;
mod signature;
mod writes;

use std::ops::Range;

use tilescope_ir::data::{Array, PagedTensor, SharedBytes, TensorPair};
use tilescope_ir::ops::Value;
use tilescope_ir::{Fault, Place, Program};
use tilescope_model::device::ArgumentRecord;

use crate::Result;
use crate::compare::{Difference, exact_difference, in_pieces};
use crate::interpreter::{Interpreter, Mode, Settings};
use arguments::{Argument, arguments_of, values_of};
pub use signature::Signature;
use writes::Writes;

pub struct DumpedTask<'a> {
    pub records: &'a [ArgumentRecord],
    /// `None` if nothing says.
    pub blocks: Option<i64>,
    /// The arguments that no other task can have written while this one ran.
    pub undisturbed: &'a [u16],
    pub read: &'a dyn Fn(&ArgumentRecord) -> std::result::Result<SharedBytes, String>,
}

/// One tensor that the task may write.
pub struct Output {
    pub argument: u16,
    /// Where the task writes nothing, the expected values are those that it was given, or else the found ones.
    pub values: TensorPair,
    /// `None` if it is right.
    pub difference: Option<Difference>,
    /// The statement that wrote the worst value.
    pub statement: Option<Place>,
    /// How many of the values that it wrote are NaN on the device, and the position of the first.
    pub nans: Option<(usize, usize)>,
}

fn nans_at(tensor: &PagedTensor, positions: &[Range<usize>]) -> Option<(usize, usize)> {
    let mut found = None;
    for piece in in_pieces(positions).filter(|_| tensor.data_type.is_float()) {
        for (position, value) in piece.clone().zip(tensor.elements(piece).iter()) {
            if value.is_nan() {
                found.get_or_insert((0, position)).0 += 1;
            }
        }
    }
    found
}

fn judge(argument: &Argument, array: &Array, after: SharedBytes, writes: &Writes, is_alone: bool) -> Result<Output> {
    let (name, shape) = (&argument.name, &argument.record.shape);
    let written = writes.of(array);
    let mut expected = array.backed_bytes();
    // Another task may have written the rest meanwhile, and what a pure output held before is not known.
    let checks_rest = is_alone && argument.before.is_some() && written.has_any();
    if !checks_rest {
        written.copy_unwritten(&after, &mut expected);
    }
    let [expected, found] = [expected.into(), after].map(|bytes| PagedTensor::of_bytes(array.data_type, shape, bytes));
    let positions = written.positions(true);
    let (compared, difference) = writes.noise_of(array).judge(name, [&expected, &found], &positions);
    if compared == 0 && !positions.is_empty() {
        return Err(Fault::invalid(format!("all that it writes to `{name}` is NaN or undefined in the replay too")));
    }
    if difference.is_some() && writes.adds_to(array) && !is_alone {
        return Err(Fault::invalid(format!("it adds to `{name}`, and other tasks may have done so meanwhile")));
    }
    if difference.as_ref().is_some_and(|difference| writes.noise_of(array).may_explain(array.data_type, difference)) {
        return Err(Fault::invalid(format!(
            "a few values of `{name}` differ, as they may after a rounding to integers"
        )));
    }
    let statement = difference.as_ref().and_then(|difference| written.statement_at(&difference.at, shape));
    let difference = difference.or_else(|| exact_difference(name, [&expected, &found], &written.positions(false)));
    let nans = nans_at(&found, &positions);
    let values = TensorPair { name: name.clone(), found, expected: Some(expected) };
    Ok(Output { argument: argument.record.index, values, difference, statement, nans })
}

/// The error says why the task cannot be checked.
pub fn replay(program: &Program, signature: &Signature, task: &DumpedTask, settings: Settings) -> Result<Vec<Output>> {
    let blocks = signature.blocks(program, task.blocks)?;
    let arguments = arguments_of(signature, task, settings.limits)?;
    let mut writes = Writes::new(&arguments);
    let interpreter = Interpreter::new(program, Mode::Value, settings, &mut writes);
    let values = values_of(&arguments, &interpreter)?;
    interpreter.run_task(&signature.calls(&values), &values, blocks)?;
    drop(interpreter);
    if let Some(name) = writes.unknown_read() {
        return Err(Fault::invalid(format!("it reads `{name}`, and the dump does not have what that held before")));
    }

    let mut outputs = Vec::new();
    for (argument, value) in arguments.iter().zip(&values) {
        let Value::Array(array) = value else { continue };
        match &argument.after {
            _ if argument.is_scratch() => {}
            Some(after) => {
                let is_alone = task.undisturbed.contains(&argument.record.index);
                outputs.push(judge(argument, array, after.clone(), &writes, is_alone)?);
            }
            None if argument.shared_with.is_none() && writes.of(array).has_any() => {
                return Err(Fault::invalid(format!("it writes `{}`, which is dumped only as an input", argument.name)));
            }
            None => {}
        }
    }
    match writes.hazard() {
        Some(hazard) if outputs.iter().any(|output| output.difference.is_some()) => {
            Err(Fault::invalid(format!("it differs, but the device's result is undefined here: {}", hazard.clause())))
        }
        _ => Ok(outputs),
    }
}
