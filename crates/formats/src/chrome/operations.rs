//! Asynchronous operations: the events that share a category and an id.

use std::collections::BTreeMap;

use tilescope_model::{NameId, Span};

use super::event::Step;
use super::pairing::{Edge, Unmatched, pair_edges};
use crate::tally::Tally;

/// The `scope` of each edge is its process.
#[derive(Default)]
pub(super) struct Operation {
    /// Whether the id is an `id2.global`, which no two processes use for different things.
    pub is_global: bool,
    pub edges: Vec<Edge>,
}

impl Operation {
    /// Calls `add` with each use of the id: the process in which it began, and its spans.
    ///
    /// By the format a plain `id` is global too, but producers often number from 0 in each process. So a process that
    /// ends all that it begins is paired alone.
    pub fn pair(self, tally: &mut Tally, mut add: impl FnMut(NameId, Vec<Span>)) {
        let mut pair_together = |edges: Vec<Edge>| {
            let first = edges.iter().min_by_key(|edge| (edge.step, edge.time));
            if let Some(process) = first.and_then(|edge| edge.scope) {
                add(process, pair_edges(edges, Unmatched::ClosesNothing, tally));
            }
        };
        if self.is_global || self.edges.iter().all(|edge| edge.scope == self.edges[0].scope) {
            return pair_together(self.edges);
        }
        let mut by_process: BTreeMap<Option<NameId>, Vec<Edge>> = BTreeMap::new();
        for edge in self.edges {
            by_process.entry(edge.scope).or_default().push(edge);
        }
        let mut crossing = Vec::new();
        for edges in by_process.into_values() {
            let count = |step| edges.iter().filter(|edge| edge.step == step).count();
            if count(Step::Begin) == count(Step::End) {
                pair_together(edges);
            } else {
                crossing.extend(edges);
            }
        }
        pair_together(crossing);
    }
}
