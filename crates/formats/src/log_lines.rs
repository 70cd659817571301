//! Finds a producer's lines in a log that holds any other output too.

use std::borrow::Cow;

/// A longer line is no producer's.
const MAX_LINE_BYTES: usize = 1000;
/// Of one mark, in a file that may be no such log.
const MAX_LINES_TRIED: usize = 1000;

/// Without colours and the other escape sequences of a terminal.
pub(crate) fn without_escapes(line: &str) -> Cow<'_, str> {
    let Some((first, rest)) = line.split_once('\x1B') else { return line.into() };
    let mut text = first.to_owned();
    for part in rest.split('\x1B') {
        text += match part.strip_prefix('[') {
            // A letter ends the sequence.
            Some(sequence) => sequence.split_once(|it: char| it.is_ascii_alphabetic()).map_or("", |(_, after)| after),
            None => part,
        };
    }
    text.into()
}

/// Without escape sequences, and with the spaces that a web page had kept from breaking.
pub(crate) fn plain(line: &str) -> String {
    without_escapes(line).trim_end().replace('\u{A0}', " ")
}

/// The first lines of `text` that hold `mark`.
pub(crate) fn lines_with<'a>(text: &'a [u8], mark: &'a str) -> impl Iterator<Item = &'a [u8]> {
    memchr::memmem::find_iter(text, mark).take(MAX_LINES_TRIED).map(|at| {
        let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |before| before + 1);
        let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |after| at + after);
        &text[start..end]
    })
}

/// Whether `text` has a line that holds `mark` and passes `is_wanted`.
pub(crate) fn has_line(text: &[u8], mark: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    lines_with(text, mark).any(|line| line.len() < MAX_LINE_BYTES && is_wanted(&plain(&String::from_utf8_lossy(line))))
}
