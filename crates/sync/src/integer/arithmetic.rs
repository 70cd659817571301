//! C++'s binary operators on integers that have a type and may be unknown.

use super::{Integer, Symbols};
use crate::kind::{COMPARISONS, Kind, fold};

/// A test subtracts one side from the other, which could overflow with an offset larger than this.
const MAX_COMPARED_OFFSET: u64 = 1 << 61;

pub type Scalar = (Integer, Kind);

impl<'a> Symbols<'a> {
    pub fn operate(&mut self, operator: &'a str, left: Scalar, right: Scalar) -> Scalar {
        let result = Kind::of_result(operator, left.1, right.1);
        let kind = Kind::of_operands(operator, left.1, right.1);
        if let (Some(first), Some(second)) = (left.0.constant(), right.0.constant()) {
            let folded = fold(operator, (first, left.1), (second, right.1));
            return (folded.map_or_else(|| self.fresh_of(result), Integer::from), result);
        }
        let value = match operator {
            "&&" | "||" => self.apply(operator, left.0, right.0),
            _ if COMPARISONS.contains(&operator) => self.compare(operator, left, right, kind),
            "<<" | ">>" => {
                let shifted = self.apply(operator, left.0, right.0);
                self.wrap(shifted, result)
            }
            _ => self.calculate(operator, left, right, kind),
        };
        (value, result)
    }

    fn calculate(&mut self, operator: &'a str, left: Scalar, right: Scalar, kind: Kind) -> Integer {
        if kind == Kind::Float {
            return self.result_of(operator, left.0, right.0);
        }
        let [left, right] = [left, right]
            .map(|(value, from)| if kind == Kind::Unknown { value } else { self.convert(value, from, kind) });
        let is_large = |value: &Integer| kind == Kind::UNSIGNED_LONG && value.constant().is_some_and(i64::is_negative);
        if matches!(operator, "/" | "%" | "min" | "max") && (is_large(&left) || is_large(&right)) {
            return self.fresh_of(kind);
        }
        let is_parity = operator == "%" && right.constant() == Some(2);
        let value = if is_parity && kind == Kind::UNSIGNED_LONG {
            self.parity(left)
        } else {
            self.apply(operator, left, right)
        };
        let (least, greatest) = self.bounds(&value);
        match kind {
            // A signed sum never wraps, since its overflow is undefined.
            Kind::Sized { is_signed: true, .. } if matches!(operator, "+" | "-" | "*") => value,
            // These results are the same in every type.
            Kind::Unknown if is_parity || kind.holds(least) && kind.holds(greatest) => value,
            _ => self.wrap(value, kind),
        }
    }

    fn compare(&mut self, operator: &'a str, left: Scalar, right: Scalar, kind: Kind) -> Integer {
        if kind == Kind::Float {
            return self.unrelated_test(operator, left.0, right.0);
        }
        let has_unsigned =
            [left.1, right.1].iter().any(|side| matches!(side.promoted(), Kind::UNSIGNED | Kind::UNSIGNED_LONG));
        let [left, right] = [left, right].map(|(value, from)| match (kind, value.constant()) {
            (Kind::Unknown, Some(0..)) => value,
            (Kind::Unknown, None) if from == Kind::Unknown && !has_unsigned => value,
            // The comparison may be unsigned, and then it changes a negative side.
            (Kind::Unknown, _) => self.wrap(value, kind),
            (Kind::UNSIGNED_LONG, Some(stored @ ..0)) => self.large_constant(stored),
            _ => self.convert(value, from, kind),
        });
        if [&left, &right].iter().any(|side| self.without_wraps(side).offset.unsigned_abs() > MAX_COMPARED_OFFSET) {
            return self.unrelated_test(operator, left, right);
        }
        self.apply(operator, left, right)
    }

    /// A test that agrees only with a repeat of itself.
    fn unrelated_test(&mut self, operator: &str, left: Integer, right: Integer) -> Integer {
        let operands = self.result_of(":", left, right);
        let position = COMPARISONS.iter().position(|known| *known == operator).unwrap_or_default();
        self.result_of("unrelated test", operands, (position as i64).into())
    }
}
