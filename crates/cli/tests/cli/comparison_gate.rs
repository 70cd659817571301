//! `compare --fail-above` passes only what it has compared in full.

use crate::checking::reply;
use serde_json::{Value, json};

use crate::cycles::run_of;
use crate::fixture::{Generation, RECORDS, Sketch};
use crate::support::{Folder, assert_contains, items};

const COMPARE: &str = "compare case/before case/after";

/// The codes of the errors and of `unmatched-runs`, which must be there exactly when the gate fails.
fn objections(folder: &Folder) -> Vec<String> {
    let (status, reply) = reply(folder, &format!("{COMPARE} --fail-above 5%"));
    let objects = |finding: &&Value| finding["severity"] == "error" || finding["code"] == "unmatched-runs";
    let findings = items(&reply["findings"]).iter().filter(objects);
    let codes = Vec::from_iter(findings.map(|finding| finding["code"].as_str().unwrap().to_owned()));
    assert_eq!(status, i32::from(!codes.is_empty()), "{reply}");
    codes
}

fn slice(name: &str, start: u32, duration: u32) -> Value {
    json!({ "ph": "X", "name": name, "pid": 1, "tid": 1, "ts": start, "dur": duration })
}

fn trace(duration: u32) -> Value {
    json!({ "traceEvents": [slice("gemm", 0, duration)] })
}

fn standard_sides() -> Folder {
    let folder = Folder::new();
    Sketch::standard().write(&folder, "before/");
    Sketch::standard().write(&folder, "after/");
    assert_eq!(objections(&folder), [""; 0]);
    folder
}

#[test]
fn a_run_cut_anywhere_does_not_pass_and_is_not_called_faster() {
    let text = Sketch::standard().records(Generation::Arrays).to_string();
    for side in ["before", "after"] {
        let folder = standard_sides();
        for cut in (text.find("[[").unwrap() + 80..text.len()).step_by(150) {
            folder.write(&format!("{side}/{RECORDS}"), &text[..cut]);
            assert!(objections(&folder).contains(&"undecided".into()), "{side}, cut at {cut}");
            assert_contains(folder.text(COMPARE), "no change can be shown, as a run is incomplete");
        }
    }
}

#[test]
fn a_run_that_lacks_slices_does_not_pass() {
    let without_last = |list: &mut Value| list.as_array_mut().unwrap().truncate(7);
    let changes: [&dyn Fn(&mut Value); 3] = [
        &|records| without_last(&mut records["aicore_tasks"]),
        &|records| records["aicore_tasks"][7][4] = json!(0),
        &|records| {
            without_last(&mut records["aicore_tasks"]);
            without_last(&mut records["aicpu_tasks"]);
        },
    ];
    for change in changes {
        assert_eq!(objections(standard_sides().edit(&format!("after/{RECORDS}"), change)), ["undecided"]);
    }
    assert_eq!(objections(standard_sides().put("after/crashed/deps.json", &Sketch::standard().deps())), ["undecided"]);
}

#[test]
fn a_trace_that_is_not_whole_does_not_pass() {
    let work = slice("gemm", 0, 100);
    let hung = json!({ "ph": "B", "name": "hung", "pid": 1, "tid": 1, "ts": 50 });
    let folder = Folder::with("before/trace.json", &json!([work]));
    for text in [format!("[{work}, {hung}]"), format!("[{work},"), format!("[{work}, {{\"ph")] {
        assert_eq!(objections(folder.write("after/trace.json", &text)), ["undecided"], "{text}");
    }
    assert!(objections(folder.put("after/trace.json", &json!({ "traceEvents": [] }))).contains(&"undecided".into()));
    // This producer never closes its array.
    folder.write("before/trace.json", format!("[{work},")).write("after/trace.json", format!("[{work},"));
    assert_eq!(objections(&folder), [""; 0]);
}

fn repeats(before: &[u32], after: &[u32]) -> Folder {
    let folder = Folder::new();
    for (side, durations) in [("before", before), ("after", after)] {
        for (index, &duration) in durations.iter().enumerate() {
            folder.put(&format!("{side}/{index}.json"), &trace(duration));
        }
    }
    folder
}

#[test]
fn repeats_must_show_that_the_rise_is_within_the_limit() {
    assert_eq!(objections(&repeats(&[100, 106], &[115, 121])), ["regression"]);
    assert_eq!(objections(&repeats(&[100, 120, 110], &[101, 121, 111])), ["undecided"]);
    assert_eq!(objections(&repeats(&[100; 12], &[[100; 11].as_slice(), &[115]].concat())), ["undecided"]);
    assert_eq!(objections(&repeats(&[100, 102], &[101, 104])), [""; 0]);
}

/// Four ranks a side. `write` gets the side, the rank and its trace.
fn job(slow_rank: Option<u32>, write: impl Fn(&Folder, &str, u32, Value)) -> Folder {
    let folder = Folder::new();
    for rank in 0..4 {
        write(&folder, "before", rank, trace(1000 + 200 * rank));
        write(&folder, "after", rank, trace(1000 + 200 * rank + if slow_rank == Some(rank) { 150 } else { 0 }));
    }
    folder
}

#[test]
fn each_rank_is_compared_with_itself_however_it_is_named() {
    let stated = |folder: &Folder, side: &str, rank: u32, mut trace: Value| {
        trace["distributedInfo"] = json!({ "backend": "nccl", "rank": rank, "world_size": 4 });
        folder.put(&format!("{side}/host_{side}{}.json", 9 - rank), &trace);
    };
    let in_path = |pattern: &'static str| {
        move |folder: &Folder, side: &str, rank: u32, trace: Value| {
            folder.put(&format!("{side}/{}", pattern.replace('#', &rank.to_string())), &trace);
        }
    };
    type Writer<'a> = &'a dyn Fn(&Folder, &str, u32, Value);
    let writers: [Writer; 4] =
        [&stated, &in_path("rank#/trace.json"), &in_path("rank_#/step5/trace.json"), &in_path("trace-rank-0#.json")];
    for write in writers {
        assert_eq!(objections(&job(None, write)), [""; 0]);
        let folder = job(Some(1), write);
        assert_eq!(objections(&folder), ["regression"]);
        let second = &folder.ask(COMPARE)["comparisons"][1];
        assert_eq!((&second["name"], &second["makespan_us"]["relative"]), (&json!("rank1"), &json!(0.125)));
    }
}

#[test]
fn a_rank_folder_may_lie_above_a_runs_outputs() {
    let folder = Folder::new();
    for place in ["before/rank0", "before/rank1", "after/rank0", "after/rank1"] {
        Sketch::standard().write(&folder, &format!("{place}/dfx_outputs/"));
    }
    assert_eq!(items(&folder.ask(COMPARE)["comparisons"]).len(), 2);
}

#[test]
fn a_missing_rank_does_not_pass() {
    let write = |folder: &Folder, side: &str, rank: u32, trace: Value| {
        folder.put(&format!("{side}/1/rank{rank}.json"), &trace).put(&format!("{side}/2/rank{rank}.json"), &trace);
    };
    let folder = job(None, write);
    assert_eq!(objections(&folder), [""; 0]);
    assert_eq!(objections(folder.remove("after/1/rank2.json")), ["unmatched-runs"]);
    assert_eq!(objections(folder.remove("after/2/rank2.json")), ["unmatched-runs"]);
    let folder = Folder::with("before/rank0.json", &trace(100));
    assert_eq!(objections(folder.put("after/rank1.json", &trace(100))), ["undecided"]);
}

#[test]
fn a_trace_beside_a_run_is_gated_too() {
    let folder = standard_sides();
    assert_eq!(objections(folder.put("before/host.json", &trace(100))), ["unmatched-runs"]);
    assert_eq!(objections(folder.put("after/host.json", &trace(100))), [""; 0]);
    assert_eq!(objections(folder.put("after/host.json", &trace(150))), ["regression"]);
}

#[test]
fn every_run_in_a_log_of_cycles_is_gated() {
    let steady = run_of(1000, 30, 0).repeat(40);
    let folder = Folder::new();
    assert_eq!(objections(folder.write("before/run.log", &steady).write("after/run.log", &steady)), [""; 0]);
    assert_eq!(objections(folder.write("after/run.log", steady.clone() + &run_of(9000, 30, 0))), ["regression"]);
}

#[test]
fn invented_times_are_no_match_for_recorded_ones() {
    let folder = standard_sides();
    folder.edit(&format!("after/{RECORDS}"), |records| records["metadata"]["synthetic"] = json!(true));
    assert_eq!(objections(&folder), ["undecided"]);
}

#[test]
fn runs_of_unlike_kinds_are_refused_by_the_command_and_the_window() {
    let folder = Folder::with("after/serving.json", &json!([slice("WorkerProcess.decode", 0, 90_000)]));
    Sketch::standard().write(&folder, "before/");
    let reason = "a PyPTO run cannot be compared with a serving trace";
    assert_contains(folder.refusal(COMPARE), reason);
    let query = json!({ "kind": "compare", "before": "before", "after": "serving.json" });
    let request = json!({ "type": "query", "id": 1, "query": query });
    let output = folder.command("serve --stdio case").write_stdin(format!("{request}\n")).output().unwrap();
    assert_contains(String::from_utf8_lossy(&output.stdout), reason);
}
