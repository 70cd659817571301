//! The lines that Deeploy's profiling pass for Snitch prints.

use serde_json::{Value, json};

use crate::support::{Folder, pick};

/// As its `printf` writes them: the counter has a sign, and a space follows it.
fn block(name: &str, start: u32, end: u32) -> String {
    let [start, end] = [start, end].map(u32::cast_signed);
    format!("Start of {name} block at cycle {start} \nEnd of {name} block at cycle {end} \n")
}

pub fn inference(start: u32, errors: u32) -> String {
    let at = |cycles: u32| start.wrapping_add(cycles);
    let blocks = block("fc", at(0), at(700)) + &block("act", at(900), at(1000));
    format!("Running network...\r\n{blocks}Network done\r\nErrors: {errors} out of 80 \r\nRuntime: 1100 cycles\r\n")
}

fn read(log: &str) -> Value {
    Folder::new().write("run.log", log).ask("cycles case/run.log")
}

fn totals(reply: &Value) -> Value {
    pick(&reply["operations"], &["name", "total_cycles"])
}

#[test]
fn a_block_takes_from_its_start_to_its_end_wherever_the_counter_stands() {
    for start in [35, (1 << 31) - 300, u32::MAX - 300] {
        let reply = read(&inference(start, 0));
        assert_eq!(totals(&reply), json!([["fc", 700], ["act", 100]]), "{start}");
        assert_eq!((&reply["findings"], &reply["provenance"]), (&json!([]), &json!("simulated")));
    }
}

#[test]
fn its_timeline_has_the_gaps_between_blocks() {
    let folder = Folder::new();
    folder.write("run.log", inference(35, 0));
    assert_eq!(folder.ask("summary case --clock-hz 1M")["runs"][0]["makespan_us"], 1000.0);
}

#[test]
fn a_run_ends_with_its_results_or_where_its_first_block_comes_again() {
    let bare = |start| block("fc", start, start + 700) + &block("act", start + 900, start + 1000);
    for log in [inference(35, 0) + &inference(35, 0), bare(35) + &bare(2000), bare(35) + &bare(35)] {
        let folder = Folder::new();
        folder.write("run.log", &log);
        assert_eq!(pick(&folder.ask("summary case --clock-hz 1M")["runs"], &["makespan_us"]), json!([1000.0, 1000.0]));
    }
    assert_eq!(pick(&read(&inference(35, 3))["findings"], &["code"]), json!(["wrong-output"]));
}

#[test]
fn a_block_may_hold_others_and_may_have_no_name() {
    let log = format!("Start of outer block at cycle 10 \n{}End of outer block at cycle 110 \n", block("", 20, 50));
    let operations = pick(&read(&log)["operations"], &["total_cycles", "self_cycles", "depth"]);
    assert_eq!(operations, json!([[100, 70, 0], [30, 30, 1]]));
}

#[test]
fn a_line_that_is_missing_or_cut_never_lengthens_another_block() {
    let whole = block("pad", 5, 30) + &inference(35, 0);
    let without = |text: &str| String::from_iter(whole.split_inclusive('\n').filter(|line| !line.starts_with(text)));
    for log in [without("End of fc"), without("Start of fc"), whole.replace("cycle 735", "cycle 7")] {
        let reply = read(&log);
        let operations = pick(&reply["operations"], &["name", "total_cycles", "depth"]);
        assert_eq!(operations, json!([["pad", 25, 0], ["act", 100, 0]]), "{log}");
        assert_eq!(pick(&reply["findings"], &["code"]), json!(["invalid-records"]));
    }
    let cut = read(whole.split_once("End of act").unwrap().0);
    assert_eq!(totals(&cut), json!([["pad", 25], ["fc", 700]]));
    assert_eq!(pick(&cut["findings"], &["code"]), json!(["cut-off"]));
}

#[test]
fn a_log_that_ends_within_a_count_passes_no_gate() {
    let whole = block("pad", 5, 30) + &block("fc", 35, 99_000);
    let cut = whole.strip_suffix("0 \n").unwrap();
    assert_eq!(totals(&read(cut)), json!([["pad", 25]]));
    assert_eq!(pick(&read(cut)["findings"], &["code"]), json!(["cut-off"]));
    assert_eq!(read(&whole.replace(" \n", "\n"))["findings"], json!([]));

    let folder = Folder::new();
    folder.write("before.log", &whole).write("after.log", cut);
    let output = folder.command("compare case/before.log case/after.log --fail-above 2%").output().unwrap();
    assert!(!output.status.success());
}

#[test]
fn other_counts_among_its_lines_take_no_block_away() {
    let others = "Setup took 77 cycles \n[fc_L2][SB][64 ops][Tile 0][Core 8] Kernel     :200 cycles \n";
    let reply = read(&inference(35, 0).replace("End of fc", &format!("{others}End of fc")));
    assert_eq!(totals(&reply), json!([["fc", 700], ["act", 100]]));
    assert_eq!(pick(&reply["findings"], &["code", "count"]), json!([["unknown-records", 2]]));
}
