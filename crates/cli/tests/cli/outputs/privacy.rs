//! Captures and temporary folders are their user's alone.

use std::path::Path;

use super::{contents, mode_of, run_script};
use crate::support::{Folder, repository};
use crate::triton::{events, traced};

#[track_caller]
fn assert_files_are_private(capture: &Path, count: usize) {
    let files = contents(capture);
    assert_eq!(files.len(), count, "{:?}", files.keys());
    assert!(files.keys().all(|file| mode_of(&capture.join(file)) == 0o600));
}

#[test]
fn a_capture_and_its_collectors_are_private() {
    let folder = Folder::new();
    folder.write("main.py", "import os\nprint(oct(os.stat(os.environ['PYTHONPATH'].split(':')[0]).st_mode)[-3:])");
    assert_eq!(run_script(&folder, "$TILESCOPE capture --out new main.py"), "700\n");
    assert_eq!(mode_of(&folder.path("new")), 0o700);
    assert_files_are_private(&folder.path("new"), 1);

    // The mode of the user's own folder stays. The log of passes is then made before Triton can make it.
    run_script(&folder, "mkdir shared; $TILESCOPE capture --passes --out shared main.py");
    assert_eq!(mode_of(&folder.path("shared")), 0o755);
    assert_files_are_private(&folder.path("shared"), 2);
}

#[test]
fn a_capture_from_python_is_private() {
    let folder = Folder::new();
    folder.write("main.py", "import tilescope\nwith tilescope.capture('new'):\n    pass");
    run_script(&folder, &format!("PYTHONPATH='{}' python3 -B main.py", repository().join("python").display()));
    assert_eq!(mode_of(&folder.path("new")), 0o700);
    assert_files_are_private(&folder.path("new"), 1);
}

#[test]
fn a_parsed_trace_in_a_temporary_folder_is_private_and_stays() {
    let folder = traced(&events("sm90"));
    let trace = folder.files().remove(0);
    run_script(&folder, &format!("$TILESCOPE parse {trace}; $TILESCOPE parse {trace}"));
    let kept = Vec::from_iter(folder.path("tmp").read_dir().unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(kept.len(), 2);
    assert!(kept.iter().all(|path| mode_of(path) == 0o700 && path.join("parsed/log_file_list.json").is_file()));
}
