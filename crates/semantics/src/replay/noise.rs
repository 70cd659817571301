//! How far a right device may lie from the replay.
//!
//! The device sums in another order and has its own `exp`, so its FP32 results differ in their last bits. Where such a
//! result is rounded to a narrower type, a few values fall on the other side and differ by a whole step. A wrong
//! rounding differs by no more than that, but does so in half of the values. So each value must be within a few steps,
//! and the whole tensor within a fraction of a step.

use crate::compare::rounds;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tilescope_ir::DataType;
use tilescope_ir::data::{Array, PagedTensor};
use tilescope_ir::ops::{Op, Unary, UnaryFunction};

use crate::compare::{Difference, ExpectedNan, Tolerance, difference_at, in_pieces, mean_size, precision};

/// Within this share of its size and of the tensor's mean size, a float counts as equal.
const TIGHT: f64 = 1e-5;
/// The relative L2 error that each rounding may add, as a share of [`precision`]. A truncation adds three times this.
const ERROR_OF_A_ROUNDING: f64 = 1.0 / 12.0;
/// One value that falls on the other side moves all that are computed from it. After so many roundings, right results
/// differ as often as wrong ones do.
const MAX_ROUNDINGS: u32 = 3;
/// In a small tensor, so many such values outweigh the rest.
const FEW_VALUES: usize = 2;
/// At most one in so many values lies so near to a whole number that FP32's noise decides how it is rounded.
const VALUES_FOR_A_TIE: usize = 1000;

/// What lies between a task's inputs and some of its values.
#[derive(Clone, Copy, Default)]
pub(super) struct Noise {
    /// Whether float arithmetic does. Copies, casts and integer arithmetic give the same bits everywhere.
    is_inexact: bool,
    /// How many roundings to a narrower type have followed that, and the [`precision`] of the coarsest.
    roundings: u32,
    coarsest: f64,
    /// That of the last rounding, if nothing was computed since. A cast to a finer type then rounds nothing.
    grid: f64,
    /// Whether an inexact value was rounded to an integer. What one step of that grows to is not known.
    has_integer_step: bool,
}

fn are_ties(difference: &Difference) -> bool {
    difference.wrong <= FEW_VALUES.max(difference.compared / VALUES_FOR_A_TIE) && difference.largest_error.is_finite()
}

impl Noise {
    fn or(self, other: Noise) -> Noise {
        Noise {
            is_inexact: self.is_inexact || other.is_inexact,
            roundings: self.roundings.max(other.roundings),
            coarsest: self.coarsest.max(other.coarsest),
            grid: self.grid.max(other.grid),
            has_integer_step: self.has_integer_step || other.has_integer_step,
        }
    }

    fn round_to(&mut self, data_type: DataType) {
        self.has_integer_step |= self.is_inexact && !data_type.is_float();
        // A wide integer is often an index, in which no error is small.
        if !data_type.is_float() && data_type.bits() > 8 {
            return;
        }
        // A byte holds a quantised value, which is about as coarse as BF16.
        let (step, grid) = match data_type.is_float() {
            true => (precision(data_type), precision(data_type)),
            false => (precision(DataType::Bf16), f64::INFINITY),
        };
        if self.is_inexact && grid > self.grid.max(precision(DataType::Fp32)) {
            *self = Noise { roundings: self.roundings + 1, coarsest: self.coarsest.max(step), grid, ..*self };
        }
    }

    /// Whether a float's difference may come from a few values that were rounded to the other integer on the way.
    pub fn may_explain(self, data_type: DataType, difference: &Difference) -> bool {
        self.has_integer_step && data_type.is_float() && are_ties(difference)
    }

    /// Also says how many values were compared.
    pub fn judge(self, name: &str, pair: [&PagedTensor; 2], positions: &[Range<usize>]) -> (usize, Option<Difference>) {
        let expected = pair[0];
        let size = mean_size(in_pieces(positions).flat_map(|piece| Vec::from_iter(expected.elements(piece).iter())));
        let within = |relative: f64, least: f64| {
            let absolute = Some((relative * size).max(least));
            let tolerance = Tolerance { relative: Some(relative), absolute, gates: Vec::new() };
            difference_at(name, pair, positions, &tolerance, ExpectedNan::Undefined)
        };
        let is_float = expected.data_type.is_float();
        let (compared, tight) = within(if is_float { TIGHT } else { 0.0 }, 0.0);
        let Some(difference) = tight.as_ref().filter(|_| self.is_inexact) else { return (compared, tight) };

        let coarsest = self.coarsest.max(precision(DataType::Fp32));
        if let (_, Some(large)) = within(coarsest, if is_float { 0.0 } else { 1.0 }) {
            return (compared, Some(large));
        }
        let allowed = coarsest * ERROR_OF_A_ROUNDING * f64::from(self.roundings.max(1));
        let is_noise = self.roundings >= MAX_ROUNDINGS
            || difference.wrong <= FEW_VALUES
            || (!is_float && are_ties(difference))
            || difference.accuracy.relative_l2.is_some_and(|error| error <= allowed);
        (compared, tight.filter(|_| !is_noise))
    }
}

/// By storage.
#[derive(Default)]
pub(super) struct Noises {
    known: FxHashMap<usize, Noise>,
    of_operands: Noise,
}

impl Noises {
    pub fn of(&self, array: &Array) -> Noise {
        self.known.get(&array.storage.id).copied().unwrap_or_default()
    }

    pub fn read(&mut self, array: &Array) {
        self.of_operands = self.of_operands.or(self.of(array));
    }

    /// `from` is the type of the values before they are stored.
    pub fn write(&mut self, op: Option<&Op>, array: &Array, from: DataType, is_atomic: bool) {
        let mut noise = self.of_operands;
        let is_arithmetic = op.is_some_and(|op| rounds(op) && !matches!(op, Op::Cast(_)));
        let computes_floats = (is_arithmetic || is_atomic) && array.data_type.is_float();
        if computes_floats {
            noise.is_inexact = true;
            noise.grid = 0.0;
        }
        if computes_floats || matches!(op, Some(Op::Cast(_))) || from != array.data_type {
            noise.round_to(array.data_type);
        }
        // Without room to work in, the device takes a quick instruction that has only a few right digits.
        if matches!(op, Some(Op::Unary(Unary { function: UnaryFunction::Rsqrt, tmp: None, .. }))) {
            noise = noise.or(Noise { roundings: MAX_ROUNDINGS, coarsest: precision(DataType::Bf16), ..noise });
        }
        // Each of the sums in a narrow type rounds, and their order is not fixed.
        if is_atomic && precision(array.data_type) > precision(DataType::Fp32) {
            noise.roundings = MAX_ROUNDINGS;
        }
        if noise.is_inexact {
            self.known.insert(array.storage.id, noise.or(self.of(array)));
        }
    }

    pub fn end_operation(&mut self) {
        self.of_operands = Noise::default();
    }
}
