# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]], n: pl.Scalar[pl.INDEX]):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="grow"):
            next_row = n + 1
            grown = pl.tensor.exp(x)
        with pl.at(level=pl.Level.CORE_GROUP):
            pl.tensor.assemble(y, grown, [next_row, 0])
