//! How two JIT kernels differ in their settings, their launches, and what each source line became.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::SourcePlace;
use ts_rs::TS;

use super::{EditedLine, Jitted, ReportChange, ResourceChanges, edits};
use crate::source_maps::is_instruction;

/// These differ between any two runs.
const INCIDENTAL: [&str; 8] =
    ["times.", "cache_hit", "timestamp", "pid", "function", "stream", "stack", "compilation_metadata."];

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FieldChange {
    pub path: String,
    pub values: [Option<String>; 2],
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
#[ts(rename = "SourceLineChange")]
pub struct LineChange {
    pub stage: String,
    /// The line's text, which is what pairs it, so that an edit above it makes no difference.
    pub text: String,
    pub places: [Option<SourcePlace>; 2],
    pub instructions: [usize; 2],
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct JitChanges {
    pub hashes: [Option<String>; 2],
    /// In the kernel and the functions that it calls. Null if a side holds no source, as a cache does not.
    pub edited_lines: Option<Vec<EditedLine>>,
    pub resources: ResourceChanges,
    pub report: Vec<ReportChange>,
    pub launches: [usize; 2],
    pub metadata: Vec<FieldChange>,
    pub launch_fields: Vec<FieldChange>,
    pub source_lines: tilescope_model::Quoted<Vec<LineChange>>,
}

fn changes(sides: [Vec<(String, String)>; 2]) -> Vec<FieldChange> {
    let mut all = BTreeMap::<String, [Option<String>; 2]>::new();
    for (side, fields) in sides.into_iter().enumerate() {
        fields.into_iter().for_each(|(path, value)| all.entry(path).or_default()[side] = Some(value));
    }
    // Writers of JSON differ in their spaces.
    let differs = |values: &[Option<String>; 2]| {
        values.iter().map(|it| it.as_ref().map(|it| it.replace(", ", ","))).collect::<BTreeSet<_>>().len() > 1
    };
    let matters = |path: &str| {
        !path.ends_with(".data_ptr")
            && !INCIDENTAL.iter().any(|it| path == *it || (it.ends_with('.') && path.starts_with(it)))
    };
    let mut changes = Vec::from_iter(
        all.into_iter()
            .filter(|(path, values)| differs(values) && matters(path))
            .map(|(path, values)| FieldChange { path, values }),
    );
    // What only one side has is mostly another version's or target's options.
    changes.sort_by_key(|it| it.values.contains(&None));
    changes
}

impl Jitted<'_> {
    fn written_settings(&self) -> Vec<(String, String)> {
        let resources = self.resources();
        let used = [("registers", resources.registers), ("spills", resources.spills)]
            .into_iter()
            .filter_map(|(name, it)| Some((name.into(), it?.to_string())));
        self.settings()
            .into_iter()
            .filter(|it| it.0 != "hash")
            .map(|(path, value)| (self.written(&path, value), path))
            .map(|(value, path)| (path, value))
            .chain(used)
            .collect()
    }

    /// Digests of its rank and of each setting that a caller chooses, for pairing it with its nearest namesake.
    pub(crate) fn traits(&self) -> BTreeSet<u64> {
        let settings =
            self.causes().into_iter().map(|(path, value)| FxBuildHasher.hash_one((path, self.values.shown(value))));
        settings.chain([FxBuildHasher.hash_one(self.jit.rank)]).collect()
    }

    /// Its source without the heading, which a rename changes.
    pub(crate) fn body(&self) -> Option<Vec<&str>> {
        let source = self.jit.source.as_ref()?;
        let lines = source.own_lines(&self.kernel.open.build.texts).into_iter();
        Some(lines.skip_while(|line| !line.ends_with(':')).skip(1).collect()).filter(|body: &Vec<_>| !body.is_empty())
    }

    pub(crate) fn changes_to(&self, other: &Jitted) -> JitChanges {
        let sides = [self, other];
        let of_launches = |it: &Jitted| {
            let summary = |field: super::LaunchField| {
                let values = BTreeSet::from_iter(field.values.into_iter().filter_map(|it| it.0));
                let more = if field.distinct > values.len() + 1 {
                    format!(" and {} more", field.distinct - values.len())
                } else {
                    String::new()
                };
                (
                    field.path.trim_start_matches("extracted_args.").to_owned(),
                    Vec::from_iter(values).join(" | ") + &more,
                )
            };
            it.launch_fields().into_iter().map(summary).collect()
        };
        let mut lines = BTreeMap::<(usize, String), LineChange>::new();
        for (at, stage) in self.stages().enumerate() {
            let (Some(old), Some(new)) = (stage.output, other.text(&stage.name)) else { continue };
            if self.bare_lines(&stage.name) == other.bare_lines(&stage.name) {
                continue;
            }
            for (side, text) in [old, new].into_iter().enumerate() {
                let (kernel, code) = (sides[side], sides[side].kernel.open.lines(text));
                for (_, frames) in kernel
                    .kernel
                    .source_map(text)
                    .iter()
                    .filter(|it| is_instruction(code[*it.0 as usize - 1], text.language))
                {
                    let place = &frames[frames.len() - 1].0;
                    let change = lines.entry((at, kernel.source_line(place))).or_insert_with_key(|key| LineChange {
                        stage: stage.name.clone(),
                        text: key.1.clone(),
                        places: [None, None],
                        instructions: [0; 2],
                    });
                    change.places[side].get_or_insert_with(|| place.clone());
                    change.instructions[side] += 1;
                }
            }
        }
        let mut source_lines =
            Vec::from_iter(lines.into_values().filter(|it| it.instructions[0] != it.instructions[1]));
        source_lines.sort_by_key(|it| std::cmp::Reverse(it.instructions[0].abs_diff(it.instructions[1])));
        let are_launched = sides.iter().all(|it| !it.jit.launches.is_empty());
        JitChanges {
            hashes: sides.map(|it| it.jit.hash.clone()),
            edited_lines: edits::edited_lines(sides),
            resources: edits::resource_changes(sides),
            report: edits::report_changes(sides),
            launches: sides.map(|it| it.jit.launches.len()),
            metadata: changes(sides.map(Jitted::written_settings)),
            launch_fields: if are_launched { changes(sides.map(of_launches)) } else { Vec::new() },
            source_lines: tilescope_model::Quoted(source_lines),
        }
    }
}
