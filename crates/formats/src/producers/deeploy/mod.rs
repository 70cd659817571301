//! Logs with counts of cycles among other output: Deeploy's own lines, and the reports of our probes in its code.

mod lines;
mod nesting;
mod report;

use tilescope_model::{Code, CycleProfile, CycleRun, Finding};

use crate::cycle_log::{Log, PROBES_MARK, SNITCH_MARK, block_edge};
use crate::log_lines::{has_line, plain};
use crate::producer::{Content, FileKind, Producer, Role, Sample};
use crate::{Result, Source};

pub struct Deeploy;

static CYCLE_LOG: FileKind = FileKind {
    id: "cycle-log",
    noun: "cycle log",
    content: Content::Text(has_counts),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::CycleLog(read),
};

impl Producer for Deeploy {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 1] = [&CYCLE_LOG];
        &KINDS
    }
}

/// Whether it is one of Deeploy's own lines with a count, whole or not.
pub(super) fn is_count_line(line: &str) -> bool {
    lines::Line::of(line).is_some_and(|line| line.is_sample() || matches!(line, lines::Line::Broken))
}

/// Snitch's blocks cover a whole run, so a log that has them is Snitch's, unless it has our report too.
fn has_counts(sample: &Sample) -> bool {
    let text = sample.log_text();
    let is_count = |line: &str| lines::Line::of(line).is_some_and(|line| line.is_sample());
    let has_theirs = || [" cycles", "=== Performance Statistics"].iter().any(|mark| has_line(text, mark, is_count));
    has_line(text, PROBES_MARK, report::Reader::is_header)
        || (has_theirs() && !has_line(text, SNITCH_MARK, |line| block_edge(line).is_some()))
}

fn read(source: &Source, findings: &mut Vec<Finding>) -> Result<CycleProfile> {
    let (mut ours, mut theirs) = (report::Reader::new(Log::new(source)), lines::Reader::new(Log::new(source)));
    let (mut number, mut newer) = (0, None);
    let mut has_snitch_lines = false;
    let was_cut = source.for_each_line(|line| {
        number += 1;
        (ours.log.line, theirs.log.line) = (number, number);
        // A terminal's log may end its lines with a carriage return alone.
        for line in line.split('\r').filter(|it| !it.is_empty()).map(plain) {
            newer = newer.or(report::newer_version(&line).map(|it| (number, it)));
            has_snitch_lines |= block_edge(&line).is_some();
            if !ours.read(&line) {
                lines::Line::of(&line).into_iter().for_each(|it| theirs.read(it, &mut ours));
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
    if has_samples(&own) && (has_samples(&other) || has_snitch_lines) {
        let finding = Finding::new(
            Code::UnknownRecords,
            "The log has Deeploy's counts beside our probes'. Only ours are read, and they include Deeploy's printing.",
        );
        findings.push(finding.in_file(source.path()));
    }
    if has_snitch_lines && !has_samples(&own) && has_samples(&other) {
        let message = "The log has Snitch's blocks too, but they start too far into it to be read.";
        findings.push(
            Finding::new(Code::UnknownRecords, message).in_file(source.path()).remedy("Remove the output before them."),
        );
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
