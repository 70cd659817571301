//! `verify`, on real builds and on those with a planted fault.

use serde_json::{Value, json};

use crate::checking::reply;
use crate::running::floats;
use crate::support::{Folder, assert_contains, items, pick, row};

fn snapshots_of(build: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(&format!("{build}/passes_dump"), "passes_dump");
    folder
}

fn snapshots_with_run() -> Folder {
    let folder = snapshots_of("feed-forward");
    folder.copy("feed-forward/dfx_outputs", "dfx_outputs");
    folder
}

/// Changes each line that has `part`, in these snapshots.
fn plant(folder: &Folder, snapshots: std::ops::Range<u32>, part: &str, change: impl Fn(&str) -> String) {
    for name in folder.path("passes_dump").read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap())
    {
        let (path, index) = (format!("passes_dump/{name}"), name[..2].parse().unwrap());
        if snapshots.contains(&index) {
            assert_contains(folder.read(&path), part);
            folder.write(
                &path,
                String::from_iter(
                    folder.read(&path).lines().map(|it| if it.contains(part) { change(it) } else { it.into() } + "\n"),
                ),
            );
        }
    }
}

fn first_wrong(found: &Value) -> Value {
    pick(&json!([found["first_wrong"]]), &["index", "name", "mode"])[0].clone()
}

#[test]
fn a_real_miscompile_is_found_in_memory_with_both_statements() {
    let folder = snapshots_of("rotation");
    let (status, found) = reply(&folder, "verify case");
    assert_eq!(
        (status, first_wrong(&found), &found["unchecked"]),
        (1, json!([34, "MemoryReuse", "memory"]), &json!([]))
    );
    let (writer, reader) = (&found["first_wrong"]["statement"], &found["first_wrong"]["reader"]);
    assert_contains(&writer["text"], "pl.tile.move(");
    assert_eq!(reader["line"], writer["line"].as_u64().unwrap() + 1);
    assert_contains(&reader["text"], &format!("pl.tile.move({}", reader["name"].as_str().unwrap()));
    assert_eq!(pick(&found["findings"], &["code"]), json!(["wrong-pass"]));
    assert!(found["subjects"][0]["runs"].as_u64().unwrap() < 66, "identical snapshots run once");
}

#[test]
fn a_carry_that_nothing_moves_is_not_blamed_on_the_last_write_to_its_bytes() {
    let (folder, path) = (snapshots_of("rotation"), "passes_dump/34_after_MemoryReuse.py");
    let text = folder.read(path).replace(", behind__ssa_v3_mv)", ", behind__ssa_v3)");
    let mut lines = Vec::from_iter(text.lines().filter(|line| !line.contains("behind__ssa_v3_mv: ")));
    let behind = lines.iter().position(|line| line.contains("behind__tile: ")).unwrap();
    // The bytes of `behind` are written before the value that should reach them, and then after it.
    for _ in 0..2 {
        let found = reply(folder.write(path, lines.join("\n") + "\n"), "verify case").1;
        assert_contains(&found["first_wrong"]["message"], "lies elsewhere, and nothing moves it there");
        assert_eq!(found["first_wrong"]["statement"]["name"], "ahead__tile");
        assert_eq!(found["first_wrong"]["reader"]["name"], "behind__iter_v1");
        lines.swap(behind, behind + 1);
    }
}

#[test]
fn a_sound_build_with_queues_and_blocks_is_right_as_a_whole_and_by_kernel() {
    let folder = snapshots_with_run();
    let whole = folder.ask("verify --strict case");
    assert_eq!(pick(&whole["subjects"][0]["stages"], &["verdict"]), json!(vec!["right"; 50]));
    let each = folder.ask("verify --strict --each-function case");
    assert_eq!(
        pick(&each["subjects"], &["function", "truth"]),
        json!([
            ["down_proj", "OutlineIncoreScopes"],
            ["gated", "OutlineIncoreScopes"],
            ["rms_norm", "OutlineIncoreScopes"]
        ])
    );
    assert_eq!(folder.ask("verify case --function gated_aiv")["subjects"][0]["function"], "gated");
}

#[test]
fn a_jump_that_the_passes_leave_fails_though_each_snapshot_is_right() {
    let program = "# pypto.program: P
import pypto.language as pl
@pl.program
class P:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, a: pl.Tensor[[4, 8], pl.FP32], out: pl.Out[pl.Tensor[[4, 8], pl.FP32]]):
        for i in pl.range(4):
            if i == 2:
                break
            pl.tile.store(pl.tile.load(a, [i, 0], [1, 8]), [i, 0], out)
";
    let folder = Folder::new();
    folder.write("passes_dump/00_frontend.py", program).write("passes_dump/01_after_UnrollLoops.py", program);
    assert_eq!(reply(&folder, "verify case").0, 0, "a later pass may still turn it into a condition");

    folder.write("passes_dump/02_after_CtrlFlowTransform.py", program);
    let (status, found) = reply(&folder, "verify case");
    assert_eq!((status, &found["first_wrong"]), (1, &Value::Null));
    let dropped = items(&found["findings"]).iter().find(|finding| finding["code"] == "dropped-jump");
    assert_eq!(dropped.unwrap()["build"]["lines"], json!([9]));
}

#[test]
fn a_wrong_value_is_traced_to_its_statement() {
    let folder = snapshots_with_run();
    plant(&folder, 22..50, "pl.tile.neg(", |it| it.replace("tile.neg(", "tile.abs("));
    let (_, found) = reply(&folder, "verify case");
    assert_eq!(first_wrong(&found), json!([22, "ExpandMixedKernel", "value"]));
    assert_contains(&found["first_wrong"]["statement"]["text"], "pl.tile.abs(");
    folder.ask("verify case --function rms_norm");
    assert_eq!(first_wrong(&reply(&folder, "verify case --function gated").1), first_wrong(&found));
}

#[test]
fn a_wrong_address_shows_only_in_memory() {
    let folder = snapshots_with_run();
    plant(&folder, 35..50, "def rms_norm(", str::to_owned);
    let to_start = |line: &str| {
        let (head, rest) = line.split_once("pl.const(").unwrap();
        format!("{head}pl.const(0,{}", rest.split_once(',').unwrap().1)
    };
    plant(&folder, 35..50, "damping__tile: ", to_start);
    plant(&folder, 35..50, "= pl.tile.mul(rows__tile", to_start);
    plant(&folder, 35..50, "rows__tile: ", to_start);
    assert_eq!(
        first_wrong(&reply(&folder, "verify case --function rms_norm").1),
        json!([35, "AllocateMemoryAddr", "memory"])
    );
}

#[test]
fn a_missing_store_cannot_hide_and_nor_can_a_fault_behind_nans() {
    let folder = snapshots_of("rotation");
    plant(&folder, 20..21, "pl.tile.store(", |it| format!("{} = out__ssa_v0", it.split(':').next().unwrap()));
    let found = reply(&folder, "verify case").1;
    assert_eq!(found["first_wrong"]["index"], 20);
    assert_contains(&found["first_wrong"]["message"], "Nothing writes that element");

    // With signed inputs every row's sum of roots is a NaN.
    let program = |factor| {
        format!(
            "# pypto.program: _jit_f\nimport pypto.language as pl\n@pl.program\nclass _jit_f:\n    @pl.function\n    def f(self, x: pl.Tensor[[8, 64], pl.FP32], y: pl.Out[pl.Tensor[[8, 1], pl.FP32]]):\n        y = pl.tensor.assemble(y, pl.tensor.muls(pl.tensor.row_sum(pl.tensor.sqrt(x)), {factor}), [0, 0])\n        return y\n"
        )
    };
    let folder = Folder::new();
    folder
        .write("passes_dump/00_frontend.py", program("2.0"))
        .write("passes_dump/01_after_Simplify.py", program("2.01"));
    assert_eq!(first_wrong(&reply(&folder, "verify case").1), json!([1, "Simplify", "value"]));

    folder.write("in/x.npy", floats("8, 64", [4.0; 512])).write("want/y.npy", floats("8, 1", [128.0 * 2.01; 8]));
    let held = reply(&folder, "verify case --inputs case/in --expect case/want").1;
    assert_eq!(pick(&held["subjects"][0]["stages"], &["verdict"]), json!(["wrong", "right"]));
}

#[test]
fn what_cannot_be_run_is_unchecked_and_fails_the_gate() {
    let folder = snapshots_of("rotation");
    plant(&folder, 13..14, "pl.tile.muls(", |it| it.replace("tile.muls(", "tile.novel("));
    plant(&folder, 15..16, "pl.tile.store(", |line| line.replace("[0, 0]", "[4, 0]"));
    (34..50).for_each(|index| {
        glob::glob(&format!("{}/{index}_*", folder.path("passes_dump").display()))
            .unwrap()
            .for_each(|it| std::fs::remove_file(it.unwrap()).unwrap())
    });
    let (status, found) = reply(&folder, "verify case");
    assert_eq!(
        (status, &found["first_wrong"], pick(&found["unchecked"], &["index"])),
        (1, &Value::Null, json!([13, 15]))
    );
    assert_contains(&found["unchecked"][0]["reason"], "`pl.tile.novel` is not supported");
    assert_contains(&found["unchecked"][1]["reason"], "indices 4 to 11 on axis 0 of `out`");
    assert_contains(pick(&found["findings"], &["code"]), "unchecked-stage");
}

#[test]
fn a_pass_that_makes_a_load_run_past_the_end_is_wrong() {
    let folder = snapshots_of("rotation");
    plant(&folder, 15..16, "pl.tile.load(", |line| line.replace("[0, 0]", "[4, 0]"));
    let (status, found) = reply(&folder, "verify case");
    assert_eq!((status, first_wrong(&found)), (1, json!([15, "LegalizeTileCast", "value"])));
    assert_contains(&found["first_wrong"]["statement"]["text"], "pl.tile.load(x__ssa_v0, [4, 0]");
}

#[test]
fn a_missing_edge_is_a_race_and_bytes_are_counted() {
    let folder = snapshots_with_run();
    let sound = &folder.ask("verify --races --strict case")["runs"][0];
    assert_eq!((&sound["tasks"], &sound["races"]), (&json!(11), &json!([])));
    let norm = items(&sound["traffic"]).iter().find(|it| it["function"] == "rms_norm").unwrap();
    assert_eq!((&norm["read_bytes"], &norm["written_bytes"]), (&json!(64 * 256 * 4), &json!(64 * 256 * 2)));
    let total_us = row(&folder.ask("functions case")["runs"][0]["functions"], "rms_norm")["total_us"].as_f64().unwrap();
    assert!((norm["gb_per_s"].as_f64().unwrap() - 64.0 * 256.0 * 6.0 / total_us / 1e3).abs() < 1e-9);

    folder.edit("dfx_outputs/deps.json", |graph| {
        let last = items(&graph["edges"]).iter().rfind(|it| it["source"] == "tensormap").unwrap().clone();
        graph["edges"]
            .as_array_mut()
            .unwrap()
            .retain(|it| (&it["pred"], &it["succ"]) != (&last["pred"], &last["succ"]));
    });
    let (status, found) = reply(&folder, "verify --races case");
    let races = pick(&found["runs"][0]["races"], &["functions", "accesses", "tensor", "count", "bytes"]);
    assert_eq!((status, races), (1, json!([[["gated", "down_proj"], ["writes", "reads"], "hidden", 1, 64 * 128 * 2]])));
    assert_eq!(pick(&found["findings"], &["code"]), json!(["race"]));

    folder.edit("dfx_outputs/deps.json", |graph| _ = graph["tasks"].as_array_mut().unwrap().pop());
    assert_contains(folder.refusal("verify --races case"), "the build submits 11 tasks, and the graph has 10");
}

/// A build of two snapshots, which differ in what stands for `?`.
fn pair(body: &str, right: &str, wrong: &str) -> Folder {
    let head = "# pypto.program: _jit_f\nimport pypto.language as pl\n@pl.program\nclass _jit_f:\n    @pl.function\n    def f(self, g: pl.Tensor[[1], pl.INT32], x: pl.Tensor[[8, 64], pl.FP32], y: pl.Out[pl.Tensor[[8, 64], pl.FP32]], z: pl.Out[pl.Tensor[[8, 64], pl.BF16]]):\n";
    let text = format!("{head}        z = pl.tensor.assemble(z, pl.tensor.cast(x, pl.BF16), [0, 0])\n        {body}\n");
    let folder = Folder::new();
    folder
        .write("passes_dump/00_frontend.py", text.replace('?', right))
        .write("passes_dump/01_after_Simplify.py", text.replace('?', wrong));
    folder
}

#[test]
fn faults_show_that_need_a_zero_an_extreme_or_a_fine_tolerance() {
    let store = |value: &str| format!("y = pl.tensor.assemble(y, {value}, [0, 0])");
    for (body, right, wrong) in [
        (format!("if pl.tensor.read(g, [0]) == 0:\n            {}", store("pl.tensor.muls(x, ?)")), "2.0", "9.0"),
        (store("pl.tensor.maximum(pl.tensor.row_max(x), ?)"), "-9.0", "0.0"),
        (store("pl.tensor.minimum(x, ?)"), "6.0", "1.5"),
        (store("pl.tensor.muls(x, ?)"), "2.0", "2.01"),
    ] {
        assert_eq!(reply(&pair(&body, right, wrong), "verify case").1["first_wrong"]["index"], 1, "{body}");
    }
    let folder = pair(
        &format!("if pl.tensor.read(g, [0]) == 5000:\n            {}", store("pl.tensor.muls(x, ?)")),
        "2.0",
        "9.0",
    );
    let hidden = folder.ask("verify case");
    assert_eq!(
        (pick(&hidden["findings"], &["code"]), &hidden["subjects"][0]["unreached"]),
        (json!(["compile-failed", "not-checked"]), &json!([9]))
    );

    folder
        .write("want/y.npy", floats("8, 64", [1.0; 512]))
        .write("in/x.npy", floats("8, 64", [1.0; 512]))
        .write("nan/y.npy", floats("8, 64", [f32::NAN; 512]));
    for (options, cause) in [
        ("case/want --inputs case/in", "--inputs lacks g.npy"),
        ("case/in", "has none of y.npy and z.npy"),
        ("case/nan", "only NaNs"),
    ] {
        assert_contains(folder.refusal(&format!("verify case --expect {options}")), cause);
    }
}
