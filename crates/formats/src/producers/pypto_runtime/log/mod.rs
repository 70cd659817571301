//! The output of a script that ran on PyPTO's runtime. Its lines lie among any others, behind any prefix.

mod benchmarks;
mod failures;
mod spans;

use tilescope_model::device::RuntimeLog;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding};

use crate::log_lines::{has_line, plain};
use crate::producer::{RunContent, RunFiles, Sample, Timed};
use crate::{Result, Source, json};
use benchmarks::Benchmarks;
use failures::Failures;
use spans::Spans;
pub(super) use spans::stage_of;

const SPAN_MARK: &str = "[STRACE] v=1 ";

pub(super) fn is_runtime_log(sample: &Sample) -> bool {
    let text = sample.log_text();
    has_line(text, SPAN_MARK, |line| spans_in(line).any(|fields| spans::parse(fields).is_some()))
        || has_line(text, "[CLOCK_ANCHOR] v=1 ", |line| field(line, "mono_ns").is_some())
        || benchmarks::MARKS.iter().any(|mark| has_line(text, mark, benchmarks::is_headline))
        || failures::MARKS.iter().any(|mark| has_line(text, mark, |line| failures::code_in(line).is_some()))
}

/// The value of `key=value` among the words of a line, without the punctuation after it.
pub(super) fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let mut words = line.split([' ', '(', '[']);
    let value = words.find_map(|word| word.strip_prefix(key)?.strip_prefix('='))?;
    Some(value.trim_end_matches([',', ')', ']', ';']))
}

fn number<T: std::str::FromStr>(line: &str, key: &str) -> Option<T> {
    field(line, key)?.parse().ok()
}

pub(super) fn read(files: &RunFiles) -> RunContent {
    let Some(file) = &files.timed else { return RunContent::default() };
    let mut content = RunContent::default();
    match read_log(&file.source, &mut content) {
        Ok(()) => content.used.push(file.path().to_owned()),
        Err(error) => content.errors.push(error),
    }
    content
}

fn read_log(source: &Source, content: &mut RunContent) -> Result<()> {
    let mut spans = Spans::default();
    let mut failures = Failures::default();
    let mut benchmarks = Benchmarks::default();
    let mut number = 0;
    let mut is_last_line_cut = false;
    let was_cut = source.for_each_line_with_ending(|raw_line, has_ending| {
        number += 1;
        let line = plain(raw_line);
        // A number that is cut off still parses, and would be too small.
        if !has_ending && (line.contains(SPAN_MARK) || benchmarks::is_headline(&line)) {
            let is_whole = line.ends_with("clk=dev") || raw_line.ends_with(' ') || benchmarks::is_whole(&line);
            is_last_line_cut = !is_whole;
        }
        if is_last_line_cut {
            return;
        }
        if line.contains(SPAN_MARK) {
            spans.read(&line, number);
        } else if line.contains("[RUN] ") {
            benchmarks.read(&line, number);
        } else {
            failures.read(&line, number);
        }
    })?;

    let is_cut_off = was_cut || is_last_line_cut;
    if is_cut_off {
        content.findings.push(json::cut_off(source));
    }
    let damaged = [&spans.damaged_lines[..], &benchmarks.damaged_lines].concat();
    if let Some(first) = damaged.iter().min() {
        let message = format!("{} with times could not be read.", counted(damaged.len(), "line"));
        let finding = Finding::new(Code::InvalidRecords, message).counting(damaged.len());
        content.findings.push(finding.at(source.path(), Some(*first)).remedy("Other output may have run into them."));
    }
    content.findings.extend(source.change_finding());
    content.timed.extend(spans.trace(source.path()).map(|trace| Timed::Trace(trace.into())));
    content.device.log = Some(RuntimeLog {
        file: source.path().into(),
        failures: failures.finish(),
        invocations: spans.invocations(),
        benchmarks: benchmarks.all,
        is_cut_off,
    });
    Ok(())
}

/// The fields of each span. Two threads may print into one line.
pub(super) fn spans_in(line: &str) -> impl Iterator<Item = &str> {
    line.split(SPAN_MARK).skip(1)
}
