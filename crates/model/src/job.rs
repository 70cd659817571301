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
#[derive(Clone, Debug, Default)]
pub struct Job(Arc<State>);

#[derive(Debug, Default)]
struct State {
    is_cancelled: AtomicBool,
    progress: Mutex<Progress>,
}

impl Job {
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
        *self.lock_progress() = Progress { step, done: 0, total };
    }

    /// A total may be an estimate, so the count stops there.
    pub fn advance(&self, count: u64) {
        let mut progress = self.lock_progress();
        progress.done = progress.done.saturating_add(count).min(progress.total);
    }

    pub fn end_step(&self) {
        *self.lock_progress() = Progress::default();
    }

    /// `None` between steps.
    pub fn progress(&self) -> Option<Progress> {
        Some(*self.lock_progress()).filter(|progress| !progress.step.is_empty())
    }

    fn lock_progress(&self) -> MutexGuard<'_, Progress> {
        self.0.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Cancelled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("it was cancelled")
    }
}

impl std::error::Error for Cancelled {}
