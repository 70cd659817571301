//! Joins events that come in pairs: begin and end, and the two ends of a flow.

use rustc_hash::FxHashMap;
use tilescope_model::{Code, Flow, FlowPoint, NameId, Names, RecordRef, Shape, Span, Ticks};

use super::event::Step;
use crate::tally::{Fault, Tally};

const NO_BEGINNING: Fault = Fault::invalid("end event", "left out for want of a beginning");
const LOOSE_FLOW: Fault = Fault { code: Code::UnknownRecords, noun: "flow event", fate: "without its other end" };

/// The beginning or end of a span, or an instant within one.
pub(super) struct Edge {
    pub step: Step,
    pub name: NameId,
    pub time: Ticks,
    pub record: Option<RecordRef>,
}

/// Pairs the edges of one thread or one asynchronous id. Spans left open end at `Ticks::MAX`.
///
/// On a thread an end closes the innermost span, whatever it is called; `by_name` is for asynchronous events,
/// which may end in any order.
pub(super) fn pair_edges(mut edges: Vec<Edge>, by_name: Option<&Names>, tally: &mut Tally) -> Vec<Span> {
    edges.sort_by_key(|edge| edge.time);
    let mut spans: Vec<Span> = Vec::new();
    // A span that is closed through one of these stays in the other until it comes to the top.
    let (mut open, mut open_by_name) = (Vec::new(), FxHashMap::<NameId, Vec<usize>>::default());
    for Edge { step, name, time, record } in edges {
        match step {
            Step::Begin => {
                open.push(spans.len());
                if by_name.is_some() {
                    open_by_name.entry(name).or_default().push(spans.len());
                }
                spans.push(Span::new(name, time, Ticks::MAX, record));
            }
            Step::Middle => spans.push(Span { shape: Shape::Instant, ..Span::new(name, time, time, record) }),
            Step::End => {
                let closes_any = by_name.is_none_or(|names| names[name].is_empty());
                let candidates = if closes_any { &mut open } else { open_by_name.entry(name).or_default() };
                match std::iter::from_fn(|| candidates.pop()).find(|&index| spans[index].end == Ticks::MAX) {
                    Some(index) => (spans[index].end, spans[index].second_record) = (time, record),
                    None => tally.add(NO_BEGINNING, record),
                }
            }
        }
    }
    spans
}

pub(super) struct FlowEvent {
    pub key: NameId,
    pub step: Step,
    pub name: NameId,
    /// `track` is a thread's number until the tracks are in order.
    pub point: FlowPoint,
    pub record: Option<RecordRef>,
}

/// Chains the events of each flow. `place` finds a thread's group and track, if it has any spans.
pub(super) fn pair_flows(
    mut events: Vec<FlowEvent>,
    place: impl Fn(u32) -> Option<(u32, u32)>,
    tally: &mut Tally,
) -> Vec<Flow> {
    events.sort_by_key(|event| (event.key, event.point.time, event.step));
    let placed = |point: FlowPoint| place(point.track).map(|(group, track)| FlowPoint { group, track, ..point });
    let mut flows = Vec::new();
    for chain in events.chunk_by_mut(|a, b| a.key == b.key) {
        // With one beginning the id is not reused, so an arrow may point back in time.
        if chain.iter().filter(|event| event.step == Step::Begin).count() == 1 {
            chain.sort_by_key(|event| event.step);
        }
        let mut tail: Option<&FlowEvent> = None;
        for event in chain.iter() {
            let flow = tail
                .filter(|_| event.step != Step::Begin)
                .and_then(|tail| Some(Flow { name: tail.name, from: placed(tail.point)?, to: placed(event.point)? }));
            if flow.is_none() && (event.step != Step::Begin || chain.len() == 1) {
                tally.add(LOOSE_FLOW, event.record);
            }
            flows.extend(flow);
            tail = if event.step == Step::End { tail } else { Some(event) };
        }
    }
    flows
}
