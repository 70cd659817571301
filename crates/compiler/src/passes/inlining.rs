//! Leaves only the entry and the functions that are tasks. Every other call becomes a copy of its callee.

use rustc_hash::FxHashMap;
use tilescope_ir::{Block, Call, Expression, Function, FunctionKind, Program, Statement, StatementKind, Target, Type};

use super::Context;
use super::normalising::{is_task, option};
use crate::refusal::{Refusal, Result, refuse};
use crate::writing::{
    Rewrite, Writer, assignment, assignments, builtin, data_type, integer, name, statement, substitute_in, value,
};

pub(super) fn run(program: &mut Program, context: &Context) -> Result<()> {
    for mut function in std::mem::take(&mut program.functions) {
        // An inline function runs wherever it is called, so its own calls wait until then.
        if function.kind.is_on_core() || function.name == context.entry {
            let (writer, is_on_core) = (Writer::new(&function), function.kind.is_on_core());
            let is_host = function.kind != FunctionKind::Orchestration && !is_on_core;
            Inliner { writer, program, is_on_core, blocks: None, ranks: is_host.then_some(0) }
                .block(&mut function.body)?;
            if function.kind == FunctionKind::Group && function.callees().is_empty() {
                function.kind = FunctionKind::InCore;
            }
        }
        program.functions.push(function);
    }
    program.keep_reached_from(context.entry);
    Ok(())
}

struct Inliner<'a> {
    writer: Writer,
    program: &'a Program,
    is_on_core: bool,
    /// Within a `pl.spmd` that calls functions.
    blocks: Option<Expression>,
    /// In a host's entry, how many chips' entries it has called.
    ranks: Option<u32>,
}

impl Inliner<'_> {
    /// The callee's body under new names, after assignments to its parameters and with one to `targets`.
    fn copy(&mut self, callee: &Function, call: &Call, targets: &[Target]) -> Result<Block> {
        let (mut body, source) = (self.writer.names.copy(&callee.body)?, self.writer.source.clone());
        body.retain(|it| it.call().is_none_or(|it| it.builtin() != Some("func_attr")));
        let bound = callee.statements().flat_map(Statement::names_bound);
        let mut renamed = FxHashMap::default();
        for old in callee.parameters.iter().map(|it| &it.name[..]).chain(callee.symbols()).chain(bound) {
            renamed.entry(old.to_owned()).or_insert_with(|| name(&self.writer.names.inlined(old)));
        }
        let new = |old: &str| renamed[old].to_string();
        substitute_in(&mut body, &renamed);
        tilescope_ir::for_each_statement(&mut body, &mut |it| {
            it.targets_mut().iter_mut().for_each(|it| it.name = new(&it.name));
            if let StatementKind::For(looped) = &mut it.kind {
                looped.counter = looped.counter.as_deref().map(new);
            }
        });
        let mut before = Vec::new();
        for (parameter, argument) in callee.parameters.iter().zip(&call.arguments) {
            let given = match &parameter.annotation {
                Some(Type::Scalar(to)) => value(builtin("cast", [argument.clone(), data_type(*to)], [])),
                _ => argument.clone(),
            };
            before.push(assignment(&new(&parameter.name), given));
            let extents = parameter.annotation.iter().filter_map(Type::as_shaped).flat_map(|it| &it.shape);
            for (axis, symbol) in (0..).zip(extents).filter_map(|(axis, it)| Some((axis, it.as_name()?))) {
                let extent = value(builtin("tensor.dim", [argument.clone(), integer(axis)], []));
                before.extend(callee.symbols().contains(&symbol).then(|| assignment(&new(symbol), extent)));
            }
        }
        if let Some(last) =
            body.pop_if(|it| matches!(it.kind, StatementKind::Return(_))).filter(|_| !targets.is_empty())
        {
            let values = last.expressions().into_iter().cloned().collect();
            body.push(statement(assignments(targets.to_vec(), values), &source));
        }
        Ok(before.into_iter().map(|it| statement(it, &source)).chain(body).collect())
    }

    /// Rewrites a block under other circumstances, and gives it back.
    fn within(&mut self, mut block: Block, change: impl FnOnce(&mut Self)) -> Result<Block> {
        let before = (self.is_on_core, self.blocks.clone(), self.ranks);
        change(self);
        self.block(&mut block)?;
        (self.is_on_core, self.blocks, self.ranks) = (before.0, before.1, self.ranks.or(before.2));
        Ok(block)
    }

    fn call(&mut self, mut own: Statement, call: &Call, callee: &Function) -> Result<()> {
        let blocks = option(call, "core_num").or(callee.attribute("core_num")).or(self.blocks.as_ref()).cloned();
        let is_task = callee.kind.is_on_core() && !self.is_on_core;
        if is_task || callee.uses_queues() || callee.lanes() > 1 {
            if let Some((call, blocks)) = own.call_mut().filter(|it| option(it, "core_num").is_none()).zip(blocks) {
                call.keywords.push(("core_num".into(), blocks));
            }
            self.writer.push(own.kind);
            return Ok(());
        }
        if option(call, "predicate").is_some() {
            return refuse(format!("only a task can have a predicate, and `{}` is none", callee.name));
        }
        let rank = self.ranks.filter(|_| callee.kind == FunctionKind::Orchestration);
        let body = self.copy(callee, call, own.targets())?;
        let body = self.within(body, |it| (it.blocks, it.ranks) = (blocks, it.ranks.filter(|_| rank.is_none())))?;
        let Some(rank) = rank else {
            self.writer.append(body);
            return Ok(());
        };
        self.ranks = Some(rank + 1);
        let scope = builtin("scope", [], [("device", option(call, "device").cloned().unwrap_or(integer(rank)))]);
        self.writer.push(StatementKind::With { scope, task: None, body });
        Ok(())
    }
}

impl Rewrite for Inliner<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, own: Statement) -> Result<()> {
        if let Some((call, callee)) = own.call().and_then(|it| Some((it.clone(), it.function()?))) {
            let callee = self
                .program
                .function(callee)
                .ok_or_else(|| Refusal::new(format!("there is no function `{callee}`")))?;
            return self.call(own, &call, callee);
        }
        let StatementKind::With { scope, task, body } = own.kind else { return self.keep(own) };
        let calls = || tilescope_ir::statements_in(&body).flat_map(Statement::calls).filter_map(Call::function);
        let is_helper = |it: &str| {
            self.program.function(it).is_some_and(|it| it.kind == FunctionKind::Inline && it.callees().is_empty())
        };
        let is_dispatch = scope.builtin() == Some("spmd") && !calls().all(is_helper);
        if is_dispatch || self.is_on_core {
            let blocks = scope.arguments.first().filter(|_| is_dispatch).cloned();
            let body = self.within(body, |it| it.blocks = blocks)?;
            self.writer.append(body);
            return Ok(());
        }
        let is_on_core = is_task(&scope, &[]);
        let scope = match self.blocks.clone().filter(|_| scope.builtin() == Some("at")) {
            Some(blocks) => builtin("spmd", [blocks], []),
            None => scope,
        };
        let body = self.within(body, |it| it.is_on_core = is_on_core)?;
        self.writer.push(StatementKind::With { scope, task, body });
        Ok(())
    }
}
