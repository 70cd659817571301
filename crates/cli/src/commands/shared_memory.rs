//! What `memory` prints for the kernels of a GPU.

use tilescope_analysis::memory::{Buffer, MemoryPlan, SpaceMap};
use tilescope_model::wording::{grouped, listed};

use crate::terminal::{Page, Table, dim, lifetime_bars};

pub fn write(page: &mut Page, maps: &mut [(&MemoryPlan, &SpaceMap)], lists_buffers: bool, most: usize) {
    maps.sort_by(|(_, a), (_, b)| SpaceMap::fullest_first(a, b));
    let shown = &maps[..maps.len().min(most)];
    let mut table = Table::default();
    table
        .counts("#", shown.iter().map(|(plan, _)| plan.compilation + 1))
        .text("Kernel", shown.iter().map(|(_, map)| &map.function))
        .text("Target", shown.iter().map(|(plan, _)| &plan.platform))
        .shares("Full", shown.iter().map(|(_, map)| map.fullness()))
        .numbers("Bytes", shown.iter().map(|(_, map)| Some(grouped(map.peak_bytes))))
        .numbers("Limit bytes", shown.iter().map(|(_, map)| Some(map.limit_bytes.map_or("not known".into(), grouped))))
        .counts("Buffers", shown.iter().map(|(_, map)| map.buffers.len()));
    page.heading(&format!("Shared memory in {}", shown.first().map_or("", |(plan, _)| &plan.build)));
    page.table(&table);
    page.more(maps.len(), most);
    if lists_buffers || maps.len() == 1 {
        shown.iter().for_each(|(plan, map)| write_buffers(page, plan, map));
    } else {
        page.line(dim("`--kernel N` lists one kernel's buffers."));
    }
}

fn write_buffers(page: &mut Page, plan: &MemoryPlan, map: &SpaceMap) {
    page.heading(&format!("{}, with the lines of {}", map.function, plan.stage_name));
    let buffers = &map.buffers;
    if !buffers.is_empty() {
        let shape = |buffer: &Buffer| format!("{} {}", buffer.tile.shape.join("×"), buffer.tile.data_type);
        let mut table = Table::default();
        table
            .text("Buffer", buffers.iter().map(|buffer| &buffer.name))
            .numbers("Bytes", buffers.iter().map(|buffer| Some(grouped(buffer.size))))
            .numbers("Copies", buffers.iter().map(|buffer| buffer.copies.map(grouped)))
            .text("Type", buffers.iter().map(shape))
            .numbers("Source line", buffers.iter().map(|buffer| Some(buffer.source.as_ref()?.line.to_string())))
            .numbers("Offset", buffers.iter().map(|buffer| buffer.offset.map(grouped)))
            .numbers("Lines", buffers.iter().map(|buffer| Some(format!("{}–{}", buffer.first_line, buffer.last_line))))
            .text("Lifetime", lifetime_bars(buffers));
        page.table(&table);
        page.gap();
    }
    if plan.stage_name == "ttgir" && map.peak_bytes > 0 {
        page.prose(
            "The TTGIR has no offsets, and does not show the scratch of conversions and reductions. \
             `tilescope capture --passes` records both.",
        );
    }
    let named = |fits: bool| {
        let gpus = plan.gpus.iter().filter(|gpu| gpu.fits == fits);
        listed(&Vec::from_iter(gpus.map(|gpu| format!("{} ({})", gpu.name, gpu.products))), usize::MAX)
    };
    for (fits, words) in [(true, "within"), (false, "over")] {
        if plan.gpus.iter().any(|gpu| gpu.fits == fits) {
            page.prose(&format!("As compiled, it is {words} the limit of {}.", named(fits)));
        }
    }
}
