//! Sorts each kernel onto the cube or the vector unit. One that needs both becomes two functions with the same control
//! flow, a queue for each tile that crosses, and a group that runs them together.
//!
//! Where both touch a tensor that is written, each tells the other when it has, through the same queues.
//! A scalar that one takes from a tile, and that the other needs, goes through them too.

use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{Barrier, CoreKind, Create, EventReceivers, Index, Let, Op, Pop, Push, Read, Split, Write};
use tilescope_ir::{
    Block, Call, DataType, Expr, Function, FunctionKind, Instruction, Kind, Level, Program, Type, ValueId,
};
use tilescope_model::Platform;

use super::builder::{IrBuilder, Rewrite, origin};
use super::dead_code;
use super::naming::free_name;
use super::spaces::Side;
use crate::refusal::Result;

pub(super) fn run(program: &mut Program, platform: Platform) -> Result<()> {
    let mut waiting = std::mem::take(&mut program.functions).into_iter();
    while let Some(mut function) = waiting.next() {
        if function.kind == FunctionKind::InCore {
            keep_only_barriers(&mut function.body);
            let defined = function.body.walk().flat_map(Instruction::definitions);
            let sides = Vec::from_iter(defined.filter_map(|value| side_of(&function, value)));
            let (has_cube, has_vector) = (sides.contains(&Side::Cube), sides.contains(&Side::Vector));
            if has_cube && has_vector && function.lanes() == 1 && !function.has_partner() {
                let mut halves = halves(&function, platform)?;
                for half in &mut halves {
                    half.name = free_name(&half.name, program.functions.iter().chain(waiting.as_slice()));
                }
                make_group(&mut function, &halves);
                program.functions.extend(halves);
            } else {
                function.kind = if has_cube && !has_vector { FunctionKind::Aic } else { FunctionKind::Aiv };
            }
        }
        program.functions.push(function);
    }
    Ok(())
}

/// The two halves keep the order of the text, so they need no events. Whatever waits for other blocks waits for all of
/// each.
fn keep_only_barriers(block: &mut Block) {
    block.instructions.retain_mut(|instruction| {
        instruction.blocks_mut().iter_mut().for_each(keep_only_barriers);
        match instruction.op() {
            Some(Op::SetEvent(event)) if event.ffts_mode != EventReceivers::SameKind => return false,
            Some(Op::WaitEvent(_)) => return false,
            Some(Op::SetEvent(_) | Op::Barrier(_)) => {
                instruction.kind = Kind::Op(Barrier { core_type: CoreKind::Both }.into())
            }
            _ => {}
        }
        true
    });
}

fn side_of(function: &Function, tile: ValueId) -> Option<Side> {
    function.tile(tile)?.space.map(Side::of)
}

/// The tensors whose elements an instruction reads or writes.
pub(super) fn accessed_tensors(function: &Function, instruction: &Instruction) -> Vec<ValueId> {
    let accesses = function.effects(instruction).into_iter().flat_map(|effects| effects.accesses);
    accesses.map(|access| access.value).filter(|value| function.ty(*value).level() == Some(Level::Tensor)).collect()
}

/// Whether this side carries out an operation that crosses nothing. Both work out the scalars.
fn is_done_by(function: &Function, instruction: &Instruction, side: Side) -> bool {
    let own = instruction.results.iter().copied().chain(instruction.uses()).find_map(|value| side_of(function, value));
    let writes = || function.effects(instruction).is_some_and(|effects| effects.written().next().is_some());
    own.or_else(|| writes().then_some(Side::Vector)).is_none_or(|own| own == side)
}

/// The tensors that are written, and that both sides touch.
fn contested(function: &Function) -> ValueSet {
    let aliases = Aliases::of(function);
    let [by_cube, by_vector] = [Side::Cube, Side::Vector].map(|side| {
        let own = function.body.walk().filter(|instruction| is_done_by(function, instruction, side));
        aliases.origins(own.flat_map(|instruction| accessed_tensors(function, instruction)))
    });
    // The vector side tells other ranks that the data is there, so it must know when the cube has written it.
    let notifies = function.body.ops().any(|op| matches!(op, Op::Notify(_)));
    let is_shared = |tensor: &ValueId| by_cube.contains(tensor) && (notifies || by_vector.contains(tensor));
    let by_both = aliases.written().into_iter().filter(is_shared);
    aliases.derived(by_both.chain(function.attributes.overlapping.iter().copied()))
}

fn halves(whole: &Function, platform: Platform) -> Result<[Function; 2]> {
    // Sending a scalar keeps the code that leads to it, which may need further ones.
    let mut sent = ValueSet::default();
    loop {
        let halves = [half(whole, Side::Cube, &sent, platform)?, half(whole, Side::Vector, &sent, platform)?];
        let known = sent.len();
        sent.extend(halves.iter().flat_map(undefined_values));
        if sent.len() == known {
            return Ok(halves);
        }
    }
}

fn half(whole: &Function, side: Side, sent: &ValueSet, platform: Platform) -> Result<Function> {
    let (kind, suffix) = if side == Side::Cube { (FunctionKind::Aic, "aic") } else { (FunctionKind::Aiv, "aiv") };
    let mut half = Function { name: format!("{}_{suffix}", whole.name), kind, ..whole.clone() };
    Half { builder: IrBuilder::new(&mut half, platform), side, contested: contested(whole), sent }.rewrite_body()?;
    dead_code::remove(&mut half);
    Ok(half)
}

fn undefined_values(half: &Function) -> impl Iterator<Item = ValueId> {
    half.body.free_values().into_iter().filter(|&value| half.parameter_position(value).is_none())
}

fn make_group(function: &mut Function, halves: &[Function; 2]) {
    let arguments = Vec::from_iter(function.parameters.iter().map(|parameter| Expr::Value(parameter.value)));
    function.kind = FunctionKind::Group;
    function.body.instructions.clear();
    for half in halves {
        let call = Call { callee: half.name.clone(), arguments: arguments.clone(), ..Call::default() };
        function.body.instructions.push(Instruction::new(Kind::Call(call), Vec::new(), function.span.clone()));
    }
}

struct Half<'f> {
    builder: IrBuilder<'f>,
    side: Side,
    contested: ValueSet,
    /// The scalars that one side has, and the other needs.
    sent: &'f ValueSet,
}

impl Half<'_> {
    fn push(&mut self, input: ValueId) {
        self.builder.perform(Push {
            is_to_cube: self.side == Side::Vector,
            input,
            split: Split(None),
            lane_stride: None,
            id: None,
        });
    }

    fn pop(&self, shape: Vec<Expr>, data_type: DataType) -> Pop {
        Pop {
            is_to_cube: self.side == Side::Cube,
            shape: Some(shape),
            dtype: Some(data_type),
            split: Split(None),
            lane_stride: None,
            id: None,
        }
    }

    /// The side that has the scalar sends it to the other, as the first element of a tile.
    fn send(&mut self, scalar: ValueId, has_it: bool) -> Result<()> {
        let Type::Scalar(own_type) = *self.builder.function.ty(scalar) else { return Ok(()) };
        let data_type = if own_type.is_float() { DataType::Fp32 } else { DataType::Int64 };
        let (shape, door) = (vec![Expr::ONE, Expr::Integer(8)], Some(self.side.door()));
        let (name, offset) = (self.builder.name_after(scalar, "sent"), Index(origin(2)));
        if has_it {
            let blank = Create { target_memory: door, ..Create::like(Level::Tile, data_type, shape) };
            let input = self.builder.define(name, blank)?;
            self.builder.perform(Write { input, offset, value: Expr::from(scalar).cast(data_type) });
            self.push(input);
            return Ok(());
        }
        let input = self.builder.define(&name, self.pop(shape, data_type))?;
        self.builder.array_mut(input).into_iter().for_each(|tile| tile.space = door);
        let value = Expr::from(self.builder.define(name, Read { input, offset })?).cast(own_type);
        self.builder.add(Kind::Op(Let { value }.into()), vec![scalar]);
        Ok(())
    }

    /// A tile whose content does not matter goes from each side that has touched the tensor to the other.
    fn signal(&mut self, access: &Instruction) -> Result<()> {
        let (shape, door) = (vec![Expr::Integer(16); 2], Some(self.side.door()));
        let other = if self.side == Side::Cube { Side::Vector } else { Side::Cube };
        if is_done_by(self.builder.function, access, self.side) {
            let blank = Create { target_memory: door, ..Create::like(Level::Tile, DataType::Int8, shape.clone()) };
            let signal = self.builder.define("signal__tile", blank)?;
            self.push(signal);
        }
        if is_done_by(self.builder.function, access, other) {
            let signal = self.builder.define("signal__tile", self.pop(shape, DataType::Int8))?;
            self.builder.array_mut(signal).into_iter().for_each(|tile| tile.space = door);
        }
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Half<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        let function = &*self.builder.function;
        let is_own = |value: ValueId| side_of(function, value).is_none_or(|side| side == self.side);
        if instruction.op().is_none() {
            dead_code::retain_handed_on(&mut instruction, is_own);
            return self.keep(instruction);
        }
        if let (Some(Op::Move(moved)), Some(arrived)) = (instruction.op(), instruction.result())
            && is_own(moved.input) != is_own(arrived)
        {
            if is_own(moved.input) {
                let mut input = moved.input;
                if moved.transpose {
                    input = self
                        .builder
                        .define(self.builder.name_after(input, "turned"), tilescope_ir::ops::TransposeView { input })?;
                }
                self.push(input);
            } else {
                let tile = self.builder.array(arrived)?;
                instruction.kind = Kind::Op(self.pop(tile.shape(), tile.data_type).into());
                self.builder.push(instruction);
            }
            return Ok(());
        }
        let is_contested =
            accessed_tensors(function, &instruction).iter().any(|tensor| self.contested.contains(tensor));
        let is_done_here = is_done_by(function, &instruction, self.side);
        if is_done_here {
            self.builder.push(instruction.clone());
        }
        for scalar in instruction.results.iter().filter(|result| self.sent.contains(result)) {
            self.send(*scalar, is_done_here)?;
        }
        if is_contested { self.signal(&instruction) } else { Ok(()) }
    }
}
