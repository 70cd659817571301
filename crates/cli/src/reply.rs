//! How every command ends: text or JSON, its findings, and the exit status.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;
use tilescope_model::{Finding, Severity};
use tilescope_workspace::{OpenError, ProgramError};

use crate::arguments::Shared;
use crate::tabulate;
use crate::terminal::{self, Page};

pub const GATE_FAILED: u8 = 1;
const UNANSWERED: u8 = 2;
const MOST_WARNINGS: usize = 10;

#[derive(Serialize)]
pub struct Reply<'a, Answer> {
    #[serde(flatten)]
    pub answer: &'a Answer,
    pub findings: &'a [Finding],
}

impl<Answer: Serialize> Reply<'_, Answer> {
    /// Prints the answer on standard output, and the findings on standard error.
    pub fn print(&self, shared: &Shared, text: impl FnOnce(&mut Page)) -> Result<ExitCode> {
        let status = self.print_whole(shared, text)?;
        if !shared.json {
            warn(self.findings);
        }
        Ok(status)
    }

    /// For a command whose text includes the findings. CSV has no place for them, so they go to standard error then.
    pub fn print_whole(&self, shared: &Shared, text: impl FnOnce(&mut Page)) -> Result<ExitCode> {
        if let Some(list) = &shared.csv {
            let written = tabulate::csv(&serde_json::to_value(self)?, list).and_then(|text| write_out(&text));
            // A finding may be why the list is missing.
            warn(self.findings);
            written?;
        } else if shared.json {
            write_out(&(serde_json::to_string_pretty(self)? + "\n"))?;
        } else {
            let mut page = Page::for_stdout();
            text(&mut page);
            write_out(page.text())?;
        }
        Ok(self.status(shared))
    }

    /// For a command that is a gate.
    pub fn failing_on(&self, fails: impl Fn(&Finding) -> bool, otherwise: ExitCode) -> ExitCode {
        if self.findings.iter().any(fails) { GATE_FAILED.into() } else { otherwise }
    }

    pub fn status(&self, shared: &Shared) -> ExitCode {
        let has_fault = self.findings.iter().any(|finding| finding.severity != Severity::Note);
        if shared.strict && has_fault { GATE_FAILED.into() } else { ExitCode::SUCCESS }
    }
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn write_out(text: &str) -> Result<()> {
    if tilescope_workspace::has_written_file_to_stdout() {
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
    page.findings(findings, MOST_WARNINGS);
    write_err(&page);
}

pub fn remark(text: &str) {
    let mut page = Page::for_stderr();
    page.line(format!("{} {}", terminal::severity(Severity::Note), terminal::plain(text)));
    write_err(&page);
}

pub fn fail(error: &anyhow::Error, shared: &Shared) -> ExitCode {
    let of_program =
        || error.downcast_ref().and_then(|it| if let ProgramError::Open(it) = it { Some(it) } else { None });
    let (lines, findings) = match error.downcast_ref().or_else(of_program) {
        Some(OpenError::Unreadable(errors)) => {
            (errors.iter().map(ToString::to_string).collect(), errors.iter().map(|it| it.to_finding()).collect())
        }
        _ => (vec![format!("{error:#}")], Vec::new()),
    };
    let mut page = Page::for_stderr();
    lines
        .iter()
        .for_each(|line| page.line(format!("{} {}", terminal::severity(Severity::Error), terminal::plain(line))));
    write_err(&page);
    if shared.json && shared.csv.is_none() {
        // The error is on standard error already, should this fail too.
        let _ = Reply { answer: &serde_json::json!({ "error": lines.join("\n") }), findings: &findings }
            .print_whole(shared, |_| {});
    }
    UNANSWERED.into()
}
