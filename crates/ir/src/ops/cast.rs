//! Casts of tensors and tiles.

use tilescope_model::Platform;
use tilescope_syntax::DataType;

use super::definition::Operation;
use super::evaluation::{Evaluated, Evaluation};
use super::fields::enumeration;
use super::signature::*;
use super::typing::*;
use crate::data::Rounding;
use crate::scalar::ValueId;

/// `None` leaves the choice to the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CastMode(pub Option<Rounding>);

const MODES: [(&str, CastMode); 7] = [
    ("none", CastMode(None)),
    ("rint", CastMode(Some(Rounding::Even))),
    ("round", CastMode(Some(Rounding::Away))),
    ("floor", CastMode(Some(Rounding::Floor))),
    ("ceil", CastMode(Some(Rounding::Ceiling))),
    ("trunc", CastMode(Some(Rounding::Truncate))),
    ("odd", CastMode(Some(Rounding::Odd))),
];

enumeration!(CastMode, prefix "", first 0, absent Some(CastMode(Some(Rounding::Away))), MODES);

operation! {
    pub struct Cast { input: ValueId, target_type: DataType, mode: CastMode }
    signatures [
        signature(
            ANYWHERE,
            "cast(input, target_type, mode=)",
            "Another type; the default mode takes ties away from zero",
        ),
    ]
}

/// The last type on the way from one type to another. A step that changes no value is left out.
fn type_before(from: DataType, to: DataType, platform: Platform) -> Option<DataType> {
    use DataType::*;
    match (from, to) {
        (Int16 | Int32 | Int64 | Uint32, Uint8) if platform == Platform::A5 => None,
        (Fp32 | Bf16 | Int16 | Int32 | Int64 | Uint32, Int8 | Uint8 | Int4) | (Int16, Hf8) => Some(Fp16),
        (Int32 | Int64, Bf16 | Fp8E4m3 | Fp8E5m2 | Hf8) | (Int64, Fp16 | Int16) => Some(Fp32),
        (Uint32, Fp16) => Some(Int16),
        (Fp32 | Fp16, Fp4) => Some(Bf16),
        _ => None,
    }
}

impl Cast {
    /// The types that a value passes through, each with how it is rounded to that. The device has no instruction for
    /// some pairs, so PyPTO takes several steps, and each of them rounds.
    pub fn steps(&self, from: DataType, platform: Platform) -> Vec<(DataType, Rounding)> {
        let mut steps = Vec::new();
        let mut next = Some(self.target_type);
        while let Some(to) = next {
            next = type_before(from, to, platform);
            steps.push((to, self.rounding(next.unwrap_or(from), to, platform)));
        }
        steps.reverse();
        steps
    }

    fn rounding(&self, from: DataType, to: DataType, platform: Platform) -> Rounding {
        match (to, self.mode.0) {
            // On a2a3 this pair has only the instruction that dequantises, which takes no mode.
            (DataType::Fp16, _) if from == DataType::Int32 && platform == Platform::A2a3 => Rounding::Even,
            (DataType::Fp8E4m3 | DataType::Fp8E5m2, _) => Rounding::Even,
            (DataType::Hf8, _) => Rounding::Away,
            (DataType::Fp16, Some(Rounding::Odd)) => Rounding::Odd,
            (_, None | Some(Rounding::Odd)) if to.is_float() => Rounding::Even,
            (_, None | Some(Rounding::Odd)) => Rounding::Truncate,
            (_, Some(rounding)) => rounding,
        }
    }
}

impl Operation for Cast {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(typing.array(self.input)?.with_data_type(self.target_type))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.read(self.input)?;
        let steps = self.steps(input.data_type, run.machine.platform());
        run.produce(|_| Ok(steps.into_iter().fold(input, |values, (to, rounding)| values.cast(to, rounding)).elements))
    }
}
