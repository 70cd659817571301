//! From a user's Python file to programs in the IR, with all that is wrong on the way.
//!
//! An error is what PyPTO refuses, and a warning is a fault that it accepts. What cannot be known without running the
//! file is `Sort::Unknown`, which raises nothing.

mod constants;
mod lower;
mod misuse;
mod modules;
mod rehearsal;
mod report;
mod sort;

use std::rc::Rc;

use tilescope_ir::{ModulePath, Program};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, Platform, Severity};

use crate::inputs::{Supplied, entry_of};
use modules::{Loaded, Modules};
use report::{Mistake, Report};

pub struct SourceFile {
    pub path: String,
    pub text: String,
}

/// Finds the file that an import in the file at a path means.
pub type Importer<'a> = &'a dyn Fn(&str, &ModulePath) -> Option<SourceFile>;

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
    pub function: String,
    pub line: u32,
    pub program: Program,
}

pub struct Reading {
    pub entries: Vec<Entry>,
    /// How many functions were checked, entries or not.
    pub functions: usize,
    /// The given constants that no module has.
    pub strange_constants: Vec<String>,
    report: Report,
}

/// What the compiler prints already has its types and namespaces.
fn printed(file: &Rc<Loaded>, report: &mut Report) -> Vec<Entry> {
    let program = tilescope_ir::parse(&file.text);
    program.problems.iter().for_each(|it| {
        report.at_line(file, it.line, Mistake::new(Code::SyntaxError, format!("This cannot be read: {}.", it.message)))
    });
    let Ok((function, line)) = entry_of(&program).map(|it| (it.name.clone(), it.lines.first)) else {
        return Vec::new();
    };
    vec![Entry { name: function.clone(), function, line, program }]
}

pub fn read(file: SourceFile, options: &Options) -> Reading {
    let modules = Modules::new(options.importer, options.constants);
    let (file, mut report) = (modules.add(file), Report::default());
    report.remember(&file);
    if file.text.lines().take(5).any(|line| line.starts_with("# pypto.program")) {
        let entries = printed(&file, &mut report);
        return Reading {
            functions: entries.iter().map(|it| it.program.functions.len()).sum(),
            entries,
            report,
            strange_constants: Vec::new(),
        };
    }
    // What the parser makes of the text after an error is a guess.
    if let Some(first) = file.module.syntax_errors.iter().min_by_key(|it| it.line) {
        report.at_line(
            &file,
            first.line,
            Mistake::new(Code::SyntaxError, format!("This is not valid Python: {}.", first.message)),
        );
        return Reading { entries: Vec::new(), functions: 0, report, strange_constants: Vec::new() };
    }
    let (entries, functions) = lower::all(&file, &modules, options, &mut report);
    misuse::find(&file, &modules, &mut report);
    for (name, line) in &file.module.factories {
        let what = if name.is_empty() { "This statement".into() } else { format!("`{name}`") };
        let mistake = Mistake::new(
            Code::FactoryProgram,
            format!("{what} builds a kernel when it runs, so that kernel is not read."),
        );
        report.at_line(
            &file,
            *line,
            mistake
                .about(name)
                .fix("Record it with `tilescope capture`, or give its printed IR: passes_dump/00_frontend.py."),
        );
    }
    Reading { entries, functions, report, strange_constants: modules.strange_constants() }
}

impl Reading {
    /// Follows the indices of each entry that has no error.
    pub fn rehearse(&mut self, path: &str, supplied: &Supplied) {
        if !self.has_errors() {
            self.entries.iter().for_each(|entry| rehearsal::rehearse(entry, path, supplied, &mut self.report));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.report.findings.iter().any(|it| it.severity == Severity::Error)
    }

    /// In the order of the text.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.report.findings.clone();
        findings.sort_by_key(|it| {
            (it.severity == Severity::Note, it.location.as_ref().map(|it| (it.file.clone(), it.line)))
        });
        findings
    }

    /// The error says what to do.
    pub fn only_entry(&self) -> Result<&Entry, String> {
        match &self.entries[..] {
            [only] => Ok(only),
            [] => Err("it has no `@pl.jit` function or `@pl.program` at its top level; `tilescope capture` records one that is built as it runs".into()),
            all => Err(format!("it has several entries; choose with --entry among {}", listed(&Vec::from_iter(all.iter().map(|it| &it.name)), 12))),
        }
    }
}
