//! Whether an operation's tiles fit the core. Only what must be there at once is counted, so no plan could do better.

use std::collections::BTreeMap;

use tilescope_ir::ops::Op;
use tilescope_ir::{ArrayType, Axis, Diagnostic, ValueId};
use tilescope_model::wording::{grouped, listed};
use tilescope_model::{Code, Space, TILE_ALIGNMENT};

use super::provenance::Application;

/// `follows_overflow` says that the last finding was one of these. Whatever is computed from a tile that is too large
/// is too large as well.
pub(super) fn check(application: &Application, follows_overflow: bool) -> Vec<Diagnostic> {
    let (function, provenance) = (application.function, application.provenance);
    let operands = Vec::from_iter(application.effects.read().filter(|operand| function.array(*operand).is_some()));
    let not_yet_loaded = Vec::from_iter(operands.iter().copied().filter(|operand| !provenance(*operand).is_computed));
    let result = Vec::from_iter(application.result);
    let is_on_tiles = application.result.is_some_and(|result| function.tile(result).is_some());

    let (demands, loaded) = match application.op {
        // On its way to another product, the cube casts a result itself.
        Op::Cast(cast) if provenance(cast.input).space == Some(Space::Acc) => return Vec::new(),
        op if op.is_vector_work() || matches!(op, Op::Cast(_)) => {
            (vec![(Some(Space::Vec), operands), (Some(Space::Vec), result)], not_yet_loaded)
        }
        // Both factors are loaded whole, and only then cut to fit.
        Op::Matmul(_) if !is_on_tiles => {
            // Batches that do not fit together are loaded one at a time.
            let is_matrix = |operand: &ValueId| function.array(*operand).is_some_and(|factor| factor.rank() <= 2);
            (vec![(Some(Space::Mat), not_yet_loaded.into_iter().filter(is_matrix).collect())], Vec::new())
        }
        Op::Assemble(part)
            if provenance(part.target).is_computed
                && provenance(part.target).space != Some(Space::Mat)
                && provenance(part.source).space == Some(Space::Vec)
                && !is_on_tiles =>
        {
            (vec![(Some(Space::Vec), vec![part.target])], Vec::new())
        }
        Op::Slice(slice) if provenance(slice.input).is_filled => {
            (vec![(Some(Space::Vec), vec![slice.input])], Vec::new())
        }
        // A copy between two tensors goes through the core.
        Op::Assemble(copy) if provenance(copy.target).tensor.is_some() && !provenance(copy.source).is_computed => {
            (vec![(Some(Space::Vec), vec![copy.source])], Vec::new())
        }
        Op::Load(load) if load.target_memory != Some(Space::Mat) => {
            (vec![(load.target_memory, result.clone())], result)
        }
        Op::Load(_) | Op::Move(_) | Op::Create(_) if is_on_tiles => {
            (vec![(provenance(result[0]).space, result)], Vec::new())
        }
        _ => return Vec::new(),
    };
    let is_consequence = |tiles: &[ValueId]| {
        follows_overflow
            && !matches!(application.op, Op::Load(_))
            && tiles.iter().any(|tile| provenance(*tile).is_computed)
    };
    let demands = demands.into_iter().filter(|(_, tiles)| !is_consequence(tiles));
    let overflow = demands.filter_map(|(space, tiles)| overflow(application, space?, &tiles)).next();
    overflow.into_iter().chain(loaded.into_iter().filter_map(|tile| misalignment(function.array(tile)?))).collect()
}

fn overflow(application: &Application, space: Space, tiles: &[ValueId]) -> Option<Diagnostic> {
    let function = application.function;
    let sized = |tile: &ValueId| {
        Some(((application.provenance)(*tile).buffer, (function.array(*tile)?.bytes()?, function.name_of(*tile))))
    };
    // Most fit even if none shares a buffer, and that is quicker to see.
    let apart = tiles.iter().filter_map(|tile| function.array(*tile)?.bytes()).fold(0, u64::saturating_add);
    let capacity = application.platform.capacity(space).filter(|capacity| apart > *capacity)?;
    let by_buffer = BTreeMap::from_iter(tiles.iter().filter_map(sized));
    let lanes = if application.is_split && space == Space::Vec { 2 } else { 1 };
    let needed = by_buffer.values().fold(0_u64, |all, (bytes, _)| all.saturating_add(*bytes)) / lanes;
    if needed <= capacity {
        return None;
    }

    let part = |(bytes, name): &(u64, &str)| {
        if name.is_empty() { grouped(*bytes) } else { format!("{} for `{name}`", grouped(*bytes)) }
    };
    let parts = if by_buffer.len() > 1 {
        format!(": {}", listed(&Vec::from_iter(by_buffer.values().map(part)), 4))
    } else {
        String::new()
    };
    let (space, platform) = (space.as_str(), application.platform.as_str());
    let message = format!(
        "This needs {} bytes of {space} at once{parts}. On {platform} there are {}.",
        grouped(needed),
        grouped(capacity)
    );
    let remedy =
        format!("Loop over windows of at most 1/{} of this size.", needed.div_ceil(capacity).next_power_of_two());
    Some(Diagnostic::new(Code::MemoryOverflow, message).remedy(remedy))
}

fn misalignment(tile: &ArrayType) -> Option<Diagnostic> {
    let (what, extent) =
        match (tile.dimension(Axis::Rows).extent.count(), tile.dimension(Axis::Columns).extent.count()?) {
            (Some(rows @ 2..), 1) => ("column", rows),
            (_, columns) => ("row", columns),
        };
    let bits = tile.data_type.bits();
    let bytes = (extent as u64).saturating_mul(bits) / 8;
    if bytes.is_multiple_of(TILE_ALIGNMENT) {
        return None;
    }
    let padded = (bytes / TILE_ALIGNMENT + 1).saturating_mul(TILE_ALIGNMENT * 8) / bits;
    let message = format!("This tile's {what} has {bytes} bytes, and the device needs a multiple of {TILE_ALIGNMENT}.");
    Some(
        Diagnostic::new(Code::UnalignedRows, message)
            .remedy(format!("Make it {padded} elements long, with {extent} of them in `valid_shape`.")),
    )
}
