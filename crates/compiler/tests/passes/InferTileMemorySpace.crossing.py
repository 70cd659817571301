# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        left = pl.tile.exp(pl.tile.load(x, [0, 0], [16, 16]))
        right = pl.tile.load(x, [0, 0], [16, 64])
        sums = pl.tile.matmul(left, right)
        pl.tile.store(pl.tile.neg(sums), [0, 0], y)
