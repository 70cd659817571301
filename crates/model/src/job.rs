//! Links long work with whoever waits for it: one side reports progress, and the other may cancel.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, Default, Serialize, TS)]
pub struct Progress {
    /// What is being done, such as `Reading`.
    pub step: &'static str,
    pub done: u64,
    /// 0 if it is not known.
    pub total: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Cancelled;

/// Clones stand for the same job.
#[derive(Clone, Default)]
pub struct Job(Arc<State>);

#[derive(Default)]
struct State {
    is_cancelled: AtomicBool,
    progress: Mutex<Progress>,
    listener: Option<Box<dyn Fn(Progress) + Send + Sync>>,
}

/// One request's panic must not stop the others, so a poisoned mutex is used as it is.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    /// For a program with one thread, in which nobody can poll [`Job::progress`]. The work itself calls `listener`.
    pub fn reporting_to(listener: impl Fn(Progress) + Send + Sync + 'static) -> Job {
        Job(Arc::new(State { listener: Some(Box::new(listener)), ..State::default() }))
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    /// For the places at which work can stop.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    pub fn begin(&self, step: &'static str, total: u64) {
        *lock(&self.0.progress) = Progress { step, done: 0, total };
        self.report();
    }

    /// A total may be an estimate, so the count stops there.
    pub fn advance(&self, count: u64) {
        let mut progress = lock(&self.0.progress);
        progress.done = progress.done.saturating_add(count).min(progress.total);
        drop(progress);
        self.report();
    }

    pub fn end_step(&self) {
        *lock(&self.0.progress) = Progress::default();
    }

    /// `None` between steps.
    pub fn progress(&self) -> Option<Progress> {
        Some(*lock(&self.0.progress)).filter(|progress| !progress.step.is_empty())
    }

    fn report(&self) {
        if let Some(listener) = &self.0.listener
            && let Some(progress) = self.progress()
        {
            listener(progress);
        }
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Job").field(&self.progress()).finish()
    }
}

impl fmt::Display for Cancelled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("it was cancelled")
    }
}

impl std::error::Error for Cancelled {}
