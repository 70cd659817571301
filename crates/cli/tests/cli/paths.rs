//! `critical-path` and `scheduling`.

use serde_json::{Value, json};
use tilescope_synth::{RunSpec, write_run};

use crate::fixture::{RECORDS, Sketch, task_id};
use crate::support::{Folder, assert_contains, items, pick};

fn lengths(folder: &Folder) -> Value {
    pick(&folder.ask("critical-path case")["runs"], &["static_us", "observed_compute_us", "observed_stall_us"])[0]
        .clone()
}

fn arrows(folder: &Folder, task: usize, depth: u32) -> Value {
    let arrows = folder.query(
        json!({ "kind": "arrows", "board": "case", "run": "case", "task": task_id(task).to_string(), "depth": depth }),
    );
    pick(&arrows, &["from_ns", "to_ns", "is_against_time"])
}

#[test]
fn the_paths_their_slack_and_their_gaps() {
    let folder = Sketch::standard().folder();
    assert_eq!(lengths(&folder), json!([55.5, 55.5, 5.0]));
    let run = &folder.ask("critical-path case --slack --gap 1.5")["runs"][0];
    assert_eq!(pick(&run["static_path"], &["label"]), json!(["r1t1", "r1t2", "r1t3"]));
    assert_eq!(pick(&run["tasks"], &["label", "slack_us"])[3], json!(["r1t0", 10.0]));
    let gaps =
        pick(&pick(&run["gaps"], &["gap"]), &["length_us", "kind", "detection_us", "scheduling_us", "pickup_us"]);
    assert_eq!(gaps, json!([[2.0, "data-wait", 0.3, 1.2, 0.5], [2.0, "data-wait", 0.3, 1.2, 0.5]]));
    assert_eq!(
        (&run["gaps"][0]["gap"]["blocker"]["label"], &run["stall"]["front_gap_us"]),
        (&json!("r1t1"), &json!(1.0))
    );
    insta::assert_snapshot!(folder.text("critical-path case"));
}

#[test]
fn an_edge_between_spmd_tasks_is_one_arrow() {
    let folder = Sketch::standard().folder();
    assert_eq!(arrows(&folder, 3, 1), json!([[45_500, 47_500, false]]));
    assert_eq!([0, 2].map(|depth| items(&arrows(&folder, 3, depth)).len()), [0, 3]);
}

#[test]
fn a_dependency_passes_through_a_dummy() {
    let mut run = Sketch::new(1);
    let first = run.task(&[("produce", 0, 1.0, 31.0)], &[]);
    let barrier = run.task(&[], &[first]);
    run.task(&[("consume", 1, 33.0, 73.0)], &[barrier]);
    assert_eq!(lengths(&run.folder()), json!([70.0, 70.0, 2.0]));
    assert_eq!(arrows(&run.folder(), 0, 1), json!([[30_500, 32_500, false]]));
}

#[test]
fn an_edge_against_the_timing_is_reported_drawn_and_left_off_the_path() {
    let overlapping = |start: f64| {
        let mut run = Sketch::new(1);
        run.task(&[("produce", 0, 1.0, 11.0)], &[]);
        run.task(&[("consume", 1, start, start + 15.0)], &[0]);
        run.folder()
    };
    let folder = overlapping(10.0);
    assert_eq!(lengths(&folder), json!([15.0, 15.0, 9.0]));
    assert_contains(
        &folder.ask("critical-path case")["findings"][0]["message"],
        "`consume` (r1t1) started 1.00 µs before `produce` (r1t0) ended",
    );
    assert_eq!(arrows(&folder, 0, 1), json!([[10_500, 9500, true]]));
    // Two ticks are within what the cores' clocks may differ by.
    assert_eq!((overlapping(10.96).faults(), &lengths(&overlapping(10.96))[0]), (vec![], &json!(25.0)));
}

#[test]
fn what_the_files_cannot_give_says_what_could() {
    let folder = Sketch::standard().folder();
    folder.edit(RECORDS, |records| (records["chip_swimlane_level"], records["aicpu_tasks"]) = (json!(1), json!([])));
    let (path, reports) = (folder.ask("critical-path case"), folder.ask("scheduling case"));
    assert_eq!([&path["runs"][0]["stall"]["pickup_us"], &reports["runs"][0]["overhead"]], [&Value::Null; 2]);
    for reply in [path, reports] {
        assert_eq!(reply["findings"][0]["code"], "level-too-low");
        assert_contains(&reply["findings"][0]["message"], "level 2");
    }
    assert_contains(folder.remove("deps.json").refusal("critical-path case"), "enable_dep_gen");
    Sketch::standard().write(&folder, "other/");
    assert!(items(&pick(&folder.ask("critical-path case")["findings"], &["code"])).contains(&json!("not-analysed")));
}

#[test]
fn chains_setups_and_overhead() {
    let folder = Sketch::standard().folder();
    folder.edit(RECORDS, |records| {
        (records["aicore_tasks"][1][5], records["aicore_tasks"][2][5]) = (json!(24), json!(20))
    });
    let run = &folder.ask("scheduling case --top 1")["runs"][0];
    assert_eq!(pick(&run["chains"]["rows"], &["length", "gaps_us", "window_us"]), json!([[2, 2.0, [33.0, 60.5]]]));
    assert_eq!(pick(&run["longest_setups"]["rows"], &["name", "setup_us"]), json!([["matmul", 0.48]]));
    assert_eq!(pick(&run["largest_setup_shares"]["rows"], &["name", "share"]), json!([["softmax", 0.090909]]));
    // Softmax and then the MIX task each wait 1.5 µs for dispatch.
    assert_eq!(pick(&run["overhead"]["engines"], &["engine", "time_us"]), json!([["AIC", 1.5], ["AIV", 3.0]]));
    assert_eq!([&run["overhead"]["all_overhead"], &run["overhead"]["has_overhead"]], [0.024793, 0.049587]);
}

#[test]
fn early_dispatch_needs_every_predecessor_to_allow_it() {
    let mut run = Sketch::standard();
    run.slices[2].dispatch = 35.0;
    let folder = run.folder();
    let allow = |task: usize| folder.edit("deps.json", |deps| deps["tasks"][task]["early_dispatch"] = json!(true));
    let report = |folder: &Folder| {
        pick(
            &folder.ask("scheduling case")["runs"][0]["early_dispatch"]["rows"],
            &["name", "early_slices", "slices", "lead_us"],
        )
    };
    assert_eq!(report(allow(0)), json!([]));
    assert_eq!(report(allow(1)), json!([["softmax", 1, 3, 6.3]]));
}

#[test]
fn what_if_comes_close_to_the_run_generated_again() {
    let spec = RunSpec::new(432 * 4);
    let folder = Folder::new();
    let before = write_run(&folder.path(""), &spec).unwrap();
    let cases: [(&str, &[&str], f64); 5] = [
        ("attention", &["attention_aic", "attention_aiv"], 0.5),
        ("gate_proj", &["gate_proj"], 0.5),
        ("qkv_proj", &["qkv_proj"], 0.25),
        ("down_proj", &["down_proj"], 2.0),
        // The vector half sets attention's length, so this gains nothing.
        ("attention_aic", &["attention_aic"], 0.5),
    ];
    for (name, functions, factor) in cases {
        let scales = functions.iter().map(|&function| (function.to_owned(), factor)).collect();
        let after = write_run(&Folder::new().path(""), &RunSpec { scales, ..spec.clone() }).unwrap();
        let estimate = &folder.ask(&format!("critical-path case --scale {name}={factor}"))["runs"][0]["what_if"];
        let [least, most] = [0, 1].map(|end| estimate["makespan_us"][end].as_f64().unwrap());
        let allowed = 0.01 * before;
        assert!(
            least - allowed <= after && after <= most + allowed && most - least < 3.0 * allowed,
            "{name}: {before} became {after}, estimated {estimate}"
        );
    }
    let unchanged = &folder.ask("critical-path case --scale rope=1")["runs"][0]["what_if"];
    assert_eq!(unchanged["makespan_us"], json!([before, before]));
    assert!(unchanged["rescheduling_error"].as_f64().unwrap().abs() < 0.1);
    assert_contains(folder.text("critical-path case --scale rope=0.5"), "bandwidth");
    assert_contains(folder.refusal("critical-path case --scale ropes=0.5"), "no function is called `ropes`; there are");
}

#[test]
fn the_halves_of_a_task_are_named_in_one_order_and_scaled_by_their_own_names() {
    let mut run = Sketch::new(1);
    run.task(&[("softmax", 1, 1.0, 5.0)], &[]);
    run.task(&[("qk", 0, 6.0, 9.0), ("softmax", 1, 6.0, 9.0)], &[0]);
    let folder = run.folder();
    assert_contains(folder.ask("critical-path case"), "qk+softmax");
    assert_contains(folder.refusal("critical-path case --scale other=0.5"), "there are qk and softmax");
}
