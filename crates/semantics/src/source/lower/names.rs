//! Local names: where each holds, and which type it must keep.

use rustc_hash::FxHashMap;
use tilescope_ir::{Expression, Function, Statement};
use tilescope_model::Code;

use super::{Body, Outcome};
use crate::source::constants::is_number;
use crate::source::modules::Global;
use crate::source::report::Mistake;
use crate::source::sort::{Sort, Typed};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum State {
    Live,
    /// It was first set in a loop, or in one arm of an `if`, at this line.
    Escaped(&'static str, u32),
    /// It went to a function as an output, at this line.
    Spent(String, u32),
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub sort: Sort,
    /// Of the block that first set it. A parameter's is 0.
    pub depth: usize,
    pub line: u32,
    pub state: State,
    pub constant: Option<Expression>,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    pub variables: FxHashMap<String, Variable>,
    pub depth: usize,
    assignments: std::rc::Rc<FxHashMap<String, usize>>,
}

impl Names {
    pub fn of(function: &Function) -> Names {
        let mut assignments = FxHashMap::default();
        let targets = function.statements().flat_map(Statement::targets).map(|it| &it.name);
        targets
            .chain(function.parameters.iter().map(|it| &it.name))
            .for_each(|it| *assignments.entry(it.clone()).or_default() += 1);
        Names { assignments: assignments.into(), ..Names::default() }
    }

    pub fn define(&mut self, name: &str, sort: Sort) {
        self.variables
            .insert(name.into(), Variable { sort, depth: self.depth, line: 0, state: State::Live, constant: None });
    }

    pub fn is_set_once(&self, name: &str) -> bool {
        self.assignments.get(name) == Some(&1)
    }

    /// After a block that may or may not have run, `other` being the names if it did not. Those of `yielded` hold anyway.
    pub fn join(&mut self, other: Names, block: &'static str, yielded: &[&str]) {
        let escape = |name: &str, it: &mut Variable| {
            if !yielded.contains(&name) && it.state == State::Live {
                it.state = State::Escaped(block, it.line);
            }
        };
        for (name, own) in &mut self.variables {
            match other.variables.get(name) {
                Some(Variable { state: State::Escaped(..), .. }) | None => escape(name, own),
                Some(it) if !yielded.contains(&&name[..]) => own.sort = own.sort.clone().or(&it.sort),
                Some(_) => {}
            }
            own.depth = own.depth.min(other.depth);
            if let (State::Spent(..), Some(it)) = (&own.state, other.variables.get(name)) {
                own.state = it.state.clone();
            }
        }
        for (name, mut it) in other.variables {
            escape(&name, &mut it);
            self.variables.entry(name).or_insert(it);
        }
    }
}

impl Body<'_, '_> {
    pub(super) fn note_opaque(&mut self, name: &str) {
        let mistake = Mistake::new(
            Code::NotChecked,
            format!("`{name}` is known only when the file runs, so what depends on it is not checked."),
        );
        if !self
            .all
            .report
            .findings
            .iter()
            .any(|it| it.code == Code::NotChecked && it.message.starts_with(&format!("`{name}` is")))
        {
            self.report(mistake.about(name).fix(format!("If it is a number, give --constant {name}=VALUE.")));
        }
    }

    pub(super) fn name(&mut self, name: &str) -> Outcome<Typed> {
        if let Some(variable) = self.names.variables.get_mut(name) {
            // One complaint is enough.
            return match std::mem::replace(&mut variable.state, State::Live) {
                State::Live => Ok(variable.constant.clone().map_or_else(
                    || Typed { expression: Expression::Name(name.into()), sort: variable.sort.clone() },
                    Typed::constant,
                )),
                State::Escaped(block, line) => {
                    let mistake = Mistake::new(
                        Code::EscapedName,
                        format!("`{name}` is first set inside {block}, at line {line}, so it has no value here."),
                    );
                    Err(mistake.about(name).fix(
                        format!("Give `{name}` a value before {block}.")
                            .replace("one arm of an", "the")
                            .replace(" a loop", " the loop"),
                    ))
                }
                State::Spent(function, line) => {
                    let message = format!(
                        "`{name}` went to `{function}` as an output at line {line}, and this name still stands for it as it was before."
                    );
                    Err(Mistake::new(Code::StaleOutput, message)
                        .about(name)
                        .fix(format!("Take the result: `{name} = {function}(…)`.")))
                }
            };
        }
        match self.all.modules.lookup(&self.at.file, name, usize::MAX) {
            Global::Constant(value)
                if self.at.kernel().decorator == "jit"
                    && !is_number(&value)
                    && !matches!(value, Expression::Symbol(_)) =>
            {
                let message = format!("`{name}` is not a number, and `@pl.jit` takes only numbers from the module.");
                Err(Mistake::new(Code::UndefinedName, message).about(name).fix(format!("Write `{value}` here.")))
            }
            Global::Constant(value) => Ok(Typed::constant(value)),
            Global::Dynamic(symbol) => Ok(Typed::constant(Expression::Name(symbol))),
            Global::Missing if !matches!(name, "self" | "int" | "float" | "bool") => {
                let known = self.names.variables.keys().chain(self.at.file.module.bindings.iter().map(|it| &it.0));
                Err(Mistake::new(Code::UndefinedName, format!("`{name}` is not defined."))
                    .about(name)
                    .suggesting(name, known.map(String::as_str)))
            }
            Global::Opaque => {
                self.note_opaque(name);
                Ok(Typed::UNKNOWN)
            }
            _ => Ok(Typed::UNKNOWN),
        }
    }

    /// `@pl.jit` renames a name that is set again in the block that first set it. Elsewhere it must keep its type.
    pub(super) fn assign(&mut self, name: &str, sort: Sort) {
        let (mut depth, mut line, lines) = (self.names.depth, self.lines.first, self.lines);
        let position = self.at.kernel().function.parameters.iter().position(|it| it.name == name);
        if let Some(before) =
            self.names.variables.get(name).filter(|it| !matches!(it.state, State::Escaped(..))).cloned()
        {
            (depth, line) = (before.depth, before.line);
            if (depth < self.names.depth || position.is_some()) && before.sort.conflicts_with(&sort) {
                let mistake =
                    Mistake::new(Code::TypeMismatch, format!("`{name}` is {}, and cannot become {sort}.", before.sort));
                self.report(
                    mistake
                        .about(name)
                        .fix("Make the two agree, with `pl.cast` for a type, or give the result a new name."),
                );
                self.names.variables.insert(name.into(), Variable { state: State::Live, ..before.clone() });
                return self.note_escape(&before.sort);
            }
            match (&sort, position) {
                (Sort::Grid(grid), Some(position))
                    if grid.parameter != Some(position)
                        && (grid.is_computed || self.usages[position].written.is_none()) =>
                {
                    _ = self.usages[position].rebound.get_or_insert(lines)
                }
                (Sort::Unknown, _) => self.note_escape(&before.sort),
                _ => {}
            }
        }
        self.names.variables.insert(name.into(), Variable { sort, depth, line, state: State::Live, constant: None });
    }
}
