//! Swaps the axes of matrices, in square blocks whose rows are 16 bytes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

const VECTOR: usize = 16;

/// `bytes` has matrices of `rows` and `columns` one after another, and each element has `width` bytes.
pub fn transposed(bytes: &[u8], rows: usize, columns: usize, width: usize) -> Vec<u8> {
    let mut result = vec![0; bytes.len()];
    let size = (rows * columns * width).max(1);
    for (to, from) in result.chunks_exact_mut(size).zip(bytes.chunks_exact(size)) {
        dispatch!(Level::new(), simd => match width {
            1 => transpose::<_, 16>(simd, to, from, rows, columns),
            2 => transpose::<_, 8>(simd, to, from, rows, columns),
            4 => transpose::<_, 4>(simd, to, from, rows, columns),
            _ => transpose::<_, 2>(simd, to, from, rows, columns),
        });
    }
    result
}

/// A block has `SIDE` rows of `SIDE` elements.
#[inline(always)]
fn transpose<S: Simd, const SIDE: usize>(simd: S, to: &mut [u8], from: &[u8], rows: usize, columns: usize) {
    let width = VECTOR / SIDE;
    let (blocked_rows, blocked_columns) = (rows - rows % SIDE, columns - columns % SIDE);
    for row in (0..blocked_rows).step_by(SIDE) {
        for column in (0..blocked_columns).step_by(SIDE) {
            let mut block = [u8x16::splat(simd, 0); SIDE];
            for (line, vector) in block.iter_mut().enumerate() {
                *vector = u8x16::from_slice(simd, &from[((row + line) * columns + column) * width..][..VECTOR]);
            }
            // Each round moves one bit of an element's row number to its column number.
            for _ in 0..SIDE.ilog2() {
                let before = block;
                for pair in 0..SIDE / 2 {
                    [block[2 * pair], block[2 * pair + 1]] = zipped(before[pair], before[pair + SIDE / 2], width);
                }
            }
            for (line, vector) in block.into_iter().enumerate() {
                vector.store_slice(&mut to[((column + line) * rows + row) * width..][..VECTOR]);
            }
        }
    }
    for row in 0..rows {
        for column in if row < blocked_rows { blocked_columns } else { 0 }..columns {
            let element = &from[(row * columns + column) * width..][..width];
            to[(column * rows + row) * width..][..width].copy_from_slice(element);
        }
    }
}

/// The elements of both in turn.
#[inline(always)]
fn zipped<S: Simd>(first: u8x16<S>, second: u8x16<S>, width: usize) -> [u8x16<S>; 2] {
    macro_rules! zipped_as {
        ($vector:ident) => {{
            let (first, second): (fearless_simd::$vector<S>, fearless_simd::$vector<S>) =
                (first.bitcast(), second.bitcast());
            [first.zip_low(second).bitcast(), first.zip_high(second).bitcast()]
        }};
    }
    match width {
        1 => zipped_as!(u8x16),
        2 => zipped_as!(u16x8),
        4 => zipped_as!(u32x4),
        _ => zipped_as!(f64x2),
    }
}
