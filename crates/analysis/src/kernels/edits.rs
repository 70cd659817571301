//! What a change did to a kernel, in the terms of its author: edited lines, resources, and the report by line.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Code, Quoted, SourcePlace};
use ts_rs::TS;

use super::{Jitted, ReportLine};
use crate::diff::{edits, matches};

/// A line that only one side has.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EditedLine {
    pub is_added: bool,
    pub place: SourcePlace,
    /// Null only in a page that was exported without source.
    pub text: Option<Quoted<String>>,
}

/// Each figure before and after.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct ResourceChanges {
    pub targets: [Option<String>; 2],
    pub registers: [Option<u64>; 2],
    pub spills: [Option<u64>; 2],
    pub shared_bytes: [Option<u64>; 2],
    pub blocks_per_unit: [Option<u64>; 2],
}

/// A row of the report that differs. A side without such a row is null.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct ReportChange {
    pub places: [Option<SourcePlace>; 2],
    pub summaries: [Option<String>; 2],
    pub text: Option<Quoted<String>>,
    pub new_findings: Vec<Code>,
    pub vanished_findings: Vec<Code>,
}

impl Jitted<'_> {
    /// Its own lines, and then those of the functions that it calls which became code. A cache has none.
    fn source_lines(&self) -> Option<Vec<(SourcePlace, &str)>> {
        let source = self.jit.source.as_ref()?;
        let file = std::sync::Arc::<str>::from(source.path.as_str());
        let is_own = |place: &SourcePlace| place.file == file && source.function.contains(&place.line);
        let mut called = BTreeSet::new();
        if let Some(text) = self.text("ttir") {
            for (place, _) in self.kernel.source_map(text).values().flat_map(|frames| frames.iter()) {
                if !is_own(place) && !super::is_in_triton(place) {
                    called.insert(place.clone());
                }
            }
        }
        let numbers = (source.first_line..=u32::MAX).take(self.kernel.open.build.texts.line_ids(source.text).len());
        let own = numbers.map(|line| SourcePlace { file: file.clone(), line }).filter(is_own);
        Some(own.chain(called).filter_map(|place| self.recorded_line(&place).map(|text| (place, text))).collect())
    }
}

pub(super) fn edited_lines(sides: [&Jitted; 2]) -> Option<Vec<EditedLine>> {
    let sources = [sides[0].source_lines()?, sides[1].source_lines()?];
    let [old, new] = sources.each_ref().map(|lines| Vec::from_iter(lines.iter().map(|(_, text)| text.trim_end())));
    let mut edited = Vec::new();
    for edit in edits(&old, &new) {
        for (side, range) in [edit.old, edit.new].into_iter().enumerate() {
            for (place, text) in &sources[side][range] {
                // Other constants compile other branches of a called function, and that is no edit.
                let is_in_place = sides[1 - side].recorded_line(place) == Some(text);
                let is_called = sides[side].jit.source.as_ref().is_some_and(|own| !own.function.contains(&place.line));
                if !(is_called && is_in_place) {
                    edited.push(EditedLine {
                        is_added: side == 1,
                        place: place.clone(),
                        text: Some(Quoted((*text).to_owned())),
                    });
                }
            }
        }
    }
    Some(edited)
}

pub(super) fn resource_changes(sides: [&Jitted; 2]) -> ResourceChanges {
    let resources = sides.map(Jitted::resources);
    ResourceChanges {
        targets: sides.map(Jitted::target),
        registers: resources.each_ref().map(|side| side.registers),
        spills: resources.each_ref().map(|side| side.spills),
        shared_bytes: sides.map(Jitted::shared_bytes),
        blocks_per_unit: [0, 1].map(|side| Some(sides[side].residency(&resources[side]).ok()?.blocks_per_unit)),
    }
}

/// Rows are paired by their source text or else by what they say, so that an edit above them makes no difference.
pub(super) fn report_changes(sides: [&Jitted; 2]) -> Vec<ReportChange> {
    let reports = sides.map(Jitted::report);
    let [old, new] = reports.each_ref().map(|report| &report.lines);
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let has_texts = old.iter().chain(new).all(|row| row.text.is_some());
    let [old_keys, new_keys] = [old, new].map(|rows| {
        Vec::from_iter(rows.iter().map(|row| row.text.as_deref().filter(|_| has_texts).unwrap_or(&row.summary)))
    });
    let differences = edits(&old_keys, &new_keys);
    let mut pairs = Vec::from_iter(matches(&differences, old.len()).map(|(from, to)| [old.get(from), new.get(to)]));
    for edit in differences {
        let (removed, added) = (&old[edit.old], &new[edit.new]);
        pairs.extend((0..removed.len().max(added.len())).map(|at| [removed.get(at), added.get(at)]));
    }
    pairs.sort_by_key(|[before, after]| after.or(*before).map(|row| &row.place));
    pairs.into_iter().filter_map(report_change).collect()
}

fn report_change(rows: [Option<&ReportLine>; 2]) -> Option<ReportChange> {
    let summaries = rows.map(|row| Some(row?.summary.clone()));
    let [before, after] = rows.map(|row| row.map_or(&[][..], |row| &row.findings));
    if summaries[0] == summaries[1] && before == after {
        return None;
    }
    let lacking = |all: &[Code], other: &[Code]| all.iter().copied().filter(|code| !other.contains(code)).collect();
    Some(ReportChange {
        places: rows.map(|row| Some(row?.place.clone())),
        summaries,
        text: rows[1].or(rows[0])?.text.clone(),
        new_findings: lacking(after, before),
        vanished_findings: lacking(before, after),
    })
}
