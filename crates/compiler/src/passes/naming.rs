//! Names for functions and values. A value keeps its name from one snapshot to the next, so that their diffs are short.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::{Function, Instruction};

/// Of two values with one name, the older keeps it.
pub(crate) fn make_names_unique(function: &mut Function) {
    let mut defined = Vec::from_iter(function.body.walk().flat_map(Instruction::definitions));
    defined.sort_unstable();
    let parameters = function.parameters.iter().map(|parameter| parameter.value);

    let mut taken = FxHashSet::from_iter([String::new()]);
    let mut clashing = Vec::from_iter(parameters.chain(defined));
    clashing.retain(|value| !taken.insert(function.name_of(*value).to_owned()));

    let mut last_numbers = FxHashMap::<String, usize>::default();
    for value in clashing {
        let prefix = match function.name_of(value) {
            "" => "t__v".into(),
            name => match name.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
                versioned if versioned.ends_with("__v") => versioned.into(),
                numbered if name.contains("__") => format!("{}_", numbered.trim_end_matches('_')),
                _ => format!("{name}__v"),
            },
        };
        let number = last_numbers.entry(prefix.clone()).or_default();
        loop {
            *number += 1;
            let name = format!("{prefix}{number}");
            if taken.insert(name.clone()) {
                function.values[value.index()].name = name;
                break;
            }
        }
    }
}

pub(super) fn free_name<'a>(wanted: &str, functions: impl Iterator<Item = &'a Function>) -> String {
    tilescope_syntax::names::unused_name(wanted, functions.map(|function| function.name.as_str()))
}
