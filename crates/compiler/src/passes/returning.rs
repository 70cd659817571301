//! A task has nothing to return a value in. Its caller makes a tensor for each, and the task writes it.

use rustc_hash::FxHashMap;
use tilescope_ir::{Direction, Expression, Function, Parameter, Program, Statement, StatementKind, Type};

use crate::narrowing::Narrowed;
use crate::refusal::{Result, refuse, refuse_at};
use crate::types::{Types, shaped};
use crate::writing::{Rewrite, Writer, builtin, data_type, integer, name, origin, statement, target, value};

/// By the position of the result, and with its type.
type Added = Vec<(usize, Type)>;

pub(super) fn run(program: &mut Program) -> Result<()> {
    let mut added = FxHashMap::default();
    for function in &mut program.functions {
        Caller { writer: Writer::new(function), added: &added }.block(&mut function.body)?;
        if function.kind.is_on_core() {
            added.insert(function.name.clone(), add_parameters(function)?);
            crate::links::derive_directions(function);
        }
    }
    Ok(())
}

fn room_for(result: &Type) -> Result<Type> {
    match (result, result.as_shaped()) {
        (Type::Scalar(own), _) => Ok(shaped(false, vec![integer(1)], *own)),
        (_, Some(own)) if own.extents().is_some() => Ok(shaped(false, own.shape.clone(), own.data_type)),
        _ => refuse("a task can give back only a scalar, or a value whose shape is known when it compiles"),
    }
}

fn add_parameters(function: &mut Function) -> Result<Added> {
    let (types, narrowed, mut added) = (Types::of(function), Narrowed::of(function), Added::new());
    let Some(mut last) = function.body.pop_if(|it| matches!(it.kind, StatementKind::Return(_))) else {
        return Ok(added);
    };
    let source = last.source.clone();
    for (at, result) in last.inputs_mut().into_iter().enumerate() {
        let found = types.of_value(result).map_err(|it| it.at(&source))?;
        if found.as_shaped().is_some() && function.parameters.iter().any(|it| Some(&it.name[..]) == result.as_name()) {
            continue;
        }
        narrowed.require_whole(&result.to_string()).map_err(|it| it.at(&source))?;
        let (own, room) = (format!("ret{at}__out"), room_for(&found).map_err(|it| it.at(&source))?);
        let given = std::mem::replace(result, name(&own));
        let write = match &found {
            Type::Tensor(it) => builtin("tensor.assemble", [name(&own), given, origin(it.shape.len())], []),
            Type::Tile(it) => builtin("tile.store", [given, origin(it.shape.len()), name(&own)], []),
            _ => builtin("tensor.write", [name(&own), origin(1), given], []),
        };
        let write = statement(StatementKind::Evaluate(value(write)), &source);
        if function.kind == tilescope_ir::FunctionKind::Group {
            return refuse_at(&write, "a group can return only its parameters");
        }
        function.body.push(write);
        function.parameters.push(Parameter { name: own, direction: Direction::Out, annotation: Some(room) });
        added.push((at, found));
    }
    function.body.push(last);
    Ok(added)
}

struct Caller<'a> {
    writer: Writer,
    added: &'a FxHashMap<String, Added>,
}

impl Rewrite for Caller<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        let mut scalars = Vec::new();
        for (at, result) in own.call().and_then(|it| self.added.get(it.function()?)).into_iter().flatten() {
            let Type::Tensor(room) = room_for(result)? else { continue };
            let made = builtin("tensor.create", [Expression::List(room.shape)], [("dtype", data_type(room.data_type))]);
            let of = own.targets().get(*at).map_or("ret", |it| &it.name).to_owned();
            let made = self.writer.define(&of, "out", made)?;
            own.call_mut().into_iter().for_each(|it| it.arguments.push(made.clone()));
            if let Some(wanted) = own.targets_mut().get_mut(*at) {
                let written = target(&self.writer.names.fresh(&of, "out"));
                match result {
                    Type::Scalar(_) => scalars.push((std::mem::replace(wanted, written), made)),
                    _ => wanted.annotation = Some(room_for(result)?),
                }
            }
        }
        self.keep(own)?;
        scalars.into_iter().try_for_each(|(target, cell)| {
            self.writer.bind(target, builtin("tensor.read", [cell, origin(1)], []), None).map(drop)
        })
    }
}
