//! Matrix products. The right operand is packed in panels, and a block of sums stays in registers.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// A panel is so many vectors wide.
const VECTORS: usize = 2;
/// A panel of so many rows stays in the first cache. An `f32` also holds a sum of so many products of bytes exactly.
const DEPTH: usize = 256;

/// Of operands that lie row by row.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The length of the left operand's rows.
    pub inner: usize,
    /// The leading part of that which is summed.
    pub summed: usize,
    pub columns: usize,
}

fn steps(summed: usize) -> impl Iterator<Item = Range<usize>> {
    (0..summed).step_by(DEPTH).map(move |first| first..summed.min(first + DEPTH))
}

/// `sums += left @ right`. Each sum runs through the inner axis in order, and rounds each product and each addition.
/// So neither the CPU nor cutting a product into steps changes a bit of it.
pub fn add_product(sums: &mut [f32], left: &[f32], right: &[f32], sizes: Sizes) {
    for terms in steps(sizes.summed) {
        add_step(sums, left, right, sizes, terms);
    }
}

/// The same for operands that hold integers of at most 8 bits. The sums are exact.
pub fn add_product_of_bytes(sums: &mut [i64], left: &[f32], right: &[f32], sizes: Sizes) {
    let mut partial = vec![0.0; sums.len()];
    for terms in steps(sizes.summed) {
        add_step(&mut partial, left, right, sizes, terms);
        for (sum, part) in sums.iter_mut().zip(&mut partial) {
            *sum = sum.wrapping_add(i64::from(std::mem::take(part) as i32));
        }
    }
}

fn add_step(sums: &mut [f32], left: &[f32], right: &[f32], sizes: Sizes, terms: Range<usize>) {
    dispatch!(Level::new(), simd => add_panels(simd, sums, left, right, sizes, terms));
}

#[inline(always)]
fn add_panels<S: Simd>(simd: S, sums: &mut [f32], left: &[f32], right: &[f32], sizes: Sizes, terms: Range<usize>) {
    let Sizes { inner, columns, .. } = sizes;
    let width = VECTORS * S::f32s::LEN;
    let rows = sums.len() / columns.max(1);
    let mut panel = vec![0.0; terms.len() * width];
    for first in (0..columns).step_by(width) {
        let own = first..columns.min(first + width);
        for (packed, term) in panel.chunks_exact_mut(width).zip(terms.clone()) {
            copy_row(packed, &right[term * columns..][own.clone()], width);
        }
        let mut row = 0;
        while row < rows {
            let (sums, left) = (&mut sums[row * columns + first..], &left[row * inner + terms.start..]);
            // Only AVX-512 has both the registers and the need for eight rows at once.
            row += match rows - row {
                8.. if S::f32s::LEN == 16 => add_block::<S, 8>(simd, sums, left, &panel, sizes, own.len()),
                4.. => add_block::<S, 4>(simd, sums, left, &panel, sizes, own.len()),
                _ => add_block::<S, 1>(simd, sums, left, &panel, sizes, own.len()),
            };
        }
    }
}

/// Copies as many as both have. A whole row's length is a constant, and so its copy needs no call.
#[inline(always)]
fn copy_row(to: &mut [f32], from: &[f32], width: usize) {
    if to.len() == width && from.len() == width {
        to[..width].copy_from_slice(&from[..width]);
    } else {
        let length = to.len().min(from.len());
        to[..length].copy_from_slice(&from[..length]);
    }
}

/// Adds to the first `used` sums of the first `ROWS` rows, and gives that number of rows.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "a row's number also gives its place in the operands")]
fn add_block<S: Simd, const ROWS: usize>(
    simd: S,
    sums: &mut [f32],
    left: &[f32],
    panel: &[f32],
    sizes: Sizes,
    used: usize,
) -> usize {
    let lanes = S::f32s::LEN;
    let width = VECTORS * lanes;
    let depth = panel.len() / width;
    let mut staged = [0.0; VECTORS * 16];
    let staged = &mut staged[..width];

    let mut block = [[S::f32s::splat(simd, 0.0); VECTORS]; ROWS];
    let mut factors = [&left[..depth]; ROWS];
    for row in 0..ROWS {
        factors[row] = &left[row * sizes.inner..][..depth];
        copy_row(staged, &sums[row * sizes.columns..][..used], width);
        for vector in 0..VECTORS {
            block[row][vector] = S::f32s::from_slice(simd, &staged[vector * lanes..][..lanes]);
        }
    }
    for (term, packed) in (0..depth).zip(panel.chunks_exact(width)) {
        for row in 0..ROWS {
            let factor = S::f32s::splat(simd, factors[row][term]);
            for vector in 0..VECTORS {
                block[row][vector] += factor * S::f32s::from_slice(simd, &packed[vector * lanes..][..lanes]);
            }
        }
    }
    for row in 0..ROWS {
        for vector in 0..VECTORS {
            block[row][vector].store_slice(&mut staged[vector * lanes..][..lanes]);
        }
        copy_row(&mut sums[row * sizes.columns..][..used], staged, width);
    }
    ROWS
}
