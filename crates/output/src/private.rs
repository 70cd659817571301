//! Files and folders that only their user can open. On Windows, the user's profile and its temporary folder are private already.

use std::fs::{DirBuilder, File, Metadata};
use std::io;
use std::path::Path;

fn folder_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(false);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// Fails if the folder exists.
pub fn create_folder(path: &Path) -> io::Result<()> {
    folder_builder().create(path)
}

/// Makes the folder and those above it, as far as they are missing.
pub fn create_folders(path: &Path) -> io::Result<()> {
    folder_builder().recursive(true).create(path)
}

#[derive(Clone, Copy)]
pub enum Content {
    Data = 0o600,
    Program = 0o700,
}

/// Fails if the file exists.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn create_file(path: &Path, content: Content) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, content as u32);
    options.open(path)
}

/// Closes a folder of this user's to all others. Fails for another user's folder.
#[cfg(unix)]
pub fn restrict_folder(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let metadata = path.metadata()?;
    if !is_own(&metadata) || !metadata.is_dir() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    std::fs::set_permissions(path, PermissionsExt::from_mode(metadata.permissions().mode() & !0o077))
}

#[cfg(not(unix))]
pub fn restrict_folder(_path: &Path) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
pub fn is_own(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(metadata) == rustix::process::geteuid().as_raw()
}

#[cfg(not(unix))]
pub fn is_own(_metadata: &Metadata) -> bool {
    true
}
