//! Findings, each with its line of the source and the part of it that is at fault.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tilescope_ir::{Diagnostic, Lines, Span};
use tilescope_model::{Code, Excerpt, Finding, Severity};

use crate::python::File;

pub(crate) struct Findings {
    pub all: Vec<Finding>,
    /// The first is the one that is checked.
    files: Vec<Arc<File>>,
}

/// What one check has found, in order. Several entries are checked at once, and each fills one of these.
#[derive(Default)]
pub(crate) struct Reports(Vec<(Span, Diagnostic)>);

impl Reports {
    pub fn add(&mut self, span: &Span, diagnostic: Diagnostic) {
        self.0.push((span.clone(), diagnostic));
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|(_, diagnostic)| diagnostic.code.severity() == Severity::Error)
    }

    pub fn last_code(&self) -> Option<Code> {
        self.0.last().map(|(_, diagnostic)| diagnostic.code)
    }
}

/// Where `word` stands on its own, in bytes.
fn find_word(line: &str, word: &str) -> Option<Range<usize>> {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone = |place: &Range<usize>| {
        let joins_before = word.starts_with(is_part) && line[..place.start].ends_with(is_part);
        let joins_after = word.ends_with(is_part) && line[place.end..].starts_with(is_part);
        !joins_before && !joins_after
    };
    line.match_indices(word).map(|(start, _)| start..start + word.len()).find(stands_alone).filter(|_| !word.is_empty())
}

impl Findings {
    pub fn new(files: Vec<Arc<File>>) -> Findings {
        Findings { all: Vec::new(), files }
    }

    pub fn has_errors(&self) -> bool {
        self.all.iter().any(|finding| finding.severity == Severity::Error)
    }

    pub fn add_all(&mut self, reports: Reports) {
        for (span, diagnostic) in reports.0 {
            self.add(&span, diagnostic);
        }
    }

    pub fn add_at_line(&mut self, line: u32, diagnostic: Diagnostic) {
        self.add(&Span { lines: Lines { first: line, last: line }, file: None }, diagnostic);
    }

    /// One line has one finding of each kind, however often its function is called. A cause of gaps is said once.
    pub fn add(&mut self, span: &Span, Diagnostic { code, message, remedy, culprit }: Diagnostic) {
        let is_gap = matches!(code, Code::NotChecked | Code::UnsupportedOperation);
        if is_gap && self.all.iter().any(|known| known.message == message) {
            return;
        }
        let path = span.file.clone().unwrap_or_else(|| self.files[0].path.clone());
        let skipped = span.lines.first.saturating_sub(1) as usize;
        let has_line = |text: &&str| text.lines().nth(skipped).is_some_and(|line| !line.is_empty());
        let text = self.files.iter().filter(|file| file.path == path).map(|file| &file.text[..]).find(has_line);
        let lines = Vec::from_iter(text.unwrap_or_default().lines().zip(1..=span.lines.last).skip(skipped));

        let words = [&culprit[..], culprit.trim_start_matches("pl.")];
        let found = words
            .iter()
            .find_map(|word| lines.iter().find_map(|(text, line)| Some((*text, *line, find_word(text, word)?))));
        let whole = |(text, line): &(&'_ str, u32)| {
            let start = text.len() - text.trim_start().len();
            (*line, start..text.trim_end().len().max(start))
        };
        let found = found.or_else(|| lines.first().map(|first| (first.0, whole(first).0, whole(first).1)));
        let line = found.as_ref().map_or(span.lines.first, |(_, line, _)| *line);
        let excerpt = found.map(|(text, _, part)| {
            Excerpt {
                text: text.into(),
                start: text[..part.start].chars().count(),
                end: text[..part.end].chars().count(),
            }
            .into()
        });

        let finding = Finding {
            remedy,
            excerpt: excerpt.map(tilescope_model::Quoted),
            ..Finding::new(code, message).at(Path::new(&*path), Some(line.into()))
        };
        let is_repeat = |known: &Finding| {
            let is_same_part = known.excerpt == finding.excerpt || (code.severity() != Severity::Error && !is_gap);
            (known.code, &known.location) == (code, &finding.location) && is_same_part
        };
        if self.all.iter().any(is_repeat) {
            return;
        }
        // What the device would make of a line does not matter if PyPTO refuses it.
        if finding.severity == Severity::Error {
            self.all.retain(|known| known.code != Code::UndefinedResult || known.location != finding.location);
        }
        self.all.push(finding);
    }
}
