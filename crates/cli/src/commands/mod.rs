mod functions;
mod summary;
mod window;
mod workers;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tilescope_workspace::{TableOrder, TableQuery, Workspace};

use crate::arguments::{Arguments, Command, Shared, TableOptions};
use crate::reply::{self, Reply};

pub fn run(Arguments { command, shared }: Arguments) -> Result<ExitCode> {
    let shared = &shared;
    match command {
        Command::Open { input, window } => window::open(input.paths, &window, shared),
        Command::Demo { window } => window::demo(&window, shared),
        Command::Serve { input, .. } => window::serve_stdio(input.paths, shared),
        Command::Summary { input } => {
            let workspace = open(&input.paths, shared)?;
            let reply = Reply { answer: &workspace.summary(), findings: workspace.findings() };
            reply.print_whole(shared, |page| summary::write(page, reply.answer, reply.findings))
        }
        Command::Functions { input, table, by_core_kind } => {
            let workspace = open(&input.paths, shared)?;
            let answer = &explained(workspace, workspace.functions(&table.into()))?;
            Reply { answer, findings: workspace.input_findings() }
                .print(shared, |page| functions::write(page, answer, by_core_kind))
        }
        Command::Workers { input, table } => {
            let workspace = open(&input.paths, shared)?;
            let answer = &explained(workspace, workspace.workers(&table.into()))?;
            Reply { answer, findings: workspace.input_findings() }.print(shared, |page| workers::write(page, answer))
        }
    }
}

/// Opens with a progress bar, which shows only on a terminal and only if it takes a while.
fn open_owned(paths: &[PathBuf], shared: &Shared) -> Result<Workspace> {
    let style = ProgressStyle::with_template("Reading {bytes} of {total_bytes} {wide_bar}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(Workspace::open(paths, shared.open_options(), move |progress| {
        bar.set_length(progress.total_bytes);
        bar.set_position(progress.done_bytes);
    })?)
}

/// For a command that exits when it has answered, and so need not spend time on freeing memory.
fn open(paths: &[PathBuf], shared: &Shared) -> Result<&'static Workspace> {
    Ok(Box::leak(Box::new(open_owned(paths, shared)?)))
}

/// When there is no answer, a file that could not be read is often why.
fn explained<T, E>(workspace: &Workspace, answer: Result<T, E>) -> Result<T, E> {
    answer.inspect_err(|_| reply::warn(workspace.input_findings()))
}

impl From<TableOptions> for TableQuery {
    fn from(TableOptions { run, sort, reverse, filter, top }: TableOptions) -> TableQuery {
        TableQuery { run, order: Some(TableOrder { sort: sort.map(Into::into), reverse: Some(reverse), filter, top }) }
    }
}
