//! Ranks and hosts on one axis, or marked as not being so.

use serde_json::{Value, json};

use crate::fixture::{RECORDS, Sketch, ticks};
use crate::support::{Folder, assert_contains, pick};

const TOGETHER: &str = "all ranks/d0";
pub const HOST_ZERO: i64 = 9_000_000_000;

/// Each rank runs `first` and then `second`, and all end together.
fn ranks(first: &str, second: &str, first_ends: &[f64]) -> Folder {
    let folder = Folder::new();
    for (rank, &end) in first_ends.iter().enumerate() {
        let mut run = Sketch::new(1);
        let before = run.task(&[(first, 0, 1.0, end)], &[]);
        run.task(&[(second, 1, end + 1.0, 107.0)], &[before]);
        run.write(&folder, &format!("rank{rank}/d0/"));
    }
    folder
}

fn set_metadata(folder: &Folder, rank: usize, key: &str, value: Value) {
    folder.edit(&format!("rank{rank}/d0/{RECORDS}"), |records| records["metadata"][key] = value);
}

fn first_slices(folder: &Folder) -> (Value, Value) {
    let layout = folder.layout(TOGETHER);
    (layout["alignment"]["state"].clone(), pick(&layout["parts"], &["first_slice_ns"]))
}

#[test]
fn ranks_with_unrelated_clocks_each_start_at_zero_and_say_so() {
    let folder = ranks("matmul", "allreduce", &[101.0, 101.0]);
    folder.edit(&format!("rank1/d0/{RECORDS}"), |records| {
        for (list, times) in [("aicore_tasks", 3..5), ("aicpu_tasks", 2..4)] {
            for row in records[list].as_array_mut().unwrap() {
                times.clone().for_each(|at| row[at] = json!(row[at].as_i64().unwrap() + 28_000_000_000_000));
            }
        }
    });
    assert_eq!(first_slices(&folder), (json!("unaligned"), json!([500, 500])));
    assert_eq!(folder.faults(), ["unaligned-clocks"]);
    assert_eq!(pick(&folder.ask("functions case")["runs"], &["makespan_us"]), json!([106.0, 106.0]));
}

#[test]
fn bounded_ranks_share_an_axis_only_on_one_host() {
    let folder = ranks("matmul", "allreduce", &[101.0, 101.0]);
    for (rank, late) in [(0, 0), (1, 30_000)] {
        let anchor = HOST_ZERO + late;
        let alignment = json!({ "status": "bounded", "device_anchor_cycles": ticks(0.0), "host_anchor_ns": anchor, "host_anchor_min_ns": anchor, "host_anchor_max_ns": anchor + 2000 });
        set_metadata(&folder, rank, "clock_alignment", alignment);
        set_metadata(&folder, rank, "host_clock_domain_id", json!("boot-a"));
    }
    assert_eq!(first_slices(&folder), (json!("aligned"), json!([500, 30_500])));
    assert_contains(&folder.layout(TOGETHER)["alignment"]["note"], "2.00 µs");
    assert_eq!(folder.faults(), [""; 0]);
    set_metadata(&folder, 1, "host_clock_domain_id", json!("boot-b"));
    assert_eq!(first_slices(&folder), (json!("unaligned"), json!([500, 500])));
}

#[test]
fn the_host_log_places_each_rank_in_its_own_invocation() {
    let folder = ranks("matmul", "allreduce", &[101.0, 101.0]);
    let write_log = |window: i64| {
        for rank in 0..2 {
            let line = |inv: i64, rest: String| {
                format!("[TIMING] emit: [STRACE] v=1 pid={} tid=1 inv={inv} hid=a {rest}\n", 40 + rank)
            };
            let invocation = |inv: i64| {
                let start = HOST_ZERO + inv * 1_000_000 + rank as i64 * 7000;
                line(
                    inv,
                    format!("depth=0 name=chip.run ts={start} dur=1 run_id=1 dispatch_id={inv} slot_id=0 generation=1"),
                ) + &line(inv, format!("depth=1 name=chip.run.runner_run ts={start} dur={window}"))
            };
            folder.write(&format!("host.{}.log", 40 + rank), invocation(1) + &invocation(2));
            let identity = json!({ "run_id": 1, "task_slot": 5, "group_size": 2, "host_pid": 40 + rank, "endpoint_dispatch_id": 2, "pipeline_slot": 0, "pipeline_generation": 1 });
            folder.put(&format!("rank{rank}/d0/dispatch_identity.json"), &identity);
            set_metadata(&folder, rank, "host_clock_domain_id", json!("boot-a"));
        }
    };
    write_log(120_000);
    assert_eq!(first_slices(&folder), (json!("aligned"), json!([500, 7500])));
    // Two threads can write their spans onto one line.
    for name in ["host.40.log", "host.41.log"] {
        folder.write(name, folder.read(name).replace('\n', " ") + "\n");
    }
    assert_eq!(first_slices(&folder), (json!("aligned"), json!([500, 7500])));
    // The span of a whole call has had other names.
    for name in ["host.40.log", "host.41.log"] {
        folder.write(name, folder.read(name).replace("chip.run", "simpler_run"));
    }
    assert_eq!(first_slices(&folder), (json!("aligned"), json!([500, 7500])));
    // A run that does not fit in the window is not that invocation's.
    write_log(50_000);
    assert_eq!(first_slices(&folder).0, "unaligned");
}

pub fn host_orchestrated(last_anchor_us: f64) -> Folder {
    let folder = Sketch::standard().folder();
    let sample = |position: &str, micros: f64, trip: i64, late: i64| {
        let middle = HOST_ZERO + 100_000 + (micros * 1e3) as i64 + late;
        json!({ "position": position, "sample_idx": 0, "host_before_ns": middle - trip / 2, "host_after_ns": middle + trip / 2, "device_cycles": ticks(micros), "error": null })
    };
    let samples = [
        sample("pre_host_orchestration", -100.0, 9000, 4000),
        sample("pre_host_orchestration", -100.0, 100, 0),
        sample("post_device_execution", last_anchor_us, 200, 0),
    ];
    folder.edit(RECORDS, |records| {
        records["metadata"]["clock_anchors"] = json!({ "device_timestamp_unit": "syscnt_cycles", "samples": samples });
        records["host_orchestrator_phases"] = json!([[{ "submit_idx": 0, "task_id": 0, "start_host_ns": HOST_ZERO, "end_host_ns": HOST_ZERO + 4000 }]]);
        records["host_device_uploads"] = json!([{ "phase": "arena_h2d", "start_host_ns": HOST_ZERO + 5000, "end_host_ns": HOST_ZERO + 8000, "detail": 64 }]);
    });
    folder
}

#[test]
fn anchors_place_the_chip_on_the_hosts_clock_if_they_enclose_the_run() {
    let layout = host_orchestrated(200.0).layout("case");
    assert_eq!(
        (&layout["alignment"]["state"], &layout["parts"][0]["first_slice_ns"]),
        (&json!("aligned"), &json!(110_000))
    );
    assert_eq!(pick(&layout["groups"], &["name"]).as_array().unwrap()[..2], ["Host Orchestrator", "H2D"]);

    let folder = host_orchestrated(60.0);
    assert_eq!(folder.layout("case")["parts"][0]["first_slice_ns"], 8500);
    assert_eq!(folder.faults(), ["unaligned-clocks"]);
}

#[test]
fn host_phases_of_other_invocations_are_left_out() {
    let folder = host_orchestrated(200.0);
    let line = |name: &str, start: i64| json!({ "pid": 1, "inv": 1, "dropped": 0, "records": [{ "phase": name, "start_ns": start, "end_ns": start + 6000, "tid": 1 }] });
    folder.write(
        "host_phase_records.jsonl",
        format!("{}\n{}\n", line("earlier", HOST_ZERO - 900_000), line("own_phase", HOST_ZERO - 1000)),
    );
    assert_eq!(folder.first_slice("case", "own_phase")["duration_us"], 6.0);
    assert_eq!(
        folder.query(json!({ "kind": "search", "board": "case", "highlight": { "search": "earlier" }, "position": 0 }))
            ["total"],
        0
    );
    assert_eq!(folder.faults(), [""; 0]);
}

#[test]
fn the_straggler_is_the_rank_that_computes_while_others_wait() {
    for wait in ["allreduce_wait", "combine"] {
        let finding = ranks("expert", wait, &[21.0, 101.0, 22.0]).finding("straggler-rank").unwrap();
        assert_eq!(
            (&finding["run"], &finding["evidence"]["functions"]),
            (&json!("rank1/d0"), &json!(["expert", wait]))
        );
        assert_eq!(finding["at_stake_us"], 79.5);
    }
    assert_contains(
        &ranks("matmul_allgather", "wait", &[21.0, 101.0]).finding("straggler-rank").unwrap()["message"],
        "`matmul_allgather` takes 100 µs there",
    );
    assert_eq!(ranks("expert", "allreduce_wait", &[99.0, 101.0]).finding("straggler-rank"), None);
}

#[test]
fn of_several_slow_ranks_the_slowest_is_named_first() {
    let folder = ranks("expert", "allreduce_wait", &[21.0, 21.0, 71.0, 21.0, 21.0, 101.0, 21.0, 21.0]);
    assert_eq!(
        pick(&folder.ask("summary case")["findings"], &["code", "run"])[0],
        json!(["straggler-rank", "rank5/d0"])
    );
    assert_contains(folder.text("summary case"), "look at the rank that arrives last");
    let finding = ranks("expert", "allreduce_wait", &[101.0, 101.0, 21.0]).finding("straggler-rank").unwrap();
    assert_contains(&finding["message"], "`expert` takes 100 µs there, against a median of 60.0 µs");
}

#[test]
fn an_early_excess_that_is_made_up_for_is_not_the_cause() {
    let folder = Folder::new();
    for (rank, (gate, expert)) in [(55.0, 75.0), (20.0, 230.0)].into_iter().enumerate() {
        let mut run = Sketch::new(1);
        run.task(&[("gate", 0, 1.0, gate)], &[]);
        run.task(&[("expert", 0, gate + 1.0, expert)], &[0]);
        run.task(&[("wait", 1, expert + 1.0, 235.0)], &[1]);
        run.write(&folder, &format!("rank{rank}/d0/"));
    }
    let finding = folder.finding("straggler-rank").unwrap();
    assert_eq!((&finding["run"], &finding["evidence"]["functions"]), (&json!("rank1/d0"), &json!(["expert", "wait"])));
}

#[test]
fn a_rank_that_waits_first_is_not_blamed() {
    let folder = Folder::new();
    for (rank, waited) in [80.0, 4.0].into_iter().enumerate() {
        let mut run = Sketch::new(1);
        run.task(&[("barrier", 1, 1.0, 1.0 + waited)], &[]);
        run.task(&[("matmul", 0, 2.0 + waited, 22.0 + waited)], &[0]);
        run.write(&folder, &format!("rank{rank}/d0/"));
    }
    assert_eq!(folder.finding("straggler-rank").unwrap()["run"], "rank1/d0");
}

#[test]
fn dispatches_of_different_programs_are_not_put_together() {
    let folder = ranks("expert", "allreduce_wait", &[21.0, 101.0]);
    for (rank, program) in ["prefill", "decode"].into_iter().enumerate() {
        folder.put(&format!("rank{rank}/d0/dispatch_program.json"), &json!({ "program": program }));
    }
    assert_eq!(pick(&folder.query(json!({ "kind": "catalog" }))["boards"], &["id"]), json!(["rank0/d0", "rank1/d0"]));
}
