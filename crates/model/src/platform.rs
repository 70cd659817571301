//! The chips' on-core memories.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// On a core, each buffer and each row of a tile starts at a multiple of this many bytes.
pub const TILE_ALIGNMENT: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, TS)]
pub enum Space {
    Vec,
    Mat,
    Left,
    LeftScale,
    Right,
    RightScale,
    Acc,
    Bias,
    /// Off the core.
    #[serde(rename = "DDR")]
    Ddr,
    /// A GPU's.
    Shared,
}

impl Space {
    pub const ALL: [Space; 10] = {
        use Space::*;
        [Vec, Mat, Left, LeftScale, Right, RightScale, Acc, Bias, Ddr, Shared]
    };

    pub fn as_str(self) -> &'static str {
        ["Vec", "Mat", "Left", "LeftScale", "Right", "RightScale", "Acc", "Bias", "DDR", "Shared"][self as usize]
    }

    /// One of PyPTO's.
    pub fn named(name: &str) -> Option<Space> {
        Space::of_any_chip(name).filter(|space| *space != Space::Shared)
    }

    pub fn of_any_chip(name: &str) -> Option<Space> {
        Space::ALL.into_iter().find(|space| space.as_str().eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    A2a3,
    A5,
}

impl Platform {
    pub const ALL: [Platform; 2] = [Platform::A2a3, Platform::A5];
    /// What compilers since 2026-06-17 keep back from Vec.
    pub const VEC_HELD_BACK: u64 = 8 << 10;

    pub fn as_str(self) -> &'static str {
        match self {
            Platform::A2a3 => "a2a3",
            Platform::A5 => "a5",
        }
    }

    /// Takes a platform's, a simulator's or a back end's name.
    pub fn named(name: &str) -> Option<Platform> {
        match name.trim().to_lowercase().trim_start_matches("ascend").trim_end_matches("sim") {
            "a2a3" | "a2" | "a3" | "910b" | "910c" => Some(Platform::A2a3),
            "a5" | "950" => Some(Platform::A5),
            _ => None,
        }
    }

    /// The bytes that the compiler may use; `None` for a space that the chip lacks.
    pub fn capacity(self, space: Space) -> Option<u64> {
        let kibibytes = match (space, self) {
            (Space::Vec, Platform::A2a3) => 184,
            (Space::Vec, Platform::A5) => 240,
            (Space::Mat, _) => 512,
            (Space::Left | Space::Right, _) => 64,
            (Space::Acc, Platform::A2a3) => 128,
            (Space::Acc, Platform::A5) => 256,
            (Space::Bias, Platform::A2a3) => 1,
            (Space::Bias | Space::LeftScale | Space::RightScale, Platform::A5) => 4,
            (Space::LeftScale | Space::RightScale, Platform::A2a3) | (Space::Ddr | Space::Shared, _) => return None,
        };
        Some(kibibytes << 10)
    }
}
