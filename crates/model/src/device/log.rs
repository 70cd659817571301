//! What the runtime and pypto-lib's harness print: failures, the times of each call, and benchmarks.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::{FunctionId, TaskId};

#[derive(Debug, Default)]
pub struct RuntimeLog {
    pub file: PathBuf,
    pub failures: Vec<RuntimeFailure>,
    pub invocations: Vec<Invocation>,
    pub benchmarks: Vec<Benchmark>,
    pub is_cut_off: bool,
}

/// What a ring can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    TaskWindow,
    Heap,
    DepPool,
}

/// One call that failed. Only its first cause counts, since the later lines follow from that.
#[derive(Clone, Debug, Default)]
pub struct RuntimeFailure {
    /// The runtime's if it gave one, and otherwise the driver's. It is 0 for a cause that has no known code.
    pub code: u32,
    pub line: u64,
    /// What the runtime said about this very call, such as which argument is wrong.
    pub detail: Option<String>,
    pub ring: Option<u8>,
    /// These are in the unit of the resource that the code names.
    pub capacity: Option<u64>,
    pub used: Option<u64>,
    pub requested: Option<u64>,
    /// Whether the runtime proved that waiting could not help.
    pub is_proved: bool,
    /// Of a timeout, such as `S1:running-stalled`.
    pub sub_class: Option<String>,
    pub stuck_task: Option<TaskId>,
    /// The orchestration waits to overwrite what this task wrote, until all its readers have ended.
    pub writer_with_stuck_reader: Option<TaskId>,
    pub stuck_core: Option<u32>,
    /// The log has these only at the level `info`.
    pub stalled: Vec<StalledTask>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskState {
    Running,
    Ready,
    Waiting,
}

#[derive(Clone, Debug)]
pub struct StalledTask {
    pub id: TaskId,
    pub state: TaskState,
    pub functions: Vec<FunctionId>,
}

/// One call of a program on one chip.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Invocation {
    pub pid: i64,
    /// Its turn within the process.
    pub number: i64,
    /// A digest of the program that was called.
    pub program: String,
    /// The whole call, as the host saw it.
    pub host_us: Option<f64>,
    /// The part of that in which the device had the call.
    pub device_us: Option<f64>,
    /// From the start of orchestration or scheduling to the end of both. Teams quote this.
    pub effective_us: Option<f64>,
    pub bind_us: Option<f64>,
    pub orch_us: Option<f64>,
    pub sched_us: Option<f64>,
}

/// The effective times of many rounds, in µs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema, TS)]
pub struct Rounds {
    pub rounds: usize,
    pub min: f64,
    pub median: f64,
    pub mean: f64,
    pub max: f64,
}

/// The output of `PYPTO_BENCH=1`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Benchmark {
    pub line: u64,
    /// `None` if the harness could not measure it.
    pub effective_us: Option<Rounds>,
    /// By rank, a value for each dispatch. `PYPTO_BENCH_RAW=1` prints them.
    #[serde(skip)]
    pub samples: Vec<Vec<f64>>,
}
