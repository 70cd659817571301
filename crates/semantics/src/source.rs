//! From a user's Python file to programs in the IR, with all that is wrong on the way.
//!
//! An error is what PyPTO refuses, and a warning is a fault that it accepts. What cannot be known without running the
//! file raises nothing but a note.

use std::rc::Rc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tilescope_ir::lower::{Definition, DefinitionId, Entries, Environment, Global, lower_snapshot};
use tilescope_ir::ops::{CoreQuery, Let, Op};
use tilescope_ir::{ArrayType, Diagnostic, Expr, Function, FunctionKind, Kind, Level, Program, Span};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, Platform, Severity};
use tilescope_syntax::Expression;

use crate::check::{
    Findings, Gap, Reports, check_calls_from_python, check_operations, check_outputs, dry_run, dry_run_settings,
};
use crate::inputs::{Supplied, entry_of};
use crate::python::{File, KernelAt, Modules};
pub use crate::python::{Importer, SourceFile};

pub struct Options<'a> {
    pub importer: Importer<'a>,
    /// Names with Python expressions, which stand in for the module's own.
    pub constants: &'a [(String, String)],
    pub supplied: &'a Supplied,
    pub platform: Platform,
    /// Only this function, and what it calls.
    pub entry: Option<&'a str>,
}

/// A function that can be run, with all that it calls.
#[derive(Debug)]
pub struct Entry {
    /// With its class, if it has one.
    pub name: String,
    pub program: Program,
    position: usize,
}

impl Entry {
    pub fn function(&self) -> &Function {
        &self.program.functions[self.position]
    }
}

pub struct Reading {
    pub entries: Vec<Entry>,
    /// How many functions were checked, entries or not.
    pub functions: usize,
    /// The given constants that no module has.
    pub unused_constants: Vec<String>,
    platform: Platform,
    findings: Findings,
}

/// A user's file and all that it imports, as lowering sees them.
struct Sources<'a> {
    modules: &'a Modules<'a>,
    kernels: Vec<KernelAt>,
    options: &'a Options<'a>,
}

impl Environment for Sources<'_> {
    fn definition(&self, id: DefinitionId) -> Definition<'_> {
        let KernelAt { kernel, file, .. } = &self.kernels[id];
        Definition {
            syntax: &kernel.function,
            decorator: &kernel.decorator,
            defaults: &kernel.defaults,
            file: Some(file.path.clone()),
            problem: None,
        }
    }

    fn lookup(&self, from: DefinitionId, expression: &Expression) -> Global {
        match self.modules.lookup(&self.kernels[from], expression) {
            // Only a factory that a kernel itself calls makes one so late.
            Global::Function(id) if id >= self.kernels.len() => Global::Unknown(expression.to_string()),
            global => global,
        }
    }

    fn platform(&self) -> Platform {
        self.options.platform
    }

    fn names(&self, from: DefinitionId) -> Vec<String> {
        self.modules.names(&self.kernels[from])
    }

    fn given_type(&self, parameter: &str) -> Option<ArrayType> {
        let (shape, data_type) = self.options.supplied.type_of(parameter)?;
        Some(ArrayType::whole(Level::Tensor, data_type, shape.into_iter().map(Expr::of_count)))
    }

    fn world_size(&self) -> Option<i64> {
        self.modules.world_size()
    }
}

impl Sources<'_> {
    fn name(&self, id: DefinitionId) -> String {
        let KernelAt { kernel, class, .. } = &self.kernels[id];
        class.as_ref().map_or(kernel.function.name.clone(), |(class, _)| format!("{class}.{}", kernel.function.name))
    }

    fn is_entry(&self, id: DefinitionId) -> bool {
        let KernelAt { kernel, class, .. } = &self.kernels[id];
        let Some((_, siblings)) = class else { return matches!(&kernel.decorator[..], "jit" | "jit.host") };
        let is_called = siblings
            .clone()
            .any(|other| self.kernels[other].kernel.function.callees().contains(&&kernel.function.name[..]));
        let definition = self.definition(id);
        let is_control = matches!(definition.kind(), FunctionKind::Orchestration | FunctionKind::Opaque)
            && definition.foreign_language().is_none();
        !is_called && (is_control || siblings.len() == 1)
    }

    fn is_wanted(&self, id: DefinitionId) -> bool {
        let Some(wanted) = self.options.entry else { return self.is_entry(id) };
        let KernelAt { kernel, class, .. } = &self.kernels[id];
        let is_its_class = class.as_ref().is_some_and(|(class, _)| class == wanted);
        wanted == self.name(id) || wanted == kernel.function.name || (is_its_class && self.is_entry(id))
    }
}

pub fn read(file: SourceFile, options: &Options) -> Reading {
    let modules = Modules::new(options.importer, options.constants);
    if file.text.lines().take(5).any(|line| line.starts_with("# pypto.program")) {
        return read_snapshot(file, options.platform, modules.world_size());
    }
    let file = modules.open(file);
    let mut reading = Reading::new([file.clone()].into_iter().chain(modules.files()).collect(), options.platform);
    // What the parser makes of the text after an error is a guess.
    if let Some(first) = file.script.syntax_errors.iter().min_by_key(|problem| problem.line) {
        let diagnostic = Diagnostic::new(Code::SyntaxError, format!("This is not valid Python: {}.", first.message));
        reading.findings.add_at_line(first.line, diagnostic);
        return reading;
    }

    let sources = Sources { modules: &modules, kernels: modules.kernels(), options };
    let mut own = Vec::from_iter((0..sources.kernels.len()).filter(|id| Rc::ptr_eq(&sources.kernels[*id].file, &file)));
    own.sort_by_key(|id| !sources.is_entry(*id));
    // What no entry calls is checked on its own.
    let mut reached = FxHashSet::default();
    let mut lowering = Entries::new(&sources);
    let mut checked = Vec::new();
    for id in own.iter().copied() {
        if sources.is_wanted(id) || (options.entry.is_none() && !reached.contains(&id)) {
            let lowered = lowering.lower(id);
            reached.extend(lowered.reached);
            let mut reports = Reports::default();
            for report in lowered.reports {
                reports.add(&report.span, report.diagnostic);
            }
            let entry = Entry {
                name: sources.name(id),
                position: lowered.program.functions.len() - 1,
                program: lowered.program,
            };
            checked.push((id, entry, reports));
        }
    }
    let platform = options.platform;
    checked.par_iter_mut().for_each(|(_, entry, reports)| {
        check_operations(&entry.program, entry.function(), platform, reports);
        check_outputs(&entry.program, entry.function(), reports);
    });
    for (id, entry, reports) in checked {
        reading.findings.add_all(reports);
        reading.entries.extend(sources.is_wanted(id).then_some(entry));
    }
    reading.functions = reached.len();
    reading.unused_constants = modules.unused_constants();

    let kernels = Vec::from_iter(own.iter().map(|id| &*sources.kernels[*id].kernel));
    check_calls_from_python(&file.script, &kernels, &mut reading.findings);
    for factory in &file.script.factories {
        if !kernels.iter().any(|kernel| factory.kernel_lines.contains(&kernel.function.lines.first)) {
            let what = if factory.name.is_empty() { "This statement".into() } else { format!("`{}`", factory.name) };
            let note = Diagnostic::new(
                Code::FactoryProgram,
                format!("{what} builds a kernel when it runs, so that kernel is not read."),
            );
            let remedy = "Record it with `tilescope capture`, or give its printed IR: passes_dump/00_frontend.py.";
            reading.findings.add_at_line(factory.line, note.about(&factory.name).remedy(remedy));
        }
    }
    reading
}

/// What the compiler prints has passed its front end already.
fn read_snapshot(SourceFile { path, text }: SourceFile, platform: Platform, world_size: Option<i64>) -> Reading {
    let snapshot = tilescope_syntax::read_snapshot(&text);
    let mut reading =
        Reading::new(vec![Rc::new(File { path: path.into(), text, script: Default::default() })], platform);
    // The host may call plain Python, which the compiler prints as it was written.
    let is_foreign = |syntax: &&tilescope_syntax::Function| {
        Definition { syntax, decorator: "", defaults: &[], file: None, problem: None }.foreign_language().is_some()
    };
    for problem in &snapshot.problems {
        if snapshot.functions.iter().filter(is_foreign).any(|function| function.lines.contains(problem.line)) {
            continue;
        }
        let diagnostic = Diagnostic::new(Code::SyntaxError, format!("This cannot be read: {}.", problem.message));
        reading.findings.add_at_line(problem.line, diagnostic);
    }
    let mut program = lower_snapshot(&snapshot);
    if let Some(ranks) = world_size {
        set_world_size(&mut program, ranks);
    }
    let entry =
        entry_of(&program).ok().and_then(|entry| program.functions.iter().position(|own| own.name == entry.name));
    if let Some(position) = entry {
        reading.functions = program.functions.len();
        reading.entries.push(Entry { name: program.functions[position].name.clone(), program, position });
    }
    reading
}

/// Gives each `pld.world_size()` in a snapshot its value.
pub fn set_world_size(program: &mut Program, ranks: i64) {
    for function in &mut program.functions {
        function.body.walk_mut(&mut |instruction| {
            if matches!(instruction.op(), Some(Op::Query(query)) if query.what == CoreQuery::WorldSize) {
                instruction.kind = Kind::Op(Let { value: ranks.into() }.into());
            }
        });
    }
}

impl Reading {
    fn new(files: Vec<Rc<File>>, platform: Platform) -> Reading {
        Reading {
            entries: Vec::new(),
            functions: 0,
            unused_constants: Vec::new(),
            platform,
            findings: Findings::new(files),
        }
    }

    /// Follows the indices of each entry, unless there is an error.
    pub fn dry_run(&mut self, supplied: &Supplied) {
        if self.has_errors() {
            return;
        }
        let mut gaps: Vec<(Gap, Vec<&Entry>)> = Vec::new();
        let settings = dry_run_settings(self.platform, self.entries.len());
        let follow = |entry: &Entry| {
            let mut reports = Reports::default();
            (dry_run(&entry.program, entry.function(), supplied, settings, &mut reports), reports)
        };
        let outcomes: Vec<_> = self.entries.par_iter().map(follow).collect();
        for (entry, (gap, reports)) in self.entries.iter().zip(outcomes) {
            self.findings.add_all(reports);
            let Some(gap) = gap else { continue };
            match gaps.iter_mut().find(|(known, _)| std::mem::discriminant(known) == std::mem::discriminant(&gap)) {
                Some((_, entries)) => entries.push(entry),
                None => gaps.push((gap, vec![entry])),
            }
        }
        for (gap, entries) in gaps {
            let (first, names) = (entries[0].function(), Vec::from_iter(entries.iter().map(|entry| &entry.name[..])));
            self.findings
                .add(&Span { lines: first.heading, ..first.span.clone() }, gap.note(&names).about(&first.name));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.findings.has_errors()
    }

    /// In the order of the text.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.findings.all.clone();
        findings.sort_by_key(|finding| {
            (
                finding.severity == Severity::Note,
                finding.location.as_ref().map(|place| (place.file.clone(), place.line)),
            )
        });
        findings
    }

    /// A host's entry stands for the chips' entries that it calls. The error says what to do.
    pub fn only_entry(&self) -> Result<&Entry, String> {
        let is_called = |entry: &Entry| {
            let others = self.entries.iter().filter(|other| other.name != entry.name);
            others.flat_map(|other| &other.program.functions).any(|function| function.span == entry.function().span)
        };
        match &Vec::from_iter(self.entries.iter().filter(|entry| !is_called(entry)))[..] {
            [only] => Ok(only),
            [] => Err("it has no `@pl.jit` function or `@pl.program` at its top level; `tilescope capture` records one that is built as it runs".into()),
            _ => {
                let names = Vec::from_iter(self.entries.iter().map(|entry| &entry.name));
                Err(format!("it has several entries; choose with --entry among {}", listed(&names, 12)))
            }
        }
    }
}
