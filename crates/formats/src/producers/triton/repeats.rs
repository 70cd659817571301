//! Reads a launch by comparing its text with an earlier launch of the same kernel, which is far cheaper than parsing it.
//!
//! ```text
//! earlier  {"name":"mix","grid":[8],"args":{"x":{"shape":[64],"data_ptr":"0x400"}},"stack":[…]}
//! this     {"name":"mix","grid":[8],"args":{"x":{"shape":[64],"data_ptr":"0x600"}},"stack":[…]}
//!          └── finds it ──────┘                                           └ parsed ┘
//! ```

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;
use tilescope_model::{Field, Value};

use super::interning::Interner;

const MAX_KERNELS: usize = 1 << 14;
const LONGEST_HEAD: usize = 512;

#[derive(Default)]
pub(super) struct Repeats {
    /// The last launch with each head.
    launches: FxHashMap<Box<[u8]>, Value>,
    /// Of the objects that are being read, the innermost last.
    fields: Vec<Field>,
}

/// What comes before the first list or object: the name, process and function.
fn head(line: &str) -> Option<&[u8]> {
    let start = line.as_bytes().get(1..line.len().min(LONGEST_HEAD))?;
    Some(&start[..memchr::memchr2(b'[', b'{', start)?])
}

fn after(text: &str, mark: char) -> Option<&str> {
    text.trim_start_matches(' ').strip_prefix(mark)
}

impl Repeats {
    /// `launch` must hold all of `line`.
    pub fn remember(&mut self, line: &str, launch: Value) {
        if self.launches.len() == MAX_KERNELS {
            self.launches.clear();
        }
        self.launches.extend(head(line).map(|head| (head.into(), launch)));
    }

    /// `None` unless the line is a launch with the keys of an earlier one.
    pub fn read(&mut self, line: &str, interner: &mut Interner) -> Option<Value> {
        let earlier = self.launches.get_mut(head(line)?)?;
        self.fields.clear();
        let (launch, rest) = Reader { interner, fields: &mut self.fields }.object(line, *earlier, 0)?;
        let kind = |event| interner.values.get(event, "event_type");
        (rest.is_empty() && kind(launch) == kind(*earlier)).then(|| *earlier = launch).map(|()| launch)
    }
}

struct Reader<'a> {
    interner: &'a mut Interner,
    fields: &'a mut Vec<Field>,
}

impl Reader<'_> {
    /// Both of these read from the start of `text`, and also return what follows.
    fn object<'t>(&mut self, mut text: &'t str, earlier: Value, depth: usize) -> Option<(Value, &'t str)> {
        let (start, count) = (self.fields.len(), self.interner.values.fields(earlier).len());
        if count == 0 {
            text = after(text, '{')?;
        }
        for at in 0..count {
            let (key, earlier) = self.interner.values.fields(earlier)[at];
            text = after(after(text, if at == 0 { '{' } else { ',' })?, '"')?;
            text = text.strip_prefix(&self.interner.values.texts[key])?.strip_prefix('"')?;
            let value;
            (value, text) = self.value(after(text, ':')?.trim_start_matches(' '), earlier, depth + 1)?;
            self.fields.push((key, value));
        }
        let (rest, own, values) = (after(text, '}')?, &self.fields[start..], &mut self.interner.values);
        let value = if own == values.fields(earlier) { earlier } else { values.add_object(own) };
        self.fields.truncate(start);
        Some((value, rest))
    }

    fn value<'t>(&mut self, text: &'t str, earlier: Value, depth: usize) -> Option<(Value, &'t str)> {
        let start = self.fields.len();
        let alike = match earlier {
            Value::Leaf(known) => text
                .strip_prefix(&self.interner.values.texts[known])
                .filter(|rest| rest.starts_with([',', '}']))
                .map(|rest| (earlier, rest)),
            Value::Object(_) => self.object(text, earlier, depth),
        };
        alike.or_else(|| {
            self.fields.truncate(start);
            let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
            let own = values.next()?.ok()?.get();
            Some((self.interner.value(own, depth, false), &text[values.byte_offset()..]))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::interning::split;
    use super::{Interner, Repeats};

    /// Few choices, so that two lines often share parts.
    fn any_line() -> impl Strategy<Value = String> {
        let leaves = ["1", "12", "1.5", "\"a\"", "\"a,}\"", "[1]", "[1, {}]", "{}", "null", "1x", "[1"];
        let value = prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(3, 8, 2, |inner| {
            let field = ("\"(a|ab)\": ?", inner).prop_map(|(key, value)| key + &value);
            prop::collection::vec(field, 1..3).prop_map(|fields| format!("{{{}}}", fields.join(",")))
        });
        (value.clone(), value).prop_map(|(a, b)| format!(r#"{{"event_type":"launch","grid":[1],"a":{a}, "b":{b}}}"#))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

        #[test]
        fn comparing_agrees_with_parsing(lines in prop::collection::vec(any_line(), 2..8)) {
            let (mut interner, mut repeats, mut has_earlier) = (Interner::default(), Repeats::default(), false);
            for line in lines {
                let compared = repeats.read(&line, &mut interner);
                let parsed = split(&line).ok().map(|fields| interner.object(fields, 0));
                prop_assert_eq!(compared, parsed.filter(|_| has_earlier), "{}", line);
                parsed.into_iter().for_each(|launch| repeats.remember(&line, launch));
                has_earlier |= parsed.is_some();
            }
        }
    }
}
