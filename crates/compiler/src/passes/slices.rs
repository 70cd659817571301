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
//! This finds such slices, and [`super::shadows`] gives each a copy.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, Graph, ValueSet, joins, reversed, views};
use tilescope_ir::ops::{Access, Op, Slice, Window};
use tilescope_ir::{Expr, Function, Instruction, ValueId};
use tilescope_syntax::names::in_source;

use super::sequence::Sequence;
use crate::refusal::{Result, refuse_at};

pub(super) const REMEDY: &str =
    "take the slice again for the new content, or copy it first, as with `pl.add(slice, 0.0)`";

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

/// `local` are the values that become tiles.
pub(super) fn find_stale(function: &Function, local: &ValueSet) -> Result<ValueSet> {
    let all = Sequence::of(function);
    let slices = FxHashMap::from_iter(all.instructions.iter().copied().filter_map(slice_in));
    let aliases = Aliases::of(function);
    let written_through = aliases.written();
    let read_by_element = aliases.origins(all.instructions.iter().copied().filter_map(scalar_read_of));
    // A slice of the slice has a content of its own, and is checked in its own turn.
    let other_views = views(function).into_iter().filter(|(view, _)| !slices.contains_key(view));
    let same_content: Graph = other_views.chain(joins(function)).map(reversed).collect();

    let mut stale = ValueSet::default();
    for (taken, instruction) in all.instructions.iter().enumerate() {
        let Some((view, slice)) = slice_in(instruction) else { continue };
        if local.contains(&view) || !(written_through.contains(&view) || read_by_element.contains(&view)) {
            continue;
        }
        let (content, class) = (same_content.reachable([view]), aliases.class_of(view));
        let within = aliases.derived([view]);
        let parts = &within - &content;
        let is_stale_read = |position: &usize| match slice_in(all.instructions[*position]) {
            Some((part, of)) => {
                content.contains(&of.input) && (written_through.contains(&view) || read_by_element.contains(&part))
            }
            None if written_through.contains(&view) && all.instructions[*position].op().is_none() => {
                all.uses(*position, &content)
            }
            None => {
                all.effects[*position].read().any(|value| content.contains(&value))
                    && (written_through.contains(&view) || scalar_read_of(all.instructions[*position]).is_some())
            }
        };
        for position in taken..all.positions().end {
            let is_foreign = |access: &&Access| {
                let is_by_other_name = class.contains(&access.value) && !within.contains(&access.value);
                access.changes() && is_by_other_name && !misses(access, slice, &slices)
            };
            let Some(write) = all.effects[position].accesses.iter().find(is_foreign) else { continue };
            let Some(reader) = all.after(position, taken).find(is_stale_read) else { continue };
            stale.insert(view);

            // A store leaves the slice a view. And a part that the write has missed stays one, apart from the slice.
            let is_store = matches!(all.instructions[position].op(), Some(Op::Store(_)));
            let mut through_parts = all.after(position, taken).filter(|later| all.writes(*later, &parts));
            let after_part = through_parts.find_map(|later| all.after(later, taken).find(is_stale_read));
            if let Some(reader) = after_part.or(is_store.then_some(reader)) {
                let [name, target] = [view, write.value].map(|value| in_source(function.name_of(value)));
                let cause = format!("the slice `{name}` is read after a write to `{target}` that may change it");
                return refuse_at(all.instructions[reader], format!("{cause}; {REMEDY}"));
            }
        }
    }
    Ok(stale)
}
