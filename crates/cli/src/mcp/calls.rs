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
use crate::terminal::HOW_TO_LIST_ALL;

/// About 2,500 tokens.
const PAGE_LENGTH: usize = 8000;
const LONGEST_LINE: usize = 600;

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

/// Whole lines, and a last one that says how to go on.
pub fn page_of(text: &str, number: usize) -> Result<String> {
    let mut pages = vec![String::new()];
    for line in text.lines() {
        let kept = &line[..line.floor_char_boundary(LONGEST_LINE)];
        let line = format!("{kept}{}\n", if kept.len() < line.len() { "…" } else { "" });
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
