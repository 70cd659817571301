//! Integers that may be unknown. Each is a sum of symbols, so that `i + 1 < n` and `i < n` are seen to test one `n`.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type Symbol = u32;
/// Symbols in rising order, each with a factor that is not zero.
pub type Terms = SmallVec<[(Symbol, i64); 2]>;

/// A longer sum becomes one new symbol, which bounds the cost of an addition.
const MAX_TERMS: usize = 12;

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

    pub fn times(&self, factor: i64) -> Integer {
        Integer::default().plus(factor, self)
    }
}

/// None where C++ leaves the result undefined.
pub fn fold(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "min" => left.min(right),
        "max" => left.max(right),
        "<" => i64::from(left < right),
        "<=" => i64::from(left <= right),
        ">" => i64::from(left > right),
        ">=" => i64::from(left >= right),
        "==" => i64::from(left == right),
        "!=" => i64::from(left != right),
        "&&" => i64::from(left != 0 && right != 0),
        "||" => i64::from(left != 0 || right != 0),
        _ => return None,
    })
}

/// The operation whose result a symbol stands for.
pub type Definition<'a> = (&'a str, Integer, Integer);

/// The same operation on the same operands gives the same symbol.
#[derive(Default)]
pub struct Symbols<'a> {
    definitions: Vec<Option<Definition<'a>>>,
    known: FxHashMap<Definition<'a>, Symbol>,
}

impl<'a> Symbols<'a> {
    pub fn fresh(&mut self) -> Integer {
        self.definitions.push(None);
        Integer::of_symbol(self.definitions.len() as Symbol - 1)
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

    /// The least and the greatest value that a symbol can have.
    pub fn range(&self, symbol: Symbol) -> (i64, i64) {
        match &self.definitions[symbol as usize] {
            Some(("<" | "==" | "&&" | "||" | "parity", ..)) => (0, 1),
            Some(("unsigned", ..)) => (0, i64::MAX),
            _ => (i64::MIN, i64::MAX),
        }
    }

    /// The value once it is stored in an unsigned variable.
    pub fn unsigned(&mut self, value: Integer) -> Integer {
        match value.symbol() {
            Some(symbol) if self.range(symbol).0 < 0 => self.result_of("unsigned", value, 0.into()),
            _ => value,
        }
    }

    pub fn not(&mut self, value: Integer) -> Integer {
        self.apply("==", value, 0.into())
    }

    /// A comparison is defined as `difference < 0` or `difference == 0`.
    pub fn apply(&mut self, operator: &'a str, left: Integer, right: Integer) -> Integer {
        if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
            return fold(operator, left, right).map_or_else(|| self.fresh(), Integer::from);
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

    /// Double buffering needs `(i + 1) % 2` to be the opposite of `i % 2`. A counter is taken not to be negative.
    fn parity(&mut self, mut value: Integer) -> Integer {
        let is_odd = value.offset & 1 == 1;
        value.offset = 0;
        value.terms.retain(|term| term.1 & 1 == 1);
        if !value.terms.is_empty() {
            value = self.result_of("parity", value, 0.into());
        }
        if is_odd { Integer::from(1).plus(-1, &value) } else { value }
    }
}
