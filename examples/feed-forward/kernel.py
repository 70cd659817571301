"""A gated feed-forward block. The files beside this one are PyPTO's output for it; the run's times are invented."""

import pypto.language as pl

ROWS, WIDTH, HIDDEN = 64, 256, 1024
STRIP = 128


@pl.jit
def feed_forward(
    x: pl.Tensor[[ROWS, WIDTH], pl.FP32],
    gate: pl.Tensor[[WIDTH, HIDDEN], pl.FP16],
    down: pl.Tensor[[HIDDEN, WIDTH], pl.FP16],
    y: pl.Out[pl.Tensor[[ROWS, WIDTH], pl.FP32]],
):
    normed = pl.create_tensor([ROWS, WIDTH], dtype=pl.FP16)
    for block in pl.spmd(4, name_hint="rms_norm"):
        rows = x[block * 16 : block * 16 + 16, :]
        power = pl.mul(pl.row_sum(pl.mul(rows, rows)), 1.0 / WIDTH)
        unit = pl.row_expand_div(rows, pl.sqrt(pl.add(power, 1e-6)))
        normed[block * 16 : block * 16 + 16, :] = pl.cast(unit, target_type=pl.FP16)

    hidden = pl.create_tensor([ROWS, HIDDEN], dtype=pl.FP16)
    for column in pl.parallel(0, HIDDEN, STRIP):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="gated", optimizations=[pl.split(pl.SplitMode.UP_DOWN)]):
            raw = pl.matmul(normed, gate[:, column : column + STRIP], out_dtype=pl.FP32)
            damping = pl.add(pl.exp(pl.neg(raw)), 1.0)
            hidden[:, column : column + STRIP] = pl.cast(pl.div(raw, damping), target_type=pl.FP16)

    for column in pl.parallel(0, WIDTH, STRIP):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="down_proj"):
            total = pl.matmul(hidden[:, 0:STRIP], down[0:STRIP, column : column + STRIP], out_dtype=pl.FP32)
            for depth in pl.range(STRIP, HIDDEN, STRIP):
                weights = down[depth : depth + STRIP, column : column + STRIP]
                total = pl.matmul_acc(total, hidden[:, depth : depth + STRIP], weights)
            y[:, column : column + STRIP] = total
    return y
