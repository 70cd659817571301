//! C's variables, and expressions over them. A *term* is an [`Expr`] whose values are these variables, so the IR's own
//! folding keeps the code short. An integer is an `int64_t`, and a float a `double`.

use tilescope_ir::{DataType, Expr, ScalarOp, ScalarUnary, ValueId};

use super::elements::stored;
use super::text::{integer, listed, operand, real};

#[derive(Default)]
pub(super) struct Variables {
    /// By the id that a term has for it: its code, and whether it is a float.
    all: Vec<(String, bool)>,
}

impl Variables {
    /// A term for any C expression that keeps its value.
    pub fn add(&mut self, code: impl Into<String>, is_float: bool) -> Expr {
        self.all.push((code.into(), is_float));
        ValueId(self.all.len() as u32 - 1).into()
    }

    pub fn is_float(&self, term: &Expr) -> bool {
        match term {
            Expr::Float(_) => true,
            Expr::Value(variable) => self.all[variable.index()].1,
            Expr::Unary(ScalarUnary::Cast(to), _) => to.is_float(),
            Expr::Unary(operator, inner) => *operator != ScalarUnary::Not && self.is_float(inner),
            Expr::Binary(operator, sides) => !operator.gives_truth() && sides.iter().any(|side| self.is_float(side)),
            Expr::Integer(_) | Expr::Bool(_) | Expr::Unknown | Expr::Unset => false,
        }
    }

    pub fn listed(&self, terms: &[Expr]) -> String {
        listed(terms.iter().map(|term| self.code(term)))
    }

    pub fn operand(&self, term: &Expr) -> String {
        operand(&self.code(term))
    }

    pub fn code(&self, term: &Expr) -> String {
        match term {
            _ if let Some(value) = term.known() => integer(value),
            Expr::Float(value) => real(*value),
            Expr::Value(variable) => self.all[variable.index()].0.clone(),
            Expr::Unary(ScalarUnary::Cast(to), inner) => self.cast(inner, *to),
            Expr::Unary(ScalarUnary::Negate, inner) => format!("-{}", self.operand(inner)),
            Expr::Unary(ScalarUnary::Not, inner) => format!("!{}", self.operand(inner)),
            Expr::Unary(ScalarUnary::Invert, inner) => format!("~{}", self.operand(inner)),
            Expr::Unary(ScalarUnary::Absolute, inner) => {
                format!("{}({})", if self.is_float(inner) { "fabs" } else { "ts_abs" }, self.code(inner))
            }
            Expr::Binary(operator, sides) => self.arithmetic(*operator, &sides[0], &sides[1]),
            // Only a way that is never taken hands on what is not set.
            Expr::Integer(_) | Expr::Bool(_) | Expr::Unknown | Expr::Unset => "0".into(),
        }
    }

    fn cast(&self, inner: &Expr, to: DataType) -> String {
        if to == DataType::Fp32 {
            return format!("(double)(float){}", self.operand(inner));
        }
        if to.is_float() {
            return format!("(double){}_round({}, TS_EVEN)", stored(to), self.code(inner));
        }
        let mut whole = self.code(inner);
        if self.is_float(inner) {
            whole = format!("ts_saturate({whole}, TS_TRUNCATE, INT64_MIN, INT64_MAX)");
        }
        match to.bits() {
            64 => whole,
            4 => format!("{}_value({whole})", stored(to)),
            _ => format!("(int64_t)({}){}", stored(to), operand(&whole)),
        }
    }

    /// Sums and products on the left of a sum need no brackets.
    fn summand(&self, term: &Expr, is_left: bool) -> String {
        match term {
            Expr::Binary(ScalarOp::Multiply, _) => self.code(term),
            Expr::Binary(ScalarOp::Add | ScalarOp::Subtract, _) if is_left => self.code(term),
            _ => self.operand(term),
        }
    }

    fn arithmetic(&self, operator: ScalarOp, left: &Expr, right: &Expr) -> String {
        use ScalarOp::*;
        let is_float = self.is_float(left) || self.is_float(right);
        let infix = |sign: &str| format!("{} {sign} {}", self.operand(left), self.operand(right));
        let called = |name: &str| format!("{name}({}, {})", self.code(left), self.code(right));
        let checked = |name: &str| format!("{name}(HERE, {}, {})", self.code(left), self.code(right));
        let is_safe_divisor = right.known().is_some_and(|divisor| divisor > 0);
        match operator {
            Add => format!("{} + {}", self.summand(left, true), self.summand(right, false)),
            Subtract => format!("{} - {}", self.summand(left, true), self.summand(right, false)),
            Multiply => infix("*"),
            Divide if is_float || is_safe_divisor => infix("/"),
            Divide => checked("ts_divide"),
            Remainder if is_float => called("fmod"),
            Remainder if is_safe_divisor => infix("%"),
            Remainder => checked("ts_rest"),
            FloorDivide if is_float => called("ts_real_floor_divide"),
            FloorDivide => checked("ts_floor_divide"),
            FloorModulo if is_float => called("ts_real_modulo"),
            FloorModulo => checked("ts_modulo"),
            Power if is_float => called("pow"),
            Power => checked("ts_power"),
            ShiftLeft => called("ts_shift_left"),
            ShiftRight => called("ts_shift_right"),
            BitAnd => infix("&"),
            BitOr => infix("|"),
            BitXor => infix("^"),
            And => infix("&&"),
            Or => infix("||"),
            Equal => infix("=="),
            NotEqual if is_float => called("islessgreater"),
            NotEqual => infix("!="),
            Less => infix("<"),
            LessOrEqual => infix("<="),
            Greater => infix(">"),
            GreaterOrEqual => infix(">="),
            Min => called(if is_float { "ts_real_min" } else { "ts_min" }),
            Max => called(if is_float { "ts_real_max" } else { "ts_max" }),
        }
    }
}

pub(super) fn less(left: &Expr, right: &Expr) -> Expr {
    if left == right { Expr::Bool(false) } else { Expr::binary(ScalarOp::Less, left.clone(), right.clone()) }
}

pub(super) fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    let open = conditions.into_iter().filter(|condition| *condition != Expr::Bool(true));
    open.reduce(|first, second| Expr::binary(ScalarOp::And, first, second)).unwrap_or(Expr::Bool(true))
}

pub(super) fn any(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    let open = conditions.into_iter().filter(|condition| *condition != Expr::Bool(false));
    open.reduce(|first, second| Expr::binary(ScalarOp::Or, first, second)).unwrap_or(Expr::Bool(false))
}

/// Whether an index lies within these extents.
pub(super) fn is_within(index: &[Expr], extents: &[Expr]) -> Expr {
    all(index.iter().zip(extents).map(|(index, extent)| less(index, extent)))
}

pub(super) fn lesser(first: &[Expr], second: &[Expr]) -> Vec<Expr> {
    first.iter().zip(second).map(|(first, second)| first.clone().min(second.clone())).collect()
}

/// Row by row.
pub(super) fn packed_strides(shape: &[Expr]) -> Vec<Expr> {
    (1..=shape.len()).map(|axis| Expr::product(&shape[axis..])).collect()
}

pub(super) fn scaled(index: &Expr, stride: &Expr) -> Expr {
    if index.is(0) || stride.is(0) { Expr::ZERO } else { index.clone() * stride.clone() }
}
