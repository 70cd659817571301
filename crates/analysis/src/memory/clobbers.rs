//! Statements that overwrite bytes which a later one still reads as the old value.

use serde::Serialize;
use tilescope_ir::flow::{Flow, Liveness, Step, ValueId};
use tilescope_ir::operations::Family;
use tilescope_model::Space;
use ts_rs::TS;

use super::layout::Region;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Clobber {
    #[serde(skip)]
    pub space: Space,
    /// The buffer of the tile that is lost.
    pub base: String,
    /// The bytes that are overwritten.
    pub offset: u64,
    pub size: u64,
    /// The statement that overwrites it, and the tile that it writes.
    pub write_line: u32,
    pub writer: String,
    /// The first statement that reads it afterwards, and its name there.
    pub read_line: u32,
    pub read_as: String,
}

/// Whether writing this value leaves every byte as it was.
fn is_idle(flow: &Flow, step: &Step, written: ValueId, regions: &[Option<Region>]) -> bool {
    let is_move = step.statement.and_then(|it| it.call()?.family()) == Some(Family::Move);
    let valid = flow.values[written].tile.viewed("valid_shape").and_then(|it| it.as_items()).unwrap_or_default();
    (is_move && step.reads.first().is_some_and(|&source| regions[source] == regions[written]))
        || valid.iter().any(|extent| extent.constant() == Some(0))
}

pub(super) fn find(flow: &Flow, live: &Liveness, regions: &[Option<Region>]) -> Vec<Clobber> {
    let mut clobbers = Vec::new();
    for (at, step) in flow.steps.iter().enumerate() {
        for &written in step.writes.iter().filter(|&&written| !is_idle(flow, step, written, regions)) {
            // Tensors are references, and are meant to be written through.
            let Some(region) = regions[written].filter(|region| region.space != Space::Ddr) else { continue };
            let is_meant =
                |value: ValueId| step.binds(value) || step.updates.iter().any(|&it| flow.root(it) == flow.root(value));
            let is_hit = |&value: &ValueId| regions[value].is_some_and(|it| it.overlaps(region)) && !is_meant(value);
            let lost: Vec<ValueId> = live.after[at].iter().copied().filter(is_hit).collect();
            let Some((reader, read_as)) = flow.next_read(at, &lost) else { continue };
            let (start, end) = region.shared_span(regions[read_as].unwrap_or(region));
            clobbers.push(Clobber {
                space: region.space,
                base: flow.values[read_as].tile.memref.as_ref().map(|it| it.base.clone()).unwrap_or_default(),
                offset: start,
                size: end - start,
                write_line: step.lines.first,
                writer: flow.values[written].name.into(),
                read_line: flow.steps[reader].lines.first,
                read_as: flow.values[read_as].name.into(),
            });
        }
    }
    clobbers
}
