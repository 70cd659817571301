//! How each type rounds, wraps and lies in bytes.

use half::{bf16, f16};
use tilescope_simd::convert;
use tilescope_syntax::DataType;

/// Every float type fits an `f32`. A `UINT64` keeps its bits.
#[derive(Clone, Debug)]
pub enum Elements {
    Floats(Vec<f32>),
    Integers(Vec<i64>),
    /// A dry run has none.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Even,
    Away,
    Floor,
    Ceiling,
    Truncate,
    Odd,
}

/// What a float type can hold.
#[derive(Clone, Copy)]
pub struct FloatFormat {
    /// Binary digits after the point.
    pub digits: i64,
    pub least_exponent: i64,
    pub greatest: f64,
    /// What a value becomes that rounds past the greatest.
    pub overflow: f64,
}

impl FloatFormat {
    pub fn of(data_type: DataType) -> FloatFormat {
        let (digits, least_exponent, greatest, overflow) = match data_type {
            DataType::Fp16 => (10, -14, f16::MAX.to_f64(), f64::INFINITY),
            DataType::Bf16 => (7, -126, bf16::MAX.to_f64(), f64::INFINITY),
            DataType::Fp8E4m3 => (3, -6, 448.0, f64::NAN),
            DataType::Fp8E5m2 => (2, -14, 57_344.0, f64::INFINITY),
            DataType::Fp8E8m0 => (0, -127, 2_f64.powi(127), f64::NAN),
            DataType::Hf8 => (3, -22, 32_768.0, f64::INFINITY),
            DataType::Fp4 => (1, 0, 6.0, 6.0),
            _ => (23, -126, f32::MAX.into(), f64::INFINITY),
        };
        FloatFormat { digits, least_exponent, greatest, overflow }
    }
}

/// HF8 spends more bits on the exponent the further that is from 0.
fn hf8_digits(exponent: i64) -> i64 {
    match exponent.abs() {
        0..=3 => 3,
        4..=7 => 2,
        8..=15 => 1,
        _ => 0,
    }
}

fn hf8_size(bits: u8) -> f32 {
    let (exponent_bits, digits) = match bits {
        0x6F => return f32::INFINITY,
        0 => return 0.0,
        1..0x08 => return 2_f32.powi(i32::from(bits) - 23),
        0x08..0x10 => (0, 3),
        0x10..0x20 => (1, 3),
        0x20..0x40 => (2, 3),
        0x40..0x60 => (3, 2),
        _ => (4, 1),
    };
    let mantissa = 1.0 + f32::from(bits % (1 << digits)) / f32::from(1_u8 << digits);
    if exponent_bits == 0 {
        return mantissa;
    }
    // The field is a sign, and then a size whose leading 1 is not stored.
    let field = i32::from(bits >> digits) % (1 << exponent_bits);
    let leading = 1 << (exponent_bits - 1);
    let size = leading + field % leading;
    mantissa * 2_f32.powi(if field >= leading { -size } else { size })
}

/// The value of a float of 8 or 4 bits.
pub fn small_float(bits: u8, of: DataType) -> f32 {
    let sign_bit = if of == DataType::Fp4 { 0x08 } else { 0x80 };
    let unsigned = bits % sign_bit;
    let size = match (of, unsigned) {
        (DataType::Fp8E8m0, _) if bits == 0xFF => return f32::NAN,
        (DataType::Fp8E8m0, _) => return 2_f64.powi(i32::from(bits) - 127) as f32,
        (DataType::Hf8, 0) if bits != 0 => return f32::NAN,
        (DataType::Hf8, _) => hf8_size(unsigned),
        (DataType::Fp8E5m2, _) => f16::from_bits(u16::from(unsigned) << 8).to_f32(),
        (DataType::Fp8E4m3, 0x7F) => f32::NAN,
        _ => {
            let format = FloatFormat::of(of);
            let (exponent, fraction) = (i64::from(unsigned >> format.digits), unsigned % (1 << format.digits));
            let units = fraction + if exponent > 0 { 1 << format.digits } else { 0 };
            f32::from(units) * 2_f32.powi((exponent.max(1) - 1 + format.least_exponent - format.digits) as i32)
        }
    };
    if bits & sign_bit == 0 { size } else { -size }
}

/// The numbers of a float of 8 or 4 bits in order, each with its bits. And the bits of its NaN, or 0 if it has none.
pub fn small_float_table(of: DataType) -> (Vec<(f32, u8)>, u8) {
    let codes = 0..=(u8::MAX >> (8 - of.bits()));
    let mut table: Vec<(f32, u8)> = codes.map(|bits| (small_float(bits, of), bits)).collect();
    let nan = table.iter().find(|(value, _)| value.is_nan()).map_or(0, |(_, bits)| *bits);
    table.retain(|(value, _)| !value.is_nan());
    table.sort_by(|a, b| a.0.total_cmp(&b.0));
    (table, nan)
}

/// The bits of each value, once it is rounded to a float of 8 or 4 bits.
fn small_float_bits(values: &[f32], to: DataType) -> Vec<u8> {
    let (table, nan) = small_float_table(to);
    let bits_of = |value: f32| {
        let rounded = Rounding::Even.to_float(value.into(), to);
        // A type with no -0 or no 0 gives the next value above.
        let position = table.partition_point(|(known, _)| known.total_cmp(&rounded).is_lt());
        if rounded.is_nan() { nan } else { table[position.min(table.len() - 1)].1 }
    };
    values.iter().map(|value| bits_of(*value)).collect()
}

impl Rounding {
    pub fn whole(self, value: f64) -> f64 {
        match self {
            Rounding::Even => value.round_ties_even(),
            Rounding::Away => value.round(),
            Rounding::Floor => value.floor(),
            Rounding::Ceiling => value.ceil(),
            Rounding::Odd if value.fract() != 0.0 && value.trunc() % 2.0 == 0.0 => value.trunc() + value.signum(),
            Rounding::Truncate | Rounding::Odd => value.trunc(),
        }
    }

    pub fn to_float(self, value: f64, to: DataType) -> f32 {
        let format = FloatFormat::of(to);
        if !value.is_finite() {
            return if value.is_nan() { f32::NAN } else { format.overflow.copysign(value) as f32 };
        }
        let exponent = ((value.to_bits() >> 52 & 0x7FF) as i64 - 1023).max(format.least_exponent);
        let digits = if to == DataType::Hf8 { hf8_digits(exponent) } else { format.digits };
        let unit = f64::from_bits(((exponent - digits + 1023) as u64) << 52);
        let rounded = self.whole(value / unit) * unit;
        if rounded.abs() <= format.greatest {
            return rounded as f32;
        }
        let stays_finite = match self {
            Rounding::Even | Rounding::Away => false,
            Rounding::Floor => value > 0.0,
            Rounding::Ceiling => value < 0.0,
            Rounding::Truncate | Rounding::Odd => true,
        };
        (if stays_finite { format.greatest } else { format.overflow }).copysign(value) as f32
    }

    /// The device saturates at 32 bits or more. To a narrower type it keeps the low bits of that.
    pub fn to_integer(self, value: f64, to: DataType) -> i64 {
        let (least, greatest) = bounds(if to.bits() < 32 { DataType::Int32 } else { to });
        wrap((self.whole(value) as i64).clamp(least, greatest), to)
    }
}

pub fn wrap(value: i64, to: DataType) -> i64 {
    let spare = 64 - to.bits();
    if to.is_unsigned() { ((value as u64) << spare >> spare) as i64 } else { value << spare >> spare }
}

/// An integer type's least and greatest.
pub fn bounds(of: DataType) -> (i64, i64) {
    let greatest = (u64::MAX >> (64 - of.bits() + u64::from(!of.is_unsigned()))).min(i64::MAX as u64) as i64;
    (if of.is_unsigned() { 0 } else { -greatest - 1 }, greatest)
}

/// The bytes of so many elements.
pub fn byte_count(elements: usize, of: DataType) -> usize {
    if of.bits() < 8 { elements.div_ceil(2) } else { elements.saturating_mul(of.bytes()) }
}

impl Elements {
    /// Of two 4-bit elements, the first is in the low half of their byte.
    pub fn decode(bytes: &[u8], of: DataType) -> Elements {
        let halves: Vec<u8>;
        let bytes = if of.bits() < 8 {
            halves = bytes.iter().flat_map(|byte| [byte & 0x0F, byte >> 4]).collect();
            &halves
        } else {
            bytes
        };
        match of {
            DataType::Fp32 => Elements::Floats(convert::from_f32(bytes)),
            DataType::Bf16 => Elements::Floats(convert::from_bf16(bytes)),
            DataType::Fp16 => Elements::Floats(convert::from_f16(bytes)),
            _ if of.is_float() && bytes.len() > 256 => {
                let table: [f32; 256] = std::array::from_fn(|bits| small_float(bits as u8, of));
                Elements::Floats(bytes.iter().map(|bits| table[usize::from(*bits)]).collect())
            }
            _ if of.is_float() => Elements::Floats(bytes.iter().map(|bits| small_float(*bits, of)).collect()),
            _ if of.bits() < 8 => Elements::Integers(bytes.iter().map(|bits| wrap((*bits).into(), of)).collect()),
            _ => Elements::Integers(convert::from_integers(bytes, of.bytes(), of.is_unsigned())),
        }
    }

    /// Floats round to even, and integers wrap.
    pub fn encode(&self, to: DataType) -> Vec<u8> {
        let bytes = match (self, to) {
            (Elements::Unknown, _) => Vec::new(),
            (Elements::Floats(values), DataType::Fp32) => convert::to_f32(values),
            (Elements::Floats(values), DataType::Bf16) => convert::to_bf16(values, true),
            (Elements::Floats(values), DataType::Fp16) => convert::to_f16(values),
            (Elements::Floats(values), _) if to.is_float() => small_float_bits(values, to),
            (Elements::Integers(values), _) if !to.is_float() => convert::to_integers(values, to.bytes()),
            _ => return self.cast(to, Rounding::Even).encode(to),
        };
        if to.bits() >= 8 {
            return bytes;
        }
        bytes.chunks(2).map(|pair| (pair[0] & 0x0F) | pair.get(1).map_or(0, |high| high << 4)).collect()
    }

    pub fn cast(&self, to: DataType, rounding: Rounding) -> Elements {
        match self {
            Elements::Floats(_) if to == DataType::Fp32 => self.clone(),
            Elements::Floats(values) if to == DataType::Bf16 && matches!(rounding, Rounding::Even | Rounding::Away) => {
                Elements::Floats(convert::from_bf16(&convert::to_bf16(values, rounding == Rounding::Even)))
            }
            Elements::Floats(values) if to == DataType::Fp16 && rounding == Rounding::Even => {
                Elements::Floats(convert::from_f16(&convert::to_f16(values)))
            }
            Elements::Integers(values) if to == DataType::Fp32 && rounding == Rounding::Even => {
                Elements::Floats(values.iter().map(|&value| value as f32).collect())
            }
            Elements::Floats(values) if to.is_float() => {
                Elements::Floats(values.iter().map(|&value| rounding.to_float(value.into(), to)).collect())
            }
            Elements::Floats(values) => {
                Elements::Integers(values.iter().map(|&value| rounding.to_integer(value.into(), to)).collect())
            }
            Elements::Integers(values) if to.is_float() => {
                Elements::Floats(values.iter().map(|&value| rounding.to_float(odd_double(value), to)).collect())
            }
            Elements::Integers(values) => Elements::Integers(values.iter().map(|&value| wrap(value, to)).collect()),
            Elements::Unknown => Elements::Unknown,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Elements::Floats(values) => values.len(),
            Elements::Integers(values) => values.len(),
            Elements::Unknown => 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, position: usize) -> f64 {
        match self {
            Elements::Floats(values) => values[position].into(),
            Elements::Integers(values) => values[position] as f64,
            Elements::Unknown => f64::NAN,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = f64> {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The elements at these positions. Where there is none, the content is undefined: a NaN, or all bits set.
    pub fn picked(&self, positions: impl IntoIterator<Item = Option<usize>>) -> Elements {
        let positions = positions.into_iter();
        match self {
            Elements::Floats(values) => {
                Elements::Floats(positions.map(|position| position.map_or(f32::NAN, |at| values[at])).collect())
            }
            Elements::Integers(values) => {
                Elements::Integers(positions.map(|position| position.map_or(-1, |at| values[at])).collect())
            }
            Elements::Unknown => Elements::Unknown,
        }
    }

    /// These, and then `other`.
    pub fn followed_by(&self, other: &Elements) -> Elements {
        match (self, other) {
            (Elements::Unknown, _) | (_, Elements::Unknown) => Elements::Unknown,
            (Elements::Integers(first), Elements::Integers(second)) => {
                Elements::Integers([&first[..], second].concat())
            }
            (Elements::Floats(first), Elements::Floats(second)) => Elements::Floats([&first[..], second].concat()),
            _ => Elements::Floats(self.iter().chain(other.iter()).map(|value| value as f32).collect()),
        }
    }
}

/// An integer that a double cannot hold is rounded to odd, so that a second rounding gives what a single one would.
pub fn odd_double(value: i64) -> f64 {
    const DROPPED: i64 = (1 << 11) - 1;
    let is_exact = value.unsigned_abs() >> 53 == 0;
    (if is_exact { value } else { (value | ((value & DROPPED) + DROPPED)) & !DROPPED }) as f64
}
