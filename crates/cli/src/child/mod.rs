//! Runs a script, passes its output on while recording it, and ends it when told to.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
mod system;

use std::io::{self, IsTerminal, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use tilescope_formats::producers::capture::{ENDED_BY_SIGNAL, EXITED_WITH};

use anyhow::{Result, anyhow};
use tilescope_formats::producers::capture::RunLog;
use tilescope_model::{Status, lock};

use crate::signals;
use system::Group;

/// A process that the script left behind may hold its output open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

struct Record {
    log: RunLog,
    /// The end of standard error. A line may come in several pieces.
    last_errors: String,
    /// Of bytes passed on, to tell a slow reader from a silent writer.
    progress: u64,
    is_writing: usize,
}

pub struct Child {
    process: std::process::Child,
    group: Group,
    record: Arc<Mutex<Record>>,
    /// Closes when all output has been passed on.
    output_ends: Receiver<()>,
    is_supervised: bool,
}

/// Our ends of the script's standard output and standard error.
type Streams = [Box<dyn Read + Send>; 2];

fn spawn(
    mut command: Command,
    keeps_stdout_clear: bool,
    is_supervised: bool,
) -> Result<(std::process::Child, Group, Streams)> {
    let (stdout, to_stdout) = system::channel(io::stdout().is_terminal() && !keeps_stdout_clear)?;
    let (stderr, to_stderr) = system::channel(io::stderr().is_terminal())?;
    let group = Group::prepare(command.stdout(to_stdout).stderr(to_stderr), is_supervised)?;
    signals::take_over();
    if is_supervised {
        command.stdin(Stdio::null());
        // The supervisor asks us to stop by closing our input.
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            signal_hook::low_level::raise(signal_hook::consts::SIGINT)
        });
    }
    let process = command.spawn().map_err(|error| {
        anyhow!("cannot run {}: {}; name an interpreter with --python", command.get_program().display(), error.kind())
    })?;
    Ok((process, group, [stdout, stderr]))
}

impl Child {
    pub fn start(command: Command, log: RunLog, keeps_stdout_clear: bool, is_supervised: bool) -> Result<Child> {
        let (process, group, [stdout, stderr]) = spawn(command, keeps_stdout_clear, is_supervised)?;
        let record = Arc::new(Mutex::new(Record { log, last_errors: String::new(), progress: 0, is_writing: 0 }));
        let (is_open, output_ends) = mpsc::channel();
        let out: Box<dyn Write + Send> =
            if keeps_stdout_clear { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        for (stream, from, to) in [("stdout", stdout, out), ("stderr", stderr, Box::new(io::stderr()))] {
            let (record, is_open) = (record.clone(), is_open.clone());
            thread::spawn(move || (pass_on(stream, from, to, &record), drop(is_open)));
        }
        Ok(Child { process, group, record, output_ends, is_supervised })
    }

    /// Gives the exit status as a shell would.
    pub fn wait_in_background(mut self) -> JoinHandle<io::Result<u8>> {
        thread::spawn(move || {
            let (status, was_cancelled) = self.group.wait(&mut self.process)?;
            // A supervisor may close our input at any time, and still wants the script's status.
            if !was_cancelled && !self.is_supervised {
                signals::give_back();
            }
            let mut seen = u64::MAX;
            for round in 0.. {
                let is_open = self.output_ends.recv_timeout(LAST_OUTPUT) == Err(mpsc::RecvTimeoutError::Timeout);
                let record = lock(&self.record);
                let is_moving = std::mem::replace(&mut seen, record.progress) != record.progress && round < 2;
                if !is_open || !(is_moving || (record.is_writing > 0 && !was_cancelled)) {
                    break;
                }
            }
            let (mut record, signal) = (lock(&self.record), system::signal_of(status));
            let cause = cause_in(&record.last_errors);
            let (outcome, reason) = match (status.code(), signal) {
                (Some(0), _) if !was_cancelled => (Status::Succeeded, None),
                _ if was_cancelled => (Status::Cancelled, None),
                (_, Some(signal)) => (Status::Interrupted, Some(format!("{ENDED_BY_SIGNAL}{signal}."))),
                (code, _) => {
                    (Status::Failed, Some(format!("{EXITED_WITH}{}. {cause}", code.unwrap_or(1)).trim_end().into()))
                }
            };
            // A full disk must not change the script's result; the capture then shows as not ended.
            let _: io::Result<()> = record.log.finish(outcome, reason);
            Ok(signal.map(|signal| 128 + signal).or(status.code()).and_then(|it| it.try_into().ok()).unwrap_or(1))
        })
    }
}

/// If our own reader goes away, the script finds its pipe closed, as it would without us.
fn pass_on(stream: &str, mut from: Box<dyn Read + Send>, mut to: Box<dyn Write + Send>, record: &Mutex<Record>) {
    let mut buffer = vec![0; 1 << 16];
    // A character may be split between two reads.
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    loop {
        let count = match from.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(count) => count,
        };
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(count).unwrap_or_default());
        let _ = decoder.decode_to_string(&buffer[..count], &mut text, false);
        {
            let mut record = lock(record);
            let _: io::Result<()> = record.log.output(stream, &text);
            if stream == "stderr" {
                let all = std::mem::take(&mut record.last_errors) + &text;
                record.last_errors = all[all.ceil_char_boundary(all.len().saturating_sub(1 << 16))..].to_owned();
            }
            (record.progress, record.is_writing) = (record.progress + count as u64, record.is_writing + 1);
        }
        let outcome = to.write_all(&buffer[..count]).and_then(|()| to.flush());
        lock(record).is_writing -= 1;
        if outcome.is_err() {
            return;
        }
    }
}

/// The last exception that a script printed, and its last words after that. The text does not show which of the two
/// ended it: the exception may have been handled, or the words may belong to it.
fn cause_in(errors: &str) -> String {
    // All of a group's lines are indented, so only the fallback below finds its last exception.
    let errors =
        errors.rsplit_once("+ Exception Group Traceback (most recent call last):").map_or(errors, |(_, group)| group);
    let lines = Vec::from_iter(errors.lines().filter(|line| line.starts_with(|first| first != ' ')));
    let traceback = lines.iter().rposition(|line| line.ends_with("Traceback (most recent call last):"));
    let mut rest = lines[traceback.map_or(0, |start| start + 1)..].iter().copied();
    let exception = traceback.and_then(|_| rest.next());
    // Warnings may follow as Python shuts down.
    let last_words = rest.rfind(|line| !line.to_lowercase().contains("warning:"));
    let mut said = Vec::from_iter(exception.into_iter().chain(last_words));
    if said.is_empty() {
        said.extend(
            errors
                .lines()
                .rfind(|line| line.contains(char::is_alphanumeric))
                .map(|line| line.trim_start_matches([' ', '|'])),
        );
    }
    Vec::from_iter(said.iter().map(|line| format!("{line:.300}"))).join(" … ")
}
