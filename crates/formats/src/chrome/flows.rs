//! Joins flow events into arrows. As in Perfetto, a flow is known by its id, its category and its name.

use tilescope_model::{Code, Flow, FlowPoint, NameId, RecordRef};

use super::event::Step;
use crate::tally::{Fault, Tally};

const LOOSE_FLOW: Fault = Fault { code: Code::UnknownRecords, noun: "flow event", fate: "without its other end" };

pub(super) struct FlowEvent {
    /// Stands for the id and the category.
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
    let mut flows = Vec::new();
    for same_id in events.chunk_by_mut(|a, b| a.key == b.key) {
        if is_named_after_its_slices(same_id) {
            add_arrows(same_id, &place, &mut flows, tally);
            continue;
        }
        same_id.sort_by_key(|event| event.name);
        for chain in same_id.chunk_by_mut(|a, b| a.name == b.name) {
            add_arrows(chain, &place, &mut flows, tally);
        }
    }
    flows
}

fn only_beginning(events: &[FlowEvent]) -> Option<&FlowEvent> {
    let mut beginnings = events.iter().filter(|event| event.step == Step::Begin);
    beginnings.next().filter(|_| beginnings.next().is_none())
}

/// PyTorch's older profiler names a flow's beginning after the operator, and its end after the kernel.
fn is_named_after_its_slices(events: &[FlowEvent]) -> bool {
    let Some(beginning) = only_beginning(events) else { return false };
    events.iter().filter(|event| event.name == beginning.name).count() == 1
}

fn add_arrows(
    chain: &mut [FlowEvent],
    place: &impl Fn(u32) -> Option<(u32, u32)>,
    flows: &mut Vec<Flow>,
    tally: &mut Tally,
) {
    if only_beginning(chain).is_some() {
        // The id is not reused, so an arrow may point back in time.
        chain.sort_by_key(|event| event.step);
    } else {
        end_before_reuse(chain);
    }
    let placed = |point: FlowPoint| place(point.track).map(|(group, track)| FlowPoint { group, track, ..point });
    let mut tail: Option<&FlowEvent> = None;
    for (index, event) in chain.iter().enumerate() {
        let is_loose = if event.step == Step::Begin {
            chain.get(index + 1).is_none_or(|next| next.step == Step::Begin)
        } else {
            let flow = tail
                .and_then(|tail| Some(Flow { name: tail.name, from: placed(tail.point)?, to: placed(event.point)? }));
            flows.extend(flow);
            flow.is_none()
        };
        if is_loose {
            tally.add(LOOSE_FLOW, event.record);
        }
        if event.step != Step::End {
            tail = Some(event);
        }
    }
}

/// Where a flow ends at the instant at which the next takes its id, puts that end first.
fn end_before_reuse(chain: &mut [FlowEvent]) {
    let mut is_open = false;
    for simultaneous in chain.chunk_by_mut(|a, b| a.point.time == b.point.time) {
        if is_open && simultaneous[0].step == Step::Begin && simultaneous[simultaneous.len() - 1].step == Step::End {
            simultaneous.rotate_right(1);
        }
        is_open = simultaneous[simultaneous.len() - 1].step != Step::End;
    }
}
