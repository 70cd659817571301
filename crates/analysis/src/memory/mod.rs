//! The memory map of a PyPTO snapshot: each tile's address and lifetime, by function and space.

mod clobber_findings;
mod clobbers;
mod coverage;
mod findings;
mod layout;
mod lifetimes;
mod region;
mod scalars;
mod spelling;
mod tile_type;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_ir::Program;
use tilescope_model::{Document, Platform, Space};
use ts_rs::TS;

use crate::passes::Kernel;
use crate::space_map::SnapshotMaps;
pub use crate::space_map::{Buffer, Clobber, Reserved, SpaceMap, TileType};
pub use lifetimes::maps_of;
use spelling::Spellings;
pub use tile_type::NamedTile;

const ALLOCATION: &str = "AllocateMemoryAddr";
/// The type that `LowerTileToBuffer` puts in the place of tiles.
const BUFFER_TYPE: &str = "ir.BufferType(";

#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryOptions {
    /// By default, the stage that gave addresses, or else the last.
    pub stage: Option<usize>,
    pub platform: Option<Platform>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct MemoryPlan {
    pub build: String,
    pub compilation: usize,
    pub kernel: String,
    /// Its position, from 0. Lines are those of its text.
    pub stage: usize,
    pub stage_name: String,
    /// PyPTO's platform, or a GPU's target.
    pub platform: String,
    pub is_platform_assumed: bool,
    /// Whether the compiler has not given addresses yet, so that the buffers are laid end to end as it would.
    pub is_projected: bool,
    /// For shared memory, the GPUs of the same maker. Compiled for another, a kernel may need more or less.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<GpuFit>>", optional)]
    pub gpus: Vec<GpuFit>,
    /// An answer lists them apart from their plans.
    #[serde(skip)]
    pub memory: Vec<SpaceMap>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuFit {
    pub name: &'static str,
    pub products: &'static str,
    pub limit_bytes: u64,
    pub fits: bool,
}

impl SpaceMap {
    pub fn fullness(&self) -> Option<f64> {
        Some(self.peak_bytes as f64 / self.limit_bytes? as f64)
    }

    /// A memory whose limit is not known comes last.
    pub fn fullest_first(a: &SpaceMap, b: &SpaceMap) -> std::cmp::Ordering {
        b.fullness().unwrap_or(-1.0).total_cmp(&a.fullness().unwrap_or(-1.0))
    }
}

impl Kernel<'_> {
    fn allocation(&self) -> Option<usize> {
        self.snapshots().rfind(|&(at, _)| self.stages[at].name == ALLOCATION).map(|it| it.0)
    }

    /// A snapshot on its own does not say whether it has addresses, but then not all of its bases start at 0.
    pub fn has_addresses(&self, at: usize, program: &Program) -> bool {
        match self.allocation() {
            Some(allocation) => at >= allocation,
            None => program.functions.iter().any(tilescope_ir::addresses::has_addresses),
        }
    }

    /// Without those in Buffer IR, which no longer says which value a buffer holds.
    fn tile_snapshots(&self) -> impl DoubleEndedIterator<Item = (usize, Document)> {
        self.snapshots().filter(|&(_, document)| !self.is_buffer_ir(document))
    }

    fn is_buffer_ir(&self, document: Document) -> bool {
        self.open.lines(document).iter().any(|line| line.contains(BUFFER_TYPE))
    }

    fn snapshot(&self, stage: Option<usize>) -> Result<(usize, Document), String> {
        let Some(last) = self.snapshots().next_back() else {
            return Err(self.why_no_snapshots("a memory map needs PyPTO's snapshots, TTGIR or TileLang's passes"));
        };
        let Some(wanted) = stage.or(self.allocation()) else {
            return Ok(self.tile_snapshots().next_back().unwrap_or(last));
        };
        let found = self.snapshots().find(|&(at, _)| at == wanted);
        found.ok_or_else(|| "that stage is not a whole snapshot of PyPTO's IR".into())
    }

    /// It maps no snapshot, since that takes long for a model.
    pub fn has_memory_map(&self) -> bool {
        if self.is_for_gpu() {
            return self.shared_memory(None).is_ok_and(|plan| !plan.memory.is_empty());
        }
        let has_buffers = |line: &&str| line.contains("pl.MemRef(") || line.contains(BUFFER_TYPE);
        self.snapshot(None).is_ok_and(|(_, document)| self.open.lines(document).iter().any(has_buffers))
    }

    pub fn memory(&self, options: MemoryOptions) -> Result<MemoryPlan, String> {
        if self.is_for_gpu() {
            return self.shared_memory(options.stage);
        }
        let (at, document) = self.snapshot(options.stage)?;
        let mapped = self.open.memory_maps.get((self.position, at), || self.map_snapshot(at, document));
        let SnapshotMaps { mut maps, has_addresses } = Result::clone(&mapped)?;

        let stated = options.platform.or(self.platform.as_ref().map(|it| it.0));
        let (platform, slack) = capacities(&maps, stated, has_addresses && options.platform.is_none());
        for map in &mut maps {
            map.limit_bytes = limit_of(map.space, platform, slack);
        }
        Ok(MemoryPlan {
            build: self.open.name.clone(),
            compilation: self.position,
            kernel: self.name.clone(),
            stage: at,
            stage_name: self.stages[at].name.clone(),
            platform: platform.as_str().into(),
            gpus: Vec::new(),
            is_platform_assumed: stated.is_none(),
            is_projected: !has_addresses,
            memory: maps,
        })
    }

    fn map_snapshot(&self, at: usize, document: Document) -> Result<SnapshotMaps, String> {
        let syntax = self.open.program(document).unwrap_or_default();
        let program = self.open.lower(document, &syntax);
        let stage_name = &self.stages[at].name;
        let has_addresses = self.has_addresses(at, &program);
        let mut maps: Vec<SpaceMap> =
            program.functions.par_iter().flat_map_iter(|it| maps_of(it, has_addresses)).collect();
        if maps.is_empty() {
            return Err(match syntax.problems.first() {
                Some(problem) => format!(
                    "line {} of the snapshot after `{stage_name}` cannot be parsed: {}",
                    problem.line, problem.message
                ),
                None if self.is_buffer_ir(document) => {
                    format!("no buffer has an address after `{stage_name}`; its planner leaves that to the assembler")
                }
                None if self.stages[..=at].iter().any(|stage| stage.name == "InitMemRef") => {
                    "the program has no tiles".into()
                }
                None => format!("no tile has a buffer after `{stage_name}`; they get one from `InitMemRef`"),
            });
        }

        let sources = self.source_map(document);
        let spellings = Spellings::of(&syntax);
        for buffer in maps.iter_mut().flat_map(|map| &mut map.buffers) {
            buffer.source = sources.get(&buffer.first_line).map(|frames| frames[0].0.clone());
            buffer.operation = spellings.operation(buffer.first_line).map(String::from);
            buffer.tile.respell(&spellings, buffer.first_line, &buffer.name);
        }
        Ok(SnapshotMaps { maps, has_addresses })
    }
}

fn limit_of(space: Space, platform: Platform, slack: u64) -> Option<u64> {
    Some(platform.capacity(space)? + if space == Space::Vec { slack } else { 0 })
}

/// The platform, and the bytes of Vec that an older compiler could use on top. A plan that the compiler accepted must
/// have fitted, which rules out the platforms that it does not fit.
fn capacities(memory: &[SpaceMap], stated: Option<Platform>, was_accepted: bool) -> (Platform, u64) {
    let platforms = Platform::ALL.into_iter().filter(|&platform| stated.is_none_or(|stated| stated == platform));
    let fits = |&(platform, slack): &(Platform, u64)| {
        let room = |space| limit_of(space, platform, slack).unwrap_or(0);
        memory.iter().all(|map| map.space == Space::Ddr || map.peak_bytes <= room(map.space))
    };
    let fitting = platforms.flat_map(|platform| [(platform, 0), (platform, Platform::VEC_HELD_BACK)]).find(fits);
    fitting.filter(|_| was_accepted).unwrap_or((stated.unwrap_or(Platform::A2a3), 0))
}
