//! From a user's Python file to a [`Script`]. Nothing is resolved here.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, PySourceType, Stmt};
use ruff_text_size::Ranged;

use super::rarities::{Rarities, assignment_expressions, captured_names};
use super::{Parser, deferring, nesting};
use crate::script::{
    Class, Code, Decorator, Def, Deferred, Factory, Kernel, Lambda, MethodCall, ModulePath, Script, Statement,
};
use crate::{BinaryOperator, Expression};

pub fn parse_script(text: &str) -> Script {
    parse_outline(text, &mut BTreeMap::new())
}

/// It leaves out of its `method_calls` and `syntax_errors` those within plain functions, which it does not parse yet.
pub fn parse_imported(text: &str) -> Script {
    let mut outline = deferring::outline(text);
    let script = parse_outline(&outline.text, &mut outline.functions);
    if script.syntax_errors.is_empty() && outline.functions.is_empty() { script } else { parse_script(text) }
}

/// `None` unless the text is one valid function.
pub(crate) fn parse_code(deferred: &Deferred) -> Option<Code> {
    if nesting::too_deep(&deferred.text).is_some() {
        return None;
    }
    let tree = ruff_python_parser::parse_module(&deferred.text).ok()?;
    let [Stmt::FunctionDef(function)] = &tree.suite()[..] else { return None };
    let prefixes = deferred.prefixes.clone();
    Some(Parser { prefixes, is_source: true, ..Parser::new(&deferred.text) }.code(&function.parameters, &function.body))
}

/// Takes from `deferred` each function whose stub it finds.
fn parse_outline<'t>(text: &'t str, deferred: &mut BTreeMap<usize, &'t str>) -> Script {
    if let Some(problem) = nesting::too_deep(text) {
        return Script { syntax_errors: vec![problem], ..Script::default() };
    }
    let tree = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    let mut parser = Parser::new(text);
    for error in tree.errors() {
        parser.complain(error.location, error.error.to_string());
    }
    let mut script = Script { syntax_errors: std::mem::take(&mut parser.problems), ..Script::default() };
    parser.is_source = true;
    parser.deferred = std::mem::take(deferred);
    script.statements = parser.python_block(tree.suite());
    *deferred = std::mem::take(&mut parser.deferred);

    for statement in tree.suite() {
        let mut survey = Survey { parser: &mut parser, script: &mut script, kernel_lines: Vec::new() };
        survey.visit_stmt(statement);
        let kernel_lines = survey.kernel_lines;
        let name = match statement {
            Stmt::FunctionDef(function) => Some(&function.name),
            Stmt::ClassDef(class) => Some(&class.name),
            _ => None,
        };
        if !kernel_lines.is_empty() {
            let line = parser.lines(name.map_or(statement.range(), Ranged::range)).first;
            let name = name.map_or(String::new(), ToString::to_string);
            script.factories.push(Factory { name, line, kernel_lines });
        }
    }
    script
}

/// Looks through all the code, whether or not it would run.
struct Survey<'a, 'p> {
    parser: &'a mut Parser<'p>,
    script: &'a mut Script,
    kernel_lines: Vec<u32>,
}

impl<'t> Visitor<'t> for Survey<'_, '_> {
    fn visit_stmt(&mut self, statement: &'t Stmt) {
        match statement {
            Stmt::FunctionDef(function) if self.parser.kernel_decorator(&function.decorator_list).is_some() => {
                self.kernel_lines.push(self.parser.lines(function.range).first);
            }
            Stmt::Global(global) => self.script.mutable_globals.extend(global.names.iter().map(ToString::to_string)),
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'t Expr) {
        if let Expr::Call(call) = expression
            && let Expr::Attribute(method) = &*call.func
            && let Expr::Name(owner) = &*method.value
        {
            let keywords = call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_deref());
            self.script.method_calls.push(MethodCall {
                owner: owner.id.as_str().into(),
                method: method.attr.as_str().into(),
                keywords: keywords.map(String::from).collect(),
                line: self.parser.lines(call.range()).first,
            });
        }
        visitor::walk_expr(self, expression);
    }
}

/// Whether a dataclass takes it as an argument.
fn is_field(member: &ast::StmtAnnAssign) -> bool {
    let annotation = member.annotation.as_subscript_expr().map_or(&member.annotation, |generic| &generic.value);
    last_part(annotation) != "ClassVar" && field_option(member, "init") != Some(false)
}

/// As in `size: int = field(init=False)`.
fn field_option(member: &ast::StmtAnnAssign, name: &str) -> Option<bool> {
    let keyword = member.value.as_ref()?.as_call_expr()?.arguments.find_keyword(name)?;
    Some(keyword.value.as_boolean_literal_expr()?.value)
}

/// The targets are unknown from then on.
fn may_assign(targets: Vec<Expression>, value: Expression) -> Statement {
    Statement::Uncertain(vec![Statement::Assign { targets, value }])
}

/// A generator is not followed. Its call may give what it yields, as under `@contextmanager`, or a sequence of that.
fn may_yield(value: Expression) -> Statement {
    Statement::Uncertain(vec![Statement::Return(Expression::List(vec![value.clone()])), Statement::Return(value)])
}

/// Of a dotted name.
fn last_part(name: &Expr) -> &str {
    match name {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}

impl Parser<'_> {
    fn kernel_decorator(&mut self, decorators: &[ast::Decorator]) -> Option<String> {
        decorators.iter().rev().find_map(|decorator| match self.expression(&decorator.expression) {
            Expression::Symbol(name) => Some(name),
            other => other.as_call()?.builtin().map(str::to_owned),
        })
    }

    fn decorators(&mut self, decorators: &[ast::Decorator]) -> Vec<Decorator> {
        let mut parsed = Vec::new();
        for ast::Decorator { expression, .. } in decorators {
            let name = last_part(expression.as_call_expr().map_or(expression, |call| &call.func)).to_owned();
            parsed.push(Decorator { name, expression: self.expression(expression) });
        }
        parsed
    }

    fn kernel(&mut self, function: &ast::StmtFunctionDef) -> Option<Arc<Kernel>> {
        let decorator = self.kernel_decorator(&function.decorator_list)?;
        let mut defaults = Vec::new();
        for (name, default) in self.python_parameters(&function.parameters) {
            defaults.extend(default.map(|value| (name, value)));
        }
        self.is_in_kernel = true;
        let function = self.function(function);
        self.is_in_kernel = false;
        Some(Arc::new(Kernel { decorator, function, defaults }))
    }

    fn def(&mut self, function: &ast::StmtFunctionDef) -> Def {
        let deferred = self.deferred.remove(&function.range.start().to_usize());
        let deferred = deferred.map(|text| Deferred { text: text.into(), prefixes: self.prefixes.clone() });
        let code = if deferred.is_some() {
            OnceLock::new()
        } else {
            Some(self.code(&function.parameters, &function.body)).into()
        };
        Def { name: function.name.to_string(), decorators: self.decorators(&function.decorator_list), code, deferred }
    }

    pub(super) fn lambda(&mut self, lambda: &ast::ExprLambda) -> Lambda {
        let ast::ExprLambda { node_index, range, parameters, body } = lambda.clone();
        let returned = ast::StmtReturn { node_index, range, value: Some(body) };
        // Its body is ordinary Python, even within a kernel.
        let was_in_kernel = std::mem::replace(&mut self.is_in_kernel, false);
        let code = self.code(&parameters.unwrap_or_default(), &[Stmt::Return(returned)]);
        self.is_in_kernel = was_in_kernel;
        let def = Def { name: "<lambda>".into(), decorators: Vec::new(), code: Some(code).into(), deferred: None };
        Lambda { text: self.spelling(range), def: Arc::new(def) }
    }

    fn code(&mut self, parameters: &ast::Parameters, body: &[Stmt]) -> Code {
        let rarities = Rarities::of(body);
        Code {
            parameters: self.python_parameters(parameters),
            is_generator: rarities.has_yield,
            names_super: rarities.names_super,
            positional_count: parameters.posonlyargs.len() + parameters.args.len(),
            other_positional: parameters.vararg.as_ref().map(|parameter| parameter.name.to_string()),
            other_keywords: parameters.kwarg.as_ref().map(|parameter| parameter.name.to_string()),
            body: self.python_block(body),
        }
    }

    fn python_parameters(&mut self, declared: &ast::Parameters) -> Vec<(String, Option<Expression>)> {
        let mut parameters = Vec::new();
        for parameter in declared.iter_non_variadic_params() {
            let default = parameter.default().map(|value| self.expression(value));
            parameters.push((parameter.name().to_string(), default));
        }
        parameters
    }

    /// An import of the language binds no name. The parser reads what starts with that name as the language's.
    fn import(&mut self, module: ModulePath, member: Option<&str>, name: &str) -> Option<Statement> {
        let path = member.map_or(module.dotted.clone(), |member| format!("{}.{member}", module.dotted));
        let within_language = path.strip_prefix("pypto.language").or(path.strip_prefix("tilescope.language"));
        let last_part = path.rsplit('.').next().unwrap_or_default();
        let stands_for = match within_language {
            Some("") => String::new(),
            Some(".distributed") => "pld".into(),
            Some(rest) if rest.starts_with(".distributed.") => format!("pld.{last_part}"),
            Some(_) => last_part.into(),
            None if matches!(&path[..], "pypto.jit" | "pypto.jit.jit" | "pypto.jit.decorator.jit") => "jit".into(),
            None => return Some(Statement::Import { module, member: member.map(Into::into), name: name.into() }),
        };
        self.prefixes.push((name.into(), stands_for));
        None
    }

    fn python_block(&mut self, statements: &[Stmt]) -> Vec<Statement> {
        let mut block = Vec::with_capacity(statements.len());
        for statement in statements {
            for named in assignment_expressions(statement) {
                block.push(may_assign(vec![self.expression(&named.target)], self.expression(&named.value)));
            }
            match statement {
                Stmt::Import(import) => {
                    for alias in &import.names {
                        let package = alias.name.split('.').next().unwrap_or_default();
                        let name = alias.asname.as_deref().unwrap_or(package);
                        let dotted = if alias.asname.is_some() { alias.name.as_str() } else { package };
                        block.extend(self.import(ModulePath { level: 0, dotted: dotted.into() }, None, name));
                    }
                }
                Stmt::ImportFrom(import) => {
                    let dotted = import.module.as_deref().unwrap_or_default().into();
                    let module = ModulePath { level: import.level, dotted };
                    for alias in &import.names {
                        let name = alias.asname.as_deref().unwrap_or(&alias.name);
                        block.extend(match alias.name.as_str() {
                            "*" => Some(Statement::ImportAll(module.clone())),
                            member => self.import(module.clone(), Some(member), name),
                        });
                    }
                }
                Stmt::Try(attempt) => block.extend(self.attempt(attempt)),
                _ => block.extend(self.python_statement(statement)),
            }
        }
        block
    }

    fn attempt(&mut self, attempt: &ast::StmtTry) -> Vec<Statement> {
        let handlers = attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| &handler.body);
        // A script that raises compiles nothing. An import that is not found gives unknown values by itself.
        let imports = |statement: &Stmt| statement.is_import_stmt() || statement.is_import_from_stmt();
        let succeeds = handlers.clone().all(|body| body.last().is_some_and(Stmt::is_raise_stmt))
            || (attempt.body.iter().all(imports) && attempt.orelse.is_empty());
        let mut block = self.python_block(&attempt.body);
        let otherwise = self.python_block(&attempt.orelse);
        if succeeds {
            block.extend(otherwise);
        } else {
            block.extend(handlers.flat_map(|body| self.python_block(body)).chain(otherwise));
            block = vec![Statement::Uncertain(block)];
        }
        block.extend(self.python_block(&attempt.finalbody));
        // A `return` would pass over the `finally`.
        if !attempt.finalbody.is_empty() && Rarities::of(&attempt.body).has_return {
            block = vec![Statement::Uncertain(block)];
        }
        block
    }

    /// `None` if it binds nothing.
    fn python_statement(&mut self, statement: &Stmt) -> Option<Statement> {
        Some(match statement {
            Stmt::FunctionDef(function) => match self.kernel(function) {
                Some(kernel) => Statement::Kernel(kernel),
                None => Statement::Def(Arc::new(self.def(function))),
            },
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Assign(assignment) => Statement::Assign {
                targets: assignment.targets.iter().map(|target| self.expression(target)).collect(),
                value: self.expression(&assignment.value),
            },
            Stmt::AnnAssign(assignment) => Statement::Assign {
                targets: vec![self.expression(&assignment.target)],
                value: self.expression(assignment.value.as_ref()?),
            },
            Stmt::AugAssign(assignment) => Statement::Update {
                target: self.expression(&assignment.target),
                operator: BinaryOperator::from_symbol(assignment.op.as_str())?,
                operand: self.expression(&assignment.value),
            },
            Stmt::Expr(bare) => match &*bare.value {
                Expr::Yield(yielded) => may_yield(self.expression(yielded.value.as_ref()?)),
                Expr::YieldFrom(yielded) => may_yield(self.expression(&yielded.value)),
                other => Statement::Evaluate(self.expression(other)),
            },
            // Python uses its result, so it is not a statement that is there to change something.
            Stmt::Assert(assertion) => {
                Statement::Assign { targets: Vec::new(), value: self.expression(&assertion.test) }
            }
            Stmt::If(branch) => self.python_branch(&branch.test, &branch.body, &branch.elif_else_clauses),
            Stmt::For(looped) => {
                let (target, iterable) = (self.expression(&looped.target), self.expression(&looped.iter));
                let statement = Statement::For { target, iterable, body: self.python_block(&looped.body) };
                self.with_else(statement, &looped.orelse)
            }
            Stmt::While(looped) => {
                let condition = self.expression(&looped.test);
                let statement = Statement::While { condition, body: self.python_block(&looped.body) };
                self.with_else(statement, &looped.orelse)
            }
            Stmt::With(with) => {
                let mut body = Vec::new();
                for item in &with.items {
                    let targets = item.optional_vars.iter().map(|name| self.expression(name)).collect();
                    body.push(Statement::Assign { targets, value: self.expression(&item.context_expr) });
                }
                body.extend(self.python_block(&with.body));
                Statement::Uncertain(body)
            }
            Stmt::Match(choice) => {
                let subject = self.expression(&choice.subject);
                let mut body = vec![Statement::Capture { names: captured_names(&choice.cases), subject }];
                body.extend(choice.cases.iter().flat_map(|case| self.python_block(&case.body)));
                Statement::Uncertain(body)
            }
            Stmt::Delete(deletion) => {
                may_assign(deletion.targets.iter().map(|target| self.expression(target)).collect(), Expression::None)
            }
            Stmt::Return(returned) => {
                Statement::Return(returned.value.as_ref().map_or(Expression::None, |value| self.expression(value)))
            }
            Stmt::Global(global) => Statement::Global(global.names.iter().map(ToString::to_string).collect()),
            Stmt::Nonlocal(nonlocal) => Statement::Nonlocal(nonlocal.names.iter().map(ToString::to_string).collect()),
            Stmt::Break(_) => Statement::Break,
            Stmt::Continue(_) => Statement::Continue,
            Stmt::Raise(_) => Statement::Raise,
            _ => return None,
        })
    }

    fn with_else(&mut self, looped: Statement, otherwise: &[Stmt]) -> Statement {
        if otherwise.is_empty() {
            return looped;
        }
        let mut both = vec![looped];
        both.extend(self.python_block(otherwise));
        Statement::Uncertain(both)
    }

    fn python_branch(&mut self, condition: &Expr, then: &[Stmt], rest: &[ast::ElifElseClause]) -> Statement {
        let (condition, then) = (self.expression(condition), self.python_block(then));
        let otherwise = match rest {
            [ast::ElifElseClause { test: Some(test), body, .. }, later @ ..] => {
                vec![self.python_branch(test, body, later)]
            }
            [last, ..] => self.python_block(&last.body),
            [] => Vec::new(),
        };
        Statement::If { condition, then, otherwise }
    }

    fn class(&mut self, class: &ast::StmtClassDef) -> Statement {
        let name = class.name.to_string();
        if self.kernel_decorator(&class.decorator_list).is_some() {
            let kernels = class.body.iter().filter_map(|member| self.kernel(member.as_function_def_stmt()?));
            return Statement::Program { name, kernels: kernels.collect() };
        }
        let annotated = class.body.iter().filter_map(Stmt::as_ann_assign_stmt);
        let mut fields = Vec::from_iter(annotated.filter(|member| is_field(member)));
        fields.sort_by_key(|field| field_option(field, "kw_only") == Some(true));
        Statement::Class(Arc::new(Class {
            name,
            bases: class.bases().iter().map(|base| self.expression(base)).collect(),
            decorators: self.decorators(&class.decorator_list),
            fields: fields.iter().filter_map(|field| Some(field.target.as_name_expr()?.id.to_string())).collect(),
            body: self.python_block(&class.body),
        }))
    }
}
