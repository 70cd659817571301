//! Inlines the calls of the file's own functions.

use super::library::is_library_name;
use super::paths::Forget;
use super::statements::Jumps;
use super::value::{Place, Type, Value};
use super::{Path, Result, Unroller};
use crate::syntax::{Expression, Function, Name, Parameter};

impl<'a> Unroller<'a> {
    pub(super) fn run_kernel(&mut self, kernel: &'a Function, path: Path<'a>) -> Result<Vec<Path<'a>>> {
        self.line = kernel.line;
        if !kernel.template.is_empty() {
            return self.unchecked("it is a template that nothing in the file calls");
        }
        let arguments = kernel.parameters.iter().map(|_| self.unknown()).collect();
        let ends = self.enter(kernel, Vec::new(), arguments, path)?;
        Ok(ends.into_iter().map(|(path, _)| path).collect())
    }

    /// A call that is a whole statement may leave several paths.
    pub(super) fn run_expression(
        &mut self,
        expression: &'a Expression,
        mut path: Path<'a>,
        ends: &mut Vec<Path<'a>>,
    ) -> Result<()> {
        if let Expression::Call { callee, arguments } = expression
            && let Expression::Name(name) = &**callee
            && let Some(function) = self.function(name, arguments.len(), &mut path)?
        {
            ends.extend(self.inline(function, name, arguments, path)?.into_iter().map(|(path, _)| path));
        } else {
            self.evaluate(expression, &mut path)?;
            ends.push(path);
        }
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        callee: &'a Expression,
        arguments: &'a [Expression],
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        if let Expression::Member(object, method) = callee {
            return self.call_method(object, method, arguments, path);
        }
        if let Expression::Name(name) = callee {
            if let Some(function) = self.function(name, arguments.len(), path)? {
                return self.call_for_value(function, name, arguments, path);
            }
            if is_library_name(name)
                && !self.is_hidden(name, path)?
                && let Some(value) = self.call_intrinsic(name, arguments, path)?
            {
                return Ok(value);
            }
        }
        match self.evaluate(callee, path)? {
            Value::Type(of_type) => {
                let arguments = self.evaluate_all(arguments, path)?;
                self.construct(&of_type, arguments)
            }
            _ => {
                let name = if let Expression::Name(name) = callee { &name.text } else { "this call" };
                self.unchecked(format!("what `{name}` does is not known"))
            }
        }
    }

    fn call_for_value(
        &mut self,
        function: &'a Function,
        name: &'a Name,
        arguments: &'a [Expression],
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let start = self.fork(path)?;
        let mut ends = Vec::new();
        for (mut end, value) in self.inline(function, name, arguments, start)? {
            end.slots.push(value);
            ends.push(end);
        }
        let Some(end) = self.join_forgetting(ends, Forget::Anything)?.pop() else {
            return self.unchecked(format!("`{}` never returns", name.text));
        };
        *path = end;
        Ok(path.slots.pop().unwrap_or_else(|| self.unknown()))
    }

    fn inline(
        &mut self,
        function: &'a Function,
        name: &'a Name,
        arguments: &'a [Expression],
        mut path: Path<'a>,
    ) -> Result<Vec<(Path<'a>, Value<'a>)>> {
        let mut template = self.evaluate_all(&name.arguments, &mut path)?;
        let mut values = Vec::new();
        for (argument, parameter) in arguments.iter().zip(&function.parameters) {
            let value = self.reference(argument, &mut path)?;
            values.push(if parameter.is_reference { value } else { path.read(value) });
        }
        for open in function.template.iter().skip(template.len()) {
            let source =
                function.parameters.iter().position(|parameter| parameter.of_type.as_name() == Some(&open.name));
            let Some(value) = source.and_then(|at| values.get(at)) else { break };
            template.push(Value::Type(match path.read(value.clone()) {
                Value::Tile(tile) => Type::Object(Value::Tile(tile.unplaced().into()).into()),
                Value::Integer(_, kind) => Type::Integer(kind),
                _ => Type::Other,
            }));
        }
        self.enter(function, template, values, path)
    }

    pub(super) fn bind_parameters(
        &mut self,
        parameters: &'a [Parameter],
        arguments: Vec<Value<'a>>,
        path: &mut Path<'a>,
    ) -> Result<()> {
        let mut arguments = arguments.into_iter();
        for parameter in parameters {
            let value = self.argument(parameter, arguments.next(), path)?;
            self.scope.bind(&parameter.name, value, path);
        }
        Ok(())
    }

    fn argument(
        &mut self,
        parameter: &'a Parameter,
        given: Option<Value<'a>>,
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let value = match (given, &parameter.default) {
            (Some(value), _) => value,
            (None, Some(default)) => self.evaluate(default, path)?,
            (None, None) => self.unknown(),
        };
        if !matches!(path.read(value.clone()), Value::Integer(..) | Value::Name(_)) {
            return Ok(value);
        }
        let of_type = self.evaluate_type(&parameter.of_type, path)?;
        if matches!(value, Value::Reference(_)) {
            return Ok(self.bound(&of_type, value, path));
        }
        self.construct(&of_type, vec![value])
    }

    /// Runs a function's body, and gives each path that returns with its result.
    fn enter(
        &mut self,
        function: &'a Function,
        template: Vec<Value<'a>>,
        arguments: Vec<Value<'a>>,
        mut path: Path<'a>,
    ) -> Result<Vec<(Path<'a>, Value<'a>)>> {
        let line = self.line;
        let start = path.slots.len();
        let caller_frame = std::mem::replace(&mut self.scope.frame, start);
        let place = Place { namespace: &function.namespace, position: function.position };
        let caller_place = std::mem::replace(&mut self.scope.place, place);
        self.bind_parameters(&function.template, template, &mut path)?;
        self.bind_parameters(&function.parameters, arguments, &mut path)?;

        let mut jumps = Jumps::default();
        let ends = self.run_scoped(&function.body, vec![path], &mut jumps)?;
        if !jumps.breaks.is_empty() || !jumps.continues.is_empty() {
            return self.unsupported("a `break` or a `continue` outside a loop");
        }
        jumps.returns.extend(ends.into_iter().map(|path| (path, 0.into())));
        for (path, value) in &mut jumps.returns {
            if matches!(value, Value::Integer(..) | Value::Name(_)) {
                path.slots.truncate(self.scope.names.len());
                let of_type =
                    self.without_effects("a return type", |this| this.evaluate_type(&function.returns, path))?;
                if let Some(kind) = of_type.kind() {
                    *value = self.converted(value.clone(), kind);
                }
            }
            path.slots.truncate(start);
        }
        self.scope.truncate(start);
        (self.scope.frame, self.scope.place) = (caller_frame, caller_place);
        self.line = line;
        Ok(jumps.returns)
    }
}
