"""A softmax over rows. Try `tilescope run softmax.py --open`, or `python softmax.py`."""

import tilescope.language as pl

ROWS, WIDTH = 256, 1024
BAND = 8


@pl.jit
def softmax(x: pl.Tensor[[ROWS, WIDTH], pl.FP32], y: pl.Out[pl.Tensor[[ROWS, WIDTH], pl.FP32]]):
    for block in pl.spmd(ROWS // BAND, name_hint="softmax_rows"):
        rows = x[block * BAND : (block + 1) * BAND, :]
        weights = pl.exp(pl.row_expand_sub(rows, pl.row_max(rows)))
        y[block * BAND : (block + 1) * BAND, :] = pl.row_expand_div(weights, pl.row_sum(weights))
    return y


if __name__ == "__main__":
    import numpy

    result = softmax(numpy.random.default_rng(0).normal(size=(ROWS, WIDTH)).astype("float32"))
    print("Each row sums to", result.sum(axis=1).min(), "or more, and", result.sum(axis=1).max(), "or less.")
