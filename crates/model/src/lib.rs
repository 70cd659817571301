//! Plain data: what the readers produce and the analyses consume.
//!
//! Nothing here does I/O or knows a file format. Times are integer ticks beside their [`Clock`].

mod compilation;
mod cycles;
pub mod device;
mod finding;
pub mod gpu;
mod gpu_target;
mod graph;
mod job;
pub mod kernel_names;
mod launch;
pub mod locations;
pub mod marking;
mod names;
pub mod outline;
pub mod paths;
mod platform;
mod run;
mod task;
mod task_id;
mod task_index;
mod tensor_statistics;
mod text;
mod time;
mod trace;
mod values;
pub mod wording;

pub use compilation::{
    Build, Cache, Compilation, Compiler, Diagnostic, Failure, InputBasis, LogEntry, Origin, OriginRole, Script,
    SourceMap, SourcePlace, Stage, StageKind, Status,
};
pub use cycles::{CycleBlock, CycleProfile, CycleRun, CycleSample, CycleSource, Tiling, counts_nanoseconds};
pub use finding::{BuildPlace, Code, Evidence, Excerpt, Finding, Location, Severity, Stretches, ranked};
pub use gpu_target::{GpuTarget, Multiprocessor, RESERVED_SHARED_BYTES};
pub use graph::{Buffer, EdgeRow, EdgeSource, TaskGraph, Tensor, View};
pub use job::{Cancelled, Job, Progress, lock};
pub use launch::{
    BufferOperations, CubinUsage, Frames, JitKernel, Launch, LaunchRole, LoopSchedule, Refusal, SourceText, StackFrame,
    Tuning, Work,
};
pub use marking::Quoted;
pub use names::{NameId, Names};
pub use platform::{Platform, Space, TILE_ALIGNMENT};
pub use run::{Core, Engine, FunctionId, Handoff, HostLink, PmuCounters, Run, Slice, Slices};
pub use task::{Direction, Kernels, Task, TaskKind, TaskTable};
pub use task_id::{IdLayout, TaskId};
pub use tensor_statistics::{TensorStatistics, TensorSums};
pub use text::{Document, Language, LineId, TextId, Texts};
pub use time::{Clock, MAX_TICKS, Ticks};
pub use trace::{
    Counter, Flow, FlowPoint, GroupRole, Provenance, RecordRef, Shape, Span, Spans, Trace, TraceFunction, TraceKind,
    Track, TrackGroup, Tracks,
};
pub use values::{Field, Value, Values};
