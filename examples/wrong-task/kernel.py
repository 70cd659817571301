"""A softmax of scaled rows, which is then weighted and rounded to FP16. Each half of the rows has its own tasks."""

import pypto.language as pl

ROWS, HALF, COLUMNS = 32, 16, 64


@pl.jit
def weighted_softmax(
    scores: pl.Tensor[[ROWS, COLUMNS], pl.FP32],
    weights: pl.Tensor[[1, COLUMNS], pl.FP32],
    out: pl.Out[pl.Tensor[[ROWS, COLUMNS], pl.FP16]],
):
    scaled = pl.create_tensor([ROWS, COLUMNS], dtype=pl.FP32)
    shares = pl.create_tensor([ROWS, COLUMNS], dtype=pl.FP32)
    with pl.at(level=pl.Level.CORE_GROUP, name_hint="scale"):
        scaled[:] = pl.mul(scores, 2.0)
    for row in pl.parallel(0, ROWS, HALF):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="softmax"):
            part = scaled[row : row + HALF, :]
            raised = pl.exp(pl.row_expand_sub(part, pl.row_max(part)))
            shares[row : row + HALF, :] = pl.row_expand_div(raised, pl.row_sum(raised))
    with pl.at(level=pl.Level.CORE_GROUP, name_hint="weigh"):
        out[:] = pl.cast(pl.col_expand_mul(shares, weights), target_type=pl.FP16, mode="rint")
    return out
