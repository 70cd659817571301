//! Writes the runner's file: what was run, what it printed, and how it ended.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use tilescope_model::{Code, Failure, Status};

use super::events::{Event, Header, ScriptRecord};
use super::{EXTENSION, VERSION};

const MAX_OUTPUT: usize = 8 << 20;

pub struct RunLog {
    file: File,
    path: PathBuf,
    /// The capture's folder, unless it was there before.
    new_folder: Option<PathBuf>,
    output_bytes: usize,
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// A capture holds a script's source, arguments and output, so only its user may read it. Returns false if the folder
/// was there already. Its mode is then the user's choice.
fn create_private_folder(folder: &Path) -> io::Result<bool> {
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent)?;
    }
    let mut builder = DirBuilder::new();
    builder.recursive(false);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    match builder.create(folder) {
        Ok(()) => Ok(true),
        Err(_) if folder.is_dir() => Ok(false),
        Err(error) => Err(error),
    }
}

fn create_private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)
}

impl RunLog {
    /// Fails with `AlreadyExists` if the folder holds a capture.
    pub fn create(folder: &Path, script: ScriptRecord) -> io::Result<RunLog> {
        let new_folder = create_private_folder(folder)?.then(|| folder.to_owned());
        if folder.read_dir()?.flatten().any(|entry| entry.path().extension().is_some_and(|it| it == EXTENSION)) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let path = folder.join("run").with_extension(EXTENSION);
        let mut log = RunLog { file: create_private_file(&path)?, path, new_folder, output_bytes: 0 };
        let header = Header {
            version: VERSION,
            time: now(),
            pid: std::process::id(),
            script: Some(script),
            ..Header::default()
        };
        if let Err(error) = log.write(&Event::Capture(header)) {
            log.discard();
            return Err(error);
        }
        Ok(log)
    }

    /// Removes what `create` made, for a script that never started.
    pub fn discard(self) {
        drop(self.file);
        let _: io::Result<()> = fs::remove_file(self.path);
        if let Some(folder) = self.new_folder {
            let _: io::Result<()> = fs::remove_dir(folder);
        }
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
