use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::Language;
use ts_rs::TS;

use super::{Edit, Pair, align_by, words};

/// Some or all of a text.
#[derive(Clone, Debug)]
pub struct Excerpt<'a> {
    pub label: String,
    pub language: Language,
    pub lines: Vec<&'a str>,
    /// Each line's number in the whole text, from 1.
    pub numbers: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "LineChange")]
pub enum Change {
    Same,
    Changed,
    Added,
    Removed,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
#[ts(rename = "DiffRow")]
pub struct Row {
    pub change: Change,
    /// Line numbers, from 1.
    pub before: Option<u32>,
    pub after: Option<u32>,
    /// The new text, or that of a removed line.
    pub text: String,
    /// The old text of a line that both sides have, if it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub old_text: Option<String>,
    /// For a changed line, the changed stretches of the old text and of the new, in UTF-16 units.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    #[schemars(skip)]
    pub marks: Option<[Vec<[u32; 2]>; 2]>,
    /// For `passes --show`: the line of the user's source that it comes from, or whose call it was inlined into.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub source: Option<tilescope_model::SourcePlace>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TextDiff {
    /// What the sides are. A text on its own has no `before`.
    pub before: Option<String>,
    pub after: String,
    pub language: Language,
    pub added: u32,
    pub removed: u32,
    /// Why it is not the diff that was asked for, or what to bear in mind.
    pub note: Option<String>,
    /// Whether the text on its own is a stage's input, as it has no output.
    pub is_input: bool,
    /// The position of the stage that `before` is, if it was asked for as the previous one.
    #[schemars(skip)]
    pub previous_stage: Option<usize>,
    pub rows: Vec<Row>,
}

impl TextDiff {
    pub fn of_one(Excerpt { label, language, lines, numbers }: Excerpt) -> TextDiff {
        let row = |(text, number): (&str, u32)| Row {
            change: Change::Same,
            before: None,
            after: Some(number),
            text: text.into(),
            old_text: None,
            marks: None,
            source: None,
        };
        let rows = lines.into_iter().zip(numbers).map(row).collect();
        TextDiff {
            before: None,
            after: label,
            language,
            added: 0,
            removed: 0,
            note: None,
            is_input: false,
            previous_stage: None,
            rows,
        }
    }

    pub fn between(before: Excerpt, after: Excerpt, edits: &[Edit]) -> TextDiff {
        let row = |&Pair { old, new, is_same }: &Pair| {
            let (old_text, new_text) = (old.map(|at| before.lines[at]), new.map(|at| after.lines[at]));
            let change = match (old, new) {
                _ if is_same => Change::Same,
                (None, _) => Change::Added,
                (_, None) => Change::Removed,
                _ => Change::Changed,
            };
            Row {
                change,
                before: old.map(|at| before.numbers[at]),
                after: new.map(|at| after.numbers[at]),
                text: new_text.or(old_text).unwrap_or_default().into(),
                old_text: old_text.filter(|&old| new_text.is_some_and(|new| new != old)).map(Into::into),
                marks: old_text.zip(new_text).filter(|_| !is_same).map(|(old, new)| words::marks(old, new)),
                source: None,
            }
        };
        let rows: Vec<Row> = align_by(&before.lines, &after.lines, edits).par_iter().map(row).collect();
        let count =
            |change| rows.iter().filter(|row| row.change == change || row.change == Change::Changed).count() as u32;
        let (added, removed, language) = (count(Change::Added), count(Change::Removed), after.language);
        TextDiff {
            before: Some(before.label),
            after: after.label,
            language,
            added,
            removed,
            note: None,
            is_input: false,
            previous_stage: None,
            rows,
        }
    }
}
