//! Splits an ordinary flat record into keys and the texts of their values, faster than a general parser.
//!
//! It is for the records that come in millions. At anything unusual it gives up, and the caller turns to the general
//! parser, which also words the errors. A nested value is only delimited; whoever uses it parses it.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::scan::Scanner;

/// The text of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Raw<'a>(pub &'a str);

impl<'a> Raw<'a> {
    /// A string's content, or any other value's text.
    pub fn text(self) -> Cow<'a, str> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(content) if content.bytes().any(|byte| byte == b'\\') => {
                serde_json::from_str(self.0).map_or(content.into(), Cow::Owned)
            }
            Some(content) => content.into(),
            None => self.0.into(),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|value| Raw(value.get()))
    }
}

/// Calls `field` with each key and value, or `None` for a null. Returns `None` if it, or `field`, gave up.
#[inline]
pub(crate) fn split_fields<'a>(
    text: &'a str,
    mut field: impl FnMut(&str, Option<Raw<'a>>) -> Option<()>,
) -> Option<()> {
    let bytes = text.as_bytes();
    let after_space = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
    let after =
        |at: usize, wanted: u8| Some(after_space(at)).filter(|&at| bytes.get(at) == Some(&wanted)).map(|at| at + 1);
    let after_string = |at: usize| {
        let end = at + bytes[at..].iter().position(|&byte| byte == b'"' || byte == b'\\' || byte < b' ')?;
        (bytes[end] == b'"').then_some(end + 1)
    };
    let mut at = after(0, b'{')?;
    loop {
        let key_start = after(at, b'"')?;
        let key_end = after_string(key_start)?;
        let start = after_space(after(key_end, b':')?);
        let end = match bytes.get(start)? {
            b'"' => after_string(start + 1)?,
            b'{' | b'[' => start + Scanner::default().feed(&bytes[start..])?,
            b'-' | b'0'..=b'9' => {
                start + bytes[start..].iter().position(|byte| !matches!(byte, b'0'..=b'9' | b'-' | b'.'))?
            }
            _ => start + ["true", "false", "null"].iter().find(|word| text[start..].starts_with(**word))?.len(),
        };
        field(&text[key_start..key_end - 1], Some(Raw(&text[start..end])).filter(|_| bytes[start] != b'n'))?;
        match after(end, b',') {
            Some(next) => at = next,
            None => return after(end, b'}').filter(|&end| end == bytes.len()).map(drop),
        }
    }
}
