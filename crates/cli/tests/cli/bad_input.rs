//! Planted faults. Each has a finding or an error that says where; the clean run has neither.

use serde_json::{Value, json};

use crate::fixture::{Generation, RECORDS, Sketch, ticks};
use crate::support::{Folder, assert_contains, gzip, items, pick};

fn planted(change: impl FnOnce(&mut Value)) -> Folder {
    let folder = Sketch::standard().folder();
    folder.edit(RECORDS, change);
    folder
}

fn rows<'a>(records: &'a mut Value, list: &str) -> &'a mut Vec<Value> {
    records[list].as_array_mut().unwrap()
}

fn slices(folder: &Folder) -> Value {
    folder.ask("functions case")["runs"][0]["slices"].clone()
}

#[test]
fn the_clean_run_has_no_findings_and_passes_strict() {
    let folder = Sketch::standard().folder();
    assert_eq!(folder.faults(), [""; 0]);
    assert_eq!(folder.run("summary case --strict").status.code(), Some(0));
}

#[test]
fn a_slice_without_a_scheduler_row_is_kept_and_fails_strict() {
    let folder = planted(|records| _ = rows(records, "aicpu_tasks").remove(1));
    assert_eq!((folder.faults(), slices(&folder)), (vec!["no-scheduler-row".into()], json!(8)));
    for command in ["summary", "functions", "open --no-browser"] {
        assert_eq!(folder.run(&format!("{command} case --strict")).status.code(), Some(1), "{command}");
    }
}

#[test]
fn dropped_records_are_counted_however_they_show() {
    let missing_slice = planted(|records| _ = rows(records, "aicore_tasks").remove(2));
    let host =
        planted(|records| records["metadata"]["host_capture"] = json!({ "status": "dropped", "dropped_records": 4 }));
    let stream =
        json!({ "scheduler_id": 0, "capture": { "committed": 0, "dropped": 9, "truncated": false }, "records": [] });
    let scheduler = planted(|records| records["scheduler_records"] = json!({ "streams": [stream] }));
    for (folder, count) in [(missing_slice, 1), (host, 4), (scheduler, 9)] {
        assert_eq!(folder.faults(), ["dropped-records"]);
        assert_eq!(folder.finding("dropped-records").unwrap()["count"], count);
    }
}

#[test]
fn impossible_slices_are_left_out_and_the_finding_points_to_the_first() {
    for (column, value) in
        [(4, json!(ticks(1.0))), (3, json!(0)), (0, json!(-1)), (4, Value::Null), (4, json!(u64::MAX))]
    {
        let folder = planted(|records| records["aicore_tasks"][1][column] = value);
        assert_eq!((folder.faults(), slices(&folder)), (vec!["invalid-records".into()], json!(7)));
        let line = folder.finding("invalid-records").unwrap()["location"]["line"].as_u64().unwrap() as usize;
        assert_contains(folder.read(RECORDS).lines().nth(line + 1).unwrap(), "4294967297");
    }
}

#[test]
fn a_repeated_slice_counts_once() {
    let folder = planted(|records| {
        let first = records["aicore_tasks"][0].clone();
        rows(records, "aicore_tasks").push(first);
    });
    assert_eq!((folder.faults(), slices(&folder)), (vec!["duplicate-records".into()], json!(8)));
}

#[test]
fn a_register_id_that_comes_round_again_still_joins_each_slice_to_its_own_row() {
    let folder =
        planted(|records| (records["aicore_tasks"][4][2], records["aicpu_tasks"][4][1]) = (json!(3), json!(3)));
    assert_eq!(
        pick(&folder.ask("functions case")["runs"][0]["functions"], &["mean_head_us"]),
        json!([0.5, 0.5, 0.5, 0.5, 0.5])
    );
    assert_eq!(folder.faults(), [""; 0]);
}

#[test]
fn slices_that_overlap_on_a_core_get_a_second_row() {
    let mut run = Sketch::new(1);
    run.task(&[("outer", 0, 1.0, 9.0)], &[]);
    run.task(&[("hidden", 0, 2.0, 3.0)], &[]);
    let folder = run.folder();
    assert_eq!(folder.faults(), ["overlapping-slices"]);
    assert_eq!(folder.layout("case")["groups"][1]["lanes"][0]["rows"], 2);
}

#[test]
fn a_run_without_slices_has_no_makespan() {
    let folder = Sketch::new(1).folder();
    assert_eq!(folder.ask("functions case")["runs"][0]["makespan_us"], Value::Null);
    assert_eq!(folder.faults(), ["no-slices"]);
}

#[test]
fn records_cut_anywhere_give_their_whole_rows_and_a_warning() {
    let folder = Sketch::standard().folder();
    let text = Sketch::standard().records(Generation::Epochs).to_string();
    let (first_row, last_row) = (text.find("[[").unwrap() + 1, text.find("]]").unwrap());
    for cut in (first_row..text.len()).step_by(7) {
        let reply = folder.write(RECORDS, &text[..cut]).ask("functions case");
        let whole_rows = text[first_row..cut.min(last_row + 1)].matches(']').count();
        assert_eq!(reply["runs"][0]["slices"], whole_rows, "cut at {cut}");
        let codes = pick(&reply["findings"], &["code"]);
        assert!(codes == json!(["cut-off"]) || whole_rows == 0, "cut at {cut}: {codes}");
    }
    assert_contains(folder.write(RECORDS, &text[..40]).refusal("functions case"), "cut off");
}

#[test]
fn a_large_compressed_or_zero_padded_file_cut_off_gives_what_it_holds() {
    let folder = Folder::new();
    tilescope_synth::write_chrome_trace(&folder.path("trace.json"), 40_000).unwrap();
    let text = folder.read("trace.json").into_bytes();
    let packed =
        [gzip(&text), zstd::encode_all(&text[..], 1).unwrap()].map(|bytes| bytes[..bytes.len() * 3 / 4].to_vec());
    for bytes in packed.into_iter().chain([[&text[..text.len() * 3 / 4], &[0; 4096]].concat()]) {
        let count = slices(folder.write("trace.json", bytes)).as_u64().unwrap();
        assert!((28_000..31_000).contains(&count), "{count}");
        assert_eq!(folder.faults(), ["cut-off"]);
    }
}

#[test]
fn a_cut_off_graph_names_what_it_can_and_is_not_called_another_runs() {
    let folder = Sketch::standard().folder();
    let deps = Sketch::standard().deps().to_string();
    folder.write("deps.json", &deps[..deps.find("4294967297").unwrap()]);
    assert_eq!(
        pick(&folder.ask("functions case")["runs"][0]["functions"], &["name", "count"]),
        json!([[null, 7], ["matmul", 1]])
    );
    assert_eq!(folder.faults(), ["cut-off"]);
}

#[test]
fn damage_is_an_error_with_its_file_place_and_cause() {
    let start = "{\"metadata\": {\"clock_freq_hz\": 50}, \"aicore_tasks\": [\n[0, 1, 1, 5, 6],\n";
    let cases = [
        (
            "[0, 2, 2, \"soon\", 9]]}",
            ":3:16: invalid value: string \"soon\", expected a whole number, in `aicore_tasks`",
        ),
        ("[0, 2, 2]]}", ":3:1: expected a row of core, task, register id, start and end, found [0, 2, 2]"),
        ("[0, 4.6116860227e18, 2, 7, 9]]}", "has lost digits"),
        ("[0, 2, 2, 7, 9] [0, 3, 3, 10, 11]]}", ":3:17: expected `,`, found `[`"),
        // A lost bracket makes the row run on to the end of the file, which is not a cut.
        ("[0, 2, 2, 7, 9, {[0, 3, 3, 10, 11], [0, 4, 4, 12, 13]", ":3:18: key must be a string"),
        ("[0, 2, 2, 7, 9]]}\n{\"aicore_tasks\": []}", ":4:1: a second JSON document starts here"),
    ];
    for (rest, message) in cases {
        let refusal = Folder::new().write(RECORDS, format!("{start}{rest}")).refusal("summary case");
        assert_contains(&refusal, &format!("error: case/{RECORDS}:"));
        assert_contains(&refusal, message);
    }
}

#[test]
fn files_that_are_something_else_say_what() {
    let cases: [(&[u8], &str); 6] = [
        (b"", "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00", "Git LFS pointer"),
        (b"<!DOCTYPE html>", "HTML"),
        (b"PK\x03\x04....", "zip archive"),
        (br#"{"dependencies": {}}"#, "JSON with the keys `dependencies`"),
        (&[0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF], "gzip data is damaged"),
    ];
    for (bytes, cause) in cases {
        assert_contains(Folder::new().write("input", bytes).refusal("summary case/input"), cause);
    }
    let folder = Folder::new();
    assert_contains(folder.refusal("summary case"), "enable_chip_swimlane");
    assert_contains(folder.refusal("case/nowhere"), "case/nowhere: No such file");
    assert_contains(folder.refusal("funtions case"), "functions");
    let reply: Value = serde_json::from_slice(&folder.run("summary case/nowhere --json").stdout).unwrap();
    assert_eq!(pick(&reply["findings"], &["code"]), json!(["unreadable-file"]));
}

#[test]
fn one_broken_file_does_not_hide_the_rest() {
    let folder = Folder::new();
    ["rank0/d0/", "rank1/d0/"].iter().for_each(|prefix| Sketch::standard().write(&folder, prefix));
    folder.write(&format!("rank1/d0/{RECORDS}"), "").write("rank0/d0/name_map.json", "{\"callable_id_to_name\": 5}");
    assert_eq!(items(&folder.ask("functions case")["runs"]).len(), 1);
    assert_eq!(folder.faults(), ["unreadable-file", "unreadable-file", "missing-names"]);
}

#[test]
fn impossible_scheduler_and_setup_times_stay_out_of_the_means() {
    let cases = [
        ("/aicpu_tasks/0", json!([0, 1, ticks(1e6), ticks(2e6)])),
        ("/aicore_tasks/0/5", json!(4_000_000_000u32)),
        ("/aicore_tasks/0/5", json!(-5)),
    ];
    for (place, value) in cases {
        let folder = planted(|records| *records.pointer_mut(place).unwrap() = value);
        assert_eq!(
            pick(&folder.ask("functions case")["runs"][0]["functions"], &["count", "mean_head_us", "mean_setup_us"])[0],
            json!([2, 0.5, 0.2])
        );
        assert_eq!(folder.faults(), ["invalid-records"], "{place}");
    }
}

#[test]
fn a_merged_trace_stands_in_for_records_that_cannot_be_read() {
    let folder = Folder::with("merged_swimlane.json", &Sketch::standard().merged_trace(&[]));
    assert_eq!(slices(folder.write(RECORDS, "{\"x\":")), 8);
    assert_eq!(folder.write("worker.pt.trace.json", "").faults(), ["unreadable-file", "unreadable-file"]);
}

#[cfg(unix)]
#[test]
fn an_archive_is_not_taken_for_its_first_file() {
    let folder = Folder::new();
    folder.copy("decode", "run");
    for (options, name) in [("-cf", "run.tar"), ("-czf", "run.tar.gz")] {
        let mut tar = std::process::Command::new("tar");
        assert!(tar.args([options, name, "run"]).current_dir(folder.path("")).status().unwrap().success());
        assert_contains(folder.refusal(&format!("summary case/{name}")), "it is a tar archive; unpack it first");
    }
}
