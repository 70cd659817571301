//! Operations that read or write only a window of their first operand.

use tilescope_ir::flow::{Flow, Step};
use tilescope_ir::operations::Meaning;
use tilescope_ir::{Expression, Shaped};

pub(super) struct WindowAccess<'a> {
    pub offsets: Vec<&'a Expression>,
    pub size: Option<Vec<u64>>,
    /// Whether it replaces the window's bytes without reading them.
    pub overwrites: bool,
}

static ZERO: Expression = Expression::Integer(0);

/// `None` if they are known only when the kernel runs.
fn valid_extents(tile: &Shaped) -> Option<Vec<u64>> {
    match tile.viewed("valid_shape").and_then(Expression::as_items) {
        Some(extents) => extents.iter().map(Expression::count).collect(),
        None => tile.extents(),
    }
}

pub(super) fn window_access<'a>(flow: &Flow<'a>, step: &Step<'a>) -> Option<WindowAccess<'a>> {
    let call = step.statement?.call()?;
    let operation = call.operation()?;
    if operation.meaning == Meaning::Store {
        let size = valid_extents(flow.values[*step.reads.first()?].tile)?;
        return Some(WindowAccess { offsets: vec![&ZERO; size.len()], size: Some(size), overwrites: false });
    }
    if !matches!(operation.meaning, Meaning::Assemble | Meaning::Write | Meaning::Read | Meaning::Extract) {
        return None;
    }
    let keywords = call.keywords.iter().map(|(name, value)| (name.as_str(), value));
    let arguments = operation.bind(&call.arguments, keywords).ok()?;
    let offsets: Vec<&Expression> = match operation.meaning {
        Meaning::Extract => vec![arguments.get("index_row")?, arguments.get("index_col")?],
        _ => arguments.get("offset")?.as_items()?.iter().collect(),
    };
    let size = match operation.meaning {
        Meaning::Extract => arguments.get("shape")?.as_items()?.iter().map(Expression::count).collect(),
        Meaning::Assemble => step.reads.get(1).and_then(|&source| valid_extents(flow.values[source].tile)),
        _ => Some(vec![1; offsets.len()]),
    };
    let overwrites = match operation.meaning {
        Meaning::Assemble => arguments.get("atomic").is_none(),
        meaning => meaning == Meaning::Write,
    };
    Some(WindowAccess { offsets, size, overwrites })
}
