# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.Inline)
    def double(self, part: pl.Tensor[[16, 64], pl.FP32]):
        return pl.tensor.add(part, part)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        with pl.at(level=pl.Level.CORE_GROUP):
            pl.tensor.assemble(y, self.double(self.double(x)), [0, 0])
