//! With `pl.split`, each of a group's two vector lanes takes half of the rows or of the columns. That is done where
//! every operation treats them alike. Otherwise one lane does all the work, and a hint says so.

use super::builder::narrow;
use super::builder::start_of_part;
use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{CoreQuery, Expansion, Op, Pop, Push, Query, Split};
use tilescope_ir::{Axis, Dimension, Expr, Function, FunctionKind, Instruction, Kind, Program, Type, ValueId};

use super::mixed::accessed_tensors;

pub(super) fn run(program: &mut Program) {
    let groups = program.functions.iter().filter(|function| function.kind == FunctionKind::Group);
    for names in Vec::from_iter(groups.map(|group| Vec::from_iter(group.callees().map(String::from)))) {
        let mut halves = Vec::from_iter(program.functions.iter_mut().filter(|function| names.contains(&function.name)));
        let Some(vector) = halves.iter_mut().find(|half| half.kind == FunctionKind::Aiv && half.lanes() == 1) else {
            continue;
        };
        let Some(axis) = vector.attributes.split.filter(|axis| obstacle(vector, *axis).is_none()) else { continue };
        halve(vector, axis);
        for half in halves {
            half.body.walk_mut(&mut |instruction| {
                if let Kind::Op(Op::Push(Push { split, .. }) | Op::Pop(Pop { split, .. })) = &mut instruction.kind {
                    *split = Split(Some(axis));
                }
            });
        }
    }
}

/// Only matrices are halved.
fn position_of(axis: Axis) -> usize {
    axis.position(2).unwrap_or_default()
}

/// The first instruction that cannot be halved.
pub(crate) fn obstacle(function: &Function, axis: Axis) -> Option<&Instruction> {
    let may_be_mutated = Aliases::of(function).may_be_mutated();
    function.body.walk().find(|instruction| !can_be_halved(function, instruction, axis, &may_be_mutated))
}

/// A tile with one row or column is the same in both lanes.
fn can_be_halved(function: &Function, instruction: &Instruction, axis: Axis, may_be_mutated: &ValueSet) -> bool {
    let Some(op) = instruction.op() else { return true };
    if !matches!(op, Op::Store(_))
        && accessed_tensors(function, instruction).iter().any(|tensor| may_be_mutated.contains(tensor))
    {
        return false;
    }
    let tiles = Vec::from_iter(
        instruction.results.iter().copied().chain(instruction.uses()).filter_map(|value| function.tile(value)),
    );
    let extent_of = |shape: &[usize]| (shape.len() == 2).then(|| shape[position_of(axis)]);
    let Some(extents) = tiles.iter().map(|tile| extent_of(&tile.known_shape()?)).collect::<Option<Vec<usize>>>() else {
        return false;
    };
    let Some(&extent) = extents.first() else {
        return function.effects(instruction).is_none_or(|effects| effects.written().next().is_none());
    };
    let are_alike = (extent == 1 || extent % 2 == 0) && extents.iter().all(|other| [1, extent].contains(other));
    let is_annotated = instruction.valid_limit.is_some();
    let treats_halves_alike = match op {
        Op::Unary(_) | Op::Ternary(_) | Op::Cast(_) | Op::Full(_) | Op::Create(_) => true,
        Op::Binary(binary) => {
            match binary.rhs.as_value().and_then(|right| function.tile(right)).zip(function.tile(binary.lhs)) {
                Some((right, left)) => binary.expansion(left, right) == Expansion::Broadcast,
                None => true,
            }
        }
        Op::FillPad(fill) => fill.shape.is_none(),
        Op::Move(moved) => !moved.transpose,
        Op::Reduce(reduce) => reduce.kind.axis != axis,
        Op::Compare(_) | Op::Select(_) => axis == Axis::Rows,
        Op::Load(load) => !load.transpose && load.shape.len() == 2,
        Op::Store(store) => extent > 1 && store.offset.len() == 2 && store.shape.is_none(),
        Op::Push(_) | Op::Pop(_) => extent > 1,
        _ => false,
    };
    are_alike && treats_halves_alike && !is_annotated
}

fn halve_operation(op: &mut Op, axis: usize, half: i64, lane: ValueId) {
    let start = Expr::Value(lane) * half;
    match op {
        Op::Full(full) => full.shape[axis] = half.into(),
        Op::Create(create) => create.shape[axis] = half.into(),
        Op::Pop(pop) => pop.shape.iter_mut().for_each(|shape| shape[axis] = half.into()),
        Op::Store(store) => store.offset[axis] = start_of_part(&store.offset[axis], start),
        Op::Load(load) => narrow(load, axis, start, half.into()),
        _ => {}
    }
}

fn halve(function: &mut Function, axis: Axis) {
    let axis = position_of(axis);
    let lane = function.add_value("lane__idx", Type::INDEX);
    let mut body = std::mem::take(&mut function.body);
    let half_of = |function: &Function, value: ValueId| {
        function.tile(value)?.dimensions.get(axis)?.extent.known().map(|extent| extent / 2).filter(|half| *half > 0)
    };
    body.walk_mut(&mut |instruction| {
        let result = instruction.result();
        if let Kind::Op(op) = &mut instruction.kind {
            let tile = if let Op::Store(store) = op { Some(store.source) } else { result };
            if let Some(half) = tile.and_then(|tile| half_of(function, tile)) {
                halve_operation(op, axis, half, lane);
            }
        }
    });
    for value in body.walk().flat_map(Instruction::definitions) {
        if let (Some(half), Type::Array(tile)) = (half_of(function, value), &mut function.values[value.index()].ty) {
            let whole = Dimension::whole(half);
            tile.dimensions[axis] = if tile.dimensions[axis].is_whole() { whole } else { whole.limited(Expr::Unknown) };
        }
    }
    let query = Instruction::new(Kind::Op(Query { what: CoreQuery::Lane }.into()), vec![lane], function.span.clone());
    body.instructions.insert(0, query);
    function.body = body;
}
