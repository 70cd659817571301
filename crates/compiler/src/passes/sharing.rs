//! A loop or a branch hands a tile on as a copy. Where a later write would tell the copy from the original, the kernel is
//! refused.

use std::ops::Range;

use tilescope_ir::alias::{Aliases, Graph, ValueSet, reversed, views};
use tilescope_ir::{Function, Instruction, Kind, ValueId};
use tilescope_syntax::names::in_source;

use crate::refusal::{Result, refuse_at};

/// A carry or a result, with a value that it takes.
struct Handover {
    target: ValueId,
    value: ValueId,
    is_initial: bool,
}

fn handovers(instruction: &Instruction) -> Vec<Handover> {
    let mut sources =
        Vec::from_iter(instruction.blocks().iter().map(|block| (&instruction.results, &block.values, false)));
    if let Kind::Loop(looped) = &instruction.kind {
        sources.push((&looped.carries, &looped.initial, true));
    }
    let mut all = Vec::new();
    for (targets, values, is_initial) in sources {
        for (&target, value) in targets.iter().zip(values) {
            all.extend(value.as_value().map(|value| Handover { target, value, is_initial }));
        }
    }
    all
}

/// `local` are the values that become tiles.
pub(super) fn check(function: &Function, local: &ValueSet) -> Result<()> {
    let aliases = Aliases::of(function);
    let written = aliases.written();
    let at_risk = aliases.derived(written.iter().copied());
    let same_bytes: Graph = views(function).into_iter().flat_map(|edge| [edge, reversed(edge)]).collect();
    let all = Vec::from_iter(function.body.walk());
    let extent_of = |position: usize| position..position + all[position].walk().count();
    let loops =
        Vec::from_iter((0..all.len()).filter(|position| matches!(all[*position].kind, Kind::Loop(_))).map(extent_of));

    let can_be_told_apart = |position: usize, handover: &Handover| {
        if !local.contains(&handover.value) {
            return written.contains(&handover.target);
        }
        let original = same_bytes.reachable([handover.value]);
        let made =
            all.iter().position(|instruction| instruction.definitions().iter().any(|value| original.contains(value)));
        let last_before = if handover.is_initial { position } else { extent_of(position).end - 1 };
        // In a loop that the value outlives, the next trip comes later too.
        let repeats = |looped: &&Range<usize>| {
            looped.contains(&last_before)
                && looped.start != last_before
                && made.is_none_or(|made| !looped.contains(&made))
        };
        let later = &all[loops.iter().find(repeats).map_or(last_before + 1, |looped| looped.start)..];

        let class = aliases.class_of(handover.target);
        let reads_original = |instruction: &&Instruction| {
            let handed_on = handovers(instruction).into_iter().map(|handover| handover.value);
            instruction.uses().into_iter().chain(handed_on).any(|value| original.contains(&value))
        };
        let writes_class = |instruction: &&Instruction| {
            function.effects(instruction).is_some_and(|effects| effects.written().any(|value| class.contains(&value)))
        };
        later.iter().any(reads_original) && later.iter().any(writes_class)
    };

    for (position, instruction) in all.iter().enumerate() {
        for handover in handovers(instruction) {
            if local.contains(&handover.target)
                && at_risk.contains(&handover.target)
                && can_be_told_apart(position, &handover)
            {
                let [name, value] = [handover.target, handover.value].map(|value| in_source(function.name_of(value)));
                let cause =
                    format!("`{name}` stands for `{value}` on only some ways through this, and is written in place");
                let remedy = "write each way's own value, or make a copy first, as with `pl.add(value, 0.0)`";
                return refuse_at(instruction, format!("{cause}; {remedy}"));
            }
        }
    }
    Ok(())
}
