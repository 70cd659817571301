//! Writes the runner's file: what was run, what it printed, and how it ended.

use crate::plain_name;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use tilescope_model::{Code, Failure, Status};

use super::events::{Event, Header, ScriptRecord};
use super::{EXTENSION, VERSION};

const MAX_OUTPUT: usize = 8 << 20;

pub struct RunLog {
    file: File,
    output_bytes: usize,
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

impl RunLog {
    /// Where the runner's file goes. `None` if the folder holds a capture already.
    pub fn path_in(folder: &Path) -> io::Result<Option<PathBuf>> {
        let is_taken = folder
            .read_dir()?
            .flatten()
            .any(|entry| Path::new(&plain_name(&entry.path())).extension() == Some(EXTENSION.as_ref()));
        Ok((!is_taken).then(|| folder.join("run").with_extension(EXTENSION)))
    }

    pub fn start(file: File, script: ScriptRecord) -> io::Result<RunLog> {
        let mut log = RunLog { file, output_bytes: 0 };
        let header = Header {
            version: VERSION,
            time: now(),
            pid: std::process::id(),
            script: Some(script),
            ..Header::default()
        };
        log.write(&Event::Capture(header))?;
        Ok(log)
    }

    fn write(&mut self, event: &Event) -> io::Result<()> {
        self.file.write_all((serde_json::to_string(event)? + "\n").as_bytes())
    }

    pub fn output(&mut self, stream: &str, text: &str) -> io::Result<()> {
        let Some(room) = MAX_OUTPUT.checked_sub(self.output_bytes) else { return Ok(()) };
        self.output_bytes += text.len();
        self.write(&Event::Log {
            time: now(),
            stream: stream.into(),
            text: text[..text.floor_char_boundary(room)].into(),
        })?;
        if text.len() > room {
            let message = format!("Only the first {} MiB of the script's output were recorded.", MAX_OUTPUT >> 20);
            self.write(&Event::Finding { code: Code::NotRecorded.as_str().into(), message })?;
        }
        Ok(())
    }

    pub fn finish(&mut self, status: Status, reason: Option<String>) -> io::Result<()> {
        let error = reason.map(|message| Failure { phase: "script".into(), message, traceback: None });
        self.write(&Event::Finish { time: now(), status, error })
    }
}

/// How the reason starts, where a script has failed. A number and a full stop follow.
pub const EXITED_WITH: &str = "It exited with ";
pub const ENDED_BY_SIGNAL: &str = "It was ended by signal ";
