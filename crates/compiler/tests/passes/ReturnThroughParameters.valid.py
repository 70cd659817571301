# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def head(self, x: pl.Tensor[[16, 64], pl.FP32], rows: pl.Scalar[pl.INDEX]):
        return pl.tensor.exp(pl.tensor.slice(x, [16, 64], [0, 0], [rows, 40]))

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], rows: pl.Scalar[pl.INDEX]):
        part = self.head(x, rows)
        return part
