//! The commands that compile or run a kernel.

mod compile;
mod run;
mod serve_kernel;

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use tilescope_model::{Finding, Severity};
use tilescope_workspace::Reply;

use crate::arguments::Shared;
use crate::reply::{self, GATE_FAILED};
use crate::terminal::Page;

/// The findings follow the answer, on standard error and with their source lines. An error fails the command.
fn reply_with_excerpts(
    answer: &impl Serialize,
    findings: &[Finding],
    shared: &Shared,
    write: impl FnOnce(&mut Page),
) -> Result<ExitCode> {
    let status = reply::print_whole(&Reply { answer, findings: findings.to_vec() }, shared, write)?;
    if !shared.json {
        let mut page = Page::for_stderr();
        page.excerpts(findings);
        reply::write_err(&page);
    }
    Ok(if findings.iter().any(|finding| finding.severity == Severity::Error) { GATE_FAILED.into() } else { status })
}
