//! The bytes that a strided view takes up.

use tilescope_ir::data::shape;
use tilescope_model::TaskGraph;
use tilescope_model::device::reach;
use tilescope_syntax::DataType;

use crate::intervals::{self, Interval};

/// A view in more pieces than this is not expanded, and proves nothing.
const MAX_RUNS: usize = 10_000;

/// Sorted, separate ranges of bytes, counted from the start of the buffer at `address`.
#[derive(Clone, Debug)]
pub(super) struct Region {
    pub address: u64,
    pub runs: Vec<Interval>,
}

/// `None` for a type of less than a byte.
fn element_size(dtype: &str) -> Option<i64> {
    let bits = DataType::in_any_spelling(dtype)?.bits();
    (bits >= 8).then_some(bits as i64 / 8)
}

impl Region {
    /// `None` unless the bytes are known exactly.
    pub fn of(graph: &TaskGraph, tensor: Option<u32>, view: Option<u32>) -> Option<Region> {
        let (buffer, view) = (graph.tensors[tensor? as usize].buffer.as_ref()?, &graph.views[view? as usize]);
        let size = element_size(&buffer.dtype)?;
        let is_sound = view.dtype.as_ref().is_none_or(|dtype| dtype.eq_ignore_ascii_case(&buffer.dtype))
            && !view.shape.is_empty()
            && view.shape.len() == view.strides.len()
            && view.shape.iter().chain(&view.strides).all(|&number| number > 0);
        let first = i64::try_from(view.offset?).ok().filter(|_| is_sound)?;
        let counts = |all: &[i64]| all.iter().map(|&own| usize::try_from(own).ok()).collect::<Option<Vec<_>>>();
        let (extents, strides) = (counts(&view.shape)?, counts(&view.strides)?);
        let end = first.checked_add(isize::try_from(reach(&extents, &strides)).ok()? as i64)?;
        if end as u64 > buffer.elements || end.checked_mul(size).is_none() {
            return None;
        }
        let (axes, length) = shape::unbroken(&extents, &strides);
        if shape::count(&extents[..axes]) > MAX_RUNS {
            return None;
        }
        let starts = shape::positions(&extents[..axes], &strides[..axes]).map(|position| first + position as i64);
        let runs = starts.map(|start| (start * size, (start + length as i64) * size));
        Some(Region { address: buffer.address, runs: intervals::union(runs.collect()) })
    }

    /// Empty for regions of different buffers.
    pub fn shared_with(&self, other: &Region) -> Region {
        let runs =
            if self.address == other.address { intervals::intersection(&self.runs, &other.runs) } else { Vec::new() };
        Region { address: self.address, runs }
    }

    pub fn is_covered_by(&self, parts: impl IntoIterator<Item = Region>) -> bool {
        let shared = parts.into_iter().flat_map(|part| self.shared_with(&part).runs);
        intervals::union(shared.collect()) == self.runs
    }
}
