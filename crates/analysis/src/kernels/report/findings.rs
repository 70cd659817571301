//! The four findings of a report, and their collection over a build.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, LaunchRole, SourcePlace};

use super::instructions::Kind;
use super::sites::{Position, Site, Sites};
use super::ttgir::{Layout, Operation, Role};
use crate::kernels::Jitted;
use crate::passes::{Kernel, OpenBuild};

const NARROW_BITS: u32 = 32;
const WIDE_BITS: u64 = 128;
/// No matrix instruction has a shorter side.
const MIN_MATRIX_SIDE: u64 = 16;
const SPILL_REMEDY: &str = "Use smaller blocks, fewer `num_stages` or more `num_warps`.";

impl OpenBuild {
    /// Leaves out the configurations that the autotuner only tried.
    pub fn report_findings(&self) -> Vec<Finding> {
        let kernels = self.kernels().filter_map(Kernel::jitted);
        report_findings(&Vec::from_iter(kernels.filter(|kernel| !kernel.was_only_tried())))
    }
}

/// Variants of a kernel often share a fault. It is told once, of the first, and counts them.
pub fn report_findings(kernels: &[Jitted]) -> Vec<Finding> {
    let reports: Vec<_> = kernels.par_iter().map(Jitted::report).collect();
    let mut findings: Vec<Finding> = Vec::new();
    let mut positions = BTreeMap::new();
    for (kernel, report) in kernels.iter().zip(&reports) {
        for finding in &report.findings {
            let place = finding.location.as_ref().map(|location| (&location.file, location.line));
            let key = (&kernel.kernel.open.name, &kernel.kernel.name, finding.code.as_str(), place);
            let position = *positions.entry(key).or_insert(findings.len());
            match findings.get_mut(position) {
                Some(first) => first.count = first.count.map(|count| count + 1),
                None => findings.push(finding.clone().counting(1)),
            }
        }
    }
    for finding in &mut findings {
        if let Some(count @ 2..) = finding.count {
            finding.message += &format!(" The kernel has {count} variants with this finding.");
        }
    }
    findings
}

impl Jitted<'_> {
    pub fn was_only_tried(&self) -> bool {
        let launches = &self.jit.launches;
        !launches.is_empty() && launches.iter().all(|launch| launch.role == LaunchRole::Benchmark)
    }

    /// Each with the line that it is about. A line has at most one of each code.
    pub(super) fn findings_at(&self, sites: &Sites) -> Vec<(SourcePlace, Finding)> {
        let threads = ["num_warps", "target.warp_size", "num_ctas"]
            .into_iter()
            .try_fold(1_u64, |threads, factor| threads.checked_mul(self.number(factor)?));
        let mut found = BTreeMap::new();
        for (position, site) in &sites.all {
            let subject = self.subject(position);
            let narrow = threads.and_then(|threads| narrow_access(&subject, site, threads));
            for finding in [narrow, no_matrix_units(&subject, site), conversion_in_loop(&subject, site)] {
                let Some(finding) = finding else { continue };
                found.entry((position.line.clone(), finding.code.as_str())).or_insert(finding);
            }
        }
        let mut findings = Vec::from_iter(found.into_iter().map(|((line, _), finding)| (line, finding)));
        findings.extend(self.spills_at(sites));
        findings
    }

    /// Its name, and its number if it has namesakes.
    fn title(&self) -> String {
        let kernel = self.kernel;
        let has_namesake =
            kernel.open.kernels().any(|other| other.position != kernel.position && other.name == kernel.name);
        if has_namesake {
            format!("`{}` (#{})", kernel.name, kernel.position + 1)
        } else {
            format!("`{}`", kernel.name)
        }
    }

    /// ``Line 8 of `copy` ``, and where the code is if that line only calls it.
    fn subject(&self, position: &Position) -> String {
        let Position { line, innermost, .. } = position;
        let subject = format!("Line {} of {}", line.line, self.title());
        if innermost == line || crate::kernels::is_in_triton(innermost) {
            return subject;
        }
        format!("{subject}, through {},", crate::kernels::short_place(innermost))
    }

    /// One finding for the kernel, since the cause is all that is live at once. It is at the line with the most.
    fn spills_at(&self, sites: &Sites) -> Option<(SourcePlace, Finding)> {
        let mut by_line = BTreeMap::<&SourcePlace, u64>::new();
        let (mut stores_in_loops, mut loads_in_loops) = (0, 0);
        for (position, site) in &sites.all {
            for instruction in &site.instructions {
                match instruction.kind {
                    Kind::Spill(count) => {
                        *by_line.entry(&position.line).or_default() += count;
                        stores_in_loops += usize::from(instruction.in_loop);
                    }
                    Kind::Reload => loads_in_loops += usize::from(instruction.in_loop),
                    _ => {}
                }
            }
        }
        let (&line, most) = by_line.iter().max_by_key(|(_, count)| **count)?;
        let total = counted(by_line.values().sum::<u64>() as usize, "spill");
        let cost = if stores_in_loops + loads_in_loops == 0 {
            "No loop touches the stack".into()
        } else {
            format!(
                "Loops have {} to the stack and {}",
                counted(stores_in_loops, "store"),
                counted(loads_in_loops, "load")
            )
        };
        let message = format!("{} has {total} to memory, {most} of them at line {}. {cost}.", self.title(), line.line);
        Some((line.clone(), Finding::new(Code::RegisterSpills, message).remedy(self.spill_remedy())))
    }

    /// For a kernel that spills at lines that cannot be told.
    pub(super) fn unplaced_spills(&self) -> Finding {
        let message = format!("Registers are spilt to memory in {}.", self.title());
        let mut remedy = self.spill_remedy();
        if self.text("amdgcn").is_none() {
            remedy += " `tilescope capture --sass` tells the lines.";
        }
        Finding::new(Code::RegisterSpills, message).remedy(remedy)
    }

    fn spill_remedy(&self) -> String {
        for (option, advice) in [("maxnreg", "Raise"), ("waves_per_eu", "Lower")] {
            if let Some(value @ 2..) = self.number(option) {
                return format!("{advice} `{option}`, which is {value} and caps the registers. Or use smaller blocks.");
            }
        }
        SPILL_REMEDY.into()
    }

    pub(super) fn located(&self, finding: Finding, place: Option<&SourcePlace>) -> Finding {
        self.kernel.locate(finding, self.kernel.place(None)).at_source(place)
    }
}

/// A thread's part is the tensor divided by the threads. Many threads read each element of a small vector that is
/// broadcast, and no wider access would move less.
fn narrow_access(subject: &str, site: &Site, threads: u64) -> Option<Finding> {
    let width = |kind: Kind| match kind {
        Kind::Load(bits) | Kind::Store(bits) => Some(bits),
        _ => None,
    };
    let bits = site.instructions.iter().filter_map(|instruction| width(instruction.kind)).max()?;
    let access = site.loads().chain(site.with_role(Role::Store)).next()?;
    let tensor = access.tensor.as_ref()?;
    let part = tensor.bits()?.checked_div(threads)?;
    if bits > NARROW_BITS || part < WIDE_BITS {
        return None;
    }
    let verb = if access.role == Role::Store { "stores" } else { "loads" };
    let message = format!(
        "{subject} {verb} {} with {bits}-bit accesses, though each thread moves {part} bits.",
        tensor.in_words()
    );
    let remedy = match tensor.layout {
        // The layout may be that of a neighbouring access, so it does not prove that these addresses are good.
        Layout::Blocked { run } if access.has_mask && run.saturating_mul(tensor.element_bits()?) > bits.into() => {
            "The mask may change at any element. Pad its bound to a multiple of 16, or leave the mask out for whole \
             blocks. If that does not help, make the addresses contiguous and aligned."
        }
        Layout::Blocked { .. } => {
            "Triton cannot prove that neighbouring elements are contiguous and aligned. Give the last dimension a \
             stride of 1 and the others multiples of 16, or state what you know with `tl.multiple_of` and \
             `tl.max_contiguous`."
        }
        Layout::Other => {
            "The access has the layout of a dot, in which a thread holds short runs. Check that the addresses are \
             contiguous and aligned along the last dimension, or use a tensor descriptor."
        }
    };
    Some(Finding::new(Code::NarrowAccess, message).remedy(remedy))
}

fn no_matrix_units(subject: &str, site: &Site) -> Option<Finding> {
    let is_blocked = |dot: &&Operation| dot.result.as_ref().is_some_and(|result| result.layout != Layout::Other);
    let dot = site.with_role(Role::Dot).find(is_blocked)?;
    let (left, result) = (dot.tensor.as_ref()?, dot.result.as_ref()?);
    let is_small =
        [left, result].iter().any(|tensor| tensor.shape.iter().rev().take(2).any(|&side| side < MIN_MATRIX_SIDE));
    let remedy = if is_small {
        "Make each side of both operands at least 16."
    } else if left.element == "f32" {
        "Pass `input_precision=\"tf32\"` or `\"tf32x3\"`, or convert the operands to 16 bits, if the accuracy allows."
    } else {
        "Convert the operands to a type that this GPU's matrix units take, such as `tl.float16`."
    };
    let message = format!("{subject} multiplies {} without matrix units, in scalar multiply-adds.", left.in_words());
    Some(Finding::new(Code::NoMatrixUnits, message).remedy(remedy))
}

fn conversion_in_loop(subject: &str, site: &Site) -> Option<Finding> {
    if !site.converts_through_shared(true)? {
        return None;
    }
    // Every matrix multiplication converts its result to store it, and a persistent one has a loop around that.
    let stores_result = |conversion: &Operation| conversion.is_epilogue && site.has(Role::Store);
    let in_loops =
        site.with_role(Role::Conversion).filter(|conversion| conversion.depth > 0 && !stores_result(conversion));
    let tensor = in_loops.filter_map(|conversion| conversion.tensor.as_ref()).max_by_key(|tensor| tensor.bits())?;
    let message =
        format!("{subject} converts the layout of {} through shared memory, inside a loop.", tensor.in_words());
    let remedy = "The warps wait at a barrier each time. Move the transpose, reshape or store out of the loop if you can, \
                  or load the data in the order in which it is used. Fewer `num_warps` may keep it within a warp.";
    Some(Finding::new(Code::ConversionInLoop, message).remedy(remedy))
}
