//! Damage that gets past a parser's first check: it works on numbers, words, strings, brackets and lines.

use std::ops::Range;

use fastrand::Rng;

use crate::samples::active_text_in;
use crate::support::gzip;

const NUMBERS: &str = "0 1 -1 2 3 64 255 256 65535 65536 1000000 2147483647 2147483648 4294967295 4294967296 \
    1099511627776 9007199254740993 2305843009213693951 4611686018427387903 9223372036854775807 -9223372036854775808 \
    18446744073709551615 170141183460469231731687303715884105727 -170141183460469231731687303715884105728 \
    1e15 1e308 -1e308 1e-320 1e999 0.5 NaN null ffffffff ffffffffffffffff";
const PIECES: &str = "é 矩 🙂 \u{A0} \u{FEFF} \r \n \\n \0 \t \" ' \\ ( ) [ ] { } < > , : ; = - % # @ . / * \u{1B}[";
const VALUES: [&str; 7] = ["null", "[]", "{}", "()", "\"\"", "0", "[[]]"];

/// A run of bytes of one kind, near a random place.
fn run_of(text: &[u8], random: &mut Rng, is_of_kind: impl Fn(&u8) -> bool) -> Option<Range<usize>> {
    let from = random.usize(..=text.len());
    let inside = (from..text.len()).chain(0..from).find(|&at| is_of_kind(&text[at]))?;
    let start = text[..inside].iter().rposition(|it| !is_of_kind(it)).map_or(0, |at| at + 1);
    Some(start..inside + text[inside..].iter().take_while(|it| is_of_kind(it)).count())
}

fn word(text: &[u8], random: &mut Rng) -> Option<Range<usize>> {
    run_of(text, random, |it| it.is_ascii_alphanumeric() || *it == b'_')
}

fn line(text: &[u8], random: &mut Rng) -> Option<Range<usize>> {
    run_of(text, random, |it| *it != b'\n').map(|it| it.start..text.len().min(it.end + 1))
}

/// From a bracket to its partner.
fn group(text: &[u8], random: &mut Rng) -> Option<Range<usize>> {
    let (start, mut depth) = (run_of(text, random, |it| b"([{<".contains(it))?.end - 1, 0);
    let (open, close) = (text[start], if text[start] == b'(' { b')' } else { text[start] + 2 });
    let length = text[start..].iter().position(|&it| {
        depth += i32::from(it == open) - i32::from(it == close);
        depth == 0
    })?;
    Some(start..start + length + 1)
}

fn one_of(list: &str, random: &mut Rng) -> Option<Vec<u8>> {
    random.choice(Vec::from_iter(list.split(' '))).map(Into::into)
}

/// A part of the text, and what takes its place.
fn edit(name: &str, text: &[u8], random: &mut Rng) -> Option<(Range<usize>, Vec<u8>)> {
    let number = |random: &mut Rng| run_of(text, random, u8::is_ascii_digit);
    let item = |random: &mut Rng| run_of(text, random, |it| !b",:=()[]{}\n".contains(it));
    let copy = |range: Option<Range<usize>>| Some(text[range?].to_vec());
    let (anywhere, at) = (random.usize(..=text.len()), |at: usize| at..at);
    Some(match random.u32(..32) {
        0..8 => (number(random)?, one_of(NUMBERS, random)?),
        8..10 => (number(random)?, copy(number(random))?),
        10..13 => (word(text, random)?, copy(word(text, random))?),
        13 => (word(text, random)?, Vec::new()),
        14 => (at(word(text, random)?.end), active_text_in(name).into()),
        15 => (at(word(text, random)?.start), one_of(PIECES, random)?),
        16 => (anywhere..text.len().min(anywhere + random.usize(..3)), one_of(PIECES, random)?),
        17 => (word(text, random)?, "矩é".repeat(random.usize(1..40)).into()),
        18 | 19 => (line(text, random)?, Vec::new()),
        20 | 21 => (at(line(text, random)?.start), copy(line(text, random))?),
        22 => (word(text, random)?.end..line(text, random)?.end, b"\n".into()),
        23 | 24 => (group(text, random)?, random.choice(VALUES)?.into()),
        25 => (group(text, random)?, copy(group(text, random))?),
        26 => (item(random)?, random.choice(VALUES)?.into()),
        27 => (item(random)?, copy(item(random))?),
        28 => {
            let (range, depth) = (group(text, random)?, random.choice([90, 140, 20_000])?);
            let start = text[..range.start].iter().rposition(|it| !it.is_ascii_alphabetic()).map_or(0, |at| at + 1);
            let (open, close) = (text[start..=range.start].repeat(depth), [text[range.end - 1]].repeat(depth));
            (start..range.end, [&open, &text[start..range.end], &close].concat())
        }
        29 => word(text, random).map(|it| (at(it.start), text[it.start..text.len().min(it.end + 1)].repeat(5000)))?,
        30 => (anywhere..text.len(), Vec::new()),
        _ => (anywhere..text.len().min(anywhere + 1), vec![random.u8(..)]),
    })
}

pub fn mutated(name: &str, clean: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut text = clean.to_vec();
    for _ in 0..random.choice([1, 1, 2, 3, 6, 12]).unwrap() {
        let Some((range, new)) = edit(name, &text, random).filter(|it| it.0.start <= it.0.end) else { continue };
        let (old, whole) = (String::from_utf8_lossy(&text[range.clone()]), String::from_utf8_lossy(&text));
        // An id that changes everywhere still joins its records.
        if random.u32(..6) == 0 && !old.is_empty() && new.len() < 100 && text.len() < 1 << 20 {
            text = whole.replace(&*old, &String::from_utf8_lossy(&new)).into();
        } else {
            text.splice(range, new);
        }
    }
    if random.u32(..40) == 0 {
        text = if random.bool() { gzip(&text) } else { zstd::encode_all(&text[..], 1).unwrap() };
        let at = random.usize(..text.len());
        text[at] = random.u8(..);
    }
    text
}
