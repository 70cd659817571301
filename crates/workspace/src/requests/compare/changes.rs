//! Which elements of a tensor a task or a launch has changed. The rest may be left-over memory, and is not compared.

use std::ops::Range;
use tilescope_ir::DataType;

use tilescope_ir::data::PagedTensor;

pub(super) fn mark_changes(before: &PagedTensor, after: &PagedTensor, is_changed: &mut [bool]) {
    const PIECE: usize = 1 << 16;
    // Each element needs bytes of its own.
    let data_type = if after.data_type.bits() < 8 { DataType::Fp32 } else { after.data_type };
    let width = data_type.bytes();
    for (number, marks) in is_changed.chunks_mut(PIECE).enumerate() {
        let [old, new] = [before, after].map(|tensor| tensor.elements(number * PIECE..number * PIECE + marks.len()));
        let [old, new] = [old.encode(data_type), new.encode(data_type)];
        for (mark, (old, new)) in marks.iter_mut().zip(old.chunks(width).zip(new.chunks(width))) {
            *mark |= old != new;
        }
    }
}

pub(super) fn ranges_of(marks: &[bool]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for same in marks.chunk_by(|a, b| a == b) {
        ranges.extend(same[0].then(|| start..start + same.len()));
        start += same.len();
    }
    ranges
}
