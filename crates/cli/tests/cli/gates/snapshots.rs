//! `verify` calls a snapshot right only if it was compared with something else.

use serde_json::{Value, json};

use super::NEGATE;
use crate::checking::{kernel, reply};
use crate::running::floats;
use crate::support::{Folder, assert_contains, items, pick};

const FIRST: &str = "passes_dump/00_frontend.py";
const SECOND: &str = "passes_dump/01_after_Simplify.py";

/// A snapshot that sets `y` and `z` to these values.
fn snapshot(y: &str, z: &str) -> String {
    let tensor = "pl.Tensor[[8, 64], pl.FP32]";
    format!(
        "# pypto.program: _jit_f
import pypto.language as pl
@pl.program
class _jit_f:
    @pl.function
    def f(self, x: {tensor}, y: pl.Out[{tensor}], z: pl.Out[{tensor}]):
        y = pl.tensor.assemble(y, {y}, [0, 0])
        z = pl.tensor.assemble(z, {z}, [0, 0])
        return y, z
"
    )
}

/// The exit status, the verdicts, and the reason for the first unchecked snapshot.
fn verdicts(folder: &Folder, options: &str) -> (i32, Value, String) {
    let (status, answer) = reply(folder, format!("verify case {options}").trim());
    let reason = answer["unchecked"][0]["reason"].as_str().unwrap_or_default().to_owned();
    (status, pick(&answer["subjects"][0]["stages"], &["verdict"]), reason)
}

#[test]
fn a_snapshot_is_never_held_only_to_itself() {
    let folder = Folder::new();
    folder.write(FIRST, snapshot("x", "pl.tensor.neg(x)"));
    let (status, found, reason) = verdicts(&folder, "");
    assert_eq!((status, found), (1, json!(["unchecked"])));
    assert_contains(reason, "no other snapshot");

    folder.write(SECOND, snapshot("x", "pl.tensor.novel(x)"));
    assert_eq!(verdicts(&folder, "").1, json!(["unchecked", "unchecked"]));
    folder.write(SECOND, snapshot("x", "pl.tensor.muls(x, -1.0)"));
    assert_eq!(verdicts(&folder, ""), (0, json!(["right", "right"]), String::new()));
}

#[test]
fn a_lone_snapshot_is_right_only_if_each_output_is_expected() {
    let folder = Folder::new();
    folder.write(FIRST, snapshot("x", "pl.tensor.neg(x)"));
    folder.write("in/x.npy", floats("8, 64", [2.0; 512])).write("want/y.npy", floats("8, 64", [2.0; 512]));
    let given = "--inputs case/in --expect case/want";
    assert_contains(verdicts(&folder, given).2, "give z.npy with --expect");
    folder.write("want/z.npy", floats("8, 64", [-2.0; 512]));
    assert_eq!(verdicts(&folder, given), (0, json!(["right"]), String::new()));

    folder.write("want/z.npy", floats("8, 64", [-2.0].into_iter().chain([f32::NAN; 511])));
    assert_eq!(verdicts(&folder, given).1, json!(["wrong"]));
}

#[test]
fn expected_files_that_match_no_output_do_not_pass() {
    let folder = Folder::new();
    folder.write(FIRST, snapshot("x", "x")).write(SECOND, snapshot("x", "pl.tensor.muls(x, 1.0)"));
    let values = floats("8, 64", [2.0; 512]);
    folder.write("in/x.npy", &values).write("want/result.npy", &values).write("want/retained.npy", &values);
    let given = "--inputs case/in --expect case/want";
    assert_contains(folder.refusal(&format!("verify case {given}")), "--expect has none of y.npy and z.npy");
    // The entry returns its own parameter, so no result is called that.
    folder.write("want/ret0.npy", &values);
    assert_contains(verdicts(&folder, given).2, "--expect has none of y.npy and z.npy");
    assert_contains(verdicts(&folder, &format!("{given} --function f")).2, "--expect has none of");
    folder.remove("want/ret0.npy").write("want/y.npy", &values);
    assert_contains(verdicts(&folder, given).2, "--expect lacks z.npy, and its result.npy");
    assert_eq!(verdicts(folder.write("want/z.npy", &values), given).0, 0);
}

#[test]
fn an_output_that_is_all_nan_is_not_hidden_by_a_sound_one() {
    let never_finite = "pl.tensor.sqrt(pl.tensor.adds(x, -100.0))";
    let folder = Folder::new();
    folder.write(FIRST, snapshot("x", never_finite)).write(SECOND, snapshot("x", "x"));
    let (status, found, reason) = verdicts(&folder, "");
    assert_eq!((status, found), (1, json!(["unchecked", "unchecked"])));
    assert_contains(reason, "all that it writes to `z` is NaN");
    folder.write(SECOND, snapshot("pl.tensor.neg(x)", "x"));
    assert_eq!(verdicts(&folder, "").1[1], "wrong");
}

#[test]
fn a_snapshot_that_is_cut_off_or_damaged_is_unchecked() {
    let folder = Folder::new();
    folder.write("k.py", kernel(NEGATE)).ask("compile case/k.py --out case/build");
    for (index, name) in [(14, "CoalesceCopies"), (17, "AllocateMemoryAddr")] {
        let file = format!("build/passes_dump/{index}_after_{name}.py");
        let whole = folder.read(&file);
        let cut = &whole[..whole.find("pl.tile.neg(").unwrap() + "pl.tile.neg(".len()];
        for text in [cut, "", &whole.replace("def negate_incore_0(", "def (")] {
            for options in ["", " --each-function"] {
                let (status, answer) = reply(folder.write(&file, text), &format!("verify case/build{options}"));
                let unchecked = items(&answer["unchecked"]);
                assert_eq!((status, unchecked.is_empty()), (1, false), "{options}\n{text}");
                assert!(unchecked.iter().all(|stage| stage["index"] == index), "{unchecked:?}");
                assert_contains(&answer["subjects"], r#""verdict":"right""#);
            }
        }
        folder.write(&file, whole).ask("verify --strict case/build");
    }
}

#[test]
fn a_dump_that_lacks_its_first_snapshots_does_not_pass() {
    let folder = Folder::new();
    let text = snapshot("x", "pl.tensor.neg(x)");
    folder.write(SECOND, &text).write("passes_dump/02_after_UnrollLoops.py", &text);
    assert_eq!(verdicts(&folder, "").0, 1);
    assert_eq!(verdicts(folder.write(FIRST, &text), "").0, 0);
}

#[test]
fn an_input_among_the_expected_files_is_no_output() {
    let folder = Folder::new();
    let text = "# pypto.program: p\n@pl.program\nclass p:\n    @pl.function\n    def f(self, x: pl.Tensor[[8, 64], pl.FP32]):\n        \
        return pl.tensor.muls(x, 2.0)\n";
    folder.write(FIRST, text).write(SECOND, text).write("in/x.npy", floats("8, 64", [2.0; 512]));
    let (status, _, reason) = verdicts(&folder, "--inputs case/in --expect case/in");
    assert_eq!((status, &reason[..]), (1, "--expect has none of ret0.npy"));
}

#[test]
fn a_tensor_that_is_written_and_not_declared_is_held_to_its_expected_file() {
    let folder = Folder::new();
    let text = snapshot("x", "x").replace("z: pl.Out[pl.Tensor[[8, 64], pl.FP32]]", "z: pl.Tensor[[8, 64], pl.FP32]");
    folder.write(FIRST, &text).write(SECOND, &text);
    folder.write("in/x.npy", floats("8, 64", [2.0; 512])).write("in/z.npy", floats("8, 64", [0.0; 512]));
    for (value, status) in [(2.0, 0), (3.0, 1)] {
        folder.write("want/z.npy", floats("8, 64", [value; 512]));
        assert_eq!(verdicts(&folder, "--inputs case/in --expect case/want").0, status);
    }
}
