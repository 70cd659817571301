//! How a mismatch is described and gated. The recorded figures are those of pypto-lib's `golden/validation.py`.

use serde_json::{Value, json};

use crate::array_files::keeping;
use crate::checking::{kernel, reply};
use crate::running::floats;
use crate::support::{Folder, assert_contains, items, pick};

const GIVEN: &str = "--inputs case/found.npz --expect case/expected.npz";

/// With a kernel and a build whose output is their input.
fn recorded() -> (Folder, Value) {
    let folder = Folder::recorded("arrays");
    let snapshot = "# pypto.program: p\n@pl.program\nclass p:\n    @pl.function\n    def f(self, x: pl.InOut[pl.Tensor[[2, 8, 32], pl.FP32]]):\n        return x\n";
    folder.write("k.py", keeping("x")).write("build/passes_dump/00_frontend.py", snapshot);
    let verdicts = serde_json::from_str(&folder.read("verdicts.json")).unwrap();
    (folder, verdicts)
}

#[test]
fn the_gates_count_and_decide_as_pypto_libs_do() {
    let (folder, verdicts) = recorded();
    for verdict in items(&verdicts["gates"]) {
        let gate = verdict["gate"].as_str().unwrap();
        let (status, ran) = reply(&folder, &format!("run case/k.py {GIVEN} --gate x={gate}"));
        let difference = &ran["outputs"][0]["difference"];
        assert_eq!(status == 0, verdict["passes"], "{gate}: {difference}");
        if !verdict["counts"].is_null() {
            assert_eq!(json!([difference["wrong"], difference["compared"]]), verdict["counts"], "{gate}");
        }
        let verified = reply(&folder, &format!("verify case/build {GIVEN} --gate {gate}")).1;
        assert_eq!(&verified["first_wrong"]["difference"], difference, "{gate}");
    }
}

#[test]
fn the_error_is_measured_as_pypto_lib_measures_it_even_if_it_passes() {
    let (folder, verdicts) = recorded();
    let line = format!("run case/k.py {GIVEN} --atol 9");
    let accuracy = &folder.ask(&line)["outputs"][0]["accuracy"];
    let is_near = |own: &Value, scale: f64, other: &Value, within: f64| {
        (own.as_f64().unwrap() * scale - other.as_f64().unwrap()).abs() < within
    };
    assert!(is_near(&accuracy["relative_l2"], 100.0, &verdicts["l2_percent"], 1e-4), "{accuracy}");
    assert!(is_near(&accuracy["cosine"], 1.0, &verdicts["cosine"], 1e-6), "{accuracy}");
    assert_eq!(pick(&accuracy["shares_over"], &["threshold"]), json!([0.001, 0.003, 0.005, 0.01, 0.03, 0.05]));
    for (over, percent) in items(&accuracy["shares_over"]).iter().zip(items(&verdicts["percent_over"])) {
        assert!(is_near(&over["share"], 100.0, percent, 1e-4), "{accuracy}");
    }
    assert_contains(folder.text(&line), "Rel. L2");
}

#[test]
fn the_wrong_values_are_placed_and_no_gate_lets_a_nan_pass() {
    let folder = Folder::new();
    let is_wrong = |position: usize| [1, 3].contains(&(position / 200)) && (60..130).contains(&(position % 200));
    folder
        .write("k.py", keeping("x"))
        .write("in/x.npy", floats("4, 200", (0..800).map(|position| if is_wrong(position) { 2.0 } else { 1.0 })))
        .write("want/x.npy", floats("4, 200", [1.0; 800]))
        .write("nan/x.npy", floats("4, 200", (0..800).map(|position| if position == 0 { f32::NAN } else { 1.0 })));
    let ran = reply(&folder, "run case/k.py --inputs case/in --expect case/want").1;
    let axes = pick(&ran["outputs"][0]["difference"]["axes"], &["first", "last", "count"]);
    assert_eq!(axes, json!([[1, 3, 2], [60, 129, 70]]));
    assert_contains(&ran["findings"], "lie in [1:4, 60:130], at 2 of the indices on axis 0.");

    let (status, ran) = reply(&folder, "run case/k.py --inputs case/nan --expect case/nan --gate ratio_reldiff");
    assert_eq!(status, 1);
    assert_contains(&ran["outputs"][0]["difference"]["gate"], "allows no NaN");
}

#[test]
fn a_gate_that_could_not_work_is_refused() {
    let (folder, _) = recorded();
    for (gate, cause) in [
        ("y=ratio_allclose", "--gate names `y`"),
        ("allclose", "expected ratio_allclose or ratio_reldiff"),
        ("ratio_reldiff(atol=1)", "no option `atol`"),
        ("ratio_reldiff(pct_thd=5)", "from 0 to 1"),
        ("ratio_reldiff(valid_rows=0)", "a whole number from 1"),
    ] {
        assert_contains(folder.refusal(&format!("run case/k.py {GIVEN} --gate {gate}")), cause);
        assert_contains(folder.refusal(&format!("verify case/build {GIVEN} --gate {gate}")), cause);
    }
    assert_contains(folder.refusal(&format!("run case/k.py {GIVEN} --gate ratio_reldiff(valid_rows=3)")), "3 rows");
    assert_contains(folder.refusal("run case/k.py --inputs case/found.npz --gate ratio_reldiff"), "needs --expect");
}

#[test]
fn a_mask_does_not_drown_the_error() {
    let folder = Folder::new();
    folder
        .write("k.py", keeping("x"))
        .write("in/x.npy", floats("1, 3", [3.0, 5.0, f32::MIN]))
        .write("want/x.npy", floats("1, 3", [3.0, 4.0, f32::MIN]));
    let ran = reply(&folder, "run case/k.py --inputs case/in --expect case/want").1;
    assert_eq!(ran["outputs"][0]["accuracy"]["relative_l2"], 0.2);
}

#[test]
fn a_mask_of_any_size_does_not_widen_the_tolerance() {
    let folder = Folder::new();
    folder.write("k.py", keeping("x"));
    for mask in [-200.0, -1000.0, -10000.0] {
        folder.write("in/x.npy", floats("1, 2", [0.5, mask])).write("want/x.npy", floats("1, 2", [0.505, mask]));
        assert_eq!(reply(&folder, "run case/k.py --inputs case/in --expect case/want").0, 1, "{mask}");
    }
    // These are values beside their padding.
    folder
        .write("in/x.npy", floats("1, 3", [0.0, 200.05, 3000.0]))
        .write("want/x.npy", floats("1, 3", [0.0, 200.0, 3000.0]));
    folder.ask("run case/k.py --inputs case/in --expect case/want");
}

#[test]
fn a_narrow_type_widens_the_tolerance_only_of_what_is_computed_from_it() {
    let text = "@pl.jit
def k(x: F, narrow: pl.Out[pl.Tensor[[16, 64], pl.BF16]], y: pl.Out[F], scale: pl.Scalar[pl.FP32]):
    CORE:
        narrow[:] = pl.cast(x, pl.BF16)
    CORE:
        first = pl.cast(pl.read(narrow, [0, 0]), pl.FP32)
        carried = first
        clean = scale
        for trip in pl.range(2):
            y[:] = pl.mul(x, FACTOR)
            carried = carried * 1.0
            clean = clean * 1.0
    return y
";
    let folder = Folder::new();
    folder.write("in/x.npy", floats("16, 64", [2.0; 1024])).write("want/y.npy", floats("16, 64", [4.01; 1024]));
    folder.write("in/scale.npy", floats("", [2.0]));
    for (factor, status) in
        [("2.0", 1), ("scale", 1), ("first", 0), ("carried", 0), ("clean", 1), ("first * scale / 2.0", 0)]
    {
        folder.write("k.py", kernel(&text.replace("FACTOR", factor)));
        for command in ["run case/k.py", "run case/k.py --engine compiled"] {
            let answer = reply(&folder, &format!("{command} --inputs case/in --expect case/want"));
            assert_eq!(answer.0, status, "{command} with {factor}: {}", answer.1);
        }
    }
}

#[test]
fn a_scalar_that_a_call_returns_has_the_tolerance_of_what_it_was_computed_from() {
    let text = "@pl.program
class P:
    @pl.function(type=pl.FunctionType.InCore)
    def halved(self, first: S, second: S) -> tuple[S, S]:
        return first / 2.0, second / 2.0

    @pl.function(type=pl.FunctionType.InCore)
    def scaled(self, x: F, narrow: pl.Out[N], y: pl.Out[F], scale: S) -> F:
        tile = pl.load(x, [0, 0], [16, 64])
        stored = pl.store(pl.cast(tile, pl.BF16), [0, 0], narrow)
        rounded, clean = self.halved(pl.cast(pl.read(stored, [0, 0]), pl.FP32), scale)
        return pl.store(pl.mul(tile, FACTOR * 2.0), [0, 0], y)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: F, narrow: pl.Out[N], y: pl.Out[F], scale: S) -> F:
        return self.scaled(x, narrow, y, scale)
";
    let types = "S = pl.Scalar[pl.FP32]\nN = pl.Tensor[[16, 64], pl.BF16]\n";
    let folder = Folder::new();
    folder.write("in/x.npy", floats("16, 64", [2.0; 1024])).write("want/y.npy", floats("16, 64", [4.01; 1024]));
    folder.write("in/scale.npy", floats("", [2.0]));
    for (factor, status) in [("rounded", 0), ("clean", 1)] {
        folder.write("k.py", kernel(&format!("{types}{}", text.replace("FACTOR", factor))));
        let answer = reply(&folder, "run case/k.py --inputs case/in --expect case/want");
        assert_eq!(answer.0, status, "{factor}: {}", answer.1);
    }
}

#[test]
fn an_output_does_not_start_as_its_own_answer() {
    let text = "@pl.jit\ndef copy(x: F, y: pl.Out[F]):\n    CORE:\n        y[0:ROWS, :] = pl.abs(x[0:ROWS, :])\n    return y\n";
    let folder = Folder::new();
    folder.write("both/x.npy", floats("16, 64", [2.0; 1024])).write("both/y.npy", floats("16, 64", [2.0; 1024]));
    for (rows, status) in [("16", 0), ("8", 1)] {
        folder.write("k.py", kernel(&text.replace("ROWS", rows))).ask("compile case/k.py --out case/build");
        for command in ["run case/k.py", "run case/k.py --engine compiled", "verify case/build"] {
            assert_eq!(
                reply(&folder, &format!("{command} --inputs case/both --expect case/both")).0,
                status,
                "{command}"
            );
        }
    }
    // Two folders say that the output starts so, and must stay so.
    folder
        .write("want/y.npy", floats("16, 64", [2.0; 1024]))
        .ask("run case/k.py --inputs case/both --expect case/want");
}

#[test]
fn inputs_that_cannot_be_meant_are_refused() {
    let text = "@pl.jit\ndef f(n: pl.Scalar[pl.INT32], x: pl.InOut[F]):\n    return x\n";
    let folder = Folder::new();
    folder.write("k.py", kernel(text)).write("float/n.npy", floats("", [2.7])).write("other/X.npy", floats("", [1.0]));
    assert_contains(folder.refusal("run case/k.py --inputs case/float"), "holds FP32, and `n` is INT32");
    assert_contains(folder.refusal("run case/k.py --inputs case/other"), "has no parameter `X`");
}
