//! A small input for each reader. What must hold for all readers is tested on all of these.

use crate::support::gunzipped;

use serde_json::{Value, json};

use crate::clocks::{HOST_ZERO, host_orchestrated};
use crate::cycles::{run_of, tile};
use crate::fixture::{Generation, RECORDS, Sketch};
use crate::names::PMU;
use crate::running::npy;
use crate::support::{Folder, repository};
use crate::triton::{self, ndjson};

pub struct Sample {
    pub title: &'static str,
    pub folder: Folder,
    /// Each answers on the clean sample. What they write goes to `out`.
    pub commands: &'static [&'static str],
    /// A name in its files that the commands print.
    pub name: &'static str,
    /// Whether its one file is known by its content alone.
    pub takes_any_name: bool,
}

const OF_RUNS: &[&str] = &[
    "summary case",
    "functions case --by-core-kind",
    "deps case --edges full",
    "critical-path case --slack --steps observed",
    "scheduling case",
    "compare case case",
];
const OF_TRACES: &[&str] = &["summary case", "functions case", "compare case case --markdown"];
const OF_BUILDS: &[&str] = &[
    "summary case",
    "passes case",
    "passes case --find e",
    "compare case case",
    "export case --out out/a.tltrace.json",
];
const OF_PYPTO: &[&str] = &[
    "summary case",
    "passes case --hints",
    "passes case --diff MemoryReuse --ignore-numbering",
    "memory case --function rotation_incore_0",
    "verify case",
];
const OF_CACHES: &[&str] = &["summary case", "passes case", "kernels case --lines", "compare case case"];
const OF_LAUNCHES: &[&str] = &[
    "summary case",
    "passes case",
    "kernels case --lines --launches",
    "info case",
    "compare case case",
    "reproduce case --out-dir out",
    "parse case --out out/parsed --overwrite",
];
const OF_CYCLES: &[&str] = &["cycles case", "summary case", "functions case", "compare case case"];

const KERNEL: &str = "import pypto.language as pl

ROWS = 2 * 1


@pl.jit
def scaled(x: pl.Tensor[[ROWS, 8], pl.FP32], y: pl.Out[pl.Tensor[[ROWS, 8], pl.FP32]]):
    for row in pl.parallel(0, ROWS, 1):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"rows\"):
            part = pl.mul(x[row : row + 1, :], 0.5)
            if row > 0:
                part = pl.exp(part)
            y[row : row + 1, :] = pl.row_expand_div(part, pl.row_sum(part))
    return y
";

const MARKED_C: &str = "int total(const int *values, int count) {
  int sum = 0;
  // tilescope: begin adding
  for (int at = 0; at < count; at++) {
    // tilescope: begin one
    if (values[at] < 0) continue;
    if (values[at] > 99) return -1;
    // tilescope: end
    sum += values[at];
  }
  // tilescope: end
  return sum;
}
";

fn with_text(name: &str, text: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write(name, text);
    folder
}

fn file(name: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(name, name.rsplit('/').next().unwrap());
    folder
}

fn only(folder: Folder, keeps: impl Fn(&str) -> bool) -> Folder {
    folder.files().iter().filter(|name| !keeps(name)).for_each(|name| _ = folder.remove(name));
    folder
}

fn run_of_generation(generation: Generation) -> Folder {
    let folder = Sketch::standard().folder();
    folder.put(RECORDS, &Sketch::standard().records(generation)).write("pmu.csv", PMU);
    folder
}

fn run_with_its_host() -> Folder {
    let folder = host_orchestrated(200.0);
    let phase = json!({ "phase": "bind", "start_ns": HOST_ZERO - 1000, "end_ns": HOST_ZERO + 5000, "tid": 1 });
    let span = |rest: &str| format!("[STRACE] v=1 pid=40 tid=1 inv=1 ts={HOST_ZERO} {rest}\n");
    let identity = json!({
        "run_id": 1, "task_slot": 5, "group_size": 2, "host_pid": 40, "endpoint_dispatch_id": 1, "pipeline_slot": 0,
        "pipeline_generation": 1,
    });
    folder
        .write("host_phase_records.jsonl", ndjson(&[json!({ "pid": 1, "inv": 1, "dropped": 0, "records": [phase] })]))
        .write(
            "host.40.log",
            span("name=chip.run dur=1 run_id=1 dispatch_id=1 slot_id=0 generation=1")
                + &span("name=chip.run.runner_run dur=120000"),
        )
        .put("dispatch_identity.json", &identity)
        .put("dispatch_program.json", &json!({ "program": "decode", "note": "which program was dispatched here" }));
    folder
}

fn every_chrome_phase() -> Value {
    let phases = ["B", "X", "i", "b", "n", "s", "C", "S", "T", "t", "F", "f", "e", "E", "X", "C"].into_iter().zip(1..);
    let event = |(phase, at): (&str, u32)| json!({ "ph": phase, "name": "matmul", "cat": "op", "pid": 1, "tid": 2, "id": 7, "ts": at * 10, "dur": 4.5, "args": { "n": at } });
    let named = |kind: &str, args: Value| json!({ "ph": "M", "name": kind, "pid": 1, "tid": 2, "args": args });
    let names =
        [named("thread_name", json!({ "name": "main" })), named("thread_sort_index", json!({ "sort_index": 3 }))];
    json!({ "displayTimeUnit": "ms", "traceEvents": Value::from_iter(names.into_iter().chain(phases.map(event))) })
}

fn short_pypto_build() -> Folder {
    let is_kept = |name: &str| ["00", "11", "34", "35", "49"].iter().any(|it| name.contains(&format!("/{it}_")));
    let folder = only(Folder::recorded("rotation"), |name| !name.starts_with("passes_dump") || is_kept(name));
    folder.copy("feed-forward/report/pipeline_profile.json", "report/pipeline_profile.json");
    folder
}

/// A tuned kernel, with its launches.
fn short_triton_trace(target: &str) -> Folder {
    let events = triton::events(target);
    let tuning = events.iter().filter(|it| it["event_type"] == "autotune").take(1);
    triton::traced(&Vec::from_iter(events[..2].iter().chain(tuning).chain(&events[events.len() - 2..]).cloned()))
}

fn log_of_failures() -> Folder {
    let folder = file("device/hang.log");
    folder.rewrite("hang.log", |log| log + "[ERROR] main: FATAL(code=9): the weights are missing\nThe script ends.\n");
    folder
}

fn kernel_with_input() -> Folder {
    let folder = with_text("kernel.py", KERNEL);
    folder.write("x.npy", npy("<f4", "2, 8", (1..=16).flat_map(|it| (it as f32).to_le_bytes())));
    folder
}

pub fn all() -> Vec<Sample> {
    let named = |title, folder, commands, name| Sample { title, folder, commands, name, takes_any_name: false };
    let single =
        |title, folder, commands, name| Sample { takes_any_name: true, ..named(title, folder, commands, name) };
    let early = |name: &str| name.rsplit('/').next().is_some_and(|it| it.starts_with("00") || it.starts_with("03_"));
    let deeploy = tile("fc_L2", 0, [1, 900, 2]) + &tile("fc_L2", 1, [1, 5, 2]) + &run_of(100, 30, 0);
    let deeploy = deeploy + "=== Performance Statistics: conv ===\nCycles:     700\nExt Load Cycles:   3\n";
    vec![
        named("joined records", run_of_generation(Generation::Joined), OF_RUNS, "softmax"),
        named("records with epochs", run_of_generation(Generation::Epochs), OF_RUNS, "softmax"),
        named("records with phases", Folder::recorded("feed-forward/dfx_outputs"), OF_RUNS, "rms_norm"),
        named("host's files", run_with_its_host(), OF_RUNS, "softmax"),
        single(
            "merged trace",
            Folder::with("merged.json", &Sketch::standard().merged_trace(&[])),
            OF_TRACES,
            "softmax",
        ),
        single("Chrome trace", Folder::with("trace.json", &every_chrome_phase()), OF_TRACES, "matmul"),
        single(
            "profiler's GPU trace",
            file("gpu/rank0.json"),
            &["gpu case", "summary case", "compare case case", "export case --table gpu_events --out out/a.csv"],
            "sgemm_128x64",
        ),
        single("serving trace", Folder::recorded("serving"), &["summary case", "workers case"], "serving-worker-0"),
        named("PyPTO build", short_pypto_build(), OF_PYPTO, "TileInnermostDimGranularity"),
        single("TileLang record", Folder::with("a.tltrace.json", &crate::tilelang::record()), OF_BUILDS, "LowerTileOp"),
        single(
            "TileLang events",
            with_text("events.jsonl", ndjson(&crate::tilelang::events())),
            OF_BUILDS,
            "LowerTileOp",
        ),
        named("TileLang dumps", only(Folder::recorded("tilelang/dump_ir"), early), OF_BUILDS, "halve"),
        named("TileLang trace", only(Folder::recorded("tilelang/lower_trace"), early), OF_BUILDS, "halve"),
        single("LLVM log", file("llvm/after.log"), OF_BUILDS, "tally"),
        single("LLVM log of diffs", file("llvm/diff.log"), OF_BUILDS, "tally"),
        single(
            "MLIR log",
            with_text(
                "mlir.log",
                gunzipped(repository().join("crates/cli/tests/recorded/mlir/two.log.gz")).into_bytes(),
            ),
            OF_BUILDS,
            "Canonicalizer",
        ),
        named("Triton cache", Folder::recorded("triton/cache"), OF_CACHES, "parts"),
        single("Triton trace for NVIDIA", short_triton_trace("sm90"), OF_LAUNCHES, "project"),
        single("Triton trace for AMD", short_triton_trace("gfx942"), OF_LAUNCHES, "project"),
        named("capture", Folder::recorded("capture-1"), OF_LAUNCHES, "FlattenBuffer"),
        single("probes' report", file("mlp-cycles/mlp.log"), OF_CYCLES, "hidden"),
        single("Deeploy log", with_text("run.log", deeploy), OF_CYCLES, "fc"),
        single("Snitch log", with_text("run.log", crate::snitch::inference(35, 0)), OF_CYCLES, "fc"),
        named(
            "argument dump",
            Folder::recorded("wrong-task/dfx_outputs"),
            &["dump case", "compare case case"],
            "weigh",
        ),
        single("log of a failure", log_of_failures(), &["diagnose case", "summary case"], "weights"),
        single("log of calls", file("device/calls.log"), OF_TRACES, "bind"),
        named("device's counts", Folder::recorded("device/counted"), &["rings case", "pipes case"], "gather"),
        single("in-core trace", file("device/funcs/softmax/trace.json"), &["pipes case", "functions case"], "VEXP"),
        named("kernel", kernel_with_input(), &["check case", "run case/kernel.py --inputs case"], "scaled"),
        named("Deeploy's C", file("mlp-cycles/Network.c"), &["instrument case/Network.c --out out/a.c"], "hidden"),
        named("marked C", with_text("a.c", MARKED_C), &["instrument case/a.c --function t* --out out/a.c"], "adding"),
    ]
}

impl Sample {
    /// Its text files, with their content.
    pub fn texts(&self) -> Vec<(String, String)> {
        let names = self.folder.files().into_iter().filter(|name| !name.ends_with(".npy") && !name.ends_with(".bin"));
        names.map(|name| (name.clone(), self.folder.read(&name))).collect()
    }

    pub fn is_c(&self) -> bool {
        self.commands[0].starts_with("instrument")
    }
}

/// It sets the title, reorders what follows, and is markup.
pub const ACTIVE_TEXT: &str = "\u{1B}]0;x\u{7}\u{9B}2J\u{202E}<b>";

/// As it must be written in this file.
pub fn active_text_in(file: &str) -> String {
    let is_json = [".json", ".jsonl", ".ndjson", ".tscap"].iter().any(|it| file.ends_with(it));
    if is_json { json!(ACTIVE_TEXT).to_string().replace('"', "") } else { ACTIVE_TEXT.into() }
}

/// Whether a terminal would obey a part of [`ACTIVE_TEXT`].
pub fn is_active(printed: &str) -> bool {
    printed.contains("\u{1B}]") || printed.contains(['\u{7}', '\u{9B}', '\u{202E}'])
}
