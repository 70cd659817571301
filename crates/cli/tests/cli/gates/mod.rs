//! A gate fails closed: what was not read, checked or compared never passes.

#[cfg(unix)]
mod comparisons;
mod expected;
#[cfg(unix)]
mod races;
#[cfg(unix)]
mod slices;
mod snapshots;
#[cfg(unix)]
mod unreadable;

use serde_json::{Value, json};

use crate::checking::{kernel, reply};
use crate::support::{Folder, assert_contains, items};

const NEGATE: &str = "@pl.jit
def negate(x: F, y: pl.Out[F]):
    CORE:
        y[:] = pl.neg(x)
    return y
";

/// The exit status, and the codes of the errors and warnings.
fn faults(folder: &Folder, line: &str) -> (i32, Value) {
    let (status, answer) = reply(folder, line);
    (status, fault_codes(&answer))
}

pub fn fault_codes(answer: &Value) -> Value {
    let faults = items(&answer["findings"]).iter().filter(|finding| finding["severity"] != "note");
    faults.map(|finding| finding["code"].clone()).collect()
}

#[test]
fn with_csv_the_findings_go_to_standard_error_once() {
    let folder = Folder::new();
    folder.write("k.py", kernel(&NEGATE.replace("pl.neg", "pl.negg")));
    folder.copy("rotation", "build");
    for (line, status, said) in [
        ("check case/k.py --csv files", 1, "negg"),
        ("run case/k.py --csv outputs", 1, "negg"),
        ("compile case/k.py --csv functions", 1, "negg"),
        ("run case/k.py --csv no_such_list", 2, "negg"),
        ("summary case/build --csv artifacts", 0, "memory-clobber"),
        ("verify case/build --csv stages", 1, "wrong-pass"),
    ] {
        let output = folder.run(line);
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), errors.matches(said).count()), (Some(status), 1), "{line}: {errors}");
        assert!(!String::from_utf8(output.stdout).unwrap().contains("error:"), "{line}");
    }
    folder.write("k.py", kernel(NEGATE));
    assert_eq!(folder.run("check case/k.py --csv files").stderr, b"");
}

#[test]
fn check_fails_where_it_finds_no_kernel() {
    let folder = Folder::new();
    folder.write("settings/sizes.py", kernel("ROWS = 16\n")).write("kernels/k.py", kernel(NEGATE));
    for paths in ["case/settings/sizes.py", "case/settings", "case/kernels case/settings"] {
        assert_eq!(faults(&folder, &format!("check {paths}")), (1, json!(["no-kernel"])), "{paths}");
    }
    for paths in ["case", "case/settings/sizes.py case/kernels/k.py"] {
        assert_eq!(faults(&folder, &format!("check {paths}")), (0, json!([])), "{paths}");
    }
    folder.command("check --stdin case/settings/sizes.py").write_stdin(kernel("ROWS = 8\n")).assert().success();
    assert_contains(folder.write("empty/notes.txt", "").refusal("check case/empty"), "no Python file here");
}
