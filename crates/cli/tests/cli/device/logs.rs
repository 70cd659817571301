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

#[test]
fn a_crash_that_only_the_driver_reports_is_a_failure_and_passes_no_gate() {
    let driver = |code: u32| format!("[ERROR] sync_run_streams: ACL error detail: {code} ACL_ERROR\n");
    let raised = |code: i32| format!("RuntimeError: finalize_native_run failed with code {code}\n");
    let summary = "[ERROR] PTO2 runtime failed: orch_error_code=2 sched_error_code=0\n";
    for (log, code) in [
        (driver(507_015) + &raised(507_015) + &raised(507_015), 507_015),
        (driver(507_018) + summary + &raised(507_018), 2),
        (raised(-9), 9),
        ("[ERROR] Stream sync timeout: stream=AICore timeout_ms=9\n".into(), 507_046),
        ("[ERROR] report: [ring.h:9] FATAL: Task Window Exhausted!\n".into(), 3),
        ("[ERROR] report: [ring.h:9] FATAL: Something New!\n".into(), 0),
    ] {
        assert_eq!(pick(&failures(&log), &["code"]), json!([code]), "{log}");
        let folder = Folder::recorded("device");
        folder.write("crashed.log", folder.read("calls.log") + &log);
        assert_eq!(reply(&folder, "compare case/calls.log case/crashed.log --fail-above 50%").0, 1, "{log}");
        assert_eq!(reply(&folder, "diagnose case/crashed.log --strict").0, 1);
    }
}

#[test]
fn a_writer_whose_readers_are_awaited_is_not_blamed() {
    let log =
        |awaited: &str| format!("[ERROR] FATAL(code=8): Timeout (9 cycles): {awaited} (ring=0, local=1) not done\n");
    assert_eq!(failures(&log("producer"))[0]["stuck"]["label"], "r0t1");
    let failure = &failures(&log("consumers of producer"))[0];
    assert_eq!(failure["stuck"], Value::Null);
    assert_contains(&failure["cause"], "one of its readers");
}

#[test]
fn one_slow_rank_among_many_fails_the_gate() {
    let folder = Folder::recorded("device");
    let rank = |pid: u32| folder.read("calls.log").replace("pid=7", &format!("pid={pid}"));
    let others = String::from_iter((1..8).map(rank));
    let slow = rank(8).replace("ts=10000 dur=30000", "ts=10000 dur=280000");
    folder.write("even.log", others.clone() + &rank(8)).write("uneven.log", others + &slow);
    let (status, answer) = reply(&folder, "compare case/even.log case/uneven.log --fail-above 10%");
    assert_eq!((status, &answer["comparisons"][0]["effective_us"]["difference"]), (1, &json!(60.0)));
}

#[test]
fn a_round_that_was_not_timed_does_not_take_the_margin_away() {
    let folder = Folder::recorded("device");
    let headline = "[RUN]   effective_us (4 rounds) min=400.0 median=500.0 mean=500.0 max=600.0\n";
    folder.write(
        "noisy.log",
        format!("{headline}[RUN]     rank 7 raw n=6 eff_us=[400.0, 0.0, 600.0, 0.0, 420.0, 580.0]\n"),
    );
    assert_eq!(reply(&folder, "compare case/before.log case/noisy.log --fail-above 2%").0, 1);
}
