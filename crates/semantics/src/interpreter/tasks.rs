//! Calls and scopes: tasks on several blocks, two vector lanes, and a cube beside its vector half.

use std::rc::Rc;
use tilescope_syntax::names;

use tilescope_ir::data::{Array, shape};
use tilescope_ir::ops::{Op, Value, reshaped_view};
use tilescope_ir::{
    Block, Call, Exit, Expr, Fault, Function, FunctionKind, Instruction, Kind, Scope, ScopeKind, Task, ValueId,
};

use super::control::{Outcome, converted};
use super::scheduling::{CoreGroup, Running, Share, side_by_side};
use super::state::{ExecContext, Frame, Input, Interpreter, Traits};
use crate::Result;

const WHOLE_BLOCK: Share = Share { cube: 2, vector: 2 };

impl<'p> Interpreter<'p, '_> {
    /// `blocks` is 0 unless it runs on several. Gives each tensor among the inputs, and then as `ret0` and so on what
    /// it returns besides, which is how the compiler comes to name those.
    pub fn run(&self, function: &'p Function, inputs: &[Input], blocks: i64) -> Result<Vec<(String, Rc<Array>)>> {
        let arguments: Vec<Value> = inputs.iter().map(|input| self.argument(input)).collect::<Result<_>>()?;
        let named = |(input, argument): (&Input, &Value)| Some((input.name.clone(), argument.as_array()?.clone()));
        let mut arrays = Vec::from_iter(inputs.iter().zip(&arguments).filter_map(named));
        let results = self.scheduler.run(async {
            let results =
                self.launch(&ExecContext::default(), function, arguments, (blocks > 0).then_some(blocks)).await?;
            self.finish_chip_work().await.map(|()| results)
        })?;
        for (position, result) in results.iter().enumerate() {
            let is_new = |array: &&Rc<Array>| arrays.iter().all(|(_, known)| known.storage.id != array.storage.id);
            arrays.extend(result.as_array().filter(is_new).map(|array| (names::of_returned(position), array.clone())));
        }
        Ok(arrays)
    }

    /// Runs one task on its own. `parts` are its function, or the two halves of a mixed kernel, each with `arguments`
    /// in the order of its own parameters.
    pub fn run_task(&self, parts: &[(&'p Function, Vec<Value>)], arguments: &[Value], blocks: i64) -> Result<()> {
        self.watcher.borrow_mut().call(parts[0].0, arguments, blocks, false);
        self.scheduler.run(self.function_task(&ExecContext::default(), parts, Some(blocks))).map(drop)
    }

    pub(super) fn callee(&self, call: &Call) -> Result<&'p Function> {
        let found = self.functions.get(&call.callee[..]).copied();
        found.ok_or_else(|| Fault::invalid(format!("there is no function `{}`", call.callee)))
    }

    /// Whether one block of a task with this body may wait for another.
    fn blocks_wait(&self, body: &'p Block) -> bool {
        body.walk().any(|instruction| match &instruction.kind {
            Kind::Op(op) => matches!(op, Op::Barrier(_) | Op::SetEvent(_) | Op::WaitSignal(_)),
            Kind::Call(call) => self.callee(call).is_ok_and(|callee| self.traits(callee).blocks_wait),
            _ => false,
        })
    }

    fn traits(&self, function: &'p Function) -> Traits {
        if let Some(known) = self.traits.borrow().get(&function.name[..]) {
            return *known;
        }
        let traits = Traits {
            has_partner: function.has_partner(),
            has_queue: function.body.ops().any(|op| matches!(op, Op::Push(_) | Op::Pop(_))),
            lanes: function.lanes(),
            blocks_wait: self.blocks_wait(&function.body),
        };
        self.traits.borrow_mut().insert(&function.name, traits);
        traits
    }

    /// If the first of these calls one half of a mixed kernel, how far on the call of the other half is. Outside a
    /// task each call is a task of its own, and only a queue shows that two belong together.
    pub(super) fn partner_of(&self, instructions: &'p [Instruction], is_in_task: bool) -> Option<usize> {
        let kind_of_half = |instruction: &Instruction| {
            let callee = self.callee(instruction.call()?).ok()?;
            let traits = self.traits(callee);
            let is_half = if is_in_task { traits.has_partner } else { traits.has_queue };
            (callee.kind.is_on_core() && is_half).then_some(callee.kind)
        };
        let first = kind_of_half(&instructions[0])?;
        let is_other_half =
            |later: &Instruction| kind_of_half(later).is_some_and(|kind| kind != first || kind == FunctionKind::InCore);
        Some(1 + instructions[1..].iter().position(is_other_half)?)
    }

    /// On how many blocks it runs, if it says. That is none where its predicate fails.
    pub(super) fn block_count(
        &self,
        frame: &Frame,
        blocks: Option<&Expr>,
        predicate: Option<&Expr>,
    ) -> Result<Option<i64>> {
        if !predicate.map_or(Ok(true), |predicate| frame.number(predicate).map(|holds| holds.is_true()))? {
            return Ok(Some(0));
        }
        let count = blocks.map(|count| frame.integer(count)).transpose()?;
        Ok(count.or(frame.context.next_blocks).map(|count| count.max(0)))
    }

    pub(super) async fn call(
        &self,
        frame: &mut Frame<'p>,
        call: &'p Call,
        partner: Option<&'p Instruction>,
    ) -> Result<Vec<Value>> {
        let arguments =
            |call: &Call| call.arguments.iter().map(|argument| frame.evaluate(argument)).collect::<Result<Vec<_>>>();
        let (callee, given) = (self.callee(call)?, arguments(call)?);
        if let Some((partner, other)) = partner.and_then(|partner| Some((partner, partner.call()?))) {
            let halves = vec![(callee, given), (self.callee(other)?, arguments(other)?)];
            let mut results = self.together(&frame.context, halves).await?;
            self.bind(frame, partner, results.pop().unwrap_or_default());
            return Ok(results.pop().unwrap_or_default());
        }

        let blocks = self.block_count(frame, call.blocks.as_ref(), call.predicate.as_ref())?;
        if blocks != Some(0) {
            return self.launch(&frame.context, callee, given, blocks).await;
        }
        // It still has its place among the tasks, and its outputs stay as they are.
        self.start_task(&callee.name);
        Ok(call
            .returned
            .iter()
            .map(|position| position.map_or(Value::Unset, |position| given[position].clone()))
            .collect())
    }

    fn start_task(&self, name: &str) -> usize {
        self.watcher.borrow_mut().task(name);
        self.tasks.replace(self.tasks.get() + 1)
    }

    /// A context for each block of a new task that is to be run. They have barriers if they must run side by side.
    fn blocks_of_task(
        &self,
        outer: &ExecContext,
        name: &str,
        blocks: Option<i64>,
        wait: bool,
    ) -> Result<impl Iterator<Item = ExecContext> + use<>> {
        let count = blocks.unwrap_or(1);
        let only_ends = self.watcher.borrow().wants_only_ends();
        if !only_ends && (wait || self.mode != super::Mode::DryRun) {
            self.require_steps(count as u64)?;
        }
        let first = ExecContext {
            task: Some(self.start_task(name)),
            next_blocks: None,
            blocks: blocks.unwrap_or(0),
            barriers: (wait && !only_ends).then(Rc::default),
            ..outer.clone()
        };
        let step = if only_ends { (count as usize).saturating_sub(1).max(1) } else { 1 };
        Ok((0..count).step_by(step).map(move |block| ExecContext { block, ..first.clone() }))
    }

    pub(super) async fn launch(
        &self,
        outer: &ExecContext,
        function: &'p Function,
        arguments: Vec<Value>,
        blocks: Option<i64>,
    ) -> Result<Vec<Value>> {
        let is_in_task = outer.task.is_some();
        if outer.block == 0 {
            self.watcher.borrow_mut().call(function, &arguments, blocks.unwrap_or(outer.blocks), is_in_task);
        }
        if is_in_task || !(function.kind.is_on_core() || function.kind == FunctionKind::Spmd) {
            let context = ExecContext { next_blocks: blocks.filter(|_| !is_in_task), ..outer.clone() };
            return Ok(self.together(&context, vec![(function, arguments)]).await?.swap_remove(0));
        }
        let parts = [(function, arguments.clone())];
        let task = Box::pin(self.function_task(outer, &parts, blocks));
        match self.may_reuse(outer).then(|| self.fingerprint(function)).flatten() {
            Some(code) => self.once(code, blocks, &arguments, task).await,
            None => task.await,
        }
    }

    fn may_reuse(&self, outer: &ExecContext) -> bool {
        self.reuse.is_some() && outer.task.is_none() && !outer.is_on_core
    }

    async fn function_task(
        &self,
        outer: &ExecContext,
        parts: &[(&'p Function, Vec<Value>)],
        blocks: Option<i64>,
    ) -> Result<Vec<Value>> {
        let run_on = |context: ExecContext| -> Running<Vec<Value>> {
            let parts = parts.to_vec();
            Box::pin(async move { Ok(self.together(&context, parts).await?.swap_remove(0)) })
        };
        let wait = parts.iter().any(|(function, _)| self.traits(function).blocks_wait);
        let mut contexts = self.blocks_of_task(outer, &parts[0].0.name, blocks, wait)?.peekable();
        if contexts.peek().is_some_and(|first| first.barriers.is_some()) {
            return Ok(side_by_side(contexts.map(run_on).collect()).await?.pop().unwrap_or_default());
        }
        let mut results = Vec::new();
        for context in contexts {
            self.spend(1, 0)?;
            results = run_on(context).await?;
        }
        Ok(results)
    }

    /// Runs each once for each of its lanes, and gives the results of lane 0.
    async fn together(&self, outer: &ExecContext, parts: Vec<(&'p Function, Vec<Value>)>) -> Result<Vec<Vec<Value>>> {
        let traits = Vec::from_iter(parts.iter().map(|(function, _)| self.traits(function)));
        let lanes = traits.iter().map(|traits| traits.lanes).max().unwrap_or(1);
        let share_of = |function: &Function| match function.kind {
            FunctionKind::Aic => Share { cube: 2, vector: 0 },
            FunctionKind::Aiv => Share { cube: 0, vector: 2 },
            _ => WHOLE_BLOCK,
        };
        let block_share = if parts.len() > 1 { WHOLE_BLOCK } else { share_of(parts[0].0) };
        let group = Rc::new(CoreGroup { lanes, ..CoreGroup::default() });

        let mut running: Vec<Running<Vec<Value>>> = Vec::new();
        for ((function, arguments), traits) in parts.into_iter().zip(&traits) {
            for lane in 0..traits.lanes {
                let mut context = outer.clone();
                // An inline function runs as a part of its caller.
                if function.kind.is_on_core() {
                    let (Share { cube, vector }, count) = (share_of(function), traits.lanes as u64);
                    (context.is_on_core, context.lane, context.group) = (true, lane, Some(group.clone()));
                    (context.share, context.block_share) =
                        (Share { cube: cube / count, vector: vector / count }, block_share);
                }
                running.push(Box::pin(self.enter(Frame::new(function, context), arguments.clone())));
            }
        }
        let mut results = side_by_side(running).await?.into_iter();
        Ok(traits.iter().map(|traits| Vec::from_iter(results.by_ref().take(traits.lanes)).swap_remove(0)).collect())
    }

    async fn enter(&self, mut frame: Frame<'p>, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let function = frame.function;
        if arguments.len() != function.parameters.len() {
            let message =
                format!("`{}` takes {} arguments, not {}", function.name, function.parameters.len(), arguments.len());
            return Err(Fault::invalid(message));
        }
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            // A window of a larger tensor may come with leading axes of one.
            let seen = argument.as_array().zip(function.array(parameter.value)).and_then(|(array, stated)| {
                let shape =
                    Some(shape::with_rank(&array.shape, stated.rank())).filter(|shape| *shape != array.shape)?;
                reshaped_view(array, &shape)
            });
            let value = converted(&frame, parameter.value, seen.map_or(argument, Value::from));
            frame.set(parameter.value, value);
        }
        let (_, results) = self.block(&mut frame, &function.body).await?;
        self.end_task(&mut frame).await.map(|()| results)
    }

    async fn end_task(&self, frame: &mut Frame<'p>) -> Result<()> {
        for (instruction, values) in std::mem::take(&mut frame.deferred) {
            let mut waiter = Frame { values, instruction: Some(instruction), is_ending: true, ..frame.clone() };
            if let Some(op) = instruction.op() {
                self.operation(&mut waiter, instruction, op).await.map_err(|fault| waiter.site().locate(fault))?;
            }
        }
        frame.slice_holders.retain(|_| frame.context.is_on_core);
        Ok(())
    }

    /// Runs a body once in each context, side by side. The frame goes on with the values of the last.
    async fn fork(&self, frame: &mut Frame<'p>, contexts: Vec<ExecContext>, body: &'p Block) -> Result<Outcome> {
        self.heap.require_room(contexts.len().saturating_mul(size_of_val(&frame.values[..])))?;
        let run_on = |context: ExecContext| -> Running<(Frame<'p>, Outcome)> {
            let mut own = Frame { context, ..frame.clone() };
            Box::pin(async move {
                let outcome = self.block(&mut own, body).await?;
                self.end_task(&mut own).await.map(|()| (own, outcome))
            })
        };
        let Some((last, outcome)) = side_by_side(contexts.into_iter().map(run_on).collect()).await?.pop() else {
            return Ok((Exit::Yield, Vec::new()));
        };
        *frame = last;
        Ok(outcome)
    }

    async fn task_scope(&self, frame: &mut Frame<'p>, task: &Task, body: &'p Block) -> Result<Outcome> {
        let blocks = self.block_count(frame, task.blocks.as_ref(), task.predicate.as_ref())?;
        // A write would have to copy the slices that an earlier task has left behind.
        let may_reuse = self.may_reuse(&frame.context) && frame.slice_holders.is_empty() && blocks != Some(0);
        let code = may_reuse.then(|| self.scope_code(frame.function, body)).flatten();
        let Some(code) = code else { return self.scope_task(frame, task, body, blocks).await };

        let values =
            |frame: &Frame, ids: &[ValueId]| Vec::from_iter(ids.iter().map(|id| frame.values[id.index()].clone()));
        let inputs = values(frame, &code.inputs);
        let run = Box::pin(async {
            self.scope_task(frame, task, body, blocks).await?;
            Ok(values(frame, &code.outputs))
        });
        let outputs = self.once(code.digest, blocks, &inputs, run).await?;
        frame.slice_holders.clear();
        code.outputs.iter().zip(outputs).for_each(|(id, value)| frame.set(*id, value));
        Ok((Exit::Yield, Vec::new()))
    }

    async fn scope_task(
        &self,
        frame: &mut Frame<'p>,
        task: &Task,
        body: &'p Block,
        blocks: Option<i64>,
    ) -> Result<Outcome> {
        let on_core =
            ExecContext { is_on_core: true, share: WHOLE_BLOCK, block_share: WHOLE_BLOCK, ..frame.context.clone() };
        let wait = blocks.is_some_and(|count| count > 1) && self.blocks_wait(body);
        let mut contexts = self.blocks_of_task(&on_core, &task.name_hint, blocks, wait)?.peekable();
        if contexts.peek().is_some_and(|first| first.barriers.is_some()) {
            return self.fork(frame, contexts.collect(), body).await;
        }
        let mut outcome = (Exit::Yield, Vec::new());
        for context in contexts {
            self.spend(1, 0)?;
            frame.context = context;
            outcome = self.block(frame, body).await?;
            self.end_task(frame).await?;
        }
        Ok(outcome)
    }

    async fn lanes_scope(&self, frame: &mut Frame<'p>, is_split: bool, body: &'p Block) -> Result<Outcome> {
        // Where the compiler halves the work itself, one lane here does all of it.
        if is_split && !body.has_shards() {
            if body.ops().any(Op::is_lane_query) {
                return Err(Fault::unsupported("a `pl.split_aiv` that the compiler halves, and that reads its lane,"));
            }
            return self.block(frame, body).await;
        }
        let outer = &frame.context;
        let share = Share { cube: outer.share.cube / 2, vector: outer.share.vector / 2 };
        let group = Some(Rc::new(CoreGroup { lanes: 2, ..CoreGroup::default() }));
        let lanes =
            (0..2).map(|lane| ExecContext { lane, share, is_on_core: true, group: group.clone(), ..outer.clone() });
        self.fork(frame, lanes.collect(), body).await
    }

    pub(super) async fn scope(&self, frame: &mut Frame<'p>, scope: &'p Scope) -> Result<Outcome> {
        let outer = frame.context.clone();
        let outcome = match &scope.kind {
            ScopeKind::Task(task) => self.task_scope(frame, task, &scope.body).await,
            ScopeKind::Lanes(split) => self.lanes_scope(frame, split.is_some(), &scope.body).await,
            ScopeKind::Launch { blocks, predicate } => {
                frame.context.next_blocks = self.block_count(frame, Some(blocks), predicate.as_ref())?;
                self.block(frame, &scope.body).await
            }
            ScopeKind::Rank(device) => {
                frame.context.device = Some(frame.integer(device)?);
                self.block(frame, &scope.body).await
            }
        };
        frame.slice_holders.retain(|_| outer.is_on_core || matches!(scope.kind, ScopeKind::Task(_)));
        frame.context = outer;
        outcome
    }
}
