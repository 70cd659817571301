//! How many of a kernel's blocks one multiprocessor holds at a time, and what keeps it from holding more.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{GpuTarget, Multiprocessor, RESERVED_SHARED_BYTES};
use ts_rs::TS;

use super::{Jitted, Resources};

/// Both vendors give each of four schedulers its own registers, and a warp lives in one of them.
const SCHEDULERS: u64 = 4;
const REGISTERS_PER_SCHEDULER: u64 = 16_384;
const THREADS_PER_WARP: u64 = 32;
/// NVIDIA's GPUs hand out a warp's registers and a block's shared memory in multiples of these.
const REGISTER_UNIT: u64 = 256;
const SHARED_UNIT: u64 = 128;
const AMD_WAVES_PER_SCHEDULER: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Residency {
    /// On one multiprocessor, or one of AMD's compute units. It is 0 for a kernel that cannot be launched.
    pub blocks_per_unit: u64,
    pub limited_by: ResidencyLimit,
    /// The warps of those blocks, and the most that the unit can hold.
    pub warps: u64,
    pub max_warps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum ResidencyLimit {
    Registers,
    Shared,
    Warps,
    Blocks,
}

impl ResidencyLimit {
    pub fn as_str(self) -> &'static str {
        match self {
            ResidencyLimit::Registers => "registers",
            ResidencyLimit::Shared => "shared",
            ResidencyLimit::Warps => "warps",
            ResidencyLimit::Blocks => "blocks",
        }
    }

    pub(super) fn in_words(self) -> &'static str {
        match self {
            ResidencyLimit::Shared => "shared memory",
            ResidencyLimit::Blocks => "its cap on blocks",
            other => other.as_str(),
        }
    }
}

impl Residency {
    /// In a tie the first limit is named, so callers put first those that no change to the kernel can lift.
    fn least(limits: &[(ResidencyLimit, u64)], block_warps: u64, max_warps: u64) -> Residency {
        let (mut limited_by, mut blocks_per_unit) = (ResidencyLimit::Warps, max_warps / block_warps);
        for &(limit, blocks) in limits {
            if blocks < blocks_per_unit {
                (limited_by, blocks_per_unit) = (limit, blocks);
            }
        }
        Residency { blocks_per_unit, limited_by, warps: blocks_per_unit * block_warps, max_warps }
    }
}

impl Jitted<'_> {
    /// The error is a sentence that says why it cannot be told.
    pub(super) fn residency(&self, resources: &Resources) -> Result<Residency, String> {
        let (Some(name), Some(shared), Some(warps)) = (self.target(), self.shared_bytes(), self.block_warps()) else {
            return Err("Blocks on a multiprocessor are unknown, as no metadata of a compilation was recorded.".into());
        };
        let Some(target) = GpuTarget::named(&name) else {
            return Err(format!(
                "The limits of `{name}` are not known, so neither are the blocks on a multiprocessor."
            ));
        };
        let residency = match target.multiprocessor {
            Some(unit) => resources.registers.map(|registers| on_nvidia(unit, warps, registers, shared)),
            None => resources.occupancy.map(|waves| on_amd(target, warps, waves, shared)),
        };
        residency.ok_or_else(|| {
            "Registers and blocks on a multiprocessor are unknown without the binary. `tilescope capture` records it."
                .into()
        })
    }

    /// Under warp specialisation a block has more warps than the option says.
    pub(super) fn block_warps(&self) -> Option<u64> {
        self.number("total_warps").or(self.number("num_warps")).filter(|&warps| warps > 0)
    }
}

/// Any number fit if they take no room.
fn fitting(room: u64, size: u64, unit: u64) -> u64 {
    room.checked_div(size.div_ceil(unit).saturating_mul(unit)).unwrap_or(u64::MAX)
}

fn on_nvidia(unit: Multiprocessor, warps: u64, registers: u64, shared: u64) -> Residency {
    let warps_per_scheduler =
        fitting(REGISTERS_PER_SCHEDULER, registers.saturating_mul(THREADS_PER_WARP), REGISTER_UNIT);
    let limits = [
        (ResidencyLimit::Blocks, unit.blocks),
        (ResidencyLimit::Registers, warps_per_scheduler.saturating_mul(SCHEDULERS) / warps),
        (ResidencyLimit::Shared, fitting(unit.shared_bytes, shared.saturating_add(RESERVED_SHARED_BYTES), SHARED_UNIT)),
    ];
    Residency::least(&limits, warps, unit.warps)
}

/// AMDGCN states the waves that the registers allow, but does not know the shared memory that Triton asks for.
fn on_amd(target: GpuTarget, warps: u64, waves_per_scheduler: u64, shared: u64) -> Residency {
    // A compute unit's shared memory is handed out in 128 equal parts, and one block may take all.
    let shared_unit = target.shared_bytes / 128;
    let limits = [
        (ResidencyLimit::Registers, waves_per_scheduler.saturating_mul(SCHEDULERS) / warps),
        (ResidencyLimit::Shared, fitting(target.shared_bytes, shared, shared_unit)),
    ];
    Residency::least(&limits, warps, AMD_WAVES_PER_SCHEDULER * SCHEDULERS)
}
