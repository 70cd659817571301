//! Statements, and the branches at which names become results.

use tilescope_model::Code;
use tilescope_syntax::{DataType, Expression, Statement, StatementKind, Target};

use super::blocks::{bound_in, yields};
use super::context::{Body, Variable, Yielded};
use super::helpers::whole_call;
use super::loops::LoopHeader;
use crate::diagnostic::Diagnostic;
use crate::ops::Argument;
use crate::program::{Block, Exit, If, Kind};
use crate::scalar::{Expr, ValueId};
use crate::types::Type;

fn not_in_the_language(text: &str) -> Diagnostic {
    let word = text.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
    let first_line = text.lines().next().unwrap_or_default();
    let in_place =
        ["+=", "-=", "*=", "/=", "%=", "|=", "&="].into_iter().find(|operator| first_line.contains(operator));
    let (message, remedy) = match (word, in_place) {
        ("assert", _) => (
            "`assert` is not part of the language: a kernel is parsed, and never run by Python.".into(),
            "Use `pl.static_assert` for what is known when it compiles.",
        ),
        ("for", _) => (
            "A loop takes one counter, and with `init_values` a name for each.".into(),
            "Write `for i in pl.range(n):`, or `for i, (a,) in pl.range(n, init_values=(a0,)):`.",
        ),
        (_, Some(operator)) => (
            format!("`{operator}` is not part of the language."),
            "Write `x = x + 1` for a scalar, and `x = pl.add(x, y)` for a tensor or a tile.",
        ),
        _ => (
            "This statement is not part of the language.".into(),
            "A kernel has assignments to one name or one window, calls, `for`, `while`, `if`, `with` and `return`.",
        ),
    };
    Diagnostic::new(Code::UnsupportedSyntax, message).about(in_place.unwrap_or_default()).remedy(remedy)
}

/// One arm of an `if`, once it is lowered.
struct Arm<'e> {
    block: Block,
    yielded: Option<Yielded<'e>>,
    /// For each name that either arm binds.
    variables: Vec<Option<Variable>>,
}

impl<'e> Body<'_, 'e> {
    /// What follows a `return`, a `break` or a `continue` never runs, and is left out.
    pub(super) fn statements(&mut self, statements: &'e [Statement]) {
        let outer_values = yields(statements).then(|| self.first_values.clone());
        for statement in statements {
            if self.exit.is_some() {
                break;
            }
            (self.span.lines, self.heading) = (statement.lines, statement.heading_lines());
            self.whole_call = whole_call(statement);
            self.note_stale_reads();
            self.statement(statement);
        }
        if let Some(outer_values) = outer_values {
            self.first_values = outer_values;
        }
    }

    fn statement(&mut self, statement: &'e Statement) {
        match &statement.kind {
            StatementKind::Assign { targets, value } => self.assignment(targets, value),
            StatementKind::Evaluate(value) => self.evaluate(value),
            StatementKind::Yield { targets, values } => {
                let values = self.expressions(values);
                self.yielded = Some(Yielded { targets, values, span: self.span.clone() });
            }
            StatementKind::Return(values) => {
                let mut values = self.expressions(values);
                if let [Argument::List(items)] = &values[..] {
                    values = items.clone();
                }
                values.retain(|value| !value.is_none());
                let values = values.iter().map(|value| value.to_expr().unwrap_or(Expr::Unknown)).collect();
                self.exit = Some((Exit::Return, values, self.span.clone()));
            }
            StatementKind::If { condition, then, otherwise } => self.branch(condition, [then, otherwise]),
            StatementKind::While { condition, body } => {
                let header = LoopHeader { range: None, condition: Some(condition), carries: &[], allows_jumps: true };
                self.repeat(header, body);
            }
            StatementKind::For(looped) => self.for_loop(looped),
            StatementKind::With { scope, task, body } => self.with(scope, task.as_deref(), body),
            StatementKind::Break => self.leave(Exit::Break),
            StatementKind::Continue => self.leave(Exit::Continue),
            StatementKind::Pass => {}
            StatementKind::Unparsed(text) => {
                let diagnostic = not_in_the_language(text);
                let parameters = self.function.parameters.iter().map(|parameter| parameter.value).collect();
                self.push_opaque("", Some(diagnostic.clause()), parameters);
                self.report(diagnostic);
            }
        }
    }

    pub(super) fn condition(&mut self, condition: &Expression) -> Expr {
        let value = self.expression(condition);
        if !matches!(self.type_of(&value), Type::Scalar(DataType::Bool) | Type::Unknown) {
            let message = format!("A condition must be true or false, and this is {}.", self.describe(&value));
            self.report(
                Diagnostic::new(Code::TypeMismatch, message).about(condition).remedy("Compare a scalar: `x != 0`."),
            );
        }
        value.to_expr().filter(|_| self.type_of(&value).level().is_none()).unwrap_or(Expr::Unknown)
    }

    /// Whether a statement after the one at hand may read the name. In a loop, an earlier one may too.
    pub(super) fn is_read_later(&self, name: &str) -> bool {
        let is_carried = self.loops.iter().flat_map(|open| &open.carries).any(|(carried, _)| *carried == name);
        is_carried || self.last_reads.get(name).is_some_and(|line| *line > self.span.lines.last)
    }

    /// The type of a value that may be any of these.
    fn joined_type<'v>(&self, values: impl IntoIterator<Item = &'v Expr>) -> (Type, bool) {
        let values = Vec::from_iter(values.into_iter().filter(|value| **value != Expr::Unset));
        let is_loose = values
            .iter()
            .filter_map(|value| value.as_value())
            .any(|value| self.function.values[value.index()].is_loosely_typed);
        let join = |mut a: Type, mut b: Type| {
            if let (Type::Array(a), Type::Array(b), true) = (&mut a, &mut b, is_loose) {
                a.data_type = a.data_type.promoted(b.data_type);
                b.data_type = a.data_type;
            }
            a.join(&b).unwrap_or(Type::Unknown)
        };
        (values.into_iter().map(|value| self.function.expr_type(value)).reduce(join).unwrap_or(Type::Unknown), is_loose)
    }

    /// A value for what a loop or a branch hands on.
    pub(super) fn add_result(&mut self, name: &str, values: &[Expr]) -> ValueId {
        let (ty, is_loose) = self.joined_type(values);
        let result = self.function.add_value(name, ty);
        self.function.values[result.index()].is_loosely_typed = is_loose;
        result
    }

    /// Names the result for one target of a `pl.yield_`.
    pub(super) fn bind_yielded(&mut self, target: &'e Target, result: ValueId) {
        if let Some(annotation) = &target.annotation {
            let annotation = self.resolve(annotation);
            let stated = self.annotated_type(&annotation);
            self.annotate(result, &target.name, &stated);
        }
        self.define(&target.name, Argument::Operand(result.into()));
    }

    /// The tensor from before `first_new` that all these are, however they were written.
    pub(super) fn common_tensor(&self, values: &[Expr], first_new: usize) -> Option<ValueId> {
        let mut originals = values.iter().filter(|value| **value != Expr::Unset).map(|value| self.original(value));
        let first = originals.next()?.as_value().filter(|first| first.index() < first_new)?;
        let is_tensor = self.function.ty(first).level() == Some(crate::Level::Tensor);
        (is_tensor && originals.all(|other| other == first.into())).then_some(first)
    }

    fn branch(&mut self, condition: &Expression, blocks: [&'e [Statement]; 2]) {
        let condition = self.condition(condition);
        let (names, first_new) = (bound_in(&blocks), self.function.values.len());
        let before = Vec::from_iter(names.iter().map(|name| self.variables.get(name).cloned()));
        let (spent_before, outer_yield) = (self.spent.clone(), self.yielded.take());
        let mut spent_after = self.spent.clone();
        let (was_dead, truth) = (self.is_dead, condition.number().map(|truth| truth.is_true()));

        let mut arms = [(blocks[0], true), (blocks[1], false)].map(|(statements, runs_when)| {
            self.is_dead = was_dead || truth == Some(!runs_when);
            let block = self.nested(|body| body.statements(statements));
            let variables = names.iter().map(|name| self.variables.remove(name)).collect();
            self.variables.extend(names.iter().zip(&before).filter_map(|(name, old)| Some((*name, old.clone()?))));
            spent_after.extend(std::mem::replace(&mut self.spent, spent_before.clone()));
            Arm { block, yielded: self.yielded.take(), variables }
        });
        spent_after.retain(|name, _| !names.contains(name));
        (self.spent, self.yielded, self.is_dead) = (spent_after, outer_yield, was_dead);

        let mut results = Vec::new();
        let mut joining = Vec::from_iter(arms.iter_mut().filter(|arm| arm.block.exit == Exit::Yield));
        let targets = joining.iter().find_map(|arm| arm.yielded.as_ref()).map_or(&[][..], |yielded| yielded.targets);
        if let Some(target) = targets.first().filter(|_| joining.iter().any(|arm| arm.yielded.is_none())) {
            let message = format!("Only one arm of this `if` yields `{}`.", target.name);
            self.report(
                Diagnostic::new(Code::TypeMismatch, message).about("if").remedy("End both arms with `pl.yield_`."),
            );
        }
        for (position, target) in targets.iter().enumerate() {
            let yielded = |arm: &&mut Arm| arm.yielded.as_ref()?.values.get(position)?.to_expr();
            let values = Vec::from_iter(joining.iter().map(|arm| yielded(arm).unwrap_or(Expr::Unset)));
            let result = self.add_result(&target.name, &values);
            self.same_as.extend(self.common_tensor(&values, first_new).map(|same| (result, same)));
            self.bind_yielded(target, result);
            results.push(result);
            joining.iter_mut().zip(values).for_each(|(arm, value)| arm.block.values.push(value));
        }
        for arm in &mut joining {
            arm.yielded.iter().for_each(|yielded| arm.block.exit_span = yielded.span.clone());
        }

        for (position, name) in names.iter().copied().enumerate() {
            if targets.iter().any(|target| target.name == name) || !self.is_read_later(name) {
                continue;
            }
            let variables = Vec::from_iter(joining.iter().map(|arm| arm.variables[position].clone()));
            let Some(set) = variables.iter().flatten().next().cloned() else { continue };
            let operand =
                |variable: &Option<Variable>| variable.as_ref().map_or(Some(Expr::Unset), |own| own.value.to_expr());
            let values: Option<Vec<Expr>> = variables.iter().map(operand).collect();
            let is_unchanged =
                variables.iter().all(|variable| variable.as_ref().is_some_and(|own| own.value == set.value))
                    && set.value.values().iter().all(|value| value.index() < first_new);
            let value = match values {
                _ if is_unchanged => set.value.clone(),
                None => Argument::UNKNOWN,
                Some(values) => {
                    Argument::Operand(Expr::Value(self.common_tensor(&values, first_new).unwrap_or_else(|| {
                        let result = self.add_result(name, &values);
                        results.push(result);
                        joining.iter_mut().zip(values).for_each(|(arm, value)| arm.block.values.push(value));
                        result
                    })))
                }
            };
            let escaped = match variables.iter().any(Option::is_none) {
                true => Some(("one arm of an `if`", set.line)),
                false => variables.iter().flatten().find_map(|variable| variable.escaped),
            };
            self.variables.insert(name, Variable { value, escaped, line: set.line });
        }
        self.push(Kind::If(If { condition, arms: arms.map(|arm| arm.block) }), results);
    }
}
