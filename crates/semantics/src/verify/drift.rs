//! Differences that are within the tolerance of a narrow type, and still show a fault.
//!
//! BF16's tolerance leaves room for other roundings, and a wrong offset in a sum can hide in that room. A pass that
//! keeps every rounding has no use for it.

use tilescope_ir::{DataType, Function, Program};

use super::results::Results;
use crate::Result;
use crate::compare::{Difference, Tolerance, precision, rounds};

/// Another order of FP32 sums makes a few values of a narrow type round the other way, and each of those may change a
/// row of a later product a little. A drift is wider and larger than that.
const MIN_WRONG_SHARE: f64 = 0.01;
const MIN_RELATIVE_L2: f64 = 1e-3;

/// Later snapshots inherit a drift, so the pass that began it decides for them all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Drift {
    None,
    /// The pass that began it changed a rounding.
    Excused,
    Wrong,
}

impl Drift {
    /// Takes in one more snapshot that drifts.
    pub fn go_on(&mut self, changes_a_rounding: impl FnOnce() -> bool) {
        if *self == Drift::None {
            *self = if changes_a_rounding() { Drift::Excused } else { Drift::Wrong };
        }
    }
}

/// Where many values differ by more than FP32's tolerance.
pub(super) fn drift(results: &Results, reference: &Results) -> Result<Option<Difference>> {
    let tolerance = Tolerance { relative: Some(precision(DataType::Fp32)), ..Tolerance::default() };
    let is_drift = |difference: &Difference| {
        difference.wrong as f64 >= MIN_WRONG_SHARE * difference.compared as f64
            && difference.accuracy.relative_l2.is_some_and(|error| error >= MIN_RELATIVE_L2)
    };
    results.first_difference(reference, &tolerance, is_drift)
}

/// The float type that each operation rounds to, in the order of the text.
pub(super) fn roundings(program: &Program, function: &Function) -> Vec<DataType> {
    let mut types = Vec::new();
    for part in program.with_callees(function) {
        for instruction in part.body.walk().filter(|instruction| instruction.op().is_some_and(rounds)) {
            let result = instruction.result().and_then(|result| part.array(result));
            types.extend(result.map(|array| array.data_type).filter(|data_type| data_type.is_float()));
        }
    }
    types
}
