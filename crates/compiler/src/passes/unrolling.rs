//! Writes out `pl.unroll`, and each lane's turn of a `pl.split_aiv`. A branch that a counter decides is taken at once,
//! since its other arm may read what is not set yet.

use tilescope_ir::ops::Op;
use tilescope_ir::{Expr, Function, Instruction, Kind, Loop, LoopKind, Range, RangeStyle, Scope, ScopeKind, Type};
use tilescope_model::Platform;

use super::builder::{IrBuilder, Rewrite, ValueMap};
use super::lanes;
use crate::refusal::Result;

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    // Two lanes with no cube beside them can take turns within one function.
    if function.lanes() > 1 && !function.has_partner() {
        let body = std::mem::take(&mut function.body);
        function.body =
            tilescope_ir::Block { exit: body.exit, exit_span: body.exit_span.clone(), ..Default::default() };
        let builder = &mut IrBuilder::new(function, platform);
        let outer = builder.enter();
        let [returned, _] = lanes::interleave(builder, &body, &mut Default::default())?;
        function.body = tilescope_ir::Block { exit: body.exit, ..builder.leave(outer, returned) };
        (function.attributes.is_dual, function.attributes.split) = (false, None);
    } else if function.lanes() > 1 && function.body.ops().any(|op| matches!(op, Op::Shard(_))) {
        let mut body = std::mem::take(&mut function.body);
        lanes::slice_halves(&mut IrBuilder::new(function, platform), &mut body)?;
        (function.body, function.attributes.is_dual) = (body, true);
    }
    Unroller(IrBuilder::new(function, platform)).rewrite_body()
}

struct Unroller<'f>(IrBuilder<'f>);

impl Unroller<'_> {
    /// Gives the carries after the last trip.
    fn unroll(&mut self, looped: &Loop, range: &Range, trips: u64) -> Result<Vec<Expr>> {
        let mut carried = looped.initial.clone();
        for trip in 0..trips {
            let mut map = ValueMap::from_iter(looped.carries.iter().copied().zip(carried));
            map.insert(range.counter, range.start.clone() + range.step.clone() * trip as i64);
            let body = self.0.copy(None, &looped.body, &mut map)?;
            carried = self.splice(body)?;
        }
        Ok(carried)
    }
}

impl<'f> Rewrite<'f> for Unroller<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.0
    }

    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        let values = match &instruction.kind {
            Kind::Loop(looped @ Loop { kind: LoopKind::Counted(range), .. })
                if range.style == RangeStyle::Unroll
                    && let Some(trips) = range.trips() =>
            {
                self.unroll(looped, range, trips)?
            }
            Kind::If(branch) if let Some(truth) = branch.condition.number() => {
                self.splice(branch.arms[usize::from(!truth.is_true())].clone())?
            }
            Kind::Op(Op::Let(named))
                if named.value.number().is_some()
                    && let Some(result) = instruction.result() =>
            {
                match self.0.function.ty(result) {
                    Type::Scalar(stated) => vec![named.value.clone().cast(*stated)],
                    _ => vec![named.value.clone()],
                }
            }
            Kind::Scope(Scope { kind: ScopeKind::Lanes(split), body }) => {
                let outer = self.0.enter();
                let last_lane = lanes::write_out(&mut self.0, body, split.is_some())?;
                let written_out = self.0.leave(outer, Vec::new());
                self.splice(written_out)?;
                for (old, new) in last_lane {
                    let new = super::builder::mapped(&self.0.replacements, &new);
                    self.0.replacements.insert(old, new);
                }
                Vec::new()
            }
            _ => return self.keep(instruction),
        };
        self.0.replace(&instruction.results, values);
        Ok(())
    }
}
