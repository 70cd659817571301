//! Scopes and declarations. All paths at one place have the same variables in the same slots, so they share a scope.

use rustc_hash::FxHashMap;

use super::value::{Slot, StructRef, Type, Value};
use super::{Path, Result, Unroller};
use crate::limits::{MAX_ARRAY_ELEMENTS, MAX_VARIABLES};
use crate::syntax::{Expression, Statement, StatementKind, Struct, Variable};

#[derive(Default)]
pub struct Scope<'a> {
    /// By slot. An array's elements have an empty name.
    pub names: Vec<&'a str>,
    slots: FxHashMap<&'a str, Vec<Slot>>,
    globals: Slot,
    /// The first slot of the running function. Its callers' variables lie between the globals and this.
    pub frame: Slot,
}

impl<'a> Scope<'a> {
    pub fn find(&self, name: &str) -> Option<Slot> {
        let slots = self.slots.get(name)?;
        slots.iter().rev().copied().find(|&slot| slot >= self.frame || slot < self.globals)
    }

    /// Adds a variable. The first of several paths names the slot for all.
    pub fn bind(&mut self, name: &'a str, value: Value<'a>, path: &mut Path<'a>) {
        if path.slots.len() == self.names.len() {
            if !name.is_empty() {
                self.slots.entry(name).or_default().push(self.names.len());
            }
            self.names.push(name);
        }
        path.slots.push(value);
    }

    pub fn truncate(&mut self, length: Slot) {
        for name in self.names.drain(length.min(self.names.len())..) {
            self.slots.get_mut(name).and_then(Vec::pop);
        }
    }
}

impl<'a> Unroller<'a> {
    /// A constant that cannot be worked out is left out, and so is unknown to whatever uses it.
    pub(super) fn declare_constants(&mut self, statements: &'a [Statement], path: &mut Path<'a>) -> Result<()> {
        for statement in statements {
            let (start, frame) = (path.slots.len(), self.scope.frame);
            let mut attempt = self.fork(path)?;
            match self.declare(statement, &mut attempt) {
                Ok(()) => *path = attempt,
                Err(error) if error.is_over_budget => return Err(error),
                Err(_) => self.scope.truncate(start),
            }
            self.scope.frame = frame;
            // A constant may call a function, which sees the globals so far.
            if self.depth == 0 {
                self.scope.globals = path.slots.len();
            }
        }
        Ok(())
    }

    pub(super) fn declare(&mut self, statement: &'a Statement, path: &mut Path<'a>) -> Result<()> {
        match &statement.kind {
            StatementKind::Declare(variables) => {
                for variable in variables {
                    let value = self.initial_value(variable, path)?;
                    self.scope.bind(&variable.name, value, path);
                }
            }
            StatementKind::Struct(declared) => self.declare_struct(declared, path)?,
            _ => {}
        }
        Ok(())
    }

    fn declare_struct(&mut self, declared: &'a Struct, path: &mut Path<'a>) -> Result<()> {
        let value = if self.scope.find(&declared.name).is_some() {
            // Which specialisation applies is not worked out, so none is used.
            Value::Type(Type::Struct { constants: [].into(), has_methods: true })
        } else if declared.template.is_empty() {
            self.instantiate(declared, Vec::new(), path)?
        } else {
            Value::Type(Type::Template(StructRef(declared)))
        };
        self.scope.bind(&declared.name, value, path);
        Ok(())
    }

    fn initial_value(&mut self, variable: &'a Variable, path: &mut Path<'a>) -> Result<Value<'a>> {
        if let (true, Some(initial)) = (variable.is_reference, &variable.initial) {
            return self.reference(initial, path);
        }
        let of_type = self.evaluate_type(&variable.of_type, path)?;
        self.element(&of_type, &variable.extents, variable.initial.as_ref(), path)
    }

    /// The value of a variable, or of an element of an array that has these extents left.
    fn element(
        &mut self,
        of_type: &Type<'a>,
        extents: &'a [Option<Expression>],
        initial: Option<&'a Expression>,
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let given = match initial {
            Some(Expression::List(items)) => items,
            Some(single) => std::slice::from_ref(single),
            None => &[],
        };
        let Some((extent, inner_extents)) = extents.split_first() else {
            let arguments = self.evaluate_all(given, path)?;
            let value = self.construct(of_type, arguments)?;
            return Ok(self.stored_as(of_type, value));
        };
        let length = match extent {
            Some(extent) => self.evaluate(extent, path)?.constant().and_then(|length| usize::try_from(length).ok()),
            None => Some(given.len()),
        };
        let Some(length) = length.filter(|&length| length <= MAX_ARRAY_ELEMENTS) else {
            self.evaluate_all(given, path)?;
            return Ok(self.unknown());
        };
        let mut elements = Vec::new();
        for index in 0..length {
            let is_zeroed = initial.is_some() && index >= given.len() && inner_extents.is_empty();
            elements.push(match of_type {
                Type::Integer { .. } | Type::Bool if is_zeroed => 0.into(),
                _ => self.nested(|this| this.element(of_type, inner_extents, given.get(index), path))?,
            });
        }
        let first = path.slots.len();
        if first + length > MAX_VARIABLES {
            return self.unsupported("an array this large");
        }
        for element in elements {
            self.scope.bind("", element, path);
        }
        Ok(Value::Array { first, length })
    }

    pub(super) fn stored_as(&mut self, of_type: &Type<'a>, value: Value<'a>) -> Value<'a> {
        match (of_type, value) {
            (Type::Integer { is_signed: false, .. }, Value::Integer(value)) => {
                Value::Integer(self.symbols.unsigned(value))
            }
            (_, value) => value,
        }
    }
}
