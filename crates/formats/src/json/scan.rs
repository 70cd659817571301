//! Finds where a JSON value ends, without parsing it.
//!
//! Only brackets outside strings matter. For a block of 64 bytes with no backslash, the running parity of its quotes
//! gives all the bytes inside strings at once:
//!
//! ```text
//! {"a":"}","b":[1]}
//!  1 1 1 1 1 1         quotes
//!  11  11  11          inside a string
//! 1            1 11    brackets that count
//! ```

use wide::u8x16;

const BLOCK: usize = 64;

/// Resumable, so that a value may span any number of reads.
#[derive(Debug, Default)]
pub(super) struct Scanner {
    depth: u32,
    pub deepest: u32,
    in_string: bool,
    escaped: bool,
}

impl Scanner {
    /// Takes the next bytes of a value. Returns how many of them are part of it, once its end is among them.
    pub fn feed(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            let rest = &bytes[at..];
            let is_container = self.depth > 0 || (!self.in_string && matches!(rest[0], b'{' | b'['));
            let block = rest.first_chunk::<BLOCK>().filter(|_| is_container && !self.escaped).map(Masks::of);
            let piece = &rest[..rest.len().min(BLOCK)];
            let end = match block {
                Some(masks) if masks.backslashes == 0 => self.feed_block(&masks),
                _ => self.feed_bytes(piece),
            };
            if let Some(end) = end {
                return Some(at + end);
            }
            at += piece.len();
        }
        None
    }

    fn feed_block(&mut self, masks: &Masks) -> Option<usize> {
        let parity = [1, 2, 4, 8, 16, 32].iter().fold(masks.quotes, |bits, shift| bits ^ bits << shift);
        let inside = if self.in_string { !parity } else { parity };
        let mut brackets = (masks.opens | masks.closes) & !inside;
        while brackets != 0 {
            let at = brackets.trailing_zeros();
            if masks.opens >> at & 1 == 1 {
                self.open();
            } else if self.close() {
                return Some(at as usize + 1);
            }
            brackets &= brackets - 1;
        }
        self.in_string = inside >> 63 == 1;
        None
    }

    fn feed_bytes(&mut self, bytes: &[u8]) -> Option<usize> {
        for (at, &byte) in bytes.iter().enumerate() {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' if self.in_string && self.depth == 0 => return Some(at + 1),
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b',' | b'}' | b']' | b' ' | b'\t' | b'\r' | b'\n' if self.depth == 0 => return Some(at),
                b'{' | b'[' => self.open(),
                b'}' | b']' if self.close() => return Some(at + 1),
                _ => {}
            }
        }
        None
    }

    fn open(&mut self) {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
    }

    /// Whether that was the last bracket.
    fn close(&mut self) -> bool {
        self.depth -= 1;
        self.depth == 0
    }
}

/// One bit for each byte of a block.
#[derive(Default)]
struct Masks {
    quotes: u64,
    backslashes: u64,
    opens: u64,
    closes: u64,
}

impl Masks {
    fn of(block: &[u8; BLOCK]) -> Masks {
        let mut masks = Masks::default();
        for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::new(*lane);
            let bits = |bytes: u8x16, byte: u8| (bytes.cmp_eq(u8x16::splat(byte)).move_mask() as u64) << (16 * index);
            // `[` and `{` differ in one bit, and so do `]` and `}`.
            let braces = bytes | u8x16::splat(0x20);
            masks.quotes |= bits(bytes, b'"');
            masks.backslashes |= bits(bytes, b'\\');
            masks.opens |= bits(braces, b'{');
            masks.closes |= bits(braces, b'}');
        }
        masks
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::Scanner;

    fn any_value() -> impl Strategy<Value = Value> {
        let text = r#"[a-c{}\[\]",: é]{0,90}|[\\"\]]{0,9}"#;
        let leaf = prop_oneof![any::<i64>().prop_map(Value::from), text.prop_map(Value::from), Just(Value::Null)];
        leaf.prop_recursive(5, 60, 6, move |inner| {
            let object = prop::collection::vec((text, inner.clone()), 0..6).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..6).prop_map(Value::from), object]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

        #[test]
        fn splitting_a_record_agrees_with_the_general_parser(fields in prop::collection::btree_map("[a-z]{1,9}", any_value(), 1..6), pretty in any::<bool>()) {
            let record = Value::from_iter(fields);
            let text = if pretty { format!("{record:#}") } else { record.to_string() };
            let mut found = serde_json::Map::new();
            let split = crate::json::split_fields(&text, |key, value| {
                found.insert(key.into(), value.map_or(Value::Null, |value| value.0.parse().unwrap()));
                Some(())
            });
            prop_assert!(if split.is_some() { Value::from(found) == record } else { text.contains('\\') }, "{}", text);
        }

        #[test]
        fn a_value_ends_where_its_text_does_however_it_is_split(value in any_value(), step in 1..300usize) {
            let text = value.to_string();
            let input = format!("{text},{}", "]}\"".repeat(40));
            let mut scanner = Scanner::default();
            let mut pieces = input.as_bytes().chunks(step).enumerate();
            let end = pieces.find_map(|(index, piece)| Some(index * step + scanner.feed(piece)?));
            prop_assert_eq!(end, Some(text.len()));
        }
    }
}
