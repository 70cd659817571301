//! Loops, at which the names that a trip changes become carries.

use tilescope_model::Code;
use tilescope_syntax::{self as syntax, Expression, FunctionKind, Statement, StatementKind, statements_in};

use super::blocks::bound_in;
use super::context::{Body, OpenLoop, Outcome, Variable};
use super::headers::allows_jumps;
use crate::diagnostic::Diagnostic;
use crate::ops::{Argument, Op};
use crate::program::{Block, Exit, If, Kind, Loop, LoopKind, Range, RangeStyle, Span};
use crate::scalar::{Expr, ScalarUnary, ValueId};
use crate::types::{Dimension, Type};

/// The first `pl.yield_` that binds the name, if nothing else in the block does.
fn only_yielded_at(block: &[Statement], name: &str) -> Option<u32> {
    let binders = Vec::from_iter(statements_in(block).filter(|statement| statement.names_bound().contains(&name)));
    let are_yields = binders.iter().all(|statement| matches!(statement.kind, StatementKind::Yield { .. }));
    binders.first().filter(|_| are_yields).map(|statement| statement.lines.last)
}

/// A loop before it is lowered.
pub(super) struct LoopHeader<'e> {
    /// With the name of its counter.
    pub range: Option<(Range, Option<&'e str>)>,
    pub condition: Option<&'e Expression>,
    /// Those of `init_values`.
    pub carries: &'e [syntax::Carry],
    pub allows_jumps: bool,
}

impl<'e> Body<'_, 'e> {
    /// What the innermost loop's carries stand for now.
    fn carried(&self) -> Vec<Expr> {
        let carries = self.loops.last().into_iter().flat_map(|open| &open.carries);
        let current = |(name, carry): &(&str, ValueId)| match self.variables.get(name) {
            Some(variable) => variable.value.to_expr().unwrap_or(Expr::Unknown),
            None => (*carry).into(),
        };
        carries.map(current).collect()
    }

    pub(super) fn leave(&mut self, exit: Exit) {
        let Some(innermost) = self.loops.last() else {
            return self.report(Diagnostic::new(Code::UnsupportedSyntax, "This is not within a loop."));
        };
        // A loop that allows no jump has an error at its header already.
        if innermost.allows_jumps {
            self.report_dropped_jump(exit);
        }
        self.exit = Some((exit, self.carried(), self.span.clone()));
    }

    /// PyPTO turns jumps into conditions only in functions that are on a core before `pl.at` is outlined. Its code
    /// generators pass over the rest.
    fn report_dropped_jump(&mut self, exit: Exit) {
        let mut kinds = self.all.open.iter().rev().map(|id| self.all.environment.definition(*id).kind());
        let is_left = kinds.find(|kind| *kind != FunctionKind::Inline).is_some_and(|kind| !kind.is_on_core());
        if is_left && !self.is_dead {
            let word = if exit == Exit::Break { "break" } else { "continue" };
            let message = format!("PyPTO generates no code for this `{word}`, so the device runs the whole loop.");
            let remedy = "Put the rest of the loop's body under an `if`.";
            self.report(Diagnostic::new(Code::DroppedJump, message).about(word).remedy(remedy));
        }
    }

    fn range(&mut self, header: &syntax::Call, style: RangeStyle, counter: Option<&str>) -> Outcome<Range> {
        let bad = |message: &str| Diagnostic::new(Code::BadArguments, message);
        let mut bounds = Vec::new();
        for written in &header.arguments {
            let bound = self.expression(written);
            match (bound.to_expr(), self.type_of(&bound)) {
                (Some(bound), Type::Unknown) => bounds.push(bound),
                (Some(bound), Type::Scalar(of)) if !of.is_float() => bounds.push(bound),
                _ => {
                    let message = format!("A loop's bound must be an integer, and this is {}.", self.describe(&bound));
                    return Err(Diagnostic::new(Code::TypeMismatch, message).about(written));
                }
            }
        }
        let [start, stop, step] = match &bounds[..] {
            [stop] => [Expr::ZERO, stop.clone(), Expr::ONE],
            [start, stop] => [start.clone(), stop.clone(), Expr::ONE],
            [start, stop, step] => [start.clone(), stop.clone(), step.clone()],
            _ => return Err(bad("A loop takes a stop, and may take a start before it and a step after it.")),
        };

        let counter = self.function.add_value(counter.unwrap_or_default(), Type::INDEX);
        self.unrolled.extend((style == RangeStyle::Unroll).then_some(counter));
        let range = Range { counter, start, stop, step, style };
        if let Err(refusal) = self.require_usable_range(&range) {
            self.report(refusal.about(&header.callee));
        }
        Ok(range)
    }

    pub(super) fn for_loop(&mut self, looped: &'e syntax::Loop) {
        let (header, counter, carries) = (&looped.range, looped.counter.as_deref(), &looped.carries[..]);
        self.check_loop_header(looped);
        let allows_jumps = allows_jumps(looped);
        let style = RangeStyle::NAMES.iter().find(|(name, _)| header.builtin() == Some(name)).map(|(_, style)| *style);
        let range = match (header.builtin(), style) {
            (Some("spmd" | "split_aiv"), _) => return self.loop_over_cores(looped),
            (Some("while_"), _) => {
                let test = looped.body.first().and_then(Statement::call).filter(|call| call.builtin() == Some("cond"));
                let condition = test.and_then(|test| test.arguments.first());
                return self.repeat(
                    LoopHeader { range: None, condition, carries, allows_jumps },
                    &looped.body[usize::from(test.is_some())..],
                );
            }
            (_, Some(style)) => self.range(header, style, counter),
            (_, None) => {
                let diagnostic =
                    Diagnostic::new(Code::UnsupportedSyntax, format!("A loop cannot run over `{}`.", header.callee));
                Err(diagnostic.remedy("Use `pl.range`, `pl.parallel`, `pl.unroll`, `pl.pipeline` or `pl.spmd`."))
            }
        };
        let range = range.unwrap_or_else(|diagnostic| {
            self.push_opaque("", Some(diagnostic.clause()), Vec::new());
            self.report(diagnostic.about(&header.callee));
            let counter = self.function.add_value(counter.unwrap_or_default(), Type::INDEX);
            Range { counter, start: Expr::ZERO, stop: Expr::Unknown, step: Expr::ONE, style: RangeStyle::Sequential }
        });
        let header = LoopHeader { range: Some((range, counter)), condition: None, carries, allows_jumps };
        self.repeat(header, &looped.body);
    }

    /// The type of a carry within its loop. A later trip may have more of it valid than the first.
    fn add_carry(&mut self, name: &str, initial: &Expr) -> ValueId {
        let carry = self.add_result(name, std::slice::from_ref(initial));
        if let Type::Array(array) = &mut self.function.values[carry.index()].ty {
            for dimension in array.dimensions.iter_mut().filter(|dimension| !dimension.is_whole()) {
                *dimension = Dimension::new(dimension.extent.clone(), Expr::Unknown);
            }
        }
        carry
    }

    /// A condition that needs instructions is tested at the start of the body.
    fn loop_condition(&mut self, condition: Option<&Expression>) -> Expr {
        let Some(condition) = condition else { return Expr::Bool(true) };
        let holds = self.condition(condition);
        if self.instructions.is_empty() {
            return holds;
        }
        let leave = Block::new(Vec::new(), Exit::Break, self.carried(), self.span.clone());
        let condition = Expr::unary(ScalarUnary::Not, holds);
        self.push(Kind::If(If { condition, arms: [leave, Block::default()] }), Vec::new());
        Expr::Bool(true)
    }

    /// A name that one trip gives away as an output, and that no trip sets again, is stale in the next trip.
    fn check_spent_in_loop(&mut self, statements: &[Statement], spent_before: &[&str]) {
        if self.spent.is_empty() {
            return;
        }
        let bound = bound_in(&[statements]);
        let is_stale = |name: &&str| !spent_before.contains(name) && !bound.contains(name);
        let mut stale = Vec::from_iter(self.spent.keys().copied().filter(is_stale));
        stale.sort_unstable();
        for name in stale {
            let Some((function, line)) = self.spent.remove(name) else { continue };
            let message =
                format!("`{name}` goes to `{function}` as an output, and the next trip passes it as it was before.");
            let remedy = format!("Take the result: `{name} = {function}(…)`.");
            let heading = std::mem::replace(&mut self.heading, syntax::Lines { first: line, last: line });
            self.report(Diagnostic::new(Code::StaleOutput, message).about(name).remedy(remedy));
            self.heading = heading;
        }
    }

    /// PyPTO makes no carry for a name that only a `pl.yield_` sets, so each trip starts with its value from before.
    fn is_left_uncarried(&mut self, name: &str, statements: &[Statement]) -> bool {
        let Some(line) = only_yielded_at(statements, name).filter(|_| !self.is_read_later(name)) else { return false };
        if statements_in(statements).any(|own| own.lines.first <= line && own.names_read().contains(&name)) {
            let message = format!(
                "Only `pl.yield_` sets `{name}` in this loop, so each trip reads the value from before the loop."
            );
            let remedy = "Carry it with `init_values`, or set it with a plain assignment.";
            self.report(Diagnostic::new(Code::UndefinedResult, message).about(name).remedy(remedy));
        }
        true
    }

    pub(super) fn repeat(&mut self, header: LoopHeader<'e>, statements: &'e [Statement]) {
        let first_new = self.function.values.len() - usize::from(header.range.is_some());
        let counter_name = header.range.as_ref().and_then(|(_, name)| *name);
        let mut names = bound_in(&[statements]);
        names.retain(|name| Some(*name) != counter_name && header.carries.iter().all(|carry| carry.name != *name));

        // Those of `init_values` come first, then the names that the body changes, or sets for what follows it.
        let mut initial = Vec::from_iter(header.carries.iter().map(|carry| {
            let value = self.expression(&carry.initial);
            (carry.name.as_str(), if value.is_none() { Expr::Unset } else { value.to_expr().unwrap_or(Expr::Unknown) })
        }));
        let before = Vec::from_iter(names.iter().map(|name| self.variables.get(name).cloned()));
        let is_result = |name: &str| {
            statements_in(statements)
                .any(|own| matches!(own.kind, StatementKind::Yield { .. }) && own.names_bound().contains(&name))
        };
        for (name, before) in names.iter().zip(&before) {
            match before.as_ref().filter(|variable| variable.escaped.is_none()) {
                Some(_) if self.is_left_uncarried(name, statements) => {}
                Some(variable) => initial.push((*name, variable.value.to_expr().unwrap_or(Expr::Unknown))),
                None if self.is_read_later(name) && !is_result(name) => initial.push((*name, Expr::Unset)),
                None => {}
            }
        }
        let hidden = Vec::from_iter(header.carries.iter().map(|carry| self.variables.get(&carry.name[..]).cloned()));
        let carries = Vec::from_iter(initial.iter().map(|(name, value)| (*name, self.add_carry(name, value))));
        for (position, ((name, carry), (_, value))) in carries.iter().zip(&initial).enumerate() {
            match position < header.carries.len() {
                true => self.define(name, Argument::Operand((*carry).into())),
                false if *value != Expr::Unset => self.rebind(name, Argument::Operand((*carry).into())),
                false => _ = self.variables.remove(name),
            }
        }
        let shadowed = counter_name.and_then(|name| self.variables.remove(name));
        if let Some((range, Some(name))) = &header.range {
            self.define(name, Argument::Operand(range.counter.into()));
        }

        self.loops.push(OpenLoop { carries: carries.clone(), allows_jumps: header.allows_jumps });
        let spent_before = Vec::from_iter(self.spent.keys().copied());
        let (outer_yield, mut condition) = (self.yielded.take(), Expr::Bool(true));
        let mut body = self.nested(|body| {
            condition = body.loop_condition(header.condition);
            body.statements(statements);
            let yielded = body.yielded.as_ref();
            if body.exit.is_none() {
                let mut next = body.carried();
                let explicit = yielded.into_iter().flat_map(|yielded| &yielded.values);
                next[..header.carries.len()]
                    .iter_mut()
                    .zip(explicit)
                    .for_each(|(own, value)| *own = value.to_expr().unwrap_or(Expr::Unknown));
                let last_line = syntax::Lines { first: body.span.lines.last, ..body.span.lines };
                let span =
                    yielded.map_or(Span { lines: last_line, ..body.span.clone() }, |yielded| yielded.span.clone());
                body.exit = Some((Exit::Yield, next, span));
            }
        });
        self.loops.pop();
        let yielded = std::mem::replace(&mut self.yielded, outer_yield);
        if let Some(count) = yielded.as_ref().map(|own| own.values.len()).filter(|count| *count != header.carries.len())
        {
            let message = format!("The loop has {} carries, and yields {count}.", header.carries.len());
            self.recover(&Expression::None, Diagnostic::new(Code::TypeMismatch, message));
        }

        if yielded.as_ref().is_some_and(|own| own.targets.is_empty()) && !header.carries.is_empty() {
            let diagnostic = Diagnostic::new(Code::TypeMismatch, "The `pl.yield_` of this loop must name its results.");
            self.report(diagnostic.about("init_values").remedy("Write `result = pl.yield_(…)`."));
        }
        self.check_spent_in_loop(statements, &spent_before);

        let is_unrolled = header.range.as_ref().is_some_and(|(range, _)| range.style == RangeStyle::Unroll);
        let after = Vec::from_iter(names.iter().map(|name| self.variables.remove(name)));
        self.variables.extend(names.iter().zip(before).filter_map(|(name, old)| Some((*name, old?))));
        // A name in `init_values` belongs to the loop alone.
        for (carry, outer) in header.carries.iter().zip(hidden) {
            self.variables.remove(&carry.name[..]);
            self.variables.extend(outer.map(|outer| (&carry.name[..], outer)));
        }
        if let Some(name) = counter_name {
            let escaped = Variable { value: Argument::UNKNOWN, escaped: Some(("a loop", self.heading.first)), line: 0 };
            self.variables.insert(name, shadowed.unwrap_or(escaped));
        }

        let mut looped =
            Loop { kind: LoopKind::While(condition), carries: Vec::new(), initial: Vec::new(), body: Block::default() };
        let (mut results, mut is_kept, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
        for (position, ((name, carry), (_, first))) in carries.into_iter().zip(initial).enumerate() {
            let next = body.loop_exits().into_iter().map(|exit| exit.values[position].clone());
            let changes = next.filter(|value| self.original(value) != carry.into());
            let values = Vec::from_iter([first.clone()].into_iter().chain(changes));
            let tensor = self.common_tensor(&values, first_new);
            let target =
                yielded.as_ref().and_then(|own| own.targets.get(position)).filter(|_| position < header.carries.len());

            // A tensor is a reference, so one that the body only writes needs no carry.
            is_kept.push(tensor.is_none() || position < header.carries.len());
            if let (Some(tensor), false) = (tensor, is_kept[position]) {
                replaced.push((carry, tensor));
                self.rebind(name, Argument::Operand(tensor.into()));
                // PyPTO finds a first value for a copy of an older name, and for a store's result, but for no other.
                let is_assembled = |own: &&crate::Instruction| {
                    matches!(own.op(), Some(Op::Assemble(_)))
                        && own.result().is_some_and(|result| values.contains(&result.into()))
                };
                if let Some(set) =
                    body.instructions.iter().find(is_assembled).filter(|_| first == Expr::Unset && !is_unrolled)
                {
                    self.variables
                        .entry(name)
                        .and_modify(|variable| variable.escaped = Some(("a loop", set.span.lines.first)));
                }
                continue;
            }
            let result = self.add_result(target.map_or(name, |target| &target.name), &values);
            self.same_as.extend(tensor.map(|same| (result, same)));
            // What the loop yields under a name counts, though the name had a value before the loop.
            let is_yielded = yielded.iter().flat_map(|own| own.targets).any(|target| target.name == name);
            if target.is_none() && !is_yielded {
                self.rebind(name, Argument::Operand(result.into()));
            }
            target.into_iter().for_each(|target| self.bind_yielded(target, result));
            if first == Expr::Unset {
                self.function.values[carry.index()].ty = self.function.ty(result).clone();
                let set = names.iter().position(|own| *own == name).and_then(|at| after[at].as_ref());
                let escaped = set.and_then(|set| if is_unrolled { set.escaped } else { Some(("a loop", set.line)) });
                if position >= header.carries.len() {
                    self.variables.entry(name).and_modify(|variable| variable.escaped = escaped);
                }
            }
            results.push(result);
            looped.carries.push(carry);
            looped.initial.push(first);
        }
        body.for_each_loop_exit(&mut |exit| {
            let mut is_kept = is_kept.iter();
            exit.values.retain(|_| is_kept.next() == Some(&true));
        });
        if !replaced.is_empty() {
            body.substitute(&|value| {
                replaced.iter().find(|(carry, _)| *carry == value).map(|(_, tensor)| (*tensor).into())
            });
            self.same_as.extend(replaced);
        }
        looped.body = body;
        if let Some((range, _)) = header.range {
            looped.kind = LoopKind::Counted(range);
        }
        self.push(Kind::Loop(looped), results);
    }
}
