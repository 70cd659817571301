use tilescope_model::Ticks;

pub(crate) type Interval = (Ticks, Ticks);

/// Sorts, and joins what overlaps or touches.
pub(crate) fn union(mut intervals: Vec<Interval>) -> Vec<Interval> {
    intervals.sort_unstable();
    intervals.dedup_by(|later, earlier| {
        let joins = later.0 <= earlier.1;
        if joins {
            earlier.1 = earlier.1.max(later.1);
        }
        joins
    });
    intervals
}

/// The time that at least one of the intervals covers.
pub(crate) fn covered(intervals: Vec<Interval>) -> Ticks {
    union(intervals).iter().map(|(start, end)| end - start).sum()
}
