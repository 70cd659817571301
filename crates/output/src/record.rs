//! The record of what was written into a folder: `.tilescope/NAME.json`.
//!
//! ```json
//! { "version": 1, "files": { "kernels/blend.c": ["9f86d081…"] } }
//! ```
//!
//! Each file has its SHA-256. While a file is being replaced it has two, so that it is still known after a kill.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::WriteError;

pub(super) const FOLDER: &str = ".tilescope";
const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(super) struct Record {
    version: u32,
    /// By path within the folder, with `/`.
    #[serde(default)]
    pub files: BTreeMap<String, BTreeSet<String>>,
}

pub(super) fn path_of(root: &Path, name: &str) -> PathBuf {
    root.join(FOLDER).join(format!("{name}.json"))
}

pub fn has_record(root: &Path, name: &str) -> bool {
    path_of(root, name).is_file()
}

pub(super) fn digest_of(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

pub(super) fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

impl Record {
    /// A folder without the record gives an empty one.
    pub fn read(root: &Path, name: &str) -> Result<Record, WriteError> {
        let path = path_of(root, name);
        let unusable = |reason: String| WriteError::Record(path.clone(), reason);
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => {}
            Ok(_) => return Err(unusable("it is not a file".into())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Record { version: VERSION, files: BTreeMap::new() });
            }
            Err(error) => return Err(WriteError::Io(root.to_owned(), error.kind())),
        }
        let bytes = fs::read(&path).map_err(|error| unusable(error.kind().to_string()))?;
        let record: Record = serde_json::from_slice(&bytes).map_err(|error| unusable(error.to_string()))?;
        if record.version > VERSION {
            return Err(unusable(format!("it has version {}, which needs a newer tilescope", record.version)));
        }
        // The folder may come from somebody else.
        if let Some(outside) = record.files.keys().find(|file| !stays_inside(file)) {
            return Err(unusable(format!("{outside} is outside the folder")));
        }
        Ok(record)
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        fs::write(path, serde_json::to_string_pretty(self)? + "\n")
    }
}
