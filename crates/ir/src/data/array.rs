//! A tensor or a tile: a strided part of some storage.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use tilescope_model::device::reach;

use tilescope_syntax::DataType;

use super::dense::Dense;
use super::numbers::{Elements, byte_count};
use super::pages::UNDEFINED;
use super::shape::{self, Extents};
use super::storage::{Content, Storage};
use crate::diagnostic::{Cause, Fault};

/// What both engines say of 4-bit elements that do not come in pairs.
pub const HALF_A_BYTE: &str = "a row of 4-bit elements must fill whole bytes";

/// Refuses a type of which PyPTO has only the name.
pub fn require_defined_bits(data_type: DataType) -> Result<(), Fault> {
    if data_type == DataType::Hf4 {
        return Err(Fault::unsupported("the type HF4, which no backend of PyPTO has,"));
    }
    Ok(())
}

#[derive(Clone)]
pub struct Array {
    pub storage: Rc<Storage>,
    pub data_type: DataType,
    pub is_tile: bool,
    /// The numbers of the slices that a core took on the way to it, the outermost first.
    pub slices: Vec<u64>,
    /// In bytes.
    pub offset: usize,
    pub shape: Extents,
    /// In elements.
    pub strides: Extents,
    pub valid: Extents,
    /// The part that has bytes behind it. A tile's padding has, and a tensor's has not.
    pub backed: Extents,
    /// How it leaves the array that it is a window of, if it does. Nothing outside is backed.
    pub overrun: Option<Rc<str>>,
}

/// The bytes of an array, without holding on to them.
#[derive(Clone, Debug)]
pub struct Region {
    pub storage: usize,
    offset: usize,
    width: usize,
    extents: Extents,
    strides: Extents,
}

impl Region {
    /// How many leading axes break it into ranges, and the bytes of each range.
    fn breaks(&self) -> (usize, usize) {
        let (axes, run) = shape::unbroken(&self.extents, &self.strides);
        (axes, run * self.width)
    }

    /// Its unbroken ranges, in the order of its elements.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let ((axes, length), offset, width) = (self.breaks(), self.offset, self.width);
        let starts = shape::positions(&self.extents[..axes], &self.strides[..axes]);
        starts.map(move |at| offset + at * width..offset + at * width + length)
    }

    /// The same, for the reads and writes of every operation: each range's start and length.
    fn for_each_run(&self, mut visit: impl FnMut(usize, usize)) {
        let (axes, length) = self.breaks();
        let Some(last) = axes.checked_sub(1) else { return visit(self.offset, length) };
        for first in shape::row_starts(&self.extents[..axes], &self.strides[..axes]) {
            for row in 0..self.extents[last] {
                visit(self.offset + (first + row * self.strides[last]) * self.width, length);
            }
        }
    }

    /// Where each element starts.
    pub fn addresses(&self) -> impl Iterator<Item = usize> + use<> {
        let (offset, width) = (self.offset, self.width);
        shape::positions(&self.extents, &self.strides).map(move |position| offset + position * width)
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
        self.offset..self.offset + reach(&self.extents, &self.strides) * self.width
    }
}

/// The `size` bytes of a region, in the order of its elements.
fn gathered(content: &Content, region: &Region, size: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size);
    region.for_each_run(|start, length| content.append_to(&mut bytes, start, length));
    bytes
}

impl Array {
    pub fn new(storage: Rc<Storage>, data_type: DataType, shape: &[usize], is_tile: bool) -> Array {
        let shape = Extents::from_slice(shape);
        Array {
            storage,
            data_type,
            is_tile,
            slices: Vec::new(),
            offset: 0,
            strides: shape::strides(&shape),
            valid: Extents::from_slice(&shape),
            backed: Extents::from_slice(&shape),
            shape,
            overrun: None,
        }
    }

    /// Two 4-bit elements share a byte, so such an array can be read and written only in whole pairs along its rows.
    pub fn require_whole_bytes(&self) -> Result<(), Fault> {
        let (Some((last_stride, strides)), Some(columns)) = (self.strides.split_last(), self.backed.last()) else {
            return Ok(());
        };
        let is_paired = *last_stride == 1 && columns % 2 == 0 && strides.iter().all(|stride| stride % 2 == 0);
        require_defined_bits(self.data_type)?;
        if self.data_type.bits() < 8 && !is_paired {
            return Err(Fault::invalid(HALF_A_BYTE));
        }
        Ok(())
    }

    pub fn region(&self) -> Region {
        let (mut extents, mut strides) = (Extents::from_slice(&self.backed), Extents::from_slice(&self.strides));
        if self.data_type.bits() < 8 {
            extents.last_mut().into_iter().for_each(|columns| *columns /= 2);
            strides.iter_mut().rev().skip(1).for_each(|stride| *stride /= 2);
        }
        Region { storage: self.storage.id, offset: self.offset, width: self.data_type.bytes(), extents, strides }
    }

    /// Those of the part that is backed, row by row. Its content must be known.
    pub fn backed_bytes(&self) -> Vec<u8> {
        self.with_backed_bytes(&self.storage.content.borrow(), |bytes| bytes.into_owned())
    }

    /// Calls `take` with the bytes of the part that is backed, row by row.
    fn with_backed_bytes<T>(&self, content: &Content, take: impl FnOnce(Cow<[u8]>) -> T) -> T {
        if let ([.., rows, columns], [.., 1, stride]) = (&self.backed[..], &self.strides[..])
            && (*stride > 1 && *rows > 1 && *columns > 1 && self.data_type.bits() >= 8)
        {
            // Its columns are unbroken, and reading those is far quicker than reading single elements.
            let last = self.shape.len() - 1;
            return take(self.transposed(last - 1, last).transposed_bytes(content).into());
        }
        let size = byte_count(shape::count(&self.backed), self.data_type);
        let region = self.region();
        if let Content::Bytes(all) = content
            && region.breaks().0 == 0
            && let Some(own) = all.get(self.offset..self.offset + size)
        {
            return take(own.into());
        }
        take(gathered(content, &region, size).into())
    }

    fn transposed_bytes(&self, content: &Content) -> Vec<u8> {
        let (last, width) = (self.shape.len() - 1, self.data_type.bytes());
        let bytes = gathered(content, &self.region(), shape::count(&self.backed) * width);
        tilescope_simd::transposed(&bytes, self.backed[last - 1], self.backed[last], width)
    }

    /// What has no bytes behind it is undefined.
    pub fn read(&self) -> Dense {
        let elements = match &*self.storage.content.borrow() {
            Content::Unknown => Elements::Unknown,
            content => self.with_backed_bytes(content, |bytes| Elements::decode(&bytes, self.data_type)),
        };
        Dense {
            valid: Extents::from_slice(&self.valid),
            ..Dense::new(self.data_type, &self.backed, elements).resized(&self.shape)
        }
    }

    /// The same as bytes. Its content must be known, and each element must have whole bytes.
    pub fn read_bytes(&self) -> Vec<u8> {
        let bytes = self.backed_bytes();
        if self.backed == self.shape {
            return bytes;
        }
        let [from, to] = [&self.backed, &self.shape].map(|shape| {
            let mut in_bytes = shape.clone();
            in_bytes[shape.len() - 1] *= self.data_type.bytes();
            in_bytes
        });
        shape::resized(&bytes, &from, &to, UNDEFINED)
    }

    /// `elements` has one for each that is backed.
    pub fn write(&self, elements: &Elements) {
        match elements {
            Elements::Unknown => self.storage.change(|content| *content = Content::Unknown),
            _ if self.storage.is_unknown() => {}
            _ => self.write_bytes(elements.encode(self.data_type)),
        }
    }

    /// `bytes` has those of the part that is backed.
    pub fn write_bytes(&self, bytes: Vec<u8>) {
        let region = self.region();
        self.storage.change(|content| match content {
            Content::Bytes(old) if self.offset == 0 && region.breaks().0 == 0 && old.len() <= bytes.len() => {
                *old = bytes
            }
            _ => {
                let mut done = 0;
                region.for_each_run(|start, length| {
                    content.write(start, &bytes[done..done + length]);
                    done += length;
                });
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

    /// The part of `shape` at `offset`, of which `valid` is wanted.
    pub fn window(&self, offset: &[i64], shape: &[usize], valid: &[usize]) -> Result<Array, Fault> {
        let rank = self.shape.len();
        if [offset.len(), shape.len(), valid.len()] != [rank; 3] {
            let message =
                format!("a window of {shape:?} at {offset:?} does not have the {rank} axes of {:?}", self.shape);
            return Err(Fault::invalid(message));
        }
        let mut window = Array { shape: shape.into(), ..self.clone() };
        let mut skipped = 0;
        let mut overrun = None;
        for axis in 0..rank {
            let start = usize::try_from(offset[axis]).unwrap_or(usize::MAX);
            if start.saturating_add(valid[axis]) > self.shape[axis] && overrun.is_none() {
                overrun = Some(self.describe_overrun(axis, offset[axis], valid[axis]));
            }
            window.backed[axis] = shape[axis].min(self.backed[axis].saturating_sub(start));
            skipped += start.min(self.shape[axis]) * self.strides[axis];
        }
        if self.data_type.bits() < 8 && skipped % 2 == 1 {
            return Err(Fault::invalid("a window of 4-bit elements must start at a whole byte"));
        }
        window.offset += byte_count(skipped, self.data_type);
        let is_cut = (0..rank).any(|axis| window.backed[axis] < valid[axis]) && !valid.contains(&0);
        window.overrun = overrun.or(self.overrun.clone()).filter(|_| is_cut);
        Ok(window.with_valid(valid))
    }

    fn describe_overrun(&self, axis: usize, first: i64, length: usize) -> Rc<str> {
        let last = i128::from(first) + length as i128 - 1;
        let indices = if length == 1 { format!("index {first}") } else { format!("indices {first} to {last}") };
        let name = if self.storage.name.is_empty() { "a value".into() } else { format!("`{}`", self.storage.name) };
        format!("it reaches {indices} on axis {axis} of {name}, which has {}", self.shape[axis]).into()
    }

    /// A write outside would change another tensor on the device, so a run does not go on from it.
    pub fn require_inside(&self) -> Result<(), Fault> {
        match &self.overrun {
            Some(overrun) => Err(Fault::new(Cause::OutOfBounds, &**overrun)),
            None => Ok(()),
        }
    }

    pub fn with_axes(&self, axes: &[usize]) -> Array {
        let pick = |all: &[usize]| axes.iter().map(|&axis| all[axis]).collect();
        let mut array = Array {
            shape: pick(&self.shape),
            strides: pick(&self.strides),
            valid: pick(&self.valid),
            backed: pick(&self.backed),
            ..self.clone()
        };
        if self.backed.contains(&0) {
            array.backed.fill(0);
        }
        array
    }

    pub fn transposed(&self, first: usize, second: usize) -> Array {
        let mut axes = Vec::from_iter(0..self.shape.len());
        axes.swap(first, second);
        self.with_axes(&axes)
    }

    /// Whether its rows follow each other with no gap.
    pub fn is_packed(&self) -> bool {
        let packed = shape::strides(&self.shape);
        (0..self.shape.len()).all(|axis| self.shape[axis] == 1 || self.strides[axis] == packed[axis])
    }

    /// The same bytes in another shape, of which `backed` have bytes behind them. `None` if that takes a copy.
    pub fn reshaped(&self, shape: &[usize], backed: &[usize]) -> Option<Array> {
        let long_axes = Vec::from_iter((0..self.shape.len()).filter(|&axis| self.shape[axis] != 1));
        let long_extents = long_axes.iter().map(|&axis| &self.shape[axis]);
        let strides = if long_extents.eq(shape.iter().filter(|extent| **extent != 1)) {
            let mut own = long_axes.iter().map(|&axis| self.strides[axis]);
            shape.iter().map(|extent| if *extent == 1 { Some(1) } else { own.next() }).collect::<Option<_>>()?
        } else if self.is_packed() {
            shape::strides(shape)
        } else {
            return None;
        };
        if shape::count(backed) != shape::count(&self.backed) {
            return None;
        }
        Some(Array { shape: shape.into(), strides, valid: backed.into(), backed: backed.into(), ..self.clone() })
    }
}
