//! The logs of Deeploy's `SnitchProfileExecutionBlockPass`, which has a simulator print the counter at each end of a block.

mod runs;

use tilescope_model::{CycleProfile, Finding};

use crate::cycle_log::{Log, RunLine, has_line, plain};
use crate::producer::{Content, FileKind, Producer, Role};
use crate::{Result, Source};
use runs::{BlockEdge, Runs};

const MARK: &str = " block at cycle";

pub struct Snitch;

static SNITCH_LOG: FileKind = FileKind {
    id: "cycle-log",
    noun: "cycle log",
    content: Content::Text(|sample| has_line(sample.log_text(), MARK, |line| block_edge(line).is_some())),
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

/// `Start of NAME block at cycle 123`, or `End of …`, after any prefix.
fn block_edge(line: &str) -> Option<BlockEdge<'_>> {
    let (head, count) = line.rsplit_once(MARK)?;
    // The counter has 32 bits, and is printed as if it had a sign.
    let counter = count.trim().parse::<i32>().ok()?.cast_unsigned();
    let (head, name) = head.rsplit_once(" of ")?;
    let is_start = head.ends_with("Start");
    (is_start || head.ends_with("End")).then_some(BlockEdge { is_start, name, counter })
}

fn read(source: &Source, findings: &mut Vec<Finding>) -> Result<CycleProfile> {
    let mut runs = Runs::new(Log::new(source));
    let was_cut = source.for_each_line(|line| {
        runs.log.line += 1;
        // A terminal's log may end its lines with a carriage return alone.
        for line in line.split('\r').map(plain) {
            if let Some(edge) = block_edge(&line) {
                runs.add_edge(edge);
            } else if let Some(of_run) = RunLine::of(&line) {
                runs.add_run_line(of_run);
            } else if line.contains(MARK) && !line.contains("printf") {
                runs.log.note_damage();
            }
        }
    })?;
    let (mut log, is_cut) = runs.finish();
    if log.profile.runs.iter().all(|run| run.samples.is_empty()) {
        return Err(source.error("it has no block with both a `Start of` and an `End of` line"));
    }
    log.label_blocks();
    findings.extend(log.findings(is_cut || was_cut));
    Ok(log.profile)
}
