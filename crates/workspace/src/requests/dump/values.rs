//! Reads the values of single records.

use tilescope_formats::arrays::read_dumped_bytes;
use tilescope_ir::DataType;
use tilescope_ir::data::{Elements, PagedTensor, SharedBytes, TensorPair};
use tilescope_model::device::{ArgumentDump, ArgumentRecord, DumpStage, Payload};
use tilescope_model::{TaskId, TensorStatistics, TensorSums};

use crate::{RequestError, RunEntry};

const BYTES_AT_ONCE: u64 = 1 << 20;
/// The runtime truncates a record far below this.
const MAX_RECORD_BYTES: u64 = 512 << 20;

/// Its type, and where its bytes lie. The error completes "the record …".
fn layout(record: &ArgumentRecord) -> Result<(DataType, u64, u64), String> {
    match (record.payload, DataType::named(&record.data_type)) {
        (Payload::Bytes { offset, size }, Some(data_type)) => Ok((data_type, offset, size)),
        (Payload::Missing(reason), _) => Err(reason.into()),
        _ => Err("is of a scalar".into()),
    }
}

pub(super) fn read_bytes(dump: &ArgumentDump, record: &ArgumentRecord) -> Result<SharedBytes, String> {
    match layout(record)? {
        (_, _, 0) => Ok(Vec::new().into()),
        (_, _, size) if size > MAX_RECORD_BYTES => Err(format!("has more than {MAX_RECORD_BYTES} bytes")),
        (_, offset, size) => {
            Ok(read_dumped_bytes(dump, offset, size as usize).map_err(|error| error.to_string())?.into())
        }
    }
}

pub(in crate::requests) fn read_tensor(dump: &ArgumentDump, record: &ArgumentRecord) -> Result<PagedTensor, String> {
    Ok(PagedTensor::of_bytes(layout(record)?.0, &record.shape, read_bytes(dump, record)?))
}

pub(super) fn statistics_of(dump: &ArgumentDump, record: &ArgumentRecord) -> Result<TensorStatistics, String> {
    let (data_type, offset, size) = layout(record)?;
    let mut sums = TensorSums::default();
    for start in (0..size).step_by(BYTES_AT_ONCE as usize) {
        let bytes = read_dumped_bytes(dump, offset + start, (size - start).min(BYTES_AT_ONCE) as usize);
        for value in Elements::decode(&bytes.map_err(|error| error.to_string())?, data_type).iter() {
            sums.add(value);
        }
    }
    Ok(sums.finish())
}

pub(in crate::requests) fn unnamed(argument: u16) -> String {
    format!("argument {argument}")
}

pub(super) fn as_dumped(
    entry: &RunEntry,
    task: TaskId,
    argument: u16,
    stage: Option<DumpStage>,
) -> Result<TensorPair, RequestError> {
    let label = entry.id_layout().label(task);
    let is_wanted =
        |record: &&ArgumentRecord| record.index == argument && stage.is_none_or(|stage| stage == record.stage);
    let found =
        entry.device.dump.as_ref().and_then(|dump| Some((dump, dump.records_of(task).iter().rfind(is_wanted)?)));
    let (dump, record) =
        found.ok_or_else(|| RequestError::Invalid(format!("the dump has no such record of {label}")))?;
    let found =
        read_tensor(dump, record).map_err(|reason| RequestError::Unavailable(format!("that record {reason}")))?;
    Ok(TensorPair { name: unnamed(argument), found, expected: None })
}
