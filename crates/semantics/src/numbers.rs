//! How each type rounds, wraps and lies in bytes.

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};
use tilescope_ir::{DataType, Expression};

use crate::fault::{Result, unsupported};

/// Every float that is supported fits an `f32`. A `UINT64` keeps its bits.
#[derive(Clone, Debug)]
pub enum Elements {
    Floats(Vec<f32>),
    Integers(Vec<i64>),
    /// A rehearsal has none.
    Absent,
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

impl Rounding {
    pub const NAMES: [&str; 7] = ["none", "rint", "round", "floor", "ceil", "trunc", "odd"];

    /// A cast's `mode`, by name or by number.
    pub fn of(mode: &Expression) -> Option<Rounding> {
        use Rounding::*;
        let named = mode.as_text().and_then(|name| Rounding::NAMES.iter().position(|it| *it == name));
        [Even, Even, Away, Floor, Ceiling, Truncate, Odd].get(named.or(mode.count().map(|it| it as usize))?).copied()
    }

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
        let (digits, least_exponent, greatest) = match to {
            DataType::Fp16 => (10, -14, f16::MAX.to_f64()),
            DataType::Bf16 => (7, -126, bf16::MAX.to_f64()),
            _ => (23, -126, f32::MAX.into()),
        };
        if !value.is_finite() {
            return value as f32;
        }
        let exponent = ((value.to_bits() >> 52 & 0x7FF) as i64 - 1023).max(least_exponent);
        let unit = f64::from_bits(((exponent - digits + 1023) as u64) << 52);
        let rounded = self.whole(value / unit) * unit;
        let stays_finite = match self {
            Rounding::Even | Rounding::Away => false,
            Rounding::Floor => value > 0.0,
            Rounding::Ceiling => value < 0.0,
            Rounding::Truncate | Rounding::Odd => true,
        };
        let past_the_end = if stays_finite { greatest } else { f64::INFINITY };
        (if rounded.abs() > greatest { past_the_end.copysign(value) } else { rounded }) as f32
    }
}

pub fn require_supported(data_type: DataType) -> Result<DataType> {
    match data_type.bits() < if data_type.is_float() { 16 } else { 8 } {
        true => unsupported(format!("the type {}", data_type.as_str())),
        false => Ok(data_type),
    }
}

pub(crate) fn wrapped(value: i64, to: DataType) -> i64 {
    let spare = 64 - to.bits();
    if to.is_unsigned() { ((value as u64) << spare >> spare) as i64 } else { value << spare >> spare }
}

/// An integer type's least and greatest.
pub fn bounds(of: DataType) -> (i64, i64) {
    let greatest = (u64::MAX >> (64 - of.bits() + u64::from(!of.is_unsigned()))).min(i64::MAX as u64) as i64;
    (if of.is_unsigned() { 0 } else { -greatest - 1 }, greatest)
}

fn words<const N: usize, T>(bytes: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks::<N>().0.iter().map(|word| read(*word)).collect()
}

fn bytes_of<const N: usize, T: Copy>(values: &[T], write: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    Vec::from_iter(values.iter().map(|value| write(*value))).into_flattened()
}

impl Elements {
    pub fn decode(bytes: &[u8], of: DataType) -> Elements {
        let integers = |values: Vec<i64>| Elements::Integers(values.into_iter().map(|it| wrapped(it, of)).collect());
        match (of, of.bytes()) {
            (DataType::Fp32, _) => Elements::Floats(words(bytes, f32::from_le_bytes)),
            (DataType::Bf16, _) => {
                Elements::Floats(words(bytes, |it| f32::from_bits(u32::from(u16::from_le_bytes(it)) << 16)))
            }
            (DataType::Fp16, _) => {
                Elements::Floats(words(bytes, u16::from_le_bytes).reinterpret_cast::<f16>().to_f32_vec())
            }
            (_, 1) => integers(words(bytes, |it| i8::from_le_bytes(it).into())),
            (_, 2) => integers(words(bytes, |it| i16::from_le_bytes(it).into())),
            (_, 4) => integers(words(bytes, |it| i32::from_le_bytes(it).into())),
            _ => integers(words(bytes, i64::from_le_bytes)),
        }
    }

    /// Floats round to even, and integers wrap.
    pub fn encode(&self, to: DataType) -> Vec<u8> {
        match (self, to, to.bytes()) {
            (Elements::Floats(values), DataType::Fp32, _) => bytes_of(values, f32::to_le_bytes),
            (Elements::Floats(values), DataType::Bf16, _) => bytes_of(values, |it| bf16::from_f32(it).to_le_bytes()),
            (Elements::Floats(values), DataType::Fp16, _) => bytes_of(values, |it| f16::from_f32(it).to_le_bytes()),
            (Elements::Integers(values), _, width) if !to.is_float() => {
                values.iter().flat_map(|it| it.to_le_bytes().into_iter().take(width)).collect()
            }
            (Elements::Absent, ..) => Vec::new(),
            _ => self.cast(to, Rounding::Even).encode(to),
        }
    }

    /// A float saturates as it becomes an integer, and an integer wraps as it becomes another.
    pub(crate) fn cast(&self, to: DataType, rounding: Rounding) -> Elements {
        match self {
            Elements::Floats(_) if to == DataType::Fp32 => self.clone(),
            Elements::Floats(values) if to.is_float() => {
                Elements::Floats(values.iter().map(|&it| rounding.to_float(it.into(), to)).collect())
            }
            Elements::Floats(values) => {
                let (least, greatest) = bounds(to);
                Elements::Integers(
                    values.iter().map(|&it| (rounding.whole(it.into()) as i64).clamp(least, greatest)).collect(),
                )
            }
            Elements::Integers(values) if to.is_float() => {
                Elements::Floats(values.iter().map(|&it| rounding.to_float(it as f64, to)).collect())
            }
            Elements::Integers(values) => Elements::Integers(values.iter().map(|&it| wrapped(it, to)).collect()),
            Elements::Absent => Elements::Absent,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Elements::Floats(values) => values.len(),
            Elements::Integers(values) => values.len(),
            Elements::Absent => 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, at: usize) -> f64 {
        match self {
            Elements::Floats(values) => values[at].into(),
            Elements::Integers(values) => values[at] as f64,
            Elements::Absent => f64::NAN,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = f64> {
        (0..self.len()).map(|at| self.get(at))
    }

    /// The elements at these positions. Where there is none, the content is undefined: a NaN, or all bits set.
    pub(crate) fn picked(&self, positions: impl Iterator<Item = Option<usize>>) -> Elements {
        match self {
            Elements::Floats(values) => {
                Elements::Floats(positions.map(|at| at.map_or(f32::NAN, |at| values[at])).collect())
            }
            Elements::Integers(values) => {
                Elements::Integers(positions.map(|at| at.map_or(-1, |at| values[at])).collect())
            }
            Elements::Absent => Elements::Absent,
        }
    }

    /// These, and then `other` as the same kind.
    pub(crate) fn followed_by(&self, other: &Elements) -> Elements {
        match (self, other) {
            (Elements::Absent, _) | (_, Elements::Absent) => Elements::Absent,
            (Elements::Integers(first), Elements::Integers(second)) => {
                Elements::Integers([&first[..], second].concat())
            }
            _ => Elements::Floats(self.iter().chain(other.iter()).map(|it| it as f32).collect()),
        }
    }
}
