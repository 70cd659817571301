//! Scalar expressions. They have no effect, so they nest, and their constructors fold what is constant.

use std::ops::{Add, Mul, Sub};
use tilescope_syntax::literals;

use tilescope_syntax::DataType;

use crate::data::numbers::{Rounding, odd_double, wrap};

/// A value of one function: a parameter, a result, a loop's counter or a carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(pub u32);

impl ValueId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Also a truth, and a task's id.
    Integer(i64),
    Float(f64),
}

impl Number {
    pub fn as_f64(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    pub fn is_true(self) -> bool {
        self.as_f64() != 0.0
    }

    /// A float is cut towards zero as it becomes an integer, and an integer wraps.
    pub fn converted(self, to: DataType) -> Number {
        match self {
            Number::Integer(value) if to.is_float() => {
                Number::Float(Rounding::Even.to_float(odd_double(value), to).into())
            }
            Number::Float(value) if to.is_float() => Number::Float(Rounding::Even.to_float(value, to).into()),
            Number::Integer(value) => Number::Integer(wrap(value, to)),
            Number::Float(value) => Number::Integer(wrap(value as i64, to)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarUnary {
    Negate,
    Not,
    Invert,
    Absolute,
    Cast(DataType),
}

impl ScalarUnary {
    pub fn apply(self, operand: Number) -> Option<Number> {
        Some(match (self, operand) {
            (ScalarUnary::Cast(to), _) => operand.converted(to),
            (ScalarUnary::Not, _) => Number::Integer((!operand.is_true()).into()),
            (ScalarUnary::Negate, Number::Integer(value)) => Number::Integer(value.wrapping_neg()),
            (ScalarUnary::Negate, Number::Float(value)) => Number::Float(-value),
            (ScalarUnary::Absolute, Number::Integer(value)) => Number::Integer(value.wrapping_abs()),
            (ScalarUnary::Absolute, Number::Float(value)) => Number::Float(value.abs()),
            (ScalarUnary::Invert, Number::Integer(value)) => Number::Integer(!value),
            (ScalarUnary::Invert, Number::Float(_)) => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarOp {
    Add,
    Subtract,
    Multiply,
    /// What `/` and `//` do on the device. Integers are cut towards zero, and floats are not rounded to whole numbers.
    Divide,
    /// What `%` does on the device. It has the sign of the dividend.
    Remainder,
    /// What `//` does where PyPTO folds it as it compiles, and on the host.
    FloorDivide,
    FloorModulo,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Min,
    Max,
}

impl ScalarOp {
    pub fn gives_truth(self) -> bool {
        use ScalarOp::*;
        matches!(self, And | Or | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }

    /// `None` if it has no value, as after a division by zero.
    pub fn apply(self, left: Number, right: Number) -> Option<Number> {
        match (left, right) {
            (Number::Integer(a), Number::Integer(b)) => self.on_integers(a, b).map(Number::Integer),
            _ => self.on_floats(left.as_f64(), right.as_f64()),
        }
    }

    fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        use ScalarOp::*;
        if b == 0 && matches!(self, Divide | Remainder | FloorDivide | FloorModulo) {
            return None;
        }
        let floor = || a.wrapping_div(b) - i64::from(a.wrapping_rem(b) != 0 && (a < 0) != (b < 0));
        Some(match self {
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Multiply => a.wrapping_mul(b),
            Divide => a.wrapping_div(b),
            Remainder => a.wrapping_rem(b),
            FloorDivide => floor(),
            FloorModulo => a.wrapping_sub(floor().wrapping_mul(b)),
            Power => a.wrapping_pow(b.try_into().ok()?),
            ShiftLeft => a.unbounded_shl(b as u32),
            ShiftRight => a.unbounded_shr(b as u32),
            BitAnd => a & b,
            BitOr => a | b,
            BitXor => a ^ b,
            And => (a != 0 && b != 0).into(),
            Or => (a != 0 || b != 0).into(),
            Equal => (a == b).into(),
            NotEqual => (a != b).into(),
            Less => (a < b).into(),
            LessOrEqual => (a <= b).into(),
            Greater => (a > b).into(),
            GreaterOrEqual => (a >= b).into(),
            Min => a.min(b),
            Max => a.max(b),
        })
    }

    fn on_floats(self, a: f64, b: f64) -> Option<Number> {
        use ScalarOp::*;
        let truth = |holds: bool| Some(Number::Integer(holds.into()));
        Some(Number::Float(match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Remainder => a % b,
            FloorDivide => literals::float_floor_divide(a, b),
            FloorModulo => literals::float_modulo(a, b),
            Power => a.powf(b),
            Min | Max if a.is_nan() || b.is_nan() => f64::NAN,
            Min => a.min(b),
            Max => a.max(b),
            And => return truth(a != 0.0 && b != 0.0),
            Or => return truth(a != 0.0 || b != 0.0),
            Equal => return truth(a == b),
            // The device's comparison is false where either side is a NaN.
            NotEqual => return truth(a.partial_cmp(&b).is_some_and(|order| order.is_ne())),
            Less => return truth(a < b),
            LessOrEqual => return truth(a <= b),
            Greater => return truth(a > b),
            GreaterOrEqual => return truth(a >= b),
            ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor => return None,
        }))
    }
}

/// An operand. A tensor or a tile is always a bare [`Expr::Value`].
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Integer(i64),
    Float(f64),
    Bool(bool),
    Value(ValueId),
    Unary(ScalarUnary, Box<Expr>),
    Binary(ScalarOp, Box<[Expr; 2]>),
    /// Only running the user's file, or the kernel, would tell.
    Unknown,
    /// What a loop or a branch hands on for a name that this way through it does not set.
    Unset,
}

impl From<i64> for Expr {
    fn from(value: i64) -> Expr {
        Expr::Integer(value)
    }
}

impl From<ValueId> for Expr {
    fn from(value: ValueId) -> Expr {
        Expr::Value(value)
    }
}

impl From<Number> for Expr {
    fn from(number: Number) -> Expr {
        match number {
            Number::Integer(value) => Expr::Integer(value),
            Number::Float(value) => Expr::Float(value),
        }
    }
}

impl Expr {
    pub const ZERO: Expr = Expr::Integer(0);
    pub const ONE: Expr = Expr::Integer(1);

    pub fn of_count(count: usize) -> Expr {
        Expr::Integer(i64::try_from(count).unwrap_or(i64::MAX))
    }

    /// Its value, if that is a constant.
    pub fn number(&self) -> Option<Number> {
        match self {
            Expr::Integer(value) => Some(Number::Integer(*value)),
            Expr::Float(value) => Some(Number::Float(*value)),
            Expr::Bool(truth) => Some(Number::Integer((*truth).into())),
            // A cast of a constant is kept for the sake of its type.
            Expr::Unary(cast @ ScalarUnary::Cast(_), operand) => cast.apply(operand.number()?),
            _ => None,
        }
    }

    #[inline]
    pub fn known(&self) -> Option<i64> {
        if let Expr::Integer(value) = self {
            return Some(*value);
        }
        match self.number()? {
            Number::Integer(value) => Some(value),
            Number::Float(_) => None,
        }
    }

    /// A constant that is not negative.
    pub fn count(&self) -> Option<usize> {
        self.known()?.try_into().ok()
    }

    pub fn is(&self, value: i64) -> bool {
        self.known() == Some(value)
    }

    pub fn as_value(&self) -> Option<ValueId> {
        if let Expr::Value(value) = self { Some(*value) } else { None }
    }

    /// Whether the two are certain to be equal.
    pub fn is_same(&self, other: &Expr) -> bool {
        self == other && *self != Expr::Unknown
    }

    /// Whether the two are certain to differ.
    pub fn differs(&self, other: &Expr) -> bool {
        self.known().zip(other.known()).is_some_and(|(own, other)| own != other)
    }

    /// Whether it is certain to be the greater.
    pub fn exceeds(&self, other: &Expr) -> bool {
        self.known().zip(other.known()).is_some_and(|(own, other)| own > other)
    }

    pub fn unary(operator: ScalarUnary, operand: Expr) -> Expr {
        let folded = operand.number().and_then(|number| operator.apply(number));
        match (operator, folded) {
            _ if operand == Expr::Unknown => Expr::Unknown,
            (ScalarUnary::Cast(_), None) if matches!(operand, Expr::Unary(inner, _) if inner == operator) => operand,
            (ScalarUnary::Not, Some(truth)) => Expr::Bool(truth.is_true()),
            (ScalarUnary::Cast(DataType::Index | DataType::Fp32), Some(number)) => number.into(),
            (ScalarUnary::Cast(_), Some(number)) => Expr::Unary(operator, Box::new(number.into())),
            (_, Some(number)) => number.into(),
            (_, None) => Expr::Unary(operator, Box::new(operand)),
        }
    }

    pub fn binary(operator: ScalarOp, left: Expr, right: Expr) -> Expr {
        use ScalarOp::*;
        if let Some(number) = left.number().zip(right.number()).and_then(|(a, b)| operator.apply(a, b)) {
            return if operator.gives_truth() { Expr::Bool(number.is_true()) } else { number.into() };
        }
        match (operator, &left, &right) {
            (And, Expr::Bool(false), _) | (And, _, Expr::Bool(false)) => Expr::Bool(false),
            (Or, Expr::Bool(true), _) | (Or, _, Expr::Bool(true)) => Expr::Bool(true),
            (_, Expr::Unknown, _) | (_, _, Expr::Unknown) => Expr::Unknown,
            (Add | Subtract, _, Expr::Integer(0)) | (Multiply | Divide, _, Expr::Integer(1)) => left,
            (Add, Expr::Integer(0), _) | (Multiply, Expr::Integer(1), _) => right,
            (Min | Max, ..) if left == right => left,
            _ => Expr::Binary(operator, Box::new([left, right])),
        }
    }

    pub fn cast(self, to: DataType) -> Expr {
        Expr::unary(ScalarUnary::Cast(to), self)
    }

    pub fn min(self, other: impl Into<Expr>) -> Expr {
        Expr::binary(ScalarOp::Min, self, other.into())
    }

    pub fn max(self, other: impl Into<Expr>) -> Expr {
        Expr::binary(ScalarOp::Max, self, other.into())
    }

    pub fn quotient(self, divisor: impl Into<Expr>) -> Expr {
        Expr::binary(ScalarOp::Divide, self, divisor.into())
    }

    pub fn remainder(self, divisor: impl Into<Expr>) -> Expr {
        Expr::binary(ScalarOp::Remainder, self, divisor.into())
    }

    /// For a dividend that is not negative.
    pub fn div_ceil(self, divisor: i64) -> Expr {
        (self + (divisor.max(1) - 1)).quotient(divisor.max(1))
    }

    /// Where an index lies in a shape, counted row by row.
    pub fn position_in(shape: &[Expr], index: &[Expr]) -> Expr {
        let mut position = Expr::ZERO;
        for (extent, index) in shape.iter().zip(index) {
            position = if position.is(0) { index.clone() } else { position * extent.clone() + index.clone() };
        }
        position
    }

    /// It saturates, so that a shape which is too large is refused and does not wrap to a small one.
    pub fn product<'a>(factors: impl IntoIterator<Item = &'a Expr>) -> Expr {
        let mut product = Expr::ONE;
        for factor in factors {
            product = match product.known().zip(factor.known()) {
                Some((a, b)) => Expr::Integer(a.saturating_mul(b)),
                None => product * factor.clone(),
            };
        }
        product
    }

    pub fn for_each_value(&self, visit: &mut dyn FnMut(ValueId)) {
        match self {
            Expr::Value(value) => visit(*value),
            Expr::Unary(_, operand) => operand.for_each_value(visit),
            Expr::Binary(_, sides) => sides.iter().for_each(|side| side.for_each_value(visit)),
            _ => {}
        }
    }

    pub fn values(&self) -> Vec<ValueId> {
        let mut values = Vec::new();
        self.for_each_value(&mut |value| values.push(value));
        values
    }

    /// With each value that `replacement` knows put in, and folded again.
    pub fn substituted(&self, replacement: &dyn Fn(ValueId) -> Option<Expr>) -> Expr {
        match self {
            Expr::Value(value) => replacement(*value).unwrap_or(Expr::Value(*value)),
            Expr::Unary(operator, operand) => Expr::unary(*operator, operand.substituted(replacement)),
            Expr::Binary(operator, sides) => {
                Expr::binary(*operator, sides[0].substituted(replacement), sides[1].substituted(replacement))
            }
            constant => constant.clone(),
        }
    }

    /// `None` if `value_of` does not know a value that it needs, or if the arithmetic has no result.
    pub fn evaluate(&self, value_of: &impl Fn(ValueId) -> Option<Number>) -> Option<Number> {
        match self {
            Expr::Value(value) => value_of(*value),
            Expr::Unary(operator, operand) => operator.apply(operand.evaluate(value_of)?),
            Expr::Binary(operator, sides) => operator.apply(sides[0].evaluate(value_of)?, sides[1].evaluate(value_of)?),
            constant => constant.number(),
        }
    }
}

macro_rules! arithmetic {
    ($($name:ident, $method:ident, $operator:ident;)*) => {$(
        impl<Right: Into<Expr>> $name<Right> for Expr {
            type Output = Expr;

            fn $method(self, right: Right) -> Expr {
                Expr::binary(ScalarOp::$operator, self, right.into())
            }
        }
    )*};
}

arithmetic! {
    Add, add, Add;
    Sub, sub, Subtract;
    Mul, mul, Multiply;
}

/// An integer expression as a sum of multiples of terms. It shows that `(i + 1) * 8 - i * 8` is 8.
#[derive(Clone, Debug, Default)]
pub struct Affine {
    constant: i64,
    terms: Vec<(Expr, i64)>,
}

fn is_integer_arithmetic(expression: &Expr) -> bool {
    let Expr::Binary(ScalarOp::Add | ScalarOp::Subtract | ScalarOp::Multiply, sides) = expression else { return false };
    sides.iter().all(|side| side.number().is_none() || side.known().is_some())
}

impl Affine {
    /// A longer sum counts as one term, so that sums of sums do not grow without end.
    const MAX_TERMS: usize = 16;

    /// `definition` gives the form of a value that is itself such a sum.
    pub fn of<'a>(expression: &Expr, definition: &impl Fn(ValueId) -> Option<&'a Affine>) -> Option<Affine> {
        let mut sum = Affine::default();
        sum.add(expression, 1, definition)?;
        sum.terms.retain(|(_, factor)| *factor != 0);
        (sum.terms.len() <= Affine::MAX_TERMS).then_some(sum)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    fn add_term(&mut self, term: &Expr, factor: i64) -> Option<()> {
        match self.terms.iter_mut().find(|(known, _)| known == term) {
            Some((_, sum)) => *sum = sum.checked_add(factor)?,
            None => self.terms.push((term.clone(), factor)),
        }
        Some(())
    }

    fn add<'a>(
        &mut self,
        expression: &Expr,
        factor: i64,
        definition: &impl Fn(ValueId) -> Option<&'a Affine>,
    ) -> Option<()> {
        if let Some(value) = expression.known() {
            self.constant = self.constant.checked_add(value.checked_mul(factor)?)?;
            return Some(());
        }
        if let Some(defined) = expression.as_value().and_then(definition) {
            self.constant = self.constant.checked_add(defined.constant.checked_mul(factor)?)?;
            return defined.terms.iter().try_for_each(|(term, own)| self.add_term(term, own.checked_mul(factor)?));
        }
        match expression {
            Expr::Unknown | Expr::Unset | Expr::Float(_) => None,
            // A sum of 32-bit integers is taken not to overflow, as one of indices is.
            Expr::Unary(ScalarUnary::Cast(DataType::Int32), sum) if is_integer_arithmetic(sum) => {
                self.add(sum, factor, definition)
            }
            Expr::Binary(operator @ (ScalarOp::Add | ScalarOp::Subtract), sides) => {
                self.add(&sides[0], factor, definition)?;
                let sign = if *operator == ScalarOp::Add { 1 } else { -1 };
                self.add(&sides[1], factor.checked_mul(sign)?, definition)
            }
            Expr::Binary(ScalarOp::Multiply, sides) => match (sides[0].known(), sides[1].known()) {
                (Some(constant), _) => self.add(&sides[1], factor.checked_mul(constant)?, definition),
                (_, Some(constant)) => self.add(&sides[0], factor.checked_mul(constant)?, definition),
                _ => self.add_term(expression, factor),
            },
            _ => self.add_term(expression, factor),
        }
    }
}
