use std::collections::BTreeMap;

use tilescope_model::wording::duration;
use tilescope_model::{Code, Evidence, Finding, Ticks};

use super::{evidence, is_worth_telling};
use crate::schedule::Schedule;

const UNEVEN_RATIO: f64 = 1.5;

struct Uneven {
    node: u32,
    longest: Ticks,
    mean: f64,
}

impl Uneven {
    fn excess(&self) -> f64 {
        self.longest as f64 - self.mean
    }
}

/// SPMD tasks on the observed path that end with a block far longer than their others.
pub(super) fn uneven_blocks(schedule: &Schedule) -> Option<Finding> {
    let mut by_family: BTreeMap<u32, Vec<Uneven>> = BTreeMap::new();
    for uneven in schedule.paths.observed.iter().filter_map(|step| uneven(schedule, step.node)) {
        by_family.entry(schedule.family_of[uneven.node as usize]).or_default().push(uneven);
    }
    let total = |tasks: &[Uneven]| tasks.iter().map(Uneven::excess).sum::<f64>();
    let (&family, tasks) = by_family.iter().max_by(|a, b| total(a.1).total_cmp(&total(b.1)))?;
    let worst = tasks.iter().max_by(|a, b| a.excess().total_cmp(&b.excess()))?;
    let micros = |ticks: f64| schedule.run.clock.fractional_micros(ticks);
    let message = format!(
        "The blocks of `{}` are uneven: in {} the longest takes {}, against a mean of {}.",
        schedule.families[family as usize].name,
        schedule.task_name(worst.node).label,
        duration(micros(worst.longest as f64)),
        duration(micros(worst.mean))
    );
    let window = schedule.times[worst.node as usize].map(|times| (times.start, times.end));
    let finding = Finding::new(Code::UnevenBlocks, message)
        .at_stake(micros(total(tasks)))
        .counting(tasks.len())
        .remedy("Give each block of the `pl.spmd` the same work, for instance by striding over the items, or cut it into more blocks than cores.")
        .evidence(Evidence { tasks: vec![schedule.id(worst.node)], ..evidence(schedule, [], window) });
    is_worth_telling(schedule, total(tasks)).then_some(finding)
}

/// Compares the slice that ends the task with those of the same function and part of a block.
fn uneven(schedule: &Schedule, node: u32) -> Option<Uneven> {
    let slices = schedule.slices_of(node);
    let last = slices.clone().max_by_key(|slice| slice.end)?;
    let is_mix = slices.clone().any(|slice| schedule.engine_of(&slice) != schedule.engine_of(&last));
    let part = |core: u16| is_mix.then(|| schedule.run.core(core).kind());
    let peers: Vec<_> =
        slices.filter(|slice| slice.function == last.function && part(slice.core) == part(last.core)).collect();
    let mean = peers.iter().map(|slice| slice.duration() as f64).sum::<f64>() / peers.len() as f64;
    (last.duration() as f64 >= UNEVEN_RATIO * mean).then_some(Uneven { node, longest: last.duration(), mean })
}
