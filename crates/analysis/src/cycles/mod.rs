//! Where a profile's cycles went. A sample that another holds is never added to it.

mod findings;
mod timeline;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{CycleBlock, CycleProfile, CycleSample, Provenance};
use ts_rs::TS;

use crate::statistics::fraction;
pub use findings::findings;
pub use timeline::trace_of;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CycleTable {
    pub provenance: Provenance,
    pub runs: usize,
    /// Of the outermost samples, over all runs.
    pub total_cycles: u64,
    pub operations: Vec<Operation>,
    pub tiled: Vec<Tiled>,
    /// A node's levels together, and the nodes of one operator together. Both come greatest first.
    pub nodes: Vec<CycleGroup>,
    pub types: Vec<CycleGroup>,
    pub runtime_cycles: Vec<u64>,
    pub errors: Vec<u64>,
    pub counter: Option<String>,
    pub probe_cycles: Option<u64>,
    pub clock_hz: Option<f64>,
    pub is_reconstructed: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Operation {
    pub name: String,
    pub label: String,
    pub op: Option<String>,
    /// The fewest samples that held one of its own.
    pub depth: u32,
    pub count: usize,
    pub total_cycles: u64,
    pub self_cycles: u64,
    pub min_cycles: u64,
    pub median_cycles: f64,
    pub max_cycles: u64,
    /// Of its own cycles, so that shares add up to one.
    pub share: f64,
    pub total_us: Option<f64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Tiled {
    pub name: String,
    pub buffering: String,
    pub ops: u64,
    pub pre_cycles: u64,
    pub kernel_cycles: u64,
    pub post_cycles: u64,
    /// Of the three, that before and after the kernel.
    pub dma_share: f64,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CycleGroup {
    pub name: Option<String>,
    pub total_cycles: u64,
    pub share: f64,
}

fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

/// Blocks without a sample are left out.
fn by_block(profile: &CycleProfile) -> Vec<(&CycleBlock, Vec<&CycleSample>)> {
    let mut samples = vec![Vec::new(); profile.blocks.len()];
    profile.runs.iter().flat_map(|it| &it.samples).for_each(|it| samples[it.block].push(it));
    profile.blocks.iter().zip(samples).filter(|it| !it.1.is_empty()).collect()
}

fn tiled(profile: &CycleProfile) -> Vec<Tiled> {
    let row = |(block, samples): (&CycleBlock, Vec<&CycleSample>)| {
        let (tiling, parts) =
            (block.tiling.as_ref()?, [0, 1, 2].map(|at| sum(samples.iter().filter_map(|it| Some(it.parts?[at])))));
        let ([pre_cycles, kernel_cycles, post_cycles], buffering) = (parts, tiling.buffering.clone());
        let dma_share = fraction(sum([pre_cycles, post_cycles]) as f64, sum(parts) as f64);
        Some(Tiled {
            name: block.name.clone(),
            buffering,
            ops: tiling.ops,
            pre_cycles,
            kernel_cycles,
            post_cycles,
            dma_share,
        })
    };
    by_block(profile).into_iter().filter_map(row).collect()
}

/// `op_of` gives a node's operator where the log does not.
pub fn table(profile: &CycleProfile, clock_hz: Option<f64>, op_of: impl Fn(&str) -> Option<String>) -> CycleTable {
    let blocks = by_block(profile);
    let total_cycles = sum(blocks.iter().flat_map(|it| &it.1).map(|it| it.own_cycles));
    let share = |cycles: u64| fraction(cycles as f64, total_cycles as f64);
    let operation = |(block, samples): &(&CycleBlock, Vec<&CycleSample>)| {
        let mut counts = Vec::from_iter(samples.iter().map(|it| it.cycles));
        counts.sort_unstable();
        let (count, total_cycles, self_cycles) =
            (counts.len(), sum(counts.iter().copied()), sum(samples.iter().map(|it| it.own_cycles)));
        Operation {
            name: block.name.clone(),
            label: block.label.clone(),
            op: block.op.clone().or_else(|| op_of(block.node())),
            depth: samples.iter().map(|it| it.depth).min().unwrap_or(0),
            count,
            total_cycles,
            self_cycles,
            min_cycles: counts[0],
            median_cycles: (counts[(count - 1) / 2] as f64 + counts[count / 2] as f64) / 2.0,
            max_cycles: counts[count - 1],
            share: share(self_cycles),
            total_us: clock_hz.map(|hz| total_cycles as f64 * 1e6 / hz),
        }
    };
    let operations = Vec::from_iter(blocks.iter().map(operation));
    let grouped = |key: fn(&CycleBlock, &Operation) -> Option<String>| {
        let mut sums = BTreeMap::new();
        blocks.iter().zip(&operations).for_each(|(block, it)| {
            _ = sums
                .entry(key(block.0, it))
                .and_modify(|own| *own = sum([*own, it.self_cycles]))
                .or_insert(it.self_cycles)
        });
        let mut groups = Vec::from_iter(sums.into_iter().map(|(name, total_cycles)| CycleGroup {
            name,
            total_cycles,
            share: share(total_cycles),
        }));
        groups.sort_by_key(|it| std::cmp::Reverse(it.total_cycles));
        groups
    };
    CycleTable {
        provenance: profile.provenance,
        runs: profile.runs.len(),
        total_cycles,
        tiled: tiled(profile),
        nodes: grouped(|block, _| Some(block.tiling.as_ref().map_or(&block.label, |it| &it.node).clone())),
        types: grouped(|_, it| it.op.clone()),
        operations,
        runtime_cycles: profile.runs.iter().filter_map(|it| it.stated_cycles.or(it.cycles)).collect(),
        errors: profile.runs.iter().filter_map(|it| Some(it.errors?[0])).collect(),
        counter: profile.counter.clone(),
        probe_cycles: profile.probe_cost,
        clock_hz,
        is_reconstructed: profile.is_reconstructed,
    }
}
