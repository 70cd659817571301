//! Findings, each with its line of the source and the part of it that is at fault.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use tilescope_ir::Lines;
use tilescope_model::{Code, Excerpt, Finding};

use super::modules::Loaded;

/// A finding without its place.
#[derive(Debug)]
pub(super) struct Mistake {
    code: Code,
    message: String,
    remedy: Option<String>,
    /// Text to look for in the statement.
    culprit: String,
}

impl Mistake {
    pub fn new(code: Code, message: impl Into<String>) -> Mistake {
        Mistake { code, message: message.into(), remedy: None, culprit: String::new() }
    }

    pub fn fix(self, remedy: impl Into<String>) -> Mistake {
        Mistake { remedy: Some(remedy.into()), ..self }
    }

    /// Unless it is about something already.
    pub fn about(self, culprit: impl ToString) -> Mistake {
        Mistake { culprit: if self.culprit.is_empty() { culprit.to_string() } else { self.culprit }, ..self }
    }

    pub fn suggesting<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Mistake {
        let distances =
            known.into_iter().map(|it| (strsim::osa_distance(&wrong.to_lowercase(), &it.to_lowercase()), it));
        match distances.filter(|it| it.0 <= wrong.len() / 3 && it.1 != wrong).min() {
            Some((_, nearest)) => self.fix(format!("Did you mean `{nearest}`?")),
            None => self,
        }
    }
}

#[derive(Default)]
pub(super) struct Report {
    pub findings: Vec<Finding>,
    files: BTreeMap<usize, Rc<Loaded>>,
}

/// Where `word` stands on its own, in bytes.
fn find_word(line: &str, word: &str) -> Option<usize> {
    let is_part = |it: char| it.is_alphanumeric() || it == '_';
    let stands_alone = |&at: &usize| {
        !(word.starts_with(is_part) && line[..at].ends_with(is_part)
            || word.ends_with(is_part) && line[at + word.len()..].starts_with(is_part))
    };
    line.match_indices(word).map(|it| it.0).find(stands_alone).filter(|_| !word.is_empty())
}

impl Report {
    pub fn remember(&mut self, file: &Rc<Loaded>) {
        self.files.entry(file.number).or_insert_with(|| file.clone());
    }

    pub fn at_line(&mut self, file: &Rc<Loaded>, line: u32, mistake: Mistake) {
        self.remember(file);
        self.add(&file.path, Lines { first: line, last: line }, mistake);
    }

    /// One line has one finding of each kind, however often its function is called.
    pub fn add(&mut self, path: &str, lines: Lines, Mistake { code, message, remedy, culprit }: Mistake) {
        let has_line =
            |text: &&str| text.lines().nth(lines.first.saturating_sub(1) as usize).is_some_and(|it| !it.is_empty());
        let text = self.files.values().filter(|it| &*it.path == path).map(|it| &it.text[..]).find(has_line);
        let text = text.unwrap_or_default();
        let own =
            || text.lines().zip(1..).skip(lines.first.saturating_sub(1) as usize).take_while(|it| it.1 <= lines.last);
        let culprit = [&culprit[..], culprit.trim_start_matches("pl.")].into_iter();
        let found = culprit.into_iter().find_map(|word| {
            own().find_map(|(text, line)| find_word(text, word).map(|at| (text, line, at..at + word.len())))
        });
        let whole = || {
            own().next().map(|(text, line)| {
                (
                    text,
                    line,
                    text.len() - text.trim_start().len()
                        ..text.trim_end().len().max(text.len() - text.trim_start().len()),
                )
            })
        };
        let found = found.or_else(whole);
        let line = found.as_ref().map_or(lines.first, |it| it.1);
        let excerpt = found.map(|(text, _, part)| {
            Excerpt {
                text: text.into(),
                start: text[..part.start].chars().count(),
                end: text[..part.end].chars().count(),
            }
            .into()
        });
        let finding = Finding { remedy, excerpt, ..Finding::new(code, message).at(Path::new(path), Some(line.into())) };
        let is_repeat = |it: &Finding| {
            (it.code, &it.location) == (code, &finding.location)
                && (it.excerpt == finding.excerpt || code.severity() != tilescope_model::Severity::Error)
        };
        if !self.findings.iter().any(is_repeat) {
            self.findings.push(finding);
        }
    }
}
