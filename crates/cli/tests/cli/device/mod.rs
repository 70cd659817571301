//! What happened on the device: wrong tasks, failures, rings, pipes and missing waits. No file here is from a chip.

mod dumps;
mod logs;
mod pipes;
#[cfg(unix)]
mod planted;
mod rings;
mod synchronisation;
mod tensors;

use crate::support::Folder;

/// The example whose second `softmax` task is wrong, with its build.
fn wrong_task() -> Folder {
    let folder = Folder::recorded("wrong-task");
    folder.text("compile case/kernel.py --out case");
    folder
}
