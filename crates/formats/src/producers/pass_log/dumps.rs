//! Cuts a log into dumps, and sets aside whatever else was written to the same stream.

use crate::log_lines::without_escapes;
use tilescope_model::{Document, LineId, Texts};

use super::banner::{Banner, Dialect, Moment, banner_and_rest};
use crate::{Error, Result, Source};

const CRASH_MARKS: [&str; 3] = ["PLEASE submit a bug report", "Stack dump:", "LLVM ERROR:"];
/// Of the lines between dumps. A whole build's output may be there.
const MAX_OTHER_LINES: usize = 100_000;
/// Nothing marks the end of a crash's report, so the rest of a build's output may follow it.
const LONGEST_CRASH: usize = 1 << 20;

pub(super) struct Dump {
    pub banner: Banner,
    pub line: u64,
    pub text: Option<Document>,
    /// The other side, where the log is a diff.
    pub old_text: Option<Document>,
    pub is_cut_off: bool,
}

#[derive(Default)]
pub(super) struct Log {
    pub dumps: Vec<Dump>,
    pub other_lines: Vec<(u64, String)>,
    pub crash: Option<String>,
    pub is_cut_off: bool,
}

struct Cutter<'a> {
    log: Log,
    texts: &'a mut Texts,
    number: u64,
    /// The lines of the last dump so far.
    lines: Vec<LineId>,
    /// An indented line belongs to whatever the line before it belongs to.
    is_in_other_text: bool,
    /// The diff form is only ever printed with `-print-changed`.
    has_start: bool,
    /// The bytes and lines that are held since the last banner.
    held: (u64, u64),
}

pub(super) fn read(source: &Source, texts: &mut Texts) -> Result<Log> {
    let (log, lines) = Default::default();
    let mut cutter = Cutter { log, texts, number: 0, lines, is_in_other_text: true, has_start: false, held: (0, 0) };
    let was_cut_off = source.try_for_each_line(|line| {
        // `-print-changed=cdiff` colours its lines, even in a file.
        cutter.take(&without_escapes(line));
        source.limits().check_text(cutter.held.0, cutter.held.1).map_err(|cause| Error {
            place: cutter.log.dumps.last().map(|dump| (dump.line, 1)),
            ..source.error(format!("one dump is {cause}"))
        })
    })?;
    let stops_short = cutter.stops_short();
    cutter.end_dump();
    let mut log = cutter.log;
    if let Some(last) = log.dumps.last_mut().filter(|_| stops_short) {
        (last.text, last.old_text, last.is_cut_off) = (None, None, true);
    }
    log.is_cut_off = was_cut_off || stops_short;
    Ok(log)
}

impl Cutter<'_> {
    fn take(&mut self, line: &str) {
        let (start, glued) = banner_and_rest(line);
        self.number += 1;
        if let Some(banner) = Banner::parse(start) {
            self.end_dump();
            // A build goes on after one file's crash.
            self.log.other_lines.extend(self.log.crash.take().map(|report| (self.number, report)));
            self.has_start |= banner.moment == Moment::Start;
            (self.is_in_other_text, self.held) = (false, (0, 0));
            self.log.dumps.push(Dump { banner, line: self.number, text: None, old_text: None, is_cut_off: false });
            return self.take_text(glued);
        }
        self.take_text(line);
    }

    fn take_text(&mut self, line: &str) {
        let banner = self.log.dumps.last().map(|dump| &dump.banner);
        let line = banner.map_or(line, |banner| banner.strip_prefix_from(line));
        if self.log.crash.is_some() || CRASH_MARKS.iter().any(|mark| line.starts_with(mark)) || is_assertion(line) {
            let report = self.log.crash.get_or_insert_default();
            if report.len() < LONGEST_CRASH {
                report.extend([line, "\n"]);
            }
            return;
        }
        let is_machine_code =
            self.lines.first().is_some_and(|&first| self.texts.line(first).starts_with("# Machine code"));
        if !line.is_empty() && !line.starts_with([' ', '\t']) {
            let has_ended =
                || self.lines.iter().rev().take(3).any(|&it| self.texts.line(it).starts_with("# End machine"));
            let is_ir = |dialect| if is_machine_code { !has_ended() } else { is_ir(line, dialect) };
            self.is_in_other_text = !banner.is_some_and(|banner| is_ir(banner.dialect));
        }
        if line.starts_with(" Running pass ")
            || line == "Printing <null> Function"
            || (line.is_empty() && (self.lines.is_empty() || self.is_in_other_text))
        {
            return;
        }
        match self.is_in_other_text {
            true if self.log.other_lines.len() < MAX_OTHER_LINES => {
                self.log.other_lines.push((self.number, line.into()))
            }
            true => {}
            false => {
                self.held = (self.held.0 + line.len() as u64 + 1, self.held.1 + 1);
                self.lines.push(self.texts.add_line(line))
            }
        }
    }

    fn stops_short(&self) -> bool {
        let Some(Dump { banner, .. }) = self.log.dumps.last() else { return false };
        let lines = || self.lines.iter().map(|&line| self.texts.line(line));
        let count = |marks: &[&str]| {
            lines().map(|line| marks.iter().map(|it| line.matches(it).count()).sum::<usize>()).sum::<usize>()
        };
        let is_missing =
            self.lines.is_empty() && banner.mark.is_none() && banner.moment != Moment::Aside && !self.has_start;
        is_missing || count(&["{", "# Machine code"]) > count(&["}", "# End machine code"])
    }

    fn end_dump(&mut self) {
        let mut lines = std::mem::take(&mut self.lines);
        let Some(dump) = self.log.dumps.last_mut() else { return };
        while lines.pop_if(|last| self.texts.line(*last).trim().is_empty()).is_some() {}
        let language = dump.banner.dialect.language();
        let is_marked =
            |line: &str| line.is_empty() || line.starts_with([' ', '+', '-']) || line.starts_with("*** IR for");
        if lines.is_empty() {
            return;
        }
        if dump.banner.dialect == Dialect::Mlir || !lines.iter().all(|&line| is_marked(self.texts.line(line))) {
            dump.text = Some(self.texts.add_lines(lines, language));
            return;
        }
        let side = |other_mark: char| {
            let own = lines.iter().map(|&line| self.texts.line(line)).filter(|line| !line.starts_with(other_mark));
            let unmarked = own.map(|line| {
                line.strip_prefix("*** ").map_or(line.get(1..).unwrap_or_default().into(), |it| format!("; *** {it}"))
            });
            unmarked.map(|line: String| line + "\n").collect::<String>()
        };
        [dump.old_text, dump.text] = [side('+'), side('-')].map(|text| Some(self.texts.add(&text, language)));
    }
}

fn is_assertion(line: &str) -> bool {
    line.ends_with("' failed.") && line.contains("Assertion `")
}

/// Whether a line that is not indented can be IR.
fn is_ir(line: &str, dialect: Dialect) -> bool {
    let word = line.split(' ').next().unwrap_or_default();
    let is_name = |text: &str| text.chars().all(|it| it.is_alphanumeric() || "._-$".contains(it));
    match dialect {
        Dialect::Llvm => {
            let is_label = word.strip_suffix(':').is_some_and(is_name)
                && line[word.len()..].trim_start().chars().next().is_none_or(|it| it == ';');
            let is_diff = line.starts_with(['+', '-']) && is_ir_after_mark(&line[1..]);
            let keywords = ["define", "declare", "attributes", "source_filename", "target", "module", "uselistorder"];
            line.starts_with([';', '@', '%', '!', '$', '}', '^', '"'])
                || line.starts_with("# Machine code")
                || line.starts_with("*** IR for")
                || keywords.contains(&word)
                || is_label
                || is_diff
        }
        Dialect::Mlir => {
            let is_operation = (word == "module" || word.contains('.')) && is_name(word) && line.contains(['{', '@']);
            line.starts_with(['#', '!', '}', '^', '"', '%'])
                || line.starts_with("{-#")
                || line.starts_with("//")
                || is_operation
        }
    }
}

fn is_ir_after_mark(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with("  ") || (!rest.starts_with(['+', '-']) && is_ir(rest, Dialect::Llvm))
}
