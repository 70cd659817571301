//! One quantity before and after, and whether the difference is more than repeated runs differ anyway.

use crate::statistics::rounded;
use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::statistics::fraction;

/// Student's t for 95% on two sides, by degrees of freedom from 1.
const CRITICAL_T: [f64; 20] = [
    12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.20, 2.18, 2.16, 2.14, 2.13, 2.12, 2.11, 2.10, 2.09,
    2.09,
];

/// One outlier can hide any change from the test, so sides this far apart are never called noise.
const FAR_APART: f64 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Spread {
    pub mean: f64,
    pub min: f64,
    pub max: f64,
    pub runs: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    /// The runs of one side differ as much among themselves.
    Noise,
    /// There are too few runs to tell it from noise: one a side, or sides far apart that each vary widely.
    Unconfirmed,
    Lower,
    Higher,
    New,
    Vanished,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Change {
    pub before: Option<Spread>,
    pub after: Option<Spread>,
    /// Of the means. An absent side counts as 0.
    pub difference: f64,
    /// Over the mean before.
    pub relative: Option<f64>,
    pub verdict: Verdict,
}

fn spread(values: &[f64]) -> Option<Spread> {
    let (min, max) = (values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?);
    Some(Spread { mean: rounded(values.iter().sum::<f64>() / values.len() as f64), min, max, runs: values.len() })
}

pub(super) fn critical_t(freedom: usize) -> f64 {
    CRITICAL_T.get(freedom - 1).copied().unwrap_or(1.96 + 2.5 / freedom as f64)
}

/// The sum of the squared distances from the mean.
pub(super) fn squared_deviations(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

impl Change {
    /// From each run's value on either side, by a two-sample t-test with pooled variance.
    pub fn measured(before_values: &[f64], after_values: &[f64]) -> Change {
        let (before, after) = (spread(before_values), spread(after_values));
        let mean = |side: Option<Spread>| side.map_or(0.0, |side| side.mean);
        let difference = rounded(mean(after) - mean(before));
        let verdict = match (before, after) {
            (None, Some(_)) => Verdict::New,
            (Some(_), None) => Verdict::Vanished,
            (Some(before), Some(after)) if difference != 0.0 => match before.runs + after.runs - 2 {
                0 => Verdict::Unconfirmed,
                freedom => {
                    let variance =
                        (squared_deviations(before_values) + squared_deviations(after_values)) / freedom as f64;
                    let error = (variance * (1.0 / before.runs as f64 + 1.0 / after.runs as f64)).sqrt();
                    match () {
                        () if difference.abs() > critical_t(freedom) * error => direction(difference),
                        () if before.min.max(after.min) > FAR_APART * before.max.min(after.max) => Verdict::Unconfirmed,
                        () => Verdict::Noise,
                    }
                }
            },
            _ => Verdict::Same,
        };
        let relative =
            before.zip(after).filter(|it| it.0.mean > 0.0).map(|(before, _)| fraction(difference, before.mean));
        Change { before, after, difference, relative, verdict }
    }

    /// For a count, which timing does not disturb: one run a side is enough.
    pub fn counted(before: &[f64], after: &[f64]) -> Change {
        let change = Change::measured(before, after);
        let verdict =
            if change.verdict == Verdict::Unconfirmed { direction(change.difference) } else { change.verdict };
        Change { verdict, ..change }
    }
}

fn direction(difference: f64) -> Verdict {
    if difference > 0.0 { Verdict::Higher } else { Verdict::Lower }
}
