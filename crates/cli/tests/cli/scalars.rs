//! Names in loops and branches, and arithmetic on scalars. The values follow from the IR that PyPTO prints for each.

use crate::gates::fault_codes;
use serde_json::json;

use crate::checking::reply;
use crate::compiling::{assert_engines_agree, with_kernel};
use crate::running::npy;
use crate::support::Folder;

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
    assert_eq!(fault_codes(&reply(&folder_with(one_arm), "check case/k.py").1), json!(["type-mismatch"]));
    assert_eq!(fault_codes(&reply(&folder_with(ONLY_YIELDED), "check case/k.py").1), json!(["undefined-result"]));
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

/// PyPTO's last snapshot of the first has 7 in element 0, and that of the second divides -7 by 2 on the device.
#[test]
fn an_inline_function_rounds_down_what_an_unrolled_loop_gives_it() {
    for (style, value, sum) in [
        ("unroll", "previous(i)", 28),
        ("range", "previous(i)", 20),
        ("unroll", "half(i)", -16),
        ("unroll", "(i - 7) / 2", -12),
        ("unroll", "previous(i)\n            value = (value - 7) // 2", -16),
    ] {
        let folder = with_kernel(&format!(
            "@pl.jit.inline
def previous(n: pl.Scalar[pl.INDEX]):
    return (n - 1) % 8

@pl.jit.inline
def half(n: pl.Scalar[pl.INDEX]):
    return (n - 7) // 2

@pl.jit
def main(unused: F, out: pl.Out[pl.Tensor[[8], pl.INT32]]):
    CORE:
        for i in pl.{style}(8):
            value = {value}
            pl.write(out, [i], pl.cast(value, pl.INT32))
    return out
"
        ));
        assert_eq!(assert_engines_agree(&folder, "")["outputs"][0]["mean"], f64::from(sum) / 8.0, "{style}: {value}");
    }
}

#[test]
fn each_given_number_but_0_is_true() {
    let folder = with_kernel(
        "@pl.jit
def main(flag: pl.Scalar[pl.BOOL], out: pl.Out[F]):
    CORE:
        out[:] = pl.full([16, 64], dtype=pl.FP32, value=0.0)
        if flag:
            out[:] = pl.full([16, 64], dtype=pl.FP32, value=1.0)
    return out
",
    );
    for (flag, mean) in [(0, 0.0), (1, 1.0), (256, 1.0)] {
        assert_eq!(folder.ask(&format!("run case/k.py --scalar flag={flag}"))["outputs"][0]["mean"], mean);
    }
}
