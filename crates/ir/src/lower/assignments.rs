//! Assignments: they name values, and their annotations state types.

use tilescope_model::Code;
use tilescope_model::wording::counted;
use tilescope_syntax::{self as syntax, DataType, Expression, FunctionKind, Target};

use super::context::{Body, Outcome};
use super::environment::{Dialect, Global};
use super::operations::Usage;
use crate::diagnostic::Diagnostic;
use crate::ops::{Alias, Argument, Let, Op};
use crate::scalar::{Expr, ValueId};
use crate::types::{Dimension, Level, Type};

/// Whether a scalar that it gives has the same type for PyPTO's parser as here. Arithmetic may not, since constants
/// are folded here.
fn has_certain_type(expression: &Expression) -> bool {
    match expression {
        Expression::Integer(_) | Expression::Float(_) => true,
        Expression::Call(call) => call.builtin().is_some_and(|path| path.ends_with("read") || path == "cast"),
        _ => false,
    }
}

impl<'e> Body<'_, 'e> {
    pub(super) fn evaluate(&mut self, expression: &Expression) {
        let Expression::Call(call) = expression else {
            self.expression(expression);
            return;
        };
        if let Err(diagnostic) = self.call(call, Some(Usage::Discarded)) {
            self.recover(expression, diagnostic.about(&call.callee));
        }
    }

    pub(super) fn assignment(&mut self, targets: &'e [Target], expression: &Expression) {
        self.require_known_extents(targets.first().and_then(|target| target.annotation.as_ref()));
        let annotation = targets.first().and_then(|target| target.annotation.as_ref()).map(|own| self.resolve(own));
        let stated = annotation.as_ref().map_or(Type::Unknown, |annotation| self.annotated_type(annotation));
        // PyPTO forgets the valid shape in a tensor's annotation when it makes a tile of it.
        let is_forgotten = self.is_source() && stated.level() == Some(crate::Level::Tensor);
        let valid_limit = annotation
            .as_ref()
            .and_then(syntax::Type::as_shaped)
            .filter(|_| !is_forgotten)
            .and_then(|shaped| self.valid_limit(shaped));

        self.refuse_python_calls(std::slice::from_ref(expression));
        let first_new = self.function.values.len();
        let outcome = match expression {
            Expression::Call(call) => {
                self.call(call, stated.as_array().map(Usage::Annotated)).map_err(|own| own.about(&call.callee))
            }
            _ => self.try_expression(expression),
        };
        let outcome = outcome.and_then(|value| self.require_result(expression, value));
        let value = outcome.unwrap_or_else(|diagnostic| self.recover(expression, diagnostic));

        if let [target] = targets {
            if let (Some(syntax::Type::Tuple(members)), Argument::List(items)) = (&annotation, &value) {
                for (member, item) in members.iter().zip(items) {
                    let stated = self.annotated_type(member);
                    self.new_result(item, first_new).into_iter().for_each(|result| self.annotate(result, "", &stated));
                }
            }
            self.require_declared_scalar(&target.name, &stated, &value);
            let has_certain_type = matches!(stated, Type::Scalar(_)) || has_certain_type(expression);
            let named = self.name_value(&target.name, value, &stated, first_new);
            if let Some(defined) =
                self.instructions.last_mut().filter(|last| last.result().map(Expr::Value) == named.to_expr())
            {
                defined.valid_limit = valid_limit.filter(|_| defined.op().is_some());
            }
            return self.assign(&target.name, named, has_certain_type);
        }

        let values = match value {
            Argument::List(items) if items.len() == targets.len() => items,
            // A submission's results may also come as one tuple before the task's id.
            Argument::List(mut items)
                if targets.len() == 2 && expression.as_call().is_some_and(syntax::Call::is_submission) =>
            {
                let id = items.pop().unwrap_or(Argument::UNKNOWN);
                vec![Argument::List(items), id]
            }
            unknown if self.type_of(&unknown) == Type::Unknown && unknown.to_expr().is_some() => {
                vec![unknown; targets.len()]
            }
            other => {
                let found = if let Argument::List(items) = &other { items.len() } else { 1 };
                let message = format!("{} names are given {}.", targets.len(), counted(found, "value"));
                vec![self.recover(expression, Diagnostic::new(Code::TypeMismatch, message)); targets.len()]
            }
        };
        for (target, value) in targets.iter().zip(values) {
            let named = self.name_value(&target.name, value, &Type::Unknown, first_new);
            self.assign(&target.name, named, false);
        }
    }

    /// An annotation is only folded, which passes over a name that does not exist.
    pub(super) fn require_known_extents(&mut self, annotation: Option<&syntax::Type>) {
        let Some(shaped) = annotation.and_then(syntax::Type::as_shaped).filter(|_| self.is_source()) else { return };
        for name in shaped.shape.iter().flat_map(Expression::names) {
            let is_missing =
                || matches!(self.all.environment.lookup(self.id, &Expression::Name(name.into())), Global::Missing);
            if !self.variables.contains_key(name) && is_missing() {
                self.report(self.undefined(name));
            }
        }
    }

    fn require_result(&self, expression: &Expression, value: Argument) -> Outcome<Argument> {
        let callee = expression.as_call().filter(|_| value == Argument::List(Vec::new()) && self.is_source());
        let callee =
            callee.and_then(|call| self.all.callee_of(self.id, call)).map(|id| self.all.environment.definition(id));
        let Some(callee) = callee.filter(|callee| callee.kind() == FunctionKind::Inline) else { return Ok(value) };
        let name = &callee.syntax.name;
        Err(Diagnostic::new(Code::TypeMismatch, format!("`{name}` returns nothing."))
            .about(name)
            .remedy("Call it on a line of its own."))
    }

    /// An annotation converts an index, and no other scalar.
    fn require_declared_scalar(&mut self, name: &str, stated: &Type, value: &Argument) {
        if let (Type::Scalar(stated), Type::Scalar(found)) = (stated, self.type_of(value))
            && stated.is_float() != found.is_float()
            && found != DataType::Index
        {
            let (stated, found) = (stated.as_str(), found.as_str());
            let message = format!("`{name}` is declared as {stated}, and its value is {found}.");
            self.report(Diagnostic::new(Code::TypeMismatch, message).about(name).remedy("Use `pl.cast`."));
        }
    }

    /// The value, if the statement at hand made it and it has no name yet.
    fn new_result(&self, value: &Argument, first_new: usize) -> Option<ValueId> {
        let result = value.to_expr()?.as_value()?;
        (result.index() >= first_new && self.function.name_of(result).is_empty()).then_some(result)
    }

    /// Each name in the text has a value of its own, so that it can be printed and has its own lifetime.
    fn name_value(&mut self, name: &str, value: Argument, stated: &Type, first_new: usize) -> Argument {
        let Some(operand) = value.to_expr() else { return value };
        let found = self.function.expr_type(&operand);
        let is_converted = matches!((stated, &found), (Type::Scalar(to), Type::Scalar(from)) if to != from);
        let result = match (self.new_result(&value, first_new), operand.as_value()) {
            (Some(result), _) if !is_converted => result,
            (_, Some(input)) if !matches!(found, Type::Scalar(_)) && !matches!(stated, Type::Scalar(_)) => {
                let alias = self.emit(Alias { input }.into(), None).ok().and_then(|alias| alias.values().pop());
                alias.unwrap_or(input)
            }
            _ => return self.name_scalar(name, operand, stated),
        };
        self.function.values[result.index()].name = name.into();
        self.annotate(result, name, stated);
        Argument::Operand(result.into())
    }

    fn name_scalar(&mut self, name: &str, mut value: Expr, stated: &Type) -> Argument {
        let found = self.function.expr_type(&value);
        let sum = self.sum_of(&value);
        if let Type::Scalar(to) = stated
            && found != *stated
        {
            value = value.cast(*to);
        }
        let (is_unrolled, ty) = (self.is_unrolled(&value), self.function.expr_type(&value));
        let result = self.push_op(Let { value: value.clone() }, if ty == Type::Unknown { stated.clone() } else { ty });
        self.function.values[result.index()].name = name.into();
        if value.number().is_some() {
            return Argument::Operand(value);
        }
        self.unrolled.extend(is_unrolled.then_some(result));
        self.sums.extend(sum.map(|sum| (result, sum)));
        Argument::Operand(result.into())
    }

    /// Gives a value the type that its annotation states.
    pub(super) fn annotate(&mut self, value: ValueId, name: &str, stated: &Type) {
        let is_source = self.is_source();
        let is_product = matches!(self.instructions.last().and_then(|last| last.op()), Some(Op::Matmul(_)));
        let info = &mut self.function.values[value.index()];
        let (stated, found) = match (stated, &info.ty) {
            (Type::Array(stated), Type::Array(found)) => (stated, found),
            (Type::Unknown | Type::Unranked(_), _) => return,
            (_, Type::Unknown | Type::Unranked(_)) => {
                return (info.ty, info.is_annotated) = (stated.clone(), !is_source);
            }
            _ => return,
        };
        if info.is_loosely_typed && (is_source || is_product && stated.level == Level::Tensor && stated.space.is_none())
        {
            return;
        }
        if !is_source {
            return (info.ty, info.is_annotated) = (stated.clone().into(), true);
        }

        // The compiler flattens tiles, and lets an annotation say so.
        let is_flattened = stated.is_tile() && stated.rank() != found.rank() && stated.count() == found.count();
        let is_padded = is_product && stated.is_tile() && stated.rank() == found.rank();
        let differs = stated.level != found.level
            || stated.data_type != found.data_type
            || stated.has_other_shape(found) && !is_padded;
        if differs && !is_flattened {
            let message =
                format!("`{name}` is declared as {}, and its value is {}.", Type::from(stated.clone()), info.ty);
            info.ty = Type::Unknown;
            return self.report(Diagnostic::new(Code::TypeMismatch, message).about(name));
        }
        let mut conformed = found.conformed_to(stated);
        conformed.layout = found.layout;
        for (own, stated) in conformed.dimensions.iter_mut().zip(&stated.dimensions) {
            if own.extent == Expr::Unknown {
                *own =
                    if own.is_whole() { stated.clone() } else { Dimension::new(stated.extent.clone(), Expr::Unknown) };
            } else if !stated.is_whole() {
                *own = own.limited(stated.valid().clone());
            }
        }
        (info.ty, info.is_annotated) =
            (Type::from(conformed).erased(), is_flattened || is_padded || stated.pad.is_some());
    }

    /// One version of a name keeps its type. A scalar is held to that only where it `has_certain_type`.
    fn assign(&mut self, name: &'e str, value: Argument, has_certain_type: bool) {
        self.spent.remove(name);
        self.task_scopes.remove(name);
        if !self.is_source() {
            return self.define(name, value);
        }
        if self.dialect == Dialect::Jit && name.contains("__") && !self.variables.contains_key(name) {
            let message = "PyPTO keeps `__` for the names that it makes itself.";
            self.report(Diagnostic::new(Code::UnsupportedSyntax, message).about(name).remedy("Use one `_`."));
        }
        let Some(&version) = self.renaming.versions.get(&(self.heading.first, name)) else {
            return self.rebind(name, value);
        };
        // A counter takes the integer type of its bounds, which may have been folded here.
        let is_counter = self.renaming.counters.contains(&version);
        if let Type::Scalar(data_type) = self.type_of(&value)
            && ((is_counter && !data_type.is_float()) || !has_certain_type)
        {
            return self.rebind(name, value);
        }
        let first = if is_counter { Argument::Operand(Expr::ZERO) } else { value.clone() };
        let first = self.first_values.entry((name, version)).or_insert(first).clone();
        if !self.conflicts(&first, &value) {
            return self.rebind(name, value);
        }
        let message = format!("`{name}` is {}, and cannot become {}.", self.type_of(&first), self.type_of(&value));
        let operands = self.variables.get(name).map_or(Vec::new(), |before| before.value.values());
        let remedy = "Make the two agree, with `pl.cast` for a type, or give the result a new name.";
        let diagnostic = Diagnostic::new(Code::TypeMismatch, message).about(name).remedy(remedy);
        self.push_opaque("", Some(diagnostic.clause()), operands);
        self.report(diagnostic);
        if self.variables.get(name).is_none_or(|before| before.escaped.is_some()) {
            self.define(name, value);
        }
    }

    /// Whether one name cannot hold both.
    fn conflicts(&self, old: &Argument, new: &Argument) -> bool {
        let is_loose =
            |own: &Argument| own.values().iter().any(|value| self.function.values[value.index()].is_loosely_typed);
        match (self.type_of(old), self.type_of(new)) {
            (Type::Array(a), Type::Array(b)) => {
                let has_other_elements = a.data_type != b.data_type && !is_loose(old) && !is_loose(new);
                a.level != b.level || a.has_other_shape(&b) || has_other_elements
            }
            (Type::Scalar(a), Type::Scalar(b)) => a != b,
            (Type::Array(_), Type::Scalar(_)) | (Type::Scalar(_), Type::Array(_)) => true,
            _ => false,
        }
    }
}
