//! `cycles`, and logs of cycles in the other commands.

use serde_json::{Value, json};

use crate::checking::reply;
use crate::support::{Folder, assert_contains, gzip, items, pick, repository};

pub fn run_of(first: u64, second: u64, errors: u64) -> String {
    format!(
        "Running network...\nfc took {first} cycles \n took {second} cycles \nRuntime: {} cycles\r\nErrors: {errors} out of 80 \r\n",
        first + second + 90
    )
}

pub fn tile(label: &str, number: u32, [before, kernel, after]: [u64; 3]) -> String {
    let (head, total) = (format!("[{label}][SB][64 ops][Tile {number}]"), before + kernel + after);
    format!(
        "{head} Pre-Kernel :{before:6} cycles \n{head} Kernel     :{kernel:6} cycles \n{head} Post-Kernel:{after:6} cycles \n{head} Total      :{total:6} cycles (1.0% Kernel + 99.0% Overhead, 1 + 1)\n"
    )
}

fn read(log: impl AsRef<[u8]>) -> Value {
    Folder::new().write("run.log", log).ask("cycles case/run.log")
}

fn codes(log: &str) -> Value {
    pick(&read(log)["findings"], &["code"])
}

#[test]
fn a_log_reads_the_same_among_noise_colours_and_prefixes() {
    let example = std::fs::read_to_string(repository().join("examples/mlp-cycles/mlp.log")).unwrap();
    for log in [
        run_of(100, 30, 0) + &run_of(104, 20, 0) + &run_of(101, 25, 0),
        tile("fc_L2", 0, [1, 200_000, 2]) + &tile("fc_L2", 1, [1, 5, 2]),
        example,
    ] {
        let clean = read(&log);
        let prefixed = String::from_iter(
            log.lines()
                .map(|it| format!("[ 12%] Building C object\n\x1b[32m[12:00:01] # [STDOUT-CL0_PE0] {it}\x1b[0m\r\n")),
        );
        let echoed = format!(
            "\u{FEFF}{log}\nTest PASSED\n  Runtime: {} cycles\n",
            items(&clean["runtime_cycles"]).last().map_or("x".into(), Value::to_string)
        );
        for bytes in [
            prefixed.into_bytes(),
            echoed.into_bytes(),
            gzip(log.as_bytes()),
            log.replace(' ', "\u{A0}").into_bytes(),
            log.replace(" \n", "\n").replace('\n', "\r").into_bytes(),
        ] {
            assert_eq!(read(bytes), clean);
        }
        let piped = Folder::new().command("cycles --json").write_stdin(log).output().unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&piped.stdout).unwrap(), clean);
    }
}

#[test]
fn counts_have_their_statistics_and_times() {
    let folder = Folder::new();
    folder.write("run.log", run_of(100, 30, 0) + &run_of(104, 20, 0) + &run_of(101, 25, 0));
    let cycles = folder.ask("cycles case/run.log --clock-hz 5MHz");
    let keys = ["name", "count", "total_cycles", "min_cycles", "median_cycles", "max_cycles", "total_us"];
    assert_eq!(
        pick(&cycles["operations"], &keys),
        json!([["fc", 3, 305, 100, 101.0, 104, 61.0], ["", 3, 75, 20, 25.0, 30, 15.0]])
    );
    assert_eq!(
        (&cycles["runtime_cycles"], &cycles["errors"], &cycles["findings"]),
        (&json!([220, 214, 216]), &json!([0, 0, 0]), &json!([]))
    );
    assert_eq!(
        pick(&folder.ask("functions case --clock-hz 5M")["runs"], &["name", "makespan_us"]),
        json!([["run.log/run1", 26.0], ["run.log/run2", 24.8], ["run.log/run3", 25.2]])
    );
    assert_eq!(folder.faults(), ["assumed-clock"]);
    assert_contains(folder.layout("run.log/run1"), "Reconstructed");
    assert_contains(
        folder.write("run.log", "make: nothing to do\n").refusal("cycles case/run.log"),
        "no counts of cycles",
    );
}

#[test]
fn nested_levels_count_once() {
    let inner = tile("fc_L2", 0, [10, 100, 10]) + &tile("fc_L2", 1, [10, 100, 10]);
    let cycles = read(
        inner.clone()
            + &tile("fc_L3", 0, [30, 125, 5])
            + &tile("fc_L3", 1, [30, 125, 5])
            + "fc took 330 cycles \nact took 70 cycles \n",
    );
    assert_eq!(
        pick(&cycles["operations"], &["name", "depth", "total_cycles", "self_cycles"]),
        json!([["fc_L2", 2, 240, 240], ["fc_L3", 1, 320, 80], ["fc", 0, 330, 10], ["act", 0, 70, 70]])
    );
    assert_eq!(
        (pick(&cycles["nodes"], &["name", "total_cycles"]), &cycles["total_cycles"]),
        (json!([["fc", 330], ["act", 70]]), &json!(400))
    );

    // In the old form the outer level has only its transfers.
    let old = read(
        inner
            + "[fc_L3][DB][64 ops][Tile 0] Input DMA took 30 cycles \n[fc_L3][DB][64 ops][Tile 0] Output DMA took 5 cycles \n",
    );
    assert_eq!((&old["total_cycles"], &old["findings"]), (&json!(275), &json!([])));
}

#[test]
fn each_finding_has_its_fault() {
    assert_eq!(codes(&(run_of(100, 300, 0) + &run_of(100, 30, 0))), json!(["cold-run"]));
    assert_eq!(codes(&(run_of(100, 300, 0) + &run_of(100, 30, 9))), json!(["wrong-output"]));
    assert_eq!(codes(&run_of(3_000_000_000, 30, 0)), json!(["likely-wrap"]));
    assert_eq!(
        codes("a took 1000000000 cycles\nb took 1000000000 cycles\nRuntime: 5 cycles\n"),
        json!(["likely-wrap"])
    );
    assert_eq!(
        (codes(&tile("fc_L2", 0, [60, 100, 60])), codes(&tile("fc_L2", 0, [40, 100, 40]))),
        (json!(["bound-by-dma"]), json!([]))
    );
    assert_eq!(codes(&tile("fc_L2", 0, [1, 100, 1]).replace("   102", "   999")), json!(["invalid-records"]));
    let statistics = read("=== Performance Statistics: conv ===\nCycles:     700\nExt Load Cycles:   3\n");
    assert_eq!(pick(&statistics["operations"], &["name", "total_cycles"]), json!([["conv", 700]]));
}

#[test]
fn a_cut_log_gives_what_it_holds_and_never_a_wrong_count() {
    let example = std::fs::read_to_string(repository().join("examples/mlp-cycles/mlp.log")).unwrap();
    let (whole, second) = (read(&example), example.match_indices(" report ").nth(1).unwrap().0);
    for end in (second + 60..second + 250).step_by(19) {
        let cut = read(&example[..end]);
        assert_eq!(pick(&cut["findings"], &["code"]), json!(["cut-off"]), "{}", &example[..end]);
        for (part, all) in items(&cut["operations"]).iter().zip(items(&whole["operations"])) {
            assert!(
                part["min_cycles"].as_u64() >= all["min_cycles"].as_u64()
                    && part["max_cycles"].as_u64() <= all["max_cycles"].as_u64()
            );
        }
    }
    let dropped =
        read(String::from_iter(example.split_inclusive('\n').enumerate().filter(|it| it.0 != 3).map(|it| it.1)));
    assert_eq!(
        (pick(&dropped["findings"], &["code"]), &dropped["operations"][0]["count"]),
        (json!(["invalid-records"]), &json!(2))
    );
    assert_eq!(codes(&run_of(100, 30, 0).replace("30 cycles", "30 cy[uart]")), json!(["invalid-records"]));
    assert_eq!(codes(&(run_of(100, 30, 0) + "fc took 100 cycles \n took 3")), json!(["cut-off"]));
    assert_contains(
        Folder::new().write("run.log", example.replace("@ts1", "@ts2")).refusal("cycles case/run.log"),
        "newer tilescope",
    );
}

#[test]
fn version_1_of_the_report_reads_as_it_did() {
    let folder = Folder::new();
    folder.write("run.log", include_str!("../recorded/cycles-1/run.log"));
    insta::assert_snapshot!(folder.text("cycles case/run.log"));
}

#[test]
fn two_logs_are_compared_and_a_wrong_run_is_never_faster() {
    let folder = Folder::new();
    folder
        .write("a.log", run_of(1000, 30, 0))
        .write("slow.log", run_of(1300, 30, 0))
        .write("wrong.log", run_of(1000, 30, 0) + &run_of(500, 30, 7));
    assert_eq!(
        folder.ask("compare case/slow.log case/a.log --fail-above 10%")["comparisons"][0]["functions"][0]["name"],
        "fc"
    );
    assert_eq!(reply(&folder, "compare case/a.log case/slow.log --fail-above 10%").0, 1);
    assert_eq!(
        reply(
            folder.write("short.log", "fc took 1000 cycles \n"),
            "compare case/a.log case/short.log --fail-above 10%"
        )
        .0,
        1
    );
    let (status, found) = reply(&folder, "compare case/a.log case/wrong.log --fail-above 10%");
    assert_eq!(
        (status, &found["comparisons"][0]["makespan_us"]["difference"], &found["findings"][0]["code"]),
        (1, &json!(0.0), &json!("wrong-output"))
    );
}

#[test]
fn a_line_that_only_looks_like_snitchs_hides_no_counts() {
    let folder = Folder::new();
    folder.write("run.log", "Entering main block at cycle 12\nembed took 100 cycles\n");
    assert_eq!(
        folder.codes("cycles case"),
        Folder::new().write("run.log", "embed took 100 cycles\n").codes("cycles case")
    );
}

#[test]
fn a_log_is_one_set_of_runs_however_its_path_is_spelt() {
    let folder = Folder::new();
    let log = run_of(100, 30, 0) + &run_of(104, 20, 0);
    folder.write("old.log", &log).write("new.log", &log);
    for start in ["", "./"] {
        let mut server = folder.command(&format!("serve --stdio {start}case/old.log {start}case/new.log"));
        let catalog = crate::support::answer_of(&mut server, json!({ "kind": "catalog" }));
        let first = &catalog["run_sets"][0];
        assert_eq!(
            (&first["id"], first["runs"].as_array().map(Vec::len)),
            (&json!(format!("{start}case/old.log/")), Some(2))
        );
    }
}
