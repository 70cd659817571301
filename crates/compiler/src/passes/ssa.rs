//! Gives each definition a name of its own. What a loop changes becomes a carry, and what a branch changes a result.
//! A list or a tuple gets no name: it stands wherever it is read.

use rustc_hash::FxHashMap;
use tilescope_ir::names::in_source;
use tilescope_ir::{Block, Carry, Expression, Function, Loop, Statement, StatementKind, Type, statements_in};

use crate::refusal::{Result, refuse};
use crate::writing::{Names, Rewrite, Writer, assignment, builtin, close, name, statement, substitute, target, value};

pub(super) fn run(function: &mut Function) -> Result<()> {
    let mut renamer = Renamer { writer: Writer::new(function), current: FxHashMap::default() };
    renamer.writer.names = Names::default();
    renamer.current.extend(function.symbols().into_iter().map(|it| (it.to_owned(), name(it))));
    function.parameters.iter_mut().for_each(|it| it.name = renamer.bind(&it.name, "ssa"));
    for parameter in &mut function.parameters {
        if let Some(Type::Tensor(shaped)) = &mut parameter.annotation {
            let viewed = shaped.view.iter_mut().flat_map(|it| it.parts_mut());
            shaped.shape.iter_mut().chain(viewed).for_each(|it| substitute(it, &renamer.current));
        }
    }
    renamer.block(&mut function.body)?;
    super::dead_code::remove_results(function);
    Ok(())
}

struct Renamer {
    writer: Writer,
    current: FxHashMap<String, Expression>,
}

/// In the order of the text, each once.
fn assigned_in(blocks: &[&Block]) -> Vec<String> {
    let mut seen = rustc_hash::FxHashSet::default();
    let targets = blocks.iter().flat_map(|it| statements_in(it)).flat_map(Statement::targets);
    targets.filter(|it| seen.insert(&it.name)).map(|it| it.name.clone()).collect()
}

/// `None` stands for what is not set yet. A list cannot be handed on.
fn handed_on(current: &FxHashMap<String, Expression>, name: &str) -> Expression {
    current
        .get(name)
        .map_or(Expression::None, |it| if it.as_items().is_some() { Expression::Ellipsis } else { it.clone() })
}

impl Renamer {
    fn bind(&mut self, old: &str, role: &str) -> String {
        let new = self.writer.names.version(old, role);
        self.current.insert(old.into(), name(&new));
        new
    }

    fn is_unset(&self, name: &&str) -> bool {
        !self.current.contains_key(*name)
    }

    fn read(&self, expression: &mut Expression) -> Result<()> {
        if let Some(unset) = expression.names().into_iter().find(|it| self.is_unset(it)) {
            return refuse(format!("`{}` has no value here", in_source(unset)));
        }
        substitute(expression, &self.current);
        expression.rewrite(&mut |it| {
            if let Expression::Index(parts) = it
                && let Some(item) =
                    parts[0].as_items().zip(parts[1].count()).and_then(|(items, at)| items.get(at as usize))
            {
                *it = item.clone();
            }
        });
        Ok(())
    }

    fn assign(&mut self, old: &str, given: Expression) {
        if given.as_items().is_some() {
            self.current.insert(old.into(), given);
        } else {
            let new = self.bind(old, "ssa");
            self.writer.push(assignment(&new, given));
        }
    }

    fn repetition(&mut self, mut looped: Loop, mut condition: Option<Expression>) -> Result<()> {
        let (mut changed, before) = (assigned_in(&[&looped.body]), self.current.clone());
        changed.retain(|it| Some(it) != looped.counter.as_ref());
        looped.carries =
            changed.iter().map(|it| Carry { initial: handed_on(&before, it), name: self.bind(it, "iter") }).collect();
        looped.counter = looped.counter.map(|it| self.bind(&it, "idx"));
        condition.iter_mut().try_for_each(|it| self.read(it))?;
        self.block(&mut looped.body)?;
        let source = self.writer.source.clone();
        looped.body.splice(
            0..0,
            condition.map(|it| statement(StatementKind::Evaluate(value(builtin("cond", [it], []))), &source)),
        );
        let after = std::mem::replace(&mut self.current, before);
        let results = changed.iter().map(|it| (target(&self.bind(it, "rv")), handed_on(&after, it)));
        close(&mut looped.body, results.collect(), &source);
        self.writer.push(StatementKind::For(looped.into()));
        Ok(())
    }

    fn branch(&mut self, condition: Expression, mut then: Block, mut otherwise: Block) -> Result<()> {
        let (changed, before) = (assigned_in(&[&then, &otherwise]), self.current.clone());
        self.block(&mut then)?;
        let first = std::mem::replace(&mut self.current, before);
        self.block(&mut otherwise)?;
        let mut results = [Vec::new(), Vec::new()];
        for old in changed {
            let (values, result) =
                ([handed_on(&first, &old), handed_on(&self.current, &old)], target(&self.bind(&old, "phi")));
            results.iter_mut().zip(values).for_each(|(arm, value)| arm.push((result.clone(), value)));
        }
        [&mut then, &mut otherwise]
            .into_iter()
            .zip(results)
            .for_each(|(arm, results)| close(arm, results, &self.writer.source));
        self.writer.push(StatementKind::If { condition, then, otherwise });
        Ok(())
    }
}

impl Rewrite for Renamer {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        if let StatementKind::While { condition, body } = own.kind {
            let looped = Loop { counter: None, carries: Vec::new(), range: builtin("while_", [], []), body };
            return self.repetition(looped, Some(condition));
        }
        // A valid extent that names something unknown says nothing.
        for target in own.targets_mut() {
            if let Some(Type::Tensor(shaped) | Type::Tile(shaped)) = &mut target.annotation {
                let is_known = |it: &Expression| !it.names().iter().any(|it| self.is_unset(it));
                shaped.view.iter_mut().for_each(|it| it.keywords.retain(|it| is_known(&it.1)));
            }
        }
        own.inputs_mut().into_iter().try_for_each(|it| self.read(it))?;
        match own.kind {
            StatementKind::For(looped) => return self.repetition(*looped, None),
            StatementKind::If { condition, then, otherwise } => return self.branch(condition, then, otherwise),
            StatementKind::Assign { targets, value } if value.as_call().is_none() => {
                match (&targets[..], value.as_items()) {
                    ([only], _) => self.assign(&only.name, value),
                    (_, Some(items)) if items.len() == targets.len() => {
                        targets.iter().zip(items).for_each(|(target, item)| self.assign(&target.name, item.clone()));
                    }
                    _ => return refuse(format!("{} names are given `{value}`", targets.len())),
                }
            }
            StatementKind::Pass => {}
            _ => {
                own.targets_mut().iter_mut().for_each(|it| it.name = self.bind(&it.name, "ssa"));
                self.keep(own)?;
            }
        }
        Ok(())
    }
}
