//! What a task will touch, worked out as it is submitted: its kernel without the tiles, and with a note in place of
//! each load and store. Where an offset or a loop depends on data, all of the tensor counts.

use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{Access, Op, Window};
use tilescope_ir::{Block, Expr, Function, Instruction, Kind, Level, LoopKind, TensorLayout, ValueId};

use super::emitter::Emitter;
use super::tasks::access_name;
use super::values::View;
use crate::refusal::Result;

/// The tiles, and all that depends on data.
pub(super) fn from_data(function: &Function) -> ValueSet {
    let mut from_data = ValueSet::default();
    loop {
        let known = from_data.len();
        mark(function, &function.body, &mut from_data);
        if from_data.len() == known {
            return from_data;
        }
    }
}

fn depends_on(from_data: &ValueSet, scalar: &Expr) -> bool {
    scalar.values().iter().any(|value| from_data.contains(value))
}

/// Whether a footprint cannot follow it.
fn needs_data(function: &Function, instruction: &Instruction, from_data: &ValueSet) -> bool {
    match &instruction.kind {
        Kind::Loop(looped) => match &looped.kind {
            LoopKind::While(_) => true,
            LoopKind::Counted(range) => {
                [&range.start, &range.stop, &range.step].iter().any(|bound| depends_on(from_data, bound))
            }
        },
        Kind::Op(op) => {
            let effects = op.effects(function);
            let makes_array = effects.result.viewed().is_none()
                && instruction.results.iter().any(|result| function.array(*result).is_some());
            makes_array
                || effects.is_observable
                || !effects.accesses.is_empty()
                || instruction.results.is_empty()
                || instruction.uses().iter().any(|value| from_data.contains(value))
        }
        _ => instruction.uses().iter().any(|value| from_data.contains(value)),
    }
}

/// The tensor that an operation writes and gives back as it is.
fn written_tensor(function: &Function, instruction: &Instruction) -> Option<ValueId> {
    let effects = function.effects(instruction).filter(|effects| effects.result.viewed().is_none())?;
    effects.result.shared().filter(|tensor| function.ty(*tensor).level() == Some(Level::Tensor))
}

fn mark(function: &Function, block: &Block, from_data: &mut ValueSet) {
    for instruction in &block.instructions {
        if written_tensor(function, instruction).is_some_and(|tensor| !from_data.contains(&tensor)) {
            continue;
        }
        if needs_data(function, instruction, from_data) {
            from_data.extend(instruction.walk().flat_map(Instruction::definitions));
            continue;
        }
        let mut handovers = Vec::new();
        for inner in instruction.blocks() {
            mark(function, inner, from_data);
            handovers.extend(inner.values.iter().enumerate());
        }
        let carries = if let Kind::Loop(looped) = &instruction.kind {
            handovers.extend(looped.initial.iter().enumerate());
            &looped.carries[..]
        } else {
            &[]
        };
        for (position, value) in handovers {
            if depends_on(from_data, value) {
                from_data.extend(instruction.results.get(position).into_iter().chain(carries.get(position)));
            }
        }
    }
}

impl Emitter<'_> {
    /// Gives whether that is all there is to do for the instruction.
    pub(super) fn note_footprint(&mut self, instruction: &Instruction) -> Result<bool> {
        if !needs_data(self.function, instruction, &self.from_data) {
            return Ok(false);
        }
        for inner in instruction.walk() {
            for access in self.function.effects(inner).into_iter().flat_map(|effects| effects.accesses) {
                if self.function.tile(access.value).is_none() {
                    self.touch(inner, &access, instruction.op().is_some())?;
                }
            }
        }
        let tensor = written_tensor(self.function, instruction).and_then(|tensor| self.values.get(&tensor).cloned());
        self.values.extend(instruction.result().zip(tensor));
        Ok(true)
    }

    /// The offset and the extents of an access, unless they depend on data.
    fn touched_window(&self, instruction: &Instruction, access: &Access, tensor: &View) -> Option<[Vec<Expr>; 2]> {
        let Window { offset, mut shape } = access.window.clone()?;
        let layout = self.function.array(access.value)?.layout;
        if offset.len() != tensor.rank()
            || tensor.data_type.bits() < 8
            || matches!(layout, TensorLayout::MxLeft | TensorLayout::MxRight)
        {
            return None;
        }
        // How much of a stored tile is valid may be known only as it runs, but it is no more than the tile.
        if let Some(Op::Store(store)) = instruction.op()
            && shape.contains(&Expr::Unknown)
        {
            shape = self.function.array(store.source)?.with_rank(offset.len()).shape();
        }
        let terms =
            |scalars: &[Expr]| scalars.iter().map(|scalar| self.term(scalar).ok()).collect::<Option<Vec<Expr>>>();
        Some([terms(&offset)?, terms(&shape)?])
    }

    fn touch(&mut self, instruction: &Instruction, access: &Access, is_followed: bool) -> Result<()> {
        let mut touched = Vec::new();
        if let Ok(tensor) = self.view(access.value) {
            touched.push((self.touched_window(instruction, access, &tensor).filter(|_| is_followed), tensor));
        } else {
            let origins = Aliases::of(self.function).origins([access.value]);
            let parameters = self.function.parameters.iter().filter(|parameter| origins.contains(&parameter.value));
            touched.extend(parameters.filter_map(|parameter| Some((None, self.view(parameter.value).ok()?))));
        }
        for (window, tensor) in touched {
            let window = window.unwrap_or_else(|| [vec![Expr::ZERO; tensor.rank()], tensor.shape.clone()]);
            let [offset, extents] =
                window.map(|terms| if terms.is_empty() { "0".into() } else { self.variables.listed(&terms) });
            let (access, tensor) = (access_name(access.changes()), tensor.described(&self.variables));
            self.text.work(format!("ts_touch({access}, &{tensor}, AXES({offset}), AXES({extents}));"));
        }
        Ok(())
    }
}
