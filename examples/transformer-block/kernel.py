"""One transformer block: attention and a gated feed-forward network, each after an RMS norm and with a residual.

`tilescope run kernel.py --open` compiles it, runs it on this CPU and shows the run.
"""

import pypto.language as pl

TOKENS, WIDTH, HEADS, HIDDEN = 128, 256, 4, 768
HEAD = WIDTH // HEADS
BAND, NORM_BAND = 64, 32
STRIP = 128
# With random weights, this keeps each layer's values near one.
DAMPING = WIDTH**-0.5


@pl.jit.incore
def rms_norm(x: pl.Tensor, normed: pl.Out[pl.Tensor], top: pl.Scalar[pl.INDEX]):
    rows = x[top : top + NORM_BAND, :]
    power = pl.mul(pl.row_sum(pl.mul(rows, rows)), 1.0 / WIDTH)
    unit = pl.row_expand_mul(rows, pl.mul(pl.rsqrt(pl.add(power, 1e-6)), DAMPING))
    normed[top : top + NORM_BAND, :] = pl.cast(unit, target_type=pl.FP16)
    return normed


@pl.jit.inline
def normalised(x: pl.Tensor):
    normed = pl.create_tensor([TOKENS, WIDTH], dtype=pl.FP16)
    for top in pl.parallel(0, TOKENS, NORM_BAND):
        normed = rms_norm(x, normed, top)
    return normed


@pl.jit
def transformer_block(
    x: pl.Tensor[[TOKENS, WIDTH], pl.FP32],
    w_qkv: pl.Tensor[[WIDTH, 3 * WIDTH], pl.FP16],
    w_out: pl.Tensor[[WIDTH, WIDTH], pl.FP16],
    w_gate: pl.Tensor[[WIDTH, HIDDEN], pl.FP16],
    w_up: pl.Tensor[[WIDTH, HIDDEN], pl.FP16],
    w_down: pl.Tensor[[HIDDEN, WIDTH], pl.FP16],
    y: pl.Out[pl.Tensor[[TOKENS, WIDTH], pl.FP32]],
):
    normed = normalised(x)
    qkv = pl.create_tensor([TOKENS, 3 * WIDTH], dtype=pl.FP16)
    for left in pl.parallel(0, 3 * WIDTH, STRIP):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="qkv_proj"):
            qkv[:, left : left + STRIP] = pl.matmul(normed, w_qkv[:, left : left + STRIP])

    mixed = pl.create_tensor([TOKENS, WIDTH], dtype=pl.FP16)
    for top in pl.parallel(0, TOKENS, BAND):
        for left in pl.parallel(0, WIDTH, HEAD):
            with pl.at(level=pl.Level.CORE_GROUP, name_hint="attention"):
                keys = qkv[:, WIDTH + left : WIDTH + left + HEAD]
                values = qkv[:, 2 * WIDTH + left : 2 * WIDTH + left + HEAD]
                raw = pl.matmul(qkv[top : top + BAND, left : left + HEAD], keys, out_dtype=pl.FP32, b_trans=True)
                scores = pl.mul(raw, HEAD**-0.5)
                weights = pl.exp(pl.row_expand_sub(scores, pl.row_max(scores)))
                shares = pl.cast(pl.row_expand_div(weights, pl.row_sum(weights)), target_type=pl.FP16)
                mixed[top : top + BAND, left : left + HEAD] = pl.matmul(shares, values)

    attended = pl.create_tensor([TOKENS, WIDTH], dtype=pl.FP32)
    for top in pl.parallel(0, TOKENS, BAND):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="out_proj"):
            update = pl.matmul(mixed[top : top + BAND, :], w_out, out_dtype=pl.FP32)
            attended[top : top + BAND, :] = pl.add(update, x[top : top + BAND, :])

    again = normalised(attended)
    hidden = pl.create_tensor([TOKENS, HIDDEN], dtype=pl.FP16)
    for top in pl.parallel(0, TOKENS, BAND):
        for strip in pl.spmd(HIDDEN // STRIP, name_hint="gate_up"):
            rows = again[top : top + BAND, :]
            gate = pl.matmul(rows, w_gate[:, strip * STRIP : (strip + 1) * STRIP], out_dtype=pl.FP32)
            up = pl.matmul(rows, w_up[:, strip * STRIP : (strip + 1) * STRIP], out_dtype=pl.FP32)
            gated = pl.mul(pl.div(gate, pl.add(pl.exp(pl.neg(gate)), 1.0)), up)
            hidden[top : top + BAND, strip * STRIP : (strip + 1) * STRIP] = pl.cast(gated, target_type=pl.FP16)

    for top in pl.parallel(0, TOKENS, BAND):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="down_proj"):
            total = pl.matmul(hidden[top : top + BAND, :], w_down, out_dtype=pl.FP32)
            y[top : top + BAND, :] = pl.add(total, attended[top : top + BAND, :])
    return y
