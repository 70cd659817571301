//! The queues between a cube and its vector lanes. They have no limit, so only a pop waits.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use tilescope_ir::operations::Meaning;
use tilescope_ir::{Call, Expression, Statement, keyword};

use super::operations::Step;
use super::{Array, Frame, Machine, Value};
use crate::compute::Dense;
use crate::fault::{Cause, Result, invalid};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Route {
    ToLane(usize),
    FromLane(usize),
    /// Before a function is cut in two, each lane does the cube's work too, and needs the other's half.
    Across(usize),
}

pub(super) struct Queues {
    lanes: usize,
    /// By route and by the pipe's id.
    tiles: RefCell<BTreeMap<(Route, i64), VecDeque<Array>>>,
    moves: Cell<u64>,
    is_stuck: Cell<bool>,
}

fn pipe(call: &Call) -> i64 {
    keyword(&call.keywords, "id").and_then(Expression::constant).unwrap_or(0)
}

impl Queues {
    pub fn new(lanes: usize) -> Queues {
        Queues { lanes, tiles: RefCell::default(), moves: Cell::new(0), is_stuck: Cell::new(false) }
    }

    fn push(&self, route: Route, call: &Call, tile: Array) {
        self.moves.set(self.moves.get() + 1);
        self.tiles.borrow_mut().entry((route, pipe(call))).or_default().push_back(tile);
    }

    fn pop(&self, route: Route, call: &Call) -> Result<Array> {
        let tile = self.tiles.borrow_mut().get_mut(&(route, pipe(call))).and_then(VecDeque::pop_front);
        tile.ok_or_else(|| {
            Cause::Deadlock.because(format!("deadlock: `{}` waits for a tile that nothing will push", call.callee))
        })
    }

    /// What an operation takes a tile from.
    fn sources(&self, call: &Call, lane: usize) -> Vec<Route> {
        match call.operation_name() {
            Some("tpop_from_aic") => vec![Route::ToLane(lane)],
            Some("tpop_from_aiv") => (0..self.lanes).map(Route::FromLane).collect(),
            Some("aic_gather") if self.lanes > 1 => vec![Route::Across(lane)],
            _ => Vec::new(),
        }
    }

    /// Gives each its turn until all have ended. If none can move, the first finds its queue empty and says so.
    pub fn finish<Run: Future<Output = Result<Value>>>(&self, mut runs: Vec<Pin<Box<Run>>>) -> Result<Vec<Value>> {
        let mut results = vec![None; runs.len()];
        while results.iter().any(Option::is_none) {
            let before = self.moves.get();
            for (run, result) in runs.iter_mut().zip(&mut results).filter(|it| it.1.is_none()) {
                if let Poll::Ready(value) = run.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    *result = Some(value?);
                }
            }
            self.is_stuck.set(self.moves.get() == before);
        }
        Ok(results.into_iter().flatten().collect())
    }
}

/// 1 parts the rows and 2 the columns. Later compilers add 3 and 4 for an odd extent.
fn split_axis(split: i64, rank: usize) -> Option<usize> {
    rank.checked_sub(if split % 2 == 1 { 2 } else { 1 }).filter(|_| split > 0)
}

impl<'p> Machine<'p, '_> {
    pub(super) async fn wait_for_queues(&self, frame: &mut Frame<'p>, statement: &'p Statement) -> Result<()> {
        let (Some(queues), lane) = (frame.seat.queues.clone(), frame.seat.lane) else { return Ok(()) };
        for call in statement.calls() {
            let sources = queues.sources(call, lane);
            if let (Some(Route::Across(_)), Some(half)) = (sources.first(), call.arguments.first()) {
                let half = self.evaluate(frame, half)?.array()?;
                queues.push(Route::Across(1 - lane), call, (*half).clone());
            }
            let has_tile =
                |route: &Route| queues.tiles.borrow().get(&(*route, pipe(call))).is_some_and(|it| !it.is_empty());
            poll_fn(|_| {
                if sources.iter().all(has_tile) || queues.is_stuck.get() { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
        Ok(())
    }
}

impl Step<'_, '_, '_> {
    fn split(&mut self) -> Result<i64> {
        Ok(self.optional_integer("split")?.or(self.frame.region.as_ref().map(|it| it.0)).unwrap_or(0))
    }

    fn half(&mut self, whole: &Array) -> Result<Array> {
        let Some(axis) = split_axis(self.split()?, whole.shape.len()) else { return Ok(whole.clone()) };
        let (mut shape, mut offset) = (whole.shape.clone(), vec![0; whole.shape.len()]);
        shape[axis] = shape[axis].div_ceil(2);
        offset[axis] =
            self.frame.seat.lane as i64 * self.optional_integer("lane_stride")?.unwrap_or(shape[axis] as i64);
        whole.window(&offset, &shape, &shape, true)
    }

    fn joined(&mut self, halves: [Dense; 2]) -> Result<Dense> {
        let [first, second] = halves;
        match split_axis(self.split()?, first.shape.len()) {
            Some(axis) => first.joined(second, axis),
            None => Ok(first),
        }
    }

    pub(super) fn cross(&mut self) -> Result<Array> {
        let (meaning, lane, call) = (self.arguments.operation.meaning, self.frame.seat.lane, self.call);
        if let (Meaning::Join, Some(_)) = (meaning, &self.frame.region) {
            let own = self.read("input")?;
            let waiting = self.frame.region.iter_mut().map(|it| &mut it.1).next();
            let first = waiting
                .and_then(|it| if lane == 0 { Some(it.push_back_mut(own.clone()).clone()) } else { it.pop_front() });
            let whole = self.joined([first.unwrap_or_else(|| own.clone()), own])?;
            return self.produce(whole);
        }
        if meaning == Meaning::Shard {
            let whole = self.array("input")?;
            return self.half(&whole).map(|half| self.adopt(half));
        }
        let Some(queues) = self.frame.seat.queues.clone() else {
            return invalid("a queue is used outside a cube or vector function");
        };
        if meaning == Meaning::Push {
            let dense = self.read("input")?;
            let tile = self.copy(dense)?;
            match call.operation_name() {
                Some("tpush_to_aiv") => {
                    (0..queues.lanes).for_each(|lane| queues.push(Route::ToLane(lane), call, tile.clone()))
                }
                _ => queues.push(Route::FromLane(lane), call, tile.clone()),
            }
            return Ok(tile);
        }
        let sources = queues.sources(call, lane);
        let mut tiles: Vec<Array> = sources.iter().map(|route| queues.pop(*route, call)).collect::<Result<_>>()?;
        if meaning == Meaning::Join {
            tiles.insert(lane.min(tiles.len()), (*self.array("input")?).clone());
        }
        let tile = match &tiles[..] {
            [first, second] => {
                let halves = [self.machine.read(self.frame.site, first)?, self.machine.read(self.frame.site, second)?];
                let whole = self.joined(halves)?;
                self.copy(whole)?
            }
            [whole] if queues.lanes > 1 && sources == [Route::ToLane(lane)] => self.half(whole)?,
            _ => tiles.swap_remove(0),
        };
        Ok(self.adopt(Array { is_window: false, ..tile }))
    }
}
