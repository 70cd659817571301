use anyhow::Result;
use tilescope_analysis::memory::{Buffer, MemoryPlan, SpaceMap};
use tilescope_model::Space;
use tilescope_model::wording::{grouped, percent};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::memory::{BuildMap, Memory, MemoryRequest};

use super::shared_memory;
use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, lifetime_bars};

impl Question for MemoryRequest {
    type Paths = Input;
    type Answer = Memory;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        opener.ask(self, &input.paths, Needs::OnlyBuilds)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        let is_narrowed = self.selection.function.is_some() || self.selection.kernel.is_some();
        for plans in reply.answer.plans.chunk_by(|a, b| a.build == b.build) {
            let mut shared = Vec::new();
            for plan in plans {
                let is_own = |own: &&BuildMap| own.build == plan.build && own.compilation == plan.compilation;
                let maps = reply.answer.memory.iter().filter(is_own).map(|own| &own.map);
                if plan.gpus.is_empty() {
                    write_plan(page, plan, maps.collect(), self.selection.function.is_some(), self.top);
                } else {
                    shared.extend(maps.map(|map| (plan, map)));
                }
            }
            if !shared.is_empty() {
                shared_memory::write(page, &mut shared, is_narrowed, self.top);
            }
        }
    }

    fn shorten_for_tool(&self, answer: &mut Memory) {
        answer.memory.sort_by(|a, b| SpaceMap::fullest_first(&a.map, &b.map));
        answer.memory.truncate(self.top);
        if self.selection.function.is_none() && answer.memory.len() > 1 {
            answer.memory.iter_mut().for_each(|own| own.map.buffers.clear());
        }
    }
}

fn write_plan(page: &mut Page, plan: &MemoryPlan, mut maps: Vec<&SpaceMap>, lists_tiles: bool, most: usize) {
    maps.sort_by(|a, b| SpaceMap::fullest_first(a, b));
    page.heading(&format!("{} after {}", plan.build, plan.stage_name));
    page.prose(&basis(plan));
    page.gap();
    if maps.is_empty() {
        page.line("No tiles there.");
        return;
    }
    page.table(&overview(&maps[..maps.len().min(most)]));
    page.more(maps.len(), most);
    if maps.iter().any(|map| map.space == Space::Ddr) {
        page.prose("DDR holds what this compiler left as tensors. They have no addresses, and are laid end to end.");
    }
    maps.iter().filter(|_| lists_tiles).for_each(|map| write_tiles(page, map));
}

fn basis(plan: &MemoryPlan) -> String {
    let assumed = if plan.is_platform_assumed { ", which is assumed" } else { "" };
    let projected = if plan.is_projected { " There are no addresses yet, so buffers are laid end to end." } else { "" };
    format!("Capacities of {}{assumed}.{projected}", plan.platform)
}

fn overview(maps: &[&SpaceMap]) -> Table {
    let mut table = Table::default();
    table
        .text("Function", maps.iter().map(|map| &map.function))
        .text("Space", maps.iter().map(|map| map.space.as_str()))
        .shares("Full", maps.iter().map(|map| map.fullness()))
        .numbers("Peak bytes", maps.iter().map(|map| Some(grouped(map.peak_bytes))))
        .numbers("Live bytes", maps.iter().map(|map| Some(grouped(map.peak_live_bytes))))
        .numbers("Limit bytes", maps.iter().map(|map| map.limit_bytes.map(grouped)))
        .counts("Tiles", maps.iter().map(|map| map.buffers.len()));
    table
}

fn write_tiles(page: &mut Page, map: &SpaceMap) {
    let full = map.fullness().map_or(String::new(), |share| format!(", {} full", percent(share)));
    page.heading(&format!("{} {}{full}", map.function, map.space.as_str()));
    for ring in &map.reserved {
        page.prose(&format!(
            "{} bytes at {} are reserved for {}.",
            grouped(ring.size),
            grouped(ring.offset),
            ring.name
        ));
    }
    let tiles = &map.buffers;
    let layout =
        |it: &Buffer| Some(format!("{}/{}/{}", it.tile.blayout.as_ref()?, it.tile.slayout.as_ref()?, it.tile.fractal?));
    let mut table = Table::default();
    table
        .text("Tile", tiles.iter().map(|it| &it.name))
        .numbers("Address", tiles.iter().map(|it| it.offset.map(grouped)))
        .numbers("Bytes", tiles.iter().map(|it| Some(grouped(it.used_bytes))))
        .numbers("Lines", tiles.iter().map(|it| Some(format!("{}–{}", it.first_line, it.last_line))))
        .text("Lifetime", lifetime_bars(tiles))
        .text("Type", tiles.iter().map(|it| format!("{} {}", it.tile.shape.join("×"), it.tile.data_type)))
        .numbers("Source line", tiles.iter().map(|it| Some(it.source.as_ref()?.line.to_string())))
        .text("Layout", tiles.iter().map(|it| layout(it).unwrap_or_default()));
    page.table(&table);
}
