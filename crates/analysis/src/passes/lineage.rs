//! Finds a function in a stage in which it has not been outlined yet, or has been split.

use std::ops::Range;

use tilescope_ir::names::without_number;
use tilescope_model::outline::{FunctionSpan, end_of_block};
use tilescope_model::{Language, Stage, StageKind};

/// What compilers append to the names of a function's parts.
const PARTS: [&str; 4] = ["_aic", "_aiv", "_spmd", "_kernel"];

pub(super) fn in_stage(function: &str, stage: &Stage, lines: &[&str], language: Language) -> Vec<Range<usize>> {
    let found = ranges(function, lines, language);
    // A loop's dump, a diff or a generated file may name the function nowhere but in its title.
    let is_unit = stage.unit.as_ref().is_some_and(|unit| {
        unit.trim_matches(['(', ')']) == function
            || unit.strip_suffix(function).is_some_and(|it| it.ends_with(" in function "))
    });
    let is_whole = (found.is_empty() && is_unit) || stage.kind == StageKind::Source;
    if is_whole { std::iter::once(0..lines.len()).collect() } else { found }
}

pub(super) fn ranges(function: &str, lines: &[&str], language: Language) -> Vec<Range<usize>> {
    let functions = language.functions(lines);
    let is_part = |name: &str| name.strip_prefix(function).is_some_and(|rest| rest.is_empty() || PARTS.contains(&rest));
    let parts: Vec<_> = functions.iter().filter(|it| is_part(it.name)).map(|it| it.lines.clone()).collect();
    match PARTS.iter().find_map(|part| function.strip_suffix(part)) {
        _ if !parts.is_empty() => parts,
        Some(whole) => ranges(whole, lines, language),
        None if language == Language::Pypto => scope_of(function, lines, &functions).into_iter().collect(),
        None => Vec::new(),
    }
}

struct Scope {
    lines: Range<usize>,
    hint: Option<String>,
}

/// The `pl.at` or `pl.spmd` block that outlining will turn into this function.
fn scope_of(function: &str, lines: &[&str], functions: &[FunctionSpan]) -> Option<Range<usize>> {
    let scopes = scopes(lines);
    let hinted = |name: &str| {
        Vec::from_iter(
            scopes.iter().filter(|it| it.hint.as_deref().is_some_and(|it| it.trim_end_matches("_spmd") == name)),
        )
    };
    // The second block with a hint becomes `hint_0`. Before unrolling, one block stands for them all.
    let base = without_number(function);
    let number: Option<usize> = function[base.len()..].trim_start_matches('_').parse().ok();
    let repeated = || hinted(base).into_iter().take(number?.saturating_add(2)).next_back();
    let prefixed =
        || functions.iter().find_map(|parent| hinted(function.strip_prefix(parent.name)?.strip_prefix('_')?).pop());
    if let Some(scope) = hinted(function).first().copied().or_else(repeated).or_else(prefixed) {
        return Some(scope.lines.clone());
    }
    let parent = functions.iter().find(|it| Some(it.name) == base.strip_suffix("_incore"))?;
    let own = scopes.iter().filter(|scope| parent.lines.contains(&scope.lines.start)).nth(number?);
    Some(own.filter(|scope| scope.hint.is_none()).map_or(&parent.lines, |scope| &scope.lines).clone())
}

/// The outermost ones.
fn scopes(lines: &[&str]) -> Vec<Scope> {
    let (mut scopes, mut at) = (Vec::new(), 0);
    while let Some(line) = lines.get(at).map(|line| line.trim_start()) {
        let opens = ["with pl.at(", "with pl.incore(", "with pl.spmd("].iter().any(|start| line.starts_with(start));
        if opens || (line.starts_with("for ") && line.contains(" in pl.spmd(")) {
            let end = end_of_block(lines, at);
            let heading =
                lines[at..end].split_inclusive(|line| line.ends_with(':')).next().unwrap_or_default().concat();
            let hint = heading.split_once("name_hint=").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
            scopes.push(Scope { lines: at..end, hint: hint.map(Into::into) });
            at = end;
        } else {
            at += 1;
        }
    }
    scopes
}
