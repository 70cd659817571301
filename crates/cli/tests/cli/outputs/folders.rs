//! Folders that commands write into, and the user's files among theirs.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use super::{NEGATE, assert_refused, contents, mode_of, run_script, set_mode, with_negate};
use crate::checking::kernel;
use crate::fixture::Sketch;
use crate::running::floats;
use crate::support::{Folder, items};
use crate::triton::{events, traced};

const COMPILE: &str = "compile case/k.py --out case/build";
const RUN_COMPILED: &str = "run case/k.py --engine compiled --out case/build";
const RECORDS: &str = "build/dfx_outputs/chip_swimlane_records.json";

fn rename_function(folder: &Folder, name: &str) {
    folder.write("k.py", kernel(&NEGATE.replace("first", name)));
}

fn kernel_file(folder: &Folder) -> String {
    folder.files().into_iter().find(|file| file.starts_with("build/kernels") && file.ends_with(".c")).unwrap()
}

#[test]
fn a_second_compile_replaces_its_own_files_and_keeps_the_users() {
    let folder = with_negate();
    folder.text(COMPILE);
    let earlier = kernel_file(&folder);
    let users = ["build/kernels/mine.py", "build/report/notes.txt", RECORDS];
    for file in users {
        folder.write(file, "mine");
    }
    set_mode(&folder.path("build/debug/run.py"), 0o700);
    rename_function(&folder, "second");
    folder.text(COMPILE);

    assert!(users.iter().all(|file| folder.read(file) == "mine"));
    assert!(!folder.path(&earlier).exists() && kernel_file(&folder).contains("second"));
    assert_eq!(mode_of(&folder.path("build/debug/run.py")), 0o700);
    assert_refused(&folder, RUN_COMPILED, "chip_swimlane_records.json is not recorded as written by tilescope");
}

#[test]
fn a_file_that_the_user_changed_is_neither_replaced_nor_deleted() {
    let folder = with_negate();
    folder.text(RUN_COMPILED);
    for file in [kernel_file(&folder).as_str(), RECORDS, "build/compiled_meta.json"] {
        let original = folder.read(file);
        folder.write(file, original.replace('1', "2") + " ");
        for line in [COMPILE, RUN_COMPILED] {
            assert_refused(&folder, line, &format!("{file} has changed since tilescope wrote it"));
        }
        folder.write(file, original);
    }
    folder.text(COMPILE);
}

#[test]
fn a_build_without_a_record_opens_but_is_not_replaced() {
    let folder = with_negate();
    folder.copy("compiled-1", "build");
    assert_eq!(folder.ask("passes case/build")["status"], "succeeded");
    for line in [COMPILE, RUN_COMPILED] {
        assert_refused(&folder, line, "did not record its files");
    }
}

#[test]
fn a_record_of_version_1_is_honoured_even_after_a_kill() {
    let folder = with_negate();
    folder.copy("written-1", "build").text(COMPILE);
    assert!(!folder.path("build/kernels/earlier.c").exists());
    assert!(folder.read("build/compiled_meta.json").contains("params"));

    folder.edit("build/.tilescope/build.json", |record| record["version"] = json!(2));
    assert_refused(&folder, COMPILE, "needs a newer tilescope");
    folder.write("build/.tilescope/build.json", "{\"version\": 1, \"fil");
    assert_refused(&folder, COMPILE, "cannot be used");
}

#[test]
fn a_record_cannot_delete_outside_its_folder() {
    let folder = with_negate();
    folder.copy("written-1", "build").copy("written-1/kernels", "outside");
    let record = folder.read("build/.tilescope/build.json");

    folder.write("build/.tilescope/build.json", record.replace("kernels/earlier.c", "../outside/earlier.c"));
    assert_refused(&folder, COMPILE, "is outside the folder");

    symlink("../outside", folder.path("build/link")).unwrap();
    folder.write("build/.tilescope/build.json", record.replace("kernels/earlier.c", "link/earlier.c")).text(COMPILE);
    assert!(folder.path("outside/earlier.c").exists());
}

#[test]
fn several_compiles_into_one_folder_at_once_all_succeed() {
    let folder = with_negate();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| folder.text(COMPILE));
        }
    });
    folder.text(COMPILE);
    assert_eq!(folder.ask("passes case/build")["status"], "succeeded");
}

#[test]
fn a_run_replaces_only_its_own_arrays() {
    for engine in ["interpreter", "compiled"] {
        let folder = with_negate();
        let line = format!("run case/k.py --engine {engine} --out case/out");
        for file in ["out/inputs/x.npy", "out/y.npy"] {
            folder.write(file, floats("16, 64", [7.0; 1024]));
            assert_refused(&folder, &line, &format!("{file} is not recorded"));
            folder.remove(file);
        }
        let read = |file: &str| std::fs::read(folder.path(file)).unwrap();
        folder.text(&line);
        let first = read("out/inputs/x.npy");
        folder.text(&format!("{line} --seed 1"));
        let second = read("out/inputs/x.npy");
        assert_ne!(first, second);

        folder.text(&format!("{line} --inputs case/out/inputs"));
        assert_eq!(read("out/inputs/x.npy"), second);

        std::fs::create_dir(folder.path("next")).unwrap();
        symlink("../out/y.npy", folder.path("next/x.npy")).unwrap();
        assert_refused(&folder, &format!("{line} --inputs case/next"), "y.npy is one of the inputs");
    }
}

fn write_job(folder: &Folder, place: &str, duration: f64) {
    let mut run = Sketch::new(1);
    run.task(&[("step", 0, 1.0, 1.0 + duration)], &[]);
    run.write(folder, &format!("{place}/d0/"));
}

#[test]
fn a_second_job_does_not_replace_the_tables_of_the_first() {
    let folder = Folder::new();
    let export = |job: &str| format!("export case/{job} --format parquet --out case/tables");
    write_job(&folder, "monday/rank1", 10.0);
    write_job(&folder, "tuesday/rank0", 20.0);
    write_job(&folder, "tuesday/rank1", 20.0);
    folder.text(&export("monday"));
    let mondays = contents(&folder.path("tables"));

    // Rank 0 is free, and is not written either.
    assert_refused(&folder, &export("tuesday"), "holds the rows of another job");
    folder.text(&export("tuesday --label tuesday"));
    folder.text(&export("monday"));
    // The next job may also be written to the path of the last.
    write_job(&folder, "monday/rank1", 30_000.0);
    assert_refused(&folder, &export("monday"), "holds the rows of another job");

    let now = contents(&folder.path("tables"));
    assert!(mondays.iter().all(|(path, bytes)| now[path] == *bytes));
}

#[test]
fn a_job_replaces_its_own_tables() {
    let folder = Folder::new();
    let slices = |options: &str| {
        let reply = folder.ask(&format!("export case/job --format parquet --out case/tables{options}"));
        std::fs::read(folder.path("..").join(reply["files"][0]["path"].as_str().unwrap())).unwrap()
    };
    write_job(&folder, "job/rank0", 10.0);
    let named = slices("");
    folder.rewrite("job/rank0/d0/name_map.json", |names| names.replace("step", "stage"));
    assert_ne!(slices(""), named);

    let first_try = slices(" --label nightly");
    write_job(&folder, "job/rank0", 20.0);
    assert_ne!(slices(" --label nightly"), first_try);

    write_job(&folder, "other/rank0", 30.0);
    assert_refused(&folder, "export case/other --format parquet --out case/tables --label nightly", "another job");
}

#[test]
fn parse_overwrites_only_its_own_result() {
    let folder = traced(&events("sm90"));
    let reply = folder.ask("parse case -o out");
    let trace = format!("../{}", reply["files"][0]["path"].as_str().unwrap());
    folder.write("../out/notes.txt", "mine").text("parse case -o out --overwrite --kernel-allowlist mix");
    assert_eq!(folder.read("../out/notes.txt"), "mine");
    assert_eq!(items(&folder.ask("info out")["kernels"]).len(), 1);

    folder.write(&trace, "mine");
    assert_refused(&folder, "parse case -o out --overwrite", "has changed");
}

#[test]
fn a_reproducer_keeps_a_tensor_that_the_user_edited() {
    let folder = Folder::recorded("capture-1");
    let line = "reproduce case --launch-id 1";
    let tensor = format!("../{}", folder.ask(line)["tensors"][0].as_str().unwrap());
    folder.text(line);
    folder.write(&tensor, "edited");
    assert_refused(&folder, line, "has changed");
}

#[test]
fn a_script_that_cannot_start_leaves_the_users_folder() {
    let folder = Folder::new();
    folder.write("main.py", "");
    run_script(&folder, "mkdir mine");
    assert_refused(&folder, "capture -o case/mine --python no-such-python case/main.py", "--python");
}

/// The oracle is a list of what the user wrote last, and where.
#[test]
fn no_order_of_commands_and_edits_loses_what_the_user_wrote() {
    let (mut successes, mut refusals) = (0, 0);
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let folder = with_negate();
        let mut users_files: BTreeMap<PathBuf, String> = BTreeMap::new();
        for step in 0..25 {
            let before = contents(&folder.path(""));
            let line = match random.u8(0..6) {
                0 => {
                    let mut paths = folder.files();
                    paths.retain(|path| path.starts_with("build/") && !path.contains(".tilescope"));
                    paths.extend(["build/kernels/mine.c", "build/inputs/x.npy", RECORDS].map(String::from));
                    let path = random.choice(paths).unwrap();
                    folder.write(&path, format!("step {step}"));
                    users_files.insert(path.into(), format!("step {step}"));
                    continue;
                }
                1 => {
                    if let Some((path, _)) = users_files.pop_first() {
                        folder.remove(path.to_str().unwrap());
                    }
                    continue;
                }
                2 => {
                    rename_function(&folder, &format!("step{step}"));
                    continue;
                }
                3 => format!("run case/k.py --out case/build --seed {step}"),
                _ => COMPILE.into(),
            };
            if folder.run(&line).status.success() {
                successes += 1;
            } else {
                refusals += 1;
                assert!(!users_files.is_empty(), "seed {seed}: `{line}` was refused for no file of the user's");
                assert!(contents(&folder.path("")) == before, "seed {seed}: `{line}` was refused, but wrote");
            }
            for (path, text) in &users_files {
                assert_eq!(folder.read(path.to_str().unwrap()), *text, "seed {seed}, step {step}");
            }
        }
    }
    assert!(successes > 10 && refusals > 3, "{successes} successes and {refusals} refusals");
}
