//! Gives each operation and each call a statement of its own, with a name for each of its results.

use tilescope_ir::{Call, Callee, Direction, Expression, Function, Program, Statement, StatementKind, Target, Type};

use crate::refusal::{Refusal, Result, refuse};
use crate::writing::{
    Rewrite, Writer, assignment, builtin, data_type, integer, name, returned, statement, target, value,
};

/// It also puts each function after those that it calls.
pub(super) fn run(program: &mut Program) -> Result<()> {
    let mut waiting = std::mem::take(&mut program.functions);
    while !waiting.is_empty() {
        let is_ready = |it: &Function| it.callees().iter().all(|callee| waiting.iter().all(|it| it.name != *callee));
        let Some(at) = waiting.iter().position(is_ready) else {
            return refuse(format!("`{}` calls itself, or calls a function that does", waiting[0].name));
        };
        let mut function = waiting.remove(at);
        Flattener { writer: Writer::new(&function), program }.block(&mut function.body)?;
        program.functions.push(function);
    }
    Ok(())
}

fn has_effect(expression: &Expression) -> bool {
    expression.as_call().is_some_and(|it| it.operation().is_some() || it.function().is_some())
}

struct Flattener<'a> {
    writer: Writer,
    program: &'a Program,
}

impl Flattener<'_> {
    fn temporary(&mut self, value: Expression) -> Expression {
        let own = self.writer.names.version("t", "tmp");
        self.writer.push(assignment(&own, value));
        name(&own)
    }

    fn flatten_parts(&mut self, expression: &mut Expression) -> Result<()> {
        expression.parts_mut().into_iter().try_for_each(|it| self.flatten(it))
    }

    fn flatten(&mut self, expression: &mut Expression) -> Result<()> {
        self.flatten_parts(expression)?;
        match expression {
            Expression::Call(call) if call.function().is_some() => *expression = self.call((**call).clone(), &[])?,
            _ if has_effect(expression) => *expression = self.temporary(expression.clone()),
            _ => {}
        }
        Ok(())
    }

    /// Its results get the names of `targets` where those fit, and are given back as one value.
    fn call(&mut self, mut call: Call, targets: &[Target]) -> Result<Expression> {
        let (own, is_submission) = (call.function().unwrap_or_default().to_owned(), call.is_submission());
        let callee =
            self.program.function(&own).ok_or_else(|| Refusal::new(format!("there is no function `{own}`")))?;
        call.arguments.drain(..usize::from(is_submission));
        call.callee = Callee::Function(own);
        // The runtime makes the outputs that a call leaves out.
        for parameter in
            callee.parameters.iter().skip(call.arguments.len()).take_while(|it| it.direction == Direction::Out)
        {
            let Some(stated) = parameter.annotation.as_ref().and_then(Type::as_shaped) else { break };
            let shape = Expression::List(stated.shape.clone());
            let made = builtin("tensor.create", [shape], [("dtype", data_type(stated.data_type))]);
            call.arguments.push(self.temporary(value(made)));
        }
        if call.arguments.len() != callee.parameters.len() {
            return refuse(format!(
                "`{}` takes {} arguments, not {}",
                callee.name,
                callee.parameters.len(),
                call.arguments.len()
            ));
        }
        let count = returned(callee).len();
        let names = match targets.len() == count + usize::from(is_submission) {
            true => Vec::from_iter(targets[..count].iter().map(|it| it.name.clone())),
            false => Vec::from_iter((0..count).map(|_| self.writer.names.version("t", "tmp"))),
        };
        self.writer.push(match count {
            0 => StatementKind::Evaluate(value(call)),
            _ => StatementKind::Assign { targets: names.iter().map(|it| target(it)).collect(), value: value(call) },
        });
        let mut results = Vec::from_iter(names.iter().map(|it| name(it)).chain(is_submission.then(|| integer(0))));
        Ok(if results.len() == 1 && !is_submission { results.remove(0) } else { Expression::Tuple(results) })
    }
}

impl Rewrite for Flattener<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        let is_call = own.call().is_some_and(|it| it.function().is_some());
        let needs_statements = own.calls().any(|it| it.operation().is_some() || it.function().is_some());
        let targets = own.targets().to_vec();
        match &mut own.kind {
            StatementKind::Assign { value, .. } | StatementKind::Evaluate(value) => {
                self.flatten_parts(value)?;
                if let Some(call) = value.as_call().filter(|_| is_call) {
                    *value = self.call(call.clone(), &targets)?;
                    if targets.is_empty() || value.names().into_iter().eq(targets.iter().map(|it| &it.name)) {
                        return Ok(());
                    }
                }
            }
            // The condition is worked out again after each trip.
            StatementKind::While { condition, body } if needs_statements => {
                let holds = self.writer.names.version("holds", "tmp");
                let test = statement(assignment(&holds, std::mem::replace(condition, name(&holds))), &own.source);
                body.push(test.clone());
                self.statement(test)?;
            }
            _ => own.inputs_mut().into_iter().try_for_each(|it| self.flatten(it))?,
        }
        if let StatementKind::Return(values) = &mut own.kind
            && let [Expression::Tuple(items)] = &values[..]
        {
            *values = items.clone();
        }
        self.keep(own)
    }
}
