//! What the names of files and folders say.

use std::path::{Path, PathBuf};

/// One spelling for all paths to a file. A path that leads nowhere stays as it is.
pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// By its name alone.
pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz" || extension == "zst")
}

/// A file's name without the ending that compression gave it.
pub fn plain_name(path: &Path) -> String {
    let name = if is_compressed(path) { path.file_stem() } else { path.file_name() };
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// A folder's own name, even if it was spelt `.`.
pub(crate) fn folder_name(folder: &Path) -> String {
    let own = if folder.file_name().is_some() { folder.to_owned() } else { folder.canonicalize().unwrap_or_default() };
    own.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The `12` and `after_Simplify` of `12_after_Simplify.py`.
pub(crate) fn numbered(path: &Path) -> (Option<u32>, String) {
    let name = plain_name(path);
    let stem = name.rsplit_once('.').map_or(&name[..], |(stem, _)| stem);
    match stem.split_once('_').and_then(|(number, rest)| Some((number.parse().ok()?, rest))) {
        Some((number, rest)) => (Some(number), rest.to_owned()),
        None => (None, stem.to_owned()),
    }
}

/// Compilers number their dumps.
pub fn is_numbered(path: &Path) -> bool {
    numbered(path).0.is_some()
}
