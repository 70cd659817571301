//! What each line of a Triton kernel became on the GPU, and what is likely to slow it.

mod findings;
mod instructions;
mod lines;
mod loops;
mod nesting;
mod sites;
mod ttgir;

use std::sync::Arc;
pub(super) use ttgir::is_load_or_dot;

use tilescope_model::wording::{counted, grouped};
use tilescope_model::{Code, Quoted, SourcePlace};

use super::{Jitted, Residency, Resources};
pub use crate::kernel_report::{KernelReport, ReportLine};
pub use findings::report_findings;

impl Jitted<'_> {
    pub fn report(&self) -> Arc<KernelReport> {
        self.kernel.open.kernel_reports.get(self.kernel.position, || self.make_report())
    }

    fn make_report(&self) -> KernelReport {
        let resources = self.resources();
        let residency = self.residency(&resources);
        let mut report = KernelReport {
            headline: self.headline(&resources, residency.as_ref().ok()),
            unknown: Vec::from_iter(residency.err()),
            ..KernelReport::default()
        };
        match self.sites() {
            Some(sites) => {
                let are_spills_known = sites.has_spills || resources.spills == Some(0);
                let mut rows = lines::rows(&sites, are_spills_known.then_some(0));
                for (place, finding) in self.findings_at(&sites) {
                    if let Some(row) = rows.get_mut(&place) {
                        row.findings.push(finding.code);
                    }
                    report.findings.push(self.located(finding, Some(&place)));
                }
                for mut row in rows.into_values() {
                    row.describe();
                    row.text = self.recorded_line(&row.place).map(|text| Quoted(text.trim().to_owned()));
                    if !row.summary.is_empty() {
                        report.lines.push(row);
                    }
                }
                if !are_spills_known {
                    report.unknown.push("Spills by line are unknown. `tilescope capture --sass` records them.".into());
                }
                if !sites.has_ttgir {
                    report.unknown.push("Without TTGIR, conversions, pipelining and dots were not checked.".into());
                }
            }
            None => report.unknown.push(
                "There is no report by line, as no PTX or AMDGCN with source lines was recorded. It needs a kernel \
                 that was compiled, and without `TRITON_DISABLE_LINE_INFO`."
                    .into(),
            ),
        }
        let has_placed_spills = report.findings.iter().any(|finding| finding.code == Code::RegisterSpills);
        if !has_placed_spills && self.is_spilling() {
            report.findings.push(self.located(self.unplaced_spills(), self.first_line().as_ref()));
        }
        report
    }

    /// The line of its `def`, or of a decorator.
    fn first_line(&self) -> Option<SourcePlace> {
        let text = self.text("ttgir")?;
        let function = self.kernel.open.lines(text).iter().position(|line| line.contains("tt.func public"))?;
        Some(self.kernel.source_map(text).get(&(function as u32 + 1))?.last()?.0.clone())
    }

    fn headline(&self, resources: &Resources, residency: Option<&Residency>) -> String {
        let used = [
            resources.registers.map(|count| counted(count as usize, "register")),
            resources.spills.map(|count| {
                let is_cheap = count > 0 && !self.is_spilling();
                counted(count as usize, "spill") + if is_cheap { " to other registers" } else { "" }
            }),
            self.shared_bytes().map(|bytes| format!("{} B of shared memory", grouped(bytes))),
        ];
        let mut sentences = Vec::new();
        if used.iter().any(Option::is_some) {
            let target = self.target().map_or(String::new(), |target| format!(" on {target}"));
            sentences.push(format!("{}{target}.", Vec::from_iter(used.into_iter().flatten()).join(", ")));
        }
        if let Some(&Residency { blocks_per_unit, limited_by, warps, max_warps }) = residency {
            let limit = limited_by.in_words();
            sentences.push(match blocks_per_unit {
                0 => format!("No block fits on a multiprocessor, for lack of {limit}."),
                blocks => format!(
                    "A multiprocessor holds {} ({warps} of {max_warps} warps), limited by {limit}.",
                    counted(blocks as usize, "block")
                ),
            });
        }
        sentences.join(" ")
    }
}
