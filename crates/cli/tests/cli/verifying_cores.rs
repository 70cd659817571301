//! `verify` finds no fault in the forms that PyPTO gives a right program for two lanes, or for several chips.

use crate::verifying_models::build;
use serde_json::json;

use crate::checking::reply;
use crate::support::{Folder, assert_contains};

const TENSOR: &str = "pl.Tensor[[16, 16], pl.FP32]";

#[track_caller]
fn assert_passes(folder: &Folder, options: &str) {
    let (status, answer) = reply(folder, &format!("verify case{options}"));
    assert_eq!(status, 0, "{:#}", answer["findings"]);
}

fn kernel(kind: &str, body: &str) -> String {
    format!("@pl.function(type=pl.FunctionType.{kind})\ndef f(x: {TENSOR}, y: pl.InOut[{TENSOR}]):{body}")
}

#[test]
fn a_second_lane_does_not_repeat_the_work_before_the_lanes_are_told_apart() {
    let doubles = "\n    pl.tile.store(pl.tile.muls(pl.tile.load(y, [0, 0], [16, 16]), 2.0), [0, 0], y)";
    let marked = format!("\n    pl.func_attr({{\"dual_aiv_dispatch\": True}}){doubles}");
    assert_passes(&build(&[&kernel("AIV", doubles), &kernel("AIV", &marked)]), "");
}

#[test]
fn the_cube_waits_for_both_lanes_before_a_kernel_is_cut_in_two() {
    let product = "
    a = pl.tile.move(pl.tile.load(y, [0, 0], [16, 16], target_memory=pl.Mem.Mat), pl.Mem.Left)
    b = pl.tile.move(pl.tile.load(x, [0, 0], [16, 16], target_memory=pl.Mem.Mat), pl.Mem.Right)
    c: pl.Tile[[16, 16], pl.FP32, pl.Mem.Acc] = pl.tile.matmul(a, b)
    pl.tile.store(c, [0, 0], y)";
    let whole = format!("\n    pl.tile.store(pl.tile.load(x, [0, 0], [16, 16]), [0, 0], y){product}");
    let halves = format!(
        "
    pl.func_attr({{\"split_aiv\": True}})
    lane = pl.tile.get_subblock_idx()
    pl.tile.store(pl.tile.load(x, [lane * 8, 0], [8, 16]), [lane * 8, 0], y)
    pl.system.sync_set(1, ffts_mode=2, core_type='aiv')
    pl.system.sync_wait(1, core_type='aic')
    if lane == 0:{}",
        product.replace("\n", "\n    ")
    );
    assert_passes(&build(&[&kernel("InCore", &whole), &kernel("InCore", &halves)]), "");
}

#[test]
fn narrow_indices_are_drawn_within_what_they_select_from() {
    let scatter = |body: &str| {
        format!(
            "@pl.function(type=pl.FunctionType.InCore)
def f(x: pl.Tensor[[1, 32], pl.FP16], at: pl.Tensor[[1, 16], pl.INT16], y: pl.Out[pl.Tensor[[1, 32], pl.FP16]]):
    index = pl.tile.load(at, [0, 0], [1, 16])
    {body}
    zeros = pl.tile.full([1, 32], pl.FP16, 0.0)
    pl.tile.store(pl.tile.scatter(zeros, pl.tile.load(x, [0, 0], [1, 16]), index), [0, 0], y)"
        )
    };
    // The two differ only for an index that is out of range.
    assert_passes(&build(&[&scatter("pass"), &scatter("index = pl.tile.maximums(index, 0)")]), "");
}

#[test]
fn the_number_of_chips_comes_from_the_build_or_from_the_user() {
    let program = |last_rank: &str| {
        format!(
            "@pl.function(type=pl.FunctionType.InCore)
def f(x: {TENSOR}, y: pl.Out[{TENSOR}], row: pl.Scalar[pl.INDEX]):
    pl.tile.store(pl.tile.load(x, [row, 0], [1, 16]), [row, 0], y)
@pl.function(type=pl.FunctionType.Orchestration)
def chip(self, x: {TENSOR}, y: pl.Out[{TENSOR}], row: pl.Scalar[pl.INDEX]):
    self.f(x, y, row)
@pl.function(level=pl.Level.HOST, role=pl.Role.Orchestrator)
def host(self, x: {TENSOR}, y: pl.Out[{TENSOR}]):
    for rank in pl.range({last_rank}):
        self.chip(x, y, rank, device=rank)"
        )
    };
    let folder = build(&[&program("pld.system.world_size()"), &program("3")]);
    assert_contains(&reply(&folder, "verify case").1["unchecked"], "--constant world_size=");
    folder.put("distributed_meta.json", &json!({ "distributed_config": { "device_ids": [0, 1, 4] } }));
    assert_passes(&folder, "");
    assert_eq!(reply(&folder, "verify case --constant world_size=2").1["first_wrong"]["index"], 1);
    assert_contains(folder.refusal("verify case --constant rows=2"), "only constant");
}

#[test]
fn a_hosts_dynamic_extent_is_first_taken_for_its_number_of_chips() {
    let program = "@pl.function(level=pl.Level.HOST, role=pl.Role.Orchestrator)
def host(self, x: pl.Tensor[[CHIPS, 8], pl.FP32], y: pl.Out[pl.Tensor[[3, 8], pl.FP32]]):
    pl.tensor.assemble(y, x, [0, 0])";
    assert_passes(&build(&[program, program]), " --constant world_size=3");
}
