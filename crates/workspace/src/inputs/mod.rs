//! The arrays that a program is run on: a folder with a file for each parameter, or one file with them all.

pub mod options;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tilescope_formats::arrays::{SAVED_CALL_FOLDER, SAVED_CALL_LISTING, is_array_file, read_arrays, read_left_out};
use tilescope_formats::{Error, canonical};
use tilescope_ir::Number;
use tilescope_semantics::{GivenArray, Limits, SavedCall, StatedShape, Supplied, Tolerance};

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
    /// Whether to generate inputs even where a capture has saved a call's.
    pub ignores_saved_call: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Expected,
}

fn array_files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(Vec::from_iter(is_array_file(path).then(|| path.to_owned())));
    }
    let entries = path.read_dir().map_err(|error| Error::new(path, error.kind()))?;
    // macOS leaves a `._a.npy` beside each file that it copies.
    let shown = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files = Vec::from_iter(shown.map(|entry| entry.path()).filter(|file| is_array_file(file)));
    files.sort();
    Ok(files)
}

impl InputQuery {
    /// An array has the name of its key, or else that of its file.
    fn read_files(
        &self,
        files: &[PathBuf],
        role: Role,
        options: &OpenOptions,
    ) -> Result<BTreeMap<String, GivenArray>, Error> {
        let mut arrays = BTreeMap::new();
        for path in files {
            let file_name = path.file_name().unwrap_or_default().display();
            for stored in read_arrays(&options.source(path)?, self.limits.memory)? {
                let (name, file, subject) = match stored.key {
                    Some(key) => (key.clone(), format!("`{key}` in {file_name}"), format!("its `{key}`")),
                    None => {
                        (path.file_stem().unwrap_or_default().display().to_string(), file_name.to_string(), "it".into())
                    }
                };
                if stored.was_double && role == Role::Input && !stored.shape.is_empty() {
                    let advice = if file.ends_with(".pt") { "tensor.float()" } else { "array.astype(numpy.float32)" };
                    return Err(Error::new(
                        path,
                        format!("{subject} holds float64, which PyPTO does not have; save `{advice}`"),
                    ));
                }
                let array =
                    GivenArray { file, data_type: stored.data_type, shape: stored.shape, bytes: stored.bytes.into() };
                if role == Role::Expected && array.is_all_nan() {
                    return Err(Error::new(path, format!("{subject} holds only NaNs, so no value would be compared")));
                }
                if let Some(earlier) = arrays.insert(name.clone(), array) {
                    return Err(Error::new(path, format!("it gives `{name}`, and so does {}", earlier.file)));
                }
            }
        }
        Ok(arrays)
    }

    fn read_given(
        &self,
        path: Option<&Path>,
        role: Role,
        options: &OpenOptions,
    ) -> Result<BTreeMap<String, GivenArray>, Error> {
        let Some(path) = path else { return Ok(BTreeMap::new()) };
        let arrays = self.read_files(&array_files_in(path)?, role, options)?;
        if arrays.is_empty() {
            let cause = if path.is_dir() {
                "it holds no .npy file, and no .npz or .pt"
            } else {
                "it is no .npy, .npz or .pt file with arrays"
            };
            return Err(Error::new(path, format!("{cause}; save one for each parameter, under its name")));
        }
        Ok(arrays)
    }

    pub fn supplied(&self, options: &OpenOptions) -> Result<Supplied, Error> {
        Ok(Supplied {
            arrays: self.read_given(self.inputs.as_deref(), Role::Input, options)?,
            expected: self.read_given(self.expect.as_deref(), Role::Expected, options)?,
            is_one_file: self.inputs.as_deref().map(canonical) == self.expect.as_deref().map(canonical),
            shapes: self.shapes.clone(),
            scalars: self.scalars.iter().cloned().collect(),
            seed: self.seed,
            ..Supplied::default()
        })
    }

    /// The call that a capture saved in this build folder, unless the user has chosen other inputs.
    pub(crate) fn saved_call(&self, build: &Path, options: &OpenOptions) -> Result<Option<SavedCall>, Error> {
        let folder = build.join(SAVED_CALL_FOLDER);
        let is_wanted = !self.ignores_saved_call && self.inputs.is_none() && self.shapes.is_empty();
        if !is_wanted || !folder.is_dir() {
            return Ok(None);
        }
        let left_out = read_left_out(&options.source(&folder.join(SAVED_CALL_LISTING))?)?;
        Ok(Some(SavedCall { arrays: self.read_files(&array_files_in(&folder)?, Role::Input, options)?, left_out }))
    }

    /// Every file that is read, or that lies beside those in a folder that is.
    pub fn array_files(&self) -> Vec<PathBuf> {
        let given = || self.inputs.iter().chain(&self.expect);
        let entries = given().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        entries.map(|entry| entry.path()).chain(given().filter(|path| path.is_file()).cloned()).collect()
    }
}
