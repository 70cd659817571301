//! Drops each copy of the pass before whose two sides can share a buffer.

use rustc_hash::FxHashMap;
use tilescope_ir::{Block, Expression, Function, for_each_statement};

use super::interference::{Buffers, scattered};
use crate::refusal::Result;
use crate::writing::{name, substitute_in};

pub(super) fn run(function: &mut Function) -> Result<()> {
    let (mut buffers, scattered) = (Buffers::of(function), scattered(function));
    let (role, mut dropped) = (format!("__{}", super::carries::ROLE), FxHashMap::<String, Expression>::default());
    for own in function.statements() {
        let (Some(copy), Some(original)) = (own.targets().first(), own.call().and_then(|it| it.operand_name("input")))
        else {
            continue;
        };
        let Some((to, from)) = buffers.holding(&copy.name).zip(buffers.holding(original)) else { continue };
        if copy.name.contains(&role)
            && is_copy(own)
            && !scattered.contains(original)
            && !buffers.all[to].conflicts.contains(&from)
        {
            buffers.merge(from, to);
            dropped.insert(copy.name.clone(), dropped.get(original).cloned().unwrap_or(name(original)));
        }
    }
    let drop_from =
        |block: &mut Block| block.retain(|it| it.targets().first().is_none_or(|it| !dropped.contains_key(&it.name)));
    drop_from(&mut function.body);
    for_each_statement(&mut function.body, &mut |it| it.blocks_mut().into_iter().for_each(drop_from));
    substitute_in(&mut function.body, &dropped);
    Ok(())
}

fn is_copy(statement: &tilescope_ir::Statement) -> bool {
    statement.call().is_some_and(|it| it.builtin() == Some("tile.move"))
}
