//! Lays each space's bases end to end, above the ring, and checks that they fit.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tilescope_ir::{Expression, Function, FunctionKind, Statement, Type, for_each_statement, keyword};
use tilescope_model::wording::grouped;
use tilescope_model::{Platform, Space};

use crate::refusal::{Refusal, Result};

/// Where what is popped lies, from address 0, and how many bytes it has.
pub(crate) fn ring(function: &Function) -> (Space, u64) {
    let reserved =
        function.body.iter().filter_map(Statement::call).filter(|it| it.operation_name() == Some("reserve_buffer"));
    let bytes = reserved.filter_map(|it| keyword(&it.keywords, "size")?.count()).max();
    (if function.kind == FunctionKind::Aic { Space::Mat } else { Space::Vec }, bytes.unwrap_or(0))
}

/// The address of each base, and the bytes that each space needs.
pub(crate) fn laid_out(function: &Function) -> (FxHashMap<String, u64>, BTreeMap<Space, u64>) {
    let (mut starts, mut ends) = (FxHashMap::default(), BTreeMap::from([ring(function)]));
    for own in &function.body {
        let Some([space, bytes]) =
            own.call().filter(|it| it.builtin() == Some("tile.alloc")).map(|it| &it.arguments[..])
        else {
            continue;
        };
        let end = ends.entry(space.as_member().and_then(Space::named).unwrap_or(Space::Ddr)).or_default();
        starts.extend(own.targets().iter().map(|it| (it.name.clone(), *end)));
        *end = end.saturating_add(Expression::count(bytes).unwrap_or(0));
    }
    ends.retain(|_, bytes| *bytes > 0);
    (starts, ends)
}

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let (starts, ends) = laid_out(function);
    let room = |space| platform.capacity(space).unwrap_or(0);
    if let Some((&space, &bytes)) = ends.iter().find(|(space, bytes)| **bytes > room(**space)) {
        let (name, platform) = (&function.name, platform.as_str());
        let message = format!(
            "`{name}` needs {} bytes of {}, and {platform} has {}",
            grouped(bytes),
            space.as_str(),
            grouped(room(space))
        );
        // The place is that of the first tile that does not fit.
        let end = |it: &Statement| {
            let memref = it
                .targets()
                .first()?
                .annotation
                .as_ref()?
                .as_tile()
                .filter(|it| it.space == Some(space))?
                .memref
                .as_ref()?;
            Some(starts[&memref.base].saturating_add(memref.offset.count()? + memref.size))
        };
        let first = function.statements().find(|it| end(it) > Some(room(space)));
        return Err(Refusal::new(message).at(&first.and_then(|it| it.source.clone())));
    }
    for_each_statement(&mut function.body, &mut |own| {
        for target in own.targets_mut() {
            if let Some(Type::Tile(tile)) = &mut target.annotation
                && let Some(memref) = &mut tile.memref
            {
                memref.offset = super::buffers::offset(starts[&memref.base] + memref.offset.count().unwrap_or(0));
            }
        }
    });
    Ok(())
}
