//! From a user's Python file to programs in the IR, with all that is wrong on the way.
//!
//! An error is what PyPTO refuses, and a warning is a fault that it accepts. What cannot be known without running the
//! file raises nothing but a note.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};

use rustc_hash::FxHashSet;
use tilescope_ir::lower::{Definition, DefinitionId, Entries, Environment, Global, Lowered, lower_snapshot};
use tilescope_ir::ops::{CoreQuery, Let, Op};
use tilescope_ir::{
    ArrayType, DataType, Diagnostic, Expr, Function, FunctionKind, Kind, Level, Placement, Program, Span, Type,
};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, Platform, Severity};
use tilescope_syntax::Expression;

use crate::check::{
    Audit, Findings, Gap, Reports, check_calls_from_python, check_operations, check_outputs, dry_run, dry_run_settings,
};
use crate::inputs::{Supplied, entry_of};
use crate::python::{File, KernelAt, Modules};
pub use crate::python::{Importer, SourceFile};
use crate::rings::Script;

pub struct Options<'a> {
    pub importer: Importer<'a>,
    /// Names with Python expressions, which stand in for the module's own.
    pub constants: &'a [(String, String)],
    pub supplied: &'a Supplied,
    pub platform: Platform,
    /// Only this function, and what it calls.
    pub entry: Option<&'a str>,
    pub dry_run: DryRun,
}

/// Whether the indices of each entry are followed too, unless there is an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DryRun {
    Yes,
    No,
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
    findings: Findings,
}

/// A user's file and all that it imports, as lowering sees them.
struct Sources<'a, 'i> {
    modules: &'a Modules<'i>,
    kernels: Vec<KernelAt>,
    options: &'a Options<'a>,
}

impl Environment for Sources<'_, '_> {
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

    /// Only for an entry that the user has named, since the file's others may have other shapes under the same name.
    fn argument(&self, entry: DefinitionId, parameter: &str) -> Option<(&[usize], Option<DataType>)> {
        let stated = self.options.supplied.shapes.iter().rfind(|shape| shape.name.as_deref() == Some(parameter))?;
        (self.options.entry.is_some() && self.is_wanted(entry)).then_some((&stated.extents, stated.data_type))
    }

    fn world_size(&self) -> Option<i64> {
        self.modules.world_size()
    }
}

impl Sources<'_, '_> {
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

/// A function that no other has called before, and what its checks found.
struct Checked {
    id: DefinitionId,
    entry: Entry,
    reports: Reports,
    dry_run: Option<Audit>,
}

/// A function of the source, with the types that it was lowered for.
#[derive(PartialEq)]
struct Specialisation {
    span: Span,
    parameter_types: Vec<Type>,
}

impl Specialisation {
    fn of(function: &Function) -> Specialisation {
        let parameter_types = function.parameters.iter().map(|parameter| function.ty(parameter.value).clone());
        Specialisation { span: function.span.clone(), parameter_types: parameter_types.collect() }
    }
}

/// The names of the chips' functions that a host calls, and that have been checked as entries of their own.
fn repeated_entries(host: &Entry, earlier: &[Specialisation]) -> Vec<String> {
    let mut names = Vec::new();
    if host.function().placement == Placement::Host {
        for function in &host.program.functions {
            if function.kind != FunctionKind::Inline && earlier.contains(&Specialisation::of(function)) {
                names.push(function.name.clone());
            }
        }
    }
    names
}

impl Sources<'_, '_> {
    /// Checks the wanted ones among `own`, and then what those do not call. Also counts the functions that it reached.
    ///
    /// Lowering runs on this thread alone, since it evaluates Python. Meanwhile the others check what it has lowered.
    fn check(&self, own: &[DefinitionId], script: Script) -> (Vec<Checked>, usize) {
        let Options { supplied, platform, .. } = *self.options;
        let settings = dry_run_settings(platform, own.iter().filter(|id| self.is_wanted(**id)).count());
        let (mut lowering, mut reached, mut has_errors) = (Entries::new(self), FxHashSet::default(), false);
        let (sender, receiver) = mpsc::channel();
        let mut earlier_entries = Vec::new();
        rayon::in_place_scope(|scope| {
            for (order, id) in own.iter().copied().enumerate() {
                let is_wanted = self.is_wanted(id);
                if !is_wanted && (self.options.entry.is_some() || reached.contains(&id)) {
                    continue;
                }
                let Lowered { program, reports: raised, reached: functions } = lowering.lower(id);
                reached.extend(functions);
                let mut reports = Reports::default();
                for report in raised {
                    reports.add(&report.span, report.diagnostic);
                }
                // An error in a helper is raised only for the first entry that calls it.
                has_errors |= reports.has_errors();
                let wants_dry_run = self.options.dry_run == DryRun::Yes && is_wanted && !has_errors;
                let entry = Entry { name: self.name(id), position: program.functions.len() - 1, program };
                let repeated = repeated_entries(&entry, &earlier_entries);
                earlier_entries.extend(wants_dry_run.then(|| Specialisation::of(entry.function())));
                let sender = sender.clone();
                scope.spawn(move |_| {
                    let (program, function) = (&entry.program, entry.function());
                    check_operations(program, function, &repeated, platform, &mut reports);
                    check_outputs(program, function, &mut reports);
                    let dry_run = (wants_dry_run && !reports.has_errors())
                        .then(|| dry_run(program, function, &repeated, supplied, settings, script));
                    _ = sender.send((order, Checked { id, entry, reports, dry_run }));
                });
            }
        });
        let in_order = BTreeMap::from_iter(receiver.try_iter());
        (in_order.into_values().collect(), reached.len())
    }
}

pub fn read(file: SourceFile, options: &Options) -> Reading {
    let modules = Modules::new(options.importer, options.constants);
    if file.text.lines().take(5).any(|line| line.starts_with("# pypto.program")) {
        return read_snapshot(file, options, modules.world_size());
    }
    let file = modules.open(file);
    let mut reading = Reading::new([file.clone()].into_iter().chain(modules.files()).collect());
    // What the parser makes of the text after an error is a guess.
    if let Some(first) = file.script.syntax_errors.iter().min_by_key(|problem| problem.line) {
        let diagnostic = Diagnostic::new(Code::SyntaxError, format!("This is not valid Python: {}.", first.message));
        reading.findings.add_at_line(first.line, diagnostic);
        return reading;
    }

    let sources = Sources { modules: &modules, kernels: modules.kernels(), options };
    let mut own =
        Vec::from_iter((0..sources.kernels.len()).filter(|id| Arc::ptr_eq(&sources.kernels[*id].file, &file)));
    own.sort_by_key(|id| !sources.is_entry(*id));
    let files = modules.files();
    let imported = Vec::from_iter(files.iter().map(|file| &file.text[..]));
    let (checked, functions) = sources.check(&own, Script { text: &file.text, imported: &imported });
    let mut dry_runs = Vec::new();
    for Checked { id, entry, reports, dry_run } in checked {
        reading.findings.add_all(reports);
        reading.entries.extend(sources.is_wanted(id).then_some(entry));
        dry_runs.extend(dry_run);
    }
    reading.functions = functions;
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
    reading.add_dry_runs(dry_runs);
    reading
}

/// What the compiler prints has passed its front end already.
fn read_snapshot(SourceFile { path, text }: SourceFile, options: &Options, world_size: Option<i64>) -> Reading {
    let snapshot = tilescope_syntax::read_snapshot(&text);
    let mut reading = Reading::new(vec![Arc::new(File { path: path.into(), text, script: Default::default() })]);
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
    if let Some(entry) = reading.entries.first().filter(|_| options.dry_run == DryRun::Yes && !reading.has_errors()) {
        let settings = dry_run_settings(options.platform, 1);
        reading.add_dry_runs(vec![dry_run(
            &entry.program,
            entry.function(),
            &[],
            options.supplied,
            settings,
            Script::default(),
        )]);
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
    fn new(files: Vec<Arc<File>>) -> Reading {
        Reading { entries: Vec::new(), functions: 0, unused_constants: Vec::new(), findings: Findings::new(files) }
    }

    /// There is one for each entry, or none at all. They do not count beside an error.
    fn add_dry_runs(&mut self, dry_runs: Vec<Audit>) {
        if self.has_errors() {
            return;
        }
        let mut gaps: Vec<(Gap, Vec<&Entry>)> = Vec::new();
        for (entry, Audit { reports, gap }) in self.entries.iter().zip(dry_runs) {
            self.findings.add_all(reports);
            let Some(gap) = gap else { continue };
            match gaps.iter_mut().find(|(known, _)| *known == gap) {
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
