//! Blocks, branches and loops.

use tilescope_ir::data::Content;
use tilescope_ir::ops::{Op, Value};
use tilescope_ir::{Block, Cause, Exit, Expr, Fault, Instruction, Kind, Loop, LoopKind, Range, Type, ValueId};

use super::scheduling::give_way;
use super::state::{Frame, Interpreter, Mode};
use crate::Result;

/// Of calls and blocks together. It keeps the interpreter's own stack small.
const MAX_DEPTH: usize = 100;
/// A `while` that runs long is most likely endless, so each of its trips counts for more.
const STEPS_IN_A_WHILE: u64 = 32;

/// How a block ended, and what it hands on.
pub(super) type Outcome = (Exit, Vec<Value>);

fn forget(value: &Value) {
    if let Value::Array(array) = value {
        array.storage.starts_undefined.set(false);
        array.storage.change(|content| *content = Content::Unknown);
    }
}

fn may_end_early(body: &Block) -> bool {
    body.all_blocks().any(|block| matches!(block.exit, Exit::Break | Exit::Return))
}

impl<'p> Interpreter<'p, '_> {
    pub(super) async fn block(&self, frame: &mut Frame<'p>, block: &'p Block) -> Result<Outcome> {
        if frame.context.depth >= MAX_DEPTH {
            return Err(Fault::new(Cause::Limit, format!("calls and blocks nest past the limit of {MAX_DEPTH}")));
        }
        frame.context.depth += 1;
        self.tell_skimmer(|watcher| watcher.enter_block());
        let outcome = self.instructions(frame, block).await;
        self.tell_skimmer(|watcher| watcher.leave_block());
        frame.context.depth -= 1;
        outcome
    }

    async fn instructions(&self, frame: &mut Frame<'p>, block: &'p Block) -> Result<Outcome> {
        // The other half of a mixed kernel runs together with the first.
        let mut already_run = None;
        for (position, instruction) in block.instructions.iter().enumerate() {
            if already_run == Some(position) {
                continue;
            }
            let partner = self.partner_of(&block.instructions[position..], frame.context.task.is_some());
            already_run = partner.map(|distance| position + distance).or(already_run);
            let partner = partner.map(|distance| &block.instructions[position + distance]);
            let left = match self.instruction(frame, instruction, partner).await {
                Ok(left) => left,
                Err(fault) if self.may_guess(instruction, &fault) => Box::pin(self.guess(frame, instruction)).await?,
                Err(fault) => self.go_on_after(fault, frame, instruction)?,
            };
            self.scheduler.note_progress();
            if let Some(outcome) = left {
                return Ok(outcome);
            }
        }
        let values: Result<Vec<Value>> = block.values.iter().map(|value| frame.hand_on(value)).collect();
        Ok((block.exit, values?))
    }

    /// Gives the outcome if it leaves the block that it stands in.
    async fn instruction(
        &self,
        frame: &mut Frame<'p>,
        instruction: &'p Instruction,
        partner: Option<&'p Instruction>,
    ) -> Result<Option<Outcome>> {
        frame.instruction = Some(instruction);
        self.spend(1, 0)?;
        self.watcher.borrow_mut().instruction(frame.site());
        if self.is_for_host(frame) && Box::pin(self.on_host(frame, instruction)).await? {
            return Ok(None);
        }
        let (exit, values) = match &instruction.kind {
            _ if self.is_skimming && self.submits_task(instruction) => {
                (Exit::Yield, self.skim_task(frame, instruction))
            }
            Kind::Op(op) => (Exit::Yield, self.operation(frame, instruction, op).await?),
            Kind::Call(call) => (Exit::Yield, Box::pin(self.call(frame, call, partner)).await?),
            Kind::If(branch) => {
                let arm = &branch.arms[usize::from(!frame.number(&branch.condition)?.is_true())];
                Box::pin(self.block(frame, arm)).await?
            }
            Kind::Loop(looped) => Box::pin(self.repeat(frame, looped)).await?,
            Kind::Scope(scope) => Box::pin(self.scope(frame, scope)).await?,
        };
        if exit != Exit::Yield {
            return Ok(Some((exit, values)));
        }
        self.bind(frame, instruction, values);
        Ok(None)
    }

    pub(super) fn bind(&self, frame: &mut Frame<'p>, instruction: &'p Instruction, values: Vec<Value>) {
        frame.instruction = Some(instruction);
        let mut values = values.into_iter();
        for result in &instruction.results {
            let value = converted(frame, *result, values.next().unwrap_or(Value::Unset));
            self.watcher.borrow_mut().bind(frame.site(), frame.function.name_of(*result), &value);
            frame.set(*result, value);
        }
    }

    pub(super) async fn operation(
        &self,
        frame: &mut Frame<'p>,
        instruction: &'p Instruction,
        op: &'p Op,
    ) -> Result<Vec<Value>> {
        loop {
            match self.operate(frame, instruction, op) {
                Err(fault) if fault.cause != Cause::Deadlock => return Err(fault),
                Err(fault) if self.scheduler.take_deadlock() => {
                    frame.meeting = None;
                    return Err(if self.has_skipped_signals.get() { Fault::unknown() } else { fault });
                }
                Err(_) => give_way().await,
                Ok(Value::List(results)) if op.definition().result_count() > 1 => return Ok(results.to_vec()),
                Ok(result) => return Ok(vec![result]),
            }
        }
    }

    /// A watcher may let the run go on without an instruction that failed.
    pub(super) fn go_on_after(
        &self,
        fault: Fault,
        frame: &mut Frame<'p>,
        instruction: &'p Instruction,
    ) -> Result<Option<Outcome>> {
        frame.instruction = Some(instruction);
        let fault = frame.site().locate(fault);
        if !self.watcher.borrow_mut().tolerates(&fault) {
            return Err(fault);
        }
        self.forget_effects(frame, instruction.walk(), false);
        // What follows may be guarded by an exit that was not followed.
        let leaves = |block: &Block| match instruction.kind {
            Kind::Loop(_) => block.exit == Exit::Return,
            _ => block.exit != Exit::Yield,
        };
        if !instruction.blocks().iter().flat_map(Block::all_blocks).any(leaves) {
            return Ok(None);
        }
        frame.values.iter().for_each(forget);
        self.has_skipped_signals.set(true);
        Ok(Some((Exit::Return, vec![Value::Unknown; frame.function.body.values.len()])))
    }

    /// Whatever these might have changed is no longer known.
    pub(super) fn forget_effects(
        &self,
        frame: &mut Frame<'p>,
        skipped: impl Iterator<Item = &'p Instruction>,
        keeps_arrays: bool,
    ) {
        for instruction in skipped {
            let effects =
                frame.function.effects(instruction).filter(|_| !matches!(instruction.op(), Some(Op::Opaque(_))));
            let changed = match &effects {
                Some(effects) => effects.written().chain(effects.result.shared()).collect(),
                None => [
                    instruction.uses(),
                    instruction.blocks().iter().flat_map(|block| &block.values).flat_map(Expr::values).collect(),
                ]
                .concat(),
            };
            changed.into_iter().for_each(|value| forget(&frame.values[value.index()]));
            let may_signal = effects.map_or(instruction.blocks().is_empty(), |effects| effects.is_observable);
            self.has_skipped_signals.set(self.has_skipped_signals.get() || may_signal);
            for value in instruction.definitions() {
                if !(keeps_arrays && frame.values[value.index()].as_array().is_some()) {
                    frame.values[value.index()] = Value::Unknown;
                }
            }
        }
    }

    async fn repeat(&self, frame: &mut Frame<'p>, looped: &'p Loop) -> Result<Outcome> {
        let initial: Vec<Value> = looped.initial.iter().map(|value| frame.hand_on(value)).collect::<Result<_>>()?;
        let mut carried = initial;
        let (start, step, trips) = match &looped.kind {
            LoopKind::While(_) => (0, 0, u64::MAX),
            LoopKind::Counted(range) => {
                let (start, step) = (frame.integer(&range.start)?, frame.integer(&range.step)?);
                let trips = Range::count_trips(start, frame.integer(&range.stop)?, step);
                (start, step, trips.ok_or_else(|| Fault::invalid("a loop needs a step that is not 0"))?)
            }
        };
        let is_counted = matches!(looped.kind, LoopKind::Counted(_));
        // Looking through the body takes longer than a few trips do.
        let runs_to_end = || is_counted && !may_end_early(&looped.body);
        if self.mode != Mode::DryRun && self.require_steps(trips).is_err() && runs_to_end() {
            self.require_steps(trips)?;
        }
        let only_ends = trips > 2 && self.watcher.borrow().wants_only_ends() && runs_to_end();

        for trip in (0..trips).step_by(if only_ends { trips as usize - 1 } else { 1 }) {
            self.spend(if is_counted { 1 } else { STEPS_IN_A_WHILE }, 0)?;
            if only_ends && trip > 0 {
                self.tell_skimmer(|watcher| watcher.skip_trips(trips - 2));
                self.forget_effects(frame, looped.body.walk(), true);
                carried.iter_mut().filter(|value| value.as_array().is_none()).for_each(|value| *value = Value::Unknown);
            }
            looped.carries.iter().zip(&carried).for_each(|(carry, value)| frame.set(*carry, value.clone()));
            match &looped.kind {
                LoopKind::Counted(range) => {
                    frame.set(range.counter, start.wrapping_add(step.wrapping_mul(trip as i64)).into())
                }
                LoopKind::While(condition) if !frame.number(condition)?.is_true() => break,
                LoopKind::While(_) => {}
            }
            let (exit, next) = self.block(frame, &looped.body).await?;
            if exit == Exit::Return {
                return Ok((exit, next));
            }
            carried =
                carried.into_iter().zip(next).map(|(carry, next)| self.next_carried(frame, carry, next)).collect();
            if exit == Exit::Break {
                break;
            }
        }
        Ok((Exit::Yield, carried))
    }

    /// In planned memory a carry is its first value's bytes, and a yield moves none.
    fn next_carried(&self, frame: &Frame, carry: Value, next: Value) -> Value {
        let is_planned =
            matches!(self.mode, Mode::Buffers | Mode::Addresses) && !frame.function.attributes.has_buffer_ir;
        match (&carry, &next) {
            (Value::Array(carry), Value::Array(next)) if is_planned && carry.is_tile && carry.shape == next.shape => {
                (**carry).clone().with_valid(&next.valid).into()
            }
            _ => next,
        }
    }
}

/// A scalar takes the type of the value that it becomes.
pub(super) fn converted(frame: &Frame, id: ValueId, value: Value) -> Value {
    match (&value, frame.function.ty(id)) {
        (Value::Number(number), Type::Scalar(data_type)) => Value::Number(number.converted(*data_type)),
        _ => value,
    }
}
