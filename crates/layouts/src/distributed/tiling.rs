//! Builds a distributed layout from its smallest tile outwards.
//!
//! To give a thread 4 neighbours in a row and a warp 8 such threads, spread 2 bits of the register along the row, and
//! then 3 bits of the lane. The tile is then 32 wide, and `fit` repeats or folds it to the tensor's shape.

use crate::Result;
use crate::fields::{check_rank, log2};

#[derive(Clone, Copy)]
pub(super) enum Level {
    Register,
    Lane,
    Warp,
}

/// A move of `1 << bit` elements along a dimension.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Step {
    pub dimension: usize,
    pub bit: u32,
}

pub(super) struct Tiling {
    /// For each level, the step that each of its bits takes. A bit without a step chooses between copies.
    steps: [Vec<Option<Step>>; 3],
    /// The base-2 logarithm of the tile's size in each dimension.
    extent: Vec<u32>,
}

impl Tiling {
    pub fn new(rank: usize) -> Self {
        Self { steps: Default::default(), extent: vec![0; rank] }
    }

    pub fn steps(&self, level: Level) -> &[Option<Step>] {
        &self.steps[level as usize]
    }

    pub fn push(&mut self, level: Level, step: Option<Step>) {
        if let Some(Step { dimension, bit }) = step {
            self.extent[dimension] = self.extent[dimension].max(bit + 1);
        }
        self.steps[level as usize].push(step);
    }

    /// Lays `1 << bits` tiles side by side, one for each of as many registers, lanes or warps.
    pub fn spread(&mut self, level: Level, dimension: usize, bits: u32) {
        for _ in 0..bits {
            self.push(level, Some(Step { dimension, bit: self.extent[dimension] }));
        }
    }

    /// Gives the same tile to `1 << bits` registers, lanes or warps.
    pub fn broadcast(&mut self, level: Level, bits: u32) {
        for _ in 0..bits {
            self.push(level, None);
        }
    }

    /// Spreads along each dimension in turn. Those who share a row or column of a dot all need the whole of its `k`.
    pub fn spread_all(&mut self, level: Level, order: &[usize], bits: &[u32], k: Option<usize>) {
        for &dimension in order {
            if Some(dimension) == k {
                self.broadcast(level, bits[dimension]);
            } else {
                self.spread(level, dimension, bits[dimension]);
            }
        }
    }

    /// Repeats the tile in further registers, until it has a size of at least `1 << bits`.
    pub fn repeat_to(&mut self, dimension: usize, bits: u32) {
        self.spread(Level::Register, dimension, bits.saturating_sub(self.extent[dimension]));
    }

    /// Adds steps that count in whole tiles. A step along `k` becomes a copy, as in `spread_all`.
    pub fn place_tiles(&mut self, tiles: &Tiling, k: Option<usize>) {
        let tile = self.extent.clone();
        for level in [Level::Register, Level::Warp] {
            for step in tiles.steps(level) {
                let step = step.filter(|step| Some(step.dimension) != k);
                self.push(level, step.map(|step| Step { bit: step.bit + tile[step.dimension], ..step }));
            }
        }
    }

    /// Repeats the tile over a larger tensor, in the given order. Where the tensor is smaller, steps become copies.
    pub fn fit(mut self, shape: &[u32], order: &[usize]) -> Self {
        for &dimension in order {
            self.repeat_to(dimension, shape[dimension]);
        }
        for step in self.steps.iter_mut().flatten() {
            *step = step.filter(|step| step.bit < shape[step.dimension]);
        }
        self.extent = shape.to_vec();
        self
    }

    pub fn retain_registers(&mut self, keep: impl Fn(&Option<Step>) -> bool) {
        self.steps[Level::Register as usize].retain(keep);
    }

    /// Removes a dimension of size 1, and the registers that hold copies.
    pub fn remove_dimension(&mut self, dimension: usize) {
        self.extent.remove(dimension);
        for step in self.steps.iter_mut().flatten().flatten() {
            if step.dimension > dimension {
                step.dimension -= 1;
            }
        }
        self.retain_registers(Option::is_some);
    }

    /// Adds the bases that a layout lists under `key`.
    pub fn push_vectors(&mut self, level: Level, key: &str, vectors: &[Vec<usize>]) -> Result<()> {
        for vector in vectors {
            check_rank(key, vector.len(), self.extent.len())?;
            let mut step = None;
            for (dimension, &distance) in vector.iter().enumerate().filter(|&(_, &distance)| distance != 0) {
                if step.is_some() {
                    return Err(format!("`{key}` has {vector:?}, which moves along several dimensions."));
                }
                step = Some(Step { dimension, bit: log2(distance, key)? });
            }
            self.push(level, step);
        }
        Ok(())
    }
}
