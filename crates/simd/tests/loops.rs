//! Each loop against its plainest version.

use half::bf16;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_simd::{Sizes, add_product, add_product_of_bytes, convert, transposed};

/// Sizes, and elements for both operands and the sums.
fn product(elements: std::ops::Range<f32>) -> impl Strategy<Value = (Sizes, [Vec<f32>; 3])> {
    (1..20_usize, 1..600_usize, 0..9_usize, 1..70_usize).prop_flat_map(move |(rows, summed, spare, columns)| {
        let inner = summed + spare;
        let operands = [rows * inner, inner * columns, rows * columns].map(|count| vec(elements.clone(), count));
        (Just(Sizes { inner, summed, columns }), operands)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_product_has_the_bits_of_a_sum_in_order((sizes, [left, right, start]) in product(-9.0..9.0)) {
        let mut sums = start.clone();
        add_product(&mut sums, &left, &right, sizes);
        for (at, (found, mut sum)) in sums.into_iter().zip(start).enumerate() {
            for term in 0..sizes.summed {
                sum += left[at / sizes.columns * sizes.inner + term] * right[term * sizes.columns + at % sizes.columns];
            }
            prop_assert_eq!(found.to_bits(), sum.to_bits());
        }
    }

    #[test]
    fn a_product_of_the_largest_bytes_is_exact((sizes, operands) in product(250.0..256.0)) {
        let [left, right, start] = operands.map(|all| Vec::from_iter(all.into_iter().map(f32::floor)));
        let mut sums = Vec::from_iter(start.iter().map(|value| *value as i64));
        add_product_of_bytes(&mut sums, &left, &right, sizes);
        for (at, (found, sum)) in sums.into_iter().zip(start).enumerate() {
            let (row, column) = (at / sizes.columns * sizes.inner, at % sizes.columns);
            let terms = (0..sizes.summed).map(|term| left[row + term] as i64 * right[term * sizes.columns + column] as i64);
            prop_assert_eq!(found, sum as i64 + terms.sum::<i64>());
        }
    }

    #[test]
    fn matrices_are_transposed(rows in 1..50_usize, columns in 1..50_usize, bytes in vec(any::<u8>(), 40_000)) {
        for width in [1, 2, 4, 8] {
            let size = rows * columns * width;
            let found = transposed(&bytes[..2 * size], rows, columns, width);
            for (at, element) in found.chunks(width).enumerate() {
                let (matrix, column, row) = (at / (rows * columns), at / rows % columns, at % rows);
                prop_assert_eq!(element, &bytes[matrix * size + (row * columns + column) * width..][..width]);
            }
        }
    }
}

#[test]
fn bf16_rounds_ties_either_way() {
    let around_ties =
        (0..=u16::MAX).flat_map(|high| [0, 0x7FFF, 0x8000, 0x8001].map(|low| u32::from(high) << 16 | low));
    let values = Vec::from_iter(around_ties.map(f32::from_bits));
    let expected = Vec::from_iter(values.iter().flat_map(|value| bf16::from_f32(*value).to_le_bytes()));
    assert!(convert::to_bf16(&values, true) == expected);
    assert_eq!(convert::from_bf16(&convert::to_bf16(&[257.0, -257.0, 256.9], false)), [258.0, -258.0, 256.0]);
}
