//! Removes `break`, `continue` and early `return`. What follows an `if` with an exit moves into its arms:
//!
//! ```text
//! if done:            if done:
//!     break      →        stop = True
//! work()              else:
//!                         work()
//! ```

use tilescope_ir::{BinaryOperator, Block, Expression, Function, Statement, StatementKind, UnaryOperator};

use crate::refusal::{Result, refuse_at};
use crate::writing::{Names, assignment, assignments, binary, name, statement, target};

type Replace<'a> = &'a mut dyn FnMut(&mut Names, &Statement) -> Vec<StatementKind>;

pub(super) fn run(function: &mut Function) -> Result<()> {
    let names = &mut Names::of(function);
    lift_from_all(&mut function.body, names)?;
    let returns = Vec::from_iter(function.statements().filter(|it| is_exit(it)).cloned());
    let (Some(first), false) = (returns.first(), returns.len() == 1 && function.body.last().is_some_and(is_exit))
    else {
        return Ok(());
    };
    let StatementKind::Return(values) = &first.kind else { return refuse_at(first, "this is not within a loop") };
    let results = Vec::from_iter(values.iter().map(|_| names.version("ret", "tmp")));
    cut(&mut function.body, names, &mut |_, exit| {
        let values = exit.expressions().into_iter().cloned().collect();
        vec![assignments(results.iter().map(|it| target(it)).collect(), values)]
    })?;
    function.body.push(statement(StatementKind::Return(results.iter().map(|it| name(it)).collect()), &first.source));
    Ok(())
}

fn is_exit(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Break | StatementKind::Continue | StatementKind::Return(_))
}

fn has_exit(block: &[Statement]) -> bool {
    tilescope_ir::statements_in(block).any(is_exit)
}

/// Replaces each exit, and lets nothing after it run. Only `if`s lie between the block and its exits.
fn cut(block: &mut Block, names: &mut Names, replace: Replace) -> Result<()> {
    let Some(at) = block.iter().position(|it| has_exit(std::slice::from_ref(it))) else { return Ok(()) };
    let rest = block.split_off(at + 1);
    if let Some(exit) = block.pop_if(|it| is_exit(it)) {
        block.extend(replace(names, &exit).into_iter().map(|it| statement(it, &exit.source)));
        return Ok(());
    }
    block[at].blocks_mut().into_iter().try_for_each(|arm| {
        arm.extend(names.copy(&rest)?);
        cut(arm, names, replace)
    })
}

fn set(flag: &str, to: bool) -> StatementKind {
    assignment(flag, Expression::Boolean(to))
}

/// Leaves no exit in any loop or scope. One that leads further out sets a flag, and is taken afterwards.
fn lift_from_all(block: &mut Block, names: &mut Names) -> Result<()> {
    for mut own in std::mem::take(block) {
        own.blocks_mut().into_iter().try_for_each(|it| lift_from_all(it, names))?;
        let (source, mut later) = (own.source.clone(), Vec::new());
        let is_loop = matches!(own.kind, StatementKind::For(_) | StatementKind::While { .. });
        let (mut stop, mut last) = (None, None);
        if let [body] = &mut own.blocks_mut()[..] {
            last = body.pop_if(|it| !is_loop && is_exit(it));
            cut(body, names, &mut |names, exit| {
                let stops = is_loop && exit.kind != StatementKind::Continue;
                let stop = stops.then(|| stop.get_or_insert_with(|| names.version("stop", "tmp")).clone());
                let goes_on = !is_loop || matches!(exit.kind, StatementKind::Return(_));
                let taken = goes_on.then(|| names.version("left", "tmp"));
                later.extend(taken.clone().map(|flag| (flag, exit.clone())));
                stop.iter().chain(&taken).map(|it| set(it, true)).collect()
            })?;
        }
        block.extend(stop.iter().chain(later.iter().map(|it| &it.0)).map(|it| statement(set(it, false), &source)));
        let goes_on = stop.map(|it| Expression::Unary(UnaryOperator::Not, name(&it).into()));
        let guarded =
            |condition, then| statement(StatementKind::If { condition, then, otherwise: Vec::new() }, &source);
        match (&mut own.kind, goes_on) {
            (StatementKind::For(looped), Some(goes_on)) => {
                looped.body = vec![guarded(goes_on, std::mem::take(&mut looped.body))];
            }
            (StatementKind::While { condition, .. }, Some(goes_on)) => {
                let holds = binary(BinaryOperator::NotEqual, condition.clone(), Expression::Integer(0));
                *condition = binary(BinaryOperator::And, goes_on, holds);
            }
            _ => {}
        }
        block.push(own);
        block.extend(later.into_iter().map(|(flag, exit)| guarded(name(&flag), vec![exit])).chain(last));
    }
    Ok(())
}
