//! What `@pl.jit` requires of a call of another of its functions.

use tilescope_model::Code;
use tilescope_syntax::{self as syntax, Expression, Statement, StatementKind, keyword};

use super::context::Body;
use super::environment::{DefinitionId, Dialect};
use super::functions::named_type;
use crate::diagnostic::Diagnostic;
use crate::types::{Level, Type};

/// `@pl.jit` reads a tensor's shape from the text, before it parses it, and follows only these operations.
const FOLLOWED_OPERATIONS: [&str; 4] = ["create_tensor", "slice", "window", "reshape"];

/// The call that is all of a statement's value.
pub(super) fn whole_call(statement: &Statement) -> Option<&syntax::Call> {
    match &statement.kind {
        StatementKind::Return(values) if values.len() == 1 => values[0].as_call(),
        _ => statement.call(),
    }
}

/// It is false where that is not certain.
fn has_no_known_shape(argument: &Expression, caller: &syntax::Function) -> bool {
    match argument {
        Expression::Call(_) => true,
        Expression::Index(parts) => {
            let indices = parts[1].as_items().unwrap_or(&parts[1..]);
            indices.iter().all(|index| matches!(index, Expression::Slice(_)))
        }
        Expression::Name(name) if caller.parameters.iter().all(|parameter| parameter.name != *name) => {
            let is_computed = |statement: &Statement| {
                statement.operation_name().is_some_and(|operation| !FOLLOWED_OPERATIONS.contains(&operation))
            };
            let sets_it = |statement: &&Statement| statement.targets().iter().any(|target| target.name == *name);
            let mut assignments = caller.statements().filter(sets_it).peekable();
            assignments.peek().is_some() && assignments.all(is_computed)
        }
        _ => false,
    }
}

impl Body<'_, '_> {
    pub(super) fn check_helper_call(&mut self, id: DefinitionId, call: &syntax::Call, positional: &[Expression]) {
        let callee = self.all.environment.definition(id);
        if self.dialect != Dialect::Jit || callee.dialect() != Dialect::Jit {
            return;
        }
        let name = &callee.syntax.name;
        let is_whole = self.whole_call.is_some_and(|whole| std::ptr::eq(whole, call));
        if callee.decorator == "jit.inline" && !is_whole && !self.is_dead {
            let message = format!("PyPTO does not inline `{name}` within an expression, or on the right of a window.");
            let remedy = format!("Call it on a line of its own: `result = {name}(…)`.");
            self.report(Diagnostic::new(Code::MisplacedOperation, message).about(name).remedy(remedy));
        }

        // Only the first call of a function gives it its shapes.
        if call.is_submission() || !self.all.called.insert(id) {
            return;
        }
        for (position, parameter) in callee.syntax.parameters.iter().enumerate() {
            let is_tensor = match &parameter.annotation {
                Some(syntax::Type::Other(bare)) => named_type(bare) == Type::Unranked(Level::Tensor),
                other => matches!(other, Some(syntax::Type::Tensor(_))),
            };
            let argument = positional.get(position).or(keyword(&call.keywords, &parameter.name));
            if let Some(argument) = argument.filter(|own| is_tensor && has_no_known_shape(own, self.definition.syntax))
            {
                let message = format!("`@pl.jit` cannot tell the shape of what `{name}` gets as `{}`.", parameter.name);
                let remedy = "Pass a parameter, or the name of a window, a reshape or a `pl.create_tensor`.";
                self.report(Diagnostic::new(Code::BadArguments, message).about(argument).remedy(remedy));
            }
        }
    }
}
