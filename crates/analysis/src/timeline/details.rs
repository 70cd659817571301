//! All that is known of one slice.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use tilescope_model::wording::grouped;
use tilescope_model::{Clock, RecordRef, Run, Shape, Slice, TaskId, Ticks};
use ts_rs::TS;

use super::{Part, Placed, Source, Timeline};
use crate::schedule::SlicePair;
use crate::statistics::Mean;
use crate::{Hue, SliceRef};

#[derive(Clone, Debug, Serialize, TS)]
pub struct SliceDetails {
    pub placed: Placed,
    pub name: String,
    pub hue: Hue,
    pub lane: String,
    /// `None` for a slice that never ended.
    pub duration_us: Option<f64>,
    pub task: Option<TaskBounds>,
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub sections: Vec<Section>,
    pub links: Vec<Link>,
    pub previous: Option<SliceRef>,
    pub next: Option<SliceRef>,
    /// Records with more to tell, for a caller that can read files.
    #[serde(skip)]
    pub records: Vec<RecordHandle>,
}

#[derive(Clone, Debug)]
pub struct RecordHandle {
    pub file: PathBuf,
    pub record: RecordRef,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct TaskBounds {
    pub id: TaskId,
    pub label: String,
    pub slices: usize,
    /// From its first start to its last end, over all its blocks. `None` if it never ran on a core.
    pub bounds_ns: Option<[i64; 2]>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Section {
    pub title: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Field {
    pub name: String,
    pub value: FieldValue,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FieldValue {
    Text(String),
    DurationUs(f64),
    /// A place on the timeline's axis.
    TimeNs(i64),
}

/// A flow between the slice and another.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Link {
    pub name: String,
    pub is_incoming: bool,
    pub other: SliceRef,
    pub other_name: String,
    pub arrow: Arrow,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Arrow {
    pub from_row: usize,
    pub from_ns: i64,
    pub to_row: usize,
    pub to_ns: i64,
    /// Whether it is a dependency that the timing contradicts.
    pub is_against_time: bool,
}

impl Section {
    /// Fields whose value is unknown are left out.
    pub fn new<N: Into<String>>(title: &str, fields: impl IntoIterator<Item = (N, Option<FieldValue>)>) -> Section {
        let fields = fields.into_iter().filter_map(|(name, value)| Some(Field { name: name.into(), value: value? }));
        Section { title: title.to_owned(), fields: fields.collect() }
    }
}

fn text(value: impl ToString) -> FieldValue {
    FieldValue::Text(value.to_string())
}

impl Timeline {
    pub fn details(&self, slice: &SliceRef) -> Option<SliceDetails> {
        let (lane, placed) = self.locate(slice)?;
        let (part, row) = (&self.parts[lane.part], &self.rows[placed.row]);
        let item = part.item(&lane.source, slice.index);
        let position = row.position(placed.start_ns, slice.index)?;
        let neighbour = |at: Option<usize>| Some(SliceRef { index: *row.item.get(at?)?, ..slice.clone() });
        let mut details = SliceDetails {
            name: part.text(item.label).into_owned(),
            hue: part.hue(item.label, &self.palette),
            lane: format!("{} · {}", self.groups[lane.group].name, lane.name),
            duration_us: None,
            task: None,
            sections: Vec::new(),
            links: self.links(lane, &placed),
            previous: neighbour(position.checked_sub(1)),
            next: neighbour(Some(position + 1)),
            records: Vec::new(),
            placed,
        };
        let run = part.subject.run();
        if let Some((group, track)) = part.track(&lane.source) {
            let span = track.spans.get(slice.index as usize);
            let clock = if group.on_host_clock { Clock::NANOSECONDS } else { part.subject.clock() };
            details.duration_us = (span.shape != Shape::Unfinished).then(|| clock.micros(span.end - span.start));
            let end = details.duration_us.map_or(text("never"), |_| FieldValue::TimeNs(details.placed.end_ns));
            let fields = [
                ("Duration", details.duration_us.filter(|_| span.shape != Shape::Instant).map(FieldValue::DurationUs)),
                ("Start", Some(FieldValue::TimeNs(details.placed.start_ns))),
                ("End", Some(end).filter(|_| span.shape != Shape::Instant)),
            ];
            details.sections.push(Section::new("Timing", fields));
            let records = [span.record, span.second_record].into_iter().flatten();
            details.records = records.map(|record| RecordHandle { file: group.file.clone(), record }).collect();
        } else if let Some(run) = run {
            let own = run.slices.get(slice.index as usize);
            let latency = own.handoff.filter(|_| matches!(lane.source, Source::Handoffs { .. }));
            details.duration_us = Some(run.clock.micros(latency.map_or(own.duration(), |it| it.finish - it.dispatch)));
            details.sections = slice_sections(part, run, own, slice.index);
        }
        if let Some((run, task)) = run.zip(item.task) {
            let (bounds, section) = task_summary(part, run, task);
            details.task = Some(bounds);
            details.sections.insert(1, section);
        }
        details.sections.retain(|section| !section.fields.is_empty());
        Some(details)
    }

    /// An arrow for each pair of a run's slices, from the end of the first to the start of the second.
    pub fn arrows(&self, run: &str, pairs: &[SlicePair]) -> Vec<Arrow> {
        let place =
            |index| Some(self.locate(&SliceRef { run: run.to_owned(), track: SliceRef::WORKER_VIEW, index })?.1);
        let arrow = |&SlicePair { from, to, is_against_time }: &SlicePair| {
            let (from, to) = (place(from)?, place(to)?);
            Some(Arrow {
                from_row: from.row,
                from_ns: from.end_ns,
                to_row: to.row,
                to_ns: to.start_ns,
                is_against_time,
            })
        };
        pairs.iter().filter_map(arrow).collect()
    }
}

fn slice_sections(part: &Part, run: &Run, slice: Slice, index: u32) -> Vec<Section> {
    let lasting = |ticks: Ticks| FieldValue::DurationUs(run.clock.micros(ticks));
    let at = |ticks: Ticks| FieldValue::TimeNs(part.placement.of(ticks));
    let core = run.core(slice.core);
    let timing = [
        ("Duration", Some(lasting(slice.duration()))),
        ("Setup", slice.setup.map(|setup| lasting(setup.into()))),
        ("With setup", slice.setup.map(|setup| lasting(slice.duration() + Ticks::from(setup)))),
        ("Start", Some(at(slice.start))),
        ("End", Some(at(slice.end))),
        ("Core", Some(text(format!("{} ({})", slice.core, core.kind())))),
        ("Function id", slice.function.map(|function| text(function.0))),
    ];
    let scheduling = [
        ("Dispatch", slice.handoff.map(|it| at(it.dispatch))),
        ("Finish", slice.handoff.map(|it| at(it.finish))),
        ("Dispatch to start", slice.handoff.map(|it| lasting(slice.start - it.dispatch))),
        ("End to finish", slice.handoff.map(|it| lasting(it.finish - slice.end))),
        ("Dispatch to finish", slice.handoff.map(|it| lasting(it.finish - it.dispatch))),
        ("Scheduler thread", core.scheduler.map(text)),
    ];
    let counters = run.pmu.iter().filter_map(|pmu| Some(pmu.names.iter().zip(pmu.values.get(&index)?))).flatten();
    let counters = counters.map(|(name, &value)| (name, Some(text(grouped(value)))));
    vec![Section::new("Slice", timing), Section::new("Scheduling", scheduling), Section::new("PMU counters", counters)]
}

fn task_summary(part: &Part, run: &Run, task: TaskId) -> (TaskBounds, Section) {
    let indexes = run.slices.task.iter().enumerate().filter(|(_, own)| **own == task);
    let slices: Vec<Slice> = indexes.map(|(index, _)| run.slices.get(index)).collect();
    let bounds = slices.iter().map(|slice| slice.start).min().zip(slices.iter().map(|slice| slice.end).max());
    let mut by_kind: BTreeMap<&str, Mean> = BTreeMap::new();
    slices.iter().for_each(|it| by_kind.entry(run.core(it.core).kind()).or_default().add(Some(it.duration())));
    let label = run.id_layout.label(task);
    let mut fields = vec![("Task".to_owned(), Some(text(&label))), ("Id".to_owned(), Some(text(task.0)))];
    if slices.len() > 1 {
        fields.push(("Slices".into(), Some(text(slices.len()))));
        fields.push(("Span".into(), bounds.map(|(start, end)| FieldValue::DurationUs(run.clock.micros(end - start)))));
        let means = by_kind.into_iter().map(|(kind, mean)| (format!("Mean on {kind}"), mean.micros(run.clock)));
        fields.extend(means.map(|(name, mean)| (name, mean.map(FieldValue::DurationUs))));
    }
    let bounds_ns = bounds.map(|(start, end)| [start, end].map(|time| part.placement.of(time)));
    (TaskBounds { id: task, label, slices: slices.len(), bounds_ns }, Section::new("Task", fields))
}
