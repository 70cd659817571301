//! Elements in C. A float of any width is computed as `float` and an integer as `int64_t`; storing rounds or wraps.

use tilescope_ir::DataType;
use tilescope_ir::data::Rounding;
use tilescope_ir::data::numbers::bounds;
use tilescope_ir::ops::{BinaryFunction, UnaryFunction};

use super::text::{integer, operand};
use crate::refusal::{Result, refuse};

/// How it lies in memory. Two elements of 4 bits share one of these.
pub(super) fn stored(of: DataType) -> String {
    match of {
        DataType::Fp32 => "float".into(),
        _ if of.is_float() || of.bits() < 8 => format!("ts_{}", of.as_str().to_lowercase()),
        _ => format!("{}int{}_t", if of.is_unsigned() { "u" } else { "" }, of.bits()),
    }
}

pub(super) fn computed(of: DataType) -> &'static str {
    if of.is_float() { "float" } else { "int64_t" }
}

/// An expression, and the type whose values it has.
#[derive(Clone)]
pub(super) struct Element {
    pub code: String,
    pub data_type: DataType,
}

impl Element {
    pub fn new(code: impl Into<String>, data_type: DataType) -> Element {
        Element { code: code.into(), data_type }
    }

    pub fn decoded(bits: &str, data_type: DataType) -> Element {
        let code = match data_type {
            DataType::Fp32 => bits.into(),
            _ if data_type.is_float() || data_type.bits() < 8 => format!("{}_value({bits})", stored(data_type)),
            _ => format!("(int64_t){bits}"),
        };
        Element::new(code, data_type)
    }

    pub fn operand(&self) -> String {
        operand(&self.code)
    }

    /// Its bits as an element of that type.
    pub fn encoded(&self, to: DataType, rounding: Rounding) -> String {
        let (code, name, mode) = (&self.code, stored(to), format!("TS_{rounding:?}").to_uppercase());
        let is_wide = !self.data_type.is_float() && self.data_type.bits() == 64;
        let code = &if is_wide && to.is_float() { format!("ts_odd_double({code})") } else { code.clone() };
        match (self.data_type.is_float(), to, rounding) {
            (true, DataType::Fp32, _) => code.clone(),
            (false, DataType::Fp32, Rounding::Even) => format!("(float){}", self.operand()),
            (false, DataType::Fp32, _) => format!("ts_fp32_of_integer({code}, {mode})"),
            // After rounding to odd, a second rounding gives what a single one would.
            (false, DataType::Fp16 | DataType::Bf16, Rounding::Even | Rounding::Away) => {
                format!("{name}_nearest(ts_fp32_of_integer({code}, TS_ODD), {mode})")
            }
            (true, DataType::Fp16 | DataType::Bf16, Rounding::Even | Rounding::Away) => {
                format!("{name}_nearest({code}, {mode})")
            }
            _ if to.is_float() => format!("{name}_nearest({name}_round({code}, {mode}), TS_EVEN)"),
            (true, ..) if to.bits() < 32 || to == DataType::Int32 => {
                format!("({name})ts_int32_of_float({code}, {mode})")
            }
            (true, ..) => {
                let (least, greatest) = bounds(to);
                format!("({name})ts_saturate({code}, {mode}, {}, {greatest})", integer(least))
            }
            (false, ..) => format!("({name}){}", self.operand()),
        }
    }

    pub fn cast(self, to: DataType, rounding: Rounding) -> Element {
        if self.data_type == to { self } else { self.rounded(to, rounding) }
    }

    /// As if it had been stored and read again.
    pub fn rounded(&self, to: DataType, rounding: Rounding) -> Element {
        Element::decoded(&self.encoded(to, rounding), to)
    }

    pub fn map(self, function: UnaryFunction) -> Result<Element> {
        use UnaryFunction::*;
        let (code, is_float) = (&self.code, self.data_type.is_float());
        let code = match function {
            Negate => format!("-{}", self.operand()),
            Absolute => format!("{}({code})", if is_float { "fabsf" } else { "ts_abs" }),
            Relu => format!("{}({code})", if is_float { "ts_relu" } else { "ts_positive" }),
            Not if is_float => return refuse("a bitwise operation needs integers"),
            Not => format!("~{}", self.operand()),
            _ if !is_float => return self.cast(DataType::Fp32, Rounding::Even).map(function),
            Exp => format!("ts_exp({code})"),
            Log => format!("logf({code})"),
            Sin => format!("sinf({code})"),
            Cos => format!("cosf({code})"),
            Sqrt => format!("sqrtf({code})"),
            Rsqrt => format!("1.0f / sqrtf({code})"),
            Reciprocal => format!("1.0f / {}", self.operand()),
        };
        Ok(Element::new(code, self.data_type))
    }

    /// Both in the type of the result.
    pub fn aligned(self, other: Element) -> [Element; 2] {
        let common = self.data_type.promoted(other.data_type);
        [self, other].map(|element| element.cast(common, Rounding::Even))
    }

    pub fn zip(self, function: BinaryFunction, other: Element) -> Result<Element> {
        use BinaryFunction::*;
        let [left, right] = self.aligned(other);
        let data_type = left.data_type;
        let infix = |sign: &str| format!("{} {sign} {}", left.operand(), right.operand());
        let called = |name: &str| format!("{name}({}, {})", left.code, right.code);
        let code = match (function, data_type.is_float()) {
            (Add, _) => infix("+"),
            (Subtract, _) => infix("-"),
            (Multiply, _) => infix("*"),
            (Second, _) => right.code.clone(),
            (Divide, true) => infix("/"),
            (Fmod, true) => called("ts_fmod"),
            (Remainder, true) => called("ts_rem"),
            (Maximum, true) => called("ts_greater"),
            (Minimum, true) => called("ts_lesser"),
            (LeakyRelu, true) => called("ts_leak"),
            (ExpOfDifference, true) => {
                format!("ts_exp({})", Element::new(infix("-"), data_type).rounded(data_type, Rounding::Even).code)
            }
            (And | Or | Xor | ShiftLeft | ShiftRight, true) => return refuse("a bitwise operation needs integers"),
            (ExpOfDifference, false) => return refuse("`exp` needs floats"),
            (Divide, false) => called("ts_quotient"),
            (Fmod, false) => called("ts_fmod_integer"),
            (Remainder, false) => called("ts_rem_integer"),
            (Maximum, false) => called("ts_max"),
            (Minimum, false) => called("ts_min"),
            (LeakyRelu, false) => called("ts_leak_integer"),
            (And, false) => infix("&"),
            (Or, false) => infix("|"),
            (Xor, false) => infix("^"),
            (ShiftLeft, false) => called("ts_shift_left"),
            (ShiftRight, false) => called("ts_shift_right"),
        };
        Ok(Element::new(code, data_type))
    }
}
