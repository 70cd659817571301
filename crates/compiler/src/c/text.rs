//! C as text. Whatever comes from the user's file is made safe here, as a name or as a string.

use std::fmt::Display;
use tilescope_probes::c_string;

use rustc_hash::FxHashMap;
use tilescope_model::SourcePlace;
use tilescope_syntax::names::in_source;

/// Different names stay different.
pub(super) fn ascii(name: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    name.chars()
        .map(|letter| if is_plain(letter) { letter.into() } else { format!("u{:04X}", letter as u32) })
        .collect()
}

pub(super) fn listed<Item: Display>(items: impl IntoIterator<Item = Item>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

pub(super) fn integer(value: i64) -> String {
    if value == i64::MIN { "INT64_MIN".into() } else { value.to_string() }
}

pub(super) fn real(value: f64) -> String {
    match value {
        f64::INFINITY => "INFINITY".into(),
        f64::NEG_INFINITY => "-INFINITY".into(),
        _ if value.is_nan() => "NAN".into(),
        _ => format!("{value:?}"),
    }
}

/// In brackets, unless it is a name, a number or a call.
pub(super) fn operand(code: &str) -> String {
    let mut depth = 0;
    let mut is_loose = code.starts_with(['-', '!', '~']);
    for letter in code.chars() {
        depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        is_loose |= depth == 0 && letter == ' ';
    }
    if is_loose { format!("({code})") } else { code.into() }
}

/// Lines, and the names that they declare.
#[derive(Default)]
pub(super) struct Text {
    pub lines: String,
    pub depth: usize,
    pub source: Option<SourcePlace>,
    /// By stem, how many names have it.
    stems: FxHashMap<String, usize>,
    /// By variable, its type as it stands before the name.
    c_types: FxHashMap<String, String>,
}

impl Text {
    /// It ends in a number, which keeps it apart from C's words and from the runtime's.
    pub fn name(&mut self, wanted: &str) -> String {
        let stem = ascii(in_source(wanted));
        let stem = if stem.starts_with(|letter: char| letter.is_ascii_lowercase()) { stem } else { format!("v{stem}") };
        let count = self.stems.entry(stem.clone()).or_default();
        *count += 1;
        format!("{stem}_{count}")
    }

    /// A name for a variable that an outlined loop can be given.
    pub fn variable(&mut self, c_type: &str, wanted: &str) -> String {
        let name = self.name(wanted);
        self.c_types.insert(name.clone(), c_type.into());
        name
    }

    pub fn type_of(&self, variable: &str) -> Option<&str> {
        self.c_types.get(variable).map(String::as_str)
    }

    pub fn line(&mut self, code: impl AsRef<str>) {
        self.lines += &format!("{}{}\n", "  ".repeat(self.depth), code.as_ref());
    }

    /// A line that does the work of the instruction at hand.
    pub fn work(&mut self, code: impl AsRef<str>) {
        if let Some(source) = &self.source {
            self.lines += &format!("#line {} {}\n", source.line.max(1), c_string(&source.file));
        }
        self.line(code);
    }

    pub fn open(&mut self, heading: impl AsRef<str>) {
        self.work(format!("{} {{", heading.as_ref()).trim_start());
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }
}
