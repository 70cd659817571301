//! Removes `break`, `continue` and early `return`. What follows an `if` with an exit moves into its arms:
//!
//! ```text
//! if done:            if done:
//!     break      →        stop = yield(True)
//! work()              else:
//!                         work()
//!                         stop = yield(False)
//! ```
//!
//! An exit that leads out of a loop or a scope sets a flag, and is taken afterwards.

use tilescope_ir::{
    Block, Exit, Expr, Function, If, Instruction, Kind, Loop, LoopKind, ScalarOp, ScalarUnary, Type, ValueId,
};
use tilescope_model::Platform;

use super::builder::{IrBuilder, ValueMap};
use crate::refusal::Result;

/// What a way through a block yields, in place of its exit.
type Replace<'a> = &'a dyn Fn(Exit, Vec<Expr>) -> Vec<Expr>;

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let mut body = std::mem::take(&mut function.body);
    let builder = &mut IrBuilder::new(function, platform);
    lift_from_all(builder, &mut body)?;

    let like = placeholders(builder, "ret", body.longest_return());
    sink(builder, &mut body, &like, &|_, mut values| {
        values.resize(like.len(), Expr::Unset);
        values
    })?;
    body.exit = Exit::Return;
    function.body = body;
    Ok(())
}

fn has_exit(instruction: &Instruction) -> bool {
    instruction.blocks().iter().flat_map(Block::all_blocks).any(|block| block.exit != Exit::Yield)
}

fn placeholders(builder: &mut IrBuilder, name: &str, values: &[Expr]) -> Vec<ValueId> {
    let mut placeholders = Vec::new();
    for value in values {
        let ty = builder.function.expr_type(value);
        placeholders.push(builder.function.add_value(name, ty));
    }
    placeholders
}

/// Makes the block yield values like `like` on every way through it. Only `if`s lie between it and its exits.
fn sink(builder: &mut IrBuilder, block: &mut Block, like: &[ValueId], replace: Replace) -> Result<()> {
    let Some(position) = block.instructions.iter().position(has_exit) else {
        block.values = replace(std::mem::take(&mut block.exit), std::mem::take(&mut block.values));
        return Ok(());
    };
    let following = block.instructions.split_off(position + 1);
    let rest = Block::new(
        following,
        std::mem::take(&mut block.exit),
        std::mem::take(&mut block.values),
        block.exit_span.clone(),
    );
    let branch = &mut block.instructions[position];
    let old_results = std::mem::take(&mut branch.results);
    let span = branch.span.clone();
    for arm in branch.blocks_mut() {
        if arm.exit == Exit::Yield {
            let mut map = ValueMap::from_iter(old_results.iter().copied().zip(std::mem::take(&mut arm.values)));
            let mut copy = builder.copy(None, &rest, &mut map).map_err(|refusal| refusal.at(&span))?;
            copy.instructions.splice(0..0, std::mem::take(&mut arm.instructions));
            *arm = copy;
        }
        sink(builder, arm, like, replace)?;
    }
    branch.results = like.iter().map(|value| builder.copy_value(None, *value)).collect();
    block.values = branch.results.iter().copied().map(Expr::Value).collect();
    Ok(())
}

/// An exit that is taken after the loop or the scope that it stood in.
struct LaterExit {
    exit: Exit,
    /// Whether it is taken, and then what it hands on.
    slots: Vec<ValueId>,
}

impl LaterExit {
    fn all_in(builder: &mut IrBuilder, body: &Block, wanted: &[Exit]) -> Vec<LaterExit> {
        let mut all = Vec::new();
        for &exit in wanted {
            if let Some(block) = body.all_blocks().find(|block| block.exit == exit) {
                let mut slots = vec![builder.function.add_value("left", Type::BOOL)];
                slots.extend(placeholders(builder, "ret", &block.values));
                all.push(LaterExit { exit, slots });
            }
        }
        all
    }

    /// Its slots, on a way that ends with `exit`.
    fn values(&self, exit: Exit, given: &[Expr]) -> Vec<Expr> {
        let mut values = vec![Expr::Bool(exit == self.exit)];
        if exit == self.exit {
            values.extend_from_slice(given);
        }
        values.resize(self.slots.len(), Expr::Unset);
        values
    }

    fn taken(self, after: &Instruction) -> Instruction {
        let values = self.slots[1..].iter().copied().map(Expr::Value).collect();
        let arms = [Block::new(Vec::new(), self.exit, values, after.span.clone()), Block::default()];
        Instruction::new(Kind::If(If { condition: self.slots[0].into(), arms }), Vec::new(), after.span.clone())
    }
}

/// Leaves no exit in any loop or scope.
fn lift_from_all(builder: &mut IrBuilder, block: &mut Block) -> Result<()> {
    for mut instruction in std::mem::take(&mut block.instructions) {
        for inner in instruction.blocks_mut() {
            lift_from_all(builder, inner)?;
        }
        builder.span = instruction.span.clone();
        let leaves = has_exit(&instruction);
        let later = match &mut instruction.kind {
            Kind::Loop(looped) if leaves => lift_from_loop(builder, looped, &mut instruction.results)?,
            Kind::Scope(scope) if leaves => lift_from_scope(builder, &mut scope.body)?,
            _ => Vec::new(),
        };
        let taken = Vec::from_iter(later.into_iter().map(|exit| exit.taken(&instruction)));
        block.instructions.push(instruction);
        block.instructions.extend(taken);
    }
    Ok(())
}

fn lift_from_loop(builder: &mut IrBuilder, looped: &mut Loop, results: &mut Vec<ValueId>) -> Result<Vec<LaterExit>> {
    if !looped.body.all_blocks().any(|block| matches!(block.exit, Exit::Break | Exit::Return)) {
        sink(builder, &mut looped.body, &looped.carries, &|_, values| values)?;
        return Ok(Vec::new());
    }
    let later = LaterExit::all_in(builder, &looped.body, &[Exit::Return]);
    let unchanged = Vec::from_iter(looped.carries.iter().copied().map(Expr::Value));
    let stop = builder.function.add_value("stop", Type::BOOL);
    looped.carries.push(stop);
    looped.initial.push(Expr::Bool(false));
    results.push(builder.copy_value(None, stop));
    for exit in &later {
        looped.carries.extend(exit.slots.iter().map(|slot| builder.copy_value(None, *slot)));
        looped.initial.extend(exit.values(Exit::Yield, &[]));
        results.extend(&exit.slots);
    }
    sink(builder, &mut looped.body, &looped.carries, &|exit, given| {
        let mut values = if exit == Exit::Return { unchanged.clone() } else { given.clone() };
        values.push(Expr::Bool(matches!(exit, Exit::Break | Exit::Return)));
        values.extend(later.iter().flat_map(|later| later.values(exit, &given)));
        values
    })?;

    let goes_on = Expr::unary(ScalarUnary::Not, stop.into());
    if let LoopKind::While(condition) = &mut looped.kind {
        *condition = Expr::binary(ScalarOp::And, goes_on, condition.clone());
        return Ok(later);
    }
    let next = Vec::from_iter(looped.carries.iter().map(|carry| builder.copy_value(None, *carry)));
    let idle = Block::new(
        Vec::new(),
        Exit::Yield,
        looped.carries.iter().copied().map(Expr::Value).collect(),
        builder.span.clone(),
    );
    let outer = builder.enter();
    builder.add(Kind::If(If { condition: goes_on, arms: [std::mem::take(&mut looped.body), idle] }), next.clone());
    looped.body = builder.leave(outer, next.into_iter().map(Expr::Value).collect());
    Ok(later)
}

/// The values of a scope that code after it can see.
fn visible_after(body: &Block, visible: &mut Vec<ValueId>) {
    for instruction in &body.instructions {
        visible.extend(&instruction.results);
        if let Kind::Scope(scope) = &instruction.kind {
            visible_after(&scope.body, visible);
        }
    }
}

/// What the scope defines after its first exit moves into an arm, and so becomes a result of that `if`.
fn lift_from_scope(builder: &mut IrBuilder, body: &mut Block) -> Result<Vec<LaterExit>> {
    let later = LaterExit::all_in(builder, body, &[Exit::Break, Exit::Continue, Exit::Return]);
    let first = body.instructions.iter().position(has_exit).unwrap_or(0);
    let mut tail = Block { instructions: body.instructions.split_off(first), ..Block::default() };
    let mut results = Vec::new();
    visible_after(&tail, &mut results);
    tail.values = results.iter().copied().map(Expr::Value).collect();
    let visible = results.len();
    results.extend(later.iter().flat_map(|exit| &exit.slots));

    let mut tail = builder.copy(None, &tail, &mut ValueMap::default())?;
    sink(builder, &mut tail, &results, &|exit, given| {
        let mut values = if exit == Exit::Yield { given.clone() } else { vec![Expr::Unset; visible] };
        values.extend(later.iter().flat_map(|later| later.values(exit, &given)));
        values
    })?;
    tail.instructions[0].results = results;
    body.instructions.extend(tail.instructions);
    Ok(later)
}
