use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Parser;
use crate::{Block, Call, Callee, Carry, Expression, Loop, Statement, StatementKind, Target, Type};

fn name_of(expression: &Expr) -> Option<String> {
    Some(expression.as_name_expr()?.id.to_string())
}

/// The names of `a` or of `a, b`.
fn names_of(expression: &Expr) -> Option<Vec<String>> {
    match expression {
        Expr::Tuple(tuple) => tuple.elts.iter().map(name_of).collect(),
        other => Some(vec![name_of(other)?]),
    }
}

impl Parser<'_> {
    pub(super) fn block(&mut self, statements: &[Stmt]) -> Block {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> Statement {
        let kind = self.known_statement(statement);
        let kind = kind.unwrap_or_else(|| StatementKind::Unparsed(self.give_up(statement.range(), "statement")));
        let lines = self.lines(statement.range());
        let above = self.line_starts[..lines.first as usize]
            .windows(2)
            .rev()
            .map(|it| self.text[it[0]..it[1]].trim_start().trim_end_matches(['\r', '\n']));
        let mut comments: Vec<String> = above.map_while(|line| Some(line.strip_prefix('#')?.to_owned())).collect();
        comments.reverse();
        Statement { kind, lines, source: None, comments }
    }

    fn known_statement(&mut self, statement: &Stmt) -> Option<StatementKind> {
        Some(match statement {
            Stmt::AnnAssign(assignment) => {
                let annotation = self.annotation(&assignment.annotation);
                self.assignment(vec![name_of(&assignment.target)?], Some(annotation), assignment.value.as_ref()?)
            }
            Stmt::Assign(assignment) => match &assignment.targets[..] {
                [Expr::Subscript(window)] if self.is_source => {
                    let arguments =
                        [&window.value, &window.slice, &assignment.value].map(|it| self.expression(it)).into();
                    let call =
                        Call { callee: Callee::Builtin(Call::SUBSCRIPT_WRITE.into()), arguments, keywords: Vec::new() };
                    let targets = vec![Target { name: name_of(&window.value)?, annotation: None }];
                    StatementKind::Assign { targets, value: Expression::Call(call.into()) }
                }
                [target] => self.assignment(names_of(target)?, None, &assignment.value),
                _ => return None,
            },
            Stmt::Expr(bare) => self.assignment(Vec::new(), None, &bare.value),
            Stmt::Return(returned) => {
                StatementKind::Return(match returned.value.as_ref().map(|it| self.expression(it)) {
                    Some(Expression::Tuple(values)) if values.len() > 1 => values,
                    value => value.into_iter().collect(),
                })
            }
            Stmt::For(looped) if looped.orelse.is_empty() => StatementKind::For(self.for_loop(looped)?.into()),
            Stmt::While(looped) if looped.orelse.is_empty() => {
                StatementKind::While { condition: self.expression(&looped.test), body: self.block(&looped.body) }
            }
            Stmt::If(branch) => self.branch(&branch.test, &branch.body, &branch.elif_else_clauses),
            Stmt::With(with) => match &with.items[..] {
                [item] => StatementKind::With {
                    scope: self.call(item.context_expr.as_call_expr()?)?,
                    task: item.optional_vars.as_ref().map_or(Some(None), |name| name_of(name).map(Some))?,
                    body: self.block(&with.body),
                },
                _ => return None,
            },
            Stmt::Break(_) => StatementKind::Break,
            Stmt::Continue(_) => StatementKind::Continue,
            Stmt::Pass(_) => StatementKind::Pass,
            _ => return None,
        })
    }

    fn assignment(&mut self, names: Vec<String>, mut annotation: Option<Type>, value: &Expr) -> StatementKind {
        let targets: Vec<_> = names.into_iter().map(|name| Target { name, annotation: annotation.take() }).collect();
        match self.expression(value) {
            Expression::Call(call) if call.builtin() == Some("yield_") => {
                StatementKind::Yield { targets, values: call.arguments }
            }
            value if targets.is_empty() => StatementKind::Evaluate(value),
            value => StatementKind::Assign { targets, value },
        }
    }

    fn for_loop(&mut self, looped: &ast::StmtFor) -> Option<Loop> {
        let mut range = self.call(looped.iter.as_call_expr()?)?;
        let (counter, carried) = match looped.target.as_tuple_expr().map(|tuple| &tuple.elts[..]) {
            _ if range.builtin() == Some("while_") => (None, names_of(&looped.target)?),
            Some([counter, carried @ Expr::Tuple(_)]) => (Some(name_of(counter)?), names_of(carried)?),
            _ => (Some(name_of(&looped.target)?), Vec::new()),
        };
        let initial = match range.take_keyword("init_values") {
            Some(values) => values.as_items()?.to_vec(),
            None => Vec::new(),
        };
        if initial.len() != carried.len() {
            return None;
        }
        let carries = carried.into_iter().zip(initial).map(|(name, initial)| Carry { name, initial }).collect();
        Some(Loop { counter, carries, range, body: self.block(&looped.body) })
    }

    fn branch(&mut self, condition: &Expr, then: &[Stmt], rest: &[ast::ElifElseClause]) -> StatementKind {
        let (condition, then) = (self.expression(condition), self.block(then));
        let otherwise = match rest {
            [ast::ElifElseClause { test: Some(test), body, range, .. }, later @ ..] => {
                let lines = self.lines(later.iter().map(Ranged::range).fold(*range, TextRange::cover));
                vec![Statement { kind: self.branch(test, body, later), lines, source: None, comments: Vec::new() }]
            }
            [last, ..] => self.block(&last.body),
            [] => Vec::new(),
        };
        StatementKind::If { condition, then, otherwise }
    }
}
