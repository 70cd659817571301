//! A tensor that a capture saved for a launch: a view of a file in `tensors/`, which has the bytes of a whole storage.

use std::path::{Path, PathBuf};
use tilescope_model::device::reach;

use serde::Deserialize;
use tilescope_syntax::DataType;

use super::{Room, StoredArray, in_row_order, torch};
use crate::input::describe;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct CapturedTensor {
    /// The file's name, which is a digest of its bytes. `None` if it was not saved.
    pub contents: Option<String>,
    pub shape: Vec<usize>,
    pub dtype: String,
    pub stride: Vec<usize>,
    pub storage_offset: usize,
    element_size: usize,
}

impl CapturedTensor {
    /// Where a capture keeps the bytes of tensors.
    pub const FOLDER: &str = "tensors";

    /// In elements of its storage. `None` if its fields do not fit each other.
    fn end(&self) -> Option<usize> {
        if self.shape.contains(&0) {
            return Some(0);
        }
        let end = self.storage_offset.saturating_add(reach(&self.shape, &self.stride));
        (self.shape.len() == self.stride.len() && end < usize::MAX).then_some(end)
    }

    fn path(&self, capture: &Path) -> PathBuf {
        // The name is data, so it can only name a file in that folder.
        let name = self.contents.as_ref().and_then(|name| Path::new(name).file_name()).unwrap_or_default();
        capture.join(CapturedTensor::FOLDER).join(name)
    }

    /// All of its storage, in one row. `None` if it has no more elements than this view, or was not saved.
    pub fn larger_storage(&self, capture: &Path) -> Option<CapturedTensor> {
        let bytes = self.path(capture).symlink_metadata().ok().filter(|file| file.is_file())?.len();
        let length = (bytes as usize).checked_div(self.element_size)?;
        let count = self.shape.iter().try_fold(1_usize, |count, extent| count.checked_mul(*extent))?;
        (length > count).then(|| CapturedTensor {
            shape: vec![length],
            stride: vec![1],
            storage_offset: 0,
            ..self.clone()
        })
    }

    /// A type that is not known is read as its bytes.
    pub fn read(&self, capture: &Path, max_bytes: usize) -> Result<StoredArray> {
        let path = self.path(capture);
        let refuse = |cause: String| Error::new(&path, cause);
        let file = path.symlink_metadata().map_err(|error| refuse(describe(&error)))?;
        let width = self.element_size;
        let needed = self.end().and_then(|end| end.checked_mul(width)).filter(|_| width > 0);
        if !file.is_file() || needed.is_none_or(|bytes| bytes as u64 > file.len()) {
            return Err(refuse("it does not hold the tensor that the capture describes".into()));
        }
        let mut room = Room { limit: max_bytes, used: 0 };
        room.take(&[file.len() as usize], 1).and_then(|_| room.take(&self.shape, width)).map_err(refuse)?;
        let storage = std::fs::read(&path).map_err(|error| refuse(describe(&error)))?;
        let start = if needed == Some(0) { 0 } else { self.storage_offset * width };
        let bytes = in_row_order(&storage[start..], &self.shape, &self.stride, width);
        let has_width = |data_type: &Option<DataType>| data_type.map_or(64, |own| own.bits() as usize) == 8 * width;
        Ok(match torch::type_named(&self.dtype).filter(has_width) {
            Some(data_type) => StoredArray::new(data_type, self.shape.clone(), bytes),
            None if width == 1 => StoredArray::new(Some(DataType::Uint8), self.shape.clone(), bytes),
            None => StoredArray::new(Some(DataType::Uint8), [&self.shape[..], &[width]].concat(), bytes),
        })
    }
}
