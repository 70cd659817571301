//! From text to the syntax tree, by way of Python's.

mod deferring;
mod expressions;
mod march;
mod nesting;
mod rarities;
mod script;
mod statements;
mod types;

use std::collections::BTreeMap;

use ruff_python_ast::{self as ast, PySourceType, Stmt};
use ruff_text_size::{Ranged, TextRange};

use crate::{Direction, Expression, Function, FunctionKind, Lines, Parameter, Problem, Program};

pub use expressions::dotted;
pub use nesting::too_deep;
pub(crate) use script::parse_code;
pub use script::{parse_imported, parse_script};

/// Never fails: what is not understood is listed in the program's problems.
pub fn parse(text: &str) -> Program {
    if let Some(problem) = nesting::too_deep(text) {
        return Program { problems: vec![problem], ..Program::default() };
    }
    let mut text = text.to_owned();
    let mut tree = ruff_python_parser::parse_unchecked_source(&text, PySourceType::Python);
    if tree.has_invalid_syntax() {
        text = march::mended(&text);
        tree = ruff_python_parser::parse_unchecked_source(&text, PySourceType::Python);
    }
    let mut parser = Parser::new(&text);
    for error in tree.errors() {
        parser.complain(error.location, error.error.to_string());
    }
    let mut program = parser.program(tree.suite());
    parser.problems.sort_by_key(|problem| problem.line);
    parser.problems.dedup_by_key(|problem| problem.line);
    program.problems = parser.problems;
    program
}

struct Parser<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    problems: Vec<Problem>,
    /// What stands for the language or one of its names, with that name.
    prefixes: Vec<(String, String)>,
    /// Whether a user wrote it, and so may assign to a subscript.
    is_source: bool,
    is_in_kernel: bool,
    /// The functions that were cut out of the text, by the offsets of their stubs.
    deferred: BTreeMap<usize, &'a str>,
}

impl Parser<'_> {
    fn new(text: &str) -> Parser<'_> {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let prefixes = [("pl", ""), ("pld", "pld"), ("pypto.language", ""), ("tilescope.language", "")];
        let prefixes = prefixes.map(|(prefix, stands_for)| (prefix.into(), stands_for.into())).into();
        Parser {
            text,
            line_starts,
            problems: Vec::new(),
            prefixes,
            is_source: false,
            is_in_kernel: false,
            deferred: BTreeMap::new(),
        }
    }

    /// The `tile.add` of `pl.tile.add`, however it was imported.
    fn in_language(&self, path: &str) -> Option<String> {
        self.prefixes.iter().find_map(|(prefix, name)| match path.strip_prefix(&prefix[..])? {
            rest if name.is_empty() => rest.strip_prefix('.').map(str::to_owned),
            rest => (rest.is_empty() || rest.starts_with('.')).then(|| format!("{name}{rest}")),
        })
    }

    fn lines(&self, range: TextRange) -> Lines {
        let line = |offset: usize| self.line_starts.partition_point(|&start| start <= offset) as u32;
        let start = range.start().to_usize();
        Lines { first: line(start), last: line(range.end().to_usize().saturating_sub(1).max(start)) }
    }

    fn complain(&mut self, range: TextRange, message: impl Into<String>) {
        self.problems.push(Problem { line: self.lines(range).first, message: message.into() });
    }

    /// Notes that something is not understood, and returns its text.
    fn give_up(&mut self, range: TextRange, what: &str) -> String {
        self.complain(range, format!("this {what} is not part of PyPTO's printed IR"));
        self.spelling(range)
    }

    fn spelling(&self, range: TextRange) -> String {
        self.text.get(range.start().to_usize()..range.end().to_usize()).unwrap_or_default().to_owned()
    }

    fn program(&mut self, module: &[Stmt]) -> Program {
        let mut program = Program::default();
        for statement in module {
            match statement {
                Stmt::Import(_) | Stmt::ImportFrom(_) => program.imports.push(self.spelling(statement.range())),
                Stmt::ClassDef(class) => {
                    program.name = class.name.to_string();
                    for member in &class.body {
                        match member {
                            Stmt::FunctionDef(function) => program.functions.push(self.function(function)),
                            // Old compilers describe a cube and vector pair in a class with nothing but a comment.
                            Stmt::ClassDef(_) | Stmt::Pass(_) => {}
                            other => _ = self.give_up(other.range(), "member"),
                        }
                    }
                }
                Stmt::FunctionDef(function) => program.functions.push(self.function(function)),
                other => program.declarations.push(self.statement(other)),
            }
        }
        program
    }

    fn function(&mut self, function: &ast::StmtFunctionDef) -> Function {
        let decorator = function.decorator_list.first().map(|decorator| self.expression(&decorator.expression));
        let mut options = decorator.as_ref().and_then(Expression::as_call).map_or(Vec::new(), |it| it.keywords.clone());
        let kind = crate::keyword(&options, "type").and_then(|kind| FunctionKind::named(kind.as_member()?));
        options.retain(|(key, _)| kind.is_none() || key != "type");
        let listed = &Vec::from_iter(function.parameters.iter_non_variadic_params());
        if listed.len() != function.parameters.len() {
            self.give_up(function.parameters.range(), "list of parameters");
        }
        let takes_self = listed.first().is_some_and(|first| first.name() == "self");
        Function {
            name: function.name.to_string(),
            kind: kind.unwrap_or(FunctionKind::Opaque),
            options,
            takes_self,
            parameters: listed[usize::from(takes_self)..].iter().map(|it| self.parameter(&it.parameter)).collect(),
            returns: function.returns.as_ref().map(|returns| self.annotation(returns)),
            body: self.block(&function.body),
            lines: self.lines(function.range),
            has_buffer_ir: false,
        }
    }

    fn parameter(&mut self, parameter: &ast::Parameter) -> Parameter {
        let wrapper = parameter.annotation().and_then(ast::Expr::as_subscript_expr);
        let (direction, annotation) = match wrapper.map(|it| (self.expression(&it.value), &*it.slice)) {
            Some((name, inner)) if name.as_member() == Some("Out") => (Direction::Out, Some(inner)),
            Some((name, inner)) if name.as_member() == Some("InOut") => (Direction::InOut, Some(inner)),
            _ => (Direction::In, parameter.annotation()),
        };
        Parameter { name: parameter.name.to_string(), direction, annotation: annotation.map(|it| self.annotation(it)) }
    }
}

/// Whether Python takes it for a name, which it does not for a keyword.
pub fn is_identifier(text: &str) -> bool {
    // Any other text could be an expression that is too deep to parse.
    let is_one_word = text.chars().all(|letter| letter == '_' || letter.is_ascii_alphanumeric() || !letter.is_ascii());
    is_one_word
        && ruff_python_parser::parse_expression(text)
            .is_ok_and(|it| it.expr().as_name_expr().is_some_and(|it| it.id == text))
}
