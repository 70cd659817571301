# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]], n: pl.Scalar[pl.INDEX]):
        total = 0
        for i in pl.unroll(3):
            if i > 0:
                total = total + n * i
        pl.tensor.write(y, [total, 0], 1.0)
