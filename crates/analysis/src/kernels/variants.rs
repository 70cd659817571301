//! What tells the kernels of one name apart.

use std::collections::{BTreeMap, BTreeSet};

use tilescope_model::Value;

use super::Jitted;

/// Metadata that follows from the rest, or from when it was compiled.
const OUTCOMES: [&str; 13] = [
    "hash",
    "name",
    "cache_hit",
    "times",
    "shared",
    "total_warps",
    "tmem_size",
    "global_scratch_size",
    "global_scratch_align",
    "tensordesc_meta",
    "target.backend",
    "target.warp_size",
    "arch",
];
const MAX_IN_LABEL: usize = 5;

impl Jitted<'_> {
    /// From a launch, unless the source has more: a launch may lack the arguments that were compiled in.
    pub(super) fn parameter_names(&self) -> Vec<String> {
        let arguments = self.jit.launches.first().and_then(|launch| launch.arguments(self.values));
        let launched =
            Vec::from_iter(self.values.entries(arguments).map(|it| it.0.to_owned()).filter(|name| name != "_note"));
        let declared = || {
            let source = self.jit.source.as_ref()?;
            let lines = source.own_lines(&self.kernel.open.build.texts).into_iter();
            let code: String = lines
                .skip_while(|line| !line.trim_start().starts_with("def "))
                .filter_map(|line| line.split('#').next())
                .collect();
            let list = &code[code.find('(')? + 1..tilescope_model::locations::bracketed(&code)? - 1];
            let names = super::filter::at_outer_commas(list)
                .filter_map(|it| it.split([':', '=']).next())
                .map(|it| it.trim().to_owned());
            Some(Vec::from_iter(names.filter(|name| !name.is_empty())))
        };
        if self.jit.constants.is_empty() && !launched.is_empty() {
            return launched;
        }
        let has_all_launched = |names: &Vec<String>| launched.iter().all(|name| names.contains(name));
        declared().filter(|names| names.len() > launched.len() && has_all_launched(names)).unwrap_or(launched)
    }

    /// Constants by their parameters' names, what is assumed of the other arguments, and then the metadata.
    pub(super) fn settings(&self) -> Vec<(String, Value)> {
        let (names, values) = (self.parameter_names(), self.values);
        let name = |at: usize| names.get(at).cloned().unwrap_or_else(|| format!("argument {at}"));
        let constants = self.jit.constants.iter().map(|&(at, value)| (name(at), value));
        let assumed = self
            .jit
            .assumptions
            .iter()
            .filter(|it| values.json(it.1) != "[]")
            .map(|&(at, value)| (format!("assumed of {}", name(at)), value));
        let mut rest = self.jit.metadata.map(|it| values.leaves(it)).unwrap_or_default();
        rest.retain(|(path, _)| !path.starts_with("src_constants.") && !path.starts_with("src_attrs."));
        constants.chain(assumed).chain(rest).collect()
    }

    /// The settings that a caller chooses, with its tensors' types.
    pub(super) fn causes(&self) -> Vec<(String, Value)> {
        let mut causes = self.settings();
        causes.retain(|(path, _)| {
            !OUTCOMES.iter().any(|it| path == it || path.strip_prefix(it).is_some_and(|rest| rest.starts_with('.')))
        });
        let arguments = self.jit.launches.first().and_then(|launch| launch.arguments(self.values));
        causes.extend(
            self.values
                .entries(arguments)
                .filter_map(|(name, it)| Some((format!("{name}.dtype"), self.values.get(it, "dtype")?))),
        );
        causes
    }
}

/// The causes that differ within a group, with each kernel's value; those with the most values come first.
pub(super) fn differing(group: &[Jitted]) -> Vec<(String, Vec<Option<Value>>)> {
    let mut columns = BTreeMap::<String, Vec<Option<Value>>>::new();
    for (at, kernel) in group.iter().enumerate().filter(|_| group.len() > 1) {
        kernel
            .causes()
            .into_iter()
            .for_each(|(path, value)| columns.entry(path).or_insert(vec![None; group.len()])[at] = Some(value));
    }
    // Without a launch, a tensor's type is unknown and not different.
    let count = |(path, own): &(String, Vec<Option<Value>>)| {
        BTreeSet::from_iter(own.iter().filter(|it| it.is_some() || !path.ends_with(".dtype"))).len()
    };
    let mut columns = Vec::from_iter(columns.into_iter().filter(|column| count(column) > 1));
    // Another target brings other defaults, which say nothing more.
    if let Some((_, targets)) = columns.iter().find(|it| it.0 == "target.arch").cloned() {
        let follows_target = |own: &[Option<Value>]| {
            BTreeSet::from_iter(targets.iter().zip(own)).len() == BTreeSet::from_iter(&targets).len()
        };
        columns.retain(|(path, own)| path == "target.arch" || !follows_target(own));
    }
    // Another source text may be all there is to say.
    columns.sort_by_cached_key(|column| {
        (column.0 != "target.arch", column.0 == "src_cache_key", std::cmp::Reverse(count(column)))
    });
    columns
}

pub(super) fn labels(group: &[Jitted]) -> Vec<String> {
    let columns = differing(group);
    let label = |(at, kernel): (usize, &Jitted)| {
        let part = |(path, own): &(String, Vec<Option<Value>>)| {
            let value = kernel.values.shown(own[at]?);
            Some(match path.strip_prefix("assumed of ") {
                Some(name) if value.contains("divisibility") => format!("{name}%16=0"),
                _ if path == "src_cache_key" => format!("source {value:.6}"),
                _ => format!("{}={value:.24}", path.trim_start_matches("target.").trim_start_matches("signature.")),
            })
        };
        columns.iter().filter_map(part).take(MAX_IN_LABEL).collect::<Vec<_>>().join(", ")
    };
    group.iter().enumerate().map(label).collect()
}
