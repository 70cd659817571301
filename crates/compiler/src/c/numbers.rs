//! Elements in C. A float of any width is computed as `float` and an integer as `int64_t`; storing rounds or wraps.

use tilescope_ir::DataType;
use tilescope_ir::operations::{Binary, Unary};
use tilescope_semantics::{Rounding, bounds};

use super::term::Term;
use crate::refusal::{Result, refuse};

/// How it lies in memory.
pub(super) fn stored(of: DataType) -> String {
    match of {
        DataType::Fp32 => "float".into(),
        DataType::Fp16 | DataType::Bf16 => format!("ts_{}", of.as_str().to_lowercase()),
        _ => format!("{}int{}_t", if of.is_unsigned() { "u" } else { "" }, of.bits()),
    }
}

pub(super) fn computed(of: DataType) -> &'static str {
    if of.is_float() { "float" } else { "int64_t" }
}

pub(super) fn real(value: f64) -> String {
    match value {
        _ if value.is_nan() => "NAN".into(),
        _ if value.is_infinite() => format!("{}INFINITY", if value < 0.0 { "-" } else { "" }),
        _ => format!("{value:?}"),
    }
}

/// An expression, and the type whose values it has.
#[derive(Clone)]
pub(super) struct Number {
    pub code: Term,
    pub data_type: DataType,
}

impl Number {
    pub fn new(code: impl Into<String>, data_type: DataType) -> Number {
        Number { code: Term(code.into()), data_type }
    }

    pub fn read(place: &str, data_type: DataType) -> Number {
        let code = match data_type {
            DataType::Fp32 => place.into(),
            _ if data_type.is_float() => format!("{}_value({place})", stored(data_type)),
            _ => format!("(int64_t){place}"),
        };
        Number::new(code, data_type)
    }

    /// What to assign to an element of that type.
    pub fn encoded(&self, to: DataType, rounding: Rounding) -> String {
        let (code, mode) = (&self.code, format!("TS_{}", format!("{rounding:?}").to_uppercase()));
        let is_short = to.is_float() && to != DataType::Fp32;
        match (self.data_type.is_float(), to.is_float(), rounding) {
            (true, false, _) => {
                let (least, greatest) = bounds(to);
                format!("ts_saturate({code}, {mode}, {}, {greatest})", Term::from(least))
            }
            (true, _, Rounding::Even | Rounding::Away) if is_short => format!("{}_nearest({code}, {mode})", stored(to)),
            _ if is_short => format!("{0}_nearest({0}_round({code}, {mode}), TS_EVEN)", stored(to)),
            (false, true, Rounding::Even) => format!("(float){}", code.operand()),
            (false, true, _) => format!("ts_fp32_round({code}, {mode})"),
            (true, true, _) => code.to_string(),
            (false, false, _) => format!("({}){}", stored(to), code.operand()),
        }
    }

    pub fn cast(self, to: DataType, rounding: Rounding) -> Number {
        if self.data_type == to { self } else { self.rounded(to, rounding) }
    }

    /// As if it had been stored and read again.
    pub fn rounded(&self, to: DataType, rounding: Rounding) -> Number {
        Number::read(&self.encoded(to, rounding), to)
    }

    pub fn map(self, function: Unary) -> Result<Number> {
        use Unary::*;
        let (x, is_float) = (&self.code, self.data_type.is_float());
        let code = match function {
            Negate => format!("-{}", x.operand()),
            Absolute => format!("{}({x})", if is_float { "fabsf" } else { "ts_abs" }),
            Relu => format!("{}({x})", if is_float { "ts_relu" } else { "ts_positive" }),
            Not if is_float => return refuse("a bitwise operation needs integers"),
            Not => format!("~{}", x.operand()),
            _ if !is_float => return self.cast(DataType::Fp32, Rounding::Even).map(function),
            Exp => format!("ts_exp({x})"),
            Log => format!("logf({x})"),
            Sin => format!("sinf({x})"),
            Cos => format!("cosf({x})"),
            Sqrt => format!("sqrtf({x})"),
            Rsqrt => format!("1.0f / sqrtf({x})"),
            Reciprocal => format!("1.0f / {}", x.operand()),
        };
        Ok(Number::new(code, self.data_type))
    }

    /// Both in the type of the result.
    pub fn aligned(self, other: Number) -> [Number; 2] {
        let common = self.data_type.promoted(other.data_type);
        [self, other].map(|it| it.cast(common, Rounding::Even))
    }

    pub fn zip(self, function: Binary, other: Number) -> Result<Number> {
        use Binary::*;
        let [Number { code: a, data_type }, Number { code: b, .. }] = self.aligned(other);
        let (infix, called) =
            (|sign| format!("{} {sign} {}", a.operand(), b.operand()), |name| format!("{name}({a}, {b})"));
        let code = match (function, data_type.is_float()) {
            (Add, _) => infix("+"),
            (Subtract, _) => infix("-"),
            (Multiply, _) => infix("*"),
            (Second, _) => b.to_string(),
            (Divide, true) => infix("/"),
            (Fmod, true) => called("fmodf"),
            (Maximum, true) => called("ts_greater"),
            (Minimum, true) => called("ts_lesser"),
            (Leak, true) => called("ts_leak"),
            (ExpOfDifference, true) => format!("ts_exp({})", infix("-")),
            (_, true) => return refuse("a bitwise operation needs integers"),
            (ExpOfDifference, false) => return refuse("`exp` needs floats"),
            (Divide, false) => called("ts_quotient"),
            (Fmod, false) => called("ts_remainder"),
            (Maximum, false) => called("ts_max"),
            (Minimum, false) => called("ts_min"),
            (Leak, false) => called("ts_leak_integer"),
            (And, false) => infix("&"),
            (Or, false) => infix("|"),
            (Xor, false) => infix("^"),
            (ShiftLeft, false) => called("ts_shift_left"),
            (ShiftRight, false) => called("ts_shift_right"),
        };
        Ok(Number::new(code, data_type))
    }
}
