//! The JSON of a tool's answer. It has the keys of its schema, which leaves out those that only serve the window, and
//! its lists are cut to fit.

use serde_json::{Map, Value, json};

use super::text::{MAX_LINE_LENGTH, PAGE_LENGTH, without_middle};
use crate::command::SchemaOf;
use crate::schema::json_schema;

const LEFT_OUT: &str = "left_out";

pub fn output_schema(of_answer: SchemaOf) -> Value {
    let mut schema = json_schema(of_answer);
    schema["description"] = "As the command's --json, with lists cut to fit".into();
    schema["properties"][LEFT_OUT] = json!({
        "type": "object",
        "description": "By the path of a list that was cut, how many items are missing. Narrow the question to see them",
        "additionalProperties": { "type": "integer" },
    });
    schema
}

/// For a call that says how many rows it wants.
const MAX_LENGTH_WITH_TOP: usize = 8 * PAGE_LENGTH;

/// With as many items in each list as fit on a page. The text's later pages need not repeat them.
pub fn shortened(reply: &Value, schema: &Value, is_first_page: bool, has_top: bool) -> Value {
    let max_length = if has_top { MAX_LENGTH_WITH_TOP } else { PAGE_LENGTH };
    let with_limit = |max_items| {
        let mut cutter = Cutter { root: schema, max_items, left_out: Map::new() };
        let mut short = cutter.cut(reply, schema, "");
        if !cutter.left_out.is_empty() {
            short[LEFT_OUT] = cutter.left_out.into();
        }
        short
    };
    if !is_first_page {
        return with_limit(0);
    }
    let mut best = with_limit(1);
    let mut max_items = 1;
    while best.get(LEFT_OUT).is_some() {
        max_items += 1 + max_items / 4;
        let longer = with_limit(max_items);
        if longer.to_string().len() > max_length {
            break;
        }
        best = longer;
    }
    best
}

struct Cutter<'a> {
    root: &'a Value,
    max_items: usize,
    left_out: Map<String, Value>,
}

impl<'a> Cutter<'a> {
    /// The schema itself, behind a reference or beside `null`.
    fn resolved(&self, schema: &'a Value) -> &'a Value {
        let referred = schema["$ref"].as_str().and_then(|name| self.root.pointer(name.strip_prefix('#')?));
        let chosen = ["allOf", "anyOf"].iter().find_map(|key| schema[key].get(0));
        referred.or(chosen).map_or(schema, |inner| self.resolved(inner))
    }

    fn cut(&mut self, value: &Value, schema: &'a Value, path: &str) -> Value {
        let schema = self.resolved(schema);
        match value {
            Value::String(text) => without_middle(text, MAX_LINE_LENGTH).into(),
            Value::Array(items) => {
                // A pair or a range has a fixed length.
                let count = self.kept_count(items.len(), schema["minItems"].as_u64().unwrap_or(0) as usize, path);
                let item_schema = |position: usize| schema["items"].get(position).unwrap_or(&schema["items"]);
                let kept = items[..count].iter().enumerate();
                kept.map(|(position, item)| self.cut(item, item_schema(position), path)).collect()
            }
            Value::Object(fields) if schema["properties"].is_object() => {
                let mut kept = Map::new();
                for (key, field) in fields {
                    if let Some(field_schema) = schema["properties"].get(key) {
                        let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                        kept.insert(key.clone(), self.cut(field, field_schema, &path));
                    }
                }
                kept.into()
            }
            // Its keys are the input's own, such as the numbers of lines.
            Value::Object(entries) => {
                let count = self.kept_count(entries.len(), 0, path);
                let patterned = schema["patternProperties"].as_object().and_then(|patterns| patterns.values().next());
                let entry_schema = patterned.unwrap_or(&schema["additionalProperties"]);
                entries
                    .iter()
                    .take(count)
                    .map(|(key, entry)| (key.clone(), self.cut(entry, entry_schema, path)))
                    .collect()
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }

    fn kept_count(&mut self, count: usize, least: usize, path: &str) -> usize {
        let kept = count.min(self.max_items.max(least));
        if kept < count {
            let missing = self.left_out.entry(path).or_insert(0.into());
            *missing = (missing.as_u64().unwrap_or(0) + (count - kept) as u64).into();
        }
        kept
    }
}
