//! What commands write, replace and leave behind.

mod cache;
mod files;
mod folders;
mod privacy;
mod signals;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::compiling::with_kernel;
use crate::support::{Folder, binary};

const NEGATE: &str = "@pl.jit
def negate(x: F, y: pl.Out[F]):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"first\"):
        y[:] = pl.neg(x)
    return y
";

fn with_negate() -> Folder {
    with_kernel(NEGATE)
}

fn mode_of(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

fn set_mode(path: &Path, mode: u32) {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

/// Everything below a folder, hidden or not. Only a file has content.
fn contents(root: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in walkdir::WalkDir::new(root).min_depth(1).into_iter().flatten() {
        let bytes = if entry.file_type().is_file() { std::fs::read(entry.path()).ok() } else { None };
        found.insert(entry.path().strip_prefix(root).unwrap().to_owned(), bytes);
    }
    found
}

/// The command must be refused with these words, and must change nothing.
#[track_caller]
fn assert_refused(folder: &Folder, line: &str, words: &str) {
    let before = contents(&folder.path(".."));
    crate::support::assert_contains(folder.refusal(line), words);
    assert!(contents(&folder.path("..")) == before, "`{line}` was refused, but changed something");
}

/// A shell in `case/`, in which `$TILESCOPE` is the binary. It has `tmp/` and `cache/` of its own, and the usual umask.
fn shell(folder: &Folder, script: &str) -> Command {
    std::fs::create_dir_all(folder.path("tmp")).unwrap();
    let mut command = Command::new("sh");
    command.args(["-ec", &format!("umask 022; {script}")]).current_dir(folder.path(""));
    command.env("TILESCOPE", binary()).env("TMPDIR", folder.path("tmp")).env("TILESCOPE_CACHE", folder.path("cache"));
    command
}

/// Returns the standard output of a script that must succeed.
#[track_caller]
fn run_script(folder: &Folder, script: &str) -> String {
    let output = shell(folder, script).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
