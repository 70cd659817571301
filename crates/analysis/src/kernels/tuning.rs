//! The autotuner's configurations, timings and winners.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{LaunchRole, Tuning, Value};
use ts_rs::TS;

use super::{Jitted, variants};
use crate::passes::OpenBuild;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TuningReport {
    pub name: String,
    pub rank: Option<u32>,
    /// Older tracers record no key and no times; the tuning is then told from its launches and their arguments.
    pub key: Option<String>,
    pub duration_ms: Option<f64>,
    pub is_cached: bool,
    /// The fastest comes first.
    pub configs: Vec<TunedConfig>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TunedConfig {
    pub config: String,
    pub median_ms: Option<f64>,
    pub is_winner: bool,
    /// The position of the kernel that it was compiled to, if only one fits.
    pub compilation: Option<usize>,
}

/// The settings in `TM: 64, num_warps: 4, maxnreg: None`.
pub(super) fn settings_in(config: &str) -> impl Iterator<Item = (&str, &str)> {
    super::filter::at_outer_commas(config).filter_map(|part| part.trim().split_once(": "))
}

impl OpenBuild {
    pub fn tunings(&self) -> Vec<TuningReport> {
        self.namesakes().iter().flat_map(|group| reports(group)).collect()
    }
}

impl Jitted<'_> {
    /// Those of its name.
    pub(super) fn tunings(&self) -> Vec<TuningReport> {
        let is_own = |group: &Vec<Jitted>| group.iter().any(|it| it.kernel.position == self.kernel.position);
        self.kernel.open.namesakes().into_iter().find(is_own).map(|group| reports(&group)).unwrap_or_default()
    }

    pub(super) fn recorded_tunings(&self) -> impl Iterator<Item = &Tuning> {
        self.kernel.open.build.tunings.iter().filter(|it| it.name == self.kernel.name && it.rank == self.jit.rank)
    }
}

fn reports(group: &[Jitted]) -> Vec<TuningReport> {
    let recorded = Vec::from_iter(group[0].recorded_tunings());
    if recorded.is_empty() {
        return from_launches(group);
    }
    let settings = Vec::from_iter(group.iter().map(Jitted::settings));
    let mut since = 0;
    let report = |tuning: &Tuning| {
        // Another key may have compiled the same configuration for other types.
        let window = std::mem::replace(&mut since, tuning.event.1)..tuning.event.1;
        let compilation = |config: &str| {
            let has = |at: usize, (key, wanted): (&str, &str)| {
                let own = settings[at].iter().find(|it| it.0 == key).map(|it| group[at].values.shown(it.1));
                own.is_none_or(|own| own.eq_ignore_ascii_case(wanted) || (wanted, &own[..]) == ("None", "null"))
            };
            let mut fitting =
                Vec::from_iter((0..group.len()).filter(|&at| settings_in(config).all(|setting| has(at, setting))));
            // A key ends in the types of the tensors.
            let types =
                Vec::from_iter(tuning.key.iter().flat_map(|key| key.split('\'')).filter(|it| it.starts_with("torch.")));
            fitting.retain(|&at| {
                let arguments = group[at].jit.launches.first().and_then(|it| it.arguments(group[at].values));
                let own = Vec::from_iter(
                    group[at]
                        .values
                        .entries(arguments)
                        .filter_map(|it| group[at].values.parsed::<String>(it.1, "dtype")),
                );
                types.is_empty()
                    || own.is_empty()
                    || BTreeSet::from_iter(own.iter().map(|it| &it[..])) == BTreeSet::from_iter(types.iter().copied())
            });
            if fitting.len() > 1 {
                fitting.retain(|&at| {
                    group[at]
                        .jit
                        .launches
                        .iter()
                        .any(|it| it.role == LaunchRole::Benchmark && window.contains(&it.order))
                });
            }
            fitting.first().filter(|_| fitting.len() == 1).map(|&at| group[at].kernel.position)
        };
        let untimed = tuning.timings.is_empty().then(|| (tuning.best.clone(), None));
        let mut configs = Vec::from_iter(tuning.timings.iter().cloned().chain(untimed).map(|(config, median_ms)| {
            let set = Vec::from_iter(
                settings_in(&config)
                    .filter(|it| !matches!(it, ("maxnreg" | "ir_override", "None")))
                    .map(|(key, value)| format!("{key}={value}")),
            );
            TunedConfig {
                median_ms,
                is_winner: config == tuning.best,
                compilation: compilation(&config),
                config: set.join(", "),
            }
        }));
        configs.sort_by(|a, b| a.median_ms.unwrap_or(f64::MAX).total_cmp(&b.median_ms.unwrap_or(f64::MAX)));
        let Tuning { name, rank, key, seconds, is_cached, .. } = tuning.clone();
        TuningReport { name, rank, key, duration_ms: seconds.map(|it| it * 1e3), is_cached, configs }
    };
    recorded.into_iter().map(report).collect()
}

/// Each configuration is timed on the arguments of the call that began a tuning, and the winner is launched on them.
/// The order of the launches is no help, since old parsed files do not keep it.
fn from_launches(group: &[Jitted]) -> Vec<TuningReport> {
    let mut rounds = BTreeMap::<Vec<(&str, Value)>, (u64, BTreeSet<usize>, Option<usize>)>::new();
    for (at, kernel) in group.iter().enumerate() {
        for launch in kernel.jit.launches.iter().filter(|it| it.role != LaunchRole::Plain) {
            let arguments = kernel.values.entries(launch.arguments(kernel.values)).enumerate();
            let passed = arguments.filter(|it| kernel.jit.constants.iter().all(|constant| constant.0 != it.0));
            let fields = passed.flat_map(|(_, (name, it))| {
                ["value", "shape", "dtype"].map(|key| Some((name, kernel.values.get(it, key)?)))
            });
            let round = rounds.entry(fields.flatten().collect()).or_insert((launch.order, BTreeSet::new(), None));
            if launch.role == LaunchRole::Benchmark { _ = round.1.insert(at) } else { round.2 = Some(at) }
        }
    }
    let mut rounds = Vec::from_iter(rounds.into_iter().filter(|it| !it.1.1.is_empty()));
    rounds.sort_by_key(|it| it.1.0);
    let labels = if rounds.is_empty() { Vec::new() } else { variants::labels(group) };
    let reports = rounds.iter().map(|(arguments, (_, tried, winner))| {
        let is_shared = |field: &&(&str, Value)| rounds.len() > 1 && rounds.iter().all(|other| other.0.contains(field));
        let own = arguments
            .iter()
            .filter(|it| !is_shared(it))
            .map(|(name, it)| format!("{name}={}", group[0].values.shown(*it)));
        let mut own = Vec::from_iter(own);
        own.sort_by_key(|it| it.contains('[') || it.contains("torch."));
        let config = |&at: &usize| TunedConfig {
            config: labels[at].clone(),
            median_ms: None,
            is_winner: Some(at) == *winner,
            compilation: Some(group[at].kernel.position),
        };
        let mut configs = Vec::from_iter(tried.iter().map(config));
        configs.sort_by_key(|it| !it.is_winner);
        let (name, rank, key) = (group[0].kernel.name.clone(), group[0].jit.rank, own[..own.len().min(3)].join(", "));
        TuningReport {
            name,
            rank,
            key: Some(key).filter(|it| !it.is_empty()),
            duration_ms: None,
            is_cached: false,
            configs,
        }
    });
    reports.collect()
}
