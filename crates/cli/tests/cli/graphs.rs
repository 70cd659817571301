//! `deps`, and the pictures of a graph.

use serde_json::{Value, json};

use crate::fixture::{Generation, Sketch, task_id};
use crate::support::{Folder, assert_contains, items, pick};

const COUNTS: [&str; 5] = ["tasks", "edges", "redundant_edges", "redundant_dataflow_edges", "kept_for_lifetime"];

fn counts(folder: &Folder) -> Value {
    pick(&folder.ask("deps case")["runs"], &COUNTS)[0].clone()
}

fn with_edges(tasks: usize, edges: &[(usize, usize)]) -> Folder {
    let mut run = Sketch::new(1);
    (0..tasks).for_each(|at| _ = run.task(&[("step", 1, 2.0 * at as f64 + 1.0, 2.0 * at as f64 + 2.0)], &[]));
    run.edges = edges.to_vec();
    Folder::with("deps.json", &run.deps())
}

/// An allocation, and four tasks that update rows of its tensor in place, one after another.
fn update_chain(change: impl FnOnce(&mut Value)) -> Folder {
    let id = |task: usize| task_id(task).to_string();
    let argument = |task| json!({ "idx": 0, "type": if task == 1 { "OUTPUT_EXISTING" } else { "INOUT" }, "tensor_id": "9", "dtype": "FLOAT32", "shape": [4, 8] });
    let tasks: Value = (1..5)
        .map(|task| json!({ "task_id": id(task), "kernel_ids": [-1, 0, -1], "args": [argument(task)] }))
        .collect();
    let edge = |pred, succ, source| {
        json!({ "pred": id(pred), "succ": id(succ), "arg": 0, "source": source, "tensor_id": "9", "consumer_dtype": "FLOAT32",
            "consumer_shape": [4, 8], "consumer_start_offset": "0", "consumer_strides": [16, 1],
            "producer_shape": [4, 8], "producer_start_offset": "0", "producer_strides": [16, 1] })
    };
    let edges: Value = (1..5)
        .map(|task| edge(0, task, "creator"))
        .chain((2..5).map(|task| edge(task - 1, task, "tensormap")))
        .collect();
    let tensor = json!({ "tensor_id": "9", "buffer_addr": "4096", "dtype": "FLOAT32", "buffer_numel": "64" });
    let mut deps = json!({ "tasks": tasks, "tensors": [tensor], "edges": edges });
    change(&mut deps);
    Folder::with("deps.json", &deps)
}

#[test]
fn implied_creator_edges_are_kept_except_inside_a_chain_of_updates() {
    let folder = update_chain(|_| {});
    assert_eq!(counts(&folder), json!([5, 7, 0, 2, 3]));
    assert_contains(folder.text("deps case"), "0 redundant, and 3 kept for the lifetime");
    let edges = &folder.ask("deps case --edges omitted-df")["runs"][0]["listed"]["edges"];
    assert_eq!(pick(&pick(edges, &["succ"]), &["label"]), json!(["r1t2", "r1t3"]));
    assert_eq!(pick(&edges[0]["implied_by"], &["label"]), json!(["r1t1"]));
    let totals = ["full", "reduced", "omitted", "reduced-df"]
        .map(|mode| folder.ask(&format!("deps case --edges {mode}"))["runs"][0]["listed"]["total"].clone());
    assert_eq!(totals, [7, 7, 0, 5]);
}

#[test]
fn a_proof_by_dataflow_needs_every_byte() {
    // Edge 5 is r1t2 → r1t3, the later update of one candidate and the earlier update of the other.
    let cases: [(&str, Value, usize); 7] = [
        ("/edges/5/producer_shape", json!([3, 8]), 0),
        ("/edges/5/producer_strides", json!([8, 1]), 0),
        ("/edges/5/producer_shape", json!([4, 16]), 2),
        ("/edges/1/consumer_dtype", json!("FLOAT16"), 0),
        ("/tensors/0/buffer_numel", json!("55"), 0),
        ("/tasks/3/args/0/type", json!("INPUT"), 1),
        ("/tasks/0/args/0/type", json!("INPUT"), 1),
    ];
    for (place, value, omitted) in cases {
        assert_eq!(counts(&update_chain(|deps| *deps.pointer_mut(place).unwrap() = value))[3], omitted, "{place}");
    }
}

#[test]
fn a_task_has_its_tensors_and_the_reasons_for_its_edges() {
    let reply = update_chain(|_| {}).ask("deps case --task r1t2");
    let task = &reply["runs"][0]["task"];
    assert_eq!(pick(&task["arguments"], &["direction", "tensor", "shape"]), json!([["INOUT", "T0", [4, 8]]]));
    assert_eq!(pick(&task["predecessors"], &["fate"]), json!(["redundant_by_dataflow", "needed"]));
    assert_eq!(
        task["predecessors"][1]["reasons"][0]["text"],
        "wrote T0 [4, 8] at 0, which overlaps argument 0 [4, 8] at 0"
    );
    assert_contains(update_chain(|_| {}).refusal("deps case --task r9t9"), "no task is called");
}

#[test]
fn a_cycle_is_named_and_has_no_counts() {
    let folder = with_edges(4, &[(0, 1), (1, 2), (2, 3), (3, 2), (0, 2)]);
    assert_eq!(counts(&folder), json!([4, 5, null, null, null]));
    assert_contains(&folder.finding("dependency-cycle").unwrap()["message"], "r1t2 → r1t3 → r1t2");
    assert_eq!(folder.run("deps case --strict").status.code(), Some(1));
    assert_eq!(with_edges(4, &[(0, 1), (1, 2), (2, 3), (0, 2), (0, 2)]).faults(), [""; 0]);
}

#[test]
fn the_oldest_graphs_are_read_too() {
    let pairs = Folder::with("deps.json", &json!({ "version": 1, "edges": [[1, 2], [2, 3], [1, 3]] }));
    assert_eq!(counts(&pairs), json!([3, 3, 1, 1, 0]));
    let mut records = Sketch::standard().records(Generation::Joined);
    for task in records["tasks"].as_array_mut().unwrap() {
        let own = |edge: &&(usize, usize)| task["task_id"] == task_id(edge.0);
        task["fanout"] = Sketch::standard().edges.iter().filter(own).map(|edge| task_id(edge.1)).collect();
    }
    assert_eq!(Folder::with("l2_perf_records.json", &records).ask("critical-path case")["runs"][0]["static_us"], 55.5);
}

#[test]
fn a_graph_cut_off_among_its_edges_warns_in_every_command_and_gives_no_advice() {
    let folder = Sketch::standard().folder();
    let text = folder.read("deps.json");
    folder.write("deps.json", &text[..text.rfind("\"pred\"").unwrap()]);
    for command in ["summary", "functions", "deps", "critical-path"] {
        assert_eq!(
            pick(&folder.ask(&format!("{command} case"))["findings"], &["code"]),
            json!(["cut-off"]),
            "{command}"
        );
    }
    assert_eq!(counts(&folder)[1], 2);
}

#[test]
fn a_large_graph_opens_folded_and_expands_around_any_task() {
    let folder = Folder::new();
    tilescope_synth::write_run(&folder.path(""), &tilescope_synth::RunSpec::new(432 * 20)).unwrap();
    let picture = |scope: Value, focus: Value| {
        folder.query(json!({ "kind": "picture", "run": "case", "options": { "scope": scope, "focus": focus, "depth": 1, "mode": "full" } }))
    };
    let folded = picture(json!("tasks"), Value::Null);
    assert_eq!((&folded["scope"], items(&folded["nodes"]).len()), (&json!("functions"), 15));
    let swiglu = &folder.query(json!({ "kind": "find_tasks", "run": "case", "text": "swiglu" }));
    assert_eq!(swiglu["total"], 48 * 20);
    let near = picture(json!("around"), swiglu["tasks"][100]["id"].clone());
    let names = pick(&pick(&near["nodes"], &["task"]), &["name"]);
    assert_eq!(names, json!(["allocation", "gate_proj", "up_proj", "swiglu", "down_proj"]));
    assert_eq!(pick(&near["nodes"], &["layer"]), json!([0, 1, 1, 2, 3]));
}
