use rayon::prelude::*;
use tilescope_model::Ticks;

pub(crate) type Interval = (Ticks, Ticks);

/// Sorts, and joins what overlaps or touches.
pub(crate) fn union<T: Copy + Ord>(mut intervals: Vec<(T, T)>) -> Vec<(T, T)> {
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

/// What two unions have in common.
pub(crate) fn intersection(mut left: &[Interval], mut right: &[Interval]) -> Vec<Interval> {
    let mut shared = Vec::new();
    while let (Some(a), Some(b)) = (left.first(), right.first()) {
        shared.extend(Some((a.0.max(b.0), a.1.min(b.1))).filter(|(start, end)| start < end));
        if a.1 <= b.1 { left = &left[1..] } else { right = &right[1..] }
    }
    shared
}

/// Steps through time. Each item counts towards one of `N` tallies while its interval lasts; `visit` gets each stretch
/// in which no tally changes.
pub(crate) fn sweep<const N: usize>(
    items: impl Iterator<Item = (usize, Interval)>,
    mut visit: impl FnMut(Interval, [usize; N]),
) {
    let lasting = items.filter(|(_, (start, end))| start < end);
    let mut changes: Vec<(Ticks, bool, u8)> =
        lasting.flat_map(|(tally, it)| [(it.0, true, tally as u8), (it.1, false, tally as u8)]).collect();
    changes.par_sort_unstable_by_key(|change| change.0);
    let mut tallies = [0; N];
    for (at, &(time, is_start, tally)) in changes.iter().enumerate() {
        let tally = &mut tallies[usize::from(tally)];
        *tally = if is_start { *tally + 1 } else { *tally - 1 };
        if let Some(&(next, ..)) = changes.get(at + 1).filter(|next| next.0 > time) {
            visit((time, next), tallies);
        }
    }
}
