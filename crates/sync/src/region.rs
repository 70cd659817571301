//! The bytes that an instruction touches.

use std::fmt;

use crate::integer::Terms;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// A buffer of the core, by its `TileType`.
    Local(&'static str),
    /// Global memory, from an address that is not known.
    Global { base: Terms, element_bytes: i64 },
}

/// `rows` runs of `length` bytes, which start `stride` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    start: i64,
    rows: i64,
    stride: i64,
    length: i64,
}

/// No address or extent is greater, so that the arithmetic below cannot overflow.
const MAX_BYTES: i64 = 1 << 48;
/// Regions with more rows than this are compared by their first and last bytes alone.
const MAX_ROWS_COMPARED: i64 = 1024;

impl Region {
    pub fn new(start: i64, rows: i64, stride: i64, length: i64) -> Option<Region> {
        let span = rows.checked_mul(stride.max(length))?;
        if rows < 1 || length < 1 || stride < 0 || span > MAX_BYTES || start.unsigned_abs() > MAX_BYTES as u64 {
            return None;
        }
        if rows == 1 || stride <= length {
            let length = (rows - 1) * stride + length;
            return Some(Region { start, rows: 1, stride: length, length });
        }
        Some(Region { start, rows, stride, length })
    }

    fn end(self) -> i64 {
        self.start + (self.rows - 1) * self.stride + self.length
    }

    /// Its size, if it has no gaps.
    pub fn contiguous_bytes(self) -> Option<i64> {
        (self.rows == 1).then_some(self.length)
    }

    pub fn overlaps(self, other: Region) -> bool {
        if self.end() <= other.start || other.end() <= self.start {
            return false;
        }
        if self.rows > other.rows {
            return other.overlaps(self);
        }
        if self.stride == other.stride {
            let shift = (other.start - self.start).rem_euclid(self.stride);
            return shift < self.length || shift + other.length > self.stride;
        }
        self.rows > MAX_ROWS_COMPARED
            || (0..self.rows).any(|row| other.touches(self.start + row * self.stride, self.length))
    }

    fn touches(self, start: i64, length: i64) -> bool {
        let first_row_that_ends_later = ((start - self.start - self.length).div_euclid(self.stride) + 1).max(0);
        first_row_that_ends_later < self.rows && self.start + first_row_that_ends_later * self.stride < start + length
    }

    /// From the first to the last byte that both span.
    pub fn shared_with(self, other: Region) -> impl fmt::Display {
        format!("bytes {} to {}", self.start.max(other.start), self.end().min(other.end()) - 1)
    }
}
