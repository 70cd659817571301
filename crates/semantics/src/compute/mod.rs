//! Arithmetic on whole values. Where they lie is the machine's concern.

mod elementwise;
mod product;
mod reduction;

use tilescope_ir::DataType;

use crate::fault::{Result, invalid};
use crate::numbers::{Elements, Rounding};
use crate::shape;
pub(crate) use elementwise::{compare, expand, map, partial, select, zip};
pub(crate) use product::product;
pub(crate) use reduction::{fold, locate};

/// A value, row by row.
#[derive(Clone, Debug)]
pub struct Dense {
    pub data_type: DataType,
    pub shape: Vec<usize>,
    /// The leading part of each axis that holds data.
    pub valid: Vec<usize>,
    pub elements: Elements,
}

impl Dense {
    pub fn new(data_type: DataType, shape: &[usize], elements: Elements) -> Dense {
        Dense { data_type, shape: shape.into(), valid: shape.into(), elements }
    }

    pub(crate) fn holding(&self, elements: Elements) -> Dense {
        Dense { data_type: self.data_type, shape: self.shape.clone(), valid: self.valid.clone(), elements }
    }

    pub(crate) fn is_absent(&self) -> bool {
        matches!(self.elements, Elements::Absent)
    }

    /// With the elements at these positions, which are not worked out in a rehearsal.
    fn picking<Positions: IntoIterator<Item = Option<usize>>>(
        &self,
        shape: &[usize],
        positions: impl FnOnce() -> Positions,
    ) -> Dense {
        let elements = if self.is_absent() { Elements::Absent } else { self.elements.picked(positions().into_iter()) };
        Dense::new(self.data_type, shape, elements)
    }

    /// Cut or grown to `shape`, which has the same rank. What is new is undefined.
    pub(crate) fn resized(self, shape: &[usize]) -> Dense {
        if self.shape == shape {
            return self;
        }
        Dense {
            valid: shape::lesser(&self.valid, shape),
            ..self.picking(shape, || shape::within(shape, &self.shape, &self.shape))
        }
    }

    pub fn valid_part(self) -> Dense {
        let valid = self.valid.clone();
        self.resized(&valid)
    }

    pub(crate) fn reshaped(self, shape: &[usize]) -> Dense {
        Dense { valid: shape::reshaped_valid(&self.shape, &self.valid, shape), shape: shape.into(), ..self }
    }

    pub(crate) fn broadcast_to(self, shape: &[usize]) -> Dense {
        match self.shape == shape {
            true => self,
            false => self.picking(shape, || shape::broadcast_positions(&self.shape, shape).map(Some)),
        }
    }

    pub(crate) fn cast(self, to: DataType, rounding: Rounding) -> Dense {
        if self.data_type == to {
            self
        } else {
            Dense { data_type: to, elements: self.elements.cast(to, rounding), ..self }
        }
    }

    /// In `shape`, with `filling`'s one element outside the valid part.
    pub(crate) fn padded(self, shape: &[usize], filling: &Dense) -> Dense {
        let both = self.holding(self.elements.followed_by(&filling.elements));
        both.picking(shape, || {
            shape::within(shape, &self.valid, &self.shape).into_iter().map(|at| at.or(Some(self.elements.len())))
        })
    }

    pub(crate) fn joined(self, other: Dense, axis: usize) -> Result<Dense> {
        let rest = |shape: &[usize]| shape.get(axis + 1..).map(|inner| [&shape[..axis], inner].concat());
        if rest(&self.shape).is_none() || rest(&self.shape) != rest(&other.shape) {
            return invalid(format!("{:?} and {:?} cannot be joined along axis {axis}", self.shape, other.shape));
        }
        let (mut shape, mut valid) = (self.shape.clone(), self.valid.clone());
        shape[axis] += other.shape[axis];
        if !other.valid.contains(&0) {
            valid[axis] = self.shape[axis] + other.valid[axis];
        }
        let ([first, second], start) = ([&self, &other].map(|it| shape::count(&it.shape[axis..])), self.elements.len());
        let rows = (0..shape::count(&shape[..axis]))
            .flat_map(|row| (row * first..(row + 1) * first).chain(start + row * second..start + (row + 1) * second));
        Ok(Dense {
            valid,
            ..self.holding(self.elements.followed_by(&other.elements)).picking(&shape, || rows.map(Some))
        })
    }
}
