//! From dumps to stages with an input and an output.

use tilescope_model::{Compilation, Document, Failure, InputBasis, Language, Stage, Status, Texts};

use super::banner::{Dialect, Mark, Moment};
use super::dumps::{Dump, Log};
use super::known::{Known, is_module};
use crate::Source;
use crate::dumps::location;
use crate::file_names::plain_name;

pub(super) fn assemble(log: &Log, source: &Source, texts: &mut Texts) -> Vec<Compilation> {
    let has_ending = log.crash.is_some() || log.is_cut_off;
    let kernels = split_into_kernels(&log.dumps, texts);
    let last = kernels.len().saturating_sub(1);
    let compilation = |(at, dumps): (usize, &[Dump])| {
        let name =
            dumps.iter().find_map(|dump| name_in(dump.text?, texts)).unwrap_or_else(|| plain_name(source.path()));
        let mut assembly =
            Assembly { source, known: Known::default(), stages: Vec::new(), befores: Vec::new(), waiting: None };
        let prints = |dump: &Dump, moment| dump.banner.moment == moment && dump.banner.mark != Some(Mark::Failed);
        let has_afters =
            |dialect| dumps.iter().any(|dump| dump.banner.dialect == dialect && prints(dump, Moment::After));
        let has_afters = [Dialect::Llvm, Dialect::Mlir].map(has_afters);
        let prints_only_changes = dumps.iter().any(|dump| prints(dump, Moment::Start));
        for dump in dumps {
            assembly.add(dump, has_afters[dump.banner.dialect as usize], prints_only_changes, texts);
        }
        assembly.end(has_ending && at == last, dumps.last());
        if is_selection(dumps) {
            let is_guess =
                |stage: &&mut Stage| stage.input_basis == InputBasis::Previous || !has_afters.contains(&true);
            assembly.stages.iter_mut().filter(is_guess).for_each(|stage| stage.input_basis = InputBasis::Stale);
        }
        Compilation { name, stages: assembly.stages, ..Compilation::default() }
    };
    kernels.into_iter().enumerate().map(compilation).collect()
}

/// Whether it was asked to print only some passes, so that others ran between any two dumps. Nothing says so, but a
/// whole pipeline has many, and `opt` starts one with its verifier.
fn is_selection(dumps: &[Dump]) -> bool {
    let names = std::collections::BTreeSet::from_iter(dumps.iter().map(|dump| &dump.banner.name[..]));
    let most = if dumps.iter().all(|dump| dump.banner.dialect == Dialect::Llvm) { 8 } else { 1 };
    names.len() <= most
        && !names.contains("VerifierPass")
        && dumps.iter().all(|dump| dump.banner.moment != Moment::Start)
}

/// An MLIR module's first function, or an LLVM module's source file.
fn name_in(document: Document, texts: &Texts) -> Option<String> {
    let mut lines = texts.line_ids(document).iter().map(|&line| texts.line(line));
    let name = match document.language {
        Language::Llvm => lines.find_map(|line| line.strip_prefix("source_filename = "))?.trim_matches('"'),
        language => {
            let mut headings =
                lines.filter_map(|line| Some((line.contains(" private "), language.function_name(line)?)));
            headings.clone().find(|(is_private, _)| !is_private).or(headings.next())?.1
        }
    };
    Some(name.to_owned())
}

/// Nothing marks where an MLIR log goes on to another kernel. A module with other functions does, and so does the
/// first pass coming again on a module in the first dialect, as when one kernel is tuned.
fn split_into_kernels<'a>(mut dumps: &'a [Dump], texts: &Texts) -> Vec<&'a [Dump]> {
    let module = |dump: &Dump| dump.text.filter(|&text| dump.banner.dialect == Dialect::Mlir && is_module(text, texts));
    let form = |text: Document| {
        let lines = texts.lines(text);
        let heading = lines.iter().find(|line| text.language.function_name(line).is_some());
        let has_attributes = lines.iter().any(|line| line.starts_with("module attributes"));
        (heading.and_then(|line| line.split_whitespace().next()), has_attributes)
    };
    let mut kernels = Vec::new();
    while let Some(first) = dumps.first() {
        let start = module(first);
        let mut previous: Option<Document> = None;
        let starts_another = |dump: &Dump| {
            let Some(text) = module(dump) else { return false };
            let Some(previous) = previous.replace(text).filter(|&previous| previous != text) else { return false };
            let is_first_pass = (dump.banner.moment, &dump.banner.name) == (first.banner.moment, &first.banner.name);
            let has_gone_back =
                start.is_some_and(|start| start == text || (form(start) == form(text) && form(previous) != form(text)));
            let lines = texts.lines(text);
            let lacks = |name: String| {
                !lines.iter().any(|line| text.language.function_name(line).is_some_and(|it| it.contains(&name)))
            };
            is_first_pass && (has_gone_back || name_in(previous, texts).is_some_and(lacks))
        };
        let (kernel, rest) = dumps.split_at(dumps.iter().position(starts_another).unwrap_or(dumps.len()));
        kernels.push(kernel);
        dumps = rest;
    }
    kernels
}

struct Assembly<'a> {
    source: &'a Source,
    known: Known,
    stages: Vec<Stage>,
    /// The `Before` dumps whose `After` has not come.
    befores: Vec<&'a Dump>,
    /// In a log of only `Before` dumps, the stage whose output the next one shows.
    waiting: Option<usize>,
}

impl<'a> Assembly<'a> {
    fn stage(&self, dump: &Dump) -> Stage {
        Stage {
            name: dump.banner.name.clone(),
            unit: dump.banner.unit.clone(),
            status: if dump.is_cut_off { Status::Interrupted } else { Status::Succeeded },
            location: location(self.source, Some(dump.line)),
            ..Stage::default()
        }
    }

    fn add(&mut self, dump: &'a Dump, has_afters: bool, prints_only_changes: bool, texts: &mut Texts) {
        match (dump.banner.moment, dump.banner.mark) {
            (Moment::Before, _) if has_afters => self.befores.push(dump),
            (Moment::Before, _) => return self.add_before(dump, texts),
            (Moment::After, Some(Mark::Failed)) => return self.add_failure(dump, texts),
            (Moment::After, _) => self.add_after(dump, prints_only_changes, texts),
            (Moment::Inside, _) => {
                let earlier = self.stages.last().filter(|stage| stage.depth == 1).and_then(|stage| stage.output);
                // The pass's own input is printed with locations, and these are not.
                return self.stages.push(Stage { depth: 1, input: earlier, output: dump.text, ..self.stage(dump) });
            }
            (Moment::Start | Moment::Aside, _) => {}
        }
        match (dump.text, dump.old_text, &dump.banner.unit) {
            (Some(text), None, unit) => self.known.learn(text, unit.as_deref(), texts),
            // A diff lacks the functions' headings, so nothing can be built on it.
            (Some(_), Some(_), _) => self.known = Known::default(),
            (None, _, unit) => unit.iter().for_each(|unit| self.known.visit(unit)),
        }
    }

    fn add_after(&mut self, dump: &Dump, prints_only_changes: bool, texts: &mut Texts) {
        let banner = &dump.banner;
        let before = self.befores.iter().rposition(|before| before.banner.name == banner.name);
        let before = before.and_then(|at| self.befores.drain(at..).next()?.text);
        let mut stage = Stage { output: dump.text, ..self.stage(dump) };
        match (banner.mark, dump.old_text.or(before), dump.text) {
            (Some(Mark::Unchanged), ..) => {
                let text =
                    banner.unit.as_ref().and_then(|unit| self.known.text_of(unit, banner.dialect.language(), texts));
                (stage.input, stage.output, stage.stated_change) = (text, text, Some(false));
            }
            // Its input was a loop, and its output is the module.
            (Some(Mark::Invalidated), _, output) => {
                stage.input = output.and_then(|output| self.known.input_for(output, texts)).map(|it| it.0);
                (stage.input_basis, stage.stated_change) = (InputBasis::Stale, Some(true));
            }
            (_, Some(input), _) => stage.input = Some(input),
            (_, None, Some(output)) => {
                if let Some((input, basis)) = self.known.input_for(output, texts) {
                    (stage.input, stage.input_basis) = (Some(input), basis);
                }
            }
            (_, None, None) => {}
        }
        if prints_only_changes && banner.mark.is_none() && dump.text.is_some() {
            stage.stated_change = Some(true);
        }
        self.stages.push(stage);
    }

    /// A pass's output is known from the next dump, if that shows the same unit.
    fn add_before(&mut self, dump: &Dump, texts: &mut Texts) {
        if let Some((at, next)) = self.waiting.zip(dump.text) {
            let shown = |text: Document, unit: &Option<String>| {
                let functions = Vec::from_iter(text.language.functions(&texts.lines(text)).iter().map(|it| it.name));
                (
                    text.language,
                    (!is_module(text, texts)).then(|| (unit.clone().filter(|_| functions.is_empty()), functions)),
                )
            };
            let stage = &mut self.stages[at];
            stage.output = stage
                .input
                .filter(|&input| shown(input, &stage.unit) == shown(next, &dump.banner.unit))
                .and(Some(next));
        }
        self.waiting = Some(self.stages.len());
        self.stages.push(Stage { input: dump.text, ..self.stage(dump) });
    }

    /// What follows a failure is whatever the pass left behind, not a result.
    fn add_failure(&mut self, dump: &Dump, texts: &mut Texts) {
        let begun = self.waiting.take().filter(|&at| self.stages[at].name == dump.banner.name).unwrap_or_else(|| {
            let before = self.befores.pop().and_then(|before| before.text);
            let input = before.or_else(|| Some(self.known.input_for(dump.text?, texts)?.0)).or(dump.text);
            self.stages.push(Stage { input, ..self.stage(dump) });
            self.stages.len() - 1
        });
        let error = Failure { phase: dump.banner.name.clone(), message: "The pass failed.".into(), traceback: None };
        (self.stages[begun].status, self.stages[begun].error) = (Status::Failed, Some(error));
    }

    /// In a log that was cut, the pass that had begun never ended.
    fn end(&mut self, was_cut: bool, last: Option<&Dump>) {
        match (self.befores.last(), self.waiting) {
            (Some(&before), _) if was_cut && last.is_some_and(|last| last.line == before.line) => {
                self.stages.push(Stage { input: before.text, status: Status::Interrupted, ..self.stage(before) });
            }
            (_, Some(at)) if was_cut => self.stages[at].status = Status::Interrupted,
            _ => {}
        }
    }
}
