//! What is said of any set of durations.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Clock, Ticks};
use ts_rs::TS;

use crate::SliceRef;

const BINS: usize = 24;
/// When the longest is this many times the shortest, equal bins would put nearly everything in the first.
const LOGARITHMIC_FROM: f64 = 100.0;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Statistics {
    pub count: usize,
    pub total_us: f64,
    pub min_us: f64,
    pub max_us: f64,
    pub mean_us: f64,
    /// Percentiles are by nearest rank, so each is a duration that occurred.
    pub p50_us: f64,
    pub p95_us: f64,
}

impl Statistics {
    /// `durations` must not be empty, and is reordered.
    pub fn of(durations: &mut [Ticks], clock: Clock) -> Statistics {
        let total: i128 = durations.iter().map(|&duration| i128::from(duration)).sum();
        let count = durations.len();
        let mut at = |percent| clock.micros(percentile(durations, percent));
        Statistics {
            count,
            total_us: clock.micros(total),
            min_us: at(0),
            max_us: at(100),
            mean_us: clock.fractional_micros(total as f64 / count as f64),
            p50_us: at(50),
            p95_us: at(95),
        }
    }
}

/// By nearest rank. `values` must not be empty, and is reordered.
pub(crate) fn percentile(values: &mut [Ticks], percent: usize) -> Ticks {
    *values.select_nth_unstable((values.len() * percent).div_ceil(100).saturating_sub(1)).1
}

/// Counts in bins that run from the shortest duration to the longest.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Histogram {
    /// Whether the bins are equal in ratio, not in length.
    pub logarithmic: bool,
    pub counts: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Distribution {
    #[serde(flatten)]
    pub statistics: Statistics,
    #[schemars(skip)]
    pub histogram: Histogram,
    #[schemars(skip)]
    pub shortest: SliceRef,
    #[schemars(skip)]
    pub longest: SliceRef,
}

/// Collects durations, remembering where the extremes were.
#[derive(Clone, Debug, Default)]
pub(crate) struct Samples {
    durations: Vec<Ticks>,
    /// Duration, track and index.
    shortest: (Ticks, u32, u32),
    longest: (Ticks, u32, u32),
}

impl Samples {
    pub fn add(&mut self, duration: Ticks, track: u32, index: usize) {
        let sample = (duration, track, index as u32);
        if self.durations.is_empty() || duration < self.shortest.0 {
            self.shortest = sample;
        }
        if self.durations.is_empty() || duration > self.longest.0 {
            self.longest = sample;
        }
        self.durations.push(duration);
    }

    pub fn is_empty(&self) -> bool {
        self.durations.is_empty()
    }

    pub fn distribution(mut self, run: &str, clock: Clock) -> Distribution {
        let slice = |(_, track, index)| SliceRef { run: run.to_owned(), track, index };
        Distribution {
            histogram: self.histogram(),
            statistics: Statistics::of(&mut self.durations, clock),
            shortest: slice(self.shortest),
            longest: slice(self.longest),
        }
    }

    fn histogram(&self) -> Histogram {
        let (shortest, longest) = (self.shortest.0 as f64, self.longest.0 as f64);
        if shortest == longest {
            return Histogram { logarithmic: false, counts: vec![self.durations.len() as u32] };
        }
        let logarithmic = shortest > 0.0 && longest / shortest >= LOGARITHMIC_FROM;
        let scale = |duration: f64| if logarithmic { duration.ln() } else { duration };
        let (low, width) = (scale(shortest), scale(longest) - scale(shortest));
        let mut counts = vec![0; BINS];
        for &duration in &self.durations {
            counts[(((scale(duration as f64) - low) / width * BINS as f64) as usize).min(BINS - 1)] += 1;
        }
        Histogram { logarithmic, counts }
    }
}

/// A mean over the values that are known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mean {
    pub sum: i128,
    pub count: usize,
}

impl Mean {
    pub fn add(&mut self, value: Option<Ticks>) {
        self.sum += i128::from(value.unwrap_or(0));
        self.count += usize::from(value.is_some());
    }

    pub fn ticks(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum as f64 / self.count as f64)
    }

    pub fn micros(self, clock: Clock) -> Option<f64> {
        self.ticks().map(|ticks| clock.fractional_micros(ticks))
    }
}

/// To six decimals, which hides binary noise such as `0.30000000000000004`.
pub(crate) fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

pub(crate) fn median(sorted: &[f64]) -> Option<f64> {
    median_of(sorted.len(), |at| sorted[at])
}

/// The median of the sorted values without the one at `left_out`.
pub(crate) fn median_without(sorted: &[f64], left_out: usize) -> Option<f64> {
    median_of(sorted.len() - 1, |at| sorted[at + usize::from(at >= left_out)])
}

fn median_of(count: usize, sorted: impl Fn(usize) -> f64) -> Option<f64> {
    (count > 0).then(|| sorted(count / 2).midpoint(sorted((count - 1) / 2)))
}

/// `part / whole` to six decimals; 0 of nothing.
pub(crate) fn fraction(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { rounded(part / whole) } else { 0.0 }
}
