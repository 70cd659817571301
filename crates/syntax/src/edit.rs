//! Changes a syntax tree in place.

use crate::{Block, Call, Expression, Statement, StatementKind};

impl Expression {
    /// Calls `change` on every part, the innermost first, and then on the whole.
    pub(crate) fn rewrite(&mut self, change: &mut impl FnMut(&mut Expression)) {
        match self {
            Expression::List(items) | Expression::Tuple(items) => {
                items.iter_mut().for_each(|item| item.rewrite(change));
            }
            Expression::Dictionary(pairs) => pairs.iter_mut().for_each(|(_, value)| value.rewrite(change)),
            Expression::Unary(_, operand) => operand.rewrite(change),
            Expression::Binary(_, sides) | Expression::Index(sides) => {
                sides.iter_mut().for_each(|side| side.rewrite(change));
            }
            Expression::Call(call) => call.parts_mut().for_each(|part| part.rewrite(change)),
            _ => {}
        }
        change(self);
    }
}

impl Call {
    fn parts_mut(&mut self) -> impl Iterator<Item = &mut Expression> {
        self.arguments.iter_mut().chain(self.keywords.iter_mut().map(|(_, value)| value))
    }

    pub(crate) fn take_keyword(&mut self, name: &str) -> Option<Expression> {
        let position = self.keywords.iter().position(|(key, _)| key == name)?;
        Some(self.keywords.remove(position).1)
    }
}

impl Statement {
    pub(crate) fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match &mut self.kind {
            StatementKind::For(looped) => vec![&mut looped.body],
            StatementKind::While { body, .. } | StatementKind::With { body, .. } => vec![body],
            StatementKind::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    /// Those of its own line, without its blocks'.
    pub(crate) fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        match &mut self.kind {
            StatementKind::Assign { value, .. } | StatementKind::Evaluate(value) => vec![value],
            StatementKind::While { condition, .. } | StatementKind::If { condition, .. } => vec![condition],
            StatementKind::Yield { values, .. } | StatementKind::Return(values) => values.iter_mut().collect(),
            StatementKind::For(looped) => {
                let initial = looped.carries.iter_mut().map(|carry| &mut carry.initial);
                looped.range.parts_mut().chain(initial).collect()
            }
            StatementKind::With { scope, .. } => scope.parts_mut().collect(),
            _ => Vec::new(),
        }
    }
}

/// Calls `change` on every statement, in the order of the text.
pub(crate) fn for_each_statement(block: &mut Block, change: &mut impl FnMut(&mut Statement)) {
    for statement in block {
        change(statement);
        for inner in statement.blocks_mut() {
            for_each_statement(inner, change);
        }
    }
}
