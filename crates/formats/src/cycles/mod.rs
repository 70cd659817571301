//! Logs with counts of cycles among other output: our probes' reports, and every form of Deeploy's.

mod deeploy;
mod nesting;
mod report;

use memchr::memmem;
use rustc_hash::FxHashMap;
use tilescope_model::wording::counted;
use tilescope_model::{Code, CycleProfile, CycleRun, Finding};

use crate::{Result, Source};

/// Without colours and other escape sequences, and with the spaces that a web page had kept from breaking.
fn plain(line: &str) -> String {
    let mut parts = line.split('\x1B');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|it| {
        it.strip_prefix('[')
            .map_or(it, |it| it.trim_start_matches(|it: char| !it.is_ascii_alphabetic()).get(1..).unwrap_or_default())
    });
    [first].into_iter().chain(rest).collect::<String>().trim_end().replace('\u{A0}', " ")
}

pub(crate) fn is_in(head: &[u8]) -> bool {
    let is_count = |at: usize| {
        let start = memchr::memrchr(b'\n', &head[..at]).map_or(0, |it| it + 1);
        let end = memchr::memchr(b'\n', &head[at..]).map_or(head.len(), |it| at + it);
        let line = || plain(&String::from_utf8_lossy(&head[start..end]));
        end - start < 1000
            && (report::Reader::is_header(&line()) || deeploy::Line::of(&line()).is_some_and(|it| it.is_sample()))
    };
    [" cycles", report::MARK, "=== Performance Statistics"]
        .iter()
        .any(|it| memmem::find_iter(head, it).take(1000).any(is_count))
}

/// What the lines of both forms add to.
#[derive(Default)]
struct Log {
    profile: CycleProfile,
    /// The line at hand.
    line: u64,
    /// Lines that are one of ours and cannot be read: how many, and the first.
    damaged: (usize, u64),
    lost_events: u64,
    /// The lines of counts that are near a 32-bit counter's end.
    large: Vec<(u64, u64)>,
}

impl Log {
    fn note_damage(&mut self) {
        self.damaged = (self.damaged.0 + 1, if self.damaged.0 == 0 { self.line } else { self.damaged.1 });
    }

    /// A count from a 32-bit counter.
    fn note_count(&mut self, cycles: u64) {
        self.large.extend((1 << 30..1 << 32).contains(&cycles).then_some((self.line, cycles)));
    }

    fn label_blocks(&mut self) {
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

    fn findings(&self, is_cut: bool) -> Vec<Finding> {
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

pub fn read_cycles(source: &Source, findings: &mut Vec<Finding>) -> Result<CycleProfile> {
    let fresh =
        || Log { profile: CycleProfile { file: source.path().into(), ..CycleProfile::default() }, ..Log::default() };
    let (mut ours, mut theirs) = (report::Reader::new(fresh()), deeploy::Reader::new(fresh()));
    let (mut number, mut newer) = (0, None);
    let was_cut = source.for_each_line(|line| {
        number += 1;
        (ours.log.line, theirs.log.line) = (number, number);
        // A terminal's log may end its lines with a carriage return alone.
        for line in line.split('\r').filter(|it| !it.is_empty()).map(plain) {
            newer = newer.or(report::newer_version(&line).map(|it| (number, it)));
            if !ours.read(&line) {
                deeploy::Line::of(&line).into_iter().for_each(|it| theirs.read(it, &mut ours));
            }
        }
    })?;
    if let Some((line, version)) = newer {
        return Err(crate::Error {
            place: Some((line, 1)),
            ..source.error(format!("its report has version {version}, which takes a newer tilescope"))
        });
    }
    let ((own, is_own_cut), (other, is_other_cut)) = (ours.finish(), theirs.finish());
    let has_samples = |log: &Log| log.profile.runs.iter().any(|it| !it.samples.is_empty());
    if has_samples(&own) && has_samples(&other) {
        let finding = Finding::new(
            Code::UnknownRecords,
            "The log has Deeploy's counts beside our probes'. Only ours are read, and they include Deeploy's printing.",
        );
        findings.push(finding.in_file(source.path()));
    }
    let (mut log, is_cut) =
        if has_samples(&own) || own.lost_events > 0 || is_own_cut { (own, is_own_cut) } else { (other, is_other_cut) };
    if log.profile.runs.iter().all(|it: &CycleRun| it.samples.is_empty() && it.stated_cycles.is_none())
        && log.lost_events == 0
    {
        return Err(source.error("it has no counts of cycles; run a program from `tilescope instrument`, or one of Deeploy's with profiling on"));
    }
    log.label_blocks();
    findings.extend(log.findings(is_cut || was_cut));
    Ok(log.profile)
}
