//! Types each function for the arguments that it is called with, and writes it in the IR's own operations.

mod calls;
mod capacity;
mod expressions;
mod names;
mod operations;
mod rules;
mod signatures;
mod statements;
mod subscripts;
mod symbols;
mod windows;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::{Binding, Function, FunctionKind, Kernel, Lines, Program};

use super::modules::{KernelAt, Loaded, Modules};
use super::report::{Mistake, Report};
use super::sort::Sort;
use super::{Entry, Options};

type Outcome<T> = Result<T, Mistake>;
type KernelId = (usize, usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Plane {
    /// Where tasks are submitted.
    Control,
    Core,
    Unknown,
}

/// What a function does with a parameter.
#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    /// The first statement that writes it.
    written: Option<Lines>,
    /// Whether it goes to something that is not understood.
    escapes: bool,
    /// Where its name is given to another value.
    rebound: Option<Lines>,
}

#[derive(Clone)]
struct Signature {
    /// In the program.
    name: String,
    usages: Vec<Usage>,
    returns: Sort,
}

/// One entry's program, as it grows.
struct Lowering<'a> {
    modules: &'a Modules<'a>,
    options: &'a Options<'a>,
    report: &'a mut Report,
    reached: &'a mut FxHashSet<KernelId>,
    functions: Vec<Function>,
    /// By kernel, and by what it was given.
    done: FxHashMap<(KernelId, String), Signature>,
    open: Vec<KernelId>,
    buffers: usize,
}

/// One function, while it is lowered.
struct Body<'b, 'a> {
    all: &'b mut Lowering<'a>,
    at: &'b KernelAt,
    names: names::Names,
    plane: Plane,
    /// Whether two vector lanes share the work, so that each tile may be half its size.
    is_split: bool,
    /// Whether a constant condition leaves this code out, so that it takes no memory.
    is_dead: bool,
    /// Of the statement at hand.
    lines: Lines,
    usages: Vec<Usage>,
    returns: Option<Sort>,
}

fn kind_of(kernel: &Kernel) -> FunctionKind {
    match &kernel.decorator[..] {
        "jit" => FunctionKind::Orchestration,
        "jit.incore" => FunctionKind::InCore,
        "jit.inline" | "inline" => FunctionKind::Inline,
        _ => kernel.function.kind,
    }
}

fn is_entry(at: &KernelAt) -> bool {
    let kernel = at.kernel();
    let is_called = || at.siblings().iter().any(|it| it.function.callees().contains(&&kernel.function.name[..]));
    let is_control = matches!(kind_of(kernel), FunctionKind::Orchestration | FunctionKind::Opaque);
    kernel.decorator == "jit" || at.class().is_some() && !is_called() && (is_control || at.siblings().len() == 1)
}

/// The file's entries, and how many functions were checked. What no entry calls is checked on its own.
pub(super) fn all(file: &Rc<Loaded>, modules: &Modules, options: &Options, report: &mut Report) -> (Vec<Entry>, usize) {
    let members = |binding: &Binding| {
        if let Binding::Program(kernels) = binding {
            kernels.len()
        } else {
            matches!(binding, Binding::Kernel(_)).into()
        }
    };
    let bindings = file.module.bindings.iter().enumerate();
    let mut kernels = Vec::from_iter(bindings.flat_map(|(binding, it)| {
        (0..members(&it.1)).map(move |member| KernelAt { file: file.clone(), binding, member })
    }));
    kernels.sort_by_key(|it| !is_entry(it));
    let (mut entries, mut reached) = (Vec::new(), FxHashSet::default());
    for at in &kernels {
        let function = &at.kernel().function;
        let name = at.class().map_or(function.name.clone(), |class| format!("{class}.{}", function.name));
        let is_wanted = options
            .entry
            .map_or(is_entry(at), |it| it == name || it == function.name || at.class() == Some(it) && is_entry(at));
        if !is_wanted && (options.entry.is_some() || reached.contains(&at.id())) {
            continue;
        }
        let (functions, done, open) = Default::default();
        let mut all = Lowering { modules, options, report, reached: &mut reached, functions, done, open, buffers: 0 };
        let signature = all.function(at, None, Plane::Unknown);
        let program =
            Program { name: format!("_jit_{}", signature.name), functions: all.functions, ..Program::default() };
        entries.extend(is_wanted.then_some(Entry {
            name,
            function: signature.name,
            line: function.lines.first,
            program,
        }));
    }
    (entries, reached.len())
}

impl Body<'_, '_> {
    fn report(&mut self, mistake: Mistake) {
        self.all.report.add(&self.at.file.path, self.lines, mistake);
    }

    fn is_jit(&self) -> bool {
        self.at.kernel().decorator.starts_with("jit")
    }

    fn new_buffer(&mut self) -> usize {
        self.all.buffers += 1;
        self.all.buffers
    }

    fn usage_of(&mut self, sort: &Sort) -> Option<&mut Usage> {
        self.usages.get_mut(sort.grid()?.parameter?)
    }

    fn note_write(&mut self, sort: &Sort) {
        let lines = self.lines;
        self.usage_of(sort).into_iter().for_each(|it| _ = it.written.get_or_insert(lines));
    }

    fn note_escape(&mut self, sort: &Sort) {
        match sort {
            Sort::Items(items) => items.iter().for_each(|it| self.note_escape(it)),
            _ => self.usage_of(sort).into_iter().for_each(|it| it.escapes = true),
        }
    }
}
