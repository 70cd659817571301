use tilescope_ir::{BinaryOperator, Call, Callee, DataType, Expression, Target, UnaryOperator, keyword};

use super::{Frame, Machine, Value};
use crate::fault::{Result, invalid, unsupported};

/// As Python computes it, but that integers wrap.
pub(crate) fn arithmetic(operator: BinaryOperator, a: &Value, b: &Value) -> Result<Value> {
    use BinaryOperator::*;
    match (a, b) {
        (Value::Unknown, _) | (_, Value::Unknown) => return Ok(Value::Unknown),
        (&Value::Integer(a), &Value::Integer(b)) if operator != Divide => {
            let result = match operator {
                Add => Some(a.wrapping_add(b)),
                Subtract => Some(a.wrapping_sub(b)),
                Multiply => Some(a.wrapping_mul(b)),
                _ => operator.apply(a, b),
            };
            return result.map_or_else(
                || invalid(format!("{a} {} {b} has no value", operator.as_str())),
                |it| Ok(Value::Integer(it)),
            );
        }
        _ => {}
    }
    match operator.on_floats(a.number()?, b.number()?) {
        Some(Expression::Float(value)) => Ok(Value::Float(value)),
        Some(Expression::Boolean(truth)) => Ok(Value::Integer(truth.into())),
        _ => invalid(format!("`{}` needs integers", operator.as_str())),
    }
}

pub(super) fn data_type(expression: Option<&Expression>) -> Result<DataType> {
    match expression.and_then(Expression::as_member).and_then(DataType::named) {
        Some(data_type) => crate::numbers::require_supported(data_type),
        None => invalid("a type such as `pl.FP32` is needed"),
    }
}

impl<'p> Machine<'p, '_> {
    pub(super) fn evaluate(&self, frame: &mut Frame<'p>, expression: &'p Expression) -> Result<Value> {
        self.evaluate_for(frame, expression, None)
    }

    /// `target` says where an operation's result lies.
    pub(super) fn evaluate_for(
        &self,
        frame: &mut Frame<'p>,
        expression: &'p Expression,
        target: Option<&'p Target>,
    ) -> Result<Value> {
        Ok(match expression {
            Expression::Name(name) => match frame.names.get(&name[..]) {
                Some(value) => value.clone(),
                None => return invalid(format!("`{name}` has no value here")),
            },
            Expression::Integer(value) => Value::Integer(*value as i64),
            Expression::Boolean(truth) => Value::Integer((*truth).into()),
            Expression::Float(value) => Value::Float(*value),
            Expression::None | Expression::Text(_) | Expression::Symbol(_) => Value::NOTHING,
            Expression::List(items) | Expression::Tuple(items) => Value::List(self.evaluate_all(frame, items)?.into()),
            Expression::Unary(operator, operand) => match (operator, self.evaluate(frame, operand)?) {
                (_, Value::Unknown) => Value::Unknown,
                (UnaryOperator::Negate, value) => arithmetic(BinaryOperator::Multiply, &value, &Value::Integer(-1))?,
                (UnaryOperator::Not, value) => Value::Integer((value.number()? == 0.0).into()),
                (UnaryOperator::Invert, value) => Value::Integer(!value.integer()?),
            },
            Expression::Binary(operator, sides) => {
                arithmetic(*operator, &self.evaluate(frame, &sides[0])?, &self.evaluate(frame, &sides[1])?)?
            }
            Expression::Index(parts) => {
                let (items, at) =
                    (self.evaluate(frame, &parts[0])?.list()?, self.evaluate(frame, &parts[1])?.integer()?);
                items.get(at as usize).map_or_else(|| invalid(format!("there is no item {at}")), |it| Ok(it.clone()))?
            }
            Expression::Call(call) if call.function().is_some() => self.call(frame, call)?,
            Expression::Call(call) => match call.operation() {
                Some(operation) => self.operate(frame, call, operation, target)?,
                None => self.scalar_call(frame, call)?,
            },
            // The front end leaves this where it has said that it cannot tell.
            Expression::Ellipsis => Value::Unknown,
            other => return unsupported(format!("`{other}`")),
        })
    }

    pub(super) fn evaluate_all(&self, frame: &mut Frame<'p>, expressions: &'p [Expression]) -> Result<Vec<Value>> {
        expressions.iter().map(|it| self.evaluate(frame, it)).collect()
    }

    /// What is negative counts as nothing.
    pub(super) fn extents(&self, frame: &mut Frame<'p>, expressions: &'p [Expression]) -> Result<Vec<usize>> {
        expressions.iter().map(|it| Ok(self.evaluate(frame, it)?.integer()?.max(0) as usize)).collect()
    }

    fn scalar_call(&self, frame: &mut Frame<'p>, call: &'p Call) -> Result<Value> {
        let name = match &call.callee {
            Callee::Builtin(name) | Callee::Other(name) | Callee::Function(name) => &name[..],
        };
        Ok(match (name, &call.arguments[..]) {
            ("func_attr", _) => Value::NOTHING,
            ("const" | "cast", [value, rest @ ..]) => self
                .evaluate(frame, value)?
                .converted(data_type(rest.first().or(keyword(&call.keywords, "target_type")))?),
            ("min" | "max" | "tile.min" | "tile.max", [a, b]) => {
                let (a, b) = (self.evaluate(frame, a)?, self.evaluate(frame, b)?);
                match arithmetic(BinaryOperator::Less, &a, &b)? {
                    Value::Integer(is_less) if (is_less == 1) == name.ends_with("min") => a,
                    Value::Integer(_) => b,
                    unknown => unknown,
                }
            }
            ("abs", [value]) => match self.evaluate(frame, value)? {
                Value::Integer(value) => Value::Integer(value.wrapping_abs()),
                other => Value::Float(other.number()?.abs()),
            },
            ("float", [Expression::Text(text)]) => {
                Value::Float(text.parse().or_else(|_| invalid(format!("`{text}` is no number")))?)
            }
            _ => return unsupported(format!("the operation `{}`", call.callee)),
        })
    }
}
