//! The tables of CSV and Parquet. `docs/reference/parquet.md` describes each column; they may be added, but never changed.

use std::iter::empty;

use tilescope_analysis::Subject;
use tilescope_analysis::graph::{EdgeMode, Graph};
use tilescope_analysis::passes::{Focus, Kernel};
use tilescope_formats::exports::ColumnType::{Boolean, Integer, Number, Text};
use tilescope_formats::exports::{Cell, Column, Row};
use tilescope_model::{Clock, Run, Shape, Span, TaskId, Ticks, Trace, Track, TrackGroup};

use tilescope_workspace::RunEntry;

use crate::cells::{Rows, row, word};
use crate::gpu_rows::gpu_events;

pub(super) const SCHEMA_VERSION: u32 = 1;
const LAUNCHES_AT_ONCE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableName {
    Slices,
    Tasks,
    Edges,
    Launches,
    Stages,
    GpuEvents,
}

impl TableName {
    pub const ALL: [TableName; 6] = [
        TableName::Slices,
        TableName::Tasks,
        TableName::Edges,
        TableName::Launches,
        TableName::Stages,
        TableName::GpuEvents,
    ];

    pub fn as_str(self) -> &'static str {
        ["slices", "tasks", "edges", "launches", "stages", "gpu_events"][self as usize]
    }

    pub(super) fn is_of_builds(self) -> bool {
        matches!(self, TableName::Launches | TableName::Stages)
    }

    #[rustfmt::skip]
    pub(super) fn columns(self) -> &'static [Column] {
        match self {
            TableName::Slices => &[
                ("run_name", Text), ("provenance", Text), ("lane", Text), ("core", Integer), ("core_kind", Text),
                ("task", Text), ("function", Text), ("function_id", Integer), ("start_us", Number),
                ("duration_us", Number), ("setup_us", Number), ("dispatch_us", Number), ("finish_us", Number),
                ("start_ticks", Integer), ("end_ticks", Integer), ("clock_hz", Integer),
            ],
            TableName::Tasks => &[
                ("run_name", Text), ("task", Text), ("label", Text), ("name", Text), ("kind", Text),
                ("blocks", Integer), ("predecessors", Integer), ("successors", Integer), ("slices", Integer),
                ("start_us", Number), ("span_us", Number), ("slack_us", Number), ("is_on_static_path", Boolean),
                ("is_on_observed_path", Boolean),
            ],
            TableName::Edges => &[("run_name", Text), ("pred", Text), ("succ", Text), ("sources", Text), ("fate", Text)],
            TableName::Launches => &[
                ("build", Text), ("compilation", Integer), ("kernel", Text), ("hash", Text), ("position", Integer),
                ("role", Text), ("time", Text), ("grid", Text), ("arguments", Text), ("bytes", Number),
                ("flops", Number),
            ],
            TableName::Stages => &[
                ("build", Text), ("compilation", Integer), ("kernel", Text), ("hash", Text), ("position", Integer),
                ("number", Integer), ("name", Text), ("kind", Text), ("depth", Integer), ("unit", Text),
                ("status", Text), ("changed", Boolean), ("added", Integer), ("removed", Integer),
                ("duration_ms", Number),
            ],
            TableName::GpuEvents => &[
                ("run_name", Text), ("provenance", Text), ("job_rank", Integer), ("device", Integer),
                ("stream", Integer), ("kind", Text), ("name", Text), ("start_us", Number), ("duration_us", Number),
                ("launch_us", Number), ("operator", Text), ("inputs", Text), ("step", Text),
                ("idle_before_us", Number), ("launched_late_us", Number), ("synchronised_us", Number),
                ("waiting_us", Number),
            ],
        }
    }
}

fn id(task: TaskId) -> String {
    task.0.to_string()
}

pub(super) fn rank_of(kernel: Kernel) -> Option<u32> {
    kernel.jit.as_ref()?.rank
}

pub(super) fn of_entry(table: TableName, entry: &RunEntry) -> Rows<'_> {
    match (table, &entry.subject, || entry.graph().ok()) {
        (TableName::Slices, Some(Subject::Run(run)), _) => slices(run),
        (TableName::Slices, Some(Subject::Trace(trace)), _) => spans(trace),
        (TableName::GpuEvents, Some(Subject::Trace(trace)), _) => gpu_events(trace, first_start(trace)),
        (TableName::Tasks, _, graph) => Box::new(graph().into_iter().flat_map(|graph| tasks(entry, graph))),
        (TableName::Edges, _, graph) => Box::new(graph().into_iter().flat_map(|graph| edges(entry, graph))),
        _ => Box::new(empty()),
    }
}

pub(super) fn of_kernel(table: TableName, kernel: Kernel<'_>) -> Rows<'_> {
    let own = row![kernel.open.name.as_str(), kernel.position, kernel.name.clone(), kernel.hash().map(str::to_owned)];
    let rows = if table == TableName::Launches { launches(kernel) } else { stages(kernel) };
    Box::new(rows.map(move |row| own.iter().cloned().chain(row).collect()))
}

fn slices(run: &Run) -> Rows<'_> {
    let (first, provenance) = (run.slices.extent().map_or(0, |extent| extent.0), word(run.provenance));
    let since_first = move |ticks: Ticks| run.clock.micros(ticks - first);
    Box::new(run.slices.iter().map(move |slice| {
        row![
            run.name.as_str(),
            provenance.clone(),
            run.core_label(slice.core),
            u32::from(slice.core),
            run.core(slice.core).kind(),
            id(slice.task),
            run.function_name(slice.function),
            slice.function.map(|function| function.0),
            since_first(slice.start),
            run.clock.micros(slice.duration()),
            slice.setup.map(|setup| run.clock.micros(setup)),
            slice.handoff.map(|it| since_first(it.dispatch)),
            slice.handoff.map(|it| since_first(it.finish)),
            slice.start,
            slice.end,
            run.clock.hz(),
        ]
    }))
}

/// Those that `functions` counts.
fn finished_spans(trace: &Trace) -> impl Iterator<Item = (&TrackGroup, &Track, Span)> {
    let tracks = trace.tracks.groups.iter().flat_map(|group| group.tracks.iter().map(move |track| (group, track)));
    let spans = tracks.flat_map(|(group, track)| track.spans.iter().map(move |span| (group, track, span)));
    spans.filter(|(.., span)| span.shape == Shape::Interval)
}

/// The time from which a trace's tables count.
fn first_start(trace: &Trace) -> Ticks {
    finished_spans(trace).map(|(.., span)| span.start).min().unwrap_or(0)
}

fn spans(trace: &Trace) -> Rows<'_> {
    let first = first_start(trace);
    let clock = Some(Clock::NANOSECONDS).filter(|_| !trace.is_clock_assumed);
    let provenance = word(trace.provenance);
    Box::new(finished_spans(trace).map(move |(group, track, span)| {
        row![
            trace.name.as_str(),
            provenance.clone(),
            format!("{} · {}", group.name, track.name),
            Cell::Null,
            Cell::Null,
            Cell::Null,
            &trace.tracks.names[span.name],
            Cell::Null,
            clock.map(|it| it.micros(span.start - first)),
            clock.map(|it| it.micros(span.end - span.start)),
            Cell::Null,
            Cell::Null,
            Cell::Null,
            span.start,
            span.end,
            clock.map(|it| it.hz()),
        ]
    }))
}

fn tasks<'a>(entry: &'a RunEntry, graph: &'a Graph) -> impl Iterator<Item = Row<'a>> {
    let schedule = entry.schedule().ok();
    graph.listed_tasks().map(move |listed| {
        let timing = schedule.and_then(|schedule| schedule.task_timing(listed.task.id));
        let timing = timing.as_ref();
        row![
            entry.name.as_str(),
            id(listed.task.id),
            listed.task.label,
            listed.task.name,
            word(listed.kind),
            listed.blocks,
            listed.predecessors,
            listed.successors,
            timing.map(|it| it.slices),
            timing.map(|it| it.start_us),
            timing.map(|it| it.span_us),
            timing.map(|it| it.slack_us),
            timing.map(|it| it.is_on_static_path),
            timing.map(|it| it.is_on_observed_path),
        ]
    })
}

fn edges<'a>(entry: &'a RunEntry, graph: &'a Graph) -> impl Iterator<Item = Row<'a>> {
    graph.listed_edges(EdgeMode::Full).map(|edge| {
        let sources = Vec::from_iter(edge.sources.into_iter().filter_map(word)).join(" ");
        row![entry.name.as_str(), id(edge.pred), id(edge.succ), sources, word(edge.fate)]
    })
}

fn launches(kernel: Kernel<'_>) -> Rows<'_> {
    let Some(jitted) = kernel.jitted() else { return Box::new(empty()) };
    let starts = (0..jitted.jit.launches.len()).step_by(LAUNCHES_AT_ONCE);
    let pages = starts.flat_map(move |start| jitted.launch_page("", start..start + LAUNCHES_AT_ONCE));
    Box::new(pages.flat_map(|page| {
        page.rows.into_iter().map(move |launch| {
            let arguments = serde_json::Value::from_iter(page.arguments.iter().cloned().zip(launch.arguments));
            let work = launch.work;
            row![
                launch.position,
                word(launch.role),
                launch.time,
                launch.grid,
                arguments.to_string(),
                work.bytes,
                work.flops
            ]
        })
    }))
}

fn stages(kernel: Kernel<'_>) -> Rows<'_> {
    Box::new(kernel.stage_list(&Focus::default()).stages.into_iter().enumerate().map(|(position, stage)| {
        row![
            position,
            stage.number,
            stage.name,
            word(stage.kind),
            stage.depth,
            stage.unit,
            stage.status.as_str(),
            stage.changed,
            stage.added,
            stage.removed,
            stage.duration_ms,
        ]
    }))
}
