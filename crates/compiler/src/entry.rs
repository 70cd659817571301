//! The program as the passes get it: one entry on the control plane, with the shapes that it is compiled for.

use std::collections::BTreeMap;
use tilescope_ir::addresses::{Rings, has_addresses};
use tilescope_ir::{
    Call, Dimension, Expr, Function, FunctionKind, Instruction, Kind, Parameter, Placement, Program, Span, Type,
};
use tilescope_model::Platform;

pub struct Target<'a> {
    /// The name of a function in the program.
    pub entry: &'a str,
    /// The file that instructions with no file of their own stand in.
    pub path: &'a str,
    /// For each parameter of the entry. A scalar's is empty.
    pub shapes: &'a [Vec<usize>],
    /// By position, the scalar parameters that become constants, with their values.
    pub fixed_scalars: &'a [(usize, i64)],
    pub platform: Platform,
}

/// Whether its tiles have their addresses already, as in the last snapshots of a build.
pub(crate) fn has_plan(program: &Program) -> bool {
    let functions = || program.functions.iter();
    let mut tiles = functions().flat_map(|function| &function.values).filter_map(|info| info.ty.as_tile());
    tiles.any(|tile| tile.memref.as_ref().is_some_and(|memref| memref.is_declared))
        && functions().all(|function| function.kind != FunctionKind::InCore)
        && (functions().any(has_addresses) || functions().all(may_all_lie_at_0))
}

/// Whether no two bases share a space, and none would lie on a ring.
fn may_all_lie_at_0(function: &Function) -> bool {
    let (rings, mut bases) = (Rings::of(function), BTreeMap::new());
    for tile in function.values.iter().filter_map(|info| info.ty.as_tile()) {
        let Some((space, memref)) = tile.space.zip(tile.memref.as_ref()) else { continue };
        let lies_on_ring = space == rings.space && rings.all.iter().any(|ring| ring.bytes.start < memref.size);
        if lies_on_ring || *bases.entry(space).or_insert(&memref.base) != &memref.base {
            return false;
        }
    }
    true
}

/// Also gives the name of the entry.
pub(crate) fn prepared(program: &Program, target: &Target) -> (Program, String) {
    let mut program = program.clone();
    let mut entry = target.entry.to_owned();
    program.keep_reached_from(&entry);
    for function in &mut program.functions {
        let place = |span: &mut Span| _ = span.file.get_or_insert_with(|| target.path.into());
        place(&mut function.span);
        place(&mut function.body.exit_span);
        function.body.walk_mut(&mut |instruction| {
            place(&mut instruction.span);
            instruction.blocks_mut().iter_mut().for_each(|block| place(&mut block.exit_span));
        });
    }
    if let Some(kernel) = program.function(&entry).filter(|function| function.kind.is_on_core()) {
        entry = format!("{entry}_entry");
        program.functions.push(submitter(kernel, &entry));
    }
    if let Some(function) = program.functions.iter_mut().find(|function| function.name == entry) {
        specialise(function, target);
    }
    program.name = format!("_jit_{entry}");
    (program, entry)
}

/// An entry that makes one task of the kernel.
fn submitter(kernel: &Function, name: &str) -> Function {
    let mut entry = Function::new(name, FunctionKind::Orchestration, Placement::Control, kernel.span.clone());
    let mut call = Call { callee: kernel.name.clone(), ..Call::default() };
    for parameter in &kernel.parameters {
        let value = entry.add_value(kernel.name_of(parameter.value), kernel.ty(parameter.value).clone());
        entry.parameters.push(Parameter { value, ..parameter.clone() });
        call.arguments.push(value.into());
    }
    let returned = kernel.body.longest_return();
    let results = Vec::from_iter(returned.iter().map(|value| entry.add_value("", kernel.expr_type(value))));
    call.returned = vec![None; results.len()];
    entry.body.values = results.iter().copied().map(Expr::Value).collect();
    entry.body.instructions.push(Instruction::new(Kind::Call(call), results, kernel.span.clone()));
    entry
}

/// Each dynamic extent and each fixed scalar becomes a constant.
fn specialise(entry: &mut Function, target: &Target) {
    for &(position, number) in target.fixed_scalars {
        let parameter = entry.parameters[position].value;
        entry.body.substitute(&|value| (value == parameter).then(|| number.into()));
    }
    for (parameter, shape) in entry.parameters.iter().zip(target.shapes) {
        if let Type::Array(array) = &mut entry.values[parameter.value.index()].ty {
            array.dimensions = shape.iter().map(|extent| Dimension::whole(Expr::of_count(*extent))).collect();
        }
    }
}

/// A snapshot may have a part of a plan, which the passes make anew.
pub(crate) fn forget_plan(program: &mut Program) {
    for info in program.functions.iter_mut().flat_map(|function| &mut function.values) {
        if let Type::Array(array) = &mut info.ty {
            (array.memref, array.tile_layout, array.space) = (None, None, None);
        }
    }
}
