//! The operations between ranks, on two of them.
//!
//! The values follow from what PyPTO's manual of `pld` says each call does.

use super::ENGINES;
use tilescope_syntax::DataType;

use super::{put_array, read_array};
use crate::support::{Folder, assert_contains};

/// Each rank starts with its `x` in the window `data`, runs a row's statements, and gives the window `result`.
const PROGRAM: &str = "import pypto.language as pl
import pypto.language.distributed as pld

@pl.jit.incore
def kernel(PARAMETERS):
    context = pld.get_comm_ctx(data)
    peer = pl.cast((pld.rank(context) + 1) % pld.nranks(context), pl.INT32)
    own = pl.load(x, [0, 0], [2, 8])
    pl.store(own, [0, 0], data)
    pld.tensor.barrier(signal)
    STATEMENTS
    pld.tensor.barrier(signal)
    pl.store(pl.load(result, [0, 0], [2, 8]), [0, 0], out)
    return out

@pl.jit
def chip(PARAMETERS):
    return kernel(x, out, data, result, signal, counts)

@pl.jit.host
def host(x: pl.Tensor[[2, 2, 8], pl.FP32], out: pl.Out[pl.Tensor[[2, 2, 8], pl.FP32]]):
    data_bytes = pld.alloc_window_buffer([2, 8], dtype=pl.FP32)
    result_bytes = pld.alloc_window_buffer(64)
    signal_bytes = pld.alloc_window_buffer(8)
    count_bytes = pld.alloc_window_buffer(8)
    for rank in pl.range(pld.world_size()):
        data = pld.window(data_bytes, [2, 8], dtype=pl.FP32)
        result = pld.window(result_bytes, [2, 8], dtype=pl.FP32)
        signal = pld.window(signal_bytes, [2, 1], dtype=pl.INT32)
        counts = pld.window(count_bytes, [2, 1], dtype=pl.INT32)
        chip(x[rank], out[rank], data, result, signal, counts, device=rank)
";

const PARAMETERS: &str = "
    x: pl.Tensor[[2, 8], pl.FP32],
    out: pl.Out[pl.Tensor[[2, 8], pl.FP32]],
    data: pld.DistributedTensor[[2, 8], pl.FP32],
    result: pld.DistributedTensor[[2, 8], pl.FP32],
    signal: pld.DistributedTensor[[2, 1], pl.INT32],
    counts: pld.DistributedTensor[[2, 1], pl.INT32],
";

/// By rank and by row. All the elements of a row are equal.
type Rows = [[i32; 2]; 2];

const X: Rows = [[1, 20], [10, 2]];
const SWAPPED: Rows = [[10, 2], [1, 20]];
const KEEP: &str = "pl.store(own, [0, 0], result)";
const STAGE: &str = "stage = pl.create_tile([2, 8], dtype=pl.FP32)";
const SHOW_COUNTS: &str = "for row in pl.range(2):
        count = pl.cast(pl.read(counts, [row, 0]), pl.FP32)
        pl.store(pl.add(pl.tile.full([1, 8], dtype=pl.FP32, value=0.0), count), [row, 0], result)";

const ROWS: &[(&[&str], Rows)] = &[
    (&["pl.store(pld.remote_load(data, peer, [0, 0], [2, 8]), [0, 0], result)"], SWAPPED),
    (&["pl.store(pld.remote_load(data, peer, [1, 0], [1, 8]), [0, 0], result)"], [[2, 0], [20, 0]]),
    (&["pld.remote_store(own, result, peer, [0, 0])"], SWAPPED),
    (
        &[
            "pld.remote_store(own, result, 0, [0, 0], atomic=pld.AtomicType.Add)",
            "pld.remote_store(own, result, peer, [0, 0], atomic=pld.AtomicType.Add)",
        ],
        [[21, 24], [1, 20]],
    ),
    (&["pld.tensor.put(result, peer, data)"], SWAPPED),
    (&["pld.tensor.put(result, peer, x, [1, 0], [0, 0], [1, 8])"], [[0, 10], [0, 1]]),
    (&["pld.tensor.get(result, peer, data)"], SWAPPED),
    (&[STAGE, "pld.tile.put(result, peer, data, stage)"], SWAPPED),
    (&[STAGE, "pld.tile.put(result, peer, data, stage, [0, 0], [1, 0], [1, 8])"], [[2, 0], [20, 0]]),
    (&[STAGE, "pld.tile.get(result, peer, data, stage)"], SWAPPED),
    (&[STAGE, "pld.tile.get(result, peer, data, stage, [1, 0], [0, 0], [1, 8])"], [[0, 10], [0, 1]]),
    (
        &[
            "pld.system.notify(counts, peer, [0, 0], pl.cast(peer + 5, pl.INT32), op=pld.NotifyOp.Set)",
            "pld.system.notify(counts, 0, [1, 0], 3, op=pld.NotifyOp.AtomicAdd)",
            "pld.system.notify(counts, 1, [1, 0], 3, op=pld.NotifyOp.AtomicAdd)",
            "pld.system.wait(counts, [1, 0], 6, cmp=pld.WaitCmp.Eq)",
            "pld.system.wait(counts, [0, 0], 1, cmp=pld.WaitCmp.Ge)",
            SHOW_COUNTS,
        ],
        [[5, 6], [6, 6]],
    ),
    // A plain wait here would never end.
    (
        &[
            "pld.system.defer_wait(counts, [0, 0], 1, cmp=pld.WaitCmp.Ge)",
            "pld.system.notify(counts, peer, [0, 0], 1, op=pld.NotifyOp.AtomicAdd)",
            KEEP,
        ],
        X,
    ),
    (&[KEEP, "pld.tensor.allreduce(result, signal)"], [[11, 22], [11, 22]]),
    (&[KEEP, "pld.tensor.allreduce(result, signal, op=pld.ReduceOp.Max)"], [[10, 20], [10, 20]]),
    (&[KEEP, "pld.tensor.allreduce(result, signal, op=pld.ReduceOp.Min)"], [[1, 2], [1, 2]]),
    (&[KEEP, "pld.tensor.allreduce(result, signal, op=pld.ReduceOp.Prod)"], [[10, 40], [10, 40]]),
    (&[KEEP, "pld.tensor.broadcast(result, signal, root=1)"], [[10, 2], [10, 2]]),
    (&[KEEP, "pld.tensor.reduce_scatter(result, signal)"], [[11, 20], [10, 22]]),
    (&["pld.tensor.allgather(x[1:2, :], result, signal)"], [[20, 2], [20, 2]]),
    (&["pld.tensor.all_to_all(x, result, signal)"], [[1, 10], [20, 2]]),
    (&[SEND_COUNTS, "pld.tensor.all_to_all_v(x, result, signal, sent, counts)"], [[1, 10], [20, 2]]),
    // A count is cut to the rows that a rank has room for.
    (&[SEND_COUNTS, "pld.tensor.all_to_all_v(x, result, signal, sent, counts)", SHOW_COUNTS], [[1, 0], [1, 1]]),
];

/// Rank 0 sends the counts 1 and 5, and rank 1 sends 0 and 5.
const SEND_COUNTS: &str = "sent = pl.create_tensor([2], dtype=pl.INT32)
    pl.write(sent, [0], peer)
    pl.write(sent, [1], pl.const(5, pl.INT32))";

const RUN: &str = "run case/k.py --constant world_size=2 --inputs case/in --out case/out";

fn source(statements: &[&str]) -> String {
    PROGRAM.replace("PARAMETERS", PARAMETERS).replace("STATEMENTS", &statements.join("\n    "))
}

pub fn sources() -> impl Iterator<Item = String> {
    ROWS.iter().map(|(statements, _)| source(statements))
}

fn elements(rows: Rows) -> Vec<f64> {
    rows.as_flattened().iter().flat_map(|value| [f64::from(*value); 8]).collect()
}

fn folder_with(statements: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write("k.py", source(statements));
    put_array(&folder, "x", DataType::Fp32, &[2, 2, 8], &elements(X));
    folder
}

/// All that a command says, which must fail.
fn failure(folder: &Folder, line: &str) -> String {
    let ran = folder.run(line);
    assert!(!ran.status.success(), "{line}");
    String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap()
}

fn require_expected_values(engine: &str) {
    for (statements, expected) in ROWS {
        let folder = folder_with(statements);
        let ran = folder.run(&format!("{RUN} {engine}"));
        assert!(
            ran.status.success(),
            "{statements:?}: {}",
            String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat())
        );
        assert_eq!(read_array(&folder, "out/out.npy", DataType::Fp32), elements(*expected), "{statements:?}");
    }
}

#[test]
fn each_row_gives_its_values() {
    require_expected_values("--engine interpreter");
}

/// With one thread, a rank that waits must not keep the other from running.
#[test]
#[cfg(unix)]
fn each_row_gives_its_values_when_compiled() {
    require_expected_values("--threads 1");
}

#[test]
fn a_deadlock_is_named() {
    for engine in ENGINES {
        let run = format!("{RUN} --engine {engine}");
        let notify = "pld.system.notify(counts, peer, [1, 0], 1, op=pld.NotifyOp.AtomicAdd)";
        for wait in ["wait", "defer_wait"] {
            let wait = format!("pld.system.{wait}(counts, [1, 0], 2, cmp=pld.WaitCmp.Ge)");
            let said = failure(&folder_with(&[notify, &wait]), &run);
            assert_contains(&said, "deadlock: rank 0 waits for `count");
            assert_contains(&said, "`[1, 0] to be at least 2, and it stays 1");
            assert_contains(&said, "k.py:19");
        }
        let on_one_rank = ["if peer == 0:", "    pld.tensor.allreduce(result, signal)"];
        assert_contains(failure(&folder_with(&on_one_rank), &run), "waits for all the ranks, and some never come here");
    }
}

#[test]
fn a_peer_that_does_not_exist_is_named() {
    let folder = folder_with(&["pld.tensor.get(result, peer + 1, data)"]);
    for engine in ENGINES {
        let said = failure(&folder, &format!("{RUN} --engine {engine}"));
        assert_contains(&said, "reaches rank 2, and `data");
        assert_contains(&said, "` is shared by 2");
    }
}

#[test]
fn the_number_of_ranks_must_be_given() {
    assert_contains(failure(&folder_with(&[KEEP]), "run case/k.py"), "--constant world_size=2");
}

/// A chip's entry reads what the other rank has sent, so neither can be submitted whole before the other. The second
/// round takes each rank's result of the first to the other rank.
const RELAY: &str = "import pypto.language as pl
import pypto.language.distributed as pld

@pl.jit
def chip(
    x: pl.Tensor[[1, 8], pl.INT32],
    out: pl.Out[pl.Tensor[[1, 8], pl.INT32]],
    mail: pld.DistributedTensor[[1, 8], pl.INT32],
    peer: pl.Scalar[pl.INT32],
):
    with pl.at(level=pl.Level.CORE_GROUP):
        pld.system.notify(mail, peer, [0, 0], pl.read(x, [0, 0]), op=pld.NotifyOp.Set)
    with pl.at(level=pl.Level.CORE_GROUP):
        pld.system.wait(mail, [0, 0], 1, cmp=pld.WaitCmp.Ge)
    trips = pl.read(mail, [0, 0])
    with pl.at(level=pl.Level.CORE_GROUP):
        out[:] = pl.add(x, 0)
    for trip in pl.range(trips):
        with pl.at(level=pl.Level.CORE_GROUP):
            out[:] = pl.add(out, 1)
    return out

@pl.jit.host
def host(x: pl.Tensor[[2, 1, 8], pl.INT32], between: pl.Out[pl.Tensor[[2, 1, 8], pl.INT32]], out: pl.Out[pl.Tensor[[2, 1, 8], pl.INT32]]):
    first_bytes = pld.alloc_window_buffer(32)
    second_bytes = pld.alloc_window_buffer(32)
    for rank in pl.range(2):
        first = pld.window(first_bytes, [1, 8], dtype=pl.INT32)
        chip(x[rank], between[rank], first, pl.cast(1 - rank, pl.INT32), device=rank)
    for rank in pl.range(2):
        second = pld.window(second_bytes, [1, 8], dtype=pl.INT32)
        chip(between[1 - rank], out[rank], second, pl.cast(1 - rank, pl.INT32), device=rank)
";

#[test]
fn chips_wait_for_each_others_tensors_and_each_leaves_a_timeline() {
    for engine in ENGINES {
        let folder = Folder::new();
        folder.write("k.py", RELAY);
        put_array(&folder, "x", DataType::Int32, &[2, 1, 8], &[[3.0; 8], [50.0; 8]].concat());
        folder.ask(&format!("{RUN} --engine {engine}"));
        assert_eq!(read_array(&folder, "out/between.npy", DataType::Int32), [53.0; 16]);
        assert_eq!(read_array(&folder, "out/out.npy", DataType::Int32), [106.0; 16]);
        if *engine == "compiled" {
            let runs = folder.ask("deps case/out")["runs"].clone();
            assert_eq!([&runs[0]["name"], &runs[1]["name"]], ["rank0/d0", "rank1/d0"]);
            assert_eq!([&runs[0]["tasks"], &runs[1]["tasks"]], [3 + 50 + 3 + 53, 3 + 3 + 3 + 53]);
        }
    }
}

#[test]
fn counts_cannot_be_received_if_none_are_sent() {
    let folder = folder_with(&["pld.tensor.all_to_all_v(x, result, signal, None, counts)"]);
    assert!(failure(&folder, RUN).contains("needs `send_counts`"));
}
