//! Our probes' report, which `docs/reference/stored-formats.md` describes. Each core has its own lines, which may be interleaved.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tilescope_model::{CycleBlock, CycleRun, CycleSample, CycleSource, Provenance};

use crate::cycle_log::{Log, PROBES_MARK};

enum Event {
    /// Of a block, or of a function that only holds blocks.
    Begin(Option<usize>),
    End,
}

#[derive(Default)]
struct Report {
    mask: u64,
    events: Vec<(Event, u64)>,
    /// After a damaged line, nothing says which block an end belongs to.
    is_damaged: bool,
}

pub(super) struct Reader {
    pub log: Log,
    blocks: FxHashMap<String, usize>,
    source: String,
    open: BTreeMap<u32, Report>,
    /// By core, how many runs it has reported.
    done: BTreeMap<u32, usize>,
    /// By run, when its first core began.
    origins: Vec<u64>,
}

pub(super) fn newer_version(line: &str) -> Option<u32> {
    let (version, rest) = line.split_once("@ts")?.1.split_once(' ')?;
    version.parse().ok().filter(|it| *it > 1 && rest.contains(" report "))
}

fn decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        bytes.extend(part.get(..2).and_then(|it| u8::from_str_radix(it, 16).ok()));
        bytes.extend(part.get(2..).unwrap_or_default().bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn hex(word: &str) -> Option<u64> {
    u64::from_str_radix(word, 16).ok()
}

impl Reader {
    pub fn new(log: Log) -> Reader {
        Reader {
            log,
            blocks: Default::default(),
            source: String::new(),
            open: BTreeMap::new(),
            done: BTreeMap::new(),
            origins: Vec::new(),
        }
    }

    pub fn is_header(line: &str) -> bool {
        line.split_once(PROBES_MARK).is_some_and(|it| it.1.split(' ').nth(1) == Some("report"))
    }

    /// The run that a `Runtime:` or `Errors:` line is about.
    pub fn last_run(&mut self) -> Option<&mut CycleRun> {
        self.log.profile.runs.last_mut()
    }

    /// Whether the line is ours.
    pub fn read(&mut self, line: &str) -> bool {
        let Some((_, rest)) = line.split_once(PROBES_MARK) else { return false };
        let (core, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let core = u32::from_str_radix(core, 16).ok();
        let words = rest.split_once(" ;").map(|it| Vec::from_iter(it.0.split_whitespace()));
        if core.zip(words).and_then(|(core, words)| self.words(core, &words)).is_none() {
            self.log.note_damage();
            self.open
                .iter_mut()
                .filter(|it| core.is_none_or(|core| core == *it.0))
                .for_each(|it| it.1.is_damaged = true);
        }
        true
    }

    fn block(&mut self, text: &str) -> Option<usize> {
        let [_, first, last, op, name] = text.splitn(5, ':').collect::<Vec<_>>()[..] else { return None };
        let (lines, blocks) =
            (Some([first.parse().ok()?, last.parse().ok()?]).filter(|it| *it != [0, 0]), &mut self.log.profile.blocks);
        Some(*self.blocks.entry(format!("{} {text}", self.source)).or_insert_with(|| {
            blocks.push(CycleBlock {
                name: decoded(name),
                op: Some(decoded(op)).filter(|it| !it.is_empty()),
                lines,
                ..CycleBlock::default()
            });
            blocks.len() - 1
        }))
    }

    fn words(&mut self, core: u32, mut words: &[&str]) -> Option<()> {
        if let ["report", counter, bits @ ("32" | "64"), provenance, fingerprint, name, ..] = *words {
            let (source, profile) =
                (CycleSource { name: decoded(name), fingerprint: hex(fingerprint)? as u32 }, &mut self.log.profile);
            self.source = format!("{fingerprint} {name}");
            profile.source.get_or_insert(source);
            profile.counter = Some(counter.into());
            profile.provenance = if provenance == "simulated" { Provenance::Simulated } else { profile.provenance };
            let unfinished = self.open.insert(
                core,
                Report { mask: if bits == "32" { u32::MAX.into() } else { u64::MAX }, ..Report::default() },
            );
            unfinished.into_iter().for_each(|it| {
                self.log.note_damage();
                self.close(core, it, true);
            });
            return Some(());
        }
        while let [word, rest @ ..] = words {
            let (event, time);
            (event, time, words) = match (word.split_at_checked(1)?, rest) {
                (("<", time), _) => (Event::End, time, rest),
                ((">", time), [text]) if text.contains(':') => (Event::Begin(Some(self.block(text)?)), time, &[][..]),
                ((">", time), _) => (Event::Begin(None), time, rest),
                (_, [count, lost, cost @ ..]) if *word == "done" => {
                    // A whole line may be missing, and nothing says which.
                    let report = self.open.get_mut(&core)?;
                    if !report.is_damaged && hex(count)? != report.events.len() as u64 {
                        report.events.clear();
                        self.log.note_damage();
                    }
                    let (lost, cost) = (hex(lost)?, cost.first().and_then(|it| hex(it)));
                    self.log.lost_events = self.log.lost_events.saturating_add(lost);
                    self.log.profile.probe_cost = cost.or(self.log.profile.probe_cost);
                    return self.open.remove(&core).map(|it| self.close(core, it, lost > 0));
                }
                _ => return None,
            };
            let (time, report) = (hex(time)?, self.open.get_mut(&core)?);
            report.events.extend((!report.is_damaged).then_some((event, time)));
        }
        Some(())
    }

    /// The time from each event to the next holds one probe, whose cost is taken off.
    fn close(&mut self, core: u32, Report { mask, events, is_damaged }: Report, is_partial: bool) {
        let cost = self.log.profile.probe_cost.unwrap_or(0);
        // Each open block, with its start and the cycles of what it holds.
        let mut stack: Vec<(Option<usize>, u64, u64)> = Vec::new();
        let (mut now, mut before, mut run) = (0_u64, 0_u64, 0);
        for (event, time) in events {
            let gap = time.wrapping_sub(std::mem::replace(&mut before, time)) & mask;
            if !stack.is_empty() {
                now = now.saturating_add(gap.saturating_sub(cost));
                (mask != u64::MAX).then(|| self.log.note_count(gap));
            }
            match event {
                Event::Begin(block) if stack.is_empty() => {
                    run = *self.done.entry(core).and_modify(|it| *it += 1).or_insert(1) - 1;
                    if run == self.origins.len() {
                        self.origins.push(time);
                        self.log.profile.runs.push(CycleRun::default());
                    }
                    // Cores may share a counter. One that began earlier than the first to report starts with it.
                    now = Some(time.wrapping_sub(self.origins[run]) & mask).filter(|it| *it < mask / 2).unwrap_or(0);
                    stack.push((block, now, 0));
                }
                Event::Begin(block) => stack.push((block, now, 0)),
                Event::End => {
                    let Some((block, start, held)) = stack.pop() else { continue };
                    let (cycles, own) = (now - start, &mut self.log.profile.runs[run]);
                    let depth = stack.iter().filter(|it| it.0.is_some()).count() as u32;
                    own.samples.extend(block.map(|block| CycleSample {
                        block,
                        core,
                        start,
                        cycles,
                        own_cycles: cycles - held,
                        depth,
                        parts: None,
                    }));
                    match stack.last_mut() {
                        Some(parent) => parent.2 += if block.is_some() { cycles } else { held },
                        None => own.cycles = own.cycles.max(Some(now)),
                    }
                }
            }
        }
        if !stack.is_empty() {
            self.log.profile.runs[run].is_partial = true;
            (!is_partial && !is_damaged).then(|| self.log.note_damage());
        }
    }

    /// Also whether it ends within a report.
    pub fn finish(mut self) -> (Log, bool) {
        let (open, line) = (std::mem::take(&mut self.open), self.log.line);
        let is_cut = !open.is_empty();
        // A last line that is cut short is no damage besides.
        self.log.damaged.0 -= usize::from(is_cut && self.log.damaged == (1, line));
        open.into_iter().for_each(|(core, report)| self.close(core, report, true));
        self.join_unlike_runs();
        (self.log, is_cut)
    }

    /// Calls of different outermost functions are no repeats of each other, but parts of one run.
    fn join_unlike_runs(&mut self) {
        let runs = &mut self.log.profile.runs;
        let mut firsts = runs
            .iter()
            .filter_map(|run| Some(run.samples.iter().min_by_key(|it| (it.depth, it.core, it.start))?.block));
        let first = firsts.next();
        if firsts.all(|it| Some(it) == first) {
            return;
        }
        let mut whole = CycleRun::default();
        for run in runs.drain(..) {
            let before = whole.cycles.unwrap_or(0);
            whole.cycles = Some(before.saturating_add(run.cycles.unwrap_or(run.measured())));
            whole
                .samples
                .extend(run.samples.iter().map(|it| CycleSample { start: it.start.saturating_add(before), ..*it }));
            (whole.errors, whole.is_partial) = (whole.errors.max(run.errors), whole.is_partial || run.is_partial);
        }
        runs.push(whole);
    }
}
