//! Paths as the user spelt them.

use std::path::{Path, PathBuf};

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The folder `levels` up, spelt as the user spelt the rest.
pub fn above(folder: &Path, levels: usize) -> PathBuf {
    let mut folder = folder.to_owned();
    for _ in 0..levels {
        folder = if folder.file_name().is_some() { folder_of(&folder).to_owned() } else { folder.join("..") };
    }
    folder
}
