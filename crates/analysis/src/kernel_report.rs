//! What each line of a Triton kernel became. `kernels::report` works it out, and its build keeps it.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Code, Finding, Quoted, SourcePlace};
use ts_rs::TS;

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct KernelReport {
    /// Its resources and its blocks on a multiprocessor, in words.
    pub headline: String,
    pub lines: Vec<ReportLine>,
    /// What the recording cannot tell, and what would.
    pub unknown: Vec<String>,
    #[serde(skip)]
    #[ts(skip)]
    pub(crate) findings: Vec<Finding>,
}

/// Inlined code counts at its outermost call.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct ReportLine {
    #[serde(flatten)]
    pub place: SourcePlace,
    pub text: Option<Quoted<String>>,
    /// The distinct widths of one thread's accesses to global memory. Copies into shared memory are loads.
    pub loads_bits: Vec<u32>,
    pub stores_bits: Vec<u32>,
    pub atomics_bits: Vec<u32>,
    /// Copies of whole tiles (TMA), which have no width.
    pub tile_loads: usize,
    pub tile_stores: usize,
    /// How many trips its loads run ahead of their loop. Null without a load in a loop, or if it cannot be told.
    pub pipeline_depth: Option<u32>,
    /// How many stand in the last stage, whatever the loops' trips.
    pub matrix_instructions: usize,
    /// Null without TTGIR.
    pub layout_conversions: Option<usize>,
    /// Whether any of those goes through shared memory.
    pub converts_through_shared: Option<bool>,
    /// Its part of the kernel's `spills`. Null without SASS, unless the kernel has none.
    pub spills: Option<u64>,
    /// Whether any of what the row counts is in a loop.
    pub in_loop: bool,
    pub findings: Vec<Code>,
    /// The row in words, and in as few letters as fit beside a line of code.
    pub summary: String,
    pub label: String,
}
