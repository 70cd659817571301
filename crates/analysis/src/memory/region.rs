//! The bytes that a tile, or a window of one, lies in.

use crate::intervals;
use tilescope_ir::ArrayType;
use tilescope_ir::ops::Window;
use tilescope_model::Space;

use super::scalars::Scalars;

/// The first byte, and the one after the last.
pub(super) type Run = (u64, u64);

/// Equal runs of bytes at equal distances. Only a window into a wider tile has several.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Region {
    pub space: Space,
    pub start: u64,
    length: u64,
    runs: u64,
    stride: u64,
    /// If not, the bytes are some part of these, and which part is not known.
    pub is_exact: bool,
}

impl Region {
    pub fn contiguous(space: Space, start: u64, length: u64) -> Region {
        Region { space, start, length, runs: 1, stride: 0, is_exact: true }
    }

    pub fn runs(self) -> impl Iterator<Item = Run> {
        (0..self.runs).map(move |run| self.start + run * self.stride).map(move |start| (start, start + self.length))
    }

    pub fn end(self) -> u64 {
        self.start + self.runs.saturating_sub(1) * self.stride + self.length
    }

    /// A part of `tile`, which lies here. Its offset and its shape may depend on scalars that are not known.
    pub fn window(self, tile: &ArrayType, window: &Window, scalars: &Scalars) -> Region {
        self.exact_window(tile, window, scalars).unwrap_or(Region { is_exact: false, ..self })
    }

    fn exact_window(self, tile: &ArrayType, window: &Window, scalars: &Scalars) -> Option<Region> {
        let offsets = scalars.counts(&window.offset)?;
        let size = scalars.counts(&window.shape)?;
        let extents = scalars.counts(&tile.shape())?;
        if size == extents && offsets.iter().all(|&offset| offset == 0) {
            return Some(self);
        }
        let (blayout, slayout, fractal) = tile.full_tile_layout()?;
        let (&[row, column], &[rows, columns], &[height, width]) = (&offsets[..], &size[..], &extents[..]) else {
            return None;
        };
        if !self.is_exact || height.max(width) >= 1 << 16 {
            return None;
        }
        let down = Axis::clipped(row, rows, height);
        let across = Axis::clipped(column, columns, width);
        let bits = tile.data_type.bits();
        let has_fractals = matches!(self.space, Space::Mat | Space::Acc);
        match (blayout, slayout) {
            ("row_major", "none_box") => self.lines(down, across, bits),
            ("col_major", "none_box") => self.lines(across, down, bits),
            ("col_major", "row_major") if has_fractals => self.strips(across, down, bits, fractal),
            ("row_major", "col_major") if has_fractals => self.strips(down, across, bits, fractal),
            _ => None,
        }
    }

    /// A window of a tile that is stored line by line. `inner` runs along a line.
    fn lines(self, outer: Axis, inner: Axis, element_bits: u64) -> Option<Region> {
        let bytes = |elements: u64| elements * element_bits / 8;
        let stride = if self.runs <= 1 || self.length == self.stride {
            bytes(inner.extent)
        } else if (self.runs, self.length) == (outer.extent, bytes(inner.extent)) {
            self.stride
        } else {
            return None;
        };
        let start = self.start + outer.offset * stride + bytes(inner.offset);
        Some(Region { start, length: bytes(inner.size), runs: outer.size, stride, ..self })
    }

    /// A window of a tile that is stored in strips, each one fractal wide. `outer` runs from strip to strip.
    fn strips(self, outer: Axis, inner: Axis, element_bits: u64, fractal_bytes: u64) -> Option<Region> {
        const FRACTAL_LINES: u64 = 16;
        let strip_bits = fractal_bytes.min(1 << 16) / FRACTAL_LINES * 8;
        let strip_width = strip_bits.checked_div(element_bits).filter(|&width| width > 0)?;
        let is_aligned = [outer.offset, outer.size].iter().all(|count| count.is_multiple_of(strip_width));
        if !is_aligned || !inner.extent.is_multiple_of(FRACTAL_LINES) {
            return None;
        }
        let [offset, size, extent] = [outer.offset, outer.size, outer.extent].map(|count| count / strip_width);
        self.lines(Axis { offset, size, extent }, inner, strip_bits)
    }
}

/// A window along one axis of its tile.
#[derive(Clone, Copy)]
struct Axis {
    offset: u64,
    size: u64,
    extent: u64,
}

impl Axis {
    /// What lies past the tile's edge is none of its bytes.
    fn clipped(offset: u64, size: u64, extent: u64) -> Axis {
        let offset = offset.min(extent);
        Axis { offset, size: size.min(extent - offset), extent }
    }
}

/// Runs in order, none of which touch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ByteSet(Vec<Run>);

impl ByteSet {
    pub fn of(region: Region) -> ByteSet {
        ByteSet(intervals::union(region.runs().filter(|(start, end)| start < end).collect()))
    }

    pub fn without(&self, other: &ByteSet) -> ByteSet {
        let mut kept = Vec::new();
        for &(mut start, end) in &self.0 {
            let first_hole = other.0.partition_point(|hole| hole.1 <= start);
            for &(hole_start, hole_end) in other.0[first_hole..].iter().take_while(|hole| hole.0 < end) {
                if start < hole_start {
                    kept.push((start, hole_start));
                }
                start = hole_end;
            }
            if start < end {
                kept.push((start, end));
            }
        }
        ByteSet(kept)
    }

    pub fn shared_with(&self, other: &ByteSet) -> ByteSet {
        self.without(&self.without(other))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn run_count(&self) -> usize {
        self.0.len()
    }

    /// From its first byte to its last.
    pub fn span(&self) -> Option<Run> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }
}
