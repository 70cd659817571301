//! The pipes within a core: their instructions from a simulator, or their busy cycles from counters.

use std::path::PathBuf;

use crate::FunctionId;

#[derive(Debug, Default)]
pub struct PipeTrace {
    pub file: PathBuf,
    /// Only the file's path says which it is.
    pub function: Option<String>,
    /// The names of the pipes, such as `MTE2`.
    pub pipes: Vec<String>,
    pub cores: Vec<CoreTrace>,
}

#[derive(Debug, Default)]
pub struct CoreTrace {
    pub name: String,
    pub events: Vec<PipeEvent>,
}

/// Times are picoseconds, since a cycle is shorter than a nanosecond.
#[derive(Clone, Copy, Debug)]
pub struct PipeEvent {
    /// An index into the trace's pipes.
    pub pipe: usize,
    pub activity: Activity,
    pub start: i64,
    pub end: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Work,
    /// With the pipe that sets the flag, if the trace says.
    WaitForPipe(Option<usize>),
    WaitForCore,
    /// A flag is set, or a barrier is passed.
    Signal,
    CacheMiss,
}

/// The counters of `pmu.csv`, summed by function.
#[derive(Debug, Default)]
pub struct PmuTotals {
    pub file: PathBuf,
    pub counters: Vec<String>,
    /// Each function, its count of rows, and a sum for each counter.
    pub functions: Vec<(Option<FunctionId>, usize, Vec<u64>)>,
}
