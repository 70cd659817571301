# pypto.program: _jit_chain
import pypto.language as pl

@pl.program
class _jit_chain:
    @pl.function(type=pl.FunctionType.AIV)
    def blend(self, x__ssa_v0: pl.Tensor[[16, 64], pl.FP32], y__ssa_v0: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        mem_vec_0: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 4096)
        mem_vec_1: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 4096)
        x__tile: pl.Tile[[16, 64], pl.FP32, pl.MemRef(mem_vec_0, pl.const(0, pl.INT64), 4096), pl.Mem.Vec] = pl.tile.load(x__ssa_v0, [0, 0], [16, 64], target_memory=pl.Mem.Vec)
        grown__ssa_v0: pl.Tile[[16, 64], pl.FP32, pl.MemRef(mem_vec_1, pl.const(4096, pl.INT64), 4096), pl.Mem.Vec] = pl.tile.exp(x__tile)
        t__ssa_v0: pl.Tile[[16, 64], pl.FP32, pl.MemRef(mem_vec_0, pl.const(0, pl.INT64), 4096), pl.Mem.Vec] = pl.tile.add(grown__ssa_v0, x__tile)
        t__ssa_v1: pl.Tile[[16, 64], pl.FP32, pl.MemRef(mem_vec_0, pl.const(0, pl.INT64), 4096), pl.Mem.Vec] = pl.tile.mul(t__ssa_v0, grown__ssa_v0)
        pl.tile.store(t__ssa_v1, [0, 0], y__ssa_v0)
    @pl.function(type=pl.FunctionType.Orchestration)
    def chain(self, x__ssa_v0: pl.Tensor[[16, 64], pl.FP32], y__ssa_v0: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        self.blend(x__ssa_v0, y__ssa_v0)
        return y__ssa_v0
