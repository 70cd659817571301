//! What happened in a selected stretch of time.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tilescope_model::{Clock, Shape};
use ts_rs::TS;

use super::{Label, Lane, Timeline};
use crate::Hue;
use crate::statistics::fraction;

const MAX_ROWS: usize = 500;

#[derive(Clone, Debug, Serialize, TS)]
pub struct RangeStatistics {
    pub slices: usize,
    pub lanes: usize,
    pub usage: Vec<ResourceUse>,
    /// By time inside the range, greatest first.
    pub rows: Vec<RangeRow>,
    pub rows_left_out: usize,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ResourceUse {
    pub name: String,
    pub busy: f64,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct RangeRow {
    pub run: String,
    pub group: String,
    pub name: String,
    pub hue: Hue,
    /// Slices that touch the range.
    pub count: usize,
    /// Their time inside it.
    pub inside_us: f64,
    /// Their mean whole duration.
    pub mean_us: f64,
    /// Of the time that its group of lanes was busy inside the range.
    pub share: f64,
}

#[derive(Default)]
struct Sums {
    count: usize,
    inside: i128,
    whole: i128,
}

impl Timeline {
    /// `lanes` are positions in the layout's order. Without them, the cores or threads are taken.
    pub fn range_statistics(&self, start: i64, end: i64, lanes: Option<&[u32]>) -> RangeStatistics {
        let (start, end) = (start.clamp(0, self.duration), end.clamp(0, self.duration + 1));
        let lanes: Vec<&Lane> = match lanes {
            Some(chosen) => chosen.iter().filter_map(|&lane| self.lanes.get(lane as usize)).collect(),
            None => self.primary_lanes().collect(),
        };
        let mut sums: FxHashMap<(usize, Label), Sums> = FxHashMap::default();
        let mut by_group = vec![0.0; self.groups.len()];
        for (lane, row) in lanes.iter().flat_map(|lane| self.rows[lane.rows.clone()].iter().map(move |row| (lane, row)))
        {
            for (from, to, index) in row.overlapping(start, end).map(|at| row.entry(at)) {
                let item = self.parts[lane.part].item(&lane.source, index);
                if matches!(item.shape, Shape::Interval | Shape::Instant) {
                    let inside = (to.min(end) - from.max(start)).max(0);
                    let sums = sums.entry((lane.group, item.label)).or_default();
                    sums.count += 1;
                    sums.inside += i128::from(inside);
                    sums.whole += i128::from(to - from);
                    // Nested time is covered once.
                    let is_nested = self.parts[lane.part].track(&lane.source).is_some_and(|it| it.1.nests)
                        && !std::ptr::eq(row, &self.rows[lane.rows.start]);
                    by_group[lane.group] += if is_nested { 0.0 } else { inside as f64 };
                }
            }
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by_key(|(key, sums)| (-sums.inside, *key));
        let row = |((group, label), sums): &((usize, Label), Sums)| {
            let part = &self.parts[self.groups[*group].part];
            RangeRow {
                run: part.subject.name().to_owned(),
                group: self.groups[*group].name.clone(),
                name: part.text(*label).into_owned(),
                hue: part.hue(*label, &self.palette),
                count: sums.count,
                inside_us: Clock::NANOSECONDS.micros(sums.inside),
                mean_us: Clock::NANOSECONDS.fractional_micros(sums.whole as f64 / sums.count as f64),
                share: fraction(sums.inside as f64, by_group[*group]),
            }
        };
        let usage = self.by_resource(&lanes).into_iter();
        RangeStatistics {
            slices: sums.iter().map(|(_, sums)| sums.count).sum(),
            lanes: lanes.len(),
            usage: usage
                .map(|(name, own)| ResourceUse { name: name.into(), busy: self.use_of(&own, start, end) })
                .collect(),
            rows: sums.iter().take(MAX_ROWS).map(row).collect(),
            rows_left_out: sums.len().saturating_sub(MAX_ROWS),
        }
    }
}
