//! Finds a producer's lines in a log that holds any other output too.

/// A longer line is no producer's.
const MAX_LINE_BYTES: usize = 1000;
/// Of one mark, in a file that may be no such log.
const MAX_LINES_TRIED: usize = 1000;

/// Without colours and other escape sequences, and with the spaces that a web page had kept from breaking.
pub(crate) fn plain(line: &str) -> String {
    let mut parts = line.split('\x1B');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|it| {
        it.strip_prefix('[')
            .map_or(it, |it| it.trim_start_matches(|it: char| !it.is_ascii_alphabetic()).get(1..).unwrap_or_default())
    });
    [first].into_iter().chain(rest).collect::<String>().trim_end().replace('\u{A0}', " ")
}

/// Whether `text` has a line that holds `mark` and passes `is_wanted`.
pub(crate) fn has_line(text: &[u8], mark: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    memchr::memmem::find_iter(text, mark).take(MAX_LINES_TRIED).any(|at| {
        let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |before| before + 1);
        let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |after| at + after);
        end - start < MAX_LINE_BYTES && is_wanted(&plain(&String::from_utf8_lossy(&text[start..end])))
    })
}
