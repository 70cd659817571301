//! Triton's traces and caches: kernels, source lines, launches, tuning and comparison.

use crate::support::gunzipped;
use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, gzip, items, pick};
use crate::variations::OF_ANY_TEXT;

pub const TRACE: &str = "dedicated_log_triton_trace_user_rank_none_pid_7_host_a_.ndjson";

/// The example's events for `sm90` or `gfx942`.
pub fn events(target: &str) -> Vec<Value> {
    let folder = crate::support::repository().join(format!("examples/triton-mlp/triton-{target}"));
    let text = gunzipped(folder.read_dir().unwrap().next().unwrap().unwrap().path());
    text.lines().map(|line| line.parse().unwrap()).collect()
}

pub fn ndjson(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

pub fn traced(events: &[Value]) -> Folder {
    let folder = Folder::new();
    folder.write(TRACE, ndjson(events));
    folder
}

fn launches(folder: &Folder) -> Value {
    pick(&folder.ask("kernels case")["kernels"], &["launches"])
}

#[test]
fn kernels_have_their_variants_resources_and_tuning() {
    let reply = traced(&events("gfx942")).ask("kernels case");
    assert_eq!(
        pick(&reply["kernels"], &["name", "variant", "launches", "registers"]),
        json!([
            ["project", "ROWS=32, num_warps=2", 1, 42],
            ["project", "ROWS=64, num_warps=4", 3, 42],
            ["mix", "BLOCK=128", 3, 16],
            ["mix", "BLOCK=256", 1, 15],
            ["mix", "BLOCK=512", 1, 29],
            ["mix", "BLOCK=1024", 1, 48]
        ])
    );
    assert_eq!(reply["provenance"], "synthetic");
    let configs = pick(&reply["tunings"][0]["configs"], &["compilation", "median_ms", "is_winner"]);
    assert_eq!(configs, json!([[1, 0.52, true], [0, 0.84, false]]));
}

#[test]
fn a_tuning_without_its_event_is_told_from_its_launches() {
    let mut events = events("sm90");
    events.retain(|event| event["event_type"] != "autotune");
    // Old parsed files are not in the order of time.
    events[..6].rotate_left(2);
    let configs = &traced(&events).ask("kernels case")["tunings"][0]["configs"];
    assert_eq!(pick(configs, &["compilation", "median_ms", "is_winner"]), json!([[0, null, true], [1, null, false]]));
}

#[test]
fn many_compilations_name_their_cause_and_spills_are_found() {
    let mut events = events("gfx942");
    let finding = traced(&events).finding("many-compilations").unwrap();
    assert_contains(&finding["message"], "`BLOCK` takes the values 128, 256, 512 and 1024");
    events.truncate(events.len() - 2);
    let folder = traced(&events);
    assert_eq!(folder.faults(), [""; 0]);
    folder.rewrite(TRACE, |text| text.replace(".vgpr_spill_count: 0", ".vgpr_spill_count: 9"));
    // Without a stack, those went to other registers.
    assert_eq!(folder.faults(), [""; 0]);
    folder.rewrite(TRACE, |text| text.replace("ScratchSize: 0", "ScratchSize: 36"));
    assert_eq!(folder.faults(), ["register-spills"; 2]);
}

#[test]
fn code_that_was_inlined_twice_goes_to_each_of_its_calls() {
    let folder = traced(&events("sm90"));
    let kernel = &folder.ask("kernels case --kernel 3 --lines")["kernels"][0];
    for (stage, operation) in
        [("ttir", "arith.divf"), ("ttgir", "arith.divf"), ("llir", "@llvm.nvvm.div"), ("ptx", "div.full")]
    {
        let text = folder.ask(&format!("passes case --kernel 3 --show {stage}"))["text"]["rows"].take();
        let rows = items(&text)
            .iter()
            .filter(|row| row["text"].as_str().is_some_and(|it| it.contains(operation) && it.starts_with([' ', '\t'])));
        let line = |table: &str, row: &Value| kernel[table][stage][row["after"].to_string()][1].as_u64();
        let mut places = Vec::from_iter(rows.map(|row| (line("line_map", row), line("inlined_at", row))));
        places.sort();
        assert_eq!(places, [(Some(8), Some(33)), (Some(8), Some(34))], "{stage}");
    }
}

#[test]
fn a_cache_lists_failed_builds_maps_every_function_and_takes_a_logs_passes() {
    let folder = Folder::recorded("triton");
    let reply = folder.ask("kernels case/cache --lines");
    assert_eq!(pick(&reply["kernels"], &["name", "status"]), json!([["broken", "failed"], ["outer", "succeeded"]]));
    assert!(reply["kernels"][0]["hash"].as_str().unwrap().starts_with("3ec1c560"));
    let lines =
        Vec::from_iter(reply["kernels"][1]["line_map"]["ptx"].as_object().unwrap().values().map(|it| it[1].clone()));
    assert!(lines.contains(&json!(11)) && lines.contains(&json!(17)), "{lines:?}");

    let stages = pick(&folder.stages("--build cache --kernel outer"), &["name"]);
    let at = |name: &str| items(&stages).iter().position(|it| it == name).unwrap();
    assert!(["ttir", "InlinerPass", "ttgir", "TritonGPUCoalesce", "llir", "ptx"].map(at).is_sorted());
}

#[test]
fn launches_are_filtered_and_their_differences_listed() {
    let folder = traced(&events("sm90"));
    let positions = |conditions: &str| {
        pick(
            &folder.ask(&format!("kernels case --kernel 3 --launches {conditions}"))["kernels"][0]["launch_table"]["rows"],
            &["position"],
        )
    };
    assert_eq!(positions("count>96"), json!([1, 2]));
    assert_eq!(positions("a.shape[0]=112,num_warps=4,a.dtype=torch.float32"), json!([1]));
    assert_eq!(positions("a.shape=[96]"), json!([0]));
    assert_contains(folder.refusal("kernels case --launches count"), "`count` is not a condition");

    let details = &folder.ask("kernels case --kernel 3")["kernels"][0]["details"];
    let field = |path: &str| items(&details["launch_fields"]).iter().find(|it| it["path"] == path).unwrap();
    assert_eq!(field("extracted_args.count.value")["range"], json!([96.0, 128.0]));
    assert_eq!(field("extracted_args.a.dtype")["values"], json!([["torch.float32", 3]]));
}

#[test]
fn a_matmul_counts_its_trips_and_shows_its_pipeline() {
    let kernel = &traced(&events("gfx942")).ask("kernels case --kernel 2 --launches")["kernels"][0];
    let launch = &kernel["launch_table"]["rows"][0];
    assert_eq!(launch["flops"], f64::from(2 * 128 * 64 * 32));
    assert_eq!(launch["bytes"], f64::from(2 * (128 * 64 + 2 * 64 * 32 + 128 * 32)));
    assert_contains(&kernel["details"]["loop_schedules"][0]["prologue"][0], "left = tl.load(");
    assert_contains(&kernel["details"]["loop_schedules"][0]["epilogue"][0], "total += tl.dot(");
    assert_eq!(kernel["details"]["buffer_operations"]["status"], "all_buffer");
}

#[test]
fn a_trace_reads_the_same_however_it_was_saved() {
    let (text, folder) = (ndjson(&events("sm90")[..4]), Folder::new());
    let kernels = |bytes: Vec<u8>| folder.write("副本 (2).txt", bytes).ask("kernels case --lines")["kernels"].take();
    let clean = kernels(text.clone().into());
    for (variation, vary) in OF_ANY_TEXT {
        assert_eq!(kernels(vary(&text)), clean, "{variation}");
    }
    assert_eq!(kernels(text.lines().flat_map(|line| gzip(format!("{line}\n").as_bytes())).collect()), clean);
    assert_eq!(kernels(format!("[INFO] begin\n{}", text.replace("\n{", "\nstep {1}\n12:00 {")).into()), clean);
}

#[test]
fn damage_loses_only_what_it_touches() {
    let events = events("sm90");
    let (text, folder) = (ndjson(&events), traced(&events));
    folder.write(TRACE, &text[..text.len() - 50]);
    assert_eq!((launches(&folder), &folder.faults()[0][..]), (json!([1, 3, 3, 1, 1, 0]), "cut-off"));
    let members = Vec::from_iter(text.lines().flat_map(|line| gzip(format!("{line}\n").as_bytes())));
    folder.write(TRACE, &members[..members.len() - 50]);
    assert_eq!((launches(&folder), &folder.faults()[0][..]), (json!([1, 3, 3, 1, 1, 0]), "cut-off"));

    let mut lines = Vec::from_iter(text.lines());
    lines[1] = &lines[1][..90];
    let finding = folder.write(TRACE, lines.join("\n")).finding("invalid-records").unwrap();
    assert_eq!((launches(&folder), &finding["location"]["line"]), (json!([0, 3, 3, 1, 1, 1]), &json!(2)));
    assert_contains(folder.write(TRACE, &text[..900]).refusal("kernels case"), "cut off");
}

#[test]
fn a_damaged_member_loses_only_its_event() {
    let (events, folder) = (events("sm90"), Folder::new());
    for compress in [gzip, |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap()] {
        let mut members = Vec::from_iter(events.iter().map(|event| compress(format!("{event}\n").as_bytes())));
        members[1][4..40].fill(0xFF);
        folder.write(TRACE, members.concat());
        assert_eq!((launches(&folder), &folder.faults()[0][..]), (json!([0, 3, 3, 1, 1, 1]), "invalid-records"));
    }
}

#[test]
fn an_early_return_saves_its_programs_work() {
    let ttir = "  tt.func public @k(%n: i32) {\n    %id = tt.get_program_id x : i32\n    %over = arith.cmpi sge, %id, %n : i32\n    \
                cf.cond_br %over, ^bb1, ^bb2\n  ^bb1:  // pred: ^bb0\n    tt.return\n  ^bb2:  // pred: ^bb0\n    \
                %x = tt.load %p : tensor<4x!tt.ptr<f32>>\n    tt.return\n  }\n";
    // Three programs each load four floats, or four pointers.
    for (ttir, bytes) in [(ttir.to_owned(), 48.0), (ttir.replace("f32", "!tt.ptr<f32>"), 96.0)] {
        let metadata = json!({ "name": "k", "hash": "1" });
        let files = json!({ "k.ttir": ttir, "k.ptx": "<too large>" });
        let given = json!({ "n": { "value": 3 } });
        let folder = traced(&[
            json!({ "event_type": "compilation", "payload": { "metadata": metadata, "file_content": files } }),
            json!({ "event_type": "launch", "compilation_metadata": metadata, "grid": [8], "extracted_args": given }),
        ]);
        assert_eq!(folder.ask("kernels case --launches")["kernels"][0]["launch_table"]["rows"][0]["bytes"], bytes);
        assert_eq!(folder.faults(), ["not-recorded"]);
    }
}

#[test]
fn launches_without_a_compilation_or_a_hash_are_kept() {
    let mut events = events("sm90");
    events.retain(|event| event["event_type"] == "launch");
    let folder = traced(&events);
    assert_eq!(
        (launches(&folder), folder.faults()),
        (json!([1, 3, 3, 1, 1, 1]), vec!["launch-without-compilation".into()])
    );
    events.iter_mut().for_each(|event| _ = event.as_object_mut().unwrap().remove("compilation_metadata"));
    let folder = traced(&events);
    assert_eq!((launches(&folder), folder.faults()), (json!([4, 6]), vec!["launch-without-hash".into()]));
}

#[test]
fn unknown_stages_show_as_text_in_order() {
    let texts = json!({ "k.ttir": "a\n", "k.ttadapter": "b\n", "k.bcmlir": "c\n" });
    let event = json!({ "event_type": "compilation", "payload": { "metadata": { "name": "k", "hash": "1" }, "file_content": texts } });
    let folder = traced(&[event]);
    assert_eq!(folder.ask("kernels case")["kernels"][0]["stages"], json!(["ttir", "ttadapter", "bcmlir"]));
    assert_contains(folder.text("passes case --show bcmlir"), "c");
}

#[test]
fn the_source_is_the_recorded_one_unless_the_file_still_has_it() {
    let folder = traced(&events("sm90"));
    let first_line = || {
        let kernel = json!({ "build": "case", "compilation": 2 });
        folder.query(json!({ "kind": "source", "kernel": kernel, "file": "/home/user/triton-mlp/mlp.py" }))["text"]["rows"][0]["after"].take()
    };
    assert_eq!(first_line(), 30);
    folder.copy("triton-mlp/mlp.py", "mlp.py");
    assert_eq!(first_line(), 1);
    folder.rewrite("mlp.py", |text| format!("# edited\n{text}"));
    assert_eq!(first_line(), 30);
}

#[test]
fn comparison_pairs_kernels_and_sees_through_moved_source() {
    let (events, folder) = (events("sm90"), Folder::new());
    let moved = ndjson(&events)
        .replace("/triton-mlp/", "/elsewhere/")
        .replace("#loc2", "#loc77")
        .replace("\"hash\":\"", "\"hash\":\"0");
    folder.write("a.ndjson", ndjson(&events)).write("b.ndjson", Vec::from_iter(moved.lines().rev()).join("\n"));
    let pairs = folder.ask("compare case/a.ndjson case/b.ndjson")["builds"][0]["compilations"].take();
    assert_eq!(
        pick(&pairs, &["positions", "first_difference"]),
        Value::from_iter((0..6).map(|at| json!([[at, 5 - at], null])))
    );

    let pair = &folder.ask("compare case/a.ndjson --kernels 3,4")["builds"][0]["compilations"][0];
    assert_eq!(pair["first_difference"]["name"], "ttir");
    assert_eq!(pair["jit"]["metadata"][0], json!({ "path": "BLOCK", "values": ["128", "256"] }));
    assert!(
        items(&pair["jit"]["source_lines"])
            .iter()
            .any(|it| it["stage"] == "ptx" && it["text"].as_str().unwrap().starts_with("first ="))
    );
    assert_contains(folder.refusal("compare case/a.ndjson --kernels mix,1"), "give one of the numbers 3, 4, 5 and 6");
}

#[test]
fn a_folder_whose_name_starts_with_triton_is_the_users() {
    let text = traced(&events("sm90")).text("kernels case --kernel 1");
    assert_contains(text, "Compiled from /home/user/triton-mlp/");
}
