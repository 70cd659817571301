//! The part of simplification that deals with branches and loops: what they hand on unchanged, and the types of the rest.
//!
//! A name that is set on only one way through gets a blank value on the other, or the same one if that is at hand.

use rustc_hash::FxHashMap;
use tilescope_ir::{Block, Carry, DataType, Expression, Loop, Statement, StatementKind, Target, Type, statements_in};

use super::simplifying::Simplifier;
use crate::links::NameSet;
use crate::refusal::Result;
use crate::types::{either, plain, wide};
use crate::writing::{Rewrite, builtin, close, data_type, integer, name, open, substitute_in, value};

const UNSET: Expression = Expression::None;

fn is_from_outside(value: &Expression, block: &[Statement], own: &[&str]) -> bool {
    value
        .names()
        .iter()
        .all(|it| !own.contains(it) && statements_in(block).all(|inner| !inner.names_bound().contains(it)))
}

impl Simplifier<'_> {
    /// Types the result of a loop or a branch, which has one of these values.
    fn result(&mut self, name: &str, values: [&Expression; 2]) -> Result<Target> {
        let found = either(&self.writer.types.carried(values[0])?, &self.writer.types.carried(values[1])?)?;
        self.writer.types.set(name, found.clone());
        Ok(Target { name: name.into(), annotation: Some(found) })
    }

    fn blank(&mut self, like: &Expression) -> Result<Expression> {
        let (level, own) = match self.writer.types.carried(like)? {
            Type::Tensor(own) => ("tensor", own),
            Type::Tile(own) => ("tile", own),
            other => return Ok(if other == wide(true) { Expression::Float(0.0) } else { integer(0) }),
        };
        let shape = own.shape.iter().map(|it| integer(it.count().unwrap_or(0))).collect();
        let made =
            builtin(&format!("{level}.create"), [Expression::List(shape)], [("dtype", data_type(own.data_type))]);
        self.writer.define(&like.to_string(), "unset", made)
    }

    pub(super) fn branch(&mut self, condition: Expression, then: Block, otherwise: Block) -> Result<()> {
        if let Some(truth) = condition.constant() {
            let mut taken = if truth != 0 { then } else { otherwise };
            self.block(&mut taken)?;
            self.values.extend(open(&mut taken).into_iter().map(|(target, value)| (target.name, value)));
            self.writer.append(taken);
            return Ok(());
        }
        let (mut arms, mut results) = ([then, otherwise], [Vec::new(), Vec::new()]);
        arms.iter_mut().try_for_each(|it| self.block(it))?;
        for ((old, a), (_, b)) in open(&mut arms[0]).into_iter().zip(open(&mut arms[1])) {
            let mut values = [a, b];
            if let Some(unset) = values.iter().position(|it| *it == UNSET) {
                let (set, outer) = (values[1 - unset].clone(), self.writer.enter());
                values[unset] = if is_from_outside(&set, &arms[1 - unset], &[]) { set } else { self.blank(&set)? };
                arms[unset].extend(self.writer.leave(outer));
            }
            if values[0] == values[1] {
                self.values.insert(old.name, values[0].clone());
                continue;
            }
            let result = self.result(&old.name, values.each_ref())?;
            results.iter_mut().zip(values).for_each(|(arm, value)| arm.push((result.clone(), value)));
        }
        arms.iter_mut().zip(results).for_each(|(arm, results)| close(arm, results, &self.writer.source));
        let [then, otherwise] = arms;
        self.writer.push(StatementKind::If { condition, then, otherwise });
        Ok(())
    }

    /// The body with what it yields, under these types for the carries, some of which are taken to keep their first
    /// values. It leaves no alias behind.
    fn trip(
        &mut self,
        looped: &Loop,
        carried: &[Type],
        as_initial: &NameSet,
    ) -> Result<(Block, Vec<(Target, Expression)>)> {
        let (mut body, values) = (self.writer.names.copy(&looped.body)?, self.values.clone());
        for (carry, own) in looped.carries.iter().zip(carried) {
            self.writer.types.set(&carry.name, own.clone());
            self.values.extend(as_initial.contains(&carry.name).then(|| (carry.name.clone(), carry.initial.clone())));
        }
        self.block(&mut body)?;
        self.values = values;
        let results = open(&mut body);
        Ok((body, results))
    }

    pub(super) fn repetition(&mut self, mut looped: Loop) -> Result<()> {
        if looped.trips() == Some(0) {
            let results = open(&mut looped.body).into_iter().zip(looped.carries);
            self.values.extend(results.map(|(result, carry)| (result.0.name, carry.initial)));
            return Ok(());
        }
        looped.counter.iter().for_each(|it| self.writer.types.set(it, wide(false)));
        let mut carried: Vec<_> =
            looped.carries.iter().map(|it| self.writer.types.carried(&it.initial)).collect::<Result<_>>()?;
        let heading = Vec::from_iter(looped.counter.iter().chain(looped.carries.iter().map(|it| &it.name)).cloned());
        // A tensor is taken to stay the same until the body shows otherwise, which most never does.
        let is_steady = |it: &&Carry| {
            it.initial == UNSET
                || self.writer.types.get(&it.initial.to_string()).is_some_and(|it| matches!(it, Type::Tensor(_)))
        };
        let mut unchanged = NameSet::from_iter(looped.carries.iter().filter(is_steady).map(|it| it.name.clone()));
        // An integer that the body makes a float was one all along, and an extent that it changes is not known.
        let (mut body, results) = loop {
            let ((body, results), mut is_settled) = (self.trip(&looped, &carried, &unchanged)?, true);
            for ((carry, own), (_, next)) in looped.carries.iter_mut().zip(&mut carried).zip(&results) {
                if carry.initial == UNSET && *next != UNSET {
                    let is_at_hand = is_from_outside(next, &body, &Vec::from_iter(heading.iter().map(String::as_str)));
                    carry.initial = if is_at_hand { next.clone() } else { self.blank(next)? };
                    (*own, is_settled) = (self.writer.types.carried(&carry.initial)?, false);
                }
                if *next != carry.initial {
                    is_settled &= !unchanged.remove(&carry.name);
                }
                let wider = either(own, &self.writer.types.carried(next)?)?;
                is_settled &= plain(&wider) == plain(own);
                *own = wider;
            }
            if is_settled {
                break (body, results);
            }
        };
        let (mut kept, mut unchanged) = (Vec::new(), FxHashMap::default());
        for ((mut carry, own), (result, next)) in
            std::mem::take(&mut looped.carries).into_iter().zip(carried).zip(results)
        {
            if next == name(&carry.name) || next == carry.initial {
                unchanged.insert(carry.name, carry.initial.clone());
                self.values.insert(result.name, carry.initial);
                continue;
            }
            if own == wide(true) && self.writer.types.carried(&carry.initial)? != own {
                carry.initial = value(builtin("cast", [carry.initial, data_type(DataType::Fp32)], []));
            }
            kept.push((self.result(&result.name, [&name(&carry.name), &next])?, next));
            looped.carries.push(carry);
        }
        close(&mut body, kept, &self.writer.source);
        substitute_in(&mut body, &unchanged);
        self.writer.push(StatementKind::For(Loop { body, ..looped }.into()));
        Ok(())
    }
}
