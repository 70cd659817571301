//! The statements of a function's body.

use tree_sitter::Node;

use super::{Lowering, TOO_DEEP, children, describe, field, line_of};
use crate::syntax::{Case, Loop, Statement, StatementKind};

impl Lowering<'_> {
    pub fn statement(self, node: Node) -> Statement {
        let kind = match self.deeper() {
            Some(inner) => inner.try_statement(node).unwrap_or_else(|| StatementKind::Unsupported(describe(node))),
            None => StatementKind::Unsupported(TOO_DEEP.to_owned()),
        };
        Statement { line: line_of(node), kind }
    }

    fn statements(self, nodes: &[Node]) -> Vec<Statement> {
        nodes.iter().map(|node| self.statement(*node)).collect()
    }

    fn try_statement(self, node: Node) -> Option<StatementKind> {
        Some(match node.kind() {
            "compound_statement" | "else_clause" => StatementKind::Block(self.statements(&children(node))),
            "expression_statement" => match node.named_child(0) {
                Some(expression) => StatementKind::Evaluate(self.expression(expression)),
                None => StatementKind::Declare(Vec::new()),
            },
            "if_statement" => StatementKind::If {
                condition: self.optional(node, "condition")?,
                then: Box::new(self.statement(field(node, "consequence")?)),
                otherwise: field(node, "alternative").map(|arm| Box::new(self.statement(arm))),
            },
            "for_statement" | "while_statement" | "do_statement" => self.repetition(node)?,
            "switch_statement" => {
                let cases = children(field(node, "body")?).into_iter().map(|case| self.case(case));
                StatementKind::Switch { value: self.optional(node, "condition")?, cases: cases.collect::<Option<_>>()? }
            }
            "return_statement" => StatementKind::Return(node.named_child(0).map(|value| self.expression(value))),
            "break_statement" => StatementKind::Break,
            "continue_statement" => StatementKind::Continue,
            "attributed_statement" => self.statement(*children(node).last()?).kind,
            _ => self.declaration(node)?,
        })
    }

    /// A loop lies in a block with its first clause, which gives the counter its scope.
    fn repetition(self, node: Node) -> Option<StatementKind> {
        let line = line_of(node);
        let mut block = Vec::new();
        match field(node, "initializer") {
            Some(first) if first.kind() == "declaration" => block.push(self.statement(first)),
            Some(first) => block.push(Statement { line, kind: StatementKind::Evaluate(self.expression(first)) }),
            None => {}
        }
        let repeated = Loop {
            condition: self.optional(node, "condition"),
            step: self.optional(node, "update"),
            body: self.statement(field(node, "body")?),
            tests_first: node.kind() != "do_statement",
        };
        block.push(Statement { line, kind: StatementKind::Loop(Box::new(repeated)) });
        Some(StatementKind::Block(block))
    }

    fn case(self, node: Node) -> Option<Case> {
        if node.kind() != "case_statement" {
            return None;
        }
        let label = self.optional(node, "value");
        let body = self.statements(children(node).get(usize::from(label.is_some())..)?);
        Some(Case { label, body })
    }
}
