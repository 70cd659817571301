//! The files of one program, each followed once, and the kernels that they define.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::lower::{DefinitionId, Global};
use tilescope_syntax::Expression;
use tilescope_syntax::script::{Def, Kernel, ModulePath, Statement};

use super::arguments::Arguments;
use super::parsing::{Files, Importer, SourceFile};
use super::value::{File, Namespace, Unknown, Value};

/// A step is an expression, or an item that is copied.
const MAX_STEPS: usize = 2_000_000;
/// Of expressions, calls and imports within each other.
const MAX_DEPTH: usize = 120;
/// The constant that `pld.world_size()` gives, since no cluster is there to ask.
const WORLD_SIZE: &str = "world_size";

/// A function is known by its code and the names around it.
type Closure = (*const Def, *const Namespace);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OpenCall {
    Followed(Closure),
    PassedOver(Closure),
}

/// A kernel, and the names that it sees.
#[derive(Clone)]
pub(crate) struct KernelAt {
    pub kernel: Arc<Kernel>,
    pub file: Arc<File>,
    /// The name of its `@pl.program`, and the ids of that one's functions.
    pub class: Option<(String, std::ops::Range<DefinitionId>)>,
    pub(super) scope: Rc<Namespace>,
}

pub(crate) struct Modules<'a> {
    files: RefCell<Files<'a>>,
    /// What the user gave for names at any file's top level, and which of those were met.
    overrides: RefCell<FxHashMap<String, Value>>,
    overridden: RefCell<FxHashSet<String>>,
    modules: RefCell<Vec<Rc<Namespace>>>,
    /// All that were made. Functions and their namespaces hold each other, so these are emptied in the end.
    namespaces: RefCell<Vec<Rc<Namespace>>>,
    pub(super) kernels: RefCell<Vec<KernelAt>>,
    /// Whether the statement at hand may or may not run.
    pub(super) is_uncertain: Cell<bool>,
    /// `os.environ`. It holds only what the files set, so that an answer does not depend on who asks.
    pub(super) environ: Value,
    /// The calls that have begun and not ended.
    pub(super) open_calls: RefCell<Vec<OpenCall>>,
    /// A dictionary of results for each cached function.
    pub(super) caches: RefCell<FxHashMap<Closure, Value>>,
    /// They were given arguments that are not known, so their defaults do not hold.
    pub(super) passed_over_factories: RefCell<FxHashSet<*const Def>>,
    /// The containers and objects that unknown code has, and so may change at any time, by address.
    pub(super) handed_over: RefCell<FxHashMap<*const (), Value>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl Drop for Modules<'_> {
    fn drop(&mut self) {
        for namespace in self.namespaces.take() {
            namespace.names.take();
        }
    }
}

impl<'a> Modules<'a> {
    /// `constants` are names with Python expressions, which stand in for the files' own.
    pub fn new(importer: Importer<'a>, constants: &[(String, String)]) -> Self {
        let modules = Modules {
            files: Files::new(importer).into(),
            overrides: RefCell::default(),
            overridden: RefCell::default(),
            modules: RefCell::default(),
            namespaces: RefCell::default(),
            kernels: RefCell::default(),
            is_uncertain: Cell::new(false),
            environ: Value::dictionary(Vec::new()),
            open_calls: RefCell::default(),
            caches: RefCell::default(),
            passed_over_factories: RefCell::default(),
            handed_over: RefCell::default(),
            steps: Cell::new(0),
            depth: Cell::new(0),
        };
        let assignments = constants.iter().map(|(name, value)| format!("{name} = {value}\n"));
        let text = ["import math\n".to_owned()].into_iter().chain(assignments).collect();
        let file = modules.files.borrow_mut().open(SourceFile { path: String::new(), text });
        let given = modules.load(&file);
        let value_of = |(name, _): &(String, String)| (name.clone(), given.own(name).unwrap_or(Value::UNKNOWN));
        modules.overrides.replace(constants.iter().map(value_of).collect());
        modules
    }

    pub fn open(&self, file: SourceFile) -> Arc<File> {
        let file = self.files.borrow_mut().open(file);
        let module = self.load(&file);
        let has_kernels = self.kernels.borrow().iter().any(|kernel| Arc::ptr_eq(&kernel.file, &file));
        // A file that only builds its kernels in functions has them built, where that takes no arguments.
        for factory in file.script.factories.iter().filter(|_| !has_kernels) {
            if let Some(function @ Value::Function(def, ..)) = &module.own(&factory.name) {
                let is_passed_over = self.passed_over_factories.borrow().contains(&Arc::as_ptr(def));
                let arguments = def.code().filter(|_| is_passed_over).map(Arguments::unknown_for);
                self.apply(function, arguments.unwrap_or_default());
            }
        }
        file
    }

    pub fn files(&self) -> Vec<Arc<File>> {
        self.modules.borrow().iter().map(|module| module.file.clone()).collect()
    }

    /// By [`DefinitionId`].
    pub fn kernels(&self) -> Vec<KernelAt> {
        self.kernels.borrow().clone()
    }

    pub fn world_size(&self) -> Option<i64> {
        self.overrides.borrow().get(WORLD_SIZE)?.as_integer()
    }

    /// The given constants that no file has.
    pub fn unused_constants(&self) -> Vec<String> {
        let (overrides, overridden) = (self.overrides.borrow(), self.overridden.borrow());
        let mut unused =
            Vec::from_iter(overrides.keys().filter(|name| !overridden.contains(*name) && *name != WORLD_SIZE).cloned());
        unused.sort();
        unused
    }

    /// What an expression stands for within a kernel.
    pub fn lookup(&self, from: &KernelAt, expression: &Expression) -> Global {
        let mut root = expression;
        while let Expression::Attribute(owner, _) = root {
            root = owner;
        }
        if let (Expression::Attribute(_, name), Some("self")) = (expression, root.as_name()) {
            let Some((_, siblings)) = &from.class else { return self.lookup(from, &Expression::Name(name.clone())) };
            let kernels = self.kernels.borrow();
            return siblings
                .clone()
                .find(|id| kernels[*id].kernel.function.name == *name)
                .map_or(Global::Missing, Global::Function);
        }
        if root.as_name().is_some_and(|name| self.find(&from.scope, name).is_none() && name != "self") {
            return Global::Missing;
        }
        self.steps.set(self.steps.get().min(MAX_STEPS / 2));
        let is_mutable = |name: &&str| from.file.script.mutable_globals.iter().any(|global| global == name);
        if let Some(name) =
            expression.names().into_iter().find(|name| is_mutable(name) && !self.overrides.borrow().contains_key(*name))
        {
            return Global::Unknown(name.into());
        }
        match self.evaluate(&from.scope, expression) {
            Value::Kernel(id) => Global::Function(id),
            Value::Unknown(Unknown { cause: Some(cause), .. }) => Global::Unknown(cause.to_string()),
            Value::Builtin(_) | Value::Function(..) | Value::Class(_) | Value::Module(..) => {
                Global::Unknown(String::new())
            }
            Value::Lazy(lazy)
                if let Some(items) = lazy.items().and_then(|items| Value::list(items).to_expression()) =>
            {
                Global::Constant(items)
            }
            // Arithmetic on a dynamic extent is known when the kernel runs.
            _ if self.names_dynamic_extent(from, expression) => Global::Unknown(String::new()),
            value => value.to_expression().map_or_else(|| Global::Unknown(expression.to_string()), Global::Constant),
        }
    }

    fn names_dynamic_extent(&self, from: &KernelAt, expression: &Expression) -> bool {
        let is_dynamic = |name: &&str| matches!(self.find(&from.scope, name), Some(Value::Dynamic(_)));
        matches!(expression, Expression::Binary(..)) && expression.names().iter().any(is_dynamic)
    }

    /// The names at the top level of a kernel's file.
    pub fn names(&self, from: &KernelAt) -> Vec<String> {
        let mut names = Vec::from_iter(
            from.scope.outwards().flat_map(|scope| Vec::from_iter(scope.names.borrow().keys().cloned())),
        );
        let kernels = self.kernels.borrow();
        names.extend(
            from.class
                .iter()
                .flat_map(|(_, siblings)| siblings.clone())
                .map(|id| kernels[id].kernel.function.name.clone()),
        );
        names
    }

    pub(super) fn namespace(&self, outer: Option<&Rc<Namespace>>, file: &Arc<File>) -> Rc<Namespace> {
        let namespace = Rc::new(Namespace {
            names: RefCell::default(),
            owners: RefCell::default(),
            outer: outer.cloned(),
            is_class_body: Cell::new(false),
            is_factory: Cell::new(false),
            file: file.clone(),
        });
        self.namespaces.borrow_mut().push(namespace.clone());
        namespace
    }

    /// Whether there is room for so many more steps.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= MAX_STEPS
    }

    /// `None` if that would nest too deeply.
    pub(super) fn nested<T>(&self, follow: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() >= MAX_DEPTH {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = follow();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }

    /// Follows something that may or may not run, or that certainly does.
    pub(super) fn with_uncertainty<T>(&self, is_uncertain: bool, follow: impl FnOnce() -> T) -> T {
        let was_uncertain = self.is_uncertain.replace(is_uncertain);
        let result = follow();
        self.is_uncertain.set(was_uncertain);
        result
    }

    pub(super) fn find(&self, scope: &Rc<Namespace>, name: &str) -> Option<Value> {
        let found = scope.outwards().find_map(|scope| scope.own(name));
        // A file that could not be read may have given any name.
        let is_open = || {
            scope
                .file
                .script
                .statements
                .iter()
                .any(|own| matches!(own, Statement::ImportAll(path) if self.import(scope, path).is_none()))
        };
        found
            .or_else(|| super::builtins::named(name))
            .or_else(|| is_open().then(|| self.overridden_or(name, Value::UNKNOWN)))
    }

    fn overridden_or(&self, name: &str, value: Value) -> Value {
        let Some(given) = self.overrides.borrow().get(name).cloned() else { return value };
        self.overridden.borrow_mut().insert(name.into());
        given
    }

    pub(super) fn bind(&self, scope: &Namespace, name: &str, value: Value) {
        if let Some(owner) = scope.owners.borrow().get(name) {
            return self.bind(owner, name, value);
        }
        let is_definition = matches!(value, Value::Kernel(_) | Value::Module(..));
        let value = if self.is_uncertain.get() && !is_definition {
            let old = scope.own(name);
            let either = Unknown::one_of(old.iter().chain([&value]));
            let old_count = Unknown::one_of(&old).candidates().len();
            // As in `node = node[key]`. A loop is followed only twice, though each trip may go deeper.
            let either = if old_count > 0 && either.candidates().len() > old_count {
                Unknown::sharing([&either])
            } else {
                either
            };
            self.spend(either.weight() / 4);
            either
        } else {
            value
        };
        self.set_or_override(scope, name, value);
    }

    /// The user can give any name at a file's top level, and a name in a factory whose value is not known.
    pub(super) fn set_or_override(&self, scope: &Namespace, name: &str, mut value: Value) {
        let can_be_given = scope.outer.is_none() || (scope.is_factory.get() && value.as_unknown().is_some());
        if !can_be_given {
            return scope.set(name, value);
        }
        if let Value::Unknown(unknown) = &mut value {
            unknown.cause.get_or_insert_with(|| name.into());
        }
        scope.set(name, self.overridden_or(name, value));
    }

    fn load(&self, file: &Arc<File>) -> Rc<Namespace> {
        if let Some(known) = self.modules.borrow().iter().find(|known| Arc::ptr_eq(&known.file, file)) {
            return known.clone();
        }
        let module = self.namespace(None, file);
        module.set("__name__", Value::text("kernel"));
        module.set("__file__", Value::UNKNOWN);
        self.modules.borrow_mut().push(module.clone());
        self.with_uncertainty(false, || self.follow(&module, &file.script.statements));
        module
    }

    pub(super) fn import(&self, from: &Namespace, path: &ModulePath) -> Option<Value> {
        if path.level == 0 && super::builtins::MODULES.contains(&&path.dotted[..]) {
            return Some(Value::Builtin(path.dotted.as_str().into()));
        }
        // Parsing takes more of the stack than an expression does.
        if self.depth.get() >= MAX_DEPTH / 2 {
            return None;
        }
        let file = self.files.borrow_mut().import(&from.file, path)?;
        let module = self.nested(|| self.load(&file))?;
        Some(Value::Module(module, path.clone()))
    }

    /// A package that has no file of its own still has the files below it.
    pub(super) fn package(&self, from: &Namespace, path: &ModulePath) -> Value {
        self.import(from, path).unwrap_or_else(|| Value::Module(self.namespace(None, &from.file), path.clone()))
    }

    pub(super) fn member_of_module(&self, module: &Rc<Namespace>, path: &ModulePath, name: &str) -> Value {
        module.own(name).unwrap_or_else(|| {
            let dotted = format!("{}.{name}", path.dotted).trim_start_matches('.').into();
            let is_package = module.file.path.ends_with("__init__.py") && !module.names.borrow().is_empty();
            let below =
                if is_package { ModulePath { level: 1, dotted: name.into() } } else { ModulePath { dotted, ..*path } };
            self.import(module, &below).unwrap_or_else(|| Unknown::member_of_library(path, name))
        })
    }
}
