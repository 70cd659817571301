//! Joins begin and end events into spans.
//!
//! Events may come in any order, so they are paired in order of time. Where one span ends just as another begins, that
//! is not enough, and the names and the order in the file decide:
//!
//! ```text
//! B wait 2, E wait 9, B set 1, E set 2     the end at 2 is that of `set`
//! B 2, E 9, B 1, E 2                       the same: time steps back between the two events at 2
//! B 1, B 2, E 2, E 9                       a span of no length, inside another
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_model::{NameId, RecordRef, Shape, Span, Ticks};

use super::event::Step;
use crate::tally::{Fault, Tally};

const NO_BEGINNING: Fault = Fault::invalid("end event", "left out for want of a beginning");

/// The beginning or end of a span, or an instant within one.
pub(super) struct Edge {
    pub step: Step,
    /// `None` if the event has no name.
    pub name: Option<NameId>,
    /// What a span that begins here is called.
    pub label: NameId,
    /// An end prefers a beginning with the same scope: its `id` on a thread, or its process if it is asynchronous.
    pub scope: Option<NameId>,
    pub time: Ticks,
    pub record: Option<RecordRef>,
}

/// What an end closes if no open span has its name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unmatched {
    /// Spans on a thread nest, and some producers give an end a name of its own.
    ClosesInnermost,
    ClosesNothing,
}

/// Pairs the edges of one thread or one asynchronous id. Spans left open end at `Ticks::MAX`.
pub(super) fn pair_edges(mut edges: Vec<Edge>, unmatched: Unmatched, tally: &mut Tally) -> Vec<Span> {
    if !edges.is_sorted_by_key(|edge| edge.time) {
        edges = sorted_by_time(edges);
    }
    let mut spans = OpenSpans::default();
    let mut postponed = Vec::new();
    for simultaneous in edges.chunk_by(|a, b| a.time == b.time) {
        let mut begun_names: Option<FxHashSet<_>> = None;
        for edge in simultaneous {
            match edge.step {
                Step::Begin => spans.begin(edge),
                Step::Middle => spans.add_instant(edge),
                Step::End if !spans.close_matching(edge) => {
                    let begins = simultaneous.iter().filter(|other| other.step == Step::Begin);
                    let names = begun_names.get_or_insert_with(|| begins.map(|begin| begin.name).collect());
                    // The beginning of a span of no length may be still to come.
                    let waits = names.contains(&edge.name) || unmatched == Unmatched::ClosesNothing;
                    if waits || !spans.close(None, edge) {
                        postponed.push(edge);
                    }
                }
                Step::End => {}
            }
        }
        for end in postponed.drain(..) {
            let has_closed =
                spans.close_matching(end) || (unmatched == Unmatched::ClosesInnermost && spans.close(None, end));
            if !has_closed {
                tally.add(NO_BEGINNING, end.record);
            }
        }
    }
    spans.all
}

/// At one instant, the ends of spans that began earlier come first. Otherwise the file's order stays.
fn sorted_by_time(edges: Vec<Edge>) -> Vec<Edge> {
    let mut keyed = Vec::with_capacity(edges.len());
    let mut instant = None;
    // Counts the spans that began since the file came to this instant, and are still open.
    let mut just_begun = 0usize;
    for edge in edges {
        if instant.replace(edge.time) != Some(edge.time) {
            just_begun = 0;
        }
        let ends_earlier_span = edge.step == Step::End && just_begun == 0;
        match edge.step {
            Step::Begin => just_begun += 1,
            Step::End => just_begun = just_begun.saturating_sub(1),
            Step::Middle => {}
        }
        keyed.push((!ends_earlier_span, edge));
    }
    keyed.sort_by_key(|(comes_later, edge)| (edge.time, *comes_later));
    keyed.into_iter().map(|(_, edge)| edge).collect()
}

/// A name and a scope.
type Key = (Option<NameId>, Option<NameId>);

/// Stacks of indexes into `all`. A span that is closed through one stack stays in the others until it comes to the top.
#[derive(Default)]
struct OpenSpans {
    all: Vec<Span>,
    innermost: Vec<usize>,
    by_key: FxHashMap<Key, Vec<usize>>,
}

impl OpenSpans {
    fn begin(&mut self, edge: &Edge) {
        let index = self.all.len();
        self.all.push(Span::new(edge.label, edge.time, Ticks::MAX, edge.record));
        self.innermost.push(index);
        if edge.scope.is_some() {
            self.by_key.entry((edge.name, edge.scope)).or_default().push(index);
        }
        if edge.name.is_some() {
            self.by_key.entry((edge.name, None)).or_default().push(index);
        }
    }

    fn add_instant(&mut self, edge: &Edge) {
        self.all.push(Span { shape: Shape::Instant, ..Span::new(edge.label, edge.time, edge.time, edge.record) });
    }

    /// Closes the innermost span with the end's name. An end without a name matches any span.
    fn close_matching(&mut self, end: &Edge) -> bool {
        if end.scope.is_some() && self.close(Some((end.name, end.scope)), end) {
            return true;
        }
        self.close(end.name.map(|name| (Some(name), None)), end)
    }

    fn close(&mut self, key: Option<Key>, end: &Edge) -> bool {
        let stack = match key {
            Some(key) => self.by_key.get_mut(&key),
            None => Some(&mut self.innermost),
        };
        let Some(stack) = stack else { return false };
        while let Some(index) = stack.pop() {
            let span = &mut self.all[index];
            if span.end == Ticks::MAX {
                span.end = end.time;
                span.second_record = end.record;
                return true;
            }
        }
        false
    }
}
