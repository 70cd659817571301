//! The types of scalars, and C++'s arithmetic on those whose values are known.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Sized {
        bits: u32,
        is_signed: bool,
    },
    /// Its value is never followed.
    Float,
    /// The type is in a header, or behind a pointer. A known value of this kind is never negative.
    Unknown,
}

pub const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Kind {
    pub const INT: Kind = Kind::Sized { bits: 32, is_signed: true };
    pub const UNSIGNED: Kind = Kind::Sized { bits: 32, is_signed: false };
    pub const LONG: Kind = Kind::Sized { bits: 64, is_signed: true };
    pub const UNSIGNED_LONG: Kind = Kind::Sized { bits: 64, is_signed: false };
    /// The types that arithmetic is done in, by rising rank.
    pub const PROMOTED: [Kind; 4] = [Kind::INT, Kind::UNSIGNED, Kind::LONG, Kind::UNSIGNED_LONG];

    /// The least and the greatest value that the type is sure to hold.
    pub fn range(self) -> (i128, i128) {
        match self {
            Kind::Bool => (0, 1),
            Kind::Sized { bits, is_signed: true } => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            Kind::Sized { bits, is_signed: false } => (0, (1 << bits) - 1),
            Kind::Float | Kind::Unknown => (0, i8::MAX.into()),
        }
    }

    pub fn holds(self, value: i128) -> bool {
        let (least, greatest) = self.range();
        (least..=greatest).contains(&value)
    }

    /// The number that these bits stand for. The upper half of `uint64_t` is stored as negative numbers.
    pub fn number(self, stored: i64) -> i128 {
        if self == Kind::UNSIGNED_LONG { (stored as u64).into() } else { stored.into() }
    }

    /// Drops the bits that the type has no room for.
    pub fn wrapped(self, stored: i64) -> i64 {
        let Kind::Sized { bits, is_signed } = self else { return stored };
        let unused = 64 - bits;
        if is_signed { stored << unused >> unused } else { ((stored as u64) << unused >> unused) as i64 }
    }

    pub fn promoted(self) -> Kind {
        match self {
            Kind::Bool | Kind::Sized { bits: ..32, .. } => Kind::INT,
            _ => self,
        }
    }

    /// The type that C++ converts both operands to.
    pub fn common(self, other: Kind) -> Kind {
        let both = [self.promoted(), other.promoted()];
        let mut by_rank = [Kind::Float, Kind::Unknown].into_iter().chain(Kind::PROMOTED.into_iter().rev());
        by_rank.find(|kind| both.contains(kind)).unwrap_or(Kind::Unknown)
    }

    /// The type that an operation is done in.
    pub fn of_operands(operator: &str, left: Kind, right: Kind) -> Kind {
        if matches!(operator, "<<" | ">>") { left.promoted() } else { left.common(right) }
    }

    pub fn of_result(operator: &str, left: Kind, right: Kind) -> Kind {
        match operator {
            "&&" | "||" => Kind::Bool,
            "min" | "max" if left == right => left,
            _ if COMPARISONS.contains(&operator) => Kind::Bool,
            _ => Kind::of_operands(operator, left, right),
        }
    }
}

/// None where C++ leaves the result undefined, or where it depends on a type that is not known.
pub fn fold(operator: &str, left: (i64, Kind), right: (i64, Kind)) -> Option<i64> {
    let result = match Kind::of_operands(operator, left.1, right.1) {
        Kind::Unknown => {
            let known = [left.1, right.1].map(|kind| if kind == Kind::Unknown { Kind::INT } else { kind });
            let results = Kind::PROMOTED.map(|guess| {
                let fits = guess.holds(left.0.into()) && guess.holds(right.0.into());
                let guess = if fits || left.0 < 0 || right.0 < 0 { guess } else { Kind::LONG };
                fold_in(Kind::of_operands(operator, known[0], known[1]).common(guess), operator, left.0, right.0)
            });
            results[0].filter(|first| *first >= 0 && results.iter().all(|result| *result == Some(*first)))?
        }
        kind => fold_in(kind, operator, left.0, right.0)?,
    };
    Some(result as i64)
}

fn fold_in(kind: Kind, operator: &str, left: i64, right: i64) -> Option<i128> {
    let Kind::Sized { bits, is_signed } = kind else { return None };
    let count = u32::try_from(right).ok().filter(|count| *count < bits);
    let [left, right] = [left, right].map(|operand| kind.number(kind.wrapped(operand)));
    let exact = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" if kind.holds(left.checked_div(right)?) => left % right,
        "<<" => left << count?,
        ">>" => left >> count?,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "min" => left.min(right),
        "max" => left.max(right),
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "&&" => (left != 0 && right != 0).into(),
        "||" => (left != 0 || right != 0).into(),
        _ => return None,
    };
    let overflows = is_signed && operator != "<<" && !kind.holds(exact);
    (!overflows).then(|| kind.number(kind.wrapped(exact as i64)))
}
