//! A task has nothing to return a value in. Its caller makes a tensor for each, and the task writes it.
//! Where only the task knows how much of a value is valid, it writes those extents to a further tensor.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::Aliases;
use tilescope_ir::ops::{Assemble, Atomic, Create, Index, Read, Slice, Store, Write};
use tilescope_ir::{
    ArrayType, Call, DataType, Direction, Expr, Function, FunctionKind, Instruction, Kind, Level, Parameter, Program,
    Type, ValueId,
};
use tilescope_model::Platform;
use tilescope_syntax::names;

use super::builder::{IrBuilder, Rewrite, origin};
use crate::refusal::{Result, refuse};

/// Where a caller finds one result of a task.
enum Outlet {
    /// It is the argument at this position.
    Argument(usize),
    /// It has this type, and is written to new last arguments.
    Added(ArrayType),
}

/// The tensor that takes a value of this type.
fn room_for(value: &ArrayType) -> ArrayType {
    ArrayType::whole(Level::Tensor, value.data_type, value.shape())
}

/// The tensor that takes its valid extents, unless they are constants.
fn room_for_extents(value: &ArrayType) -> Option<ArrayType> {
    let room = || ArrayType::whole(Level::Tensor, DataType::Int64, [Expr::of_count(value.rank())]);
    value.known_valid_shape().is_none().then(room)
}

pub(super) fn run(program: &mut Program, platform: Platform) -> Result<()> {
    let mut outlets = FxHashMap::default();
    for function in &mut program.functions {
        Caller { builder: IrBuilder::new(function, platform), outlets: &outlets }.rewrite_body()?;
        if function.kind.is_on_core() {
            let span = function.body.exit_span.clone();
            outlets
                .insert(function.name.clone(), add_outlets(function, platform).map_err(|refusal| refusal.at(&span))?);
            derive_directions(function);
        }
    }
    Ok(())
}

/// Makes an output of each input that the function writes.
pub(super) fn derive_directions(function: &mut Function) {
    let aliases = Aliases::of(function);
    let effects = function.body.walk().filter_map(|instruction| function.effects(instruction));
    let read = aliases.origins(effects.flat_map(|effects| Vec::from_iter(effects.read())));
    let written = aliases.written();
    for parameter in &mut function.parameters {
        if parameter.direction == Direction::In && written.contains(&parameter.value) {
            parameter.direction = if read.contains(&parameter.value) { Direction::InOut } else { Direction::Out };
        }
    }
}

fn add_output(function: &mut Function, name: String, ty: ArrayType) -> ValueId {
    let value = function.add_value(name, ty.into());
    function.parameters.push(Parameter { value, direction: Direction::Out, symbols: Vec::new() });
    value
}

fn add_outlets(function: &mut Function, platform: Platform) -> Result<Vec<Outlet>> {
    let returned = std::mem::take(&mut function.body.values);
    let span = function.body.exit_span.clone();
    let mut builder = IrBuilder::new(function, platform);
    builder.span = span;
    let outer = builder.enter();
    let mut outlets = Vec::new();
    for (position, value) in returned.into_iter().enumerate() {
        let function = &mut *builder.function;
        let array = value.as_value().filter(|array| function.array(*array).is_some());
        if let Some(argument) = array.and_then(|array| function.parameter_position(array)) {
            outlets.push(Outlet::Argument(argument));
            continue;
        }
        if function.kind == FunctionKind::Group {
            return refuse("a group can return only its parameters");
        }
        let ty = match function.expr_type(&value) {
            Type::Scalar(data_type) => ArrayType::whole(Level::Tensor, data_type, [Expr::ONE]),
            Type::Array(own) if own.known_shape().is_some() => own,
            _ => return refuse("a task can give back only a scalar, or a value whose shape is known when it compiles"),
        };
        let name = names::of_returned(position);
        let target = add_output(function, format!("{name}__out"), room_for(&ty));
        let extents = room_for_extents(&ty).map(|room| add_output(function, format!("{name}__valid"), room));
        let (offset, atomic) = (origin(ty.rank()), Atomic(false));
        match array {
            Some(source) if function.tile(source).is_some() => {
                builder.perform(Store { source, offset, target, shape: None, atomic })
            }
            Some(source) => builder.perform(Assemble { target, source, offset, atomic }),
            None => builder.perform(Write { input: target, offset: Index(offset), value }),
        }
        if let Some((input, array)) = extents.zip(array) {
            for (axis, value) in (0..).zip(builder.ask_extents(array, true)?) {
                builder.perform(Write { input, offset: Index(vec![Expr::Integer(axis)]), value });
            }
        }
        outlets.push(Outlet::Added(ty));
    }
    let writes = builder.leave(outer, Vec::new()).instructions;
    function.body.instructions.extend(writes);
    Ok(outlets)
}

struct Caller<'f> {
    builder: IrBuilder<'f>,
    outlets: &'f FxHashMap<String, Vec<Outlet>>,
}

impl Caller<'_> {
    /// Makes a tensor, and gives it to the call.
    fn add_argument(&mut self, call: &mut Call, name: String, room: ArrayType) -> Result<ValueId> {
        let made = self.builder.define(name, Create::like(Level::Tensor, room.data_type, room.shape()))?;
        call.arguments.push(made.into());
        Ok(made)
    }

    /// Defines a result of the type `ty`, after the task has written it to `room`.
    fn fetch(&mut self, result: ValueId, ty: &ArrayType, room: ValueId, extents: Option<ValueId>) -> Result<()> {
        if self.builder.function.array(result).is_none() {
            self.builder.add(Kind::Op(Read { input: room, offset: Index(origin(1)) }.into()), vec![result]);
            return Ok(());
        }
        let mut holder = room;
        if ty.has_partial_valid_shape() {
            let mut valid = ty.valid_shape();
            for (axis, extent) in (0..).zip(&mut valid) {
                if let Some(input) = extents.filter(|_| *extent == Expr::Unknown) {
                    let read = Read { input, offset: Index(vec![Expr::Integer(axis)]) };
                    *extent = self.builder.define(self.builder.name_after(result, "dim"), read)?.into();
                }
            }
            let part = Slice { valid_shape: Some(valid), ..Slice::new(room, ty.shape(), origin(ty.rank())) };
            holder = self.builder.define(self.builder.name_after(result, "part"), part)?;
        }
        self.builder.replace(&[result], [holder.into()]);
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Caller<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        let Kind::Call(call) = &mut instruction.kind else { return self.keep(instruction) };
        let results = std::mem::take(&mut instruction.results);
        call.returned.clear();
        let mut written = Vec::new();
        for (position, outlet) in self.outlets.get(&call.callee).into_iter().flatten().enumerate() {
            let result = results.get(position).copied();
            match outlet {
                Outlet::Argument(argument) => {
                    self.builder.replace(result.as_slice(), [call.arguments[*argument].clone()])
                }
                Outlet::Added(ty) => {
                    let [name, of_extents] = ["out", "valid"].map(|role| {
                        result.map_or(format!("ret__{role}"), |result| self.builder.name_after(result, role))
                    });
                    let room = self.add_argument(call, name, room_for(ty))?;
                    let extents =
                        room_for_extents(ty).map(|room| self.add_argument(call, of_extents, room)).transpose()?;
                    written.extend(result.map(|result| (result, ty, room, extents)));
                }
            }
        }
        self.builder.push(instruction);
        written.into_iter().try_for_each(|(result, ty, room, extents)| self.fetch(result, ty, room, extents))
    }
}
