//! From a slice to its name and counters, through files that may be missing, stale or another run's.

use serde_json::{Value, json};

use crate::fixture::{RECORDS, Sketch, function_rows, phase, standard_functions, task_id};
use crate::support::{Folder, assert_contains, field, pick, row};

fn one_task(name: &str, micros: f64) -> Sketch {
    let mut run = Sketch::new(1);
    run.task(&[(name, 0, 1.0, 1.0 + micros)], &[]);
    run
}

fn labels(folder: &Folder) -> Value {
    pick(&folder.ask("functions case")["runs"][0]["functions"], &["name", "id", "count"])
}

#[test]
fn each_dispatch_has_its_own_function_zero() {
    let folder = Folder::new();
    one_task("norm", 12.0).write(&folder, "rank0/d0/");
    one_task("wait", 24_000.0).write(&folder, "rank0/d1/");
    let runs = &folder.ask("functions case")["runs"];
    assert_eq!(pick(runs, &["name"]), json!(["rank0/d0", "rank0/d1"]));
    assert_eq!(
        [0, 1].map(|at| pick(&runs[at]["functions"], &["name", "total_us"])),
        [json!([["norm", 12.0]]), json!([["wait", 24000.0]])]
    );
    // A dispatch without a map does not borrow its neighbour's.
    assert_eq!(
        folder.remove("rank0/d1/name_map.json").ask("functions case")["runs"][1]["functions"][0]["name"],
        Value::Null
    );
}

#[test]
fn without_deps_the_slices_are_there_and_the_finding_says_what_would_name_them() {
    let folder = Sketch::standard().folder();
    assert_eq!(labels(folder.remove("deps.json")), json!([[null, null, 8]]));
    assert_eq!(folder.faults(), ["missing-deps"]);
    assert_contains(&folder.finding("missing-deps").unwrap()["remedy"], "enable_dep_gen");
}

#[test]
fn without_a_name_map_functions_go_by_number() {
    let folder = Sketch::standard().folder();
    assert_eq!(labels(folder.remove("name_map.json"))[1], json!([null, 1, 3]));
    assert_eq!(folder.faults(), ["missing-names"]);
}

#[test]
fn a_map_of_host_callables_names_no_kernel() {
    let folder = Sketch::standard().folder();
    folder.put("name_map_host.json", &json!({ "level": 3, "callable_id_to_name": { "0": "chip_task" } }));
    assert_eq!(function_rows(&folder.ask("functions case")), standard_functions());
    assert_eq!(folder.faults(), [""; 0]);
}

#[test]
fn of_several_maps_the_one_that_fits_is_used_and_another_can_be_named() {
    let folder = Sketch::standard().folder();
    folder.put("name_map_other.json", &one_task("other", 1.0).name_map());
    assert_eq!(function_rows(&folder.ask("functions case")), standard_functions());
    assert_contains(&folder.finding("several-name-maps").unwrap()["message"], "They disagree; name_map.json was used");
    let chosen = folder.ask(&format!("functions case/{RECORDS} case/name_map_other.json"));
    assert_eq!(chosen["runs"][0]["functions"][0]["name"], "other");
}

#[test]
fn several_graphs_with_no_usual_name_are_reported() {
    let folder = Sketch::standard().folder();
    folder.put("graph-a.json", &Sketch::standard().deps());
    assert_eq!(folder.faults(), [""; 0]);
    folder.remove("deps.json").put("graph-b.json", &Sketch::standard().deps());
    assert_eq!(folder.faults(), ["several-files"]);
}

#[test]
fn the_graph_of_another_program_gives_no_names() {
    let folder = Sketch::standard().folder();
    let mut other = Sketch::new(2);
    (0..4).for_each(|at| _ = other.task(&[("scale", 2, at as f64, at as f64 + 1.0)], &[]));
    assert_eq!(labels(folder.put("deps.json", &other.deps())), json!([[null, null, 8]]));
    assert_contains(&folder.finding("deps-mismatch").unwrap()["message"], "It is of another run");
}

#[test]
fn a_graph_that_lacks_one_task_still_names_the_rest() {
    let folder = Sketch::standard().folder();
    folder.edit("deps.json", |deps| _ = deps["tasks"].as_array_mut().unwrap().remove(0));
    assert_eq!(labels(&folder).as_array().unwrap()[..2], [json!(["matmul", 0, 1]), json!([null, null, 1])]);
    assert_eq!(folder.finding("deps-mismatch").unwrap()["evidence"]["tasks"], json!([task_id(0).to_string()]));
}

#[test]
fn a_task_that_never_ran_is_a_mismatch_unless_it_was_skipped() {
    let folder = Sketch::standard().folder();
    folder.edit("deps.json", |deps| {
        deps["tasks"].as_array_mut().unwrap().push(json!({ "task_id": "77", "kernel_ids": [0, -1, -1] }))
    });
    folder.edit(RECORDS, |records| records["chip_swimlane_level"] = json!(3));
    assert_eq!(folder.faults(), ["deps-mismatch"]);
    let mut skip = phase("predicated_skip", 42.0, 42.0);
    skip["task_id"] = json!(77);
    assert_eq!(folder.edit(RECORDS, |records| records["aicpu_scheduler_phases"] = json!([[skip]])).faults(), [""; 0]);
}

pub const PMU: &str = "thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles,vec_busy_cycles,event_type
0,2,0x0000000100000002,1,1,1000,700,2
0,5,0x0000000100000002,1,1,2000,800,2
0,2,0x0000000100000002,1,1,6000,1500,2
";

#[test]
fn counters_go_to_a_tasks_visits_in_order() {
    let folder = Sketch::standard().folder();
    let reply = folder.write("pmu.csv", PMU).ask("functions case");
    let softmax = row(&reply["runs"][0]["functions"], "softmax");
    assert_eq!(
        pick(&softmax["pmu"]["counters"], &["name", "mean"]),
        json!([["pmu_total_cycles", 3000.0], ["vec_busy_cycles", 1000.0]])
    );
    assert_eq!(row(&reply["runs"][0]["functions"], "matmul")["pmu"], Value::Null);
    let second_visit = folder.query(json!({ "kind": "slice", "board": "case", "slice": softmax["longest"] }));
    assert_eq!(field(&second_visit, "pmu_total_cycles"), "6,000");
    assert_eq!(folder.faults(), [""; 0]);
    // They also know the function, when there is no graph to say.
    assert_eq!(labels(folder.remove("deps.json"))[1], json!(["softmax", 1, 3]));
}

#[test]
fn counters_of_another_run_are_reported() {
    let folder = Sketch::standard().folder();
    folder.write("pmu.csv", PMU.replace("0,5,", "0,3,"));
    assert_eq!(folder.finding("pmu-mismatch").unwrap()["count"], 1);
}

fn mix_task(slow: f64, fast: f64) -> Folder {
    let mut run = Sketch::new(2);
    let block = |at: usize| {
        [
            ("proj_aic", at, 1.0, 49.0),
            ("proj_aiv", 2 + 2 * at, 1.0, slow + 2.0 * at as f64),
            ("proj_aiv", 3 + 2 * at, 1.0, fast + 2.0 * at as f64),
        ]
    };
    run.task(&[block(0), block(1)].concat(), &[]);
    run.folder()
}

#[test]
fn uneven_vector_halves_show_in_the_split_and_as_a_finding() {
    let folder = mix_task(129.0, 45.0);
    let reply = folder.ask("functions case");
    let halves = &row(&reply["runs"][0]["functions"], "proj_aiv")["by_core_kind"];
    assert_eq!(pick(halves, &["kind", "count", "mean_us"]), json!([["AIV0", 2, 129.0], ["AIV1", 2, 45.0]]));
    assert_eq!(folder.finding("uneven-vector-halves").unwrap()["at_stake_us"], 42.0);
    assert_eq!(folder.first_slice("case", "proj_aic")["task"]["slices"], 6);
    assert_eq!(mix_task(50.0, 45.0).finding("uneven-vector-halves"), None);
}

#[test]
fn files_named_one_by_one_stay_with_their_own_records() {
    let folder = Folder::new();
    one_task("norm", 12.0).write(&folder, "d0/");
    one_task("wait", 90.0).write(&folder, "d1/");
    let reply = folder
        .ask(&format!("functions case/d0/{RECORDS} case/d0/name_map.json case/d1/{RECORDS} case/d1/name_map.json"));
    assert_eq!([0, 1].map(|at| reply["runs"][at]["functions"][0]["name"].clone()), ["norm", "wait"]);
    assert_eq!(reply["findings"], json!([]));
}

#[test]
fn a_map_that_shows_signs_of_being_another_programs_is_reported() {
    let merged = Folder::with("merged_swimlane.json", &Sketch::standard().merged_trace(&[]));
    merged.put("name_map.json", &one_task("other", 1.0).name_map());
    assert_eq!(function_rows(&merged.ask("functions case")), standard_functions());
    let (on_wrong_engine, partial) = (Sketch::standard().folder(), Sketch::standard().folder());
    on_wrong_engine.edit("name_map.json", |map| map["callable_id_to_name"]["0"] = json!("other_aiv"));
    assert_eq!(labels(&on_wrong_engine)[0], json!([null, 0, 2]));
    partial.put("name_map.json", &one_task("other", 1.0).name_map());
    [merged, on_wrong_engine, partial].iter().for_each(|folder| assert_eq!(folder.faults(), ["name-map-mismatch"]));
}

#[test]
fn counters_that_name_another_function_are_not_used() {
    let folder = Sketch::standard().folder();
    assert_eq!(folder.write("pmu.csv", PMU.replace(",1,1,", ",4,1,")).finding("pmu-mismatch").unwrap()["count"], 3);
}
