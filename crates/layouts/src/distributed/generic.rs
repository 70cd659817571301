//! The distributed layouts that all targets have.

use super::tiling::{Level, Tiling};
use crate::Result;
use crate::fields::Attribute;

/// With `k`, this is the operand of a dot that does not use the matrix units.
pub(super) fn blocked(attribute: &Attribute, shape: &[u32], k: Option<usize>) -> Result<Tiling> {
    attribute.check_fields(&["sizePerThread", "threadsPerWarp", "warpsPerCTA", "order"])?;
    let rank = shape.len();
    let order = attribute.order(rank)?;
    let mut per_thread = attribute.bits_by_dimension("sizePerThread", rank)?;
    if let Some(k) = k {
        per_thread[k] = shape[k];
    }
    let mut tiling = Tiling::new(rank);
    tiling.spread_all(Level::Register, &order, &per_thread, None);
    tiling.spread_all(Level::Lane, &order, &attribute.bits_by_dimension("threadsPerWarp", rank)?, k);
    tiling.spread_all(Level::Warp, &order, &attribute.bits_by_dimension("warpsPerCTA", rank)?, k);
    let mut tiling = tiling.fit(shape, &order);
    if k.is_none() {
        tiling.retain_registers(Option::is_some);
    }
    Ok(tiling)
}

pub(super) fn linear(attribute: &Attribute, shape: &[u32]) -> Result<Tiling> {
    attribute.check_fields(&["register", "lane", "warp"])?;
    let mut tiling = Tiling::new(shape.len());
    for (level, key) in [(Level::Register, "register"), (Level::Lane, "lane"), (Level::Warp, "warp")] {
        tiling.push_vectors(level, key, &attribute.vectors(key)?)?;
    }
    // The tile repeats first along the dimensions that its registers already follow.
    let mut order: Vec<usize> = tiling.steps(Level::Register).iter().flatten().map(|step| step.dimension).collect();
    order.extend((0..shape.len()).rev());
    // Registers that lie outside a small tensor are dropped, but the copies that the layout lists are kept.
    tiling.retain_registers(|step| step.is_none_or(|step| step.bit < shape[step.dimension]));
    Ok(tiling.fit(shape, &order))
}
