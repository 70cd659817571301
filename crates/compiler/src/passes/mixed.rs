//! Sorts each kernel onto the cube or the vector unit. One that needs both becomes two functions with the same control
//! flow, a queue for each tile that crosses, and a group that runs them together.
//!
//! Where both touch a tensor that is written, each tells the other when it has, through the same queues.

use tilescope_ir::operations::Meaning;
use tilescope_ir::{
    Call, Callee, DataType, Expression, Function, FunctionKind, Program, Statement, StatementKind, Target, Type,
};
use tilescope_model::Space;

use super::spaces::is_on_cube;
use crate::links::{NameSet, aliases, changed, origins, overlapping, written};
use crate::refusal::{Result, refuse_at};
use crate::types::{Types, shaped};
use crate::writing::{Rewrite, Writer, builtin, close, data_type, integer, memory, name, statement, value};

pub(super) fn run(program: &mut Program) -> Result<()> {
    let mut waiting = std::mem::take(&mut program.functions).into_iter();
    while let Some(mut function) = waiting.next() {
        let (types, is_open) = (Types::of(&function), function.kind == FunctionKind::InCore);
        let sides =
            Vec::from_iter(function.statements().flat_map(Statement::names_bound).filter_map(|it| side_of(&types, it)));
        if is_open
            && sides.contains(&true)
            && sides.contains(&false)
            && function.lanes() == 1
            && !function.uses_queues()
        {
            let taken = || program.functions.iter().chain(waiting.as_slice());
            let names =
                ["aic", "aiv"].map(|it| super::outlining::free_name(&format!("{}_{it}", function.name), taken()));
            let halves = [half(&function, &names[0], true)?, half(&function, &names[1], false)?];
            function = group(function, &names);
            program.functions.extend(halves);
        } else if is_open {
            function.kind =
                if sides.contains(&true) && !sides.contains(&false) { FunctionKind::Aic } else { FunctionKind::Aiv };
        }
        program.functions.push(function);
    }
    Ok(())
}

/// Whether a tile is the cube's.
fn side_of(types: &Types, name: &str) -> Option<bool> {
    Some(is_on_cube(types.get(name)?.as_tile()?.space?))
}

/// The tensor whose elements a statement reads or writes.
pub(crate) fn accessed<'s>(types: &Types, statement: &'s Statement) -> Option<&'s str> {
    let call = statement.call()?;
    let read = call.operand_name("input").filter(|_| matches!(call.meaning(), Some(Meaning::Load | Meaning::Read)));
    written(call).or(read).filter(|it| matches!(types.get(it), Some(Type::Tensor(_))))
}

/// Whether the cube or, with `false`, the vector unit carries out a statement that crosses nothing.
fn is_done_by(types: &Types, statement: &Statement, is_cube: bool) -> bool {
    let side = statement.names_bound().into_iter().chain(statement.names_read()).find_map(|it| side_of(types, it));
    let is_for_vector = matches!(statement.kind, StatementKind::Return(_))
        || statement.call().and_then(Call::meaning) == Some(Meaning::Write);
    side.or(is_for_vector.then_some(false)).is_none_or(|it| it == is_cube)
}

/// The tensors that are written, and that both sides touch.
fn contested(function: &Function, types: &Types) -> NameSet {
    let touched = |is_cube| {
        origins(
            function,
            function.statements().filter(|it| is_done_by(types, it, is_cube)).filter_map(|it| accessed(types, it)),
        )
    };
    let (changed, cube, vector) = (changed(function), touched(true), touched(false));
    let by_both = changed.iter().filter(|it| cube.contains(*it) && vector.contains(*it));
    aliases(function, by_both.map(String::as_str).chain(overlapping(function)))
}

fn half(whole: &Function, name: &str, is_cube: bool) -> Result<Function> {
    let kind = if is_cube { FunctionKind::Aic } else { FunctionKind::Aiv };
    let (mut half, writer) = (Function { name: name.into(), kind, ..whole.clone() }, Writer::new(whole));
    Half { contested: contested(whole, &writer.types), writer, is_cube }.block(&mut half.body)?;
    super::dead_code::remove(&mut half);
    let own = Types::of(&half);
    if let Some(reader) = half.statements().find(|it| it.names_read().iter().any(|it| own.get(it).is_none())) {
        return refuse_at(
            reader,
            "this needs a scalar that is read from a tile on the other kind of core; read it from a tensor",
        );
    }
    Ok(half)
}

fn group(mut function: Function, halves: &[String; 2]) -> Function {
    let source = function.body.first().and_then(|it| it.source.clone());
    let arguments = Vec::from_iter(function.parameters.iter().map(|it| name(&it.name)));
    let call = |half: &String| Call {
        callee: Callee::Function(half.clone()),
        arguments: arguments.clone(),
        keywords: Vec::new(),
    };
    let last = function.body.pop_if(|it| matches!(it.kind, StatementKind::Return(_)));
    function.body =
        halves.iter().map(|it| statement(StatementKind::Evaluate(value(call(it))), &source)).chain(last).collect();
    Function { kind: FunctionKind::Group, ..function }
}

struct Half {
    writer: Writer,
    is_cube: bool,
    contested: NameSet,
}

impl Half {
    fn push(&mut self, tile: Expression) {
        let path = if self.is_cube { "tile.tpush_to_aiv" } else { "tile.tpush_to_aic" };
        self.writer.perform(builtin(path, [tile], [("split", integer(0))]));
    }

    fn pop(&mut self, target: Target) -> Result<()> {
        let (path, space) =
            if self.is_cube { ("tile.tpop_from_aiv", Space::Mat) } else { ("tile.tpop_from_aic", Space::Vec) };
        self.writer.bind(target, builtin(path, [], [("split", integer(0))]), Some(space)).map(drop)
    }

    /// A tile whose content does not matter goes from each side that has touched the tensor to the other.
    fn signal(&mut self, access: &Statement) -> Result<()> {
        let shape = vec![integer(16); 2];
        if is_done_by(&self.writer.types, access, self.is_cube) {
            let space = memory(if self.is_cube { Space::Mat } else { Space::Vec });
            let blank = builtin(
                "tile.create",
                [Expression::List(shape.clone())],
                [("dtype", data_type(DataType::Int8)), ("target_memory", space)],
            );
            let signal = self.writer.define("signal", "tile", blank)?;
            self.push(signal);
        }
        if is_done_by(&self.writer.types, access, !self.is_cube) {
            let name = self.writer.names.fresh("signal", "tile");
            self.pop(Target { name, annotation: Some(shaped(true, shape, DataType::Int8)) })?;
        }
        Ok(())
    }
}

impl Rewrite for Half {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        let types = &self.writer.types;
        let is_own = |name: &str| side_of(types, name).is_none_or(|it| it == self.is_cube);
        match &mut own.kind {
            StatementKind::For(looped) => {
                looped.carries.retain(|it| is_own(&it.name));
                return self.keep(own);
            }
            StatementKind::Yield { targets, values } => {
                let (results, mut kept) =
                    (targets.drain(..).zip(values.drain(..)).filter(|it| is_own(&it.0.name)), Vec::new());
                close(&mut kept, results.collect(), &own.source);
                self.writer.append(kept);
                return Ok(());
            }
            _ => {}
        }
        let moved = own.call().filter(|it| it.meaning() == Some(Meaning::Move)).and_then(|it| it.operand_name("input"));
        if let (Some(from), [to]) = (moved, own.targets())
            && is_own(from) != is_own(&to.name)
        {
            if is_own(from) {
                self.push(name(from));
                return Ok(());
            }
            return self.pop(to.clone());
        }
        let access = accessed(types, &own).is_some_and(|it| self.contested.contains(it)).then(|| own.clone());
        if is_done_by(types, &own, self.is_cube) {
            self.keep(own)?;
        }
        access.iter().try_for_each(|it| self.signal(it))
    }
}
