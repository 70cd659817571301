use serde_json::{Value, json};

use crate::support::{Folder, field, items, pick, repository, row};

const TRACE: &str = "trace.json";

fn event(phase: &str, name: &str, time: f64, more: Value) -> Value {
    let mut event = json!({ "ph": phase, "name": name, "cat": "test", "pid": 1, "tid": 1, "ts": time });
    event.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    event
}

fn complete(name: &str, time: f64, duration: f64) -> Value {
    event("X", name, time, json!({ "dur": duration }))
}

fn plain(phase: &str, name: &str, time: f64) -> Value {
    event(phase, name, time, Value::Null)
}

fn totals(folder: &Folder) -> Value {
    pick(&folder.ask("functions case")["runs"][0]["functions"], &["name", "count", "total_us", "self_us"])
}

#[test]
fn an_object_an_array_and_an_unterminated_array_are_the_same_trace() {
    let (outer, inner) = (complete("outer", 0.0, 10.0), complete("inner", 2.0, 3.0));
    let forms = [
        format!(r#"{{"otherData": {{"deep": [[1], [2]]}}, "traceEvents": [{inner}, {outer}], "stackFrames": {{}}}}"#),
        format!("[{outer}, {inner}]"),
        format!("[{outer},\n{inner},\n"),
        format!("[{outer},\n{inner}"),
        format!("[{outer}, {inner}, {{}}]"),
    ];
    for form in forms {
        let folder = Folder::new();
        assert_eq!(
            totals(folder.write(TRACE, &form)),
            json!([["outer", 1, 10.0, 7.0], ["inner", 1, 3.0, 3.0]]),
            "{form}"
        );
        assert_eq!(folder.faults(), [""; 0], "{form}");
    }
    assert_eq!(Folder::new().write(TRACE, format!("[{outer}, {{\"ph\": \"X\", \"na")).faults(), ["cut-off"]);
}

#[test]
fn begin_and_end_pair_up_in_order_of_time() {
    let end = event("E", "", 9.0, json!({ "args": { "result": "fine" } }));
    let folder = Folder::with(
        TRACE,
        &json!([end, plain("B", "inner", 2.0), plain("B", "outer", 1.0), plain("E", "inner", 4.0)]),
    );
    assert_eq!(totals(&folder), json!([["outer", 1, 8.0, 6.0], ["inner", 1, 2.0, 2.0]]));
    assert_eq!(field(&folder.first_slice(TRACE, "outer"), "result"), "fine");
    assert_eq!(folder.faults(), [""; 0]);
}

#[test]
fn a_slice_that_never_ends_is_drawn_but_not_counted() {
    let folder = Folder::with(TRACE, &json!([plain("B", "hung", 1.0), complete("work", 2.0, 5.0)]));
    assert_eq!(totals(&folder), json!([["work", 1, 5.0, 5.0]]));
    let hung = folder.first_slice(TRACE, "hung");
    assert_eq!((&hung["placed"]["end_ns"], &hung["duration_us"]), (&json!(6000), &Value::Null));
    assert_eq!(folder.faults(), ["unfinished-slices"]);
}

#[test]
fn every_kind_of_event_gets_its_lane() {
    let named = |kind: &str, args: Value| event("M", kind, 0.0, json!({ "args": args }));
    let by_id = |phase: &str, time: f64, id: u32| event(phase, "load", time, json!({ "id": id }));
    let folder = Folder::with(
        TRACE,
        &json!([
            event("X", "late", 0.0, json!({ "dur": 1, "pid": "Spans", "tid": "PyTorch Profiler" })),
            named("process_name", json!({ "name": "main" })),
            named("thread_name", json!({ "name": "ui" })),
            complete("frame", 0.0, 10.0),
            plain("i", "tick", 3.0),
            event("i", "vsync", 4.0, json!({ "s": "g" })),
            event("C", "memory", 1.0, json!({ "args": { "used": 5, "free": -2 } })),
            by_id("b", 1.0, 1),
            by_id("b", 2.0, 2),
            by_id("e", 5.0, 1),
            by_id("e", 9.0, 2),
        ]),
    );
    let groups = &folder.layout(TRACE)["groups"];
    assert_eq!(pick(groups, &["name"]), json!(["main", "Spans"]));
    let lanes = json!([
        ["ui", 2, null],
        ["load", 2, null],
        ["marks", 1, null],
        ["memory used", 1, [0.0, 5.0]],
        ["memory free", 1, [-2.0, 0.0]]
    ]);
    assert_eq!(pick(&groups[0]["lanes"], &["name", "rows", "scale"]), lanes);
    assert_eq!(totals(&folder)[0], json!(["load", 2, 11.0, 11.0]));
    assert_eq!(folder.faults(), [""; 0]);
}

#[test]
fn a_flow_binds_to_the_innermost_slice_or_to_the_next() {
    let on_device = |name: &str, time: f64| event("X", name, time, json!({ "dur": 4, "tid": 2 }));
    let folder = Folder::with(
        TRACE,
        &json!([
            complete("op", 0.0, 10.0),
            complete("launch", 2.0, 2.0),
            on_device("earlier", 11.0),
            on_device("kernel", 20.0),
            event("f", "queue", 12.0, json!({ "id": 1, "tid": 2 })),
            event("s", "queue", 3.0, json!({ "id": 1 })),
            event("s", "copy", 6.0, json!({ "id": 2 })),
            event("f", "copy", 12.0, json!({ "id": 2, "tid": 2, "bp": "e" })),
        ]),
    );
    let links = |name| pick(&folder.first_slice(TRACE, name)["links"], &["name", "is_incoming", "other_name"]);
    assert_eq!(links("launch"), json!([["queue", false, "kernel"]]));
    assert_eq!(links("op"), json!([["copy", false, "earlier"]]));
    assert_eq!(links("kernel"), json!([["queue", true, "launch"]]));
}

#[test]
fn unix_times_keep_their_nanoseconds() {
    let text = r#"[{"ph":"X","name":"a","ts":1766644070123456.001,"dur":0.002},{"ph":"X","name":"b","ts":"1766644070123456.004","dur":1e-3}]"#;
    assert_eq!(Folder::new().write(TRACE, text).ask("functions case")["runs"][0]["makespan_us"], 0.004);
}

#[test]
fn what_cannot_be_shown_is_counted() {
    let faulty = [
        (json!({ "ph": "X", "name": "timeless", "dur": 1 }), "invalid-records"),
        (complete("backwards", 5.0, -2.0), "invalid-records"),
        (plain("E", "", 20.0), "invalid-records"),
        (plain("P", "sample", 1.0), "unknown-records"),
        (event("f", "loose", 1.0, json!({ "id": 1 })), "unknown-records"),
    ];
    for (event, code) in faulty {
        let folder = Folder::with(TRACE, &json!([complete("work", 0.0, 9.0), event]));
        assert_eq!(
            (folder.faults(), totals(&folder)),
            (vec![code.to_owned()], json!([["work", 1, 9.0, 9.0]])),
            "{event}"
        );
    }
}

#[test]
fn what_python_writes_but_json_forbids_is_mended() {
    let folder = Folder::new();
    folder.write(
        TRACE,
        b"[{\"ph\":\"X\",\"name\":\"a\tb\xFF\",\"ts\":0,\"dur\":2,\"args\":{\"loss\":NaN,\"text\":\"NaN\"}}]",
    );
    assert_eq!(totals(&folder), json!([["a\tb\u{FFFD}", 1, 2.0, 2.0]]));
    assert_eq!(field(&folder.first_slice(TRACE, "a"), "loss"), "NaN");
    assert_eq!(folder.faults(), ["repaired-records"]);
}

/// `tests/fixtures/README.md` says how both files were recorded.
#[test]
fn a_pytorch_trace_gives_the_profilers_own_table() {
    let fixtures = repository().join("crates/cli/tests/fixtures");
    let folder = Folder::new();
    let reply =
        folder.write(TRACE, std::fs::read(fixtures.join("mlp.pt.trace.json.gz")).unwrap()).ask("functions case");
    let table: Value = serde_json::from_slice(&std::fs::read(fixtures.join("mlp.key-averages.json")).unwrap()).unwrap();
    assert!(items(&table).len() > 10);
    for known in items(&table) {
        let ours = row(&reply["runs"][0]["functions"], known["name"].as_str().unwrap());
        // PyTorch's table merges a slice with an only child of the same name. The trace has both.
        let calls_itself = known["name"] == "aten::sum";
        for key in if calls_itself { &["self_us"][..] } else { &["count", "total_us", "self_us"] } {
            assert!(
                (ours[key].as_f64().unwrap() - known[key].as_f64().unwrap()).abs() < 0.01,
                "{known} against {ours}"
            );
        }
    }
    // The span around the whole recording is not work.
    assert_eq!((&reply["runs"][0]["cores"], &reply["findings"]), (&json!(1), &json!([])));
}

#[test]
fn workers_are_grouped_by_process_and_task() {
    let process =
        |pid: u32, name: &str| json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": name } });
    let task = |pid: u32, tid: u64, name: &str, time: f64, duration: f64| {
        event("X", name, time, json!({ "pid": pid, "tid": tid, "dur": duration }))
    };
    let events = json!([
        process(1, "serving-worker-0"),
        process(2, "serving-worker-1"),
        task(1, 281465702842640, "WorkerProcess.decode", 0.0, 100.0),
        task(1, 7, "WorkerProcess.decode", 0.0, 300.0),
        task(1, 7, "D01 decode | bind", 1.0, 50.0),
        task(1, 7, "D02 decode | bind", 60.0, 50.0),
        task(2, 7, "WorkerProcess.decode", 0.0, 40.0),
        task(2, 7, "WorkerProcess.prefill", 50.0, 9.0),
    ]);
    let folder =
        Folder::with("serving-strace-swimlane(2).json", &json!({ "displayTimeUnit": "ms", "traceEvents": events }));
    let expected = json!([
        ["serving-worker-0", "WorkerProcess.decode", 2, 100.0, 300.0, 200.0],
        ["serving-worker-1", "WorkerProcess.decode", 1, 40.0, 40.0, 40.0],
        ["serving-worker-1", "WorkerProcess.prefill", 1, 9.0, 9.0, 9.0],
    ]);
    assert_eq!(
        pick(&folder.ask("workers case")["workers"], &["name", "task", "count", "min_us", "max_us", "mean_us"]),
        expected
    );
    assert_eq!(
        pick(&folder.ask("workers case --filter WORKER-1 --sort min --reverse")["workers"], &["min_us"]),
        json!([9.0, 40.0])
    );
    assert_eq!(row(&folder.ask("functions case")["runs"][0]["functions"], "decode | bind")["count"], 2);
    assert_eq!(folder.ask("summary case")["artifacts"][0]["kind"], "serving-trace");
}
