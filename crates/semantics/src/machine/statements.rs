//! Control flow. It is `async` only so that a cube and its vector lanes can wait for each other on one thread.

use tilescope_ir::operations::Meaning;
use tilescope_ir::{Block, Call, Expression, Loop, Statement, StatementKind, Target, Type, keyword, statements_in};

use super::{Content, DEEPEST, Frame, Machine, Mode, Value};
use crate::fault::{Cause, Result, invalid, unsupported};

/// It is most likely endless if it runs long, so each trip counts for more.
const STEPS_IN_A_WHILE: u64 = 32;

pub(super) enum Outcome<'p> {
    Next,
    Break,
    Continue,
    Yield(&'p [Target], Vec<Value>),
    Return(Value),
}

fn final_yield(block: &Block) -> &[Target] {
    match block.last().map(|it| &it.kind) {
        Some(StatementKind::Yield { targets, .. }) => targets,
        Some(StatementKind::With { body, .. }) => final_yield(body),
        _ => &[],
    }
}

fn forget(value: &Value) {
    if let Value::Array(array) = value {
        array.storage.starts_undefined.set(false);
        array.storage.change(|content| *content = Content::Hollow);
    }
}

fn may_end_early(body: &Block) -> bool {
    statements_in(body).any(|it| matches!(it.kind, StatementKind::Break | StatementKind::Return(_)))
}

impl<'p> Machine<'p, '_> {
    pub(super) async fn block(&self, frame: &mut Frame<'p>, block: &'p [Statement]) -> Result<Outcome<'p>> {
        if frame.seat.depth >= DEEPEST {
            return Err(Cause::Limit.because(format!("calls and blocks nest deeper than {DEEPEST}")));
        }
        frame.seat.depth += 1;
        let mut outcome = Ok(Outcome::Next);
        for statement in block {
            outcome = self.statement(frame, statement).await.or_else(|fault| {
                frame.site.statement = Some(statement);
                let fault = fault.at(frame.site);
                if !self.watcher.borrow_mut().tolerates(&fault) {
                    return Err(fault);
                }
                Ok(self.skip(frame, statement))
            });
            if !matches!(outcome, Ok(Outcome::Next)) {
                break;
            }
        }
        frame.seat.depth -= 1;
        outcome
    }

    /// Whatever a block might have changed is no longer known.
    fn forget_effects(&self, frame: &mut Frame<'p>, block: &'p [Statement], keeps_arrays: bool) {
        statements_in(block)
            .flat_map(Statement::expressions)
            .flat_map(Expression::names)
            .filter_map(|name| frame.names.get(name))
            .for_each(forget);
        for target in statements_in(block).flat_map(Statement::targets) {
            if !(keeps_arrays && matches!(frame.names.get(&target.name[..]), Some(Value::Array(_)))) {
                frame.names.insert(&target.name, Value::Unknown);
            }
        }
    }

    fn skip(&self, frame: &mut Frame<'p>, statement: &'p Statement) -> Outcome<'p> {
        self.watcher.borrow_mut().forget_reads();
        self.forget_effects(frame, std::slice::from_ref(statement), false);
        let inside = || statements_in(std::slice::from_ref(statement));
        let leaves = |it: &Statement| {
            matches!(it.kind, StatementKind::Return(_) | StatementKind::Break | StatementKind::Continue)
        };
        match &statement.kind {
            StatementKind::Yield { targets, values } => Outcome::Yield(targets, vec![Value::Unknown; values.len()]),
            StatementKind::Return(_) => Outcome::Return(Value::Unknown),
            // What follows may be guarded by it.
            _ if inside().any(leaves) => {
                frame.names.values().for_each(forget);
                Outcome::Return(Value::Unknown)
            }
            _ => Outcome::Next,
        }
    }

    async fn statement(&self, frame: &mut Frame<'p>, statement: &'p Statement) -> Result<Outcome<'p>> {
        frame.site.statement = Some(statement);
        self.spend(1)?;
        self.watcher.borrow_mut().statement(frame.site);
        if frame.seat.queues.is_some() {
            self.wait_for_queues(frame, statement).await?;
        }
        match &statement.kind {
            StatementKind::Assign { targets, value } => match &targets[..] {
                [only] => {
                    let value = self.evaluate_for(frame, value, Some(only))?;
                    self.bind(frame, targets, vec![value])?;
                }
                _ => {
                    let values = self.evaluate(frame, value)?.list()?;
                    self.bind(frame, targets, values.to_vec())?;
                }
            },
            StatementKind::Evaluate(value) => _ = self.evaluate(frame, value)?,
            StatementKind::Yield { targets, values } => {
                return Ok(Outcome::Yield(targets, self.evaluate_all(frame, values)?));
            }
            StatementKind::Return(values) => {
                let mut values = self.evaluate_all(frame, values)?;
                return Ok(Outcome::Return(if values.len() == 1 {
                    values.remove(0)
                } else {
                    Value::List(values.into())
                }));
            }
            StatementKind::If { condition, then, otherwise } => {
                let chosen = if self.evaluate(frame, condition)?.number()? != 0.0 { then } else { otherwise };
                match Box::pin(self.block(frame, chosen)).await? {
                    Outcome::Yield(targets, values) => self.bind(frame, targets, values)?,
                    other => return Ok(other),
                }
            }
            StatementKind::While { condition, body } => {
                while self.evaluate(frame, condition)?.number()? != 0.0 {
                    self.spend(STEPS_IN_A_WHILE)?;
                    match Box::pin(self.block(frame, body)).await? {
                        Outcome::Break => break,
                        returned @ Outcome::Return(_) => return Ok(returned),
                        _ => {}
                    }
                }
            }
            StatementKind::For(looped) => {
                let seat = frame.seat.clone();
                let outcome = Box::pin(self.repeat(frame, looped)).await;
                (frame.seat, frame.region) =
                    (seat, frame.region.take().filter(|_| looped.range.builtin() != Some("split_aiv")));
                return outcome;
            }
            StatementKind::With { scope, task, body } => {
                let seat = frame.seat.clone();
                let outcome = Box::pin(self.scope(frame, scope, body)).await;
                frame.seat = seat;
                frame.names.extend(task.as_deref().map(|name| (name, Value::NOTHING)));
                return outcome;
            }
            StatementKind::Break => return Ok(Outcome::Break),
            StatementKind::Continue => return Ok(Outcome::Continue),
            StatementKind::Pass => {}
            StatementKind::Unparsed(_) => return unsupported("this statement"),
        }
        Ok(Outcome::Next)
    }

    fn bind(&self, frame: &mut Frame<'p>, targets: &'p [Target], values: Vec<Value>) -> Result<()> {
        if !targets.is_empty() && targets.len() != values.len() {
            return invalid(format!("{} names are given {} values", targets.len(), values.len()));
        }
        for (target, value) in targets.iter().zip(values) {
            let value = if let Some(Type::Scalar(to)) = target.annotation { value.converted(to) } else { value };
            self.watcher.borrow_mut().bind(frame.site, &target.name, &value);
            frame.names.insert(&target.name, value);
        }
        Ok(())
    }

    /// Whether the runtime would start this task.
    pub(super) fn is_dispatched(&self, frame: &mut Frame<'p>, call: &'p Call) -> Result<bool> {
        let predicate =
            keyword(&call.keywords, "predicate").or_else(|| keyword(&call.keywords, "attrs")?.entry("predicate"));
        predicate
            .filter(|it| **it != Expression::None)
            .map_or(Ok(true), |it| Ok(self.evaluate(frame, it)?.number()? != 0.0))
    }

    fn block_count(&self, frame: &mut Frame<'p>, call: &'p Call) -> Result<i64> {
        if !self.is_dispatched(frame, call)? {
            return Ok(0);
        }
        let Some(count) = call.arguments.first().or(keyword(&call.keywords, "core_num")) else {
            return invalid("`pl.spmd` needs a count");
        };
        let count = self.evaluate(frame, count)?.integer()?;
        self.require_steps(count.max(0) as u64).map(|()| count)
    }

    async fn scope(&self, frame: &mut Frame<'p>, scope: &'p Call, body: &'p Block) -> Result<Outcome<'p>> {
        match scope.builtin().unwrap_or_default() {
            "spmd" => {
                frame.seat.blocks = self.block_count(frame, scope)?;
                frame.seat.is_on_core |=
                    statements_in(body).flat_map(Statement::calls).all(|it| it.function().is_none());
                let mut outcome = Outcome::Next;
                for block in 0..frame.seat.blocks {
                    frame.seat.block = block;
                    outcome = self.block(frame, body).await?;
                }
                return Ok(outcome);
            }
            "at" => {
                let level = scope.arguments.first().or(keyword(&scope.keywords, "level"));
                frame.seat.is_on_core |= level.and_then(Expression::as_member) == Some("CORE_GROUP");
            }
            "incore" | "auto_incore" => frame.seat.is_on_core = true,
            "scope" | "manual_scope" | "cluster" => {}
            _ => return unsupported(format!("`with {}`", scope.callee)),
        }
        self.block(frame, body).await
    }

    /// The counter's start, its step, and how often it runs.
    fn trips(&self, frame: &mut Frame<'p>, looped: &'p Loop) -> Result<(i64, i64, u64)> {
        let Loop { range, body, .. } = looped;
        match range.builtin().unwrap_or_default() {
            "while_" => return Ok((0, 0, u64::MAX)),
            "spmd" => {
                (frame.seat.blocks, frame.seat.is_on_core) = (self.block_count(frame, range)?, true);
                return Ok((0, 1, frame.seat.blocks.max(0) as u64));
            }
            "split_aiv" => {
                let mode = keyword(&range.keywords, "mode").and_then(Expression::as_member);
                let split =
                    ["UP_DOWN", "LEFT_RIGHT"].iter().position(|it| Some(*it) == mode).map_or(0, |at| at as i64 + 1);
                let mut calls = statements_in(body).flat_map(Statement::calls).filter_map(Call::operation);
                let is_by_hand = split == 0 || calls.any(|it| matches!(it.meaning, Meaning::Shard | Meaning::Join));
                let mut names = statements_in(body).flat_map(Statement::expressions).flat_map(Expression::names);
                if !is_by_hand && names.any(|it| Some(it) == looped.counter.as_deref()) {
                    return unsupported("a `pl.split_aiv` that the compiler halves, and that reads its lane,");
                }
                frame.region = Some((split, Default::default()));
                return Ok((0, 1, if is_by_hand { 2 } else { 1 }));
            }
            "range" | "parallel" | "unroll" | "pipeline" => {}
            _ => return unsupported(format!("a loop over `{}`", range.callee)),
        }
        let bounds: Vec<i64> =
            self.evaluate_all(frame, &range.arguments)?.iter().map(Value::integer).collect::<Result<_>>()?;
        let Some(trips) = Loop::trips_within(&bounds) else {
            return invalid("a loop needs one to three bounds, and a step that is not 0");
        };
        if self.mode != Mode::Rehearsal && !may_end_early(body) {
            self.require_steps(trips)?;
        }
        Ok((if bounds.len() > 1 { bounds[0] } else { 0 }, bounds.get(2).copied().unwrap_or(1), trips))
    }

    async fn repeat(&self, frame: &mut Frame<'p>, looped: &'p Loop) -> Result<Outcome<'p>> {
        let mut carried: Vec<Value> =
            looped.carries.iter().map(|it| self.evaluate(frame, &it.initial)).collect::<Result<_>>()?;
        let (start, step, trips) = self.trips(frame, looped)?;
        let test = looped.body.first().and_then(Statement::call).filter(|it| it.builtin() == Some("cond"));
        let only_ends =
            trips > 2 && test.is_none() && self.watcher.borrow().wants_only_ends() && !may_end_early(&looped.body);
        for trip in (0..trips).step_by(if only_ends { trips as usize - 1 } else { 1 }) {
            self.spend(1)?;
            if only_ends && trip > 0 {
                self.forget_effects(frame, &looped.body, true);
                carried.iter_mut().filter(|it| !matches!(it, Value::Array(_))).for_each(|it| *it = Value::Unknown);
            }
            let counter = start.wrapping_add(step.wrapping_mul(trip as i64));
            frame.names.extend(looped.counter.as_deref().map(|name| (name, Value::Integer(counter))));
            frame.names.extend(looped.carries.iter().map(|it| &it.name[..]).zip(carried.iter().cloned()));
            match (looped.range.builtin(), test.and_then(|it| it.arguments.first())) {
                (Some("spmd"), _) => frame.seat.block = counter,
                (Some("split_aiv"), _) => frame.seat.lane = trip as usize,
                (_, Some(test)) if self.evaluate(frame, test)?.number()? == 0.0 => break,
                _ => {}
            }
            match self.block(frame, &looped.body[usize::from(test.is_some())..]).await? {
                Outcome::Yield(_, next) if next.len() == carried.len() => {
                    carried = carried.into_iter().zip(next).map(|(carry, next)| self.carried(carry, next)).collect();
                }
                Outcome::Yield(_, next) => {
                    return invalid(format!("the loop has {} carries, and yields {}", carried.len(), next.len()));
                }
                Outcome::Break => break,
                returned @ Outcome::Return(_) => return Ok(returned),
                Outcome::Next | Outcome::Continue => {}
            }
        }
        self.bind(frame, final_yield(&looped.body), carried).map(|()| Outcome::Next)
    }

    /// In memory a carry is its first value's bytes, and a yield moves none.
    fn carried(&self, carry: Value, next: Value) -> Value {
        match (self.mode, &carry, &next) {
            (Mode::Buffers | Mode::Addresses, Value::Array(carry), Value::Array(next))
                if carry.is_tile && carry.shape == next.shape =>
            {
                (**carry).clone().with_valid(&next.valid).into()
            }
            _ => next,
        }
    }
}
