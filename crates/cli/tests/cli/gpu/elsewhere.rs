//! The GPU's times in `summary`, the timeline, `compare` and the exports.

use serde_json::json;

use super::{TRACE, one_rank};
use crate::support::{Folder, assert_contains, items, pick};

#[test]
fn a_summary_leads_with_the_gpu() {
    let folder = one_rank();
    let text = folder.text("summary case");
    assert_contains(&text, "Idle 70%, 1,620.00 µs: launched late 67.2%, synchronised 2.6%, waiting 0.7%");
    assert_contains(&text, "vectorized_elementwise_kernel<CUDAFunctor_add> ");
    assert_eq!(
        pick(&folder.ask("summary case")["findings"], &["code", "at_stake_us"]),
        json!([["gpu-launched-late", 1545.0], ["gpu-synchronised", 60.0]])
    );
    assert_eq!(folder.finding("gpu-launched-late").unwrap()["evidence"]["window_us"], json!([485.0, 2035.0]));
}

#[test]
fn streams_come_first_and_their_annotations_are_not_work() {
    let folder = one_rank();
    let misplaced =
        json!({ "ph": "X", "cat": "python_function", "name": "wait", "pid": 0, "tid": 0, "ts": 1, "dur": 900 });
    folder.edit(TRACE, |trace| trace["traceEvents"].as_array_mut().unwrap().push(misplaced));
    let layout = folder.layout(TRACE);
    assert_eq!(pick(&layout["groups"], &["name"]), json!(["GPU 0", "python", "process 0"]));
    assert_eq!(pick(&layout["minimap"], &["name"]), json!(["GPU", "Threads"]));
    let range = json!({ "kind": "range", "board": TRACE, "start_ns": 400_000, "end_ns": 500_000, "lanes": null });
    assert_eq!(folder.query(range)["usage"][0], json!({ "name": "GPU", "busy": 0.2 }));
    assert_eq!(folder.first_slice(TRACE, "sgemm")["lane"], "GPU 0 · thread 7");
}

#[test]
fn the_gate_sees_a_slower_kernel_that_the_makespan_hides() {
    let folder = Folder::new();
    folder.copy("gpu/rank0.json", "before.json");
    let before = folder.read("before.json");
    let gate = |after: String| {
        let output = folder.write("after.json", after).run("compare case/before.json case/after.json --fail-above 10%");
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(gate(before.clone()).0, Some(0));

    let (status, reason) = gate(before.replace("\"ts\": 475, \"dur\": 10", "\"ts\": 475, \"dur\": 210"));
    assert_eq!(status, Some(1));
    assert_contains(reason, "The GPU's busy time rose by 29.4%");
    let comparison = &folder.ask("compare case/before.json case/after.json")["comparisons"][0];
    assert_eq!(comparison["makespan_us"]["verdict"], "same");
    let gpu = &comparison["gpu"];
    assert_eq!(json!([gpu["busy_us"]["difference"], gpu["idle_us"]["difference"]]), json!([200.0, -200.0]));
    assert_eq!(gpu["kernels"][0]["label"], "vectorized_elementwise_kernel<CUDAFunctor_add>");
    assert_eq!(gpu["operators"][0]["name"], "aten::add");

    let (status, reason) = gate(before.replace("\"device\"", "\"other\""));
    assert_eq!(status, Some(1));
    assert_contains(reason, "has none");
}

#[test]
fn each_gpu_event_is_a_row_of_the_exports() {
    let folder = one_rank();
    folder.text("export case --table gpu_events --out events.csv");
    let csv = folder.read("../events.csv");
    assert_eq!(csv.lines().count(), 7);
    assert_eq!(
        csv.lines().last().unwrap(),
        ",rank0.json,synthetic,0,0,7,compute,sgemm_128x64,2035,300,2020,aten::mm,\"Half[384, 64], Half[64, 64]\",\
         ProfilerStep#2,1550,1545,0,5"
    );
    let written = folder.ask("export case --format parquet --out tables");
    let file = items(&written["files"]).iter().find(|file| file["table"] == "gpu_events").unwrap();
    assert_eq!(file["rows"], 6);
}
