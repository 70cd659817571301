# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]], n: pl.Scalar[pl.INDEX]):
        rows = pl.tensor.dim(x, 0)
        unused = n * 7
        low = n * 8
        high = low + rows // 2
        if rows > 8:
            part = pl.tensor.slice(x, [high - low, 64], [low, 0])
        else:
            part = x
        written = pl.tensor.assemble(y, part, [0, 0])
        return written
