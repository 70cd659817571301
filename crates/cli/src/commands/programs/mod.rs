//! The commands that start from a kernel's source.

mod check;
mod compile;
mod run;
mod serve_kernel;

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use tilescope_model::{Finding, Severity};

use crate::arguments::{ProgramCommand, Shared};
use crate::reply::{self, Reply};
use crate::terminal::Page;

pub fn run(command: &ProgramCommand, shared: &Shared) -> Result<ExitCode> {
    match command {
        ProgramCommand::Check(options) => check::run(options, shared),
        ProgramCommand::Compile(options) => compile::run(options, shared),
        ProgramCommand::Run(options) => run::run(options, shared),
        ProgramCommand::ServeKernel(options) => serve_kernel::run(options, shared),
    }
}

fn compiling_message(done: usize, all: usize) -> String {
    format!("Compiling C: {done} of {all} files")
}

/// The findings follow the answer, on standard error and with their source lines. An error fails the command.
fn reply_with_excerpts(
    answer: &impl Serialize,
    findings: &[Finding],
    shared: &Shared,
    write: impl FnOnce(&mut Page),
) -> Result<ExitCode> {
    let reply = Reply { answer, findings };
    let status = reply.print_whole(shared, write)?;
    if !shared.json {
        let mut page = Page::for_stderr();
        page.excerpts(findings);
        reply::write_err(&page);
    }
    Ok(reply.failing_on(|it| it.severity == Severity::Error, status))
}
