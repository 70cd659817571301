//! An overflow of shared memory in words, with what would fit.

use std::cmp::Reverse;

use tilescope_model::wording::{counted, grouped, listed};
use tilescope_model::{Code, Finding, LaunchRole, Location};

use crate::memory::MemoryPlan;
use crate::passes::Kernel;
use crate::space_map::{Buffer, SpaceMap};

const MAX_NAMED: usize = 4;
/// Below this, an unknown limit is not worth a warning. It is what CUDA gives a kernel that asks for nothing.
const SMALL_BYTES: u64 = 48 << 10;

fn in_words(buffer: &Buffer) -> String {
    let copies =
        buffer.copies.filter(|copies| *copies > 1).map_or(String::new(), |copies| format!(" in {copies} copies"));
    let line = buffer.source.as_ref().map_or(String::new(), |source| format!(", from line {}", source.line));
    format!("`{}` ({}{copies}{line})", buffer.name, grouped(buffer.size))
}

/// How many stages must go for the buffers to fit, and about how many bytes are then needed.
fn stages_to_drop(map: &SpaceMap, live: &[&Buffer], limit: u64) -> Option<(u64, u64)> {
    let pipelined =
        || live.iter().filter_map(|buffer| Some((buffer.size, buffer.copies.filter(|copies| *copies > 1)?)));
    let bytes_of_a_stage: u64 = pipelined().map(|(size, copies)| size / copies).sum();
    let dropped = (map.peak_bytes - limit).div_ceil(bytes_of_a_stage.max(1));
    // If the named buffers fit already, scratch may set the total, and that does not shrink with the stages.
    let helps = map.peak_live_bytes > limit && pipelined().map(|(_, copies)| copies).min()? > dropped;
    helps.then(|| (dropped, map.peak_bytes.saturating_sub(dropped * bytes_of_a_stage)))
}

impl Kernel<'_> {
    /// The option that set the count of copies, if it did. A loop may have its own.
    fn stages_behind(&self, copies: u64) -> Option<u64> {
        let Some(jit) = &self.jit else { return Some(copies) };
        let stages: u64 = self.open.build.values.parsed(jit.metadata?, "num_stages")?;
        (copies == stages || copies + 1 == stages).then_some(stages)
    }

    fn remedy(&self, plan: &MemoryPlan, map: &SpaceMap, live: &[&Buffer], limit: u64) -> String {
        let mut remedy = match stages_to_drop(map, live, limit) {
            Some((dropped, bytes)) => {
                let copies = live.iter().filter_map(|buffer| buffer.copies).max().unwrap_or(0);
                let fewer = match self.stages_behind(copies) {
                    Some(stages) => format!("`num_stages={}`", stages - dropped),
                    None => format!("{} less", counted(dropped as usize, "stage")),
                };
                format!("With {fewer} it needs about {} bytes. Or use smaller blocks.", grouped(bytes))
            }
            None => format!("Use smaller blocks: about 1/{} of the elements.", map.peak_bytes.div_ceil(limit)),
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
        let location = source.map(|source| Location { file: source.file.to_string(), line: Some(source.line.into()) });
        Some(Finding { location: location.or(finding.location), ..finding })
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
