//! With `pl.split`, each of a group's two vector lanes takes half of the rows or of the columns. That is done where
//! every operation treats them alike. Otherwise one lane does all the work, and a hint says so.

use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{
    BinaryOperator, Call, Expression, Function, FunctionKind, Program, Statement, StatementKind, Target, Type,
    for_each_statement, keyword,
};

use super::mixed::accessed;
use super::simplifying::fold;
use crate::links::{unsteady, written};
use crate::refusal::Result;
use crate::types::{Types, is_set, wide};
use crate::writing::{Names, binary, builtin, integer, name, statement, value};

pub(super) fn run(program: &mut Program) -> Result<()> {
    let groups = program.functions.iter().filter(|it| it.kind == FunctionKind::Group);
    for halves in Vec::from_iter(groups.map(|it| Vec::from_iter(it.callees().into_iter().map(String::from)))) {
        let mut halves = Vec::from_iter(program.functions.iter_mut().filter(|it| halves.contains(&it.name)));
        let Some(vector) = halves.iter_mut().find(|it| it.kind == FunctionKind::Aiv && it.lanes() == 1) else {
            continue;
        };
        let Some(axis) = wanted_axis(vector).filter(|axis| obstacle(vector, *axis).is_none()) else { continue };
        halve(vector, axis);
        for half in halves {
            for_each_statement(&mut half.body, &mut |it| {
                if let Some(call) = it.call_mut().filter(|it| matches!(it.family(), Some(Family::Push | Family::Pop))) {
                    call.keywords.retain(|it| it.0 != "split");
                    call.keywords.push(("split".into(), integer(axis as u8 + 1)));
                }
            });
        }
    }
    Ok(())
}

pub(crate) fn wanted_axis(function: &Function) -> Option<usize> {
    let mode = function.attribute("split").or(keyword(&function.options, "split"))?.as_member()?;
    ["UP_DOWN", "LEFT_RIGHT"].iter().position(|it| *it == mode)
}

/// The first statement that cannot be halved. A tile with one row or column is the same in both lanes.
pub(crate) fn obstacle(function: &Function, axis: usize) -> Option<&Statement> {
    let (types, unsteady) = (Types::of(function), unsteady(function));
    let extents = |name: &str| {
        types
            .get(name)?
            .as_tile()
            .filter(|it| it.view.is_none())
            .and_then(|it| <[u64; 2]>::try_from(it.extents()?).ok())
    };
    let can_be_halved = |own: &Statement| {
        let Some(call) = own.call() else { return true };
        if accessed(&types, own).is_some_and(|it| unsteady.contains(it)) && call.meaning() != Some(Meaning::Store) {
            return false;
        }
        let tiles = own
            .names_bound()
            .into_iter()
            .chain(own.names_read())
            .filter(|it| types.get(it).is_some_and(|it| it.as_tile().is_some()));
        let Some(shapes) = tiles.map(extents).collect::<Option<Vec<_>>>() else { return false };
        let Some(first) = shapes.first() else { return written(call).is_none() };
        let are_alike = first[axis] % 2 == 0 && shapes.iter().all(|it| it[axis] == first[axis] || it[axis] == 1)
            || shapes.iter().all(|it| it[axis] == 1);
        let has_two_axes = call.operand("offset").and_then(Expression::as_items).is_some_and(|it| it.len() == 2);
        are_alike
            && match call.meaning() {
                Some(
                    Meaning::Map(_)
                    | Meaning::Zip(_)
                    | Meaning::Chain(_)
                    | Meaning::Cast
                    | Meaning::Full
                    | Meaning::Create
                    | Meaning::Move
                    | Meaning::FillPad,
                ) => true,
                Some(Meaning::Expand(..)) => (0..2).all(|it| [1, first[it]].contains(&shapes[2][it])),
                Some(Meaning::Fold(each, _) | Meaning::Locate(each, _)) => each.axis(2) != Some(axis),
                Some(Meaning::Compare | Meaning::Select) => axis == 0,
                Some(Meaning::Load) => !is_set(call, "transpose"),
                Some(Meaning::Store) => has_two_axes && first[axis] > 1 && call.operand("shape").is_none(),
                Some(Meaning::Push | Meaning::Pop) => first[axis] > 1,
                _ => false,
            }
            && call.operand("shape").is_none_or(|it| it.as_items().is_some_and(|it| it.len() == 2))
    };
    function.statements().find(|it| !can_be_halved(it))
}

fn halve_call(call: &mut Call, axis: usize, half: u64, lane: &str) {
    let start = binary(BinaryOperator::Multiply, name(lane), integer(half));
    for (parameter, operand) in call.operands_mut() {
        let Some(extent) = operand.parts_mut().into_iter().nth(axis) else { continue };
        *extent = match parameter {
            "shape" => integer(half),
            "offset" => binary(BinaryOperator::Add, extent.clone(), start.clone()),
            "valid_shape" => {
                let rest = value(builtin(
                    "max",
                    [binary(BinaryOperator::Subtract, extent.clone(), start.clone()), integer(0)],
                    [],
                ));
                value(builtin("min", [rest, integer(half)], []))
            }
            _ => continue,
        };
        fold(extent);
    }
}

fn halve(function: &mut Function, axis: usize) {
    let (types, lane) = (Types::of(function), Names::of(function).version("lane", "idx"));
    let half_of = |name: &str| types.get(name)?.as_tile()?.shape[axis].count().map(|it| it / 2).filter(|it| *it > 0);
    for_each_statement(&mut function.body, &mut |own| {
        let half = own
            .names_bound()
            .first()
            .copied()
            .or(own.call().and_then(|it| it.operand_name("source")))
            .and_then(half_of);
        own.call_mut().into_iter().zip(half).for_each(|(call, half)| halve_call(call, axis, half, &lane));
        for target in own.targets_mut() {
            if let (Some(half), Some(Type::Tile(tile))) = (half_of(&target.name), &mut target.annotation) {
                tile.shape[axis] = integer(half);
            }
        }
    });
    let (targets, source) =
        (vec![Target { name: lane, annotation: Some(wide(false)) }], function.body[0].source.clone());
    let own = StatementKind::Assign { targets, value: value(builtin("tile.get_subblock_idx", [], [])) };
    function.body.insert(super::buffers::end_of_attributes(function), statement(own, &source));
}
