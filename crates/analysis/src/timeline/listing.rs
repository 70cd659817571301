//! All of a timeline at once, for an export: its slices, and the tiles that between them hold every slice.

use std::borrow::Cow;
use std::collections::BTreeSet;

use tilescope_model::{FlowPoint, Shape, TaskId};

use super::tile::{BUCKETS, CAPTIONED_FROM, HIGHEST_LEVEL, ROWS};
use super::{Highlight, Label, Source, TileKey, Timeline};
use crate::Subject;

/// A narrow window shows the whole timeline in a quarter of a tile.
const SPARE_LEVELS: u32 = 2;

/// One row of a lane, or a counter.
pub struct ListedRow<'a> {
    pub number: usize,
    pub run: &'a str,
    /// Its group's position and name.
    pub group: (usize, &'a str),
    pub lane: &'a str,
    /// The first row of its lane.
    pub first_row: usize,
    /// Whether the slices of the lane's lower rows are parts of those above.
    pub nests: bool,
    pub is_secondary: bool,
    /// For a reference to one of its slices.
    pub track: Option<u32>,
    /// A counter's times and values.
    pub samples: Option<(&'a [i64], &'a [f64])>,
}

pub struct ListedSlice<'a> {
    pub index: u32,
    /// For a trace, these two are as its file has them.
    pub name: Cow<'a, str>,
    pub category: Option<&'a str>,
    pub task: Option<TaskId>,
    pub shape: Shape,
    pub bounds_ns: [i64; 2],
}

/// A trace's own arrow, between times in two lanes, each given by its first row.
pub struct ListedFlow<'a> {
    pub name: &'a str,
    pub ends: [(usize, i64); 2],
    pub binds_next: bool,
}

impl Timeline {
    pub fn slice_count(&self) -> usize {
        self.rows.iter().map(|row| row.len()).sum()
    }

    pub fn listed_rows(&self) -> impl Iterator<Item = ListedRow<'_>> {
        self.lanes.iter().flat_map(move |lane| {
            let (part, group) = (&self.parts[lane.part], &self.groups[lane.group]);
            lane.rows.clone().map(move |number| ListedRow {
                number,
                run: part.subject.name(),
                group: (lane.group, &group.name),
                lane: &lane.name,
                first_row: lane.rows.start,
                nests: part.track(&lane.source).is_some_and(|(_, track)| track.nests),
                is_secondary: group.is_secondary,
                track: lane.source.track_number(),
                samples: match &lane.source {
                    Source::Counter(counter) => Some((&counter.times, &counter.values)),
                    _ => None,
                },
            })
        })
    }

    /// In order of time.
    pub fn slices_in(&self, row: usize) -> impl Iterator<Item = ListedSlice<'_>> {
        let (lane, row) = (self.lane_of_row(row), &self.rows[row]);
        let part = &self.parts[lane.part];
        (0..row.len()).map(move |at| {
            let (start, end, index) = row.entry(at);
            let item = part.item(&lane.source, index);
            let (name, category) = match (&part.subject, item.label) {
                (Subject::Trace(trace), Label::Name(label)) => {
                    let (name, category) = trace.function(label);
                    (name.into(), category)
                }
                _ => (part.text(item.label), None),
            };
            ListedSlice { index, name, category, task: item.task, shape: item.shape, bounds_ns: [start, end] }
        })
    }

    pub fn listed_flows(&self) -> Vec<ListedFlow<'_>> {
        let mut flows = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let Subject::Trace(trace) = &part.subject else { continue };
            let own = self.lanes.iter().filter(|lane| lane.part == at);
            let first_rows = rustc_hash::FxHashMap::from_iter(own.filter_map(|lane| match lane.source {
                Source::Track { group, track, .. } => Some(((group as u32, track as u32), lane.rows.start)),
                _ => None,
            }));
            let end = |it: &FlowPoint| Some((*first_rows.get(&(it.group, it.track))?, part.placement.of(it.time)));
            flows.extend(trace.flows.iter().filter_map(|flow| {
                let ends = [end(&flow.from)?, end(&flow.to)?];
                Some(ListedFlow { name: &trace.tracks.names[flow.name], ends, binds_next: flow.to.binds_next })
            }));
        }
        flows
    }

    /// The tiles that show more than the one above them, a level at a time from the coarsest. One that is not listed
    /// can be drawn from the nearest above it that is: there, each of its slices has its own bucket and caption.
    pub fn tile_levels(&self, highlight: Option<&Highlight>) -> impl Iterator<Item = Vec<TileKey>> {
        let lit = highlight.map(|highlight| self.lit(highlight));
        let top = ((self.duration / BUCKETS).max(1).ilog2() + 1 + SPARE_LEVELS).min(HIGHEST_LEVEL);
        let finer = move |level: u32| {
            let (above, mut keys) = (level + 1, BTreeSet::new());
            for (number, row) in lit.as_ref().map_or(&self.rows, |lit| &lit.rows).iter().enumerate() {
                let mut last = None;
                let mut add = |time: i64| {
                    let key = ((number / ROWS) as u32, ((time >> level) / BUCKETS) as u64);
                    if last.replace(key) != Some(key) {
                        keys.insert(key);
                    }
                };
                if let (Source::Counter(counter), None) = (&self.lane_of_row(number).source, &lit) {
                    let crowded = counter.times.windows(2).filter(|it| it[1] - it[0] < CAPTIONED_FROM << above);
                    crowded.flatten().for_each(|&time| add(time));
                }
                let mut last_bucket = None;
                for (start, end, _) in (0..row.len()).map(|at| row.entry(at)) {
                    if last_bucket.replace(start >> above) == Some(start >> above) {
                        add(start);
                    }
                    if end > start && end - start < CAPTIONED_FROM << above {
                        [start, end].into_iter().for_each(&mut add);
                    }
                }
            }
            Vec::from_iter(keys.into_iter().map(|(band, column)| TileKey { band, level, column }))
        };
        let bands = 0..self.rows.len().div_ceil(ROWS) as u32;
        let whole = Vec::from_iter(bands.map(|band| TileKey { band, level: top, column: 0 }));
        [whole].into_iter().chain((0..top).rev().map(finer).take_while(|keys| !keys.is_empty()))
    }
}
