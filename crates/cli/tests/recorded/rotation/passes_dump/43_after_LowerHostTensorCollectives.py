# pypto.program: _jit_rotation
import pypto.language as pl

@pl.program
class _jit_rotation:
    @pl.function(type=pl.FunctionType.AIV, level=pl.Level.AIV, role=pl.Role.SubWorker)
    def rotation_incore_0(x__ssa_v0: pl.Tensor[[8, 32], pl.FP32, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 1024)], out__ssa_v0: pl.Out[pl.Tensor[[8, 32], pl.FP32, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 1024)]]) -> pl.Tensor[[8, 32], pl.FP32]:
        mem_vec_2: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 1024)
        mem_vec_3: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 1024)
        mem_vec_4: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 1024)
        x__tile: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.load(x__ssa_v0, [0, 0], [8, 32], [8, 32], target_memory=pl.Mem.Vec)
        behind__tile: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_3, pl.const(1024, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.adds(x__tile, 1.0)
        ahead__tile: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_4, pl.const(2048, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.muls(x__tile, 3.0)
        spare__tile: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.exp(x__tile)
        for _step__idx_v0, (ahead__iter_v1, behind__iter_v1) in pl.range(3, init_values=(ahead__tile, behind__tile)):
            fresh__tile: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.mul(behind__iter_v1, ahead__iter_v1)
            behind__ssa_v3: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_4, pl.const(2048, pl.INT64), 1024), pl.Mem.Vec] = ahead__iter_v1
            ahead__ssa_v3: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 1024), pl.Mem.Vec] = fresh__tile
            ahead__ssa_v3_mv: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_4, pl.const(2048, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.move(ahead__ssa_v3, target_memory=pl.Mem.Vec)
            behind__ssa_v3_mv: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_3, pl.const(1024, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.move(behind__ssa_v3, target_memory=pl.Mem.Vec)
            ahead__rv_v2, behind__rv_v2 = pl.yield_(ahead__ssa_v3_mv, behind__ssa_v3_mv)
        t__tile: pl.Tile[[8, 32], pl.FP32, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 1024), pl.Mem.Vec] = pl.tile.add(ahead__rv_v2, behind__rv_v2)
        out__tile: pl.Tensor[[8, 32], pl.FP32, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 1024)] = pl.tile.store(t__tile, [0, 0], out__ssa_v0)
        return out__ssa_v0
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def rotation(self, x__ssa_v0: pl.Tensor[[8, 32], pl.FP32, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 1024)], out__ssa_v0: pl.Out[pl.Tensor[[8, 32], pl.FP32, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 1024)]]) -> pl.Tensor[[8, 32], pl.FP32]:
        out__ssa_v1: pl.Tensor[[8, 32], pl.FP32, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 1024)] = self.rotation_incore_0(x__ssa_v0, out__ssa_v0, attrs={"arg_directions": [pl.adir.input, pl.adir.output_existing]})
        return out__ssa_v1
