//! What fills a GPU kernel's shared memory, from Triton's TTGIR or from TileLang's TIR.

mod findings;
mod tir;
mod ttgir;

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use tilescope_model::{Document, GpuTarget, Language, Space};

use crate::memory::{GpuFit, MemoryPlan};
use crate::passes::Kernel;
use crate::space_map::{Buffer, SpaceMap, TileType};

/// Placing buffers takes the square of their count. Real kernels have a few dozen.
const MAX_BUFFERS: usize = 2000;

/// A buffer, as its IR declares it.
#[derive(Default)]
struct Allocation {
    name: String,
    operation: String,
    /// Of one copy.
    shape: Vec<u64>,
    data_type: String,
    copies: Option<u64>,
    bytes: u64,
    is_static: bool,
    offset: Option<u64>,
    first_line: u32,
    last_line: u32,
    uses: Vec<u32>,
}

/// One function that is launched.
struct Function {
    name: String,
    lines: RangeInclusive<u32>,
    /// As its text names it.
    target: Option<String>,
    /// `None` until the compiler has placed the buffers.
    total_bytes: Option<u64>,
    static_bytes: u64,
    allocations: Vec<Allocation>,
}

impl Allocation {
    fn use_at(&mut self, line: u32) {
        if self.uses.last() != Some(&line) {
            self.uses.push(line);
        }
        self.last_line = self.last_line.max(line);
    }

    fn into_buffer(self) -> Buffer {
        Buffer {
            base: self.name.clone(),
            name: self.name,
            offset: self.offset,
            drawn_at: None,
            size: self.bytes,
            used_bytes: self.bytes,
            copies: self.copies,
            first_line: self.first_line,
            last_line: self.last_line,
            uses: self.uses,
            operation: Some(self.operation),
            is_alias: false,
            tile: TileType {
                shape: self.shape.iter().map(u64::to_string).collect(),
                data_type: self.data_type,
                ..TileType::default()
            },
            source: None,
        }
    }
}

/// Gives each buffer that has no offset the lowest place that is free while it lives, the largest first.
fn place_for_drawing(buffers: &mut [Buffer]) {
    buffers.sort_by_key(|buffer| (buffer.offset.is_none(), Reverse(buffer.size), buffer.first_line));
    for position in 0..buffers.len() {
        let (placed, rest) = buffers.split_at_mut(position);
        let buffer = &mut rest[0];
        if buffer.offset.is_some() {
            continue;
        }
        let lives_beside =
            |other: &&Buffer| other.first_line <= buffer.last_line && buffer.first_line <= other.last_line;
        let mut taken = Vec::from_iter(placed.iter().filter(lives_beside).map(|other| (other.start(), other.size)));
        taken.sort_unstable();
        let mut start = 0;
        for (other_start, size) in taken {
            if other_start < start + buffer.size {
                start = start.max(other_start + size);
            }
        }
        buffer.drawn_at = Some(start);
    }
    buffers.sort_by_key(|buffer| (buffer.start(), buffer.first_line));
}

/// Each line at which the count of live bytes changes, with the new count.
fn live_bytes(buffers: &[Buffer]) -> Vec<(u32, u64)> {
    let mut lines = Vec::from_iter(buffers.iter().flat_map(|buffer| [buffer.first_line, buffer.last_line + 1]));
    lines.sort_unstable();
    lines.dedup();
    let live_at = |line| buffers.iter().filter(|buffer| buffer.is_live_at(line)).map(|buffer| buffer.size).sum();
    lines.into_iter().map(|line| (line, live_at(line))).collect()
}

impl Kernel<'_> {
    /// Whether it is for a GPU, and so has shared memory in place of PyPTO's spaces.
    pub fn is_for_gpu(&self) -> bool {
        self.jit.is_some() || self.stages.iter().any(|stage| tir::is_merge(&stage.name))
    }

    fn map_of(&self, function: Function, text: Document, target: Option<GpuTarget>) -> SpaceMap {
        let sources = self.source_map(text);
        let mut buffers = Vec::from_iter(function.allocations.into_iter().map(Allocation::into_buffer));
        for buffer in &mut buffers {
            // TileLang's allocations have no source line, and their uses do.
            let mut lines =
                if text.language == Language::Mlir { [buffer.first_line].to_vec() } else { buffer.uses.clone() };
            lines.retain(|line| sources.contains_key(line));
            buffer.source = lines.first().and_then(|line| Some(sources[line].last()?.0.clone()));
        }
        place_for_drawing(&mut buffers);
        let live_bytes = live_bytes(&buffers);
        let fullest = live_bytes.iter().min_by_key(|(_, bytes)| Reverse(*bytes));
        let (peak_live_line, peak_live_bytes) = fullest.copied().unwrap_or((*function.lines.start(), 0));
        SpaceMap {
            function: function.name,
            space: Space::Shared,
            limit_bytes: target.map(|target| target.shared_bytes),
            peak_bytes: function.total_bytes.unwrap_or(peak_live_bytes),
            peak_live_bytes,
            peak_live_line,
            first_line: *function.lines.start(),
            last_line: *function.lines.end(),
            reserved: Vec::new(),
            buffers,
            live_bytes,
            clobbers: Vec::new(),
            possible_clobbers: Vec::new(),
            is_search_incomplete: false,
            least_bytes: peak_live_bytes,
            static_bytes: function.static_bytes,
        }
    }

    /// By default, at the stage that placed the buffers, or else at the last that names them.
    pub(crate) fn shared_memory(&self, stage: Option<usize>) -> Result<MemoryPlan, String> {
        let (stage, text, functions) = match self.jitted() {
            Some(jitted) => ttgir::functions_of(jitted, stage)?,
            None => tir::functions_of(*self, stage)?,
        };
        if functions.iter().any(|function| function.allocations.len() > MAX_BUFFERS) {
            return Err(format!("`{}` has more than {MAX_BUFFERS} buffers in shared memory", self.name));
        }
        let target_name = functions.iter().find_map(|function| function.target.clone());
        let target = target_name.as_deref().and_then(GpuTarget::named);
        let maps = Vec::from_iter(functions.into_iter().map(|function| self.map_of(function, text, target)));
        let peak = maps.iter().map(|map| map.peak_bytes).max().unwrap_or(0);
        let most_static = maps.iter().map(|map| map.static_bytes).max().unwrap_or(0);
        // Code for one maker's GPUs says nothing of what the other's compiler would need.
        let is_amd = target_name.as_ref().is_some_and(|name| name.contains("gfx"));
        let of_maker = GpuTarget::ALL.into_iter().filter(|gpu| gpu.multiprocessor.is_none() == is_amd);
        let fit = |gpu: GpuTarget| GpuFit {
            name: gpu.name,
            products: gpu.products,
            limit_bytes: gpu.shared_bytes,
            fits: peak <= gpu.shared_bytes && most_static <= gpu.static_shared_bytes(),
        };
        Ok(MemoryPlan {
            build: self.open.name.clone(),
            compilation: self.position,
            kernel: self.name.clone(),
            stage,
            stage_name: self.stages[stage].name.clone(),
            platform: target.map(|target| target.name.into()).or(target_name).unwrap_or_else(|| "unknown".into()),
            is_platform_assumed: false,
            is_projected: maps.iter().flat_map(|map| &map.buffers).any(|buffer| buffer.offset.is_none()),
            gpus: of_maker.map(fit).collect(),
            memory: maps,
        })
    }
}

/// `bits` is that of one element. A size that no memory has is cut down, so that sums of sizes cannot overflow.
fn bytes_of(elements: u64, bits: u64) -> u64 {
    elements.saturating_mul(bits).div_ceil(8).min(1 << 48)
}

fn product(extents: &[u64]) -> u64 {
    extents.iter().fold(1, |all, extent| all.saturating_mul(*extent))
}

/// The whole number that follows `words`.
fn number_after(line: &str, words: &str) -> Option<u64> {
    let digits = line.split_once(words)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?;
    digits.parse().ok().map(|number: u64| number.min(1 << 48))
}
