//! The host's entry, which gives work to chips. Its calls return at once, and the chips then run side by side.
//!
//! Each chip does its work in order. Work also waits for earlier work on another chip that shares bytes of a tensor
//! with it, unless both only read them. Nothing orders the use of windows but the kernels' own signals.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::collections::btree_map::Entry;

use tilescope_ir::data::{Array, Fill, Region};
use tilescope_ir::ops::{Op, Value};
use tilescope_ir::{DataType, Direction, Instruction, Kind, Placement};

use super::scheduling::{Running, give_way, side_by_side};
use super::state::{ChipWork, ExecContext, Frame, Interpreter};
use crate::Result;

/// The bytes of each tensor that some work is given, with whether it may write them.
type Footprint = Vec<(Region, bool)>;

fn conflict(first: &Footprint, second: &Footprint) -> bool {
    first.iter().any(|(own, writes)| second.iter().any(|(other, also)| (*writes || *also) && own.overlaps(other)))
}

impl<'p> Interpreter<'p, '_> {
    pub(super) fn is_for_host(&self, frame: &Frame) -> bool {
        frame.function.placement == Placement::Host && frame.context.task.is_none()
    }

    /// Whether it gave the instruction to a chip. Before the host itself touches data, the chips must have ended.
    pub(super) async fn on_host(&self, frame: &mut Frame<'p>, instruction: &'p Instruction) -> Result<bool> {
        let (device, returned) = match &instruction.kind {
            Kind::Op(Op::Collective(collective)) => {
                (frame.context.device, vec![Some(frame.evaluate(&collective.target.into())?)])
            }
            Kind::Call(call) if self.callee(call)?.placement == Placement::Host => return Ok(false),
            Kind::Call(call) => {
                let in_turn = self.chip_calls.replace(self.chip_calls.get() + 1);
                let device = call.device.as_ref().map_or(Ok(in_turn), |device| frame.integer(device))?;
                let argument = |position: &Option<usize>| frame.evaluate(&call.arguments[(*position)?]).ok();
                (Some(device), call.returned.iter().map(argument).collect())
            }
            _ => {
                if frame.function.effects(instruction).is_some_and(|effects| !effects.accesses.is_empty()) {
                    self.finish_chip_work().await?;
                }
                return Ok(false);
            }
        };
        // A result that is no argument is needed at once.
        let Some(results) = returned.into_iter().collect::<Option<Vec<Value>>>() else {
            return self.finish_chip_work().await.map(|()| false);
        };
        self.spend(frame.values.len() as u64 / 64, 0)?;
        self.queued.borrow_mut().push(ChipWork { device, frame: frame.clone(), instruction });
        self.bind(frame, instruction, results);
        Ok(true)
    }

    /// A chip's own copy of a window.
    fn copy_on(&self, device: i64, window: &Array) -> Result<Array> {
        let Some(buffer) = window.storage.window.get() else { return Ok(window.clone()) };
        let copies = &mut self.windows.borrow_mut()[buffer].copies;
        if let Entry::Vacant(missing) = copies.entry(device) {
            let copy = self.tensor(&window.storage.name, DataType::Uint8, &[], Fill::zeros())?.storage;
            copy.window.set(Some(buffer));
            missing.insert(copy);
        }
        Ok(Array { storage: copies[&device].clone(), ..window.clone() })
    }

    fn assigned_to(&self, device: i64, work: &ChipWork<'p>) -> Result<ChipWork<'p>> {
        let context = ExecContext { device: Some(device), ..work.frame.context.clone() };
        let mut frame = Frame { context, ..work.frame.clone() };
        for operand in work.instruction.uses() {
            if let Some(array) = work.frame.values[operand.index()].as_array() {
                frame.set(operand, self.copy_on(device, array)?.into());
            }
        }
        Ok(ChipWork { device: Some(device), frame, instruction: work.instruction })
    }

    /// The chips that have a copy of a window among the operands.
    fn devices_sharing(&self, work: &ChipWork) -> BTreeSet<i64> {
        let arrays =
            work.instruction.uses().into_iter().filter_map(|operand| work.frame.values[operand.index()].as_array());
        let windows = self.windows.borrow();
        arrays
            .filter_map(|array| array.storage.window.get())
            .flat_map(|buffer| windows[buffer].copies.keys().copied())
            .collect()
    }

    fn footprint(&self, work: &ChipWork) -> Footprint {
        let Some((call, Ok(callee))) = work.instruction.call().map(|call| (call, self.callee(call))) else {
            return Vec::new();
        };
        let mut footprint = Footprint::new();
        for (argument, parameter) in call.arguments.iter().zip(&callee.parameters) {
            let array = argument.as_value().and_then(|value| work.frame.values[value.index()].as_array());
            let tensor = array.filter(|array| array.storage.window.get().is_none());
            footprint.extend(tensor.map(|tensor| (tensor.region(), parameter.direction != Direction::In)));
        }
        footprint
    }

    async fn do_chip_work(&self, ChipWork { mut frame, instruction, .. }: ChipWork<'p>) -> Result<()> {
        let outcome = match &instruction.kind {
            Kind::Op(op) => self.operation(&mut frame, instruction, op).await,
            Kind::Call(call) => self.call(&mut frame, call, None).await,
            _ => Ok(Vec::new()),
        };
        let Err(fault) = outcome else { return Ok(()) };
        self.go_on_after(fault, &mut frame, instruction).map(drop)
    }

    pub(super) async fn finish_chip_work(&self) -> Result<()> {
        let queued = self.queued.take();
        // Every chip gets its copies first, since those say who shares a window.
        for work in &queued {
            work.device.map_or(Ok(()), |device| self.assigned_to(device, work).map(drop))?;
        }
        let mut all = Vec::new();
        for work in &queued {
            for device in work.device.map_or_else(|| self.devices_sharing(work), |device| BTreeSet::from([device])) {
                all.push(self.assigned_to(device, work)?);
            }
        }
        self.spend((all.len() as u64).pow(2) / 64, 0)?;

        let known = Vec::from_iter(all.iter().map(|work| (work.device, self.footprint(work))));
        let is_done = Vec::from_iter(all.iter().map(|_| Cell::new(false)));
        let mut running: Vec<Running<()>> = Vec::new();
        for (turn, work) in all.into_iter().enumerate() {
            let ((device, footprint), is_done) = (&known[turn], &is_done);
            let awaited = Vec::from_iter(
                (0..turn).filter(|earlier| known[*earlier].0 == *device || conflict(&known[*earlier].1, footprint)),
            );
            running.push(Box::pin(async move {
                while !awaited.iter().all(|earlier| is_done[*earlier].get()) {
                    give_way().await;
                }
                self.do_chip_work(work).await?;
                // Earlier work that this has released goes first, so that the chips keep in step as far as they can.
                if !is_done[..turn].iter().all(Cell::get) {
                    self.scheduler.note_progress();
                    give_way().await;
                }
                is_done[turn].set(true);
                self.scheduler.note_progress();
                Ok(())
            }));
        }
        side_by_side(running).await.map(drop)
    }
}
