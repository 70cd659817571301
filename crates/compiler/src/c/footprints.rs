//! What a task will touch, worked out as it is submitted: its kernel without the tiles, and with a note in place of
//! each load and store. Where an offset or a loop depends on data, all of the tensor counts.

use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{Block, Call, Callee, Expression, Function, Statement, StatementKind, Type, statements_in};

use super::Emitter;
use super::term::listed;
use super::values::Value;
use crate::links::{NameSet, origins, viewed, written};
use crate::passes::mixed::accessed;
use crate::refusal::{Result, refuse};
use crate::types::{Types, is_set};
use crate::writing::{close, integer, name, open, results, statement, value};

pub(super) const TOUCH: &str = "touch";

pub(super) fn of(kernel: &Function) -> Function {
    let mut slicer = Slicer { kernel, types: Types::of(kernel), unknown: NameSet::default() };
    while slicer.mark(&kernel.body, false) {}
    let mut footprint = Function { body: slicer.slice(&kernel.body), ..kernel.clone() };
    crate::passes::dead_code::remove(&mut footprint);
    footprint
}

struct Slicer<'a> {
    kernel: &'a Function,
    types: Types,
    /// The tiles, and all that depends on data.
    unknown: NameSet,
}

impl Slicer<'_> {
    fn is_known(&self, expression: &Expression) -> bool {
        expression.names().iter().all(|it| !self.unknown.contains(*it))
    }

    fn is_steered_by_data(&self, statement: &Statement) -> bool {
        match &statement.kind {
            StatementKind::For(looped) => {
                looped.counter.is_none() || !looped.range.arguments.iter().all(|it| self.is_known(it))
            }
            _ => statement.names_read().iter().any(|it| self.unknown.contains(*it)),
        }
    }

    /// Whether it found more.
    fn mark(&mut self, block: &[Statement], is_hidden: bool) -> bool {
        let before = self.unknown.len();
        for own in block {
            let is_hidden =
                is_hidden || self.is_steered_by_data(own) && !matches!(own.kind, StatementKind::Yield { .. });
            let reads_data = own.call().is_some_and(|it| {
                it.operation().is_some()
                    && viewed(it).is_none()
                    && (it.family() != Some(Family::Scalar) || it.meaning() == Some(Meaning::Read))
            });
            let mut found = if is_hidden || reads_data { own.names_bound() } else { Vec::new() };
            if let StatementKind::For(looped) = &own.kind {
                for (carry, (result, _)) in looped.carries.iter().zip(results(&looped.body)) {
                    let is_unknown = !self.is_known(&carry.initial) || self.unknown.contains(&result.name);
                    found.extend([&carry.name[..], &result.name].into_iter().filter(|_| is_unknown));
                }
            }
            found.extend(
                results(std::slice::from_ref(own))
                    .into_iter()
                    .filter(|it| !self.is_known(it.1))
                    .map(|it| &it.0.name[..]),
            );
            self.unknown.extend(found.into_iter().map(String::from));
            own.blocks().into_iter().for_each(|it| _ = self.mark(it, is_hidden));
        }
        self.unknown.len() > before
    }

    /// The offset and the extents of an access, unless they depend on data.
    fn window(&self, call: &Call, tensor: &str) -> Option<[Expression; 2]> {
        let offset = call.operand("offset").filter(|it| self.is_known(it) && !self.unknown.contains(tensor))?;
        let (rank, source) = (offset.as_items()?.len(), call.operand("source").map(|it| self.types.shaped(it)));
        let extents = match (call.operand("shape"), source) {
            (Some(shape), _) => shape.as_items().filter(|_| self.is_known(shape))?,
            (_, Some(source)) => &source?.shape,
            _ => &[],
        };
        let ones = vec![integer(1); rank.saturating_sub(extents.len())];
        let extents = [&ones, &extents[extents.len().saturating_sub(rank)..]].concat();
        (!is_set(call, "transpose") || call.family() == Some(Family::Load))
            .then(|| [offset.clone(), Expression::List(extents)])
    }

    fn touches(&self, own: &Statement, is_hidden: bool) -> Block {
        let (Some(call), Some(tensor)) = (own.call(), accessed(&self.types, own)) else { return Block::new() };
        let touch = |tensor: &str, window: Option<[Expression; 2]>| {
            let arguments = [name(tensor), Expression::Boolean(written(call).is_some())]
                .into_iter()
                .chain(window.into_iter().flatten());
            let touch =
                Call { callee: Callee::Other(TOUCH.into()), arguments: arguments.collect(), keywords: Vec::new() };
            statement(StatementKind::Evaluate(value(touch)), &own.source)
        };
        if let Some(window) = self.window(call, tensor).filter(|_| !is_hidden) {
            return vec![touch(tensor, Some(window))];
        }
        let origins = origins(self.kernel, [tensor]);
        let parameters = self
            .kernel
            .parameters
            .iter()
            .filter(|it| origins.contains(&it.name) && matches!(it.annotation, Some(Type::Tensor(_))));
        parameters.map(|it| touch(&it.name, None)).collect()
    }

    fn slice(&self, block: &[Statement]) -> Block {
        let mut kept = Block::new();
        for own in block {
            let is_data = own.names_bound().iter().any(|it| self.unknown.contains(*it)) && own.call().is_some();
            if accessed(&self.types, own).is_some() {
                kept.extend(self.touches(own, false));
            } else if self.is_steered_by_data(own) && !matches!(own.kind, StatementKind::Yield { .. }) {
                kept.extend(statements_in(std::slice::from_ref(own)).flat_map(|it| self.touches(it, true)));
            } else if !is_data && !matches!(own.kind, StatementKind::Return(_)) {
                let mut own = own.clone();
                if let StatementKind::For(looped) = &mut own.kind {
                    looped.carries.retain(|it| !self.unknown.contains(&it.name));
                }
                let source = own.source.clone();
                for inner in own.blocks_mut() {
                    let results = open(inner).into_iter().filter(|it| !self.unknown.contains(&it.0.name)).collect();
                    *inner = self.slice(inner);
                    close(inner, results, &source);
                }
                kept.push(own);
            }
        }
        kept
    }
}

impl Emitter<'_> {
    pub(super) fn touch(&mut self, call: &Call) -> Result<()> {
        let Value::View(tensor) = self.evaluate(&call.arguments[0])? else {
            return refuse("only a tensor can be loaded or stored");
        };
        let mut window = [vec![0.into(); tensor.rank()], tensor.shape.clone()];
        for (terms, given) in window.iter_mut().zip(&call.arguments[2..]) {
            *terms = given.parts().into_iter().map(|it| self.integer(it)).collect::<Result<_>>()?;
        }
        let [offset, extents] = window
            .map(|it| format!("(int64_t[TS_MOST_AXES]){{{}}}", if it.is_empty() { "0".into() } else { listed(it) }));
        let access = if call.arguments[1].constant() == Some(1) { "TS_WRITES" } else { "TS_READS" };
        self.text.work(format!("ts_touch(core, {access}, &{}, {offset}, {extents});", tensor.described()));
        Ok(())
    }
}
