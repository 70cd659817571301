//! Blocks, branches and jumps.

use super::value::{Slot, Value};
use super::{Path, Result, Unroller};
use crate::graph::{Decision, Step};
use crate::syntax::{Case, Expression, Statement, StatementKind};

/// The paths that have jumped, and wait for the end of their loop or function.
#[derive(Default)]
pub struct Jumps<'a> {
    pub breaks: Vec<Path<'a>>,
    pub continues: Vec<Path<'a>>,
    pub returns: Vec<(Path<'a>, Value<'a>)>,
}

impl<'a> Unroller<'a> {
    /// Gives the paths that reach the end of the statement.
    fn run(
        &mut self,
        statement: &'a Statement,
        mut paths: Vec<Path<'a>>,
        jumps: &mut Jumps<'a>,
    ) -> Result<Vec<Path<'a>>> {
        self.line = statement.line;
        match &statement.kind {
            StatementKind::Block(statements) => return self.run_block(statements, paths, jumps),
            StatementKind::If { condition, then, otherwise } => {
                let [holds, fails] = self.branch(condition, None, paths)?;
                let mut ends = self.run_scoped(then, holds, jumps)?;
                match otherwise {
                    Some(otherwise) => ends.extend(self.run_scoped(otherwise, fails, jumps)?),
                    None => ends.extend(fails),
                }
                return self.join(ends);
            }
            StatementKind::Loop(repeated) => return self.run_loop(repeated, paths, jumps),
            StatementKind::Switch { value, cases } => return self.run_switch(value, cases, paths, jumps),
            StatementKind::Evaluate(expression) => {
                let mut ends = Vec::new();
                for path in paths {
                    self.run_expression(expression, path, &mut ends)?;
                }
                return self.join(ends);
            }
            StatementKind::Declare(_)
            | StatementKind::Struct(_)
            | StatementKind::Enum(_)
            | StatementKind::Import(_) => {
                let start = self.scope.names.len();
                let mut length = None;
                for path in &mut paths {
                    self.scope.truncate(start);
                    self.declare(statement, path)?;
                    if *length.get_or_insert(path.slots.len()) != path.slots.len() {
                        return self.unsupported("an array whose length varies");
                    }
                }
            }
            StatementKind::Return(value) => {
                for mut path in paths.drain(..) {
                    let value = value.as_ref().map_or(Ok(0.into()), |value| self.evaluate(value, &mut path))?;
                    jumps.returns.push((path, value));
                }
            }
            StatementKind::Break => jumps.breaks.append(&mut paths),
            StatementKind::Continue => jumps.continues.append(&mut paths),
            StatementKind::Unsupported(construct) => return self.unsupported(construct),
        }
        Ok(paths)
    }

    pub(super) fn run_scoped(
        &mut self,
        statement: &'a Statement,
        paths: Vec<Path<'a>>,
        jumps: &mut Jumps<'a>,
    ) -> Result<Vec<Path<'a>>> {
        match &statement.kind {
            StatementKind::Block(statements) => self.run_block(statements, paths, jumps),
            _ => self.run_block(std::slice::from_ref(statement), paths, jumps),
        }
    }

    fn run_block(
        &mut self,
        statements: &'a [Statement],
        mut paths: Vec<Path<'a>>,
        jumps: &mut Jumps<'a>,
    ) -> Result<Vec<Path<'a>>> {
        let start = self.scope.names.len();
        for statement in statements {
            if paths.is_empty() {
                break;
            }
            paths = self.nested(|this| this.run(statement, paths, jumps))?;
        }
        self.leave_scope(start, paths)
    }

    /// Ends the variables from this slot on, after which more paths may be alike.
    pub(super) fn leave_scope(&mut self, start: Slot, mut paths: Vec<Path<'a>>) -> Result<Vec<Path<'a>>> {
        self.scope.truncate(start);
        for path in &mut paths {
            path.slots.truncate(start);
        }
        self.join(paths)
    }

    /// Sorts paths by whether the value equals the label or, with no label, is true.
    fn branch(
        &mut self,
        value: &'a Expression,
        label: Option<&'a Expression>,
        paths: Vec<Path<'a>>,
    ) -> Result<[Vec<Path<'a>>; 2]> {
        let mut arms = [Vec::new(), Vec::new()];
        for mut path in paths {
            let mut condition = self.evaluate(value, &mut path)?;
            if let Some(label) = label {
                let label = self.evaluate(label, &mut path)?;
                condition = self.operate("==", condition, label)?;
            }
            let condition = self.integer(condition)?;
            for (arm, path) in self.split(path, &condition)?.into_iter().enumerate() {
                let Some(mut path) = path else { continue };
                if condition.constant().is_none() && label.is_none() {
                    self.emit(&mut path, Step::Decide(Decision::Branch(arm == 0)));
                }
                arms[arm].push(path);
            }
        }
        Ok(arms)
    }

    fn run_switch(
        &mut self,
        value: &'a Expression,
        cases: &'a [Case],
        mut unmatched: Vec<Path<'a>>,
        jumps: &mut Jumps<'a>,
    ) -> Result<Vec<Path<'a>>> {
        let mut entries = Vec::new();
        for case in cases {
            let mut matched = Vec::new();
            if let Some(label) = &case.label {
                [matched, unmatched] =
                    self.without_effects("a `switch`", |this| this.branch(value, Some(label), unmatched))?;
            }
            entries.push(matched);
        }
        let start = self.scope.names.len();
        let outer_breaks = std::mem::take(&mut jumps.breaks);
        let mut paths = Vec::new();
        for (case, matched) in cases.iter().zip(entries) {
            paths.extend(matched);
            if case.label.is_none() {
                paths.append(&mut unmatched);
            }
            paths = self.run_block(&case.body, paths, jumps)?;
        }
        paths.extend(std::mem::replace(&mut jumps.breaks, outer_breaks));
        paths.extend(unmatched);
        self.leave_scope(start, paths)
    }
}
