//! Files of arrays: NumPy's `.npy` and `.npz`, and PyTorch's `.pt`. Each is read as data, and nothing in one is run.

mod archive;
mod captured;
mod dumped;
mod npy;
mod pickle;
mod saved_call;
mod torch;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use tilescope_syntax::DataType;

use crate::{Result, Source};
use archive::Archive;
pub use captured::CapturedTensor;
pub(crate) use dumped::USUAL_BYTES_FILE;
pub use dumped::{dumped_bytes_beside, read_dumped_bytes};
pub use npy::{npy_type, write_npy};
pub use saved_call::{SAVED_CALL_FOLDER, SAVED_CALL_LISTING, read_left_out};

const EXTENSIONS: [&str; 4] = ["npy", "npz", "pt", "pth"];

/// Why a file is refused.
type Reading<T> = std::result::Result<T, String>;

/// Row by row, little-endian, and in its own type.
pub struct StoredArray {
    /// Its key within its file. `None` if it is all that the file holds.
    pub key: Option<String>,
    pub data_type: DataType,
    /// Whether the file has float64, which is rounded to FP32 here.
    pub was_double: bool,
    /// Whether some of those are too large or too small for FP32 to keep their digits.
    pub has_lost_range: bool,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl StoredArray {
    /// `data_type` is `None` for float64.
    fn new(data_type: Option<DataType>, shape: Vec<usize>, mut bytes: Vec<u8>) -> StoredArray {
        let was_double = data_type.is_none();
        let mut has_lost_range = false;
        if was_double {
            let doubles = || bytes.as_chunks().0.iter().map(|double| f64::from_le_bytes(*double));
            has_lost_range = doubles().any(|value| value.is_finite() && value != 0.0 && !(value as f32).is_normal());
            bytes = doubles().flat_map(|value| (value as f32).to_le_bytes()).collect();
        }
        StoredArray {
            key: None,
            data_type: data_type.unwrap_or(DataType::Fp32),
            was_double,
            has_lost_range,
            shape,
            bytes,
        }
    }
}

/// The memory that one file's arrays may take together.
struct Room {
    limit: usize,
    used: usize,
}

impl Room {
    fn require(&self, bytes: usize) -> Reading<()> {
        if self.used.saturating_add(bytes) > self.limit {
            return Err(format!("it needs more than {} bytes of memory (--max-memory)", self.limit));
        }
        Ok(())
    }

    /// Gives the array's size.
    fn take(&mut self, shape: &[usize], width: usize) -> Reading<usize> {
        let size = shape.iter().fold(width, |all, extent| all.saturating_mul(*extent));
        self.require(size)?;
        self.used += size;
        Ok(size)
    }
}

/// Reads `size` bytes, or as many as there are. An archive's member that ends there has its checksum tested.
fn read_up_to(mut from: impl Read, size: usize) -> Reading<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| format!("this machine has no room for its {size} bytes"))?;
    (&mut from).take(size as u64).read_to_end(&mut bytes).and_then(|_| from.read(&mut [0])).map_err(damaged)?;
    Ok(bytes)
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is damaged: {error}")
}

/// The elements of a view, row by row. It must lie within `bytes`, and its strides are in elements.
fn in_row_order(bytes: &[u8], shape: &[usize], strides: &[usize], width: usize) -> Vec<u8> {
    let count: usize = shape.iter().product();
    let mut ordered = Vec::with_capacity(count * width);
    let mut index = vec![0; shape.len()];
    let mut position = 0;
    for _ in 0..count {
        ordered.extend_from_slice(&bytes[position * width..][..width]);
        for axis in (0..shape.len()).rev() {
            if index[axis] + 1 < shape[axis] {
                index[axis] += 1;
                position += strides[axis];
                break;
            }
            position -= index[axis] * strides[axis];
            index[axis] = 0;
        }
    }
    ordered
}

pub fn is_array_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
}

fn read_npz(archive: &Archive, room: &mut Room) -> Reading<Vec<StoredArray>> {
    let mut arrays = Vec::new();
    for name in archive.names() {
        let array = npy::read(archive.member(name)?, room).map_err(|cause| format!("in {name}: {cause}"))?;
        arrays.push(StoredArray { key: Some(name.strip_suffix(".npy").unwrap_or(name).into()), ..array });
    }
    Ok(arrays)
}

/// The extension says what the file is. `max_bytes` is the interpreter's memory.
pub fn read_arrays(source: &Source, max_bytes: usize) -> Result<Vec<StoredArray>> {
    let file = File::open(source.path()).map_err(|error| source.io_error(&error))?;
    let room = &mut Room { limit: max_bytes, used: 0 };
    let arrays = match source.path().extension().and_then(|extension| extension.to_str()) {
        Some("npy") => npy::read(file, room).map(|array| vec![array]),
        Some("npz") => Archive::open(file, "`numpy.savez` writes").and_then(|archive| read_npz(&archive, room)),
        _ => Archive::open(file, "`torch.save` has written since PyTorch 1.6")
            .and_then(|archive| torch::read(&archive, room)),
    };
    arrays.map_err(|cause| source.error(cause))
}
