//! What this process must undo if a signal ends it, since no destructor runs then.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::{fs, io};

use tilescope_model::lock;

use super::ending::{self, ChildId};

/// Another thread may still add a file to a folder while it is being removed.
const MAX_REMOVAL_ATTEMPTS: usize = 10;

pub(super) struct Pending {
    pub folders: Vec<PathBuf>,
    pub children: Vec<ChildId>,
}

static PENDING: Mutex<Pending> = Mutex::new(Pending { folders: Vec::new(), children: Vec::new() });

/// The clean-up waits while this is held, so what is done meanwhile is never cut short. It cannot be held twice.
pub(super) fn hold() -> MutexGuard<'static, Pending> {
    lock(&PENDING)
}

pub(super) fn remove_folder(folder: &Path) {
    for _ in 0..MAX_REMOVAL_ATTEMPTS {
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
            _ => return,
        }
    }
}

/// Ends the children and removes the temporary folders. The caller must then end the process.
pub fn clean_up_before_exit() {
    let pending = hold();
    ending::end_all(&pending.children);
    for folder in &pending.folders {
        remove_folder(folder);
    }
    // Other threads now stop at their next step, so they neither start anything nor report what has vanished.
    std::mem::forget(pending);
}
