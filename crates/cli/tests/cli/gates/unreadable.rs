//! Files, folders and links that cannot be read.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use super::{NEGATE, fault_codes, faults};
use crate::checking::{kernel, reply};
use crate::support::{Folder, assert_contains, binary, items};

/// Runs a command while `name` has this mode. Gives the exit status, and what is reported as unreadable.
fn with_mode(folder: &Folder, name: &str, mode: u32, line: &str) -> (i32, Value) {
    let path = folder.path(name);
    let before = path.metadata().unwrap().permissions();
    fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
    let mut command = Command::new(binary());
    if rustix::process::geteuid().is_root() {
        // Root reads everything, until it gives up these two capabilities.
        command = Command::new("setpriv");
        command.args(["--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all", binary()]);
    }
    let output = command.args(line.split(' ')).arg("--json").current_dir(folder.path("..")).output().unwrap();
    fs::set_permissions(&path, before).unwrap();
    let answer = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    (output.status.code().unwrap(), unreadable(&answer))
}

fn unreadable(answer: &Value) -> Value {
    let findings = items(&answer["findings"]).iter().filter(|finding| finding["code"] == "unreadable-file");
    findings.map(|finding| finding["location"]["file"].clone()).collect()
}

fn two_kernels() -> Folder {
    let folder = Folder::new();
    folder.write("a.py", kernel(NEGATE)).write("more/b.py", kernel(NEGATE));
    folder
}

#[test]
fn check_names_the_folder_or_file_that_it_cannot_read() {
    let folder = two_kernels();
    assert_eq!(with_mode(&folder, "more", 0o700, "check case"), (0, json!([])));
    assert_eq!(with_mode(&folder, "more", 0o000, "check case"), (1, json!(["case/more"])));
    assert_eq!(with_mode(&folder, "more", 0o400, "check case"), (1, json!(["case/more/b.py"])));
    assert_eq!(with_mode(&folder, "more/b.py", 0o000, "check case"), (1, json!(["case/more/b.py"])));
    assert_eq!(with_mode(&folder, "more", 0o000, "check case/more"), (2, json!(["case/more"])));
    folder.write(".cache/c.py", "");
    assert_eq!(with_mode(&folder, ".cache", 0o000, "check case"), (0, json!([])));
}

#[test]
fn check_does_not_go_on_without_an_import_that_it_cannot_read() {
    let folder = Folder::new();
    let text = NEGATE.replace("y[:] = pl.neg(x)", "y[0:ROWS, :] = pl.neg(x[0:ROWS, :])");
    folder.write("sizes.py", "ROWS = 16\n").write("k.py", kernel(&format!("from sizes import ROWS\n{text}")));
    assert_eq!(with_mode(&folder, "sizes.py", 0o600, "check case/k.py"), (0, json!([])));
    assert_eq!(with_mode(&folder, "sizes.py", 0o000, "check case/k.py"), (2, json!(["case/sizes.py"])));
}

#[test]
fn check_follows_links_and_names_a_broken_one() {
    let folder = Folder::new();
    folder.write("here/a.py", kernel(NEGATE)).write("there/b.py", kernel(&NEGATE.replace("pl.neg", "pl.negg")));
    for (name, target) in [("again", "."), ("same.py", "a.py"), ("notes.txt", "nowhere")] {
        symlink(target, folder.path("here").join(name)).unwrap();
    }
    assert_eq!(items(&folder.ask("check --strict case/here")["files"]).len(), 1);
    for (name, target, code) in [
        ("here/b.py", "../there/b.py", "unknown-operation"),
        ("here/more", "../there", "unknown-operation"),
        ("here/b.py", "nowhere", "unreadable-file"),
        ("here/more", "nowhere", "unreadable-file"),
    ] {
        symlink(target, folder.path(name)).unwrap();
        assert_eq!(faults(&folder, "check case/here"), (1, json!([code])), "{name} to {target}");
        folder.remove(name);
    }
}

#[test]
fn verify_does_not_pass_a_build_or_a_snapshot_that_it_cannot_read() {
    let folder = two_kernels();
    for name in ["first", "second"] {
        folder.ask(&format!("compile case/a.py --out case/builds/{name}"));
    }
    let line = "verify case/builds";
    let snapshot = "builds/second/passes_dump/17_after_AllocateMemoryAddr.py";
    assert_eq!(with_mode(&folder, "builds/second", 0o700, line), (0, json!([])));
    assert_eq!(with_mode(&folder, "builds/second", 0o000, line), (1, json!(["case/builds/second"])));
    assert_eq!(with_mode(&folder, snapshot, 0o000, line), (1, json!([format!("case/{snapshot}")])));
    assert_eq!(with_mode(&folder, "builds/second/passes_dump", 0o400, line).0, 1);

    symlink("nowhere", folder.remove(snapshot).path(snapshot)).unwrap();
    let (status, answer) = reply(&folder, line);
    assert_eq!((status, fault_codes(&answer)), (1, json!(["unreadable-file"])));
    assert_contains(&answer["findings"][0]["message"], "the link cannot be followed");
}

#[test]
fn a_file_of_any_name_is_reported_under_a_given_folder_and_not_beside_a_given_file() {
    let folder = two_kernels();
    folder.ask("run case/a.py --engine compiled --out case/build");
    let other = "build/dfx_outputs/other.json";
    folder.write(other, "{}");
    assert_eq!(with_mode(&folder, other, 0o600, "functions --strict case"), (0, json!([])));
    assert_eq!(with_mode(&folder, other, 0o000, "functions --strict case"), (1, json!([format!("case/{other}")])));
    let named = "functions --strict case/build/dfx_outputs/chip_swimlane_records.json";
    assert_eq!(with_mode(&folder, other, 0o000, named), (0, json!([])));
}
