use crate::support::gunzipped;

use serde_json::{Value, json};

use crate::recorded::names_where;
use crate::support::{Folder, assert_contains, gzip, items, pick, row};

const SIZES: [&str; 5] = ["name", "unit", "changed", "added", "removed"];

fn llvm(name: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(&format!("llvm/{name}.log"), "passes.log");
    folder
}

fn mlir() -> Folder {
    let folder = Folder::recorded("mlir");
    let text = gunzipped(folder.path("two.log.gz"));
    folder.remove("two.log.gz").write("passes.log", text);
    folder
}

#[test]
fn a_log_without_inputs_agrees_with_one_that_has_them_or_says_that_it_cannot_tell() {
    let truth = llvm("both").stages("");
    assert_eq!(items(&truth).len(), 16);
    assert_eq!(pick(&json!([truth[1]]), &["name", "unit", "changed"]), json!([["SROAPass", "tally", true]]));
    for (log, least_known) in [("after", 12), ("changed", 16), ("before", 7)] {
        let stages = llvm(log).stages("");
        assert_eq!(pick(&stages, &["name"]), pick(&truth, &["name"]), "{log}");
        let known: Vec<_> =
            items(&stages).iter().zip(items(&truth)).filter(|(it, _)| !it["changed"].is_null()).collect();
        assert!(known.len() >= least_known, "{log}: {}", known.len());
        for (stage, right) in known {
            assert_eq!(stage["changed"], right["changed"], "{log}: {stage}");
            assert!(
                stage["input_basis"] == "stale" || stage["added"].is_null() || stage["added"] == right["added"],
                "{log}: {stage}"
            );
        }
    }
}

#[test]
fn an_escape_sequence_takes_no_text_with_it() {
    let folder = llvm("both");
    let clean = folder.text("passes case --diff InstCombinePass#1");
    folder.write("passes.log", folder.read("passes.log").replace('\n', "\n\x1B[K"));
    assert_eq!(folder.text("passes case --diff InstCombinePass#1"), clean);
}

#[test]
fn a_coloured_diff_log_gives_both_sides() {
    let folder = llvm("diff");
    let diff = folder.text("passes case --diff SROAPass#1");
    assert!(
        diff.lines().any(|line| line.starts_with("-  ") && line.contains("alloca")) && diff.contains("\n+  %total.0"),
        "{diff}"
    );
    assert!(!diff.contains('\x1B') && !diff.contains("\\u{1b}"));
    assert_eq!(
        names_where(&folder.stages(""), |it| it["changed"] == true),
        ["SROAPass", "InstCombinePass", "SROAPass"]
    );
}

#[test]
fn a_log_as_it_comes_from_a_build_gives_the_same_stages() {
    let variations: [fn(String) -> Vec<u8>; 5] = [
        |text| gzip(text.replace('\n', "\r\n").as_bytes()),
        |text| format!("make: Entering directory '/x'\n{{\"step\": 1}}\n{text}make: *** [all] Error 2\n").into(),
        |text| {
            text.lines()
                .enumerate()
                .map(|(at, line)| format!("2026-01-01T10:00:{:02}Z {line}\n", at % 60))
                .collect::<String>()
                .into()
        },
        |text| format!("{}{text}", "[ 1%] Building something else\n".repeat(5000)).into(),
        |text| {
            text.replace("\n*** IR", "\na.c:3:1: warning: unused\n  int x;\n  ^\n; *** IR")
                .replace("\n// ---", "\nwarning: slow\n// ---")
                .into()
        },
    ];
    for folder in [llvm("both"), llvm("changed"), mlir()] {
        let (text, clean) = (folder.read("passes.log"), pick(&folder.stages(""), &SIZES));
        assert_eq!(folder.codes("passes case"), [""; 0]);
        for (at, vary) in variations.into_iter().enumerate() {
            assert_eq!(
                pick(&folder.write("passes.log", vary(text.clone())).stages(""), &SIZES),
                clean,
                "variation {at}"
            );
        }
    }
}

#[test]
fn a_crash_fails_the_pass_that_had_begun_and_a_cut_interrupts_it() {
    let folder = llvm("both");
    let text = folder.read("passes.log");
    let cut = text.find("*** IR Dump After InstCombinePass").unwrap();
    let report = "PLEASE submit a bug report\nStack dump:\n0.\tProgram arguments: opt\n #0 0x1 llvm::combine()\n";
    let answer = folder.write("passes.log", text[..cut].to_owned() + report).ask("passes case --diff InstCombine");
    assert_eq!(
        (&answer["status"], pick(&answer["findings"], &["code"])),
        (&json!("failed"), json!(["compile-failed"]))
    );
    assert_eq!((&answer["text"]["is_input"], &answer["text"]["removed"]), (&json!(true), &json!(0)));
    assert_contains(folder.text("passes case --logs"), "llvm::combine()");

    folder.write("passes.log", &text[..cut + 300]);
    assert_eq!(folder.codes("passes case"), ["cut-off", "compile-unfinished"]);
    assert_eq!(
        pick(&json!([row(&folder.stages(""), "InstCombinePass")]), &["status", "changed"]),
        json!([["interrupted", null]])
    );
}

#[test]
fn a_back_ends_passes_have_no_unit_and_follow_their_function() {
    let machine = |body: &str| {
        format!("# Machine code for function f: IsSSA\n\nbb.0:\n  {body}\n\n# End machine code for function f.\n\n")
    };
    let log = format!(
        "# *** IR Dump After Spill on demand (spill) ***:\n{}# *** IR Dump After Fold (fold) ***:\n{}",
        machine("RET 0"),
        machine("RET 1")
    );
    let stages = Folder::new().write("llc.txt", log).stages("");
    assert_eq!(
        pick(&stages, &SIZES),
        json!([["Spill on demand (spill)", null, null, null, null], ["Fold (fold)", null, null, 1, 1]])
    );
}

#[test]
fn an_mlir_log_is_a_compilation_for_each_kernel_and_each_tuning() {
    let folder = mlir();
    let answer = folder.ask("passes case");
    assert_eq!(
        pick(&answer["compilations"], &["name", "passes"]),
        json!([["double", 79], ["double", 79], ["clear", 79]])
    );
    let stages = &answer["compilations"][2]["stages"];
    assert_eq!(names_where(stages, |it| it["depth"] == 1), ["LowerLoops", "ExpandLoops"]);
    // A pass shows in the dump before the next, so the last one's result is unknown.
    assert_eq!(
        [&row(stages, "ConvertTritonToTritonGPU")["changed"], &items(stages).last().unwrap()["changed"]],
        [&json!(true), &Value::Null]
    );
    assert_contains(
        folder.refusal("passes case --diff ConvertTritonToTritonGPU"),
        "choose with --kernel among 1 `double`, 2 `double` and 3 `clear`",
    );
    assert_contains(folder.text("passes case --diff ConvertTritonToTritonGPU --kernel 2"), "tensor<64x");
}

#[test]
fn mlirs_own_banners_and_failures_are_read() {
    let function = |name: &str, value: u32| {
        format!("func.func @{name}() {{\n  %0 = arith.constant {value} : i32\n  return\n}}\n\n")
    };
    let dumps = [
        ("CSE (cse)", "f", 1),
        ("CSE (cse)", "g", 2),
        ("Fold (fold)", "f", 3),
        ("Fold (fold)", "g", 2),
        ("Lower Failed (lower)", "f", 9),
    ];
    let log: String = dumps
        .map(|(pass, name, value)| format!("// -----// IR Dump After {pass} //----- //\n{}", function(name, value)))
        .concat();
    let stages = Folder::new().write("stderr", log).stages("");
    assert_eq!(
        pick(&stages, &["name", "changed", "status"]),
        json!([
            ["CSE", null, "succeeded"],
            ["CSE", null, "succeeded"],
            ["Fold", true, "succeeded"],
            ["Fold", false, "succeeded"],
            ["Lower", null, "failed"]
        ])
    );
}

#[test]
fn a_log_of_one_pass_does_not_blame_it_for_what_happened_in_between() {
    let dump = |body: &str| {
        format!("*** IR Dump After Combine (combine) ***; Function Attrs: cold\ndefine void @f() {{\n  {body}\n}}\n")
    };
    let folder = Folder::new();
    folder.write("opt.log", dump("call void @g()") + &dump("ret void"));
    let finds = &folder.ask("passes case --find @g")["found"][0]["finds"];
    assert_eq!(pick(finds, &["event", "is_certain"]), json!([["present", true], ["removed", false]]));
}
