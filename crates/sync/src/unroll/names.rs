//! Finds what a name means: in the running function, in a namespace, in a struct or an enum, or else in a header.

use super::value::{Slot, Type, Value};
use super::{Path, Result, Unroller};
use crate::instructions::{is_exchange, is_pipe_work};
use crate::syntax::{Function, Name, USING_DIRECTIVE};

impl<'a> Unroller<'a> {
    pub(super) fn look_up(&mut self, name: &'a Name, path: &mut Path<'a>) -> Result<Value<'a>> {
        let found = match self.qualifier(name, path)? {
            None => self.find_unqualified(&name.text, path)?,
            Some(Value::Namespace(namespace)) => self.find_member(namespace, &name.text, path)?,
            Some(Value::Type(of_type)) => return Ok(self.static_member(&of_type, &name.text)),
            Some(Value::Name(_)) => None,
            Some(outer) => {
                let mut arguments = self.evaluate_all(&name.arguments, path)?;
                arguments.push(outer);
                return self.header_member(name, arguments);
            }
        };
        let Some(slot) = found else { return self.header_name(name, path) };
        match path.slots[slot] {
            Value::Type(Type::Template(template)) => {
                let arguments = self.evaluate_all(&name.arguments, path)?;
                self.instantiate_template(template, arguments, path)
            }
            Value::Reference(target) => Ok(Value::Reference(target)),
            _ => Ok(Value::Reference(slot)),
        }
    }

    /// What stands before the name's last `::`.
    pub(super) fn qualifier(&mut self, name: &'a Name, path: &mut Path<'a>) -> Result<Option<Value<'a>>> {
        let Some(scope) = &name.scope else { return Ok(None) };
        if scope.text.is_empty() {
            return Ok(Some(Value::Namespace("")));
        }
        let value = self.nested(|this| this.look_up(scope, path))?;
        match path.read(value) {
            // C++ passes over a variable here, to a namespace or a type of the same name.
            Value::Tile(_) | Value::Tensor(_) | Value::Array { .. } => self.ambiguous(&scope.text),
            value => Ok(Some(value)),
        }
    }

    fn ambiguous<T>(&self, text: &str) -> Result<T> {
        self.unchecked(format!("which `{text}` is meant is not known"))
    }

    /// The nearest definition, not yet followed if it is a `using` declaration.
    fn nearest(&mut self, text: &str, path: &Path<'a>) -> Result<Option<Slot>> {
        if let Some(slot) = self.scope.locals(text).next() {
            return Ok(Some(slot));
        }
        self.spend(self.scope.definitions(text))?;
        if self.scope.definitions(text) == 0 {
            return Ok(None);
        }
        let mut levels = self.scope.place.enclosing().map(|namespace| self.scope.members(namespace, text));
        let mut found = levels.find(|slots| !slots.is_empty()).unwrap_or_default();
        // Whether these are hidden depends on where each directive stands, so none is taken to be.
        for namespace in self.opened_here(path)? {
            found.extend(self.scope.members(namespace, text));
        }
        self.only(text, &found, path)
    }

    fn find_unqualified(&mut self, text: &str, path: &Path<'a>) -> Result<Option<Slot>> {
        let found = self.nearest(text, path)?;
        self.follow_import(found, text, path)
    }

    fn find_member(&mut self, namespace: &'a str, text: &str, path: &Path<'a>) -> Result<Option<Slot>> {
        self.spend(self.scope.definitions(text))?;
        let mut found = self.scope.members(namespace, text);
        if found.is_empty() {
            for opened in self.opened_by(self.scope.members(namespace, USING_DIRECTIVE), path)? {
                found.extend(self.scope.members(opened, text));
            }
        }
        let found = self.only(text, &found, path)?;
        self.follow_import(found, text, path)
    }

    fn follow_import(&mut self, found: Option<Slot>, text: &str, path: &Path<'a>) -> Result<Option<Slot>> {
        match found.and_then(|slot| path.slots.get(slot)) {
            Some(&Value::Import(namespace)) => self.nested(|this| this.find_member(namespace, text, path)),
            Some(_) => Ok(found),
            None => Ok(None),
        }
    }

    /// A namespace or a type may be declared again. Any other second definition, such as a specialisation, is a rival.
    fn only(&self, text: &str, found: &[Slot], path: &Path<'a>) -> Result<Option<Slot>> {
        let Some(&first) = found.first() else { return Ok(None) };
        let may_repeat = matches!(path.slots[first], Value::Namespace(_) | Value::Import(_) | Value::Type(_));
        if found.iter().all(|&slot| slot == first || may_repeat && path.slots[slot] == path.slots[first]) {
            return Ok(Some(first));
        }
        self.ambiguous(text)
    }

    /// The file's namespaces that `using namespace` has opened at this place.
    fn opened_here(&mut self, path: &Path<'a>) -> Result<Vec<&'a str>> {
        let outer = self.scope.place.enclosing().flat_map(|namespace| self.scope.members(namespace, USING_DIRECTIVE));
        self.opened_by(self.scope.locals(USING_DIRECTIVE).chain(outer).collect(), path)
    }

    /// A directive also opens what its namespace has opened.
    fn opened_by(&mut self, mut directives: Vec<Slot>, path: &Path<'a>) -> Result<Vec<&'a str>> {
        let mut opened = Vec::new();
        while let Some(directive) = directives.pop() {
            if let Some(&Value::Namespace(namespace)) = path.slots.get(directive)
                && !opened.contains(&namespace)
            {
                self.spend(self.scope.definitions(USING_DIRECTIVE))?;
                opened.push(namespace);
                directives.extend(self.scope.members(namespace, USING_DIRECTIVE));
            }
        }
        Ok(opened)
    }

    /// The file's function that a call means. Overloads are told apart only by the number of arguments.
    pub(super) fn function(
        &mut self,
        name: &'a Name,
        arguments: usize,
        path: &mut Path<'a>,
    ) -> Result<Option<&'a Function>> {
        let text = name.text.as_str();
        let Some(mut functions) = self.functions.get(text).cloned() else { return Ok(None) };
        let (mut visible, other) = match self.qualifier(name, path)? {
            None => {
                let mut visible = self.opened_here(path)?;
                visible.extend(self.scope.place.enclosing());
                (visible, self.nearest(text, path)?)
            }
            Some(Value::Namespace(namespace)) => {
                let mut visible = self.opened_by(self.scope.members(namespace, USING_DIRECTIVE), path)?;
                visible.push(namespace);
                (visible, self.scope.members(namespace, text).first().copied())
            }
            Some(_) => return Ok(None),
        };
        let mut has_rival = is_pipe_work(text) || is_exchange(text);
        match other.map(|slot| &path.slots[slot]) {
            Some(Value::Import(namespace)) => visible.push(namespace),
            Some(_) => has_rival = true,
            None => {}
        }
        // Without a qualifier, the type of an argument can bring in a function from any namespace.
        if name.scope.is_some() {
            functions.retain(|function| visible.contains(&function.namespace.as_str()));
        }
        functions.retain(|function| {
            let left_out = function.parameters.get(arguments..);
            left_out.is_some_and(|left_out| left_out.iter().all(|parameter| parameter.default.is_some()))
        });
        match functions[..] {
            [function] if !has_rival && visible.contains(&function.namespace.as_str()) => Ok(Some(function)),
            _ => self.unchecked(format!("which `{text}` is called is not known")),
        }
    }

    /// Whether the file gives the name a meaning of its own, which hides that of a header.
    pub(super) fn is_hidden(&mut self, name: &'a Name, path: &Path<'a>) -> Result<bool> {
        Ok(name.scope.is_none() && self.find_unqualified(&name.text, path)?.is_some())
    }

    /// An unknown that is the same for the same name and the same template arguments.
    pub(super) fn header_member(&mut self, name: &'a Name, mut key: Vec<Value<'a>>) -> Result<Value<'a>> {
        key.push(Value::Name(&name.spelling));
        self.spend(self.header_members.len() / 8)?;
        if let Some((_, value)) = self.header_members.iter().find(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let value = self.unknown();
        self.header_members.push((key, value.clone()));
        Ok(value)
    }
}
