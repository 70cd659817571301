//! Differences that are within the tolerance of a narrow type, and still show a fault.
//!
//! BF16's tolerance leaves room for other roundings, and a wrong offset in a sum can hide in that room. A pass that
//! adds or removes no rounding has no use for it.

use tilescope_ir::{DataType, Function, Program};

use super::results::Results;
use crate::Result;
use crate::compare::{Difference, Tolerance, precision, rounds};

/// Another order of FP32 sums makes a few values of a narrow type round the other way.
const SHARE_OF_FLIPS: f64 = 0.01;

/// Where many values differ by more than FP32's tolerance.
pub(super) fn drift(results: &Results, reference: &Results) -> Result<Option<Difference>> {
    let tolerance = Tolerance { relative: Some(precision(DataType::Fp32)), ..Tolerance::default() };
    results.differs_from(reference, &tolerance, SHARE_OF_FLIPS)
}

/// The type that each operation rounds to, in an order that does not depend on the text.
pub(super) fn roundings(program: &Program, function: &Function) -> Vec<&'static str> {
    let mut types = Vec::new();
    for part in program.with_callees(function) {
        for instruction in part.body.walk().filter(|instruction| instruction.op().is_some_and(rounds)) {
            let result = instruction.result().and_then(|result| part.array(result));
            types.extend(result.map(|array| array.data_type.as_str()));
        }
    }
    types.sort_unstable();
    types
}
