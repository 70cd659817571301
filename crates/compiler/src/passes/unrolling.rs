//! Writes out `pl.unroll`, and each lane's turn of a `pl.split_aiv`. A branch that a counter decides is taken at once,
//! since its other arm may read what is not set yet.

use rustc_hash::FxHashMap;
use tilescope_ir::operations::Meaning;
use tilescope_ir::{
    BinaryOperator, Block, Call, Expression, Function, Loop, Statement, StatementKind, for_each_statement, keyword,
    statements_in,
};

use super::simplifying::fold;
use crate::refusal::Result;
use crate::writing::{Rewrite, Writer, assignment, binary, builtin, integer, name, statement, substitute, value};

pub(super) fn run(function: &mut Function) -> Result<()> {
    Unroller { writer: Writer::new(function), constants: FxHashMap::default() }.block(&mut function.body)
}

struct Unroller {
    writer: Writer,
    constants: FxHashMap<String, Expression>,
}

fn level_of(call: &Call) -> &'static str {
    if crate::types::is_on_tiles(call) { "tile" } else { "tensor" }
}

/// One lane's half of the rows, for axis 0, or of the columns.
fn half(call: &Call, lane: u8, axis: usize) -> Call {
    let whole = call.arguments[0].clone();
    let mut shape = [0, 1].map(|it| value(builtin("tensor.dim", [whole.clone(), integer(it)], [])));
    shape[axis] =
        binary(BinaryOperator::FloorDivide, binary(BinaryOperator::Add, shape[axis].clone(), integer(1)), integer(2));
    let mut offset = [integer(0), integer(0)];
    offset[axis] =
        binary(BinaryOperator::Multiply, call.operand("lane_stride").unwrap_or(&shape[axis]).clone(), integer(lane));
    let arguments = [whole, Expression::List(shape.into()), Expression::List(offset.into())];
    builtin(&format!("{}.slice", level_of(call)), arguments, [("clamp", Expression::Boolean(true))])
}

impl Unroller {
    fn constant(&self, expression: &Expression) -> Option<i64> {
        let mut known = expression.clone();
        substitute(&mut known, &self.constants);
        fold(&mut known);
        known.constant()
    }

    fn forget(&mut self, within: &Statement) {
        statements_in(std::slice::from_ref(within))
            .flat_map(Statement::names_bound)
            .for_each(|it| _ = self.constants.remove(it));
    }

    fn splice(&mut self, mut block: Block) -> Result<()> {
        self.block(&mut block)?;
        self.writer.append(block);
        Ok(())
    }

    fn turn(&mut self, looped: &Loop, counter: i64, mut body: Block) -> Result<()> {
        let count = looped.counter.iter().map(|it| statement(assignment(it, integer(counter)), &self.writer.source));
        body.splice(0..0, count);
        self.splice(body)
    }

    /// Two halves side by side, or one above the other.
    fn joined(&mut self, call: &Call, halves: [Expression; 2], axis: usize, before: &mut Block) -> Call {
        let level = level_of(call);
        let turned = |it| builtin(&format!("{level}.transpose"), [it, integer(0), integer(1)], []);
        let mut named = |call| {
            let own = self.writer.names.version("t", "tmp");
            before.push(statement(assignment(&own, value(call)), &self.writer.source));
            name(&own)
        };
        let halves = halves.map(|it| if axis == 0 { named(turned(it)) } else { it });
        let whole = builtin(&format!("{level}.concat"), halves, []);
        if axis == 0 { turned(named(whole)) } else { whole }
    }

    fn lanes(&mut self, looped: &Loop) -> Result<()> {
        let mode = keyword(&looped.range.keywords, "mode").and_then(Expression::as_member);
        let axis = ["UP_DOWN", "LEFT_RIGHT"].iter().position(|it| Some(*it) == mode);
        let crosses =
            |it: &Statement| matches!(it.call().and_then(Call::meaning), Some(Meaning::Shard | Meaning::Join));
        let first_halves = Vec::from_iter(looped.body.iter().map(|_| self.writer.names.version("half", "tmp")));
        for lane in 0..if axis.is_none() || statements_in(&looped.body).any(crosses) { 2 } else { 1 } {
            let mut body = Vec::new();
            for (mut own, first) in self.writer.names.copy(&looped.body)?.into_iter().zip(&first_halves) {
                let source = own.source.clone();
                if let Some((call, axis)) = own.call_mut().zip(axis).filter(|it| it.0.meaning() == Some(Meaning::Join))
                {
                    let second = call.arguments[0].clone();
                    body.extend((lane == 0).then(|| statement(assignment(first, second.clone()), &source)));
                    *call = self.joined(call, [name(first), second], axis, &mut body);
                }
                body.push(own);
            }
            for_each_statement(&mut body, &mut |it| match (it.call_mut(), axis) {
                (Some(call), Some(axis)) if call.meaning() == Some(Meaning::Shard) => *call = half(call, lane, axis),
                (Some(call), _) if call.meaning() == Some(Meaning::Lane) => {
                    *call = builtin("const", [integer(lane), Expression::Symbol("INDEX".into())], []);
                }
                _ => {}
            });
            self.turn(looped, lane.into(), body)?;
        }
        Ok(())
    }
}

impl Rewrite for Unroller {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        match &own.kind {
            StatementKind::For(looped) if looped.range.builtin() == Some("split_aiv") => return self.lanes(looped),
            StatementKind::For(looped) if looped.range.builtin() == Some("unroll") => {
                let bounds: Option<Vec<_>> = looped.range.arguments.iter().map(|it| self.constant(it)).collect();
                if let Some((trips, bounds)) = bounds.and_then(|it| Some((Loop::trips_within(&it)?, it))) {
                    let (start, step) = (if bounds.len() > 1 { bounds[0] } else { 0 }, bounds.get(2).unwrap_or(&1));
                    return (0..trips).try_for_each(|trip| {
                        let body = self.writer.names.copy(&looped.body)?;
                        self.turn(looped, start + step * trip as i64, body)
                    });
                }
            }
            StatementKind::If { condition, then, otherwise } => {
                if let Some(truth) = self.constant(condition) {
                    return self.splice(if truth != 0 { then } else { otherwise }.clone());
                }
            }
            StatementKind::Assign { targets, value } => {
                if let ([only], Some(constant)) = (&targets[..], self.constant(value)) {
                    self.constants.insert(only.name.clone(), integer(constant));
                    return self.keep(own);
                }
            }
            StatementKind::With { .. } => return self.keep(own),
            _ => {}
        }
        self.forget(&own);
        let before = self.constants.clone();
        for block in own.blocks_mut() {
            self.block(block)?;
            self.constants = before.clone();
        }
        self.writer.push(own.kind);
        Ok(())
    }
}
