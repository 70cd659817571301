//! From JSON text to [`Values`].

use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use tilescope_model::{Value, Values};

/// Objects below this are kept as text. Real ones go four deep.
const DEEPEST: usize = 12;
const LARGEST_CACHE: usize = 16 << 20;

/// An object's keys, without their quotes, and the texts of its values.
pub(in crate::producers) fn split(text: &str) -> serde_json::Result<Vec<(&str, &str)>> {
    struct Fields;
    impl<'a> Visitor<'a> for Fields {
        type Value = Vec<(&'a str, &'a str)>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Self::Value, Map::Error> {
            let mut fields = Vec::with_capacity(16);
            while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
                fields.push((&key.get()[1..key.get().len() - 1], value.get()));
            }
            Ok(fields)
        }
    }
    let mut parser = serde_json::Deserializer::from_str(text);
    let fields = parser.deserialize_map(Fields)?;
    parser.end().map(|()| fields)
}

#[derive(Default)]
pub(in crate::producers) struct Interner {
    pub values: Values,
    /// Objects by their text, which saves splitting those that every launch repeats.
    known: FxHashMap<Box<str>, Value>,
    known_bytes: usize,
}

impl Interner {
    pub fn object<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, &'a str)>, depth: usize) -> Value {
        // Addresses make nearly every launch's arguments new as a whole.
        let mut field =
            |(key, text)| (self.values.texts.intern(key), self.value(text, depth + 1, key != "extracted_args"));
        let fields: Vec<_> = fields.into_iter().map(&mut field).collect();
        self.values.add_object(&fields)
    }

    pub fn value(&mut self, text: &str, depth: usize, may_repeat: bool) -> Value {
        let is_object = text.starts_with('{') && depth < DEEPEST;
        if let Some(&known) = (is_object && may_repeat).then(|| self.known.get(text)).flatten() {
            return known;
        }
        let Some(fields) = is_object.then(|| split(text).ok()).flatten() else {
            return Value::Leaf(self.values.texts.intern(text));
        };
        let value = self.object(fields, depth);
        if may_repeat {
            self.known_bytes += text.len();
            if self.known_bytes > LARGEST_CACHE {
                (self.known, self.known_bytes) = Default::default();
            }
            self.known.insert(text.into(), value);
        }
        value
    }
}
