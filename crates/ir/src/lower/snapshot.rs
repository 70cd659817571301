//! Lowers a snapshot: a program as the compiler prints it.

use tilescope_model::Platform;
use tilescope_syntax::Expression;

use super::context::Lowering;
use super::environment::{Definition, DefinitionId, Environment, Global};
use crate::program::{Placement, Program};

struct Snapshot<'a>(&'a tilescope_syntax::Program);

impl Environment for Snapshot<'_> {
    fn definition(&self, id: DefinitionId) -> Definition<'_> {
        let syntax = &self.0.functions[id];
        let problem = self.0.problems.iter().find(|problem| syntax.lines.contains(problem.line));
        let problem = problem.map(|problem| format!("line {} cannot be read: {}", problem.line, problem.message));
        Definition { syntax, decorator: "", defaults: &[], file: None, problem }
    }

    fn lookup(&self, _: DefinitionId, expression: &Expression) -> Global {
        let function_named = |name: &str| self.0.functions.iter().position(|function| function.name == name);
        match expression {
            Expression::Attribute(_, name) => function_named(name).map_or(Global::Missing, Global::Function),
            // Not every compiler declares its dynamic extents, and they are all that a snapshot has at its top level.
            Expression::Name(name) => {
                function_named(name).map_or_else(|| Global::Constant(expression.clone()), Global::Function)
            }
            _ => Global::Missing,
        }
    }

    /// No type depends on it.
    fn platform(&self) -> Platform {
        Platform::A2a3
    }
}

/// It has all the snapshot's functions, each under its own name.
pub fn lower_snapshot(snapshot: &tilescope_syntax::Program) -> Program {
    let environment = Snapshot(snapshot);
    let mut lowering = Lowering::new(&environment);
    // An inline function is lowered where it is first called, since it runs there.
    let (inline, others): (Vec<_>, Vec<_>) =
        (0..snapshot.functions.len()).partition(|id| snapshot.functions[*id].kind == crate::FunctionKind::Inline);
    for id in others.into_iter().chain(inline) {
        lowering.function(id, None, Placement::Unknown);
    }
    let functions = lowering.functions.into_iter().map(|(_, function)| function).collect();
    Program { name: snapshot.name.clone(), functions }
}
