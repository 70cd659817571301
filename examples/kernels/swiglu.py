"""A chain of elementwise operations, which needs two tiles however long it is."""

import tilescope.language as pl

ROWS, WIDTH = 256, 1024
BAND = 4


@pl.jit
def swiglu(
    gate: pl.Tensor[[ROWS, WIDTH], pl.FP32],
    up: pl.Tensor[[ROWS, WIDTH], pl.FP32],
    y: pl.Out[pl.Tensor[[ROWS, WIDTH], pl.FP32]],
):
    for block in pl.spmd(ROWS // BAND, name_hint="gate_rows"):
        rows = gate[block * BAND : (block + 1) * BAND, :]
        smooth = pl.div(rows, pl.add(pl.exp(pl.neg(rows)), 1.0))
        y[block * BAND : (block + 1) * BAND, :] = pl.mul(smooth, up[block * BAND : (block + 1) * BAND, :])
    return y
