//! `capture` on scripts that need no compiler, and the reading of captures. `python/tests` has the compilers.

use crate::support::send_signal;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, binary, items, pick};
use crate::variations::OF_ANY_TEXT;

const PROCESS: &str = "process.tscap";

fn with_script(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("main.py", text);
    folder
}

/// The two streams are separate pipes, so their pieces can be recorded in any order.
fn log(folder: &Folder, stream: &str) -> String {
    let reply = folder.ask("passes out --logs");
    let pieces = items(&reply["logs"]).iter().filter(|it| it["stream"] == stream);
    pieces.map(|it| it["text"].as_str().unwrap()).collect()
}

#[test]
fn the_script_has_its_own_arguments_input_output_and_status() {
    let folder =
        with_script("import sys\nprint(sys.argv, __name__, input())\nprint('ä', file=sys.stderr)\nsys.exit(7)");
    let output =
        folder.command("capture -o out case/main.py --json --out x -h").write_stdin("typed\n").output().unwrap();
    assert_eq!(output.status.code(), Some(7));
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        "['case/main.py', '--json', '--out', 'x', '-h'] __main__ typed\n"
    );
    assert!(output.stderr.starts_with("ä\n".as_bytes()));
    assert_contains(log(&folder, "stdout"), "typed\n");
    let reply = folder.ask("passes out");
    assert_eq!(reply["status"], "failed");
    assert_contains(&reply["findings"][0]["message"], "It exited with 7. ä");
    assert_contains(folder.refusal("capture -o out case/main.py"), "holds a capture already");
}

#[test]
fn a_module_runs_in_another_folder_beside_the_users_own_startup() {
    let folder = with_script("import builtins, os\nprint(os.path.basename(os.getcwd()), builtins.marker)");
    folder.write("site/sitecustomize.py", "import builtins\nbuiltins.marker = 'kept'");
    let output = folder
        .command("capture --json -o out --cwd case -m main")
        .env("PYTHONPATH", folder.path("site"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8(output.stderr).unwrap(), "case kept\n");
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&reply["exit_status"], pick(&reply["findings"], &["code"])), (&json!(0), json!(["no-passes"])));
}

#[test]
fn what_cannot_start_leaves_nothing_behind() {
    let folder = with_script("");
    assert_contains(folder.refusal("capture -o out case/other.py"), "no such script");
    assert_contains(folder.refusal("capture -o out --python no-such-python case/main.py"), "--python");
    assert!(!folder.path("../out").exists());
}

#[test]
fn long_output_is_passed_on_whole_and_recorded_in_part() {
    let folder = with_script("print('é' * (5 << 20))");
    assert_eq!(folder.text("capture -o out case/main.py").len(), (10 << 20) + 1);
    assert_eq!(log(&folder, "stdout"), "é".repeat(4 << 20));
    assert!(folder.codes("passes out").contains(&"not-recorded".into()));
}

/// Returns once the script has printed a line, with that line.
fn started(folder: &Folder) -> (Child, String) {
    let mut command = Command::new(binary());
    command.args(["capture", "-o", "out", "case/main.py"]).current_dir(folder.path("..")).stdout(Stdio::piped());
    // As a job of its own, whether or not the tests have a terminal.
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let (mut child, mut line) = (command.stderr(Stdio::null()).spawn().unwrap(), String::new());
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (child, line.trim().into())
}

#[test]
fn an_interrupt_ends_every_process_and_a_kill_is_told_from_it() {
    let script = "import os, signal, time\nif os.fork() == 0:\n    signal.signal(signal.SIGINT, signal.SIG_IGN)\n    \
                  print(os.getpid(), flush=True)\ntime.sleep(100)";
    let folder = with_script(script);
    let (mut runner, stubborn) = started(&folder);
    assert_eq!(folder.ask("passes out")["status"], "running");
    send_signal("INT", runner.id());
    assert_eq!(runner.wait().unwrap().code(), Some(130));
    let state = std::fs::read_to_string(format!("/proc/{stubborn}/stat")).unwrap_or(") Z".into());
    assert_contains(state, ") Z");
    assert_eq!(folder.ask("passes out")["status"], "cancelled");
    assert_contains(log(&folder, "stderr"), "KeyboardInterrupt");

    let folder = with_script("import os, time\nprint(os.getpid(), flush=True)\ntime.sleep(100)");
    let (mut runner, script) = started(&folder);
    send_signal("KILL", script);
    assert_eq!(runner.wait().unwrap().code(), Some(137));
    assert_eq!(folder.ask("passes out")["status"], "interrupted");
}

#[test]
fn a_script_on_a_terminal_finds_one() {
    let folder =
        with_script("import sys\nprint('terminal', sys.stdin.isatty(), sys.stdout.isatty(), sys.stderr.isatty())");
    let mut command = Command::new("python3");
    command.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", binary(), "capture", "case/main.py"]);
    let output = command.current_dir(folder.path("..")).stdin(Stdio::piped()).output().unwrap();
    assert_contains(String::from_utf8_lossy(&output.stdout), "terminal True True True\r\n");
}

#[test]
fn a_capture_of_version_1_opens_whole() {
    let folder = Folder::recorded("capture-1");
    let reply = folder.ask("passes case");
    assert_eq!(
        pick(&reply["compilations"], &["name", "status", "passes", "launches"]),
        json!([["halve", "succeeded", 61, null], ["shift", "succeeded", 2, 2]])
    );
    assert_eq!((&reply["status"], &reply["findings"]), (&json!("succeeded"), &json!([])));
    assert_contains(folder.text("passes case --logs"), "finished");
    let at = json!({ "build": "case", "compilation": 0, "stage": 62 });
    assert_eq!(
        items(&folder.query(json!({ "kind": "source_map", "at": at, "side": "output" }))["chains"]).last().unwrap()[0]
            ["line"],
        13
    );

    let written = folder.ask("reproduce case --launch-id 1");
    let script = folder.read(&format!("../{}", written["repro_script"].as_str().unwrap()));
    assert_contains(&script, "def plus_one(");
    assert_contains(&script, r#""count": {"type": "int", "value": 4}"#);
    assert_eq!(items(&written["tensors"]).len(), 1);
    assert_contains(folder.refusal("reproduce case --launch-id 2"), "no launch 2 among 2 launches");
}

#[test]
fn a_capture_survives_saving_cutting_and_damage() {
    let folder = Folder::recorded("capture-1");
    let (text, clean) = (folder.read(PROCESS), folder.ask("kernels case --lines --launches")["kernels"].take());
    for (variation, vary) in OF_ANY_TEXT {
        assert_eq!(
            folder.write(PROCESS, vary(&text)).ask("kernels case --lines --launches")["kernels"],
            clean,
            "{variation}"
        );
    }
    let cut = text.find("tl.FlattenBuffer").unwrap();
    let cut = cut + text[cut..].find('\n').unwrap() + 9;
    let stages = folder.write(PROCESS, &text[..cut]).stages("");
    assert_eq!(
        pick(&json!([items(&stages).last()]), &["name", "status"]),
        json!([["tl.FlattenBuffer", "interrupted"]])
    );
    assert_eq!(folder.faults(), ["cut-off", "compile-unfinished"]);

    // Later texts that need the lost lines must go too, and not show other lines in their place.
    let shown = |stage: usize| folder.run(&format!("passes case --kernel halve --show {stage}")).stdout;
    folder.write(PROCESS, &text);
    let before = [0, 20, 61, 62].map(shown);
    let lost = text.lines().filter(|line| line.contains(r#""event":"text""#)).nth(4).unwrap();
    assert!(folder.write(PROCESS, text.replace(lost, &lost[..40])).faults().contains(&"invalid-records".into()));
    let after = [0, 20, 61, 62].map(shown);
    assert!(after.iter().zip(&before).all(|(now, then)| now == then || now.is_empty()) && after[3] == before[3]);

    folder.remove("run.tscap").write(PROCESS, text.replacen(r#""version":1"#, r#""version":3"#, 1));
    assert_contains(folder.refusal("passes case"), "version 3, which needs a newer tilescope");
}

#[test]
fn the_runners_file_stands_for_the_capture_when_it_is_compressed() {
    let folder = Folder::recorded("tilelang-softmax");
    let stages =
        |path: &str| crate::support::items(&folder.ask(&format!("passes {path}"))["compilations"][0]["stages"]).len();
    let whole = stages("case");
    folder.write("run.tscap.gz", crate::support::gzip(&std::fs::read(folder.path("run.tscap")).unwrap()));
    folder.remove("run.tscap");
    assert_eq!(stages("case/run.tscap.gz"), whole);
    for name in folder.files().iter().filter(|name| name.ends_with(".tscap")) {
        folder.remove(name);
    }
    assert_contains(folder.write("main.py", "").refusal("capture -o case case/main.py"), "holds a capture already");
}

#[test]
fn a_failure_is_told_by_its_exception_and_its_last_words_but_not_by_a_warning() {
    for (script, cause) in [
        (
            "import atexit, sys\natexit.register(print, 'Warning: leak', file=sys.stderr)\nraise KeyError(7)",
            "KeyError: 7",
        ),
        (
            "import sys\nerror = ValueError('tile')\nraise ExceptionGroup('all', [error]) if sys.version_info >= (3, 11) else error",
            "ValueError: tile",
        ),
        ("exit('ptxas warning: spills')", "ptxas warning: spills"),
        ("raise OSError(['Traceback (most recent call last): x'])", "OSError: ['Traceback"),
        ("raise OSError('ptxas warning: spills')", "OSError: ptxas warning: spills"),
        ("raise OSError('at 3:4:\\n  z\\nz is not defined')", "OSError: at 3:4: … z is not defined"),
        (
            "import traceback\ntry:\n    {}[7]\nexcept Exception:\n    traceback.print_exc()\nexit('no config')",
            "KeyError: 7 … no config",
        ),
    ] {
        let folder = with_script(script);
        folder.run("capture -o out case/main.py");
        let message = folder.ask("passes out")["findings"][0]["message"].to_string();
        assert_contains(&message, &format!("It exited with 1. {cause}"));
        assert!(!message.contains("leak"), "{message}");
    }
}

#[test]
fn a_capture_holds_its_builds_also_when_it_is_the_working_folder() {
    let folder = with_script("");
    folder.run("capture -o case/cap case/main.py");
    assert_contains(&folder.ask("summary case/cap")["findings"], "no-passes");
    folder.copy("compiled-1", "cap/build");
    let output = folder.command("summary . --json").current_dir(folder.path("cap")).output().unwrap();
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(!answer["findings"].to_string().contains("no-passes"), "{answer:#}");
}
