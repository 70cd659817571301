//! `--fail-on`: an error for each Triton kernel that takes more registers, spills or shared memory than before.
//! A kernel or a figure that could not be compared never passes.

use super::completeness::damage_of;
use tilescope_analysis::compare::builds::{BuildComparison, KernelComparison, compare_pair};
use tilescope_analysis::kernels::ResourceChanges;
use tilescope_analysis::passes::Kernel;
use tilescope_model::wording::{counted, grouped};
use tilescope_model::{Code, Finding, Status};

use super::CompareRequest;
use super::gate::undecided;
use crate::Workspace;
use crate::values::percentage;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Resource {
    Registers,
    Spills,
    Shared,
}

/// A resource, and how far it may rise.
#[derive(Clone, Copy, Debug)]
pub struct AllowedRise {
    resource: Resource,
    amount: u64,
    share: f64,
}

impl AllowedRise {
    /// Reads `spills`, `registers=8` or `shared=10%`.
    pub fn parse(text: &str) -> Result<AllowedRise, String> {
        let (name, rise) = text.trim().split_once('=').unwrap_or((text.trim(), "0"));
        let resource = match name {
            "registers" => Resource::Registers,
            "spills" => Resource::Spills,
            "shared" => Resource::Shared,
            _ => return Err("expected registers, spills or shared".into()),
        };
        if rise.ends_with('%') {
            return Ok(AllowedRise { resource, amount: 0, share: percentage(rise)? });
        }
        let amount = rise.parse().map_err(|_| "expected a rise such as 8 or 10%")?;
        Ok(AllowedRise { resource, amount, share: 0.0 })
    }

    fn check(&self, kernel: &str, changes: &ResourceChanges) -> Option<Finding> {
        let (noun, values, remedy) = match self.resource {
            Resource::Registers => {
                ("registers", changes.registers, "Compare caches or captures, which hold the binary.")
            }
            Resource::Spills => ("spills", changes.spills, "Record both sides with `tilescope capture --sass`."),
            Resource::Shared => ("bytes of shared memory", changes.shared_bytes, "Record a compilation on both sides."),
        };
        let (before, after) = match values {
            // Nothing has risen to 0, whatever it was.
            [_, Some(0)] => return None,
            [Some(before), Some(after)] => (before, after),
            [before, _] => {
                let side = if before.is_none() { "before" } else { "after" };
                return Some(undecided(format!("the {noun} of {kernel} {side} the change are unknown")).remedy(remedy));
            }
        };
        // A share such as 29% has no exact float, and must not lose a whole unit by that.
        let allowed = self.amount.max((before as f64 * self.share + 1e-6) as u64);
        if after.saturating_sub(before) <= allowed {
            return None;
        }
        let limit = if allowed == 0 { "no rise".into() } else { format!("a rise of {}", grouped(allowed)) };
        let [before, after] = [before, after].map(grouped);
        let message = format!("The {noun} of {kernel} rose from {before} to {after}; {limit} is allowed.");
        Some(Finding::new(Code::Regression, message))
    }
}

impl CompareRequest {
    pub(super) fn check_resources(&self, sides: [&Workspace; 2], builds: &[BuildComparison]) -> Vec<Finding> {
        if self.fail_on.is_empty() {
            return Vec::new();
        }
        let compared =
            Vec::from_iter(builds.iter().flat_map(|build| &build.compilations).filter(|pair| pair.jit.is_some()));
        let mut findings = Vec::from_iter(compared.iter().flat_map(|pair| self.check_pair(pair)));
        if self.kernels.is_none() {
            findings.extend(builds.iter().flat_map(|build| self.check_new_winners(sides, build)));
        }
        if compared.is_empty() {
            findings.push(undecided("the sides have no Triton kernel in common".into()));
        } else if self.kernels.is_none() {
            for (side, word) in sides.into_iter().zip(["before", "after"]) {
                findings.extend(left_out(side, word, compared.len()));
            }
        }
        findings
    }

    /// Kernels are paired by their code. If the autotuner now chooses another, that is held against its old choice.
    fn check_new_winners(&self, sides: [&Workspace; 2], build: &BuildComparison) -> Vec<Finding> {
        let (Ok((_, before)), Ok((_, after))) = (sides[0].build(&build.before), sides[1].build(&build.after)) else {
            return Vec::new();
        };
        let (mut old_winners, mut new_winners) = (Vec::new(), Vec::new());
        for pair in &build.compilations {
            let old = Kernel { open: before, position: pair.positions[0] };
            let new = Kernel { open: after, position: pair.positions[1] };
            match [old, new].map(|kernel| kernel.jitted().is_some_and(|kernel| kernel.was_only_tried())) {
                [false, true] => old_winners.push(old),
                [true, false] => new_winners.push(new),
                _ => {}
            }
        }
        let mut findings = Vec::new();
        for new in new_winners {
            if let [&old] = Vec::from_iter(old_winners.iter().filter(|old| old.name == new.name))[..] {
                findings.extend(compare_pair([old, new]).compilations.iter().flat_map(|pair| self.check_pair(pair)));
            } else {
                let reason = format!(
                    "the autotuner now chooses `{}` (#{}), which it only tried before",
                    new.name,
                    new.position + 1
                );
                findings.push(undecided(reason).remedy("Name the pair to compare with `--kernels`."));
            }
        }
        findings
    }

    fn check_pair(&self, pair: &KernelComparison) -> Vec<Finding> {
        let Some(jit) = &pair.jit else { return Vec::new() };
        let kernel = format!("`{}` (#{})", pair.name, pair.positions[1] + 1);
        if pair.statuses != [Status::Succeeded; 2] {
            return vec![undecided(format!("{kernel} was not compiled to its end on both sides"))];
        }
        if let [Some(before), Some(after)] = &jit.resources.targets
            && before != after
        {
            return vec![undecided(format!("{kernel} was compiled for {before} before, and for {after} after"))];
        }
        self.fail_on.iter().filter_map(|rise| rise.check(&kernel, &jit.resources)).collect()
    }
}

/// Why some of a side's kernels were not compared, if they were not.
fn left_out(side: &Workspace, word: &str, compared: usize) -> Option<Finding> {
    let findings = side.build_findings(None);
    let loses_kernels = |finding: &&Finding| {
        damage_of(finding.code).is_some()
            || matches!(finding.code, Code::UnreadableFile | Code::CompileFailed | Code::CompileUnfinished)
    };
    if let Some(fault) = side.input_findings.iter().chain(&findings).find(loses_kernels) {
        return Some(undecided(format!("the recording {word} the change is incomplete (`{}`)", fault.code.as_str())));
    }
    let unpaired = side.all_kernels().filter(|kernel| kernel.jit.is_some()).count().saturating_sub(compared);
    if unpaired == 0 {
        return None;
    }
    let finding =
        undecided(format!("nothing on the other side matches {} {word} the change", counted(unpaired, "kernel")));
    Some(finding.counting(unpaired).remedy("Record the same kernels on both sides, or name one pair with `--kernels`."))
}
