//! The results and operands of AMD's matrix instructions: MFMA with 64 lanes, and WMMA with 32.

use super::tiling::{Level, Tiling};
use super::{Operand, matrix_dimensions, matrix_order};
use crate::Result;
use crate::fields::{Attribute, log2};

const MFMA_LANE_BITS: u32 = 6;
/// A WMMA result is 16 by 16.
const WMMA_SIDE_BITS: u32 = 4;

/// All sizes are base-2 logarithms.
pub(super) struct Mfma {
    /// The dimensions M and N.
    m: usize,
    n: usize,
    /// One instruction's size in each dimension.
    instruction: Vec<u32>,
    is_transposed: bool,
    /// How many neighbouring results a lane holds.
    run: u32,
    tiles_per_warp: Vec<u32>,
    warps: Vec<u32>,
}

impl Mfma {
    pub fn read(attribute: &Attribute, rank: usize) -> Result<Self> {
        attribute.check_fields(&[
            "version",
            "versionMajor",
            "versionMinor",
            "warpsPerCTA",
            "instrShape",
            "isTransposed",
            "tilesPerWarp",
            "elementBitWidth",
        ])?;
        let (m, n) = matrix_dimensions(rank)?;
        let is_transposed = attribute.flag("isTransposed")?;
        let sizes = attribute.numbers("instrShape")?;
        match sizes.as_slice() {
            [64, 4, ..] if !is_transposed => return Err("An MFMA of 64 by 4 must be transposed.".to_owned()),
            [32, 32, ..] | [16, 16, ..] | [64, 4, ..] | [4, 64, ..] => {}
            _ => return Err(format!("An MFMA with `instrShape` {sizes:?} is not drawn.")),
        }
        let mut instruction = vec![0; rank];
        instruction[m] = sizes[0].ilog2();
        instruction[n] = sizes[1].ilog2();
        let run = match attribute.number_or("elementBitWidth", 32)? {
            32 => 2,
            64 => 0,
            other => return Err(format!("An MFMA with `elementBitWidth` {other} is not drawn.")),
        };
        let mut tiles_per_warp = vec![0; rank];
        if attribute.has("tilesPerWarp") {
            tiles_per_warp = attribute.bits_by_dimension("tilesPerWarp", rank)?;
        }
        let warps = attribute.bits_by_dimension("warpsPerCTA", rank)?;
        Ok(Self { m, n, instruction, is_transposed, run, tiles_per_warp, warps })
    }

    pub fn result(&self, shape: &[u32]) -> Tiling {
        let (along, across) = if self.is_transposed { (self.n, self.m) } else { (self.m, self.n) };
        let mut tiling = self.warp_tile(along, across, self.run);
        tiling.repeat_to(along, self.instruction[along]);
        // A thread's registers go through all of N before they move along M.
        let order = matrix_order(self.n, self.m);
        for &dimension in &order {
            if dimension >= self.m {
                tiling.spread(Level::Register, dimension, self.tiles_per_warp[dimension]);
            }
            tiling.spread(Level::Warp, dimension, self.warps[dimension]);
            tiling.repeat_to(dimension, shape[dimension]);
        }
        tiling.fit(shape, &order)
    }

    pub fn operand(&self, operand: Operand, k_width: u32, shape: &[u32]) -> Tiling {
        let Operand { k, outer, .. } = operand;
        let mut tiling = self.warp_tile(k, outer, k_width);
        // When the lanes all lie along the outer dimension, each holds the K of 16 instructions.
        if self.instruction[outer] == MFMA_LANE_BITS {
            tiling.spread(Level::Register, k, 4);
        }
        tiling.repeat_to(k, shape[k]);
        tiling.spread(Level::Register, outer, self.tiles_per_warp[outer]);
        tiling.spread_all(Level::Warp, &matrix_order(self.n, self.m), &self.warps, Some(k));
        tiling.fit(shape, &matrix_order(k, outer))
    }

    /// Each lane holds a run `along` one dimension. The lanes fill the instruction `across`, and the rest go along.
    fn warp_tile(&self, along: usize, across: usize, run: u32) -> Tiling {
        let mut tiling = Tiling::new(self.warps.len());
        tiling.spread(Level::Register, along, run);
        tiling.spread(Level::Lane, across, self.instruction[across]);
        tiling.spread(Level::Lane, along, MFMA_LANE_BITS - self.instruction[across]);
        tiling
    }
}

pub(super) struct Wmma {
    /// The dimensions M and N.
    m: usize,
    n: usize,
    /// This is version 1, in which the halves of a warp hold alternate rows of a result and the same operands.
    is_rdna3: bool,
    is_transposed: bool,
    /// The base-2 logarithm of one instruction's K.
    depth: u32,
    /// Which register and warp has which instruction's tile.
    tiles: Tiling,
}

impl Wmma {
    pub fn read(attribute: &Attribute, rank: usize) -> Result<Self> {
        attribute.check_fields(&["version", "isTranspose", "ctaLayout", "instrShape", "rank"])?;
        let (m, n) = matrix_dimensions(rank)?;
        let version = attribute.number("version")?;
        let sizes = if attribute.has("instrShape") { attribute.numbers("instrShape")? } else { vec![16; 3] };
        let (1..=3, &[16, 16, depth]) = (version, sizes.as_slice()) else {
            return Err(format!("WMMA version {version} with `instrShape` {sizes:?} is not drawn."));
        };
        let bases = attribute.attribute("ctaLayout")?;
        bases.check_fields(&["register", "warp"])?;
        let mut tiles = Tiling::new(rank);
        tiles.push_vectors(Level::Register, "register", &bases.vectors("register")?)?;
        tiles.push_vectors(Level::Warp, "warp", &bases.vectors("warp")?)?;
        let is_transposed = attribute.flag("isTranspose")?;
        Ok(Self { m, n, is_rdna3: version == 1, is_transposed, depth: log2(depth, "instrShape")?, tiles })
    }

    pub fn result(&self, shape: &[u32]) -> Tiling {
        let (along, across) = if self.is_transposed { (self.n, self.m) } else { (self.m, self.n) };
        let mut tiling = Tiling::new(shape.len());
        tiling.spread(Level::Lane, across, WMMA_SIDE_BITS);
        if !self.is_rdna3 {
            tiling.spread(Level::Register, along, WMMA_SIDE_BITS - 1);
        }
        tiling.spread(Level::Lane, along, 1);
        tiling.repeat_to(along, WMMA_SIDE_BITS);
        tiling.place_tiles(&self.tiles, None);
        tiling.fit(shape, &matrix_order(self.n, self.m))
    }

    pub fn operand(&self, operand: Operand, k_width: u32, shape: &[u32]) -> Tiling {
        let Operand { k, outer, .. } = operand;
        let mut tiling = Tiling::new(shape.len());
        tiling.spread(Level::Register, k, k_width);
        tiling.spread(Level::Lane, outer, WMMA_SIDE_BITS);
        if self.is_rdna3 {
            tiling.broadcast(Level::Lane, 1);
        } else {
            tiling.spread(Level::Lane, k, 1);
        }
        // Each half of the warp has registers for half of the instruction's K.
        tiling.spread(Level::Register, k, self.depth.saturating_sub(k_width + 1));
        tiling.place_tiles(&self.tiles, Some(k));
        tiling.retain_registers(Option::is_some);
        tiling.fit(shape, &matrix_order(k, outer))
    }
}
