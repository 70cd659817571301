//! The arguments on which snapshots are compared: the entry's, or those of one kernel's calls.

use std::collections::BTreeMap;

use tilescope_ir::data::{Fill, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{Cause, DataType, Fault, Function, Number, Program, Type};

use crate::Result;
use crate::inputs::{Draw, Supplied, entry_of, fill_with, parameter_keys};
use crate::interpreter::{Input, Interpreter, Mode, Settings, Watcher};

/// Of an integer tensor whose content is taken from a call.
const MAX_TABLE: usize = 1 << 20;
const MAX_CALLS: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub inputs: Vec<Input>,
    pub blocks: i64,
}

impl Case {
    /// Passes reorder parameters, and add some for results and for room to work in.
    pub fn inputs_for(&self, function: &Function) -> Result<Vec<Input>> {
        let input = |(key, parameter): (String, &tilescope_ir::Parameter)| {
            let stated = function.array(parameter.value);
            let extents = stated.and_then(|stated| stated.known_shape());
            match (self.inputs.iter().find(|it| it.name == key), stated, extents) {
                (Some(known), _, Some(shape)) if shape::count(&shape) != shape::count(&known.shape) => {
                    Err(Fault::invalid(format!("its parameter `{key}` changed from {:?} to {shape:?}", known.shape)))
                }
                (Some(known), ..) => Ok(known.clone()),
                (None, Some(stated), Some(shape))
                    if parameter.direction != tilescope_ir::Direction::In || key.starts_with("__") =>
                {
                    Ok(Input {
                        name: key,
                        data_type: stated.data_type,
                        shape: shape.to_vec(),
                        is_scalar: false,
                        is_generated: false,
                        fill: Fill::Undefined,
                    })
                }
                _ => Err(Fault::invalid(format!("it has a new parameter, `{key}`, whose value is not known"))),
            }
        };
        parameter_keys(function).into_iter().zip(&function.parameters).map(input).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Argument {
    Scalar(Option<Number>),
    /// With its content, if it holds integers that the dry run knew.
    Tensor(DataType, Vec<usize>, Option<Vec<u8>>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct CallSite {
    arguments: Vec<Argument>,
    blocks: i64,
}

/// Each function's first few calls and its last, where their arguments differ.
#[derive(Default)]
pub(super) struct CallSites {
    by_function: BTreeMap<String, Vec<CallSite>>,
    /// Why the dry run stopped short, if it did.
    fault: Option<Fault>,
}

impl<'p> Watcher<'p> for CallSites {
    fn call(&mut self, function: &'p Function, arguments: &[Value], blocks: i64, _: bool) {
        let argument = |value: &Value| match value {
            Value::Array(array) => {
                let is_table = !array.storage.is_unknown()
                    && array.data_type.bits() >= 32
                    && shape::count(&array.shape) <= MAX_TABLE;
                Argument::Tensor(
                    array.data_type,
                    array.shape.to_vec(),
                    is_table.then(|| array.read().elements.encode(array.data_type)),
                )
            }
            Value::Number(number) => Argument::Scalar(Some(*number)),
            _ => Argument::Scalar(None),
        };
        let (call, calls) = (
            CallSite { arguments: arguments.iter().map(argument).collect(), blocks },
            self.by_function.entry(function.name.clone()).or_default(),
        );
        if !calls.contains(&call) {
            calls.truncate(MAX_CALLS - 1);
            calls.push(call);
        }
    }

    fn tolerates(&mut self, fault: &Fault) -> bool {
        fault.cause != Cause::Limit
    }
}

impl CallSites {
    /// Makes a dry run of the whole program, which follows every index and computes no float.
    pub fn of(program: &Program, supplied: &Supplied, settings: Settings) -> CallSites {
        let mut calls = CallSites::default();
        let mut dry_run = || {
            let entry = entry_of(program)?;
            let inputs = supplied.inputs(entry, supplied.draw_in_range(program, entry, settings), false)?;
            Interpreter::new(program, Mode::DryRun, settings, &mut calls).run(entry, &inputs, 0).map(drop)
        };
        let fault = dry_run().err();
        CallSites { fault, ..calls }
    }

    pub fn calls_of(&self, function: &str) -> Result<&[CallSite]> {
        let reason = || {
            self.fault
                .as_ref()
                .map_or("the entry never calls it".into(), |it| format!("no call of it was reached: {it}"))
        };
        self.by_function.get(function).map_or_else(|| Err(Fault::invalid(reason())), |calls| Ok(&calls[..]))
    }
}

impl CallSite {
    pub fn case(&self, function: &Function, supplied: &Supplied, draw: Draw) -> Result<Case> {
        let input = |((key, parameter), argument): ((String, &tilescope_ir::Parameter), &Argument)| {
            let (generated, known) = match (argument, function.ty(parameter.value)) {
                (Argument::Scalar(number), Type::Scalar(to)) => {
                    (supplied.scalar(&key, *to, draw)?, number.map(|number| fill_with(number, *to)))
                }
                (Argument::Tensor(data_type, shape, content), _) => {
                    let known =
                        content.as_ref().filter(|it| !it.is_empty()).map(|it| Fill::Repeated(it.clone().into()));
                    (supplied.tensor(&key, *data_type, shape.clone(), draw)?, known)
                }
                _ => return Err(Fault::invalid(format!("what it is given as `{key}` is not known"))),
            };
            Ok(match known.filter(|_| generated.is_generated) {
                Some(fill) => Input { fill, ..generated },
                None => generated,
            })
        };
        let inputs = parameter_keys(function).into_iter().zip(&function.parameters).zip(&self.arguments).map(input);
        Ok(Case { inputs: inputs.collect::<Result<_>>()?, blocks: self.blocks })
    }
}
