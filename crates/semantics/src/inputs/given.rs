//! An array from a file. It stays in that file's type, and only a part of it is widened at a time.

use tilescope_ir::data::numbers::byte_count;
use tilescope_ir::data::{Elements, SharedBytes, shape};
use tilescope_ir::{DataType, Fault};

use crate::Result;

const ELEMENTS_IN_A_PART: usize = 1 << 16;

#[derive(Clone, Debug)]
pub struct GivenArray {
    /// What messages call it, such as `x.pt`.
    pub file: String,
    pub data_type: DataType,
    pub shape: Vec<usize>,
    /// Row by row.
    pub bytes: SharedBytes,
}

impl GivenArray {
    /// Its elements in order, each part with the position of its first.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (usize, Elements)> {
        let parts = self.bytes.chunks(byte_count(ELEMENTS_IN_A_PART, self.data_type)).enumerate();
        parts.map(|(number, bytes)| (number * ELEMENTS_IN_A_PART, Elements::decode(bytes, self.data_type)))
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> {
        self.parts().flat_map(|(_, part)| (0..part.len()).map(move |position| part.get(position)))
    }

    pub fn is_all_nan(&self) -> bool {
        self.values().all(f64::is_nan)
    }

    pub(crate) fn count(&self) -> usize {
        shape::count(&self.shape)
    }

    /// Floats round to even, and integers wrap.
    pub(crate) fn bytes_as(&self, wanted: DataType) -> SharedBytes {
        let are_integers = !self.data_type.is_float() && !wanted.is_float();
        if self.data_type == wanted || (are_integers && self.data_type.bits() == wanted.bits()) {
            return self.bytes.clone();
        }
        let mut bytes = Vec::with_capacity(byte_count(self.count(), wanted));
        for (_, part) in self.parts() {
            bytes.extend(part.encode(wanted));
        }
        bytes.into()
    }

    /// NumPy lacks some types. Such a float travels as FP32, a 4-bit integer as an 8-bit one, and from PyTorch an
    /// unsigned integer as a signed one.
    pub(crate) fn require_type(&self, name: &str, wanted: DataType) -> Result<()> {
        let found = self.data_type;
        let is_carrier = if wanted.is_float() {
            found == DataType::Fp32 && wanted != DataType::Fp16
        } else {
            !found.is_float()
                && found.bytes() == wanted.bytes()
                && (wanted.is_unsigned() || matches!(wanted, DataType::Index | DataType::Int4))
        };
        if found == wanted || is_carrier {
            return Ok(());
        }
        Err(Fault::invalid(format!("{} holds {}, and `{name}` is {}", self.file, found.as_str(), wanted.as_str())))
    }
}
