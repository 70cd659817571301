//! From a function's flow and layout to its maps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use tilescope_ir::Function;
use tilescope_ir::flow::{Flow, Liveness, Point, Storage, TileId};
use tilescope_model::Space;

use super::clobbers::{self, Clobbers};
use super::coverage::Coverage;
use super::layout::Layout;
use super::region::Region;
use super::{Buffer, Clobber, Reserved, SpaceMap, TileType};

/// One for each space that the function uses, without its limit, and without what only the text says.
pub fn maps_of(function: &Function, has_addresses: bool) -> Vec<SpaceMap> {
    let flow = Flow::of(function);
    let layout = Layout::new(&flow, has_addresses);
    let liveness = flow.liveness();
    let regions = layout.regions(&flow);
    // Buffer IR hands data on by writing at another buffer's address, so there an overwrite is no fault.
    let clobbers = if function.attributes.has_buffer_ir {
        Clobbers::default()
    } else {
        clobbers::find(&flow, &liveness, &layout, &regions)
    };

    let mut by_space: BTreeMap<Space, Vec<Buffer>> = BTreeMap::new();
    if !layout.reserved.is_empty() {
        by_space.insert(layout.ring_space, Vec::new());
    }
    for (space, buffer) in buffers(&flow, &liveness, &layout) {
        by_space.entry(space).or_default().push(buffer);
    }

    let mut maps = Vec::new();
    for (space, mut buffers) in by_space {
        buffers.sort_by_key(|buffer| (buffer.offset, buffer.first_line));
        let reserved = if space == layout.ring_space { layout.reserved.clone() } else { Vec::new() };
        let usage = usage(&flow, &liveness, &regions, space, &reserved);
        let buffer_ends = buffers.iter().map(|buffer| buffer.start() + buffer.size);
        let ring_ends = reserved.iter().map(|ring| ring.offset + ring.size);
        let in_space = |all: &[Clobber]| all.iter().filter(|clobber| clobber.space == space).cloned().collect();
        maps.push(SpaceMap {
            function: function.name.clone(),
            space,
            limit_bytes: None,
            static_bytes: 0,
            peak_bytes: buffer_ends.chain(ring_ends).max().unwrap_or(0),
            peak_live_bytes: usage.peak_bytes,
            peak_live_line: usage.peak_line.max(function.span.lines.first),
            first_line: function.span.lines.first,
            last_line: function.span.lines.last,
            reserved,
            buffers,
            live_bytes: usage.by_line,
            clobbers: in_space(&clobbers.certain),
            possible_clobbers: in_space(&clobbers.possible),
            is_search_incomplete: clobbers.is_incomplete,
            least_bytes: usage.least_bytes,
        });
    }
    maps
}

/// How many bytes of one space hold needed data. [`SpaceMap`] explains the fields.
struct Usage {
    by_line: Vec<(u32, u64)>,
    peak_bytes: u64,
    peak_line: u32,
    least_bytes: u64,
}

fn usage(flow: &Flow, liveness: &Liveness, regions: &[Option<Region>], space: Space, reserved: &[Reserved]) -> Usage {
    let runs_of =
        |tile: TileId| regions[tile].filter(|region| region.space == space).into_iter().flat_map(Region::runs);
    let rings = reserved.iter().map(|ring| (ring.offset, ring.offset + ring.size));
    let mut coverage = Coverage::for_runs((0..regions.len()).flat_map(runs_of).chain(rings.clone()));
    for ring in rings {
        coverage.change(ring, 1);
    }

    let mut by_line = BTreeMap::<u32, u64>::new();
    let mut least_bytes = 0;
    let mut peak = (0, false, Reverse(0));
    let mut sweep = liveness.sweep();
    for (id, step) in flow.steps.iter().enumerate() {
        for change in sweep.advance_to(Point::before(id)) {
            for run in runs_of(change.tile) {
                coverage.change(run, if change.is_live { 1 } else { -1 });
            }
        }
        if !liveness.is_reached[id] {
            continue;
        }
        least_bytes = least_bytes.max(coverage.covered_bytes());

        let results = || step.writes.iter().chain(&step.defines).copied().flat_map(runs_of);
        results().for_each(|run| coverage.change(run, 1));
        let bytes = coverage.covered_bytes();
        results().for_each(|run| coverage.change(run, -1));

        let on_line = by_line.entry(step.lines.first).or_default();
        *on_line = bytes.max(*on_line);
        // Of the lines at the peak, one that uses the data says more than one that loads the last of it.
        peak = peak.max((bytes, !step.reads.is_empty(), Reverse(step.lines.first)));
    }
    let mut by_line: Vec<(u32, u64)> = by_line.into_iter().collect();
    by_line.dedup_by_key(|&mut (_, bytes)| bytes);
    let (peak_bytes, _, Reverse(peak_line)) = peak;
    Usage { by_line, peak_bytes, peak_line, least_bytes }
}

fn buffers(flow: &Flow, liveness: &Liveness, layout: &Layout) -> Vec<(Space, Buffer)> {
    let mut last_lines = Vec::from_iter(flow.definitions.iter().map(|own| flow.steps[own.step].lines.last));
    let mut uses = vec![BTreeSet::new(); flow.definitions.len()];
    for (id, tile) in flow.tiles.iter().enumerate() {
        if let Some(step) = liveness.last_step(id) {
            last_lines[tile.definition] = last_lines[tile.definition].max(flow.steps[step].lines.last);
        }
    }
    for step in &flow.steps {
        for &tile in &step.mentions {
            let definition = flow.tiles[tile].definition;
            last_lines[definition] = last_lines[definition].max(step.lines.last);
            uses[definition].insert(step.lines.first);
        }
    }

    let mut buffers = Vec::new();
    for ((definition, last_line), uses) in flow.definitions.iter().zip(last_lines).zip(uses) {
        let (Some(space), Some(memref)) = (definition.ty.space, &definition.ty.memref) else { continue };
        let tile = &flow.tiles[definition.tile];
        let step = &flow.steps[definition.step];
        let (offset, size) = layout.extent(memref);
        let buffer = Buffer {
            name: tile.name.into(),
            base: memref.base.clone(),
            offset: Some(offset),
            drawn_at: None,
            copies: None,
            size,
            used_bytes: Layout::used_bytes(definition.ty),
            first_line: step.lines.first,
            last_line,
            uses: uses.into_iter().collect(),
            operation: None,
            is_alias: matches!(tile.storage, Storage::SameAs(_) | Storage::Within(_)),
            tile: TileType::of(definition.ty),
            source: None,
        };
        buffers.push((space, buffer));
    }
    buffers
}
