//! The registers that a kernel takes, and whether they were too few.

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use super::{Jitted, sass};

/// PTX tells none of these, as its registers are virtual.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Resources {
    /// A thread's vector registers.
    pub registers: Option<u64>,
    pub scalar_registers: Option<u64>,
    /// Spilt registers; from SASS, the instructions that store them.
    pub spills: Option<u64>,
    /// Waves on each SIMD.
    pub occupancy: Option<u64>,
}

impl Jitted<'_> {
    pub(super) fn resources(&self) -> Resources {
        if let Some(amdgcn) = self.lines("amdgcn") {
            return stated_in_amdgcn(&amdgcn);
        }
        let cubin = self.jit.cubin;
        let code = self.lines("sass").unwrap_or_default();
        let ptx = if code.is_empty() { Vec::new() } else { self.lines("ptx").unwrap_or_default() };
        let has_no_stack = cubin.is_some_and(|cubin| cubin.stack_bytes == 0);
        Resources {
            registers: cubin.map(|cubin| cubin.registers.into()).or_else(|| sass::registers(&code, &ptx)),
            spills: if has_no_stack { Some(0) } else { sass::spill_lines(&code, &ptx).map(|lines| lines.len() as u64) },
            ..Resources::default()
        }
    }

    /// Whether any spill goes to memory. AMD's may all go to other registers.
    /// Without SASS the spills cannot be counted, but a stack that is larger than the local arrays proves some.
    pub(super) fn is_spilling(&self) -> bool {
        if let Some(amdgcn) = self.lines("amdgcn") {
            return stated(&amdgcn, ".vgpr_spill_count:") > Some(0) && stated(&amdgcn, "ScratchSize:") != Some(0);
        }
        if let Some(spills) = self.resources().spills {
            return spills > 0;
        }
        let Some(cubin) = self.jit.cubin else { return false };
        self.lines("ptx").is_some_and(|ptx| u64::from(cubin.stack_bytes) > sass::local_array_bytes(&ptx))
    }
}

fn stated(amdgcn: &[&str], key: &str) -> Option<u64> {
    let value_in = |line: &&str| line.trim_start_matches([' ', '-', ';']).strip_prefix(key)?.trim().parse().ok();
    amdgcn.iter().rev().find_map(value_in)
}

fn stated_in_amdgcn(lines: &[&str]) -> Resources {
    let number = |key| stated(lines, key);
    let spills = number(".vgpr_spill_count:").zip(number(".sgpr_spill_count:"));
    Resources {
        registers: number(".vgpr_count:"),
        scalar_registers: number(".sgpr_count:"),
        spills: spills.map(|(vector, scalar)| vector.saturating_add(scalar)),
        occupancy: number("Occupancy:"),
    }
}
