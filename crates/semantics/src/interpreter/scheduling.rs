//! Cores and ranks take turns on one thread. Each runs until it must wait for another.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use tilescope_ir::data::Dense;

use super::queues::{Part, Queues};
use crate::Result;

pub(super) type Running<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + 'a>>;

#[derive(Default)]
pub(super) struct Scheduler {
    progress: Cell<u64>,
    is_stuck: Cell<bool>,
}

impl Scheduler {
    pub fn note_progress(&self) {
        self.progress.set(self.progress.get() + 1);
    }

    /// Whether a whole round went by in which nobody moved. Only the first to ask is told so.
    pub fn take_deadlock(&self) -> bool {
        self.is_stuck.replace(false)
    }

    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            let before = self.progress.get();
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return result;
            }
            self.is_stuck.set(self.progress.get() == before);
        }
    }
}

/// Lets the others take a turn.
pub(super) async fn give_way() {
    let mut has_waited = false;
    poll_fn(|_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

/// Gives each its turn until all have ended, or one has failed.
pub(super) async fn side_by_side<T>(mut all: Vec<Running<'_, T>>) -> Result<Vec<T>> {
    let mut results = Vec::from_iter(all.iter().map(|_| None));
    poll_fn(|context| {
        for (running, result) in all.iter_mut().zip(&mut results).filter(|(_, result)| result.is_none()) {
            if let Poll::Ready(outcome) = running.as_mut().poll(context) {
                *result = Some(outcome?);
            }
        }
        if results.iter().all(Option::is_some) { Poll::Ready(Result::Ok(())) } else { Poll::Pending }
    })
    .await?;
    Ok(results.into_iter().flatten().collect())
}

/// One round of a barrier, or of a collective.
#[derive(Default)]
pub(super) struct Meeting {
    arrived: Cell<u64>,
    is_complete: Cell<bool>,
    /// By the member's place in its party.
    values: RefCell<BTreeMap<i64, Vec<Dense>>>,
}

impl Meeting {
    /// `None` until all have come.
    pub fn outcome(&self) -> Option<Vec<Vec<Dense>>> {
        self.is_complete.get().then(|| self.values.borrow().values().cloned().collect())
    }
}

#[derive(Default)]
pub(super) struct MeetingPlace(RefCell<Rc<Meeting>>);

impl MeetingPlace {
    /// The meeting is complete once the weights of those who came add up to `needed`.
    pub fn arrive(&self, member: i64, weight: u64, needed: u64, values: Vec<Dense>) -> Rc<Meeting> {
        let meeting = self.0.borrow().clone();
        meeting.values.borrow_mut().insert(member, values);
        meeting.arrived.set(meeting.arrived.get() + weight);
        if meeting.arrived.get() >= needed {
            meeting.is_complete.set(true);
            self.0.take();
        }
        meeting
    }
}

/// What the cube and the vector lanes of one block share.
#[derive(Default)]
pub(super) struct CoreGroup {
    pub lanes: usize,
    pub queues: RefCell<Queues>,
    /// By sender, receiver and event: how often it is set and not yet waited for.
    pub events: RefCell<BTreeMap<(Part, Part, i64), u64>>,
    pub lanes_meet: MeetingPlace,
}

impl CoreGroup {
    /// The parts on the other side from this one.
    pub fn others(&self, is_cube: bool) -> Vec<Part> {
        if is_cube { (0..self.lanes.max(1)).map(Some).collect() } else { vec![None] }
    }
}

/// How much of a block's cube and of its pair of lanes some code stands for, in halves. Code that is not yet cut into
/// a cube's and a vector's part stands for both.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub cube: u64,
    pub vector: u64,
}
