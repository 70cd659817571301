//! What a pass needs to change a program in place.

use crate::operations::{Bound, Meaning};
use crate::{Block, Call, Expression, Statement, StatementKind, Target, Type};

impl Expression {
    pub fn parts_mut(&mut self) -> Vec<&mut Expression> {
        match self {
            Expression::List(items) | Expression::Tuple(items) => items.iter_mut().collect(),
            Expression::Dictionary(pairs) => pairs.iter_mut().map(|it| &mut it.1).collect(),
            Expression::Unary(_, inner) => vec![inner],
            Expression::Binary(_, sides) | Expression::Index(sides) => sides.iter_mut().collect(),
            Expression::Call(call) => call.parts_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// Calls `change` on every part, the innermost first, and then on the whole.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expression)) {
        self.parts_mut().into_iter().for_each(|part| part.rewrite(change));
        change(self);
    }
}

impl Call {
    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Expression> {
        self.arguments.iter_mut().chain(self.keywords.iter_mut().map(|it| &mut it.1))
    }

    pub fn meaning(&self) -> Option<Meaning> {
        Some(self.operation()?.meaning)
    }

    /// `None` unless it is an operation, and its arguments fit.
    pub fn operands(&self) -> Option<Bound<&Expression>> {
        self.operation()?.bind(&self.arguments, self.keywords.iter().map(|(key, value)| (&key[..], value))).ok()
    }

    pub fn operands_mut(&mut self) -> Vec<(&'static str, &mut Expression)> {
        let Some(operation) = self.operation() else { return Vec::new() };
        let bound = operation.bind(&mut self.arguments, self.keywords.iter_mut().map(|(key, value)| (&key[..], value)));
        bound.map_or(Vec::new(), |it| it.into_pairs().collect())
    }

    /// The argument for a parameter of its operation, however it was passed.
    pub fn operand(&self, parameter: &str) -> Option<&Expression> {
        self.operands()?.get(parameter).copied().filter(|it| **it != Expression::None)
    }

    pub fn operand_name(&self, parameter: &str) -> Option<&str> {
        self.operand(parameter)?.as_name()
    }
}

impl Statement {
    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match &mut self.kind {
            StatementKind::For(looped) => vec![&mut looped.body],
            StatementKind::While { body, .. } | StatementKind::With { body, .. } => vec![body],
            StatementKind::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    pub fn targets_mut(&mut self) -> &mut [Target] {
        match &mut self.kind {
            StatementKind::Assign { targets, .. } | StatementKind::Yield { targets, .. } => targets,
            _ => &mut [],
        }
    }

    pub fn call_mut(&mut self) -> Option<&mut Call> {
        match &mut self.kind {
            StatementKind::Assign { value: Expression::Call(call), .. }
            | StatementKind::Evaluate(Expression::Call(call)) => Some(call),
            _ => None,
        }
    }

    /// All that its own line reads, with a scope's options and the valid extents that an annotation states.
    pub fn inputs_mut(&mut self) -> Vec<&mut Expression> {
        match &mut self.kind {
            StatementKind::Assign { targets, value } => {
                let views = targets.iter_mut().filter_map(|it| match it.annotation.as_mut()? {
                    Type::Tensor(shaped) | Type::Tile(shaped) => shaped.view.as_mut(),
                    _ => None,
                });
                [value].into_iter().chain(views.flat_map(Call::parts_mut)).collect()
            }
            StatementKind::Evaluate(value) => vec![value],
            StatementKind::While { condition, .. } | StatementKind::If { condition, .. } => vec![condition],
            StatementKind::Yield { values, .. } | StatementKind::Return(values) => values.iter_mut().collect(),
            StatementKind::For(looped) => {
                looped.range.parts_mut().chain(looped.carries.iter_mut().map(|it| &mut it.initial)).collect()
            }
            StatementKind::With { scope, .. } => scope.parts_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// The names in [`Statement::inputs_mut`].
    pub fn names_read(&self) -> Vec<&str> {
        let options = match &self.kind {
            StatementKind::With { scope, .. } => Some(scope),
            StatementKind::Assign { targets, .. } => {
                targets.first().and_then(|it| it.annotation.as_ref()?.as_shaped()?.view.as_ref())
            }
            _ => None,
        };
        let options = options.into_iter().flat_map(|it| &it.keywords).map(|it| &it.1);
        self.expressions().into_iter().chain(options).flat_map(Expression::names).collect()
    }

    /// The names that its own line binds.
    pub fn names_bound(&self) -> Vec<&str> {
        match &self.kind {
            StatementKind::For(looped) => {
                looped.counter.iter().chain(looped.carries.iter().map(|it| &it.name)).map(String::as_str).collect()
            }
            _ => self.targets().iter().map(|it| &it.name[..]).collect(),
        }
    }
}

/// Calls `change` on every statement, in the order of the text.
pub fn for_each_statement(block: &mut Block, change: &mut impl FnMut(&mut Statement)) {
    for statement in block {
        change(statement);
        statement.blocks_mut().into_iter().for_each(|inner| for_each_statement(inner, change));
    }
}
