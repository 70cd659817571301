//! The answers in an exported page. `web/src/host/recording.ts` reads them.
//!
//! Fifty snapshots shown in a dozen ways repeat the same few lines, so each distinct value is stored once, on a line of
//! its own, and others refer to it by that line's number. Line 0 stands for a key that is absent.
//!
//! | line | value |
//! |---|---|
//! | `"text"`, `1.5`, `true`, `null` | itself |
//! | `["n",7,1,null,1]` | the integers `[7,8,null,9]`, each as the difference from the last |
//! | `["l",7,1,1]` | a list of the values on lines 7, 8 and 9 |
//! | `["o",3,4,1]` | an object with the keys listed on line 3, and the values on lines 7 and 8 |
//! | `["t",3,4,1]` | a list of objects with those keys, by column: the lists on lines 7 and 8 |
//!
//! The index has a line for each query: its canonical JSON, a tab, and its answer's line, negated for a refusal.
//! Both texts are deflated, and in base 64.

use std::fmt::Write as _;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

const VERSION: u32 = 1;
const ABSENT: i64 = 0;
/// In a shorter list, whole objects repeat more often than columns do.
const SHORTEST_TABLE: usize = 4;
/// The difference of two such integers is exact in JavaScript.
const LARGEST_INTEGER: u64 = 1 << 51;

pub struct Recording {
    values: ZlibEncoder<Vec<u8>>,
    index: ZlibEncoder<Vec<u8>>,
    lines: FxHashMap<String, i64>,
    texts: FxHashMap<String, i64>,
    asked: FxHashSet<String>,
}

impl Default for Recording {
    fn default() -> Recording {
        let [values, index] = [(); 2].map(|()| ZlibEncoder::new(Vec::new(), Compression::default()));
        Recording { values, index, lines: Default::default(), texts: Default::default(), asked: Default::default() }
    }
}

/// Keys in order, and without nulls, so that equal queries have one text.
fn canonical(query: &Value) -> Value {
    match query {
        Value::Object(fields) => {
            let mut fields = Vec::from_iter(fields.iter().filter(|(_, value)| !value.is_null()));
            fields.sort_by_key(|(key, _)| *key);
            fields.into_iter().map(|(key, value)| (key.clone(), canonical(value))).collect()
        }
        Value::Array(items) => items.iter().map(canonical).collect(),
        other => other.clone(),
    }
}

fn differences(tag: char, numbers: impl IntoIterator<Item = Option<i64>>) -> String {
    let (mut line, mut last) = (format!("[\"{tag}\""), 0);
    for number in numbers {
        let _ = match number {
            Some(number) => write!(line, ",{}", number - std::mem::replace(&mut last, number)),
            None => write!(line, ",null"),
        };
    }
    line + "]"
}

impl Recording {
    pub fn has(&self, query: &Value) -> bool {
        self.asked.contains(&canonical(query).to_string())
    }

    /// Adds an answer, or the reason why there is none.
    pub fn add(&mut self, query: &Value, answer: Result<&Value, &str>) -> io::Result<()> {
        let line = match answer {
            Ok(value) => self.value(Some(value))?,
            Err(reason) => -self.text(reason)?,
        };
        let key = canonical(query).to_string();
        self.index.write_all(format!("{key}\t{line}\n").as_bytes())?;
        self.asked.insert(key);
        Ok(())
    }

    /// Makes [`Recording::bytes`] exact.
    pub fn flush(&mut self) -> io::Result<()> {
        self.values.flush().and_then(|()| self.index.flush())
    }

    /// So far, less what the compressors hold back.
    pub fn bytes(&self) -> u64 {
        (self.values.total_out() + self.index.total_out()) * 4 / 3
    }

    /// JSON that has no `<`, and so can stand in a page's `<script>`.
    pub fn finish(self, about: &Value) -> io::Result<String> {
        let [values, index] = [self.values.finish()?, self.index.finish()?].map(|it| BASE64_STANDARD.encode(it));
        let whole = json!({ "version": VERSION, "about": about, "index": index, "values": values });
        Ok(whole.to_string().replace('<', "\\u003c"))
    }

    fn append(&mut self, line: &str) -> io::Result<i64> {
        self.values.write_all(format!("\n{line}").as_bytes())?;
        Ok((self.lines.len() + self.texts.len() + 1) as i64)
    }

    fn line(&mut self, line: String) -> io::Result<i64> {
        if let Some(&number) = self.lines.get(&line) {
            return Ok(number);
        }
        let number = self.append(&line)?;
        Ok(*self.lines.entry(line).or_insert(number))
    }

    fn text(&mut self, text: &str) -> io::Result<i64> {
        if let Some(&number) = self.texts.get(text) {
            return Ok(number);
        }
        let number = self.append(&Value::from(text).to_string())?;
        Ok(*self.texts.entry(text.into()).or_insert(number))
    }

    fn references(&mut self, tag: char, lines: Vec<i64>) -> io::Result<i64> {
        self.line(differences(tag, lines.into_iter().map(Some)))
    }

    fn keys<'a>(&mut self, keys: impl Iterator<Item = &'a String>) -> io::Result<i64> {
        let lines = keys.map(|key| self.text(key)).collect::<io::Result<_>>()?;
        self.references('l', lines)
    }

    fn value(&mut self, value: Option<&Value>) -> io::Result<i64> {
        match value {
            None => Ok(ABSENT),
            Some(Value::String(text)) => self.text(text),
            Some(Value::Array(items)) => self.list(&Vec::from_iter(items.iter().map(Some))),
            Some(Value::Object(fields)) => {
                let mut lines = vec![self.keys(fields.keys())?];
                for field in fields.values() {
                    lines.push(self.value(Some(field))?);
                }
                self.references('o', lines)
            }
            Some(scalar) => self.line(scalar.to_string()),
        }
    }

    fn list(&mut self, items: &[Option<&Value>]) -> io::Result<i64> {
        let integer = |item: &Option<&Value>| match (*item)? {
            Value::Null => Some(None),
            other => other.as_i64().filter(|it| it.unsigned_abs() < LARGEST_INTEGER).map(Some),
        };
        if let Some(integers) = items.iter().map(integer).collect::<Option<Vec<_>>>() {
            return self.line(differences('n', integers));
        }
        let rows =
            items.iter().map(|item| (*item)?.as_object().filter(|it| !it.is_empty())).collect::<Option<Vec<_>>>();
        let Some(rows) = rows.filter(|rows| rows.len() >= SHORTEST_TABLE) else {
            let lines = items.iter().map(|&item| self.value(item)).collect::<io::Result<_>>()?;
            return self.references('l', lines);
        };
        let mut seen = FxHashSet::default();
        let keys = Vec::from_iter(rows.iter().flat_map(|row| row.keys()).filter(|key| seen.insert(*key)));
        let mut lines = vec![self.keys(keys.iter().copied())?];
        for key in keys {
            lines.push(self.list(&Vec::from_iter(rows.iter().map(|row| row.get(key))))?);
        }
        self.references('t', lines)
    }
}
