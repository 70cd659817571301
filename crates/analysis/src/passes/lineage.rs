//! Finds a function in a stage in which it has not been outlined yet, or has been split.

use std::ops::Range;

use tilescope_model::outline::{FunctionSpan, end_of_block};
use tilescope_model::{Language, Stage, StageKind};
use tilescope_syntax::names::without_number;

/// What a compiler appends to the names of a function's parts.
fn endings(language: Language) -> &'static [&'static str] {
    match language {
        Language::Pypto | Language::Mlir => &["_aic", "_aiv", "_spmd"],
        Language::Python | Language::Cpp => &["_kernel"],
        _ => &[],
    }
}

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
    let is_part = |name: &str| {
        name.strip_prefix(function).is_some_and(|rest| rest.is_empty() || endings(language).contains(&rest))
    };
    let mut found: Vec<_> = functions.iter().filter(|it| is_part(it.name)).map(|it| it.lines.clone()).collect();
    if found.is_empty() && language == Language::Pypto {
        found = scopes_of(function, lines, &functions);
    }
    let whole = endings(language).iter().find_map(|ending| function.strip_suffix(ending)).filter(|_| found.is_empty());
    whole.map_or(found, |whole| ranges(whole, lines, language))
}

struct Scope {
    lines: Range<usize>,
    hint: Option<String>,
}

/// The `pl.at` or `pl.spmd` block that outlining will turn into this function; all that might be, if it is not certain.
fn scopes_of(function: &str, lines: &[&str], functions: &[FunctionSpan]) -> Vec<Range<usize>> {
    let scopes = scopes(lines);
    let hinted = |name: &str| {
        let has_hint =
            |scope: &&Scope| scope.hint.as_deref().is_some_and(|hint| hint.trim_end_matches("_spmd") == name);
        Vec::from_iter(scopes.iter().filter(has_hint).map(|scope| scope.lines.clone()))
    };
    // Blocks are numbered after unrolling and inlining, which multiply them.
    let will_multiply =
        lines.iter().any(|line| line.contains(" in pl.unroll(") || line.contains("FunctionType.Inline"));
    let nth = |all: Vec<Range<usize>>, at: usize| {
        all.get(at).filter(|_| !will_multiply).map_or(all.clone(), |it| vec![it.clone()])
    };
    let base = without_number(function);
    let number: Option<usize> = function[base.len()..].trim_start_matches('_').parse().ok();
    let prefixed = functions.iter().filter_map(|parent| function.strip_prefix(parent.name)?.strip_prefix('_'));
    let unnamed =
        functions.iter().find(|it| Some(it.name) == base.strip_suffix("_incore")).zip(number).map(|(parent, at)| {
            let own = scopes.iter().map(|scope| scope.lines.clone()).filter(|it| parent.lines.contains(&it.start));
            Some(nth(own.collect(), at)).filter(|it| !it.is_empty()).unwrap_or(vec![parent.lines.clone()])
        });
    // The second block with a hint becomes `hint_0`.
    let repeated = number.map(|number| nth(hinted(base), number.saturating_add(1)));
    let exact = Vec::from_iter(hinted(function).into_iter().take(1));
    let mut candidates = [exact].into_iter().chain(repeated).chain(prefixed.map(hinted)).chain(unnamed);
    candidates.find(|found| !found.is_empty()).unwrap_or_default()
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
