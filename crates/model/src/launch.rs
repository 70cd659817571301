//! What a JIT compiler's trace adds to a compilation: its options, its launches, and how it was tuned.

use crate::Texts;
use crate::Values;
use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Document, SourcePlace, Value};

#[derive(Debug, Default)]
pub struct JitKernel {
    pub hash: Option<String>,
    pub rank: Option<u32>,
    /// Options and results, by the compiler's own names.
    pub metadata: Option<Value>,
    /// The event that recorded its compilation, less the texts; and that event's place in the trace.
    pub event: Option<(Value, u64)>,
    pub stack: Option<Value>,
    /// How often it was compiled or loaded, and how many of those came from the disk cache.
    pub requests: u32,
    pub cache_hits: u32,
    pub compile_ms: Option<f64>,
    /// The `torch.compile` frame, compilation, attempt and autograd graph that made it.
    pub torch_frame: Option<(u64, u64, u64, Option<u64>)>,
    pub source: Option<SourceText>,
    /// By position, the parameters that were compiled in, and what is assumed of the others.
    pub constants: Vec<(usize, Value)>,
    pub assumptions: Vec<(usize, Value)>,
    /// Texts that are no stage, by file name.
    pub attachments: Vec<(String, Document)>,
    pub procedure_checks: Option<Value>,
    pub cubin: Option<CubinUsage>,
    pub launches: Vec<Launch>,
    /// Launches that were asked for, and never ran.
    pub refusals: Vec<Refusal>,
}

/// What NVIDIA's binary says that each thread needs.
#[derive(Clone, Copy, Debug)]
pub struct CubinUsage {
    pub registers: u32,
    /// For spilt registers and for local arrays.
    pub stack_bytes: u32,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: String,
    pub role: LaunchRole,
}

/// Some or all of a source file, as it was.
#[derive(Clone, Debug)]
pub struct SourceText {
    pub path: String,
    pub first_line: u32,
    pub text: Document,
    /// The kernel's own lines.
    pub function: Range<u32>,
}

impl SourceText {
    pub fn own_lines<'a>(&self, texts: &'a Texts) -> Vec<&'a str> {
        let numbered = (self.first_line..=u32::MAX).zip(texts.lines(self.text));
        numbered.filter(|(number, _)| self.function.contains(number)).map(|(_, line)| line).collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Its fields, with `grid`, `stack`, and `extracted_args` by name.
    pub fields: Value,
    /// Its place among all events of the trace, and its line in its file from 1.
    pub order: u64,
    pub line: u32,
    pub role: LaunchRole,
    /// As its `extracted_args`, once it had run. Only a capture that saves tensors has them.
    pub arguments_after: Option<Value>,
}

impl Launch {
    /// The kernel's arguments, by name.
    pub fn arguments(&self, values: &Values) -> Option<Value> {
        values.get(self.fields, "extracted_args")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum LaunchRole {
    #[default]
    Plain,
    /// The autotuner was timing it.
    Benchmark,
    /// The autotuner chose it.
    Winner,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema, TS)]
#[serde(default)]
pub struct StackFrame {
    #[serde(rename(serialize = "file"))]
    #[ts(rename = "file")]
    pub filename: String,
    pub line: u32,
    pub name: String,
    /// The line's text.
    pub loc: Option<crate::Quoted<String>>,
}

impl StackFrame {
    /// Whether it lies outside the libraries that compile and trace a kernel.
    pub fn is_users(&self) -> bool {
        !["/triton/", "/tritonparse/", "/torch/"].iter().any(|library| self.filename.contains(library))
    }
}

/// The autotuner's work on one key.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub name: String,
    pub rank: Option<u32>,
    pub key: Option<String>,
    pub best: String,
    /// Each configuration, with its median in milliseconds if it ran.
    pub timings: Vec<(String, Option<f64>)>,
    pub seconds: Option<f64>,
    pub is_cached: bool,
    pub event: (Value, u64),
}

/// A source line and column, and those of the calls that it was inlined through: the innermost comes first.
pub type Frames = Arc<[(SourcePlace, u32)]>;

/// The loads and dots of a pipelined loop, as source lines, in the order in which they run.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct LoopSchedule {
    pub prologue: Vec<String>,
    pub loop_body: Vec<String>,
    pub epilogue: Vec<String>,
}

/// How many of an AMD kernel's accesses to global memory go through buffer instructions.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct BufferOperations {
    /// `all_buffer`, `partial`, `none`, or `unknown` if there is no access.
    pub status: &'static str,
    pub buffer_load_count: usize,
    pub buffer_store_count: usize,
    pub buffer_atomic_count: usize,
    pub global_load_count: usize,
    pub global_store_count: usize,
    pub global_atomic_count: usize,
}

/// What one launch asks of the device, over all its programs and loop trips. Masked elements count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema, TS)]
pub struct Work {
    pub bytes: Option<f64>,
    /// Of its dots.
    pub flops: Option<f64>,
}
