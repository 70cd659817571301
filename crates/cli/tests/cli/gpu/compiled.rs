//! From a kernel in a trace to its compilation. The traces are invented, and the compilations were recorded.

use serde_json::{Value, json};

use super::kernel;
use crate::support::{Folder, assert_contains, pick};

/// Of `copy` with `SIZE=512`, which the capture launched once, and which moves 4,096 bytes in each program.
const LAUNCHED: &str = "43149201";

fn timed(name: &str, start: i64, arguments: Value) -> Value {
    let mut event = kernel(name, [start, start + 2], start as u32);
    event["args"].as_object_mut().unwrap().extend(arguments.as_object().unwrap().clone());
    event
}

fn beside_the_capture(major: u32, events: &[Value]) -> Folder {
    let folder = Folder::recorded("capture-2");
    let gpu = json!({ "id": 0, "computeMajor": major, "computeMinor": 6, "warpSize": 32 });
    folder.put("profile.json", &json!({ "deviceProperties": [gpu], "traceEvents": events }));
    folder
}

fn compiled(folder: &Folder) -> Value {
    folder.ask("gpu case case/profile.json")["runs"][0]["compiled"].clone()
}

#[test]
fn a_kernel_is_found_by_its_resources_and_gets_its_rate() {
    let arguments = json!({ "grid": [1, 1, 1], "block": [128, 1, 1], "registers per thread": 16, "shared memory": 0 });
    let folder = beside_the_capture(8, &[timed("copy", 10, arguments), timed("gemm", 20, json!({}))]);
    let rows = compiled(&folder);
    assert_eq!(pick(&rows, &["name", "gigabytes_per_second", "teraflops"]), json!([["copy", 2.048, null]]));
    let traits = json!(["target", "block", "shared memory", "registers", "grid"]);
    assert_eq!(pick(&rows[0]["candidates"], &["agrees_in"]), json!([traits]));
    assert_contains(&rows[0]["candidates"][0]["hash"], LAUNCHED);
    assert_contains(folder.text("gpu case case/profile.json"), &format!("2.05  {LAUNCHED}"));
}

#[test]
fn variants_that_the_trace_cannot_tell_apart_are_all_named_and_get_no_rate() {
    let folder = beside_the_capture(8, &[timed("copy", 10, json!({ "grid": [7, 1, 1], "block": [128, 1, 1] }))]);
    let rows = compiled(&folder);
    assert_eq!(pick(&rows[0]["candidates"], &["compilation"]), json!([0, 1]));
    assert_eq!(rows[0]["gigabytes_per_second"], Value::Null);
    assert_contains(folder.text("gpu case case/profile.json"), "one of 2: ");
}

#[test]
fn a_grid_that_was_not_captured_still_tells_the_work() {
    let folder = beside_the_capture(8, &[timed("copy", 10, json!({ "grid": [5, 2, 1], "shared memory": 0 }))]);
    assert_eq!(compiled(&folder)[0]["gigabytes_per_second"], 20.48);
}

#[test]
fn a_namesake_that_differs_is_no_match() {
    for (major, arguments, difference) in [
        (9, json!({}), "target"),
        (8, json!({ "block": [256, 1, 1] }), "block"),
        (8, json!({ "shared memory": 512 }), "shared memory"),
        (8, json!({ "registers per thread": 40 }), "registers"),
    ] {
        let rows = compiled(&beside_the_capture(major, &[timed("copy", 10, arguments)]));
        assert_eq!(pick(&rows, &["candidates", "differs_in"]), json!([[[], [difference]]]));
    }
}

#[test]
fn inductors_settings_choose_among_variants() {
    let launched_with = |settings: Value| {
        let mut operator = super::on_host("cpu_op", "copy", 1, [0, 8], 0);
        operator["args"] = settings;
        let events = [operator, super::launch([2, 4], 10), timed("copy", 10, json!({}))];
        compiled(&beside_the_capture(8, &events))[0].clone()
    };
    let chosen = launched_with(json!({ "kernel_kwargs": "SIZE=128", "num_warps": 4 }));
    assert_eq!(pick(&chosen["candidates"], &["compilation"]), json!([1]));
    assert_eq!(launched_with(json!({ "kernel_file": "/tmp/ab/cabc.py" }))["differs_in"], json!(["source file"]));
}

#[test]
fn a_kernel_of_tilelang_is_found_by_its_name_in_the_generated_code() {
    let folder = Folder::recorded("devkit");
    folder.put("profile.json", &json!({ "traceEvents": [timed("halve_kernel", 10, json!({}))] }));
    let rows = compiled(&folder);
    assert_eq!(pick(&rows, &["name"]), json!(["halve_kernel"]));
    assert_eq!(rows[0]["candidates"][0]["agrees_in"], json!([]));
}

#[test]
fn a_cached_kernel_is_found_by_the_name_that_it_has_on_the_gpu() {
    let folder = Folder::recorded("triton/cache");
    let metadata = folder.files().into_iter().find(|name| name.ends_with("/outer.json")).unwrap();
    folder.edit(&metadata, |metadata| metadata["name"] = json!("outer_128"));
    folder.put("profile.json", &json!({ "traceEvents": [timed("outer_128", 10, json!({}))] }));
    assert_eq!(pick(&compiled(&folder), &["name"]), json!(["outer_128"]));
}
