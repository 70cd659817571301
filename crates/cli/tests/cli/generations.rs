//! Every shape of the records, and what the converter makes of them, gives the same run.

use serde_json::{Value, json};

use crate::fixture::{Generation, RECORDS, Sketch, function_rows, phase, standard_functions, ticks};
use crate::support::{Folder, field, items, pick, row};

#[test]
fn every_generation_under_its_own_name_gives_the_same_functions() {
    let cases = [
        (Generation::Joined, "perf_swimlane_20260301.json", "joined records", Value::Null),
        (Generation::FiveColumns, "l2_perf_records.json", "arrays, 5 columns", Value::Null),
        (Generation::Arrays, "l2_swimlane_records.json", "arrays", json!(0.2)),
        (Generation::Streams, RECORDS, "streams", json!(0.2)),
        (Generation::Epochs, RECORDS, "streams, 7 columns", json!(0.2)),
    ];
    for (generation, name, format, setup) in cases {
        let folder = Sketch::standard().folder();
        folder.remove(RECORDS).put(name, &Sketch::standard().records(generation));
        let reply = folder.ask("functions case");
        assert_eq!(function_rows(&reply), standard_functions(), "{generation:?}");
        assert_eq!(pick(&reply["runs"], &["name", "slices", "cores", "makespan_us"]), json!([["case", 8, 5, 60.5]]));
        let overheads = pick(&reply["runs"][0]["functions"], &["mean_setup_us", "mean_head_us", "mean_tail_us"]);
        assert_eq!(overheads[0], json!([setup, 0.5, 0.3]), "{generation:?}");
        assert_eq!(reply["findings"], json!([]));
        assert_eq!(folder.ask("summary case")["runs"][0]["format"], format);
    }
}

#[test]
fn level_one_has_no_overheads_and_no_scheduler_view() {
    let folder = Sketch::standard().folder();
    folder.edit(RECORDS, |records| (records["chip_swimlane_level"], records["aicpu_tasks"]) = (json!(1), json!([])));
    assert_eq!(folder.ask("functions case")["runs"][0]["functions"][0]["mean_head_us"], Value::Null);
    assert_eq!(pick(&folder.layout("case")["groups"], &["name"]), json!(["Worker View · AIC", "Worker View · AIV"]));
    assert_eq!(folder.faults(), [""; 0]);
}

#[test]
fn a_merged_trace_alone_is_the_run_that_it_was_made_from() {
    let folder = Folder::with("merged_swimlane.json", &Sketch::standard().merged_trace(&[]));
    let reply = folder.ask("functions case");
    assert_eq!(function_rows(&reply), standard_functions());
    assert_eq!(pick(&reply["runs"][0]["functions"], &["mean_setup_us", "mean_head_us"])[0], json!([0.2, 0.5]));
    assert_eq!(folder.faults(), [""; 0]);
}

#[test]
fn a_cpm_trace_keeps_its_names_and_shows_its_path() {
    let folder = Folder::with("CPM_static.json", &Sketch::standard().merged_trace(&[0, 2]));
    assert_eq!(function_rows(&folder.ask("functions case")), standard_functions());
    assert_eq!(folder.finding("recorded-path").unwrap()["evidence"]["tasks"], json!(["4294967297", "4294967299"]));
}

#[test]
fn derived_traces_beside_the_records_are_not_further_runs() {
    let folder = Sketch::standard().folder();
    folder.put("merged_swimlane_1.json", &Sketch::standard().merged_trace(&[]));
    folder.put("CPM_observed.json", &Sketch::standard().merged_trace(&[0]));
    let summary = folder.ask("summary case");
    assert_eq!(items(&summary["runs"]).len(), 1);
    let merged = items(&summary["artifacts"]).iter().filter(|artifact| artifact["kind"] == "merged-trace");
    assert_eq!(merged.map(|artifact| &artifact["used"]).collect::<Vec<_>>(), [false, false]);
    assert_eq!(folder.ask("summary case/merged_swimlane_1.json")["runs"][0]["format"], "merged trace");
}

#[test]
fn epochs_are_kept_apart_although_their_ids_repeat() {
    let folder = Sketch::standard().folder();
    let mut records = Sketch::standard().records(Generation::Epochs);
    // The second epoch is the first at half speed, a second later.
    for (list, times) in [("/aicore_tasks", 3..5), ("/scheduler_tasks/records", 2..4)] {
        let rows = records.pointer_mut(list).unwrap().as_array_mut().unwrap();
        for mut row in rows.clone() {
            times.clone().for_each(|at| row[at] = json!(2 * row[at].as_i64().unwrap() - ticks(-1e6)));
            *row.as_array_mut().unwrap().last_mut().unwrap() = json!(2);
            rows.push(row);
        }
    }
    let reply = folder.put(RECORDS, &records).ask("functions case");
    assert_eq!(
        pick(&reply["runs"], &["name", "slices", "makespan_us"]),
        json!([["case/epoch1", 8, 60.5], ["case/epoch2", 8, 121.0]])
    );
    assert_eq!(reply["runs"][1]["functions"][0]["mean_head_us"], 1.0);
    assert_eq!(reply["findings"], json!([]));
}

#[test]
fn an_epoch_in_its_own_folder_takes_the_names_of_its_dispatch() {
    let folder = Folder::new();
    Sketch::standard().write(&folder, "rank0/d0/");
    folder.remove(&format!("rank0/d0/{RECORDS}"));
    folder.put("rank0/d0/swimlane-0/records_e1.json", &Sketch::standard().records(Generation::Epochs));
    let reply = folder.ask("functions case");
    assert_eq!(function_rows(&reply), standard_functions());
    assert_eq!(folder.ask("summary case")["untimed"], json!([]));
}

#[test]
fn a_scheduler_keeps_its_id_when_idle_ones_are_left_out() {
    let folder = Sketch::standard().folder();
    let mut records = Sketch::standard().records(Generation::Streams);
    records["metadata"]["core_to_thread"] = json!([0, 2, 2, 1, 2, 2]);
    let stream = |id: u32, records: Value| json!({ "producer": "aicpu", "scheduler_id": id, "records": records, "metrics": [{ "record_index": 0, "pop_miss": 41 }] });
    // A nested record comes before its parent.
    let nested = json!([phase("resolve", 41.1, 41.2), phase("complete", 41.0, 41.3), phase("dispatch", 42.0, 42.5)]);
    records["scheduler_records"] =
        json!({ "streams": [stream(0, json!([phase("dispatch", 9.0, 9.5)])), stream(2, nested)] });
    let summary = folder.put(RECORDS, &records).ask("summary case");
    assert_eq!(pick(&summary["runs"][0]["schedulers"], &["id", "records", "slices"]), json!([[0, 1, 1], [2, 3, 7]]));
    let layout = folder.layout("case");
    let lanes = &row(&layout["groups"], "AICPU Scheduler")["lanes"];
    assert_eq!(pick(lanes, &["name", "rows"]), json!([["Scheduler 0", 1], ["Scheduler 2", 2]]));
    let resolve = folder.first_slice("case", "resolve");
    assert_eq!(resolve["placed"]["row"], lanes[1]["first_row"].as_u64().unwrap() + 1);
    assert_eq!(field(&resolve, "pop_miss"), "41");
}

#[test]
fn ids_beyond_a_double_stay_distinct() {
    let mut run = Sketch::new(1);
    run.task(&[("first", 0, 1.0, 2.0)], &[]);
    run.task(&[("second", 0, 3.0, 5.0)], &[]);
    let folder = run.folder();
    for task in 0..2 {
        let id = (1 << 62 | 3 << 32) + task as u64;
        folder.edit(RECORDS, |records| records["aicore_tasks"][task][1] = json!(id));
        folder.edit("deps.json", |deps| {
            (deps["runtime"], deps["tasks"][task]["task_id"]) = (json!("host_build_graph"), json!(id.to_string()))
        });
    }
    folder.edit("deps.json", |deps| {
        _ = deps.as_object_mut().unwrap().shift_insert(0, "runtime".into(), json!("host_build_graph"))
    });
    let details = folder.first_slice("case", "g3t1");
    assert_eq!((&details["name"], &details["task"]["id"]), (&json!("second"), &json!("4611686031312289793")));
}

#[test]
fn lifecycle_steps_become_slices() {
    let folder = Sketch::standard().folder();
    let record = json!({ "aicpu_thread_id": 1, "config_start_cycles": ticks(1.0), "topology_complete_cycles": ticks(3.0),
        "exit_wait_start_cycles": ticks(71.0), "exit_wait_end_cycles": ticks(75.0), "exit_signal_start_cycles": 0, "exit_signal_end_cycles": 0 });
    folder.edit(RECORDS, |records| records["aicpu_lifecycle_records"] = json!([record]));
    assert_eq!(["config", "exit"].map(|step| folder.first_slice("case", step)["duration_us"].clone()), [2.0, 4.0]);
}

#[test]
fn a_file_its_folder_and_any_folder_above_open_the_same_run() {
    let folder = Folder::new();
    Sketch::standard().write(&folder, "builds/decode/dfx_outputs/");
    let outputs = "case/builds/decode/dfx_outputs";
    for path in
        ["case", "case/builds/decode", outputs, &format!("{outputs}/{RECORDS}"), &format!("{outputs}/name_map.json")]
    {
        let reply = folder.ask(&format!("functions {path}"));
        assert_eq!(
            (&reply["runs"][0]["name"], function_rows(&reply)),
            (&json!("decode"), standard_functions()),
            "{path}"
        );
    }
    assert_eq!(items(&folder.ask(&format!("functions case {outputs}"))["runs"]).len(), 1);
}

#[test]
fn runs_get_the_shortest_names_that_tell_them_apart() {
    let folder = Folder::new();
    for prefix in
        ["a/dfx_outputs/rank0/d0/", "a/dfx_outputs/rank10/d0/", "a/dfx_outputs/rank2/d0/", "b/dfx_outputs/rank0/d0/"]
    {
        Sketch::standard().write(&folder, prefix);
    }
    assert_eq!(pick(&folder.ask("functions case/a")["runs"], &["name"]), json!(["rank0/d0", "rank2/d0", "rank10/d0"]));
    assert_eq!(
        pick(&folder.ask("functions case")["runs"], &["name"]),
        json!(["a/rank0/d0", "a/rank2/d0", "a/rank10/d0", "b/rank0/d0"])
    );
}
