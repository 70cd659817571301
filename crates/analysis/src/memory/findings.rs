//! What is wrong with a memory plan, and overflows in words.

use std::cmp::Reverse;

use tilescope_model::wording::{counted, grouped, listed};
use tilescope_model::{BuildPlace, Code, Finding, Space};
use tilescope_syntax::Function;

use super::{Buffer, MemoryOptions, MemoryPlan, SpaceMap};
use crate::passes::Kernel;

const MAX_TILES: usize = 4;

impl Kernel<'_> {
    pub fn memory_findings(&self, plan: Option<&MemoryPlan>) -> Vec<Finding> {
        if self.is_for_gpu() {
            return plan.map(|plan| self.shared_memory_findings(plan)).unwrap_or_default();
        }
        let search = || Vec::from_iter(self.unparsed().into_iter().chain(self.clobber_findings()));
        let of_any_plan = self.open.memory_findings.get(self.position, search);
        let (mut findings, clobbers): (Vec<_>, Vec<_>) =
            of_any_plan.iter().cloned().partition(|finding| finding.code == Code::UnparsedIr);
        if let Some(plan) = plan {
            findings.extend(plan.memory.iter().filter_map(|map| self.overflow(plan, map)));
        }
        findings.extend(clobbers);
        if let Some(plan) = plan.filter(|plan| plan.is_platform_assumed) {
            let message =
                format!("The build does not name its platform, so the capacities are those of {}.", plan.platform);
            let finding = Finding::new(Code::AssumedPlatform, message).remedy("Choose another with `--platform`.");
            findings.push(self.locate(finding, self.place(None)));
        }
        findings
    }

    /// All of them, for a caller that has no plan at hand.
    pub fn default_memory_findings(&self) -> Vec<Finding> {
        self.memory_findings(self.memory(MemoryOptions::default()).ok().as_ref())
    }

    fn unparsed(&self) -> Option<Finding> {
        let (at, document) = self.snapshot(None).ok()?;
        let program = self.open.program(document)?;
        // A function for the host may hold any Python.
        let lines = self.open.lines(document);
        let has_tiles = |it: &Function| {
            lines
                .iter()
                .take(it.lines.last as usize)
                .skip(it.lines.first as usize)
                .any(|line| line.contains("pl.Tile["))
        };
        let tileless: Vec<_> = program.functions.iter().filter(|it| !program.is_whole(it) && !has_tiles(it)).collect();
        let mut problems =
            program.problems.iter().filter(|problem| !tileless.iter().any(|it| it.lines.contains(problem.line)));
        let (first, count) = (problems.next()?, problems.count() + 1);
        let message = format!(
            "{} cannot be parsed, so the memory map may lack tiles, and those functions are not checked. The first: {}.",
            counted(count, "line"),
            first.message
        );
        let place = BuildPlace { lines: vec![first.line], ..self.place(Some(at)) };
        Some(self.locate(Finding::new(Code::UnparsedIr, message).counting(count), place))
    }

    pub(crate) fn place_in_map(&self, stage: usize, map: &SpaceMap, lines: Vec<u32>) -> BuildPlace {
        BuildPlace { function: Some(map.function.clone()), space: Some(map.space), lines, ..self.place(Some(stage)) }
    }

    fn overflow(&self, plan: &MemoryPlan, map: &SpaceMap) -> Option<Finding> {
        // Until buffers have been merged, a planner may yet make them fit.
        let is_final = !plan.is_projected || plan.stage_name.ends_with("MemoryReuse");
        let (needed, limit) = (if is_final { map.peak_bytes } else { map.least_bytes }, map.limit_bytes.unwrap_or(0));
        if needed <= limit || map.space == Space::Ddr {
            return None;
        }
        let line = map.peak_live_line;
        let mut tiles: Vec<&Buffer> =
            map.buffers.iter().filter(|it| it.is_live_at(line) || map.peak_live_bytes <= limit).collect();
        tiles.sort_by_key(|it| (it.offset, Reverse(it.used_bytes), it.first_line));
        tiles.dedup_by_key(|it| it.offset);
        tiles.sort_by_key(|it| Reverse(it.used_bytes));
        let mut parts: Vec<String> =
            tiles.iter().map(|it| format!("`{}` ({})", it.name, grouped(it.used_bytes))).collect();
        parts
            .splice(0..0, map.reserved.iter().map(|ring| format!("the ring `{}` ({})", ring.name, grouped(ring.size))));
        let defined = map.buffers.iter().find(|it| it.first_line == line);
        let reused = defined.and_then(|new| tiles.iter().find(|old| old.offset == new.offset && old.name != new.name));
        let cause = if map.peak_live_bytes > limit {
            let operation =
                defined.and_then(|it| it.operation.as_ref()).map_or(String::new(), |it| format!("the `{it}` on "));
            let reuse =
                reused.map_or(String::new(), |old| format!(", whose result reuses the bytes of `{}`", old.name));
            format!("Live at {operation}IR line {line}{reuse}: {}.", listed(&parts, MAX_TILES))
        } else {
            let live = grouped(map.peak_live_bytes);
            format!(
                "At most {live} are live at once, but its buffers do not share them: {}.",
                listed(&parts, MAX_TILES)
            )
        };
        let (function, space, platform) = (&map.function, map.space.as_str(), plan.platform.as_str());
        let message = format!(
            "`{function}` needs {} bytes of {space}, and {platform} has {}. {cause}",
            grouped(needed),
            grouped(limit)
        );
        let pieces = needed.div_ceil(limit.max(1));
        let remedy = format!(
            "Work on smaller slices in a loop, about 1/{pieces} of the size; or use fewer `pl.pipeline` stages{}.",
            if map.reserved.is_empty() { "" } else { " or `pl.cross_core_slot` slots" }
        );
        let finding = Finding::new(Code::MemoryOverflow, message).remedy(remedy);
        let finding = self.locate(finding, self.place_in_map(plan.stage, map, vec![line]));
        Some(finding.at_source(defined.and_then(|tile| tile.source.as_ref())))
    }
}
