//! A user's Python file: its kernels, and what else its top level binds. Nothing is resolved here.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprContext, PySourceType, Stmt};
use ruff_text_size::Ranged;

use super::{Parser, nesting};
use crate::{Call, Expression, Function, Keyword, Problem};

#[derive(Debug, Default)]
pub struct Module {
    /// In the order of the text. A name may be bound again.
    pub bindings: Vec<(String, Binding)>,
    /// The modules of `from … import *`.
    pub wildcards: Vec<ModulePath>,
    /// Plain functions that build kernels when they run, each with its line.
    pub factories: Vec<(String, u32)>,
    /// Calls such as `kernel.compile(…)`, each with its line.
    pub method_calls: Vec<(Call, u32)>,
    pub syntax_errors: Vec<Problem>,
    /// The names that a function sets, whenever it is called.
    pub set_later: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModulePath {
    /// The dots before it.
    pub level: u32,
    pub dotted: String,
}

#[derive(Debug)]
pub enum Binding {
    Value(Expression),
    Module(ModulePath),
    Imported(ModulePath, String),
    Kernel(Box<Kernel>),
    /// A `@pl.program`.
    Program(Vec<Kernel>),
    /// Only running the file would tell.
    Opaque,
}

#[derive(Debug)]
pub struct Kernel {
    /// Without `pl.`: `jit`, `jit.incore`, `function`.
    pub decorator: String,
    pub function: Function,
    pub defaults: Vec<Keyword>,
}

pub fn parse_module(text: &str) -> Module {
    if let Some(problem) = nesting::too_deep(text) {
        return Module { syntax_errors: vec![problem], ..Module::default() };
    }
    let tree = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    let mut parser = Parser::new(text);
    tree.errors().iter().for_each(|error| parser.complain(error.location, error.error.to_string()));
    let mut module = Module { syntax_errors: std::mem::take(&mut parser.problems), ..Module::default() };
    parser.is_source = true;
    tree.suite().iter().for_each(|statement| parser.top_level(statement, &mut module));
    module
}

/// Looks through code that is not a kernel.
struct Survey<'a, 'p> {
    parser: &'a mut Parser<'p>,
    module: &'a mut Module,
    depth: usize,
    has_kernel: bool,
}

/// The methods that change a list or a dictionary.
const CHANGERS: [&str; 10] =
    ["append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "update", "setdefault"];

impl Survey<'_, '_> {
    fn change(&mut self, mut changed: &Expr) {
        while let Expr::Subscript(it) = changed {
            changed = &it.value;
        }
        changed.as_name_expr().into_iter().for_each(|it| self.bind(&it.id));
    }

    fn bind(&mut self, name: &str) {
        self.module.bindings.extend((self.depth == 0).then(|| (name.to_owned(), Binding::Opaque)));
    }
}

impl<'t> Visitor<'t> for Survey<'_, '_> {
    fn visit_stmt(&mut self, statement: &'t Stmt) {
        let (name, decorators) = match statement {
            Stmt::FunctionDef(it) => (&it.name, &it.decorator_list),
            Stmt::ClassDef(it) => (&it.name, &it.decorator_list),
            Stmt::Import(_) | Stmt::ImportFrom(_) if self.depth == 0 => {
                return self.parser.top_level(statement, self.module);
            }
            Stmt::Global(it) => return self.module.set_later.extend(it.names.iter().map(ToString::to_string)),
            _ => return visitor::walk_stmt(self, statement),
        };
        self.has_kernel |= self.parser.decorator(decorators).is_some();
        self.bind(name);
        self.depth += 1;
        visitor::walk_stmt(self, statement);
        self.depth -= 1;
    }

    fn visit_expr(&mut self, expression: &'t Expr) {
        match expression {
            Expr::Name(name) if name.ctx == ExprContext::Store => self.bind(&name.id),
            Expr::Subscript(it) if it.ctx != ExprContext::Load => self.change(&it.value),
            Expr::Attribute(it) if it.ctx != ExprContext::Load || CHANGERS.contains(&it.attr.as_str()) => {
                self.change(&it.value)
            }
            Expr::Call(call) if call.func.as_attribute_expr().is_some_and(|it| it.value.is_name_expr()) => {
                let line = self.parser.lines(call.range()).first;
                self.module.method_calls.extend(self.parser.call(call).map(|it| (it, line)));
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}

fn is_main_guard(statement: &Stmt) -> bool {
    let comparison = statement.as_if_stmt().and_then(|it| it.test.as_compare_expr());
    comparison.and_then(|it| it.left.as_name_expr()).is_some_and(|it| it.id == "__name__")
}

impl Parser<'_> {
    fn decorator(&mut self, decorators: &[ast::Decorator]) -> Option<String> {
        let names = decorators.iter().filter_map(|it| match self.expression(&it.expression) {
            Expression::Symbol(name) => Some(name),
            other => other.as_call()?.builtin().map(str::to_owned),
        });
        names.last()
    }

    fn kernel(&mut self, function: &ast::StmtFunctionDef) -> Option<Kernel> {
        let defaults = function
            .parameters
            .args
            .iter()
            .filter_map(|it| Some((it.name().to_string(), self.expression(it.default()?))));
        let defaults = defaults.collect();
        Some(Kernel {
            decorator: self.decorator(&function.decorator_list)?,
            function: self.function(function),
            defaults,
        })
    }

    fn import(&mut self, name: &str, binding: Binding, module: &mut Module) {
        let path = match &binding {
            Binding::Module(path) => path.dotted.clone(),
            Binding::Imported(path, member) => format!("{}.{member}", path.dotted),
            _ => return,
        };
        match path.strip_prefix("pypto.language").or(path.strip_prefix("tilescope.language")) {
            Some("") => self.prefixes.push((name.into(), String::new())),
            Some(member) if !member.contains("distributed") => {
                self.prefixes.push((name.into(), member.rsplit('.').next().unwrap_or_default().into()));
            }
            _ if path == "pypto.jit" || path == "pypto.jit.jit" || path == "pypto.jit.decorator.jit" => {
                self.prefixes.push((name.into(), "jit".into()))
            }
            _ => module.bindings.push((name.into(), binding)),
        }
    }

    fn bind_values(&mut self, target: &Expr, value: Expression, module: &mut Module) {
        match target {
            Expr::Name(name) => module.bindings.push((name.id.to_string(), Binding::Value(value))),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                for (at, target) in elts.iter().enumerate() {
                    let item = value.as_items().and_then(|items| items.get(at)).cloned();
                    let indexed = || Expression::Index([value.clone(), Expression::Integer(at as i128)].into());
                    self.bind_values(target, item.unwrap_or_else(indexed), module);
                }
            }
            _ => {}
        }
    }

    fn top_level(&mut self, statement: &Stmt, module: &mut Module) {
        let before = module.bindings.len();
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let top = alias.name.split('.').next().unwrap_or_default();
                    let (name, dotted) =
                        alias.asname.as_ref().map_or((top, top), |it| (it.as_str(), alias.name.as_str()));
                    self.import(name, Binding::Module(ModulePath { level: 0, dotted: dotted.into() }), module);
                }
                return;
            }
            Stmt::ImportFrom(import) => {
                let path =
                    ModulePath { level: import.level, dotted: import.module.as_deref().unwrap_or_default().into() };
                for alias in &import.names {
                    match alias.name.as_str() {
                        "*" => module.wildcards.push(path.clone()),
                        member => self.import(
                            alias.asname.as_deref().unwrap_or(member),
                            Binding::Imported(path.clone(), member.into()),
                            module,
                        ),
                    }
                }
                return;
            }
            Stmt::FunctionDef(function) => {
                if let Some(kernel) = self.kernel(function) {
                    return module.bindings.push((function.name.to_string(), Binding::Kernel(kernel.into())));
                }
            }
            Stmt::ClassDef(class) if self.decorator(&class.decorator_list).is_some() => {
                let kernels = class.body.iter().filter_map(|it| self.kernel(it.as_function_def_stmt()?)).collect();
                return module.bindings.push((class.name.to_string(), Binding::Program(kernels)));
            }
            _ => {}
        }
        let mut survey = Survey { parser: self, module, depth: is_main_guard(statement).into(), has_kernel: false };
        survey.visit_stmt(statement);
        if survey.has_kernel {
            let name = statement
                .as_function_def_stmt()
                .map(|it| &it.name)
                .or(statement.as_class_def_stmt().map(|it| &it.name));
            let line = self.lines(name.map_or(statement.range(), Ranged::range)).first;
            module.factories.push((name.map_or(String::new(), ToString::to_string), line));
        }
        let (targets, value) = match statement {
            Stmt::Assign(it) => (&it.targets[..], &it.value),
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                (std::slice::from_ref(&**target), value)
            }
            _ => return,
        };
        let is_changed_in_place = targets.iter().any(|it| it.is_subscript_expr() || it.is_attribute_expr());
        module.bindings.truncate(if is_changed_in_place { usize::MAX } else { before });
        let value = self.expression(value);
        targets.iter().for_each(|target| self.bind_values(target, value.clone(), module));
    }
}
