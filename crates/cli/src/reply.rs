//! How every command ends: text or JSON, its findings, and the exit status.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;
use tilescope_model::{Finding, Severity};
use tilescope_workspace::{OpenError, Reply};

use crate::arguments::Shared;
use crate::tabulate;
use crate::terminal::{self, Page};

pub const GATE_FAILED: u8 = 1;
const UNANSWERED: u8 = 2;
pub const MAX_WARNINGS: usize = 10;

/// All JSON goes through here, so that each answer's type has its code only once.
pub fn to_json(reply: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(reply)? + "\n")
}

/// Prints the answer on standard output, and the findings on standard error.
pub fn print(
    answer: &impl Serialize,
    findings: &[Finding],
    shared: &Shared,
    text: impl FnOnce(&mut Page),
) -> Result<ExitCode> {
    let status = print_whole(&Reply { answer, findings: findings.to_vec() }, shared, text)?;
    if !shared.json {
        warn(findings);
    }
    Ok(status)
}

/// Leaves the findings of a text to the caller. CSV has no place for them, so they go to standard error then.
pub fn print_whole(reply: &Reply<impl Serialize>, shared: &Shared, text: impl FnOnce(&mut Page)) -> Result<ExitCode> {
    if let Some(list) = &shared.csv {
        let written = tabulate::csv(&to_json(reply)?.parse()?, list).and_then(|text| write_out(&text));
        // A finding may be why the list is missing.
        warn(&reply.findings);
        written?;
    } else if shared.json {
        write_out(&to_json(reply)?)?;
    } else {
        let mut page = Page::for_stdout();
        text(&mut page);
        write_out(page.text())?;
    }
    Ok(status(&reply.findings, shared))
}

pub fn status(findings: &[Finding], shared: &Shared) -> ExitCode {
    let has_fault = findings.iter().any(|finding| finding.severity != Severity::Note);
    if shared.strict && has_fault { GATE_FAILED.into() } else { ExitCode::SUCCESS }
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn write_out(text: &str) -> Result<()> {
    if tilescope_output::has_written_file_to_stdout() {
        let _: io::Result<()> = anstream::stderr().write_all(text.as_bytes());
        return Ok(());
    }
    // Looking for styles to strip would take as long as writing a large answer in JSON.
    let mut out: Box<dyn Write> =
        if text.contains('\x1B') { Box::new(anstream::stdout()) } else { Box::new(io::stdout()) };
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

pub fn write_err(page: &Page) {
    let _: io::Result<()> = anstream::stderr().write_all(page.text().as_bytes());
}

pub fn warn(findings: &[Finding]) {
    let mut page = Page::for_stderr();
    page.findings(findings, MAX_WARNINGS);
    write_err(&page);
}

pub fn remark(text: &str) {
    let mut page = Page::for_stderr();
    page.remark(text);
    write_err(&page);
}

/// The files that could not be read, if that is the error.
fn unreadable_files(error: &anyhow::Error) -> Option<&[tilescope_formats::Error]> {
    match error.downcast_ref() {
        Some(OpenError::Unreadable(errors)) => Some(errors),
        _ => error.downcast_ref().map(std::slice::from_ref),
    }
}

pub fn fail(error: &anyhow::Error, shared: &Shared) -> ExitCode {
    let errors = unreadable_files(error);
    let lines = errors.map_or(vec![format!("{error:#}")], |errors| errors.iter().map(ToString::to_string).collect());
    let mut page = Page::for_stderr();
    for line in &lines {
        page.line(format!("{} {}", terminal::severity(Severity::Error), terminal::plain(line)));
    }
    write_err(&page);
    if shared.json && shared.csv.is_none() {
        let findings = errors.unwrap_or_default().iter().map(tilescope_formats::Error::to_finding).collect();
        let reply = Reply { answer: serde_json::json!({ "error": lines.join("\n") }), findings };
        // The error is on standard error already, should this fail too.
        let _ = print_whole(&reply, shared, |_| {});
    }
    UNANSWERED.into()
}
