//! Paths as the user spelt them.

use std::path::{Path, PathBuf};

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A folder itself, and for a file the folder that holds it.
pub fn nearest_folder(path: &Path) -> &Path {
    if path.is_dir() { path } else { folder_of(path) }
}

/// The folder `levels` up, spelt as the user spelt the rest.
pub fn above(folder: &Path, levels: usize) -> PathBuf {
    let mut folder = folder.to_owned();
    for _ in 0..levels {
        folder = if folder.file_name().is_some() { folder_of(&folder).to_owned() } else { folder.join("..") };
    }
    folder
}

/// The last part of a path that a file records. It may come from another operating system.
pub fn file_name_in(recorded: &str) -> &str {
    recorded.rsplit(['/', '\\']).next().unwrap_or(recorded)
}

/// The part of a file's path that lies below a root, if it does.
pub fn below<'a>(file: &'a Path, root: &Path) -> Option<&'a Path> {
    let rest = file.strip_prefix(".").unwrap_or(file).strip_prefix(root.strip_prefix(".").unwrap_or(root)).ok()?;
    // Every path starts with the empty one, which `.` has become.
    (rest.is_relative() && !rest.starts_with("..")).then_some(rest)
}

/// Whether it is the root or lies below it.
pub fn lies_in(file: impl AsRef<Path>, root: impl AsRef<Path>) -> bool {
    below(file.as_ref(), root.as_ref()).is_some()
}
