//! Writes the one file that `--out` names.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{TemporaryFolder, WriteError, cleanup};
use tilescope_model::paths::folder_of;

/// As in Linux.
const MAX_LINKS: usize = 40;

static HAS_WRITTEN_TO_STDOUT: AtomicBool = AtomicBool::new(false);

/// After `--out /dev/stdout`, any other text on standard output would become part of the file.
pub fn has_written_file_to_stdout() -> bool {
    HAS_WRITTEN_TO_STDOUT.load(Ordering::Relaxed)
}

pub type Writer = BufWriter<CountingFile>;

/// A pipe has no size to ask for afterwards.
pub struct CountingFile {
    file: File,
    bytes: u64,
}

impl Write for CountingFile {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let count = match self.file.write(buffer) {
            // A reader that has seen enough, such as `head`, is no error.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && has_written_file_to_stdout() => buffer.len(),
            outcome => outcome?,
        };
        self.bytes += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Returns the number of bytes written.
pub(super) fn fill(file: File, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> io::Result<u64> {
    let mut writer = BufWriter::new(CountingFile { file, bytes: 0 });
    write(&mut writer)?;
    writer.flush()?;
    Ok(writer.get_ref().bytes)
}

/// Whether the path stands for a file that is open already, as `/dev/fd/3` does.
fn is_descriptor(path: &Path) -> bool {
    let Ok(folder) = folder_of(path).canonicalize() else { return false };
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// Unlike `canonicalize`, this also follows a link to something that does not exist yet.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match path.read_link() {
            Ok(target) if !is_descriptor(&path) => path = folder_of(&path).join(target),
            _ => break,
        }
    }
    path
}

/// Gives a new file the owner and the mode of the file that it will replace.
#[cfg(unix)]
pub(super) fn inherit_access(new: &Path, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    // Only root may give a file away.
    let _ = chown(new, Some(old.uid()), None);
    let has_same_group = new.metadata()?.gid() == old.gid() || chown(new, None, Some(old.gid())).is_ok();
    // What the old group was allowed must not pass to another group.
    let mode = old.mode() & if has_same_group { 0o777 } else { 0o707 };
    if new.metadata()?.mode() & 0o777 == mode {
        return Ok(());
    }
    fs::set_permissions(new, PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub(super) fn inherit_access(_new: &Path, _old: &Metadata) -> io::Result<()> {
    Ok(())
}

fn open_stream(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        use std::os::unix::fs::FileTypeExt;

        // Standard output may be a socket, which cannot be opened by name.
        if is_descriptor(path) && path.ends_with("1") {
            HAS_WRITTEN_TO_STDOUT.store(true, Ordering::Relaxed);
            return Ok(io::stdout().as_fd().try_clone_to_owned()?.into());
        }
        if path.metadata()?.file_type().is_block_device() {
            return Err(io::ErrorKind::Unsupported.into());
        }
    }
    File::options().append(true).open(path)
}

fn replace(path: &Path, old: Option<Metadata>, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> io::Result<u64> {
    let staging = TemporaryFolder::near(folder_of(path))?;
    let partial = staging.path().join("partial");
    let bytes = fill(File::create_new(&partial)?, write)?;
    if let Some(old) = old {
        inherit_access(&partial, &old)?;
    }
    let _hold = cleanup::hold();
    fs::create_dir_all(folder_of(path))?;
    fs::rename(&partial, path)?;
    Ok(bytes)
}

/// A regular file appears whole or not at all, and keeps its mode. A link is followed, and a FIFO or a device is
/// written into. Returns the number of bytes written.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> Result<u64, WriteError> {
    let target = follow_links(path);
    let written = match target.metadata() {
        Ok(old) if !old.is_file() || is_descriptor(&target) => open_stream(&target).and_then(|file| fill(file, write)),
        Ok(old) if old.permissions().readonly() => return Err(WriteError::ReadOnly(path.to_owned())),
        Ok(old) => replace(&target, Some(old), write),
        Err(error) if error.kind() == io::ErrorKind::NotFound => replace(&target, None, write),
        Err(error) => Err(error),
    };
    written.map_err(WriteError::at(path))
}
