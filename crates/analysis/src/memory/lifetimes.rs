//! From a function's flow and layout to its maps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use tilescope_ir::Function;
use tilescope_ir::flow::{Flow, Liveness, Storage, ValueId};
use tilescope_model::Space;

use super::layout::{Layout, Region};
use super::{Buffer, SpaceMap, TileType, clobbers};

/// One for each space that the function uses, without its limit.
pub fn maps_of(function: &Function, has_addresses: bool) -> Vec<SpaceMap> {
    let flow = Flow::of(function);
    let (layout, live) = (Layout::new(function, &flow, has_addresses), flow.liveness());
    let regions = layout.regions(&flow);
    let clobbers = clobbers::find(&flow, &live, &regions);
    let mut by_space: BTreeMap<Space, Vec<Buffer>> = BTreeMap::new();
    by_space.extend((!layout.reserved.is_empty()).then_some((layout.ring_space, Vec::new())));
    for (space, buffer) in buffers(&flow, &live, &layout) {
        by_space.entry(space).or_default().push(buffer);
    }
    let map = |(space, mut buffers): (Space, Vec<Buffer>)| {
        buffers.sort_by_key(|buffer| (buffer.offset, buffer.first_line));
        let reserved = if space == layout.ring_space { layout.reserved.clone() } else { Vec::new() };
        let bytes_of = |values: &mut dyn Iterator<Item = &ValueId>| {
            let runs = values.filter_map(|&value| regions[value]).filter(|it| it.space == space).flat_map(Region::runs);
            covered(runs.chain(reserved.iter().map(|ring| (ring.offset, ring.offset + ring.size))).collect())
        };
        let (mut by_line, mut least_bytes, mut peak) = (BTreeMap::<u32, u64>::new(), 0, (0, false, Reverse(0)));
        for (at, step) in flow.steps.iter().enumerate().filter(|&(at, _)| live.is_reached[at]) {
            let bytes = bytes_of(&mut live.before[at].iter().chain(&step.writes).chain(&step.defines));
            by_line.entry(step.lines.first).and_modify(|most| *most = bytes.max(*most)).or_insert(bytes);
            // Of the lines at the peak, one that uses the data says more than one that loads the last of it.
            peak = peak.max((bytes, !step.reads.is_empty(), Reverse(step.lines.first)));
            least_bytes = least_bytes.max(bytes_of(&mut live.before[at].iter()));
        }
        let mut live_bytes: Vec<(u32, u64)> = by_line.into_iter().collect();
        live_bytes.dedup_by_key(|it| it.1);
        let ends = buffers.iter().map(|it| it.offset + it.size).chain(reserved.iter().map(|it| it.offset + it.size));
        SpaceMap {
            function: function.name.clone(),
            space,
            limit_bytes: None,
            peak_bytes: ends.max().unwrap_or(0),
            peak_live_bytes: peak.0,
            peak_live_line: peak.2.0.max(function.lines.first),
            first_line: function.lines.first,
            last_line: function.lines.last,
            reserved,
            buffers,
            live_bytes,
            clobbers: clobbers.iter().filter(|clobber| clobber.space == space).cloned().collect(),
            least_bytes,
        }
    };
    by_space.into_iter().map(map).collect()
}

/// How many bytes lie in at least one of the runs.
fn covered(mut runs: Vec<(u64, u64)>) -> u64 {
    runs.sort_unstable();
    runs.iter()
        .fold((0, 0), |(total, reached), &(start, end)| {
            (total + end.saturating_sub(start.max(reached)), end.max(reached))
        })
        .0
}

fn buffers<'a>(flow: &'a Flow, live: &Liveness, layout: &'a Layout) -> impl Iterator<Item = (Space, Buffer)> + use<'a> {
    let mut last_lines: Vec<u32> = flow.definitions.iter().map(|it| flow.steps[it.step].lines.last).collect();
    let mut uses = vec![BTreeSet::new(); flow.definitions.len()];
    for (step, before) in flow.steps.iter().zip(&live.before) {
        for definition in before.iter().chain(&step.mentions).map(|&value| flow.values[value].definition) {
            last_lines[definition] = last_lines[definition].max(step.lines.last);
        }
        step.mentions.iter().for_each(|&value| _ = uses[flow.values[value].definition].insert(step.lines.first));
    }
    flow.definitions.iter().zip(last_lines).zip(uses).filter_map(|((definition, last_line), uses)| {
        let (value, step, memref) =
            (&flow.values[definition.value], &flow.steps[definition.step], definition.tile.memref.as_ref()?);
        let (offset, size) = layout.extent(memref);
        let buffer = Buffer {
            name: value.name.into(),
            base: memref.base.clone(),
            offset,
            size,
            used_bytes: Layout::used_bytes(definition.tile),
            first_line: step.lines.first,
            last_line,
            uses: uses.into_iter().collect(),
            operation: step.statement.and_then(|it| it.call()?.operation_name()).map(Into::into),
            is_alias: matches!(value.storage, Storage::SameAs(_) | Storage::Within(_)),
            tile: TileType::of(definition.tile),
            source: None,
        };
        Some((definition.tile.space?, buffer))
    })
}
