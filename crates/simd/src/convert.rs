//! Between little-endian bytes and numbers.

use fearless_simd::{Level, dispatch};
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

#[inline(always)]
fn mapped<From: Copy, To>(values: &[From], change: impl Fn(From) -> To) -> Vec<To> {
    dispatch!(Level::new(), _ => values.iter().map(|value| change(*value)).collect())
}

pub fn from_f32(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect()
}

pub fn to_f32(values: &[f32]) -> Vec<u8> {
    Vec::from_iter(values.iter().map(|value| value.to_le_bytes())).into_flattened()
}

pub fn from_bf16(bytes: &[u8]) -> Vec<f32> {
    mapped(bytes.as_chunks().0, |word| f32::from_bits(u32::from(u16::from_le_bytes(word)) << 16))
}

/// Ties go to the even value, or else away from zero.
pub fn to_bf16(values: &[f32], ties_to_even: bool) -> Vec<u8> {
    let round = |value: f32| {
        let bits = value.to_bits();
        let half = if ties_to_even { 0x7FFF + (bits >> 16 & 1) } else { 0x8000 };
        let rounded = if value.is_nan() { bits | 0x0040_0000 } else { bits + half };
        ((rounded >> 16) as u16).to_le_bytes()
    };
    mapped(values, round).into_flattened()
}

pub fn from_f16(bytes: &[u8]) -> Vec<f32> {
    let mut values = vec![0.0; bytes.len() / 2];
    mapped(bytes.as_chunks().0, u16::from_le_bytes).reinterpret_cast::<f16>().convert_to_f32_slice(&mut values);
    values
}

/// Ties go to the even value.
pub fn to_f16(values: &[f32]) -> Vec<u8> {
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(values);
    mapped(&halves, f16::to_le_bytes).into_flattened()
}

/// An unsigned integer of 8 bytes keeps its bits.
pub fn from_integers(bytes: &[u8], width: usize, is_unsigned: bool) -> Vec<i64> {
    match (width, is_unsigned) {
        (1, false) => mapped(bytes, |byte| (byte as i8).into()),
        (1, true) => mapped(bytes, i64::from),
        (2, false) => mapped(bytes.as_chunks().0, |word| i16::from_le_bytes(word).into()),
        (2, true) => mapped(bytes.as_chunks().0, |word| u16::from_le_bytes(word).into()),
        (4, false) => mapped(bytes.as_chunks().0, |word| i32::from_le_bytes(word).into()),
        (4, true) => mapped(bytes.as_chunks().0, |word| u32::from_le_bytes(word).into()),
        _ => mapped(bytes.as_chunks().0, i64::from_le_bytes),
    }
}

/// The low `width` bytes of each.
pub fn to_integers(values: &[i64], width: usize) -> Vec<u8> {
    match width {
        1 => mapped(values, |value| value as u8),
        2 => mapped(values, |value| (value as u16).to_le_bytes()).into_flattened(),
        4 => mapped(values, |value| (value as u32).to_le_bytes()).into_flattened(),
        _ => mapped(values, i64::to_le_bytes).into_flattened(),
    }
}

pub fn bytes_as_floats(bytes: &[u8], is_unsigned: bool) -> Vec<f32> {
    if is_unsigned { mapped(bytes, f32::from) } else { mapped(bytes, |byte| f32::from(byte as i8)) }
}
