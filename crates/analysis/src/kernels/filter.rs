//! `num_warps=4, x.shape[0]>=8`: conditions on a launch's options and arguments.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use tilescope_model::{Launch, Value, Values};

const OPERATORS: [(&str, &[Ordering]); 7] = {
    use Ordering::*;
    [
        ("!=", &[Less, Greater]),
        ("<=", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("==", &[Equal]),
        ("=", &[Equal]),
        ("<", &[Less]),
        (">", &[Greater]),
    ]
};
const SCOPES: [&str; 3] = ["compilation_metadata", "extracted_args", "extracted_inductor_args"];

struct Condition {
    /// The field's name, and the way down from it as a JSON pointer.
    name: String,
    below: String,
    orderings: &'static [Ordering],
    wanted: Json,
    outcomes: FxHashMap<Value, bool>,
}

pub struct LaunchFilter(Vec<Condition>);

/// Splits at the commas that no bracket encloses.
pub(super) fn at_outer_commas(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |it| {
        depth += i32::from(matches!(it, '(' | '[')) - i32::from(matches!(it, ')' | ']'));
        it == ',' && depth <= 0
    })
}

impl LaunchFilter {
    pub fn parse(text: &str) -> Result<LaunchFilter, String> {
        let condition = |part: &str| {
            let start = part.find(['!', '<', '>', '=']).unwrap_or(part.len());
            let (path, rest) = part.split_at(start);
            let found =
                OPERATORS.iter().find_map(|&(sign, orderings)| Some((rest.strip_prefix(sign)?.trim(), orderings)));
            let (wanted, orderings) = found
                .ok_or_else(|| format!("`{}` is not a condition such as `n=128` or `x.shape[0]>8`", part.trim()))?;
            let (name, below) = path.trim().split_at(path.trim().find(['.', '[']).unwrap_or(path.trim().len()));
            let literal =
                if matches!(wanted, "True" | "False") { wanted.to_lowercase() } else { wanted.replace("None", "null") };
            let wanted = literal.parse().unwrap_or_else(|_| wanted.into());
            Ok(Condition {
                name: name.into(),
                below: below.replace(['.', '['], "/").replace(']', ""),
                orderings,
                wanted,
                outcomes: FxHashMap::default(),
            })
        };
        at_outer_commas(text)
            .filter(|part| !part.trim().is_empty())
            .map(condition)
            .collect::<Result<_, _>>()
            .map(LaunchFilter)
    }

    pub fn admits(&mut self, values: &Values, launch: &Launch) -> bool {
        self.0.iter_mut().all(|condition| {
            let scopes = SCOPES.iter().filter_map(|scope| values.get(launch.fields, scope)).chain([launch.fields]);
            let Some(value) = scopes.into_iter().find_map(|scope| values.get(scope, &condition.name)) else {
                return false;
            };
            let Condition { below, orderings, wanted, outcomes, .. } = condition;
            *outcomes.entry(value).or_insert_with(|| {
                let whole: Json = values.json(value).parse().unwrap_or_default();
                whole.pointer(below).is_some_and(|it| holds(it.get("value").unwrap_or(it), orderings, wanted))
            })
        })
    }
}

fn holds(actual: &Json, orderings: &[Ordering], wanted: &Json) -> bool {
    let exact = actual.as_i64().zip(wanted.as_i64()).map(|(a, b)| a.cmp(&b));
    match exact.or_else(|| actual.as_f64()?.partial_cmp(&wanted.as_f64()?)) {
        Some(ordering) => orderings.contains(&ordering),
        None if actual == wanted => orderings.contains(&Ordering::Equal),
        None => orderings == [Ordering::Less, Ordering::Greater],
    }
}
