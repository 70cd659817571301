//! On a core, a tensor's slice keeps the content that it was taken with, because it becomes a load. A slice that is
//! written through, or read one element at a time, stays a view instead, and would show later writes to its tensor:
//!
//! ```text
//! top = y[0:8, :]
//! top[0:1, :] = x[0:1, :]
//! y[:] = pl.neg(x)
//! z[0:8, :] = top     # a view would give the negated rows
//! ```
//!
//! Such a kernel is refused.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, Graph, ValueSet, joins, reversed, views};
use tilescope_ir::ops::{Access, Op, Slice, Window};
use tilescope_ir::{Expr, Function, Instruction, Kind, ValueId};
use tilescope_syntax::names::in_source;

use crate::refusal::{Result, refuse_at};

fn slice_in(instruction: &Instruction) -> Option<(ValueId, &Slice)> {
    if let Op::Slice(slice) = instruction.op()? { Some((instruction.result()?, slice)) } else { None }
}

fn scalar_read_of(instruction: &Instruction) -> Option<ValueId> {
    if let Op::Read(read) = instruction.op()? { Some(read.input) } else { None }
}

/// Whether constants show that the write misses the slice. It may go through another slice of the same tensor.
fn misses(write: &Access, slice: &Slice, slices: &FxHashMap<ValueId, &Slice>) -> bool {
    let (tensor, offset, shape) = match (slices.get(&write.value), &write.window) {
        (Some(sibling), _) => (sibling.input, &sibling.offset, &sibling.shape),
        (None, Some(Window { offset, shape })) => (write.value, offset, shape),
        (None, None) => return false,
    };
    let ends_before =
        |start: &Expr, extent: &Expr, other: &Expr| (other.clone() + 1).exceeds(&(start.clone() + extent.clone()));
    let mut axes = offset.iter().zip(shape).zip(slice.offset.iter().zip(&slice.shape));
    tensor == slice.input
        && axes.any(|((start, extent), (own_start, own_extent))| {
            ends_before(start, extent, own_start) || ends_before(own_start, own_extent, start)
        })
}

/// The first instruction that may run after the write, before the slice is taken again. In a loop, the next trip does.
fn first_to_follow(all: &[&Instruction], taken: usize, write: usize) -> usize {
    let holds_write = |position: &usize| {
        matches!(all[*position].kind, Kind::Loop(_)) && write < position + all[*position].walk().count()
    };
    (taken..write).find(holds_write).unwrap_or(write + 1)
}

/// `local` are the values that become tiles.
pub(super) fn check(function: &Function, local: &ValueSet) -> Result<()> {
    let all = Vec::from_iter(function.body.walk());
    let effects = Vec::from_iter(all.iter().map(|instruction| function.effects(instruction).unwrap_or_default()));
    let slices = FxHashMap::from_iter(all.iter().copied().filter_map(slice_in));
    let aliases = Aliases::of(function);
    let written_through = aliases.written();
    let read_by_element = aliases.origins(all.iter().copied().filter_map(scalar_read_of));
    // A slice of the slice has a content of its own, and is checked in its own turn.
    let other_views = views(function).into_iter().filter(|(view, _)| !slices.contains_key(view));
    let same_content: Graph = other_views.chain(joins(function)).map(reversed).collect();

    for (taken, instruction) in all.iter().enumerate() {
        let Some((view, slice)) = slice_in(instruction) else { continue };
        if local.contains(&view) || !(written_through.contains(&view) || read_by_element.contains(&view)) {
            continue;
        }
        let (content, class) = (same_content.reachable([view]), aliases.class_of(view));
        let is_stale_read = |position: &usize| match slice_in(all[*position]) {
            Some((part, of)) => {
                content.contains(&of.input) && (written_through.contains(&view) || read_by_element.contains(&part))
            }
            None => {
                effects[*position].read().any(|value| content.contains(&value))
                    && (written_through.contains(&view) || scalar_read_of(all[*position]).is_some())
            }
        };
        for (position, effects) in effects.iter().enumerate().skip(taken) {
            for write in effects.accesses.iter().filter(|access| access.changes() && class.contains(&access.value)) {
                if misses(write, slice, &slices) || aliases.origins([write.value]).contains(&view) {
                    continue;
                }
                if let Some(reader) = (first_to_follow(&all, taken, position)..all.len()).find(is_stale_read) {
                    let [name, target] = [view, write.value].map(|value| in_source(function.name_of(value)));
                    let cause = format!("the slice `{name}` is read after a write to `{target}` that may change it");
                    let remedy =
                        "take the slice again for the new content, or copy it first, as with `pl.add(slice, 0.0)`";
                    return refuse_at(all[reader], format!("{cause}; {remedy}"));
                }
            }
        }
    }
    Ok(())
}
