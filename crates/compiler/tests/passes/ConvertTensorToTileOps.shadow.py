# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.InOut[pl.Tensor[[16, 64], pl.FP32]]):
        top = pl.tensor.slice(y, [8, 64], [0, 0])
        pl.tensor.assemble(top, pl.tensor.slice(x, [1, 64], [1, 0]), [0, 0])
        pl.tensor.assemble(y, x, [0, 0])
        pl.tensor.assemble(y, pl.tensor.neg(top), [8, 0])
