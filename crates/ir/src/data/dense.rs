//! A whole value, row by row, apart from where it lies.

use tilescope_syntax::DataType;

use super::numbers::{Elements, Rounding};
use super::shape::{self, Extents};

#[derive(Clone, Debug)]
pub struct Dense {
    pub data_type: DataType,
    pub shape: Extents,
    /// The leading part of each axis that holds data.
    pub valid: Extents,
    pub elements: Elements,
}

impl Dense {
    pub fn new(data_type: DataType, shape: &[usize], elements: Elements) -> Dense {
        Dense { data_type, shape: Extents::from_slice(shape), valid: Extents::from_slice(shape), elements }
    }

    pub fn holding(&self, elements: Elements) -> Dense {
        Dense { data_type: self.data_type, shape: self.shape.clone(), valid: self.valid.clone(), elements }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.elements, Elements::Unknown)
    }

    /// The extent of its last axis.
    pub fn columns(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    pub fn valid_columns(&self) -> usize {
        self.valid.last().copied().unwrap_or(1)
    }

    /// Cut or grown to `shape`, which has the same rank. What is new is undefined.
    pub fn resized(self, shape: &[usize]) -> Dense {
        if *self.shape == *shape {
            return self;
        }
        let elements = match &self.elements {
            Elements::Floats(values) => Elements::Floats(shape::resized(values, &self.shape, shape, f32::NAN)),
            Elements::Integers(values) => Elements::Integers(shape::resized(values, &self.shape, shape, -1)),
            Elements::Unknown => Elements::Unknown,
        };
        Dense { data_type: self.data_type, shape: shape.into(), valid: shape::lesser(&self.valid, shape), elements }
    }

    pub fn valid_part(self) -> Dense {
        let valid = self.valid.clone();
        self.resized(&valid)
    }

    /// The same elements in a shape that has as many, all of them valid.
    pub fn reshaped(self, shape: &[usize]) -> Dense {
        Dense::new(self.data_type, shape, self.elements)
    }

    pub fn broadcast_to(self, shape: &[usize]) -> Dense {
        if *self.shape == *shape {
            return self;
        }
        let elements = match &self.elements {
            Elements::Floats(values) => Elements::Floats(shape::repeated(values, &self.shape, shape)),
            Elements::Integers(values) => Elements::Integers(shape::repeated(values, &self.shape, shape)),
            Elements::Unknown => Elements::Unknown,
        };
        Dense::new(self.data_type, shape, elements)
    }

    pub fn cast(self, to: DataType, rounding: Rounding) -> Dense {
        if self.data_type == to || (to == DataType::Fp32 && matches!(self.elements, Elements::Floats(_))) {
            return Dense { data_type: to, ..self };
        }
        Dense { data_type: to, elements: self.elements.cast(to, rounding), ..self }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.elements.encode(self.data_type)
    }
}
