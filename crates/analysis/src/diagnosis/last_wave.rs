//! Like tasks run in waves of one for each core. Fifty on 24 cores take three waves, the last with two:
//!
//! ```text
//! cores 0–1    [    ][    ][    ]
//! cores 2–23   [    ][    ]
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tilescope_model::wording::{counted, listed};
use tilescope_model::{Code, Evidence, Finding, Ticks};

use super::{MAX_NAMED, evidence, is_worth_telling, quoted, stretches};
use crate::schedule::Schedule;
use crate::statistics::percentile;

/// The last wave is thin if it takes less than this share of the cores.
const THIN: f64 = 0.5;
/// Other work makes up for a thin wave if it keeps the engine this busy.
const FILLED: f64 = 0.75;

#[derive(Clone, Copy)]
struct Member {
    start: Ticks,
    end: Ticks,
    node: u32,
}

#[derive(Default)]
struct Waves {
    /// Of the batch with the most at stake.
    worst: (f64, usize, usize, (Ticks, Ticks)),
    at_stake: f64,
    windows: Vec<(Ticks, Ticks)>,
    are_blocks: bool,
    leaves_cores_empty: bool,
}

pub(super) fn last_waves(schedule: &Schedule) -> Option<Finding> {
    let cores = schedule.core_counts();
    let mut members: FxHashMap<(u32, usize), Vec<Member>> = FxHashMap::default();
    for (slice, &node) in schedule.run.slices.iter().zip(&schedule.node_of_slice).filter(|it| it.0.function.is_some()) {
        let key = (schedule.family_of[node as usize], schedule.engine_of(&slice));
        members.entry(key).or_default().push(Member { start: slice.start, end: slice.end, node });
    }
    let mut by_family: BTreeMap<u32, Waves> = BTreeMap::new();
    for (&(family, engine), own) in &mut members {
        // A MIX task's vector slices follow its cube slices.
        if engine == 1 && schedule.slices_of(own[0].node).any(|slice| schedule.engine_of(&slice) == 0) {
            continue;
        }
        own.sort_by_key(|member| member.start);
        for batch in batches(schedule, own) {
            let (count, cores) = (batch.len(), cores[engine]);
            if count <= cores || count % cores == 0 || (count % cores) as f64 >= THIN * cores as f64 {
                continue;
            }
            let (earlier, last) = batch.split_at(count - count % cores);
            let last_end = |members: &[Member]| members.iter().map(|member| member.end).max().unwrap_or(0);
            let typical = percentile(&mut batch.iter().map(|member| member.end - member.start).collect::<Vec<_>>(), 50);
            let window = (last[0].start, last_end(last));
            let is_filled = schedule.engine_use(engine, window) >= FILLED;
            // Even on a full chip, it delays the tasks that depend on it if they have no wave's worth of slack.
            let is_awaited = |it: &Member| {
                schedule.paths.is_on_observed[it.node as usize] || schedule.paths.slack[it.node as usize] < typical
            };
            if window.1 > last_end(earlier) && (!is_filled || last.iter().any(is_awaited)) {
                let at_stake = typical as f64 * (1.0 - last.len() as f64 / cores as f64);
                let waves = by_family.entry(family).or_default();
                waves.at_stake += at_stake;
                waves.windows.push(window);
                waves.leaves_cores_empty |= !is_filled;
                if at_stake > waves.worst.0 {
                    waves.are_blocks = batch.iter().all(|member| member.node == batch[0].node);
                    waves.worst = (at_stake, count, cores, window);
                }
            }
        }
    }
    let mut found: Vec<_> =
        by_family.into_iter().filter(|(_, waves)| is_worth_telling(schedule, waves.at_stake)).collect();
    found.sort_by_key(|(_, waves)| waves.worst.3);
    let window = found.iter().max_by(|a, b| a.1.at_stake.total_cmp(&b.1.at_stake))?.1.worst.3;
    let finding = Finding::new(Code::LastWave, describe(schedule, &found))
        .at_stake(schedule.run.clock.fractional_micros(found.iter().map(|(_, waves)| waves.at_stake).sum()))
        .remedy("Choose tiles that make a multiple of the cores, or launch `pl.spmd(pl.system.available_cluster_count())` and loop inside.");
    let worst = evidence(schedule, found.iter().map(|(family, _)| *family), Some(window));
    let stretches = stretches(schedule, found.into_iter().flat_map(|(_, waves)| waves.windows));
    Some(finding.evidence(Evidence { stretches, ..worst }))
}

/// Cuts slices, ordered by start, where the next was not yet ready when the batch's first one ended.
fn batches<'a>(schedule: &Schedule, mut rest: &'a [Member]) -> Vec<&'a [Member]> {
    let mut batches = Vec::new();
    while let Some(first) = rest.first() {
        let was_ready = |member: &&Member| schedule.dependencies.last_end[member.node as usize] < Some(first.end);
        let (batch, later) = rest.split_at(rest.iter().take_while(was_ready).count().max(1));
        batches.push(batch);
        rest = later;
    }
    batches
}

fn describe(schedule: &Schedule, found: &[(u32, Waves)]) -> String {
    let mut alike: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (family, Waves { worst: (_, count, cores, _), are_blocks, .. }) in found {
        alike.entry((*count, *cores, *are_blocks)).or_default().push(&schedule.families[*family as usize].name);
    }
    let parts = alike.into_iter().map(|((count, cores, are_blocks), names)| {
        let (verb, noun) =
            (if names.len() == 1 { "puts" } else { "each put" }, if are_blocks { "block" } else { "task" });
        format!(
            "{} {verb} {} on {cores} cores, so the last wave has only {}",
            quoted(&names),
            counted(count, noun),
            count % cores
        )
    });
    let filled: Vec<_> =
        found.iter().filter(|it| !it.1.leaves_cores_empty).map(|it| &schedule.families[it.0 as usize].name).collect();
    let caveat = format!(" Other work fills the cores beside {}, but what depends on it waits.", quoted(&filled));
    listed(&parts.collect::<Vec<_>>(), MAX_NAMED) + "." + if filled.is_empty() { "" } else { &caveat }
}
