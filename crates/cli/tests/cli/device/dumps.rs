//! Argument dumps that are whole, damaged, or of another program.

use serde_json::{Value, json};

use super::wrong_task;
use crate::checking::reply;
use crate::support::{Folder, assert_contains, items, pick};

const MANIFEST: &str = "dfx_outputs/args_dump/args_dump.json";
const BYTES: &str = "dfx_outputs/args_dump/args.bin";

fn verdicts(folder: &Folder) -> (i32, Value) {
    let (status, answer) = reply(folder, "dump case");
    (status, pick(&answer["runs"][0]["tasks"], &["verdict"]))
}

fn output_of(dump: &mut Value, task: u64) -> &mut Value {
    let is_wanted =
        |record: &&mut Value| record["task_id"] == format!("{task:#018x}") && record["stage"] == "after_completion";
    dump["args"].as_array_mut().unwrap().iter_mut().find(is_wanted).unwrap()
}

#[test]
fn the_task_after_a_wrong_one_inherits_no_error() {
    let folder = wrong_task();
    assert_eq!(verdicts(&folder), (1, json!(["right", "right", "wrong", "right"])));
    let answer = reply(&folder, "dump case").1;
    let difference = &answer["runs"][0]["first_wrong"]["difference"];
    // The planted fault left out the last 224 elements.
    assert_eq!(pick(&difference["axes"], &["first", "last"]), json!([[28, 31], [0, 63]]));
    assert_eq!(pick(&answer["findings"], &["code"]), json!(["wrong-task"]));
    assert_eq!(answer["findings"][0]["location"]["line"], 22);
}

#[test]
fn a_record_that_cannot_be_trusted_makes_its_task_unchecked_and_fails_the_command() {
    for (key, value) in [("truncated", json!(true)), ("overwritten", json!(true)), ("bin_size", json!(64))] {
        let folder = wrong_task();
        folder.edit(MANIFEST, |dump| output_of(dump, 2)[key] = value);
        assert_eq!(verdicts(&folder), (1, json!(["right", "right", "unchecked", "right"])), "{key}");
    }
}

#[test]
fn a_cut_off_dump_gives_the_tasks_that_it_holds() {
    let folder = wrong_task();
    let bytes = std::fs::read(folder.path(BYTES)).unwrap();
    folder.write(BYTES, &bytes[..bytes.len() - 1]);
    assert_eq!(verdicts(&folder), (1, json!(["right", "right", "wrong", "unchecked"])));

    let folder = wrong_task();
    folder.rewrite(MANIFEST, |text| text.split_once("0x0000000000000002").unwrap().0.into());
    assert_eq!(verdicts(&folder), (1, json!(["right", "right", "unchecked", "unchecked"])));
}

#[test]
fn a_dump_of_another_program_is_refused() {
    let folder = Folder::recorded("wrong-task");
    folder.write("narrow.py", folder.read("kernel.py").replace("32, 16, 64", "32, 16, 32"));
    folder.write("renamed.py", folder.read("kernel.py").replace("\"weigh\"", "\"other\""));
    for (name, reason) in [("narrow", "[32, 32]"), ("renamed", "no such kernel")] {
        folder.text(&format!("compile case/{name}.py --out {name}"));
        assert_contains(folder.refusal(&format!("dump case --program {name}")), reason);
    }
}

#[test]
fn without_a_program_tensors_are_listed_and_saved() {
    let folder = Folder::recorded("wrong-task/dfx_outputs");
    let answer = folder.ask("dump case --task 0");
    assert_eq!(pick(&answer["findings"], &["code"]), json!(["unchecked-task"]));
    folder.text("dump case --task 0 --argument 0 --save case/scores.npy");
    let saved = std::fs::read(folder.path("scores.npy")).unwrap();
    let raw = &saved[saved.len() - 32 * 64 * 4..];
    assert_eq!(raw, &std::fs::read(folder.path("args_dump/args.bin")).unwrap()[..raw.len()]);
    let values = raw.as_chunks().0.iter().map(|bytes| f64::from(f32::from_le_bytes(*bytes)));
    let listed = &items(&answer["runs"][0]["tasks"][0]["arguments"])[0]["statistics"];
    assert_eq!(listed["max"], values.fold(f64::MIN, f64::max));
    assert_contains(folder.refusal("dump case --task 0 --argument 0 --save case/args_dump/args.bin"), "input");
    assert_contains(folder.refusal("dump case --task 9"), "no such task");
}

#[test]
fn a_difference_in_a_dump_from_a5_proves_nothing() {
    let folder = Folder::recorded("wrong-task");
    folder.text("compile case/kernel.py --platform a5 --out case");
    assert_eq!(verdicts(&folder).1[2], "wrong");
    // Only the records say that this dump is from a CPU.
    folder.remove("dfx_outputs/chip_swimlane_records.json");
    assert_eq!(verdicts(&folder), (1, json!(["right", "right", "unchecked", "right"])));
}

#[test]
fn a_build_whose_snapshots_are_cut_off_passes_nothing() {
    let folder = wrong_task();
    for name in folder.files().iter().filter(|name| name.starts_with("passes_dump/")) {
        folder.rewrite(name, |text| text[..text.len() / 2].into());
    }
    assert_ne!(reply(&folder, "dump case").0, 0);
}

#[test]
fn an_inout_whose_start_was_dropped_is_not_compared() {
    let folder = wrong_task();
    folder.edit(MANIFEST, |dump| {
        let records = dump["args"].as_array_mut().unwrap();
        records.retain(|record| record["stage"] == "after_completion");
        records.iter_mut().for_each(|record| record["role"] = json!("inout"));
    });
    let compared = &reply(&folder, "compare case case").1["dumps"][0];
    assert_eq!((&compared["compared"], compared["not_compared"].as_u64().unwrap() > 0), (&json!(0), true));
}

#[test]
fn a_tool_sees_the_bytes_that_were_put_beside_a_dump_since_its_last_call() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    let folder = wrong_task();
    let bytes = std::fs::read(folder.path(BYTES)).unwrap();
    folder.remove(BYTES);
    let mut command = Command::new(crate::support::binary());
    command.arg("mcp").arg(folder.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut finds_the_wrong_task = || {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "dump" } });
        writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();
        replies.next().unwrap().unwrap().contains("wrong-task")
    };
    assert!(!finds_the_wrong_task());
    folder.write(BYTES, bytes);
    assert!(finds_the_wrong_task());
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_change_in_the_last_of_some_4_bit_elements_is_compared() {
    let folder = Folder::new();
    let record = |stage: &str, offset: u32| {
        json!({ "task_id": "0x0", "func_id": [0], "arg_index": 0, "stage": stage, "role": "inout", "kind": "tensor",
            "dtype": "INT4", "shape": [8], "strides": [1], "start_offset": 0, "bin_offset": offset, "bin_size": 4 })
    };
    let records = [record("before_dispatch", 0), record("after_completion", 4)];
    for (side, last) in [("old", 0x10), ("new", 0x70)] {
        folder.put(
            &format!("{side}/{MANIFEST}"),
            &json!({ "dump_args_level": 2, "bin_file": "args.bin", "args": records }),
        );
        folder.write(&format!("{side}/{BYTES}"), [0, 0, 0, 0, 0, 0, 0, last]);
    }
    let says_equal = |line| folder.text(line).contains("The dumps agree");
    assert!(says_equal("compare case/old case/old") && !says_equal("compare case/old case/new"));
}

#[test]
fn a_picture_that_is_named_like_an_epoch_hides_no_dump() {
    let folder = wrong_task();
    for name in folder.files().iter().filter(|name| name.contains("swimlane") || name.ends_with("deps.json")) {
        folder.remove(name);
    }
    let alone = verdicts(&folder);
    assert_eq!(verdicts(folder.write("dfx_outputs/swimlane-before.png", "")), alone);
    assert_eq!(alone.0, 1);
}

#[test]
fn no_export_is_written_over_the_bytes_of_a_dump() {
    let folder = wrong_task();
    assert_contains(folder.refusal(&format!("export case --format dot --out case/{BYTES}")), "is one of the inputs");
}

#[test]
fn a_build_whose_snapshots_are_all_cut_off_fails_the_command() {
    let folder = wrong_task();
    folder.ask("compile case/kernel.py --out case");
    for name in folder.files().iter().filter(|name| name.starts_with("passes_dump")) {
        folder.rewrite(name, |text| text[..300].into());
    }
    let (status, answer) = reply(&folder, "dump case");
    assert_contains(&answer["findings"], "None of the build's snapshots is whole");
    assert_eq!(status, 1);
}
