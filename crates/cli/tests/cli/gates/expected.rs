//! `run --expect`, in both engines.

use serde_json::{Value, json};

use super::{NEGATE, faults};
use crate::checking::reply;
use crate::compiling::with_kernel;
use crate::running::{floats, npy};
use crate::support::{Folder, assert_contains, pick};

const RUN: &str = "run case/k.py --inputs case/in --expect case/want";

/// `y` is computed in FP32, and `z` by way of BF16.
const TWO_OUTPUTS: &str = "@pl.jit
def both(x: F, y: pl.Out[F], z: pl.Out[F]):
    short = pl.create_tensor([16, 64], dtype=pl.BF16)
    CORE:
        short[:] = pl.cast(x, pl.BF16)
        y[:] = pl.neg(x)
    CORE:
        z[:] = pl.neg(pl.cast(short, pl.FP32))
    return y, z
";

/// A tensor with one value first, and another everywhere else.
fn tensor(first: f32, rest: f32) -> Vec<u8> {
    floats("16, 64", [first].into_iter().chain([rest; 1023]))
}

/// Whether each output matches. The engines must agree.
#[track_caller]
fn matches(folder: &Folder) -> Value {
    let [interpreted, compiled] = ["interpreter", "compiled"].map(|engine| {
        let (status, answer) = reply(folder, &format!("{RUN} --engine {engine}"));
        let matches = pick(&answer["outputs"], &["matches"]);
        assert_eq!(status, i32::from(matches.as_array().unwrap().contains(&json!(false))), "{answer}");
        matches
    });
    assert_eq!(interpreted, compiled);
    compiled
}

#[test]
fn a_nan_or_an_infinity_agrees_only_with_itself() {
    let folder = with_kernel(NEGATE);
    for (input, expected, is_match) in [
        (1.0, f32::NAN, false),
        (f32::NAN, 1.0, false),
        (f32::NAN, f32::NAN, true),
        (1.0, f32::INFINITY, false),
        (f32::INFINITY, f32::INFINITY, false),
        (f32::INFINITY, f32::NEG_INFINITY, true),
    ] {
        folder.write("in/x.npy", tensor(1.0, input)).write("want/y.npy", tensor(-1.0, expected));
        assert_eq!(matches(&folder), json!([is_match]), "{input} against {expected}");
    }
}

#[test]
fn the_value_of_a_mask_does_not_loosen_the_tolerance() {
    let folder = with_kernel(NEGATE);
    for mask in [-1e9, f32::MIN, -65504.0, -65503.2, -1e6, -9998.5] {
        folder.write("in/x.npy", tensor(-mask, 1.0));
        assert_eq!(matches(folder.write("want/y.npy", tensor(mask, -1.0))), json!([true]));
        assert_eq!(matches(folder.write("want/y.npy", tensor(mask, -1.001))), json!([false]), "{mask}");
    }
}

#[test]
fn each_output_has_the_tolerance_of_its_own_types() {
    let folder = with_kernel(TWO_OUTPUTS);
    folder.write("in/x.npy", tensor(1.0, 1.0));
    for (expected, wanted) in [(-1.0, [true, true]), (-1.01, [false, true]), (-1.1, [false, false])] {
        folder.write("want/y.npy", tensor(-1.0, expected)).write("want/z.npy", tensor(-1.0, expected));
        assert_eq!(matches(&folder), json!(wanted), "{expected}");
    }
}

#[test]
fn the_tolerance_is_found_where_an_index_comes_from_floats() {
    let indexed = "row = pl.cast(pl.cast(pl.read(x, [0, 0]), pl.INT32), pl.INDEX)
        y[:] = pl.neg(pl.slice(x, [16, 64], [row, 0]))";
    let folder = with_kernel(&TWO_OUTPUTS.replace("y[:] = pl.neg(x)", indexed));
    folder.write("in/x.npy", tensor(0.0, 1.0));
    folder.write("want/y.npy", tensor(0.0, -1.01)).write("want/z.npy", tensor(0.0, -1.01));
    assert_eq!(matches(&folder), json!([false, true]));
}

#[test]
fn an_output_with_no_expected_file_is_named_and_a_misnamed_file_is_refused() {
    let folder = with_kernel(TWO_OUTPUTS);
    folder.write("in/x.npy", tensor(1.0, 1.0)).write("want/y.npy", tensor(-1.0, -1.0));
    assert_eq!(faults(&folder, &format!("{RUN} --strict")), (1, json!(["unchecked-output"])));
    folder.write("want/zz.npy", tensor(-1.0, -1.0));
    assert_contains(folder.refusal(RUN), "--expect lacks z.npy, and its zz.npy is named after no parameter");
    assert_contains(folder.write("want/z.npy", "").refusal(RUN), "z.npy");
    folder.write("want/z.npy", tensor(-1.0, -1.0));
    assert_eq!(faults(&folder, &format!("{RUN} --strict")), (0, json!([])));
}

#[test]
fn integers_are_compared_exactly() {
    let copy = |data_type: &str| {
        let tensor = format!("pl.Tensor[[1, 32], pl.{data_type}]");
        with_kernel(&format!(
            "@pl.jit\ndef copy(x: {tensor}, y: pl.Out[{tensor}]):\n    CORE:\n        y[:] = x\n    return y\n"
        ))
    };
    let longs = |value: i64| npy("<i8", "1, 32", [value; 32].into_iter().flat_map(i64::to_le_bytes));
    let folder = copy("INT64");
    folder.write("in/x.npy", longs(1 << 60));
    assert_eq!(matches(folder.write("want/y.npy", longs(1 << 60))), json!([true]));
    assert_eq!(matches(folder.write("want/y.npy", longs((1 << 60) + 1))), json!([false]));

    let folder = copy("UINT8");
    folder.write("in/x.npy", npy("|u1", "1, 32", [200; 32]));
    assert_eq!(matches(folder.write("want/y.npy", npy("|i1", "1, 32", [200; 32]))), json!([true]));
    assert_eq!(matches(folder.write("want/y.npy", longs(200))), json!([true]));
    assert_contains(folder.write("want/y.npy", longs(456)).refusal(RUN), "holds 456, and `y` is UINT8");
}
