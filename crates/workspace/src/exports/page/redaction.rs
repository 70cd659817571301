//! Takes source text and folders out of queries and answers: `/home/ada/secret/kernel.py:7` becomes `…1/kernel.py:7`.
//!
//! Each folder keeps one number, so that paths which differed still do, and what referred to a file still finds it.

use rustc_hash::FxHashMap;
use serde_json::Value;

/// Fields that quote source, or that may: such as a stack frame's line, or what a script printed.
const QUOTING: [&str; 6] = ["loc", "excerpt", "source_lines", "traceback", "logs", "loop_schedules"];
const ENDS_PATH: [char; 12] = ['"', '\'', '`', ':', ',', ';', '(', ')', '<', '>', '\n', '\t'];

#[derive(Default)]
pub(super) struct Redaction {
    folders: FxHashMap<String, usize>,
}

fn is_separator(letter: char) -> bool {
    matches!(letter, '/' | '\\')
}

/// The length of the folders of the path that `text` starts with, if it starts with one.
fn folders_in(text: &str) -> Option<usize> {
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
            if let Some(length) = is_start.then(|| folders_in(&text[at..])).flatten() {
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
