//! What a compiler asks of the interpreter, so that the two cannot disagree.

use tilescope_ir::{DataType, Expression, Function, FunctionKind, Program, Target, Type};

use super::{Array, Content, Frame, Limits, Machine, Mode, Seat, Storage, Value};
use crate::fault::Result;

/// The type and shape of an operation's result, from a rehearsal of it. Its operands are named, and have constant shapes.
pub fn result_of(
    operation: &Expression,
    target: &Target,
    operands: &[(&str, &Type)],
) -> Result<(DataType, Vec<usize>)> {
    let function = Function::new("", FunctionKind::InCore, Vec::new(), Vec::new());
    let (program, mut unwatched) = (Program::default(), ());
    let machine = Machine::new(&program, Mode::Rehearsal, Limits::default(), &mut unwatched);
    let mut frame = Frame::new(&function, Seat { is_on_core: true, ..Seat::default() });
    for &(name, stated) in operands {
        let value = match stated.as_shaped().and_then(|it| Some((it.data_type, it.extents()?))) {
            Some((data_type, shape)) => {
                let storage = Storage::new(&machine.heap, name, false, Content::Hollow);
                let shape = Vec::from_iter(shape.into_iter().map(|it| it as usize));
                Array::new(storage, data_type, &shape, stated.as_tile().is_some()).into()
            }
            None => Value::Unknown,
        };
        frame.names.insert(name, value);
    }
    let result = machine.evaluate_for(&mut frame, operation, Some(target))?.array()?;
    Ok((result.data_type, result.shape.clone()))
}

/// The value of a scalar expression with no name in it, as a literal.
pub fn literal_of(expression: &Expression) -> Option<Expression> {
    let function = Function::new("", FunctionKind::InCore, Vec::new(), Vec::new());
    let (program, mut unwatched) = (Program::default(), ());
    let machine = Machine::new(&program, Mode::Value, Limits::default(), &mut unwatched);
    match machine.evaluate(&mut Frame::new(&function, Seat::default()), expression).ok()? {
        Value::Integer(value) => Some(Expression::Integer(value.into())),
        // The printed form has no NaN.
        Value::Float(value) => (!value.is_nan()).then_some(Expression::Float(value)),
        _ => None,
    }
}
