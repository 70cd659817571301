//! Lets one core do the work of two vector lanes. Each lane goes on until it needs the other, and then the other
//! catches up.

use tilescope_ir::ops::{Assemble, Atomic, CoreQuery, Create, JoinShards, Op, Query, SetValidShape, Shard, Slice};
use tilescope_ir::{Block, Expr, If, Instruction, Kind, Loop, LoopKind, ValueId};

use super::builder::{IrBuilder, ValueMap, mapped, origin};
use crate::refusal::{Result, refuse};

/// For each lane, what the values of the region stand for.
pub(super) type LaneMaps = [ValueMap; 2];

/// Gives what the region's values stand for after it.
pub(super) fn write_out(builder: &mut IrBuilder, region: &Block, is_split: bool) -> Result<ValueMap> {
    // Where the compiler halves the work itself, one lane here does all of it.
    if is_split && !region.has_shards() {
        if region.ops().any(Op::is_lane_query) {
            return refuse("a `pl.split_aiv` that the compiler halves, and that reads its lane, is not supported");
        }
        region.instructions.iter().for_each(|instruction| builder.push(instruction.clone()));
        return Ok(ValueMap::default());
    }
    let mut maps = LaneMaps::default();
    interleave(builder, region, &mut maps)?;
    let [_, last] = maps;
    Ok(last)
}

fn needs_both_lanes(instruction: &Instruction) -> bool {
    let mut ops = instruction.walk().filter_map(Instruction::op);
    ops.any(|op| matches!(op, Op::JoinShards(_) | Op::Barrier(_) | Op::SetEvent(_)))
}

/// Gives what each lane's copy of the block hands on.
pub(super) fn interleave(builder: &mut IrBuilder, block: &Block, maps: &mut LaneMaps) -> Result<[Vec<Expr>; 2]> {
    for stretch in block.instructions.split_inclusive(needs_both_lanes) {
        let meeting = stretch.last().filter(|last| needs_both_lanes(last));
        let mut apart = Block::default();
        for instruction in &stretch[..stretch.len() - usize::from(meeting.is_some())] {
            // A scalar that is the same in both lanes can steer a loop that holds both.
            let is_own = |value: &ValueId| {
                maps[0].get(value) != maps[1].get(value) || apart.walk().any(|earlier| earlier.results.contains(value))
            };
            if matches!(instruction.op(), Some(Op::Let(_) | Op::Dim(_))) && !instruction.uses().iter().any(is_own) {
                once(builder, instruction, maps)?;
            } else {
                apart.instructions.push(instruction.clone());
            }
        }
        for (lane, map) in (0..).zip(maps.iter_mut()) {
            let mut own = builder.copy(None, &apart, map)?;
            as_lane(builder, &mut own, &Expr::Integer(lane))?;
            own.instructions.into_iter().for_each(|instruction| builder.push(instruction));
        }
        if let Some(meeting) = meeting {
            builder.span = meeting.span.clone();
            together(builder, meeting, maps).map_err(|refusal| refusal.at(&meeting.span))?;
        }
    }
    Ok(maps.each_ref().map(|map| block.values.iter().map(|value| mapped(map, value)).collect()))
}

fn once(builder: &mut IrBuilder, instruction: &Instruction, [first, second]: &mut LaneMaps) -> Result<()> {
    let alone = Block { instructions: vec![instruction.clone()], ..Block::default() };
    let mut copy = builder.copy(None, &alone, first)?;
    second.extend(instruction.results.iter().map(|result| (*result, first[result].clone())));
    builder.push(copy.instructions.remove(0));
    Ok(())
}

/// For lanes that each run on a core of their own: a half becomes a slice at an offset that depends on the lane.
pub(super) fn slice_halves(builder: &mut IrBuilder, block: &mut Block) -> Result<()> {
    let outer = builder.enter();
    let lane = builder.define("lane__idx", Query { what: CoreQuery::Lane })?;
    let query = builder.leave(outer, Vec::new()).instructions;
    as_lane(builder, block, &lane.into())?;
    block.instructions.splice(0..0, query);
    Ok(())
}

/// Puts the lane's number and its halves in place of the operations that ask for those.
fn as_lane(builder: &mut IrBuilder, block: &mut Block, lane: &Expr) -> Result<()> {
    let outer = builder.enter();
    for mut instruction in std::mem::take(&mut block.instructions) {
        builder.span = instruction.span.clone();
        match &mut instruction.kind {
            Kind::Op(op) if op.is_lane_query() => *op = tilescope_ir::ops::Let { value: lane.clone() }.into(),
            Kind::Op(Op::Shard(shard)) => instruction.kind = Kind::Op(half(builder, shard, lane)?.into()),
            _ => instruction.blocks_mut().iter_mut().try_for_each(|inner| as_lane(builder, inner, lane))?,
        }
        builder.push(instruction);
    }
    block.instructions = builder.leave(outer, Vec::new()).instructions;
    Ok(())
}

fn half(builder: &mut IrBuilder, shard: &Shard, lane: &Expr) -> Result<Slice> {
    let mut shape = builder.ask_extents(shard.input, false)?;
    let mut offset = origin(shape.len());
    if let Some(axis) = shard.split.0.and_then(|axis| axis.position(shape.len())) {
        shape[axis] = shape[axis].clone().div_ceil(2);
        offset[axis] = shard.lane_stride.map_or(shape[axis].clone(), Expr::Integer) * lane.clone();
    }
    Ok(Slice { clamp: true, ..Slice::new(shard.input, shape, offset) })
}

fn joined(builder: &mut IrBuilder, join: &JoinShards, maps: &LaneMaps) -> Result<ValueId> {
    let [first, second] = maps.each_ref().map(|map| mapped(map, &join.input.into()).as_value().unwrap_or(join.input));
    let like = builder.array(first)?;
    let Some(axis) = join.split.0.and_then(|axis| axis.position(like.rank())).filter(|_| like.rank() >= 2) else {
        return Ok(first);
    };
    let mut shape = builder.ask_extents(first, false)?;
    let middle = shape[axis].clone();
    shape[axis] = middle.clone() * 2;

    let name = builder.name_after(first, "joined");
    let whole = builder.define(&name, Create::like(like.level, like.data_type, shape))?;
    let mut offset = origin(like.rank());
    builder.perform(Assemble { target: whole, source: first, offset: offset.clone(), atomic: Atomic(false) });
    offset[axis] = middle.clone();
    builder.perform(Assemble { target: whole, source: second, offset, atomic: Atomic(false) });

    // The valid part ends in the second half, unless nothing of that is valid.
    let (mut valid, of_second) = (builder.ask_extents(first, true)?, builder.ask_extents(second, true)?);
    let growth = middle + of_second[axis].clone() - valid[axis].clone();
    valid[axis] = valid[axis].clone() + Expr::product(&of_second).min(1) * growth;
    let (valid_rows, valid_cols) = (valid[like.rank() - 2].clone(), valid[like.rank() - 1].clone());
    builder.define(name, SetValidShape { input: whole, valid_rows, valid_cols })
}

/// New values for each lane's own, the first lane's first.
fn doubled(builder: &mut IrBuilder, values: &[ValueId], maps: &mut LaneMaps) -> Vec<ValueId> {
    let mut both = Vec::new();
    for map in maps {
        for value in values {
            let own = builder.copy_value(None, *value);
            map.insert(*value, own.into());
            both.push(own);
        }
    }
    both
}

fn common(operand: &Expr, maps: &LaneMaps) -> Result<Expr> {
    let [first, second] = maps.each_ref().map(|map| mapped(map, operand));
    if first != second {
        return refuse("the two vector lanes wait for each other in this, and may take different ways through it");
    }
    Ok(first)
}

fn interleaved(builder: &mut IrBuilder, block: &Block, maps: &mut LaneMaps) -> Result<Block> {
    let outer = builder.enter();
    let values = interleave(builder, block, maps)?.concat();
    Ok(builder.leave(outer, values))
}

/// One instruction that stands for that of both lanes.
fn together(builder: &mut IrBuilder, instruction: &Instruction, maps: &mut LaneMaps) -> Result<()> {
    let kind = match &instruction.kind {
        Kind::Op(Op::JoinShards(join)) => {
            let whole = joined(builder, join, maps)?;
            maps.iter_mut().for_each(|map| map.extend(instruction.result().map(|result| (result, whole.into()))));
            return Ok(());
        }
        Kind::Op(_) | Kind::Call(_) => return once(builder, instruction, maps),
        Kind::Scope(scope) => return interleave(builder, &scope.body, maps).map(drop),
        Kind::If(branch) => {
            let arms = [interleaved(builder, &branch.arms[0], maps)?, interleaved(builder, &branch.arms[1], maps)?];
            Kind::If(If { condition: common(&branch.condition, maps)?, arms })
        }
        Kind::Loop(looped) => {
            let initial = maps.iter().flat_map(|map| looped.initial.iter().map(|value| mapped(map, value))).collect();
            let carries = doubled(builder, &looped.carries, maps);
            let mut kind = looped.kind.clone();
            match &mut kind {
                LoopKind::While(condition) => *condition = common(condition, maps)?,
                LoopKind::Counted(range) => {
                    for bound in [&mut range.start, &mut range.stop, &mut range.step] {
                        *bound = common(bound, maps)?;
                    }
                }
            }
            Kind::Loop(Loop { kind, carries, initial, body: interleaved(builder, &looped.body, maps)? })
        }
    };
    let results = doubled(builder, &instruction.results, maps);
    builder.add(kind, results);
    Ok(())
}
