//! Evaluates an expression on one path.

use super::value::{Slot, Type, Value};
use super::{Path, Result, Unroller};
use crate::integer::{Integer, Scalar};
use crate::kind::Kind;
use crate::syntax::Expression;

impl<'a> Unroller<'a> {
    pub(super) fn evaluate(&mut self, expression: &'a Expression, path: &mut Path<'a>) -> Result<Value<'a>> {
        let value = self.reference(expression, path)?;
        Ok(path.read(value))
    }

    pub(super) fn evaluate_all(
        &mut self,
        expressions: &'a [Expression],
        path: &mut Path<'a>,
    ) -> Result<Vec<Value<'a>>> {
        expressions.iter().map(|expression| self.evaluate(expression, path)).collect()
    }

    pub(super) fn evaluate_integer(&mut self, expression: &'a Expression, path: &mut Path<'a>) -> Result<Integer> {
        let value = self.evaluate(expression, path)?;
        self.integer(value)
    }

    pub(super) fn integer(&mut self, value: Value<'a>) -> Result<Integer> {
        Ok(self.scalar(value)?.0)
    }

    pub(super) fn address(&mut self, pointer: Value<'a>) -> Result<Integer> {
        let address = self.integer(pointer)?;
        Ok(self.symbols.without_wraps(&address))
    }

    pub(super) fn named_scalar(&mut self, name: &'a str) -> Scalar {
        (self.symbols.result_of(name, 0.into(), 0.into()), Kind::Unknown)
    }

    fn scalar(&mut self, value: Value<'a>) -> Result<Scalar> {
        match value {
            Value::Integer(integer, kind) => Ok((integer, kind)),
            Value::Name(name) => Ok(self.named_scalar(name)),
            _ => self.unsupported("arithmetic on a tile, an array or a type"),
        }
    }

    /// Like `evaluate`, but a variable or an element of an array gives a reference to it.
    pub(super) fn reference(&mut self, expression: &'a Expression, path: &mut Path<'a>) -> Result<Value<'a>> {
        self.nested(|this| match expression {
            Expression::Integer(value, kind) => Ok(Value::Integer((*value).into(), *kind)),
            Expression::Namespace(namespace) => Ok(Value::Namespace(namespace)),
            Expression::Opaque => Ok(this.unknown_of(Kind::Float)),
            Expression::PointerType => Ok(Value::Type(Type::Integer(Kind::LONG))),
            Expression::Name(name) => this.look_up(name, path),
            Expression::Unary(operator, operand) => this.unary(operator, operand, path),
            Expression::Binary(operator, left, right) => this.binary(operator, left, right, path),
            Expression::Conditional(parts) => this.conditional(parts, path),
            Expression::Assign { operator, target, value, gives_old } => {
                this.assign(*operator, target, value, *gives_old, path)
            }
            Expression::Cast { to, value } => this.cast(to, value, path),
            Expression::SizeOf(operand) => {
                let bytes = this.evaluate_type(operand, path)?.bytes();
                let bytes = bytes.map_or_else(|| this.unknown(), Value::from);
                Ok(this.converted(bytes, Kind::UNSIGNED_LONG))
            }
            Expression::Index(base, index) => this.index(base, index, path),
            Expression::Member(object, member) => match this.evaluate(object, path)? {
                Value::Integer(object, _) => Ok(this.load(member, object)),
                _ => this.unsupported(&format!("the member `{member}`")),
            },
            Expression::Call { callee, arguments } => this.call(callee, arguments, path),
            Expression::List(items) => {
                let items = this.evaluate_all(items, path)?;
                Ok(Value::Extents(items.iter().map(Value::constant).collect()))
            }
            Expression::Unsupported(construct) => this.unsupported(construct),
        })
    }

    /// For what may run zero times or several, while it is evaluated exactly once.
    pub(super) fn without_effects<T>(&mut self, place: &str, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.effects;
        let result = run(self)?;
        if self.effects != before {
            return self.unsupported(&format!("an instruction or an assignment in {place}"));
        }
        Ok(result)
    }

    fn load(&mut self, member: &'a str, address: Integer) -> Value<'a> {
        Value::Integer(self.symbols.result_of(member, address, self.memory_version.into()), Kind::Unknown)
    }

    fn unary(&mut self, operator: &str, operand: &'a Expression, path: &mut Path<'a>) -> Result<Value<'a>> {
        if operator == "&" {
            return match self.reference(operand, path)? {
                Value::Reference(_) => self.unsupported("the address of a variable"),
                _ => Ok(self.unknown()),
            };
        }
        let operand = self.evaluate(operand, path)?;
        match operator {
            "*" => self.integer(operand).map(|address| self.load("*", address)),
            "+" => self.operate("+", Value::int(0), operand),
            "-" => self.operate("-", Value::int(0), operand),
            "~" | "compl" => self.operate("-", Value::int(-1), operand),
            _ => self.operate("==", operand, Value::int(0)),
        }
    }

    fn binary(
        &mut self,
        operator: &'a str,
        left: &'a Expression,
        right: &'a Expression,
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let left = self.evaluate(left, path)?;
        let operator = match operator {
            "," => return self.evaluate(right, path),
            "and" => "&&",
            "or" => "||",
            _ => operator,
        };
        let right = match (operator, left.constant()) {
            ("&&", Some(0)) => return Ok(Value::Integer(0.into(), Kind::Bool)),
            ("||", Some(value)) if value != 0 => return Ok(Value::Integer(1.into(), Kind::Bool)),
            ("&&" | "||", None) => self.without_effects("a condition", |this| this.evaluate(right, path))?,
            _ => self.evaluate(right, path)?,
        };
        self.operate(operator, left, right)
    }

    pub(super) fn operate(&mut self, operator: &'a str, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>> {
        match (operator, right.constant()) {
            ("%", Some(divisor)) => self.note_rotation(divisor),
            ("&", Some(mask)) => self.note_rotation(mask.saturating_add(1)),
            _ => {}
        }
        let left = self.scalar(left)?;
        let right = self.scalar(right)?;
        Ok(self.symbols.operate(operator, left, right).into())
    }

    /// The type of an arm of `?:` that is not taken.
    fn kind_of(&mut self, expression: &'a Expression, path: &mut Path<'a>) -> Result<Kind> {
        let value = match expression {
            Expression::Integer(..) | Expression::Name(_) => self.evaluate(expression, path),
            // An index that is out of range would make the path forget its array.
            _ if expression.is_pure() => self.fork(path).and_then(|mut copy| self.evaluate(expression, &mut copy)),
            _ => return Ok(Kind::Unknown),
        };
        match value {
            Err(error) if error.is_over_budget => Err(error),
            _ => Ok(value.map_or(Kind::Unknown, |value| value.kind())),
        }
    }

    /// Converts an arm of `?:` to the type that it has in common with the other.
    fn arm(&mut self, (value, own): Scalar, other: Kind) -> Scalar {
        let kind = if own == other { own } else { own.common(other) };
        // The common type is never narrower, so it keeps a value that is not negative.
        if own == other || kind == Kind::Unknown && value.constant().is_some_and(|known| known >= 0) {
            return (value, kind);
        }
        (self.symbols.convert(value, own, kind), kind)
    }

    fn conditional(
        &mut self,
        [condition, then, otherwise]: &'a [Expression; 3],
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let condition = self.evaluate_integer(condition, path)?;
        if let Some(value) = condition.constant() {
            let [taken, other] = if value != 0 { [then, otherwise] } else { [otherwise, then] };
            let taken = self.reference(taken, path)?;
            let Value::Integer(value, own) = path.read(taken.clone()) else { return Ok(taken) };
            let other = self.kind_of(other, path)?;
            return Ok(if own == other { taken } else { self.arm((value, own), other).into() });
        }
        let arms = self.without_effects("an arm of `?:`", |this| {
            Ok([this.evaluate(then, path)?, this.evaluate(otherwise, path)?])
        })?;
        match arms {
            [Value::Integer(then, first), Value::Integer(otherwise, second)] => {
                let (then, kind) = self.arm((then, first), second);
                let (otherwise, _) = self.arm((otherwise, second), first);
                let arms = self.symbols.result_of(":", then, otherwise);
                let chosen = self.symbols.result_of("?", condition, arms);
                Ok(Value::Integer(self.symbols.convert(chosen, Kind::LONG, kind), kind))
            }
            [Value::Tile(_), _] => self.unchecked("which tile `?:` chooses is not known"),
            _ => Ok(self.unknown()),
        }
    }

    fn index(&mut self, base: &'a Expression, index: &'a Expression, path: &mut Path<'a>) -> Result<Value<'a>> {
        let base = self.evaluate(base, path)?;
        let index = self.evaluate_integer(index, path)?;
        let Value::Array { first, length } = base else {
            let address = self.integer(base)?.plus(1, &index);
            return Ok(self.load("*", address));
        };
        match index.constant().and_then(|index| usize::try_from(index).ok()) {
            Some(index) if index < length && first + index < path.slots.len() => Ok(Value::Reference(first + index)),
            _ => {
                // The element may be about to be written, so nothing is known of any from now on.
                self.forget_elements(first, length, path)?;
                Ok(self.unknown())
            }
        }
    }

    fn forget_elements(&mut self, first: Slot, length: usize, path: &mut Path<'a>) -> Result<()> {
        self.spend(length)?;
        for slot in first..path.slots.len().min(first + length) {
            match path.slots[slot] {
                Value::Integer(_, kind) => path.slots[slot] = self.unknown_of(kind),
                Value::Array { first, length } => self.nested(|this| this.forget_elements(first, length, path))?,
                _ => return self.unchecked("the index into this array is not known"),
            }
        }
        Ok(())
    }

    fn assign(
        &mut self,
        operator: Option<&'a str>,
        target: &'a Expression,
        value: &'a Expression,
        gives_old: bool,
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let mut value = self.evaluate(value, path)?;
        let Value::Reference(slot) = self.reference(target, path)? else {
            if matches!(target, Expression::Conditional(_)) {
                return self.unsupported("an assignment to `?:`");
            }
            self.memory_version += 1;
            return Ok(self.unknown());
        };
        let old = path.read(Value::Reference(slot));
        if let Some(operator) = operator {
            value = self.operate(operator, old.clone(), value)?;
        }
        let value = self.converted(value, old.kind());
        self.write(slot, value.clone(), path);
        Ok(if gives_old { old } else { value })
    }

    pub(super) fn write(&mut self, slot: Slot, value: Value<'a>, path: &mut Path<'a>) {
        self.effects += 1;
        if let Some(variable) = path.slots.get_mut(slot) {
            *variable = value;
        }
    }

    fn cast(&mut self, to: &'a Expression, value: &'a Expression, path: &mut Path<'a>) -> Result<Value<'a>> {
        // The grammar takes `(n) * 4` for a cast, since it does not know that `n` is no type.
        if let (Value::Integer(..), Expression::Unary(..)) = (self.evaluate(to, path)?, value) {
            self.evaluate(value, path)?;
            return Ok(self.unknown());
        }
        let to = self.evaluate_type(to, path)?;
        let value = self.evaluate(value, path)?;
        self.construct(&to, vec![value])
    }
}

impl<'a> Path<'a> {
    /// Follows a reference.
    pub(super) fn read(&self, value: Value<'a>) -> Value<'a> {
        match value {
            Value::Reference(slot) => self.slots.get(slot).cloned().unwrap_or(Value::Name("a variable that has ended")),
            _ => value,
        }
    }
}
