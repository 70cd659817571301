use crate::triton::ndjson;
use serde_json::{Value, json};

use crate::recorded::names_where;
use crate::support::{Folder, assert_contains, items, pick, row};

const RECORD: &str = "run.tltrace.json";
const SIZES: [&str; 7] = ["name", "kind", "depth", "status", "changed", "added", "removed"];

fn stage(sequence: u32, kind: &str, name: &str, before: Option<&str>, after: Option<&str>) -> Value {
    json!({
        "id": format!("stage-{sequence}"), "sequence": sequence, "kind": kind, "name": name, "phase": null, "parentId": null,
        "depth": 0, "status": "succeeded", "beforeText": before, "afterText": after, "beforeLanguage": "python",
        "afterLanguage": "python", "durationMs": 1.5, "changed": before.zip(after).map(|(a, b)| a != b),
        "added": before.zip(after).map(|(a, b)| u32::from(a != b)), "deleted": before.zip(after).map(|(a, b)| u32::from(a != b)),
    })
}

/// Invented, in the DevKit's format.
pub fn record() -> Value {
    let mut nested = stage(4, "pass", "tl.Simplify", Some("b\n"), Some("b\n"));
    (nested["depth"], nested["parentId"]) = (json!(1), json!("stage-2"));
    let stages = [
        stage(1, "frontend", "Frontend IR", None, Some("a\n")),
        stage(2, "pass", "tl.LowerTileOp", Some("a\n"), Some("b\n")),
        nested,
        stage(7, "pass", "tirx.Filter", Some("b\n"), Some("host\n")),
        stage(8, "pass", "tirx.Filter", Some("b\n"), Some("device\n")),
    ];
    json!({
        "schemaVersion": 1, "id": "run", "provenance": "mock", "createdAt": "2026-01-01T00:00:00Z", "status": "succeeded", "durationMs": 9.0,
        "entry": { "path": "/x/a.py", "function": "__main__", "kwargs": {}, "source": "print(1)\n", "mode": "script", "args": ["1"], "cwd": "/x" },
        "environment": { "python": "3.11", "tilelangVersion": "0.1.15", "tilelangPath": "", "target": { "kind": "c" }, "compilationMode": "jit" },
        "kernels": [{ "id": "kernel-0", "name": "k", "symbol": "k", "status": "succeeded", "cache": "miss", "cacheSource": "unknown", "stages": stages }],
        "logs": [{ "timestamp": "2026-01-01T00:00:01Z", "stream": "stdout", "text": "\u{1B}[2Jhello\n" }],
    })
}

pub fn events() -> Vec<Value> {
    let (mut skeleton, mut kernel) = (record(), record()["kernels"][0].take());
    let stages = std::mem::replace(&mut kernel["stages"], json!([]));
    (skeleton["kernels"], skeleton["status"], kernel["status"]) = (json!([]), json!("running"), json!("running"));
    let mut events =
        vec![json!({ "type": "record", "record": skeleton }), json!({ "type": "kernel", "kernel": kernel })];
    for ended in items(&stages) {
        let mut begun = ended.clone();
        (begun["status"], begun["afterText"]) = (json!("running"), Value::Null);
        events.extend([&begun, ended].map(|stage| json!({ "type": "stage", "kernelId": "kernel-0", "stage": stage })));
    }
    events.push(json!({ "type": "kernel-update", "kernelId": "kernel-0", "patch": { "status": "succeeded" } }));
    events.push(json!({ "type": "finish", "status": "succeeded", "durationMs": 9.0 }));
    events
}

#[test]
fn a_stage_is_compared_with_its_true_input_unless_asked_otherwise() {
    let folder = Folder::with(RECORD, &record());
    assert_eq!(folder.codes("passes case"), [""; 0]);
    assert_contains(folder.text("passes case --diff tirx.Filter#2"), "-b\n+device\n");
    assert_contains(folder.text("passes case --diff tirx.Filter#2 --against previous"), "-host\n+device\n");
    assert_eq!(folder.text("passes case --logs"), "\\u{1b}[2Jhello\n");
    insta::assert_snapshot!(folder.text("passes case"));
}

#[test]
fn a_record_in_any_order_and_its_events_give_the_same_stages() {
    let clean = pick(&Folder::with(RECORD, &record()).stages(""), &SIZES);
    let mut shuffled = record();
    shuffled["kernels"][0]["stages"].as_array_mut().unwrap().reverse();
    shuffled["kernels"][0]["stages"][0]["extra"] = json!([1]);
    shuffled.sort_all_objects();
    assert_eq!(pick(&Folder::with("renamed.txt", &shuffled).stages(""), &SIZES), clean);
    let folder = Folder::new();
    assert_eq!(pick(&folder.write("events.jsonl", ndjson(&events())).stages(""), &SIZES), clean);
    assert_eq!(folder.codes("passes case"), [""; 0]);
    folder.put("answers.json", &json!({ "kernels": [{ "name": "k", "cache": "miss", "stages": [] }] }));
    assert_eq!(pick(&folder.put(RECORD, &record()).ask("passes case")["builds"], &["name"]), json!([RECORD]));
}

#[test]
fn a_cut_keeps_what_came_before_and_bad_input_names_its_place() {
    let folder = Folder::new();
    let stream = ndjson(&events()[..6]);
    let stages = folder.write("events.jsonl", &stream[..stream.len() - 20]).stages("");
    assert_eq!(pick(&stages, &["status"]), json!(["succeeded", "running"]));
    let padded = stream[..stream.len() - 20].to_owned() + &"\0".repeat(100);
    assert_eq!(folder.write("events.jsonl", padded).stages(""), stages);
    assert_eq!(folder.codes("passes case"), ["cut-off", "compile-unfinished"]);
    assert_contains(
        folder.write("events.jsonl", stream.replacen("\"depth\":0", "\"depth\":\"x\"", 1)).refusal("passes case"),
        "events.jsonl:3:",
    );

    let text = record().to_string();
    folder.remove("events.jsonl").write(RECORD, &text[..text.find("stage-7").unwrap()]);
    assert_eq!((items(&folder.stages("")).len(), folder.codes("passes case")[0].as_str()), (3, "cut-off"));
    assert_contains(
        folder.write(RECORD, text.replace("Version\":1", "Version\":2")).refusal("passes case"),
        "only version 1 is read, and this is 2",
    );
}

#[test]
fn outcomes_and_caches_are_findings() {
    let findings = |change: &dyn Fn(&mut Value)| {
        let answer = Folder::with(RECORD, &record()).edit(RECORD, change).ask("passes case");
        pick(&answer["findings"], &["code", "message"])
    };
    assert_eq!(
        findings(&|it| it["kernels"] = json!([])),
        json!([["no-passes", "The script ran, but no compilation was recorded."]])
    );
    assert_eq!(
        findings(&|it| (it["kernels"][0]["cache"], it["kernels"][0]["cacheSource"]) = (json!("hit"), json!("disk"))),
        json!([["no-passes", "`k` came from the disk cache, so no pass ran."]])
    );
    assert_eq!(findings(&|it| it["kernels"] = json!([it["kernels"][0], it["kernels"][0]]))[0][0], "repeated-compile");
    let cancel = |it: &mut Value| {
        (it["status"], it["kernels"][0]["status"]) = (json!("cancelled"), json!("running"));
        it["kernels"][0]["stages"][4]["status"] = json!("running");
    };
    assert_eq!(
        findings(&cancel),
        json!([["compile-unfinished", "The compilation of `k` was cancelled in `tirx.Filter`."]])
    );
}

#[test]
fn tilelangs_two_dump_folders_tell_the_same_story() {
    let folder = Folder::recorded("tilelang");
    let answer = folder.ask("passes case");
    assert_eq!(
        pick(&answer["compilations"], &["build", "name", "passes"]),
        json!([["dump_ir", "halve", 61], ["scale", "halve", 61]])
    );
    let [dumped, traced] = [0, 1].map(|at| &answer["compilations"][at]["stages"]);
    assert_eq!(
        pick(&json!([row(dumped, "tl.FlattenBuffer")]), &["changed", "added"]),
        pick(&json!([row(traced, "FlattenBuffer")]), &["changed", "added"])
    );
    assert_eq!(names_where(traced, |it| it["kind"] == "codegen"), ["codegen"]);
    let net = ["added", "removed"].map(|key| row(traced, "codegen")[key].as_i64().unwrap());
    assert_eq!(net[0] - net[1], 23 - 13, "the C's last blank lines count");
    let at = json!({ "build": "scale", "compilation": 0, "stage": 61 });
    assert_eq!(
        items(&folder.query(json!({ "kind": "source_map", "at": at, "side": "output" }))["chains"]).last().unwrap()[0],
        json!({ "file": "scale.py", "line": 10 })
    );

    let file = row(traced, "FlattenBuffer")["location"]["file"].as_str().unwrap();
    let failed = folder.write(&file["case/".len()..], "").ask(&format!("passes {file} --diff FlattenBuffer"));
    assert_eq!((&failed["status"], &failed["text"]["is_input"]), (&json!("failed"), &json!(true)));
}

#[test]
fn an_exported_record_is_the_one_that_was_read() {
    let folder = Folder::with(RECORD, &record());
    folder.text(&format!("export case/{RECORD} --out case/copy.tltrace.json --include-private"));
    assert_eq!(folder.read("copy.tltrace.json").parse::<Value>().unwrap(), record());
    assert_contains(folder.refusal(&format!("export case/{RECORD} --out case/{RECORD}")), "is one of the inputs");
    assert_contains(folder.refusal("export case --out all.tltrace.json"), "choose with --build");
    assert_contains(folder.refusal("export case --out all.txt"), "or .tltrace.json");
}

#[test]
fn any_build_exports_within_the_devkits_rules() {
    let keys = |object: &Value| {
        let optional = ["error", "cacheSource", "mode", "args", "cwd", "compilationMode"];
        std::collections::BTreeSet::from_iter(
            object.as_object().unwrap().keys().filter(|key| !optional.contains(&&key[..])).cloned(),
        )
    };
    for name in ["oversize", "mlir", "tilelang/lower_trace"] {
        let folder = Folder::recorded(name);
        let clean = pick(&folder.stages(""), &SIZES);
        folder.text("export case --out out.json --format tltrace");
        let (written, model) = (folder.read("../out.json").parse::<Value>().unwrap(), record());
        for part in ["", "/entry", "/environment", "/kernels/0", "/kernels/0/stages/1"] {
            assert_eq!(keys(written.pointer(part).unwrap()), keys(model.pointer(part).unwrap()), "{name}{part}");
        }
        let stages: Vec<&Value> =
            items(&written["kernels"]).iter().flat_map(|kernel| items(&kernel["stages"])).collect();
        assert!(stages.is_sorted_by(|a, b| a["sequence"].as_u64() < b["sequence"].as_u64()));
        for stage in &stages {
            let parent = stages.iter().find(|other| other["id"] == stage["parentId"]);
            assert_eq!(parent.map_or(0, |it| it["depth"].as_u64().unwrap() + 1), stage["depth"]);
        }
        assert_eq!(pick(&folder.ask("passes out.json")["compilations"][0]["stages"], &SIZES), clean, "{name}");
    }
}

#[test]
fn a_record_that_version_1_wrote_still_opens() {
    let stored = Folder::new().copy("exported/version-1.tltrace.json", RECORD).stages("");
    let changes = |stages: &Value| {
        pick(
            &items(stages).iter().filter(|it| it["changed"] == true).cloned().collect(),
            &["name", "unit", "added", "removed"],
        )
    };
    assert_eq!(items(&stored).len(), 6);
    assert_eq!(changes(&stored), changes(&Folder::new().copy("llvm/diff.log", "diff.log").stages("")));
}

#[test]
fn the_devkit_package_s_dumps_have_the_device_s_code_and_the_host_s() {
    let folder = Folder::recorded("devkit");
    let stages = folder.stages("");
    let generated = Value::from_iter(items(&stages).iter().filter(|stage| stage["kind"] == "codegen").cloned());
    assert_eq!(
        pick(&generated, &["number", "name", "status", "language"]),
        json!([[77, "codegen_device", "succeeded", "cpp"], [84, "codegen_host", "succeeded", "cpp"]])
    );
    assert_contains(folder.text("passes case --show codegen_device"), "__global__ void");
    assert_contains(folder.text("passes case --show codegen_host"), "TVMFFIFunctionCall");
    // This dump starts where the host's half leaves the device's code out.
    assert!(!folder.text("passes case --find threadIdx").contains("removes"));
}

#[test]
fn a_search_or_a_range_needs_a_stage_to_show() {
    let folder = Folder::recorded("devkit");
    for options in ["--diff 74 --search x", "--changed --lines 1-3", "--find x --lines 1-2", "--show 74 --against 73"] {
        assert_contains(folder.refusal(&format!("passes case {options}")), "cannot be used with");
    }
    assert_contains(folder.refusal("passes case --show codegen_device --lines 900-1000"), "it has the lines 1-");
}
