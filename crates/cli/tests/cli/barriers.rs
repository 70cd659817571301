//! Barriers, which join many tasks to many others through few edges.

use serde_json::{Value, json};
use tilescope_synth::{RunShape, write_shaped_run};

use crate::fixture::Sketch;
use crate::support::{Folder, items, pick};

/// Producer `n` runs from `10n + 1` to `10n + 9`, and consumer `n` the same time later by `delay`.
fn barrier(width: usize, dummies: usize, delay: f64) -> Folder {
    let mut run = Sketch::new(1);
    let start = |index: usize| 10.0 * index as f64 + 1.0;
    let mut after =
        Vec::from_iter((0..width).map(|index| run.task(&[("produce", 1, start(index), start(index) + 8.0)], &[])));
    for _ in 0..dummies {
        after = vec![run.task(&[], &after)];
    }
    for index in 0..width {
        run.task(&[("consume", 2, start(index) + delay, start(index) + delay + 8.0)], &after);
    }
    run.folder()
}

/// The names at both ends of each flow in the exported trace, with how often they occur.
fn flows(folder: &Folder) -> Value {
    folder.text("export case --out trace.json");
    let trace: Value = folder.read("../trace.json").parse().unwrap();
    let events = |phases: &'static str| {
        items(&trace["traceEvents"]).iter().filter(move |event| phases.contains(event["ph"].as_str().unwrap()))
    };
    let name_at = |end: &Value| {
        let slice = events("Xi").find(|slice| ["pid", "tid", "ts"].iter().all(|key| slice[key] == end[key]));
        slice.unwrap()["name"].as_str().unwrap()
    };
    let mut counts = std::collections::BTreeMap::<String, usize>::new();
    for (from, to) in events("s").zip(events("f")) {
        assert!(from["ts"].as_f64() <= to["ts"].as_f64());
        *counts.entry(format!("{} → {}", name_at(from), name_at(to))).or_default() += 1;
    }
    json!(counts)
}

#[test]
fn a_wide_barrier_is_exported_with_a_flow_for_each_edge() {
    for dummies in [1, 3] {
        assert_eq!(flows(&barrier(30, dummies, 300.0)), json!({ "produce → barrier": 30, "barrier → consume": 30 }));
    }
    assert_eq!(flows(&barrier(2, 1, 300.0)), json!({ "produce → consume": 4 }));
}

#[test]
fn every_pair_that_ignores_a_barrier_is_counted() {
    // Consumer `n` starts while producer `n` runs, and so ignores it and all the later ones.
    let reply = barrier(60, 2, 4.0).ask("critical-path case");
    assert_eq!(pick(&reply["runs"], &["dropped_edges", "static_us"]), json!([[60 * 61 / 2, 16.0]]));
    assert_eq!(pick(&reply["findings"], &["code", "count"]), json!([["edge-against-time", 60 * 61 / 2]]));
}

/// Listing the pairs would take more than twice the cap.
#[cfg(unix)]
#[test]
fn memory_follows_a_barriers_edges_and_not_its_pairs() {
    let folder = Folder::new();
    write_shaped_run(&folder.path(""), RunShape::IgnoredBarrier, 20_000).unwrap();
    let output = folder.capped(&["-v 600000"], "critical-path case --json").output().unwrap();
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(reply["runs"][0]["dropped_edges"].as_u64().unwrap() > 45_000_000);
}
