use tilescope_workspace::Workers;
use tilescope_workspace::analysis::workers::WorkerRow;

use super::functions::add_statistics;
use crate::terminal::{Page, Table};

pub fn write(page: &mut Page, answer: &Workers) {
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
