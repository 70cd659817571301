use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

#[test]
fn the_binary_holds_the_tracked_examples_and_python_package_and_nothing_else() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    if !repository.join(".git").exists() {
        eprintln!("Skipped: this is no Git checkout, so nothing says which files are tracked.");
        return;
    }
    let mut git = Command::new("git");
    let listing = git.args(["ls-files", "examples", "python/tilescope"]).current_dir(repository).output().unwrap();
    assert!(listing.status.success());
    let mut tracked: BTreeSet<PathBuf> =
        String::from_utf8(listing.stdout).unwrap().lines().map(PathBuf::from).collect();
    tracked.insert("python/sitecustomize.py".into());

    let scratch = tempfile::tempdir().unwrap();
    tilescope_assets::write_examples(&scratch.path().join("examples")).unwrap();
    tilescope_assets::write_collectors(&scratch.path().join("python")).unwrap();
    let mut embedded = BTreeSet::new();
    for entry in walkdir::WalkDir::new(scratch.path()) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            embedded.insert(entry.path().strip_prefix(scratch.path()).unwrap().to_owned());
        }
    }

    let differing: Vec<_> = tracked.symmetric_difference(&embedded).collect();
    assert!(differing.is_empty(), "crates/assets/embedded.txt and Git disagree on {differing:?}");
}
