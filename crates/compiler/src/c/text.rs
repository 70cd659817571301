//! C as text. Whatever comes from the user's file is made safe here, as a name or as a string.

use rustc_hash::FxHashSet;
use tilescope_ir::names::in_source;
use tilescope_model::SourcePlace;

pub(super) fn string(text: &str) -> String {
    let is_plain = |it: u8| it == b' ' || it.is_ascii_graphic() && !b"\"\\?".contains(&it);
    format!(
        "\"{}\"",
        String::from_iter(text.bytes().map(|it| if is_plain(it) {
            char::from(it).into()
        } else {
            format!("\\{it:03o}")
        }))
    )
}

/// Different names stay different.
pub(crate) fn ascii(name: &str) -> String {
    name.chars()
        .map(|it| if it.is_ascii_alphanumeric() || it == '_' { it.into() } else { format!("u{:04X}", it as u32) })
        .collect()
}

/// Lines, and the names that they declare.
#[derive(Default)]
pub(super) struct Text {
    pub lines: String,
    pub depth: usize,
    pub source: Option<SourcePlace>,
    taken: FxHashSet<String>,
}

impl Text {
    /// It ends in a number, which keeps it apart from C's words and from the runtime's.
    pub fn name(&mut self, wanted: &str) -> String {
        let stem = ascii(in_source(wanted));
        let stem = if stem.starts_with(|it: char| it.is_ascii_lowercase()) { stem } else { format!("v{stem}") };
        (1..).map(|it| format!("{stem}_{it}")).find(|it| self.taken.insert(it.clone())).unwrap_or_default()
    }

    pub fn line(&mut self, code: impl AsRef<str>) {
        self.lines += &format!("{}{}\n", "  ".repeat(self.depth), code.as_ref());
    }

    /// A line that does the work of the statement at hand.
    pub fn work(&mut self, code: impl AsRef<str>) {
        if let Some(source) = &self.source {
            self.lines += &format!("#line {} {}\n", source.line.max(1), string(&source.file));
        }
        self.line(code);
    }
}
