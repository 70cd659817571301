# pypto.program: _jit_rotation
import pypto.language as pl

@pl.program
class _jit_rotation:
    @pl.function(type=pl.FunctionType.InCore, level=pl.Level.CHIP_DIE, role=pl.Role.SubWorker)
    def rotation_incore_0(x__ssa_v0: pl.Tensor[[8, 32], pl.FP32], out__ssa_v0: pl.Out[pl.Tensor[[8, 32], pl.FP32]]) -> pl.Tensor[[8, 32], pl.FP32]:
        behind__ssa_v0: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.adds(x__ssa_v0, 1.0)
        ahead__ssa_v0: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.muls(x__ssa_v0, 3.0)
        spare__ssa_v0: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.exp(x__ssa_v0)
        for _step__idx_v0, (ahead__iter_v1, behind__iter_v1) in pl.range(3, init_values=(ahead__ssa_v0, behind__ssa_v0)):
            fresh__ssa_v0: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.mul(behind__iter_v1, ahead__iter_v1)
            behind__ssa_v3: pl.Tensor[[8, 32], pl.FP32] = ahead__iter_v1
            ahead__ssa_v3: pl.Tensor[[8, 32], pl.FP32] = fresh__ssa_v0
            ahead__rv_v2, behind__rv_v2 = pl.yield_(ahead__ssa_v3, behind__ssa_v3)
        t__tmp_v0: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.add(ahead__rv_v2, behind__rv_v2)
        out__ssa_v1: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.assemble(out__ssa_v0, t__tmp_v0, [0, 0])
        return out__ssa_v0
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def rotation(self, x__ssa_v0: pl.Tensor[[8, 32], pl.FP32], out__ssa_v0: pl.Out[pl.Tensor[[8, 32], pl.FP32]]) -> pl.Tensor[[8, 32], pl.FP32]:
        out__ssa_v1: pl.Tensor[[8, 32], pl.FP32] = self.rotation_incore_0(x__ssa_v0, out__ssa_v0)
        return out__ssa_v1
