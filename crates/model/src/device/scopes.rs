//! How full each ring was whenever a scope began or ended.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

/// A scope at depth `d` uses the ring `min(d, 3)`.
pub const RING_COUNT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
pub struct RingSizes {
    /// A window holds one task less than this.
    pub task_window: u64,
    pub heap_bytes: u64,
    pub dep_pool: u64,
}

impl RingSizes {
    pub const DEFAULT: RingSizes = RingSizes { task_window: 16_384, heap_bytes: 256 << 20, dep_pool: 16_384 };

    /// How many tasks the window holds.
    pub fn slots(&self) -> u64 {
        self.task_window.saturating_sub(1)
    }
}

#[derive(Debug)]
pub struct ScopeStatistics {
    pub file: PathBuf,
    pub capacities: [RingSizes; RING_COUNT],
    pub records: Vec<ScopeRecord>,
    /// Whether records are missing, so that a scope with no end proves nothing.
    pub is_incomplete: bool,
}

/// The counters say how much its ring has handed out so far. They never wrap.
#[derive(Clone, Debug)]
pub struct ScopeRecord {
    /// The file and line of the generated orchestration.
    pub site: String,
    pub is_begin: bool,
    pub depth: u32,
    pub ring: usize,
    pub slots: u64,
    pub heap_bytes: u64,
}
