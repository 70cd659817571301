# pypto.program: _jit_rotation
import pypto.language as pl

@pl.program
class _jit_rotation:
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def rotation(self, x: pl.Tensor[[8, 32], pl.FP32], out: pl.Out[pl.Tensor[[8, 32], pl.FP32]]) -> pl.Tensor[[8, 32], pl.FP32]:
        with pl.at(level=pl.Level.CORE_GROUP):
            behind: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.adds(x, 1.0)
            ahead: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.muls(x, 3.0)
            spare: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.exp(x)
            for _step in pl.range(3):
                fresh: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.mul(behind, ahead)
                behind: pl.Tensor[[8, 32], pl.FP32] = ahead
                ahead: pl.Tensor[[8, 32], pl.FP32] = fresh
            out: pl.Tensor[[8, 32], pl.FP32] = pl.tensor.assemble(out, pl.tensor.add(ahead, behind), [0, 0])
        return out
