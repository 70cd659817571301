//! `with pl.at`, `pl.spmd` and `pl.split_aiv`: the scopes that say where their bodies run.

use tilescope_model::Code;
use tilescope_syntax::{self as syntax, Expression, FunctionKind, Statement, StatementKind, keyword, statements_in};

use super::blocks::has_exit;
use super::calls::task_id;
use super::context::{Body, OpenScope};
use super::environment::DefinitionId;
use super::headers::{allows_jumps, scope_kind, split_axis, split_in};
use super::loops::LoopHeader;
use crate::diagnostic::Diagnostic;
use crate::ops::{Argument, CoreQuery, Query};
use crate::program::{Block, Exit, Kind, Placement, Range, RangeStyle, RuntimeScope, Scope, ScopeKind, Task};
use crate::scalar::Expr;
use crate::types::Type;

/// Of inline functions within each other, when looking for a task in them.
const MAX_DEPTH: usize = 24;

impl<'e> Body<'_, 'e> {
    /// The options that `pl.at` and `pl.spmd` share.
    fn task(&mut self, header: &syntax::Call) -> Task {
        if let Some(dependencies) = header.option("deps") {
            self.dependencies(dependencies);
        }
        let mode = split_in(header)
            .and_then(|split| split.arguments.first().or(keyword(&split.keywords, "mode")))
            .map(|mode| self.fold(mode));
        let name_hint = header.option("name_hint").map(|hint| self.fold(hint));
        let count = header.arguments.first().or(header.option("core_num")).filter(|_| header.builtin() == Some("spmd"));
        Task {
            name_hint: name_hint.as_ref().and_then(Expression::as_text).unwrap_or_default().into(),
            blocks: count.map(|count| self.block_count(count)),
            predicate: header.option("predicate").map(|predicate| self.scalar(predicate)),
            split: split_axis(mode.as_ref().or(header.option("split"))),
        }
    }

    /// Whether these statements start tasks, themselves or through inline functions.
    fn starts_tasks(&self, within: DefinitionId, statements: &[Statement], depth: usize) -> bool {
        statements_in(statements).any(|statement| {
            if matches!(&statement.kind, StatementKind::With { scope, .. } if scope.builtin() == Some("at")) {
                return true;
            }
            statement.calls().filter_map(|call| self.all.callee_of(within, call)).any(|callee| {
                let definition = self.all.environment.definition(callee);
                let is_followed = definition.kind() == FunctionKind::Inline && depth < MAX_DEPTH;
                !is_followed || self.starts_tasks(callee, &definition.syntax.body, depth + 1)
            })
        })
    }

    /// Lowers a body whose names hold after it, as if they had been set outside.
    fn transparent(&mut self, kind: Option<ScopeKind>, placement: Placement, fill: impl FnOnce(&mut Self)) {
        let (outer, first_new) = ((self.placement, self.split), self.function.values.len());
        self.placement = placement;
        if let Some(ScopeKind::Lanes(split)) = kind {
            self.split = split;
        }
        match kind {
            None => fill(self),
            Some(kind) => {
                let mut body = self.nested(fill);
                let Block { exit, values, exit_span, .. } = &mut body;
                let leaves =
                    (*exit != Exit::Yield).then(|| (std::mem::take(exit), std::mem::take(values), exit_span.clone()));
                self.push(Kind::Scope(Scope { kind, body }), Vec::new());
                self.exit = leaves.map(|(exit, values, span)| {
                    (exit, values.iter().map(|value| self.outer_tensor(value, first_new)).collect(), span)
                });
            }
        }
        (self.placement, self.split) = outer;
    }

    /// A task may run on no block at all, so a tensor that it writes goes on under its older value.
    fn outer_tensor(&self, value: &Expr, first_new: usize) -> Expr {
        let original = self.original(value);
        if original.as_value().is_some_and(|older| older.index() < first_new) { original } else { value.clone() }
    }

    fn after_scope(&mut self, statements: &'e [Statement], first_new: usize) {
        for name in statements_in(statements).flat_map(Statement::names_bound) {
            let value = self.variables.get(name).and_then(|variable| variable.value.to_expr()?.as_value());
            let Some(value) = value.map(|value| self.outer_tensor(&value.into(), first_new)) else { continue };
            self.variables.entry(name).and_modify(|variable| variable.value = Argument::Operand(value));
        }
    }

    /// `None` if the code is on a core already.
    fn enter_core(&mut self, header: &syntax::Call, task: Task) -> Option<ScopeKind> {
        if self.placement != Placement::Core {
            return Some(ScopeKind::Task(task));
        }
        let diagnostic =
            Diagnostic::new(Code::MisplacedOperation, "This code runs on a core already, and cannot start a task.");
        self.report(diagnostic.about(&header.callee).remedy("Close the outer scope first."));
        None
    }

    pub(super) fn with(&mut self, header: &'e syntax::Call, task_name: Option<&'e str>, statements: &'e [Statement]) {
        self.check_scope_header(header, task_name.is_some(), statements);
        let task = self.task(header);
        let (kind, placement) = match header.builtin() {
            Some("at") => {
                let level = header.arguments.first().or(header.option("level")).map(|level| self.expression(level));
                // One that lacks its level has been reported, and is most likely meant for the cores.
                if level.is_none_or(|level| level.as_member() == Some("CORE_GROUP")) {
                    (self.enter_core(header, task), Placement::Core)
                } else {
                    (None, Placement::Unknown)
                }
            }
            Some("spmd") if self.starts_tasks(self.id, statements, 0) => {
                let blocks = task.blocks.unwrap_or(Expr::Unknown);
                (Some(ScopeKind::Launch { blocks, predicate: task.predicate }), self.placement)
            }
            Some("spmd") => (self.enter_core(header, task), Placement::Core),
            Some("scope") => {
                (header.option("device").map(|device| ScopeKind::Rank(self.scalar(device))), self.placement)
            }
            Some("manual_scope" | "cluster") => (None, self.placement),
            _ => {
                let diagnostic =
                    Diagnostic::new(Code::UnsupportedSyntax, format!("`{}` is not a scope.", header.callee));
                let remedy = "Use `pl.at`, `pl.spmd`, `pl.cluster`, `pl.scope` or `pl.manual_scope`.";
                self.recover(&Expression::None, diagnostic.about(&header.callee).remedy(remedy));
                (None, Placement::Unknown)
            }
        };
        if kind.is_none() && matches!(scope_kind(header), "scope" | "manual_scope") {
            let scope = RuntimeScope { lines: self.span.lines, is_manual: scope_kind(header) == "manual_scope" };
            self.function.attributes.runtime_scopes.push(scope);
        }
        let first_new = self.function.values.len();
        self.scopes.push(OpenScope { header, line: self.heading.first });
        self.transparent(kind, placement, |body| body.statements(statements));
        self.scopes.pop();
        self.after_scope(statements, first_new);
        if let Some(name) = task_name {
            self.define(name, task_id());
            let around = self.scopes.iter().rfind(|scope| matches!(scope_kind(scope.header), "scope" | "manual_scope"));
            self.task_scopes.extend(around.map(|scope| (name, scope.line)));
        }
    }

    /// `for block in pl.spmd(n)` and `for lane in pl.split_aiv(2, …)` are scopes, whose trips run side by side.
    pub(super) fn loop_over_cores(&mut self, looped: &'e syntax::Loop) {
        let header = &looped.range;
        let (kind, what) = if header.builtin() == Some("spmd") {
            let task = self.task(header);
            (self.enter_core(header, task), CoreQuery::BlockIndex)
        } else {
            let mode = keyword(&header.keywords, "mode").map(|mode| self.fold(mode));
            (Some(ScopeKind::Lanes(split_axis(mode.as_ref()))), CoreQuery::Lane)
        };
        // Outside a task, a region of lanes is a task of its own.
        let needs_task = what == CoreQuery::Lane && self.placement == Placement::Control;
        let first_new = self.function.values.len();
        self.scopes.push(OpenScope { header, line: self.heading.first });
        self.transparent(needs_task.then(|| ScopeKind::Task(Task::default())), self.placement, |body| {
            body.transparent(kind, Placement::Core, |body| body.one_trip(looped, what));
        });
        self.scopes.pop();
        self.after_scope(&looped.body, first_new);
    }

    fn one_trip(&mut self, looped: &'e syntax::Loop, what: CoreQuery) {
        if let Some(name) = looped.counter.as_deref().filter(|name| self.last_reads.contains_key(name)) {
            let index = self.push_op(Query { what }, Type::INDEX);
            self.function.values[index.index()].name = name.into();
            self.define(name, Argument::Operand(index.into()));
        }
        if !has_exit(&looped.body) && looped.carries.is_empty() {
            return self.statements(&looped.body);
        }
        let counter = self.function.add_value("", Type::INDEX);
        let once = Range { counter, start: Expr::ZERO, stop: Expr::ONE, step: Expr::ONE, style: RangeStyle::Unroll };
        let (carries, allows_jumps) = (&looped.carries, allows_jumps(looped));
        self.repeat(LoopHeader { range: Some((once, None)), condition: None, carries, allows_jumps }, &looped.body);
    }
}
