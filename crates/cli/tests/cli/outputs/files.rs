//! The one file that `--out` names.

use std::os::unix::fs::{FileTypeExt, symlink};

use super::{assert_refused, mode_of, run_script, set_mode};
use crate::fixture::Sketch;
use crate::support::{Folder, assert_contains};

/// Each command that writes one file, up to the value of its `--out`.
const COMMANDS: [&str; 4] = [
    "export case/run --format csv --out",
    "export case/run --format perfetto --out",
    "export case/run --format dot --out",
    "instrument case/Network.c --out",
];

fn with_inputs() -> Folder {
    let folder = Folder::new();
    Sketch::standard().write(&folder, "run/");
    folder.copy("mlp-cycles/Network.c", "Network.c");
    folder
}

fn plain_output(folder: &Folder, command: &str) -> String {
    folder.text(&format!("{command} case/plain"));
    folder.read("plain")
}

#[test]
fn a_link_is_written_through_and_the_file_keeps_its_mode() {
    for command in COMMANDS {
        let folder = with_inputs();
        folder.write("real/earlier", "old");
        set_mode(&folder.path("real/earlier"), 0o640);
        for (link, target) in [("near", "real/earlier"), ("far", "near"), ("dangling", "real/new")] {
            symlink(target, folder.path(link)).unwrap();
        }
        folder.text(&format!("{command} case/far"));
        folder.text(&format!("{command} case/dangling"));

        let expected = plain_output(&folder, command);
        assert_eq!([folder.read("real/earlier"), folder.read("real/new")], [expected.as_str(); 2]);
        assert!(["near", "far", "dangling"].iter().all(|link| folder.path(link).is_symlink()));
        assert_eq!(mode_of(&folder.path("real/earlier")), 0o640);
        assert_eq!(folder.path("real").read_dir().unwrap().count(), 2);
    }
}

#[test]
fn a_new_file_follows_the_umask() {
    let folder = with_inputs();
    run_script(&folder, "umask 027; $TILESCOPE export run --out new/table.csv");
    assert_eq!([mode_of(&folder.path("new")), mode_of(&folder.path("new/table.csv"))], [0o750, 0o640]);
}

#[test]
fn a_fifo_gets_the_file_and_stays_a_fifo() {
    for command in COMMANDS {
        let folder = with_inputs();
        run_script(&folder, "mkfifo pipe");
        let pipe = folder.path("pipe");
        let reader = std::thread::spawn(move || std::fs::read_to_string(pipe).unwrap());
        let reply = folder.ask(&format!("{command} case/pipe"));

        assert!(folder.path("pipe").metadata().unwrap().file_type().is_fifo());
        let received = reader.join().unwrap();
        assert_eq!(received, plain_output(&folder, command));
        if command.starts_with("export") {
            assert_eq!(reply["files"][0]["bytes"], received.len());
        }
    }
}

/// The link leads where `/dev/stdout` does, so a fault here cannot harm the real one.
#[test]
fn standard_output_gets_the_file_and_nothing_else() {
    for command in COMMANDS {
        let folder = with_inputs();
        let expected = plain_output(&folder, command);
        symlink("/proc/self/fd/1", folder.path("stdout")).unwrap();
        let piped = folder.run(&format!("{command} case/stdout"));
        assert_eq!(String::from_utf8_lossy(&piped.stdout), expected);
        assert_contains(String::from_utf8_lossy(&piped.stderr), "Wrote");

        folder.write("log", "earlier\n");
        run_script(&folder, &format!("cd ..; $TILESCOPE {command} case/stdout >> case/log"));
        run_script(&folder, &format!("cd ..; $TILESCOPE {command} /proc/self/fd/3 3>> case/log"));
        assert_eq!(folder.read("log"), format!("earlier\n{expected}{expected}"));
    }
}

#[test]
fn a_reader_that_has_seen_enough_is_no_error() {
    let folder = Folder::new();
    tilescope_synth::write_chrome_trace(&folder.path("trace.json"), 5_000).unwrap();
    run_script(&folder, "($TILESCOPE export trace.json --format csv --out /proc/self/fd/1 && touch passed) | head -1");
    assert!(folder.path("passed").exists());
}

#[test]
fn an_input_is_not_replaced_under_another_name() {
    let folder = with_inputs();
    symlink("run/deps.json", folder.path("graph")).unwrap();
    symlink("Network.c", folder.path("source")).unwrap();
    assert_refused(&folder, "export case/run --format csv --out case/graph", "is one of the inputs");
    assert_refused(&folder, "instrument case/Network.c --out case/source", "is one of the inputs");
}

#[test]
fn a_read_only_file_and_a_folder_are_not_replaced() {
    let folder = with_inputs();
    folder.write("kept", "mine").write("folder/kept", "mine");
    set_mode(&folder.path("kept"), 0o444);
    for command in COMMANDS {
        assert_refused(&folder, &format!("{command} case/kept"), "is read-only");
        assert_refused(&folder, &format!("{command} case/folder"), "cannot write");
    }
}
