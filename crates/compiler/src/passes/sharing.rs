//! A loop or a branch hands a tile on as a copy. Where a later write would tell the copy from the original, the kernel is
//! refused.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tilescope_ir::names::in_source;
use tilescope_ir::{Function, Statement, StatementKind, statements_in};

use crate::links::{NameSet, aliases, origins, reversed, spread, views, written};
use crate::refusal::{Result, refuse_at};
use crate::writing::results;

fn written_in_place(statement: &Statement) -> Option<&str> {
    statement.call().filter(|_| statement.targets().is_empty()).and_then(written)
}

/// Each carry or result with a value that it takes, and how many of the statement's own come before it does.
fn handed_on(own: &Statement, length: usize) -> Vec<(&str, &str, usize)> {
    let yielded = own.blocks().into_iter().flat_map(|it| results(it)).map(|it| (&it.0.name[..], it.1, length));
    let carries = if let StatementKind::For(looped) = &own.kind { &looped.carries[..] } else { &[] };
    let all = carries.iter().map(|it| (&it.name[..], &it.initial, 1)).chain(yielded);
    all.filter_map(|(name, value, after)| Some((name, value.as_name()?, after))).collect()
}

/// `local` are the names that become tiles.
pub(super) fn check(function: &Function, local: &NameSet) -> Result<()> {
    let all = Vec::from_iter(function.statements());
    let changed = origins(function, all.iter().copied().filter_map(written_in_place));
    let at_risk = aliases(function, changed.iter().map(String::as_str));
    let stretch = |at: usize| at..at + statements_in(std::slice::from_ref(all[at])).count();
    let loops = Vec::from_iter((0..all.len()).filter(|at| matches!(all[*at].kind, StatementKind::For(_))).map(stretch));
    let bound = all.iter().enumerate().flat_map(|(at, it)| it.names_bound().into_iter().map(move |it| (it, at)));
    let bound = FxHashMap::from_iter(bound);
    for (at, own) in all.iter().enumerate().filter(|it| !it.1.blocks().is_empty()) {
        let is_at_risk = |it: &(&str, &str, usize)| local.contains(it.0) && at_risk.contains(it.0);
        for (name, value, after) in handed_on(own, stretch(at).len()).into_iter().filter(is_at_risk) {
            let is_told = if local.contains(value) {
                let same_bytes = spread([value], views(function).flat_map(|it| [it, reversed(it)]));
                let made = same_bytes.iter().filter_map(|it| bound.get(&it[..])).min();
                // In a loop that the value outlives, the next trip comes later too.
                let repeats = |it: &&Range<usize>| {
                    it.contains(&(at + after - 1))
                        && it.start != at + after - 1
                        && made.is_none_or(|made| !it.contains(made))
                };
                let later = &all[loops.iter().find(repeats).map_or(at + after, |it| it.start)..];
                let family = aliases(function, origins(function, [name]).iter().map(String::as_str));
                later.iter().any(|it| it.names_read().iter().any(|it| same_bytes.contains(*it)))
                    && later.iter().filter_map(|it| written_in_place(it)).any(|it| family.contains(it))
            } else {
                changed.contains(name)
            };
            if is_told {
                let [name, value] = [name, value].map(in_source);
                let remedy = "write each way's own value, or make a copy first, as with `pl.add(value, 0.0)`";
                let cause =
                    format!("`{name}` stands for `{value}` on only some ways through this, and is written in place");
                return refuse_at(own, format!("{cause}; {remedy}"));
            }
        }
    }
    Ok(())
}
