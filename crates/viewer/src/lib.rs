//! The engine of the viewer that runs in a browser.
//!
//! It is built for WASI, so the readers use files as they do anywhere else. The worker in `web/src/viewer` shows it
//! the dropped files as a file system. Each export reads one JSON message from standard input, and writes the events
//! and then the reply to standard output, one a line.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use serde::Deserialize;
use tilescope_discovery::{Inputs, find};
use tilescope_formats::{Limits, Source};
use tilescope_model::{Job, lock};
use tilescope_session::{ClientMessage, PROGRESS_INTERVAL, ServerMessage, Session, Sink};
use tilescope_workspace::OpenOptions;

/// Of all the open files together. WebAssembly has 4 GiB of memory, and what is open stays there while more is read.
const MAX_GIB: u64 = 2;
const USE_THE_COMMAND: &str = "Install tilescope, and run `tilescope PATH`.";

static EVENTS: LazyLock<Arc<Sink>> = LazyLock::new(|| Arc::new(send));
static SESSION: LazyLock<Session> = LazyLock::new(|| {
    let limits = Limits { decoded_size: MAX_GIB << 30, ..Limits::default() };
    let options = OpenOptions { limits, ..OpenOptions::default() };
    let nothing = tilescope_workspace::open(&Inputs::default(), options, &Job::default());
    let session = Session::new(nothing.expect("there is no file to fail on"));
    session.add_listener(&EVENTS);
    session
});

#[derive(Deserialize)]
struct Open {
    id: u32,
    folder: PathBuf,
    /// The run that the page shows.
    run: String,
}

/// Takes a [`ClientMessage`].
#[expect(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn tilescope_reply() {
    match ClientMessage::parse(&input()) {
        Ok(message) => send(&SESSION.reply_to(&message, &reporting_job(Some(message.id())))),
        Err(reply) => send(&reply),
    }
}

/// Takes an [`Open`].
#[expect(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn tilescope_open() {
    let Open { id, folder, run } = serde_json::from_str(&input()).expect("the worker sends nothing else");
    let outcome = check_size(&folder).and_then(|()| SESSION.add(&folder, Some(&run), &reporting_job(None)));
    send(&match outcome {
        Ok(()) => ServerMessage::Done { id },
        // Only the command has the options that raise a limit.
        Err(reason) if reason.contains("(--max-") => {
            ServerMessage::Error { id: Some(id), reason: format!("{reason}. {USE_THE_COMMAND}") }
        }
        Err(reason) => ServerMessage::Error { id: Some(id), reason },
    });
}

/// Files that no reader knows, such as weights, are never read and do not count.
fn check_size(folder: &Path) -> Result<(), String> {
    let workspace = SESSION.workspace();
    let OpenOptions { limits, max_files, .. } = workspace.options;
    // If the search fails, opening the folder says why.
    let Ok(found) = find(&Inputs::new(&[folder.to_owned()]), &limits.into(), max_files) else { return Ok(()) };
    let bytes: u64 = found.sources().chain(&workspace.sources).map(Source::size).sum();
    if bytes > MAX_GIB << 30 {
        return Err(format!(
            "A browser can open {MAX_GIB} GiB in all, and these files go past that. {USE_THE_COMMAND}"
        ));
    }
    Ok(())
}

fn reporting_job(id: Option<u32>) -> Job {
    let last_report = Mutex::new(Instant::now());
    Job::reporting_to(move |progress| {
        let mut last_report = lock(&last_report);
        if last_report.elapsed() >= PROGRESS_INTERVAL {
            *last_report = Instant::now();
            send(&ServerMessage::Progress { id, progress });
        }
    })
}

fn input() -> String {
    io::read_to_string(io::stdin()).expect("the worker sends UTF-8")
}

fn send(message: &ServerMessage) {
    println!("{}", message.to_json());
}
