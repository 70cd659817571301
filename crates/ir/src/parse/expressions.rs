use ruff_python_ast::{self as ast, Expr, Number, UnaryOp};
use ruff_text_size::Ranged;

use super::Parser;
use crate::{BinaryOperator, Call, Callee, Expression, UnaryOperator};

/// `a.b.c`, if the expression is nothing but that.
fn dotted(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Name(name) => Some(name.id.to_string()),
        Expr::Attribute(attribute) => Some(dotted(&attribute.value)? + "." + attribute.attr.as_str()),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> Expression {
        self.known_expression(expression)
            .unwrap_or_else(|| Expression::Unparsed(self.give_up(expression.range(), "expression")))
    }

    fn expressions(&mut self, expressions: &[Expr]) -> Vec<Expression> {
        expressions.iter().map(|it| self.expression(it)).collect()
    }

    fn known_expression(&mut self, expression: &Expr) -> Option<Expression> {
        Some(match expression {
            Expr::Name(name) => {
                self.in_language(&name.id).map_or_else(|| Expression::Name(name.id.to_string()), Expression::Symbol)
            }
            Expr::Attribute(attribute) => match dotted(expression).and_then(|it| self.in_language(&it)) {
                Some(symbol) => Expression::Symbol(symbol),
                None => Expression::Attribute(self.expression(&attribute.value).into(), attribute.attr.to_string()),
            },
            Expr::NumberLiteral(number) => match &number.value {
                Number::Int(integer) => Expression::Integer(integer.as_u64()?.into()),
                Number::Float(float) => Expression::Float(*float),
                Number::Complex { .. } => return None,
            },
            Expr::BooleanLiteral(boolean) => Expression::Boolean(boolean.value),
            Expr::StringLiteral(text) => Expression::Text(text.value.to_str().to_owned()),
            Expr::NoneLiteral(_) => Expression::None,
            Expr::EllipsisLiteral(_) => Expression::Ellipsis,
            Expr::List(list) => Expression::List(self.expressions(&list.elts)),
            Expr::Tuple(tuple) => Expression::Tuple(self.expressions(&tuple.elts)),
            Expr::Dict(dictionary) => {
                let pair =
                    |item: &ast::DictItem| Some((self.expression(item.key.as_ref()?), self.expression(&item.value)));
                Expression::Dictionary(dictionary.items.iter().map(pair).collect::<Option<_>>()?)
            }
            Expr::UnaryOp(unary) => match (unary.op, self.expression(&unary.operand)) {
                (UnaryOp::UAdd, operand) => operand,
                (UnaryOp::USub, Expression::Integer(value)) if value > 0 => Expression::Integer(-value),
                (UnaryOp::USub, Expression::Float(value)) if value.is_sign_positive() => Expression::Float(-value),
                (UnaryOp::USub, operand) => Expression::Unary(UnaryOperator::Negate, operand.into()),
                (UnaryOp::Not, operand) => Expression::Unary(UnaryOperator::Not, operand.into()),
                (UnaryOp::Invert, operand) => Expression::Unary(UnaryOperator::Invert, operand.into()),
            },
            Expr::BinOp(binary) => self.chain(binary.op.as_str(), [&*binary.left, &*binary.right])?,
            Expr::BoolOp(chain) => self.chain(chain.op.as_str(), &chain.values)?,
            Expr::Compare(comparison) => match (&comparison.ops[..], &comparison.comparators[..]) {
                ([operator], [right]) => self.chain(operator.as_str(), [&*comparison.left, right])?,
                _ => return None,
            },
            Expr::Subscript(indexed) => {
                Expression::Index([self.expression(&indexed.value), self.expression(&indexed.slice)].into())
            }
            Expr::Slice(slice) => {
                let bounds = [&slice.lower, &slice.upper, &slice.step];
                Expression::Slice(bounds.map(|bound| bound.as_ref().map(|it| self.expression(it))).into())
            }
            Expr::Call(call) => match self.call(call)? {
                Call { callee: Callee::Other(name), arguments, .. } if name == "__list__" => {
                    Expression::List(arguments)
                }
                call => Expression::Call(call.into()),
            },
            _ => return None,
        })
    }

    fn chain<'e>(&mut self, operator: &str, operands: impl IntoIterator<Item = &'e Expr>) -> Option<Expression> {
        let operator = BinaryOperator::spelt(operator)?;
        operands.into_iter().map(|it| self.expression(it)).reduce(|a, b| Expression::Binary(operator, [a, b].into()))
    }

    pub(super) fn call(&mut self, call: &ast::ExprCall) -> Option<Call> {
        let path = dotted(&call.func)?;
        let callee = match (self.in_language(&path), path.strip_prefix("self.")) {
            (Some(name), _) => {
                Callee::Builtin(name.strip_prefix("block.").map(|it| format!("tile.{it}")).unwrap_or(name))
            }
            (_, Some(name)) => Callee::Function(name.into()),
            _ => Callee::Other(path),
        };
        let keywords = call.arguments.keywords.iter();
        let keywords = keywords.map(|it| Some((it.arg.as_ref()?.to_string(), self.expression(&it.value))));
        let keywords = keywords.collect::<Option<_>>()?;
        Some(Call { callee, arguments: self.expressions(&call.arguments.args), keywords })
    }
}
