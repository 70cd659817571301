//! Which snapshot is searched for clobbers, where each first appears, and how it is put into words.

use rustc_hash::FxHashSet;
use tilescope_ir::Function;
use tilescope_model::paths::file_name_in;
use tilescope_model::{BuildPlace, Code, Finding, Status};
use tilescope_syntax::Program;
use tilescope_syntax::names::stem;

use super::{Clobber, SpaceMap, maps_of};
use crate::passes::Kernel;

/// A clobber's code, function, writer and victim. It stays the same from one snapshot to the next.
type Identity = (Code, String, String, String);

impl Kernel<'_> {
    /// Those of the last snapshot that can be searched, each where it first appears. One that a later pass mends does
    /// no harm.
    pub(super) fn clobber_findings(&self) -> Vec<Finding> {
        let Some((last, _)) = self.snapshots().next_back() else { return Vec::new() };
        // Between these two passes, carries share bytes and the moves that make that safe are still to come.
        if self.stages[last].name == "MaterializeSemanticAliases" && self.status != Status::Succeeded {
            return Vec::new();
        }
        let Some(searched) = self.last_searchable_snapshot() else {
            let message = "The dump holds only Buffer IR, so it is not checked for overwritten tiles.";
            let finding = Finding::new(Code::UncheckedMemory, message).remedy("Open the earlier snapshots too.");
            return vec![self.locate(finding, self.place(Some(last)))];
        };
        let maps = self.whole_maps(searched);
        let mut findings = self.traced_back(searched, self.clobbers_in(searched, &maps));
        if let Some(map) = maps.iter().find(|map| map.is_search_incomplete) {
            let message = format!("`{}` has too many overlapping tiles to be checked to its end.", map.function);
            let place = self.place_in_map(searched, map, vec![map.first_line]);
            findings.push(self.locate(Finding::new(Code::UncheckedMemory, message), place));
        }
        if searched != last {
            let message = format!(
                "Overwritten tiles are looked for in `{}`, since the later snapshots do not hold all the tiles.",
                self.snapshot_name(searched)
            );
            findings.push(self.locate(Finding::new(Code::NotChecked, message), self.place(Some(searched))));
        }
        findings
    }

    fn program_after(&self, stage: usize) -> std::sync::Arc<Program> {
        self.stages[stage].output.and_then(|output| self.open.program(output)).unwrap_or_default()
    }

    /// A snapshot after the mapped one may be cut off, or be in Buffer IR. Its missing tiles must not pass for sound.
    fn last_searchable_snapshot(&self) -> Option<usize> {
        let (mapped, _) = self.snapshot(None).ok().filter(|&(_, document)| !self.is_buffer_ir(document))?;
        let reference = self.program_after(mapped);
        let later = self.tile_snapshots().rev().map(|(stage, _)| stage).take_while(|&stage| stage > mapped);
        for stage in later {
            let program = self.program_after(stage);
            let whole = program.functions.iter().filter(|function| program.is_whole(function));
            let names: FxHashSet<&str> = whole.map(|function| function.name.as_str()).collect();
            let mut expected = reference.functions.iter().filter(|function| reference.is_whole(function));
            if expected.all(|function| names.contains(function.name.as_str())) {
                return Some(stage);
            }
        }
        Some(mapped)
    }

    fn whole_maps(&self, stage: usize) -> Vec<SpaceMap> {
        let Some(document) = self.stages[stage].output else { return Vec::new() };
        let problems = &self.program_after(stage).problems;
        let program = self.open.lowered(document);
        let has_addresses = self.has_addresses(stage, &program);
        let is_whole =
            |function: &&Function| !problems.iter().any(|problem| function.span.lines.contains(problem.line));
        let whole = program.functions.iter().filter(is_whole);
        whole.flat_map(|function| maps_of(function, has_addresses)).collect()
    }

    fn clobbers_in(&self, stage: usize, maps: &[SpaceMap]) -> Vec<(Identity, Finding)> {
        let mut found = Vec::new();
        for map in maps {
            for (code, clobbers) in
                [(Code::MemoryClobber, &map.clobbers), (Code::PossibleClobber, &map.possible_clobbers)]
            {
                for clobber in clobbers {
                    let identity =
                        (code, map.function.clone(), stem(&clobber.writer).into(), stem(&clobber.read_as).into());
                    found.push((identity, self.clobber_finding(code, stage, map, clobber)));
                }
            }
        }
        found
    }

    /// Replaces each clobber with its like in the earliest snapshot from which on it is always there.
    fn traced_back(&self, from: usize, mut open: Vec<(Identity, Finding)>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (stage, _) in self.snapshots().rev().filter(|&(stage, _)| stage < from) {
            if open.is_empty() {
                break;
            }
            let mut earlier = self.clobbers_in(stage, &self.whole_maps(stage));
            let open_identities: FxHashSet<&Identity> = open.iter().map(|(identity, _)| identity).collect();
            earlier.retain(|(identity, _)| open_identities.contains(identity));
            let older: FxHashSet<&Identity> = earlier.iter().map(|(identity, _)| identity).collect();
            findings
                .extend(open.into_iter().filter(|(identity, _)| !older.contains(identity)).map(|(_, finding)| finding));
            open = earlier;
        }
        findings.extend(open.into_iter().map(|(_, finding)| finding));
        findings
            .sort_by_key(|finding| finding.build.as_ref().map(|place: &BuildPlace| (place.stage, place.lines.clone())));
        findings
    }

    fn snapshot_name(&self, stage: usize) -> &str {
        let stage = &self.stages[stage];
        stage.location.as_ref().map_or(&stage.name, |location| file_name_in(&location.file))
    }

    fn clobber_finding(&self, code: Code, stage: usize, map: &SpaceMap, clobber: &Clobber) -> Finding {
        let Clobber { base, write_line, writer, read_line, read_as, .. } = clobber;
        let (reads, remedy) = if code == Code::MemoryClobber {
            let remedy = "The compiler's plan is wrong, and so will the result be. Try a newer PyPTO or another \
                          `memory_planner`, and report it with this snapshot and the one before.";
            ("still reads", remedy)
        } else {
            let remedy = "It depends on an offset or a number of trips that could not be worked out. Run `tilescope verify` \
                          with real inputs.";
            ("may still read", remedy)
        };
        let when = if read_line <= write_line { " in a later iteration" } else { "" };
        let mut message = format!(
            "In `{}`, line {write_line} overwrites `{base}` with `{writer}`, and line {read_line} {reads} it as `{read_as}`{when}.",
            map.function
        );
        if self.stages[stage].input.is_some() {
            message += &format!(" The first snapshot with this fault is `{}`.", self.snapshot_name(stage));
        }
        self.locate(
            Finding::new(code, message).remedy(remedy),
            self.place_in_map(stage, map, vec![*write_line, *read_line]),
        )
    }
}
