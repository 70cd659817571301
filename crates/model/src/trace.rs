//! Named spans on tracks: a whole Chrome trace, or the scheduler and host lanes of a run.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::gpu::GpuActivity;
use crate::{CycleProfile, NameId, Names, TaskId, Ticks};

/// Where times came from. Anything but `Recorded` is labelled wherever it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Provenance {
    /// Nothing in the file says that it is not a measurement.
    #[default]
    Recorded,
    Simulated,
    Synthetic,
    /// Measured on a CPU, for a kernel that is meant for an NPU.
    Cpu,
}

impl Provenance {
    /// Wherever times show that are not a device's, their name says so.
    pub fn label(self, name: &str) -> String {
        match self {
            Provenance::Recorded => name.to_owned(),
            Provenance::Simulated => format!("{name} (simulated)"),
            Provenance::Synthetic => format!("{name} (synthetic)"),
            Provenance::Cpu => format!("{name} (CPU times)"),
        }
    }
}

/// Where a record starts in its file's decoded text. Its other fields stay there until someone asks for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordRef(pub NonZeroU64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Interval,
    Instant,
    /// Began, but the file has no end for it. It is drawn to the end of the trace and left out of statistics.
    Unfinished,
    /// The time for which a profiler recorded. It is drawn, but is not work.
    Recording,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: Ticks,
    pub end: Ticks,
    pub name: NameId,
    pub shape: Shape,
    pub record: Option<RecordRef>,
    /// A second record about the same span: an end event, or a phase's metrics.
    pub second_record: Option<RecordRef>,
    pub task: Option<TaskId>,
}

impl Span {
    pub fn new(name: NameId, start: Ticks, end: Ticks, record: Option<RecordRef>) -> Span {
        Span { start, end, name, shape: Shape::Interval, record, second_record: None, task: None }
    }
}

/// [`Span`]s as columns. The rarely used columns stop at their last value.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    pub start: Vec<Ticks>,
    pub end: Vec<Ticks>,
    pub name: Vec<NameId>,
    pub shape: Vec<Shape>,
    record: Vec<Option<RecordRef>>,
    second_record: Vec<Option<RecordRef>>,
    task: Vec<Option<TaskId>>,
}

impl Spans {
    pub fn len(&self) -> usize {
        self.start.len()
    }

    pub fn is_empty(&self) -> bool {
        self.start.is_empty()
    }

    pub fn push(&mut self, span: Span) {
        fn push_sparse<T: Copy>(column: &mut Vec<Option<T>>, index: usize, value: Option<T>) {
            if value.is_some() {
                column.resize(index, None);
                column.push(value);
            }
        }
        let index = self.len();
        self.start.push(span.start);
        self.end.push(span.end);
        self.name.push(span.name);
        self.shape.push(span.shape);
        self.record.push(span.record);
        push_sparse(&mut self.second_record, index, span.second_record);
        push_sparse(&mut self.task, index, span.task);
    }

    pub fn task(&self, index: usize) -> Option<TaskId> {
        self.task.get(index).copied().flatten()
    }

    pub fn get(&self, index: usize) -> Span {
        Span {
            start: self.start[index],
            end: self.end[index],
            name: self.name[index],
            shape: self.shape[index],
            record: self.record[index],
            second_record: self.second_record.get(index).copied().flatten(),
            task: self.task(index),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Span> + '_ {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Orders by start, with a parent before the spans that it contains.
    pub fn sort(&mut self) {
        let key = |index: usize| (self.start[index], -self.end[index]);
        if !(0..self.len()).is_sorted_by_key(key) {
            let mut order: Vec<usize> = (0..self.len()).collect();
            order.sort_by_key(|&index| key(index));
            *self = order.into_iter().map(|index| self.get(index)).collect();
        }
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Spans {
        let mut columns = Spans::default();
        spans.into_iter().for_each(|span| columns.push(span));
        columns
    }
}

/// One thread's spans, in the order of [`Spans::sort`].
#[derive(Clone, Debug, Default)]
pub struct Track {
    pub name: String,
    /// The producer's own number for it, such as a scheduler id.
    pub id: Option<u32>,
    /// Whether a span inside another is part of it, as with calls. Asynchronous spans only happen to overlap.
    pub nests: bool,
    pub spans: Spans,
}

/// A value that holds from each of its times, in ascending order, until the next.
#[derive(Clone, Debug, Default)]
pub struct Counter {
    pub name: String,
    pub times: Vec<Ticks>,
    pub values: Vec<f64>,
}

impl Counter {
    /// Keeps only the samples that change the value, and the last.
    pub fn from_samples(name: String, mut samples: Vec<(Ticks, f64)>) -> Counter {
        samples.sort_by_key(|sample| sample.0);
        let last = samples.pop();
        samples.dedup_by_key(|sample| sample.1);
        let (times, values) = samples.into_iter().chain(last).unzip();
        Counter { name, times, values }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupRole {
    Orchestrator,
    Scheduler,
    /// Any other lanes of a run: uploads, host phases, thread lifecycles.
    Support,
    Process,
}

#[derive(Clone, Debug)]
pub struct TrackGroup {
    pub name: String,
    /// What tells it from a namesake, such as a process id.
    pub detail: Option<String>,
    pub role: GroupRole,
    /// Whether its times are the host's nanoseconds, and not the ticks of the run that holds it.
    pub on_host_clock: bool,
    /// The file that its [`RecordRef`]s point into.
    pub file: PathBuf,
    pub tracks: Vec<Track>,
    pub counters: Vec<Counter>,
}

impl TrackGroup {
    pub fn new(name: impl Into<String>, role: GroupRole, file: PathBuf) -> TrackGroup {
        let (tracks, counters) = Default::default();
        TrackGroup { name: name.into(), detail: None, role, on_host_clock: false, file, tracks, counters }
    }

    /// The earliest and latest time in the group.
    pub fn extent(&self) -> Option<(Ticks, Ticks)> {
        let spans = self.tracks.iter().map(|track| (track.spans.start.first(), track.spans.end.iter().max()));
        let counters = self.counters.iter().map(|counter| (counter.times.first(), counter.times.last()));
        let extents = spans.chain(counters).filter_map(|(first, last)| Some((*first?, *last?)));
        extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tracks {
    pub names: Names,
    pub groups: Vec<TrackGroup>,
}

/// One end of an arrow: the innermost span around `time`, or with `binds_next` the first to start at or after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlowPoint {
    pub group: u32,
    pub track: u32,
    pub time: Ticks,
    pub binds_next: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flow {
    pub name: NameId,
    pub from: FlowPoint,
    pub to: FlowPoint,
}

/// What the slices with one label have in common. Slices of one name but two categories are two functions.
#[derive(Clone, Debug)]
pub struct TraceFunction {
    /// The name as the file has it.
    pub name: NameId,
    /// Empty if the file gives none.
    pub category: Arc<str>,
}

impl TraceFunction {
    /// The label of a function that shares its name with another. The category comes first, as long names are cut.
    pub fn qualified(name: &str, category: &str) -> String {
        format!("[{}] {name}", if category.is_empty() { "no category" } else { category })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TraceKind {
    #[default]
    Chrome,
    /// The spans that PyPTO's runtime prints for each call.
    RuntimeLog,
    /// The instructions of one kernel, on the pipes of its cores.
    InCore,
}

/// Processes and threads on one clock. Times are nanoseconds.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub name: String,
    pub file: PathBuf,
    pub kind: TraceKind,
    pub provenance: Provenance,
    pub tracks: Tracks,
    /// Indexed by the label that a span has for its `name`.
    pub functions: Vec<Option<TraceFunction>>,
    pub flows: Vec<Flow>,
    /// The rank that the file states, in a distributed job.
    pub rank: Option<u32>,
    /// `None` unless it is a profiler's trace with GPU events.
    pub gpu: Option<Arc<GpuActivity>>,
    /// Whether it is an array without its `]`. The format allows that, but a killed producer leaves the same.
    pub is_unclosed: bool,
    /// The span names that stand for a serving worker's tasks. Empty unless this is a serving trace.
    pub worker_tasks: Vec<NameId>,
    /// The profile that it shows one run of, and which.
    pub cycles: Option<(Arc<CycleProfile>, usize)>,
    /// Its times are cycles, drawn as if each took a nanosecond.
    pub is_clock_assumed: bool,
}

impl Trace {
    /// The name and the category of the spans with this label.
    pub fn function(&self, label: NameId) -> (&str, Option<&str>) {
        match self.functions.get(label.0 as usize) {
            Some(Some(TraceFunction { name, category })) => {
                (&self.tracks.names[*name], Some(&**category).filter(|category| !category.is_empty()))
            }
            _ => (&self.tracks.names[label], None),
        }
    }
}
