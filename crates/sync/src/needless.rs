//! Finds waits and barriers that can go, by deleting each and searching again.
//!
//! A wait goes only with the sets that it takes, and with their other waits. Deletions add up, so all that are found
//! can be made together.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::graph::{Graph, Pipe, Step};
use crate::limits::MAX_NEEDLESS_WORK;
use crate::order::{Rules, search};
use crate::syntax::Line;

/// Lines that go together.
pub type Group = BTreeSet<Line>;

/// The kernel has no fault. Only lines within `editable` are offered.
pub fn needless(graph: &Graph, rules: Rules, editable: &RangeInclusive<Line>) -> Vec<Group> {
    let mut deleted = BTreeSet::new();
    if graph.has_other_cores {
        return Vec::new();
    }
    let before = search(graph, Rules::Cautious, &deleted, MAX_NEEDLESS_WORK);
    if !before.is_balanced() {
        return Vec::new();
    }
    let mut budget = MAX_NEEDLESS_WORK.saturating_sub(before.work);
    let mut found = Vec::new();
    for group in candidates(graph, &before.partners) {
        if budget < before.work {
            break;
        }
        if !group.iter().all(|line| editable.contains(line)) {
            continue;
        }
        let attempt = &deleted | &group;
        let after = search(graph, Rules::Cautious, &attempt, budget);
        budget = budget.saturating_sub(after.work);
        if !after.is_balanced() || !after.unordered.is_subset(&before.unordered) {
            continue;
        }
        let faults = search(graph, rules, &attempt, budget);
        budget = budget.saturating_sub(faults.work);
        if faults.is_balanced() && faults.hazards.is_empty() {
            deleted = attempt;
            found.push(group);
        }
    }
    found
}

fn candidates(graph: &Graph, partners: &BTreeSet<(Line, Line)>) -> Vec<Group> {
    let mut neighbours: BTreeMap<Line, Vec<Line>> = BTreeMap::new();
    let mut kept = BTreeSet::new();
    for node in &graph.nodes {
        match node.step {
            Step::Barrier(Pipe::V) => _ = neighbours.entry(node.line).or_default(),
            Step::Join | Step::Assume(_) | Step::Decide(_) | Step::Cut | Step::End => {}
            Step::Set(flag) | Step::Wait(flag) if flag.source != Pipe::S && flag.waiter != Pipe::S => {}
            // Other barriers, and the scalar pipe's flags, may guard what is not followed here, such as a scalar
            // read of a tensor.
            _ => _ = kept.insert(node.line),
        }
    }
    for &(first, second) in partners {
        neighbours.entry(first).or_default().push(second);
        neighbours.entry(second).or_default().push(first);
    }
    let mut groups = Vec::new();
    while let Some((line, mut unvisited)) = neighbours.pop_first() {
        let mut group = Group::from([line]);
        while let Some(line) = unvisited.pop() {
            group.insert(line);
            unvisited.extend(neighbours.remove(&line).unwrap_or_default());
        }
        if group.is_disjoint(&kept) {
            groups.push(group);
        }
    }
    groups
}
