//! Conversions of unknown integers. A sum that may not fit its type becomes a symbol that remembers the sum.

use super::{Integer, MAX_TERMS, Symbol, Symbols};
use crate::kind::Kind;

/// A sum that can wrap in more ways than this is not related to its wrapped value.
const MAX_LAPS: i128 = 3;

/// What a symbol stands for: a sum, cut to the bits of a type.
#[derive(Clone)]
pub struct Wrap {
    pub kind: Kind,
    pub sum: Integer,
    /// The sum as it is if nothing in it wraps.
    plain: Integer,
    /// Empty if there would be too many.
    pub laps: Vec<Lap>,
}

/// While the sum lies between these bounds, the wrapped value is the sum plus `shift`.
#[derive(Clone, Copy)]
pub struct Lap {
    pub least: Option<i64>,
    pub greatest: Option<i64>,
    pub shift: i128,
}

fn bits_of(kind: Kind) -> u32 {
    if let Kind::Sized { bits, .. } = kind { bits } else { 0 }
}

impl Symbols<'_> {
    pub fn convert(&mut self, value: Integer, from: Kind, to: Kind) -> Integer {
        match (from, to) {
            (Kind::Float, Kind::Float) | (Kind::Bool, Kind::Bool) => value,
            (_, Kind::Float) => self.result_of("to float", value, 0.into()),
            (_, Kind::Bool) => self.apply("!=", value, 0.into()),
            (Kind::Float, _) => {
                let whole = self.result_of("from float", value, 0.into());
                self.wrap(whole, to)
            }
            (_, Kind::Unknown) if value.constant().is_some_and(|constant| to.holds(constant.into())) => value,
            (Kind::Bool | Kind::Sized { .. }, _) if to.holds(from.range().0) && to.holds(from.range().1) => value,
            _ => self.wrap(value, to),
        }
    }

    /// The value of a sum in a type that it may not fit.
    pub fn wrap(&mut self, value: Integer, kind: Kind) -> Integer {
        let Kind::Sized { bits, .. } = kind else { return self.wrap_symbol(value, kind, Vec::new()) };
        // An earlier cut to at least as many bits changes none of the bits that are kept now.
        let mut sum =
            self.replacing(&value, |wrap| (bits_of(wrap.kind) >= bits && !wrap.laps.is_empty()).then_some(&wrap.sum));
        if let Some(constant) = sum.constant() {
            return kind.wrapped(constant).into();
        }
        if kind == Kind::LONG {
            return sum;
        }
        sum.offset = Kind::Sized { bits, is_signed: true }.wrapped(sum.offset);
        let (least, greatest) = self.bounds(&sum);
        if kind.holds(least) && kind.holds(greatest) && greatest <= i64::MAX.into() {
            return sum;
        }
        let laps = laps(kind, least, greatest);
        self.wrap_symbol(sum, kind, laps)
    }

    /// A constant in the upper half of `uint64_t`, which is too large to be the offset of a sum.
    pub fn large_constant(&mut self, stored: i64) -> Integer {
        self.wrap_symbol(stored.into(), Kind::UNSIGNED_LONG, laps(Kind::UNSIGNED_LONG, -1, -1))
    }

    fn wrap_symbol(&mut self, sum: Integer, kind: Kind, laps: Vec<Lap>) -> Integer {
        // The greatest value tells the types apart.
        let tag = if kind == Kind::Unknown { 0 } else { kind.range().1 as i64 };
        let wrapped = self.result_of("wrap around", sum.clone(), tag.into());
        let symbol = wrapped.terms[0].0;
        if !self.wraps.contains_key(&symbol) {
            let plain = Some(self.without_wraps(&sum)).filter(|plain| plain.terms.len() <= MAX_TERMS);
            self.wraps.insert(symbol, Wrap { kind, plain: plain.unwrap_or_else(|| wrapped.clone()), sum, laps });
        }
        wrapped
    }

    /// The value as it is if nothing wraps. Addresses use this, so that two of them stay a known distance apart.
    pub fn without_wraps(&self, value: &Integer) -> Integer {
        self.replacing(value, |wrap| Some(&wrap.plain))
    }

    fn replacing(&self, value: &Integer, replacement: impl Fn(&Wrap) -> Option<&Integer>) -> Integer {
        let mut result = value.clone();
        for &(symbol, factor) in &value.terms {
            if let Some(sum) = self.wraps.get(&symbol).and_then(&replacement) {
                result = result.replaced(symbol, factor, sum);
            }
        }
        result
    }

    /// The widest term that a test can look into, with its factor.
    pub fn widest_wrap(&self, value: &Integer) -> Option<(Symbol, i64, Wrap)> {
        let wraps = value.terms.iter().filter_map(|&(symbol, factor)| Some((symbol, factor, self.wraps.get(&symbol)?)));
        let (symbol, factor, wrap) =
            wraps.filter(|(.., wrap)| !wrap.laps.is_empty()).max_by_key(|(.., wrap)| bits_of(wrap.kind))?;
        Some((symbol, factor, wrap.clone()))
    }

    pub(super) fn bounds(&self, value: &Integer) -> (i128, i128) {
        let (mut least, mut greatest) = (i128::from(value.offset), i128::from(value.offset));
        for &(symbol, factor) in &value.terms {
            let ends = <[i64; 2]>::from(self.range(symbol)).map(|end| i128::from(end) * i128::from(factor));
            least = least.saturating_add(ends[0].min(ends[1]));
            greatest = greatest.saturating_add(ends[0].max(ends[1]));
        }
        (least, greatest)
    }
}

/// The ways in which a sum between these bounds can wrap.
fn laps(kind: Kind, least: i128, greatest: i128) -> Vec<Lap> {
    let (start, end) = kind.range();
    let size = end - start + 1;
    // Sums are held in 64 bits, so for `uint64_t` only their sign is left to tell.
    let [least, greatest] = [least, greatest].map(|bound| i64::try_from(bound).ok());
    let (least, greatest) = least.zip(greatest).unwrap_or((i64::MIN, i64::MAX));
    let [first, last] = [least, greatest].map(|bound| (i128::from(bound) - start).div_euclid(size));
    if last - first >= MAX_LAPS {
        return Vec::new();
    }
    (first..=last)
        .map(|lap| Lap {
            least: (lap > first).then_some((start + lap * size) as i64),
            greatest: (lap < last).then_some((end + lap * size) as i64),
            shift: -lap * size,
        })
        .collect()
}
