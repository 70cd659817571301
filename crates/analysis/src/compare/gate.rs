//! Whether runs show that a time rose by no more than a limit. The burden of proof is on the runs.
//!
//! One run a side passes if it is within the limit. Several pass if every pair of an earlier and a later run would.
//! Where only some pairs would, noise is accepted as the cause only if enough runs bound it.

use super::change::{Change, critical_t, squared_deviations};
use crate::statistics::fraction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// The mean rose by more than the limit.
    MeanRose,
    /// The mean did not, but at least half of the pairs did. A slow run before can hide a rise in this way.
    MostPairsRose,
    /// The slowest run after is beyond the limit even from the slowest run before.
    SlowestRose,
    /// The confidence interval of the change reaches beyond the limit.
    TooNoisy,
}

pub(super) fn rises_past(limit: f64, from: f64, to: f64) -> bool {
    if from > 0.0 { fraction(to - from, from) > limit } else { to > from }
}

/// Takes each run's time on either side, and the share by which it may rise. `None` if a side has no time.
pub fn judge(before: &[f64], after: &[f64], limit: f64) -> Option<Outcome> {
    let change = Change::measured(before, after);
    let (earlier, later) = change.before.zip(change.after)?;
    let exceeds = |from, to| rises_past(limit, from, to);
    if !exceeds(earlier.min, later.max) {
        return Some(Outcome::Passed);
    }
    let mut ascending = after.to_vec();
    ascending.sort_by(f64::total_cmp);
    let failing_with = |&from: &f64| after.len() - ascending.partition_point(|&to| !exceeds(from, to));
    let failing_pairs: usize = before.iter().map(failing_with).sum();
    Some(if exceeds(earlier.mean, later.mean) {
        Outcome::MeanRose
    } else if 2 * failing_pairs >= before.len() * after.len() {
        Outcome::MostPairsRose
    } else if exceeds(earlier.max, later.max) {
        Outcome::SlowestRose
    } else if exceeds(earlier.mean, later.mean + margin(before, after)) {
        Outcome::TooNoisy
    } else {
        Outcome::Passed
    })
}

/// Half the 95% confidence interval of the difference of the means. There must be three runs in all.
pub(super) fn margin(before: &[f64], after: &[f64]) -> f64 {
    let freedom = before.len() + after.len() - 2;
    let pooled = (squared_deviations(before) + squared_deviations(after)) / freedom as f64;
    // Many steady runs on one side must not vouch for a few scattered ones on the other.
    let variance_of_mean = |side: &[f64]| {
        let own = squared_deviations(side) / (side.len() - 1).max(1) as f64;
        own.max(pooled) / side.len() as f64
    };
    critical_t(freedom) * (variance_of_mean(before) + variance_of_mean(after)).sqrt()
}
