//! What some Python statements hold that a script's tree does not show.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Pattern, Stmt};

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

/// A name that `:=` sets to a value, or that a `case` captures.
pub(super) struct Binding<'t> {
    pub name: &'t str,
    pub value: Option<&'t Expr>,
}

/// The statements within this one do not count.
pub(super) fn names_bound_in_passing(statement: &Stmt) -> Vec<Binding<'_>> {
    let mut bound = BoundNames(Vec::new());
    visitor::walk_stmt(&mut bound, statement);
    bound.0
}

struct BoundNames<'t>(Vec<Binding<'t>>);

impl<'t> Visitor<'t> for BoundNames<'t> {
    fn visit_stmt(&mut self, _: &'t Stmt) {}

    fn visit_expr(&mut self, expression: &'t Expr) {
        visitor::walk_expr(self, expression);
        if let Expr::Named(named) = expression {
            self.0
                .extend(named.target.as_name_expr().map(|name| Binding { name: &name.id, value: Some(&named.value) }));
        }
    }

    fn visit_pattern(&mut self, pattern: &'t Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(whole) => whole.name.as_ref(),
            Pattern::MatchStar(rest) => rest.name.as_ref(),
            Pattern::MatchMapping(mapping) => mapping.rest.as_ref(),
            _ => None,
        };
        self.0.extend(captured.map(|name| Binding { name, value: None }));
        visitor::walk_pattern(self, pattern);
    }
}
