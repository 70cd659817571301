//! Loads the rest of a slice's record from its file, for the details panel.

use serde_json::Value;
use tilescope_analysis::timeline::{FieldValue, Section, SliceDetails};
use tilescope_formats::read_record;

use crate::Workspace;

/// Already shown, in better form.
const SHOWN: [&str; 17] = [
    "name",
    "ph",
    "ts",
    "dur",
    "cname",
    "kind",
    "phase",
    "task_id",
    "record_index",
    "start_cycles",
    "end_cycles",
    "start_host_ns",
    "end_host_ns",
    "start_ns",
    "end_ns",
    "start_time_us",
    "end_time_us",
];
const MAX_FIELDS: usize = 200;
const LONGEST_VALUE: usize = 2000;

pub(crate) fn with_record_fields(workspace: &Workspace, mut details: SliceDetails) -> SliceDetails {
    let (mut arguments, mut others) = (Vec::new(), Vec::new());
    for handle in &details.records {
        let Some(source) = workspace.sources.iter().find(|source| source.path() == handle.file) else { continue };
        match read_record(source, handle.record) {
            Ok(Value::Object(fields)) => {
                for (key, value) in fields.iter().filter(|(key, _)| !SHOWN.contains(&key.as_str())) {
                    match value {
                        Value::Object(inner) if key == "args" => {
                            inner.iter().for_each(|it| add(&mut arguments, it.0, it.1))
                        }
                        _ => add(&mut others, key, value),
                    }
                }
            }
            Ok(_) => {}
            Err(error) => add(&mut others, "Not loaded", &error.to_string().into()),
        }
    }
    let sections = [Section::new("Arguments", arguments), Section::new("Record", others)];
    details.sections.extend(sections.into_iter().filter(|section| !section.fields.is_empty()));
    details
}

fn add(fields: &mut Vec<(String, Option<FieldValue>)>, key: &str, value: &Value) {
    if value.is_null() || fields.len() == MAX_FIELDS || fields.iter().any(|(known, _)| known == key) {
        return;
    }
    let mut text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if text.len() > LONGEST_VALUE {
        text.truncate(text.floor_char_boundary(LONGEST_VALUE));
        text.push('…');
    }
    fields.push((key.to_owned(), Some(FieldValue::Text(text))));
}
