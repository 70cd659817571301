# pypto.program: _jit_oversize
import pypto.language as pl

@pl.program
class _jit_oversize:
    @pl.function(type=pl.FunctionType.InCore, level=pl.Level.CHIP_DIE, role=pl.Role.SubWorker)
    def product(left__ssa_v0: pl.Tensor[[96, 256], pl.FP32], right__ssa_v0: pl.Tensor[[96, 256], pl.FP32], out__ssa_v0: pl.Out[pl.Tensor[[96, 256], pl.FP32]]) -> pl.Tensor[[96, 256], pl.FP32]:
        left__tile: pl.Tile[[96, 256], pl.FP32, pl.Mem.Vec] = pl.tile.load(left__ssa_v0, [0, 0], [96, 256], [96, 256], target_memory=pl.Mem.Vec)
        right__tile: pl.Tile[[96, 256], pl.FP32, pl.Mem.Vec] = pl.tile.load(right__ssa_v0, [0, 0], [96, 256], [96, 256], target_memory=pl.Mem.Vec)
        t__tile: pl.Tile[[96, 256], pl.FP32, pl.Mem.Vec] = pl.tile.mul(left__tile, right__tile)
        out__tile: pl.Tensor[[96, 256], pl.FP32] = pl.tile.store(t__tile, [0, 0], out__ssa_v0)
        return out__ssa_v0
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def oversize(self, left__ssa_v0: pl.Tensor[[96, 256], pl.FP32], right__ssa_v0: pl.Tensor[[96, 256], pl.FP32], out__ssa_v0: pl.Out[pl.Tensor[[96, 256], pl.FP32]]) -> pl.Tensor[[96, 256], pl.FP32]:
        out__ssa_v1: pl.Tensor[[96, 256], pl.FP32] = self.product(left__ssa_v0, right__ssa_v0, out__ssa_v0)
        return out__ssa_v1
