# pypto.program: _jit_chain
import pypto.language as pl

@pl.program
class _jit_chain:
    @pl.function(type=pl.FunctionType.Orchestration)
    def chain(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="blend"):
            grown = pl.tensor.exp(x)
            y = pl.tensor.assemble(y, pl.tensor.mul(pl.tensor.add(grown, x), grown), [0, 0])
        return y
