//! The default tolerance: by the types that an output was computed in, and by the size of its values.

use tilescope_ir::DataType;
use tilescope_ir::ops::Op;

/// Attention masks are filled with -1e9, -1e30 or their type's least value. A value of this size is taken for one.
pub(super) const MIN_MASK_SIZE: f64 = 1e8;

pub(crate) fn precision(data_type: DataType) -> f64 {
    match data_type {
        DataType::Fp4 | DataType::Fp8E8m0 => 0.5,
        DataType::Fp8E5m2 | DataType::Hf8 => 0.25,
        DataType::Fp8E4m3 => 0.125,
        DataType::Bf16 => 1.6e-2,
        DataType::Fp16 => 2e-3,
        DataType::Fp32 => 1e-4,
        _ => 0.0,
    }
}

/// Infinities, NaNs and the values of a mask are left out. They would give a tolerance that lets anything pass.
/// A mask's values are large, and a wide gap parts them from the others: -10000.5 and -9998.1 beside 0.3 and -2.
pub(crate) fn mean_size(values: impl Iterator<Item = f64>) -> f64 {
    const MIN_GAP_OCTAVES: usize = 6;
    // Beside nothing but zeros, smaller values are more likely to be data beside its padding.
    const MIN_OCTAVE_BESIDE_ZEROS: usize = 12;
    // The sum and the count of the sizes, by the whole part of their binary logarithm. Those below 1 join the first.
    let mut octaves = [(0.0, 0_usize); 64];
    for size in values.map(f64::abs).filter(|&size| size < MIN_MASK_SIZE) {
        let (sum, count) = &mut octaves[(size as u64).max(1).ilog2() as usize];
        *sum += size;
        *count += 1;
    }
    let mut total = 0.0;
    let mut total_count = 0;
    let mut previous_octave = None;
    for (octave, (sum, count)) in octaves.into_iter().enumerate().filter(|&(_, (_, count))| count > 0) {
        let has_gap = previous_octave.is_some_and(|previous| octave - previous > MIN_GAP_OCTAVES);
        if has_gap && (total > 0.0 || octave >= MIN_OCTAVE_BESIDE_ZEROS) {
            break;
        }
        total += sum;
        total_count += count;
        previous_octave = Some(octave);
    }
    total / total_count.max(1) as f64
}

/// Whether its result may be another number than any that it was given.
pub(crate) fn rounds(op: &Op) -> bool {
    matches!(
        op,
        Op::Unary(_)
            | Op::Binary(_)
            | Op::Ternary(_)
            | Op::Partial(_)
            | Op::Reduce(_)
            | Op::Cast(_)
            | Op::Matmul(_)
            | Op::Collective(_)
    )
}
