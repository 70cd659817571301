//! Finds a function in a stage in which it has not been outlined yet, or has been split.

use std::ops::Range;
use tilescope_model::kernel_names::without_spmd;

use tilescope_model::kernel_names::PART_ENDINGS;
use tilescope_model::outline::{FunctionSpan, end_of_block};
use tilescope_model::{Language, Stage, StageKind};
use tilescope_syntax::names::without_number;

/// What a compiler appends to the names of a function's parts.
fn endings(language: Language) -> &'static [&'static str] {
    match language {
        Language::Pypto | Language::Mlir => &PART_ENDINGS,
        Language::Python | Language::Cpp => &["_kernel"],
        _ => &[],
    }
}

/// A text's functions, and its blocks that will become functions. Lines count from 0.
pub(crate) struct Outline {
    language: Language,
    line_count: usize,
    functions: Vec<Function>,
    scopes: Vec<Scope>,
    /// Blocks are numbered after unrolling and inlining, which multiply them.
    scopes_will_multiply: bool,
}

struct Function {
    name: String,
    lines: Range<usize>,
}

struct Scope {
    lines: Range<usize>,
    hint: Option<String>,
}

impl Outline {
    pub fn of(lines: &[&str], language: Language) -> Outline {
        let functions = language.functions(lines).into_iter();
        let functions = functions.map(|FunctionSpan { name, lines }| Function { name: name.into(), lines }).collect();
        let scopes = if language == Language::Pypto { scopes(lines) } else { Vec::new() };
        let multiplies = |line: &&str| line.contains(" in pl.unroll(") || line.contains("FunctionType.Inline");
        let scopes_will_multiply = !scopes.is_empty() && lines.iter().any(multiplies);
        Outline { language, line_count: lines.len(), functions, scopes, scopes_will_multiply }
    }

    pub fn lines_in_stage(&self, function: &str, stage: &Stage) -> Vec<Range<usize>> {
        let found = self.lines_of(function);
        // A loop's dump, a diff or a generated file may name the function nowhere but in its title.
        let is_unit = stage.unit.as_ref().is_some_and(|unit| {
            unit.trim_matches(['(', ')']) == function
                || unit.strip_suffix(function).is_some_and(|start| start.ends_with(" in function "))
        });
        let is_whole = (found.is_empty() && is_unit) || stage.kind == StageKind::Source;
        if is_whole { std::iter::once(0..self.line_count).collect() } else { found }
    }

    pub fn lines_of(&self, function: &str) -> Vec<Range<usize>> {
        let endings = endings(self.language);
        let is_part =
            |name: &str| name.strip_prefix(function).is_some_and(|rest| rest.is_empty() || endings.contains(&rest));
        let parts = self.functions.iter().filter(|other| is_part(&other.name));
        let mut found = Vec::from_iter(parts.map(|part| part.lines.clone()));
        if found.is_empty() && self.language == Language::Pypto {
            found = self.scopes_of(function);
        }
        match endings.iter().find_map(|ending| function.strip_suffix(ending)) {
            Some(whole) if found.is_empty() => self.lines_of(whole),
            _ => found,
        }
    }

    /// The `pl.at` or `pl.spmd` block that outlining will turn into this function; all that might be, if it is not
    /// certain.
    fn scopes_of(&self, function: &str) -> Vec<Range<usize>> {
        let Outline { functions, scopes, .. } = self;
        let hinted = |name: &str| {
            let has_hint = |scope: &&Scope| scope.hint.as_deref().is_some_and(|hint| without_spmd(hint) == name);
            Vec::from_iter(scopes.iter().filter(has_hint).map(|scope| scope.lines.clone()))
        };
        let nth = |all: Vec<Range<usize>>, at: usize| match all.get(at) {
            Some(lines) if !self.scopes_will_multiply => vec![lines.clone()],
            _ => all,
        };
        let base = without_number(function);
        let number: Option<usize> = function[base.len()..].trim_start_matches('_').parse().ok();
        let prefixed = functions.iter().filter_map(|parent| function.strip_prefix(&parent.name)?.strip_prefix('_'));
        let parent = functions.iter().find(|parent| Some(&parent.name[..]) == base.strip_suffix("_incore"));
        let unnamed = parent.zip(number).map(|(parent, at)| {
            let own =
                scopes.iter().map(|scope| scope.lines.clone()).filter(|lines| parent.lines.contains(&lines.start));
            Some(nth(own.collect(), at)).filter(|found| !found.is_empty()).unwrap_or(vec![parent.lines.clone()])
        });
        // The second block with a hint becomes `hint_0`.
        let repeated = number.map(|number| nth(hinted(base), number.saturating_add(1)));
        let exact = Vec::from_iter(hinted(function).into_iter().take(1));
        let mut candidates = [exact].into_iter().chain(repeated).chain(prefixed.map(hinted)).chain(unnamed);
        candidates.find(|found| !found.is_empty()).unwrap_or_default()
    }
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
