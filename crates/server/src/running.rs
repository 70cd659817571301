//! The threads around a session: for long work, for its progress, and for watching the disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use tilescope_model::{Job, Progress};
use tilescope_session::{PROGRESS_INTERVAL, Session};
use tilescope_workspace::Workspace;

const WATCH_INTERVAL: Duration = Duration::from_millis(700);

/// A session whose files another thread watches, for as long as it exists.
pub fn watched_session(workspace: Workspace) -> Arc<Session> {
    let session = Arc::new(Session::new(workspace));
    let watched = Arc::downgrade(&session);
    std::thread::spawn(move || {
        let mut pause = WATCH_INTERVAL;
        loop {
            std::thread::sleep(pause);
            let Some(session) = watched.upgrade() else { break };
            let began = Instant::now();
            session.look_for_changes();
            pause = WATCH_INTERVAL.max(began.elapsed() * 20);
        }
    });
    session
}

/// While `work` runs, another thread calls `report` a few times a second. It gets `None` between the job's steps.
pub fn with_progress<T>(job: &Job, mut report: impl FnMut(Option<Progress>) + Send, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_ends_when_dropped, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) && !job.is_cancelled() {
                report(job.progress());
            }
        });
        work()
    })
}

/// Gives `work` a thread pool of its own. In the shared one, its tasks could keep every thread for minutes, and a
/// quick request would wait behind them.
pub fn run_apart<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(|error| format!("cannot start a thread: {error}"))?;
    surviving_panics(|| pool.install(work))
}

/// One request's fault must not end the others.
pub(crate) fn surviving_panics<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| "tilescope failed; its terminal says where".into())
}
