//! What the readers of logs with counts of cycles share.

use rustc_hash::FxHashMap;
use tilescope_model::wording::counted;
use tilescope_model::{Code, CycleProfile, Finding};

use crate::Source;

/// In each line of our probes' report.
pub(crate) const PROBES_MARK: &str = "@ts1 ";
/// In each line of Deeploy's pass for Snitch.
pub(crate) const SNITCH_MARK: &str = " block at cycle";
/// The line before and after its last `word`, unless that is the end of a longer one.
pub(crate) fn after_word<'a>(line: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    line.rsplit_once(word).filter(|(head, _)| !head.ends_with(char::is_alphanumeric))
}

/// The count in `  123 cycles…`.
pub(crate) fn count_of(text: &str) -> Option<u64> {
    text.split_once(" cycles")?.0.trim().parse().ok()
}

/// What Deeploy's test program prints after a run, on any platform.
pub(crate) enum RunLine {
    /// The test runner repeats this line, and indents it.
    Runtime { cycles: u64, is_indented: bool },
    /// How many outputs were wrong, and of how many.
    Errors([u64; 2]),
}

impl RunLine {
    pub fn of(line: &str) -> Option<RunLine> {
        if let Some((head, rest)) = after_word(line, "Runtime:") {
            let is_indented = head.ends_with("  ") || head.ends_with('\t');
            return Some(RunLine::Runtime { cycles: count_of(rest)?, is_indented });
        }
        let (wrong, all) = after_word(line, "Errors:")?.1.split_once("out of")?;
        Some(RunLine::Errors([wrong.trim().parse().ok()?, all.split_whitespace().next()?.parse().ok()?]))
    }
}

/// What the lines add to.
#[derive(Default)]
pub(crate) struct Log {
    pub profile: CycleProfile,
    /// The line at hand.
    pub line: u64,
    /// Lines that are one of ours and cannot be read: how many, and the first.
    pub damaged: (usize, u64),
    pub lost_events: u64,
    /// The lines of counts that are near a 32-bit counter's end.
    large: Vec<(u64, u64)>,
}

impl Log {
    pub fn new(source: &Source) -> Log {
        Log { profile: CycleProfile { file: source.path().into(), ..CycleProfile::default() }, ..Log::default() }
    }

    pub fn note_damage(&mut self) {
        self.damaged = (self.damaged.0 + 1, if self.damaged.0 == 0 { self.line } else { self.damaged.1 });
    }

    /// A count from a 32-bit counter.
    pub fn note_count(&mut self, cycles: u64) {
        self.large.extend((1 << 30..1 << 32).contains(&cycles).then_some((self.line, cycles)));
    }

    pub fn label_blocks(&mut self) {
        let mut taken = FxHashMap::<String, usize>::default();
        for block in &mut self.profile.blocks {
            let name = if block.name.is_empty() { "(unnamed)" } else { &block.name };
            block.label = name.to_owned();
            while let Some(count) = taken.get_mut(&block.label) {
                *count += 1;
                block.label = format!("{name} #{count}");
            }
            taken.insert(block.label.clone(), 1);
        }
    }

    pub fn findings(&self, is_cut: bool) -> Vec<Finding> {
        let at = |finding: Finding, line| finding.at(&self.profile.file, line);
        let mut findings = Vec::new();
        if is_cut {
            findings.push(at(
                Finding::new(Code::CutOff, "The log ends within a run. What it holds is counted."),
                Some(self.line),
            ));
        }
        if let (count @ 1.., first) = self.damaged {
            let finding = Finding::new(
                Code::InvalidRecords,
                format!("{} of counts could not be read, or did not add up.", counted(count, "line")),
            );
            findings
                .push(at(finding.counting(count).remedy("Other output may have been printed into them."), Some(first)));
        }
        if self.lost_events > 0 {
            let finding = Finding::new(
                Code::ProbesOverflowed,
                format!(
                    "The probes lost {}, so the end of a run is missing.",
                    counted(self.lost_events as usize, "event")
                ),
            );
            findings.push(at(
                finding.counting(self.lost_events as usize).remedy(
                    "Instrument with a larger --capacity, or with --cores for every core, or report more often.",
                ),
                None,
            ));
        }
        if let Some(&(line, cycles)) = self.large.first() {
            let message = format!(
                "{} cycles is over a quarter of what the 32-bit counter holds. It may have wrapped, and so be short by a multiple of 4,294,967,296.",
                tilescope_model::wording::grouped(cycles)
            );
            findings.push(at(
                Finding::new(Code::LikelyWrap, message)
                    .counting(self.large.len())
                    .remedy("Instrument with a 64-bit --counter."),
                Some(line),
            ));
        }
        findings
    }
}

/// A line of Snitch's.
pub(crate) struct BlockEdge<'a> {
    pub is_start: bool,
    pub name: &'a str,
    pub counter: u32,
}

/// `Start of NAME block at cycle 123`, or `End of …`, after any prefix.
pub(crate) fn block_edge(line: &str) -> Option<BlockEdge<'_>> {
    let (head, count) = line.rsplit_once(SNITCH_MARK)?;
    // The counter has 32 bits, and is printed as if it had a sign.
    let counter = count.trim().parse::<i32>().ok()?.cast_unsigned();
    let (head, name) = head.rsplit_once(" of ")?;
    let is_start = head.ends_with("Start");
    (is_start || head.ends_with("End")).then_some(BlockEdge { is_start, name, counter })
}
