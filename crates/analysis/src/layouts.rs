//! Pictures of the layouts on one line of TTGIR: who holds each element, or where it lies in shared memory.

use serde::Serialize;
use tilescope_layouts::{Aliases, DistributedLayout, LaidOutType, Layout, SharedLayout, types_on};
use tilescope_model::wording::counted;
use ts_rs::TS;

/// NVIDIA's GPUs and gfx942 have this many banks. gfx950 and gfx1250 have twice as many.
const BANKS: usize = 32;
const BANK_BYTES: usize = 4;

/// Down and across. A layout repeats its pattern long before this.
const MAX_EXTENT: usize = 128;
const MAX_TYPES: usize = 8;

#[derive(Clone, Debug, Serialize, TS)]
pub struct LayoutPicture {
    /// Such as `128×64 f16, #blocked1`.
    pub title: String,
    /// What the layout amounts to, or why it cannot be drawn.
    pub summary: String,
    /// The rows and the columns that are drawn.
    pub size: [usize; 2],
    pub cells: Option<Cells>,
}

/// Row by row.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "memory", rename_all = "lowercase")]
#[ts(rename = "LayoutCells")]
pub enum Cells {
    Registers { lanes: usize, threads: Vec<usize>, registers: Vec<usize> },
    Shared { offsets: Vec<u64>, banks: Vec<usize> },
}

/// The first rows and columns of the last two axes, and each of those elements' indices.
fn corner_of(shape: &[usize]) -> ([usize; 2], Vec<Vec<usize>>) {
    let extent = |from_end: usize| shape.len().checked_sub(from_end).map_or(1, |axis| shape[axis].min(MAX_EXTENT));
    let (rows, columns) = (extent(2), extent(1));
    let mut elements = Vec::new();
    for position in 0..rows * columns {
        let mut index = vec![0; shape.len()];
        for (own, value) in index.iter_mut().rev().zip([position % columns, position / columns]) {
            *own = value;
        }
        elements.push(index);
    }
    ([rows, columns], elements)
}

fn in_registers(layout: &DistributedLayout, elements: &[Vec<usize>]) -> (String, Cells) {
    let holders = Vec::from_iter(elements.iter().filter_map(|element| layout.holder(element)));
    let run = layout.run();
    let mut summary = format!(
        "Each of {} holds {}, in runs of {} along axis {}.",
        counted(layout.threads(), "thread"),
        counted(layout.registers_per_thread(), "element"),
        run.length,
        run.dimension
    );
    if layout.copies() > 1 {
        summary += &format!(" Each element is held {} times, and the first holder is shown.", layout.copies());
    }
    let threads = holders.iter().map(|holder| holder.thread).collect();
    let registers = holders.iter().map(|holder| holder.register).collect();
    (summary, Cells::Registers { lanes: layout.lanes(), threads, registers })
}

fn in_shared_memory(layout: &SharedLayout, elements: &[Vec<usize>], banks: usize) -> (String, Cells) {
    let offsets = Vec::from_iter(elements.iter().filter_map(|element| layout.offset_bytes(element)));
    let summary = format!("Each element's bank, of {banks} with {BANK_BYTES} bytes each.");
    let banks = offsets.iter().map(|offset| *offset as usize / BANK_BYTES % banks).collect();
    (summary, Cells::Shared { offsets, banks })
}

fn picture_of(laid_out: &LaidOutType, banks: usize) -> LayoutPicture {
    let extents = Vec::from_iter(laid_out.shape.iter().map(usize::to_string)).join("×");
    let title = format!("{extents} {}, {}", laid_out.element_type, laid_out.layout_name);
    let layout = match laid_out.layout() {
        Ok(layout) => layout,
        Err(summary) => return LayoutPicture { title, summary, size: [0, 0], cells: None },
    };
    let shape = match &layout {
        Layout::Distributed(layout) => layout.shape(),
        Layout::Shared(layout) => layout.shape(),
    };
    let (size, elements) = corner_of(shape);
    let (mut summary, cells) = match &layout {
        Layout::Distributed(layout) => in_registers(layout, &elements),
        Layout::Shared(layout) => in_shared_memory(layout, &elements, banks),
    };
    if elements.len() < shape.iter().product() {
        summary += &format!(" Only the first {}×{} elements are drawn.", size[0], size[1]);
    }
    LayoutPicture { title, summary, size, cells: Some(cells) }
}

/// One for each distinct type on that line of the text. Lines count from 1.
pub fn layout_pictures(text: &[&str], line: u32) -> Vec<LayoutPicture> {
    let Some(code) = (line as usize).checked_sub(1).and_then(|position| text.get(position)) else { return Vec::new() };
    let module = text.iter().find(|line| line.starts_with("module ")).unwrap_or(&"");
    let banks = if module.contains("gfx950") || module.contains("gfx1250") { 2 * BANKS } else { BANKS };
    let mut distinct: Vec<LaidOutType> = Vec::new();
    for laid_out in types_on(code, &Aliases::of(text)) {
        if distinct.len() < MAX_TYPES && distinct.iter().all(|known| known.text != laid_out.text) {
            distinct.push(laid_out);
        }
    }
    distinct.iter().map(|laid_out| picture_of(laid_out, banks)).collect()
}
