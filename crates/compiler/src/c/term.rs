//! An integer in C. What is known when it compiles is worked out here, so that the code stays short.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Term(pub String);

impl From<i64> for Term {
    fn from(value: i64) -> Term {
        Term(if value == i64::MIN { "INT64_MIN".into() } else { value.to_string() })
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Term {
    pub fn known(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    pub fn is(&self, value: i64) -> bool {
        self.known() == Some(value)
    }

    /// In brackets, unless it is a name, a number or a call.
    pub fn operand(&self) -> String {
        let mut depth = 0;
        let is_loose = self.0.starts_with(['-', '!', '~'])
            || self.0.chars().any(|it| {
                depth += i32::from(matches!(it, '(' | '[')) - i32::from(matches!(it, ')' | ']'));
                depth == 0 && it == ' '
            });
        if is_loose { format!("({self})") } else { self.0.clone() }
    }

    fn folded(&self, other: &Term, fold: fn(i64, i64) -> i64) -> Option<Term> {
        Some(fold(self.known()?, other.known()?).into())
    }

    pub fn plus(&self, other: &Term) -> Term {
        self.folded(other, i64::wrapping_add).unwrap_or_else(|| match (self.is(0), other.is(0)) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => Term(format!("{} + {}", self.summand(), other.summand())),
        })
    }

    fn summand(&self) -> String {
        let is_sum_of_products =
            self.0.split(' ').skip(1).step_by(2).all(|it| matches!(it, "+" | "*")) && !self.0.contains('(');
        if is_sum_of_products { self.0.clone() } else { self.operand() }
    }

    pub fn minus(&self, other: &Term) -> Term {
        let spelt =
            || if other.is(0) { self.clone() } else { Term(format!("{} - {}", self.summand(), other.operand())) };
        self.folded(other, i64::wrapping_sub).unwrap_or_else(spelt)
    }

    pub fn times(&self, other: &Term) -> Term {
        self.folded(other, i64::wrapping_mul).unwrap_or_else(|| match (self.known(), other.known()) {
            (Some(0), _) | (_, Some(0)) => 0.into(),
            (Some(1), _) => other.clone(),
            (_, Some(1)) => self.clone(),
            _ => Term(format!("{} * {}", self.operand(), other.operand())),
        })
    }

    pub fn least(&self, other: &Term) -> Term {
        let spelt = || if self == other { self.clone() } else { Term(format!("ts_min({self}, {other})")) };
        self.folded(other, i64::min).unwrap_or_else(spelt)
    }

    pub fn greatest(&self, other: &Term) -> Term {
        let spelt = || if self == other { self.clone() } else { Term(format!("ts_max({self}, {other})")) };
        self.folded(other, i64::max).unwrap_or_else(spelt)
    }
}

pub(super) fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ")
}

pub(super) fn product(terms: &[Term]) -> Term {
    terms.iter().fold(1.into(), |all: Term, it| all.times(it))
}

/// Row by row.
pub(super) fn packed_strides(shape: &[Term]) -> Vec<Term> {
    (1..=shape.len()).map(|axis| product(&shape[axis..])).collect()
}
