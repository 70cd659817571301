//! The data of a memory map. `memory` works it out, and an open build keeps the last few.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{SourcePlace, Space};
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct SpaceMap {
    pub function: String,
    pub space: Space,
    pub limit_bytes: Option<u64>,
    /// The highest address in use, plus one.
    pub peak_bytes: u64,
    /// The most bytes that hold needed data at once, with the reserved ones; and the line at which they do.
    pub peak_live_bytes: u64,
    pub peak_live_line: u32,
    /// Of the function.
    pub first_line: u32,
    pub last_line: u32,
    pub reserved: Vec<Reserved>,
    pub buffers: Vec<Buffer>,
    /// A line, and the live bytes from there on.
    #[schemars(skip)]
    pub live_bytes: Vec<(u32, u64)>,
    pub clobbers: Vec<Clobber>,
    /// Whether these do harm depends on an offset that is known only when the kernel runs.
    #[serde(skip)]
    pub possible_clobbers: Vec<Clobber>,
    /// Whether the search for clobbers gave up before the function's end.
    #[serde(skip)]
    pub is_search_incomplete: bool,
    /// What no plan could do without, even if every operation worked in place.
    #[serde(skip)]
    pub least_bytes: u64,
    /// The part of a GPU's shared memory that the code declares with a fixed size. It has a lower limit.
    #[serde(skip)]
    pub static_bytes: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
#[ts(rename = "TileBuffer")]
pub struct Buffer {
    pub name: String,
    pub base: String,
    /// `None` in shared memory, if nothing says where the compiler put it.
    pub offset: Option<u64>,
    /// Where the map then draws it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub drawn_at: Option<u64>,
    /// How many of its shape a pipeline keeps in shared memory. The size counts all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub copies: Option<u64>,
    /// The MemRef's, which may be that of a shared buffer.
    pub size: u64,
    /// The tile's own.
    pub used_bytes: u64,
    pub first_line: u32,
    pub last_line: u32,
    /// The later lines that name it, or a carry that stands for it.
    pub uses: Vec<u32>,
    pub operation: Option<String>,
    /// Whether it is another name for a tile's bytes, or a view of them.
    pub is_alias: bool,
    #[serde(flatten)]
    pub tile: TileType,
    pub source: Option<SourcePlace>,
}

impl Buffer {
    /// Its place on the map.
    pub fn start(&self) -> u64 {
        self.offset.or(self.drawn_at).unwrap_or(0)
    }

    pub fn is_live_at(&self, line: u32) -> bool {
        (self.first_line..=self.last_line).contains(&line)
    }
}

/// A tile's type, with the layout that a dump leaves implicit.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct TileType {
    pub shape: Vec<String>,
    pub valid_shape: Option<Vec<String>>,
    pub data_type: String,
    pub blayout: Option<String>,
    pub slayout: Option<String>,
    pub fractal: Option<u64>,
    pub pad: Option<String>,
}

/// A queue's ring.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Reserved {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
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

/// What a snapshot's plan is on any platform. Its maps have no limits yet.
#[derive(Clone)]
pub(crate) struct SnapshotMaps {
    pub maps: Vec<SpaceMap>,
    pub has_addresses: bool,
}
