//! Rows of slices that do not overlap, and how a lane's slices are dealt into them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Range;

use super::peaks::Peaks;

/// Start, end, and index in the lane's source.
pub(super) type Entry = (i64, i64, u32);

#[derive(Debug, Default)]
pub(super) struct Row {
    pub start: Vec<i64>,
    pub end: Vec<i64>,
    pub item: Vec<u32>,
    /// The total duration of the slices up to and including each.
    busy_through: Vec<i64>,
    peaks: Peaks,
}

impl Row {
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Row {
        let mut row = Row::default();
        entries.into_iter().for_each(|entry| row.push(entry));
        row.indexed()
    }

    fn push(&mut self, (start, end, item): Entry) {
        self.start.push(start);
        self.end.push(end);
        self.item.push(item);
    }

    fn indexed(mut self) -> Row {
        self.start.shrink_to_fit();
        self.end.shrink_to_fit();
        self.item.shrink_to_fit();
        let mut total = 0;
        let add = |at| {
            total += self.duration(at);
            total
        };
        let busy_through = (0..self.len()).map(add).collect();
        Row { busy_through, peaks: Peaks::new(self.len(), |at| self.duration(at)), ..self }
    }

    pub fn len(&self) -> usize {
        self.start.len()
    }

    pub fn entry(&self, at: usize) -> Entry {
        (self.start[at], self.end[at], self.item[at])
    }

    pub fn duration(&self, at: usize) -> i64 {
        self.end[at] - self.start[at]
    }

    pub fn last_end(&self) -> Option<i64> {
        self.end.last().copied()
    }

    /// The number of slices that start before `time`.
    pub fn starting_before(&self, time: i64) -> usize {
        self.start.partition_point(|&start| start < time)
    }

    pub fn position(&self, start: i64, item: u32) -> Option<usize> {
        Some(self.starting_before(start)).filter(|&at| self.item.get(at) == Some(&item))
    }

    /// The slices that share some time with `start..end`, or are instants inside it.
    pub fn overlapping(&self, start: i64, end: i64) -> Range<usize> {
        let first = self.starting_before(start);
        let first = first - usize::from(first > 0 && self.end[first - 1] > start);
        first..self.starting_before(end).max(first)
    }

    /// Busy time up to `time`, given how many slices start before it.
    pub fn busy_until(&self, time: i64, starting_before: usize) -> i64 {
        starting_before.checked_sub(1).map_or(0, |last| self.busy_through[last] - (self.end[last] - time).max(0))
    }

    pub fn busy_between(&self, start: i64, end: i64) -> i64 {
        self.busy_until(end, self.starting_before(end)) - self.busy_until(start, self.starting_before(start))
    }

    pub fn longest(&self, range: Range<usize>) -> usize {
        self.peaks.greatest(range, |at| self.duration(at))
    }
}

/// Deals entries, ordered by start and then longest first, into as few rows as keep them all in sight.
/// With `nests`, one that lies inside another goes below it.
pub(super) fn pack(entries: impl IntoIterator<Item = Entry>, nests: bool) -> Vec<Row> {
    let mut rows = vec![Row::default()];
    let mut free = BTreeSet::from([0]);
    let mut taken: BinaryHeap<Reverse<(i64, usize)>> = BinaryHeap::new();
    let mut ancestors: Vec<(i64, usize)> = Vec::new();
    for entry in entries {
        // An instant takes up a nanosecond, so that two at one time do not hide each other.
        let (start, end) = (entry.0, entry.1.max(entry.0 + 1));
        while let Some(&Reverse((_, row))) = taken.peek().filter(|Reverse((until, _))| *until <= start) {
            free.insert(row);
            taken.pop();
        }
        while ancestors.pop_if(|(until, _)| *until < end).is_some() {}
        let highest = ancestors.last().map_or(0, |(_, row)| row + 1);
        let row = free.range(highest..).next().copied().unwrap_or(rows.len());
        if !free.remove(&row) {
            rows.push(Row::default());
        }
        rows[row].push(entry);
        taken.push(Reverse((end, row)));
        if nests {
            ancestors.push((end, row));
        }
    }
    rows.into_iter().map(Row::indexed).collect()
}

#[derive(Debug)]
pub(super) struct CounterRow {
    pub times: Vec<i64>,
    pub values: Vec<f64>,
    peaks: Peaks,
}

impl CounterRow {
    pub fn new(times: Vec<i64>, values: Vec<f64>) -> CounterRow {
        CounterRow { peaks: Peaks::new(values.len(), |at| values[at]), times, values }
    }

    /// The greatest value in force during `start..end`.
    pub fn greatest(&self, start: i64, end: i64) -> Option<f64> {
        let first = self.times.partition_point(|&time| time < start);
        let is_replaced_at_once = self.times.get(first) == Some(&start);
        let range = first.saturating_sub(usize::from(!is_replaced_at_once))..self.times.partition_point(|&it| it < end);
        (!range.is_empty()).then(|| self.values[self.peaks.greatest(range, |at| self.values[at])])
    }
}
