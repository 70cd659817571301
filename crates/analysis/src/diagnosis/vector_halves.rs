use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use tilescope_model::wording::duration;
use tilescope_model::{Code, Engine, Evidence, Finding, FunctionId, Run, Ticks};

use super::WORTH_TELLING;
use crate::statistics::percentile;

const UNEVEN_RATIO: f64 = 1.5;

#[derive(Default)]
struct Half {
    durations: Vec<Ticks>,
    cores: BTreeSet<u16>,
}

impl Half {
    fn total(&self) -> f64 {
        self.durations.iter().map(|&duration| duration as f64).sum()
    }

    fn mean(&self) -> f64 {
        self.total() / self.durations.len() as f64
    }
}

/// A MIX task lasts as long as its slower vector half, which a function's mean hides.
pub(super) fn uneven_vector_halves(run: &Run) -> Vec<Finding> {
    let on_cubes = run.slices.iter().filter(|slice| run.core(slice.core).engine == Some(Engine::Aic));
    let cube_tasks: FxHashSet<_> = on_cubes.map(|slice| slice.task).collect();
    let mut by_function: BTreeMap<FunctionId, [Half; 2]> = BTreeMap::new();
    for slice in run.slices.iter() {
        if let (Some(function), Some(half)) = (slice.function, run.core(slice.core).vector_half)
            && cube_tasks.contains(&slice.task)
        {
            let half = &mut by_function.entry(function).or_default()[usize::from(half)];
            half.durations.push(slice.duration());
            half.cores.insert(slice.core);
        }
    }
    let makespan = run.makespan().unwrap_or(0) as f64;
    let findings = by_function.into_iter().filter_map(|(function, mut halves)| {
        if halves[0].durations.len() != halves[1].durations.len() {
            return None;
        }
        let slower = usize::from(halves[1].mean() > halves[0].mean());
        halves.swap(0, slower);
        let [slow, fast] = &mut halves;
        let is_consistent = percentile(&mut slow.durations, 25) > percentile(&mut fast.durations, 75);
        let at_stake = (slow.total() - fast.total()) / 2.0 / slow.cores.len() as f64;
        if !is_consistent || slow.mean() < UNEVEN_RATIO * fast.mean() || at_stake < WORTH_TELLING * makespan {
            return None;
        }
        let name = run.function_label(Some(function));
        let [slow_mean, fast_mean] = [slow.mean(), fast.mean()].map(|mean| duration(run.clock.fractional_micros(mean)));
        let message = format!(
            "The vector halves of `{name}` are uneven: AIV{slower} takes {slow_mean} on average and AIV{} {fast_mean}, \
             so AIV{slower} holds each block up.",
            1 - slower
        );
        let finding =
            Finding::new(Code::UnevenVectorHalves, message).at_stake(run.clock.fractional_micros(at_stake)).remedy(
                "Share the vector work between both halves with `pl.split(...)`, along an axis that divides evenly.",
            );
        Some(finding.evidence(Evidence { functions: vec![name.into_owned()], ..Evidence::default() }))
    });
    findings.collect()
}
