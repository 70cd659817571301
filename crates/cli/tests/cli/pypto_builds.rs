use crate::support::reply_of;
use serde_json::{Value, json};

use crate::recorded::{AFTER_REUSE, names_where};
use crate::support::{Folder, assert_contains, gzip, items, pick, row};

fn changed(stage: &Value) -> bool {
    stage["changed"] == true
}

#[test]
fn a_build_is_one_compilation_that_ends_with_its_code() {
    let folder = Folder::recorded("feed-forward");
    let answer = folder.ask("passes case");
    assert_eq!(
        pick(&answer["compilations"], &["name", "status", "passes"]),
        json!([["feed_forward", "succeeded", 49]])
    );
    let stages = &answer["compilations"][0]["stages"];
    assert_eq!(
        names_where(stages, |it| it["kind"] == "codegen"),
        ["gated.pto", "down_proj.pto", "rms_norm.pto", "feed_forward.cpp"]
    );
    let keys = ["name", "index", "occurrence", "changed", "added", "removed"];
    assert_eq!(
        pick(&json!([stages[0], stages[4], stages[45]]), &keys),
        json!([
            ["frontend", 0, 1, null, null, null],
            ["ConvertToSSA", 4, 1, true, 22, 19],
            ["Simplify", 45, 2, true, 8, 20]
        ])
    );
    let profile: Value = folder.read("report/pipeline_profile.json").parse().unwrap();
    assert_eq!(
        stages[4]["duration_ms"],
        row(&profile["stages"], "passes")["children"][3]["seconds"].as_f64().unwrap() * 1e3
    );
    assert_eq!(
        answer["compilations"][0]["hints"][0]["source"],
        json!({ "file": "feed-forward/kernel.py", "line": 26 })
    );
    assert_eq!(folder.codes("passes case"), ["perf-hint"]);
}

#[test]
fn any_part_of_a_build_opens_the_rest() {
    let folder = Folder::recorded("feed-forward");
    for part in ["dfx_outputs", "dfx_outputs/deps.json", "passes_dump", "kernels", AFTER_REUSE] {
        let summary = folder.ask(&format!("summary case/{part}"));
        assert_eq!(
            (pick(&summary["runs"], &["name"]), pick(&summary["builds"], &["name"])),
            (json!(["case"]), json!(["case"])),
            "{part}"
        );
    }
    assert_eq!(folder.ask(&format!("memory case/{AFTER_REUSE}"))["plans"][0]["stage_name"], "MemoryReuse");
}

#[test]
fn snapshots_as_people_save_them_give_the_same_stages() {
    let keys = ["name", "index", "changed", "added", "removed", "status"];
    let clean = pick(&Folder::recorded("oversize").stages(""), &keys);
    type Variation = fn(&str, String) -> (String, Vec<u8>);
    let variations: [Variation; 5] = [
        |name, text| (name.replace("after_", ""), text.into()),
        |name, text| (format!("{name}.gz"), gzip(text.as_bytes())),
        |name, text| (name.into(), format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into()),
        |name, text| (name.into(), text.trim_end().into()),
        |name, text| (name.into(), (text + "INFO: compiled\n").into()),
    ];
    for (at, vary) in variations.into_iter().enumerate() {
        let folder = Folder::recorded("oversize");
        // Only every other file, so that each is compared with a clean one.
        for file in folder.path("passes_dump").read_dir().unwrap().flatten().step_by(2).collect::<Vec<_>>() {
            let name = format!("passes_dump/{}", file.file_name().to_str().unwrap());
            let (new_name, bytes) = vary(&name, folder.read(&name));
            folder.remove(&name).write(&new_name, bytes);
        }
        assert_eq!(pick(&folder.stages(""), &keys), clean, "variation {at}");
    }
}

#[test]
fn a_diff_is_against_the_input_or_any_stage() {
    let folder = Folder::recorded("rotation");
    let diff = folder.text("passes case --diff MemoryReuse --context 0");
    assert!(diff.starts_with("--- Input\n+++ 34 MemoryReuse\n@@ "), "{diff}");
    assert_eq!(diff.lines().filter(|line| line.starts_with('+') && line.contains("pl.tile.move(")).count(), 2);
    assert_eq!(folder.text("passes case --diff 34 --against 34_after_MemoryReuse.py"), "No difference.\n");
    assert_eq!(folder.text("passes case --show memoryreuse"), folder.read(AFTER_REUSE));
    assert_contains(folder.refusal("passes case --diff Simplify"), "could be 5 Simplify#1 or 45 Simplify#2");
    assert_contains(folder.refusal("passes case --show Nonsense"), "has no stage `Nonsense`");

    let rows = folder.ask("passes case --diff AllocateMemoryAddr")["text"]["rows"].take();
    let moved = items(&rows).iter().find(|row| row["change"] == "changed").unwrap();
    let marked = |side: usize, key: &str| {
        let [start, end] = [0, 1].map(|end| moved["marks"][side][0][end].as_u64().unwrap() as usize);
        moved[key].as_str().unwrap()[start..end].to_owned()
    };
    assert_eq!([marked(0, "old_text"), marked(1, "text")], ["0", "1024"]);
}

#[test]
fn a_function_is_followed_through_outlining_and_splitting() {
    let folder = Folder::recorded("feed-forward");
    let shown = |stage: &str, function: &str| folder.text(&format!("passes case --show {stage} --function {function}"));
    let at_first = shown("frontend", "gated_aiv");
    assert!(
        at_first.trim_start().starts_with("with pl.at(")
            && at_first.contains("\"gated\"")
            && !at_first.contains("down")
    );
    assert!(shown("frontend", "rms_norm").trim_start().starts_with("for block in pl.spmd("));
    let defined =
        |text: String| Vec::from_iter(text.split("def ").skip(1).map(|it| it.split('(').next().unwrap().to_owned()));
    assert_eq!(defined(shown("OutlineIncoreScopes", "gated_aiv")), ["gated"]);
    assert_eq!(defined(shown("ExpandMixedKernel", "gated_aiv")), ["gated_aiv"]);
    assert_eq!(defined(shown("ExpandMixedKernel", "gated")), ["gated_aic", "gated_aiv", "gated"]);
    assert!(
        Folder::recorded("rotation")
            .text("passes case --show 0 --function rotation_incore_0")
            .trim_start()
            .starts_with("with pl.at(")
    );

    let (own, all) = (folder.stages("--function down_proj"), folder.stages(""));
    assert_eq!(
        [&row(&own, "LowerAutoVectorSplit")["changed"], &row(&all, "LowerAutoVectorSplit")["changed"]],
        [false, true]
    );
    assert_contains(folder.refusal("passes case --function down"), "no function is called `down`; found down_proj,");
}

#[test]
fn a_text_and_a_line_lead_to_the_passes_that_made_and_removed_them() {
    let folder = Folder::recorded("feed-forward");
    let finds =
        |text: &str| pick(&folder.ask(&format!("passes case --find {text}"))["found"][0]["finds"], &["name", "event"]);
    assert_eq!(finds("aiv_shard("), json!([["LowerAutoVectorSplit", "introduced"], ["ExpandMixedKernel", "removed"]]));
    assert_eq!(finds("pl.tensor.exp"), json!([["frontend", "present"], ["ConvertTensorToTileOps", "removed"]]));
    assert_eq!(finds("nowhere"), json!([]));

    let history = |stage: usize, file: &str, text: &str| {
        let line =
            folder.read(&format!("passes_dump/{file}.py")).lines().position(|line| line.contains(text)).unwrap() + 1;
        let at = json!({ "build": "case", "compilation": 0, "stage": stage });
        pick(&folder.query(json!({ "kind": "history", "at": at, "side": "output", "line": line })), &["stage", "event"])
    };
    assert_eq!(history(35, "35_after_AllocateMemoryAddr", "tpush_to_aiv(")[0], json!([22, "introduced"]));
    let of_product = history(11, "11_after_ConvertTensorToTileOps", "matmul_acc(");
    assert_eq!(items(&of_product)[..4], *items(&json!([[0, "present"], [4, "changed"], [7, "changed"], [9, "moved"]])));
}

#[test]
fn statements_get_their_source_lines_from_the_generated_code() {
    let folder = Folder::recorded("feed-forward");
    let source = folder.read("kernel.py");
    for (stage, file) in
        [(0, "00_frontend"), (11, "11_after_ConvertTensorToTileOps"), (35, "35_after_AllocateMemoryAddr")]
    {
        let at = json!({ "build": "case", "compilation": 0, "stage": stage });
        let map = folder.query(json!({ "kind": "source_map", "at": at, "side": "output" }));
        for operation in ["row_sum(", "exp(", "row_expand_div("] {
            let line_in =
                |text: &str| text.lines().position(|line| line.contains(&format!(".{operation}"))).unwrap() + 1;
            let own = line_in(&folder.read(&format!("passes_dump/{file}.py")));
            let place =
                items(&map["lines"]).iter().find(|it| it[0] == own).unwrap_or_else(|| panic!("{operation} in {file}"));
            assert_eq!(
                map["chains"][place[1].as_u64().unwrap() as usize][0]["line"],
                line_in(&source),
                "{operation} in {file}"
            );
        }
    }
    let joined = &folder.ask("passes case --function gated")["function"][0];
    assert_eq!(
        pick(&joined["timings"], &["function", "count", "provenance"]),
        json!([["gated_aiv", 16, "synthetic"], ["gated_aic", 8, "synthetic"]])
    );
    assert!(
        items(&joined["hints"]).iter().all(|hint| (25..=28).contains(&hint["source"]["line"].as_u64().unwrap()))
            && joined["hints"] != json!([])
    );
}

#[test]
fn only_a_named_source_file_under_an_open_folder_is_served() {
    let folder = Folder::recorded("rotation");
    let elsewhere = Folder::new();
    elsewhere.write("rotation/kernel.py", "elsewhere\n");
    let recorded = elsewhere.path("rotation/kernel.py").display().to_string();
    folder.rewrite("kernels/aiv/rotation_incore_0.pto", |text| text.replace("rotation/kernel.py", &recorded));
    let ask = |options: &str, file: &str| {
        let query = json!({ "kind": "source", "kernel": { "build": "case", "compilation": 0 }, "file": file });
        let reply = reply_of(&mut folder.command(&format!("serve --stdio case{options}")), query);
        reply["answer"]["value"]["text"]["rows"][0]["text"]
            .as_str()
            .unwrap_or(reply["type"].as_str().unwrap())
            .to_owned()
    };
    assert_eq!(ask("", &recorded), "import pypto.language as pl");
    assert_eq!(ask("", "passes_dump/00_frontend.py"), "error");
    folder.remove("kernel.py");
    assert_eq!(ask("", &recorded), "unavailable");
    assert_eq!(ask(&format!(" --source-root {}", elsewhere.path("").display()), &recorded), "elsewhere");
}

#[test]
fn a_damaged_dump_opens_with_a_finding() {
    let damaged = |damage: &dyn Fn(&Folder)| {
        let folder = Folder::recorded("rotation");
        damage(folder.remove("report/perf_hints.log"));
        (folder.codes("passes case"), folder.stages(""))
    };
    assert_eq!(damaged(&|_| {}).0, [""; 0]);

    let (codes, stages) = damaged(&|it| _ = it.remove(AFTER_REUSE));
    assert_eq!(
        (codes, &row(&stages, "AllocateMemoryAddr")["changed"]),
        (vec!["missing-snapshot".to_owned()], &Value::Null)
    );

    let (codes, stages) =
        damaged(&|it| _ = it.write("passes_dump/34_after_MemoryReuse (copy).py", it.read(AFTER_REUSE)));
    assert_eq!(
        (codes, names_where(&stages, |it| it["index"] == 34)),
        (vec!["duplicate-snapshot".to_owned()], vec!["MemoryReuse"])
    );

    for length in [0, 900] {
        let (codes, stages) = damaged(&|it| _ = it.rewrite(AFTER_REUSE, |text| text[..length].into()));
        assert_eq!(
            (codes, &row(&stages, "MemoryReuse")["status"]),
            (vec!["cut-off".to_owned(), "compile-unfinished".into()], &json!("interrupted"))
        );
    }

    let last = "passes_dump/49_after_MaterializeValidShapeSymbols.py";
    let folder = Folder::recorded("rotation");
    folder.rewrite(last, |text| text.split_inclusive('\n').take(14).collect());
    assert_eq!(folder.codes("memory case"), ["memory-clobber", "cut-off", "compile-unfinished"]);

    let warning = "passes_dump/34_after_MemoryReuse.py:12:9: warning: Unused variable 'x' [UnusedVariableCheck]\n 12 | x: warning: no\n";
    let (codes, stages) = damaged(&|it| _ = it.write("passes_dump/34_after_MemoryReuse.log", warning));
    assert_eq!(codes, ["compiler-warning"]);
    assert_eq!(pick(&row(&stages, "MemoryReuse")["warnings"], &["line", "rule"]), json!([[12, "UnusedVariableCheck"]]));

    let report = "1 function(s) failed to compile:\n\n  rotation | no\n\n  [rotation]\nNo such operation.\n";
    let (codes, stages) = damaged(&|it| _ = it.write("next_levels/rotation/report/codegen_errors.txt", report));
    assert_eq!(
        (codes, &row(&stages, "codegen")["error"]["message"]),
        (vec!["compile-failed".to_owned()], &json!("No such operation."))
    );
}

#[test]
fn one_snapshot_under_any_name_has_a_map() {
    let folder = Folder::new();
    folder.copy(&format!("rotation/{}", crate::recorded::AFTER_ALLOCATION), "saved.py");
    let answer = folder.ask("memory case/saved.py");
    assert_eq!(
        (&answer["plans"][0]["is_projected"], &answer["memory"][0]["peak_bytes"]),
        (&json!(false), &json!(3072))
    );
    assert_eq!(folder.codes("memory case/saved.py"), ["memory-clobber", "assumed-platform"]);
}

#[test]
fn two_builds_differ_first_where_one_was_edited() {
    let folder = Folder::new();
    folder.copy("rotation", "old").copy("rotation", "new");
    let compared = || folder.ask("compare case/old case/new")["builds"][0]["compilations"][0].take();
    let edit = |from: usize, old: &str, new: &str| {
        for stage in items(&folder.stages("--build new")).iter().skip(from).filter(|it| it["kind"] != "codegen") {
            folder
                .rewrite(&stage["location"]["file"].as_str().unwrap()["case/".len()..], |text| text.replace(old, new));
        }
    };
    // Neither other numbers nor ruff's formatting are a difference.
    edit(0, "__ssa_v3", "__ssa_v7");
    edit(0, "\n@pl.program", "\n\n@pl.program");
    edit(0, "(x__tile, 3.0)", "(\n            x__tile,\n            3.0,\n        )");
    assert_eq!((&compared()["first_difference"], &compared()["memory"]), (&Value::Null, &json!([])));
    edit(35, "pl.const(2048, pl.INT64)", "pl.const(4096, pl.INT64)");
    assert_eq!(compared()["first_difference"]["name"], "AllocateMemoryAddr");
    assert_eq!(pick(&compared()["memory"], &["space", "peak_bytes"]), json!([["Vec", [3072, 5120]]]));
    assert_contains(folder.text("compare case/old case/new"), "They first differ at stage 35, AllocateMemoryAddr");
    assert_eq!(
        names_where(&folder.stages("--build new --ignore-numbering"), changed),
        names_where(&folder.stages("--build new"), changed)
    );
}

#[test]
fn files_left_from_an_earlier_compile_do_not_hide_a_failure() {
    let folder = Folder::recorded("rotation");
    let (began, dump) = (std::time::SystemTime::now(), folder.path("passes_dump"));
    let stamp = |seconds_ago: u64| {
        let mut files: Vec<_> = dump.read_dir().unwrap().flatten().map(|it| it.path()).collect();
        files.sort();
        let others = [
            "compiled_meta.json",
            "kernels/aiv/rotation_incore_0.pto",
            "orchestration/rotation.cpp",
            "report/perf_hints.log",
        ];
        for (at, file) in files.into_iter().chain(others.map(|name| folder.path(name))).enumerate() {
            let age = std::time::Duration::from_secs(if at < 35 { 0 } else { seconds_ago });
            std::fs::File::options().write(true).open(file).unwrap().set_modified(began - age).unwrap();
        }
    };
    stamp(0);
    assert_eq!(folder.codes("passes case"), ["perf-hint"]);
    folder.copy("oversize/passes_dump", "passes_dump");
    stamp(60);
    assert_eq!(folder.codes("passes case"), ["memory-overflow", "compile-failed", "leftover-files"]);
}

#[test]
fn a_name_that_ends_in_a_number_is_not_always_a_temporary_or_a_part() {
    let block = |hint: &str, body: &str| format!("        with pl.at(name_hint=\"{hint}\"):\n            {body}\n");
    let program = |callee: &str| {
        let blocks = [block("step", "first()"), block("step_kernel", "other()"), block("step", "second()")].concat();
        format!(
            "# pypto.program: p\nclass p:\n    def step_0(): pass\n    def p(self):\n{blocks}        self.{callee}()\n"
        )
    };
    let folder = Folder::new();
    folder.write("0_frontend.py", program("step_0").replace("def step_0", "def unused"));
    folder
        .write("1_A.py", program("step_0"))
        .write("2_B.py", program("step_1").replace("class p:", "class p:\n    def step_kernel(): pass"));
    assert_contains(folder.text("passes case --diff B --ignore-numbering"), "+        self.step_1()");
    assert_contains(folder.text("passes case --show 0 --function step_0"), "second()");
    assert_contains(folder.text("passes case --show 0 --function step_kernel"), "other()");
}

#[test]
fn json_lists_the_stages_that_the_flags_choose() {
    let folder = Folder::recorded("rotation");
    let all = folder.stages("");
    let unchanged = names_where(&all, |stage| stage["changed"] == false);
    assert!(!unchanged.is_empty());
    assert_eq!(names_where(&folder.stages("--unchanged"), |_| true), unchanged);
    assert_eq!(
        names_where(&folder.stages("--changed"), |_| true),
        names_where(&all, |stage| stage["changed"] != false)
    );
}
