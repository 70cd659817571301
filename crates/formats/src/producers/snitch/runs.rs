//! Pairs each block's start with its end, and tells one run from the next.

use rustc_hash::FxHashMap;
use tilescope_model::{CycleBlock, CycleRun, CycleSample, Provenance};

use crate::cycle_log::{BlockEdge, Log, RunLine};

/// Blocks that seem to nest deeper have lost their ends.
const MAX_DEPTH: usize = 16;

struct OpenBlock {
    block: usize,
    start: u64,
    /// Of the blocks that it holds.
    held_cycles: u64,
    /// How many samples the run had when it began.
    earlier_samples: usize,
}

pub(super) struct Runs {
    pub log: Log,
    blocks: FxHashMap<String, usize>,
    /// These are of the run at hand.
    run: CycleRun,
    first_block: Option<usize>,
    open: Vec<OpenBlock>,
    /// The counter's last reading, and the cycles from the run's first one to that.
    clock: Option<(u32, u64)>,
}

impl Runs {
    pub fn new(mut log: Log) -> Runs {
        // The pass prints only under Banshee and GVSoC.
        log.profile.provenance = Provenance::Simulated;
        let (blocks, run) = Default::default();
        Runs { log, blocks, run, first_block: None, open: Vec::new(), clock: None }
    }

    fn block(&mut self, name: &str) -> usize {
        let blocks = &mut self.log.profile.blocks;
        *self.blocks.entry(name.into()).or_insert_with(|| {
            blocks.push(CycleBlock { name: name.into(), ..CycleBlock::default() });
            blocks.len() - 1
        })
    }

    pub fn add_edge(&mut self, BlockEdge { is_start, name, counter }: BlockEdge) {
        let block = self.block(name);
        // A node runs once in an inference, so its second start begins the next.
        let is_repeat = self.first_block == Some(block) && !self.run.samples.is_empty();
        // No simulated block takes half of what the counter holds, so such a step is no wrap.
        let goes_back = self.clock.is_some_and(|(before, _)| counter.wrapping_sub(before) > u32::MAX / 2);
        if self.has_run_ended() || (is_start && (is_repeat || goes_back)) {
            self.end_run();
        } else if goes_back {
            return self.give_up_open_blocks();
        }
        self.first_block.get_or_insert(block);

        let (before, elapsed) = self.clock.unwrap_or((counter, 0));
        let now = elapsed.saturating_add(counter.wrapping_sub(before).into());
        self.clock = Some((counter, now));

        if is_start && self.open.len() == MAX_DEPTH {
            self.give_up_open_blocks();
        }
        if is_start {
            self.open.push(OpenBlock { block, start: now, held_cycles: 0, earlier_samples: self.run.samples.len() });
        } else {
            self.end_block(block, now);
        }
    }

    fn end_block(&mut self, block: usize, now: u64) {
        let Some(OpenBlock { start, held_cycles, .. }) = self.open.pop_if(|open| open.block == block) else {
            return self.give_up_open_blocks();
        };
        let (cycles, depth) = (now - start, self.open.len() as u32);
        let own_cycles = cycles - held_cycles;
        self.run.samples.push(CycleSample { block, start, cycles, own_cycles, depth, ..CycleSample::default() });
        if let Some(outer) = self.open.last_mut() {
            outer.held_cycles += cycles;
        }
    }

    pub fn add_run_line(&mut self, line: RunLine) {
        match line {
            RunLine::Runtime { cycles, .. } => _ = self.run.stated_cycles.get_or_insert(cycles),
            RunLine::Errors(errors) => self.run.errors = self.run.errors.max(Some(errors)),
        }
    }

    fn has_run_ended(&self) -> bool {
        self.run.stated_cycles.is_some() || self.run.errors.is_some()
    }

    /// For a line that is missing or damaged.
    fn give_up_open_blocks(&mut self) {
        self.log.note_damage();
        self.leave_run_partial();
    }

    /// A block without an end has no length, and those that seemed to lie in it stand by themselves.
    fn leave_run_partial(&mut self) {
        self.run.is_partial = true;
        for open in self.open.drain(..) {
            for sample in &mut self.run.samples[open.earlier_samples..] {
                sample.depth -= 1;
            }
        }
    }

    fn end_run(&mut self) {
        if !self.open.is_empty() {
            self.give_up_open_blocks();
        }
        let mut run = std::mem::take(&mut self.run);
        run.samples.sort_by_key(|sample| (sample.start, sample.depth));
        if self.first_block.take().is_some() {
            self.log.profile.runs.push(run);
        }
        self.clock = None;
    }

    /// Also whether it ends within a run.
    pub fn finish(mut self, is_text_cut: bool) -> (Log, bool) {
        let earlier_count = self.log.profile.runs.last().map_or(0, |earlier| earlier.samples.len());
        let lacks_blocks = !self.open.is_empty() || self.run.samples.len() < earlier_count;
        let is_cut = is_text_cut || (lacks_blocks && !self.has_run_ended());
        if is_cut {
            self.leave_run_partial();
        }
        self.end_run();
        (self.log, is_cut)
    }
}
