//! An overflow of shared memory in words, with what would fit.

use std::cmp::Reverse;

use tilescope_model::wording::{counted, grouped, listed};
use tilescope_model::{Code, Finding, GpuTarget, LaunchRole};

use crate::memory::MemoryPlan;
use crate::passes::Kernel;
use crate::space_map::{Buffer, SpaceMap};

const MAX_NAMED: usize = 4;
const MAX_STAGES: u64 = 32;
/// Below this, an unknown limit is not worth a warning. It is what CUDA gives a kernel that asks for nothing.
const SMALL_BYTES: u64 = 48 << 10;

fn in_words(buffer: &Buffer) -> String {
    let copies =
        buffer.copies.filter(|copies| *copies > 1).map_or(String::new(), |copies| format!(" in {copies} copies"));
    let line = buffer.source.as_ref().map_or(String::new(), |source| format!(", from line {}", source.line));
    format!("`{}` ({}{copies}{line})", buffer.name, grouped(buffer.size))
}

/// How many stages must go for the buffers to fit, and about how many bytes are then needed.
fn stages_to_drop(map: &SpaceMap, shrinks: impl Fn(&Buffer) -> bool, limit: u64) -> Option<(u64, u64)> {
    // If the named buffers fit already, scratch may set the total, and that does not shrink with the stages.
    if map.peak_live_bytes <= limit {
        return None;
    }
    let copies_of = |buffer: &Buffer| buffer.copies.filter(|copies| *copies > 1 && shrinks(buffer));
    let at_peak = map.buffers.iter().filter(|buffer| buffer.is_live_at(map.peak_live_line));
    let fewest_copies = at_peak.filter_map(copies_of).min()?;
    for dropped in 1..fewest_copies.min(MAX_STAGES) {
        let size = |buffer: &Buffer| match copies_of(buffer) {
            Some(copies) => buffer.size / copies * copies.saturating_sub(dropped).max(1),
            None => buffer.size,
        };
        // Another line may then be the fullest.
        let live_at = |line| map.buffers.iter().filter(|buffer| buffer.is_live_at(line)).map(size).sum::<u64>();
        let fullest = map.live_bytes.iter().map(|(line, _)| live_at(*line)).max()?;
        let bytes = fullest + map.peak_bytes.saturating_sub(map.peak_live_bytes);
        if bytes <= limit {
            return Some((dropped, bytes));
        }
    }
    None
}

impl Kernel<'_> {
    /// Triton's `num_stages`, unless a loop has its own.
    fn stages_option(&self) -> Option<u64> {
        let jitted = self.jitted()?;
        let has_own_counts = jitted.bare_lines("ttir")?.iter().any(|line| line.contains("tt.num_stages"));
        jitted.number("num_stages").filter(|_| !has_own_counts)
    }

    fn remedy(&self, plan: &MemoryPlan, map: &SpaceMap, live: &[&Buffer], limit: u64) -> String {
        let option = self.stages_option();
        // The option holds for all loops, and a loop's own count only for its buffers.
        let shrinks = |buffer: &Buffer| option.is_some() || buffer.is_live_at(map.peak_live_line);
        let copies = live.iter().filter_map(|buffer| buffer.copies).max();
        let mut remedy = match stages_to_drop(map, shrinks, limit) {
            Some((dropped, bytes)) => {
                let fewer = match (option, copies) {
                    (Some(stages), _) if stages > dropped => format!("`num_stages={}`", stages - dropped),
                    (_, Some(copies)) if self.jit.is_none() => {
                        format!("`num_stages={}` in their loop", copies - dropped)
                    }
                    _ => format!("{} less in their loop", counted(dropped as usize, "stage")),
                };
                format!("With {fewer} it needs about {} bytes. Or use smaller blocks.", grouped(bytes))
            }
            None => {
                let smaller =
                    format!("Use smaller blocks: about 1/{} of the elements.", map.peak_bytes.div_ceil(limit));
                // Without a pipeline, the compiler places the buffers anew, so the bytes cannot be told.
                let is_pipelined = copies.is_some() && option.is_some_and(|stages| stages > 1);
                if is_pipelined { smaller + " Or try `num_stages=1`." } else { smaller }
            }
        };
        let larger = Vec::from_iter(plan.gpus.iter().filter(|gpu| gpu.fits).map(|gpu| gpu.name));
        if !larger.is_empty() {
            remedy += &format!(" These bytes are within the limit of {}.", listed(&larger, usize::MAX));
        }
        remedy
    }

    fn overflow_of(&self, plan: &MemoryPlan, map: &SpaceMap) -> Option<Finding> {
        let needs = format!("`{}` needs {} bytes of shared memory", map.function, grouped(map.peak_bytes));
        let place = self.place_in_map(plan.stage, map, vec![map.peak_live_line]);
        let Some(limit) = map.limit_bytes else {
            let message = format!("{needs}, and the limit of its target, `{}`, is not known.", plan.platform);
            return (map.peak_bytes > SMALL_BYTES)
                .then(|| self.locate(Finding::new(Code::UncheckedMemory, message), place));
        };
        let static_limit = GpuTarget::named(&plan.platform).map_or(limit, |target| target.static_shared_bytes());
        if map.peak_bytes <= limit && map.static_bytes > static_limit {
            let message = format!(
                "`{}` declares {} bytes of static shared memory, and {} allows {}, so it cannot be compiled.",
                map.function,
                grouped(map.static_bytes),
                plan.platform,
                grouped(static_limit)
            );
            let remedy = "Allocate with `scope=\"shared.dyn\"`, which is the default.";
            return Some(self.locate(Finding::new(Code::MemoryOverflow, message).remedy(remedy), place));
        }
        if map.peak_bytes <= limit {
            return None;
        }
        let mut live = Vec::from_iter(map.buffers.iter().filter(|buffer| buffer.is_live_at(map.peak_live_line)));
        live.sort_by_key(|buffer| Reverse(buffer.size));
        let mut message =
            format!("{needs}, and {} allows {}, so it cannot be launched.", plan.platform, grouped(limit));
        if !live.is_empty() {
            let named = Vec::from_iter(live.iter().map(|buffer| in_words(buffer)));
            message += &format!(" Live at once: {}.", listed(&named, MAX_NAMED));
        }
        if map.peak_live_bytes <= limit {
            message += " The rest is scratch, or gaps between buffers. `tilescope capture --passes` shows which.";
        }
        let finding = Finding::new(Code::MemoryOverflow, message).remedy(self.remedy(plan, map, &live, limit));
        let finding = self.locate(finding, place);
        let source = live.first().and_then(|buffer| buffer.source.as_ref());
        Some(finding.at_source(source))
    }

    pub(crate) fn shared_memory_findings(&self, plan: &MemoryPlan) -> Vec<Finding> {
        // The autotuner tries configurations that do not fit, and passes them over.
        let refusals = self.jit.as_ref().map_or(&[][..], |jit| &jit.refusals);
        if !refusals.is_empty() && refusals.iter().all(|refusal| refusal.role == LaunchRole::Benchmark) {
            return Vec::new();
        }
        plan.memory.iter().filter_map(|map| self.overflow_of(plan, map)).collect()
    }
}
