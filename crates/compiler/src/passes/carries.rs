//! In memory a yield moves nothing, so all that a carry stands for must lie in one buffer. Copies make that safe,
//! whatever the loop does; those that turn out needless go in the next pass.
//!
//! ```text
//! older, newer = yield(newer, sum)   →   a = move(newer); b = move(sum)     all are read,
//!                                        c = move(a); d = move(b)           before any is overwritten
//!                                        older, newer = yield(c, d)
//! ```
//!
//! An operand that is overwritten by its result, and a tile that must leave a queue's ring, are copied too.

use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{Call, Expression, Function, Statement, StatementKind, Target};

use super::interference::{scattered, tied_operand};
use crate::links::{NameSet, origins, viewed, written};
use crate::refusal::Result;
use crate::writing::{Rewrite, Writer, builtin, joined, memory};

pub(super) const ROLE: &str = "copy";

pub(super) fn run(function: &mut Function) -> Result<()> {
    let blocks = function.statements().flat_map(Statement::blocks).chain([&function.body]);
    let short_lived = blocks.flat_map(|it| short_lived(it, function)).collect();
    let (original, scattered) = (function.clone(), scattered(function));
    Copier { writer: Writer::new(function), original, scattered, short_lived }.block(&mut function.body)
}

fn is_pop(statement: &Statement) -> bool {
    statement.call().and_then(Call::family) == Some(Family::Pop)
}

/// The popped tiles that are only read, and only before the next pop.
fn short_lived(block: &[Statement], function: &Function) -> Vec<String> {
    let is_done_with = |at: usize, tile: &str| {
        let stretch = block[at + 1..].iter().take_while(|it| !is_pop(it) && it.blocks().is_empty());
        let reads = |it: &&Statement| it.names_read().contains(&tile);
        let only_reads = |it: &&Statement| {
            it.call().is_some_and(|it| ![viewed(it), written(it), tied_operand(it)].contains(&Some(tile)))
        };
        stretch.filter(reads).filter(only_reads).count() == function.statements().filter(reads).count()
    };
    let pops = block
        .iter()
        .enumerate()
        .filter(|it| is_pop(it.1))
        .filter_map(|(at, it)| Some((at, &it.targets().first()?.name)));
    pops.filter(|it| is_done_with(it.0, it.1)).map(|it| it.1.clone()).collect()
}

struct Copier {
    writer: Writer,
    original: Function,
    scattered: NameSet,
    short_lived: NameSet,
}

impl Copier {
    fn copy(&mut self, value: &mut Expression) -> Result<()> {
        if let Some(space) = self.writer.types.space(value) {
            *value = self.writer.moved(value, space, ROLE)?;
        }
        Ok(())
    }

    fn leave_ring(&mut self, result: &Target, pop: Call) -> Result<()> {
        let Some(space) = result.annotation.as_ref().and_then(|it| it.as_tile()?.space) else { return Ok(()) };
        let in_ring = Target { name: self.writer.names.fresh(&result.name, "ring"), ..result.clone() };
        let in_ring = self.writer.bind(in_ring, pop, Some(space))?;
        self.writer
            .bind(result.clone(), builtin("tile.move", [in_ring], [("target_memory", memory(space))]), Some(space))
            .map(drop)
    }

    /// The parameter whose operand cannot be used where it lies.
    fn in_the_way(&self, own: &Statement, call: &Call) -> Option<&'static str> {
        let (input, types) = (call.operand("input"), &self.writer.types);
        let long_axes = |it: &Expression| {
            types.shaped(it).map(|it| Vec::from_iter(it.shape.iter().filter(|it| it.count() != Some(1)).cloned()))
        };
        let origins = |parameter| origins(&self.original, call.operand_name(parameter));
        match (call.meaning()?, own.targets().first()) {
            (Meaning::Assemble, Some(_)) => Some("target"),
            (Meaning::Assemble, None) => (!origins("source").is_disjoint(&origins("target"))).then_some("source"),
            (Meaning::Product, Some(_)) => Some("acc"),
            (meaning @ (Meaning::Reshape | Meaning::View | Meaning::Reinterpret), Some(result)) => {
                let keeps_strides = meaning != Meaning::Reinterpret
                    && long_axes(input?) == long_axes(&crate::writing::name(&result.name));
                (self.scattered.contains(input?.as_name()?) && !keeps_strides).then_some("input")
            }
            _ => None,
        }
    }
}

impl Rewrite for Copier {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        for _ in 0..if matches!(own.kind, StatementKind::Yield { .. }) { 2 } else { 1 } {
            joined(&mut own).into_iter().try_for_each(|it| self.copy(it.1))?;
        }
        if let (true, [result], Some(pop)) = (is_pop(&own), own.targets(), own.call())
            && !self.short_lived.contains(&result.name)
        {
            return self.leave_ring(result, pop.clone());
        }
        let wanted = own.call().and_then(|it| self.in_the_way(&own, it));
        let operands = own.call_mut().into_iter().flat_map(Call::operands_mut);
        operands.filter(|it| Some(it.0) == wanted).try_for_each(|it| self.copy(it.1))?;
        self.keep(own)
    }
}
