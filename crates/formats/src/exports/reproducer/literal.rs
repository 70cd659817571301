//! JSON as Python literals.

use tilescope_model::{Value, Values};

/// Only printable ASCII stays as it is, so that nothing can disguise the script to its reader.
pub(super) fn string(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// From a key as it stood between its quotes.
pub(super) fn key(raw: &str) -> String {
    string(&serde_json::from_str::<String>(&format!("\"{raw}\"")).unwrap_or_default())
}

/// Numbers keep their digits, so that they come back bit for bit.
pub(super) fn of(values: &Values, value: Value) -> String {
    let (json, mut python) = (values.json(value), String::new());
    let mut rest = &json[..];
    while let Some(first) = rest.chars().next() {
        let (text, length) = match first {
            '"' => {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<&serde_json::value::RawValue>();
                let raw = strings.next().and_then(Result::ok).map_or(rest, |raw| raw.get());
                (string(&serde_json::from_str::<String>(raw).unwrap_or_default()), raw.len())
            }
            _ if rest.starts_with("true") => ("True".into(), 4),
            _ if rest.starts_with("false") => ("False".into(), 5),
            _ if rest.starts_with("null") => ("None".into(), 4),
            ',' | ':' => (format!("{first} "), 1),
            '0'..='9' | '-' | '+' | '.' | 'e' | 'E' | '[' | ']' | '{' | '}' => (first.into(), 1),
            _ => (String::new(), first.len_utf8()),
        };
        python += &text;
        rest = &rest[length..];
    }
    python
}

pub(super) fn table(name: &str, entries: impl Iterator<Item = (String, String)>) -> String {
    let lines: String = entries.map(|(key, value)| format!("    {key}: {value},\n")).collect();
    if lines.is_empty() { format!("{name} = {{}}") } else { format!("{name} = {{\n{lines}}}") }
}
