# pypto.program: Printed
import pypto.language as pl

@pl.program
class Printed:
    @pl.function(type=pl.FunctionType.InCore)
    def on_tensors(a: pl.Tensor[[2, 8], pl.FP32], at: pl.Tensor[[2, 8], pl.INT32], gathered: pl.InOut[pl.Tensor[[2, 8], pl.FP32]], scattered: pl.InOut[pl.Tensor[[2, 8], pl.FP32]]):
        picked: pl.Tensor[[2, 8], pl.FP32] = pl.tensor.gather(a, at, dim=-1)
        pl.tensor.assemble(gathered, picked, [0, 0])
        negated: pl.Tensor[[2, 8], pl.FP32] = pl.tensor.neg(a)
        placed: pl.Tensor[[2, 8], pl.FP32] = pl.tensor.scatter(a, at, negated, dim=-1)
        pl.tensor.assemble(scattered, placed, [0, 0])
    @pl.function(type=pl.FunctionType.InCore)
    def on_tiles(a: pl.Tensor[[2, 8], pl.FP32], filled: pl.InOut[pl.Tensor[[2, 8], pl.FP32]]):
        buffer: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 64)
        loaded: pl.Tile[[2, 8], pl.FP32, pl.Mem.Vec] = pl.tile.load(a, [0, 0], [2, 8], [2, 8], target_memory=pl.Mem.Vec)
        pl.system.sync_src(set_pipe=pl.PipeType.MTE2, wait_pipe=pl.PipeType.V, event_id=0)
        pl.system.sync_dst(set_pipe=pl.PipeType.MTE2, wait_pipe=pl.PipeType.V, event_id=0)
        same: pl.Tile[[2, 8], pl.FP32, pl.Mem.Vec] = pl.tile.expands(loaded, 4.5)
        pl.system.set_flag(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)
        pl.system.wait_flag(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)
        pl.tile.store(same, [0, 0], filled)
    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, a: pl.Tensor[[2, 8], pl.FP32], at: pl.Tensor[[2, 8], pl.INT32], gathered: pl.InOut[pl.Tensor[[2, 8], pl.FP32]], scattered: pl.InOut[pl.Tensor[[2, 8], pl.FP32]], filled: pl.InOut[pl.Tensor[[2, 8], pl.FP32]]):
        nobody: pl.Scalar[pl.TASK_ID] = pl.system.task_invalid()
        is_task: pl.Scalar[pl.BOOL] = pl.system.task_is_valid(nobody)
        self.on_tensors(pl.no_dep(a), at, gathered, scattered)
        self.on_tiles(a, filled)
