//! A row for each line of a kernel that reaches global memory, multiplies matrices, converts a layout or spills.

use std::collections::BTreeMap;

use tilescope_model::wording::counted;
use tilescope_model::{Code, SourcePlace};

use super::instructions::Kind;
use super::sites::{Site, Sites};
use super::ttgir::Role;
use crate::kernel_report::ReportLine;

/// `spills` is what a line without any has.
pub(super) fn rows(sites: &Sites, spills: Option<u64>) -> BTreeMap<SourcePlace, ReportLine> {
    let mut rows = BTreeMap::new();
    for (position, site) in &sites.all {
        let row = rows.entry(position.line.clone()).or_insert_with(|| ReportLine {
            place: position.line.clone(),
            text: None,
            loads_bits: Vec::new(),
            stores_bits: Vec::new(),
            atomics_bits: Vec::new(),
            tile_loads: 0,
            tile_stores: 0,
            pipeline_depth: None,
            matrix_instructions: 0,
            layout_conversions: sites.has_ttgir.then_some(0),
            converts_through_shared: sites.has_ttgir.then_some(false),
            spills,
            in_loop: false,
            findings: Vec::new(),
            summary: String::new(),
            label: String::new(),
        });
        row.add_instructions(site, sites.has_ttgir);
        row.add_operations(site);
    }
    rows
}

impl ReportLine {
    fn add_instructions(&mut self, site: &Site, has_ttgir: bool) {
        let add_width = |widths: &mut Vec<u32>, bits: u32| {
            if let Err(position) = widths.binary_search(&bits) {
                widths.insert(position, bits);
            }
        };
        for instruction in &site.instructions {
            match instruction.kind {
                Kind::Load(bits) => add_width(&mut self.loads_bits, bits),
                Kind::Store(bits) => add_width(&mut self.stores_bits, bits),
                Kind::Atomic(bits) => add_width(&mut self.atomics_bits, bits),
                Kind::TileLoad => self.tile_loads += 1,
                Kind::TileStore => self.tile_stores += 1,
                Kind::Matrix => self.matrix_instructions += 1,
                Kind::Spill(count) => self.spills = self.spills.map(|spills| spills + count),
                Kind::SpillToRegister => self.spills = self.spills.map(|spills| spills + 1),
                Kind::SharedLoad | Kind::SharedStore | Kind::Reload => continue,
            }
            // The assembly has loops that the source lacks, and has unrolled others. So TTGIR decides where it can.
            if !has_ttgir || matches!(instruction.kind, Kind::Spill(_) | Kind::SpillToRegister) {
                self.in_loop |= instruction.in_loop;
            }
        }
    }

    fn add_operations(&mut self, site: &Site) {
        for operation in &site.operations {
            if !matches!(operation.role, Role::WritesShared | Role::ReadsShared | Role::UsesScratch) {
                self.in_loop |= operation.depth > 0;
            }
        }
        self.pipeline_depth = self.pipeline_depth.max(site.pipeline_depth());
        self.layout_conversions = self.layout_conversions.map(|count| count + site.with_role(Role::Conversion).count());
        self.converts_through_shared = match (self.converts_through_shared, site.converts_through_shared(false)) {
            (Some(true), _) => Some(true),
            (so_far, Some(false)) => so_far,
            (_, here) => here,
        };
    }

    /// Fills in `summary` and `label`. They stay empty if there is nothing to say.
    pub(super) fn describe(&mut self) {
        let mut parts: Vec<(String, String)> = Vec::new();
        let accesses = [
            ("loads", "ld", &self.loads_bits),
            ("stores", "st", &self.stores_bits),
            ("atomics of", "atom", &self.atomics_bits),
        ];
        for (verb, short, widths) in accesses {
            if !widths.is_empty() {
                let widths = Vec::from_iter(widths.iter().map(u32::to_string)).join("/");
                parts.push((format!("{verb} {widths} bits"), format!("{short}{widths}")));
            }
        }
        for (verb, count) in [("loads", self.tile_loads), ("stores", self.tile_stores)] {
            if count > 0 {
                parts.push((format!("{verb} whole tiles"), "tma".into()));
            }
        }
        match self.pipeline_depth {
            Some(0) => parts.push(("not pipelined".into(), String::new())),
            Some(depth) => parts.push((format!("pipelined {depth} ahead"), String::new())),
            None => {}
        }
        if self.matrix_instructions > 0 {
            parts.push((counted(self.matrix_instructions, "matrix instruction"), "mma".into()));
        }
        if self.findings.contains(&Code::NoMatrixUnits) {
            parts.push(("no matrix units".into(), "fma".into()));
        }
        if let Some(count @ 1..) = self.layout_conversions {
            let way = match self.converts_through_shared {
                Some(true) => " via shared memory",
                Some(false) => " in registers",
                None => "",
            };
            parts.push((counted(count, "conversion") + way, "cvt".into()));
        }
        if let Some(count @ 1..) = self.spills {
            parts.push((counted(count as usize, "spill"), "spill".into()));
        }
        if self.in_loop && !parts.is_empty() {
            parts.push(("in a loop".into(), String::new()));
        }
        let (phrases, mut labels): (Vec<String>, Vec<String>) = parts.into_iter().unzip();
        labels.retain(|label| !label.is_empty());
        self.summary = phrases.join(", ");
        self.label = labels.join(" ");
    }
}
