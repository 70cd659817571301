//! Where two builds part ways.

mod pairing;

use std::collections::BTreeMap;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Document, Language, Space, Status, locations};
use ts_rs::TS;

use crate::diff::{self, Leniency};
use crate::kernels::JitChanges;
use crate::memory::MemoryOptions;
use crate::passes::{Kernel, OpenBuild};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct BuildComparison {
    pub before: String,
    pub after: String,
    pub compilations: Vec<KernelComparison>,
    pub new_compilations: Vec<String>,
    pub vanished_compilations: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct KernelComparison {
    pub name: String,
    /// Before and after, as in all pairs here. Positions are from 0.
    pub positions: [usize; 2],
    pub statuses: [Status; 2],
    /// PyPTO's, where the build names it.
    pub platforms: [Option<&'static str>; 2],
    /// The first stage whose result differs by more than the numbers of temporaries, or that one side lacks.
    pub first_difference: Option<StageDifference>,
    pub stages: Vec<StageDifference>,
    /// Whether both sides have a memory map. If not, `memory` is empty and says nothing.
    pub is_memory_compared: bool,
    /// The spaces whose use differs.
    pub memory: Vec<MemoryChange>,
    /// For Triton's kernels.
    pub jit: Option<JitChanges>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct StageDifference {
    pub name: String,
    pub positions: [Option<usize>; 2],
    pub numbers: [Option<u32>; 2],
    pub differs: bool,
    /// Between the two results.
    pub added: Option<u32>,
    pub removed: Option<u32>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct MemoryChange {
    pub function: String,
    pub space: Space,
    pub limit_bytes: Option<u64>,
    pub peak_bytes: [Option<u64>; 2],
    pub peak_live_bytes: [Option<u64>; 2],
}

pub fn compare_builds(before: &OpenBuild, after: &OpenBuild) -> BuildComparison {
    let (pairs, [vanished_compilations, new_compilations]) = pairing::pairs(before, after);
    BuildComparison {
        before: before.name.clone(),
        after: after.name.clone(),
        compilations: pairs.into_par_iter().map(compare_kernels).collect(),
        new_compilations,
        vanished_compilations,
    }
}

/// Of two kernels that the user chose.
pub fn compare_pair(kernels: [Kernel; 2]) -> BuildComparison {
    let [before, after] = kernels.map(|kernel| kernel.open.name.clone());
    let compilations = vec![compare_kernels(kernels)];
    BuildComparison { before, after, compilations, new_compilations: Vec::new(), vanished_compilations: Vec::new() }
}

fn compare_kernels(kernels: [Kernel; 2]) -> KernelComparison {
    let rows = kernels.map(|kernel| kernel.rows());
    // A script or a generated file may be renamed and still be the same stage.
    let is_named = |kind| kind != tilescope_model::StageKind::Source;
    // Only a cache keeps the IR from before any pass.
    let is_comparable =
        kernels.iter().all(|it| it.jit.is_none() || it.stages.first().is_some_and(|it| it.name == "source"));
    let keys =
        rows.each_ref().map(|rows| {
            Vec::from_iter(rows.iter().map(|it| {
                (kernels[0].jit.is_none().then_some(it.kind), is_named(it.kind).then_some(&it.name), &it.unit)
            }))
        });
    let edits = diff::edits(&keys[0], &keys[1]);
    let anchors = diff::matches(&edits, keys[0].len()).map(|(old, new)| (old, new, true));
    let aligned = diff::around(anchors, [keys[0].len(), keys[1].len()]);
    let mut pairs = Vec::from_iter(aligned.iter().map(|pair| [pair.old, pair.new]));
    pairs.retain(|pair| {
        is_comparable || [0, 1].iter().all(|&side| pair[side].is_none_or(|at| rows[side][at].name != "source"))
    });
    let difference = |positions: [Option<usize>; 2]| {
        let own = [0, 1].map(|side| positions[side].map(|at| &rows[side][at]));
        let texts = [0, 1].map(|side| kernels[side].stages[positions[side]?].shown());
        let counts = texts[0].zip(texts[1]).map(|(old, new)| counts(kernels, [old, new]));
        StageDifference {
            name: own[1].or(own[0]).map(|row| row.title()).unwrap_or_default(),
            positions,
            numbers: own.map(|row| Some(row?.number)),
            differs: counts.is_some_and(|it| it != (0, 0)) || own[0].map(|it| it.status) != own[1].map(|it| it.status),
            added: counts.map(|it| it.0),
            removed: counts.map(|it| it.1),
        }
    };
    let stages: Vec<StageDifference> = pairs.into_par_iter().map(difference).collect();
    let memory = memory_changes(kernels);
    KernelComparison {
        name: kernels[1].name.clone(),
        positions: kernels.map(|kernel| kernel.position),
        statuses: kernels.map(|kernel| kernel.status),
        platforms: kernels.map(|kernel| kernel.platform.as_ref().map(|(platform, _)| platform.as_str())),
        first_difference: stages.iter().find(|stage| stage.differs).cloned(),
        stages,
        is_memory_compared: memory.is_some(),
        memory: memory.unwrap_or_default(),
        jit: kernels[0].jitted().zip(kernels[1].jitted()).map(|(old, new)| old.changes_to(&new)),
    }
}

fn counts(kernels: [Kernel; 2], documents: [Document; 2]) -> (u32, u32) {
    let lines = [0, 1].map(|side| kernels[side].open.lines(documents[side]));
    // Only where ruff was installed are there two blank lines before the class. Printing both again evens that out.
    let is_formatted = |lines: &[&str]| lines.windows(3).any(|it| it == ["", "", "@pl.program"]);
    let reprint = |side: usize| {
        let text = kernels[side].open.build.texts.string(documents[side]);
        let program = (documents[side].language == Language::Pypto).then(|| tilescope_syntax::parse(&text))?;
        program.problems.is_empty().then(|| program.to_string())
    };
    let reprinted = (is_formatted(&lines[0]) != is_formatted(&lines[1])).then(|| reprint(0).zip(reprint(1))).flatten();
    let [old, new] = reprinted.as_ref().map_or(lines, |(old, new)| [old, new].map(|text| text.lines().collect()));
    // The same code from a file that has moved is the same code.
    let [old, new] = [old, new].map(|mut lines| {
        lines.retain(|line| locations::stripped(line, documents[1].language).is_some());
        lines
    });
    diff::counts(&diff::line_edits(&old, &new, documents[1].language, Leniency { numbering: true, indentation: false }))
}

fn memory_changes(kernels: [Kernel; 2]) -> Option<Vec<MemoryChange>> {
    let [Ok(before), Ok(after)] = kernels.map(|kernel| kernel.memory(MemoryOptions::default())) else {
        return None;
    };
    let mut changes = BTreeMap::new();
    for (side, plan) in [before, after].into_iter().enumerate() {
        for map in plan.memory {
            let (function, space) = (map.function.clone(), map.space);
            let empty =
                MemoryChange { function, space, limit_bytes: None, peak_bytes: [None; 2], peak_live_bytes: [None; 2] };
            let change = changes.entry((map.function, space)).or_insert(empty);
            (change.limit_bytes, change.peak_bytes[side]) = (map.limit_bytes, Some(map.peak_bytes));
            change.peak_live_bytes[side] = Some(map.peak_live_bytes);
        }
    }
    let differs =
        |it: &MemoryChange| it.peak_bytes[0] != it.peak_bytes[1] || it.peak_live_bytes[0] != it.peak_live_bytes[1];
    let mut changes: Vec<_> = changes.into_values().filter(differs).collect();
    changes.sort_by_key(|it| std::cmp::Reverse(it.peak_bytes[0].unwrap_or(0).abs_diff(it.peak_bytes[1].unwrap_or(0))));
    Some(changes)
}
