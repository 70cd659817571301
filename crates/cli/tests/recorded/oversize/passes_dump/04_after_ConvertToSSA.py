# pypto.program: _jit_oversize
import pypto.language as pl

@pl.program
class _jit_oversize:
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def oversize(self, left__ssa_v0: pl.Tensor[[96, 256], pl.FP32], right__ssa_v0: pl.Tensor[[96, 256], pl.FP32], out__ssa_v0: pl.Out[pl.Tensor[[96, 256], pl.FP32]]) -> pl.Tensor[[96, 256], pl.FP32]:
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="product"):
            out__ssa_v1: pl.Tensor[[96, 256], pl.FP32] = pl.tensor.assemble(out__ssa_v0, pl.tensor.mul(left__ssa_v0, right__ssa_v0), [0, 0])
        return out__ssa_v1
