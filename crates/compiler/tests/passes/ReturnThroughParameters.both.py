# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def grow(self, x: pl.Tensor[[16, 64], pl.FP32]):
        return pl.tensor.exp(x), pl.tensor.read(x, [0, 0])

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        grown, first = self.grow(x)
        pl.tensor.write(y, [0, 0], first)
        return grown
