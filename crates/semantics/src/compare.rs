//! Whether two results agree.

use serde::Serialize;
use tilescope_ir::DataType;
use tilescope_ir::operations::Meaning;
use ts_rs::TS;

use crate::machine::Array;
use crate::shape;

/// A value agrees if it is within `absolute + relative × |expected|`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    /// By default, a few units in the last place of the coarsest type that the output was computed in.
    pub relative: Option<f64>,
    /// By default, `relative` times the mean size of the expected values: a sum's error goes by its terms.
    pub absolute: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Difference {
    pub output: String,
    pub wrong: usize,
    pub compared: usize,
    /// It is `null` in JSON if the value is not finite.
    pub largest_error: f64,
    /// Where that is, and the two values there.
    pub at: Vec<usize>,
    pub expected: f64,
    pub found: f64,
}

/// Gathers a [`Difference`] element by element.
pub(crate) struct Comparison {
    relative: f64,
    absolute: f64,
    wrong: usize,
    compared: usize,
    worst: (f64, usize, f64, f64),
}

pub(crate) fn precision(data_type: DataType) -> f64 {
    match data_type {
        DataType::Bf16 => 1.6e-2,
        DataType::Fp16 => 2e-3,
        DataType::Fp32 => 1e-4,
        _ => 0.0,
    }
}

/// Of those that are finite.
pub(crate) fn mean_size(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.filter(|it| it.is_finite()).fold((0.0, 0.0), |(sum, count), it| (sum + it.abs(), count + 1.0));
    sum / f64::max(count, 1.0)
}

impl Comparison {
    /// `coarsest` is the [`precision`] of what the values were computed in.
    pub fn new(tolerance: Tolerance, data_type: DataType, coarsest: f64, mean_size: f64) -> Comparison {
        let relative =
            tolerance.relative.unwrap_or(if data_type.is_float() { precision(data_type).max(coarsest) } else { 0.0 });
        let absolute = tolerance.absolute.unwrap_or(relative * mean_size);
        Comparison { relative, absolute, wrong: 0, compared: 0, worst: (-1.0, 0, 0.0, 0.0) }
    }

    /// A NaN among the expected values stands for what is not defined, such as padding, so anything agrees with it.
    pub fn add(&mut self, position: usize, expected: f64, found: f64) {
        if expected.is_nan() {
            return;
        }
        let is_same = expected == found;
        let error = if is_same {
            0.0
        } else {
            Some((expected - found).abs()).filter(|it| it.is_finite()).unwrap_or(f64::INFINITY)
        };
        self.compared += 1;
        if error == f64::INFINITY || error > self.absolute + self.relative * expected.abs() {
            self.wrong += 1;
            if error > self.worst.0 {
                self.worst = (error, position, expected, found);
            }
        }
    }

    pub fn finish(self, output: &str, shape: &[usize]) -> Option<Difference> {
        let (Comparison { wrong, compared, .. }, (largest_error, position, expected, found)) = (&self, self.worst);
        let at = shape::index_of(position, shape);
        (*wrong > 0).then(|| Difference {
            output: output.into(),
            wrong: *wrong,
            compared: *compared,
            largest_error,
            at,
            expected,
            found,
        })
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        use tilescope_model::wording::{counted, grouped, significant};
        let (wrong, all) = (grouped(self.wrong as u64), counted(self.compared, "value"));
        write!(out, "`{}` differs in {wrong} of {all}", self.output)?;
        if self.largest_error.is_finite() {
            write!(out, ", by up to {}", significant(self.largest_error, 3))?;
        }
        write!(
            out,
            ": at {:?} it is {} and should be {}",
            self.at,
            significant(self.found, 5),
            significant(self.expected, 5)
        )
    }
}

/// By storage, the [`precision`] of the coarsest type that its values were computed in.
#[derive(Default)]
pub(crate) struct Roundings {
    coarse: rustc_hash::FxHashMap<usize, f64>,
    pending: f64,
}

impl Roundings {
    pub fn of(&self, array: &Array) -> f64 {
        self.coarse.get(&array.storage.id).copied().unwrap_or(0.0)
    }

    pub fn read(&mut self, array: &Array) {
        self.pending = self.pending.max(self.of(array));
    }

    pub fn write(&mut self, meaning: Meaning, array: &Array) {
        let own = if meaning.only_moves() { 0.0 } else { precision(array.data_type) };
        let coarsest = std::mem::take(&mut self.pending).max(own).max(self.of(array));
        if coarsest > precision(DataType::Fp32) {
            self.coarse.insert(array.storage.id, coarsest);
        }
    }
}
