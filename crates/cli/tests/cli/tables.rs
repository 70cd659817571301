//! What the commands print.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::fixture::Sketch;
use crate::support::{Folder, assert_contains, binary, pick};

#[test]
fn the_function_table() {
    insta::assert_snapshot!(Sketch::standard().folder().text("functions case"));
}

#[test]
fn the_summary() {
    let folder = Sketch::standard().folder();
    insta::assert_snapshot!(folder.remove("name_map.json").text("summary case"));
}

#[test]
fn sorting_filtering_and_choosing_a_run() {
    let folder = Folder::new();
    ["rank0/d0/", "rank0/d1/", "rank1/d0/"].iter().for_each(|prefix| Sketch::standard().write(&folder, prefix));
    let names =
        |options: &str| pick(&folder.ask(&format!("functions case {options}"))["runs"][0]["functions"], &["name"]);
    assert_eq!(names("--sort count --top 2"), json!(["softmax", "matmul"]));
    assert_eq!(names("--filter FUSED --sort name --reverse"), json!(["fused_mul", "fused_aic", "fused_add"]));
    assert_eq!(pick(&folder.ask("functions case --run rank0")["runs"], &["name"]), json!(["rank0/d0", "rank0/d1"]));
    assert_contains(folder.refusal("functions case --run rank7"), "found rank0/d0, rank0/d1 and rank1/d0");
    assert_contains(folder.refusal("workers case"), "no serving trace");
}

#[test]
fn percentiles_shares_and_core_use() {
    let mut run = Sketch::new(1);
    (1..=20).for_each(|at| _ = run.task(&[("step", 0, f64::from(at * 30), f64::from(at * 31))], &[]));
    run.task(&[("rest", 1, 30.0, 100.0)], &[]);
    let folder = run.folder();
    let rows = pick(
        &folder.ask("functions case")["runs"][0]["functions"],
        &["p50_us", "p95_us", "share", "total_with_setup_us"],
    );
    assert_eq!(rows[0], json!([10.0, 19.0, 0.75, 214.0]));
    let uses = pick(&folder.ask("summary case")["runs"][0]["core_use"], &["engine", "cores", "cores_used", "busy"]);
    assert_eq!(uses, json!([["AIC", 1, 1, 0.355932], ["AIV", 2, 1, 0.059322]]));
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let mut run = Sketch::new(1);
    run.task(&[("\u{1b}]0;title\u{7}\u{202E}x\ny", 0, 1.0, 2.0)], &[]);
    let folder = run.folder();
    let output = folder.command("functions case").env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_contains(&text, r"\u{1b}]0;title\u{7}\u{202e}x\ny");
    assert_contains(&text, "\u{1b}[1m");
    assert!(!folder.text("functions case").contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let folder = Folder::new();
    tilescope_synth::write_chrome_trace(&folder.path("trace.json"), 5000).unwrap();
    let mut command = Command::new(binary());
    let mut child = command
        .args(["functions", "--json"])
        .arg(folder.path(""))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_generated_run_has_the_generators_makespan_and_is_labelled() {
    let folder = Folder::new();
    let makespan = tilescope_synth::write_run(&folder.path(""), &tilescope_synth::RunSpec::new(20_001)).unwrap();
    let runs = &folder.ask("functions case")["runs"];
    assert_eq!(pick(runs, &["slices", "makespan_us", "provenance"]), json!([[20_001, makespan, "synthetic"]]));
    assert_eq!(folder.faults(), [""; 0]);
    ["summary case", "functions case"].iter().for_each(|line| assert_contains(folder.text(line), "(synthetic)"));
}
