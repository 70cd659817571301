//! Lower bounds are told apart from savings, and a limit agrees with the figures beside it.

use serde_json::{Value, json};

use crate::fixture::{RECORDS, Sketch};
use crate::support::{Folder, assert_contains};

/// Four tasks of 10 µs that each wait for the last, 1 µs apart.
fn chain(clusters: usize) -> Sketch {
    let mut run = Sketch::new(clusters);
    for position in 0..4usize {
        let start = 1.0 + 11.0 * position as f64;
        run.task(&[("update", clusters, start, start + 10.0)], &Vec::from_iter(position.checked_sub(1)));
    }
    run
}

/// The run's vector cores, which are 1 and 2, become the first `threads` of a CPU.
fn on_cpu(run: &Sketch, threads: usize) -> Folder {
    let folder = run.folder();
    folder.edit(RECORDS, |records| {
        records["metadata"]["core_types"] = json!(vec!["cpu"; threads]);
        records["metadata"]["num_cores"] = json!(threads);
        for table in ["aicore_tasks", "aicpu_tasks"] {
            for row in records[table].as_array_mut().unwrap() {
                row[0] = json!(row[0].as_i64().unwrap() - 1);
            }
        }
    });
    folder
}

#[test]
fn a_bound_is_called_a_lower_bound_and_a_chain_has_its_saving_at_stake() {
    let folder = chain(8).folder();
    let summary = folder.text("summary case");
    assert_contains(&summary, "bound-by-dependencies · lower bound 40.0 µs");
    assert_contains(&summary, "serial-chain · 33.0 µs at stake");
    assert_eq!(folder.finding("bound-by-dependencies").unwrap()["is_lower_bound"], true);
    assert_eq!(folder.finding("serial-chain").unwrap()["is_lower_bound"], Value::Null);
}

#[test]
fn the_bound_that_binds_is_the_greatest_in_its_table() {
    let start = |block: usize| 1.0 + 21.0 * (block / 2) as f64;
    let mut run = Sketch::new(2);
    run.task(&Vec::from_iter((0..10).map(|block| ("matmul", block % 2, start(block), start(block) + 20.0))), &[]);
    let text = run.folder().text("critical-path case");
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    assert_contains(&words, "The static path takes 104.00 µs, but its blocks wait for cores.");
    assert_contains(&words, "Path if no block waited for a core 20.00 19.2% AIC work over 2 cores 100.00 96.2% binds");
    assert_contains(chain(8).folder().text("critical-path case"), "Static path of 4 tasks");
}

#[test]
fn a_chain_on_a_cpu_needs_an_idle_thread() {
    let mut run = chain(1);
    let finding = on_cpu(&run, 2).finding("serial-chain").unwrap();
    assert_contains(&finding["message"], "while the other threads are nearly idle");
    // Two threads would need 20 µs for its 43.
    assert_eq!(finding["at_stake_us"], 23.0);
    assert_eq!(on_cpu(&run, 1).finding("serial-chain"), None);

    run.task(&[("other", 2, 1.0, 43.0)], &[]);
    let busy = on_cpu(&run, 2);
    assert_eq!(busy.finding("serial-chain"), None);
    let text = busy.text("critical-path case");
    assert_contains(&text, "CPU work over 2 threads");
    assert!(text.contains("Thread use") && !text.contains("Vector use"), "{text}");
}
