//! Leaves only the entry and the functions that are tasks. Every other call becomes a copy of its callee.

use tilescope_ir::ops::{Let, Reshape};
use tilescope_ir::{
    Call, Expr, Function, FunctionKind, Instruction, Kind, Placement, Program, ScalarOp, Scope, ScopeKind, Type,
    ValueId,
};
use tilescope_model::Platform;

use super::builder::{IrBuilder, Rewrite, ValueMap};
use crate::refusal::{Refusal, Result, refuse};

pub(super) fn run(program: &mut Program, entry: &str, platform: Platform) -> Result<()> {
    for mut function in std::mem::take(&mut program.functions) {
        // An inline function runs wherever it is called, so its own calls wait until then.
        if function.kind.is_on_core() || function.name == entry {
            let around = Surroundings {
                is_on_core: function.kind.is_on_core(),
                is_on_host: function.placement == Placement::Host,
                ..Surroundings::default()
            };
            Inliner { builder: IrBuilder::new(&mut function, platform), program, around, chip_calls: 0 }
                .rewrite_body()?;
            if function.kind == FunctionKind::Group && function.callees().next().is_none() {
                function.kind = FunctionKind::InCore;
            }
            if function.name == entry {
                (function.kind, function.placement) = (FunctionKind::Orchestration, Placement::Control);
            }
        }
        program.functions.push(function);
    }
    program.keep_reached_from(entry);
    Ok(())
}

#[derive(Clone, Default)]
struct Surroundings {
    is_on_core: bool,
    is_on_host: bool,
    /// What a `pl.spmd` says of the tasks that its body starts.
    blocks: Option<Expr>,
    predicate: Option<Expr>,
}

impl Surroundings {
    fn apply_to(&self, blocks: &mut Option<Expr>, predicate: &mut Option<Expr>) {
        *blocks = blocks.take().or(self.blocks.clone());
        let both = predicate.take().into_iter().chain(self.predicate.clone());
        *predicate = both.reduce(|own, outer| Expr::binary(ScalarOp::And, own, outer));
    }
}

struct Inliner<'f> {
    builder: IrBuilder<'f>,
    /// The functions before the one at hand, among which are its callees.
    program: &'f Program,
    around: Surroundings,
    /// How many chips' entries the host has called.
    chip_calls: i64,
}

impl Inliner<'_> {
    fn within<T>(&mut self, around: Surroundings, rewrite: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.around, around);
        let outcome = rewrite(self);
        self.around = outer;
        outcome
    }

    /// A window of a larger tensor may come with leading axes of one.
    fn with_stated_rank(&mut self, argument: &mut Expr, stated: &Type) -> Result<()> {
        let Some((input, stated)) = argument.as_value().zip(stated.as_array()) else { return Ok(()) };
        let Some(given) = self.builder.function.array(input) else { return Ok(()) };
        let rank = given.with_rank(stated.rank()).rank();
        if rank != given.rank() {
            let mut shape = vec![Expr::ONE; rank];
            shape.extend(self.builder.ask_extents(input, false)?);
            let shape = shape.split_off(shape.len() - rank);
            *argument = self.builder.define(self.builder.name_after(input, "view"), Reshape { input, shape })?.into();
        }
        Ok(())
    }

    fn bind_parameters(&mut self, callee: &Function, arguments: Vec<Expr>) -> Result<ValueMap> {
        let mut map = ValueMap::default();
        for (parameter, argument) in callee.parameters.iter().zip(arguments) {
            let name = callee.name_of(parameter.value);
            let value = match callee.ty(parameter.value) {
                Type::Scalar(stated) => self.builder.define(name, Let { value: argument.cast(*stated) })?.into(),
                Type::Array(_) | Type::List(..) if argument.as_value().is_none() => {
                    return refuse(format!("what `{}` is given as `{name}` is not known", callee.name));
                }
                _ => argument,
            };
            map.insert(parameter.value, value);
        }
        Ok(map)
    }

    fn call(&mut self, mut call: Call, results: Vec<ValueId>) -> Result<()> {
        let missing = || Refusal::new(format!("there is no function `{}`", call.callee));
        let callee = self.program.function(&call.callee).ok_or_else(missing)?;
        for (argument, parameter) in call.arguments.iter_mut().zip(&callee.parameters) {
            self.with_stated_rank(argument, callee.ty(parameter.value))?;
        }
        self.around.apply_to(&mut call.blocks, &mut call.predicate);
        let is_half = callee.has_partner() || callee.lanes() > 1;
        if callee.kind.is_on_core() && (!self.around.is_on_core || is_half) {
            call.device = None;
            self.builder.add(Kind::Call(call), results);
            return Ok(());
        }

        let mut map = self.bind_parameters(callee, call.arguments)?;
        let mut body = self.builder.copy(Some(&callee.values), &callee.body, &mut map)?;
        let goes_to_chip =
            self.around.is_on_host && callee.kind == FunctionKind::Orchestration && callee.placement != Placement::Host;
        let inside = Surroundings {
            is_on_host: self.around.is_on_host && !goes_to_chip,
            blocks: call.blocks,
            predicate: call.predicate,
            ..self.around.clone()
        };
        let mut returned = self.within(inside, |inliner| {
            if !goes_to_chip {
                return inliner.splice(body);
            }
            let kind = ScopeKind::Rank(call.device.unwrap_or(inliner.chip_calls.into()));
            inliner.chip_calls += 1;
            body.exit = tilescope_ir::Exit::Yield;
            inliner.block(&mut body, &[])?;
            let returned = std::mem::take(&mut body.values);
            inliner.builder.add(Kind::Scope(Scope { kind, body }), Vec::new());
            Ok(returned)
        })?;
        returned.resize(results.len(), Expr::Unset);
        self.builder.replace(&results, returned);
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Inliner<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        match instruction.kind {
            Kind::Call(call) => self.call(call, instruction.results),
            Kind::Scope(Scope { kind: ScopeKind::Launch { blocks, predicate }, body }) => {
                let inside = Surroundings { blocks: Some(blocks), predicate, ..self.around.clone() };
                self.within(inside, |inliner| inliner.splice(body).map(drop))
            }
            Kind::Scope(Scope { kind: ScopeKind::Task(_), body }) if self.around.is_on_core => {
                self.splice(body).map(drop)
            }
            Kind::Scope(Scope { kind: ScopeKind::Task(ref mut task), .. }) => {
                self.around.apply_to(&mut task.blocks, &mut task.predicate);
                self.within(Surroundings { is_on_core: true, ..Surroundings::default() }, |inliner| {
                    inliner.keep(instruction)
                })
            }
            _ => self.keep(instruction),
        }
    }
}
