//! What `verify` needs for a real model: each task is run once, a saved call gives the inputs, and rings have sizes.

use serde_json::{Value, json};

use crate::checking::reply;
use crate::running::{floats, npy};
use crate::support::{Folder, assert_contains, items, pick};

/// Each snapshot is a list of functions.
pub fn build(snapshots: &[&str]) -> Folder {
    let folder = Folder::new();
    for (index, functions) in snapshots.iter().enumerate() {
        let name = if index == 0 { "frontend" } else { "after_Simplify" };
        let text = functions.replace("MATRIX", "pl.Tensor[[16, 16], pl.FP32]");
        let indented = String::from_iter(text.lines().map(|line| format!("    {line}\n")));
        let path = format!("passes_dump/{index:02}_{name}.py");
        folder.write(&path, format!("# pypto.program: p\n@pl.program\nclass p:\n{indented}"));
    }
    folder
}

fn verdicts(answer: &Value) -> Value {
    pick(&answer["subjects"][0]["stages"], &["verdict"])
}

const OUTLINED: &str = "@pl.function(type=pl.FunctionType.InCore)
def subtract(a: MATRIX, b: MATRIX, c: pl.Out[MATRIX], row: pl.Scalar[pl.INDEX]):
    part = pl.tile.sub(pl.tile.load(a, [row, 0], [8, 16]), pl.tile.load(b, [row, 0], [8, 16]))
    pl.tile.store(part, [row, 0], c)
@pl.function(type=pl.FunctionType.InCore)
def scale(c: pl.InOut[MATRIX]):
    pl.tile.store(pl.tile.muls(pl.tile.load(c, [0, 0], [16, 16]), 2.0), [0, 0], c)
@pl.function(type=pl.FunctionType.Orchestration)
def main(self, x: MATRIX, w: MATRIX, y: pl.Out[MATRIX]):
    for row in pl.range(0, 16, 8):
        self.subtract(x, w, y, row)
    self.scale(y)
    return y";

const SCOPES: &str = "@pl.function(type=pl.FunctionType.Orchestration)
def main(self, x: MATRIX, w: MATRIX, y: pl.Out[MATRIX]):
    for row in pl.range(0, 16, 8):
        with pl.at(level=pl.Level.CORE_GROUP):
            part = pl.tensor.sub(pl.tensor.slice(x, [8, 16], [row, 0]), pl.tensor.slice(w, [8, 16], [row, 0]))
            y = pl.tensor.assemble(y, part, [row, 0])
    with pl.at(level=pl.Level.CORE_GROUP):
        y = pl.tensor.assemble(y, pl.tensor.muls(y, 2.0), [0, 0])";

#[test]
fn only_the_tasks_that_a_pass_changed_are_run_again() {
    for (program, doubled) in [(OUTLINED, "pl.tile.muls("), (SCOPES, "pl.tensor.muls(")] {
        let renamed = program.replace("part", "piece").replace("pl.range", "pl.parallel");
        // Dividing by a half changes the last task, and no bit of its result.
        let changed = renamed.replace(doubled, &doubled.replace("muls", "divs")).replace("2.0", "0.5");
        let folder = build(&[program, &renamed, &changed]);
        folder.write("in/x.npy", floats("16, 16", [3.0; 256])).write("in/w.npy", floats("16, 16", [1.0; 256]));
        folder.write("in/y.npy", floats("16, 16", [0.0; 256]));
        let answer = folder.ask("verify case --inputs case/in");
        assert_eq!(verdicts(&answer), json!(["right", "right", "right"]));
        assert_eq!(pick(&answer["subjects"], &["tasks", "distinct_tasks"]), json!([[9, 4]]), "{program}");
    }
}

#[test]
fn a_task_is_not_taken_for_one_with_other_arguments_or_other_bytes() {
    for (program, old, new) in [
        (OUTLINED, "(x, w, y, row)", "(w, x, y, row)"),
        (OUTLINED, "(x, w, y, row)", "(x, x, y, row)"),
        (OUTLINED, "(x, w, y, row)", "(x, w, y, 0)"),
        (OUTLINED, "a: MATRIX, b: MATRIX", "b: MATRIX, a: MATRIX"),
        (OUTLINED, "self.scale(y)", "self.scale(y)\n    self.scale(y)"),
        (OUTLINED, "\n    self.scale(y)", ""),
        (OUTLINED, "pl.range(0, 16, 8)", "pl.range(0, 8, 8)"),
        (OUTLINED, "pl.tile.sub(", "pl.tile.add("),
        (OUTLINED, "part = ", "part: pl.Tile[[8, 16], pl.FP8E5M2] = "),
        (SCOPES, "slice(x,", "slice(y,"),
        (SCOPES, "    for row", "    w = x\n    for row"),
        (SCOPES, "    for row", "    w = pl.tensor.transpose(w, 0, 1)\n    for row"),
        (SCOPES, "pl.range(0, 16, 8)", "pl.range(8, 16, 8)"),
        (SCOPES, "2.0", "2.5"),
    ] {
        assert_contains(program, old);
        let answer = reply(&build(&[program, &program.replace(old, new), program]), "verify case").1;
        assert_eq!(verdicts(&answer), json!(["right", "wrong", "right"]), "{new}");
    }
}

const ROUNDED: &str = "@pl.function(type=pl.FunctionType.InCore)
def f(x: MATRIX, y: pl.Out[pl.Tensor[[16, 16], pl.BF16]]):
    part = pl.tile.muls(pl.tile.load(x, [0, 0], [16, 16]), 3.0)
    pl.tile.store(pl.tile.cast(part, pl.BF16, mode='rint'), [0, 0], y)";

#[test]
fn only_a_pass_that_changes_a_rounding_gets_the_tolerance_of_a_narrow_type() {
    let rounded_twice = ROUNDED.replace(
        "pl.tile.muls(pl.tile.load(x, [0, 0], [16, 16]),",
        "pl.tile.muls(pl.tile.cast(pl.tile.cast(pl.tile.load(x, [0, 0], [16, 16]), pl.BF16), pl.FP32),",
    );
    let renamed = rounded_twice.replace("part", "piece");
    assert_eq!(verdicts(&build(&[ROUNDED, &rounded_twice, &renamed]).ask("verify case")), json!(vec!["right"; 3]));
    let unknown = rounded_twice.replace("muls", "novel");
    let answer = reply(&build(&[ROUNDED, &rounded_twice, &unknown, &renamed]), "verify case").1;
    assert_eq!(verdicts(&answer), json!(["right", "right", "unchecked", "right"]));

    for (old, new) in [("3.0", "3.01"), ("rint", "floor")] {
        // A later pass that does change a rounding does not excuse the fault.
        let folder = build(&[ROUNDED, &ROUNDED.replace(old, new), &rounded_twice.replace(old, new), ROUNDED]);
        let answer = reply(&folder, "verify case").1;
        assert_eq!(verdicts(&answer), json!(["right", "wrong", "wrong", "right"]), "{new}");
        assert_contains(&answer["first_wrong"]["message"], "held to FP32's tolerance");
        folder.ask("verify case --rtol 0.016");
    }
}

#[test]
fn a_saved_integer_output_does_not_hide_a_missing_store_of_zeros() {
    let program = "@pl.function(type=pl.FunctionType.InCore)
def f(y: pl.Out[pl.Tensor[[16, 16], pl.INT32]]):
    ZEROS
    pl.tile.store(pl.tile.full([8, 16], pl.INT32, 7), [0, 0], y)";
    let zeros = "pl.tile.store(pl.tile.full([8, 16], pl.INT32, 0), [8, 0], y)";
    let folder = build(&[&program.replace("ZEROS", zeros), &program.replace("ZEROS", "pass")]);
    folder
        .put("call_arguments/arguments.json", &json!({ "version": 1, "left_out": {} }))
        .write("call_arguments/y.npy", npy("<i4", "16, 16", [0; 1024]));
    let answer = reply(&folder, "verify case").1;
    assert_eq!(answer["subjects"][0]["saved_arguments"]["used"], json!(["y"]));
    assert_eq!(verdicts(&answer), json!(["right", "wrong"]));
}

const LOOKUP: &str = "@pl.function(type=pl.FunctionType.InCore)
def f(at: pl.Tensor[[1], pl.INT32], x: pl.Tensor[[ROWS, 16], pl.FP32], y: pl.Out[MATRIX]):
    row = pl.tensor.read(at, [0]) - 5000
    pl.tile.store(pl.tile.muls(pl.tile.load(x, [0, 0], [2, 16]), 2.0), [row * row, 0], y)";

fn with_saved_call(folder: Folder) -> Folder {
    folder
        .put("call_arguments/arguments.json", &json!({ "version": 1, "left_out": {} }))
        .write("call_arguments/at.npy", npy("<i4", "1,", 5002_i32.to_le_bytes()))
        .write("call_arguments/x.npy", floats("2, 16", [0.0; 32]))
        .write("call_arguments/y.npy", floats("16, 16", [0.0; 256]));
    folder
}

#[test]
fn a_saved_call_gives_the_indices_that_no_draw_finds() {
    let folder = with_saved_call(build(&[LOOKUP, &LOOKUP.replace("row * row", "row + row")]));
    let answer = folder.ask("verify case");
    assert_eq!(answer["subjects"][0]["saved_arguments"], json!({ "used": ["at", "x", "y"], "missing": [] }));
    assert_contains(pick(&answer["findings"], &["code"]), "saved-arguments");
    let (status, answer) = reply(&folder, "verify case --synthetic");
    assert_eq!((status, &answer["subjects"][0]["saved_arguments"]), (1, &Value::Null));

    // One was past the quota, and one is from before the kernel was changed.
    folder.remove("call_arguments/x.npy").write("call_arguments/y.npy", floats("4,", [0.0; 4]));
    folder.put("call_arguments/arguments.json", &json!({ "version": 1, "left_out": { "x": [2, 16] } }));
    assert_contains(&folder.ask("verify case")["findings"], "no values that fit `x` and `y`");
    folder.write("call_arguments/x.pt", "text");
    assert_contains(folder.refusal("verify case"), "With --synthetic it is not read");
}

#[test]
fn a_saved_call_of_zeros_hides_no_fault() {
    let folder = with_saved_call(build(&[LOOKUP, &LOOKUP.replace("2.0", "3.0")]));
    assert_eq!(verdicts(&reply(&folder, "verify case").1), json!(["right", "wrong"]));
}

#[test]
fn races_use_a_saved_call_and_a_page_holds_none_of_it() {
    let folder = Folder::recorded("feed-forward");
    let page = |name: &str| {
        folder.text(&format!("export case --include-private --out {name}.html"));
        std::fs::metadata(folder.path(&format!("../{name}.html"))).unwrap().len()
    };
    let size = page("first");
    folder
        .put("call_arguments/arguments.json", &json!({ "version": 1, "left_out": {} }))
        .write("call_arguments/x.npy", floats("64, 256", (0..64 * 256).map(|at| (at as f32).sin())));
    assert_contains(pick(&folder.ask("verify case --races --strict")["findings"], &["code"]), "saved-arguments");
    assert!(page("again").abs_diff(size) < 100);
}

/// The cube pushes `count` tiles and only then sets the event that lets the lane pop them.
fn burst(slots: u32, count: u32, free: &str) -> String {
    let pipe = format!("initialize_pipe(0, 0, dir_mask=1, slot_size=1024, slot_num={slots})");
    format!(
        "@pl.function(type=pl.FunctionType.AIC)
def cube(x: MATRIX, y: pl.Out[MATRIX]):
    pl.system.aic_{pipe}
    for i in pl.range({count}):
        pl.tile.tpush_to_aiv(pl.tile.load(x, [0, 0], [16, 16]), split=0)
    pl.system.sync_set(1)
@pl.function(type=pl.FunctionType.AIV)
def lane(x: MATRIX, y: pl.Out[MATRIX]):
    pl.system.aiv_{pipe}
    pl.system.sync_wait(1)
    for i in pl.range({count}):
        tile: pl.Tile[[16, 16], pl.FP32, pl.Mem.Vec] = pl.tile.tpop_from_aic(split=0)
        pl.tile.store(tile, [0, 0], y)
        {free}
@pl.function(type=pl.FunctionType.Group)
def both(self, x: MATRIX, y: pl.Out[MATRIX]):
    self.cube(x, y)
    self.lane(x, y)"
    )
}

/// Why the second of two snapshots is unchecked.
fn stop_of(second: &str, platform: &str) -> String {
    let folder = build(&[&burst(8, 1, "pass"), second]);
    folder.put("compiled_meta.json", &json!({ "schema": 1, "params": [], "platform": platform }));
    let answer = reply(&folder, "verify case").1;
    items(&answer["unchecked"]).last().map_or("", |own| own["reason"].as_str().unwrap()).into()
}

#[test]
fn a_ring_that_is_too_small_deadlocks() {
    let free = "pl.system.tfree_to_aic(tile)";
    assert_eq!(stop_of(&burst(3, 3, free), "a2a3"), "");
    assert_contains(stop_of(&burst(2, 3, free), "a2a3"), "`pl.tile.tpush_to_aiv` waits for room in a ring of 2 slots");
    assert_eq!(stop_of(&burst(2, 8, free).replace(", slot_num=2", ""), "a2a3"), "");
    assert_contains(stop_of(&burst(2, 9, free).replace(", slot_num=2", ""), "a2a3"), "a ring of 8 slots");
    assert_contains(stop_of(&burst(2, 1, free).replace("1024", "512"), "a2a3"), "1024 bytes into a slot of 512");
}

#[test]
fn slots_come_back_in_batches_and_on_a5_only_by_tfree() {
    let streaming = |free| burst(2, 7, free).replace("pl.system.sync_wait(1)", "pass");
    assert_eq!(stop_of(&streaming("pl.system.tfree_to_aic(tile)"), "a5"), "");
    assert_eq!(stop_of(&streaming("pass"), "a2a3"), "");
    assert_contains(stop_of(&streaming("pass"), "a5"), "deadlock");

    // One tile is popped before the event, so a slot is free. A ring of 2 reports only every second one.
    let early = |slots, count| {
        let first = "first: pl.Tile[[16, 16], pl.FP32, pl.Mem.Vec] = pl.tile.tpop_from_aic(split=0)";
        let wait = format!("{first}\n    pl.system.sync_wait(1)\n    for i in pl.range({slots})");
        burst(slots, count, "pass").replace(&format!("pl.system.sync_wait(1)\n    for i in pl.range({count})"), &wait)
    };
    assert_eq!(stop_of(&early(3, 4), "a2a3"), "");
    assert_contains(stop_of(&early(2, 3), "a2a3"), "a ring of 2 slots");
}

#[test]
fn the_reply_says_what_was_not_modelled() {
    let aspects = |program: &str| pick(&build(&[program, program]).ask("verify case")["not_modelled"], &["aspect"]);
    assert_eq!(aspects(OUTLINED), json!(["device-code", "layouts", "task-order"]));
    assert_eq!(aspects(&burst(2, 1, "pass")), json!(["device-code", "layouts", "queue-slots", "task-order"]));
    assert_contains(build(&[SCOPES, SCOPES]).text("verify case"), "Not modelled: the generated device code");
}
