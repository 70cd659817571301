use std::collections::{BTreeMap, BTreeSet};

use tilescope_model::wording::{counted, duration};
use tilescope_model::{Code, Evidence, Finding, Ticks};

use super::{evidence, is_worth_telling, quoted};
use crate::schedule::{Schedule, Wait};

const SHORTEST: usize = 3;
/// A task runs alone if no more cores than this are busy on average, its own among them.
const ALONE: f64 = 2.0;
const MOST_EVIDENCE: usize = 200;

/// Stretches of the observed path on which one-slice tasks wait for each other while the chip is all but empty.
pub(super) fn serial_chain(schedule: &Schedule) -> Option<Finding> {
    let window = |node: u32| schedule.times[node as usize].map_or((0, 0), |times| (times.start, times.end));
    let runs_alone = |node: u32| {
        let (start, end) = window(node);
        let busy = || schedule.busy_in(0, (start, end)) + schedule.busy_in(1, (start, end));
        schedule.slices_of(node).len() == 1 && busy() <= ALONE * (end - start) as f64
    };
    let steps: Vec<_> = schedule.paths.observed.iter().map(|step| (step, runs_alone(step.node))).collect();
    // Chains of the same functions are one problem: their time, their number, and the longest.
    let mut kinds: BTreeMap<BTreeSet<u32>, (Ticks, usize, Vec<u32>)> = BTreeMap::new();
    for chain in steps.chunk_by(|a, b| a.1 && b.1 && b.0.wait == Some(Wait::Data)).filter(|it| it.len() >= SHORTEST) {
        let nodes: Vec<u32> = chain.iter().map(|(step, _)| step.node).collect();
        let kind = kinds.entry(nodes.iter().map(|&node| schedule.family_of[node as usize]).collect()).or_default();
        (kind.0, kind.1) = (kind.0 + window(nodes[nodes.len() - 1]).1 - window(nodes[0]).0, kind.1 + 1);
        if nodes.len() > kind.2.len() {
            kind.2 = nodes;
        }
    }
    let (families, (total, count, nodes)) = kinds.into_iter().max_by_key(|(_, kind)| kind.0)?;
    let repeats = if count == 1 { String::new() } else { format!(", {count} times") };
    let message = format!(
        "{} of {} run one after another on an empty chip{repeats}, for {}.",
        counted(nodes.len(), "task"),
        quoted(families.iter().map(|&family| &schedule.families[family as usize].name)),
        duration(schedule.micros(total))
    );
    let remedy = "If each needs the last one's result, merge them into one `pl.at` block. If they only write different parts \
                  of one tensor, pass each its own `pl.slice`, or list the tensor in `no_dep_args`.";
    let tasks = nodes.iter().take(MOST_EVIDENCE).map(|&node| schedule.id(node)).collect();
    let evidence =
        Evidence { tasks, ..evidence(schedule, [], Some((window(nodes[0]).0, window(nodes[nodes.len() - 1]).1))) };
    let finding = Finding::new(Code::SerialChain, message).at_stake(schedule.micros(total)).counting(count);
    is_worth_telling(schedule, total as f64).then(|| finding.remedy(remedy).evidence(evidence))
}
