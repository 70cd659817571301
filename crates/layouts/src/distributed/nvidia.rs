//! The results and operands of NVIDIA's `mma.sync` (version 2) and `wgmma` (version 3).

use super::tiling::{Level, Tiling};
use super::{Operand, matrix_dimensions, matrix_order};
use crate::Result;
use crate::fields::Attribute;

pub(super) struct Mma {
    is_wgmma: bool,
    /// The dimensions M and N.
    m: usize,
    n: usize,
    /// The base-2 logarithms of one warp's share of an instruction.
    rows: u32,
    columns: u32,
    warps: Vec<u32>,
}

impl Mma {
    pub fn read(attribute: &Attribute, rank: usize) -> Result<Self> {
        attribute.check_fields(&["versionMajor", "versionMinor", "warpsPerCTA", "instrShape"])?;
        let (m, n) = matrix_dimensions(rank)?;
        let version = attribute.number("versionMajor")?;
        let instruction = attribute.numbers("instrShape")?;
        let (rows, columns) = match (version, rank, instruction.as_slice()) {
            (2, 2, &[rows @ (8 | 16), 8]) | (2, 3, &[1, rows @ (8 | 16), 8]) => (rows, 8),
            (3, 2, &[16, columns @ 8..=256, _]) if columns.is_power_of_two() => (16, columns),
            _ => {
                return Err(format!(
                    "MMA version {version} with `instrShape` {instruction:?} is not drawn at rank {rank}."
                ));
            }
        };
        let warps = attribute.bits_by_dimension("warpsPerCTA", rank)?;
        Ok(Self { is_wgmma: version == 3, m, n, rows: rows.ilog2(), columns: columns.ilog2(), warps })
    }

    pub fn result(&self, shape: &[u32]) -> Tiling {
        let mut tiling = fragment(shape.len(), self.n, self.m, 1);
        tiling.repeat_to(self.m, self.rows);
        tiling.repeat_to(self.n, self.columns);
        tiling.spread_all(Level::Warp, &self.warp_order(), &self.warps, None);
        tiling.fit(shape, &matrix_order(self.n, self.m))
    }

    pub fn operand(&self, operand: Operand, k_width: u32, shape: &[u32]) -> Result<Tiling> {
        if self.is_wgmma && !operand.is_left {
            return Err("wgmma reads its right operand from shared memory, not from registers.".to_owned());
        }
        let mut tiling = fragment(shape.len(), operand.k, operand.outer, k_width);
        if operand.is_left {
            tiling.repeat_to(operand.outer, self.rows);
        }
        // An instruction of 16 rows takes two fragments along K. The one of 8 rows, for doubles, takes one.
        if self.rows == 4 {
            tiling.spread(Level::Register, operand.k, 1);
        }
        tiling.spread_all(Level::Warp, &self.warp_order(), &self.warps, Some(operand.k));
        Ok(tiling.fit(shape, &matrix_order(operand.k, operand.outer)))
    }

    /// The four warps that run a `wgmma` together lie above one another.
    fn warp_order(&self) -> Vec<usize> {
        if self.is_wgmma { matrix_order(self.m, self.n) } else { matrix_order(self.n, self.m) }
    }
}

/// A warp as 8 groups of 4 lanes, in which each lane holds `1 << width` neighbours along `inner`.
fn fragment(rank: usize, inner: usize, outer: usize, width: u32) -> Tiling {
    let mut tiling = Tiling::new(rank);
    tiling.spread(Level::Register, inner, width);
    tiling.spread(Level::Lane, inner, 2);
    tiling.spread(Level::Lane, outer, 3);
    tiling
}
