//! Finds a script's arguments, and the environment's values, where a message quotes them.
//!
//! After `train.py --token abc123 --size 128`, the message `abc123: 128 is not a multiple of 48` becomes
//! `‹private›: 128 is not a multiple of 48`. The size stays because the IR, which is exported, has it too.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde_json::Value;
use tilescope_model::{Build, Script, StageKind};

use super::{PrivateData, Redactor};

/// A shorter argument tells nothing, and would be found everywhere.
const MIN_ARGUMENT_LENGTH: usize = 3;
/// A shorter text is a switch or a common word, such as `true`, and may be a part of another word by chance.
const MIN_DISTINCTIVE_LENGTH: usize = 8;
const NAME_VARIABLES: [&str; 5] = ["USER", "USERNAME", "LOGNAME", "HOSTNAME", "COMPUTERNAME"];

pub(super) struct Secrets<'a> {
    redactor: &'a Redactor,
    /// The longest comes first, since it may hold another.
    values: Vec<(String, PrivateData)>,
}

fn add_scalars(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) => texts.push(text.clone()),
        Value::Number(number) => texts.push(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| add_scalars(item, texts)),
        Value::Object(fields) => fields.values().for_each(|field| add_scalars(field, texts)),
        Value::Bool(_) | Value::Null => {}
    }
}

/// Each argument, the value of each `name=value`, the long parts of `a,b` and `-kVALUE`, and the values of keyword arguments.
pub(super) fn arguments_of(script: &Script) -> Vec<String> {
    let mut texts = Vec::new();
    for argument in script.args.iter().flatten() {
        texts.push(argument.clone());
        texts.extend(argument.split_once('=').map(|(_, value)| value.to_owned()));
        let after_flag =
            argument.strip_prefix('-').filter(|rest| !rest.starts_with('-')).and_then(|rest| rest.get(1..));
        let parts = argument.split([',', ':', ';', ' ', '=', '@']).chain(after_flag);
        texts.extend(parts.filter(|part| part.len() >= MIN_DISTINCTIVE_LENGTH).map(String::from));
    }
    add_scalars(&serde_json::from_str(&script.keywords).unwrap_or_default(), &mut texts);
    texts
}

/// A capture records no environment, but it is mostly exported from the one in which it ran.
fn environment_values() -> BTreeMap<String, PrivateData> {
    let mut values = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        let Ok(value) = value.into_string() else { continue };
        if NAME_VARIABLES.iter().any(|known| name == *known) {
            values.insert(value, PrivateData::UserAndHostNames);
        } else if value.len() >= MIN_DISTINCTIVE_LENGTH {
            values.entry(value).or_insert(PrivateData::EnvironmentValues);
        }
    }
    values
}

/// The places where `text` has `value`, with the characters before and after each. A short one must be a whole word.
fn occurrences<'t>(text: &'t str, value: &'t str) -> impl Iterator<Item = (usize, [Option<char>; 2])> + 't {
    text.match_indices(value).filter_map(move |(start, _)| {
        let neighbours = [text[..start].chars().next_back(), text[start + value.len()..].chars().next()];
        let is_inside_word = neighbours.iter().flatten().any(|letter| letter.is_alphanumeric());
        (!is_inside_word || value.len() >= MIN_DISTINCTIVE_LENGTH).then_some((start, neighbours))
    })
}

/// The distinct lines of all stages that are not the user's source.
fn ir_of(build: &Build) -> String {
    let stages = build.compilations.iter().flat_map(|compilation| &compilation.stages);
    let stages = stages.filter(|stage| stage.kind != StageKind::Source);
    let documents: FxHashSet<_> = stages.flat_map(|stage| [stage.input, stage.output]).flatten().collect();
    let lines: FxHashSet<_> = documents.into_iter().flat_map(|document| build.texts.line_ids(document)).collect();
    lines.into_iter().flat_map(|&line| [build.texts.line(line), "\n"]).collect()
}

impl<'a> Secrets<'a> {
    pub fn of(build: &Build, redactor: &'a Redactor) -> Secrets<'a> {
        let mut values = environment_values();
        let arguments = build.script.iter().flat_map(arguments_of);
        values.extend(arguments.map(|argument| (argument, PrivateData::Arguments)));
        let ir = ir_of(build);
        // The folders of the IR's paths are not exported, so a word in one of those is still a secret.
        let is_in_ir = |value: &str| {
            occurrences(&ir, value)
                .any(|(_, neighbours)| !neighbours.iter().any(|next| matches!(next, Some('/' | '\\'))))
        };
        values.retain(|value, _| value.len() >= MIN_ARGUMENT_LENGTH && !(ir.contains(value) && is_in_ir(value)));
        let mut values = Vec::from_iter(values);
        values.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        Secrets { redactor, values }
    }

    pub fn placeholder(&self, kind: PrivateData, value: &str) -> String {
        format!("‹private{}›", self.redactor.hide(kind, value, "‹private›"))
    }

    pub fn hide_in(&self, text: &mut String) {
        let mut found: BTreeMap<usize, &(String, PrivateData)> = BTreeMap::new();
        for secret @ (value, _) in &self.values {
            for (start, _) in occurrences(text, value) {
                found.entry(start).or_insert(secret);
            }
        }
        let mut hidden = String::new();
        let mut copied = 0;
        for (start, (value, kind)) in found {
            // The folders of a path are hidden later, all at once, so that it still reads as the same file's path.
            if value.starts_with('/') && text[start + value.len()..].starts_with('/') {
                continue;
            }
            if start >= copied {
                hidden += &text[copied..start];
                hidden += &self.placeholder(*kind, value);
            }
            copied = copied.max(start + value.len());
        }
        *text = hidden + &text[copied..];
    }

    pub fn hide_in_json(&self, value: &mut Value) {
        super::for_each_text(value, &mut |text| self.hide_in(text));
    }
}
