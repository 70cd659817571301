//! A task has nothing to return a value in. Its caller makes a tensor for each, and the task writes it.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::Aliases;
use tilescope_ir::ops::{Assemble, Atomic, Create, Index, Read, Store, Write};
use tilescope_ir::{
    ArrayType, Direction, Expr, Function, FunctionKind, Instruction, Kind, Level, Parameter, Program, Type, ValueId,
};
use tilescope_model::Platform;
use tilescope_syntax::names::in_source;

use super::builder::{IrBuilder, Rewrite, origin};
use crate::refusal::{Result, refuse};

/// Where a caller finds one result of a task.
enum Outlet {
    /// It is the argument at this position.
    Argument(usize),
    /// It is written to a new last argument, of this type.
    Added(ArrayType),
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

/// A tensor that a task writes keeps no mark of its valid part.
pub(super) fn require_whole(function: &Function, value: ValueId) -> Result<()> {
    if !function.array(value).is_some_and(ArrayType::has_partial_valid_shape) {
        return Ok(());
    }
    let name = in_source(function.name_of(value));
    let remedy = "use it within the task, or fill the rest with `pl.fillpad`";
    refuse(format!("`{name}` may be valid only in part, which it would forget outside its task; {remedy}"))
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
        array.map_or(Ok(()), |array| require_whole(function, array))?;
        let room = match function.expr_type(&value) {
            Type::Scalar(data_type) => ArrayType::whole(Level::Tensor, data_type, [Expr::ONE]),
            Type::Array(own) if own.known_shape().is_some() => {
                ArrayType::whole(Level::Tensor, own.data_type, own.shape())
            }
            _ => return refuse("a task can give back only a scalar, or a value whose shape is known when it compiles"),
        };
        let target = function.add_value(format!("ret{position}__out"), room.clone().into());
        function.parameters.push(Parameter { value: target, direction: Direction::Out, symbols: Vec::new() });
        let (offset, atomic) = (origin(room.rank()), Atomic(false));
        match array {
            Some(source) if function.tile(source).is_some() => {
                builder.perform(Store { source, offset, target, shape: None, atomic })
            }
            Some(source) => builder.perform(Assemble { target, source, offset, atomic }),
            None => builder.perform(Write { input: target, offset: Index(offset), value }),
        }
        outlets.push(Outlet::Added(room));
    }
    let writes = builder.leave(outer, Vec::new()).instructions;
    function.body.instructions.extend(writes);
    Ok(outlets)
}

struct Caller<'f> {
    builder: IrBuilder<'f>,
    outlets: &'f FxHashMap<String, Vec<Outlet>>,
}

impl<'f> Rewrite<'f> for Caller<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        let Kind::Call(call) = &mut instruction.kind else { return self.keep(instruction) };
        let results = std::mem::take(&mut instruction.results);
        call.returned.clear();
        let mut cells = Vec::new();
        for (position, outlet) in self.outlets.get(&call.callee).into_iter().flatten().enumerate() {
            let result = results.get(position).copied();
            let holder = match outlet {
                Outlet::Argument(argument) => call.arguments[*argument].clone(),
                Outlet::Added(room) => {
                    let name = result.map_or("ret__out".into(), |result| self.builder.name_after(result, "out"));
                    let made = self.builder.define(name, Create::like(Level::Tensor, room.data_type, room.shape()))?;
                    call.arguments.push(made.into());
                    made.into()
                }
            };
            match result.zip(holder.as_value()) {
                Some((result, cell)) if self.builder.function.array(result).is_none() => cells.push((result, cell)),
                _ => self.builder.replace(result.as_slice(), [holder]),
            }
        }
        self.builder.push(instruction);
        for (result, input) in cells {
            self.builder.add(Kind::Op(Read { input, offset: Index(origin(1)) }.into()), vec![result]);
        }
        Ok(())
    }
}
