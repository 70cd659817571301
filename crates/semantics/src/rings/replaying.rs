//! Plays a program's steps on the runtime's four rings.
//!
//! A ring frees in order, and nothing of a scope is freed before the scope closes. So a ring holds all that it has
//! handed out since the oldest part of an open scope, even what inner scopes have closed since.

use tilescope_ir::Place;
use tilescope_model::TaskId;
use tilescope_model::device::RING_COUNT;

use super::steps::{Step, Steps, task_name};
use super::{Demand, Peak, SubmittedTask};
use crate::interpreter::Site;

const MAX_TENSORS_IN_A_CALL: usize = 16;
const TENSOR_ALIGNMENT: u64 = 1024;

/// Whether to count what PyPTO's passes may still add.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extras {
    With,
    Without,
}

#[derive(Clone, Copy, Default)]
struct Amount {
    slots: u64,
    bytes: u64,
}

/// Where a scope opens, with its line. `None` for the one that the runtime opens.
type Start<'p> = Option<(Site<'p>, u32)>;

struct OpenScope<'p> {
    start: Start<'p>,
    /// Where its ring's head was when it took its first slot.
    first: Option<Amount>,
}

struct Rings<'p> {
    /// How much each has handed out.
    heads: [Amount; RING_COUNT],
    largest_calls: [u64; RING_COUNT],
    scopes: Vec<OpenScope<'p>>,
    /// For each ring's slots and bytes: the most so far, and the scope's start.
    peaks: [[(u64, Start<'p>); 2]; RING_COUNT],
}

fn ring_at(depth: usize) -> usize {
    depth.min(RING_COUNT - 1)
}

impl Rings<'_> {
    /// Gives the id of the slot that it takes.
    fn take(&mut self, bytes: u64) -> TaskId {
        let depth = self.scopes.len() - 1;
        let ring = ring_at(depth);
        let head = self.heads[ring];
        self.scopes[depth].first.get_or_insert(head);
        self.largest_calls[ring] = self.largest_calls[ring].max(bytes);
        self.advance(ring, Amount { slots: 1, bytes });
        TaskId::in_ring(ring as u32, head.slots as u32)
    }

    fn advance(&mut self, ring: usize, by: Amount) {
        let head = &mut self.heads[ring];
        head.slots = head.slots.saturating_add(by.slots);
        head.bytes = head.bytes.saturating_add(by.bytes);
        let on_ring = self.scopes.iter().enumerate().filter(|(depth, _)| ring_at(*depth) == ring);
        let holders = on_ring.filter_map(|(_, scope)| Some((scope.first?, scope.start)));
        let Some((first, start)) = holders.min_by_key(|(first, _)| first.slots) else { return };
        for (peak, held) in self.peaks[ring].iter_mut().zip([head.slots - first.slots, head.bytes - first.bytes]) {
            if held > peak.0 {
                *peak = (held, start);
            }
        }
    }
}

fn place_of((site, line): (Site, u32)) -> Place {
    let source = site.function.span.file.clone().map(|file| tilescope_model::SourcePlace { file, line });
    Place { function: site.function.name.clone(), line, source, target: None }
}

pub(super) fn play(steps: &Steps, extras: Extras) -> Demand {
    let mut rings = Rings {
        heads: Default::default(),
        largest_calls: Default::default(),
        scopes: vec![OpenScope { start: None, first: None }],
        peaks: Default::default(),
    };
    let mut demand = Demand { gaps: steps.gaps.clone(), ..Demand::default() };
    let mut lists_tasks = extras == Extras::Without;
    // The heads at the start of each trip that is running, and at the start of the last that has ended.
    let mut trip_starts = Vec::new();
    let mut last_trip_start = rings.heads;
    for step in &steps.list {
        match *step {
            Step::Open(site, line) => rings.scopes.push(OpenScope { start: Some((site, line)), first: None }),
            Step::Close => _ = rings.scopes.pop(),
            Step::Allocate(batch) => {
                let tensors = steps.batches[batch].iter().filter(|tensor| !tensor.is_extra || extras == Extras::With);
                let sizes =
                    Vec::from_iter(tensors.map(|tensor| tensor.bytes.min(1 << 56).next_multiple_of(TENSOR_ALIGNMENT)));
                for call in sizes.chunks(MAX_TENSORS_IN_A_CALL) {
                    rings.take(call.iter().sum());
                }
            }
            Step::Submit(site, blocks) => {
                let id = rings.take(0);
                if lists_tasks {
                    demand.tasks.push(SubmittedTask { id, function: task_name(site).into(), blocks });
                }
            }
            Step::SubmitDummy => _ = rings.take(0),
            Step::BeginTrip => trip_starts.push(rings.heads),
            Step::EndTrip => last_trip_start = trip_starts.pop().unwrap_or_default(),
            Step::Repeat(trips) => {
                for (ring, (head, start)) in rings.heads.into_iter().zip(last_trip_start).enumerate() {
                    let slots = (head.slots - start.slots).saturating_mul(trips);
                    rings.advance(ring, Amount { slots, bytes: (head.bytes - start.bytes).saturating_mul(trips) });
                }
            }
            Step::LoseCount => lists_tasks = false,
            Step::Nothing => {}
        }
    }
    for (number, ring) in demand.rings.iter_mut().enumerate() {
        let [slots, bytes] = rings.peaks[number].map(|(amount, start)| Peak { amount, scope: start.map(place_of) });
        ring.enough_slots = slots.amount;
        // A call that does not fit before the ring's end leaves that end unused.
        ring.enough_heap_bytes = bytes.amount.saturating_add(rings.largest_calls[number]);
        ring.slots = slots;
        ring.heap_bytes = bytes;
    }
    demand
}
