//! The kernels of a JIT compiler's trace or cache: what each is, how it was launched, and how it was tuned.

mod comparison;
mod edits;
mod filter;
mod findings;
mod inspection;
mod launch_diff;
mod launches;
mod lost_launches;
mod profiled;
mod report;
mod residency;
mod resources;
mod sass;
mod ttir;
mod tuning;
mod variants;
mod work;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use tilescope_model::paths::file_name_in;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{
    BufferOperations, Document, JitKernel, LoopSchedule, SourcePlace, StackFrame, Status, Values, locations,
};
use ts_rs::TS;

use crate::passes::{Kernel, OpenBuild};
pub use comparison::{FieldChange, JitChanges, LineChange};
pub use edits::{EditedLine, ReportChange, ResourceChanges};
pub use filter::LaunchFilter;
pub use launch_diff::LaunchField;
pub use launches::{LaunchDetails, LaunchPage};
pub use report::{KernelReport, ReportLine, report_findings};
pub use residency::{Residency, ResidencyLimit};
pub use resources::Resources;
pub use tuning::TuningReport;

/// By stage and line: a file and a line in it.
pub type LineTable = BTreeMap<String, BTreeMap<u32, (Arc<str>, u32)>>;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct KernelRow {
    pub build: String,
    /// Its position, from 0.
    pub compilation: usize,
    pub name: String,
    pub hash: Option<String>,
    pub rank: Option<u32>,
    pub status: Status,
    pub launches: usize,
    pub stages: Vec<String>,
    /// The paths of the launches' fields that vary.
    pub launch_diff: Vec<String>,
    /// What tells it from the other kernels of its name.
    pub variant: String,
    pub target: Option<String>,
    pub num_warps: Option<u64>,
    pub num_stages: Option<u64>,
    pub shared_bytes: Option<u64>,
    #[serde(flatten)]
    pub resources: Resources,
    /// Null for a target whose limits are not known, and without the registers.
    pub residency: Option<Residency>,
    pub compile_ms: Option<f64>,
    /// How often it was compiled or loaded from the disk cache, and how many of those were loads.
    pub requests: u32,
    pub cache_hits: u32,
    /// As `torch.compile` logs it: frame/compilation, and `_attempt` after the first.
    pub torch_frame: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct KernelDetails {
    #[serde(flatten)]
    pub report: KernelReport,
    pub metadata: Vec<(String, String)>,
    /// The outermost frame comes first.
    pub stack: Vec<StackFrame>,
    pub launch_fields: Vec<LaunchField>,
    pub tunings: Vec<TuningReport>,
    pub loop_schedules: tilescope_model::Quoted<Vec<LoopSchedule>>,
    pub buffer_operations: Option<BufferOperations>,
    /// As a parsed trace holds them.
    pub procedure_checks: Vec<(String, String)>,
}

/// A compilation that has a JIT's record.
#[derive(Clone, Copy)]
pub struct Jitted<'a> {
    pub kernel: Kernel<'a>,
    pub jit: &'a JitKernel,
    values: &'a Values,
}

impl<'a> Kernel<'a> {
    pub fn jitted(self) -> Option<Jitted<'a>> {
        let build = &self.open.build;
        Some(Jitted { kernel: self, jit: build.compilations[self.position].jit.as_ref()?, values: &build.values })
    }
}

impl OpenBuild {
    /// Those of one rank and name, in the order in which they first appear.
    fn namesakes(&self) -> Vec<Vec<Jitted<'_>>> {
        let mut groups = BTreeMap::<_, Vec<Jitted>>::new();
        for it in self.kernels().filter_map(Kernel::jitted) {
            groups.entry((it.jit.rank, &self.build.compilations[it.kernel.position].name)).or_default().push(it);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by_key(|group| group[0].kernel.position);
        groups
    }

    pub fn kernel_rows(&self) -> Vec<KernelRow> {
        let labelled = |group: Vec<_>| Vec::from_iter(variants::labels(&group).into_iter().zip(group));
        self.namesakes()
            .into_par_iter()
            .flat_map(labelled)
            .map(|(variant, it): (String, Jitted)| it.row(variant))
            .collect()
    }
}

impl<'a> Jitted<'a> {
    fn text(&self, stage: &str) -> Option<Document> {
        self.kernel.stages.iter().find(|it| it.name == stage && it.depth == 0)?.output
    }

    fn lines(&self, stage: &str) -> Option<Vec<&'a str>> {
        Some(self.kernel.open.lines(self.text(stage)?))
    }

    /// A stage's code without its source locations.
    pub(crate) fn bare_lines(&self, stage: &str) -> Option<Vec<Cow<'a, str>>> {
        let language = self.text(stage)?.language;
        Some(self.lines(stage)?.into_iter().filter_map(|line| locations::stripped(line, language)).collect())
    }

    /// Its own stages, without a pass log's and without the IR before any pass.
    pub fn stages(&self) -> impl Iterator<Item = &tilescope_model::Stage> {
        self.kernel.stages.iter().filter(|stage| stage.depth == 0 && stage.name != "source")
    }

    /// From its metadata.
    fn setting<T: serde::de::DeserializeOwned>(&self, path: &str) -> Option<T> {
        self.values.parsed(self.jit.metadata?, path)
    }

    pub(crate) fn number(&self, path: &str) -> Option<u64> {
        self.setting(path)
    }

    /// Such as `sm90` or `gfx942`.
    pub fn target(&self) -> Option<String> {
        let arch = self.values.shown(self.values.get(self.jit.metadata?, "target.arch")?);
        Some(if arch.parse::<u32>().is_ok() { format!("sm{arch}") } else { arch })
    }

    pub fn shared_bytes(&self) -> Option<u64> {
        self.number("shared")
    }

    fn row(&self, variant: String) -> KernelRow {
        let jit = self.jit;
        let resources = self.resources();
        let frame = |(frame, compilation, attempt, _)| {
            format!("{frame}/{compilation}{}", if attempt > 0 { format!("_{attempt}") } else { String::new() })
        };
        KernelRow {
            build: self.kernel.open.name.clone(),
            compilation: self.kernel.position,
            name: self.kernel.name.clone(),
            hash: jit.hash.clone(),
            rank: jit.rank,
            status: self.kernel.status,
            launches: jit.launches.len(),
            stages: self.stages().map(|stage| stage.name.clone()).collect(),
            launch_diff: self.varying_paths(),
            variant,
            target: self.target(),
            num_warps: self.number("num_warps"),
            num_stages: self.number("num_stages"),
            shared_bytes: self.shared_bytes(),
            residency: self.residency(&resources).ok(),
            resources,
            compile_ms: jit.compile_ms,
            requests: jit.requests,
            cache_hits: jit.cache_hits,
            torch_frame: jit.torch_frame.map(frame),
        }
    }

    pub fn details(&self) -> KernelDetails {
        let shown = |(path, value): (String, _)| (path.clone(), self.written(&path, value));
        let checks = self.jit.procedure_checks.map(|it| self.values.leaves(it)).unwrap_or_default();
        KernelDetails {
            report: KernelReport::clone(&self.report()),
            metadata: self.settings().into_iter().map(shown).collect(),
            stack: self
                .jit
                .stack
                .and_then(|stack| serde_json::from_str(&self.values.json(stack)).ok())
                .unwrap_or_default(),
            launch_fields: self.launch_fields(),
            tunings: self.tunings(),
            loop_schedules: tilescope_model::Quoted(self.loop_schedules()),
            buffer_operations: self.buffer_operations(),
            procedure_checks: checks.into_iter().map(shown).collect(),
        }
    }

    /// Each line's innermost frame, and the outermost of each line that was inlined.
    pub fn line_tables(&self) -> [LineTable; 2] {
        let mut tables = [LineTable::new(), LineTable::new()];
        for (name, text) in self.stages().filter_map(|stage| Some((&stage.name, stage.output?))) {
            let map = self.kernel.source_map(text);
            let entry = |line: &u32, (place, _): &(SourcePlace, u32)| (*line, (place.file.clone(), place.line));
            tables[0].insert(name.clone(), map.iter().map(|(line, frames)| entry(line, &frames[0])).collect());
            tables[1].insert(
                name.clone(),
                map.iter().filter_map(|(line, frames)| Some(entry(line, frames[1..].last()?))).collect(),
            );
        }
        tables
    }
}

/// `gemm.py:14`.
pub fn short_place(place: &SourcePlace) -> String {
    format!("{}:{}", file_name_in(&place.file), place.line)
}

/// Whether a place is in one of Triton's own functions, such as `tl.sum`.
fn is_in_triton(place: &SourcePlace) -> bool {
    place.file.contains("/triton/language/")
}

/// For a message.
fn names(kernels: &[&Jitted]) -> String {
    let names = std::collections::BTreeSet::from_iter(kernels.iter().map(|jitted| format!("`{}`", jitted.kernel.name)));
    tilescope_model::wording::listed(&Vec::from_iter(names), 3)
}
