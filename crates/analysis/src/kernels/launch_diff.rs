//! Which fields of a kernel's launches stay the same, and how the others vary.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::paths::file_name_in;
use tilescope_model::{StackFrame, Value, Values};
use ts_rs::TS;

use super::Jitted;

const MAX_VALUES: usize = 12;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct LaunchField {
    pub path: String,
    pub distinct: usize,
    /// The commonest, each with its number of launches. `None` is for launches that lack the field.
    pub values: Vec<(Option<String>, usize)>,
    /// The least and the greatest, if all are numbers.
    pub range: Option<[f64; 2]>,
}

/// Distinct values with their counts, in the order in which they first come.
type Counts = Vec<(Option<Value>, usize)>;

fn tallied(values: impl Iterator<Item = (Option<Value>, usize)>) -> Counts {
    let (mut counts, mut places) = (Counts::new(), FxHashMap::default());
    for (value, count) in values {
        let at = *places.entry(value).or_insert(counts.len());
        counts.extend((at == counts.len()).then_some((value, 0)));
        counts[at].1 += count;
    }
    counts
}

/// Calls `leaf` with each path that ends in something other than an object.
fn descend(values: &Values, path: &str, counts: Counts, skips_same: bool, leaf: &mut impl FnMut(&str, Counts)) {
    if skips_same && counts.len() < 2 {
        return;
    }
    if counts.iter().any(|it| matches!(it.0, Some(Value::Leaf(_)))) {
        leaf(path, counts.clone());
    }
    let total: usize = counts.iter().map(|it| it.1).sum();
    for (key, own) in values.columns(&Vec::from_iter(counts.iter().map(|it| it.0))) {
        let path = [path, &values.texts[key]].join(if path.is_empty() { "" } else { "." });
        let first_lacking = own.iter().zip(0..).take_while(|(own, row)| own.0 == *row).count();
        let mut own = Counts::from_iter(own.into_iter().map(|(row, value)| (Some(value), counts[row].1)));
        if let lacking @ 1.. = total - own.iter().map(|it| it.1).sum::<usize>() {
            own.insert(first_lacking, (None, lacking));
        }
        descend(values, &path, tallied(own.into_iter()), skips_same, leaf);
    }
}

impl Jitted<'_> {
    fn visit(&self, skips_same: bool, mut leaf: impl FnMut(&str, Counts)) {
        descend(
            self.values,
            "",
            tallied(self.jit.launches.iter().map(|it| (Some(it.fields), 1))),
            skips_same,
            &mut leaf,
        );
    }

    pub(super) fn varying_paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        self.visit(true, |path, _| paths.push(path.to_owned()));
        paths
    }

    /// A stack is told by its last frame outside Triton and its tracer.
    pub(super) fn written(&self, path: &str, value: Value) -> String {
        if path.starts_with("assumed of ") {
            return self
                .values
                .json(value)
                .replace("],[", " and ")
                .replace(['[', ']', '"'], "")
                .replace("tt.", "")
                .replace(',', " ");
        }
        let stack =
            (path == "stack").then(|| serde_json::from_str::<Vec<StackFrame>>(&self.values.json(value)).ok()).flatten();
        let caller = stack.as_ref().and_then(|stack| {
            stack
                .iter()
                .take_while(|it| !it.filename.contains("/triton/runtime/"))
                .filter(|frame| frame.is_users())
                .last()
        });
        let place = |it: &StackFrame| format!("{}:{} in {}", file_name_in(&it.filename), it.line, it.name);
        // The tracer ends its times in a format code that it never fills in.
        caller.map_or_else(|| self.values.shown(value).trim_end_matches(".%fZ").to_owned(), place)
    }

    /// Those that vary come first.
    pub(super) fn launch_fields(&self) -> Vec<LaunchField> {
        let mut fields = Vec::new();
        self.visit(false, |path, mut counts| {
            let numbers: Option<Vec<f64>> =
                counts.iter().filter_map(|it| it.0).map(|it| self.values.json(it).parse().ok()).collect();
            let range = numbers
                .and_then(|all| Some([all.iter().copied().reduce(f64::min)?, all.iter().copied().reduce(f64::max)?]));
            counts.sort_by_key(|it| std::cmp::Reverse(it.1));
            let values =
                counts.iter().take(MAX_VALUES).map(|&(value, count)| (value.map(|it| self.written(path, it)), count));
            fields.push(LaunchField { path: path.into(), distinct: counts.len(), values: values.collect(), range });
        });
        fields.retain(|field| field.path != "event_type");
        fields.sort_by_key(|field| field.distinct < 2);
        fields
    }
}
