# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], flag: pl.Scalar[pl.INDEX], y: pl.InOut[pl.Tensor[[16, 64], pl.FP32]]):
        if flag > 0:
            either = pl.yield_(y)
        else:
            either = pl.yield_(pl.tensor.neg(x))
        pl.tensor.assemble(either, pl.tensor.slice(x, [1, 64], [1, 0]), [0, 0])
