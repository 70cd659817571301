use anyhow::Result;
use tilescope_analysis::workers::WorkerRow;
use tilescope_workspace::Reply;
use tilescope_workspace::requests::tables::Workers;
use tilescope_workspace::requests::tables::WorkersRequest;

use super::functions::add_statistics;
use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table};

impl Question for WorkersRequest {
    type Paths = Input;
    type Answer = Workers;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        opener.ask(self, &input.paths, Needs::Everything)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer);
        page.more(reply.answer.unlisted.map_or(0, usize::from), 0);
    }
}

fn write(page: &mut Page, answer: &Workers) {
    if answer.workers.is_empty() {
        page.line("No workers to list.");
    }
    for rows in answer.workers.chunk_by(|a, b| a.run == b.run) {
        page.heading(&rows[0].provenance.label(&rows[0].run));
        page.table(&table(rows));
    }
}

pub fn table(rows: &[WorkerRow]) -> Table {
    let mut table = Table::default();
    table.kept = Some("mean".into());
    table.text("Worker", rows.iter().map(|row| &row.name));
    table.text("Task", rows.iter().map(|row| row.task.trim_start_matches("WorkerProcess.")));
    add_statistics(&mut table, &rows.iter().map(|row| &row.durations.statistics).collect::<Vec<_>>(), &[]);
    table
}
