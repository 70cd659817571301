//! Removes what no effect depends on, carries that only feed themselves included.

use tilescope_ir::alias::ValueSet;
use tilescope_ir::{Block, Expr, Function, Instruction, Kind, LoopKind, ValueId};

pub(super) fn remove(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    let mut live = ValueSet::from_iter(body.values.iter().flat_map(Expr::values));
    mark_block(function, &body, &mut live);
    sweep(function, &mut body, &live);
    function.body = body;
}

fn has_effect(function: &Function, instruction: &Instruction) -> bool {
    instruction.call().is_some() || function.effects(instruction).is_some_and(|effects| effects.has_side_effect())
}

/// Gives whether any of it is needed.
fn mark_block(function: &Function, block: &Block, live: &mut ValueSet) -> bool {
    let mut is_needed = false;
    for instruction in block.instructions.iter().rev() {
        is_needed |= mark(function, instruction, live);
    }
    is_needed
}

fn mark_handed_on(targets: &[ValueId], values: &[Expr], live: &mut ValueSet) {
    for (target, value) in targets.iter().zip(values) {
        if live.contains(target) {
            live.extend(value.values());
        }
    }
}

fn mark(function: &Function, instruction: &Instruction, live: &mut ValueSet) -> bool {
    let mut is_needed =
        has_effect(function, instruction) || instruction.results.iter().any(|result| live.contains(result));
    let Kind::Loop(looped) = &instruction.kind else {
        for block in instruction.blocks() {
            mark_handed_on(&instruction.results, &block.values, live);
            is_needed |= mark_block(function, block, live);
        }
        if is_needed {
            live.extend(instruction.uses());
        }
        return is_needed;
    };
    mark_handed_on(&instruction.results, &Vec::from_iter(looped.carries.iter().copied().map(Expr::Value)), live);
    loop {
        let known = live.len();
        mark_handed_on(&looped.carries, &looped.body.values, live);
        is_needed |= mark_block(function, &looped.body, live);
        match &looped.kind {
            _ if !is_needed => {}
            LoopKind::While(condition) => live.extend(condition.values()),
            LoopKind::Counted(range) => {
                live.extend([&range.start, &range.stop, &range.step].into_iter().flat_map(Expr::values))
            }
        }
        if live.len() == known {
            break;
        }
    }
    mark_handed_on(&looped.carries, &looped.initial, live);
    is_needed
}

/// Keeps of a loop's carries, or of a branch's results, those that are wanted.
pub(super) fn retain_handed_on(instruction: &mut Instruction, is_wanted: impl Fn(ValueId) -> bool) {
    fn retain<T>(items: &mut Vec<T>, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        items.retain(|_| is_kept.next() == Some(&true));
    }
    let targets = match &instruction.kind {
        Kind::Loop(looped) => &looped.carries,
        Kind::If(_) => &instruction.results,
        _ => return,
    };
    let is_kept = Vec::from_iter(targets.iter().map(|target| is_wanted(*target)));
    if let Kind::Loop(looped) = &mut instruction.kind {
        retain(&mut looped.carries, &is_kept);
        retain(&mut looped.initial, &is_kept);
    }
    retain(&mut instruction.results, &is_kept);
    instruction.blocks_mut().iter_mut().for_each(|block| retain(&mut block.values, &is_kept));
}

fn sweep(function: &Function, block: &mut Block, live: &ValueSet) {
    block.instructions.retain_mut(|instruction| {
        if instruction.blocks().is_empty() {
            return has_effect(function, instruction) || instruction.results.iter().any(|result| live.contains(result));
        }
        retain_handed_on(instruction, |target| live.contains(&target));
        instruction.blocks_mut().iter_mut().for_each(|inner| sweep(function, inner, live));
        !instruction.results.is_empty() || instruction.blocks().iter().any(|inner| !inner.instructions.is_empty())
    });
}
