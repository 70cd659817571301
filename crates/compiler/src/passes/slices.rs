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

use std::ops::Range;

use tilescope_ir::names::in_source;
use tilescope_ir::operations::Meaning;
use tilescope_ir::{Call, Expression, Function, Statement, StatementKind, statements_in};

use crate::links::{NameSet, changed, families, joins, origins, reversed, spread, viewed, views, written};
use crate::refusal::{Result, refuse_at};
use crate::types::Types;

/// A part of a named tensor. An axis has no range unless its offset and extent are constants.
struct Window<'a> {
    tensor: &'a str,
    axes: Vec<Option<Range<i64>>>,
}

impl<'a> Window<'a> {
    fn new(tensor: &'a str, offset: &[Expression], shape: &[Expression]) -> Option<Window<'a>> {
        let range = |(start, extent): (&Expression, &Expression)| {
            let start = start.constant()?;
            Some(start..start.checked_add(extent.constant()?)?)
        };
        (offset.len() == shape.len()).then(|| Window { tensor, axes: offset.iter().zip(shape).map(range).collect() })
    }

    fn of_slice(call: &'a Call) -> Option<Window<'a>> {
        Window::new(viewed(call)?, call.operand("offset")?.as_items()?, call.operand("shape")?.as_items()?)
    }

    fn of_write(call: &'a Call, types: &Types) -> Option<Window<'a>> {
        let offset = call.operand("offset")?.as_items()?;
        if call.meaning() == Some(Meaning::Write) {
            return Window::new(written(call)?, offset, &vec![Expression::Integer(1); offset.len()]);
        }
        Window::new(written(call)?, offset, &types.shaped(call.operand("source")?)?.shape)
    }

    fn is_apart_from(&self, other: &Window) -> bool {
        let mut ranges = self.axes.iter().zip(&other.axes).filter_map(|(a, b)| a.as_ref().zip(b.as_ref()));
        self.tensor == other.tensor && ranges.any(|(a, b)| a.end <= b.start || b.end <= a.start)
    }
}

fn slice_in(statement: &Statement) -> Option<(&str, &Call)> {
    let call = statement.call().filter(|call| call.meaning() == Some(Meaning::Slice))?;
    Some((&statement.targets().first()?.name, call))
}

/// Whether the call reads the content of one of these names.
fn reads(call: &Call, names: &NameSet) -> bool {
    let is_only_a_view = viewed(call).is_some() && call.meaning() != Some(Meaning::Slice);
    if is_only_a_view || call.meaning() == Some(Meaning::Extent) {
        return false;
    }
    let mentions = call.arguments.iter().filter_map(Expression::as_name).filter(|name| names.contains(*name)).count();
    mentions > usize::from(written(call).is_some_and(|name| names.contains(name)))
}

/// `local` are the names that become tiles.
pub(super) fn check(function: &Function, local: &NameSet) -> Result<()> {
    let all = Vec::from_iter(function.statements());
    let slices = Vec::from_iter(all.iter().copied().filter_map(slice_in));
    let written_through = changed(function);
    let scalar_reads = all.iter().filter_map(|statement| statement.call()).filter(|call| is_scalar_read(call));
    let read_by_element = origins(function, scalar_reads.filter_map(|call| call.operand_name("input")));
    let families = families(function);
    let types = Types::of(function);
    let window_of = |write| {
        let sibling = slices.iter().find(|(name, _)| Some(*name) == written(write));
        sibling.map_or_else(|| Window::of_write(write, &types), |(_, slice)| Window::of_slice(slice))
    };

    for (taken, statement) in all.iter().enumerate() {
        let Some((name, slice)) = slice_in(statement) else { continue };
        if local.contains(name) || !(written_through.contains(name) || read_by_element.contains(name)) {
            continue;
        }
        // A slice of the slice has a content of its own, and is checked in its own turn.
        let other_views = views(function).filter(|(view, _)| slices.iter().all(|(name, _)| name != view));
        let same_content = spread([name], other_views.chain(joins(function)).map(reversed));
        let is_stale_read = |later: &&Statement| {
            let Some(call) = later.call().filter(|call| reads(call, &same_content)) else { return false };
            let leads_to_scalar_read = slice_in(later).is_some_and(|(part, _)| read_by_element.contains(part));
            written_through.contains(name) || is_scalar_read(call) || leads_to_scalar_read
        };
        for (at, write) in all.iter().enumerate().skip(taken).filter_map(|(at, own)| Some((at, own.call()?))) {
            let Some(target) = written(write).filter(|target| families.get(target) == families.get(name)) else {
                continue;
            };
            let is_apart = Window::of_slice(slice).zip(window_of(write)).is_some_and(|(a, b)| a.is_apart_from(&b));
            if is_apart || origins(function, [target]).contains(name) {
                continue;
            }
            if let Some(reader) = all[first_to_follow(&all, taken, at)..].iter().copied().find(is_stale_read) {
                let [name, target] = [name, target].map(in_source);
                let cause = format!("the slice `{name}` is read after a write to `{target}` that may change it");
                let remedy = "take the slice again for the new content, or copy it first, as with `pl.add(slice, 0.0)`";
                return refuse_at(reader, format!("{cause}; {remedy}"));
            }
        }
    }
    Ok(())
}

fn is_scalar_read(call: &Call) -> bool {
    call.meaning() == Some(Meaning::Read)
}

/// The first statement that may run after the write, before the slice is taken again. In a loop, the next trip does.
fn first_to_follow(all: &[&Statement], taken: usize, write: usize) -> usize {
    let holds_write = |&at: &usize| {
        matches!(all[at].kind, StatementKind::For(_) | StatementKind::While { .. })
            && write < at + statements_in(std::slice::from_ref(all[at])).count()
    };
    (taken..write).find(holds_write).unwrap_or(write + 1)
}
