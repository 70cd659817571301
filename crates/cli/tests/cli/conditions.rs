//! Conditions on launches: what they accept, and what they refuse in place of answering "0 launches".

use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, pick};
use crate::triton::{events, traced};

/// The positions that pass, or the refusal.
fn positions(folder: &Folder, kernel: &str, conditions: &str) -> Result<Value, String> {
    let output =
        folder.command(&format!("kernels case --json --kernel {kernel} --launches")).arg(conditions).output().unwrap();
    if output.status.code() == Some(2) {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    Ok(pick(&reply["kernels"][0]["launch_table"]["rows"], &["position"]))
}

#[test]
fn the_columns_and_spellings_of_the_table_are_understood() {
    // Kernel 3 is launched on 96, 112 and 128 elements, and moves 3 × 128 floats in each program.
    let mut events = events("sm90");
    let last = events.iter_mut().find(|event| event["extracted_args"]["count"]["value"] == 128).unwrap();
    last["grid"] = json!([4, 2, 1]);
    last["timestamp"] = json!("2026-12-25T23:59:01.%fZ");
    let folder = traced(&events);
    let all = json!([0, 1, 2]);
    let cases = [
        ("a.dtype=float32", all.clone()),
        ("a.dtype='fp32'", all.clone()),
        ("a.dtype=float16", json!([])),
        ("a.dtype!=float32", json!([])),
        ("a=float32 112", json!([1])),
        ("a.shape=112", json!([1])),
        ("a.is_contiguous=True", all.clone()),
        ("maxnreg=None", all),
        ("grid=1", json!([0, 1])),
        ("grid=4×2", json!([2])),
        ("Grid=(4, 2, 1)", json!([2])),
        ("grid>7", json!([2])),
        ("grid[1]=2", json!([2])),
        ("bytes=1,536", json!([0, 1])),
        ("bytes>2000", json!([2])),
        ("flops>0", json!([])),
        ("#>=1", json!([1, 2])),
        ("time=23:59", json!([2])),
        ("count>96 and count<128", json!([1])),
        ("count>96 && BLOCK==128, a.shape[0]!=112", json!([2])),
    ];
    for (conditions, expected) in cases {
        assert_eq!(positions(&folder, "3", conditions), Ok(expected), "{conditions}");
    }
    assert_eq!(positions(&folder, "2", "role=benchmark"), Ok(json!([0])));
    assert_eq!(positions(&folder, "2", "role!=benchmark, x.shape=128x64"), Ok(json!([1, 2])));
}

#[test]
fn a_condition_that_cannot_be_tested_is_refused() {
    let folder = traced(&events("sm90"));
    let cases = [
        ("cuont=96", "no launch has `cuont`; there are a, b, out, count"),
        ("count=1, a.dtpe=float32", "`a` has type, shape, dtype"),
        ("a.shape[1]=8", "no launch has `a.shape[1]`"),
        ("count=many", "`count` is a number"),
        ("a.dtype>3", "`a.dtype` is text"),
        ("a.shape>3", "`a.shape[0]`"),
        ("a>3", "`a` is made of type, shape"),
        ("role=benchmrk", "one of plain, benchmark and winner"),
        ("count=96 BLOCK=128", "is not one condition"),
        ("count=96 or 112", "is not one condition"),
        ("count=", "is not a condition"),
    ];
    for (conditions, reason) in cases {
        assert_contains(positions(&folder, "3", conditions).expect_err(conditions), reason);
    }
    assert_contains(folder.refusal("info case --kernel mix --args-list rows=128"), "no launch has `rows`");
    assert_contains(folder.refusal("kernels case --launches n=1"), "WIDTH, a, b, count, BLOCK");
    assert_contains(folder.refusal("info case --args-list rows=128"), "--kernel");
}

#[test]
fn a_field_need_only_be_in_one_of_the_kernels() {
    let reply = traced(&events("sm90")).ask("kernels case --launches count>128");
    assert_eq!(pick(&pick(&reply["kernels"], &["launch_table"]), &["total"]), json!([0, 0, 0, 1, 1, 1]));
}
