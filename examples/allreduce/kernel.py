"""Four chips add up their rows. Try `tilescope run kernel.py --constant world_size=4`."""

import pypto.language as pl
import pypto.language.distributed as pld

RANKS, WIDTH = 4, 256


@pl.jit.incore
def add_up(
    row: pl.Tensor[[1, WIDTH], pl.FP32],
    total: pl.Out[pl.Tensor[[1, WIDTH], pl.FP32]],
    shared: pl.InOut[pld.DistributedTensor[[1, WIDTH], pl.FP32]],
    signal: pl.InOut[pld.DistributedTensor[[RANKS, 1], pl.INT32]],
):
    shared = pl.store(pl.load(row, [0, 0], [1, WIDTH]), [0, 0], shared)
    shared = pld.tensor.allreduce(shared, signal, op=pld.ReduceOp.Sum)
    return pl.store(pl.load(shared, [0, 0], [1, WIDTH]), [0, 0], total)


@pl.jit
def chip(
    row: pl.Tensor[[1, WIDTH], pl.FP32],
    total: pl.Out[pl.Tensor[[1, WIDTH], pl.FP32]],
    shared: pl.InOut[pld.DistributedTensor[[1, WIDTH], pl.FP32]],
    signal: pl.InOut[pld.DistributedTensor[[RANKS, 1], pl.INT32]],
):
    return add_up(row, total, shared, signal)


@pl.jit.host
def host(rows: pl.Tensor[[RANKS, 1, WIDTH], pl.FP32], totals: pl.Out[pl.Tensor[[RANKS, 1, WIDTH], pl.FP32]]):
    shared_bytes = pld.alloc_window_buffer(WIDTH * 4)
    signal_bytes = pld.alloc_window_buffer(RANKS * 4)
    for rank in pl.range(pld.world_size()):
        shared = pld.window(shared_bytes, [1, WIDTH], dtype=pl.FP32)
        signal = pld.window(signal_bytes, [RANKS, 1], dtype=pl.INT32)
        chip(rows[rank], totals[rank], shared, signal, device=rank)
    return totals
