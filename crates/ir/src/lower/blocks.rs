//! What a block of statements says, before it is lowered.

use rustc_hash::FxHashSet;
use tilescope_syntax::{Statement, StatementKind, statements_in};

/// The names that these blocks bind, in the order of the text, each once.
pub(super) fn bound_in<'e>(blocks: &[&'e [Statement]]) -> Vec<&'e str> {
    let mut seen = FxHashSet::default();
    let statements = blocks.iter().flat_map(|block| statements_in(block));
    statements.flat_map(Statement::names_bound).filter(|name| seen.insert(*name)).collect()
}

/// The parser keeps a block's variables in scope after its end, unless the block has results.
pub(super) fn yields(block: &[Statement]) -> bool {
    block.iter().any(|statement| matches!(statement.kind, StatementKind::Yield { .. }))
}

/// Whether a `break` or a `continue` in it is for the loop whose body it is.
pub(super) fn has_exit(block: &[Statement]) -> bool {
    block.iter().any(|statement| match statement.kind {
        StatementKind::For(_) | StatementKind::While { .. } => false,
        _ => statement.is_jump() || statement.blocks().into_iter().any(|inner| has_exit(inner)),
    })
}
