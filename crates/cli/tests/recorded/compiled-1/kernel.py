import pypto.language as pl
@pl.jit
def chain(x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint="blend"):
        grown = pl.exp(x)
        y[:] = pl.mul(pl.add(grown, x), grown)
    return y
