//! Finds stretches of the observed path on which one-slice tasks wait for each other while the other cores are idle.

use std::collections::{BTreeMap, BTreeSet};

use tilescope_model::wording::{counted, duration};
use tilescope_model::{Code, Engine, Evidence, Finding, Ticks};

use super::{evidence, is_worth_telling, quoted, stretches};
use crate::schedule::{Schedule, Wait};

const MIN_LENGTH: usize = 3;
/// A task runs alone if, on average, at most one other core is busy, and at most this share of the others.
const MAX_BUSY_SHARE: f64 = 0.25;

/// Chains of the same functions, which are one problem.
#[derive(Default)]
struct Chains {
    extents: Vec<(Ticks, Ticks)>,
    total: Ticks,
    saving: f64,
    longest: Vec<u32>,
}

pub(super) fn serial_chain(schedule: &Schedule) -> Option<Finding> {
    let cores = available_cores(schedule);
    let steps: Vec<_> =
        schedule.paths.observed.iter().map(|step| (step, runs_alone(schedule, step.node, cores))).collect();
    let alone = steps.chunk_by(|(_, first_is_alone), (second, second_is_alone)| {
        *first_is_alone && *second_is_alone && second.wait == Some(Wait::Data)
    });
    let mut by_families: BTreeMap<BTreeSet<u32>, Chains> = BTreeMap::new();
    for stretch in alone.filter(|stretch| stretch.len() >= MIN_LENGTH) {
        let nodes: Vec<u32> = stretch.iter().map(|(step, _)| step.node).collect();
        let families = nodes.iter().map(|&node| schedule.family_of[node as usize]).collect();
        let (start, end) = extent(schedule, &nodes);
        let chains = by_families.entry(families).or_default();
        chains.extents.push((start, end));
        chains.total += end - start;
        chains.saving += (end - start) as f64 - time_in_parallel(schedule, &nodes, cores);
        if nodes.len() > chains.longest.len() {
            chains.longest = nodes;
        }
    }
    let (families, chains) = by_families.into_iter().max_by(|a, b| a.1.saving.total_cmp(&b.1.saving))?;
    if !is_worth_telling(schedule, chains.saving) {
        return None;
    }

    let others = if schedule.engine_at(1) == Engine::Cpu { "threads" } else { "cores" };
    let count = chains.extents.len();
    let repeats = if count == 1 { String::new() } else { format!(", {count} times") };
    let message = format!(
        "{} of {} run one after another while the other {others} are nearly idle{repeats}, for {}.",
        counted(chains.longest.len(), "task"),
        quoted(families.iter().map(|&family| &schedule.families[family as usize].name)),
        duration(schedule.micros(chains.total))
    );
    let remedy = "If each needs the last one's result, merge them into one `pl.at` block. If they only write different parts \
                  of one tensor, pass each its own `pl.slice`, or list the tensor in `no_dep_args`.";
    let tasks = chains.longest.iter().take(Evidence::MAX_TASKS).map(|&node| schedule.id(node)).collect();
    let stretches = stretches(schedule, chains.extents);
    let evidence = Evidence { tasks, stretches, ..evidence(schedule, [], Some(extent(schedule, &chains.longest))) };
    let finding =
        Finding::new(Code::SerialChain, message).at_stake(schedule.run.clock.fractional_micros(chains.saving));
    Some(finding.counting(count).remedy(remedy).evidence(evidence))
}

/// For each engine. A file that lists only the cores that were used says nothing of how many more the chip has.
fn available_cores(schedule: &Schedule) -> [f64; 2] {
    if schedule.run.knows_all_cores { schedule.core_counts().map(|count| count as f64) } else { [f64::INFINITY; 2] }
}

/// From the first task's start to the last one's end.
fn extent(schedule: &Schedule, nodes: &[u32]) -> (Ticks, Ticks) {
    let start = schedule.times[nodes[0] as usize].map_or(0, |times| times.start);
    let end = schedule.times[nodes[nodes.len() - 1] as usize].map_or(0, |times| times.end);
    (start, end)
}

fn runs_alone(schedule: &Schedule, node: u32, cores: [f64; 2]) -> bool {
    let other_cores = cores[0] + cores[1] - 1.0;
    if schedule.slices_of(node).len() != 1 || other_cores < 1.0 {
        return false;
    }
    let window = extent(schedule, &[node]);
    let length = (window.1 - window.0) as f64;
    let busy_elsewhere = schedule.busy_in(None, window) - length;
    busy_elsewhere <= (MAX_BUSY_SHARE * other_cores).min(1.0) * length
}

/// The least time that the tasks would take if none waited for another.
fn time_in_parallel(schedule: &Schedule, nodes: &[u32], cores: [f64; 2]) -> f64 {
    let mut longest: f64 = 0.0;
    let mut work_per_core = [0.0; 2];
    for slice in nodes.iter().flat_map(|&node| schedule.slices_of(node)) {
        let engine = schedule.engine_of(&slice);
        longest = longest.max(slice.duration() as f64);
        work_per_core[engine] += slice.duration() as f64 / cores[engine];
    }
    longest.max(work_per_core[0]).max(work_per_core[1])
}
