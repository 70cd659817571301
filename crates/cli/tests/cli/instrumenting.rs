//! `instrument`, through a real C compiler. The counter is the test's own, so every count is known.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, pick, repository};

/// Reading the counter takes 3, and `work` takes what it is told to.
const START: &str = "#include <stdint.h>
#include <stdio.h>
static uint32_t now = 4294967000u;
int core;
uint32_t getCycles(void) { return now += 3; }
static int work(int cycles) { now += cycles; return cycles; }
";

fn output_of(folder: &Folder, file: &str) -> String {
    let flags = ["-std=c99", "-pedantic", "-O2", "-Wall", "-Wextra", "-Werror", "-o", "program", file];
    let built = Command::new("cc").args(flags).current_dir(folder.path("")).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    String::from_utf8(Command::new(folder.path("program")).output().unwrap().stdout).unwrap()
}

/// Also checks that the output stays, that a second time changes nothing, and that the probes come out.
fn measured(text: &str, options: &str) -> (Folder, Value) {
    let (folder, text) = (Folder::new(), format!("{START}{text}"));
    let line = |from, to| format!("instrument case/{from} --out case/{to} {options}").trim_end().to_owned();
    folder.write("a.c", &text).ask(&line("a.c", "once/a.c"));
    folder.write("renamed.c", folder.read("once/a.c")).ask(&line("renamed.c", "twice/a.c"));
    assert_eq!(folder.read("once/a.c"), folder.read("twice/a.c"));
    folder.ask("instrument case/once/a.c --out case/back.c --remove");
    assert_eq!(folder.read("back.c"), text);

    let log = output_of(&folder, "once/a.c");
    if !options.contains("manual") {
        let own = log.lines().filter(|it| !it.starts_with("@ts1") && !it.contains(" took "));
        assert_eq!(Vec::from_iter(own), Vec::from_iter(output_of(&folder, "a.c").lines()));
    }
    let cycles = folder.write("run.log", log).ask("cycles case/run.log");
    (folder, cycles)
}

fn totals(cycles: &Value) -> Value {
    pick(&cycles["operations"], &["name", "count", "total_cycles", "self_cycles"])
}

#[test]
fn every_kind_of_return_is_measured_after_its_value() {
    let text = r#"
struct pair { int a, b; };
#define PRIVATE static
PRIVATE const char *text_f(int n) { if (work(n) > 10) return "long"; else return "short"; }
static inline struct pair pair_f(void) { return (struct pair){work(1), work(2)}; }
static int (*pointer_f(void))(int) { work(4); return(work); }
static void void_f(int n) {
  if (n) return;
  work(8);
}
static void empty_f(void) {}
static unsigned long
deep_f(int n) { switch (n) { case 0: return work(100); default: return work(10) + deep_f(n - 1); } }
int main(void) {
  printf("%s %d\n", text_f(5), __LINE__);
  puts(text_f(20));
  printf("%d\n", pair_f().b);
  printf("%d\n", pointer_f()(0));
  void_f(0), void_f(1), empty_f();
  printf("%lu\n", deep_f(2));
  return 0;
}
"#;
    let (_, cycles) = measured(text, "--function *_f");
    let wanted = json!([
        ["text_f", 2, 25, 25],
        ["pair_f", 1, 3, 3],
        ["pointer_f", 1, 4, 4],
        ["void_f", 2, 8, 8],
        ["empty_f", 1, 0, 0],
        ["deep_f", 3, 330, 120]
    ]);
    assert_eq!((totals(&cycles), &cycles["probe_cycles"], &cycles["total_cycles"]), (wanted, &json!(3), &json!(160)));
}

const MARKED: &str = r#"
int main(void) {
  // tilescope: begin outer
  for (int i = 0; i < 4; i++) {
    /* tilescope: begin 100% "odd" ??/ \n é:; */
    work(10);
    if (i == 0) continue;
    if (i == 2) break;
    for (;;) break;
    work(1);
    // tilescope: end
  }
  // tilescope: begin
  if (work(50)) goto later;
#ifdef NEVER
  work(999);
#endif
  // tilescope: end
later:
  work(7);
  // tilescope: end
  // tilescope: begin outer
  if (work(500)) return 0;
  // tilescope: end
  return 1;
}
"#;

#[test]
fn markers_nest_take_any_name_and_end_at_each_jump() {
    let (folder, cycles) = measured(MARKED, "");
    assert_eq!(
        totals(&cycles),
        json!([["outer", 1, 88, 7], ["100% \"odd\" ??/ \\n é:;", 3, 31, 31], ["", 1, 50, 50], ["outer", 1, 500, 500]])
    );
    assert_eq!((&cycles["runtime_cycles"], &cycles["findings"]), (&json!([588]), &json!([])));
    assert_eq!(
        (&cycles["operations"][2]["label"], &cycles["operations"][3]["label"]),
        (&json!("(unnamed)"), &json!("outer #2"))
    );
    let source = folder.query(json!({ "kind": "block_source", "run": "run.log", "label": "outer #2" }));
    assert_eq!(pick(&source["text"]["rows"], &["text"])[1], "  if (work(500)) return 0;");
}

#[test]
fn a_marked_case_does_not_fall_through_and_unlike_calls_are_one_run() {
    let text = "static void pick(int n) {\n  switch (n) {\n  case 0:\n    // tilescope: begin zero\n    work(5);\n    break;\n    // tilescope: end\n  default:\n    work(9);\n  }\n}\nstatic void other(void) { work(2); }\nint main(void) { pick(0), other(); return 0; }\n";
    let (_, cycles) = measured(text, "--function other");
    assert_eq!(
        (totals(&cycles), &cycles["runtime_cycles"]),
        (json!([["zero", 1, 5, 5], ["other", 1, 2, 2]]), &json!([7]))
    );
}

#[test]
fn deeploys_style_is_its_lines_and_no_others() {
    let (folder, _) = measured(&MARKED.replace("i < 4", "i < 1"), "--style deeploy");
    assert_eq!(
        folder.read("run.log"),
        "100%_\"odd\"_??/_\\n_é:; took 13 cycles \n took 53 cycles \nouter took 82 cycles \nouter took 503 cycles \n"
    );
}

#[test]
fn cores_keep_their_own_events_and_a_full_buffer_is_counted() {
    let text = "void tilescope_report(void);\nstatic void step(void) { work(10 + core); }\nint main(void) {\n  for (int i = 0; i < 6; i++) core = i % 2, step();\n  tilescope_report();\n  return 0;\n}\n";
    let options = "--function step --report manual --cores 2 --core-id core";
    let (folder, cycles) = measured(text, options);
    assert_eq!(
        (&cycles["runs"], &cycles["operations"][0]["count"], &cycles["findings"]),
        (&json!(3), &json!(6), &json!([]))
    );
    assert_eq!(folder.ask("functions case/run.log")["runs"][0]["cores"], 2);

    let (folder, cycles) = measured(text, &format!("{options} --capacity 3"));
    assert_eq!(
        (&cycles["operations"][0]["count"], pick(&cycles["findings"], &["code", "count"])),
        (&json!(2), json!([["probes-overflowed", 6]]))
    );
    let stated = folder.ask(&format!("instrument case/a.c --out case/b.c {options} --capacity 3"));
    folder
        .write("b.c", folder.read("b.c").replace("  return 0;", "  printf(\"size %d\", (int)sizeof tilescope_logs);"));
    assert_contains(
        output_of(&folder, "b.c"),
        &format!("size {}", stated[if size_of::<usize>() == 8 { "buffer_bytes_64" } else { "buffer_bytes" }]),
    );
}

#[test]
fn this_machines_own_counters_count() {
    let text = "static void spin(void) { for (volatile int i = 0; i < 100000; i++) work(0); }\nint main(void) { spin(); return 0; }\n";
    for counter in [Some("posix"), cfg!(target_arch = "x86_64").then_some("x86-64")].into_iter().flatten() {
        let (_, cycles) = measured(text, &format!("--function spin --counter {counter}"));
        assert!(cycles["total_cycles"].as_u64().unwrap() > 0 && cycles["counter"] == counter, "{cycles}");
    }
}

fn blocks_of(body: &str) -> Value {
    let text = format!("static PI_L2 float weights[2] = {{1, 2}};\n{body}");
    let folder = Folder::new();
    let found = folder
        .write("n.c", format!("\u{FEFF}{}", text.replace('\n', "\r\n")))
        .ask("instrument --strict case/n.c --out case/o.c");
    folder.ask("instrument case/o.c --out case/back.c --remove");
    assert_eq!(folder.read("back.c"), folder.read("n.c"));
    pick(&found["blocks"], &["name", "op", "first_line", "last_line"])
}

#[test]
fn deeploys_blocks_are_found_in_every_layout() {
    let first = "DeeployNetwork_a = (float *)deeploy_malloc(4);\n// Pad (x -> y) (Name: pad, Op: Pad)\nBEGIN_SINGLE_CORE\n// NCHW\nf();\nEND_SINGLE_CORE\n";
    let unnamed = "char *a_tf = (char *)DeeployNetwork_a;\nchar *b_tf = (char *)DeeployNetwork_b;\ng(b_tf);\nSINGLE_CORE deeploy_free(DeeployNetwork_a);\n";
    let last = "// Relu (Name: , Op: Relu)\nSINGLE_CORE h();\n";
    let network = |blocks: [String; 3]| {
        format!("void RunNetwork(int core_id) {{\nfloat *DeeployNetwork_a, *DeeployNetwork_b;\n{}}}\n", blocks.concat())
    };
    let wanted = json!([["pad", "Pad", 4, 9], ["block2", null, 10, 13], ["", "Relu", 14, 15]]);
    assert_eq!(blocks_of(&network([first, unnamed, last].map(str::to_owned))), wanted);
    assert_eq!(blocks_of(&network([first, unnamed, last].map(|it| format!("{{ {} }}\n", it.trim_end())))), wanted);

    let closures = "static void _fc_tiling_closure(void *a) {\n// GEMM (Name: fc, Op: Gemm)\nf(a);\n}\nstatic void _fc_closure_L3(void *a) { _fc_tiling_closure(a); }\nstatic void _pool_closure_L3(void *a) { g(a); }\n";
    let call = |name| {
        format!(
            "_{name}_closure_L3_args_t {name}_args = {{0}};\n// _{name}_closure_L3 CLOSURE CALL\n_{name}_closure_L3(&{name}_args);\n"
        )
    };
    let pulp = format!(
        "{closures}void RunNetwork() {{\nuint8_t tile = 0;\nDeeployNetwork_a = (float *)((char *)DeeployNetwork_MEMORYARENA_L2 + 0);\n{}{}}}\n",
        call("fc"),
        call("pool")
    );
    assert_eq!(blocks_of(&pulp), json!([["fc", "Gemm", 10, 13], ["pool", null, 14, 16]]));
}

#[test]
fn c_that_cannot_be_measured_is_refused_with_its_line_and_no_file() {
    let (folder, network) =
        (Folder::new(), std::fs::read_to_string(repository().join("examples/mlp-cycles/Network.c")).unwrap());
    let nested = format!("void f(void) {{ {} }}\n@", "{".repeat(20_000) + &"}".repeat(20_000));
    for (text, options, cause) in [
        (&network[..network.find("(Name: act2").unwrap()], "", "is never closed"),
        ("int f(void) {\n  int x = ;\n  return x;\n}\n", " --function f", "n.c:2:"),
        ("int x;\nint f(void) { return 0; }\n", "", "n.c:2:1: it has no blocks"),
        ("int f(void) { return 0; }\n", " --function g*", "matches `g*`; it has f"),
        ("void f(void) {\n  // tilescope: begin a\n}\n", "", "n.c:2:1: this block has no"),
        (
            "void f(void) {\n  // tilescope: begin a\n  {\n  // tilescope: end\n  }\n}\n",
            "",
            "n.c:4:1: this marker is not within",
        ),
        (
            "void f(int x) {\n  if (x)\n  // tilescope: begin a\n  f(0);\n  // tilescope: end\n}\n",
            "",
            "n.c:3:1: a marker must stand",
        ),
        (
            "void f(void) {\n  goto in;\n  // tilescope: begin a\n  f();\nin:\n  f();\n  // tilescope: end\n}\n",
            "",
            "n.c:2:1: this leads into",
        ),
        ("void f(void) {\n/*tilescope<*/ }\n", " --remove", "n.c:2:1: a probe's marks"),
        (&nested, "", "n.c:2:"),
    ] {
        assert_contains(
            folder.write("n.c", text).refusal(&format!("instrument case/n.c --out case/o.c{options}")),
            cause,
        );
        assert!(!folder.path("o.c").exists());
    }
    assert_contains(folder.refusal("instrument case/n.c --out case/n.c"), "never changed");
    let odd = folder
        .write("n.c", "ODD(a, int) = @;\nint f(void) { return 0; }\n")
        .ask("instrument case/n.c --out case/o.c --function f");
    assert_eq!(pick(&odd["findings"], &["code"]), json!(["unparsed-c"]));
}
