# pypto.program: _jit_oversize
import pypto.language as pl

@pl.program
class _jit_oversize:
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def oversize(self, left: pl.Tensor[[96, 256], pl.FP32], right: pl.Tensor[[96, 256], pl.FP32], out: pl.Out[pl.Tensor[[96, 256], pl.FP32]]) -> pl.Tensor[[96, 256], pl.FP32]:
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="product"):
            out: pl.Tensor[[96, 256], pl.FP32] = pl.tensor.assemble(out, pl.tensor.mul(left, right), [0, 0])
        return out
