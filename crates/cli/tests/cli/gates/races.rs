//! `verify --races`, on runs of the compiled engine.

use serde_json::{Value, json};

use super::{fault_codes, faults};
use crate::checking::reply;
use crate::compiling::with_kernel;
use crate::support::{Folder, assert_contains, pick};

fn ran(body: &str) -> Folder {
    let folder =
        with_kernel(&format!("@pl.jit\ndef main(x: F, y: pl.InOut[F], z: pl.InOut[F]):{body}\n    return y, z\n"));
    folder.ask("run case/k.py --engine compiled --out case/build");
    folder
}

/// The accesses and the bytes of each race.
#[track_caller]
fn races(body: &str) -> Value {
    let (status, answer) = reply(&ran(body), "verify --races case/build");
    let races = pick(&answer["runs"][0]["races"], &["accesses", "bytes"]);
    let is_clean = races == json!([]);
    assert_eq!((status == 0, fault_codes(&answer) == json!([])), (is_clean, is_clean), "{answer:#}");
    races
}

fn in_blocks(statement: &str) -> String {
    format!("\n    for b in pl.spmd(8):\n        {statement}")
}

#[test]
fn blocks_race_if_one_writes_what_another_touches() {
    const ROW: usize = 64 * 4;
    for (statement, wanted) in [
        ("y[0:1, :] = pl.neg(x[b : b + 1, :])", json!([[["writes", "writes"], ROW]])),
        ("y[b : b + 2, :] = pl.neg(x[b : b + 2, :])", json!([[["writes", "writes"], 7 * ROW]])),
        ("y[b : b + 1, :] = pl.neg(y[b + 1 : b + 2, :])", json!([[["reads", "writes"], 7 * ROW]])),
        ("y[b : b + 1, :] = pl.neg(y[b : b + 1, :])", json!([])),
        ("y[b : b + 1, :] = pl.neg(y[8:9, :])", json!([])),
        ("y[:, b * 8 : b * 8 + 8] = pl.neg(x[:, 0:8])", json!([])),
        ("y = pl.assemble(y, pl.neg(x[b : b + 1, :]), [0, 0], atomic=pl.AtomicType.Add)", json!([])),
        (
            "y = pl.assemble(y, pl.neg(y[b : b + 1, :]), [0, 0], atomic=pl.AtomicType.Add)",
            json!([[["reads", "adds to"], ROW]]),
        ),
    ] {
        assert_eq!(races(&in_blocks(statement)), wanted, "{statement}");
    }
}

#[test]
fn a_race_between_blocks_names_two_of_them() {
    let folder = ran(&in_blocks("y[b : b + 1, :] = pl.neg(y[7:8, :])"));
    let (_, answer) = reply(&folder, "verify --races case/build");
    let blocks = &answer["runs"][0]["races"][0]["blocks"];
    assert!(blocks[0].as_u64().unwrap() < 7 && blocks[1] == 7, "{blocks}");
    assert_contains(&answer["findings"][0]["message"], "reads bytes that block 7 writes");
}

const READ_THEN_OVERWRITE: &str = "
    with pl.at(level=pl.Level.CORE_GROUP) as reader:
        z[:] = pl.neg(y)
    with pl.at(level=pl.Level.CORE_GROUP):
        y[:] = pl.neg(x)";

#[test]
fn a_write_after_a_read_is_a_race_although_this_cpu_orders_it() {
    assert_eq!(races(READ_THEN_OVERWRITE), json!([[["reads", "writes"], 16 * 64 * 4]]));
    assert_eq!(races(&READ_THEN_OVERWRITE.replace("pl.neg(x)", "pl.neg(z)")), json!([]));
}

#[test]
fn an_order_that_is_written_by_hand_is_unchecked_on_this_cpu() {
    let manual = |second: &str| {
        format!(
            "
    with pl.manual_scope():
        CORE:
            y[:] = pl.neg(x)
        CORE:
            z[:] = pl.neg({second})"
        )
    };
    let untracked = "
    between = pl.create_tensor([16, 64], dtype=pl.FP32, manual_dep=True)
    CORE:
        between[:] = pl.neg(x)
    CORE:
        z[:] = pl.neg(between)";
    assert_eq!(races(&untracked.replace("True", "False")), json!([]));
    for body in
        [manual("y"), untracked.into(), READ_THEN_OVERWRITE.replace("CORE_GROUP):", "CORE_GROUP, deps=[reader]):")]
    {
        assert_eq!(faults(&ran(&body), "verify --races case/build"), (1, json!(["unchecked-order"])), "{body}");
    }
    assert_eq!(races(&manual("x")), json!([]));
}

#[test]
fn a_run_without_a_graph_is_not_passed_over() {
    let folder = ran(&in_blocks("y[b : b + 1, :] = pl.neg(x[b : b + 1, :])"));
    folder.ask("run case/k.py --engine compiled --out case/other");
    assert_eq!(faults(&folder, "verify --races case"), (0, json!([])));
    folder.remove("other/dfx_outputs/deps.json");
    assert_eq!(faults(&folder, "verify --races case"), (1, json!(["unchecked-order"])));
}
