//! What some Python statements hold that a script's tree does not show.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprNamed, MatchCase, Pattern, Stmt};

/// At any depth. A function or a class within the statements does not count.
#[derive(Default)]
pub(super) struct Rarities {
    pub has_yield: bool,
    pub has_return: bool,
    pub names_super: bool,
}

impl Rarities {
    pub fn of(statements: &[Stmt]) -> Rarities {
        let mut rarities = Rarities::default();
        rarities.visit_body(statements);
        rarities
    }
}

impl<'t> Visitor<'t> for Rarities {
    fn visit_stmt(&mut self, statement: &'t Stmt) {
        self.has_return |= statement.is_return_stmt();
        if !matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_)) {
            visitor::walk_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expression: &'t Expr) {
        match expression {
            Expr::Yield(_) | Expr::YieldFrom(_) => self.has_yield = true,
            Expr::Name(name) => self.names_super |= name.id == "super",
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}

/// Each `:=` in a statement. The statements within this one do not count.
pub(super) fn assignment_expressions(statement: &Stmt) -> Vec<&ExprNamed> {
    let mut found = AssignmentExpressions(Vec::new());
    visitor::walk_stmt(&mut found, statement);
    found.0
}

struct AssignmentExpressions<'t>(Vec<&'t ExprNamed>);

impl<'t> Visitor<'t> for AssignmentExpressions<'t> {
    fn visit_stmt(&mut self, _: &'t Stmt) {}

    fn visit_expr(&mut self, expression: &'t Expr) {
        match expression {
            // What its body binds is its own.
            Expr::Lambda(lambda) => lambda.parameters.iter().for_each(|parameters| self.visit_parameters(parameters)),
            _ => visitor::walk_expr(self, expression),
        }
        self.0.extend(expression.as_named_expr());
    }
}

pub(super) fn captured_names(cases: &[MatchCase]) -> Vec<String> {
    let mut captures = Captures(Vec::new());
    cases.iter().for_each(|case| captures.visit_pattern(&case.pattern));
    captures.0
}

struct Captures(Vec<String>);

impl<'t> Visitor<'t> for Captures {
    fn visit_pattern(&mut self, pattern: &'t Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(whole) => whole.name.as_ref(),
            Pattern::MatchStar(rest) => rest.name.as_ref(),
            Pattern::MatchMapping(mapping) => mapping.rest.as_ref(),
            _ => None,
        };
        self.0.extend(captured.map(ToString::to_string));
        visitor::walk_pattern(self, pattern);
    }
}
