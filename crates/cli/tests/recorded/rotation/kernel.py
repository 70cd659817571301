import pypto.language as pl


@pl.jit
def rotation(
    x: pl.Tensor[[8, 32], pl.FP32],
    out: pl.Out[pl.Tensor[[8, 32], pl.FP32]],
):
    with pl.at(level=pl.Level.CORE_GROUP):
        behind = pl.add(x, 1.0)
        ahead = pl.mul(x, 3.0)
        spare = pl.exp(x)
        for _step in pl.range(3):
            fresh = pl.mul(behind, ahead)
            behind = ahead
            ahead = fresh
        out[:] = pl.add(ahead, behind)
    return out
