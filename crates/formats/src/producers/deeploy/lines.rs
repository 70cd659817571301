//! Deeploy's lines. Anything may stand before them: a time, a core's number, a simulator's name.

use rustc_hash::FxHashMap;
use tilescope_model::{CycleBlock, CycleRun, CycleSample, Tiling};

use super::{nesting, report};
use crate::cycle_log::{Log, RunLine, after_word, count_of};

pub(super) struct Tile<'a> {
    label: &'a str,
    buffering: &'a str,
    ops: u64,
    number: u64,
}

pub(super) enum Line<'a> {
    Took(&'a str, u64),
    /// 0, 1 and 2 are before, in and after the kernel, and 3 is their total.
    TilePart(Tile<'a>, usize, u64),
    /// The start of a count's line, with a wrong end.
    Broken,
    Statistics(&'a str),
    Cycles(u64),
    OfRun(RunLine),
    Lost(u64),
}

fn tile(line: &str) -> Option<Line<'_>> {
    let (head, rest) = line.split_once(" ops][Tile ")?;
    let mut fields = head.rsplitn(3, "][");
    let (ops, buffering, label) =
        (fields.next()?.trim().parse().ok()?, fields.next()?, fields.next()?.rsplit_once('[')?.1);
    let (number, rest) = rest.split_once(']')?;
    let names = [["Pre-Kernel", "Input DMA"], ["Kernel"; 2], ["Post-Kernel", "Output DMA"], ["Total"; 2]];
    let (part, rest) = names
        .iter()
        .enumerate()
        .find_map(|(at, it)| Some((at, it.iter().find_map(|it| rest.trim_start().strip_prefix(it))?)))?;
    let cycles = count_of(rest.trim_start().trim_start_matches(':').trim_start_matches("took"))?;
    Some(Line::TilePart(Tile { label, buffering, ops, number: number.trim().parse().ok()? }, part, cycles))
}

impl<'a> Line<'a> {
    pub fn of(line: &'a str) -> Option<Line<'a>> {
        if line.contains("][SB][") || line.contains("][DB][") {
            Some(tile(line).unwrap_or(Line::Broken))
        } else if let Some((head, rest)) = line.rsplit_once(" took ").or(line.strip_prefix("took ").map(|it| ("", it)))
        {
            let name = head.rsplit([' ', '\t']).next()?;
            if !rest.ends_with(" cycles") {
                return rest
                    .trim_start_matches(|it: char| it.is_ascii_digit())
                    .starts_with(" cy")
                    .then_some(Line::Broken);
            }
            // A prefix may run straight into an empty name.
            Some(Line::Took(name.rsplit_once(']').map_or(name, |it| it.1), count_of(rest)?))
        } else if let Some((_, rest)) = line.split_once("=== Performance Statistics:") {
            Some(Line::Statistics(rest.strip_suffix("===")?.trim()))
        } else if let Some(of_run) = RunLine::of(line) {
            Some(Line::OfRun(of_run))
        } else if let Some((_, rest)) = after_word(line, "tilescope lost ") {
            rest.strip_suffix(" events")?.parse().ok().map(Line::Lost)
        } else {
            after_word(line, "Cycles:")?.1.trim().parse().ok().map(Line::Cycles)
        }
    }

    pub fn is_sample(&self) -> bool {
        matches!(self, Line::Took(..) | Line::TilePart(..) | Line::Statistics(_))
    }
}

pub(super) struct Reader {
    pub log: Log,
    blocks: FxHashMap<(String, bool), usize>,
    /// The run at hand. Each sample has whether it could be the first of a run.
    samples: Vec<(CycleSample, bool)>,
    /// The tile at hand: its number, and the last of its parts that was read.
    tile: Option<(u64, usize)>,
    /// The node whose statistics are being printed.
    statistics: Option<String>,
    /// The line of the last one that was not whole.
    broken: Option<u64>,
}

impl Reader {
    pub fn new(mut log: Log) -> Reader {
        log.profile.is_reconstructed = true;
        Reader { log, blocks: Default::default(), samples: Vec::new(), tile: None, statistics: None, broken: None }
    }

    fn block(&mut self, name: &str, tiling: Option<Tiling>) -> usize {
        let blocks = &mut self.log.profile.blocks;
        *self.blocks.entry((name.into(), tiling.is_some())).or_insert_with(|| {
            blocks.push(CycleBlock { name: name.into(), tiling, ..CycleBlock::default() });
            blocks.len() - 1
        })
    }

    fn add(&mut self, name: &str, cycles: u64) {
        self.log.note_count(cycles);
        let block = self.block(name, None);
        self.samples.push((CycleSample { block, cycles, ..CycleSample::default() }, true));
        self.tile = None;
    }

    fn add_part(&mut self, Tile { label, buffering, ops, number }: Tile, part: usize, cycles: u64) {
        let (node, level) = label
            .rsplit_once('L')
            .and_then(|(node, level)| Some((node.strip_suffix(['_', ' '])?, Some(level.parse().ok()?))))
            .unwrap_or((label, None));
        let block = self.block(label, Some(Tiling { node: node.into(), level, buffering: buffering.into(), ops }));
        let goes_on = self.tile.is_some_and(|it| it.0 == number && it.1 < part)
            && self.samples.last().is_some_and(|it| it.0.block == block);
        self.tile = Some((number, part));
        if !goes_on && part < 3 {
            self.samples.push((CycleSample { block, parts: Some([0; 3]), ..CycleSample::default() }, number == 0));
        }
        match self.samples.last_mut().map(|it| &mut it.0) {
            Some(CycleSample { cycles: total, parts: Some(parts), .. }) if part < 3 => {
                (parts[part], *total) = (cycles, total.saturating_add(cycles));
                self.log.note_count(cycles);
            }
            // The total only repeats the parts, and wraps where they do not.
            Some(sample) if goes_on && sample.cycles as u32 == cycles as u32 => {}
            _ => self.log.note_damage(),
        }
    }

    /// Without `Runtime:` lines, a run ends where its first block comes again.
    fn end_runs(&mut self) {
        let samples = std::mem::take(&mut self.samples);
        let first = samples.first().map(|it| it.0.block);
        for run in samples.chunk_by(|before, next| {
            !(next.1 && Some(next.0.block) == first && (before.0.block != next.0.block || next.0.parts.is_some()))
        }) {
            let samples = nesting::laid_out(run.iter().map(|it| it.0).collect(), &self.log.profile.blocks);
            self.log.profile.runs.push(CycleRun { samples, ..CycleRun::default() });
        }
        self.tile = None;
    }

    /// The lines about a whole run go to our probes' last run too.
    pub fn read(&mut self, line: Line, ours: &mut report::Reader) {
        if self.broken.take().is_some() {
            self.log.note_damage();
        }
        match line {
            Line::Took(name, cycles) => self.add(name, cycles),
            Line::TilePart(tile, part, cycles) => self.add_part(tile, part, cycles),
            Line::Broken => self.broken = Some(self.log.line),
            Line::Statistics(name) => self.statistics = Some(name.into()),
            Line::Cycles(cycles) => self.statistics.take().into_iter().for_each(|name| self.add(&name, cycles)),
            Line::Lost(events) => self.log.lost_events = self.log.lost_events.saturating_add(events),
            Line::OfRun(RunLine::Runtime { cycles, is_indented: true })
                if self.samples.is_empty()
                    && self.log.profile.runs.iter().any(|it| it.stated_cycles == Some(cycles)) => {}
            Line::OfRun(RunLine::Runtime { cycles, .. }) => {
                self.log.note_count(cycles);
                self.run_without(|it| it.stated_cycles.is_some()).stated_cycles = Some(cycles);
                ours.last_run().into_iter().for_each(|it| _ = it.stated_cycles.get_or_insert(cycles));
            }
            Line::OfRun(RunLine::Errors(errors)) => {
                self.run_without(|it| it.errors.is_some()).errors = Some(errors);
                ours.last_run().into_iter().for_each(|it| it.errors = it.errors.max(Some(errors)));
            }
        }
    }

    fn run_without(&mut self, has_it: fn(&CycleRun) -> bool) -> &mut CycleRun {
        self.end_runs();
        let runs = &mut self.log.profile.runs;
        if runs.last().is_none_or(has_it) {
            runs.push(CycleRun::default());
        }
        let last = runs.len() - 1;
        &mut runs[last]
    }

    /// Also whether it ends within a run.
    pub fn finish(mut self) -> (Log, bool) {
        let (is_within_tile, is_open) =
            (self.broken.is_some() || self.tile.is_some_and(|it| it.1 < 2), !self.samples.is_empty());
        self.end_runs();
        let Some((last, earlier)) = self.log.profile.runs.split_last_mut() else { return (self.log, false) };
        last.is_partial = is_within_tile
            || self.statistics.is_some()
            || is_open && earlier.last().is_some_and(|it| it.samples.len() > last.samples.len());
        let is_cut = last.is_partial;
        (self.log, is_cut)
    }
}
