//! Arithmetic on literals, as Python does it. PyPTO hands an expression with no run-time value in it to Python.

use crate::{BinaryOperator, Expression, UnaryOperator};

impl Expression {
    /// Its value, if it is a literal number or truth.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Expression::Float(value) => Some(*value),
            Expression::Integer(value) => Some(*value as f64),
            Expression::Boolean(truth) => Some(f64::from(*truth)),
            _ => None,
        }
    }

    /// Its value, if it is an integer that depends on no name.
    pub fn constant(&self) -> Option<i64> {
        match self {
            Expression::Integer(value) => (*value).try_into().ok(),
            Expression::Boolean(truth) => Some((*truth).into()),
            Expression::Unary(UnaryOperator::Negate, operand) => operand.constant()?.checked_neg(),
            Expression::Binary(operator, sides) => {
                on_integers(*operator, sides[0].constant()?.into(), sides[1].constant()?.into())?.try_into().ok()
            }
            Expression::Call(call) if call.builtin() == Some("const") => call.arguments.first()?.constant(),
            _ => None,
        }
    }

    /// A constant that is not negative.
    pub fn count(&self) -> Option<u64> {
        self.constant()?.try_into().ok()
    }

    fn as_integer(&self) -> Option<i128> {
        match self {
            Expression::Integer(value) => Some(*value),
            Expression::Boolean(truth) => Some((*truth).into()),
            _ => None,
        }
    }
}

pub fn unary(operator: UnaryOperator, operand: &Expression) -> Option<Expression> {
    Some(match (operator, operand) {
        (UnaryOperator::Negate, Expression::Float(value)) => Expression::Float(-value),
        (UnaryOperator::Negate, _) => Expression::Integer(operand.as_integer()?.checked_neg()?),
        (UnaryOperator::Invert, _) => Expression::Integer(!operand.as_integer()?),
        (UnaryOperator::Not, _) => Expression::Boolean(operand.as_number()? == 0.0),
    })
}

/// `None` unless both are numbers and Python gives a number for them.
pub fn binary(operator: BinaryOperator, left: &Expression, right: &Expression) -> Option<Expression> {
    let (a, b) = (left.as_number()?, right.as_number()?);
    match operator {
        BinaryOperator::And => return Some(if a == 0.0 { left } else { right }.clone()),
        BinaryOperator::Or => return Some(if a == 0.0 { right } else { left }.clone()),
        BinaryOperator::Divide | BinaryOperator::FloorDivide | BinaryOperator::Modulo if b == 0.0 => return None,
        _ => {}
    }
    let gives_float = operator == BinaryOperator::Divide || (operator == BinaryOperator::Power && b < 0.0);
    let Some((a, b)) = left.as_integer().zip(right.as_integer()).filter(|_| !gives_float) else {
        return on_floats(operator, a, b);
    };
    let value = on_integers(operator, a, b)?;
    Some(if operator.gives_truth() { Expression::Boolean(value == 1) } else { Expression::Integer(value) })
}

/// Exact, and with the sign of `b`, as in Python: `1.0 % 0.1` is almost 0.1, and so `1.0 // 0.1` is 9.
pub fn float_modulo(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { remainder + b } else { remainder }
}

pub fn float_floor_divide(a: f64, b: f64) -> f64 {
    ((a - float_modulo(a, b)) / b).round()
}

fn on_floats(operator: BinaryOperator, a: f64, b: f64) -> Option<Expression> {
    use BinaryOperator::*;
    Some(match operator {
        Add => Expression::Float(a + b),
        Subtract => Expression::Float(a - b),
        Multiply => Expression::Float(a * b),
        Divide => Expression::Float(a / b),
        FloorDivide => Expression::Float(float_floor_divide(a, b)),
        Modulo => Expression::Float(float_modulo(a, b)),
        Power => Expression::Float(a.powf(b)),
        Equal => Expression::Boolean(a == b),
        NotEqual => Expression::Boolean(a != b),
        Less => Expression::Boolean(a < b),
        LessOrEqual => Expression::Boolean(a <= b),
        Greater => Expression::Boolean(a > b),
        GreaterOrEqual => Expression::Boolean(a >= b),
        _ => return None,
    })
}

/// A truth is 0 or 1.
fn on_integers(operator: BinaryOperator, a: i128, b: i128) -> Option<i128> {
    use BinaryOperator::*;
    let floor = || Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)));
    match operator {
        Add => a.checked_add(b),
        Subtract => a.checked_sub(b),
        Multiply => a.checked_mul(b),
        FloorDivide => floor(),
        Modulo => a.checked_sub(floor()?.checked_mul(b)?),
        Power => a.checked_pow(b.try_into().ok()?),
        ShiftLeft => a.checked_mul(2_i128.checked_pow(b.try_into().ok()?)?),
        ShiftRight => a.checked_shr(b.try_into().ok()?),
        BitOr => Some(a | b),
        BitXor => Some(a ^ b),
        BitAnd => Some(a & b),
        Or => Some(if a == 0 { b } else { a }),
        And => Some(if a == 0 { a } else { b }),
        Equal => Some((a == b).into()),
        NotEqual => Some((a != b).into()),
        Less => Some((a < b).into()),
        LessOrEqual => Some((a <= b).into()),
        Greater => Some((a > b).into()),
        GreaterOrEqual => Some((a >= b).into()),
        Divide | MatrixMultiply | In | NotIn | Is | IsNot => None,
    }
}
