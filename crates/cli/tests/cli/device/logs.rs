//! The runtime's logs: why a call failed, and how long the others took.

use serde_json::{Value, json};

use super::wrong_task;
use crate::checking::reply;
use crate::support::{Folder, assert_contains, pick};

fn failures(log: &str) -> Value {
    Folder::new().write("run.log", log).ask("diagnose case")["failures"].take()
}

fn full_heap(size: u64, used: u64, requested: u64) -> String {
    format!(
        "[ERROR] report_deadlock: FATAL: Task Allocator Deadlock - Heap Exhausted! ring=2
[ERROR] report_deadlock:   Task ring 2: current=2, last_alive=1, active=1/16384 (0.0%)
[ERROR] report_deadlock:   Heap ring 2: top=0, tail=0, size={size}, used={used}, available=0
[ERROR] report_deadlock:   Requested:  {requested} bytes
[ERROR] validate_runtime_impl: PTO2 runtime failed: orch_error_code=2 sched_error_code=0 runtime_status=-2
"
    )
}

#[test]
fn a_hang_names_its_task_its_source_and_what_waits_for_it() {
    let folder = wrong_task();
    folder.copy("device/hang.log", "hang.log");
    let failure = folder.ask("diagnose case")["failures"][0].take();
    assert_eq!(json!([failure["code"], failure["line"], failure["stuck"]["function"]]), json!([100, 2, "softmax"]));
    // That is the first statement of its scope.
    assert_eq!(failure["source"]["line"], 20);
    assert_eq!(pick(&failure["waiting"], &["function"]), json!(["weigh"]));
    assert_contains(&folder.finding("runtime-failure").unwrap()["message"], "`softmax`");
    // Its outputs may have been dumped while it ran.
    assert_eq!(reply(&folder, "dump case").1["runs"][0]["tasks"][2]["verdict"], "unchecked");
}

#[test]
fn a_full_heap_is_told_from_one_in_pieces_and_from_one_that_is_too_small() {
    for (used, requested, words) in [(4096, 1024, "is full"), (1024, 3072, "in one piece"), (0, 8192, "the whole heap")]
    {
        let failure = &failures(&full_heap(4096, used, requested))[0];
        assert_contains(&failure["cause"], words);
        assert_eq!(json!([failure["ring"], failure["capacity"], failure["requested"]]), json!([2, 4096, requested]));
    }
}

#[test]
fn each_call_has_one_failure_and_a_cut_off_log_gives_what_it_holds() {
    let window = "[ERROR] FATAL: Scope Deadlock Detected! (ring 1)\n[ERROR] Tasks in current scope (3) >= task_window_size (4).\n";
    let log = full_heap(4096, 4096, 1024) + "step 2: FATAL is only a word here\n" + window;
    assert_eq!(pick(&failures(&log), &["code", "ring", "capacity"]), json!([[2, 2, 4096], [1, 1, 4]]));
    let cut = log.split_inclusive('\n').next().unwrap();
    assert_eq!(pick(&failures(cut), &["code", "ring", "capacity"]), json!([[2, 2, null]]));
}

#[test]
fn a_call_has_its_host_device_and_effective_time() {
    let folder = Folder::new();
    folder.copy("device/calls.log", "run.log");
    let calls = pick(&folder.ask("summary case")["invocations"], &["host_us", "device_us", "effective_us"]);
    assert_eq!(calls, json!([[500.0, 300.0, 210.0], [500.0, 300.0, 220.0], [500.0, 300.0, 230.0]]));
    assert_eq!(pick(&folder.layout("run.log")["groups"], &["name"]), json!(["Host", "Device"]));
    assert_eq!(folder.ask("diagnose case")["failures"], json!([]));
}

#[test]
fn the_gate_holds_the_mean_of_a_benchmark_to_its_limit() {
    let folder = Folder::recorded("device");
    let gate = |sides: &str, limit: &str| reply(&folder, &format!("compare {sides} --fail-above {limit}"));
    let (status, answer) = gate("case/before.log case/after.log", "10%");
    assert_eq!((status, &answer["comparisons"][0]["effective_us"]["difference"]), (1, &json!(60.0)));
    assert_eq!(gate("case/before.log case/after.log", "15%").0, 0);
    assert_eq!(gate("case/after.log case/before.log", "1%").0, 0);

    folder.write("failed.log", folder.read("before.log") + &folder.read("hang.log"));
    folder.write("cut.log", folder.read("before.log").split_once(".0 max").unwrap().0);
    for side in ["failed", "cut"] {
        assert_ne!(gate(&format!("case/before.log case/{side}.log"), "50%").0, 0, "{side}");
    }
}
