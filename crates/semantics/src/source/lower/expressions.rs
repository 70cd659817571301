use tilescope_ir::{BinaryOperator, Call, Callee, Expression, UnaryOperator};
use tilescope_model::Code;

use super::{Body, Outcome};
use crate::source::constants;
use crate::source::modules::Global;
use crate::source::report::Mistake;
use crate::source::sort::{Sort, Typed};

pub(super) fn builtin(name: &str, arguments: Vec<Expression>) -> Expression {
    Expression::Call(Call { callee: Callee::Builtin(name.into()), arguments, keywords: Vec::new() }.into())
}

fn no_operators(spelling: &str, sort: &Sort, instead: Option<&str>) -> Mistake {
    let mistake =
        Mistake::new(Code::TypeMismatch, format!("`{spelling}` works on scalars, and this is {sort}.")).about(spelling);
    instead.into_iter().fold(mistake, |it, name| it.fix(format!("Use `pl.{name}`.")))
}

pub(super) fn binary(operator: BinaryOperator, a: Typed, b: Typed) -> Outcome<Typed> {
    use BinaryOperator::*;
    if let Some(value) = constants::binary(operator, &a.expression, &b.expression) {
        return Ok(Typed::constant(value));
    }
    let sort = match (&a.sort, &b.sort) {
        (grid @ Sort::Grid(_), _) | (_, grid @ Sort::Grid(_)) => {
            let names = [
                (Add, "add"),
                (Subtract, "sub"),
                (Multiply, "mul"),
                (Divide, "div"),
                (MatrixMultiply, "matmul"),
                (BitAnd, "and_"),
                (BitOr, "or_"),
            ];
            let instead =
                names.iter().find(|it| it.0 == operator).map(|it| it.1).or(operator.gives_truth().then_some("cmp"));
            return Err(no_operators(operator.as_str(), grid, instead));
        }
        (Sort::Scalar(_), Sort::Scalar(_)) if operator.gives_truth() => Sort::TRUTH,
        (Sort::Scalar(first), Sort::Scalar(second)) if first == second && operator != Divide => Sort::Scalar(*first),
        (Sort::Scalar(_), Sort::Scalar(_)) => Sort::Scalar(None),
        _ => Sort::Unknown,
    };
    Ok(Typed { expression: Expression::Binary(operator, [a.expression, b.expression].into()), sort })
}

/// Each is a constant if it is known, and else asks the tensor.
pub(super) fn extents_of(of: &Typed) -> Option<Vec<Typed>> {
    let asked = |axis: usize| Typed {
        expression: builtin("tensor.dim", vec![of.expression.clone(), Expression::Integer(axis as i128)]),
        sort: Sort::INDEX,
    };
    Some(
        of.sort
            .grid()?
            .shape
            .as_ref()?
            .iter()
            .enumerate()
            .map(|(axis, it)| it.map_or_else(|| asked(axis), Typed::integer))
            .collect(),
    )
}

impl Body<'_, '_> {
    /// After a mistake it is unknown, so that one mistake makes one finding.
    pub(super) fn expression(&mut self, expression: &Expression) -> Typed {
        self.checked(expression).unwrap_or_else(|mistake| {
            self.report(mistake);
            for name in expression.names() {
                let sort = self.names.variables.get(name).map(|it| it.sort.clone());
                sort.iter().for_each(|it| self.note_escape(it));
            }
            Typed::UNKNOWN
        })
    }

    pub(super) fn expressions(&mut self, expressions: &[Expression]) -> Vec<Typed> {
        expressions.iter().map(|it| self.expression(it)).collect()
    }

    /// With the constants in it worked out, and nothing checked. It is for annotations and the compiler's options.
    pub(super) fn folded(&self, expression: &Expression) -> Expression {
        let local = expression.as_name().and_then(|it| self.names.variables.get(it));
        let has_locals = || expression.names().iter().any(|it| self.names.variables.contains_key(*it));
        if let Some(local) = local {
            return local.constant.clone().unwrap_or_else(|| expression.clone());
        }
        let all = |items: &[Expression]| items.iter().map(|it| self.folded(it)).collect();
        match (expression, (!has_locals()).then(|| self.all.modules.evaluate(&self.at.file, expression, usize::MAX))) {
            (Expression::List(items), _) => Expression::List(all(items)),
            (Expression::Tuple(items), _) => Expression::Tuple(all(items)),
            (_, Some(Global::Constant(value))) => value,
            (_, Some(Global::Dynamic(name))) => Expression::Name(name),
            (Expression::Index(parts), _) => Expression::Index(parts.each_ref().map(|it| self.folded(it)).into()),
            (Expression::Binary(operator, sides), _) => {
                Expression::Binary(*operator, sides.each_ref().map(|it| self.folded(it)).into())
            }
            _ => expression.clone(),
        }
    }

    fn checked(&mut self, expression: &Expression) -> Outcome<Typed> {
        match expression {
            Expression::Name(name) => self.name(name),
            Expression::List(items) | Expression::Tuple(items) => Ok(Typed::list(self.expressions(items))),
            Expression::Unary(operator, operand) => {
                let Typed { expression, sort } = self.expression(operand);
                let (spelling, instead) = [("-", Some("neg")), ("not", None), ("~", Some("not_"))][*operator as usize];
                match constants::unary(*operator, &expression) {
                    Some(value) => Ok(Typed::constant(value)),
                    None if sort.grid().is_some() => Err(no_operators(spelling, &sort, instead)),
                    None => Ok(Typed {
                        expression: Expression::Unary(*operator, expression.into()),
                        sort: if *operator == UnaryOperator::Not { Sort::TRUTH } else { sort },
                    }),
                }
            }
            Expression::Binary(operator, sides) => {
                let [a, b] = sides.each_ref().map(|it| self.expression(it));
                binary(*operator, a, b)
            }
            Expression::Attribute(of, name) => self.attribute(expression, of, name),
            Expression::Index(parts) => self.subscript(&parts[0], &parts[1]),
            Expression::Call(call) => self.call(call).map_err(|it| it.about(&call.callee)),
            Expression::Symbol(name) => {
                super::symbols::require_known(name).map(|()| Typed::constant(expression.clone()))
            }
            Expression::Dictionary(_) => Ok(Typed { expression: self.folded(expression), sort: Sort::Option }),
            Expression::Unparsed(text) if text.starts_with(['f', 'F']) && text[1..].starts_with(['"', '\'']) => {
                Ok(Typed::constant(Expression::Text(text.clone())))
            }
            Expression::Unparsed(text) => {
                let mistake =
                    Mistake::new(Code::UnsupportedSyntax, "This expression is not part of the language.").about(text);
                Err(if text.contains(" if ") {
                    mistake.fix("Use an `if` statement that sets the name in both arms.")
                } else {
                    mistake
                })
            }
            Expression::Slice(_) | Expression::Ellipsis => Ok(Typed::UNKNOWN),
            literal => Ok(Typed::constant(literal.clone())),
        }
    }

    fn attribute(&mut self, whole: &Expression, of: &Expression, name: &str) -> Outcome<Typed> {
        if !of.names().iter().any(|it| self.names.variables.contains_key(*it)) {
            return match self.all.modules.evaluate(&self.at.file, whole, usize::MAX) {
                Global::Constant(value) => Ok(Typed::constant(value)),
                _ => self.checked(of).map(|_| Typed::UNKNOWN),
            };
        }
        let of = self.expression(of);
        let known = match name {
            "shape" => extents_of(&of).map(Typed::list),
            "dtype" => of
                .sort
                .grid()
                .and_then(|it| it.data_type)
                .map(|it| Typed::constant(Expression::Symbol(it.as_str().into()))),
            _ => None,
        };
        Ok(known.unwrap_or(Typed::UNKNOWN))
    }
}
