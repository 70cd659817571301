//! The arithmetic of module constants, as Python does it.

use std::rc::Rc;

use tilescope_ir::{BinaryOperator, Callee, Expression, UnaryOperator};

use super::modules::{Global, Loaded, Modules};

type OfFloat = fn(f64) -> f64;

/// A list that holds another twice, and so on, would fill the memory.
const LARGEST: usize = 4096;

fn number(expression: &Expression) -> Option<f64> {
    match expression {
        Expression::Float(value) => Some(*value),
        Expression::Integer(_) | Expression::Boolean(_) => expression.constant().map(|it| it as f64),
        _ => None,
    }
}

pub(super) fn is_number(expression: &Expression) -> bool {
    number(expression).is_some()
}

fn size(expression: &Expression) -> usize {
    1 + expression.parts().into_iter().map(size).sum::<usize>()
}

pub(super) fn of_math(name: &str) -> Option<Expression> {
    use std::f64::consts::{E, PI, TAU};
    [("pi", PI), ("e", E), ("tau", TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)]
        .into_iter()
        .find(|it| it.0 == name)
        .map(|it| Expression::Float(it.1))
}

pub(super) fn unary(operator: UnaryOperator, operand: &Expression) -> Option<Expression> {
    match (operator, operand) {
        (UnaryOperator::Negate, Expression::Float(value)) => Some(Expression::Float(-value)),
        (UnaryOperator::Not, _) => Some(Expression::Boolean(number(operand)? == 0.0)),
        _ => Some(Expression::Integer(
            Expression::Unary(operator, operand.clone().into()).constant().filter(|_| is_number(operand))?.into(),
        )),
    }
}

pub(super) fn binary(operator: BinaryOperator, a: &Expression, b: &Expression) -> Option<Expression> {
    let (first, second) = (number(a)?, number(b)?);
    match a.constant().zip(b.constant()) {
        Some((a, b)) if operator != BinaryOperator::Divide && !(operator == BinaryOperator::Power && b < 0) => {
            let value = operator.apply(a, b)?;
            Some(if operator.gives_truth() && matches!(value, 0 | 1) {
                Expression::Boolean(value == 1)
            } else {
                Expression::Integer(value.into())
            })
        }
        _ => operator.on_floats(first, second),
    }
}

/// Python's own functions, and those of `math`.
pub(super) fn call(name: &str, arguments: &[Expression]) -> Option<Expression> {
    let whole = |value: f64| value.is_finite().then_some(Expression::Integer(value as i128));
    let extreme = |items: &[Expression], sign: f64| {
        let pairs: Vec<_> = items.iter().map(|it| Some((number(it)? * sign, it))).collect::<Option<_>>()?;
        pairs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1.clone())
    };
    let items = if let [only] = arguments { only.as_items().unwrap_or(arguments) } else { arguments };
    match (name.trim_start_matches("math."), arguments) {
        ("min", _) => extreme(items, 1.0),
        ("max", _) => extreme(items, -1.0),
        ("sum", [_]) => items.iter().try_fold(Expression::Integer(0), |sum, it| binary(BinaryOperator::Add, &sum, it)),
        ("prod", [_]) => {
            items.iter().try_fold(Expression::Integer(1), |all, it| binary(BinaryOperator::Multiply, &all, it))
        }
        ("len", [only]) => Some(Expression::Integer(only.as_items()?.len() as i128)),
        ("list" | "tuple", [only]) => only.as_items().map(|it| Expression::List(it.into())),
        ("float", [Expression::Text(text)]) => text.trim().parse().ok().map(Expression::Float),
        ("abs", [only]) if number(only)? < 0.0 => unary(UnaryOperator::Negate, only),
        ("abs", [only]) | ("int", [only @ Expression::Integer(_)]) => Some(only.clone()),
        ("pow", [a, b]) => binary(BinaryOperator::Power, a, b),
        ("int", [only]) => whole(number(only)?.trunc()),
        ("round", [only]) => whole(number(only)?.round_ties_even()),
        ("ceil", [only]) => whole(number(only)?.ceil()),
        ("floor", [only]) => whole(number(only)?.floor()),
        (name, [only]) => {
            let functions: [(&str, OfFloat); 5] =
                [("float", |it| it), ("sqrt", f64::sqrt), ("exp", f64::exp), ("log", f64::ln), ("log2", f64::log2)];
            Some(Expression::Float(functions.iter().find(|it| it.0 == name)?.1(number(only)?)))
        }
        _ => None,
    }
}

pub(super) fn item(of: &Expression, index: &Expression) -> Option<Expression> {
    if let Expression::Dictionary(pairs) = of {
        return pairs.iter().find(|it| it.0 == *index).map(|it| it.1.clone());
    }
    let (items, at) = (of.as_items()?, index.constant()?);
    items.get(usize::try_from(if at < 0 { at + items.len() as i64 } else { at }).ok()?).cloned()
}

impl Modules<'_> {
    /// With the names of the first `before` bindings.
    pub(super) fn evaluate(&self, file: &Rc<Loaded>, expression: &Expression, before: usize) -> Global {
        let constant = |it: &Expression| match self.evaluate(file, it, before) {
            Global::Constant(value) => Some(value),
            Global::Dynamic(name) => Some(Expression::Name(name)),
            _ => None,
        };
        let all = |items: &[Expression]| items.iter().map(constant).collect::<Option<Vec<_>>>();
        let value = match expression {
            Expression::Name(name) => return self.lookup(file, name, before),
            Expression::Attribute(of, name) => match self.evaluate(file, of, before) {
                Global::Module(from, path) => return self.member(&from, &path, name),
                _ => None,
            },
            Expression::List(items) | Expression::Tuple(items) => all(items).map(Expression::List),
            Expression::Dictionary(pairs) => pairs
                .iter()
                .map(|(key, value)| constant(key).zip(constant(value)))
                .collect::<Option<_>>()
                .map(Expression::Dictionary),
            Expression::Unary(operator, operand) => constant(operand).and_then(|it| unary(*operator, &it)),
            Expression::Binary(operator, sides) => all(&sides[..]).and_then(|it| binary(*operator, &it[0], &it[1])),
            Expression::Index(parts) => all(&parts[..]).and_then(|it| item(&it[0], &it[1])),
            Expression::Call(it) => match &it.callee {
                // A file may have a function of its own by such a name.
                Callee::Other(name)
                    if it.keywords.is_empty()
                        && !file
                            .module
                            .bindings
                            .iter()
                            .any(|it| it.0 == *name && matches!(it.1, tilescope_ir::Binding::Opaque)) =>
                {
                    all(&it.arguments).and_then(|arguments| call(name, &arguments))
                }
                _ => None,
            },
            Expression::Slice(_) | Expression::Unparsed(_) | Expression::Ellipsis => None,
            literal => Some(literal.clone()),
        };
        value.filter(|it| size(it) <= LARGEST).map_or(Global::Opaque, Global::Constant)
    }
}
