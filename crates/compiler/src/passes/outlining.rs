//! Makes a function of each scope that runs on a core. It takes what it reads, and returns what is read after it.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{Aliasing, Let, Op};
use tilescope_ir::{
    Block, Call, Direction, Exit, Expr, Function, FunctionKind, Instruction, Kind, Parameter, Placement, Program,
    Scope, ScopeKind, Task, ValueId,
};
use tilescope_model::Platform;

use super::builder::{IrBuilder, Rewrite, ValueMap};
use super::dead_code;
use super::naming::free_name;
use super::returning::derive_directions;
use crate::refusal::Result;

pub(super) fn run(program: &mut Program, platform: Platform) -> Result<()> {
    let Some(mut entry) = program.functions.pop() else { return Ok(()) };
    let aliases = Aliases::of(&entry);
    let overwritten = &aliases.may_be_mutated() - &aliases.written();
    let uses = entry.body.count_uses();
    Outliner { builder: IrBuilder::new(&mut entry, platform), program, uses, overwritten, unnamed: 0 }
        .rewrite_body()?;
    dead_code::remove(&mut entry);
    program.functions.push(entry);
    Ok(())
}

/// Outside a function that two lanes run, the lane is the first.
pub(super) fn fix_lane(block: &mut Block) {
    block.walk_mut(&mut |instruction| {
        if instruction.op().is_some_and(Op::is_lane_query) {
            instruction.kind = Kind::Op(Let { value: Expr::ZERO }.into());
        }
    });
}

struct Outliner<'f> {
    builder: IrBuilder<'f>,
    program: &'f mut Program,
    /// How often the entry uses each value.
    uses: FxHashMap<ValueId, usize>,
    /// Views of what is written by another name. A core's slice keeps the content that it was taken with.
    overwritten: ValueSet,
    unnamed: usize,
}

impl Outliner<'_> {
    fn name_for(&mut self, task: &Task) -> String {
        let entry = &self.builder.function.name;
        let hint = task.name_hint.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let wanted = if hint.is_empty() {
            self.unnamed += 1;
            format!("{entry}_incore_{}", self.unnamed - 1)
        } else if tilescope_syntax::is_identifier(&hint) && hint != *entry {
            hint
        } else {
            format!("{entry}_{hint}")
        };
        free_name(&wanted, self.program.functions.iter())
    }

    /// Scalars and views that need nothing from the core are worked out before the task too, so that none is returned.
    /// They are taken out of `inside`.
    fn hoist(&mut self, body: &Block, inside: &mut ValueSet) {
        for instruction in &body.instructions {
            let Some((op, result)) = instruction.op().zip(instruction.result()) else { continue };
            let is_free = match op.effects(self.builder.function).result {
                Aliasing::View(_) => true,
                Aliasing::Window(_) => !self.overwritten.contains(&result),
                _ => matches!(op, Op::Let(_) | Op::Dim(_)),
            };
            if is_free && !instruction.uses().iter().any(|used| inside.contains(used)) {
                inside.remove(&result);
                self.builder.push(instruction.clone());
            }
        }
    }

    fn outline(&mut self, task: Task, mut body: Block) -> Result<()> {
        fix_lane(&mut body);
        let defined = Vec::from_iter(body.walk().flat_map(Instruction::definitions));
        let mut inside = ValueSet::from_iter(defined.iter().copied());
        let mut arguments = body.free_values();
        arguments.sort_by_key(|argument| self.builder.function.array(*argument).is_none());

        self.hoist(&body, &mut inside);
        let own_uses = body.count_uses();
        let mut results = defined;
        results.retain(|value| inside.contains(value) && self.uses.get(value) > own_uses.get(value));
        (body.exit, body.values) = (Exit::Return, results.iter().copied().map(Expr::Value).collect());

        let mut kernel =
            Function::new(&self.name_for(&task), FunctionKind::InCore, Placement::Core, self.builder.span.clone());
        kernel.attributes.split = task.split;
        let table = Some(&self.builder.function.values[..]);
        let mut builder = IrBuilder::new(&mut kernel, self.builder.platform);
        let mut map = ValueMap::default();
        for argument in &arguments {
            let value = builder.copy_value(table, *argument);
            builder.function.parameters.push(Parameter { value, direction: Direction::In, symbols: Vec::new() });
            map.insert(*argument, value.into());
        }
        kernel.body = builder.copy(table, &body, &mut map)?;
        derive_directions(&mut kernel);

        let call = Call {
            callee: kernel.name.clone(),
            arguments: arguments.into_iter().map(Expr::Value).collect(),
            returned: vec![None; results.len()],
            blocks: task.blocks,
            predicate: task.predicate,
            device: None,
        };
        self.program.functions.push(kernel);
        self.builder.add(Kind::Call(call), results);
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Outliner<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        match instruction.kind {
            Kind::Scope(Scope { kind: ScopeKind::Task(task), body }) => self.outline(task, body),
            _ => self.keep(instruction),
        }
    }
}
