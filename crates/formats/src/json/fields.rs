//! Splits an ordinary flat record into keys and the texts of their values, faster than a general parser.
//!
//! It is for the records that come in millions. At anything unusual it gives up, and the caller turns to the general
//! parser, which also words the errors. A nested value is only delimited; whoever uses it parses it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use wide::u8x16;

use super::mending::mend;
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

fn after_space(bytes: &[u8], mut at: usize) -> usize {
    while bytes.get(at).is_some_and(u8::is_ascii_whitespace) {
        at += 1;
    }
    at
}

#[inline(always)]
fn after(bytes: &[u8], at: usize, wanted: u8) -> Option<usize> {
    let at = if bytes.get(at) == Some(&wanted) { at } else { after_space(bytes, at) };
    (bytes.get(at) == Some(&wanted)).then_some(at + 1)
}

/// From inside a string. Gives up at an escape or a control character.
#[inline(always)]
fn after_string(bytes: &[u8], mut at: usize) -> Option<usize> {
    let end = loop {
        let Some(&lane) = bytes[at..].first_chunk::<16>() else {
            break at + bytes[at..].iter().position(|&byte| byte == b'"' || byte == b'\\' || byte < b' ')?;
        };
        let (lane, all) = (u8x16::new(lane), u8x16::splat);
        match (lane.cmp_eq(all(b'"')) | lane.cmp_eq(all(b'\\')) | lane.min(all(0x1F)).cmp_eq(lane)).move_mask() {
            0 => at += 16,
            stops => break at + stops.trailing_zeros() as usize,
        }
    };
    (bytes[end] == b'"').then_some(end + 1)
}

#[inline(always)]
fn after_value(bytes: &[u8], start: usize) -> Option<usize> {
    let rest = &bytes[start..];
    let length = match rest.first()? {
        b'"' => return after_string(bytes, start + 1),
        b'-' | b'0'..=b'9' => rest.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b'-' | b'.'))?,
        // A shape is over before the scanner has started.
        b'[' => match 1 + rest[1..].iter().position(|byte| !matches!(byte, b','..=b'9' | b' '))? {
            at if rest[at] == b']' => at + 1,
            _ => Scanner::default().feed(rest)?,
        },
        b'{' => Scanner::default().feed(rest)?,
        _ => ["true", "false", "null"].iter().find(|word| rest.starts_with(word.as_bytes()))?.len(),
    };
    Some(start + length)
}

/// Calls `field` with each key and value, or `None` for a null. Returns `None` if it, or `field`, gave up.
#[inline]
pub(crate) fn split_fields<'a>(text: &'a str, field: impl FnMut(&str, Option<Raw<'a>>) -> Option<()>) -> Option<()> {
    (after_object(text, 0, field)? == text.len()).then_some(())
}

/// Calls `field` with each key of any object and its value, unless that is null. A field may come twice, and then the
/// second is right. An object that cannot be mended gives the fields before its fault.
pub(crate) fn for_each_field(object: Raw, mut field: impl FnMut(&str, Raw)) {
    let split = split_fields(object.0, |key, value| {
        if let Some(value) = value {
            field(key, value);
        }
        Some(())
    });
    if split.is_some() {
        return;
    }
    let mended = mend(object.0.as_bytes());
    let fields: BTreeMap<String, Option<Raw>> = serde_json::from_str(&mended).unwrap_or_default();
    for (key, value) in fields {
        if let Some(value) = value {
            field(&key, value);
        }
    }
}

/// Like [`split_fields`], for a list of such records. `field` also gets each one's position.
pub(crate) fn split_each<'a>(
    list: Raw<'a>,
    mut field: impl FnMut(usize, &str, Option<Raw<'a>>) -> Option<()>,
) -> Option<()> {
    let bytes = list.0.as_bytes();
    let (mut at, mut position) = (after(bytes, 0, b'[')?, 0);
    while after(bytes, at, b']').is_none() {
        let start = if position == 0 { at } else { after(bytes, at, b',')? };
        at = after_object(list.0, start, |key, value| field(position, key, value))?;
        position += 1;
    }
    Some(())
}

#[inline]
fn after_object<'a>(
    text: &'a str,
    start: usize,
    mut field: impl FnMut(&str, Option<Raw<'a>>) -> Option<()>,
) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = after(bytes, start, b'{')?;
    loop {
        let key_start = after(bytes, at, b'"')?;
        let key_end = after_string(bytes, key_start)?;
        let start = after_space(bytes, after(bytes, key_end, b':')?);
        let end = after_value(bytes, start)?;
        field(&text[key_start..key_end - 1], Some(Raw(&text[start..end])).filter(|_| bytes[start] != b'n'))?;
        match after(bytes, end, b',') {
            Some(next) => at = next,
            None => return after(bytes, end, b'}'),
        }
    }
}
