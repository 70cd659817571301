//! The report of a Triton kernel by source line, its findings, and the comparison and gate that use it.

use crate::checking::reply;
use crate::support::gunzipped;
use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, items, pick, repository};
use crate::triton::{events, ndjson, traced};

const PROCESS: &str = "process.tscap";

/// The recording for `sm80` or `gfx942`. Its kernels are, by number:
///
/// 1. `halve`, 2. with a length that is no multiple of 16, and 3. with one element for each thread;
/// 4. `product`; 5. `flip`; on sm80 6. `product` with IEEE precision; and last `squares`, which spills.
fn recording(target: &str) -> String {
    let path = repository().join(format!("crates/cli/tests/recorded/report/{target}/{PROCESS}.gz"));
    gunzipped(path)
}

fn opened(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write(PROCESS, text);
    folder
}

/// Passes each `kernel` event through `change`.
fn with_kernels(text: &str, change: impl Fn(&mut Value)) -> String {
    let mut events = Vec::from_iter(text.lines().map(|line| line.parse::<Value>().unwrap()));
    events.iter_mut().filter(|event| event["event"] == "kernel").for_each(change);
    ndjson(&events)
}

fn without_stage(text: &str, stage: &str) -> String {
    with_kernels(text, |kernel| kernel["files"].as_object_mut().unwrap().retain(|name, _| !name.ends_with(stage)))
}

fn details(folder: &Folder, kernel: u32) -> Value {
    folder.ask(&format!("kernels case --kernel {kernel}"))["kernels"][0]["details"].take()
}

/// The code, the kernel's number and the line of each.
fn findings(folder: &Folder, command: &str) -> Value {
    let brief = |finding: &Value| {
        json!([finding["code"], finding["build"]["compilation"].as_u64().unwrap() + 1, finding["location"]["line"]])
    };
    items(&folder.ask(command)["findings"]).iter().map(brief).collect()
}

#[test]
fn each_line_has_its_widths_matrix_units_pipelining_and_conversions() {
    let keys =
        ["line", "loads_bits", "stores_bits", "pipeline_depth", "matrix_instructions", "layout_conversions", "in_loop"];
    // The load of line 28 is in a function that it calls.
    assert_eq!(
        pick(&details(&opened(&recording("sm80")), 4)["lines"], &keys),
        json!([
            [28, [128], [], 2, 0, 0, true],
            [29, [128], [], 2, 0, 0, true],
            [30, [], [], null, 4, 0, true],
            [31, [], [128], null, 0, 1, false]
        ])
    );
    let amd = details(&opened(&recording("gfx942")), 5);
    assert_eq!(
        pick(&amd["lines"], &["line", "summary"]),
        json!([
            [38, "loads 128 bits, not pipelined, in a loop"],
            [39, "stores 128 bits, 1 conversion via shared memory, in a loop"]
        ])
    );
}

#[test]
fn each_planted_fault_is_found_at_its_line_and_no_clean_twin_has_one() {
    let folder = opened(&recording("sm80"));
    let expected = json!([
        ["narrow-access", 2, 14],
        ["narrow-access", 2, 15],
        ["no-matrix-units", 6, 30],
        ["conversion-in-loop", 5, 39],
        ["register-spills", 7, 46]
    ]);
    let sorted = |findings: Value| std::collections::BTreeSet::from_iter(items(&findings).iter().map(Value::to_string));
    assert_eq!(sorted(findings(&folder, "kernels case")), sorted(expected.clone()));
    assert_eq!(sorted(findings(&folder, "summary case")), sorted(expected));
    assert_eq!(findings(&folder, "kernels case --kernel 1"), json!([]));
    for (code, advice) in [("narrow-access", "mask"), ("no-matrix-units", "tf32"), ("register-spills", "`maxnreg`")] {
        assert_contains(&folder.finding(code).unwrap()["remedy"], advice);
    }
}

#[test]
fn the_lines_spills_add_up_and_are_no_global_accesses() {
    // The SASS has so many `STL`, and the AMDGCN states its total.
    for (target, kernel, total) in [("sm80", 7, 81), ("gfx942", 6, 36)] {
        let lines = details(&opened(&recording(target)), kernel)["lines"].take();
        assert_eq!(items(&lines).iter().map(|line| line["spills"].as_u64().unwrap()).sum::<u64>(), total);
        assert_eq!(items(&lines).iter().filter(|line| line["stores_bits"] != json!([])).count(), 1);
    }
}

#[test]
fn what_a_recording_cannot_tell_is_null_and_names_what_would() {
    let folder = opened(&without_stage(&recording("sm80"), "sass"));
    let spilling = details(&folder, 7);
    assert!(items(&spilling["lines"]).iter().all(|line| line["spills"].is_null()));
    assert_contains(&spilling["unknown"], "capture --sass");
    assert_contains(&folder.finding("register-spills").unwrap()["remedy"], "capture --sass");
    // A cubin without a stack proves that nothing spills.
    assert_eq!(pick(&details(&folder, 1)["lines"], &["spills"]), json!([0, 0]));
    assert_eq!(details(&folder, 1)["unknown"], json!([]));

    let flip = details(&opened(&without_stage(&recording("sm80"), "ttgir")), 5);
    assert_eq!(pick(&flip["lines"], &["layout_conversions", "in_loop"]), json!([[null, true], [null, true]]));
    assert_contains(&flip["unknown"], "not checked");
}

#[test]
fn code_behind_the_end_that_jumps_back_is_no_loop() {
    let in_loop = |ending: &str| {
        let ptx = format!(
            ".loc 1 5 1\n@%p1 bra $L__BB0_2;\n$L__BB0_1:\nst.global.v2.b16 [%rd1], %r1;\n{ending}\n$L__BB0_2:\n\
             bra.uni $L__BB0_1;\n.file 1 \"k.py\"\n"
        );
        let payload = json!({ "metadata": { "name": "k", "hash": "1" }, "file_content": { "k.ptx": ptx } });
        let folder = traced(&[json!({ "event_type": "compilation", "payload": payload })]);
        pick(&details(&folder, 1)["lines"], &["stores_bits", "in_loop"])
    };
    assert_eq!(in_loop("ret;"), json!([[[32], false]]));
    assert_eq!(in_loop("@%p2 ret;"), json!([[[32], true]]));
}

#[test]
fn the_store_that_ends_a_tile_of_a_persistent_kernel_is_no_finding() {
    let has_finding = |body: &str| {
        let dot = "%0 = tt.dot %a, %b, %c : tensor<16x16xf16, #mma> loc(\"k.py\":4:1)";
        let convert = "%1 = ttg.convert_layout %0 : tensor<16x16xf16, #mma> loc(\"k.py\":5:1)";
        let store = "tt.store %p, %1 : tensor<16x16x!tt.ptr<f16>, #blocked> loc(\"k.py\":5:1)";
        let ttgir = body.replace("DOT", dot).replace("CONVERT", convert).replace("STORE", store);
        let ptx = ".loc 1 5 1\nst.shared.b32 [%r1], %r2;\nld.shared.b32 %r2, [%r3];\n.file 1 \"k.py\"\n";
        let files = json!({ "k.ttgir": ttgir, "k.ptx": ptx });
        let payload = json!({ "metadata": { "name": "k", "hash": "1" }, "file_content": files });
        traced(&[json!({ "event_type": "compilation", "payload": payload })]).finding("conversion-in-loop").is_some()
    };
    assert!(has_finding("scf.for {\n  DOT\n  CONVERT\n  STORE\n}"));
    assert!(has_finding("scf.for {\n  scf.if {\n    DOT\n    CONVERT\n    STORE\n  }\n}"));
    assert!(has_finding("scf.for {\n  DOT\n  scf.if {\n    CONVERT\n  }\n}"));
    assert!(!has_finding("scf.for {\n  scf.for {\n    DOT\n  }\n  CONVERT\n  STORE\n}"));
    assert!(!has_finding("scf.for {\n  DOT\n  scf.if {\n    CONVERT\n    STORE\n  }\n}"));
}

#[test]
fn residency_names_its_limit_and_an_unknown_target_has_none() {
    let residency = |text: &str, kernel: u32| {
        let row = opened(text).ask(&format!("kernels case --kernel {kernel}"))["kernels"][0].take();
        json!([row["residency"]["blocks_per_unit"], row["residency"]["limited_by"]])
    };
    // NVIDIA's `cuda_occupancy.h` gives these.
    let nvidia = recording("sm80");
    assert_eq!(residency(&nvidia, 1), json!([16, "warps"]));
    assert_eq!(residency(&nvidia, 4), json!([10, "registers"]));
    assert_eq!(residency(&nvidia.replace("\"shared\":8192", "\"shared\":41000"), 4), json!([3, "shared"]));
    assert_eq!(residency(&nvidia.replace("\"shared\":8192", "\"shared\":166913"), 4), json!([0, "shared"]));
    let amd = recording("gfx942");
    assert_eq!(residency(&amd, 1), json!([8, "warps"]));
    assert_eq!(residency(&amd.replace("\"shared\":4096", "\"shared\":20000"), 5), json!([3, "shared"]));

    let unknown = nvidia.replace("\"arch\":80", "\"arch\":87");
    assert_eq!(residency(&unknown, 4), json!([null, null]));
    assert_contains(opened(&unknown).text("kernels case"), "The limits of sm87 are not known");
    assert_contains(&details(&opened(&unknown), 4)["unknown"], "The limits of `sm87` are not known");
}

#[test]
fn a_configuration_that_was_only_tried_has_findings_only_when_asked_for() {
    let mut events = events("gfx942");
    let plant = |event: &mut Value| {
        let text = event.to_string().replace("vgpr_spill_count: 0", "vgpr_spill_count: 9");
        *event = text.replace("ScratchSize: 0", "ScratchSize: 36").parse().unwrap();
    };
    // The second configuration of the first kernel won.
    plant(&mut events[0]);
    let folder = traced(&events);
    assert!(folder.finding("register-spills").is_none());
    assert!(folder.codes("kernels case --kernel 1").contains(&"register-spills".into()));

    events.iter_mut().for_each(plant);
    let reply = traced(&events).ask("summary case");
    let spills = items(&reply["findings"]).iter().filter(|finding| finding["code"] == "register-spills");
    assert_eq!(Value::from_iter(spills.map(|finding| finding["count"].clone())), json!([1, 4]));
}

#[test]
fn the_text_leads_with_the_report_and_keeps_the_settings_for_a_flag() {
    let folder = opened(&recording("sm80"));
    insta::assert_snapshot!(folder.text("kernels case --kernel 2"));
    assert_contains(folder.text("kernels case --kernel 2 --settings"), "enable_fp_fusion");
}

/// The recording before, and after `change`.
fn sides(change: impl Fn(&str) -> String) -> Folder {
    let folder = Folder::new();
    let text = recording("sm80");
    folder.write(&format!("old/{PROCESS}"), &text).write(&format!("new/{PROCESS}"), change(&text));
    folder
}

#[test]
fn a_comparison_leads_with_edits_resources_and_the_report() {
    let folder = sides(|text| text.replace("loaded * 0.5", "loaded / 2.0"));
    insta::assert_snapshot!(folder.text("compare case/old case/new --kernels 1,2 --top 2"));
    let same = &folder.ask("compare case/old --kernels 4,4")["builds"][0]["compilations"][0]["jit"];
    assert_eq!([&same["edited_lines"], &same["report"]], [&json!([]); 2]);

    let folder = sides(|text| text.replace("return tl.load(pointers)", "return tl.load(pointers + 0)"));
    let helper = &folder.ask("compare case/old case/new --kernels 4,4")["builds"][0]["compilations"][0]["jit"];
    assert_eq!(pick(&helper["edited_lines"], &["is_added"]), json!([false, true]));
    assert_eq!(helper["edited_lines"][1]["place"]["line"], 20);
}

/// The exit status, and the codes of the errors.
fn gate(folder: &Folder, options: &str) -> (i32, Vec<String>) {
    let (status, reply) = reply(folder, &format!("compare case/old case/new {options}"));
    let errors = items(&reply["findings"]).iter().filter(|finding| finding["severity"] == "error");
    (status, errors.map(|finding| finding["code"].as_str().unwrap().to_owned()).collect())
}

#[test]
fn the_gate_fails_on_a_rise_past_what_is_allowed() {
    let folder = sides(|text| text.replace("\"shared\":8192", "\"shared\":9216"));
    let (passed, rose) = ((0, vec![]), (1, vec!["regression".to_owned()]));
    for (options, outcome) in [
        ("--top 1", &passed),
        ("--fail-on registers,spills", &passed),
        ("--fail-on spills,shared", &rose),
        ("--fail-on shared=1024", &passed),
        ("--fail-on shared=1023", &rose),
        ("--fail-on shared=12.5%", &passed),
        ("--fail-on shared=12%", &rose),
        ("--kernels 1,2 --fail-on registers", &rose),
        ("--kernels 2,1 --fail-on registers", &passed),
        ("--kernels 1,7 --fail-on spills", &rose),
    ] {
        assert_eq!(&gate(&folder, options), outcome, "{options}");
    }
    assert_contains(folder.refusal("compare case/old case/new --fail-on warps"), "registers, spills or shared");
}

#[test]
fn the_gate_never_passes_what_it_could_not_compare() {
    let is_undecided = |folder: &Folder, options: &str| {
        let (status, codes) = gate(folder, options);
        status == 1 && !codes.is_empty() && codes.iter().all(|code| code == "undecided")
    };
    let without_sass = sides(|text| without_stage(text, "sass"));
    assert!(is_undecided(&without_sass, "--fail-on spills"));
    assert_eq!(gate(&without_sass, "--fail-on registers").0, 0);

    let before_last_kernel = |text: &str| text[..text.rfind("{\"event\":\"kernel\"").unwrap()].to_owned();
    assert!(is_undecided(&sides(before_last_kernel), "--fail-on shared"));
    assert!(is_undecided(&sides(|text| text.replace("\"arch\":80", "\"arch\":86")), "--fail-on shared"));

    let without_triton = Folder::new();
    without_triton.copy("feed-forward/passes_dump", "old").copy("feed-forward/passes_dump", "new");
    assert!(is_undecided(&without_triton, "--fail-on shared"));
}
