//! What a name at a file's top level stands for. A file is read only when one of its names is needed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tilescope_ir::{Binding, Expression, Kernel, Module, ModulePath, parse_module};

use super::{Importer, SourceFile};

/// Of names that stand for other names.
const DEEPEST: usize = 64;

pub(super) struct Loaded {
    /// A path is not enough: each function that a factory made is a module of its own, in the factory's file.
    pub number: usize,
    pub path: Arc<str>,
    pub text: String,
    pub module: Module,
    /// By binding.
    values: RefCell<FxHashMap<usize, Global>>,
}

#[derive(Clone)]
pub(super) struct KernelAt {
    pub file: Rc<Loaded>,
    pub binding: usize,
    /// Within a `@pl.program`.
    pub member: usize,
}

#[derive(Clone)]
pub(super) enum Global {
    Constant(Expression),
    /// A `pl.dynamic`, by the name that it has where it is made.
    Dynamic(String),
    Kernel(KernelAt),
    Module(Rc<Loaded>, ModulePath),
    /// Only running the file would tell.
    Opaque,
    Missing,
}

impl KernelAt {
    /// It and the others of its class.
    pub fn siblings(&self) -> &[Kernel] {
        match &self.file.module.bindings[self.binding].1 {
            Binding::Kernel(kernel) => std::slice::from_ref(kernel),
            Binding::Program(kernels) => kernels,
            _ => &[],
        }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.siblings()[self.member]
    }

    pub fn class(&self) -> Option<&str> {
        let (name, binding) = &self.file.module.bindings[self.binding];
        matches!(binding, Binding::Program(_)).then_some(name)
    }

    pub fn id(&self) -> (usize, usize, usize) {
        (self.file.number, self.binding, self.member)
    }
}

/// The file that imports, and what it names.
type Import = (Arc<str>, ModulePath);

pub(super) struct Modules<'a> {
    importer: Importer<'a>,
    overrides: Module,
    files: RefCell<Vec<Rc<Loaded>>>,
    imports: RefCell<FxHashMap<Import, Option<Rc<Loaded>>>>,
    depth: Cell<usize>,
}

impl<'a> Modules<'a> {
    pub fn new(importer: Importer<'a>, constants: &[(String, String)]) -> Self {
        let overrides =
            parse_module(&String::from_iter(constants.iter().map(|(name, value)| format!("{name} = {value}\n"))));
        Modules { importer, overrides, files: RefCell::default(), imports: RefCell::default(), depth: Cell::new(0) }
    }

    /// Those that the caller gave, and that no file which was read binds.
    pub fn strange_constants(&self) -> Vec<String> {
        let is_bound = |name: &String| {
            self.files
                .borrow()
                .iter()
                .any(|it| !it.module.wildcards.is_empty() || it.module.bindings.iter().any(|it| it.0 == *name))
        };
        self.overrides.bindings.iter().map(|it| it.0.clone()).filter(|it| !is_bound(it) && it != WORLD_SIZE).collect()
    }

    pub fn add(&self, SourceFile { path, text }: SourceFile) -> Rc<Loaded> {
        let mut files = self.files.borrow_mut();
        let number = files.iter().position(|it| *it.path == path && it.text == text).unwrap_or(files.len());
        if number == files.len() {
            let module = parse_module(&text);
            files.push(Loaded { number, path: path.into(), module, text, values: RefCell::default() }.into());
        }
        files[number].clone()
    }

    fn import(&self, from: &Loaded, path: &ModulePath) -> Option<Rc<Loaded>> {
        let load = || (self.importer)(&from.path, path).map(|it| self.add(it));
        self.imports.borrow_mut().entry((from.path.clone(), path.clone())).or_insert_with(load).clone()
    }

    /// As it is after the first `before` bindings.
    pub fn lookup(&self, file: &Rc<Loaded>, name: &str, before: usize) -> Global {
        if self.depth.get() >= DEEPEST {
            return Global::Opaque;
        }
        self.depth.set(self.depth.get() + 1);
        let bindings = &file.module.bindings[..before.min(file.module.bindings.len())];
        let found = match (
            self.overrides.bindings.iter().rfind(|it| it.0 == name),
            bindings.iter().rposition(|it| it.0 == name),
        ) {
            (Some((_, Binding::Value(value))), _) => self.evaluate(file, value, 0),
            _ if file.module.set_later.iter().any(|it| it == name) => Global::Opaque,
            (_, Some(at)) => self.binding(file, at),
            _ => self.starred(file, name),
        };
        self.depth.set(self.depth.get() - 1);
        found
    }

    fn starred(&self, file: &Rc<Loaded>, name: &str) -> Global {
        // Files may import all from each other.
        let others = file.module.wildcards.iter().rev().filter(|_| self.depth.get() < 8);
        let found = Vec::from_iter(
            others.map(|path| self.import(file, path).map_or(Global::Opaque, |it| self.lookup(&it, name, usize::MAX))),
        );
        found
            .into_iter()
            .min_by_key(|it| (matches!(it, Global::Missing), matches!(it, Global::Opaque)))
            .unwrap_or(Global::Missing)
    }

    fn binding(&self, file: &Rc<Loaded>, at: usize) -> Global {
        if let Some(known) = file.values.borrow().get(&at) {
            return known.clone();
        }
        // Whatever needs it to work it out finds this.
        file.values.borrow_mut().insert(at, Global::Opaque);
        let found = match &file.module.bindings[at] {
            (name, Binding::Value(Expression::Call(call))) if call.builtin() == Some("dynamic") => {
                Global::Dynamic(name.clone())
            }
            (_, Binding::Value(value)) => self.evaluate(file, value, at),
            (_, Binding::Module(path)) => Global::Module(file.clone(), path.clone()),
            (_, Binding::Imported(path, name)) => self.member(file, path, name),
            (_, Binding::Kernel(_)) => Global::Kernel(KernelAt { file: file.clone(), binding: at, member: 0 }),
            _ => Global::Opaque,
        };
        file.values.borrow_mut().insert(at, found.clone());
        found
    }

    pub fn member(&self, from: &Rc<Loaded>, path: &ModulePath, name: &str) -> Global {
        if let Some(known) = (path.dotted == "math").then(|| super::constants::of_math(name)).flatten() {
            return Global::Constant(known);
        }
        let below =
            ModulePath { level: path.level, dotted: [&path.dotted[..], name].join(".").trim_start_matches('.').into() };
        match self.import(from, path).map(|it| self.lookup(&it, name, usize::MAX)) {
            None | Some(Global::Missing | Global::Opaque) if self.import(from, &below).is_some() => {
                Global::Module(from.clone(), below)
            }
            None | Some(Global::Missing) => Global::Opaque,
            Some(found) => found,
        }
    }

    /// `config.kernels.mlp`.
    pub fn lookup_dotted(&self, file: &Rc<Loaded>, path: &str) -> Global {
        let mut parts = path.split('.');
        parts.clone().skip(1).fold(self.lookup(file, parts.next().unwrap_or_default(), usize::MAX), |found, name| {
            match found {
                Global::Module(from, path) => self.member(&from, &path, name),
                Global::Missing => Global::Missing,
                _ => Global::Opaque,
            }
        })
    }
}

/// The constant that `pld.world_size()` gives, since no cluster is there to ask.
pub(super) const WORLD_SIZE: &str = "world_size";
