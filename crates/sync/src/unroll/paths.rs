//! Splitting a path at a test, and joining paths again.

use super::value::Value;
use super::{Path, Result, Unroller};
use crate::graph::{Assumption, NodeId, Step};
use crate::integer::Integer;
use crate::limits::{MAX_PATHS, Unchecked};

/// With more paths than this, those that differ only in integers are joined too.
const MAX_EXACT_PATHS: usize = 12;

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
            (Value::Integer(first), Value::Integer(second)) => {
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
                Ok(this.assume_sign(at, &difference, if holds { Sign::Negative } else { Sign::NotNegative }))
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
            _ => Ok(this.assume_sign(at, condition, if holds { Sign::NotZero } else { Sign::Zero })),
        })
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
            let joined = self.symbols.fresh();
            for path in &mut group {
                // A later test of the variable then still tells the paths apart.
                if let Some(constant) = path.slots[slot].constant() {
                    path.at = self.assume_sign(path.at, &joined.plus(-1, &constant.into()), Sign::Zero);
                }
            }
            group[0].slots[slot] = Value::Integer(joined);
        }
        let ends: Vec<NodeId> = group.iter().map(|path| path.at).collect();
        Path { at: self.graph.join(&ends, self.line), slots: group.swap_remove(0).slots }
    }
}
