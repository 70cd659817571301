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
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tilescope_model::marking::TextKind;

use super::tokens::{Token, Tokens};

const VERSION: u32 = 1;
const ABSENT: i64 = 0;
/// In a shorter list, whole objects repeat more often than columns do.
const SHORTEST_TABLE: usize = 4;
/// The difference of two such integers is exact in JavaScript.
const LARGEST_INTEGER: u64 = 1 << 51;
/// Stands for `null` among integers.
const NULL: i64 = i64::MIN;

/// Gives a text as the page may hold it, or `None` if it may stay as it is.
type Redact<'a> = &'a (dyn Fn(&str, TextKind) -> Option<String> + Sync);

pub struct Recording<'a> {
    redact: Redact<'a>,
    values: io::BufWriter<ZlibEncoder<Vec<u8>>>,
    index: io::BufWriter<ZlibEncoder<Vec<u8>>>,
    line_count: i64,
    /// The lines so far: of scalars by their JSON, of texts by their kind and their text before it was redacted, and
    /// of the others by their tag and their numbers.
    scalars: FxHashMap<String, i64>,
    texts: [FxHashMap<String, i64>; 3],
    lists: FxHashMap<(char, Vec<i64>), i64>,
}

impl<'a> Recording<'a> {
    pub fn new(redact: Redact<'a>) -> Recording<'a> {
        let encoder = || io::BufWriter::new(ZlibEncoder::new(Vec::new(), Compression::new(4)));
        Recording {
            redact,
            values: encoder(),
            index: encoder(),
            line_count: 0,
            scalars: FxHashMap::default(),
            texts: Default::default(),
            lists: FxHashMap::default(),
        }
    }

    /// Writes the one text for all equal queries, as `canonical` in `recording.ts` does. Keys are in order. What is null is
    /// left out, and so are the query's own options that are off or empty.
    fn write_canonical(&self, query: &Tokens, position: usize, key: &mut String) {
        let text = query.text(position);
        match *query.get(position) {
            Token::Null => *key += "null",
            Token::Bool(value) => *key += &value.to_string(),
            Token::Integer(value) => *key += &value.to_string(),
            Token::Number(_) => *key += text.trim_end_matches(".0"),
            Token::Name(name) => key.extend(["\"", name, "\""]),
            Token::Text(_, kind) => *key += &Value::from((self.redact)(text, kind).unwrap_or(text.into())).to_string(),
            Token::List(_) => {
                key.push('[');
                for (count, item) in query.parts(position).enumerate() {
                    *key += if count > 0 { "," } else { "" };
                    self.write_canonical(query, item, key);
                }
                key.push(']');
            }
            Token::Object(_) => {
                let is_unset = |value: usize| match query.get(value) {
                    Token::Null => true,
                    Token::Bool(false) => position == 0,
                    Token::List(_) => position == 0 && query.parts(value).next().is_none(),
                    _ => false,
                };
                let mut names = Vec::from_iter(query.keys(position).filter(|name| !is_unset(name + 1)));
                names.sort_by_key(|&name| query.text(name));
                key.push('{');
                for (count, name) in names.into_iter().enumerate() {
                    key.extend([if count > 0 { ",\"" } else { "\"" }, query.text(name), "\":"]);
                    self.write_canonical(query, name + 1, key);
                }
                key.push('}');
            }
        }
    }

    /// Adds an answer, or the reason why there is none.
    pub fn add(&mut self, query: &Tokens, answer: Result<&Tokens, &str>) -> io::Result<()> {
        let mut key = String::new();
        self.write_canonical(query, 0, &mut key);
        let line = match answer {
            Ok(tokens) => self.value(tokens, Some(0))?,
            Err(reason) => -self.text(reason, TextKind::Prose)?,
        };
        writeln!(self.index, "{key}\t{line}")
    }

    /// Makes [`Recording::bytes`] exact.
    pub fn flush(&mut self) -> io::Result<()> {
        self.values.flush().and_then(|()| self.index.flush())
    }

    /// So far, less what the compressors hold back.
    pub fn bytes(&self) -> u64 {
        (self.values.get_ref().total_out() + self.index.get_ref().total_out()) * 4 / 3
    }

    /// JSON that has no `<`, and so can stand in a page's `<script>`.
    pub fn finish(self, about: &Value) -> io::Result<String> {
        let values = BASE64_STANDARD.encode(self.values.into_inner()?.finish()?);
        let index = BASE64_STANDARD.encode(self.index.into_inner()?.finish()?);
        let whole = json!({ "version": VERSION, "about": about, "index": index, "values": values });
        Ok(whole.to_string().replace('<', "\\u003c"))
    }

    fn append(&mut self, line: &str) -> io::Result<i64> {
        write!(self.values, "\n{line}")?;
        self.line_count += 1;
        Ok(self.line_count)
    }

    fn scalar(&mut self, json: &str) -> io::Result<i64> {
        if let Some(&line) = self.scalars.get(json) {
            return Ok(line);
        }
        let line = self.append(json)?;
        self.scalars.insert(json.into(), line);
        Ok(line)
    }

    fn text(&mut self, text: &str, kind: TextKind) -> io::Result<i64> {
        if let Some(&line) = self.texts[kind as usize].get(text) {
            return Ok(line);
        }
        let redacted = (self.redact)(text, kind);
        let line = self.append(&serde_json::to_string(redacted.as_deref().unwrap_or(text))?)?;
        self.texts[kind as usize].insert(text.into(), line);
        Ok(line)
    }

    fn numbers(&mut self, tag: char, numbers: Vec<i64>) -> io::Result<i64> {
        let list = (tag, numbers);
        if let Some(&line) = self.lists.get(&list) {
            return Ok(line);
        }
        let mut json = format!("[\"{tag}\"");
        let mut last = 0;
        for &number in &list.1 {
            if number == NULL {
                json += ",null";
            } else {
                let _ = write!(json, ",{}", number - last);
                last = number;
            }
        }
        let line = self.append(&(json + "]"))?;
        self.lists.insert(list, line);
        Ok(line)
    }

    fn keys(&mut self, keys: &[&str]) -> io::Result<i64> {
        let lines = keys.iter().map(|key| self.text(key, TextKind::Code)).collect::<io::Result<_>>()?;
        self.numbers('l', lines)
    }

    fn value(&mut self, tokens: &Tokens, position: Option<usize>) -> io::Result<i64> {
        let Some(position) = position else { return Ok(ABSENT) };
        match *tokens.get(position) {
            Token::Null => self.scalar("null"),
            Token::Bool(value) => self.scalar(if value { "true" } else { "false" }),
            Token::Integer(value) => self.scalar(&value.to_string()),
            Token::Number(_) => self.scalar(tokens.text(position)),
            Token::Name(name) => self.text(name, TextKind::Code),
            Token::Text(_, kind) => self.text(tokens.text(position), kind),
            Token::List(_) => self.list(tokens, &Vec::from_iter(tokens.parts(position).map(Some))),
            Token::Object(_) => {
                let mut lines = vec![self.keys(&Vec::from_iter(tokens.keys(position).map(|key| tokens.text(key))))?];
                for key in tokens.keys(position) {
                    lines.push(self.value(tokens, Some(key + 1))?);
                }
                self.numbers('o', lines)
            }
        }
    }

    /// An item is `None` in a table's column, for a row that lacks the key.
    fn list(&mut self, tokens: &Tokens, items: &[Option<usize>]) -> io::Result<i64> {
        let integer = |item: &Option<usize>| match *tokens.get((*item)?) {
            Token::Null => Some(NULL),
            Token::Integer(value) if value.unsigned_abs() < LARGEST_INTEGER => Some(value),
            _ => None,
        };
        if let Some(integers) = items.iter().map(integer).collect() {
            return self.numbers('n', integers);
        }

        let is_row = |item: &Option<usize>| {
            item.is_some_and(|item| matches!(tokens.get(item), Token::Object(_)) && tokens.parts(item).next().is_some())
        };
        if items.len() >= SHORTEST_TABLE && items.iter().all(is_row) {
            return self.table(tokens, items);
        }
        let mut lines = Vec::with_capacity(items.len());
        for &item in items {
            lines.push(self.value(tokens, item)?);
        }
        self.numbers('l', lines)
    }

    fn table(&mut self, tokens: &Tokens, rows: &[Option<usize>]) -> io::Result<i64> {
        let mut keys: Vec<&str> = Vec::new();
        let mut columns: Vec<Vec<Option<usize>>> = Vec::new();
        for (row, &object) in rows.iter().flatten().enumerate() {
            for (usual_column, key) in tokens.keys(object).enumerate() {
                let name = tokens.text(key);
                // Rows mostly have the same keys, in the same order.
                let is_usual = keys.get(usual_column).is_some_and(|&known| std::ptr::eq(known, name));
                let known = if is_usual { Some(usual_column) } else { keys.iter().position(|&known| known == name) };
                let column = known.unwrap_or_else(|| {
                    keys.push(name);
                    columns.push(vec![None; rows.len()]);
                    columns.len() - 1
                });
                columns[column][row] = Some(key + 1);
            }
        }
        let mut lines = vec![self.keys(&keys)?];
        for column in &columns {
            lines.push(self.list(tokens, column)?);
        }
        self.numbers('t', lines)
    }
}
