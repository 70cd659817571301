//! The raw calls that PyPTO prints from October 2026, and the Buffer IR of `LowerTileToBuffer`.

use serde_json::{Value, json};

use crate::checking::reply;
use crate::support::{Folder, assert_contains, items, pick, row};

const FIRST: &str = "passes_dump/00_frontend.py";
const PLANNED: &str = "passes_dump/01_after_AllocateMemoryAddr.py";
const BUFFERS: &str = "passes_dump/02_after_LowerTileToBuffer.py";

/// One kernel from `x` and `w` to `y`, which are all 16 × 16. Its body starts on line 6.
fn snapshot(body: &str) -> String {
    let tensor = "pl.Tensor[[16, 16], pl.FP32]";
    let mut text = format!(
        "# pypto.program: p\n@pl.program\nclass p:\n    @pl.function(type=pl.FunctionType.InCore)\n    \
         def f(x: {tensor}, w: {tensor}, y: pl.Out[{tensor}]):\n"
    );
    for line in body.trim_matches('\n').lines() {
        text += &format!("        {line}\n");
    }
    text + &format!(
        "    @pl.function(type=pl.FunctionType.Orchestration)\n    \
         def main(self, x: {tensor}, w: {tensor}, y: pl.Out[{tensor}]):\n        \
         pl._dump.call(self.f, [x, w, y], pl._dump.Unknown, attrs={{\"arg_directions\": []}})\n"
    )
}

fn tile(address: u32) -> String {
    format!("pl.Tile[[16, 16], pl.FP32, pl.MemRef(m{address}, pl.const({address}, pl.INT64), 1024), pl.Mem.Vec]")
}

fn buffer_type(shape: &str, data_type: &str, space: &str, options: &str) -> String {
    format!("pypto.ir.BufferType({shape}, pypto.ir.DataType.{data_type}, pypto.ir.MemorySpace.{space}{options})")
}

fn vector(shape: &str) -> String {
    buffer_type(shape, "FP32", "Vec", "")
}

fn build(source: &str, buffers: &str) -> Folder {
    let folder = Folder::new();
    folder.write(FIRST, snapshot(source)).write(BUFFERS, snapshot(buffers));
    folder
}

fn verdicts(folder: &Folder) -> Value {
    pick(&reply(folder, "verify case").1["subjects"][0]["stages"], &["verdict"])
}

/// The buffers compute what the source does, and no longer do so once `part` has become `mistake`.
#[track_caller]
fn assert_verified(source: &str, buffers: &str, [part, mistake]: [&str; 2]) {
    let (status, answer) = reply(&build(source, buffers), "verify case");
    assert_eq!(status, 0, "{:#}", answer["findings"]);
    assert_contains(buffers, part);
    assert_eq!(verdicts(&build(source, &buffers.replace(part, mistake))), json!(["right", "wrong"]));
}

const SWAP: &str = "
a = pl.tile.load(x, [0, 0], [16, 16])
b = pl.tile.load(w, [0, 0], [16, 16])
for i, (p, q) in pl.range(3, init_values=(a, b)):
    p2, q2 = pl.yield_(pl.tile.sub(q, p), p)
pl.tile.store(pl.tile.add(p2, pl.tile.full([16, 16], dtype=pl.FP32, value=0.5)), [0, 0], y)";

fn swap_in_raw_calls(address_of_half: u32) -> String {
    let [first, second, spare, half] = [0, 1024, 2048, address_of_half].map(tile);
    format!(
        r#"
a: {first} = pl._dump.call("tile.load", [x, [0, 0], [16, 16]], pl.Tile, kwargs={{"target_memory": pl.Mem.Vec}})
b: {second} = pl._dump.call("tile.load", [w, [0, 0], [16, 16]], pl.Tile)
for i, (p, q) in pl.range(3, init_values=(a, b)):
    d: {spare} = pl._dump.call("tile.sub", [q, p], pl.Tile)
    q1: {second} = pl._dump.call("tile.move", [p], pl.Tile, kwargs={{"target_memory": pl.Mem.Vec}})
    p1: {first} = pl._dump.call("tile.move", [d], pl.Tile, kwargs={{"target_memory": pl.Mem.Vec}})
    p2, q2 = pl._dump.yield_(p1, q1, types=[{first}, {second}])
half: {half} = pl._dump.call("tile.full", [[16, 16], pl.const(0.5, pl.FP32)], pl.Tile, kwargs={{"dtype": pl.FP32}})
total: {spare} = pl._dump.call("tile.add", [p2, half], pl.Tile)
pl._dump.call("tile.store", [total, [0, 0], y], pl.Tensor)"#
    )
}

fn swap_in_buffers() -> String {
    let buffer = vector("[16, 16]");
    format!(
        r#"
a: {buffer} = pl.buffer.alloc([], 0)
b: {buffer} = pl.buffer.alloc([], 1024)
d: {buffer} = pl.buffer.alloc([], 2048)
pl._dump.call("buffer.load", [x, [0, 0], [16, 16], a], pypto.ir.VoidType())
pl._dump.call("buffer.load", [w, [0, 0], [16, 16], b], pypto.ir.VoidType())
for i in pl.range(3):
    pl.buffer.sub(b, a, d)
    pl.buffer.copy(a, b)
    pl.buffer.copy(d, a)
pl.buffer.full(0.5, b)
pl.buffer.add(a, b, d)
pl._dump.call("buffer.store", [d, [0, 0], [16, 16], y], pypto.ir.VoidType())"#
    )
}

#[test]
fn raw_calls_are_mapped_and_verified() {
    let folder = Folder::new();
    folder.write(FIRST, snapshot(SWAP)).write(PLANNED, snapshot(&swap_in_raw_calls(1024)));
    assert_eq!(verdicts(&folder), json!(["right", "right"]));
    let map = &folder.ask("memory case")["memory"][0];
    assert_eq!((&map["peak_bytes"], &map["clobbers"]), (&json!(3072), &json!([])));
    let at_start = items(&map["buffers"]).iter().filter(|buffer| buffer["offset"] == 0).cloned().collect();
    assert_eq!(pick(&at_start, &["name", "operation"]), json!([["a", "load"], ["p1", "move"], ["p2", null]]));

    folder.write(PLANNED, snapshot(&swap_in_raw_calls(0)));
    let clobbers = &folder.ask("memory case")["memory"][0]["clobbers"];
    assert_eq!(pick(clobbers, &["write_line", "read_line"]), json!([[13, 14]]));
    let wrong = &reply(&folder, "verify case").1["first_wrong"];
    assert_eq!((&wrong["mode"], &wrong["statement"]["line"]), (&json!("memory"), &json!(13)));
}

#[test]
fn buffer_ir_is_listed_and_mapped_on_request() {
    let folder = build(SWAP, &swap_in_buffers());
    folder.write(PLANNED, snapshot(&swap_in_raw_calls(1024)));
    assert_contains(folder.text("passes case"), "LowerTileToBuffer");
    assert_eq!(folder.ask("memory case")["plans"][0]["stage_name"], "AllocateMemoryAddr");

    let plan = folder.ask("memory case --stage LowerTileToBuffer");
    let map = &plan["memory"][0];
    assert_eq!((&plan["plans"][0]["is_projected"], &map["peak_bytes"]), (&json!(false), &json!(3072)));
    let writes_of_d = items(&map["buffers"]).iter().filter(|buffer| buffer["name"] == "d").cloned().collect();
    assert_eq!(pick(&writes_of_d, &["offset", "first_line"]), json!([[2048, 8], [2048, 12], [2048, 16]]));

    folder.write(BUFFERS, snapshot(&swap_in_buffers().replace("[], 2048", "[], 200000")));
    let findings = &folder.ask("memory case --stage LowerTileToBuffer --platform a2a3")["findings"];
    assert_contains(pick(findings, &["code"]), "memory-overflow");
}

#[test]
fn buffers_share_data_through_their_addresses() {
    assert_verified(SWAP, &swap_in_buffers(), ["[], 2048", "[], 1024"]);
}

#[test]
fn buffers_without_addresses_are_verified_and_have_no_map() {
    let buffers = [", 0)", ", 1024)", ", 2048)"].iter().fold(swap_in_buffers(), |text, end| text.replace(end, ")"));
    assert_verified(SWAP, &buffers, ["copy(a, b)", "copy(d, b)"]);
    assert_contains(build(SWAP, &buffers).refusal("memory case --stage LowerTileToBuffer"), "no buffer has an address");
}

#[test]
fn views_of_bytes_and_windows_are_written_through() {
    let source = "
a = pl.tile.load(x, [0, 0], [16, 16])
part = pl.tile.neg(pl.tile.slice(a, [8, 8], [0, 8]))
pl.tile.store(pl.tile.assemble(a, part, [8, 0]), [0, 0], y)";
    let [root, low, high] = ["[40, 32]", "[32, 32]", "[8, 32]"].map(|shape| buffer_type(shape, "UINT8", "Vec", ""));
    let [whole, quarter] = ["[16, 16]", "[8, 8]"].map(vector);
    let buffers = format!(
        "
root: {root} = pl.buffer.alloc([], 4096)
low: {low} = pl.buffer.subview(root, [0, 0])
a: {whole} = pl.buffer.reshape(low)
high: {high} = pl.buffer.subview(root, [32, 0])
part: {quarter} = pl.buffer.reshape(high)
pl.buffer.load(x, [0, 0], [16, 16], a)
corner: {quarter} = pl.buffer.subview(a, [0, 8], [8, 8])
pl.buffer.neg(corner, part)
place: {quarter} = pl.buffer.subview(a, [8, 0], [8, 8])
pl.buffer.copy(part, place)
pl.buffer.store(a, [0, 0], [16, 16], y)"
    );
    assert_verified(source, &buffers, ["root, [32, 0]", "root, [24, 0]"]);
    let map = &build(source, &buffers).ask("memory case --stage LowerTileToBuffer")["memory"][0];
    assert_eq!(row(&map["buffers"], "part")["offset"], 4096 + 1024);
}

#[test]
fn a_valid_shape_that_is_set_at_run_time_stays_with_its_buffer() {
    let source = "
for n in pl.range(4, 6):
    a = pl.tile.load(x, [0, 0], [16, 16], [n, 16])
    pl.tile.store(pl.tile.col_sum(a), [n, 0], y)
    pl.tile.store(pl.tile.set_validshape(pl.tile.full([16, 16], pl.FP32, 2.0), 1, n), [n + 8, 0], y)";
    let dynamic = buffer_type("[16, 16]", "FP32", "Vec", ", valid_shape=[-1, -1]");
    let line = vector("[1, 16]");
    let buffers = format!(
        "
a: {dynamic} = pl.buffer.alloc([16, 16], 0)
sums: {line} = pl.buffer.alloc([], 1024)
for n in pl.range(4, 6):
    pl.buffer.set_validshape(a, [n, 16])
    pl.buffer.load(x, [0, 0], [n, 16], a)
    pl.buffer.col_sum(a, sums)
    pl.buffer.store(sums, [n, 0], [1, 16], y)
    pl.buffer.set_validshape(a, [1, n])
    pl.buffer.full(2.0, a)
    pl.buffer.store(a, [n + 8, 0], [1, n], y)"
    );
    assert_verified(source, &buffers, ["set_validshape(a, [n, 16])", "set_validshape(a, [n - 1, 16])"]);
}

#[test]
fn a_second_buffer_with_the_other_layout_is_a_transposed_view() {
    let source = "
a = pl.tile.load(x, [0, 0], [16, 16])
b = pl.tile.transpose_view(pl.tile.load(w, [0, 0], [16, 16]))
pl.tile.store(pl.tile.matmul_acc(pl.tile.matmul(a, b), a, b), [0, 0], y)";
    let square = |space: &str, order: &str| {
        buffer_type("[16, 16]", "FP32", space, &format!(", blayout=pypto.ir.TileLayout.{order}_major"))
    };
    let [plain, swapped] = [square("Mat", "col"), square("Mat", "row")];
    let [left, right, product] = [square("Left", "col"), square("Right", "row"), square("Acc", "col")];
    let buffers = format!(
        "
a: {plain} = pl.buffer.alloc([], 0)
b: {plain} = pl.buffer.alloc([], 1024)
b_swapped: {swapped} = pl.buffer.alloc([], 1024)
left: {left} = pl.buffer.alloc([], 0)
right: {right} = pl.buffer.alloc([], 0)
product: {product} = pl.buffer.alloc([], 0)
pl.buffer.load(x, [0, 0], [16, 16], a)
pl.buffer.load(w, [0, 0], [16, 16], b)
pl.buffer.extract(a, 0, 0, left)
pl.buffer.copy(b_swapped, right)
pl.buffer.matmul(left, right, product)
pl.buffer.matmul_acc(left, right, product)
pl.buffer.store(product, [0, 0], [16, 16], y)"
    );
    assert_verified(source, &buffers, ["copy(b_swapped,", "copy(b,"]);
}

#[test]
fn scratch_buffers_casts_and_transposes_keep_their_operands() {
    let source = "
a = pl.tile.transpose(pl.tile.load(x, [0, 0], [16, 16]), 0, 1)
shifted = pl.tile.row_expand_sub(a, pl.tile.row_max(a, pl.tile.create([16, 16], pl.FP32)))
pl.tile.store(pl.tile.cast(pl.tile.cast(shifted, pl.INT32, mode='floor'), pl.FP32), [0, 0], y)";
    let [whole, column] = ["[16, 16]", "[16, 1]"].map(vector);
    let integers = buffer_type("[16, 16]", "INT32", "Vec", "");
    let buffers = format!(
        "
a: {whole} = pl.buffer.alloc([], 0)
work: {whole} = pl.buffer.alloc([], 1024)
b: {whole} = pl.buffer.alloc([], 2048)
greatest: {column} = pl.buffer.alloc([], 3072)
integers: {integers} = pl.buffer.alloc([], 1024)
pl.buffer.load(x, [0, 0], [16, 16], a)
pl.buffer.transpose(a, work, b)
pl.buffer.row_max(b, work, greatest)
pl.buffer.row_expand_sub(b, greatest, a)
pl.buffer.cast(a, integers, mode=3)
pl.buffer.cast(integers, a, mode=2)
pl.buffer.store(a, [0, 0], [16, 16], y)"
    );
    assert_verified(source, &buffers, ["row_max(b, work,", "row_max(b, b,"]);
}

#[test]
fn an_unknown_buffer_operation_is_named_and_leaves_its_snapshot_unchecked() {
    let (status, answer) = reply(&build(SWAP, &swap_in_buffers().replace("buffer.add", "buffer.novel")), "verify case");
    assert_eq!((status, &answer["first_wrong"]), (1, &Value::Null));
    assert_contains(&answer["unchecked"], "`pl.buffer.novel` is not supported");
}
