"""Scales each row to a root mean square of one, and each column by its gain."""

import tilescope.language as pl

ROWS, WIDTH = 256, 1024
BAND = 8


@pl.jit
def rms_norm(
    x: pl.Tensor[[ROWS, WIDTH], pl.FP32],
    gain: pl.Tensor[[1, WIDTH], pl.FP32],
    y: pl.Out[pl.Tensor[[ROWS, WIDTH], pl.FP32]],
):
    for block in pl.spmd(ROWS // BAND, name_hint="norm_rows"):
        rows = x[block * BAND : (block + 1) * BAND, :]
        power = pl.mul(pl.row_sum(pl.mul(rows, rows)), 1.0 / WIDTH)
        unit = pl.row_expand_mul(rows, pl.rsqrt(pl.add(power, 1e-6)))
        y[block * BAND : (block + 1) * BAND, :] = pl.col_expand_mul(unit, gain)
    return y
