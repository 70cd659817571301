//! The interpreter. It runs any stage of a program: by value, with each tile in its planned bytes, or as a dry run
//! that follows indices and computes no floats.
//!
//! What an operation does is in its definition. This is the rest: control flow, tasks, memory, and the turns that
//! cores and ranks take. It is `async` only so that those can wait for each other on one thread.

mod control;
mod fingerprint;
mod machine;
mod queues;
mod ranks;
mod records;
mod reuse;
mod scheduling;
mod skimming;
mod state;
mod tasks;
mod watcher;

pub(crate) use records::{Reuse, TaskRecords};
pub(crate) use state::{Input, Interpreter};
pub use state::{Limits, Mode, Settings};
pub(crate) use watcher::{Site, Watcher};
