//! Each call runs this program again. So it sees the files as they are now, it can be cancelled, and an idle server
//! holds no memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use tilescope_workspace::ChildProcess;

use crate::reply::GATE_FAILED;
use crate::terminal::{GUTTER, HOW_TO_LIST_ALL};

/// About 2,500 tokens.
const PAGE_LENGTH: usize = 8000;
const MAX_LINE_LENGTH: usize = 600;
/// No cell is cut to less than this, which is more than any number takes.
const MIN_CELL_LENGTH: usize = 40;

/// Those that are running, by their request's id.
#[derive(Default)]
pub struct Calls(Mutex<BTreeMap<String, ChildProcess>>);

impl Calls {
    fn running(&self) -> MutexGuard<'_, BTreeMap<String, ChildProcess>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the command's output, which ends with its findings or its error.
    pub fn start(&self, id: &str, words: &[OsString]) -> Result<io::PipeReader> {
        let mut running = self.running();
        ensure!(!running.contains_key(id), "a call with the id {id} is still running");
        let (output, input) = io::pipe()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(words).env("NO_COLOR", "1").stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input);
        running.insert(id.into(), ChildProcess::spawn(&mut command).context("cannot run tilescope")?);
        Ok(output)
    }

    /// The text, and whether it is an answer; or nothing, if the call was cancelled.
    pub fn finish(&self, id: &str, mut output: io::PipeReader) -> Option<(String, bool)> {
        let mut bytes = Vec::new();
        let is_whole = output.read_to_end(&mut bytes).is_ok();
        let mut child = self.running().remove(id)?;
        let has_answered = child.wait().is_ok_and(|it| it.success() || it.code() == Some(GATE_FAILED.into()));
        let text = String::from_utf8_lossy(&bytes).replace(HOW_TO_LIST_ALL, "ask about less to see them.");
        Some((text, is_whole && has_answered))
    }

    pub fn cancel(&self, id: &str) {
        if let Some(mut child) = self.running().remove(id) {
            // It may just have ended.
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Shortens a line's longest cells, which are names, so that its numbers stay.
fn shortened_line(line: &str) -> String {
    let mut shortened = line.to_owned();
    let mut cell_length = MAX_LINE_LENGTH;
    while shortened.len() > MAX_LINE_LENGTH && cell_length >= MIN_CELL_LENGTH {
        shortened = Vec::from_iter(line.split(GUTTER).map(|cell| without_middle(cell, cell_length))).join(GUTTER);
        cell_length = cell_length * 3 / 4;
    }
    without_middle(&shortened, MAX_LINE_LENGTH)
}

/// Keeps both ends, as the names of a template's instances often differ only near the end.
fn without_middle(text: &str, max_length: usize) -> String {
    if text.len() <= max_length {
        return text.to_owned();
    }
    let half = (max_length - '…'.len_utf8()) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    format!("{head}…{tail}")
}

/// Whole lines, and a last one that says how to go on.
pub fn page_of(text: &str, number: usize) -> Result<String> {
    let mut pages = vec![String::new()];
    for line in text.lines() {
        let line = shortened_line(line) + "\n";
        match pages.last_mut().filter(|page| page.len() + line.len() <= PAGE_LENGTH) {
            Some(page) => *page += &line,
            None => pages.push(line),
        }
    }
    let count = pages.len();
    let page = pages.into_iter().nth(number - 1).with_context(|| format!("the last page is {count}"))?;
    Ok(if count == 1 {
        page
    } else {
        format!("{page}[Page {number} of {count}. Narrow the question, or give `page`.]")
    })
}
