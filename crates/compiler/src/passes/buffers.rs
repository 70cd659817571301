//! Declares a buffer for each tile, or for each set of tiles that must share one, and a ring for what is popped.

use rustc_hash::FxHashMap;
use tilescope_ir::operations::Family;
use tilescope_ir::{Call, DataType, Expression, Function, MemRef, StatementKind, Target, Type, for_each_statement};
use tilescope_model::Space;

use super::interference::{ALIGNMENT, Buffers};
use crate::refusal::Result;
use crate::writing::{builtin, data_type, integer, memory, statement, value};

/// What `pl.tile.alloc` declares, with the offset of each buffer in it.
pub(super) struct Base {
    pub space: Space,
    pub bytes: u64,
    pub members: Vec<(usize, u64)>,
}

pub(super) fn run(function: &mut Function) -> Result<()> {
    let buffers = Buffers::of(function);
    let own = |(at, it): (usize, &super::interference::Buffer)| {
        Some(Base { space: it.space?, bytes: it.bytes, members: vec![(at, 0)] })
    };
    declare(function, &buffers, &Vec::from_iter(buffers.all.iter().enumerate().filter_map(own)));
    reserve_ring(function);
    Ok(())
}

pub(crate) fn end_of_attributes(function: &Function) -> usize {
    function.body.iter().take_while(|it| it.call().is_some_and(|it| it.builtin() == Some("func_attr"))).count()
}

pub(super) fn offset(bytes: u64) -> Expression {
    value(builtin("const", [integer(bytes), data_type(DataType::Int64)], []))
}

fn insert_at_top(function: &mut Function, declarations: Vec<(Target, Call)>) {
    let at = end_of_attributes(function);
    let declared =
        |(target, call)| statement(StatementKind::Assign { targets: vec![target], value: value(call) }, &None);
    function.body.splice(at..at, declarations.into_iter().map(declared));
}

/// One slot is enough: a tile that is needed after the next pop has been copied out.
fn reserve_ring(function: &mut Function) {
    let popped = function.statements().filter(|it| it.call().and_then(Call::family) == Some(Family::Pop));
    let Some(bytes) = popped.filter_map(|it| it.targets().first()?.annotation.as_ref()?.as_tile()?.bytes()).max()
    else {
        return;
    };
    let name = format!("{}_ring", function.name);
    let options = [
        ("name", Expression::Text(name.clone())),
        ("size", integer(bytes.next_multiple_of(ALIGNMENT))),
        ("base", integer(0)),
    ];
    let target = Target { name, annotation: Some(Type::Scalar(DataType::Int32)) };
    insert_at_top(function, vec![(target, builtin("system.reserve_buffer", [], options))]);
}

/// In place of any earlier plan. A view has the MemRef of all that it is a view of.
pub(super) fn declare(function: &mut Function, buffers: &Buffers, bases: &[Base]) {
    let names =
        Vec::from_iter(bases.iter().map(|it| format!("mem_{}_{}", it.space.as_str().to_lowercase(), it.members[0].0)));
    let places =
        bases.iter().zip(&names).flat_map(|(base, name)| base.members.iter().map(move |it| (it.0, (name, it.1))));
    let places = FxHashMap::from_iter(places);
    function.body.retain(|it| it.call().is_none_or(|it| it.builtin() != Some("tile.alloc")));
    for_each_statement(&mut function.body, &mut |own| {
        for target in own.targets_mut() {
            if let (Some(buffer), Some(Type::Tile(tile))) = (buffers.holding(&target.name), &mut target.annotation) {
                let (base, at) = places[&buffer];
                tile.memref = Some(MemRef {
                    base: base.clone(),
                    is_declared: true,
                    offset: offset(at),
                    size: buffers.all[buffer].bytes,
                });
            }
        }
    });
    let declaration = |(base, name): (&Base, &String)| {
        (
            Target { name: name.clone(), annotation: Some(Type::Pointer) },
            builtin("tile.alloc", [memory(base.space), integer(base.bytes)], []),
        )
    };
    insert_at_top(function, bases.iter().zip(&names).map(declaration).collect());
}
