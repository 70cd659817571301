//! Scopes and declarations. All paths at one place have the same variables in the same slots, so they share a scope.

use rustc_hash::FxHashMap;

use super::library::is_library_name;
use super::value::{Place, Slot, StructRef, Type, Value};
use super::{Path, Result, Unroller};
use crate::kind::Kind;
use crate::limits::{MAX_ARRAY_ELEMENTS, MAX_VARIABLES};
use crate::syntax::{Enum, Expression, Global, Name, Statement, StatementKind, Struct, USING_DIRECTIVE, Variable};

/// A path that none of the file's namespaces has, so that a search there goes on to the headers.
const HEADERS: &str = "<headers>";

#[derive(Default)]
pub struct Scope<'a> {
    /// By slot. An array's elements have an empty name.
    pub names: Vec<&'a str>,
    slots: FxHashMap<&'a str, Vec<Slot>>,
    /// Where each global was declared. The globals have the first slots.
    globals: Vec<Place<'a>>,
    pub place: Place<'a>,
    /// The first slot of the running function. Its callers' variables lie between the globals and this.
    pub frame: Slot,
}

impl<'a> Scope<'a> {
    fn slots_of(&self, name: &str) -> &[Slot] {
        self.slots.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn definitions(&self, name: &str) -> usize {
        self.slots_of(name).len()
    }

    /// The running function's variables of this name, from the inside out.
    pub fn locals(&self, name: &str) -> impl Iterator<Item = Slot> {
        self.slots_of(name).iter().rev().copied().take_while(|&slot| slot >= self.frame.max(self.globals.len()))
    }

    /// A namespace's definitions of a name, if one stands before this place. A later one may specialise it.
    pub fn members(&self, namespace: &str, name: &str) -> Vec<Slot> {
        let mut slots = self.slots_of(name).to_vec();
        slots.retain(|&slot| self.globals.get(slot).is_some_and(|global| global.namespace == namespace));
        let is_earlier = |slot: &Slot| self.globals[*slot].position < self.place.position;
        if name == USING_DIRECTIVE || !slots.iter().any(is_earlier) {
            slots.retain(is_earlier);
        }
        slots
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

fn declared_names(statement: &Statement) -> Vec<&String> {
    match &statement.kind {
        StatementKind::Declare(variables) => variables.iter().map(|variable| &variable.name).collect(),
        StatementKind::Struct(declared) => vec![&declared.name],
        StatementKind::Enum(declared) => {
            let enumerators = declared.enumerators.iter().filter(|_| !declared.is_scoped);
            enumerators.map(|(name, _)| name).chain([&declared.name]).collect()
        }
        StatementKind::Import(name) => vec![&name.text],
        _ => Vec::new(),
    }
}

impl<'a> Unroller<'a> {
    pub(super) fn declare_globals(&mut self, globals: &'a [Global], path: &mut Path<'a>) -> Result<()> {
        for (position, global) in globals.iter().enumerate() {
            self.scope.place = Place { namespace: &global.namespace, position };
            self.declare_constant(&global.statement, path)?;
            self.scope.globals.resize(path.slots.len(), self.scope.place);
        }
        Ok(())
    }

    /// A constant that cannot be worked out is unknown. It still hides the same name further out.
    pub(super) fn declare_constant(&mut self, statement: &'a Statement, path: &mut Path<'a>) -> Result<()> {
        let (start, frame, place) = (path.slots.len(), self.scope.frame, self.scope.place);
        let mut attempt = self.fork(path)?;
        match self.declare(statement, &mut attempt) {
            Ok(()) => *path = attempt,
            Err(error) if error.is_over_budget => return Err(error),
            Err(_) => {
                self.scope.truncate(start);
                (self.scope.frame, self.scope.place) = (frame, place);
                for name in declared_names(statement) {
                    let value = self.unknown();
                    self.scope.bind(name, value, path);
                }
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
            StatementKind::Enum(declared) => self.declare_enum(declared, path)?,
            StatementKind::Import(name) => self.import(name, path)?,
            _ => {}
        }
        Ok(())
    }

    fn declare_struct(&mut self, declared: &'a Struct, path: &mut Path<'a>) -> Result<()> {
        let value = if declared.template.is_empty() {
            self.instantiate(declared, Vec::new(), path)?
        } else {
            let after = Place { position: self.scope.place.position + 1, ..self.scope.place };
            Value::Type(Type::Template(StructRef(declared, after)))
        };
        self.scope.bind(&declared.name, value, path);
        Ok(())
    }

    fn declare_enum(&mut self, declared: &'a Enum, path: &mut Path<'a>) -> Result<()> {
        let fixed = match &declared.base {
            Some(base) => Some(self.evaluate_type(base, path)?.kind().unwrap_or(Kind::Unknown)),
            None => declared.is_scoped.then_some(Kind::INT),
        };
        let start = path.slots.len();
        let mut next = Value::int(0);
        for (name, given) in &declared.enumerators {
            let mut value = given.as_ref().map_or(Ok(next), |given| self.evaluate(given, path))?;
            if let Some(kind) = fixed {
                value = self.converted(value, kind);
            }
            next = self.operate("+", value.clone(), Value::int(1))?;
            self.scope.bind(name, value, path);
        }
        let values = path.slots.split_off(start);
        self.scope.truncate(start);
        // Without a fixed type, the enumerators act as the first type that holds them all.
        let holds_all = |kind: &Kind| {
            values.iter().all(|value| value.constant().is_some_and(|known| kind.holds(value.kind().number(known))))
        };
        let kind = fixed.or(Kind::PROMOTED.into_iter().find(holds_all)).unwrap_or(Kind::Unknown);
        let mut constants = Vec::new();
        for ((name, _), value) in declared.enumerators.iter().zip(values) {
            let value = match value.constant() {
                Some(known @ 0..) => Value::Integer(known.into(), kind),
                _ => self.converted(value, kind),
            };
            if !declared.is_scoped {
                self.scope.bind(name, value.clone(), path);
            }
            constants.push((name.as_str(), value));
        }
        self.scope.bind(&declared.name, Value::Type(Type::Enum { kind, constants: constants.into() }), path);
        Ok(())
    }

    fn import(&mut self, name: &'a Name, path: &mut Path<'a>) -> Result<()> {
        let value = match self.qualifier(name, path)? {
            Some(Value::Namespace(namespace)) => Value::Import(namespace),
            Some(Value::Name(_)) if is_library_name(name) => Value::Import(HEADERS),
            _ => self.look_up(name, path)?,
        };
        self.scope.bind(&name.text, value, path);
        Ok(())
    }

    /// What a reference of this type is bound to. A scalar of another type is converted to a copy.
    pub(super) fn bound(&mut self, of_type: &Type<'a>, target: Value<'a>, path: &Path<'a>) -> Value<'a> {
        let value = path.read(target.clone());
        match (of_type.kind(), &value) {
            (Some(to), Value::Integer(_, from)) if to != *from && to != Kind::Unknown => self.converted(value, to),
            _ => target,
        }
    }

    fn initial_value(&mut self, variable: &'a Variable, path: &mut Path<'a>) -> Result<Value<'a>> {
        let of_type = self.evaluate_type(&variable.of_type, path)?;
        if let (true, Some(initial)) = (variable.is_reference, &variable.initial) {
            let target = self.reference(initial, path)?;
            return Ok(self.bound(&of_type, target, path));
        }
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
            return self.construct(of_type, arguments);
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
                Type::Integer(kind) if is_zeroed => Value::Integer(0.into(), *kind),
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
}
