//! Temporary folders. Each is private, and is removed when it is dropped or when a signal ends the process.
//!
//! Nothing runs after SIGKILL, so each folder also holds a file that its process keeps locked. Whoever next makes a
//! temporary folder in the same place removes those whose lock is free.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{cleanup, private};

const LOCK_FILE: &str = ".tilescope-lock";
const VISIBLE_PREFIX: &str = "tilescope-";
pub(super) const HIDDEN_PREFIX: &str = ".tilescope-partial-";

pub struct TemporaryFolder {
    path: PathBuf,
    lock: Option<File>,
    is_kept: bool,
}

/// On a network file system a lock may be seen only by the machine that took it, so the file names that machine.
fn lock_text() -> String {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("tilescope removes this folder once this file is not locked. Host: {host}")
}

fn is_abandoned(folder: &Path) -> bool {
    if !folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir() && private::is_own(&metadata)) {
        return false;
    }
    let Ok(lock) = File::options().read(true).write(true).open(folder.join(LOCK_FILE)) else { return false };
    io::read_to_string(&lock).is_ok_and(|text| text == lock_text()) && lock.try_lock().is_ok()
}

fn remove_abandoned(parent: &Path, prefix: &str) {
    let Ok(entries) = parent.read_dir() else { return };
    for entry in entries.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) && is_abandoned(&entry.path()) {
            cleanup::remove_folder(&entry.path());
        }
    }
}

impl TemporaryFolder {
    /// In the system's temporary folder.
    pub fn new() -> io::Result<TemporaryFolder> {
        TemporaryFolder::create(&std::env::temp_dir(), VISIBLE_PREFIX)
    }

    /// A hidden one, whose files can be renamed into `destination`. That folder need not exist yet.
    pub fn near(destination: &Path) -> io::Result<TemporaryFolder> {
        let existing = destination.ancestors().find(|folder| folder.exists());
        TemporaryFolder::create(existing.unwrap_or(Path::new(".")), HIDDEN_PREFIX)
    }

    fn create(parent: &Path, prefix: &str) -> io::Result<TemporaryFolder> {
        remove_abandoned(parent, prefix);
        let mut pending = cleanup::hold();
        let made =
            tempfile::Builder::new().prefix(prefix).disable_cleanup(true).make_in(parent, private::create_folder)?;
        let mut folder = TemporaryFolder { path: made.path().to_owned(), lock: None, is_kept: false };
        pending.folders.push(folder.path.clone());
        drop(pending);

        let mut lock = File::create_new(folder.path.join(LOCK_FILE))?;
        // Where nothing can be locked, the file stays empty, and the folder is never taken for abandoned.
        if lock.try_lock().is_ok() {
            lock.write_all(lock_text().as_bytes())?;
        }
        folder.lock = Some(lock);
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a short job that makes folders within it, and so could make it again just after a signal has removed it.
    pub fn fill<T>(&self, write: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let _hold = cleanup::hold();
        write(&self.path)
    }

    /// Hands the folder over to the user.
    pub fn keep(mut self) -> io::Result<()> {
        fs::remove_file(self.path.join(LOCK_FILE))?;
        self.is_kept = true;
        Ok(())
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let mut pending = cleanup::hold();
        // NFS does not remove a file that is open.
        self.lock = None;
        if !self.is_kept {
            cleanup::remove_folder(&self.path);
        }
        pending.folders.retain(|folder| *folder != self.path);
    }
}
