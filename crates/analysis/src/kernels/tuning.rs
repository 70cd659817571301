//! The autotuner's configurations, timings and winners.

use serde::Serialize;
use tilescope_model::{LaunchRole, Tuning};
use ts_rs::TS;

use super::{Jitted, variants};
use crate::passes::OpenBuild;

#[derive(Clone, Debug, Serialize, TS)]
pub struct TuningReport {
    pub name: String,
    pub rank: Option<u32>,
    /// Older tracers record no key and no times; the tuning is then told from its launches.
    pub key: Option<String>,
    pub seconds: Option<f64>,
    pub is_cached: bool,
    /// The fastest comes first.
    pub configs: Vec<TunedConfig>,
}

#[derive(Clone, Debug, Serialize, TS)]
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
                wanted == "None" || own.is_none_or(|own| own.eq_ignore_ascii_case(wanted))
            };
            let mut fitting =
                Vec::from_iter((0..group.len()).filter(|&at| settings_in(config).all(|setting| has(at, setting))));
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
                settings_in(&config).filter(|it| it.1 != "None").map(|(key, value)| format!("{key}={value}")),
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
        TuningReport { name, rank, key, seconds, is_cached, configs }
    };
    recorded.into_iter().map(report).collect()
}

/// A tuning is a run of benchmarks, and its winner is launched next.
fn from_launches(group: &[Jitted]) -> Vec<TuningReport> {
    let tuned = |(at, kernel): (usize, &Jitted<'_>)| {
        Vec::from_iter(
            kernel.jit.launches.iter().filter(|it| it.role != LaunchRole::Plain).map(|it| (it.order, it.role, at)),
        )
    };
    let mut launches = Vec::from_iter(group.iter().enumerate().flat_map(tuned));
    launches.sort_by_key(|it| it.0);
    let labels = if launches.is_empty() { Vec::new() } else { variants::labels(group) };
    let rounds =
        launches.split_inclusive(|it| it.1 == LaunchRole::Winner).filter(|round| round[0].1 == LaunchRole::Benchmark);
    let report = |round: &[(u64, LaunchRole, usize)]| {
        let winner = round.last().filter(|it| it.1 == LaunchRole::Winner).map(|it| it.2);
        let tried = std::collections::BTreeSet::from_iter(round.iter().map(|it| (Some(it.2) != winner, it.2)));
        let config = |(has_lost, at): (bool, usize)| TunedConfig {
            config: labels[at].clone(),
            median_ms: None,
            is_winner: !has_lost,
            compilation: Some(group[at].kernel.position),
        };
        let (name, rank) = (group[0].kernel.name.clone(), group[0].jit.rank);
        TuningReport {
            name,
            rank,
            key: None,
            seconds: None,
            is_cached: false,
            configs: tried.into_iter().map(config).collect(),
        }
    };
    rounds.map(report).collect()
}
