//! The list of a compilation's stages, with the size of each one's change.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use tilescope_model::wording::listed;
use tilescope_model::{Cache, Compiler, Diagnostic, Failure, InputBasis, Language, Location, Provenance};
use tilescope_model::{Stage, StageKind, Status};
use ts_rs::TS;

use super::{Kernel, OpenBuild, purposes};
use crate::diff::{self, Leniency};

/// What counts as a change.
#[derive(Clone, Debug, Default, serde::Serialize, Deserialize, TS)]
pub struct Focus {
    pub function: Option<String>,
    /// And source locations.
    pub ignores_numbering: bool,
}

impl Focus {
    /// Outlining takes a function out of its parent's indentation.
    pub(super) fn leniency(&self) -> Leniency {
        Leniency { numbering: self.ignores_numbering, indentation: self.function.is_some() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct StageRow {
    pub name: String,
    pub kind: StageKind,
    pub language: Option<Language>,
    pub depth: u32,
    /// The number in its file's name.
    pub index: Option<u32>,
    /// What it is listed and chosen by: its index, or one more than the stage before.
    pub number: u32,
    /// Which of the stages of this name it is, from 1, and how many there are.
    pub occurrence: u32,
    pub occurrences: u32,
    pub unit: Option<String>,
    pub phase: Option<String>,
    pub status: Status,
    pub changed: Option<bool>,
    pub added: Option<u32>,
    pub removed: Option<u32>,
    pub input_basis: Option<InputBasis>,
    pub duration_ms: Option<f64>,
    pub purpose: Option<String>,
    pub warnings: Vec<Diagnostic>,
    pub error: Option<Failure>,
    pub location: Option<Location>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct KernelOverview {
    pub name: String,
    pub status: Status,
    pub cache: Cache,
    pub cache_source: Option<String>,
    pub passes: usize,
    pub changing_passes: usize,
    /// Whether it is PyPTO's IR, which has a memory map.
    pub is_pypto: bool,
    pub error: Option<Failure>,
    /// These two are known of Triton's kernels.
    pub hash: Option<String>,
    pub launches: Option<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct StageList {
    pub build: String,
    #[serde(flatten)]
    pub kernel: KernelOverview,
    pub stages: Vec<StageRow>,
    /// In any of its stages.
    pub functions: Vec<String>,
    pub hints: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct BuildOverview {
    pub name: String,
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub path: String,
    pub producer: Compiler,
    pub is_capture: bool,
    pub status: Status,
    pub provenance: Provenance,
    pub duration_ms: Option<f64>,
    pub error: Option<Failure>,
    pub compilations: Vec<KernelOverview>,
}

impl OpenBuild {
    pub fn overview(&self) -> BuildOverview {
        let build = &self.build;
        BuildOverview {
            name: self.name.clone(),
            path: build.path.display().to_string(),
            producer: build.producer,
            is_capture: build.is_capture,
            status: build.status,
            provenance: build.provenance,
            duration_ms: build.duration_ms,
            error: build.error.clone(),
            compilations: self.kernels().map(|kernel| kernel.overview()).collect(),
        }
    }

    /// The lines that a stage added and removed.
    pub fn counts(&self, stage: &Stage) -> Option<(u32, u32)> {
        let Some((input, output)) = stage.input.zip(stage.output).filter(|(input, output)| input != output) else {
            return (stage.changed() == Some(false)).then_some((0, 0));
        };
        let ids = |document| self.build.texts.line_ids(document);
        Some(*self.counts.get([input.text, output.text], || diff::counts(&diff::edits(ids(input), ids(output)))))
    }
}

impl Kernel<'_> {
    pub fn overview(&self) -> KernelOverview {
        let passes = || self.stages.iter().filter(|stage| stage.kind == StageKind::Pass);
        KernelOverview {
            name: self.name.clone(),
            status: self.status,
            cache: self.cache,
            cache_source: self.cache_source.clone(),
            passes: passes().count(),
            changing_passes: passes().filter(|stage| stage.changed() == Some(true)).count(),
            is_pypto: self.snapshots().next().is_some(),
            error: self.error.clone(),
            hash: self.hash().map(Into::into),
            launches: self.jit.as_ref().map(|jit| jit.launches.len()),
        }
    }

    pub fn stage_list(&self, focus: &Focus) -> StageList {
        let changes: Vec<_> = self.stages.par_iter().map(|stage| self.change(stage, focus)).collect();
        let rows = self.rows().into_iter().zip(changes).map(|(row, (changed, counts))| {
            let (added, removed) = counts.unzip();
            StageRow { changed, added, removed, ..row }
        });
        let stages: Vec<StageRow> = rows.collect();
        let changing_passes = stages.iter().filter(|it| it.kind == StageKind::Pass && it.changed == Some(true)).count();
        let kernel = KernelOverview { changing_passes, ..self.overview() };
        StageList {
            build: self.open.name.clone(),
            kernel,
            stages,
            functions: self.functions(),
            hints: self.hints.clone(),
        }
    }

    /// Without the sizes of the changes.
    pub(crate) fn rows(&self) -> Vec<StageRow> {
        let (mut totals, mut seen, mut next) = (FxHashMap::<&str, u32>::default(), FxHashMap::default(), 0);
        self.stages.iter().for_each(|stage| *totals.entry(&stage.name).or_default() += 1);
        let row = |stage: &Stage| {
            let number = stage.index.unwrap_or(next);
            next = number.saturating_add(1);
            StageRow {
                name: stage.name.clone(),
                kind: stage.kind,
                language: stage.shown().map(|it| it.language),
                depth: stage.depth,
                index: stage.index,
                number,
                occurrence: *seen.entry(stage.name.clone()).and_modify(|count| *count += 1).or_insert(1),
                occurrences: totals[&stage.name[..]],
                unit: stage.unit.clone(),
                phase: stage.phase.clone(),
                status: stage.status,
                changed: stage.changed(),
                added: None,
                removed: None,
                input_basis: stage.input.map(|_| stage.input_basis),
                duration_ms: stage.duration_ms,
                purpose: purposes::of(stage).map(Into::into),
                warnings: stage.warnings.clone(),
                error: stage.error.clone(),
                location: stage.location.clone(),
            }
        };
        self.stages.iter().map(row).collect()
    }

    pub(super) fn label_of(&self, stage: usize) -> String {
        self.open.labels.get(self.position, || self.rows().iter().map(StageRow::label).collect())[stage].clone()
    }

    fn change(&self, stage: &Stage, focus: &Focus) -> (Option<bool>, Option<(u32, u32)>) {
        let is_narrowed = focus.function.is_some() || focus.ignores_numbering;
        let Some((input, output)) = stage.input.zip(stage.output).filter(|(a, b)| is_narrowed && a != b) else {
            let is_elsewhere = focus.function.is_some()
                && stage.shown().is_some_and(|it| self.excerpt(stage, it, focus).lines.is_empty());
            return if is_elsewhere { (Some(false), Some((0, 0))) } else { (stage.changed(), self.open.counts(stage)) };
        };
        let [old, new] = [input, output].map(|side| self.excerpt(stage, side, focus));
        let counts = diff::counts(&self.open.edits(&old, &new, focus));
        (if counts == (0, 0) { Some(false) } else { stage.changed() }, Some(counts))
    }

    /// In any of its stages, by name.
    pub fn functions(&self) -> Vec<String> {
        self.open.function_names.get(self.position, || self.find_functions()).to_vec()
    }

    fn find_functions(&self) -> Vec<String> {
        let stages = self.stages.iter().filter(|stage| matches!(stage.kind, StageKind::Frontend | StageKind::Pass));
        let mut names = BTreeSet::new();
        for document in stages.filter_map(Stage::shown).collect::<FxHashSet<_>>() {
            let texts = &self.open.build.texts;
            let headings =
                texts.line_ids(document).iter().filter_map(|&it| document.language.function_name(texts.line(it)));
            names.extend(headings);
        }
        names.into_iter().map(String::from).collect()
    }

    /// The stage that a user means by `34`, `MemoryReuse`, `Simplify#2` or `34_after_MemoryReuse.py`.
    pub fn stage_called(&self, text: &str) -> Result<usize, String> {
        let rows = self.rows();
        let (name, occurrence) = text.rsplit_once('#').and_then(|(name, it)| Some((name, it.parse().ok()?))).unzip();
        let name = name.unwrap_or(text);
        let is_file = |row: &StageRow| {
            row.location.as_ref().is_some_and(|it| it.line.is_none() && std::path::Path::new(&it.file).ends_with(text))
        };
        let tests: [&dyn Fn(&StageRow) -> bool; 3] = [
            &|row| text.parse() == Ok(row.number) || is_file(row),
            &|row| row.name.eq_ignore_ascii_case(name) && occurrence.is_none_or(|it: u32| it == row.occurrence),
            &|row| occurrence.is_none() && row.name.to_lowercase().contains(&name.to_lowercase()),
        ];
        let found = tests
            .iter()
            .map(|test| Vec::from_iter((0..rows.len()).filter(|&at| test(&rows[at]))))
            .find(|it| !it.is_empty());
        match found.as_deref() {
            Some(&[at]) => Ok(at),
            Some(several) => {
                let names: Vec<_> = several.iter().map(|&at| rows[at].label()).collect();
                Err(format!("`{text}` could be {}; give its number", listed(&names, 8).replace(" and ", " or ")))
            }
            None => Err(format!("`{}` has no stage `{text}`; `tilescope passes` lists them", self.name)),
        }
    }
}

impl StageRow {
    /// `45 Simplify#2`.
    pub fn label(&self) -> String {
        format!("{} {}", self.number, self.title())
    }

    pub fn title(&self) -> String {
        if self.occurrences > 1 { format!("{}#{}", self.name, self.occurrence) } else { self.name.clone() }
    }
}
