//! A whole tensor that outlives its run. A part of it can be read without the rest.

use std::ops::Range;

use tilescope_syntax::DataType;

use super::numbers::{Elements, byte_count};
use super::pages::{Fill, Pages, SharedBytes};
use super::shape;

#[derive(Clone, Debug)]
pub struct PagedTensor {
    pub data_type: DataType,
    pub shape: Vec<usize>,
    /// Row by row.
    pub pages: Pages,
}

impl PagedTensor {
    pub fn of_bytes(data_type: DataType, shape: &[usize], bytes: SharedBytes) -> PagedTensor {
        PagedTensor { data_type, shape: shape.into(), pages: Pages::new(Fill::of_bytes(bytes)) }
    }

    pub fn count(&self) -> usize {
        shape::count(&self.shape)
    }

    pub fn elements(&self, positions: Range<usize>) -> Elements {
        // Two 4-bit elements share a byte.
        let skipped = if self.data_type.bits() < 8 { positions.start % 2 } else { 0 };
        let mut bytes = vec![0; byte_count(skipped + positions.len(), self.data_type)];
        self.pages.read(byte_count(positions.start - skipped, self.data_type), &mut bytes);
        let elements = Elements::decode(&bytes, self.data_type);
        if elements.len() == positions.len() {
            elements
        } else {
            elements.picked((skipped..skipped + positions.len()).map(Some))
        }
    }
}

/// Values, and what they should have been.
#[derive(Clone, Debug)]
pub struct TensorPair {
    pub name: String,
    pub found: PagedTensor,
    pub expected: Option<PagedTensor>,
}
