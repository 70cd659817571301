use rustc_hash::FxHashMap;

use super::{Definition, Flow, Node, Step, StepId, Storage, Value, ValueId};
use crate::operations::Family;
use crate::{Block, Carry, Expression, Function, Lines, Loop, Shaped, Statement, StatementKind, Target, Type};

pub(super) fn flow(function: &Function) -> Flow<'_> {
    let mut builder = Builder::default();
    let heading_end = function.body.first().map_or(function.lines.last, |first| first.lines.first.saturating_sub(1));
    let entry = builder.add(Step { lines: Lines { first: heading_end, last: heading_end }, ..Step::default() });
    for parameter in &function.parameters {
        if let Some(tile) = parameter.annotation.as_ref().and_then(Type::as_buffered) {
            let value = builder.annotated(&parameter.name, tile, Storage::Own, entry);
            builder.flow.steps[entry].defines.push(value);
        }
    }
    builder.flow.body = vec![Node::Step(entry)];
    let body = builder.block(&function.body);
    builder.flow.body.extend(body);
    builder.flow
}

/// A loop or an `if` whose body is being walked.
#[derive(Default)]
struct Enclosing {
    /// For a loop, its carries; those that are not tiles are `None`.
    carries: Option<Vec<Option<ValueId>>>,
    /// By their position in the yield.
    results: FxHashMap<usize, ValueId>,
    breaks: Vec<StepId>,
    continues: Vec<StepId>,
}

#[derive(Default)]
struct Builder<'a> {
    flow: Flow<'a>,
    tiles: FxHashMap<&'a str, ValueId>,
    /// The steps that lead to the next one.
    open: Vec<StepId>,
    enclosing: Vec<Enclosing>,
}

fn one_line(line: u32) -> Step<'static> {
    Step { lines: Lines { first: line, last: line }, ..Step::default() }
}

impl<'a> Builder<'a> {
    fn add(&mut self, step: Step<'a>) -> StepId {
        let id = self.flow.steps.len();
        self.flow.steps.push(step);
        std::mem::replace(&mut self.open, vec![id]).into_iter().for_each(|from| self.flow.steps[from].next.push(id));
        id
    }

    fn add_statement(&mut self, statement: &'a Statement, named: impl IntoIterator<Item = &'a Expression>) -> StepId {
        let first_inside = statement.blocks().first().and_then(|block| block.first()).map(|it| it.lines.first);
        let last =
            first_inside.map_or(statement.lines.last, |inside| inside.saturating_sub(1).max(statement.lines.first));
        let mentions = named.into_iter().flat_map(|it| self.named_in(it)).collect();
        self.add(Step {
            lines: Lines { last, ..statement.lines },
            statement: Some(statement),
            mentions,
            ..Step::default()
        })
    }

    fn add_reader(&mut self, statement: &'a Statement, read: impl IntoIterator<Item = &'a Expression>) -> StepId {
        let id = self.add_statement(statement, read);
        self.flow.steps[id].reads = self.flow.steps[id].mentions.clone();
        id
    }

    fn named_in(&self, expression: &Expression) -> Vec<ValueId> {
        expression.names().into_iter().filter_map(|name| self.tiles.get(name).copied()).collect()
    }

    fn tile(&self, expression: &Expression) -> Option<ValueId> {
        self.tiles.get(expression.as_name()?).copied()
    }

    fn value(&mut self, value: Value<'a>) -> ValueId {
        let id = self.flow.values.len();
        let root = match value.storage {
            Storage::SameAs(older) | Storage::Within(older) => self.flow.root(older),
            Storage::Own | Storage::Ring => id,
        };
        self.tiles.insert(value.name, id);
        self.flow.values.push(value);
        self.flow.roots.push(root);
        id
    }

    fn annotated(&mut self, name: &'a str, tile: &'a Shaped, storage: Storage, step: StepId) -> ValueId {
        let value = self.value(Value { name, tile, storage, definition: self.flow.definitions.len() });
        self.flow.definitions.push(Definition { value, tile, step });
        value
    }

    /// A name for `old` that lies in the bytes of `home`.
    fn alias(&mut self, target: &'a Target, old: ValueId, home: ValueId, step: StepId) -> ValueId {
        let storage = Storage::SameAs(home);
        match target.annotation.as_ref().and_then(Type::as_buffered) {
            Some(tile) => self.annotated(&target.name, tile, storage, step),
            None => self.value(Value { name: &target.name, storage, ..self.flow.values[old] }),
        }
    }

    fn block(&mut self, block: &'a Block) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        for statement in block {
            match &statement.kind {
                StatementKind::Assign { targets, value } => {
                    nodes.push(Node::Step(self.assignment(statement, targets, value)))
                }
                StatementKind::Evaluate(value) => nodes.push(Node::Step(self.assignment(statement, &[], value))),
                StatementKind::Yield { targets, values } => {
                    nodes.push(Node::Step(self.yielding(statement, targets, values)))
                }
                StatementKind::Return(values) => {
                    nodes.push(Node::Return(self.add_reader(statement, values)));
                    self.open.clear();
                }
                StatementKind::For(looped) => nodes.push(self.repeat(statement, Some(looped), &looped.body)),
                StatementKind::While { body, .. } => nodes.push(self.repeat(statement, None, body)),
                StatementKind::If { condition, then, otherwise } => {
                    nodes.push(self.branch(statement, condition, [then, otherwise]))
                }
                StatementKind::With { body, .. } => nodes.extend(self.block(body)),
                StatementKind::Break | StatementKind::Continue => nodes.extend(self.jump(statement)),
                StatementKind::Pass | StatementKind::Unparsed(_) => {}
            }
        }
        nodes
    }

    fn branch(&mut self, statement: &'a Statement, condition: &'a Expression, blocks: [&'a Block; 2]) -> Node<'a> {
        let test = self.add_reader(statement, [condition]);
        let outcome = condition.constant().map(|value| value != 0);
        self.enclosing.push(Enclosing::default());
        let mut ends = Vec::new();
        let arms = [(blocks[0], true), (blocks[1], false)].map(|(block, taken_when)| {
            self.open = if outcome == Some(!taken_when) { Vec::new() } else { vec![test] };
            let arm = self.block(block);
            ends.append(&mut self.open);
            arm
        });
        self.enclosing.pop();
        self.open = ends;
        Node::If { test, condition, arms }
    }

    /// Outside a loop it means nothing.
    fn jump(&mut self, statement: &Statement) -> Option<Node<'a>> {
        let looped = self.enclosing.iter_mut().rfind(|enclosing| enclosing.carries.is_some())?;
        if statement.kind == StatementKind::Break {
            looped.breaks.append(&mut self.open);
            Some(Node::Break)
        } else {
            looped.continues.append(&mut self.open);
            Some(Node::Continue)
        }
    }

    fn assignment(&mut self, statement: &'a Statement, targets: &'a [Target], value: &'a Expression) -> StepId {
        let id = self.add_reader(statement, [value]);
        let call = value.as_call();
        let (family, scratch) = call.and_then(|it| it.operation()).map(|it| (it.family, it.scratch)).unzip();
        let operand = |at: usize| self.tile(call?.arguments.get(at)?);
        let (first, scratch, copied) = (operand(0), scratch.flatten().and_then(operand), self.tile(value));
        let step = &mut self.flow.steps[id];
        if let Some(at) = step.reads.iter().rposition(|&read| Some(read) == scratch) {
            step.writes.push(step.reads.remove(at));
        }
        let storage = match (copied, family, first) {
            (Some(old), ..) | (_, Some(Family::View | Family::Update), Some(old)) => Storage::SameAs(old),
            (_, Some(Family::Window), Some(old)) => Storage::Within(old),
            (_, Some(Family::Pop), _) => Storage::Ring,
            _ => Storage::Own,
        };
        let passed_on = match storage {
            Storage::SameAs(old) | Storage::Within(old) if family != Some(Family::Update) => Some(old),
            _ => None,
        };
        match family {
            _ if passed_on.is_some() => step.reads.clear(),
            Some(Family::Bookkeeping) => step.reads.clear(),
            Some(Family::Update) => {
                step.updates.extend(first);
                step.writes.extend(first);
            }
            None => step.updates = step.reads.clone(),
            _ => {}
        }
        for target in targets {
            let new = match (target.annotation.as_ref().and_then(Type::as_buffered), passed_on) {
                (Some(tile), _) => self.annotated(&target.name, tile, storage, id),
                (None, Some(old)) => self.alias(target, old, old, id),
                (None, None) => {
                    self.tiles.remove(&target.name[..]);
                    continue;
                }
            };
            let step = &mut self.flow.steps[id];
            match passed_on {
                Some(old) => step.passes_on.push((new, old)),
                None => step.defines.push(new),
            }
            step.writes.extend((storage == Storage::Own && family != Some(Family::Create)).then_some(new));
        }
        id
    }

    fn yielding(&mut self, statement: &'a Statement, targets: &'a [Target], values: &'a [Expression]) -> StepId {
        let id = self.add_statement(statement, values);
        let yielded: Vec<_> = values.iter().map(|value| self.tile(value)).collect();
        let Some(mut enclosing) = self.enclosing.pop() else { return id };
        for (at, old) in yielded.into_iter().enumerate().filter_map(|(at, old)| Some((at, old?))) {
            let carry = enclosing.carries.as_ref().and_then(|carries| *carries.get(at)?);
            let result = match (enclosing.results.get(&at), targets.get(at)) {
                (Some(&result), Some(target)) => {
                    // From here on, the result's lifetime counts as that of the later branch's tile.
                    let tile = target.annotation.as_ref().and_then(Type::as_buffered);
                    self.flow.definitions.extend(tile.map(|tile| Definition { value: result, tile, step: id }));
                    self.flow.values[result].definition =
                        tile.map_or(self.flow.values[old].definition, |_| self.flow.definitions.len() - 1);
                    Some(result)
                }
                (_, target) => target.map(|target| self.alias(target, old, carry.unwrap_or(old), id)),
            };
            enclosing.results.extend(result.map(|result| (at, result)));
            self.flow.steps[id].passes_on.extend(carry.or(result).map(|new| (new, old)));
        }
        self.enclosing.push(enclosing);
        id
    }

    fn repeat(&mut self, statement: &'a Statement, header: Option<&'a Loop>, body: &'a Block) -> Node<'a> {
        let carries = header.map_or(&[][..], |header| &header.carries);
        let trips = header.and_then(Loop::trips);
        let entry = self.add_statement(statement, carries.iter().map(|carry| &carry.initial));
        let initial: Vec<_> = carries.iter().map(|carry| self.tile(&carry.initial)).collect();
        let carry = |(carry, old): (&'a Carry, Option<ValueId>)| {
            let new = self.value(Value { name: &carry.name, storage: Storage::SameAs(old?), ..self.flow.values[old?] });
            self.flow.steps[entry].passes_on.push((new, old?));
            Some(new)
        };
        let carries: Vec<_> = carries.iter().zip(initial).map(carry).collect();
        if trips == Some(0) {
            self.open.clear();
        }
        let start = self.add(one_line(statement.lines.first));
        self.enclosing.push(Enclosing { carries: Some(carries.clone()), ..Enclosing::default() });
        let body = self.block(body);
        let Enclosing { results, breaks, continues, .. } = self.enclosing.pop().unwrap_or_default();
        self.open.extend(continues);
        let end = self.add(one_line(statement.lines.last));
        self.flow.steps[end].next.extend(trips.is_none_or(|trips| trips > 1).then_some(start));
        self.open.extend(breaks.into_iter().chain(trips.is_none_or(|trips| trips == 0).then_some(entry)));
        let passes_on =
            carries.iter().enumerate().filter_map(|(at, &carry)| Some((*results.get(&at)?, carry?))).collect();
        let exit = self.add(Step { passes_on, ..one_line(statement.lines.last) });
        Node::Loop { entry, header, body, exit }
    }
}
