//! Timelines as one Chrome trace for Perfetto: a process for each group of lanes, and a flow for each dependency.
//!
//! A barrier between a thousand tasks and a thousand more would make a million flows. It is drawn as an instant instead,
//! with a thousand flows into it and a thousand out of it.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use tilescope_analysis::schedule::{AllArrows, ArrowEnd};
use tilescope_analysis::timeline::{ListedRow, Timeline};
use tilescope_analysis::{SliceRef, Subject};
use tilescope_formats::exports::{ChromeWriter, Thread};
use tilescope_model::{Run, Shape};

use tilescope_workspace::TimelineGroup;

use crate::{Exported, Exporter};

impl Exporter<'_> {
    pub fn trace(&self, run: Option<&str>, out: &Path) -> Result<Exported> {
        let mut wanted = Vec::from_iter(self.workspace.select_runs(run)?.into_iter().map(|entry| entry.name.as_str()));
        let mut boards = Vec::new();
        // Boards of several ranks come first, and keep those on one axis.
        for board in &self.workspace.timelines {
            if board.subjects.iter().all(|subject| wanted.contains(&subject.name())) {
                wanted.retain(|name| board.subjects.iter().all(|subject| subject.name() != *name));
                boards.push(board);
            }
        }
        if boards.is_empty() {
            bail!(tilescope_workspace::NO_TIMING);
        }
        let names_runs = boards.iter().map(|board| board.subjects.len()).sum::<usize>() > 1;
        self.write(out, |out| {
            let (mut writer, mut numbered) = (ChromeWriter::new(out)?, 1);
            let redactor = self.redactor.clone();
            writer.rename = Box::new(move |name| crate::privacy::redact_name(redactor.as_deref(), name));
            for board in boards {
                let timeline = board.timeline(self.workspace.palette());
                let threads = write_lanes(&mut writer, board, timeline, numbered, names_runs)?;
                numbered = threads.iter().map(|it| it.process.max(it.id) + 1).max().unwrap_or(numbered);
                for flow in timeline.listed_flows() {
                    writer.flow(flow.name, flow.ends.map(|(row, time)| (threads[row], time)), flow.binds_next)?;
                }
                for run in board.runs() {
                    let Ok(schedule) = self.workspace.run(&run.name).and_then(|entry| entry.schedule()) else {
                        continue;
                    };
                    let arrows = schedule.all_arrows();
                    let barriers = Thread { process: numbered, id: numbered + 1 };
                    if !arrows.barriers.is_empty() {
                        let name = if names_runs { format!("{}: Barriers", run.name) } else { "Barriers".into() };
                        writer.process(barriers.process, &name)?;
                        writer.thread(barriers, "Dummy tasks")?;
                        numbered += 2;
                    }
                    write_dependencies(&mut writer, run, &arrows, &slice_places(run, timeline, &threads), barriers)?;
                }
            }
            writer.finish().map(|()| None)
        })
    }
}

/// A slice's thread, and its start and end.
type Place = (Thread, [i64; 2]);

/// Indexed by slice.
fn slice_places(run: &Run, timeline: &Timeline, threads: &[Thread]) -> Vec<Option<Place>> {
    let mut places = vec![None; run.slices.len()];
    for row in timeline.listed_rows().filter(|row| row.run == run.name && row.track == Some(SliceRef::WORKER_VIEW)) {
        for slice in timeline.slices_in(row.number) {
            places[slice.index as usize] = Some((threads[row.number], slice.bounds_ns));
        }
    }
    places
}

fn write_dependencies(
    writer: &mut ChromeWriter<impl Write>,
    run: &Run,
    all: &AllArrows,
    places: &[Option<Place>],
    barrier_thread: Thread,
) -> io::Result<()> {
    let bounds = |slice: u32| places[slice as usize].map(|(_, bounds)| bounds);
    let mut barrier_times = Vec::new();
    for barrier in &all.barriers {
        let released = bounds(barrier.last_before).map_or(0, |[_, end]| end);
        // Perfetto drops a flow that points back in time.
        let time = barrier.first_after.and_then(bounds).map_or(released, |[start, _]| start.min(released));
        let arguments = json!({ "task": run.id_layout.label(barrier.task), "task_id": barrier.task });
        writer.instant(barrier_thread, "barrier", time, &arguments)?;
        barrier_times.push(time);
    }
    let point = |end: ArrowEnd| match end {
        ArrowEnd::Slice(slice) => places[slice as usize].map(|(thread, [start, _])| (thread, start)),
        ArrowEnd::Barrier(index) => Some((barrier_thread, barrier_times[index])),
    };
    for ends in &all.arrows {
        if let [Some(from), Some(to)] = ends.map(point) {
            writer.flow("dependency", [from, to], false)?;
        }
    }
    Ok(())
}

/// Returns each row's thread. Processes and threads are numbered from `first`.
fn write_lanes(
    writer: &mut ChromeWriter<impl Write>,
    board: &TimelineGroup,
    timeline: &Timeline,
    first: usize,
    names_runs: bool,
) -> io::Result<Vec<Thread>> {
    let groups = timeline.listed_rows().map(|row| row.group.0 + 1).max().unwrap_or(0);
    let mut threads: Vec<Thread> = Vec::new();
    for row in timeline.listed_rows() {
        let Some(subject) = board.subjects.iter().find(|subject| subject.name() == row.run) else { continue };
        // Slices that merely overlap cannot share a thread. A thread with a process's number would be its main one.
        let own_row = if row.nests { row.first_row } else { row.number };
        let thread = Thread { process: first + row.group.0, id: first + groups + own_row };
        if threads.last().is_none_or(|last| last.process != thread.process) {
            writer.process(thread.process, &process_name(&row, subject, names_runs))?;
        }
        threads.push(thread);
        if let Some((times, values)) = row.samples {
            times
                .iter()
                .zip(values)
                .try_for_each(|(&time, &value)| writer.sample(thread.process, row.lane, time, value))?;
            continue;
        }
        if own_row == row.number {
            writer.thread(thread, row.lane)?;
        }
        for mut slice in timeline.slices_in(row.number) {
            if subject.run().is_some() && row.track == Some(SliceRef::SCHEDULER_VIEW) {
                *slice.name.to_mut() += " (scheduled)";
            }
            let mut arguments = json!({});
            if let Some((run, task)) = subject.run().zip(slice.task) {
                arguments = json!({ "task": run.id_layout.label(task), "task_id": task });
                let setup = (row.track == Some(SliceRef::WORKER_VIEW)).then(|| run.slices.setup[slice.index as usize]);
                setup.flatten().into_iter().for_each(|it| arguments["setup_us"] = Value::from(run.clock.micros(it)));
            }
            let function = (&*slice.name, slice.category);
            let [start, end] = slice.bounds_ns;
            match slice.shape {
                Shape::Interval | Shape::Recording => writer.slice(thread, function, start, Some(end), &arguments),
                Shape::Instant => writer.instant(thread, &slice.name, start, &arguments),
                Shape::Unfinished => writer.slice(thread, function, start, None, &arguments),
            }?;
        }
    }
    Ok(threads)
}

fn process_name(row: &ListedRow, subject: &Subject, names_run: bool) -> String {
    let name = subject.provenance().label(row.group.1);
    if names_run { format!("{}: {name}", row.run) } else { name }
}
