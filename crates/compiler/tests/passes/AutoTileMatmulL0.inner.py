# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, a: pl.Tensor[[64, 800], pl.FP16], b: pl.Tensor[[800, 128], pl.FP16], c: pl.Out[pl.Tensor[[64, 128], pl.FP32]]):
        left = pl.tile.load(a, [0, 0], [64, 800])
        right = pl.tile.load(b, [0, 0], [800, 128])
        sums = pl.tile.matmul(left, right)
        pl.tile.store(sums, [0, 0], c)
