//! Gathers and scatters. All but one are the IR's indexed copy.

use tilescope_ir::ops::{Background, GatherCompare, IndexedCopy, Op};
use tilescope_ir::{DataType, Expr};
use tilescope_probes::c_string;

use super::elements::Element;
use super::elementwise::sign_of;
use super::emitter::Emitter;
use super::results::Outcome;
use super::scalars::{all, lesser};
use super::values::{Value, View};
use crate::refusal::{Result, refuse};

impl Emitter<'_> {
    /// The view that is written, and the result.
    fn background(&mut self, background: Background, outcome: &Outcome) -> Result<(View, View)> {
        let (view, result) = match background {
            Background::Cleared(target) | Background::InPlace(target) => (self.view(target)?, self.view(target)?),
            _ => self.room(outcome, 0).map(|room| (room.view, room.result))?,
        };
        match background {
            Background::Undefined => self.spoil(&result, &Expr::Bool(true)),
            Background::Zero | Background::Cleared(_) => {
                self.each(&view.backed, |variables, index| Ok(view.set_bits(variables, index, "0")))?
            }
            Background::CopyOf(old) => {
                let old = self.view(old)?;
                self.copy_elements(&view, &old, &lesser(&old.backed, &view.backed))?;
            }
            Background::InPlace(_) => {}
        }
        Ok((view, result))
    }

    pub(super) fn indexed_copy(&mut self, op: &Op, outcome: &Outcome) -> Result<View> {
        let Some(copy) = self.with_typing(|typing| op.definition().indexed_copy(typing)).transpose()? else {
            return refuse(format!("`{}` is no indexed copy", op.name()));
        };
        let (target, result) = self.background(copy.background, outcome)?;
        let stray = match copy.background {
            Background::InPlace(_) => {
                format!("ts_fail(HERE, \"an index lies outside `%s`\", {});", c_string(&target.name))
            }
            Background::Undefined => "continue;".into(),
            _ if copy.warns => "{ WARN(ts_warn_of_index(HERE)); continue; }".into(),
            _ => "continue;".into(),
        };
        let (counters, heading) = self.loops(&copy.domain);
        self.text.open(heading + "ONCE");
        self.copy_point(&copy, counters, &target, &stray)?;
        self.text.close();
        Ok(result)
    }

    /// `known` has the counters. `stray` is the statement for a point that leaves an array.
    fn copy_point(&mut self, copy: &IndexedCopy, mut known: Vec<Expr>, target: &View, stray: &str) -> Result<()> {
        let at_point = |expression: &Expr, known: &[Expr]| {
            expression.substituted(&|value| copy.variable(value).map(|variable| known[variable].clone()))
        };
        let leave_unless = |emitter: &mut Self, condition: Expr| {
            emitter.guarded(&Expr::unary(tilescope_ir::ScalarUnary::Not, condition), stray)
        };
        for lookup in &copy.lookups {
            let table = self.view(lookup.array)?;
            let (index, is_inside) = table.unflattened(&self.named("position", at_point(&lookup.position, &known)));
            leave_unless(self, is_inside);
            known.push(self.declare("int64_t ", "index", &table.read(&self.variables, &index).code));
        }
        leave_unless(self, at_point(&copy.condition, &known));

        let source = self.view(copy.source)?;
        let (from, to) =
            (self.named("from", at_point(&copy.from, &known)), self.named("to", at_point(&copy.to, &known)));
        let (source_width, target_width) = (source.data_type.bytes() as i64, target.data_type.bytes() as i64);
        let written = (copy.run.clone() * source_width).div_ceil(target_width);
        let ends = [(&source, from.clone() + copy.run.clone() - 1), (target, to.clone() + written - 1)];
        let (to_index, is_inside) = target.unflattened(&to);
        leave_unless(self, all(ends.map(|(view, last)| view.unflattened(&last).1).into_iter().chain([is_inside])));

        // A run of several elements goes to a row of a tile, and may be of another type there.
        let step = self.variables.add("at", false);
        let (from_index, is_inside) = source.unflattened(&(from + step));
        let (to, from) = (target.at(&self.variables, &to_index), source.at(&self.variables, &from_index));
        let statement = format!("memcpy((char *)&{to} + at * {source_width}, &{from}, {source_width});");
        self.text.work(format!("EACH(at, {}) if ({}) {statement}", self.code(&copy.run), self.code(&is_inside)));
        Ok(())
    }

    pub(super) fn matching_positions(&mut self, gather: &GatherCompare, outcome: &Outcome) -> Result<View> {
        let input = self.view(gather.input)?;
        let threshold = self.element(&gather.kvalue, input.data_type)?;
        let (positions, counts) = (self.room(outcome, 0)?, self.room(outcome, 1)?);
        self.spoil(&positions.result, &Expr::Bool(true));
        let filled = input.filled();
        let [column, found] = ["at", "found"].map(|name| self.variables.add(name, false));
        self.each(&input.shape[..1], |variables, index| {
            let row = index[0].clone();
            let place = [row.clone(), column];
            let position = Expr::position_in(&input.shape, &place) + gather.offset.unwrap_or(0);
            let note = positions.view.write(
                variables,
                &[row.clone(), found],
                &Element::new(variables.code(&position), DataType::Int64),
            );
            let count =
                counts.view.write(variables, &[Expr::ZERO, row.clone()], &Element::new("found", DataType::Int64));
            let length = format!(
                "{} < {} ? {} : 0",
                variables.code(&row),
                variables.operand(&filled[0]),
                variables.operand(&filled[1])
            );
            let test = format!(
                "{} {} {}",
                input.read(variables, &place).operand(),
                sign_of(gather.cmp_mode),
                threshold.operand()
            );
            Ok(format!(
                "{{ int64_t found = 0; EACH(at, {length}) if ({test}) {{ if (found < {}) {note} found++; }} {count} }}",
                gather.out_cols
            ))
        })?;
        self.values.insert(outcome.instruction.results[1], Value::View(counts.result));
        Ok(positions.result)
    }
}
