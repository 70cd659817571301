//! Gives one of PyPTO's last snapshots the form that C is written for, and leaves its memory plan as it is.

use tilescope_ir::ops::Op;
use tilescope_ir::{Call, Exit, Function, FunctionKind, Kind, Program, Type};
use tilescope_model::Platform;

use super::{dead_code, exits};
use crate::refusal::{Refusal, Result};

pub(crate) fn adapt(program: &mut Program, entry: &str, platform: Platform) -> Result<()> {
    skip_spmd_functions(program, entry);
    for function in &mut program.functions {
        // PyPTO takes a task's scalar results even if nothing reads them.
        if !function.kind.is_on_core() {
            dead_code::remove(function);
            refuse_scalars_from_tasks(function)?;
        }
        // Removing a jump could make new carries, for which the plan has no room.
        let has = |exit: Exit| function.body.all_blocks().skip(1).any(|block| block.exit == exit);
        if has(Exit::Return) && !has(Exit::Break) && !has(Exit::Continue) {
            exits::run(function, platform)?;
        }
    }
    Ok(())
}

fn refuse_scalars_from_tasks(function: &Function) -> Result<()> {
    let uses = function.body.count_uses();
    for instruction in function.body.walk() {
        let Some(call) = instruction.call() else { continue };
        for (result, argument) in instruction.results.iter().zip(&call.returned) {
            if argument.is_none() && uses.contains_key(result) && matches!(function.ty(*result), Type::Scalar(_)) {
                let reason = "no C is written for a task that returns a scalar; compile the first snapshot";
                return Err(Refusal::new(reason).at(&instruction.span));
            }
        }
    }
    Ok(())
}

/// PyPTO starts the blocks of a `pl.spmd` through a function that only calls the kernel. Its callers now call that kernel.
fn skip_spmd_functions(program: &mut Program, entry: &str) {
    let wrappers = Vec::from_iter(program.functions.iter().filter(|own| own.kind == FunctionKind::Spmd).cloned());
    for function in &mut program.functions {
        function.body.walk_mut(&mut |instruction| {
            if let Kind::Call(call) = &mut instruction.kind
                && let Some(wrapper) = wrappers.iter().find(|wrapper| wrapper.name == call.callee)
                && let Some(direct) = direct_call(call, wrapper)
            {
                *call = direct;
            }
        });
    }
    program.keep_reached_from(entry);
}

/// `None` if the wrapper does more than pass its parameters on, and name the results.
fn direct_call(outer: &Call, wrapper: &Function) -> Option<Call> {
    let (first, rest) = wrapper.body.instructions.split_first()?;
    if !rest.iter().all(|naming| matches!(naming.op(), Some(Op::Let(_) | Op::Alias(_)))) {
        return None;
    }
    let inner = first.call().filter(|inner| inner.blocks.is_none() && inner.predicate.is_none())?;
    let mut positions = Vec::new();
    for argument in &inner.arguments {
        positions.push(wrapper.parameter_position(argument.as_value()?)?);
    }
    let arguments = positions.iter().map(|&at| outer.arguments.get(at).cloned()).collect::<Option<_>>()?;
    let returned = outer.returned.iter().map(|&old| positions.iter().position(|&at| Some(at) == old)).collect();
    Some(Call { callee: inner.callee.clone(), arguments, returned, ..outer.clone() })
}
