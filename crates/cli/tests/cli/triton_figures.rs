//! Figures that Triton's own files misstate, or state only indirectly. `python/tests/test_triton_figures.py` holds them
//! against the real compiler and NVIDIA's tools.

use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, items, pick};
use crate::triton::{events, ndjson, traced};

const PROCESS: &str = "process.tscap";

/// The capture of version 2, with each event passed through `change`. Those for which it returns false are left out.
fn capture_with(mut change: impl FnMut(&mut Value) -> bool) -> Folder {
    let folder = Folder::recorded("capture-2");
    let mut events = Vec::from_iter(folder.read(PROCESS).lines().map(|line| line.parse::<Value>().unwrap()));
    events.retain_mut(|event| change(event));
    folder.write(PROCESS, ndjson(&events));
    folder
}

/// What version 1 of the format recorded of the same script.
fn as_version_1(event: &mut Value) -> bool {
    if event["event"] == "capture" {
        event["version"] = 1.into();
    }
    event.as_object_mut().unwrap().shift_remove("cubin");
    event["event"] != "refusal"
}

fn compilation(files: Value) -> Value {
    let metadata = json!({ "name": "k", "hash": "1" });
    json!({ "event_type": "compilation", "payload": { "metadata": metadata, "file_content": files } })
}

#[test]
fn a_capture_of_version_2_opens_whole() {
    let folder = Folder::recorded("capture-2");
    // The registers are those that `cuobjdump -res-usage` prints.
    assert_eq!(
        pick(&folder.ask("kernels case")["kernels"], &["name", "launches", "registers", "spills"]),
        json!([["copy", 1, 10, 0], ["copy", 0, 8, 0]])
    );
    // The second kernel asks for 120,000 bytes of shared memory, and sm_86 has 101,376.
    assert_eq!(folder.faults(), ["memory-overflow", "refused-launch"]);
    assert_contains(&folder.finding("refused-launch").unwrap()["message"], "out of resource: shared memory");
}

#[test]
fn version_1_gives_the_same_figures_without_cubins_or_refusals() {
    let figures = |folder: &Folder| pick(&folder.ask("kernels case")["kernels"], &["launches", "registers", "spills"]);
    let old = capture_with(as_version_1);
    assert_eq!(figures(&old), figures(&Folder::recorded("capture-2")));
    assert_contains(&old.finding("refused-launch").unwrap()["message"], "the limit is 101376");
}

#[test]
fn a_damaged_cubin_is_reported_and_the_sass_stands_in() {
    let damaged = capture_with(|event| {
        if event["event"] == "kernel" {
            event["cubin"] = event["cubin"].as_str().unwrap()[..200].into();
        }
        true
    });
    let registers = |folder: &Folder| pick(&folder.ask("kernels case")["kernels"], &["registers"]);
    assert_eq!(registers(&damaged), registers(&Folder::recorded("capture-2")));
    assert!(damaged.faults().contains(&"invalid-records".into()));
}

#[test]
fn version_1_does_not_repeat_timings_for_a_key_that_was_pruned() {
    let folder = capture_with(as_version_1);
    let tuning = |key: &str, cache_hit: bool| {
        let timings = json!({ "N: 1": [1.5], "N: 2": [2.5] });
        let fields = json!({
            "kernel_name": "copy", "autotune_key": key, "best_config": "N: 1", "configs_timings": timings, "cache_hit": cache_hit,
        });
        json!({ "event": "tuning", "fields": fields })
    };
    // The second is another process's true hit in the disk cache.
    let tunings = [tuning("(64,)", false), tuning("(64,)", true), tuning("(8,)", true)];
    folder.write(PROCESS, folder.read(PROCESS) + &ndjson(&tunings));
    let reply = folder.ask("kernels case");
    let times =
        Value::from_iter(items(&reply["tunings"]).iter().map(|tuning| pick(&tuning["configs"], &["median_ms"])));
    assert_eq!(times, json!([[1.5, 2.5], [1.5, 2.5], [null]]));
    assert_eq!(pick(&reply["tunings"], &["is_cached"]), json!([false, true, false]));
}

#[test]
fn the_record_of_the_process_that_compiled_wins_in_any_order() {
    let compiled = events("sm90").remove(0);
    let mut handed_over = compiled.clone();
    handed_over["payload"].as_object_mut().unwrap().remove("python_source");
    handed_over["payload"]["metadata"].as_object_mut().unwrap().retain(|key, _| key != "cache_hit" && key != "times");
    let expected = traced(std::slice::from_ref(&compiled)).ask("kernels case")["kernels"].take();
    assert!(expected[0]["compile_ms"].is_number());
    for order in [[compiled.clone(), handed_over.clone()], [handed_over, compiled]] {
        assert_eq!(traced(&order).ask("kernels case")["kernels"], expected);
    }
}

#[test]
fn only_stores_that_the_ptx_did_not_ask_for_are_spills() {
    let ptx = ".local .align 8 .b8 __local_depot0[8];\nst.local.b64 [%r1], %rd1;\nadd.s32 %r2, %r2, 1;\n";
    let store = |ptx_line: u32| format!("//## File \".nv_debug_ptx_txt\", line {ptx_line}\n/*0000*/ STL [R1], R2 ;\n");
    let figures = |sass: String| {
        let folder = traced(&[compilation(json!({ "k.ptx": ptx, "k.sass": sass }))]);
        (folder.ask("kernels case")["kernels"][0]["spills"].take(), folder.faults())
    };
    assert_eq!(figures(store(2)), (json!(0), vec![]));
    assert_eq!(figures(store(2) + &store(3)), (json!(1), vec!["register-spills".into()]));
    assert_eq!(figures("--:-:-:-:1\tSTL [R1], R2;\n".into()), (json!(null), vec![]));
}

#[test]
fn launches_that_a_tracer_cannot_see_are_reported() {
    let mut events = events("sm90");
    assert!(traced(&events).finding("missing-launches").is_none());

    let mut unlaunched = events[0].clone();
    unlaunched["payload"]["metadata"]["name"] = "triton_poi_fused_add_0".into();
    unlaunched["payload"]["metadata"]["hash"] = "0".into();
    assert!(traced(std::slice::from_ref(&unlaunched)).finding("missing-launches").is_none());
    let finding = traced(&[&events[..], &[unlaunched]].concat()).finding("missing-launches").unwrap();
    assert_contains(&finding["message"], "`triton_poi_fused_add_0` may be missing. Inductor's static launcher");

    events.last_mut().unwrap()["extracted_args"] = json!({ "_note": "skipped during CUDA graph capture" });
    assert_contains(&traced(&events).finding("missing-launches").unwrap()["message"], "`mix` may be missing");
}

#[test]
fn ir_is_recognised_under_any_name_and_a_quotation_is_not() {
    let folder = Folder::new();
    let event = events("sm90").remove(0);
    for stage in ["ttir", "ttgir", "llir"] {
        let text = event["payload"]["file_content"][format!("project.{stage}")].as_str().unwrap();
        for name in ["saved.txt", "saved"] {
            let kernels = &folder.write(name, text).ask(&format!("kernels case/{name}"))["kernels"];
            assert_eq!(pick(kernels, &["name", "stages"]), json!([["project", [stage]]]));
        }
        folder.write("notes.txt", format!("It printed this:\n{text}"));
        assert_contains(folder.refusal("kernels case/notes.txt"), "it is not swimlane records");
    }
}

#[test]
fn a_comparison_never_calls_the_same_what_it_did_not_see() {
    let compared = |files: Value| traced(&[compilation(files)]).text("compare case --kernels 1,1");
    assert_contains(compared(json!({})), "no code was compared");
    assert_contains(compared(json!({ "k.ttir": "a\n", "k.ptx": "<too large>" })), "1 stage could not be compared");
    assert_contains(compared(json!({ "k.ttir": "a\n", "k.ptx": "b\n" })), "All 2 stages give the same result");
}

#[test]
fn splitting_the_host_from_the_device_removes_nothing() {
    let folder = Folder::recorded("tilelang");
    for (text, half) in [("T.grid(", "device"), ("__tvm_ffi_halve", "host")] {
        let reply = folder.ask(&format!("passes case/lower_trace --find {text}"));
        let finds = items(&reply["found"][0]["finds"]);
        assert!(!finds.is_empty(), "{half}");
        assert!(finds.iter().all(|find| find["name"] != "Filter"), "{half}: {finds:?}");
    }
}

#[test]
fn a_buffer_does_not_live_on_in_a_later_loop_that_reuses_a_name() {
    let folder = Folder::recorded("triton/cache");
    let ttgir = folder.files().into_iter().find(|name| name.ends_with("outer.ttgir")).unwrap();
    let buffer = "!ttg.memdesc<64xf32, #shared, #smem, mutable>";
    let mut body = String::new();
    for name in ["%first", "%second"] {
        body += &format!("    {name} = ttg.local_alloc : () -> {buffer}\n");
        body += &format!("    {name}_end = scf.for %i = %a to %b step %c iter_args(%view = {name}) -> ({buffer}) {{\n");
        body += &format!("      scf.yield %view : {buffer}\n    }}\n");
    }
    folder.write(&ttgir, format!("module {{\n  tt.func public @outer() {{\n{body}    tt.return\n  }}\n}}\n"));
    let map = &folder.ask("memory case --kernel outer")["memory"][0];
    assert_eq!(pick(&map["buffers"], &["first_line", "last_line"]), json!([[3, 6], [7, 10]]));
    assert_eq!(map["peak_live_bytes"], 256);
}
