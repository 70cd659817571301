//! Names in loops and branches, and arithmetic on scalars. The values follow from the IR that PyPTO prints for each.

use serde_json::Value;

use crate::checking::reply;
use crate::compiling::with_kernel;
use crate::running::npy;
use crate::support::{Folder, items};

/// `n` is 3. The statements set `result`.
fn folder_with(statements: &str) -> Folder {
    with_kernel(&format!(
        "@pl.program
class Scalars:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, n: pl.Scalar[pl.INDEX], big: pl.Scalar[pl.INT32], real: pl.Scalar[pl.FP32], out: pl.Out[pl.Tensor[[1], pl.INT32]]):
        {}
        pl.write(out, [0], pl.cast(result, pl.INT32))
        return out
",
        statements.replace('\n', "\n        ")
    ))
}

fn codes(answer: &Value) -> Vec<&str> {
    items(&answer["findings"])
        .iter()
        .filter(|it| it["severity"] != "note")
        .map(|it| it["code"].as_str().unwrap())
        .collect()
}

const TWO_CARRIES: &str = "for i, (a, b) in pl.range(n, init_values=(n, n * 100)):";
const ONLY_YIELDED: &str = "s = n
result = n
for i in pl.range(n):
    if i > 0:
        s = pl.yield_(s + 10)
    else:
        s = pl.yield_(s + 100)
    result = s + 0";

#[test]
fn both_engines_give_what_pypto_means() {
    for (statements, expected) in [
        (format!("{TWO_CARRIES}\n    b, a = pl.yield_(a + 1, b + 1)\nresult = b * 1000 + a"), 6303),
        (format!("{TWO_CARRIES}\n    b, c = pl.yield_(a + 1, b + 1)\nresult = b * 1000 + c"), 6303),
        (format!("a = n * 7\n{TWO_CARRIES}\n    c, d = pl.yield_(a + 1, b + 1)\nresult = a * 1000 + c"), 21006),
        (ONLY_YIELDED.into(), 13),
        ("result = pl.cast(real * 10.0, pl.INT32)".into(), 7),
        ("result = big * big // big".into(), 14100),
        ("result = pl.cast(real == 0.7, pl.INT32)".into(), 1),
    ] {
        let folder = folder_with(&statements);
        for engine in ["interpreter", "compiled"] {
            let line = format!("run case/k.py --engine {engine} --scalar n=3 --scalar big=100000 --scalar real=0.7");
            assert_eq!(reply(&folder, &line).1["outputs"][0]["mean"], f64::from(expected), "{engine}: {statements}");
        }
    }
}

#[test]
fn check_names_a_yield_that_does_not_do_what_it_seems_to() {
    let one_arm = "if n > 5:\n    result = pl.yield_(n + 1)\nelse:\n    result = n + 10";
    assert_eq!(codes(&reply(&folder_with(one_arm), "check case/k.py").1), ["type-mismatch"]);
    assert_eq!(codes(&reply(&folder_with(ONLY_YIELDED), "check case/k.py").1), ["undefined-result"]);
}

#[test]
fn a_large_integer_is_rounded_once_as_it_becomes_a_float() {
    let (power, unit) = (1_i64 << 60, 1_i64 << 37);
    for (mode, value, expected) in [
        ("floor", power - 1, power - unit / 2),
        ("ceil", power + 1, power + unit),
        ("trunc", 1 - power, unit / 2 - power),
        ("round", power + unit / 2 - 1, power),
    ] {
        let folder = with_kernel(&format!(
            "@pl.jit
def narrow(x: pl.Tensor[[1, 8], pl.INT64], y: pl.Out[pl.Tensor[[1, 8], pl.FP32]]):
    with pl.at(level=pl.Level.CORE_GROUP):
        y[:] = pl.cast(x, pl.FP32, mode=\"{mode}\")
    return y
"
        ));
        folder.write("in/x.npy", npy("<i8", "1, 8", value.to_le_bytes().repeat(8)));
        for engine in ["interpreter", "compiled"] {
            let found = &folder.ask(&format!("run case/k.py --engine {engine} --inputs case/in"))["outputs"][0]["max"];
            assert_eq!(found.as_f64().unwrap() as f32, expected as f32, "{engine}: {mode}");
        }
    }
}
