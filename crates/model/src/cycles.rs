//! Counts of cycles around blocks of C, from our probes or from Deeploy's.

use std::path::PathBuf;

use crate::Provenance;

#[derive(Clone, Debug, Default)]
pub struct CycleProfile {
    pub file: PathBuf,
    pub provenance: Provenance,
    /// In the order in which they first appear.
    pub blocks: Vec<CycleBlock>,
    pub runs: Vec<CycleRun>,
    /// Deeploy's logs have no start times, so their samples are laid end to end.
    pub is_reconstructed: bool,
    pub counter: Option<String>,
    /// What one probe takes. It has been taken off every count.
    pub probe_cost: Option<u64>,
    pub source: Option<CycleSource>,
}

/// The C file that was instrumented.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CycleSource {
    pub name: String,
    /// 0 if it is not known.
    pub fingerprint: u32,
}

#[derive(Clone, Debug, Default)]
pub struct CycleBlock {
    pub name: String,
    /// Unlike the name, it is neither empty nor another block's.
    pub label: String,
    pub op: Option<String>,
    /// The first and the last.
    pub lines: Option<[u32; 2]>,
    pub tiling: Option<Tiling>,
}

#[derive(Clone, Debug)]
pub struct Tiling {
    /// The name without its level.
    pub node: String,
    /// The 2 of `L2`.
    pub level: Option<u32>,
    pub buffering: String,
    pub ops: u64,
}

/// One inference, or one call of the outermost measured function.
#[derive(Clone, Debug, Default)]
pub struct CycleRun {
    pub samples: Vec<CycleSample>,
    /// Of all of it, by the same probes as the samples.
    pub cycles: Option<u64>,
    /// From a `Runtime:` line.
    pub stated_cycles: Option<u64>,
    /// From an `Errors:` line: how many outputs were wrong, and of how many.
    pub errors: Option<[u64; 2]>,
    /// Whether the log ends within it, or its probes ran out of room.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CycleSample {
    pub block: usize,
    pub core: u32,
    /// From the start of its run.
    pub start: u64,
    pub cycles: u64,
    /// Without those of the samples that it holds.
    pub own_cycles: u64,
    /// How many samples hold it.
    pub depth: u32,
    /// A tile's cycles before, in and after its kernel.
    pub parts: Option<[u64; 3]>,
}

impl CycleBlock {
    pub fn node(&self) -> &str {
        self.tiling.as_ref().map_or(&self.name, |it| &it.node)
    }
}

impl CycleRun {
    pub fn is_wrong(&self) -> bool {
        self.errors.is_some_and(|it| it[0] > 0)
    }

    /// Of its outermost samples, so that nothing counts twice.
    pub fn measured(&self) -> u64 {
        self.samples.iter().filter(|it| it.depth == 0).fold(0, |sum, it| sum.saturating_add(it.cycles))
    }
}

/// Whether a probe's counter is a clock, and not one of cycles.
pub fn counts_nanoseconds(counter: Option<&str>) -> bool {
    counter == Some("posix")
}
