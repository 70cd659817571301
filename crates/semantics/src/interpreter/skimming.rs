//! Follows only the code that submits tasks. No task runs, so nothing that one computes is known.

use tilescope_ir::ops::Value;
use tilescope_ir::{Cause, Exit, Expr, Fault, FunctionKind, Instruction, Kind, LoopKind, Scope, ScopeKind};

use super::control::Outcome;
use super::state::{Frame, Interpreter};
use super::watcher::Watcher;
use crate::Result;

/// A tensor keeps its shape, whatever way the program takes.
fn if_array(value: Value) -> Value {
    if value.as_array().is_some() { value } else { Value::Unknown }
}

impl<'p> Interpreter<'p, '_> {
    pub(super) fn tell_skimmer(&self, tell: impl FnOnce(&mut dyn Watcher<'p>)) {
        if self.is_skimming {
            tell(&mut **self.watcher.borrow_mut());
        }
    }

    pub(super) fn submits_task(&self, instruction: &Instruction) -> bool {
        match &instruction.kind {
            Kind::Call(call) => {
                self.callee(call).is_ok_and(|callee| callee.kind.is_on_core() || callee.kind == FunctionKind::Spmd)
            }
            Kind::Scope(scope) => matches!(scope.kind, ScopeKind::Task(_)),
            _ => false,
        }
    }

    /// Gives the task's results, as far as they are its own arguments.
    pub(super) fn skim_task(&self, frame: &mut Frame<'p>, instruction: &'p Instruction) -> Vec<Value> {
        let mut results = vec![Value::Unknown; instruction.results.len()];
        let blocks = match &instruction.kind {
            Kind::Call(call) => {
                for (result, position) in results.iter_mut().zip(&call.returned) {
                    let argument = position.and_then(|position| frame.hand_on(call.arguments.get(position)?).ok());
                    *result = argument.unwrap_or(Value::Unknown);
                }
                call.blocks.as_ref()
            }
            Kind::Scope(Scope { kind: ScopeKind::Task(task), .. }) => task.blocks.as_ref(),
            _ => None,
        };
        let blocks = self.block_count(frame, blocks, None).ok().map(|count| count.unwrap_or(1));
        self.watcher.borrow_mut().submit(frame.site(), blocks);
        results
    }

    pub(super) fn may_guess(&self, instruction: &Instruction, fault: &Fault) -> bool {
        self.is_skimming && fault.cause != Cause::Limit && !instruction.blocks().is_empty()
    }

    /// Runs one trip of a loop whose length is not known, or both arms of a branch whose condition is not.
    pub(super) async fn guess(&self, frame: &mut Frame<'p>, instruction: &'p Instruction) -> Result<Option<Outcome>> {
        self.watcher.borrow_mut().guess();
        let mut results = Vec::new();
        if let Kind::Loop(looped) = &instruction.kind {
            let first_value = |initial: &Expr| frame.hand_on(initial).map_or(Value::Unknown, if_array);
            results = looped.initial.iter().map(first_value).collect();
            for (carry, value) in looped.carries.iter().zip(&results) {
                frame.set(*carry, value.clone());
            }
            if let LoopKind::Counted(range) = &looped.kind {
                frame.set(range.counter, Value::Unknown);
            }
        }
        for block in instruction.blocks() {
            let (exit, values) = self.block(frame, block).await?;
            if exit == Exit::Yield {
                results = values.into_iter().map(if_array).collect();
            }
        }
        results.resize(instruction.results.len(), Value::Unknown);
        self.bind(frame, instruction, results);
        Ok(None)
    }
}
