//! Integers that may be unknown. Each is a sum of symbols, so that `i + 1 < n` and `i < n` are seen to test one `n`.

mod arithmetic;
mod wrapping;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use arithmetic::Scalar;

use crate::kind::{Kind, fold};
use wrapping::Wrap;

pub type Symbol = u32;
/// Symbols in rising order, each with a factor that is not zero.
pub type Terms = SmallVec<[(Symbol, i64); 2]>;

/// A longer sum becomes one new symbol, which bounds the cost of an addition.
const MAX_TERMS: usize = 12;

/// `n % 2` where `n` may be negative. Its operands are `n` and the parity of `n`.
const SIGNED_PARITY: &str = "signed parity";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Integer {
    pub terms: Terms,
    pub offset: i64,
}

impl From<i64> for Integer {
    fn from(offset: i64) -> Integer {
        Integer { terms: Terms::new(), offset }
    }
}

impl Integer {
    fn of_symbol(symbol: Symbol) -> Integer {
        Integer { terms: Terms::from_slice(&[(symbol, 1)]), offset: 0 }
    }

    pub fn constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.offset)
    }

    fn symbol(&self) -> Option<Symbol> {
        match self.terms[..] {
            [(symbol, 1)] if self.offset == 0 => Some(symbol),
            _ => None,
        }
    }

    /// `self + factor × other`
    pub fn plus(&self, factor: i64, other: &Integer) -> Integer {
        let mut terms = self.terms.clone();
        for &(symbol, coefficient) in &other.terms {
            let added = coefficient.wrapping_mul(factor);
            match terms.binary_search_by_key(&symbol, |term| term.0) {
                Ok(at) => terms[at].1 = terms[at].1.wrapping_add(added),
                Err(at) => terms.insert(at, (symbol, added)),
            }
        }
        terms.retain(|term| term.1 != 0);
        Integer { terms, offset: self.offset.wrapping_add(other.offset.wrapping_mul(factor)) }
    }

    /// Puts a sum in the place of a term.
    pub fn replaced(&self, symbol: Symbol, factor: i64, sum: &Integer) -> Integer {
        self.plus(factor, &sum.plus(-1, &Integer::of_symbol(symbol)))
    }

    pub fn times(&self, factor: i64) -> Integer {
        Integer::default().plus(factor, self)
    }
}

/// The operation whose result a symbol stands for.
pub type Definition<'a> = (&'a str, Integer, Integer);

/// The same operation on the same operands gives the same symbol.
#[derive(Default)]
pub struct Symbols<'a> {
    definitions: Vec<Option<Definition<'a>>>,
    known: FxHashMap<Definition<'a>, Symbol>,
    wraps: FxHashMap<Symbol, Wrap>,
}

impl<'a> Symbols<'a> {
    pub fn fresh(&mut self) -> Integer {
        self.definitions.push(None);
        Integer::of_symbol(self.definitions.len() as Symbol - 1)
    }

    /// Any value of a type.
    pub fn fresh_of(&mut self, kind: Kind) -> Integer {
        let value = self.fresh();
        match kind {
            Kind::Bool => self.result_of("unrelated test", value, 0.into()),
            Kind::Sized { .. } => self.wrap(value, kind),
            Kind::Float | Kind::Unknown => value,
        }
    }

    pub fn result_of(&mut self, operation: &'a str, left: Integer, right: Integer) -> Integer {
        let symbol = self.known.entry((operation, left, right)).or_insert_with_key(|definition| {
            self.definitions.push(Some(definition.clone()));
            self.definitions.len() as Symbol - 1
        });
        Integer::of_symbol(*symbol)
    }

    pub fn definition(&self, value: &Integer) -> Option<&Definition<'a>> {
        self.definitions[value.symbol()? as usize].as_ref()
    }

    /// A term that is `n % 2`: its symbol, its factor, `n` and the parity of `n`.
    pub fn signed_parity(&self, value: &Integer) -> Option<(Symbol, i64, Integer, Integer)> {
        value.terms.iter().find_map(|&(symbol, factor)| match &self.definitions[symbol as usize] {
            Some((SIGNED_PARITY, dividend, parity)) => Some((symbol, factor, dividend.clone(), parity.clone())),
            _ => None,
        })
    }

    /// The least and the greatest value that a symbol can have.
    pub fn range(&self, symbol: Symbol) -> (i64, i64) {
        match (&self.definitions[symbol as usize], self.wraps.get(&symbol).map(|wrap| wrap.kind)) {
            (Some(("<" | "==" | "&&" | "||" | "parity" | "unrelated test", ..)), _) => (0, 1),
            (Some((SIGNED_PARITY, ..)), _) => (-1, 1),
            (_, Some(kind @ Kind::Sized { bits: ..64, .. })) => (kind.range().0 as i64, kind.range().1 as i64),
            _ => (i64::MIN, i64::MAX),
        }
    }

    fn not(&mut self, value: Integer) -> Integer {
        self.apply("==", value, 0.into())
    }

    /// Works without types. A comparison is defined as `difference < 0` or `difference == 0`.
    fn apply(&mut self, operator: &'a str, left: Integer, right: Integer) -> Integer {
        if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
            return fold(operator, (left, Kind::LONG), (right, Kind::LONG)).map_or_else(|| self.fresh(), Integer::from);
        }
        match (operator, left.constant(), right.constant()) {
            ("+" | "-", ..) if left.terms.len() + right.terms.len() > MAX_TERMS => {
                self.result_of(operator, left, right)
            }
            ("+", ..) => left.plus(1, &right),
            ("-", ..) => left.plus(-1, &right),
            ("*", Some(factor), _) => right.times(factor),
            ("*", _, Some(factor)) => left.times(factor),
            ("/", _, Some(1)) => left,
            ("%", _, Some(2)) if self.bounds(&left).0 < 0 => {
                let parity = self.parity(left.clone());
                if parity.constant() == Some(0) { parity } else { self.result_of(SIGNED_PARITY, left, parity) }
            }
            ("%", _, Some(2)) | ("&", _, Some(1)) => self.parity(left),
            ("&&", _, Some(0)) => 0.into(),
            ("||", _, Some(1)) => 1.into(),
            ("<" | "==", ..) => {
                let difference = left.plus(-1, &right);
                match difference.constant() {
                    Some(_) => self.apply(operator, difference, 0.into()),
                    None => self.result_of(operator, difference, 0.into()),
                }
            }
            (">", ..) => self.apply("<", right, left),
            ("<=", ..) => self.apply("<", left, right.plus(1, &1.into())),
            (">=", ..) => self.apply("<=", right, left),
            ("!=", ..) => {
                let equal = self.apply("==", left, right);
                self.not(equal)
            }
            _ => self.result_of(operator, left, right),
        }
    }

    /// Double buffering needs `(i + 1) % 2` to be the opposite of `i % 2`.
    fn parity(&mut self, value: Integer) -> Integer {
        let mut value = self.without_wraps(&value);
        let is_odd = value.offset & 1 == 1;
        value.offset = 0;
        value.terms.retain(|term| term.1 & 1 == 1);
        if !value.terms.is_empty() {
            value = self.result_of("parity", value, 0.into());
        }
        if is_odd { Integer::from(1).plus(-1, &value) } else { value }
    }
}
