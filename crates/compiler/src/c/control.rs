//! Statements: loops, branches, and the variables for what they hand on.

use tilescope_ir::{Expression, Loop, Statement, StatementKind, Target, Type, keyword};

use super::term::Term;
use super::values::Value;
use super::{Emitter, Role};
use crate::refusal::{Result, refuse};
use crate::writing::results;

impl Emitter<'_> {
    /// Its yield is left to the statement that holds it.
    pub(super) fn block(&mut self, block: &[Statement]) -> Result<()> {
        for (at, statement) in block.iter().enumerate() {
            self.text.source = statement.source.clone();
            let is_last = at + 1 == block.len();
            match &statement.kind {
                StatementKind::Yield { .. } if is_last => Ok(()),
                StatementKind::Return(values) if is_last && std::ptr::eq(block, &self.function.body[..]) => {
                    self.give_back(values)
                }
                _ => self.statement(statement),
            }
            .map_err(|it| it.at(&statement.source))?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match (&statement.kind, statement.call()) {
            (_, Some(call)) if call.function().is_some() => self.call(statement.targets(), call),
            (_, Some(call)) if call.callee.to_string() == super::footprints::TOUCH && self.role == Role::Footprint => {
                self.touch(call)
            }
            (_, Some(call)) if matches!(call.builtin(), Some("func_attr" | "cond")) => Ok(()),
            (StatementKind::Evaluate(_), Some(call)) => self.operation(None, call).map(drop),
            (StatementKind::Assign { targets, value }, call) if targets.len() == 1 => {
                let value = match call.filter(|it| it.operation().is_some()) {
                    Some(call) => self.operation(targets.first(), call)?,
                    None => Some(self.evaluate(value)?),
                };
                value.into_iter().try_for_each(|it| self.bind(&targets[0], it))
            }
            (StatementKind::For(looped), _) => self.repeat(looped),
            (StatementKind::If { condition, then, otherwise }, _) => self.branch(condition, [then, otherwise]),
            (StatementKind::With { scope, body, .. }, _) if scope.builtin() == Some("scope") => {
                let rank = keyword(&scope.keywords, "device")
                    .filter(|_| self.role == Role::Entry)
                    .map(|it| self.integer(it))
                    .transpose()?;
                rank.iter().for_each(|it| self.text.work(format!("ts_choose_rank(HERE, {it});")));
                self.block(body)
            }
            (StatementKind::Pass, _) => Ok(()),
            _ => refuse("no C is written for this statement; compile the kernel's source, or its first snapshot"),
        }
    }

    fn bind(&mut self, target: &Target, value: Value) -> Result<()> {
        let mut value = match &target.annotation {
            Some(Type::Scalar(to)) => self.converted(value, *to)?,
            _ => value,
        };
        if let (Value::Integer(_) | Value::Real(_), [(kind, term)]) = (&value.clone(), &mut value.slots()[..])
            && term.known().is_none()
        {
            let name = self.text.name(&target.name);
            self.text.work(format!("const {kind}{name} = {term};"));
            **term = Term(name);
        }
        self.values.insert(target.name.clone(), value);
        Ok(())
    }

    /// A name for it, unless it is one or is a number.
    pub(super) fn named(&mut self, of: &str, term: Term) -> Term {
        if term.known().is_some() || !term.0.contains([' ', '(', '[']) {
            return term;
        }
        let name = self.text.name(of);
        self.text.line(format!("const int64_t {name} = {term};"));
        Term(name)
    }

    fn yielded(&mut self, block: &[Statement]) -> Result<Vec<Value>> {
        results(block).into_iter().map(|it| self.evaluate(it.1)).collect()
    }

    fn branch(&mut self, condition: &Expression, arms: [&[Statement]; 2]) -> Result<()> {
        let (condition, source) = (self.scalar(condition)?.0, self.text.source.clone());
        let before = std::mem::take(&mut self.text.lines);
        self.text.depth += 1;
        let mut arm = |block| -> Result<_> {
            self.block(block)?;
            Ok((self.yielded(block)?, std::mem::take(&mut self.text.lines)))
        };
        let ((first, mut then), (second, mut otherwise)) = (arm(arms[0])?, arm(arms[1])?);
        let indent = "  ".repeat(self.text.depth);
        (self.text.lines, self.text.depth, self.text.source) = (before, self.text.depth - 1, source);
        for (((target, _), mut value), other) in results(arms[0]).into_iter().zip(first).zip(second) {
            if let (Value::Integer(term), Value::Real(_)) = (&value, &other) {
                value = Value::Real(term.clone());
            }
            if !value.is_like(&other) {
                return refuse(format!("`{}` is not the same kind of value in both arms", target.name));
            }
            for ((kind, term), other) in
                value.slots().into_iter().zip(other.terms()).filter(|(own, other)| own.1 != other)
            {
                let name = self.text.name(&target.name);
                self.text.line(format!("{kind}{name};"));
                then += &format!("{indent}{name} = {term};\n");
                otherwise += &format!("{indent}{name} = {other};\n");
                *term = Term(name);
            }
            self.values.insert(target.name.clone(), value);
        }
        self.text.work(format!("if ({condition}) {{"));
        self.text.lines += &then;
        if !otherwise.is_empty() {
            self.text.line("} else {");
            self.text.lines += &otherwise;
        }
        self.text.line("}");
        Ok(())
    }

    fn open_loop(&mut self, looped: &Loop) -> Result<()> {
        if looped.range.builtin() == Some("while_") {
            let test = looped.body.first().and_then(Statement::call).filter(|it| it.builtin() == Some("cond"));
            let (test, trips) = (
                test.and_then(|it| it.arguments.first()).unwrap_or(&Expression::Boolean(true)),
                self.text.name("trips"),
            );
            let test = self.scalar(test)?.0;
            self.text.work(format!("for (int64_t {trips} = 0; {test}; ts_count_trip(HERE, ++{trips})) {{"));
            return Ok(());
        }
        let bounds: Vec<Term> = looped.range.arguments.iter().map(|it| self.integer(it)).collect::<Result<_>>()?;
        let (start, stop, step) = match (looped.range.builtin(), &bounds[..]) {
            (Some("spmd" | "split_aiv") | None, _) | (_, [] | [_, _, _, _, ..]) => {
                return refuse(format!("no C is written for a loop over `{}`", looped.range));
            }
            (_, [stop]) => (0.into(), stop, 1.into()),
            (_, [start, stop, step @ ..]) => (start.clone(), stop, step.first().cloned().unwrap_or(1.into())),
        };
        let (stop, step) = (self.named("stop", stop.clone()), self.named("step", step));
        let counter = self.text.name(looped.counter.as_deref().unwrap_or("i"));
        let goes_on = match step.known() {
            Some(0) | None => format!("ts_goes_on(HERE, {counter}, {stop}, {step})"),
            Some(1..) => format!("{counter} < {stop}"),
            Some(_) => format!("{counter} > {stop}"),
        };
        self.text.work(format!("for (int64_t {counter} = {start}; {goes_on}; {counter} += {step}) {{"));
        self.values.extend(looped.counter.clone().map(|it| (it, Value::Integer(Term(counter)))));
        Ok(())
    }

    fn repeat(&mut self, looped: &Loop) -> Result<()> {
        let mut carried = Vec::new();
        for carry in &looped.carries {
            let mut value = self.evaluate(&carry.initial)?;
            for (_, (kind, term)) in
                value.slots().into_iter().enumerate().filter(|it| self.changing.contains(&(carry.name.clone(), it.0)))
            {
                let name = self.text.name(&carry.name);
                self.text.line(format!("{kind}{name} = {term};"));
                *term = Term(name);
            }
            carried.push(value);
        }
        self.values.extend(looped.carries.iter().map(|it| it.name.clone()).zip(carried.iter().cloned()));
        self.open_loop(looped)?;
        self.text.depth += 1;
        self.block(&looped.body)?;
        let (next, mut updates) = (self.yielded(&looped.body)?, Vec::new());
        if next.len() != carried.len() || !carried.iter().zip(&next).all(|(own, next)| own.is_like(next)) {
            return refuse("the loop yields other kinds of values than it carries");
        }
        for ((carry, value), next) in looped.carries.iter().zip(&mut carried).zip(next) {
            // A tile stays in its first value's bytes: a yield moves nothing, and hands on only the valid part.
            let fixed = match value {
                Value::View(view) if view.is_tile() => 2 + 2 * view.rank(),
                _ => 0,
            };
            for (at, ((kind, term), next)) in value
                .slots()
                .into_iter()
                .zip(next.terms())
                .enumerate()
                .skip(fixed)
                .filter(|(_, (own, next))| own.1 != next)
            {
                self.changing.insert((carry.name.clone(), at));
                updates.push((kind, term.clone(), next));
            }
        }
        // All are read before any is set.
        if updates.len() > 1 {
            for (kind, _, next) in &mut updates {
                let name = self.text.name("next");
                self.text.line(format!("{kind}const {name} = {next};"));
                *next = Term(name);
            }
        }
        updates.into_iter().for_each(|(_, variable, next)| self.text.line(format!("{variable} = {next};")));
        self.text.depth -= 1;
        self.text.line("}");
        self.values.extend(results(&looped.body).into_iter().map(|it| it.0.name.clone()).zip(carried));
        Ok(())
    }
}
