//! Takes source text and folders out of queries and answers: `/home/ada/secret/kernel.py:7` becomes `…1/kernel.py:7`.
//!
//! Each folder keeps one number, so that paths which differed still do, and what referred to a file still finds it.

use aho_corasick::{AhoCorasick, Anchored, Input, MatchKind, StartKind};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

/// Fields that quote source, or that may: such as a stack frame's line, or what a script printed.
const QUOTING: [&str; 6] = ["loc", "excerpt", "source_lines", "traceback", "logs", "loop_schedules"];
const ENDS_PATH: [char; 12] = ['"', '\'', '`', ':', ',', ';', '(', ')', '<', '>', '\n', '\t'];

pub(super) struct Redaction {
    /// Only knowing a path tells where it ends if it has commas or brackets, or that it is one if it is relative.
    known: AhoCorasick,
    folders: FxHashMap<String, usize>,
}

fn is_separator(letter: char) -> bool {
    matches!(letter, '/' | '\\')
}

/// The length of the folders of the path that `text` starts with, if it starts with one.
fn folders_in(text: &str) -> Option<usize> {
    text.strip_prefix("~/.triton/").is_none().then_some(())?;
    let drive = text.get(1..3).filter(|it| text.as_bytes()[0].is_ascii_alphabetic() && [":\\", ":/"].contains(it));
    let root = drive.map(|_| 3).or(["/", "~/", "../"].iter().find(|it| text.starts_with(**it)).map(|it| it.len()))?;
    let rest = text[root..].split(ENDS_PATH).next().filter(|it| !it.starts_with([' ', '/', '*']))?;
    // A folder's name may have spaces, so the path goes on until a word that is a file's name or starts another path.
    let (mut length, mut last_separator) = (0, None);
    for word in rest.split_inclusive(' ').take_while(|word| !word.starts_with('/')) {
        last_separator = word.rfind(is_separator).map(|at| length + at).or(last_separator);
        length += word.len();
        if word.rsplit(is_separator).next().is_some_and(|name| name.contains('.')) {
            break;
        }
    }
    Some(root + last_separator?)
}

impl Redaction {
    pub fn new(paths: &[String]) -> Result<Redaction, aho_corasick::BuildError> {
        let mut known = FxHashSet::default();
        for path in paths.iter().map(|it| it.trim_end_matches(is_separator)) {
            let is_absolute = path.starts_with(is_separator) || path.get(1..2) == Some(":");
            known.insert(path);
            known.extend(path.match_indices(is_separator).filter(|_| is_absolute).map(|(at, _)| &path[..at]));
        }
        known.retain(|it| it.rfind(is_separator).is_some_and(|at| at > 0));
        let mut builder = AhoCorasick::builder();
        let known = builder.match_kind(MatchKind::LeftmostLongest).start_kind(StartKind::Anchored).build(known)?;
        Ok(Redaction { known, folders: FxHashMap::default() })
    }

    /// As [`folders_in`], for a text that starts with a known path.
    fn known_folders_in(&self, text: &str) -> Option<usize> {
        let (known, rest) = text.split_at(self.known.find(Input::new(text).anchored(Anchored::Yes))?.end());
        match rest.starts_with(is_separator) {
            true => Some(known.len() + folders_in(rest).unwrap_or(0)),
            false => known.rfind(is_separator),
        }
    }

    /// Returns whether any text changed.
    pub fn apply(&mut self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => self.shortened(text).map(|short| *text = short).is_some(),
            Value::Array(items) => items.iter_mut().fold(false, |changed, item| self.apply(item) | changed),
            Value::Object(fields) => {
                let mut changed = false;
                for (key, field) in fields.iter_mut() {
                    if QUOTING.contains(&key.as_str()) {
                        *field = if field.is_array() { Value::Array(Vec::new()) } else { Value::Null };
                    }
                    changed |= self.apply(field);
                }
                // A diff's marks are positions in the text as it was.
                if changed {
                    fields.shift_remove("marks");
                }
                changed
            }
            _ => false,
        }
    }

    fn shortened(&mut self, text: &str) -> Option<String> {
        text.contains(is_separator).then_some(())?;
        let (mut short, mut copied, mut before) = (String::new(), 0, ' ');
        for (at, letter) in text.char_indices() {
            let may_start = at >= copied && (before.is_whitespace() || "\"'`([{<=,;@:".contains(before));
            let is_start = may_start || (at >= copied && text[..at].ends_with("file://"));
            let folders = || self.known_folders_in(&text[at..]).max(folders_in(&text[at..]));
            if let Some(length) = is_start.then(folders).flatten() {
                let next = self.folders.len() + 1;
                let number = *self.folders.entry(text[at..at + length].into()).or_insert(next);
                short += &format!("{}…{number}", &text[copied..at]);
                copied = at + length;
            }
            before = letter;
        }
        (copied > 0).then(|| short + &text[copied..])
    }
}
