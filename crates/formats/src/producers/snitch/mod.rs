//! The logs of Deeploy's `SnitchProfileExecutionBlockPass`, which has a simulator print the counter at each end of a block.

mod runs;

use tilescope_model::wording::counted;
use tilescope_model::{Code, CycleProfile, Finding};

use crate::cycle_log::{Log, RunLine, SNITCH_MARK, block_edge};
use crate::log_lines::{has_line, plain};
use crate::producer::{Content, FileKind, Producer, Role};
use crate::{Result, Source};
use runs::Runs;

pub struct Snitch;

static SNITCH_LOG: FileKind = FileKind {
    id: "cycle-log",
    noun: "cycle log",
    content: Content::Text(|sample| has_line(sample.log_text(), SNITCH_MARK, |line| block_edge(line).is_some())),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::CycleLog(read),
};

impl Producer for Snitch {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 1] = [&SNITCH_LOG];
        &KINDS
    }
}

/// The pass prints a space after each count. An editor may have removed them all.
fn has_space_after_count(line: &str) -> bool {
    line.rsplit_once(SNITCH_MARK).is_some_and(|(_, count)| count.trim_start().contains(char::is_whitespace))
}

fn read(source: &Source, findings: &mut Vec<Finding>) -> Result<CycleProfile> {
    let mut runs = Runs::new(Log::new(source));
    let mut counts_end_in_spaces = false;
    let mut is_last_count_cut = false;
    let mut other_counts = 0;
    let was_cut = source.for_each_line_with_ending(|line, has_ending| {
        runs.log.line += 1;
        let line_end = line.rsplit('\r').next();
        // A terminal's log may end its lines with a carriage return alone.
        for raw_line in line.split('\r').filter(|part| !part.is_empty()) {
            if std::mem::take(&mut is_last_count_cut) {
                runs.log.note_damage();
            }
            let line = plain(raw_line);
            if let Some(edge) = block_edge(&line) {
                counts_end_in_spaces |= has_space_after_count(raw_line);
                let is_last_in_file = !has_ending && line_end.is_some_and(|end| std::ptr::eq(end, raw_line));
                is_last_count_cut = (counts_end_in_spaces || is_last_in_file) && !has_space_after_count(raw_line);
                if !is_last_count_cut {
                    runs.add_edge(edge);
                }
            } else if let Some(of_run) = RunLine::of(&line) {
                runs.add_run_line(of_run);
            } else if line.contains(SNITCH_MARK) && !line.contains("printf") {
                runs.log.note_damage();
            } else if super::deeploy::is_count_line(&line) {
                other_counts += 1;
            }
        }
    })?;

    let (mut log, is_cut) = runs.finish(was_cut || is_last_count_cut);
    if log.profile.runs.iter().all(|run| run.samples.is_empty()) {
        return Err(source.error("it has no block with both a whole `Start of` and a whole `End of` line"));
    }
    if other_counts > 0 {
        let lines = counted(other_counts, "line");
        let message = format!(
            "Only Snitch's blocks are read, and not the {lines} with other counts. The blocks include their printing."
        );
        findings.push(Finding::new(Code::UnknownRecords, message).in_file(source.path()).counting(other_counts));
    }
    log.label_blocks();
    findings.extend(log.findings(is_cut));
    Ok(log.profile)
}
