//! Traces as real profilers write them, faults included.

use serde_json::{Value, json};

use crate::fixture::Sketch;
use crate::names::PMU;
use crate::support::{Folder, assert_contains, field, items, pick, row};

const TRACE: &str = "trace.json";
const EPOCH_US: i64 = 1_700_000_000_000_000;

fn complete(category: &str, name: &str, thread: u32, start: i64, duration: i64) -> Value {
    json!({ "ph": "X", "cat": category, "name": name, "pid": thread, "tid": thread, "ts": start, "dur": duration })
}

fn totals(folder: &Folder) -> Value {
    pick(&folder.ask("functions case")["runs"][0]["functions"], &["label", "count", "total_us"])
}

fn launch(operator_us: i64, kernel_us: i64) -> Value {
    json!([
        complete("user_annotation", "step", 1, 0, 500),
        complete("cpu_op", "gelu", 1, 10, operator_us),
        complete("gpu_user_annotation", "step", 2, 200, 40),
        complete("kernel", "gelu", 2, 200, kernel_us),
        complete("kernel", "gemm", 2, 230, 5),
    ])
}

#[test]
fn an_operator_and_a_kernel_of_one_name_are_two_functions_everywhere() {
    let folder = Folder::with(TRACE, &launch(90, 7));
    let expected = json!([
        ["[user_annotation] step", 1, 500.0],
        ["[cpu_op] gelu", 1, 90.0],
        ["[gpu_user_annotation] step", 1, 40.0],
        ["[kernel] gelu", 1, 7.0],
        ["gemm", 1, 5.0]
    ]);
    assert_eq!(totals(&folder), expected);
    let rows = &folder.ask("functions case")["runs"][0]["functions"];
    assert_eq!(pick(rows, &["name", "category"])[3], json!(["gelu", "kernel"]));

    let highlight = json!({ "functions": ["[kernel] gelu"] });
    let lit = folder.query(json!({ "kind": "search", "board": TRACE, "highlight": highlight, "position": 0 }));
    assert_eq!((&lit["total"], &lit["hit"]["start_ns"]), (&json!(1), &json!(200_000)));

    folder.text("export case --out slices.csv");
    assert_contains(folder.read("../slices.csv"), ",[kernel] gelu,,200,7,");
    folder.text("export case --out copy.json");
    assert_eq!(totals(Folder::new().write(TRACE, folder.read("../copy.json"))), expected);
}

#[test]
fn a_kernel_that_doubled_is_not_hidden_by_its_operator() {
    let folder = Folder::with("before.json", &launch(90, 7));
    let change_of_kernel = |after: Value| {
        let reply = folder.put("after.json", &after).ask("compare case/before.json case/after.json");
        let mut functions = items(&reply["comparisons"][0]["functions"]).iter();
        functions.find(|function| function["label"] == "[kernel] gelu").unwrap()["total_us"]["relative"].clone()
    };
    assert_eq!(change_of_kernel(launch(60, 14)), 1.0);
    assert_eq!(change_of_kernel(json!([complete("kernel", "gelu", 2, 200, 14)])), 1.0);
}

/// From events such as `B set 1`, where `-` is no name.
fn edges(events: &str) -> Folder {
    let event = |text: &str| {
        let words = Vec::from_iter(text.split(' '));
        let mut event =
            json!({ "ph": words[0], "name": words[1].replace('-', ""), "pid": 1, "tid": 1, "ts": words[2] });
        event["id"] = json!(words.get(3));
        event
    };
    Folder::with(TRACE, &events.split(", ").map(event).collect())
}

#[test]
fn spans_that_touch_keep_their_own_ends() {
    let set_and_wait = json!([["wait", 7.0, 7.0], ["set", 1.0, 1.0]]);
    let cases = [
        ("B wait 2, E wait 9, B set 1, E set 2", &set_and_wait),
        ("B set 1, B wait 2, E set 2, E wait 9", &set_and_wait),
        ("B wait 2, E - 9, B set 1, E - 2", &set_and_wait),
        ("b wait 2 7, e - 9 7, b set 1 7, e - 2 7", &set_and_wait),
        ("B wait 2, E wait 9, B wait 1, E wait 2", &json!([["wait", 1.0, 7.0]])),
        ("B wait 1 a, B wait 2 b, E wait 2 a, E wait 9 b", &json!([["wait", 1.0, 7.0]])),
        ("B outer 1, B empty 2, E - 2, E - 9", &json!([["outer", 8.0, 8.0], ["empty", 0.0, 0.0]])),
        ("B outer 1, E outer 9, E empty 2, B empty 2", &json!([["outer", 8.0, 8.0], ["empty", 0.0, 0.0]])),
        ("B work 1, E done 4", &json!([["work", 3.0, 3.0]])),
    ];
    for (events, expected) in cases {
        let reply = edges(events).ask("functions case");
        assert_eq!(&pick(&reply["runs"][0]["functions"], &["name", "min_us", "max_us"]), expected, "{events}");
        assert_eq!(reply["findings"], json!([]), "{events}");
    }
}

#[test]
fn flows_that_share_an_id_keep_their_own_ends() {
    let flow = |phase: &str, name: &str, thread: u32, time: i64| json!({ "ph": phase, "name": name, "cat": "data", "id": 1, "bp": "e", "pid": thread, "tid": thread, "ts": time });
    let with_flows = |flows: &[Value]| {
        let slices = [("keys", 1, 0), ("values", 2, 5), ("score", 3, 6), ("mix", 4, 20)];
        let slices = slices.map(|(name, thread, start)| complete("op", name, thread, start, 10));
        Folder::with(TRACE, &json!([&slices, flows].concat()))
    };
    let targets = |folder: &Folder| {
        json!(["keys", "values"].map(|name| pick(&folder.first_slice(TRACE, name)["links"], &["other_name"])))
    };
    let named_apart = [flow("s", "k", 1, 1), flow("s", "v", 2, 6), flow("f", "k", 3, 8), flow("f", "v", 4, 21)];
    let reused_at_once = [flow("s", "k", 1, 1), flow("s", "k", 2, 8), flow("f", "k", 3, 8), flow("f", "k", 4, 21)];
    for flows in [named_apart, reused_at_once] {
        let folder = with_flows(&flows);
        assert_eq!((targets(&folder), folder.faults()), (json!([["score"], ["mix"]]), vec![]));
    }
    assert_eq!(targets(&with_flows(&[flow("s", "add", 1, 1), flow("f", "add_kernel", 3, 8)])), json!([["score"], []]));
    let overwritten = with_flows(&[flow("s", "k", 1, 1), flow("s", "k", 2, 6), flow("f", "k", 3, 8)]);
    assert_eq!(overwritten.faults(), ["unknown-records"]);
}

#[test]
fn an_asynchronous_span_crosses_processes_unless_its_id_is_local() {
    let spans = |key: &str, id: Value, events: &[(&str, u32, u32)]| {
        let event = |&(phase, pid, time): &(&str, u32, u32)| json!({ "ph": phase, "name": "prefill", "cat": "request", key: id, "pid": pid, "tid": 1, "ts": time });
        let reply = Folder::with(TRACE, &events.iter().map(event).collect()).ask("functions case");
        (pick(&reply["runs"][0]["functions"], &["min_us", "max_us"]), items(&reply["findings"]).len())
    };
    let crossing = [("b", 1, 100), ("e", 2, 340)];
    assert_eq!(spans("id2", json!({ "global": "0x2a" }), &crossing), (json!([[240.0, 240.0]]), 0));
    assert_eq!(spans("id", json!(42), &crossing), (json!([[240.0, 240.0]]), 0));
    assert_eq!(spans("id2", json!({ "local": "0x2a" }), &crossing), (json!([]), 2));
    let numbered_alike = [("b", 1, 0), ("b", 2, 10), ("e", 1, 20), ("e", 2, 40)];
    assert_eq!(spans("id", json!(0), &numbered_alike), (json!([[20.0, 30.0]]), 0));
}

#[test]
fn events_without_a_time_are_left_out_and_counted() {
    let marker = json!({ "ph": "i", "name": "gemm", "pid": 2, "tid": 2, "ts": 0 });
    let untimed = [complete("kernel", "gemm", 2, 0, 0), complete("kernel", "gemm", 2, 0, EPOCH_US), marker];
    // Newer versions of Kineto count from a time some weeks before.
    for (event, base) in untimed.iter().flat_map(|event| [(event, EPOCH_US), (event, 4_000_000_000_000)]) {
        let timed = [0, 100].map(|offset| complete("kernel", "gemm", 2, base + offset, 50));
        let folder = Folder::with(TRACE, &json!([timed[0], event, timed[1]]));
        assert_eq!(totals(&folder), json!([["gemm", 2, 100.0]]), "{event}");
        assert_eq!(folder.layout(TRACE)["duration_ns"], 150_000, "{event}");
        assert_eq!(folder.finding("invalid-records").unwrap()["count"], 1, "{event}");
    }
    for (first_us, pause_us) in [(0, 900), (5, 120_000_000)] {
        let events = json!([complete("op", "init", 1, 0, first_us), complete("op", "work", 1, pause_us, 50)]);
        let folder = Folder::with(TRACE, &events);
        assert_eq!((items(&totals(&folder)).len(), folder.faults()), (2, vec![]));
    }
}

/// In Kineto's own layout, with nothing escaped.
fn kineto_trace(name: &str, arguments: &str) -> String {
    let event = |name: &str, start: u32, arguments: &str| {
        format!(
            "\n  {{\n    \"ph\": \"X\", \"cat\": \"python_function\", \"name\": \"{name}\", \"pid\": 7, \"tid\": 7,\n    \
             \"ts\": {start}, \"dur\": 9,\n    \"args\": {{\n      {arguments}\n    }}\n  }}"
        )
    };
    let events = [event("first", 10, ""), event(name, 20, arguments), event("last", 30, "")].join(",");
    format!(
        "{{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [{events}\n  ],\n  \"traceName\": \"C:\\logs\\x.json\"\n}}"
    )
}

#[test]
fn names_that_kineto_does_not_escape_are_taken_literally() {
    let names = [
        r"proj\model\layers.py(41): forward",
        r"torch\nn\functional.py(9): relu",
        r"torch\utils\data\forward.py(3): load",
        r"C:\work\",
        "lib = Library(\"test\", \"IMPL\")\n(1): <module>",
        r#"{"device": "cpu", "dtype": "float32"}(12): run"#,
        r#""""Starts a docstring {(1): <module>"#,
    ];
    for name in names {
        let folder = Folder::new();
        let reply = folder.write(TRACE, kineto_trace(name, r#""Ev Idx": 5"#)).ask("functions case");
        assert_eq!(reply["runs"][0]["slices"], 3, "{name}");
        assert_eq!(row(&reply["runs"][0]["functions"], name)["total_us"], 9.0);
        assert!(folder.faults().iter().all(|code| code == "repaired-records"), "{name}");
        let found = json!({ "run": TRACE, "track": 2, "index": 1 });
        assert_eq!(field(&folder.query(json!({ "kind": "slice", "board": TRACE, "slice": found })), "Ev Idx"), "5");
    }
    // A writer that does escape its backslashes is understood as well.
    let folder = Folder::with(TRACE, &json!([complete("python_function", names[1], 1, 0, 9)]));
    assert_eq!(totals(&folder), json!([[names[1], 1, 9.0]]));
}

#[test]
fn values_that_kineto_leaves_bare_or_empty_are_mended() {
    let folder = Folder::new();
    folder.write(TRACE, kineto_trace("copy", r#""rate": inf, "share": -nan, "queued": N/A, "group": , "bytes": 200"#));
    let details = folder.first_slice(TRACE, "copy");
    assert_eq!(["rate", "share", "queued", "bytes"].map(|name| field(&details, name)), ["inf", "-nan", "N/A", "200"]);
}

#[test]
fn arguments_with_bare_quotes_are_kept_as_text() {
    for arguments in [r#""CallFrom": "load("a"):2", "Ev Idx": 5"#, r#""CallFrom": "load("a") {"x:2", "Ev Idx": 5"#] {
        let older = kineto_trace("copy", arguments);
        let newer = older.replace(r#", "cat""#, ",\n    \"cat\"").replace(r#", "pid""#, ",\n    \"pid\"");
        for text in [older.replace('\n', "\r\n"), older, newer] {
            let folder = Folder::new();
            assert_eq!(items(&totals(folder.write(TRACE, text))).len(), 3);
            assert_eq!(field(&folder.first_slice(TRACE, "copy"), "arguments"), arguments);
        }
    }
}

#[test]
fn other_damage_in_a_trace_is_still_an_error_at_its_place() {
    let damaged = kineto_trace("say \"x\"", "").replace("\"ts\": 30,", "\"ts\": 30");
    assert_contains(Folder::new().write(TRACE, damaged).refusal("functions case"), "trace.json:20:");
}

#[test]
fn protons_documents_for_each_stream_are_one_trace() {
    let stream = |thread, start| json!({ "displayTimeUnit": "us", "traceEvents": [complete("kernel", "gemm", thread, start, 40)] });
    let text = format!("{}\n{}\n{}\n", stream(7, 0), stream(8, 5), stream(9, 10));
    let folder = Folder::new();
    assert_eq!((totals(folder.write(TRACE, &text)), folder.faults()), (json!([["gemm", 3, 120.0]]), vec![]));
    for cut in [text.len() - 20, text.rfind("{\"display").unwrap() + 1] {
        assert_eq!(totals(folder.write(TRACE, &text[..cut])), json!([["gemm", 2, 80.0]]));
        assert_eq!(folder.faults(), ["cut-off"]);
    }
    let two_recordings = format!("{}\n{}\n", stream(7, 0), stream(7, 0));
    assert_contains(folder.write(TRACE, two_recordings).refusal("functions case"), ":2:1: a second JSON document");
}

#[test]
fn a_column_that_was_added_to_the_counters_is_left_out() {
    let folder = Sketch::standard().folder();
    let clean = folder.write("pmu.csv", PMU).ask("functions case")["runs"].clone();
    let with_column = |cells: [&str; 4], add: fn(&str, &str) -> String| {
        String::from_iter(PMU.lines().zip(cells).map(|(line, cell)| add(line, cell) + "\n"))
    };
    let tables = [
        with_column(["Remarks", "checked", "7", "\"slow, again\""], |line, cell| format!("{line},{cell}")),
        with_column([",Remarks", "", ",checked", ""], |line, cell| format!("{line}{cell}")),
        with_column(["Share", "0.5", "0.25", "1"], |line, cell| format!("{cell},{line}")),
    ];
    for table in tables {
        let reply = folder.write("pmu.csv", &table).ask("functions case");
        assert_eq!(
            (&reply["runs"], pick(&reply["findings"], &["code"])),
            (&clean, json!(["unknown-records"])),
            "{table}"
        );
    }
}

#[test]
fn one_long_name_does_not_widen_the_other_rows() {
    let long_name = "Kernel<".repeat(200);
    let events = json!([complete("kernel", &long_name, 1, 0, 137), complete("kernel", "gemm", 1, 200, 462)]);
    let text = Folder::with(TRACE, &events).text("functions case");
    assert!(text.lines().any(|line| line.starts_with(&long_name) && line.contains(" 137.00 ")), "{text}");
    assert!(text.lines().any(|line| line.starts_with("gemm") && line.len() < 120), "{text}");
}

#[test]
fn an_end_with_a_name_of_its_own_closes_the_span_before_the_one_that_touches_it() {
    let edge =
        |phase: &str, name: &str, time: u32| json!({ "ph": phase, "name": name, "pid": 1, "tid": 1, "ts": time });
    let events = json!([edge("B", "a", 1), edge("E", "end", 6), edge("B", "b", 6), edge("E", "end", 9)]);
    assert_eq!(totals(&Folder::with(TRACE, &events)), json!([["a", 1, 5.0], ["b", 1, 3.0]]));
}
