//! Splitting a path at a test, and joining paths again.

use super::value::Value;
use super::{Path, Result, Unroller};
use crate::graph::{Assumption, NodeId, Step};
use crate::integer::Integer;
use crate::kind::Kind;
use crate::limits::{MAX_PATHS, Unchecked};

/// With more paths than this, those that differ only in integers are joined too.
const MAX_EXACT_PATHS: usize = 12;

/// One test looks into this many sums that may wrap. Both sides of a comparison in `uint64_t` must be among them.
const MAX_OPENED_WRAPS: usize = 3;

/// What a join may turn into an unknown.
#[derive(Clone, Copy, PartialEq)]
pub enum Forget {
    /// Two constants stay apart, since they may choose a buffer or a flag.
    Unknowns,
    Integers,
    Anything,
}

impl Forget {
    fn allows(self, first: &Value, second: &Value) -> bool {
        match (first, second) {
            (Value::Integer(first, _), Value::Integer(second, _)) => {
                self != Forget::Unknowns || first == second || first.constant().and(second.constant()).is_none()
            }
            _ => self == Forget::Anything || first == second,
        }
    }
}

#[derive(Clone, Copy)]
enum Sign {
    Negative,
    NotNegative,
    Zero,
    NotZero,
}

impl<'a> Unroller<'a> {
    pub(super) fn fork(&mut self, path: &Path<'a>) -> Result<Path<'a>> {
        self.spend(path.slots.len() / 8)?;
        Ok(path.clone())
    }

    /// The paths on which the condition holds and on which it does not. Both are there only if it is not known.
    pub(super) fn split(&mut self, mut path: Path<'a>, condition: &Integer) -> Result<[Option<Path<'a>>; 2]> {
        match condition.constant() {
            Some(0) => Ok([None, Some(path)]),
            Some(_) => Ok([Some(path), None]),
            None => {
                let mut holds = self.fork(&path)?;
                holds.at = self.assume(path.at, condition, true)?;
                path.at = self.assume(path.at, condition, false)?;
                Ok([Some(holds), Some(path)])
            }
        }
    }

    fn assume(&mut self, at: NodeId, condition: &Integer, holds: bool) -> Result<NodeId> {
        self.nested(|this| match this.symbols.definition(condition).cloned() {
            Some(("<", difference, _)) => {
                let sign = if holds { Sign::Negative } else { Sign::NotNegative };
                this.assume_wrapped(at, &difference, 0, sign, MAX_OPENED_WRAPS)
            }
            Some(("==", difference, _)) => this.assume(at, &difference, !holds),
            Some((operator @ ("&&" | "||"), left, right)) => {
                let first = this.assume(at, &left, holds)?;
                if holds == (operator == "&&") {
                    return this.assume(first, &right, holds);
                }
                let not_first = this.assume(at, &left, !holds)?;
                let second = this.assume(not_first, &right, holds)?;
                Ok(this.graph.join(&[first, second], this.line))
            }
            _ => {
                let sign = if holds { Sign::NotZero } else { Sign::Zero };
                this.assume_wrapped(at, condition, 0, sign, MAX_OPENED_WRAPS)
            }
        })
    }

    /// Assumes the sign of `value + shift`, with one case for each way in which a term can have wrapped.
    ///
    /// So for an unsigned `n`, `n - 1 < 5` holds from 1 to 5, and still agrees with other tests of `n`.
    fn assume_wrapped(&mut self, at: NodeId, value: &Integer, shift: i128, sign: Sign, opens: usize) -> Result<NodeId> {
        let Some((symbol, factor, wrap)) = self.symbols.widest_wrap(value).filter(|_| opens > 0) else {
            let offset = shift.saturating_add(value.offset.into());
            let value = match i64::try_from(offset) {
                Ok(offset) => Integer { offset, ..value.clone() },
                // So large an offset decides the sign.
                Err(_) => Integer::from(offset.signum() as i64),
            };
            return Ok(self.assume_parity(at, &value, sign));
        };
        let opened = value.replaced(symbol, factor, &wrap.sum);
        let mut ends = Vec::new();
        for lap in wrap.laps {
            self.spend(1)?;
            let mut at = at;
            if let Some(least) = lap.least {
                at = self.assume_sign(at, &wrap.sum.plus(-1, &least.into()), Sign::NotNegative);
            }
            if let Some(greatest) = lap.greatest {
                at = self.assume_sign(at, &Integer::from(greatest).plus(-1, &wrap.sum), Sign::NotNegative);
            }
            let shift = shift.saturating_add(lap.shift.saturating_mul(factor.into()));
            ends.push(self.assume_wrapped(at, &opened, shift, sign, opens - 1)?);
        }
        Ok(self.graph.join(&ends, self.line))
    }

    /// Assumes a sign, with one case for each sign of `n` if a term is `n % 2`.
    fn assume_parity(&mut self, at: NodeId, value: &Integer, sign: Sign) -> NodeId {
        let Some((symbol, factor, dividend, parity)) = self.symbols.signed_parity(value) else {
            return self.assume_sign(at, value, sign);
        };
        // Whether the remainder is zero does not depend on the sign.
        if matches!(sign, Sign::Zero | Sign::NotZero) && value.terms.len() == 1 && value.offset == 0 {
            return self.assume_sign(at, &parity, sign);
        }
        let ends = [(Sign::NotNegative, 1), (Sign::Negative, -1)].map(|(side, unit)| {
            let at = self.assume_sign(at, &dividend, side);
            self.assume_sign(at, &value.replaced(symbol, factor, &parity.times(unit)), sign)
        });
        self.graph.join(&ends, self.line)
    }

    /// Turns the sign of `terms + offset` into a bound on the terms, which are scaled to start with a positive factor.
    fn assume_sign(&mut self, at: NodeId, value: &Integer, sign: Sign) -> NodeId {
        let is_flipped = value.terms.first().is_some_and(|term| term.1 < 0);
        let value = if is_flipped { value.times(-1) } else { value.clone() };
        let root = value.offset.saturating_neg();
        let (mut least, mut greatest) = match value.terms[..] {
            [] => (0, 0),
            [(symbol, 1)] => self.symbols.range(symbol),
            _ => (i64::MIN, i64::MAX),
        };
        let mut except = None;
        match (sign, is_flipped) {
            (Sign::Negative, false) => greatest = greatest.min(root.saturating_sub(1)),
            (Sign::Negative, true) => least = least.max(root.saturating_add(1)),
            (Sign::NotNegative, false) => least = least.max(root),
            (Sign::NotNegative, true) => greatest = greatest.min(root),
            (Sign::Zero, _) => (least, greatest) = (least.max(root), greatest.min(root)),
            (Sign::NotZero, _) => except = Some(root),
        }
        let next = self.quantities.len();
        let quantity = *self.quantities.entry(value.terms).or_insert(next);
        self.graph.add(&[at], self.line, Step::Assume(Assumption { quantity, least, greatest, except }))
    }

    pub(super) fn join(&mut self, paths: Vec<Path<'a>>) -> Result<Vec<Path<'a>>> {
        let mut paths = self.join_forgetting(paths, Forget::Unknowns)?;
        if paths.len() > MAX_EXACT_PATHS {
            paths = self.join_forgetting(paths, Forget::Integers)?;
        }
        if paths.len() > MAX_PATHS {
            return Err(Unchecked::over_budget(self.line));
        }
        Ok(paths)
    }

    pub(super) fn join_forgetting(&mut self, paths: Vec<Path<'a>>, forget: Forget) -> Result<Vec<Path<'a>>> {
        if paths.len() < 2 {
            return Ok(paths);
        }
        let mut groups: Vec<Vec<Path>> = Vec::new();
        for path in paths {
            self.spend(groups.len() * path.slots.len() / 8)?;
            let fits =
                |other: &Path| path.slots.iter().zip(&other.slots).all(|(ours, theirs)| forget.allows(ours, theirs));
            match groups.iter().position(|group| group.iter().all(fits)) {
                Some(at) => groups[at].push(path),
                None => groups.push(vec![path]),
            }
        }
        Ok(groups.into_iter().map(|group| self.join_group(group)).collect())
    }

    fn join_group(&mut self, mut group: Vec<Path<'a>>) -> Path<'a> {
        for slot in 0..group[0].slots.len() {
            if group[1..].iter().all(|path| path.slots[slot] == group[0].slots[slot]) {
                continue;
            }
            let kind = group[0].slots[slot].kind();
            let kind = if group.iter().all(|path| path.slots[slot].kind() == kind) { kind } else { Kind::Unknown };
            // The constants are compared as they are stored, which for `uint64_t` is with a sign.
            let stored = if kind == Kind::UNSIGNED_LONG { Kind::LONG } else { kind };
            let joined = self.symbols.fresh_of(stored);
            for path in &mut group {
                // A later test of the variable then still tells the paths apart.
                if let Some(constant) = path.slots[slot].constant() {
                    path.at = self.assume_sign(path.at, &joined.plus(-1, &constant.into()), Sign::Zero);
                }
            }
            let joined = if stored == kind { joined } else { self.symbols.wrap(joined, kind) };
            group[0].slots[slot] = Value::Integer(joined, kind);
        }
        let ends: Vec<NodeId> = group.iter().map(|path| path.at).collect();
        Path { at: self.graph.join(&ends, self.line), slots: group.swap_remove(0).slots }
    }
}
