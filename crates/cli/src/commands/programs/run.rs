use std::process::ExitCode;

use anyhow::Result;
use tilescope_driver::{Ran, Values};
use tilescope_model::wording::{counted, duration, grouped, significant};
use tilescope_output::TemporaryFolder;

use crate::arguments::{RunOptions, Shared};
use crate::command::{Run, SchemaOf, schema_of};
use crate::commands::{accuracy, window};
use crate::progress::with_progress_bar;
use crate::terminal::{Page, Table, dim, dimensions};

/// Of the rows and of the columns that are shown, at each end.
const EDGE: usize = 4;

/// `None` stands for those in the middle.
fn ends(count: usize) -> Vec<Option<usize>> {
    if count <= 2 * EDGE + 1 {
        (0..count).map(Some).collect()
    } else {
        (0..EDGE).map(Some).chain([None]).chain((count - EDGE..count).map(Some)).collect()
    }
}

fn write_values(page: &mut Page, it: &Values, turn: usize) {
    let turn = if it.of > 1 { format!(", value {turn} of {}", grouped(it.of as u64)) } else { String::new() };
    page.heading(&format!("{}: {} {}{turn}", it.name, dimensions(&it.shape), it.data_type));
    page.line(dim(&format!("{}:{}", it.location.file, it.location.line.unwrap_or(0))));
    let width = it.shape.last().map_or(1, |it| *it.max(&1));
    let cell = |row: Option<usize>, column: Option<usize>| {
        row.zip(column).map_or("…".into(), |(row, column)| significant(it.values[row * width + column], 5))
    };
    let rows = Vec::from_iter(
        ends(it.values.len() / width)
            .into_iter()
            .map(|row| Vec::from_iter(ends(width).into_iter().map(|column| cell(row, column)))),
    );
    let widest = rows.iter().flatten().map(|it| it.chars().count()).max().unwrap_or(0) + 2;
    rows.iter().for_each(|row| page.line(String::from_iter(row.iter().map(|it| format!("{it:>widest$}")))));
}

fn write(page: &mut Page, answer: &Ran) {
    for (at, it) in answer.printed.iter().enumerate() {
        write_values(page, it, answer.printed[..=at].iter().filter(|other| other.name == it.name).count());
    }
    let (Some(entry), outputs) = (&answer.entry, &answer.outputs) else { return };
    page.heading(&format!("{entry}, run on this CPU"));
    if let Some(it) = &answer.compiled {
        let (tasks, threads) = (counted(it.tasks, "task"), counted(it.threads, "thread"));
        page.line(dim(&format!(
            "{tasks} on {threads} took {}. That says nothing of an NPU's time.",
            duration(it.cpu_time_us)
        )));
    }
    if outputs.is_empty() {
        return page.line("It has no outputs.");
    }
    let figure = |value: Option<f64>| value.map(|it| significant(it, 5));
    let mut table = Table::default();
    table
        .text("Output", outputs.iter().map(|it| &it.name))
        .text("Type", outputs.iter().map(|it| format!("{} {}", dimensions(&it.shape), it.data_type)))
        .numbers("As expected", outputs.iter().map(|it| it.matches.map(|it| if it { "yes" } else { "no" }.into())))
        .numbers("Min", outputs.iter().map(|it| figure(it.min)))
        .numbers("Max", outputs.iter().map(|it| figure(it.max)))
        .numbers("Mean", outputs.iter().map(|it| figure(it.mean)))
        .counts("Not finite", outputs.iter().map(|it| Some(it.not_finite).filter(|it| *it > 0)));
    if outputs.iter().any(|it| it.file.is_some()) {
        table.text("File", outputs.iter().flat_map(|it| &it.file));
    }
    page.table(&table);
    accuracy::write(page, &Vec::from_iter(outputs.iter().filter_map(|it| Some((&it.name[..], it.accuracy.as_ref()?)))));
}

impl Run for RunOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<Ran>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let mut query = self.query()?;
        let scratch = if self.open && query.out.is_none() { Some(TemporaryFolder::new()?) } else { None };
        let name = self.path.file_stem().unwrap_or_default();
        query.out = query.out.or(scratch.as_ref().map(|it| it.path().join(name)));
        let answer = &with_progress_bar(|job| tilescope_driver::run(&self.path, &query, &shared.open_options(), job))?;
        let status = super::reply_with_excerpts(answer, &answer.findings, shared, |page| write(page, answer))?;
        // A failed compile leaves its snapshots, and a kernel with errors nothing.
        let Some(out) = query.out.filter(|_| self.open && answer.has_build) else { return Ok(status) };
        let mut shared = shared.clone();
        shared.source_root.extend(self.path.parent().filter(|it| it.is_dir()).map(Into::into));
        shared.mismatches.clone_from(&answer.mismatches);
        let link = if answer.mismatches.is_empty() { "" } else { "#view=tensor" };
        window::open(&[out], link, &self.window, &shared)
            .map(|own| if status == ExitCode::SUCCESS { own } else { status })
    }
}
