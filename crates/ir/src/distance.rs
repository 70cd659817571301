//! How far apart two integer expressions are, where their names cancel.

use std::collections::BTreeMap;

use crate::{BinaryOperator, Expression};

/// Adds `factor` times the expression to a sum of multiples of terms, in which `""` stands for 1.
fn gather(expression: &Expression, factor: i64, terms: &mut BTreeMap<String, i64>) -> Option<()> {
    let mut add = |term: String, times: i64| {
        terms.insert(term.clone(), terms.get(&term).unwrap_or(&0).checked_add(times)?).map(drop).or(Some(()))
    };
    match (expression.constant(), expression) {
        (Some(value), _) => add(String::new(), factor.checked_mul(value)?),
        (_, Expression::Binary(operator @ (BinaryOperator::Add | BinaryOperator::Subtract), sides)) => {
            gather(&sides[0], factor, terms)?;
            gather(&sides[1], if *operator == BinaryOperator::Add { factor } else { factor.checked_neg()? }, terms)
        }
        (_, Expression::Binary(BinaryOperator::Multiply, sides)) if sides.iter().any(|it| it.constant().is_some()) => {
            let at = usize::from(sides[0].constant().is_none());
            gather(&sides[1 - at], factor.checked_mul(sides[at].constant()?)?, terms)
        }
        (_, Expression::Ellipsis) => None,
        _ => add(expression.to_string(), factor),
    }
}

/// As from `i * 8` to `(i + 1) * 8`.
pub fn constant_distance(start: &Expression, stop: &Expression) -> Option<i64> {
    let mut terms = BTreeMap::new();
    gather(stop, 1, &mut terms).and_then(|()| gather(start, -1, &mut terms))?;
    let constant = terms.remove("").unwrap_or(0);
    terms.values().all(|times| *times == 0).then_some(constant)
}
