use std::collections::BTreeMap;

use tilescope_model::wording::duration;
use tilescope_model::{Code, Finding, Ticks};

use super::{evidence, is_worth_telling, quoted};
use crate::schedule::Schedule;
use crate::statistics::percentile;

/// Fewer tasks than this cannot be merged into much.
const FEWEST: usize = 4;

#[derive(Default)]
struct Costs {
    durations: Vec<Ticks>,
    overheads: Vec<Ticks>,
    /// The stall before its tasks on the observed path.
    stall: Ticks,
}

/// Functions whose slices are shorter than it takes to start them and to notice their end.
pub(super) fn tiny_tasks(schedule: &Schedule) -> Option<Finding> {
    let mut by_family: BTreeMap<u32, Costs> = BTreeMap::new();
    for step in schedule.paths.observed.iter().filter(|step| step.wait.is_some()) {
        by_family.entry(schedule.family_of[step.node as usize]).or_default().stall += step.stall;
    }
    by_family.retain(|_, costs| is_worth_telling(schedule, costs.stall as f64));
    for core in 0..schedule.run.cores.len() as u32 {
        let mut free = None;
        for &index in &schedule.by_core[core] {
            let (slice, node) =
                (schedule.run.slices.get(index as usize), schedule.node_of_slice[index as usize] as usize);
            if let Some((costs, handoff)) = by_family.get_mut(&schedule.family_of[node]).zip(slice.handoff) {
                // Time spent queued behind another slice, or staged before its data, is not the cost of dispatch.
                let could_start = free
                    .max(schedule.dependencies.last_end[node])
                    .map_or(handoff.dispatch, |it| it.max(handoff.dispatch));
                costs.durations.push(slice.duration());
                costs.overheads.push(slice.start - could_start + handoff.finish - slice.end);
            }
            free = Some(slice.end);
        }
    }
    let enough = by_family.into_iter().filter(|(_, costs)| costs.durations.len() >= FEWEST);
    let medians = enough.map(|(family, mut it)| {
        (family, it.stall, percentile(&mut it.durations, 50), percentile(&mut it.overheads, 50))
    });
    let mut tiny: Vec<_> = medians.filter(|&(_, _, length, overhead)| length <= overhead).collect();
    tiny.sort_by_key(|it| -it.1);
    let &(_, _, length, overhead) = tiny.first()?;
    let names = || tiny.iter().map(|it| &schedule.families[it.0 as usize].name);
    let which = if tiny.len() == 1 { "each".to_owned() } else { quoted(names().take(1)) };
    let message = format!(
        "The tasks of {} are too small for their dispatch: {which} runs for {}, and costs {} to start and to complete.",
        quoted(names()),
        duration(schedule.micros(length)),
        duration(schedule.micros(overhead))
    );
    let finding = Finding::new(Code::TinyTasks, message)
        .at_stake(schedule.micros(tiny.iter().map(|it| it.1).sum()))
        .remedy("Use larger tiles, move the loop inside the `pl.at` block, or merge neighbouring blocks into one.");
    Some(finding.evidence(evidence(schedule, tiny.iter().map(|it| it.0), None)))
}
