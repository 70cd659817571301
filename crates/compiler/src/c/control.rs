//! Blocks, loops and branches, and the variables for what they hand on.

use tilescope_ir::{Block, Exit, Expr, If, Instruction, Kind, Loop, LoopKind, ScopeKind, Type, ValueId};

use super::emitter::{Emitter, Role};
use super::footprints;
use super::values::{Slot, Value};
use crate::refusal::{Result, refuse};

const NOT_PLANNED: &str = "no C is written for this statement; compile the kernel's source, or its first snapshot";

impl Emitter<'_> {
    pub(super) fn body(&mut self) -> Result<()> {
        let function = self.function;
        if self.role == Role::Footprint {
            self.from_data = footprints::from_data(function);
        }
        self.parameters()?;
        self.instructions(&function.body)?;
        self.give_back(&function.body.values)
    }

    pub(super) fn instructions(&mut self, block: &Block) -> Result<()> {
        for instruction in &block.instructions {
            self.text.source = instruction.span.source();
            self.instruction(instruction).map_err(|refusal| refusal.at(&instruction.span))?;
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        if instruction.blocks().iter().any(|block| block.exit != Exit::Yield) {
            return refuse(NOT_PLANNED);
        }
        if self.role == Role::Footprint && self.note_footprint(instruction)? {
            return Ok(());
        }
        match &instruction.kind {
            Kind::Op(op) => self.operation(instruction, op),
            Kind::Call(call) => self.call(call, &instruction.results),
            Kind::If(branch) => self.branch(branch, &instruction.results),
            Kind::Loop(looped) => self.repeat(looped, &instruction.results),
            Kind::Scope(scope) => match &scope.kind {
                ScopeKind::Rank(device) if self.role == Role::Entry => self.call_chip(device, &scope.body),
                _ => refuse(NOT_PLANNED),
            },
        }
    }

    /// A scalar takes the type of the value that it becomes.
    pub(super) fn converted(&self, value: Value, to: &Type) -> Value {
        match (value, to) {
            (Value::Scalar { term, is_float }, Type::Scalar(to)) if is_float || to.is_float() || to.bits() < 64 => {
                self.scalar(term.cast(*to))
            }
            (value, _) => value,
        }
    }

    /// What goes to each target that the role needs. It is `None` where nothing is set.
    fn handed_on(&self, targets: &[ValueId], values: &[Expr]) -> Result<Vec<Option<Value>>> {
        let mut handed_on = Vec::new();
        for (target, value) in targets.iter().zip(values) {
            let is_needed = !self.from_data.contains(target) && *value != Expr::Unset;
            let value = is_needed.then(|| self.operand(value)).transpose()?;
            handed_on.push(value.map(|value| self.converted(value, self.function.ty(*target))));
        }
        Ok(handed_on)
    }

    /// Puts a new variable in the slot, and gives its name.
    fn variable_for(&mut self, target: ValueId, slot: &mut Slot) -> String {
        let name = self.text.variable(&slot.c_type, self.function.name_of(target));
        *slot.term = self.variables.add(&name, slot.c_type == "double ");
        name
    }

    fn arm(&mut self, block: &Block, results: &[ValueId]) -> Result<(Vec<Option<Value>>, String)> {
        let before = std::mem::take(&mut self.text.lines);
        let source = self.text.source.clone();
        self.text.depth += 1;
        self.instructions(block)?;
        self.text.depth -= 1;
        self.text.source = source;
        Ok((self.handed_on(results, &block.values)?, std::mem::replace(&mut self.text.lines, before)))
    }

    fn branch(&mut self, branch: &If, results: &[ValueId]) -> Result<()> {
        let condition = self.code(&self.term(&branch.condition)?);
        let (of_first, mut then) = self.arm(&branch.arms[0], results)?;
        let (of_second, mut otherwise) = self.arm(&branch.arms[1], results)?;
        let indent = "  ".repeat(self.text.depth + 1);
        for ((&result, first), second) in results.iter().zip(of_first).zip(of_second) {
            let Some((mut value, other)) = first.zip(second) else { continue };
            if !value.can_hold(&other) {
                return refuse(format!(
                    "`{}` is not the same kind of value in both arms",
                    self.function.name_of(result)
                ));
            }
            for (mut slot, other) in
                value.slots().into_iter().zip(other.terms()).filter(|(slot, other)| slot.term != other)
            {
                let own = self.code(slot.term);
                let name = self.variable_for(result, &mut slot);
                self.text.line(format!("{}{name};", slot.c_type));
                then += &format!("{indent}{name} = {own};\n");
                otherwise += &format!("{indent}{name} = {};\n", self.code(&other));
            }
            self.values.insert(result, value);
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

    fn loop_heading(&mut self, kind: &LoopKind) -> Result<String> {
        let range = match kind {
            LoopKind::Counted(range) => range,
            LoopKind::While(condition) => {
                let (condition, trips) = (self.code(&self.term(condition)?), self.text.name("trips"));
                return Ok(format!("for (int64_t {trips} = 0; {condition}; ts_count_trip(HERE, ++{trips}))"));
            }
        };
        let (start, stop, step) = (
            self.integer("start", &range.start)?,
            self.integer("stop", &range.stop)?,
            self.integer("step", &range.step)?,
        );
        let counter = self.text.variable("int64_t ", self.function.name_of(range.counter));
        let direction = step.known();
        let [start, stop, step] = [start, stop, step].map(|bound| self.code(&bound));
        let goes_on = match direction {
            Some(0) | None => format!("ts_goes_on(HERE, {counter}, {stop}, {step})"),
            Some(1..) => format!("{counter} < {stop}"),
            Some(_) => format!("{counter} > {stop}"),
        };
        let term = self.variables.add(&counter, false);
        self.values.insert(range.counter, self.scalar(term));
        Ok(format!("for (int64_t {counter} = {start}; {goes_on}; {counter} += {step})"))
    }

    fn repeat(&mut self, looped: &Loop, results: &[ValueId]) -> Result<()> {
        let mut carried = self.handed_on(&looped.carries, &looped.initial)?;
        for (&carry, value) in looped.carries.iter().zip(&mut carried) {
            let Some(value) = value else { continue };
            for (position, mut slot) in value.slots().into_iter().enumerate() {
                if self.changing.contains(&(carry, position)) {
                    let initial = self.code(slot.term);
                    let name = self.variable_for(carry, &mut slot);
                    self.text.line(format!("{}{name} = {initial};", slot.c_type));
                }
            }
            self.values.insert(carry, value.clone());
        }
        let heading = self.loop_heading(&looped.kind)?;
        self.text.open(heading);
        self.instructions(&looped.body)?;
        self.update_carries(looped, &carried)?;
        self.text.close();
        for (&result, value) in results.iter().zip(carried) {
            self.values.extend(value.map(|value| (result, value)));
        }
        Ok(())
    }

    fn update_carries(&mut self, looped: &Loop, carried: &[Option<Value>]) -> Result<()> {
        let mut updates = Vec::new();
        for ((&carry, value), next) in
            looped.carries.iter().zip(carried).zip(self.handed_on(&looped.carries, &looped.body.values)?)
        {
            let Some((mut value, next)) = value.clone().zip(next) else { continue };
            if !value.can_hold(&next) {
                return refuse("the loop yields other kinds of values than it carries");
            }
            // A tile stays in its first value's bytes: a yield moves nothing, and hands on only the valid part.
            let stays = matches!(&value, Value::View(view) if !view.is_global());
            for (position, (slot, next)) in value.slots().into_iter().zip(next.terms()).enumerate() {
                if *slot.term != next && !(stays && slot.is_place) {
                    self.changing.insert((carry, position));
                    updates.push((slot.c_type, self.code(slot.term), next));
                }
            }
        }
        // All are read before any is set.
        if updates.len() > 1 {
            for (c_type, _, next) in &mut updates {
                *next = self.declare(c_type, "next", &self.code(next));
            }
        }
        for (_, variable, next) in updates {
            self.text.line(format!("{variable} = {};", self.code(&next)));
        }
        Ok(())
    }
}
