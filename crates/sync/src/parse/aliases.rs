//! Gives each of pto-isa's types that is spelt out in literals a short name.
//!
//! ptoas writes a tile's eleven template arguments twice for every use, and that is most of what there is to parse.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::words;

const OPENINGS: [&str; 4] = ["Tile", "GlobalTensor", "pto::Shape", "pto::Stride"];
const ELEMENTS: [&str; 8] = ["float", "half", "bfloat16_t", "int8_t", "uint8_t", "int32_t", "uint32_t", "int64_t"];
const SCOPES: [&str; 6] = ["pto", "TileType", "BLayout", "SLayout", "PadValue", "CompactMode"];
const MAX_ARGUMENT_BYTES: usize = 400;
const MAX_ALIASES: usize = 256;

/// The aliases are declared at the start of line 1, so each line keeps its number.
pub fn with_aliases(text: &str) -> String {
    if redefines_a_word(text) {
        return text.to_owned();
    }
    let mut aliases: FxHashMap<&str, usize> = FxHashMap::default();
    let mut declarations = String::new();
    let mut code = String::with_capacity(text.len());
    let mut copied = 0;
    for (bracket, _) in text.match_indices('<') {
        let Some(before) = text.get(copied..bracket) else { continue };
        let Some(kept) = OPENINGS.iter().find_map(|opening| before.strip_suffix(opening)) else { continue };
        let Some(length) = arguments_length(&text[bracket..]) else { continue };
        let spelling = &text[copied + kept.len()..bracket + length];
        if !kept.ends_with([' ', '\n', '<', '(']) {
            continue;
        }
        if !aliases.contains_key(spelling) {
            if aliases.len() == MAX_ALIASES || !is_literal(&text[bracket..bracket + length]) {
                continue;
            }
            _ = write!(declarations, "using __type{} = {}; ", aliases.len(), spelling.replace('\n', " "));
            aliases.insert(spelling, aliases.len());
        }
        _ = write!(code, "{kept}__type{} ", aliases[spelling]);
        code.extend(spelling.matches('\n'));
        copied = bracket + length;
    }
    declarations + &code + &text[copied..]
}

/// Whether the file may give a word of these types its own meaning, which an alias on line 1 would miss.
fn redefines_a_word(text: &str) -> bool {
    let is_ours =
        |word: &str| word != "pto" && [&OPENINGS[..], &ELEMENTS, &SCOPES].iter().any(|list| list.contains(&word));
    text.split(';').any(|statement| {
        let (mut previous, mut is_typedef) = ("", false);
        for word in words(statement) {
            let declares = matches!(previous, "using" | "struct" | "class" | "typename" | "enum" | "namespace");
            if declares && is_ours(word) {
                return true;
            }
            is_typedef |= word == "typedef";
            previous = word;
        }
        is_typedef && is_ours(previous)
    })
}

/// Up to the bracket that closes the one which the text starts with.
fn arguments_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate().take(MAX_ARGUMENT_BYTES) {
        match byte {
            b'<' => depth += 1,
            b'>' if depth == 1 => return Some(at + 1),
            b'>' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Whether the arguments mean the same in every scope.
fn is_literal(arguments: &str) -> bool {
    arguments.split(['<', '>', ',']).map(str::trim).all(|item| match item.split_once("::") {
        Some((scope, name)) => {
            SCOPES.contains(&scope) && name.chars().all(|letter| letter.is_alphabetic() || letter == ':')
        }
        None => item.is_empty() || item.parse::<i64>().is_ok() || ELEMENTS.contains(&item),
    })
}
