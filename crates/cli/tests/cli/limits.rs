//! Input that is too large, too deep or still changing, and output with no room. All of it runs under caps.

use std::io::Write;
use std::process::Output;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::fixture::Sketch;
use crate::samples;
use crate::support::{Folder, assert_contains, gzip, items, pick};

const CAPS: [&str; 2] = ["-v 400000", "-t 120"];
const MIB: usize = 1 << 20;
const EVENT: &str = r#"{"ph": "X", "name": "a", "ts": 0, "dur": 1}"#;

fn all_text(output: Output) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        matches!(output.status.code(), Some(0..=2)) && !text.contains("panicked"),
        "{}: {text:.500}",
        output.status
    );
    text
}

impl Folder {
    /// What a command prints, whether it answers or refuses.
    fn within_caps(&self, line: &str) -> String {
        all_text(self.capped(&CAPS, line).output().unwrap())
    }
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

/// A few kilobytes that unpack to `start`, and then to so many MiB of `filling`.
fn bomb(start: &str, filling: &str, mebibytes: usize) -> Vec<u8> {
    [packed(start.as_bytes()), packed(filling.repeat(MIB / filling.len()).as_bytes()).repeat(mebibytes)].concat()
}

#[test]
fn each_limit_refuses_by_name() {
    let folder = Sketch::standard().folder();
    for flag in
        ["--max-file-size=100", "--max-unpacked-size=100", "--max-record-size=20", "--max-nesting=2", "--max-files=2"]
    {
        assert_contains(folder.refusal(&format!("summary case {flag}")), flag.split('=').next().unwrap());
    }
    let lifted = "--max-file-size=1000T --max-unpacked-size=1000T --max-record-size=1000T";
    assert_eq!(folder.ask(&format!("summary case {lifted}")), folder.ask("summary case"));
}

#[test]
fn every_reader_stops_unpacking_at_the_limit() {
    for sample in samples::all().into_iter().filter(|it| !it.is_c()) {
        for (name, text) in sample.texts() {
            sample.folder.write(&name, bomb(&text, &format!("{:1023}\n", ""), 4096));
        }
        let printed = sample.folder.within_caps(&format!("{} --max-unpacked-size 1M", sample.commands[0]));
        assert!(printed.contains("--max-unpacked-size"), "{}: {printed}", sample.title);
    }
}

#[test]
fn a_small_file_gets_only_a_share_of_the_limit() {
    let folder = Folder::new();
    folder.write("trace.json", bomb(&format!(r#"{{"traceEvents": [{EVENT}]}}"#), " ", 1100));
    assert_contains(folder.within_caps("functions case"), "for so small a file (--max-unpacked-size)");
    assert_eq!(folder.ask("functions case --max-unpacked-size 64G")["runs"][0]["slices"], 1);
}

#[test]
fn a_layer_that_yields_nothing_counts_too() {
    let folder = Folder::new();
    folder.write("trace.json", packed(&gzip(b"").repeat(50_000)).repeat(4000));
    assert_contains(folder.within_caps("functions case/trace.json --max-unpacked-size 1M"), "--max-unpacked-size");
}

#[test]
fn so_do_the_lines_that_a_capture_repeats_by_number() {
    let (folder, repeats) = (Folder::recorded("capture-1"), vec![[0, 1000]; 100]);
    let texts = (1..2000).map(|id| json!({ "event": "text", "id": id, "first": 1000, "lines": repeats }));
    let lines = json!({ "event": "text", "id": 0, "first": 0, "lines": vec!["a"; 1000] });
    folder
        .rewrite("run.tscap", |text| text + &crate::triton::ndjson(&Vec::from_iter([lines].into_iter().chain(texts))));
    assert_contains(folder.within_caps("kernels case --max-unpacked-size 4M"), "--max-unpacked-size");
}

#[test]
fn white_space_and_empty_lines_cannot_fill_the_memory() {
    let cases = [
        ("trace.json", bomb(&format!("[{EVENT},"), " ", 900), "white space runs on"),
        ("00_frontend.py", bomb("# pypto.program: a\n", "\n", 7), "lines (--max-record-size)"),
        ("opt.log", bomb("*** IR Dump After A on f ***\ndefine void @f() {\n", " \n", 900), "one dump is past"),
    ];
    for (name, bytes, cause) in cases {
        assert_contains(Folder::new().write(name, bytes).within_caps("summary case --max-record-size 8M"), cause);
    }
}

#[test]
fn lines_that_are_skipped_are_only_counted() {
    let (trace, capture) = (crate::triton::traced(&crate::triton::events("sm90")[..2]), Folder::recorded("capture-1"));
    for (folder, name) in [(trace, crate::triton::TRACE), (capture, "run.tscap")] {
        folder.write(name, bomb(&folder.read(name), "x\n", 34));
        assert_contains(folder.within_caps("kernels case"), "17,825,792 lines of other text ignored");
    }
}

#[test]
fn memory_follows_the_file_and_not_the_numbers_or_keys_in_it() {
    let task =
        |id: u32| json!({ "task_id": id, "kernel_ids": [0, -1, -1], "args": [{ "idx": 65535, "type": "INOUT" }] });
    let graph = Folder::with("deps.json", &json!({ "tasks": Vec::from_iter((0..10_000).map(task)), "edges": [] }));
    assert_contains(graph.within_caps("deps case"), "10,000 tasks");

    let launch = |at: u32| json!({ "event_type": "launch", "name": "k", "extracted_args": { format!("key{at}"): at } });
    let trace = crate::triton::traced(&Vec::from_iter((0..10_000).map(launch)));
    assert_contains(trace.within_caps("kernels case --json"), "extracted_args.key9999");
}

#[test]
fn nesting_is_refused_before_the_stack_runs_out() {
    for (open, flag) in [("[", ""), (r#"{"a":"#, " --max-nesting 500")] {
        for start in [r#"[{"ph": "X", "ts": 0, "args": "#, r#"{"traceEvents": [], "other": "#] {
            let folder = Folder::new();
            folder.write("deep.json", start.to_owned() + &open.repeat(1_000_000));
            assert_contains(folder.within_caps(&format!("summary case/deep.json{flag}")), "--max-nesting");
        }
    }
}

#[test]
fn loops_pipes_and_devices_are_passed_over_and_broken_links_are_named() {
    let folder = Sketch::standard().folder();
    for (name, target) in [("again", "."), ("itself", "itself"), ("gone", "nowhere"), ("zeros.json", "/dev/zero")] {
        std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    }
    assert!(std::process::Command::new("mkfifo").arg(folder.path("pmu.csv")).status().unwrap().success());
    let reply: serde_json::Value = folder.within_caps("functions case --json").parse().unwrap();
    let broken_links = Vec::from_iter(items(&reply["findings"]).iter().map(|finding| &finding["location"]["file"]));
    assert_eq!((items(&reply["runs"]).len(), json!(broken_links)), (1, json!(["case/gone", "case/itself"])));
    for name in ["zeros.json", "pmu.csv"] {
        assert_contains(folder.within_caps(&format!("summary case/{name}")), "not a regular file");
    }
}

#[test]
fn links_that_fan_out_meet_the_limit_on_files() {
    let folder = Folder::new();
    for (level, link) in (0..30).flat_map(|level| [(level, "a"), (level, "b")]) {
        std::fs::create_dir_all(folder.path(&level.to_string())).unwrap();
        std::os::unix::fs::symlink(format!("../{}", level + 1), folder.path(&format!("{level}/{link}"))).unwrap();
    }
    assert_contains(folder.within_caps("summary case --max-files 5000"), "--max-files");
}

#[test]
fn with_no_room_an_output_is_an_error_and_leaves_nothing() {
    for sample in samples::all() {
        let extra = (sample.title == "kernel").then_some("run case/kernel.py --out out");
        for line in sample.commands.iter().copied().chain(extra).filter(|line| line.contains(" out")) {
            let output = sample.folder.capped(&["-f 0"], line).output().unwrap();
            assert_eq!(output.status.code(), Some(2), "{line}");
            assert_contains(all_text(output), "cannot write");
            let left = walkdir::WalkDir::new(sample.folder.path("../out")).into_iter().flatten();
            assert_eq!(left.filter(|it| it.file_type().is_file()).count(), 0, "{line}");
        }
    }
    assert_contains(all_text(Folder::new().capped(&["-f 0"], "demo --no-browser").output().unwrap()), "cannot write");
}

#[test]
fn with_no_room_an_earlier_output_stays_whole() {
    let folder = Folder::recorded("mlp-cycles");
    folder.write("out.c", "earlier");
    let output = folder.capped(&["-f 1"], "instrument case/Network.c --out case/out.c").output().unwrap();
    assert_eq!((output.status.code(), &folder.read("out.c")[..]), (Some(2), "earlier"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_an_error() {
    let (folder, full) = (Sketch::standard().folder(), std::fs::File::create("/dev/full").unwrap());
    let output = std::process::Command::new(crate::support::binary())
        .arg("summary")
        .arg(folder.path(""))
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_contains(all_text(output), "cannot write to standard output: No space left");
}

#[test]
fn a_file_that_is_being_written_is_reported() {
    let (trace, log) = (Folder::new(), Folder::new());
    tilescope_synth::write_chrome_trace(&trace.path("input"), 20_000).unwrap();
    log.copy("llvm/after.log", "input").rewrite("input", |text| text.repeat(100));
    for folder in [trace, log] {
        assert_eq!(folder.finding("changed-while-read"), None);
        let (mut file, is_done) =
            (std::fs::File::options().append(true).open(folder.path("input")).unwrap(), AtomicBool::new(false));
        let is_reported = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    file.write_all(b"\n").unwrap();
                    std::thread::sleep(std::time::Duration::from_micros(200));
                }
            });
            // The writer may get no turn during one reading.
            let codes = || {
                serde_json::from_slice(&folder.run("summary case --json").stdout)
                    .map(|it: serde_json::Value| pick(&it["findings"], &["code"]))
            };
            let is_reported =
                (0..50).any(|_| codes().is_ok_and(|it| items(&it).contains(&json!("changed-while-read"))));
            is_done.store(true, Ordering::Relaxed);
            is_reported
        });
        assert!(is_reported);
    }
}
