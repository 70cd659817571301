//! How values lead to each other in a function in SSA form, without being computed anew.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{Call, Direction, Expression, Function, Statement, StatementKind};

use crate::types::is_on_tiles;
use crate::writing::results;

pub(crate) type NameSet = FxHashSet<String>;

pub(crate) const OVERLAPPING: &str = "overlapping";

/// The value whose bytes the result lies in.
pub(crate) fn viewed(call: &Call) -> Option<&str> {
    let operation = call.operation()?;
    let is_view = matches!(operation.family, Family::View | Family::Window)
        || (operation.family, operation.meaning) == (Family::Update, Meaning::FillPad)
        || operation.meaning == Meaning::Transpose && !is_on_tiles(call);
    call.operand_name("input").filter(|_| is_view)
}

/// The operand whose elements an operation changes.
pub(crate) fn written(call: &Call) -> Option<&str> {
    match call.meaning()? {
        Meaning::Assemble | Meaning::Store | Meaning::Spread => call.operand_name("target"),
        Meaning::Write => call.operand_name("input"),
        _ => None,
    }
}

/// Each view with the value that it is a view of.
pub(crate) fn views(function: &Function) -> impl Iterator<Item = (&str, &str)> {
    function.statements().filter_map(|it| Some((&it.targets().first()?.name[..], viewed(it.call()?)?)))
}

/// Each carry and each result of a loop or a branch, with a value that it may stand for.
pub(crate) fn joins(function: &Function) -> Vec<(&str, &str)> {
    let mut joins = Vec::new();
    for statement in function.statements() {
        if let StatementKind::For(looped) = &statement.kind {
            for (carry, (result, next)) in looped.carries.iter().zip(results(&looped.body)) {
                joins
                    .extend([&carry.initial, next].into_iter().filter_map(|it| Some((&carry.name[..], it.as_name()?))));
                joins.extend([(&result.name[..], &carry.name[..]), (&carry.name, &result.name)]);
            }
        } else {
            let yielded = statement.blocks().into_iter().flat_map(|it| results(it));
            joins.extend(yielded.filter_map(|(result, value)| Some((&result.name[..], value.as_name()?))));
        }
    }
    joins
}

/// The seeds, and all that the links lead to from them.
pub(crate) fn spread<'a>(
    seeds: impl IntoIterator<Item = &'a str>,
    links: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> NameSet {
    let mut next = FxHashMap::<_, Vec<_>>::default();
    links.into_iter().for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut reached, mut waiting) = (NameSet::default(), Vec::from_iter(seeds));
    while let Some(name) = waiting.pop() {
        waiting.extend(next.remove(name).unwrap_or_default());
        reached.insert(name.into());
    }
    reached
}

pub(crate) fn reversed<T>((from, to): (T, T)) -> (T, T) {
    (to, from)
}

/// These names, and those whose bytes they may lie in.
pub(crate) fn origins<'a>(function: &'a Function, names: impl IntoIterator<Item = &'a str>) -> NameSet {
    spread(names, views(function).chain(joins(function)))
}

/// These names, and those that may lie in their bytes.
pub(crate) fn aliases<'a>(function: &'a Function, names: impl IntoIterator<Item = &'a str>) -> NameSet {
    spread(names, views(function).chain(joins(function)).map(reversed))
}

/// The names that are written through, and those whose bytes they may lie in.
pub(crate) fn changed(function: &Function) -> NameSet {
    origins(function, function.statements().filter_map(Statement::call).filter_map(written))
}

/// The parameters that may lie in each other's bytes.
pub(crate) fn overlapping(function: &Function) -> impl Iterator<Item = &str> {
    function.attribute(OVERLAPPING).and_then(Expression::as_items).into_iter().flatten().filter_map(Expression::as_text)
}

/// The names whose content a write may change.
pub(crate) fn unsteady(function: &Function) -> NameSet {
    aliases(function, changed(function).iter().map(String::as_str).chain(overlapping(function)))
}

/// For each name that may share bytes with another, one name that stands for all of them.
pub(crate) fn families(function: &Function) -> FxHashMap<&str, &str> {
    let given = overlapping(function).zip(overlapping(function).skip(1));
    let (mut next, mut heads) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
    for (from, to) in views(function).chain(joins(function)).chain(given).flat_map(|it| [it, reversed(it)]) {
        next.entry(from).or_default().push(to);
    }
    for head in Vec::from_iter(next.keys().copied()) {
        let mut waiting = vec![head];
        while let Some(name) = waiting.pop() {
            heads.entry(name).or_insert(head);
            waiting.extend(next.remove(name).unwrap_or_default());
        }
    }
    heads
}

/// Makes an output of each input that the function writes.
pub(crate) fn derive_directions(function: &mut Function) {
    let calls = function.statements().filter_map(Statement::call).filter(|it| viewed(it).is_none());
    let read = calls.flat_map(|call| {
        let is_added_to = call.operand("atomic").is_some();
        call.arguments.iter().filter_map(|it| it.as_name()).filter(move |it| is_added_to || Some(*it) != written(call))
    });
    let (read, changed) = (origins(function, read), changed(function));
    for parameter in
        function.parameters.iter_mut().filter(|it| it.direction == Direction::In && changed.contains(&it.name))
    {
        parameter.direction = if read.contains(&parameter.name) { Direction::InOut } else { Direction::Out };
    }
}
