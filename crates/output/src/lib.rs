//! How every command writes. It deletes or replaces only what it wrote itself, or the one file that `--out` names.
//!
//! - [`write_whole`] writes that one file.
//! - [`OutputFolder`] writes files into a folder, and keeps a record of them there.
//! - [`TemporaryFolder`] and [`ChildProcess`] are undone when they are dropped, or by [`clean_up_before_exit`].

mod child;
mod cleanup;
mod ending;
mod file;
mod folder;
pub mod private;
mod record;
mod temporary;

use std::io;
use std::path::{Path, PathBuf};

pub use child::ChildProcess;
pub use cleanup::clean_up_before_exit;
pub use file::has_written_file_to_stdout;
pub use file::{Writer, write_whole};
pub use folder::OutputFolder;
pub use record::has_record;
pub use temporary::TemporaryFolder;

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::ErrorKind),
    #[error("{} is one of the inputs, and what is read is never changed; choose another --out", .0.display())]
    Input(PathBuf),
    #[error(
        "{} is not recorded as written by tilescope, and so is not replaced; move it away, or choose another --out",
        .0.display()
    )]
    Foreign(PathBuf),
    #[error(
        "{} has changed since tilescope wrote it, and so is not replaced; move it away, or choose another --out",
        .0.display()
    )]
    Changed(PathBuf),
    #[error("{} is read-only, and so is not replaced; choose another --out", .0.display())]
    ReadOnly(PathBuf),
    #[error("{}: this record of written files cannot be used ({}); choose another --out", .0.display(), .1)]
    Record(PathBuf, String),
}

impl WriteError {
    /// For `map_err`.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> WriteError {
        move |error| WriteError::Io(path.to_owned(), error.kind())
    }
}

/// Our records do not count, and nor does a temporary folder that a kill has left.
pub fn is_empty_folder(folder: &Path) -> bool {
    let Ok(entries) = folder.read_dir() else { return false };
    let mut names = entries.flatten().map(|entry| entry.file_name());
    names.all(|name| name == record::FOLDER || name.to_string_lossy().starts_with(temporary::HIDDEN_PREFIX))
}

/// Links are followed on both sides.
pub fn refuse_input<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), WriteError> {
    let Ok(real_out) = out.canonicalize() else { return Ok(()) };
    for input in inputs {
        if input.canonicalize().is_ok_and(|real_input| real_input == real_out) {
            return Err(WriteError::Input(out.to_owned()));
        }
    }
    Ok(())
}
