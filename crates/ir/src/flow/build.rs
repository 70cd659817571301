//! Builds the graph of steps from a function.

use tilescope_syntax::Lines;

use super::graph::{Definition, Flow, Node, Step, StepId, Storage, Tile, TileId};
use crate::ops::{Aliasing, Op};
use crate::program::{Block, Exit, Function, If, Instruction, Kind, Loop, LoopKind};
use crate::scalar::{Expr, ValueId};
use crate::types::ArrayType;

impl<'a> Flow<'a> {
    pub fn of(function: &'a Function) -> Flow<'a> {
        let flow = Flow {
            function,
            tiles: Vec::new(),
            steps: Vec::new(),
            definitions: Vec::new(),
            body: Vec::new(),
            roots: Vec::new(),
            tile_ids: vec![None; function.values.len()],
        };
        let mut builder = Builder { flow, open: Vec::new(), loops: Vec::new() };
        let entry = builder.add(one_line(function.heading.last));
        for parameter in &function.parameters {
            if let Some(ty) = builder.buffered(parameter.value) {
                let tile = builder.define(parameter.value, ty, Storage::Own, entry);
                builder.flow.steps[entry].defines.push(tile);
            }
        }
        let body = builder.block(&function.body, &[]);
        builder.flow.body = [Node::Step(entry)].into_iter().chain(body).collect();
        builder.flow
    }
}

/// A loop whose body is being walked.
#[derive(Default)]
struct OpenLoop {
    /// Those that are not tiles are `None`.
    carries: Vec<Option<TileId>>,
    breaks: Vec<StepId>,
    continues: Vec<StepId>,
}

struct Builder<'a> {
    flow: Flow<'a>,
    /// The steps that lead to the next one.
    open: Vec<StepId>,
    loops: Vec<OpenLoop>,
}

fn one_line(line: u32) -> Step<'static> {
    Step { lines: Lines { first: line, last: line }, ..Step::default() }
}

impl<'a> Builder<'a> {
    fn add(&mut self, step: Step<'a>) -> StepId {
        let id = self.flow.steps.len();
        self.flow.steps.push(step);
        for earlier in std::mem::replace(&mut self.open, vec![id]) {
            self.flow.steps[earlier].next.push(id);
        }
        id
    }

    fn tiles_among(&self, values: impl IntoIterator<Item = ValueId>) -> Vec<TileId> {
        values.into_iter().filter_map(|value| self.flow.tile_of(value)).collect()
    }

    fn tile(&self, operand: &Expr) -> Option<TileId> {
        self.flow.tile_of(operand.as_value()?)
    }

    fn add_instruction(&mut self, instruction: &'a Instruction) -> StepId {
        let mut lines = instruction.span.lines;
        if let Some(block) = instruction.blocks().first() {
            let inside = block.instructions.first().map_or(&block.exit_span, |first| &first.span);
            lines = lines.before(inside.lines);
        }
        let mentions = self.tiles_among(instruction.uses());
        self.add(Step { lines, instruction: Some(instruction), mentions, ..Step::default() })
    }

    fn buffered(&self, value: ValueId) -> Option<&'a ArrayType> {
        self.flow.function.array(value).filter(|array| array.is_tile() || array.space.is_some())
    }

    fn add_tile(&mut self, tile: Tile<'a>) -> TileId {
        let id = self.flow.tiles.len();
        self.flow.roots.push(match tile.storage {
            Storage::SameAs(older) | Storage::Within(older) => self.flow.root(older),
            Storage::Own | Storage::Ring => id,
        });
        self.flow.tile_ids[tile.value.index()] = Some(id);
        self.flow.tiles.push(tile);
        id
    }

    fn define(&mut self, value: ValueId, ty: &'a ArrayType, storage: Storage, step: StepId) -> TileId {
        let (name, definition) = (self.flow.function.name_of(value), self.flow.definitions.len());
        let tile = self.add_tile(Tile { value, name, ty, storage, definition });
        self.flow.definitions.push(Definition { tile, ty, step });
        tile
    }

    fn stated(&self, value: ValueId) -> Option<&'a ArrayType> {
        self.buffered(value).filter(|_| self.flow.function.values[value.index()].is_annotated)
    }

    /// A name for `old` that lies in the bytes of `home`.
    fn alias(&mut self, value: ValueId, old: TileId, home: TileId, step: StepId) -> TileId {
        let storage = Storage::SameAs(home);
        match self.stated(value) {
            Some(ty) => self.define(value, ty, storage, step),
            None => {
                self.add_tile(Tile { value, name: self.flow.function.name_of(value), storage, ..self.flow.tiles[old] })
            }
        }
    }

    /// `results` take what it yields.
    fn block(&mut self, block: &'a Block, results: &[ValueId]) -> Vec<Node<'a>> {
        let mut nodes = self.instructions(block);
        nodes.extend(self.exit(block, results, false));
        nodes
    }

    fn instructions(&mut self, block: &'a Block) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        for instruction in &block.instructions {
            match &instruction.kind {
                Kind::Op(_) | Kind::Call(_) => nodes.push(Node::Step(self.operation(instruction))),
                Kind::If(branch) => nodes.push(self.branch(instruction, branch)),
                Kind::Loop(looped) => nodes.push(self.repeat(instruction, looped)),
                Kind::Scope(scope) => nodes.extend(self.instructions(&scope.body)),
            }
        }
        nodes
    }

    fn exit(&mut self, block: &'a Block, results: &[ValueId], ends_trip: bool) -> Vec<Node<'a>> {
        let mentions = self.tiles_among(block.values.iter().filter_map(Expr::as_value));
        let step = Step { lines: block.exit_span.lines, mentions: mentions.clone(), ..Step::default() };
        if block.exit == Exit::Return {
            let id = self.add(Step { reads: mentions, ..step });
            self.open.clear();
            return vec![Node::Return(id)];
        }

        let mut nodes = Vec::new();
        if !block.values.is_empty() {
            let id = self.add(step);
            let is_for_loop = ends_trip || block.exit != Exit::Yield;
            for (position, value) in block.values.iter().enumerate() {
                let Some(old) = self.tile(value) else { continue };
                let carry = self.loops.last().filter(|_| is_for_loop).and_then(|looped| looped.carries[position]);
                let result = results.get(position).filter(|_| block.exit == Exit::Yield);
                let result = result.map(|result| self.hand_on(*result, old, carry.unwrap_or(old), id));
                self.flow.steps[id].passes_on.extend(carry.or(result).map(|new| (new, old)));
            }
            nodes.push(Node::Step(id));
        }
        match (block.exit, self.loops.last_mut()) {
            (Exit::Break, Some(looped)) => {
                looped.breaks.append(&mut self.open);
                nodes.push(Node::Break);
            }
            (Exit::Continue, Some(looped)) => {
                looped.continues.append(&mut self.open);
                nodes.push(Node::Continue);
            }
            _ => {}
        }
        nodes
    }

    fn hand_on(&mut self, result: ValueId, old: TileId, home: TileId, step: StepId) -> TileId {
        let Some(tile) = self.flow.tile_of(result) else { return self.alias(result, old, home, step) };
        // From here on, the result's lifetime counts as that of the later arm's tile.
        self.flow.tiles[tile].definition = match self.stated(result) {
            Some(ty) => {
                self.flow.definitions.push(Definition { tile, ty, step });
                self.flow.definitions.len() - 1
            }
            None => self.flow.tiles[old].definition,
        };
        tile
    }

    fn branch(&mut self, instruction: &'a Instruction, branch: &'a If) -> Node<'a> {
        let test = self.add_instruction(instruction);
        let outcome = branch.condition.number().map(|truth| truth.is_true());
        let mut ends = Vec::new();
        let arms = [(&branch.arms[0], true), (&branch.arms[1], false)].map(|(block, taken_when)| {
            self.open = if outcome == Some(!taken_when) { Vec::new() } else { vec![test] };
            let arm = self.block(block, &instruction.results);
            ends.append(&mut self.open);
            arm
        });
        self.open = ends;
        Node::If { test, condition: &branch.condition, arms }
    }

    fn operation(&mut self, instruction: &'a Instruction) -> StepId {
        let id = self.add_instruction(instruction);
        let mentions = self.flow.steps[id].mentions.clone();
        let effects =
            self.flow.function.effects(instruction).filter(|_| !matches!(instruction.op(), Some(Op::Opaque(_))));
        let Some(effects) = effects else {
            // What has no known meaning may read and change all that it is given.
            (self.flow.steps[id].reads, self.flow.steps[id].updates) = (mentions.clone(), mentions);
            instruction.results.iter().for_each(|result| self.result(*result, Storage::Own, true, id));
            return id;
        };

        let changed = match effects.result {
            Aliasing::InPlace(operand) => self.flow.tile_of(operand),
            Aliasing::Tied(operand) if effects.window.is_some() => self.flow.tile_of(operand),
            _ => None,
        };
        let mut reads = self.tiles_among(effects.read());
        // What is not overwritten lives on in the result.
        if let Some(changed) = changed.filter(|changed| !reads.contains(changed)) {
            reads.insert(0, changed);
        }
        let writes = self.tiles_among(effects.scratch()).into_iter().chain(changed).collect();
        let step = &mut self.flow.steps[id];
        (step.reads, step.writes, step.updates) = (reads, writes, Vec::from_iter(changed));

        let viewed = effects.result.viewed().and_then(|operand| self.flow.tile_of(operand));
        for result in &instruction.results {
            let Some(old) = viewed else {
                let storage = changed.map_or(
                    if effects.result == Aliasing::Ring { Storage::Ring } else { Storage::Own },
                    Storage::SameAs,
                );
                self.result(*result, storage, effects.result != Aliasing::Uninitialised, id);
                continue;
            };
            let new = match (effects.result, self.buffered(*result)) {
                (Aliasing::Window(_), Some(ty)) => self.define(*result, ty, Storage::Within(old), id),
                (_, Some(ty)) if !matches!(instruction.op(), Some(Op::Alias(_))) => {
                    self.define(*result, ty, Storage::SameAs(old), id)
                }
                _ => self.alias(*result, old, old, id),
            };
            self.flow.steps[id].passes_on.push((new, old));
        }
        id
    }

    fn result(&mut self, value: ValueId, storage: Storage, is_written: bool, step: StepId) {
        let Some(ty) = self.buffered(value) else { return };
        let tile = self.define(value, ty, storage, step);
        self.flow.steps[step].defines.push(tile);
        self.flow.steps[step].writes.extend((storage == Storage::Own && is_written).then_some(tile));
    }

    fn repeat(&mut self, instruction: &'a Instruction, header: &'a Loop) -> Node<'a> {
        let trips = if let LoopKind::Counted(range) = &header.kind { range.trips() } else { None };
        let entry = self.add_instruction(instruction);
        let mut carries = Vec::new();
        for (carry, initial) in header.carries.iter().zip(&header.initial) {
            carries.push(self.tile(initial).map(|old| {
                let name = self.flow.function.name_of(*carry);
                let new =
                    self.add_tile(Tile { value: *carry, name, storage: Storage::SameAs(old), ..self.flow.tiles[old] });
                self.flow.steps[entry].passes_on.push((new, old));
                new
            }));
        }
        if trips == Some(0) {
            self.open.clear();
        }

        let lines = instruction.span.lines;
        let start = self.add(one_line(lines.first));
        self.loops.push(OpenLoop { carries, ..OpenLoop::default() });
        let mut body = self.instructions(&header.body);
        body.extend(self.exit(&header.body, &instruction.results, true));
        let OpenLoop { carries, breaks, continues } = self.loops.pop().unwrap_or_default();
        self.open.extend(continues);
        let end = self.add(one_line(lines.last));
        self.flow.steps[end].next.extend(trips.is_none_or(|trips| trips > 1).then_some(start));
        self.open.extend(breaks.into_iter().chain(trips.is_none_or(|trips| trips == 0).then_some(entry)));

        let exit = self.add(one_line(lines.last));
        for (result, carry) in instruction.results.iter().zip(carries) {
            let Some(carry) = carry else { continue };
            let result = self.flow.tile_of(*result).unwrap_or_else(|| self.alias(*result, carry, carry, exit));
            self.flow.steps[exit].passes_on.push((result, carry));
        }
        Node::Loop { entry, header, body, exit }
    }
}
