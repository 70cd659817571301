# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        with pl.at(level=pl.Level.CORE_GROUP):
            part = pl.tensor.exp(pl.tensor.slice(x, [16, 64], [0, 0], [16, 40]))
        with pl.at(level=pl.Level.CORE_GROUP):
            pl.tensor.assemble(y, part, [0, 0])
