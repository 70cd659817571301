use tilescope_workspace::Workers;

use super::functions::add_statistics;
use crate::terminal::{Page, Table, title};

pub fn write(page: &mut Page, answer: &Workers) {
    if answer.workers.is_empty() {
        page.line("No workers to list.");
    }
    for rows in answer.workers.chunk_by(|a, b| a.run == b.run) {
        page.gap();
        page.line(title(&rows[0].run, rows[0].provenance));
        let mut table = Table::default();
        table.text("Worker", rows.iter().map(|row| &row.name));
        table.text("Task", rows.iter().map(|row| row.task.trim_start_matches("WorkerProcess.")));
        add_statistics(&mut table, &rows.iter().map(|row| &row.durations.statistics).collect::<Vec<_>>(), &[]);
        page.table(&table);
    }
}
