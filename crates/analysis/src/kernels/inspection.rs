//! What a kernel's IR and assembly tell: how it reaches memory, and the schedules of its loops.

use super::report::is_load_or_dot;
use tilescope_model::outline::end_of_block;
use tilescope_model::{BufferOperations, Language, LoopSchedule, SourcePlace};

use super::Jitted;

impl Jitted<'_> {
    /// As a grouped matmul does with its table of addresses.
    pub fn makes_pointers_from_integers(&self) -> bool {
        let first_text = self.kernel.stages.iter().filter(|stage| stage.depth == 0).find_map(|stage| stage.output);
        let Some(text) = first_text else { return false };
        // An interpreted kernel has only its Python text.
        let conversion = if text.language == Language::Python { "pointer_type(" } else { "tt.int_to_ptr" };
        self.kernel.open.lines(text).iter().any(|line| line.contains(conversion))
    }

    pub fn buffer_operations(&self) -> Option<BufferOperations> {
        let lines = self.lines("amdgcn")?;
        let count = |families: &[&str], access: &str| {
            let is_one = |line: &&&str| {
                families
                    .iter()
                    .any(|family| line.trim_start().strip_prefix(family).is_some_and(|it| it.starts_with(access)))
            };
            lines.iter().filter(is_one).count()
        };
        let [buffer, global] = [&["buffer_"][..], &["global_", "flat_"]]
            .map(|families| ["load", "store", "atomic"].map(|it| count(families, it)));
        Some(BufferOperations {
            status: match (buffer == [0; 3], global == [0; 3]) {
                (true, true) => "unknown",
                (false, true) => "all_buffer",
                (true, false) => "none",
                (false, false) => "partial",
            },
            buffer_load_count: buffer[0],
            buffer_store_count: buffer[1],
            buffer_atomic_count: buffer[2],
            global_load_count: global[0],
            global_store_count: global[1],
            global_atomic_count: global[2],
        })
    }

    /// The text of a source line. A capture holds whole files, a trace only the kernel, and a cache nothing.
    pub(super) fn recorded_line(&self, place: &SourcePlace) -> Option<&str> {
        let build = &self.kernel.open.build;
        let line_of = |text, first_line: u32| {
            let line = build.texts.line_ids(text).get(place.line.checked_sub(first_line)? as usize)?;
            Some(build.texts.line(*line))
        };
        let own = self.jit.source.as_ref().filter(|source| *source.path == *place.file);
        own.and_then(|source| line_of(source.text, source.first_line))
            .or_else(|| line_of(*build.sources.get(&*place.file)?, 1))
    }

    /// The text of a source line, or else its place.
    pub(super) fn source_line(&self, place: &SourcePlace) -> String {
        self.recorded_line(place).map_or_else(|| super::short_place(place), |text| text.trim().to_owned())
    }

    /// Pipelining copies a loop's loads and dots before and after it. The copies keep their source position.
    pub fn loop_schedules(&self) -> Vec<LoopSchedule> {
        let Some((lines, map)) =
            self.text("ttgir").map(|text| (self.kernel.open.lines(text), self.kernel.source_map(text)))
        else {
            return Vec::new();
        };
        let operation = |at: usize| crate::mlir::split_operation(lines[at].trim_start()).1;
        let is_scheduled = |&at: &usize| is_load_or_dot(operation(at));
        let scheduled = Vec::from_iter(
            (0..lines.len()).filter(is_scheduled).filter_map(|at| Some((at, map.get(&(at as u32 + 1))?))),
        );
        let loops = Vec::from_iter(
            (0..lines.len()).filter(|&at| operation(at) == "scf.for").map(|start| start..end_of_block(&lines, start)),
        );
        let innermost =
            loops.iter().filter(|outer| !loops.iter().any(|inner| inner != *outer && outer.contains(&inner.start)));
        let schedule = |range: &std::ops::Range<usize>| {
            let inside = Vec::from_iter(scheduled.iter().filter(|it| range.contains(&it.0)).map(|it| it.1));
            let mut schedule = LoopSchedule::default();
            // Unrolling makes several loops from the same lines. What lies between two is the later one's prologue, as
            // far as the first has one.
            let is_twin = |other: &&std::ops::Range<usize>| {
                scheduled.iter().any(|it| other.contains(&it.0) && inside.contains(&it.1))
            };
            let twins = Vec::from_iter(innermost.clone().filter(is_twin));
            let own = Vec::from_iter(scheduled.iter().filter(|it| inside.contains(&it.1)));
            let before = |line: usize| own.partition_point(|it| it.0 < line);
            let prologue = twins.first().map_or(0, |first| before(first.start));
            let after_previous = twins.iter().rfind(|it| it.start < range.start).map_or(0, |it| before(it.end));
            let next = twins
                .iter()
                .find(|it| it.start > range.start)
                .map(|it| before(it.start).saturating_sub(prologue).max(before(range.end)));
            for (at, frames) in
                &own[before(range.start).saturating_sub(prologue).max(after_previous)..next.unwrap_or(own.len())]
            {
                let part = [&mut schedule.prologue, &mut schedule.loop_body, &mut schedule.epilogue];
                part[usize::from(*at >= range.start) + usize::from(*at >= range.end)]
                    .push(self.source_line(&frames[frames.len() - 1].0));
            }
            schedule
        };
        innermost.clone().map(schedule).filter(|schedule| !schedule.loop_body.is_empty()).collect()
    }
}
