//! Finds events that a profiler could not time.
//!
//! Kineto writes such an event at time 0, among events with real clock readings. Other producers count from 0, and
//! their first events are real. The two differ in the silence that follows: nothing is recorded for far longer than the
//! whole rest of the trace lasts.

use tilescope_model::{Spans, Ticks};

use crate::tally::{Fault, Tally};

pub(super) const UNTIMED: Fault = Fault::invalid("event", "left out for a `ts` of 0 among real clock times");

const MICROSECOND: Ticks = 1000;
const SECOND: Ticks = 1_000_000_000;
const DAY: Ticks = 24 * 3600 * SECOND;

/// Kineto starts an annotation on a stream one unit before its first kernel, and ends it one unit after its last.
pub(super) fn is_at_zero(time: Ticks) -> bool {
    (-MICROSECOND..=0).contains(&time)
}

/// Whether only the end was read from the clock, so that the event seems to have run since 1970.
pub(super) fn lacks_start(start: Ticks, duration: Ticks) -> bool {
    is_at_zero(start) && duration > 365 * DAY
}

#[derive(Default)]
pub(super) struct Extent {
    /// The last end among the events that start at zero.
    end_at_zero: Option<Ticks>,
    /// The first start and last end among the others.
    others: Option<(Ticks, Ticks)>,
}

impl Extent {
    pub fn add(&mut self, start: Ticks, end: Ticks) {
        if is_at_zero(start) {
            self.end_at_zero = self.end_at_zero.max(Some(end));
        } else {
            let (first, last) = self.others.unwrap_or((start, end));
            self.others = Some((first.min(start), last.max(end)));
        }
    }

    /// For an event that is paired with another later on, and so may last any time.
    pub fn add_edge(&mut self, time: Ticks) {
        let (first, last) = self.others.unwrap_or((time, time));
        self.others = Some((first.min(time), last.max(time)));
    }

    pub fn is_zero_untimed(&self) -> bool {
        let (Some(end_at_zero), Some((first, last))) = (self.end_at_zero, self.others) else { return false };
        // An event that has a length is more likely to be real.
        let least_silence = if end_at_zero <= MICROSECOND { SECOND } else { DAY };
        first - end_at_zero > least_silence.max(last - first)
    }

    pub fn end(&self) -> Ticks {
        self.end_at_zero.max(self.others.map(|(_, last)| last)).unwrap_or(0)
    }
}

/// Removes the spans that start at time zero.
pub(super) fn remove_spans(spans: &mut Spans, tally: &mut Tally) {
    if !spans.start.iter().any(|&start| is_at_zero(start)) {
        return;
    }
    for span in spans.iter().filter(|span| is_at_zero(span.start)) {
        tally.add(UNTIMED, span.record);
    }
    *spans = spans.iter().filter(|span| !is_at_zero(span.start)).collect();
}

/// Removes a counter's samples at time zero.
pub(super) fn remove_samples(samples: &mut Vec<(Ticks, f64)>, tally: &mut Tally) {
    let count = samples.len();
    samples.retain(|&(time, _)| !is_at_zero(time));
    tally.add_many(UNTIMED, count - samples.len(), None);
}
