import pypto.language as pl


@pl.jit
def oversize(
    left: pl.Tensor[[96, 256], pl.FP32],
    right: pl.Tensor[[96, 256], pl.FP32],
    out: pl.Out[pl.Tensor[[96, 256], pl.FP32]],
):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint="product"):
        out[:] = pl.mul(left, right)
    return out
