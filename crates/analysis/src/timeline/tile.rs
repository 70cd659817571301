//! A tile: 16 rows by 256 buckets of a power-of-two width. Tiles lie on a fixed grid, so that they can be cached,
//! and listed for a page that has no server.
//!
//! A bucket in which slices start gives one *mark*: the longest of them, so that an outlier survives any zoom, and how
//! busy the bucket was. A row's marks are packed as LEB128 numbers, nine each:
//!
//! | number | meaning |
//! |---|---|
//! | count | slices that start in the bucket; 0 for a slice that comes in from before the tile |
//! | bucket | from the tile's start |
//! | offset | nanoseconds from the bucket's start to the slice's, backwards if count is 0 |
//! | duration, setup | nanoseconds |
//! | index | for a `SliceRef` |
//! | style | hue, plus 16 for an instant or 32 for a slice that statistics leave out |
//! | busy | 0 to 255 |
//! | caption | 0, or one more than an index into `captions` |

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tilescope_model::{Shape, TaskId};
use ts_rs::TS;

use super::row::Row;
use super::{Highlight, Label, Lane, Source, Timeline};
use crate::Hue;

pub(super) const ROWS: usize = 16;
pub(super) const BUCKETS: i64 = 256;
/// No text fits in a slice that is narrower than this many buckets.
pub(super) const CAPTIONED_FROM: i64 = 8;
const LONGEST_CAPTION: usize = 120;
pub(super) const HIGHEST_LEVEL: u32 = 53;

#[derive(Clone, Copy, Debug, serde::Serialize, Deserialize, TS)]
pub struct TileKey {
    /// The first row, over 16.
    pub band: u32,
    /// A bucket is 2^level nanoseconds wide.
    pub level: u32,
    /// The start, over the width of a tile.
    pub column: u64,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Tile {
    pub rows: Vec<TileRow>,
    /// A name and a task, either of which may be empty.
    pub captions: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(untagged)]
pub enum TileRow {
    /// In base 64.
    Marks(#[serde(serialize_with = "tilescope_model::marking::encoded")] String),
    /// A counter's greatest value in each bucket.
    Values(Vec<Option<f64>>),
}

struct Mark {
    count: usize,
    bucket: i64,
    /// In the row.
    position: usize,
    busy: i64,
}

impl Timeline {
    /// With a highlight, the tile holds only the slices that it lights.
    pub fn tile(&self, key: TileKey, highlight: Option<&Highlight>) -> Tile {
        let width = 1i64 << key.level.min(HIGHEST_LEVEL);
        let start = i64::try_from(key.column).ok().and_then(|column| column.checked_mul(width * BUCKETS));
        let Some(start) = start.filter(|&start| start <= self.duration + width * BUCKETS) else {
            return Tile::default();
        };
        let lit = highlight.map(|highlight| self.lit(highlight));
        let rows = lit.as_ref().map_or(&self.rows, |lit| &lit.rows);
        let mut writer = Writer {
            timeline: self,
            start,
            width,
            tile: Tile::default(),
            hues: Default::default(),
            captions: Default::default(),
        };
        for (number, row) in rows.iter().enumerate().skip(key.band as usize * ROWS).take(ROWS) {
            let lane = self.lane_of_row(number);
            let packed = match &lane.source {
                Source::Counter(counter) if highlight.is_none() => {
                    let edges = (0..BUCKETS).map(|bucket| start + bucket * width);
                    let value = |edge| counter.greatest(edge, edge + width).filter(|_| edge <= self.duration);
                    TileRow::Values(edges.map(value).collect())
                }
                _ => TileRow::Marks(writer.pack(lane, row)),
            };
            writer.tile.rows.push(packed);
        }
        writer.tile
    }
}

fn marks(row: &Row, start: i64, width: i64) -> Vec<Mark> {
    let (mut next, last) = (row.starting_before(start), row.starting_before(start + width * BUCKETS));
    let mut marks = Vec::new();
    if next > 0 && row.end[next - 1] > start {
        marks.push(Mark { count: 0, bucket: 0, position: next - 1, busy: width });
    }
    while next < last {
        let bucket = (row.start[next] - start) / width;
        let (from, to) = (start + bucket * width, start + (bucket + 1) * width);
        let count = row.start[next..last].partition_point(|&start| start < to);
        let busy = row.busy_until(to, next + count) - row.busy_until(from, next);
        marks.push(Mark { count, bucket, position: row.longest(next..next + count), busy });
        next += count;
    }
    marks
}

struct Writer<'a> {
    timeline: &'a Timeline,
    start: i64,
    width: i64,
    tile: Tile,
    hues: FxHashMap<(usize, Label), Hue>,
    captions: FxHashMap<(usize, Label, Option<TaskId>), usize>,
}

impl Writer<'_> {
    fn pack(&mut self, lane: &Lane, row: &Row) -> String {
        let part = &self.timeline.parts[lane.part];
        let mut bytes = Vec::new();
        for Mark { count, bucket, position, busy } in marks(row, self.start, self.width) {
            let (start, end, index) = row.entry(position);
            let item = part.item(&lane.source, index);
            let hue = self.hues.entry((lane.part, item.label));
            let Hue(hue) = *hue.or_insert_with(|| part.hue(item.label, &self.timeline.palette));
            let shape = match item.shape {
                Shape::Interval => 0,
                Shape::Instant => 16,
                Shape::Unfinished | Shape::Recording => 32,
            };
            let setup = match (&lane.source, part.subject.run()) {
                (Source::Worker { .. }, Some(run)) => {
                    run.slices.setup[index as usize].map(|it| run.clock.nanos(it.into()))
                }
                _ => None,
            };
            let is_on_gpu = self.timeline.groups[lane.group].gpu_busy.is_some();
            let caption = (end - start >= CAPTIONED_FROM * self.width).then(|| {
                *self.captions.entry((lane.part, item.label, item.task)).or_insert_with(|| {
                    let name = part.caption(item.label, is_on_gpu);
                    let name = name.chars().take(LONGEST_CAPTION).collect();
                    self.tile.captions.push((name, part.task_label(item.task).unwrap_or_default()));
                    self.tile.captions.len()
                })
            });
            let offset = (start - self.start - bucket * self.width).abs();
            let busy = (busy as f64 / self.width as f64 * 255.0).round() as i64;
            let (style, caption) = (i64::from(hue) + shape, caption.unwrap_or(0) as i64);
            for number in
                [count as i64, bucket, offset, end - start, setup.unwrap_or(0), index.into(), style, busy, caption]
            {
                push_leb128(&mut bytes, number as u64);
            }
        }
        BASE64_STANDARD.encode(bytes)
    }
}

fn push_leb128(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
