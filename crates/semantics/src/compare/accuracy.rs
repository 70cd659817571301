//! How far two results lie apart as a whole, and where they differ.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_ir::data::shape;
use ts_rs::TS;

use super::defaults::MIN_MASK_SIZE;
use super::gates::relative_difference;

/// Those of pypto-lib's `error_distribution`.
const THRESHOLDS: [f64; 6] = [1e-3, 3e-3, 5e-3, 1e-2, 3e-2, 5e-2];

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Accuracy {
    /// `|found - expected| / |expected|`, over the values that are finite in both. `None` if that divides by 0.
    pub relative_l2: Option<f64>,
    pub cosine: Option<f64>,
    pub shares_over: Vec<ShareOver>,
}

/// Of the values whose relative difference, as `ratio_reldiff` takes it, is over a threshold.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct ShareOver {
    pub threshold: f64,
    pub share: f64,
}

#[derive(Default)]
pub(super) struct AccuracySums {
    squared_error: f64,
    squared_expected: f64,
    squared_found: f64,
    product: f64,
    over: [usize; THRESHOLDS.len()],
}

impl AccuracySums {
    /// `error` is infinite if only one of the two is finite.
    pub fn add(&mut self, expected: f64, found: f64, error: f64) {
        // Beside a mask's values, any error would seem to be none.
        let is_mask = error == 0.0 && expected.abs() >= MIN_MASK_SIZE;
        if expected.is_finite() && found.is_finite() && !is_mask {
            self.squared_error += error * error;
            self.squared_expected += expected * expected;
            self.squared_found += found * found;
            self.product += expected * found;
        }
        if error < THRESHOLDS[0] / 2.0 {
            return;
        }
        for (count, threshold) in self.over.iter_mut().zip(THRESHOLDS) {
            let is_over = error.is_infinite() || relative_difference(expected, found, threshold) > threshold as f32;
            *count += usize::from(is_over);
        }
    }

    pub fn finish(&self, compared: usize) -> Accuracy {
        let (expected, found) = (self.squared_expected.sqrt(), self.squared_found.sqrt());
        let share = |(threshold, count)| ShareOver { threshold, share: count as f64 / compared.max(1) as f64 };
        Accuracy {
            relative_l2: (expected > 0.0).then(|| self.squared_error.sqrt() / expected),
            cosine: (expected > 0.0 && found > 0.0).then(|| (self.product / expected / found).clamp(-1.0, 1.0)),
            shares_over: THRESHOLDS.into_iter().zip(self.over).map(share).collect(),
        }
    }
}

/// Along one axis, the indices that have a wrong value.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct WrongIndices {
    pub first: usize,
    pub last: usize,
    pub count: usize,
}

/// For each axis a set of indices, as words of 64 bits by their number.
pub(super) struct WrongPlaces {
    shape: Vec<usize>,
    strides: Vec<usize>,
    indices: Vec<BTreeMap<usize, u64>>,
}

impl WrongPlaces {
    pub fn new(shape: &[usize]) -> WrongPlaces {
        WrongPlaces {
            shape: shape.into(),
            strides: shape::strides(shape).to_vec(),
            indices: vec![BTreeMap::new(); shape.len()],
        }
    }

    pub fn add(&mut self, position: usize) {
        for (axis, indices) in self.indices.iter_mut().enumerate() {
            let index = position / self.strides[axis] % self.shape[axis];
            *indices.entry(index / 64).or_default() |= 1 << (index % 64);
        }
    }

    pub fn finish(&self) -> Vec<WrongIndices> {
        let of_axis = |words: &BTreeMap<usize, u64>| {
            let ((first, low), (last, high)) = (words.first_key_value()?, words.last_key_value()?);
            Some(WrongIndices {
                first: first * 64 + low.trailing_zeros() as usize,
                last: last * 64 + high.ilog2() as usize,
                count: words.values().map(|word| word.count_ones() as usize).sum(),
            })
        };
        self.indices.iter().filter_map(of_axis).collect()
    }
}
