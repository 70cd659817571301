//! Finds a tensor that changed between the task that wrote it and a task that read it.
//!
//! A write past the end of one tensor lands in the next. That leaves each task right on its own inputs, and shows only
//! in this way.

use std::ops::Range;

use tilescope_analysis::tensors::{SharedRun, shared_runs};
use tilescope_ir::DataType;
use tilescope_ir::data::{PagedTensor, TensorPair};
use tilescope_model::TaskId;
use tilescope_model::device::{ArgumentRecord, Payload};
use tilescope_semantics::{Difference, exact_difference};

use super::tasks::DumpedRun;
use super::values::read_bytes;

/// What a task was given, beside what the earlier tasks had left there.
pub(super) struct Handover {
    /// The last of those whose values did not arrive.
    pub changed_from: TaskId,
    pub difference: Difference,
    pub values: TensorPair,
}

/// The parts of `runs` that no later writer has covered, which they then cover. All count in the reader's elements.
fn uncovered(runs: Vec<SharedRun>, is_covered: &mut [bool]) -> Vec<(Range<usize>, usize)> {
    let mut parts = Vec::new();
    for SharedRun { starts: [start, in_writer], length } in runs {
        let mut done = 0;
        for same in is_covered[start..start + length].chunk_by(|a, b| a == b) {
            if !same[0] {
                parts.push((start + done..start + done + same.len(), in_writer + done));
            }
            done += same.len();
        }
        is_covered[start..start + length].fill(true);
    }
    parts
}

impl<'a> DumpedRun<'a> {
    /// `None` unless it is proved that the tensor changed.
    pub(super) fn change_before(&self, reader: &'a ArgumentRecord, name: &str) -> Option<Handover> {
        let data_type = DataType::named(&reader.data_type).filter(|data_type| data_type.bits() >= 8)?;
        if !reader.is_before() || !matches!(reader.payload, Payload::Bytes { .. }) || !self.is_undisturbed(reader) {
            return None;
        }
        let mut writers =
            self.writers_of(reader).rev().filter(|writer| self.is_earlier(writer.task, reader.task)).peekable();
        writers.peek()?;
        // A heap hands its addresses out again, so only an edge shows that two tasks mean the same tensor.
        let awaited = self.graph?.awaited_by(reader.task);
        let given = read_bytes(self.dump, reader).ok()?;
        let width = data_type.bytes();
        let mut is_covered = vec![false; given.len() / width];
        let mut left_over = is_covered.len();
        let mut expected = given.to_vec();
        let mut changed_from = None;
        for writer in writers {
            // What such a writer covers cannot be told, so no earlier one counts.
            if left_over == 0
                || writer.data_type != reader.data_type
                || !matches!(writer.payload, Payload::Bytes { .. })
            {
                break;
            }
            let parts = uncovered(shared_runs([reader, writer]), &mut is_covered);
            left_over -= parts.iter().map(|(part, _)| part.len()).sum::<usize>();
            if parts.is_empty() || !awaited.contains(&writer.task) || !self.is_undisturbed(writer) {
                continue;
            }
            let written = read_bytes(self.dump, writer).ok()?;
            for (part, in_writer) in parts {
                let own = &mut expected[part.start * width..part.end * width];
                let left = &written[in_writer * width..][..own.len()];
                if own != left {
                    own.copy_from_slice(left);
                    changed_from.get_or_insert(writer.task);
                }
            }
        }
        let changed_from = changed_from?;
        let [expected, found] =
            [expected.into(), given].map(|bytes| PagedTensor::of_bytes(data_type, &reader.shape, bytes));
        let difference = exact_difference(name, [&expected, &found], std::slice::from_ref(&(0..found.count())))?;
        Some(Handover {
            changed_from,
            difference,
            values: TensorPair { name: name.into(), found, expected: Some(expected) },
        })
    }
}
