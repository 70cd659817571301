//! What is left after Ctrl+C, SIGTERM, SIGHUP and SIGKILL.

use crate::support::{eventually, send_signal};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};

use super::{contents, mode_of, run_script, set_mode, shell, with_negate};
use crate::compiling::with_kernel;
use crate::support::Folder;

const SIGNALS: [(&str, i32); 3] = [("INT", 2), ("TERM", 15), ("HUP", 1)];

const LOOP: &str = "@pl.jit
def spin(x: F, trips: pl.Scalar[pl.INDEX], y: pl.Out[F]):
    CORE:
        total = pl.neg(x)
        for trip in pl.range(trips):
            total = pl.exp(pl.neg(total))
        y[:] = total
    return y
";
const RUN_LOOP: &str = "run k.py --engine compiled --out out --max-steps 1000000000000000 --scalar trips=";

/// A command under test. It is killed if the test fails.
struct Running(Child);

impl Running {
    /// The tests themselves may run with some signals ignored, so `env` sets them.
    fn start_with(folder: &Folder, env_options: &str, line: &str) -> Running {
        let mut command = shell(folder, &format!("exec env --default-signal {env_options} $TILESCOPE {line}"));
        Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    fn start(folder: &Folder, line: &str) -> Running {
        Running::start_with(folder, "", line)
    }

    fn read_line(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }

    fn send(&self, signal: &str) {
        send_signal(signal, self.0.id());
    }

    /// Standard input stays open, so that only the signal can end it.
    fn end(&mut self, signal: &str) -> ExitStatus {
        self.send(signal);
        wait_for("the end", || self.0.try_wait().unwrap())
    }

    /// The id of a child whose command line holds these words.
    fn wait_for_child(&mut self, words: &str) -> String {
        wait_for(words, || {
            assert_eq!(self.0.try_wait().unwrap(), None, "it ended before it started `{words}`");
            let mut pids =
                std::fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| entry.file_name().into_string());
            pids.find(|pid| {
                let command_line = std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
                status_field(pid, "PPid:") == Some(self.0.id().to_string()) && command_line.contains(words)
            })
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let mut found = None;
    eventually(|| {
        found = look();
        found.is_some()
    });
    let Some(found) = found else { panic!("waited in vain for {what}") };
    found
}

fn status_field(pid: &str, name: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

fn is_running(pid: &str) -> bool {
    status_field(pid, "State:").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

/// What is in `tmp/`, and partial outputs anywhere.
fn leftovers(folder: &Folder) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder.path("")).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let is_leftover = |path: &PathBuf| {
        path.parent() == Some(&folder.path("tmp")) || path.file_name().unwrap().to_string_lossy().contains("partial")
    };
    paths.filter(is_leftover).collect()
}

fn wait_for_leftover(folder: &Folder) -> PathBuf {
    wait_for("a temporary folder", || leftovers(folder).into_iter().next())
}

#[track_caller]
fn assert_nothing_is_left(folder: &Folder) {
    assert_eq!(leftovers(folder), Vec::<PathBuf>::new());
}

#[test]
fn a_compiled_kernel_ends_with_the_command() {
    let folder = with_kernel(LOOP);
    let start = || {
        let mut running = Running::start(&folder, &format!("{RUN_LOOP}100000000000"));
        let kernel = running.wait_for_child(".tilescope-partial-");
        wait_for("its threads", || status_field(&kernel, "Threads:").filter(|count| count != "1"));
        (running, kernel)
    };
    for (signal, number) in SIGNALS {
        let (mut running, kernel) = start();
        assert_eq!(running.end(signal).signal(), Some(number));
        assert!(!is_running(&kernel) && !folder.path("out").exists());
        assert_nothing_is_left(&folder);
    }

    let (mut running, kernel) = start();
    running.end("KILL");
    wait_for("the kernel's end", || (!is_running(&kernel)).then_some(()));
    run_script(&folder, &format!("$TILESCOPE {RUN_LOOP}3"));
    assert!(folder.path("out/y.npy").exists());
    assert_nothing_is_left(&folder);
}

#[test]
fn the_c_compiler_and_its_own_children_end_with_the_command() {
    let folder = with_negate();
    // This compiler answers questions, but its helper never finishes and does not listen.
    let compiler = "#!/bin/sh\ncase \"$*\" in *-dM*) exec cc \"$@\";; esac\n\
                    trap '' TERM; sleep 600 & echo $! >> \"$TMPDIR/../helpers\"; wait\n";
    set_mode(&folder.write("slow-cc", compiler).path("slow-cc"), 0o755);
    for (signal, number) in SIGNALS {
        folder.write("helpers", "");
        let mut running = Running::start_with(&folder, "CC=./slow-cc", "run k.py --engine compiled");
        wait_for("the compiler", || folder.read("helpers").ends_with('\n').then_some(()));
        assert_eq!(running.end(signal).signal(), Some(number));
        assert!(!folder.read("helpers").lines().any(is_running));
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn an_interrupted_compile_leaves_the_earlier_build() {
    let folder = with_negate();
    run_script(&folder, "$TILESCOPE compile k.py --out build");
    let earlier = contents(&folder.path("build"));
    // The command waits for this lock, with its new files written aside.
    let lock = std::fs::File::open(folder.path("build/.tilescope")).unwrap();
    lock.lock().unwrap();
    for (signal, number) in SIGNALS {
        let mut running = Running::start(&folder, "run k.py --out build");
        assert_eq!(mode_of(&wait_for_leftover(&folder)), 0o700);
        assert_eq!(running.end(signal).signal(), Some(number));
        assert!(contents(&folder.path("build")) == earlier);
    }
}

#[test]
fn an_interrupted_export_leaves_the_earlier_file() {
    let folder = Folder::new();
    tilescope_synth::write_chrome_trace(&folder.path("trace.json"), 30_000).unwrap();
    let interrupt = |signal: &str| {
        // The export may finish before the signal comes. It is then tried again.
        wait_for("an export that is cut short", || {
            folder.write("out.csv", "earlier");
            let mut running = Running::start(&folder, "export trace.json --out out.csv");
            let has_ended = wait_for("a partial file", || match running.0.try_wait().unwrap() {
                Some(_) => Some(true),
                None => leftovers(&folder).iter().any(|path| path.ends_with("partial")).then_some(false),
            });
            if !has_ended {
                running.end(signal);
            }
            (folder.read("out.csv") == "earlier").then_some(())
        })
    };
    interrupt("TERM");
    assert_nothing_is_left(&folder);

    interrupt("KILL");
    assert!(!leftovers(&folder).is_empty());
    run_script(&folder, "$TILESCOPE export trace.json --out out.csv");
    assert_eq!(folder.read("out.csv").lines().count(), 30_001);
    assert_nothing_is_left(&folder);
}

#[test]
fn commands_that_wait_remove_their_temporary_folders() {
    let folder = Folder::new();
    for line in ["cycles", "serve --stdio --demo", "demo --no-browser"] {
        for (signal, _) in SIGNALS {
            let mut running = Running::start(&folder, line);
            assert_eq!(mode_of(&wait_for_leftover(&folder)), 0o700);
            running.end(signal);
            assert_nothing_is_left(&folder);
        }
    }
}

/// Returns once the server has stored the file.
fn upload(url: &str) {
    let (address, token) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    let headers = format!("Host: {address}\r\nOrigin: http://{address}\r\nContent-Length: 2");
    write!(stream, "PUT /{token}upload?batch=1&path=a.json HTTP/1.1\r\n{headers}\r\n\r\n{{}}").unwrap();
    assert_eq!(BufReader::new(stream).lines().next().unwrap().unwrap(), "HTTP/1.1 200 OK");
}

#[test]
fn the_server_stops_in_good_order_and_removes_its_uploads() {
    let folder = Folder::new();
    folder.copy("decode", "run");
    for (signal, _) in SIGNALS {
        let mut server = Running::start(&folder, "open run --no-browser");
        upload(&server.read_line());
        assert_eq!(mode_of(&wait_for_leftover(&folder)), 0o700);
        assert_eq!(server.end(signal).code(), Some(0));
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn a_folder_that_is_in_use_or_is_not_ours_is_not_taken_for_abandoned() {
    let folder = Folder::new();
    folder.copy("decode", "run").write("tmp/tilescope-mine/notes.txt", "mine");
    let mut first = Running::start(&folder, "open run --no-browser");
    upload(&first.read_line());
    let before = contents(&folder.path("tmp"));
    run_script(&folder, "echo 'a took 5 cycles' | $TILESCOPE cycles");
    assert!(contents(&folder.path("tmp")) == before);

    first.end("KILL");
    run_script(&folder, "echo 'a took 5 cycles' | $TILESCOPE cycles");
    assert_eq!(leftovers(&folder), [folder.path("tmp/tilescope-mine")]);
}

#[test]
fn a_captured_script_ends_and_its_collectors_go() {
    let folder = Folder::new();
    folder.write("main.py", "import os, time\nprint(os.getpid(), flush=True)\ntime.sleep(600)");
    for (signal, number) in SIGNALS {
        let mut runner = Running::start(&folder, &format!("capture --supervised --out {signal} main.py"));
        let script = runner.read_line();
        assert_eq!(runner.end(signal).code(), Some(128 + number));
        assert!(!is_running(&script));
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn a_tensor_that_a_script_was_saving_when_it_ended_is_removed() {
    let folder = Folder::new();
    let whole = format!("{}.bin", "0".repeat(32));
    let script = format!(
        "import os\nos.mkdir('out/tensors')\nfor name in ['{whole}', '{whole}.0123abcd', 'mine.bin.bak']:\n    \
         open('out/tensors/' + name, 'w')\nos.kill(os.getpid(), 15)"
    );
    folder.write("main.py", script);
    let left = run_script(&folder, "$TILESCOPE capture --out out main.py || ls out/tensors");
    assert_eq!(left, format!("{whole}\nmine.bin.bak\n"));
}

#[test]
fn under_nohup_sighup_stays_ignored() {
    let folder = Folder::new();
    folder.copy("decode", "run");
    let mut server = Running::start_with(&folder, "--ignore-signal=HUP", "open run --no-browser");
    let url = server.read_line();
    upload(&url);
    let ignored = status_field(&server.0.id().to_string(), "SigIgn:").unwrap();
    assert_eq!(u64::from_str_radix(&ignored, 16).unwrap() & 1, 1);
    server.send("HUP");
    upload(&url);

    folder.write("main.py", "import signal\nprint(signal.getsignal(signal.SIGHUP) == signal.SIG_IGN)");
    assert_eq!(Running::start_with(&folder, "--ignore-signal=HUP", "capture main.py").read_line(), "True");
}
