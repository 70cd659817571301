//! Lanes of slices on one axis, indexed so that a query costs what its part of the screen shows.
//!
//! A *part* is one run or trace. Its *lanes* are cores, threads and counters. A lane has as many *rows* as it needs
//! for no two slices to overlap. Times are nanoseconds from the timeline's start.

mod axis;
mod details;
mod highlight;
mod lanes;
mod layout;
mod links;
mod listing;
mod peaks;
mod range;
mod row;
mod tile;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use serde::Serialize;
use tilescope_model::{FunctionId, NameId, Shape, TaskId, Track, TrackGroup};
use ts_rs::TS;

use crate::functions::function_hue;
use crate::gpu::short_name;
use crate::{Hue, Palette, SliceRef, Subject};
pub use axis::Alignment;
use axis::Placement;
pub use details::{Arrow, Field, FieldValue, Link, RecordHandle, Section, SliceDetails, TaskBounds};
use highlight::Lit;
pub use highlight::{Highlight, SearchHit};
pub use layout::Layout;
use links::FlowEnd;
pub use listing::{ListedFlow, ListedRow, ListedSlice};
pub use range::RangeStatistics;
use row::{CounterRow, Row};
pub use tile::{Tile, TileKey, TileRow};

pub struct Timeline {
    parts: Vec<Part>,
    groups: Vec<Group>,
    lanes: Vec<Lane>,
    /// Every lane's rows, in order. A counter has one, which is empty.
    rows: Vec<Row>,
    duration: i64,
    alignment: Alignment,
    palette: Arc<Palette>,
    /// Each tile on the screen asks for the same highlight, so the last one is kept.
    lit: Mutex<Vec<(Highlight, Arc<Lit>)>>,
}

struct Part {
    subject: Subject,
    placement: Placement,
}

struct Group {
    part: usize,
    name: String,
    detail: Option<String>,
    /// Lanes about scheduling count in statistics only when asked for.
    is_secondary: bool,
    starts_folded: bool,
    /// For a GPU, when it works. Its lanes do not tell, as they hold annotations too.
    gpu_busy: Option<Row>,
    lanes: Range<usize>,
}

struct Lane {
    part: usize,
    group: usize,
    name: String,
    detail: Option<String>,
    source: Source,
    rows: Range<usize>,
    /// In order of time. They are collected when a slice of the lane is first selected.
    flow_ends: OnceLock<Vec<FlowEnd>>,
}

enum Source {
    Worker { core: u16 },
    Handoffs { core: u16 },
    Track { group: usize, track: usize, number: u32 },
    Counter(CounterRow),
}

/// What a slice is called, before it is spelt out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Label {
    Function(Option<FunctionId>),
    Name(NameId),
}

#[derive(Clone, Copy)]
struct Item {
    label: Label,
    task: Option<TaskId>,
    shape: Shape,
}

/// Where a slice is drawn.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Placed {
    pub slice: SliceRef,
    pub row: usize,
    pub start_ns: i64,
    pub end_ns: i64,
}

impl Source {
    fn track_number(&self) -> Option<u32> {
        match *self {
            Source::Worker { .. } => Some(SliceRef::WORKER_VIEW),
            Source::Handoffs { .. } => Some(SliceRef::SCHEDULER_VIEW),
            Source::Track { number, .. } => Some(number),
            Source::Counter(_) => None,
        }
    }
}

impl Part {
    fn track(&self, source: &Source) -> Option<(&TrackGroup, &Track)> {
        let &Source::Track { group, track, .. } = source else { return None };
        let group = &self.subject.tracks().groups[group];
        Some((group, &group.tracks[track]))
    }

    fn item(&self, source: &Source, index: u32) -> Item {
        let index = index as usize;
        match (self.track(source), &self.subject) {
            (Some((_, Track { spans, .. })), _) => {
                Item { label: Label::Name(spans.name[index]), task: spans.task(index), shape: spans.shape[index] }
            }
            (None, Subject::Run(run)) => Item {
                label: Label::Function(run.slices.function[index]),
                task: Some(run.slices.task[index]),
                shape: Shape::Interval,
            },
            (None, Subject::Trace(_)) => unreachable!("a trace's slices are all on tracks"),
        }
    }

    fn text(&self, label: Label) -> std::borrow::Cow<'_, str> {
        match label {
            Label::Function(function) => self.subject.run().map(|run| run.function_label(function)).unwrap_or_default(),
            Label::Name(name) => self.subject.tracks().names[name].into(),
        }
    }

    /// What is written on a slice.
    fn caption(&self, label: Label, is_on_gpu: bool) -> std::borrow::Cow<'_, str> {
        match (label, &self.subject) {
            (Label::Function(None), _) => "".into(),
            (Label::Name(name), Subject::Trace(trace)) if is_on_gpu => short_name(trace.function(name).0).into(),
            _ => self.text(label),
        }
    }

    fn hue(&self, label: Label, palette: &Palette) -> Hue {
        match (label, self.subject.run()) {
            (Label::Function(function), Some(run)) => function_hue(run, function, palette),
            _ => palette.hue(&self.text(label)),
        }
    }

    fn task_label(&self, task: Option<TaskId>) -> Option<String> {
        Some(self.subject.run()?.id_layout.label(task?))
    }
}

impl Timeline {
    pub fn new(subjects: &[Subject], palette: Arc<Palette>) -> Timeline {
        let (placements, alignment) = axis::place(subjects);
        let parts = subjects.iter().cloned().zip(placements).map(|(subject, placement)| Part { subject, placement });
        let parts: Vec<Part> = parts.collect();
        let (groups, lanes, rows) = lanes::build(&parts);
        let counter_ends = lanes.iter().filter_map(|lane| match &lane.source {
            Source::Counter(counter) => counter.times.last().copied(),
            _ => None,
        });
        let duration = rows.iter().filter_map(Row::last_end).chain(counter_ends).max().unwrap_or(0);
        Timeline { parts, groups, lanes, rows, duration, alignment, palette, lit: Mutex::default() }
    }

    /// How the subjects' clocks would be related, without the cost of building their timeline.
    pub fn alignment_of(subjects: &[Subject]) -> Alignment {
        axis::place(subjects).1
    }

    /// Finds a slice, and its lane.
    fn locate(&self, slice: &SliceRef) -> Option<(&Lane, Placed)> {
        let part_index = self.parts.iter().position(|part| part.subject.name() == slice.run)?;
        let (part, index) = (&self.parts[part_index], slice.index as usize);
        let core = part.subject.run().and_then(|run| run.slices.core.get(index).copied());
        let lane = self.lanes.iter().filter(|lane| lane.part == part_index).find(|lane| {
            lane.source.track_number() == Some(slice.track)
                && !matches!(lane.source, Source::Worker { core: own } | Source::Handoffs { core: own } if Some(own) != core)
        })?;
        let start = match (part.track(&lane.source), &lane.source) {
            (Some((group, track)), _) => part.placement.of_group(group, *track.spans.start.get(index)?),
            (None, Source::Handoffs { .. }) => part.placement.of(part.subject.run()?.slices.handoff[index]?.dispatch),
            (None, _) => part.placement.of(part.subject.run()?.slices.start[index]),
        };
        let found = lane.rows.clone().find_map(|row| Some((row, self.rows[row].position(start, slice.index)?)))?;
        Some((lane, self.placed(lane, found.0, &self.rows[found.0], found.1)))
    }

    /// The slice at `position` in `row`, which is row `number` or the lit part of it.
    fn placed(&self, lane: &Lane, number: usize, row: &Row, position: usize) -> Placed {
        let run = self.parts[lane.part].subject.name().to_owned();
        let slice = SliceRef { run, track: lane.source.track_number().unwrap_or(0), index: row.item[position] };
        Placed { slice, row: number, start_ns: row.start[position], end_ns: row.end[position] }
    }

    fn lane_of_row(&self, row: usize) -> &Lane {
        &self.lanes[self.lanes.partition_point(|lane| lane.rows.end <= row)]
    }
}
