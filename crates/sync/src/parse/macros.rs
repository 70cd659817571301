//! Comments, words and the expansion of macros. Every function here keeps each line at its number.

use rustc_hash::FxHashMap;

use crate::limits::{MAX_FILE_BYTES, MAX_NESTING};

/// An expansion costs about as much as copying this many bytes.
const WORK_PER_EXPANSION: usize = 128;

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word(character)).filter(|word| !word.is_empty())
}

/// Splits off the word that the text starts with, which may be empty.
pub fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_word(character)).unwrap_or(text.len()))
}

/// Also empties strings, so that nothing later takes their content for code.
pub fn without_comments(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text.trim_start_matches('\u{feff}');
    while let Some(start) = rest.find(['/', '"', '\'']) {
        result.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, replacement) = if rest.starts_with("//") {
            (end_of_line_comment(rest), "")
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (comment.find("*/").map_or(rest.len(), |end| end + 4), " ")
        } else if rest.starts_with('"') {
            (end_of_literal(rest), "\"\"")
        } else if rest.starts_with('/') {
            (1, "/")
        } else if result.ends_with(|character: char| character.is_ascii_hexdigit()) {
            // This quote separates the digits of a number.
            (1, "")
        } else {
            (end_of_literal(rest), "' '")
        };
        result.push_str(replacement);
        result.extend(rest[..length].matches('\n'));
        rest = &rest[length..];
    }
    result + rest
}

fn end_of_line_comment(text: &str) -> usize {
    for (end, _) in text.match_indices('\n') {
        if !text[..end].trim_end_matches('\r').ends_with('\\') {
            return end;
        }
    }
    text.len()
}

fn end_of_literal(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() {
        match bytes[at] {
            b'\n' => return at,
            b'\\' => at += 2,
            byte if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

struct Macro {
    parameters: Option<Vec<String>>,
    body: String,
}

#[derive(Default)]
pub struct Macros {
    definitions: FxHashMap<String, Macro>,
    /// How much text the expansions have read and made.
    work: usize,
}

impl Macros {
    /// Takes what follows `#define`.
    pub fn define(&mut self, definition: &str) {
        let (name, rest) = split_word(definition);
        let mut found = Macro { parameters: None, body: rest.trim().to_owned() };
        if let Some((parameters, body)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            let parameters = parameters.replace("...", "__VA_ARGS__");
            found.parameters = Some(words(&parameters).map(str::to_owned).collect());
            found.body = body.trim().to_owned();
        }
        self.definitions.insert(name.to_owned(), found);
    }

    pub fn undefine(&mut self, name: &str) {
        self.definitions.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    /// None if the macros nest too deeply or make too much text.
    pub fn expand(&mut self, text: &str) -> Option<String> {
        self.expand_inside(text, &mut Vec::new())
    }

    fn expand_inside(&mut self, text: &str, open: &mut Vec<String>) -> Option<String> {
        self.work += text.len() + WORK_PER_EXPANSION;
        if open.len() > MAX_NESTING || self.work > 4 * MAX_FILE_BYTES {
            return None;
        }
        let mut result = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(start) = rest.find(is_word) {
            result.push_str(&rest[..start]);
            let (word, after) = split_word(&rest[start..]);
            rest = after;
            let found = self.definitions.get(word).filter(|_| !open.iter().any(|name| name == word));
            let (body, length) = match found {
                Some(Macro { parameters: None, body }) => (body.clone(), 0),
                Some(Macro { parameters: Some(parameters), body }) if rest.trim_start().starts_with('(') => {
                    let (arguments, length) = split_arguments(rest)?;
                    (substitute(body, parameters, &arguments)?, length)
                }
                _ => {
                    result.push_str(word);
                    continue;
                }
            };
            open.push(word.to_owned());
            result.push_str(&self.expand_inside(&body.replace('\n', " "), open)?);
            open.pop();
            result.extend(rest[..length].matches('\n'));
            rest = &rest[length..];
        }
        Some(result + rest)
    }
}

/// The arguments in the brackets that the text starts with, and the length up to the closing one.
fn split_arguments(text: &str) -> Option<(Vec<&str>, usize)> {
    let mut arguments = Vec::new();
    let mut start = text.find('(')? + 1;
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        if depth == 1 && matches!(byte, b',' | b')') {
            arguments.push(text[start..at].trim());
            start = at + 1;
        }
        match byte {
            b'(' => depth += 1,
            b')' if depth == 1 => return Some((arguments, at + 1)),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn substitute(body: &str, parameters: &[String], arguments: &[&str]) -> Option<String> {
    let mut result = String::new();
    let mut rest = body;
    while let Some(start) = rest.find(is_word) {
        result.push_str(&rest[..start]);
        let (word, after) = split_word(&rest[start..]);
        match parameters.iter().position(|parameter| parameter == word) {
            Some(at) if word == "__VA_ARGS__" => result.push_str(&arguments.get(at..).unwrap_or_default().join(",")),
            Some(at) => result.push_str(arguments.get(at).unwrap_or(&"")),
            None => result.push_str(word),
        }
        if result.len() > MAX_FILE_BYTES {
            return None;
        }
        rest = after;
    }
    result.push_str(rest);
    Some(result.split("##").map(str::trim).collect())
}
