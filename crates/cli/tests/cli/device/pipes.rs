//! Which pipe limits a core.

use serde_json::json;

use crate::support::{Folder, assert_contains, pick};

#[test]
fn a_pipe_is_busy_while_any_of_its_instructions_runs() {
    let folder = Folder::recorded("device");
    let answer = folder.ask("pipes case/funcs");
    let core = &answer["cores"][0];
    assert_eq!(json!([core["function"], core["span_us"], core["busiest"]]), json!(["softmax", 10.0, "MTE2"]));
    assert_eq!(
        pick(&core["pipes"], &["name", "busy_us", "waited_us"]),
        json!([["MTE2", 7.5, {}], ["VECTOR", 1.25, { "MTE2": 7.0 }], ["MTE3", 1.0, { "VECTOR": 8.0 }]])
    );
    assert_eq!(pick(&answer["findings"], &["code"]), json!(["bound-by-pipe"]));
    assert_contains(folder.text("pipes case/funcs"), "simulated");
}

#[test]
fn a_wait_leads_to_the_set_that_ended_it() {
    let folder = Folder::recorded("device/funcs/softmax");
    let wait = folder.first_slice("trace.json", "WAIT_FLAG for MTE2");
    assert_eq!(pick(&wait["links"], &["name", "other_name"]), json!([["MTE2 to VECTOR, flag 0", "SET_FLAG"]]));
}

#[test]
fn a_trace_with_no_work_is_not_taken_for_a_fast_kernel() {
    let folder = Folder::recorded("device/funcs/softmax");
    folder.edit("trace.json", |trace| {
        trace["traceEvents"].as_array_mut().unwrap().iter_mut().for_each(|event| event["tid"] = json!("SCALAR"));
    });
    assert_eq!(folder.codes("pipes case"), ["empty-trace"]);
}

#[test]
fn counters_need_no_records_and_are_weighed_by_their_cycles() {
    let answer = Folder::recorded("device/counted").ask("pipes case");
    assert_eq!(
        pick(&answer["functions"], &["name", "busiest", "busy_share"]),
        json!([
            ["gather", "mte2", { "mte2": 0.9, "mte3": 0.05, "vec": 0.15 }],
            ["softmax", "vec", { "mte2": 0.2, "mte3": 0.1, "vec": 0.4 }]
        ])
    );
    assert_eq!(pick(&answer["findings"], &["code"]), json!(["bound-by-pipe", "idle-pipes"]));
}

#[test]
fn the_scalar_pipe_can_be_the_limit() {
    let folder = Folder::recorded("device/funcs/softmax");
    folder.rewrite("trace.json", |text| text.replace("\"tid\": \"MTE2\"", "\"tid\": \"SCALAR\""));
    assert_eq!(folder.ask("pipes case")["cores"][0]["busiest"], "SCALAR");
}
