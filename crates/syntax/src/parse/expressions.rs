use ruff_python_ast::{self as ast, Expr, Number, UnaryOp};
use ruff_text_size::Ranged;

use super::Parser;
use crate::{BinaryOperator, Call, Callee, Clause, Comprehension, Expression, UnaryOperator};

/// `a.b.c`, if the expression is nothing but that.
pub fn dotted(expression: &Expr) -> Option<String> {
    fn with_room(expression: &Expr, room: usize) -> Option<String> {
        match expression {
            Expr::Name(name) => Some(String::with_capacity(name.id.len() + room) + &name.id),
            Expr::Attribute(member) => {
                Some(with_room(&member.value, room + 1 + member.attr.len())? + "." + &member.attr)
            }
            _ => None,
        }
    }
    with_room(expression, 0)
}

impl Parser<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> Expression {
        self.known_expression(expression)
            .unwrap_or_else(|| Expression::Unparsed(self.give_up(expression.range(), "expression")))
    }

    /// Whether this is the ordinary Python around a user's kernels.
    fn is_in_script(&self) -> bool {
        self.is_source && !self.is_in_kernel
    }

    fn expressions(&mut self, expressions: &[Expr]) -> Vec<Expression> {
        expressions.iter().map(|it| self.expression(it)).collect()
    }

    fn known_expression(&mut self, expression: &Expr) -> Option<Expression> {
        Some(match expression {
            Expr::Name(name) => {
                self.in_language(&name.id).map_or_else(|| Expression::Name(name.id.as_str().into()), Expression::Symbol)
            }
            Expr::Attribute(attribute) => match dotted(expression).and_then(|it| self.in_language(&it)) {
                Some(symbol) => Expression::Symbol(symbol),
                None => Expression::Attribute(self.expression(&attribute.value).into(), attribute.attr.as_str().into()),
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
            Expr::Dict(dictionary) if dictionary.items.iter().any(|item| item.key.is_none()) => {
                // Each `**` makes the expression deeper.
                let stars = dictionary.items.iter().filter(|item| item.key.is_none()).count();
                (self.is_in_script() && stars <= 8).then(|| self.merged(&dictionary.items))?
            }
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
                _ => self.python_expression(expression)?,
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
            _ => self.python_expression(expression)?,
        })
    }

    /// What a user's file may hold, and a snapshot may not.
    fn python_expression(&mut self, expression: &Expr) -> Option<Expression> {
        if !self.is_source {
            return None;
        }
        let as_set = |items| {
            let call = Call { callee: Callee::Other("set".into()), arguments: vec![items], keywords: Vec::new() };
            Expression::Call(call.into())
        };
        Some(match expression {
            Expr::If(choice) => {
                let parts = [&choice.test, &choice.body, &choice.orelse];
                Expression::Conditional(parts.map(|part| self.expression(part)).into())
            }
            Expr::Compare(comparison) => {
                let mut links = Vec::new();
                let mut left = &*comparison.left;
                for (operator, right) in comparison.ops.iter().zip(&comparison.comparators) {
                    links.push(self.chain(operator.as_str(), [left, right])?);
                    left = right;
                }
                Expression::Comparisons(links)
            }
            Expr::ListComp(list) => {
                Expression::Comprehension(self.comprehension(None, &list.elt, &list.generators).into())
            }
            Expr::Generator(generator) => {
                let comprehension = self.comprehension(None, &generator.elt, &generator.generators);
                Expression::Comprehension(Comprehension { is_generator: true, ..comprehension }.into())
            }
            Expr::SetComp(set) => {
                as_set(Expression::Comprehension(self.comprehension(None, &set.elt, &set.generators).into()))
            }
            Expr::DictComp(dictionary) => {
                let key = Some(dictionary.key.as_deref()?);
                Expression::Comprehension(self.comprehension(key, &dictionary.value, &dictionary.generators).into())
            }
            Expr::Set(set) => as_set(Expression::List(self.expressions(&set.elts))),
            Expr::Starred(starred) => Expression::Starred(self.expression(&starred.value).into()),
            Expr::Lambda(lambda) => Expression::Lambda(self.lambda(lambda).into()),
            Expr::FString(text) => self.formatted(text),
            _ => return None,
        })
    }

    /// `{**base, "rows": 8}` is read as `{} | base | {"rows": 8}`.
    fn merged(&mut self, items: &[ast::DictItem]) -> Expression {
        let (mut merged, mut pairs) = (Expression::Dictionary(Vec::new()), Vec::new());
        let merge = |left, right| Expression::Binary(BinaryOperator::BitOr, [left, right].into());
        for item in items {
            let value = self.expression(&item.value);
            match &item.key {
                Some(key) => pairs.push((self.expression(key), value)),
                None => merged = merge(merge(merged, Expression::Dictionary(std::mem::take(&mut pairs))), value),
            }
        }
        merge(merged, Expression::Dictionary(pairs))
    }

    fn comprehension(
        &mut self,
        key: Option<&Expr>,
        element: &Expr,
        generators: &[ast::Comprehension],
    ) -> Comprehension {
        let mut clauses = Vec::new();
        for generator in generators {
            clauses.push(Clause {
                target: self.expression(&generator.target),
                iterable: self.expression(&generator.iter),
                conditions: self.expressions(&generator.ifs),
            });
        }
        let key = key.map(|key| self.expression(key));
        Comprehension { key, element: self.expression(element), clauses, is_generator: false }
    }

    fn formatted(&mut self, text: &ast::ExprFString) -> Expression {
        let mut parts = Vec::new();
        for part in &text.value {
            let elements = match part {
                ast::FStringPart::Literal(literal) => {
                    parts.push(Expression::Text(literal.value.to_string()));
                    continue;
                }
                ast::FStringPart::FString(inner) => &inner.elements,
            };
            for element in elements {
                parts.push(match element {
                    ast::InterpolatedStringElement::Literal(literal) => Expression::Text(literal.value.to_string()),
                    ast::InterpolatedStringElement::Interpolation(field)
                        if field.format_spec.is_none() && field.debug_text.is_none() && field.conversion.is_none() =>
                    {
                        self.expression(&field.expression)
                    }
                    other => Expression::Unparsed(self.spelling(other.range())),
                });
            }
        }
        Expression::Formatted(parts)
    }

    fn chain<'e>(&mut self, operator: &str, operands: impl IntoIterator<Item = &'e Expr>) -> Option<Expression> {
        let operator = BinaryOperator::from_symbol(operator)?;
        operands.into_iter().map(|it| self.expression(it)).reduce(|a, b| Expression::Binary(operator, [a, b].into()))
    }

    fn callee(&mut self, called: &Expr) -> Option<Callee> {
        let Some(path) = dotted(called) else {
            let (owner, method) = match called {
                Expr::Attribute(method) if self.is_source => (&*method.value, method.attr.as_str()),
                _ if self.is_in_script() => (called, "__call__"),
                _ => return None,
            };
            return Some(Callee::Method(self.expression(owner).into(), method.into()));
        };
        Some(match (self.in_language(&path), path.strip_prefix("self.")) {
            (Some(name), _) => Callee::Builtin(name),
            (_, Some(name)) => Callee::Function(name.into()),
            _ => Callee::Other(path),
        })
    }

    pub(super) fn call(&mut self, call: &ast::ExprCall) -> Option<Call> {
        let callee = self.callee(&call.func)?;
        let mut arguments = self.expressions(&call.arguments.args);
        let mut keywords = Vec::with_capacity(call.arguments.keywords.len());
        let mut has_stars = false;
        for keyword in &call.arguments.keywords {
            let value = self.expression(&keyword.value);
            let dictionary = match &keyword.arg {
                Some(name) if !has_stars => {
                    keywords.push((name.to_string(), value));
                    continue;
                }
                // As `**{"name": value}`, it keeps its place after the others.
                Some(name) => Expression::Dictionary(vec![(Expression::Text(name.to_string()), value)]),
                None if self.is_in_script() => value,
                None => return None,
            };
            has_stars = true;
            // `**options` is a star on a star.
            arguments.push(Expression::Starred(Expression::Starred(dictionary.into()).into()));
        }
        Some(Call { callee, arguments, keywords })
    }
}
