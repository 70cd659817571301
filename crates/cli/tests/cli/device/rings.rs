//! How large the rings must be.

use serde_json::json;

use crate::checking::kernel;
use crate::support::{Folder, assert_contains, pick};

const FILL: &str = "@pl.jit.incore
def fill(a: F, out: pl.Out[F]):
    out[:] = pl.exp(a)
    return out
";

/// A nest of loops. At each depth, so many tasks come before the next loop.
fn nest(tasks: &[usize], trips: &[usize]) -> String {
    let mut text = format!("{FILL}@pl.jit\ndef main(a: F, out: pl.Out[F]):\n");
    for (depth, count) in tasks.iter().enumerate() {
        let indent = "    ".repeat(depth + 1);
        text += &format!("{indent}out = fill(a, out)\n").repeat(*count);
        if let Some(trips) = trips.get(depth) {
            text += &format!("{indent}for i{depth} in pl.range({trips}):\n");
        }
    }
    kernel(&(text + "    return out\n"))
}

/// Tries a window as the runtime would: a slot is freed once its scope has ended and all earlier ones are free.
struct Ring {
    has_ended: std::collections::VecDeque<bool>,
    freed: usize,
    most: usize,
}

fn play(rings: &mut [Ring], tasks: &[usize], trips: &[usize], depth: usize) {
    // The runtime's own scope has ring 0.
    let number = (depth + 1).min(3);
    let first = rings[number].freed + rings[number].has_ended.len();
    rings[number].has_ended.extend(vec![false; tasks[depth]]);
    rings[number].most = rings[number].most.max(rings[number].has_ended.len());
    for _ in 0..trips.get(depth).copied().unwrap_or(0) {
        play(rings, tasks, trips, depth + 1);
    }
    let ring = &mut rings[number];
    for slot in first..first + tasks[depth] {
        ring.has_ended[slot - ring.freed] = true;
    }
    while ring.has_ended.pop_front_if(|has_ended| *has_ended).is_some() {
        ring.freed += 1;
    }
}

#[test]
fn the_demand_is_the_most_that_a_ring_which_frees_in_order_holds() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let trips = Vec::from_iter((0..random.usize(1..5)).map(|_| random.usize(2..6)));
        let mut tasks = Vec::from_iter(trips.iter().map(|_| random.usize(0..3)));
        tasks.push(random.usize(1..4));
        let mut rings = [(); 4].map(|()| Ring { has_ended: Default::default(), freed: 0, most: 0 });
        play(&mut rings, &tasks, &trips, 0);
        let answer = Folder::new().write("k.py", nest(&tasks, &trips)).ask("rings case/k.py");
        assert_eq!(pick(&answer["rings"], &["slots"]), json!(rings.map(|ring| ring.most)), "{tasks:?} {trips:?}");
    }
}

#[test]
fn check_warns_only_if_the_default_window_cannot_work() {
    let folder = Folder::new();
    // The last ring holds one task of the third scope, and all those of the scopes within it.
    for (trips, codes) in [(16_382, vec![]), (16_383, vec!["ring-too-small"])] {
        folder.write("k.py", nest(&[0, 0, 1, 1], &[2, 2, trips]));
        let mut found = folder.codes("check case/k.py");
        found.retain(|code| code.starts_with("ring"));
        assert_eq!(found, codes);
    }
    assert_contains(&folder.ask("rings case/k.py")["run_config"], "ring_task_window=[16384, 16384, 16384, 32768]");

    let kernel = folder.read("k.py");
    folder.write("sizes.py", "import os\nos.environ.setdefault('PTO2_RING_TASK_WINDOW', '32768')\nROWS = 1\n");
    folder.write("other_test.py", "SIZES = dict(ring_task_window=32768)\n");
    for (line, code) in [
        ("# ring_task_window", "ring-too-small"),
        ("SIZES = dict(ring_heap=1)", "ring-too-small"),
        ("from other_test import SIZES", "ring-too-small"),
        ("SIZES = dict(ring_task_window=32768)", "not-checked"),
        ("from sizes import ROWS", "not-checked"),
    ] {
        folder.write("k.py", format!("{kernel}\n{line}\n"));
        let answer = folder.ask("check case/k.py");
        let mut findings = answer["findings"].as_array().unwrap().clone();
        findings.retain(|finding| finding["message"].as_str().unwrap().contains("in ring 3"));
        assert_eq!(pick(&json!(findings), &["code"]), json!([code]), "{line}");
    }
}

#[test]
fn no_size_is_promised_if_a_count_of_trips_depends_on_data() {
    let text = nest(&[0, 0, 1, 1], &[2, 2, 77]).replace("77", "pl.read(n, [0])");
    let text = text.replace("def main(", "def main(n: pl.Tensor[[8], pl.INT32], ");
    let answer = Folder::new().write("k.py", text).ask("rings case/k.py");
    assert_eq!(json!([answer["run_config"], pick(&answer["findings"], &["code"])]), json!([null, ["unknown-demand"]]));
}

#[test]
fn a_scope_takes_what_its_ring_hands_out_while_it_is_open() {
    let folder = Folder::recorded("device/counted");
    let recorded = pick(&folder.ask("rings case")["recorded"], &["scopes", "most_slots", "most_heap_bytes"]);
    assert_eq!(recorded, json!([[1, 0, 0], [1, 3, 4096], [3, 7, 6144], [0, 0, 0]]));

    let stopped =
        |text: String| String::from_iter(text.replace("\"total\": 10", "\"total\": 3").split_inclusive('\n').take(4));
    folder.rewrite("scope_stats/scope_stats.jsonl", stopped);
    assert_contains(&folder.finding("open-scope").unwrap()["message"], "`main.cpp:14` on ring 2");
}

#[test]
fn a_scope_that_pypto_folds_away_fills_the_ring_around_it() {
    let tensor = "pl.Tensor[[8192, 16384], pl.FP32]";
    for (heading, ring) in [("for i in pl.range(1)", 1), ("if 1 == 1", 1), ("for i in pl.range(2)", 2)] {
        let text = format!(
            "@pl.jit.incore
def fill(a: F, out: pl.Out[{tensor}]):
    out[0:16, 0:64] = a[:, :]
    return out
@pl.jit
def main(a: F):
    {heading}:
        large = pl.create_tensor([8192, 16384], dtype=pl.FP32)
        large = fill(a, large)
"
        );
        let answer = Folder::new().write("k.py", kernel(&text)).ask("rings case/k.py");
        assert_eq!(answer["rings"][ring]["heap_bytes"], 512 << 20, "{heading}");
        assert!(answer["rings"][2]["enough_heap_bytes"].as_u64() >= Some(512 << 20));
    }
}

#[test]
fn the_options_of_a_program_hold_however_it_is_named() {
    let snapshot = "# pypto.program: p
@pl.program
class p:
    @pl.function(type=pl.FunctionType.InCore)
    def fill(self, out: pl.Out[F]):
        return out
    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, n: pl.Scalar[pl.INDEX], out: pl.Out[F]):
        for i in pl.range(2):
            for j in pl.range(2):
                first = self.fill(out)
                for k in pl.range(n):
                    filled = self.fill(out)
        return out
";
    let folder = Folder::new();
    folder.write("build/passes_dump/00_frontend.py", snapshot.replace("[F]", "[pl.Tensor[[16, 64], pl.FP32]]"));
    folder.write("run.log", "[ERROR] report_deadlock: FATAL: Task Allocator Deadlock - Task Ring Full! ring=3\n");
    let needed =
        |options: &str| folder.ask(&format!("diagnose case/run.log {options}"))["failures"][0]["needed"].take();
    assert_eq!(needed("--program case/build --scalar n=500"), 512);
    assert_eq!(needed("case/build --scalar n=500"), 512);
    assert_ne!(needed("case/build --scalar n=500 --max-steps 3"), 512);

    folder.write("small.py", nest(&[1], &[]).replace("def main(", "def main(n: pl.Scalar[pl.INDEX], "));
    assert_eq!(folder.ask("rings case/small.py --program case/build --scalar n=500")["rings"][3]["least_window"], 512);
}
