//! `compile`, and `run --engine compiled`.

use serde_json::{Value, json};

use crate::checking::{kernel, reply};
use crate::running::floats;
use crate::support::{Folder, assert_contains, items, pick, repository, row};

const CHAIN: &str = "@pl.jit
def chain(x: F, y: pl.Out[F]):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"blend\"):
        grown = pl.exp(x)
        y[:] = pl.mul(pl.add(grown, x), grown)
    return y
";

pub fn with_kernel(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.py", kernel(text));
    folder
}

/// Runs `k.py` with both engines, and leaves the build in `build`.
#[track_caller]
pub fn assert_engines_agree(folder: &Folder, options: &str) -> Value {
    folder.ask(format!("run case/k.py --out case/want {options}").trim());
    let given = format!("--inputs case/want/inputs --expect case/want {options}");
    let ran = folder.ask(format!("run case/k.py --threads 4 --out case/build {given}").trim());
    assert!(items(&ran["outputs"]).iter().all(|it| it["matches"] == true) && ran["outputs"] != json!([]), "{ran}");
    let verified = folder.ask(format!("verify case/build {}", given.split("--constant").next().unwrap()).trim());
    assert_eq!((&verified["first_wrong"], &verified["unchecked"]), (&Value::Null, &json!([])));
    ran
}

fn last_snapshot(folder: &Folder) -> String {
    folder.files().into_iter().rfind(|it| it.starts_with("build/passes_dump")).unwrap()
}

#[test]
fn a_build_has_the_folders_of_pyptos_and_every_viewer_reads_it() {
    let folder = with_kernel(CHAIN);
    let built = folder.ask("compile case/k.py --out case/build");
    assert_eq!((&built["entry"], &built["findings"]), (&json!("chain"), &json!([])));
    insta::assert_snapshot!(folder.files().join("\n"));

    let passes = folder.ask("passes case/build");
    let stages = &passes["compilations"][0]["stages"];
    assert_eq!((&passes["status"], &row(stages, "MemoryReuse")["changed"]), (&json!("succeeded"), &json!(true)));
    assert!(row(stages, "Simplify")["duration_ms"].is_number());
    let memory = &folder.ask("memory case/build")["memory"];
    assert_eq!(pick(memory, &["function", "space", "peak_bytes"]), json!([["blend", "Vec", 2 * 16 * 64 * 4]]));
    assert_eq!(row(&built["functions"], "blend")["peak_bytes"]["Vec"], memory[0]["peak_bytes"]);
    let grown = items(&memory[0]["buffers"]).iter().find(|it| it["name"].as_str().unwrap().starts_with("grown"));
    assert_eq!(grown.unwrap()["source"]["line"], 5);
    let code = folder.files().into_iter().find(|it| it.starts_with("build/kernels")).unwrap();
    assert_contains(folder.read(&code), "#line 5 \"");
}

#[test]
fn each_example_compiles_and_gives_the_interpreters_result() {
    for name in ["softmax", "rms_norm", "swiglu", "matmul"] {
        let folder = Folder::new();
        folder.write("k.py", std::fs::read(repository().join(format!("examples/kernels/{name}.py"))).unwrap());
        assert_engines_agree(&folder, if name == "matmul" { "--constant SIZE=256" } else { "--constant ROWS=16" });
    }
    let folder = Folder::new();
    folder.write("k.py", std::fs::read(repository().join("examples/transformer-block/kernel.py")).unwrap());
    assert_engines_agree(&folder, "--constant TOKENS=64");
}

#[test]
fn a_wrong_address_in_the_plan_changes_the_result() {
    let folder = with_kernel(CHAIN);
    assert_engines_agree(&folder, "");
    let snapshot = folder.read(&last_snapshot(&folder));
    let planted = snapshot.replace("pl.const(4096, pl.INT64)", "pl.const(32, pl.INT64)");
    assert_ne!(planted, snapshot);
    for (text, matches) in [(snapshot, true), (planted, false)] {
        let line = "run case/last.py --engine compiled --inputs case/want/inputs --expect case/want";
        assert_eq!(reply(folder.write("last.py", text), line).1["outputs"][0]["matches"], matches);
    }
}

#[test]
fn pyptos_own_plan_runs_as_it_does_in_the_interpreter() {
    let last = repository().join("examples/feed-forward/passes_dump/49_after_MaterializeValidShapeSymbols.py");
    let folder = Folder::new();
    assert_contains(folder.write("last.py", std::fs::read(last).unwrap()).read("last.py"), "FunctionType.Spmd");
    folder.ask("run case/last.py --out case/want");
    let ran = folder.ask("run case/last.py --engine compiled --inputs case/want/inputs --expect case/want");
    assert_eq!(pick(&ran["outputs"], &["matches"]), json!([true]));
}

#[test]
fn an_overflow_is_explained_and_leaves_the_snapshots_before_it() {
    let folder = with_kernel(
        "@pl.jit
def wide(x: pl.Tensor[[128, 128], pl.FP32], y: pl.Out[pl.Tensor[[128, 128], pl.FP32]]):
    CORE:
        first = pl.exp(x)
        second = pl.neg(x)
        third = pl.abs(x)
        y[:] = pl.add(pl.mul(pl.add(first, second), third), pl.mul(first, x))
    return y
",
    );
    let (status, built) = reply(&folder, "compile case/k.py --out case/build");
    assert_eq!((status, pick(&built["findings"], &["code"])), (1, json!(["memory-overflow"])));
    assert_contains(&built["findings"][0]["message"], "Vec");
    assert!(last_snapshot(&folder).ends_with("MemoryReuse.py"), "{:?}", folder.files());
    assert!(!folder.path("build/kernels").exists());
    assert_eq!(folder.ask("passes case/build")["status"], "failed");
    assert_eq!(reply(&folder, "run case/k.py --engine compiled").0, 1);
}

#[test]
fn a_kernel_with_errors_writes_nothing() {
    let folder = with_kernel(&CHAIN.replace("pl.exp(x)", "pl.exp(z)"));
    let (status, built) = reply(&folder, "compile case/k.py --out case/build");
    assert_eq!((status, &built["findings"][0]["location"]["line"], folder.files().len()), (1, &json!(5), 1));
}

#[test]
fn only_an_earlier_build_of_ours_is_replaced() {
    let folder = with_kernel(CHAIN);
    folder.write("theirs/kernels/mine.cpp", "kept");
    assert_contains(folder.refusal("compile case/k.py --out case/theirs"), "is not from `tilescope compile`");
    assert_eq!(folder.read("theirs/kernels/mine.cpp"), "kept");

    folder.ask("run case/k.py --engine compiled --out case/build");
    folder.write("k.py", kernel(&CHAIN.replace("blend", "other"))).write("build/notes.txt", "kept");
    folder.ask("compile case/k.py --out case/build");
    assert!(!folder.files().iter().any(|it| it.contains("blend") || it.contains("dfx_outputs")));
    assert_eq!(folder.read("build/notes.txt"), "kept");
    assert_contains(folder.refusal(&format!("compile case/{} --out case/build", last_snapshot(&folder))), "is read");
}

#[test]
fn without_out_each_build_gets_a_folder_of_its_own() {
    let folder = with_kernel(CHAIN);
    for _ in 0..2 {
        folder.command("compile case/k.py").env("PYPTO_PROG_BUILD_DIR", "case/builds").assert().success();
    }
    assert_eq!(std::fs::read_dir(folder.path("builds")).unwrap().count(), 2);
}

#[test]
fn a_missing_or_failing_c_compiler_is_named() {
    let folder = with_kernel(CHAIN);
    for (name, value, said) in
        [("CC", "no-such-cc", "`no-such-cc` was not found"), ("CFLAGS", "-include absent.h", "absent.h")]
    {
        let output = folder.command("run case/k.py --engine compiled").env(name, value).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_contains(String::from_utf8_lossy(&output.stderr), said);
    }
}

#[test]
fn code_is_built_once_for_its_content() {
    let folder = with_kernel(CHAIN);
    let cached = || {
        folder.command("run case/k.py --engine compiled").env("TILESCOPE_CACHE", "case/cache").assert().success();
        let files = std::fs::read_dir(folder.path("cache/compiled")).unwrap().flatten();
        std::collections::BTreeSet::from_iter(files.map(|it| (it.path(), it.metadata().unwrap().modified().unwrap())))
    };
    let first = cached();
    assert_eq!(cached(), first);
    folder.write("k.py", kernel(&CHAIN.replace("pl.exp", "pl.neg")));
    assert_eq!(cached().difference(&first).count(), 3, "the objects of the kernel and of its loops, and the program");
}

#[test]
fn an_index_that_only_the_data_tells_is_checked_as_it_runs() {
    let kernel_with = |statement: &str| {
        with_kernel(&format!(
            "@pl.jit
def pick(x: F, at: pl.Tensor[[1], pl.FP32], y: pl.Out[F]):
    CORE:
        top = pl.cast(pl.cast(pl.read(at, [0]), pl.INT32), pl.INDEX)
        {statement}
    return y
"
        ))
    };
    let reads = kernel_with("y[0:8, :] = pl.neg(pl.slice(x, [8, 64], [top, 0]))");
    let writes = kernel_with("y = pl.assemble(y, pl.neg(x[0:8, :]), [top, 0])");
    let line = "run case/k.py --engine compiled --inputs case/in";
    for folder in [&reads, &writes] {
        let ran = folder.write("in/at.npy", floats("1,", [8.0])).ask(line);
        assert_eq!(pick(&ran["findings"], &["code"]), json!(["generated-inputs"]));
    }
    for (outside, said) in [(9.0, "indices 9 to 16 on axis 0"), (2e9, "on axis 0"), (-1.0, "starts at -1 on axis 0")] {
        let ran = reply(reads.write("in/at.npy", floats("1,", [outside])), line).1;
        let warning = items(&ran["findings"]).iter().find(|finding| finding["code"] == "index-past-end").unwrap();
        assert_eq!(warning["location"]["line"], 6);
        assert_contains(&warning["message"], said);
    }
    for outside in [9.0, 2e9] {
        let said = writes.write("in/at.npy", floats("1,", [outside])).refusal(line);
        assert_contains(&said, "k.py:6: it reaches indices");
        assert_contains(&said, "on axis 0 of `y`, which has 16");
    }
}

#[test]
fn tasks_wait_for_the_regions_that_they_touch_and_no_others() {
    let folder = with_kernel(
        "@pl.jit
def halves(x: F, y: pl.Out[F]):
    middle = pl.create_tensor([16, 64], dtype=pl.FP32)
    for left in pl.parallel(0, 64, 32):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"write\"):
            middle[:, left : left + 32] = pl.exp(x[:, left : left + 32])
    for left in pl.parallel(0, 64, 32):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"read\"):
            y[:, left : left + 32] = pl.neg(middle[:, left : left + 32])
    for row in pl.spmd(16, name_hint=\"overwrite\"):
        middle[row : row + 1, :] = pl.neg(x[row : row + 1, :])
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"join\"):
        y[0:8, 0:32] = pl.add(y[0:8, 0:32], middle[0:8, 0:32])
    return y
",
    );
    assert_engines_agree(&folder, "");
    let graph: Value = serde_json::from_str(&folder.read("build/dfx_outputs/deps.json")).unwrap();
    let edges = items(&graph["edges"]).iter().map(|it| format!("{}>{}", it["pred"], it["succ"]).replace('"', ""));
    let edges = Vec::from_iter(std::collections::BTreeSet::from_iter(edges));
    assert_eq!(edges, ["0>2", "0>4", "1>3", "1>4", "2>4", "2>5", "3>4", "4>5"]);

    let run = &folder.ask("functions case/build")["runs"][0];
    assert_eq!(run["provenance"], "cpu");
    assert_eq!(["write", "overwrite"].map(|name| &row(&run["functions"], name)["count"]), [2, 16]);
    // These edges order everything here. The device does not order a write after a read.
    let races = &reply(&folder, "verify case/build --races").1["runs"][0]["races"];
    assert_eq!(pick(races, &["functions", "accesses"]), json!([[["read", "overwrite"], ["reads", "writes"]]]));
    assert_contains(folder.text("summary case/build"), "CPU");
}

#[test]
fn a_large_product_is_cut_to_fit_and_shares_its_scope_with_vector_work() {
    let folder = with_kernel(
        "@pl.jit
def layer(a: pl.Tensor[[64, 1024], pl.FP16], b: pl.Tensor[[1024, 128], pl.FP16], c: pl.Out[pl.Tensor[[64, 128], pl.FP32]]):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"dense\", optimizations=[pl.split(pl.SplitMode.UP_DOWN)]):
        c[:] = pl.maximum(pl.matmul(a, b, out_dtype=pl.FP32), 0.0)
    return c
",
    );
    assert_engines_agree(&folder, "");
    let memory = &folder.ask("memory case/build")["memory"];
    let places = pick(memory, &["function", "space"]);
    for place in [["dense_aic", "Left"], ["dense_aic", "Right"], ["dense_aic", "Acc"], ["dense_aiv", "Vec"]] {
        assert!(items(&places).contains(&json!(place)), "{places}");
    }
    assert!(items(memory).iter().all(|it| it["peak_bytes"].as_u64() <= it["limit_bytes"].as_u64()));
    assert_contains(folder.read(&last_snapshot(&folder)), "pl.Tile[[32, 128], pl.FP32");
}

#[test]
fn a_factor_may_have_leading_axes_of_one() {
    let folder = with_kernel(
        "@pl.jit
def expert(x: pl.Tensor[[16, 1024], pl.INT8], weights: pl.Tensor[[3, 256, 1024], pl.INT8], y: pl.Out[pl.Tensor[[16, 256], pl.INT32]]):
    with pl.at(level=pl.Level.CORE_GROUP):
        sums = pl.matmul(x[:, 0:512], weights[1:2, :, 0:512], b_trans=True, out_dtype=pl.INT32)
        sums = pl.matmul_acc(sums, x[:, 512:1024], weights[1:2, :, 512:1024], b_trans=True)
        y[:] = pl.reshape(sums, [16, 256])
    return y
",
    );
    assert_engines_agree(&folder, "");
}

#[test]
fn a_batch_of_products_is_cut_to_fit() {
    let plain = "pl.matmul(a, b, out_dtype=pl.FP32)";
    let halves = "pl.matmul_acc(pl.matmul(a[:, :, 0:512], b[:, 0:512, :], out_dtype=pl.FP32), \
                  a[:, :, 512:1024], b[:, 512:1024, :])";
    let narrowed = format!("pl.cast({plain}, pl.FP16)");
    let partly_valid = "(pl.slice(a, [2, 144, 64], [0, 0, 0], valid_shape=[2, rows, 64]),";
    for (left, right, sums, product) in [
        // The inner axis is too long for Left and Right.
        ("4, 32, 512", "4, 512, 32", "[4, 32, 32], pl.FP32", plain),
        ("4, 32, 1024", "4, 1024, 32", "[4, 32, 32], pl.FP32", halves),
        // The sums are too many for Acc, and then the factors for Mat too.
        ("2, 1, 128, 64", "3, 128, 64", "[2, 3, 128, 128], pl.FP32", &plain.replace("b, ", "b, b_trans=True, ")),
        ("8, 128, 256", "8, 256, 80", "[8, 128, 80], pl.FP32", plain),
        ("2, 144, 64", "64, 128", "[2, 144, 128], pl.FP16", &narrowed),
        ("2, 144, 64", "64, 128", "[2, 144, 128], pl.FP16", &narrowed.replace("(a,", partly_valid)),
    ] {
        let folder = with_kernel(&format!(
            "@pl.jit
def products(
    a: pl.Tensor[[{left}], pl.FP16],
    b: pl.Tensor[[{right}], pl.FP16],
    rows: pl.Scalar[pl.INDEX],
    y: pl.Out[pl.Tensor[{sums}]],
):
    CORE:
        y[:] = {product}
    return y
"
        ));
        folder.ask("compile case/k.py --out case/general");
        assert_engines_agree(&folder, "--scalar rows=70");
    }
}

#[test]
fn lanes_halve_and_join_tiles_beside_a_queue() {
    let folder = with_kernel(
        "# pypto.program: Mixed
@pl.program
class Mixed:
    @pl.function(type=pl.FunctionType.AIC)
    def cube(self, x: F, y: pl.Out[F]):
        a = pl.tile.move(pl.tile.load(x, [0, 0], [16, 16], target_memory=pl.Mem.Mat), pl.Mem.Left)
        b = pl.tile.move(pl.tile.load(x, [0, 0], [16, 64], target_memory=pl.Mem.Mat), pl.Mem.Right)
        pl.tile.tpush_to_aiv(pl.tile.matmul(a, b), split=1)

    @pl.function(type=pl.FunctionType.AIV)
    def vector(self, x: F, y: pl.Out[F]):
        product: pl.Tile[[8, 64], pl.FP32, pl.Mem.Vec] = pl.tile.tpop_from_aic(split=1)
        rows = pl.tile.aiv_shard(pl.tile.load(x, [0, 0], [16, 64]), split=1)
        whole = pl.tile.aic_gather(pl.tile.add(product, rows), split=1)
        pl.tile.store(pl.tile.aiv_shard(whole, split=2), [0, pl.tile.get_subblock_idx() * 32], y)

    @pl.function(type=pl.FunctionType.Group)
    def both(self, x: F, y: pl.Out[F]):
        self.cube(x, y)
        self.vector(x, y)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: F, y: pl.Out[F]):
        self.both(x, y)
",
    );
    assert_engines_agree(&folder, "");
}

#[test]
fn an_annotation_alone_can_say_how_much_is_valid() {
    let limited = "pl.Tensor[[16, 64], pl.FP32, pl.TensorView(valid_shape=[4, 64], layout=pl.TensorLayout.ND)]";
    for (input, tile) in [("F", ": pl.Tile[[16, 64], pl.FP32, pl.TileView(valid_shape=[4, 64])]"), (limited, "")] {
        let folder = with_kernel(&format!(
            "@pl.program
class Rows:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, x: {input}, y: pl.Out[F]):
        rows{tile} = pl.load(x, [0, 0], [16, 64])
        return pl.store(pl.neg(rows), [0, 0], y)
"
        ));
        assert_engines_agree(&folder, "");
        folder.write("in/x.npy", floats("16, 64", [1.0; 1024]));
        assert_eq!(folder.ask("run case/k.py --inputs case/in")["outputs"][0]["mean"], -0.25);
    }
}

#[test]
fn a_named_jit_entry_is_compiled_for_its_arguments_whatever_its_annotations_say() {
    let folder = with_kernel(CHAIN);
    let shapes = "--shape x=8x32:FP16 --shape y=8x32:FP16";
    let outputs = &folder.ask(&format!("run case/k.py --engine compiled --entry chain {shapes}"))["outputs"];
    assert_eq!(outputs[0]["shape"], json!([8, 32]));
    assert_contains(folder.refusal(&format!("run case/k.py {shapes}")), "`x` is declared as [16, 64] of FP32");
}

#[test]
fn a_scalar_that_a_shape_depends_on_becomes_a_constant() {
    let folder = with_kernel(
        "@pl.jit
def head(x: F, rows: pl.Scalar[pl.INDEX], y: pl.Out[F]):
    with pl.at(level=pl.Level.CORE_GROUP):
        y[0:rows, :] = pl.neg(x[0:rows, :])
    return y
",
    );
    assert_engines_agree(&folder, "--scalar rows=5");
    assert_eq!(folder.ask("compile case/k.py --scalar rows=3 --out case/three")["fixed_scalars"], json!({ "rows": 3 }));
    let (_, unknown) = reply(&folder, "compile case/k.py --out case/any");
    assert_contains(unknown["findings"].to_string(), "must be known when it compiles");

    // What fails for any value of the scalar is not put down to it.
    let large = "pl.add(pl.full([1024, 64], dtype=pl.FP32, value=1.0), pl.cast(rows, pl.FP32))";
    folder.write(
        "k.py",
        folder.read("k.py").replace("y[0:rows, :] = pl.neg(x[0:rows, :])", &format!("y[0:1, :] = pl.col_sum({large})")),
    );
    let (status, built) = reply(&folder, "compile case/k.py --scalar rows=3 --out case/large");
    assert_eq!((status, &built["fixed_scalars"]), (1, &json!({})));
    assert_eq!(built["findings"][0]["code"], "memory-overflow");
}

#[test]
fn a_task_that_comes_twice_has_one_file_of_c() {
    let folder = with_kernel(
        "@pl.jit.inline
def negate(x: F, y: F):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"negate\"):
        y[:] = pl.neg(x)
    return y

@pl.jit
def twice(x: F, y: pl.Out[F]):
    negate(x, y)
    negate(x, y)
",
    );
    assert_eq!(assert_engines_agree(&folder, "")["compiled"]["tasks"], 2);
    assert_eq!(folder.files().iter().filter(|file| file.starts_with("build/kernels/aiv")).count(), 1);
}

#[test]
fn a_large_tensor_starts_undefined_and_keeps_what_is_written() {
    let folder = with_kernel(
        "@pl.jit
def sparse(x: F, kept: pl.Out[F], unwritten: pl.Out[F]):
    large = pl.create_tensor([262144, 64], dtype=pl.FP32)
    with pl.at(level=pl.Level.CORE_GROUP):
        large[8184:8200, :] = pl.neg(x)
    with pl.at(level=pl.Level.CORE_GROUP):
        kept[:] = pl.add(large[8184:8200, :], x)
        unwritten[:] = pl.neg(large[16376:16392, :])
",
    );
    let outputs = &reply(&folder, "run case/k.py --engine compiled").1["outputs"];
    assert_eq!(pick(outputs, &["min", "max", "not_finite"]), json!([[0.0, 0.0, 0], [null, null, 1024]]));
}

#[test]
fn a_name_that_only_a_loop_sets_may_be_read_after_it() {
    let folder = with_kernel(
        "@pl.program
class Rows:
    @pl.function(type=pl.FunctionType.InCore)
    def rows(self, x: F, count: pl.Scalar[pl.INDEX], y: pl.Out[F]) -> F:
        for row in pl.range(count):
            done = pl.store(pl.neg(pl.load(x, [row, 0], [1, 64])), [row, 0], y)
        return done

    @pl.function(type=pl.FunctionType.Orchestration)
    def all_rows(self, x: F, count: pl.Scalar[pl.INDEX], y: pl.Out[F]) -> F:
        return self.rows(x, count, y)
",
    );
    assert_engines_agree(&folder, "--scalar count=16");
}

#[test]
fn a_build_of_version_1_still_opens() {
    let folder = Folder::new();
    folder.copy("compiled-1", "build");
    let buffers = &folder.ask("memory case/build")["memory"][0]["buffers"];
    assert_eq!(Vec::from_iter(items(buffers).iter().map(|it| &it["source"]["line"])), [5, 6, 6, 5]);
    folder.edit("build/report/tilescope_build.json", |it| it["version"] = json!(2));
    assert_contains(folder.ask("passes case/build")["findings"].clone(), "it has version 2");
}

#[test]
fn a_variable_may_be_called_like_the_work_of_a_chip() {
    let text = std::fs::read_to_string(crate::support::repository().join("examples/allreduce/kernel.py")).unwrap();
    let renamed = text.replace("chip(", "work(").replace("for rank in", "for chip in").replace("[rank]", "[chip]");
    let folder = Folder::new();
    folder.write("k.py", renamed.replace("device=rank", "device=chip"));
    let [interpreted, compiled] =
        ["", " --engine compiled"].map(|it| folder.ask(&format!("run case/k.py --constant world_size=2{it}")));
    assert_eq!(items(&compiled["outputs"]).len(), 1);
    assert_eq!(compiled["outputs"], interpreted["outputs"]);
}

#[test]
fn a_negative_offset_moves_the_whole_of_a_window_that_a_pass_cuts() {
    let split = "pl.at(level=pl.Level.CORE_GROUP, optimizations=[pl.split(pl.SplitMode.UP_DOWN)])";
    for (size, scope, value, row) in [
        (256, "pl.at(level=pl.Level.CORE_GROUP)", "product", "i - 16"),
        (32, split, "pl.add(product, 1.0)", "i - 4"),
        (32, split, "pl.add(product, pl.slice(x, [32, 32], [i - 4, 0]))", "i"),
    ] {
        let (factor, wide) =
            (format!("pl.Tensor[[{size}, 64], pl.FP16]"), format!("pl.Tensor[[512, {size}], pl.FP32]"));
        let folder = with_kernel(&format!(
            "@pl.jit
def main(a: {factor}, b: {factor}, x: {wide}, c: pl.InOut[{wide}]):
    for i in pl.range(1):
        with {scope}:
            product = pl.matmul(a, b, b_trans=True, out_dtype=pl.FP32)
            c = pl.assemble(c, {value}, [{row}, 0])
    return c
"
        ));
        assert_contains(&assert_engines_agree(&folder, "")["findings"], "index-past-end");
    }
}

#[test]
fn a_type_whose_bits_nothing_defines_is_refused_by_both_engines() {
    for (parameter, made) in
        [("pl.Tensor[[16, 8], pl.HF4]", "FP32"), ("pl.Scalar[pl.HF4]", "FP32"), ("pl.Tensor[[16, 8], pl.FP32]", "HF4")]
    {
        let folder = with_kernel(&format!(
            "@pl.jit
def main(x: {parameter}):
    made = pl.create_tensor([16, 8], dtype=pl.{made})
    return made
"
        ));
        for engine in ["interpreter", "compiled"] {
            let output = folder.run(&format!("run case/k.py --engine {engine}"));
            assert_contains(
                String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
                "HF4, which no backend",
            );
        }
    }
}

#[test]
fn half_a_byte_is_refused_by_both_engines() {
    let folder = with_kernel(
        "@pl.jit
def main(x: pl.Tensor[[16, 7], pl.INT4]):
    made = pl.create_tensor([16, 7], dtype=pl.INT4)
    return made
",
    );
    for engine in ["interpreter", "compiled"] {
        let output = folder.run(&format!("run case/k.py --engine {engine}"));
        assert_contains(String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), "must fill whole bytes");
    }
}

#[test]
fn a_tensor_of_4_bit_elements_has_its_own_shape_in_the_results_and_in_the_graph() {
    let folder = with_kernel(
        "@pl.jit
def main(x: pl.Tensor[[16, 128], pl.INT4]):
    made = pl.create_tensor([16, 128], dtype=pl.INT4)
    CORE:
        made = pl.store(pl.load(x, [0, 0], [16, 128]), [0, 0], made)
    return made
",
    );
    assert_eq!(assert_engines_agree(&folder, "")["outputs"][0]["shape"], json!([16, 128]));
    let graph: Value = folder.read("build/dfx_outputs/deps.json").parse().unwrap();
    assert_eq!(pick(&graph["tasks"][0]["args"], &["shape", "strides"]), json!(vec![[[16, 128], [128, 1]]; 2]));
    assert_eq!(pick(&graph["tensors"], &["buffer_numel"]), json!(["2048", "2048"]));
}

#[test]
fn the_peak_of_pyptos_plan_counts_each_ring() {
    let folder = Folder::recorded("feed-forward/passes_dump");
    let last = folder.files().pop().unwrap();
    let mut text = String::new();
    for line in folder.read(&last).lines() {
        text += &format!("{line}\n");
        if line.contains("reserve_buffer(") {
            text += "        pl.system.reserve_buffer(name='other', size=32768, base=131072)\n";
        }
    }
    folder.write("plan/k.py", text);
    let built = folder.ask("compile case/plan/k.py --out case/build");
    assert_eq!(row(&built["functions"], "gated_aiv")["peak_bytes"]["Vec"], 131_072 + 32_768);
}

#[test]
fn a_snapshot_with_buffers_and_no_addresses_gets_some() {
    let beside_a_ring = "@pl.jit
def main(a: pl.Tensor[[32, 32], pl.FP32], c: pl.Tensor[[32, 32], pl.FP32], y: pl.Out[pl.Tensor[[32, 32], pl.FP32]]):
    CORE:
        factor = a[0:32, 0:32]
        y[0:32, 0:32] = pl.add(pl.matmul(factor, factor), c[0:32, 0:32])
    return y
";
    for folder in [CHAIN, beside_a_ring].map(with_kernel) {
        assert_engines_agree(&folder, "");
        for pass in ["InitMemRef", "MemoryReuse"] {
            let snapshot = folder.files().into_iter().find(|name| name.contains(pass)).unwrap();
            folder.write("early.py", folder.read(&snapshot));
            let ran = folder.ask("run case/early.py --engine compiled --inputs case/want/inputs --expect case/want");
            assert_eq!(ran["outputs"][0]["matches"], true, "{pass}");
        }
    }
    // In the first of PyPTO's, a loop's carry and what it yields are still in two buffers.
    for snapshot in ["32_after_InitMemRef", "34_after_MemoryReuse"] {
        let folder = Folder::new();
        assert_engines_agree(folder.copy(&format!("feed-forward/passes_dump/{snapshot}.py"), "k.py"), "");
    }
}
