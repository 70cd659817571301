//! Timelines as one Chrome trace for Perfetto: a process for each group of lanes, and a flow for each dependency.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use tilescope_analysis::timeline::{ListedRow, Timeline};
use tilescope_analysis::{SliceRef, Subject};
use tilescope_formats::exports::{ChromeWriter, Thread};
use tilescope_model::Shape;

use super::Exported;
use crate::boards::Board;
use crate::{QueryError, Workspace};

impl Workspace {
    pub fn export_trace(&self, run: Option<&str>, out: &Path) -> Result<Exported, QueryError> {
        let mut wanted = Vec::from_iter(self.select(run)?.into_iter().map(|entry| entry.name.as_str()));
        let mut boards = Vec::new();
        // Boards of several ranks come first, and keep those on one axis.
        for board in &self.boards {
            if board.subjects.iter().all(|subject| wanted.contains(&subject.name())) {
                wanted.retain(|name| board.subjects.iter().all(|subject| subject.name() != *name));
                boards.push(board);
            }
        }
        if boards.is_empty() {
            return Err(crate::query::no_timing());
        }
        let names_runs = boards.iter().map(|board| board.subjects.len()).sum::<usize>() > 1;
        self.export(out, |out| {
            let (mut writer, mut numbered) = (ChromeWriter::new(out)?, 1);
            for board in boards {
                let timeline = board.timeline(self.palette());
                let threads = write_lanes(&mut writer, board, timeline, numbered, names_runs)?;
                self.write_flows(&mut writer, board, timeline, &threads)?;
                numbered = threads.iter().map(|it| it.process.max(it.id) + 1).max().unwrap_or(numbered);
            }
            writer.finish().map(|()| None)
        })
    }

    fn write_flows(
        &self,
        writer: &mut ChromeWriter<impl Write>,
        board: &Board,
        timeline: &Timeline,
        threads: &[Thread],
    ) -> io::Result<()> {
        for flow in timeline.listed_flows() {
            writer.flow(flow.name, flow.ends.map(|(row, time)| (threads[row], time)), flow.binds_next)?;
        }
        for run in board.runs() {
            let Ok(schedule) = self.entry(&run.name).and_then(|entry| entry.schedule()) else { continue };
            let mut places = vec![None; run.slices.len()];
            for row in timeline.listed_rows().filter(|it| it.run == run.name && it.track == Some(SliceRef::WORKER_VIEW))
            {
                for slice in timeline.slices_in(row.number) {
                    places[slice.index as usize] = Some((threads[row.number], slice.bounds_ns[0]));
                }
            }
            for pair in schedule.all_arrows() {
                if let (Some(from), Some(to)) = (places[pair.from as usize], places[pair.to as usize]) {
                    writer.flow("dependency", [from, to], false)?;
                }
            }
        }
        Ok(())
    }
}

/// Returns each row's thread. Processes and threads are numbered from `first`.
fn write_lanes(
    writer: &mut ChromeWriter<impl Write>,
    board: &Board,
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
            match slice.shape {
                Shape::Interval | Shape::Recording => writer.slice(thread, &slice.name, slice.bounds_ns, &arguments),
                Shape::Instant => writer.instant(thread, &slice.name, slice.bounds_ns[0], &arguments),
                Shape::Unfinished => writer.begin(thread, &slice.name, slice.bounds_ns[0], &arguments),
            }?;
        }
    }
    Ok(threads)
}

fn process_name(row: &ListedRow, subject: &Subject, names_run: bool) -> String {
    let name = subject.provenance().label(row.group.1);
    if names_run { format!("{}: {name}", row.run) } else { name }
}
