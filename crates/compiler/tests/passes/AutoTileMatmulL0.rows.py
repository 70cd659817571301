# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, a: pl.Tensor[[256, 64], pl.FP16], b: pl.Tensor[[64, 256], pl.FP16], c: pl.Out[pl.Tensor[[256, 256], pl.FP32]]):
        left = pl.tile.load(a, [0, 0], [256, 64])
        right = pl.tile.load(b, [0, 0], [64, 256])
        sums = pl.tile.matmul(left, right)
        pl.tile.store(sums, [0, 0], c)
