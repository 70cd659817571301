//! Folders of `<parameter>.npy`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tilescope_formats::{Error, npy_type, read_npy, write_npy};
use tilescope_semantics::{Dense, Elements, Limits, Number, StatedShape, Supplied, Tolerance};

use super::{ProgramError, source_of};
use crate::OpenOptions;

/// What a program is run on, and what is expected of it.
#[derive(Clone, Debug, Default)]
pub struct InputQuery {
    pub inputs: Option<PathBuf>,
    pub expect: Option<PathBuf>,
    pub shapes: Vec<StatedShape>,
    pub scalars: Vec<(String, Number)>,
    pub seed: u64,
    pub tolerance: Tolerance,
    pub limits: Limits,
}

impl InputQuery {
    fn read_folder(
        &self,
        folder: Option<&Path>,
        is_expected: bool,
        options: &OpenOptions,
    ) -> Result<BTreeMap<String, Dense>, Error> {
        let Some(folder) = folder else { return Ok(BTreeMap::new()) };
        let files = folder.read_dir().map_err(|error| Error::new(folder, error.kind()))?.flatten().map(|it| it.path());
        // macOS leaves a `._a.npy` beside each file that it copies.
        let named = files.filter_map(|path| {
            Some((path.file_name()?.to_str()?.strip_suffix(".npy").filter(|it| !it.starts_with('.'))?.to_owned(), path))
        });
        let read = |(name, path): (String, PathBuf)| match read_npy(&source_of(&path, options)?, self.limits.memory)? {
            it if it.was_double && !is_expected && !it.shape.is_empty() => Err(Error::new(
                &path,
                "it holds float64, which PyPTO does not have; save `array.astype(numpy.float32)`",
            )),
            it => match Elements::decode(&it.bytes, it.data_type) {
                values if is_expected && values.iter().all(f64::is_nan) => {
                    Err(Error::new(&path, "it holds only NaNs, so no value would be compared"))
                }
                values => Ok((name, Dense::new(it.data_type, &it.shape, values))),
            },
        };
        let arrays: BTreeMap<_, _> = named.map(read).collect::<Result<_, _>>()?;
        if arrays.is_empty() {
            Err(Error::new(folder, "it holds no .npy file; save one for each parameter, under its name"))
        } else {
            Ok(arrays)
        }
    }

    pub(crate) fn supplied(&self, options: &OpenOptions) -> Result<Supplied, Error> {
        Ok(Supplied {
            arrays: self.read_folder(self.inputs.as_deref(), false, options)?,
            expected: self.read_folder(self.expect.as_deref(), true, options)?,
            shapes: self.shapes.clone(),
            scalars: self.scalars.iter().cloned().collect(),
            seed: self.seed,
        })
    }

    /// Every file in the folders that are read.
    pub(super) fn array_files(&self) -> Vec<PathBuf> {
        let listings = self.inputs.iter().chain(&self.expect).filter_map(|folder| folder.read_dir().ok());
        listings.flatten().flatten().map(|entry| entry.path()).collect()
    }

    pub(super) fn require_apart(&self, out: &Path) -> Result<(), ProgramError> {
        let is_same =
            |folder: &&PathBuf| out.canonicalize().is_ok_and(|out| folder.canonicalize().is_ok_and(|it| it == out));
        match self.inputs.iter().chain(&self.expect).find(is_same) {
            Some(folder) => Err(ProgramError::Invalid(format!(
                "{} is read, and so is not written to; choose another --out",
                folder.display()
            ))),
            None => Ok(()),
        }
    }
}

pub(super) fn write_array(writer: &mut impl Write, values: &Dense) -> io::Result<()> {
    let data_type = npy_type(values.data_type);
    write_npy(writer, data_type, &values.shape, &values.elements.encode(data_type))
}
