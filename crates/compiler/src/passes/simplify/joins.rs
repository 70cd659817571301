//! Branches and loops: what they hand on unchanged, and the types of the rest.
//!
//! A name that is set on only one way through gets a blank value on the other, or the same one if that is at hand.

use tilescope_ir::data::Rounding;
use tilescope_ir::ops::{Cast, CastMode, Create, ListCreate};
use tilescope_ir::{Block, DataType, Expr, If, Instruction, Kind, Loop, LoopKind, Type, ValueId};
use tilescope_syntax::names::in_source;

use super::simplifier::Simplifier;
use crate::passes::builder::{Rewrite, ValueMap, mapped};
use crate::refusal::{Result, refuse};

fn is_from_outside(value: &Expr, block: &Block, heading: &[ValueId]) -> bool {
    let used = value.values();
    !block
        .walk()
        .flat_map(Instruction::definitions)
        .chain(heading.iter().copied())
        .any(|defined| used.contains(&defined))
}

impl Simplifier<'_, '_> {
    fn blank(&mut self, target: ValueId, like: &Expr) -> Result<Expr> {
        let name = self.builder.name_after(target, "unset");
        Ok(match self.builder.function.expr_type(like) {
            Type::Array(like) => {
                let shape = like.shape().iter().map(|extent| extent.known().unwrap_or(0).into()).collect();
                self.builder.define(name, Create::like(like.level, like.data_type, shape))?.into()
            }
            Type::List(extent, dtype) => self.builder.define(name, ListCreate { extent, dtype })?.into(),
            Type::Scalar(data_type) => Expr::ZERO.cast(data_type),
            _ => Expr::ZERO,
        })
    }

    /// The type of `target`, which may be either. Where PyPTO's front end takes a product for narrower than the device
    /// does, the two differ in their elements, and the wider stands.
    fn joined_type(&self, target: ValueId, mut first: Type, mut second: Type) -> Result<Type> {
        if let (Type::Scalar(_), Type::Scalar(_), Some(stated @ Type::Scalar(own))) =
            (&first, &second, self.original.values.get(target.index()).map(|info| &info.ty))
            && (own.is_float() || !matches!(first.join(&second), Some(Type::Scalar(both)) if both.is_float()))
        {
            return Ok(stated.clone());
        }
        if let (Type::Array(first), Type::Array(second)) = (&mut first, &mut second) {
            first.data_type = first.data_type.promoted(second.data_type);
            second.data_type = first.data_type;
        }
        match first.join(&second) {
            Some(joined) => Ok(joined),
            None => refuse(format!(
                "`{}` holds both {first} and {second}",
                in_source(self.builder.function.name_of(target))
            )),
        }
    }

    /// The value with the elements or the scalar type of `wanted`.
    fn converted(&mut self, value: Expr, wanted: &Type) -> Result<Expr> {
        let widen =
            |input: ValueId, target_type: DataType| Cast { input, target_type, mode: CastMode(Some(Rounding::Even)) };
        Ok(match (self.builder.function.expr_type(&value), wanted, value.as_value()) {
            (Type::Scalar(own), Type::Scalar(wanted), _) if own != *wanted => value.cast(*wanted),
            (Type::Array(own), Type::Array(wanted), Some(input)) if own.data_type != wanted.data_type => {
                self.builder.define(self.builder.name_after(input, "wide"), widen(input, wanted.data_type))?.into()
            }
            _ => value,
        })
    }

    /// Adds what `make` adds to the end of a block.
    fn at_end_of(&mut self, block: &mut Block, make: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let outer = self.builder.enter();
        let value = make(self)?;
        block.instructions.extend(self.builder.leave(outer, Vec::new()).instructions);
        Ok(value)
    }

    pub(super) fn branch(&mut self, If { condition, mut arms }: If, results: &[ValueId]) -> Result<()> {
        if let Some(truth) = condition.number() {
            let values = self.splice(std::mem::take(&mut arms[usize::from(!truth.is_true())]))?;
            self.builder.replace(results, values);
            return Ok(());
        }
        arms.iter_mut().try_for_each(|arm| self.block(arm, &[]))?;
        let [of_first, of_second] = arms.each_mut().map(|arm| std::mem::take(&mut arm.values));
        let mut kept = Vec::new();
        for ((&result, first), second) in results.iter().zip(of_first).zip(of_second) {
            let mut values = [first, second];
            if let Some(unset) = values.iter().position(|value| *value == Expr::Unset) {
                let set = values[1 - unset].clone();
                values[unset] = if is_from_outside(&set, &arms[1 - unset], &[]) {
                    set
                } else {
                    self.at_end_of(&mut arms[unset], |simplifier| simplifier.blank(result, &set))?
                };
            }
            if values[0] == values[1] {
                self.builder.replace(&[result], values);
                continue;
            }
            let [first, second] = values.each_ref().map(|value| self.builder.function.expr_type(value));
            let ty = self.joined_type(result, first, second)?;
            for (arm, value) in arms.iter_mut().zip(values) {
                let value = self.at_end_of(arm, |simplifier| simplifier.converted(value, &ty))?;
                arm.values.push(value);
            }
            self.set_type(result, ty);
            kept.push(result);
        }
        self.builder.add(Kind::If(If { condition, arms }), kept);
        Ok(())
    }

    /// Simplifies the body again and again, until each carry has a first value and a type that fits all its values.
    fn settled_body(&mut self, looped: &mut Loop) -> Result<Block> {
        let mut heading = looped.carries.clone();
        if let LoopKind::Counted(range) = &looped.kind {
            heading.push(range.counter);
        }
        let mut types = Vec::from_iter(looped.initial.iter().map(|initial| self.builder.function.expr_type(initial)));
        loop {
            for ((carry, initial), ty) in looped.carries.iter().zip(&looped.initial).zip(&types) {
                self.set_type(*carry, ty.clone());
                self.builder.replacements.remove(carry);
                self.builder.replace(&[*carry], (*initial == Expr::Unset).then_some(Expr::Unset));
            }
            let mut body = looped.body.clone();
            self.block(&mut body, &[])?;

            let mut is_settled = true;
            for (position, next) in body.values.iter().enumerate().filter(|(_, next)| **next != Expr::Unset) {
                let (carry, initial) = (looped.carries[position], &mut looped.initial[position]);
                if *initial == Expr::Unset {
                    *initial =
                        if is_from_outside(next, &body, &heading) { next.clone() } else { self.blank(carry, next)? };
                    types[position] = self.builder.function.expr_type(initial);
                    is_settled = false;
                }
                let wider = self.joined_type(carry, types[position].clone(), self.builder.function.expr_type(next))?;
                is_settled &= wider == types[position];
                types[position] = wider;
            }
            if is_settled {
                return Ok(body);
            }
        }
    }

    pub(super) fn repetition(&mut self, mut looped: Loop, results: &[ValueId]) -> Result<()> {
        if matches!(&looped.kind, LoopKind::Counted(range) if range.trips() == Some(0)) {
            self.builder.replace(results, looped.initial);
            return Ok(());
        }
        let mut body = self.settled_body(&mut looped)?;
        let carried = std::mem::take(&mut looped.carries).into_iter().zip(std::mem::take(&mut looped.initial));
        let (mut kept, mut unchanged) = (Vec::new(), ValueMap::default());
        for (((carry, initial), next), &result) in carried.zip(std::mem::take(&mut body.values)).zip(results) {
            if next == carry.into() || next == initial || next == Expr::Unset {
                unchanged.insert(carry, initial.clone());
                self.builder.replace(&[result], [initial]);
                continue;
            }
            let ty = self.builder.function.ty(carry).clone();
            let next = self.at_end_of(&mut body, |simplifier| simplifier.converted(next, &ty))?;
            body.values.push(next);
            looped.initial.push(self.converted(initial, &ty)?);
            looped.carries.push(carry);
            self.set_type(result, ty);
            kept.push(result);
        }
        body.substitute(&|value| unchanged.get(&value).cloned());
        if let LoopKind::While(condition) = &mut looped.kind {
            *condition = mapped(&unchanged, condition);
        }
        self.builder.add(Kind::Loop(Loop { body, ..looped }), kept);
        Ok(())
    }
}
