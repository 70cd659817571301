//! Evaluates an expression on one path.

use super::value::{Slot, Type, Value};
use super::{Path, Result, Unroller};
use crate::integer::Integer;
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
        match value {
            Value::Integer(integer) => Ok(integer),
            Value::Name(name) => Ok(self.symbols.result_of(name, 0.into(), 0.into())),
            _ => self.unsupported("arithmetic on a tile, an array or a type"),
        }
    }

    /// Like `evaluate`, but a variable or an element of an array gives a reference to it.
    pub(super) fn reference(&mut self, expression: &'a Expression, path: &mut Path<'a>) -> Result<Value<'a>> {
        self.nested(|this| match expression {
            Expression::Integer(value) => Ok((*value).into()),
            Expression::Opaque => Ok(this.unknown()),
            Expression::PointerType => Ok(Value::Type(Type::Other)),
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
                Ok(bytes.map_or_else(|| this.unknown(), Value::from))
            }
            Expression::Index(base, index) => this.index(base, index, path),
            Expression::Member(object, member) => match this.evaluate(object, path)? {
                Value::Integer(object) => Ok(this.load(member, object)),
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
        Value::Integer(self.symbols.result_of(member, address, self.memory_version.into()))
    }

    fn unary(&mut self, operator: &str, operand: &'a Expression, path: &mut Path<'a>) -> Result<Value<'a>> {
        if operator == "&" {
            return match self.reference(operand, path)? {
                Value::Reference(_) => self.unsupported("the address of a variable"),
                _ => Ok(self.unknown()),
            };
        }
        let operand = self.evaluate_integer(operand, path)?;
        Ok(Value::Integer(match operator {
            "*" => return Ok(self.load("*", operand)),
            "+" => operand,
            "-" => operand.times(-1),
            "~" | "compl" => Integer::from(-1).plus(-1, &operand),
            _ => self.symbols.not(operand),
        }))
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
            ("&&", Some(0)) => return Ok(0.into()),
            ("||", Some(value)) if value != 0 => return Ok(1.into()),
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
        let left = self.integer(left)?;
        let right = self.integer(right)?;
        Ok(Value::Integer(self.symbols.apply(operator, left, right)))
    }

    fn conditional(
        &mut self,
        [condition, then, otherwise]: &'a [Expression; 3],
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let condition = self.evaluate_integer(condition, path)?;
        if let Some(value) = condition.constant() {
            return self.reference(if value != 0 { then } else { otherwise }, path);
        }
        let arms = self.without_effects("an arm of `?:`", |this| {
            Ok([this.evaluate(then, path)?, this.evaluate(otherwise, path)?])
        })?;
        match arms {
            [Value::Integer(then), Value::Integer(otherwise)] => {
                let arms = self.symbols.result_of(":", then, otherwise);
                Ok(Value::Integer(self.symbols.result_of("?", condition, arms)))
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
                Value::Integer(_) => path.slots[slot] = self.unknown(),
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
        if let (Value::Integer(_), Expression::Unary(..)) = (self.evaluate(to, path)?, value) {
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
