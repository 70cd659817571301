//! A tensor or a tile: a strided part of some storage.

use std::ops::Range;
use std::rc::Rc;

use tilescope_ir::DataType;

use super::storage::{Content, Storage, UNDEFINED};
use crate::compute::Dense;
use crate::fault::{Cause, Result, invalid};
use crate::numbers::Elements;
use crate::shape;

#[derive(Clone)]
pub(crate) struct Array {
    pub storage: Rc<Storage>,
    pub data_type: DataType,
    pub is_tile: bool,
    /// Whether it is a slice of something larger.
    pub is_window: bool,
    /// The numbers of the slices that a core took on the way to it, the outermost first.
    pub slices: Vec<u64>,
    /// In bytes.
    pub offset: usize,
    pub shape: Vec<usize>,
    /// In elements.
    pub strides: Vec<usize>,
    pub valid: Vec<usize>,
    /// The part that has bytes behind it. A tile's padding has, and a tensor's has not.
    pub backed: Vec<usize>,
}

/// The bytes of an array, without holding on to them.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub storage: usize,
    offset: usize,
    width: usize,
    extents: Vec<usize>,
    strides: Vec<usize>,
}

impl Region {
    /// Its unbroken ranges, in the order of its elements.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (mut extents, mut strides, mut run) = (self.extents.clone(), self.strides.clone(), 1);
        while let Some(extent) = extents.pop_if(|it| *it == 1 || *it > 0 && strides.last() == Some(&run)) {
            run *= extent;
            strides.pop();
        }
        let (offset, width) = (self.offset, self.width);
        shape::positions(&extents, &strides).map(move |at| offset + at * width..offset + (at + run) * width)
    }

    /// Where each element starts.
    pub fn addresses(&self) -> impl Iterator<Item = usize> + use<> {
        let (offset, width) = (self.offset, self.width);
        shape::positions(&self.extents, &self.strides).map(move |at| offset + at * width)
    }

    pub fn overlaps(&self, other: &Region) -> bool {
        if self.storage != other.storage || self.span().end <= other.offset || other.span().end <= self.offset {
            return false;
        }
        let mut own_runs = Vec::from_iter(self.runs());
        own_runs.sort_unstable_by_key(|run| run.start);
        other.runs().any(|run| {
            let next = own_runs.partition_point(|own| own.end <= run.start);
            own_runs.get(next).is_some_and(|own| own.start < run.end)
        })
    }

    /// From its first byte to its last.
    pub fn span(&self) -> Range<usize> {
        let last = self.extents.iter().zip(&self.strides).map(|(extent, stride)| Some(extent.checked_sub(1)? * stride));
        self.offset..self.offset + last.sum::<Option<usize>>().map_or(0, |last| (last + 1) * self.width)
    }
}

impl Array {
    pub fn new(storage: Rc<Storage>, data_type: DataType, shape: &[usize], is_tile: bool) -> Array {
        let (valid, backed, strides) = (shape.into(), shape.into(), shape::strides(shape));
        Array {
            storage,
            data_type,
            is_tile,
            is_window: false,
            slices: Vec::new(),
            offset: 0,
            shape: shape.into(),
            strides,
            valid,
            backed,
        }
    }

    pub fn region(&self) -> Region {
        let (extents, strides) = (self.backed.clone(), self.strides.clone());
        Region { storage: self.storage.id, offset: self.offset, width: self.data_type.bytes(), extents, strides }
    }

    pub fn read(&self) -> Dense {
        let elements = match &*self.storage.content.borrow() {
            Content::Hollow => Elements::Absent,
            content => {
                let (mut bytes, mut done) = (vec![UNDEFINED; shape::count(&self.backed) * self.data_type.bytes()], 0);
                for run in self.region().runs() {
                    content.read(run.start, &mut bytes[done..done + run.len()]);
                    done += run.len();
                }
                Elements::decode(&bytes, self.data_type)
            }
        };
        Dense { valid: self.valid.clone(), ..Dense::new(self.data_type, &self.backed, elements).resized(&self.shape) }
    }

    /// `elements` has one for each that is backed.
    pub fn write(&self, elements: &Elements) {
        self.storage.change(|content| {
            if matches!(elements, Elements::Absent) || matches!(content, Content::Hollow) {
                return *content = Content::Hollow;
            }
            let (bytes, mut done) = (elements.encode(self.data_type), 0);
            for run in self.region().runs() {
                content.write(run.start, &bytes[done..done + run.len()]);
                done += run.len();
            }
        });
    }

    pub fn with_valid(mut self, valid: &[usize]) -> Array {
        self.valid = shape::lesser(valid, &self.shape);
        if self.storage.is_global {
            self.backed = shape::lesser(&self.backed, &self.valid);
        }
        self
    }

    /// `wanted` of it must lie inside, unless it `clamps`.
    pub fn window(&self, offset: &[i64], shape: &[usize], wanted: &[usize], clamps: bool) -> Result<Array> {
        let rank = self.shape.len();
        if [offset.len(), shape.len(), wanted.len()] != [rank; 3] {
            return invalid(format!(
                "a window of {shape:?} at {offset:?} does not have the {rank} axes of {:?}",
                self.shape
            ));
        }
        let is_outside = |&axis: &usize| {
            offset[axis] < 0 || !clamps && (offset[axis] as usize).saturating_add(wanted[axis]) > self.shape[axis]
        };
        if let Some(axis) = (0..rank).find(is_outside).filter(|_| !wanted.contains(&0)) {
            let (first, name) = (i128::from(offset[axis]), &self.storage.name);
            let last = first + wanted[axis] as i128 - 1;
            let what = if first == last { format!("index {first}") } else { format!("indices {first} to {last}") };
            let whose = if name.is_empty() { "a value".into() } else { format!("`{name}`") };
            return Err(Cause::OutOfBounds
                .because(format!("it reaches {what} on axis {axis} of {whose}, which has {}", self.shape[axis])));
        }
        let offset = Vec::from_iter(offset.iter().zip(&self.shape).map(|(at, extent)| (*at as usize).min(*extent)));
        let rest = |extents: &[usize]| {
            Vec::from_iter(extents.iter().zip(&offset).map(|(extent, at)| extent.saturating_sub(*at)))
        };
        let skipped: usize = offset.iter().zip(&self.strides).map(|(at, stride)| at * stride).sum();
        let window = Array {
            is_window: true,
            offset: self.offset + skipped * self.data_type.bytes(),
            shape: shape.into(),
            backed: shape::lesser(shape, &rest(&self.backed)),
            ..self.clone()
        };
        Ok(window.with_valid(&shape::lesser(wanted, &rest(&self.valid))))
    }

    pub fn with_axes(&self, axes: &[usize]) -> Array {
        let [shape, strides, valid, backed] = [&self.shape, &self.strides, &self.valid, &self.backed]
            .map(|it| axes.iter().map(|&axis| it[axis]).collect());
        Array { shape, strides, valid, backed, ..self.clone() }
    }

    /// Negative axes count from the end.
    pub fn transposed(&self, first: i64, second: i64) -> Result<Array> {
        let mut axes = Vec::from_iter(0..self.shape.len());
        axes.swap(self.axis(first)?, self.axis(second)?);
        Ok(self.with_axes(&axes))
    }

    pub fn axis(&self, axis: i64) -> Result<usize> {
        let rank = self.shape.len() as i64;
        match (-rank..rank).contains(&axis) {
            true => Ok(axis.rem_euclid(rank) as usize),
            false => invalid(format!("{:?} has no axis {axis}", self.shape)),
        }
    }

    /// `None` if it takes a copy.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Array> {
        let [valid, backed] = [&self.valid, &self.backed].map(|it| shape::reshaped_valid(&self.shape, it, shape));
        let long = Vec::from_iter((0..self.shape.len()).filter(|&axis| self.shape[axis] != 1));
        let strides = if long.iter().map(|&axis| &self.shape[axis]).eq(shape.iter().filter(|it| **it != 1)) {
            let mut own = long.iter().map(|&axis| self.strides[axis]);
            shape.iter().map(|extent| if *extent == 1 { Some(1) } else { own.next() }).collect::<Option<_>>()?
        } else {
            let packed = shape::strides(&self.shape);
            long.iter().all(|&axis| self.strides[axis] == packed[axis]).then(|| shape::strides(shape))?
        };
        (shape::count(&backed) == shape::count(&self.backed)).then(|| Array {
            shape: shape.into(),
            strides,
            valid,
            backed,
            ..self.clone()
        })
    }
}
