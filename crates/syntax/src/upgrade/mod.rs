//! Maps each generation of PyPTO's printed IR to today's spelling. Nothing after this knows of generations.
//!
//! "Today" is what a user writes, and what the compiler printed in August 2026. Every statement keeps its lines.

mod buffer_ir;
mod raw_calls;

use crate::edit::for_each_statement;
use crate::{Call, Callee, Expression, Function, Program, Statement, StatementKind};

pub(crate) fn upgrade(program: &mut Program) {
    let calls_slice = |statement: &Statement| statement.calls().any(|call| call.builtin() == Some("tensor.slice"));
    let has_slices = program.functions.iter().flat_map(Function::statements).any(calls_slice);
    for function in &mut program.functions {
        for_each_statement(&mut function.body, &mut |statement| {
            raw_calls::upgrade_yield(statement);
            if let StatementKind::With { scope, .. } = &mut statement.kind {
                upgrade_scope(scope);
            }
            let view_is_slice = !has_slices && !states_valid_shape(statement);
            for expression in statement.expressions_mut() {
                expression.rewrite(&mut |part| {
                    raw_calls::upgrade_call(part);
                    if let Expression::Call(call) = part {
                        upgrade_operation(call, view_is_slice);
                    }
                });
            }
        });
        buffer_ir::upgrade(function);
    }
}

fn states_valid_shape(statement: &Statement) -> bool {
    let mut types = statement.targets().iter().filter_map(|target| target.annotation.as_ref()?.as_shaped());
    types.any(|shaped| shaped.viewed("valid_shape").is_some())
}

fn upgrade_scope(scope: &mut Call) {
    match scope.builtin() {
        Some("incore" | "auto_incore") => {
            *scope = Call::of_language("at", Vec::new());
            scope.keywords.push(("level".into(), Expression::Symbol("Level.CORE_GROUP".into())));
        }
        Some("_dump.comm_domain") => *scope = Call::of_language("scope", Vec::new()),
        _ => {}
    }
}

fn upgrade_operation(call: &mut Call, view_is_slice: bool) {
    let Some(path) = call.builtin() else { return };
    let renamed = match (path, call.arguments.len()) {
        ("tensor.deep_reshape", _) => "tensor.reshape".into(),
        ("tensor.deep_view", _) => "tensor.slice".into(),
        // In March 2026 `view` took a shape and an offset, and there was no `slice`.
        ("tensor.view", 3) if view_is_slice => "tensor.slice".into(),
        ("tile.view", _) => "tile.slice".into(),
        // The compiler prints `init_cond` where a user's call has `a_trans`.
        ("tensor.matmul_acc" | "tile.matmul_acc", 4) => {
            call.keywords.extend(call.arguments.pop().map(|condition| ("init_cond".into(), condition)));
            return;
        }
        ("builtin.tensor.allreduce_ring", _) => "pld.tensor.allreduce".into(),
        ("pld.tile._remote_load_with_physical_tail_padding", _) => "pld.tile.remote_load".into(),
        _ => match path.split_once('.') {
            Some(("block" | "comm", name)) => format!("tile.{name}"),
            Some(("builtin", name)) => format!("pld.{name}"),
            _ => return,
        },
    };
    call.callee = Callee::Builtin(renamed);
}
