//! Declares a buffer for each tile, or for each set of tiles that must share one, and a ring for what is popped.

use rustc_hash::FxHashMap;
use tilescope_ir::ops::{Allocate, Op, ReserveBuffer};
use tilescope_ir::{DataType, Function, Instruction, Kind, MemRef, Span, Type};
use tilescope_model::{Platform, Space, TILE_ALIGNMENT};

use super::interference::{BufferId, Buffers};
use crate::refusal::Result;

/// What `pl.tile.alloc` declares.
pub(super) struct Base {
    pub space: Space,
    pub bytes: u64,
    /// Each with its offset.
    pub members: Vec<(BufferId, u64)>,
}

pub(super) fn run(function: &mut Function, _: Platform) -> Result<()> {
    let buffers = Buffers::of(function);
    let mut bases = Vec::new();
    for (id, buffer) in buffers.all.iter().enumerate() {
        bases.extend(buffer.space.map(|space| Base { space, bytes: buffer.bytes, members: vec![(id, 0)] }));
    }
    declare(function, &buffers, &bases);
    reserve_ring(function);
    Ok(())
}

fn declaration(function: &mut Function, name: String, ty: Type, op: impl Into<Op>) -> Instruction {
    Instruction::new(Kind::Op(op.into()), vec![function.add_value(name, ty)], Span::default())
}

/// One slot is enough: a tile that is needed after the next pop has been copied out.
fn reserve_ring(function: &mut Function) {
    let pops = function.body.walk().filter(|instruction| matches!(instruction.op(), Some(Op::Pop(_))));
    let Some(bytes) = pops.filter_map(|pop| function.tile(pop.result()?)?.bytes()).max() else { return };
    let name = format!("{}_ring", function.name);
    let ring =
        ReserveBuffer { name: Some(name.clone()), size: bytes.next_multiple_of(TILE_ALIGNMENT) as i64, base: Some(0) };
    let ring = declaration(function, name, Type::Scalar(DataType::Int32), ring);
    function.body.instructions.insert(0, ring);
}

/// In place of any earlier plan. A view has the MemRef of all that it is a view of.
pub(super) fn declare(function: &mut Function, buffers: &Buffers, bases: &[Base]) {
    function.body.instructions.retain(|instruction| !matches!(instruction.op(), Some(Op::Allocate(_))));
    let mut memrefs = FxHashMap::default();
    let mut declarations = Vec::new();
    for base in bases {
        let name = format!("mem_{}_{}", base.space.as_str().to_lowercase(), base.members[0].0);
        for &(buffer, offset) in &base.members {
            let size = buffers.all[buffer].bytes;
            memrefs
                .insert(buffer, MemRef { base: name.clone(), is_declared: true, offset: (offset as i64).into(), size });
        }
        let allocate = Allocate { memory_space: Some(base.space), size: Some((base.bytes as i64).into()) };
        declarations.push(declaration(function, name, Type::Handle, allocate));
    }
    for value in Vec::from_iter(function.body.walk().flat_map(Instruction::definitions)) {
        if let (Some(buffer), Type::Array(tile)) = (buffers.holding(value), &mut function.values[value.index()].ty) {
            tile.memref = Some(memrefs[&buffer].clone().into());
        }
    }
    function.body.instructions.splice(0..0, declarations);
}
