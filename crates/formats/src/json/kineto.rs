//! Finds the parts of an event that Kineto, which writes PyTorch's traces, does not escape.
//!
//! The name of a Python frame, and an argument such as `CallFrom`, can hold source text with quotes, brackets and line
//! breaks. Only Kineto's fixed layout tells where they end:
//!
//! ```text
//!   {
//!     "ph": "X", "cat": "python_function", "name": "load("a", "b")(1): <module>", "pid": 7, "tid": 7,
//!     "ts": 10, "dur": 9,
//!     "args": {
//!       "CallFrom": "load("a", "b"):1"
//!     }
//!   }
//! ```

use std::ops::Range;

use memchr::memmem;
use serde_json::{Value, json};

use super::mending::mend;

/// Offsets into a complete event.
pub(super) struct Unescaped {
    /// Between its quotes.
    pub name: Range<usize>,
    /// Between their braces.
    pub arguments: Option<Range<usize>>,
}

impl Unescaped {
    /// `text` starts with the event, and may go on after it.
    pub fn find(text: &[u8]) -> Option<Unescaped> {
        let category = after(after(after(text, "{")?, r#""ph": "X","#)?, r#""cat": ""#)?;
        let after_category = after(&category[memchr::memchr(b'"', category)?..], "\",")?;
        let name_start = text.len() - after(after_category, r#""name": ""#)?.len();
        let next_event = memmem::find(&text[name_start..], br#""ph":"#).map_or(text.len(), |at| name_start + at);
        let text = &text[..next_event];
        let name_length = memmem::find_iter(&text[name_start..], "\",")
            .find(|&at| after(&text[name_start + at + 2..], r#""pid": "#).is_some())?;
        let name = name_start..name_start + name_length;
        // With the keys in another order, the text up to `pid` is more than the name.
        if memmem::find(&text[name.clone()], br#""ts":"#).is_some() {
            return None;
        }
        Some(Unescaped { arguments: find_arguments(text, name.end), name })
    }
}

/// What follows `start`, which may come after white space.
fn after<'a>(text: &'a [u8], start: &str) -> Option<&'a [u8]> {
    text.trim_ascii_start().strip_prefix(start.as_bytes())
}

fn find_arguments(event: &[u8], from: usize) -> Option<Range<usize>> {
    let opening = r#""args": {"#;
    let start = from + memmem::find(&event[from..], opening.as_bytes())? + opening.len();
    let endings = ["\n    }\n  }", "\r\n    }\r\n  }"];
    let length = endings.iter().find_map(|ending| memmem::find(&event[start..], ending.as_bytes()))?;
    Some(start..start + length)
}

/// Like [`mend`], but takes an event's name literally if it is not JSON, and keeps such arguments as one text.
pub(super) fn mend_event(event: &[u8]) -> Option<String> {
    let Unescaped { name, arguments } = Unescaped::find(event)?;
    let mut mended = mend(&event[..name.start - 1]);
    let name_value = parsed(&event[name.start - 1..name.end + 1]);
    mended += &name_value.unwrap_or_else(|| String::from_utf8_lossy(&event[name.clone()]).into()).to_string();
    let Some(arguments) = arguments else { return Some(mended + &mend(&event[name.end + 1..])) };
    // Whatever follows the two closing braces is not this event's, and must not be lost with them.
    if event[arguments.end..].iter().filter(|byte| !byte.is_ascii_whitespace()).count() > 2 {
        return None;
    }
    let head = &event[name.end + 1..arguments.start - 1];
    let object = [b"{", &event[arguments.clone()], b"}"].concat();
    let as_text = || json!({ "arguments": String::from_utf8_lossy(event[arguments].trim_ascii()) });
    Some(format!("{mended}{}{}}}", mend(head), parsed(&object).unwrap_or_else(as_text)))
}

fn parsed(text: &[u8]) -> Option<Value> {
    serde_json::from_str(&mend(text)).ok()
}
