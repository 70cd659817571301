//! The types of results, from the types of a function's values.

use tilescope_model::Platform;

use crate::diagnostic::Diagnostic;
use crate::ops::{Op, TypeTable, Typing};
use crate::scalar::Expr;
use crate::types::Type;

pub struct Inferred {
    pub results: Vec<Type>,
    /// What the device would do otherwise than the text suggests.
    pub hazards: Vec<Diagnostic>,
}

/// The types of an operation's results before anything runs.
pub fn result_types(op: &Op, table: &dyn TypeTable, platform: Platform) -> Result<Inferred, Diagnostic> {
    let mut is_known = true;
    op.for_each_array(table, &mut |operand| {
        is_known &= !matches!(table.type_of(operand), Type::Unknown | Type::Unranked(_))
    });
    if !is_known {
        return Ok(Inferred { results: vec![Type::Unknown; op.definition().result_count()], hazards: Vec::new() });
    }
    let arrays = |value| table.type_of(value).as_array().cloned();
    let typing = Typing::new(table, platform, &arrays, &Expr::clone);
    let results = op.definition().infer(&typing)?.into_iter().map(Type::erased).collect();
    Ok(Inferred { results, hazards: typing.take_hazards() })
}
