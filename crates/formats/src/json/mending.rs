//! Rewrites what profilers and Python's `json` write but JSON forbids.
//!
//! ```text
//! {"loss": NaN, "rate": inf, "group": , "file": "proj\model.py"}
//! {"loss": "NaN", "rate": "inf", "group": null, "file": "proj\\model.py"}
//! ```

const BARE_WORDS: [&str; 8] = ["NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf", "N/A"];

pub(super) fn mend(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut mended = String::with_capacity(text.len());
    let mut rest = &*text;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        if next == '"' {
            length = string_length(rest);
            mend_string(&rest[..length], &mut mended);
        } else if let Some(word) = BARE_WORDS.into_iter().find(|word| rest.starts_with(word)) {
            length = word.len();
            mended.extend(["\"", word, "\""]);
        } else if next == ':' && rest[1..].trim_ascii_start().starts_with([',', '}']) {
            mended += ":null";
        } else {
            mended.push(next);
        }
        rest = &rest[length..];
    }
    mended
}

/// The length of the string that `text` starts with, including its quotes.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return at + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}

fn mend_string(string: &str, mended: &mut String) {
    // One bad escape shows that the writer escaped nothing, so `\n` in the same string is a backslash and a letter.
    let is_literal = has_invalid_escape(string);
    for (at, character) in string.char_indices() {
        let escapes_inner_quote = string[at..].starts_with("\\\"") && at + 2 < string.len();
        match character {
            '\\' if is_literal && !escapes_inner_quote => *mended += "\\\\",
            // A line break in a string is far more often a lost quote.
            ..' ' if character != '\n' => *mended += &format!("\\u{:04x}", character as u32),
            _ => mended.push(character),
        }
    }
}

fn has_invalid_escape(string: &str) -> bool {
    let mut bytes = string.bytes();
    while bytes.any(|byte| byte == b'\\') {
        let is_valid = match bytes.next() {
            Some(b'u') => bytes.by_ref().take(4).all(|digit| digit.is_ascii_hexdigit()),
            Some(letter) => b"\"\\/bfnrt".contains(&letter),
            None => true,
        };
        if !is_valid {
            return true;
        }
    }
    false
}
