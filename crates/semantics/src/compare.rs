//! Whether two results agree.

use serde::Serialize;
use tilescope_ir::data::numbers::bounds;
use tilescope_ir::data::{Array, Dense, Elements, Rounding, shape};
use tilescope_ir::ops::Op;
use tilescope_ir::{DataType, Fault};
use ts_rs::TS;

use crate::Result;
use crate::inputs::require_type;
use crate::interpreter::{Site, Watcher};

/// Attention masks are filled with -1e9, -1e30 or their type's least value. A value of this size is taken for one.
const MIN_MASK_SIZE: f64 = 1e8;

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
    const FIRST_MASK_OCTAVE: usize = 12;
    const MIN_GAP_OCTAVES: usize = 6;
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
        if octave >= FIRST_MASK_OCTAVE && previous_octave.is_some_and(|previous| octave - previous > MIN_GAP_OCTAVES) {
            break;
        }
        total += sum;
        total_count += count;
        previous_octave = Some(octave);
    }
    total / total_count.max(1) as f64
}

/// The values of an expected file, if they can be compared with an output of this type and shape.
pub(crate) fn expected_values(name: &str, expected: &Dense, data_type: DataType, shape: &[usize]) -> Result<Elements> {
    if expected.shape != shape {
        return Err(Fault::invalid(format!(
            "the expected {name}.npy has the shape {:?}, and `{name}` has {shape:?}",
            expected.shape
        )));
    }
    // A reference is often computed in a wider type, so only a float and an integer cannot be compared.
    if expected.data_type.is_float() != data_type.is_float() {
        require_type(name, expected, data_type)?;
    }
    let Elements::Integers(integers) = &expected.elements else { return Ok(expected.elements.clone()) };
    // PyTorch saves an unsigned type as the signed type of the same width.
    if data_type.is_unsigned() && data_type.bits() == expected.data_type.bits() {
        return Ok(expected.elements.cast(data_type, Rounding::Even));
    }
    let (least, greatest) = bounds(data_type);
    match integers.iter().find(|value| !(least..=greatest).contains(value)) {
        Some(value) => Err(Fault::invalid(format!(
            "the expected {name}.npy holds {value}, and `{name}` is {}",
            data_type.as_str()
        ))),
        None => Ok(expected.elements.clone()),
    }
}

/// What a NaN among the expected values means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ExpectedNan {
    /// The user gave it, so only a NaN agrees with it.
    Literal,
    /// The interpreter left it where nothing is defined, as in padding, so anything agrees with it.
    Undefined,
}

impl Comparison {
    /// `coarsest` is the [`precision`] of what the values were computed in.
    pub fn new(tolerance: Tolerance, data_type: DataType, coarsest: f64, mean_size: f64) -> Comparison {
        let relative =
            tolerance.relative.unwrap_or(if data_type.is_float() { precision(data_type).max(coarsest) } else { 0.0 });
        let absolute = tolerance.absolute.unwrap_or(relative * mean_size);
        Comparison { relative, absolute, wrong: 0, compared: 0, worst: (-1.0, 0, 0.0, 0.0) }
    }

    /// `first` is the position of the first element in its output.
    pub fn add(&mut self, first: usize, expected: &Elements, found: &Elements, nan: ExpectedNan) {
        for at in 0..expected.len() {
            let expected_value = expected.get(at);
            let found_value = found.get(at);
            let error = match (expected, found) {
                // Large integers that differ may be the same as floats.
                (Elements::Integers(expected), Elements::Integers(found)) => expected[at].abs_diff(found[at]) as f64,
                _ if expected_value.is_nan() && nan == ExpectedNan::Undefined => continue,
                _ => distance(expected_value, found_value),
            };
            self.compared += 1;
            if error == f64::INFINITY || error > self.absolute + self.relative * expected_value.abs() {
                self.wrong += 1;
                if error > self.worst.0 {
                    self.worst = (error, first + at, expected_value, found_value);
                }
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

/// A NaN or an infinity is infinitely far from everything but itself.
fn distance(expected: f64, found: f64) -> f64 {
    if expected == found || (expected.is_nan() && found.is_nan()) {
        0.0
    } else if expected.is_finite() && found.is_finite() {
        (expected - found).abs()
    } else {
        f64::INFINITY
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

/// Whether its result may be another number than any that it was given.
fn rounds(op: &Op) -> bool {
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
}

impl<'p> Watcher<'p> for Roundings {
    fn read(&mut self, _: Site<'p>, array: &Array, _: &Dense) {
        self.pending = self.pending.max(self.of(array));
    }

    fn write(&mut self, site: Site<'p>, array: &Array, _: &Dense, _: bool) {
        let own = if site.op().is_some_and(rounds) { precision(array.data_type) } else { 0.0 };
        let coarsest = std::mem::take(&mut self.pending).max(own).max(self.of(array));
        if coarsest > precision(DataType::Fp32) {
            self.coarse.insert(array.storage.id, coarsest);
        }
    }
}
