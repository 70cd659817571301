//! Keeps private data out of exports.
//!
//! It works in two steps. What a build recorded about its script is removed as the build is read, so that no finding,
//! table or comparison can quote it. Paths are needed to find source files, so they are shortened only on the way out.

mod builds;
mod hosts;
mod paths;
mod redaction;
mod report;
mod secrets;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use tilescope_formats::exports::{Cell, Row};
use tilescope_model::marking::TextKind;

use paths::PathFinder;
pub(crate) use redaction::{Redaction, named_files};
pub use report::{PrivacyReport, PrivateData, private_data, recorded_script};
use tilescope_model::lock;

/// One serves a whole export, so that a hidden value has the same placeholder everywhere.
#[derive(Debug, Default)]
pub struct Redactor {
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    removed: BTreeSet<PrivateData>,
    /// By the text that stays visible, the number of each text that was hidden beside it.
    numbers: FxHashMap<String, FxHashMap<String, usize>>,
}

impl Redactor {
    /// The kinds of data that it has met and removed so far.
    pub fn removed(&self) -> Vec<PrivateData> {
        self.state().removed.iter().copied().collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Notes that `hidden` was removed, and returns a suffix that keeps different texts different. It is empty for the
    /// first text that is hidden beside `visible`, and then `2`, `3` and so on.
    fn hide(&self, kind: PrivateData, hidden: &str, visible: &str) -> String {
        let mut state = self.state();
        state.removed.insert(kind);
        let numbers = state.numbers.entry(visible.to_owned()).or_default();
        let next = numbers.len() + 1;
        match *numbers.entry(hidden.to_owned()).or_insert(next) {
            1 => String::new(),
            number => number.to_string(),
        }
    }

    /// The text without folders, and without user and host names in file names. `None` if it has none of these.
    fn redacted(&self, text: &str, finder: &PathFinder, kind: TextKind) -> Option<String> {
        let shortened = self.without_folders(text, finder, kind);
        self.without_hosts(shortened.as_deref().unwrap_or(text)).or(shortened)
    }
}

/// The name of a run, lane or slice, as an export may hold it.
pub(crate) fn redact_name<'a>(redactor: Option<&Redactor>, name: &'a str) -> Cow<'a, str> {
    let redacted = redactor.and_then(|redactor| redactor.redacted(name, &PathFinder::default(), TextKind::Code));
    redacted.map_or(Cow::Borrowed(name), Cow::Owned)
}

pub(crate) fn redact_row<'a>(redactor: Option<&Redactor>, mut row: Row<'a>) -> Row<'a> {
    for cell in &mut row {
        if let Cell::Text(text) = cell
            && let Cow::Owned(redacted) = redact_name(redactor, text)
        {
            *text = redacted.into();
        }
    }
    row
}

/// The strings among the values, at any depth.
pub(crate) fn for_each_text(value: &mut serde_json::Value, change: &mut impl FnMut(&mut String)) {
    use serde_json::Value;

    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_text(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| for_each_text(field, change)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
