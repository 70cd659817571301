//! Swizzles, which move the elements of a column into different banks.
//!
//! With `vec = 2` and `maxPhase = 2`, an even row is stored as columns 0 1 2 3, and an odd row as columns 2 3 0 1.
//! Each function gives the bases of an offset's bits.

use crate::Result;
use crate::fields::Attribute;
use crate::linear::Shape;

/// A TMA copy moves a box with at most 256 elements on each side.
const BOX_SIDE_BITS: u32 = 8;
/// NVIDIA's swizzles repeat after 8 rows.
const PATTERN_ROW_BITS: u32 = 3;

/// Groups of `vec` columns are permuted by XOR with the row's phase. All three are powers of 2.
struct Swizzle {
    vec: u64,
    per_phase: u64,
    max_phase: u64,
}

impl Swizzle {
    /// The column that comes first in a row.
    fn first_column(&self, row: u64) -> u64 {
        self.vec * (row / self.per_phase % self.max_phase)
    }
}

pub(super) fn swizzled(attribute: &Attribute, shape: &Shape, is_rotating: bool) -> Result<Vec<usize>> {
    attribute.check_fields(&["vec", "perPhase", "maxPhase", "order"])?;
    let order = attribute.order(shape.rank())?;
    let swizzle = Swizzle {
        vec: 1 << attribute.bits("vec")?,
        per_phase: 1 << attribute.bits("perPhase")?,
        max_phase: 1 << attribute.bits("maxPhase")?,
    };
    let columns = shape.sizes[order[0]] as u64;
    let mut bases = Vec::new();
    for (position, &dimension) in order.iter().enumerate() {
        for bit in 0..shape.bits[dimension] {
            let mut column = 0;
            if position == 1 {
                column = swizzle.first_column(1 << bit);
                // Each time that the phases have all been used, a rotating layout permutes them.
                if is_rotating {
                    column ^= swizzle.first_column((1 << bit) / swizzle.max_phase);
                }
            }
            bases.push(shape.basis(dimension, bit) ^ ((column % columns) as usize * shape.basis(order[0], 0)));
        }
    }
    Ok(bases)
}

/// The buffer is a sequence of the boxes that TMA copies, and each box is swizzled by itself.
pub(super) fn nvmma(attribute: &Attribute, shape: &Shape) -> Result<Vec<usize>> {
    attribute.check_fields(&["swizzlingByteWidth", "transposed", "elementBitWidth", "fp4Padded", "rank"])?;
    let mut box_bits: Vec<u32> = shape.bits.iter().map(|&bits| bits.min(BOX_SIDE_BITS)).collect();
    let mut box_order: Vec<usize> = (0..shape.rank()).collect();
    let mut bases = match attribute.number("swizzlingByteWidth")? {
        0 => {
            if attribute.flag("fp4Padded")? {
                return Err("`fp4Padded` without a swizzle is not drawn.".to_owned());
            }
            if attribute.flag("transposed")? {
                if shape.rank() > 2 {
                    return Err("`transposed` without a swizzle is not drawn above rank 2.".to_owned());
                }
                box_order.reverse();
            }
            box_bases(shape, &box_bits, box_order.iter().rev().copied())
        }
        width @ (32 | 64 | 128) => swizzled_box(attribute, shape, &mut box_bits, width as u64)?,
        other => return Err(format!("`swizzlingByteWidth` is {other}, and not 0, 32, 64 or 128.")),
    };
    for dimension in box_order {
        bases.extend(shape.bases(dimension).skip(box_bits[dimension] as usize));
    }
    Ok(bases)
}

fn box_bases(shape: &Shape, box_bits: &[u32], order: impl Iterator<Item = usize>) -> Vec<usize> {
    order.flat_map(|dimension| shape.bases(dimension).take(box_bits[dimension] as usize)).collect()
}

/// Narrows the box to rows of `width` bytes, and swizzles it in groups of 16 bytes.
fn swizzled_box(attribute: &Attribute, shape: &Shape, box_bits: &mut [u32], width: u64) -> Result<Vec<usize>> {
    let element_bytes = match attribute.number("elementBitWidth")? {
        bits @ (8 | 16 | 32 | 64) => bits as u64 / 8,
        other => return Err(format!("`elementBitWidth` is {other}, and not 8, 16, 32 or 64.")),
    };
    let is_padded = attribute.flag("fp4Padded")?;
    if is_padded && element_bytes != 1 {
        return Err("`fp4Padded` needs an `elementBitWidth` of 8.".to_owned());
    }
    // Padded FP4 uses only the first 8 bytes of each group.
    let vec = if is_padded { 8 } else { 16 / element_bytes };
    let swizzle = Swizzle { vec, per_phase: 128 / width, max_phase: width / 16 };
    let column_bits = (vec * swizzle.max_phase).ilog2();

    let last = shape.rank() - 1;
    let is_transposed = attribute.flag("transposed")?;
    let contiguous = if is_transposed { 0 } else { last };
    box_bits[contiguous] = column_bits;
    let others = (0..=last).rev().filter(|&dimension| dimension != contiguous);
    let mut flat = box_bases(shape, box_bits, std::iter::once(contiguous).chain(others));
    // A box is a matrix whose one side is its last dimension, and whose other side is all the others.
    let row_bits = if is_transposed { box_bits[last] } else { box_bits[..last].iter().sum() };
    if last == 0 || shape.bits[contiguous] < column_bits || row_bits < PATTERN_ROW_BITS {
        return Err(format!("A swizzle of {width} bytes needs at least 8 rows of {} elements.", 1 << column_bits));
    }
    let rows = flat.split_off(flat.len() - row_bits as usize);
    let further_columns = flat.split_off(column_bits as usize);

    let mut bases = flat;
    if is_padded {
        bases.insert(vec.ilog2() as usize, 0);
    }
    for (bit, row) in rows.iter().enumerate() {
        bases.push(row ^ (swizzle.first_column(1 << bit) as usize * shape.basis(contiguous, 0)));
    }
    bases.extend(further_columns);
    Ok(bases)
}
